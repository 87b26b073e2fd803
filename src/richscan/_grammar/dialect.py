"""`Dialect`: what a model writes beside the protocol, as names that the scanners are handed."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from richscan._grammar.families import FAMILIES, THINKING, TOOL_CALLS
from richscan._grammar.tags import TAGS, Tag
from richscan._model.arguments import strings, switch
from richscan._model.frozen import assign, frozen, values_of

# A scanner tries tags, elements and tokens one by one.
MOST_NAMES = 64
LONGEST_NAME = 64
# An opener and a closer, each exactly as it is written.
Pair = tuple[str, str]

_NAME = r"[A-Za-z][A-Za-z0-9_-]*"
_A_NAME = "an ASCII letter, then letters, digits, '_' or '-'"
_WORDS = r"[^\W\d_](?: ?[\w-])*"
_DELIMITER = r"(?![`\\\ufeff]|~~~)(?=[^\ud800-\udfff\ufffd\u2060]*\Z)\S[^\r\n]{0,62}\S"
_SPELLINGS = {
    "hidden": (rf"{_NAME}(?::{_NAME})?", f"{_A_NAME}; or two such with a colon between"),
    "silent": (
        rf"(?=..){_WORDS}|\[{_WORDS}\]",
        "a letter, then letters, digits, '_', '-' or single spaces, two characters at least; or"
        " that in square brackets",
    ),
}


class _Fields(TypedDict, total=False):
    tags: Iterable[str]
    reasoning: Iterable[str | Pair]
    hidden: Iterable[str | Pair]
    wrappers: Iterable[str | Pair]
    special_tokens: bool
    silent: Iterable[str]
    loose_media: bool
    lone_closers: bool
    starts_in_reasoning: bool
    auto: bool
    families: Iterable[str]


_ANY_MODEL: _Fields = {
    "reasoning": THINKING,
    "wrappers": ("final",),
    "special_tokens": True,
    "lone_closers": True,
    "families": tuple(FAMILIES),
}
PRESETS: dict[str, _Fields] = {
    "protocol": {},
    "openclaw": {
        **_ANY_MODEL,
        "hidden": (*TOOL_CALLS, "tts:text"),
        "silent": ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP"),
        "tags": ("tts",),
    },
    "hermes": {
        **_ANY_MODEL,
        "hidden": TOOL_CALLS,
        "silent": ("NO_REPLY", "[SILENT]", "NO REPLY", "[静默]", "[沉默]"),
        "tags": ("as_document",),
        "loose_media": True,
    },
}
PRESETS["auto"] = {**PRESETS["openclaw"], "auto": True}


@frozen
class Dialect:
    """What to read beside the protocol: further tags, elements such as `<think>`, and tokens.

    `Dialect()` reads none of them; `Dialect.named` starts from a preset. An element is given by its
    name (`"think"` for `<think>…</think>`), or as a pair of its opener and its closer.

    Args:
        tags: Names of your own tags: `"pin"` reads `[[pin]]` and `[[pin:value]]` into `Reply.tags`.
        reasoning: Elements whose content is hidden, and given as `Reply.reasoning`.
        hidden: Other elements whose content is hidden, such as tool calls. A name with a colon,
            such as `tts:text`, is the block `[[tts:text]]…[[/tts:text]]`.
        wrappers: Elements such as `<final>` whose tags are removed while their content stays.
        special_tokens: Remove tokens such as `<|im_end|>`.
        silent: Silence tokens such as `NO_REPLY`, with which a model says to send nothing.
        loose_media: Read `MEDIA:` in the middle of a line too, as Hermes does.
        lone_closers: Take the text before a `</think>` that nothing opened for reasoning.
        starts_in_reasoning: The prompt has opened the reasoning, so every reply starts inside it.
        auto: Marks the default dialect. With it, a turn's blocks return their attachments at once,
            and each store of an archive is read in its own program's dialect.
        families: The model families whose own delimiters are read, such as `"harmony"`.
    """

    _: KW_ONLY
    tags: frozenset[str] = frozenset()
    reasoning: frozenset[str | Pair] = frozenset()
    hidden: frozenset[str | Pair] = frozenset()
    wrappers: frozenset[str | Pair] = frozenset()
    special_tokens: bool = False
    silent: frozenset[str] = frozenset()
    loose_media: bool = False
    lone_closers: bool = False
    starts_in_reasoning: bool = False
    auto: bool = False
    families: frozenset[str] = frozenset()

    if TYPE_CHECKING:

        def __init__(self, **fields: Unpack[_Fields]) -> None: ...

    def __post_init__(self) -> None:
        for name, value in values_of(self).items():
            assign(self, **{name: _CHECKS.get(name, switch)(name, value)})
        _refuse_clashes("tags", [tag.name for tag in tags_of(self)])
        entries = [*self.reasoning, *self.hidden, *self.wrappers]
        _refuse_clashes("elements", [e if isinstance(e, str) else e[0] for e in entries])
        _refuse_clashes("silence tokens", sorted(self.silent))
        built_in = {tag.name for tag in TAGS}
        for block in self.hidden:
            if (
                isinstance(block, str)
                and ":" in block
                and block.partition(":")[0].lower() in built_in
            ):
                raise ValueError(f"hidden: {block!r} clashes with a built-in tag")
        if self.starts_in_reasoning and not self.reasoning:
            raise ValueError("starts_in_reasoning needs a name in reasoning, or it would never end")

    def __repr__(self) -> str:
        """A preset by its name, and any other by the fields that are set."""
        if name := preset_name(self):
            return f"Dialect.named({name!r})"
        shown = (f"{field}={value!r}" for field, value in values_of(self).items() if value)
        return f"Dialect({', '.join(shown)})"

    @classmethod
    def named(cls, name: str, **overrides: Unpack[_Fields]) -> "Dialect":
        """A preset.

        Args:
            name: `"auto"`, `"protocol"`, `"openclaw"` or `"hermes"`.
            overrides: Fields of `Dialect`. Each replaces the preset's value as a whole.
        """
        if name not in PRESETS:
            raise ValueError(f"unknown dialect {name!r}; choose one of {', '.join(PRESETS)}")
        return cls(**PRESETS[name] | overrides)


def preset_name(dialect: Dialect) -> str | None:
    return next((name for name in PRESETS if Dialect.named(name) == dialect), None)


def tags_of(dialect: Dialect) -> tuple[Tag, ...]:
    return (*TAGS, *map(Tag, sorted(dialect.tags)))


def is_a_phrase(token: str) -> bool:
    """Whether a silence token reads as ordinary words. Then it counts only as the whole text."""
    return " " in token or not token.isascii()


def _names(field: str, values: Iterable[str]) -> frozenset[str]:
    names = strings(field, values)
    pattern, meaning = _SPELLINGS.get(field, (_NAME, _A_NAME))
    for name in names:
        if not re.fullmatch(pattern, name):
            raise ValueError(f"{field}: {name!r} is no name; write {meaning}")
        if len(name) > LONGEST_NAME:
            raise ValueError(f"{field}: {name!r} has over {LONGEST_NAME} characters")
    return frozenset(names)


def _names_or_pairs(field: str, values: Iterable[str | Pair]) -> frozenset[str | Pair]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return _names(field, values)  # It says what is wrong.
    entries = list(values)
    pairs = [_pair(field, entry) for entry in entries if isinstance(entry, tuple | list)]
    return _names(field, [e for e in entries if not isinstance(e, tuple | list)]).union(pairs)


def _pair(field: str, entry: Iterable[str]) -> Pair:
    delimiters = strings(f"a pair in {field}", entry)
    if len(delimiters) != 2 or delimiters[0] == delimiters[1]:
        raise ValueError(f"{field}: {entry!r} is no pair; write an opener and another closer")
    for delimiter in delimiters:
        if not re.fullmatch(_DELIMITER, delimiter):
            raise ValueError(
                f"{field}: {delimiter!r} is no delimiter; write 2 to {LONGEST_NAME} characters"
                " on one line, with no blank at either end and no Markdown at the start"
            )
    return delimiters[0], delimiters[1]


def _families(field: str, values: Iterable[str]) -> frozenset[str]:
    names = frozenset(strings(field, values))
    for name in sorted(names - FAMILIES.keys()):
        raise ValueError(f"unknown family {name!r}; choose among {', '.join(FAMILIES)}")
    return names


def _refuse_clashes(what: str, names: list[str]) -> None:
    if len(names) > MOST_NAMES:
        raise ValueError(f"a dialect has at most {MOST_NAMES} {what}, not {len(names)}")
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(f"{name!r} clashes with another of the {what}; case does not count")
        seen.add(name.lower())


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(("tags", "silent"), _names),
    **dict.fromkeys(("reasoning", "hidden", "wrappers"), _names_or_pairs),
    "families": _families,
}
PROTOCOL = Dialect()
AUTO = Dialect.named("auto")
