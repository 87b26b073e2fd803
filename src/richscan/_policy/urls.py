"""The URL policy: public `https:` only, judged on the host that a browser would use.

Nothing here opens a connection or looks up a name.
"""

import re

from richscan._model.results import Reason
from richscan._policy.hosts import is_listed, judge_authority, judge_common_authority
from richscan._policy.paths import MAX_LENGTH
from richscan._policy.policy import Policy

_AUTHORITY = r"(?ai:https)://+([^/?#]*)"
_AMBIGUOUS = r"[\\\s\x00-\x1f\x7f-\x9f\ud800-\udfff]"
_ANY_AUTHORITY = r"(?ai:https?:[/\\]*|[/\\]{2,})([^/\\?#]*)"
_DROPPED_BY_BROWSERS = r"\A[\x00-\x20]+|[\t\r\n]"


def refuse_url(url: str, policy: Policy) -> Reason | None:
    """The reason to refuse `url`, if there is one."""
    parts = re.match(_AUTHORITY, url)
    if parts is None:
        return Reason.INVALID_URL if url[:6].lower() == "https:" else Reason.NOT_HTTPS
    if re.search(_AMBIGUOUS, url):
        return Reason.INVALID_URL
    return refuse_host(parts[1], policy, len(url) > MAX_LENGTH)


def refuse_host(authority: str, policy: Policy, too_long: bool) -> Reason | None:
    """`refuse_url`, for a URL that is known to be well spelled."""
    host, reason = (judge_authority if too_long else judge_common_authority)(authority)
    if (
        policy.allow_private_hosts
        and reason is Reason.PRIVATE_HOST
        and is_listed(host, policy.allow_private_hosts)
    ):
        reason = None
    has_lists = policy.deny_hosts or policy.allow_hosts is not None
    if has_lists and reason is None and _lists_refuse(host, policy):
        return Reason.DENIED_HOST
    return Reason.TOO_LONG if too_long and reason is None else reason


def is_barred(url: str, policy: Policy) -> bool:
    """Whether a browser would fetch `url`, by any scheme, from a host that the lists refuse."""
    named = re.match(_ANY_AUTHORITY, re.sub(_DROPPED_BY_BROWSERS, "", url))
    return named is not None and _lists_refuse(judge_authority(named[1])[0], policy)


def _lists_refuse(host: str, policy: Policy) -> bool:
    allowed = policy.allow_hosts is None or is_listed(host, policy.allow_hosts)
    return not allowed or is_listed(host, policy.deny_hosts)
