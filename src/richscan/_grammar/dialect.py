"""`Dialect`: what a model writes beside the protocol, as names that the scanners are handed."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY
from enum import Enum
from typing import TYPE_CHECKING, TypedDict, Unpack

from richscan._grammar.tags import TAGS, Tag
from richscan._model.arguments import strings, switch
from richscan._model.frozen import assign, frozen, values_of

# A scanner notes each element in one bit of a word, and tries tags and tokens one by one.
MOST_NAMES = 64
LONGEST_NAME = 64

_NAME = r"[A-Za-z][A-Za-z0-9_-]*"
_A_NAME = "an ASCII letter, then letters, digits, '_' or '-'"
_SPELLINGS = {
    "hidden": (rf"{_NAME}(?::{_NAME})?", f"{_A_NAME}; or two such with a colon between"),
    "silent": (
        rf"(?=..){_NAME}|\[{_NAME}\]",
        f"{_A_NAME}, two at least; or that in square brackets",
    ),
}


class Role(Enum):
    """What an element does with its content."""

    REASONING = "reasoning"
    HIDDEN = "hidden"
    WRAPPER = "wrappers"


class _Fields(TypedDict, total=False):
    tags: Iterable[str]
    reasoning: Iterable[str]
    hidden: Iterable[str]
    wrappers: Iterable[str]
    special_tokens: bool
    silent: Iterable[str]
    loose_media: bool
    lone_closers: bool
    starts_in_reasoning: bool
    auto: bool


_SWITCHES = [name for name, kind in _Fields.__annotations__.items() if kind is bool]

_TOOL_CALLS = (
    "tool_call", "tool_calls", "tool_result", "tool_response", "function_call", "function_calls"
)  # fmt: skip
_ANY_MODEL: _Fields = {
    "reasoning": (
        "think", "thinking", "thought", "reasoning", "antthinking", "reasoning_scratchpad"
    ),
    "wrappers": ("final",),
    "special_tokens": True,
    "lone_closers": True,
}  # fmt: skip
PRESETS: dict[str, _Fields] = {
    "protocol": {},
    "openclaw": {
        **_ANY_MODEL,
        "hidden": (*_TOOL_CALLS, "tts:text"),
        "silent": ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP"),
        "tags": ("tts",),
    },
    "hermes": {
        **_ANY_MODEL,
        "hidden": _TOOL_CALLS,
        "silent": ("NO_REPLY", "[SILENT]"),
        "tags": ("as_document",),
        "loose_media": True,
    },
}
PRESETS["auto"] = {**PRESETS["openclaw"], "auto": True}


@frozen
class Dialect:
    """What to read beside the protocol: further tags, elements such as `<think>`, and tokens.

    A `hidden` name with a colon, such as `tts:text`, is the block `[[tts:text]]…[[/tts:text]]`.
    """

    _: KW_ONLY
    tags: frozenset[str] = frozenset()
    reasoning: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    wrappers: frozenset[str] = frozenset()
    special_tokens: bool = False
    silent: frozenset[str] = frozenset()
    loose_media: bool = False
    lone_closers: bool = False
    starts_in_reasoning: bool = False
    # Nobody named it: a turn's block delivers at once, and a store is read in its own dialect.
    auto: bool = False

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[_Fields]) -> None: ...

    def __post_init__(self) -> None:
        for name, value in values_of(self).items():
            assign(self, **{name: (switch if name in _SWITCHES else _names)(name, value)})
        _refuse_clashes("tags", [tag.name for tag in tags_of(self)])
        _refuse_clashes("elements", [name for name, _ in elements_of(self)])
        _refuse_clashes("silence tokens", sorted(self.silent))
        built_in = {tag.name for tag in TAGS}
        for block in self.hidden:
            if ":" in block and block.partition(":")[0].lower() in built_in:
                raise ValueError(f"hidden: {block!r} clashes with a built-in tag")
        if self.starts_in_reasoning and not self.reasoning:
            raise ValueError("starts_in_reasoning needs a name in reasoning, or it would never end")

    @classmethod
    def named(cls, name: str, **overrides: Unpack[_Fields]) -> "Dialect":
        """The preset `auto`, `protocol`, `openclaw` or `hermes`, with any fields replaced."""
        if name not in PRESETS:
            raise ValueError(f"unknown dialect {name!r}; choose one of {', '.join(PRESETS)}")
        return cls(**PRESETS[name] | overrides)


def tags_of(dialect: Dialect) -> tuple[Tag, ...]:
    return (*TAGS, *map(Tag, sorted(dialect.tags)))


def elements_of(dialect: Dialect) -> tuple[tuple[str, Role], ...]:
    """Shorter names come first. A message that starts in reasoning is in the first element."""
    return tuple(
        (name, role)
        for role in (Role.REASONING, Role.HIDDEN, Role.WRAPPER)
        for name in sorted(getattr(dialect, role.value), key=lambda name: (len(name), name))
    )


def _names(field: str, values: Iterable[str]) -> frozenset[str]:
    names = strings(field, values)
    pattern, meaning = _SPELLINGS.get(field, (_NAME, _A_NAME))
    for name in names:
        if not re.fullmatch(pattern, name):
            raise ValueError(f"{field}: {name!r} is no name; write {meaning}")
        if len(name) > LONGEST_NAME:
            raise ValueError(f"{field}: {name!r} has over {LONGEST_NAME} characters")
    return frozenset(names)


def _refuse_clashes(what: str, names: list[str]) -> None:
    if len(names) > MOST_NAMES:
        raise ValueError(f"a dialect has at most {MOST_NAMES} {what}, not {len(names)}")
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(f"{name!r} clashes with another of the {what}; case does not count")
        seen.add(name.lower())


PROTOCOL = Dialect()
AUTO = Dialect.named("auto")
