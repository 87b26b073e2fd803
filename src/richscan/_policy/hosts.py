"""A URL's host, as a browser would read it, and the lists of hosts."""

import re
from typing import TYPE_CHECKING

from richscan._model.passwords import without_passwords
from richscan._model.results import Reason
from richscan._policy.addresses import is_public_address

if TYPE_CHECKING:
    from ada_url import URL

Hosts = frozenset[str]

_PRIVATE_SUFFIXES = frozenset(
    (
        "localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp",
        "private", "svc", "arpa", "test", "invalid", "onion", "alt",
    )
)  # fmt: skip
_HOST_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"

# A WHATWG parser changes nothing in such a name: it has no capitals, no Punycode and no number.
_PLAIN_HOST = re.compile(r"(?!.*xn--)(?:[a-z0-9-]+\.)*[a-z]+")


def _parsed(authority: str) -> "URL | None":
    from ada_url import URL  # Slow to load, and most messages have no URL.

    try:
        return URL(f"https://{authority}/") if authority else None
    except ValueError:
        return None


def host_pattern(option: str, entry: str) -> str:
    """An entry of a host list, spelled as parsed hosts are."""
    host = entry.removeprefix("*.")
    wildcard = entry.removesuffix(host)
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    if re.fullmatch(r"\[[^]]*]|[^/\\?#@:*\s]+", host) and (url := _parsed(host)):
        return wildcard + url.hostname.removesuffix(".")
    raise ValueError(f"{option}: {without_passwords(entry)!r} is neither a host nor '*.suffix'")


def judge_authority(authority: str) -> tuple[str, Reason | None]:
    """The host to look up in the policy's lists, and the reason to refuse it by default.

    An authority is the part of a URL between `//` and the path: `user@host:port`.
    """
    if _PLAIN_HOST.fullmatch(authority):
        return authority, None if _is_public_name(authority) else Reason.PRIVATE_HOST
    if (url := _parsed(authority)) is None:
        return "", Reason.INVALID_URL
    host = url.hostname.removesuffix(".")
    if url.host_type.name == "IPV6":
        public = is_public_address(host[1:-1])
    elif url.host_type.name == "IPV4":
        public = is_public_address(host)
        if authority.rpartition("@")[2].partition(":")[0] != host:
            if public:
                return "", Reason.INVALID_URL
            host = ""  # Another parser may read it as another address, so no list admits it.
    elif re.fullmatch(_HOST_NAME, host):
        public = _is_public_name(host)
    else:
        return "", Reason.INVALID_URL
    if url.username or url.password:
        return host, Reason.CREDENTIALS
    return host, None if public else Reason.PRIVATE_HOST


def _is_public_name(host: str) -> bool:
    return "." in host and host.rpartition(".")[2] not in _PRIVATE_SUFFIXES


def refuse_host(authority: str, private: Hosts, denied: Hosts, only: Hosts | None) -> Reason | None:
    """The reason to refuse a host: by the defaults, and then by a policy's three host lists."""
    host, reason = judge_authority(authority)
    if reason and not (reason is Reason.PRIVATE_HOST and is_listed(host, private)):
        return reason
    return Reason.DENIED_HOST if lists_refuse(host, denied, only) else None


def lists_refuse(host: str, denied: Hosts, only: Hosts | None) -> bool:
    return is_listed(host, denied) or not (only is None or is_listed(host, only))


def is_listed(host: str, patterns: Hosts) -> bool:
    return host in patterns or any(
        pattern[0] == "*" and host.endswith(pattern[1:]) for pattern in patterns
    )
