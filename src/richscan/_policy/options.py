"""`Policy`: the choices that a gateway makes."""

from __future__ import annotations

from richscan._frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from richscan._policy.files import FilePolicy

CHANNELS = ("web", "telegram", "discord", "slack", "whatsapp")


def strings(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """Refuse a lone string, which would otherwise be taken letter by letter."""
    if not isinstance(values, str | bytes) and hasattr(values, "__iter__"):
        items = tuple(values)
        if all(isinstance(item, str) for item in items):
            return items
    raise TypeError(f"{name} must be a list of strings, not {values!r}")


def _hosts(name: str, entries: Iterable[str]) -> frozenset[str]:
    entries = strings(name, entries)
    if not entries:
        return frozenset()
    from richscan._policy.urls import host_pattern

    return frozenset(host_pattern(name, entry) for entry in entries)


class Policy(Frozen):
    """What to accept and how to show it. Safe to share between threads."""

    __slots__ = (
        "markdown_images", "embeds", "external_embeds", "embed_height", "allow_private_hosts",
        "deny_hosts", "trusted_tools", "files",
    )  # fmt: skip
    markdown_images: bool
    embeds: bool
    external_embeds: bool
    embed_height: int | None
    allow_private_hosts: frozenset[str]
    deny_hosts: frozenset[str]
    trusted_tools: frozenset[str]
    files: FilePolicy | None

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
    ) -> None:
        switches = (markdown_images, embeds, external_embeds)
        for name, switch in zip(self.__slots__, switches, strict=False):
            if not isinstance(switch, bool):
                raise TypeError(f"{name} must be True or False, not {switch!r}")
        if embed_height is not None:
            if type(embed_height) is not int:
                raise TypeError(f"embed_height must be an int or None, not {embed_height!r}")
            if embed_height <= 0:
                raise ValueError(f"embed_height must be positive, not {embed_height}")
        if files is not None:
            from richscan._policy.files import FilePolicy

            if not isinstance(files, FilePolicy):
                raise TypeError(f"files must be a FilePolicy or None, not {type(files).__name__}")
        self._fill(
            *switches,
            embed_height,
            _hosts("allow_private_hosts", allow_private_hosts),
            _hosts("deny_hosts", deny_hosts),
            frozenset(strings("trusted_tools", trusted_tools)),
            files,
        )

    @classmethod
    def for_channel(cls, channel: str, **overrides: Any) -> Policy:
        """A channel's preset: only `web` shows embeds, only `telegram` takes Markdown images."""
        if channel not in CHANNELS:
            raise ValueError(f"unknown channel {channel!r}; choose one of {', '.join(CHANNELS)}")
        overrides.setdefault("embeds", channel == "web")
        overrides.setdefault("markdown_images", channel == "telegram")
        return cls(**overrides)


DEFAULT_POLICY = Policy()


def require_policy(policy: object) -> Policy:
    if not isinstance(policy, Policy):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    return policy
