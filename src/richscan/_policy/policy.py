"""`Policy`: the choices that a gateway makes."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, fields, replace
from functools import lru_cache
from types import NoneType
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, get_args

from richscan._grammar.dialect import AUTO, Dialect, preset_name
from richscan._model.arguments import count, strings, switch
from richscan._model.frozen import assign, frozen
from richscan._model.passwords import masked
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
    """A policy's caches: the grammars that the backends compile for it, and its hosts' verdicts."""

    __slots__ = ("_grammars", "_native_parse_grammar", "_native_scan_grammar", "_host_verdicts")

    def _kept_grammars(self) -> dict[object, Any]:
        try:
            return self._grammars  # type: ignore[attr-defined, no-any-return]
        except AttributeError:
            assign(self, _grammars={})
            return self._kept_grammars()


@frozen
class Policy(_Compiled):
    """What to read in a reply, and which attachments to accept. Safe to share between threads.

    With no options, reasoning and tool markup are hidden, public `https:` URLs may be attached,
    and local files are refused. In a list of hosts, `"*.example.com"` stands for any subdomain.

    Args:
        dialect: Which markup to read beside the protocol's directives: a `Dialect`, or the name
            of a preset (`"auto"`, `"openclaw"`, `"hermes"` or `"protocol"`).
        files: The `FilePolicy` that checks local files. Without one they are refused.
        unchecked_files: Without `files`, list local paths as attachments with `checked` false,
            for a caller that checks them elsewhere.
        markdown_images: Take `![alt](https://...)` as an attachment, instead of as text.
        local_images: Take `![alt](chart.png)` as an attachment, checked like any local file.
        max_items: The most attachments and canvases in one reply, or `None` for no limit.
        allow_hosts: The only hosts that a reply may name. `None` allows every public host.
        deny_hosts: Hosts to refuse, whatever the other two lists say.
        allow_private_hosts: Hosts to accept although they are not public, such as `"nas.lan"`.
        trusted_tools: The names of the tools whose results may attach files in a `Turn`.
        trusted_tool_fields: The names of the tools that may attach by a result's `media` field,
            but not by its text.
        embeds: Whether the channel can show canvases: the web pages that `[embed ... /]` names.
        external_embeds: Whether an embed may name a public `https:` URL. With `None`, only on a
            host in `allow_hosts`.
        embed_height: The height in pixels of a canvas whose embed gives none, or `None`.
        canvas_url: The address at which you serve canvases, such as `"/canvas/{ref}/"`. `None`
            is OpenClaw's address.
    """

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

    def __repr__(self) -> str:
        """Only the options that differ from their defaults, and a preset dialect by its name."""
        options = {
            option.name: value
            for option in fields(Policy)
            if (value := getattr(self, option.name)) != option.default
        }
        if "dialect" in options:
            options["dialect"] = preset_name(self.dialect) or self.dialect
        shown = ", ".join(f"{name}={masked(value)!r}" for name, value in options.items())
        return f"{type(self).__name__}({shown})"

    @property
    def _lists_hosts(self) -> bool:
        return self.allow_hosts is not None or bool(self.deny_hosts)

    @classmethod
    def for_channel(cls, channel: str, **overrides: Unpack[_Keywords]) -> Self:
        """A channel's preset: only `web` shows embeds, and only `telegram` takes Markdown images.

        Args:
            channel: `"web"`, `"telegram"`, `"discord"`, `"slack"` or `"whatsapp"`.
            overrides: Any options of `Policy`. They win over the preset.
        """
        if channel not in CHANNELS:
            raise ValueError(f"unknown channel {channel!r}; choose one of {', '.join(CHANNELS)}")
        overrides.setdefault("embeds", channel == "web")
        overrides.setdefault("markdown_images", channel == "telegram")
        return cls(**overrides)

    def instructions(self) -> str:
        """A paragraph for the system prompt that tells the model what this policy accepts."""
        from richscan._policy.instructions import instructions_for  # Few programs need it.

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
    """`policy`, for readers that deliver nothing, such as an archive scan: it lists every item."""
    return _for_listing(require_policy(policy))


@lru_cache(maxsize=32)
def _for_listing(policy: Policy) -> Policy:
    """Cached, so that the copy's grammars are compiled only once."""
    return replace(policy, unchecked_files=True, max_items=None)
