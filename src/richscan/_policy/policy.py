"""`Policy`: the choices that a gateway makes, and the way in which they reach the core."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from richscan._grammar.dialect import PROTOCOL, Dialect
from richscan._model.arguments import strings, switch
from richscan._model.verdicts import Verdicts
from richscan._policy.files import FilePolicy
from richscan._policy.options import Options

CHANNELS = ("web", "telegram", "discord", "slack", "whatsapp")


class _Keywords(TypedDict, total=False):
    markdown_images: bool
    embeds: bool
    external_embeds: bool
    embed_height: int | None
    allow_private_hosts: Iterable[str]
    deny_hosts: Iterable[str]
    trusted_tools: Iterable[str]
    files: FilePolicy | None
    dialect: str | Dialect
    local_images: bool
    allow_hosts: Iterable[str] | None
    trusted_tool_fields: Iterable[str]


class Policy(Options):
    """What to read, what to accept and how to show it. Safe to share between threads."""

    # Each backend keeps the grammars here that it has compiled for this policy.
    __slots__ = ("_grammars", "_native_parse_grammar")
    if TYPE_CHECKING:
        _grammars: dict[object, Any]

    def __init__(
        self,
        *,
        markdown_images: bool = False,
        embeds: bool = True,
        external_embeds: bool = True,
        embed_height: int | None = 320,
        allow_private_hosts: Iterable[str] = (),
        deny_hosts: Iterable[str] = (),
        trusted_tools: Iterable[str] = (),
        files: FilePolicy | None = None,
        dialect: str | Dialect = "protocol",
        local_images: bool = False,
        allow_hosts: Iterable[str] | None = None,
        trusted_tool_fields: Iterable[str] = (),
    ) -> None:
        if embed_height is not None:
            if type(embed_height) is not int:
                raise TypeError(f"embed_height must be an int or None, not {embed_height!r}")
            if embed_height <= 0:
                raise ValueError(f"embed_height must be positive, not {embed_height}")
        if files is not None and not isinstance(files, FilePolicy):
            raise TypeError(f"files must be a FilePolicy or None, not {type(files).__name__}")
        self._fill(
            switch("markdown_images", markdown_images),
            switch("embeds", embeds),
            switch("external_embeds", external_embeds),
            embed_height,
            _hosts("allow_private_hosts", allow_private_hosts),
            _hosts("deny_hosts", deny_hosts),
            frozenset(strings("trusted_tools", trusted_tools)),
            files,
            _dialect(dialect),
            switch("local_images", local_images),
            None if allow_hosts is None else _hosts("allow_hosts", allow_hosts),
            frozenset(strings("trusted_tool_fields", trusted_tool_fields)),
        )
        object.__setattr__(self, "_grammars", {})

    def __setstate__(self, state: dict[str, object]) -> None:
        super().__setstate__(state | {"_grammars": {}})

    @classmethod
    def for_channel(cls, channel: str, **overrides: Unpack[_Keywords]) -> Self:
        """A channel's preset: only `web` shows embeds, only `telegram` takes Markdown images."""
        if channel not in CHANNELS:
            raise ValueError(f"unknown channel {channel!r}; choose one of {', '.join(CHANNELS)}")
        overrides.setdefault("embeds", channel == "web")
        overrides.setdefault("markdown_images", channel == "telegram")
        return cls(**overrides)

    def _verdicts(self) -> Verdicts:
        """Loaded on first use: a program that meets only tags never needs the URL parser."""
        from richscan._policy.verdicts import VERDICTS

        return VERDICTS


def _dialect(dialect: str | Dialect) -> Dialect:
    if isinstance(dialect, str):
        return PROTOCOL if dialect == "protocol" else Dialect.named(dialect)
    if not isinstance(dialect, Dialect):
        raise TypeError(f"dialect must be a name or a Dialect, not {type(dialect).__name__}")
    return dialect


def _hosts(name: str, entries: Iterable[str]) -> frozenset[str]:
    entries = strings(name, entries)
    if not entries:
        return frozenset()
    from richscan._policy.urls import host_pattern

    return frozenset(host_pattern(name, entry) for entry in entries)


DEFAULT_POLICY = Policy()


def require_policy(policy: object) -> Policy:
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    return policy
