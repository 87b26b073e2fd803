"""The URL policy: public `https:` only, judged on the host that a browser would use.

Nothing here opens a connection or looks up a name.
"""

from __future__ import annotations

import re
from functools import lru_cache

from ada_url import URL, HostType

from richscan._model.passwords import without_passwords
from richscan._model.results import Reason
from richscan._policy.addresses import is_global_v4, is_global_v6
from richscan._policy.options import Options
from richscan._policy.paths import MAX_LENGTH

_PRIVATE_SUFFIXES = frozenset(
    (
        "localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp",
        "private", "svc", "arpa", "test", "invalid", "onion", "alt",
    )
)  # fmt: skip
_AUTHORITY = re.compile(r"(?ai:https)://+([^/?#]*)")
_USER_INFO = re.compile(r"[^:]*://[/\\]*([^/\\?#]*)@")
_AMBIGUOUS = re.compile(r"[\\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")


def refuse_url(url: str, policy: Options) -> Reason | None:
    """The reason to refuse `url`, if there is one."""
    parts = _AUTHORITY.match(url)
    if parts is None:
        return Reason.INVALID_URL if url[:6].lower() == "https:" else Reason.NOT_HTTPS
    if _AMBIGUOUS.search(url):
        return Reason.INVALID_URL
    return refuse_host(parts[1], policy, len(url) > MAX_LENGTH)


def refuse_host(authority: str, policy: Options, too_long: bool) -> Reason | None:
    """`refuse_url`, for a URL that is known to be well spelled."""
    host, reason = (_judge_authority if too_long else _judge_common_authority)(authority)
    if (
        policy.allow_private_hosts
        and reason is Reason.PRIVATE_HOST
        and _listed(host, policy.allow_private_hosts)
    ):
        reason = None
    if reason is None and policy.deny_hosts and _listed(host, policy.deny_hosts):
        return Reason.DENIED_HOST
    if policy.allow_hosts is not None and reason is None and not _listed(host, policy.allow_hosts):
        return Reason.DENIED_HOST
    return Reason.TOO_LONG if too_long and reason is None else reason


def has_credentials(url: str) -> bool:
    """Whether showing `url` would show a secret, whatever it was refused for."""
    user_info = _USER_INFO.match(url)
    return user_info is not None and user_info[1] not in ("", ":")


def host_pattern(option: str, entry: str) -> str:
    """An entry of a host list, spelled as parsed hosts are."""
    host = entry.removeprefix("*.")
    wildcard = entry.removesuffix(host)
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    if re.fullmatch(r"\[[^]]*]|[^/\\?#@:*\s]+", host):
        try:
            return wildcard + URL(f"https://{host}/").hostname.removesuffix(".")
        except ValueError:
            pass
    raise ValueError(f"{option}: {without_passwords(entry)!r} is neither a host nor '*.suffix'")


def _judge_authority(authority: str) -> tuple[str, Reason | None]:
    """The host to look up in the policy's lists, and the reason to refuse it by default."""
    try:
        url = URL(f"https://{authority}/") if authority else None
    except ValueError:
        url = None
    if url is None:
        return "", Reason.INVALID_URL
    host = url.hostname.removesuffix(".")
    if url.host_type == HostType.IPV6:
        public = is_global_v6(host[1:-1])
    elif url.host_type == HostType.IPV4:
        public = is_global_v4(host)
        if authority.rpartition("@")[2].partition(":")[0] != host:
            if public:
                return "", Reason.INVALID_URL
            host = ""  # Another parser may read it as another address, so no list admits it.
    elif _HOST_NAME.fullmatch(host):
        public = "." in host and host.rpartition(".")[2] not in _PRIVATE_SUFFIXES
    else:
        return "", Reason.INVALID_URL
    if url.username or url.password:
        return host, Reason.CREDENTIALS
    return host, None if public else Reason.PRIVATE_HOST


# A WHATWG parse costs more than all the rest of `parse`, and a gateway sees few hosts.
_judge_common_authority = lru_cache(maxsize=512)(_judge_authority)


def _listed(host: str, patterns: frozenset[str]) -> bool:
    return host in patterns or any(
        pattern[0] == "*" and host.endswith(pattern[1:]) for pattern in patterns
    )
