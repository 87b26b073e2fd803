"""The URL policy: public `https:` only, judged on the host that a browser would use.

Nothing here opens a connection or looks up a name.
"""

import re

from richscan._model.frozen import assign
from richscan._model.results import Reason
from richscan._policy.hosts import judge_authority, lists_refuse, refuse_host
from richscan._policy.paths import MAX_LENGTH
from richscan._policy.policy import Policy

_AUTHORITY = r"(?ai:https)://+([^/?#]*)"
_AMBIGUOUS = r"[\\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]"
_ANY_AUTHORITY = r"(?ai:https?:[/\\]*|[/\\]{2,})([^/\\?#]*)"
_DROPPED_BY_BROWSERS = r"\A[\x00-\x20]+|[\t\r\n]"
_MOST_KNOWN_HOSTS = 512


def refuse_url(url: str, policy: Policy) -> Reason | None:
    """The reason to refuse `url`, if there is one."""
    parts = re.match(_AUTHORITY, url)
    if parts is None:
        return Reason.INVALID_URL if url[:6].lower() == "https:" else Reason.NOT_HTTPS
    if re.search(_AMBIGUOUS, url):
        return Reason.INVALID_URL
    if len(url) > MAX_LENGTH:
        return _refuse_host(parts[1], policy) or Reason.TOO_LONG
    return refuse_common_host(parts[1], policy)


def refuse_common_host(authority: str, policy: Policy) -> Reason | None:
    """Judging a host costs more than all the rest of `parse`, and a gateway sees few hosts."""
    known: dict[str, Reason | None] | None = getattr(policy, "_host_verdicts", None)
    if known is None:
        assign(policy, _host_verdicts=(known := {}))
    try:
        return known[authority]
    except KeyError:
        if len(known) >= _MOST_KNOWN_HOSTS:
            known.clear()
    reason = known[authority] = _refuse_host(authority, policy)
    return reason


def _refuse_host(authority: str, policy: Policy) -> Reason | None:
    return refuse_host(authority, policy.allow_private_hosts, policy.deny_hosts, policy.allow_hosts)


def is_barred(url: str, policy: Policy) -> bool:
    """Whether a browser would fetch `url`, by any scheme, from a host that the lists refuse."""
    named = re.match(_ANY_AUTHORITY, re.sub(_DROPPED_BY_BROWSERS, "", url))
    lists = policy.deny_hosts, policy.allow_hosts
    return named is not None and lists_refuse(judge_authority(named[1])[0], *lists)
