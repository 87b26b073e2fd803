"""Why something was not delivered: each rejection and each near miss, with its place and mend."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from richscan._core.backend import core
from richscan._messages.lint.mends import MENDS, near_miss_message
from richscan._messages.lint.near_misses import near_misses
from richscan._messages.lint.unread import unread
from richscan._model.buffer import Buffer
from richscan._model.frozen import frozen
from richscan._model.payload import Result
from richscan._policy.policy import DEFAULT_POLICY, Policy


class _Unplaced(NamedTuple):
    """A finding before its line and column are known. These sort in written order."""

    start: int
    end: int
    reason: str
    message: str


@frozen
class Finding(Result):
    """Something in a reply that was refused, or that looks like a directive and was not read.

    Attributes:
        reason: A fixed word for the kind of finding, such as `media_wrapped`.
        message: What happened, and how to fix it.
        start: Where it starts, as an index into the `str` or the bytes that were linted.
        end: Where it ends, likewise.
        line: The line on which it starts, counted from 1.
        column: The character of that line at which it starts, counted from 1.
    """

    reason: str
    message: str
    start: int
    end: int
    line: int
    column: int


def lint(
    text: str | Buffer, policy: Policy = DEFAULT_POLICY, *, tools: Iterable[object] | None = None
) -> list[Finding]:
    """Explain what a reply seems to ask for and will not get, in written order.

    Args:
        text: The model's raw reply, as a `str` or as UTF-8.
        policy: The policy with which the reply is delivered.
        tools: The request's tools, by which a leaked call with no delimiters is known.
    """
    reply = core.parse(text, policy, tools=tools)
    found = [
        _Unplaced(item.start, item.end, item.reason.value, f"{item.message} {MENDS[item.reason]}")
        for item in reply.rejected
    ]
    text = text if isinstance(text, str) else bytes(text)
    data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
    directives = core.scan(data, policy)
    missed = [
        _Unplaced(start, end, reason, near_miss_message(reason, policy.dialect))
        for start, end, reason in (
            *near_misses(data, policy, directives),
            *unread(data, policy, reply, directives),
        )
    ]
    found += _by_character(data, missed) if isinstance(text, str) else missed
    return list(_placed(text, sorted(found)))


def _by_character(data: bytes, found: list[_Unplaced]) -> list[_Unplaced]:
    indices = {}
    passed = index = 0
    for offset in sorted({offset for item in found for offset in (item.start, item.end)}):
        index += len(data[passed:offset].decode("utf-8", "surrogatepass"))
        indices[offset], passed = index, offset
    return [item._replace(start=indices[item.start], end=indices[item.end]) for item in found]


def _placed(text: str | bytes, found: list[_Unplaced]) -> Iterator[Finding]:
    line = column = 1
    passed = 0
    for start, end, reason, message in found:
        gap = text[passed:start]
        if isinstance(gap, bytes):
            gap = gap.decode("utf-8", "replace")
        if passed == 0:
            gap = gap.removeprefix("\ufeff")
        line += gap.count("\n")
        column = len(gap) - gap.rindex("\n") if "\n" in gap else column + len(gap)
        passed = start
        yield Finding(reason, message, start, end, line, column)
