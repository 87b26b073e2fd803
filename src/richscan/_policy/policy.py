"""`Policy`: the choices that a gateway makes."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, fields, replace
from functools import lru_cache
from types import NoneType
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, get_args

from richscan._grammar.dialect import AUTO, Dialect
from richscan._model.arguments import count, strings, switch
from richscan._model.frozen import assign, frozen
from richscan._policy.files import FilePolicy
from richscan._policy.hosts import host_pattern

CHANNELS = ("web", "telegram", "discord", "slack", "whatsapp")
_CANVAS_URL = r"(?:/(?!/)|https?://)[^\s\\{}]*\{ref\}[^\s\\{}]*"


class _Keywords(TypedDict, total=False):
    markdown_images: bool
    embeds: bool
    external_embeds: bool | None
    embed_height: int | None
    allow_private_hosts: Iterable[str]
    deny_hosts: Iterable[str]
    trusted_tools: Iterable[str]
    files: FilePolicy | None
    dialect: str | Dialect
    local_images: bool
    allow_hosts: Iterable[str] | None
    trusted_tool_fields: Iterable[str]
    unchecked_files: bool
    max_items: int | None
    canvas_url: str | None


class _Compiled:
    """Each backend keeps here the grammars that it has compiled for a policy, once it has any."""

    __slots__ = ("_grammars", "_native_parse_grammar", "_native_scan_grammar")

    def _kept_grammars(self) -> dict[object, Any]:
        try:
            return self._grammars  # type: ignore[attr-defined, no-any-return]
        except AttributeError:
            assign(self, _grammars={})
            return self._kept_grammars()


@frozen
class Policy(_Compiled):
    """What to read, what to accept and how to show it. Safe to share between threads."""

    _: KW_ONLY
    markdown_images: bool = False
    embeds: bool = True
    external_embeds: bool | None = None
    embed_height: int | None = 320
    allow_private_hosts: frozenset[str] = frozenset()
    deny_hosts: frozenset[str] = frozenset()
    trusted_tools: frozenset[str] = frozenset()
    files: FilePolicy | None = None
    dialect: Dialect = AUTO
    local_images: bool = False
    allow_hosts: frozenset[str] | None = None
    trusted_tool_fields: frozenset[str] = frozenset()
    unchecked_files: bool = False
    max_items: int | None = 100
    canvas_url: str | None = None

    if TYPE_CHECKING:

        def __init__(self, **options: Unpack[_Keywords]) -> None: ...

    def __post_init__(self) -> None:
        for option in fields(Policy):
            name, value = option.name, getattr(self, option.name)
            if value is not None or NoneType not in get_args(option.type):
                assign(self, **{name: _CHECKS[name](name, value)})

    @property
    def _lists_hosts(self) -> bool:
        return self.allow_hosts is not None or bool(self.deny_hosts)

    @classmethod
    def for_channel(cls, channel: str, **overrides: Unpack[_Keywords]) -> Self:
        """A channel's preset: only `web` shows embeds, only `telegram` takes Markdown images."""
        if channel not in CHANNELS:
            raise ValueError(f"unknown channel {channel!r}; choose one of {', '.join(CHANNELS)}")
        overrides.setdefault("embeds", channel == "web")
        overrides.setdefault("markdown_images", channel == "telegram")
        return cls(**overrides)

    def instructions(self) -> str:
        """A paragraph for the system prompt, on exactly what this policy accepts."""
        from richscan._policy.instructions import instructions_for  # Few programs ask.

        return instructions_for(self)


def _dialect(name: str, dialect: str | Dialect) -> Dialect:
    if not isinstance(dialect, str | Dialect):
        raise TypeError(f"{name} must be a name or a Dialect, not {type(dialect).__name__}")
    return Dialect.named(dialect) if isinstance(dialect, str) else dialect


def _files(name: str, files: FilePolicy) -> FilePolicy:
    if not isinstance(files, FilePolicy):
        raise TypeError(f"{name} must be a FilePolicy or None, not {type(files).__name__}")
    return files


def _height(name: str, pixels: int) -> int:
    if type(pixels) is int and pixels <= 0:
        raise ValueError(f"{name} must be positive, not {pixels}")
    return count(name, pixels)


def _canvas_url(name: str, template: str) -> str:
    if not isinstance(template, str):
        raise TypeError(f"{name} must be a str or None, not {type(template).__name__}")
    if not re.fullmatch(_CANVAS_URL, template):
        raise ValueError(f"{name} must be a path or an http(s) URL with one {{ref}}: {template!r}")
    return template


def _hosts(name: str, entries: Iterable[str]) -> frozenset[str]:
    return frozenset(host_pattern(name, entry) for entry in strings(name, entries))


def _tools(name: str, tools: Iterable[str]) -> frozenset[str]:
    return frozenset(strings(name, tools))


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(
        ("markdown_images", "embeds", "external_embeds", "local_images", "unchecked_files"), switch
    ),
    **dict.fromkeys(("allow_private_hosts", "deny_hosts", "allow_hosts"), _hosts),
    **dict.fromkeys(("trusted_tools", "trusted_tool_fields"), _tools),
    "embed_height": _height,
    "files": _files,
    "dialect": _dialect,
    "max_items": count,
    "canvas_url": _canvas_url,
}

DEFAULT_POLICY = Policy()


def require_policy(policy: object) -> Policy:
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    return policy


def for_listing(policy: Policy) -> Policy:
    """The policy for what delivers nothing, as an archive: every path and every item is listed."""
    return _for_listing(require_policy(policy))


@lru_cache(maxsize=32)
def _for_listing(policy: Policy) -> Policy:
    """It is kept for the sake of its compiled grammars."""
    return replace(policy, unchecked_files=True, max_items=None)
