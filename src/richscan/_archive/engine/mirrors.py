"""Tells whether the text that a reply hid reached the user all the same.

A mirror is OpenClaw's stored copy of what it delivered. A trace is the opening of one line of a
reply's hidden text. A trace that shows in the reply's mirror has leaked.

A turn's mirrors follow its replies, which may be several, and a long reply goes out in pieces. So
a mirror belongs to the latest reply with which it shares an opening. A mirror that shares none may
be a send of the `message` tool, and says nothing about the replies.
"""

from collections import deque
from collections.abc import Iterator
from json import loads
from typing import NamedTuple

from richscan._archive.engine.job import Batch
from richscan._core.backend import core
from richscan._model.results import Hidden

# The most replies of a turn that wait for a mirror, and the most traces of one.
_MOST_REPLIES, _MOST_TRACES = 32, 32
# This many characters of a line are compared. Fewer than `_TELLING` may match by chance.
_COMPARED, _TELLING = 60, 20
_FIELDS = ("text", "value", "leaked", "session")


def traces_of(hidden: list[Hidden], silence_token: str | None) -> list[str]:
    """The openings of some lines from all over a reply's hidden text."""
    if not (hidden or silence_token):
        return []
    texts = [*(part.text for part in hidden), silence_token or ""]
    lines = [line for text in texts for line in text.splitlines()]
    openings = [opening for line in lines if (opening := _squeezed(line[: 2 * _COMPARED]))]
    step = len(openings) // _MOST_TRACES + 1
    return [opening[:_COMPARED] for opening in openings[::step]]


def _squeezed(text: str) -> str:
    """A channel may change the white space."""
    return "".join(text.split())


def _opens(text: str, other: str) -> bool:
    """Whether `other` starts with the opening of `text`, or holds one too long to be chance."""
    opening = text[:_COMPARED]
    return (
        opening in other
        if len(opening) >= _TELLING
        else bool(opening) and other.startswith(opening)
    )


class _Awaiting(NamedTuple):
    batch: Batch
    row: int
    text: str
    traces: list[str]
    leaked: str | None

    def opens_like(self, mirror: str, its_traces: list[str]) -> bool:
        if mirror == self.text:
            return True
        got, visible = _squeezed(mirror[: 4 * _COMPARED]), _squeezed(self.text)
        # The mirror may still hold the tags and the markup that the reply's text has lost.
        cleaned = _squeezed(core.parse(mirror).text[: 4 * _COMPARED])
        return (
            any(_opens(each, visible) or _opens(visible, each) for each in (got, cleaned))
            or any(_opens(each, got) for each in self.traces)
            or not set(self.traces).isdisjoint(its_traces)
        )

    def shown_in(self, mirror: str) -> list[str]:
        if not self.traces:
            return []
        got, visible = _squeezed(mirror), _squeezed(self.text)
        return [each for each in self.traces if each in got and each not in visible]


class Mirrors:
    """A `Waiter` that sets `leaked`, and takes out the rows that are no replies."""

    def __init__(self) -> None:
        self._file: str | None = None
        self._turn: deque[tuple[Batch, int]] = deque(maxlen=_MOST_REPLIES)

    def take(self, batch: Batch) -> None:
        records, turn = batch.records, self._turn
        for index, (kind, file) in enumerate(records.rows(("kind", "file"), 0, len(records))):
            if file != self._file or kind == "prompt":
                self._file = file
                turn.clear()
            if kind == "reply":
                turn.append((batch, index))
            elif kind == "mirror" and turn:
                self._compare(*records.rows(("text", "value", "session"), index, index + 1)[0])
        if batch.open_file != self._file:
            turn.clear()

    def waits_in(self, oldest: Batch) -> bool:
        return bool(self._turn) and self._turn[0][0] is oldest

    def release(self, oldest: Batch) -> None:
        while self.waits_in(oldest):
            self._turn.popleft()
        oldest.records.keep("kind", [("reply", "reply")])

    def _compare(self, mirror: str, its_traces: str | None, session: str | None) -> None:
        replies = list(self._latest_first(session))
        hidden = loads(its_traces) if its_traces else []
        own = next((reply for reply in replies if reply.opens_like(mirror, hidden)), None)
        for reply in replies:
            shown = reply.shown_in(mirror)
            if reply is own:
                leaked = shown or (reply.traces and its_traces) or reply.leaked == "true"
                reply.batch.records.set(reply.row, "leaked", "true" if leaked else "false")
            elif any(len(each) >= _TELLING for each in shown):
                reply.batch.records.set(reply.row, "leaked", "true")

    def _latest_first(self, session: str | None) -> Iterator[_Awaiting]:
        for batch, row in reversed(self._turn):
            [(text, traces, leaked, its_session)] = batch.records.rows(_FIELDS, row, row + 1)
            if its_session == session:
                yield _Awaiting(batch, row, text, loads(traces) if traces else [], leaked)
