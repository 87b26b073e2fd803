"""`lint` for the messages in an archive: each finding with its place in the file."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from richscan._archive.engine.job import Event
from richscan._archive.engine.reader import TaskReader
from richscan._archive.inputs.document import count_characters
from richscan._archive.inputs.formats import BOM
from richscan._core.backend import core
from richscan._messages.lint import Finding, lint

# How much of the message's line is kept on each side of a finding.
_CONTEXT = 200


class PlacedFinding(NamedTuple):
    file: str
    line: int
    column: int
    reason: str
    message: str
    before: str
    found: str
    after: str


class Linter(TaskReader):
    """A near miss need not look like a directive, so its job must ask for all `texts`."""

    def take_events(self, events: list[Event]) -> None:
        """Each `message` is followed by its parts."""
        cursor = _Cursor(self.window.data, self.window.column)
        starts = [index for index, event in enumerate(events) if event.kind == "message"]
        for start, stop in zip(starts, [*starts[1:], len(events)], strict=False):
            message = events[start]
            if findings := self._findings(message.value):
                places = self._places(message, events[start + 1 : stop], findings, cursor)
                for finding, (line, column) in zip(findings, places, strict=True):
                    self.batch.rows.append(
                        _placed(message.file, line, column, finding, message.value)
                    )

    def take_text(self, name: str, text: bytes, line: int, offset: int, continues: bool) -> None:
        cursor = _Cursor(text, 0)
        for finding in self._findings(text):
            column = cursor.move_to(finding.start)
            self.batch.rows.append(_placed(name, line + cursor.lines, column, finding, text))

    def _findings(self, text: str | bytes) -> list[Finding]:
        return sorted(lint(text, self.job.policy), key=lambda found: found.start) if text else []

    def _places(
        self, message: Event, parts: list[Event], findings: list[Finding], cursor: _Cursor
    ) -> Iterator[tuple[int, int]]:
        if message.byte_start is None or not parts:
            yield from [(message.line, 1)] * len(findings)
            return
        starts, base = [part.value_start for part in parts], self.window.offset
        offsets = _byte_offsets(message.value, [finding.start for finding in findings])
        for index, inside in groupby(
            offsets, lambda offset: max(bisect_right(starts, offset) - 1, 0)
        ):
            part = parts[index]
            places = [max(offset - part.value_start, 0) for offset in inside]
            for place in core.trace(
                self.window.data, part.byte_start - base, part.byte_end - base, places
            ):
                yield part.line, cursor.move_to(place)


class _Cursor:
    """Goes on from its last answer, which keeps a line with many findings linear."""

    def __init__(self, data: bytes | bytearray, column: int) -> None:
        self._data = data
        self._first_column = column
        self._position, self._column, self.lines = 0, column, 0

    def move_to(self, position: int) -> int:
        """The column, from 1."""
        data = self._data
        if position < self._position:
            self._position, self._column, self.lines = 0, self._first_column, 0
        if line_start := data.rfind(b"\n", self._position, position) + 1:
            self.lines += data.count(b"\n", self._position, position)
            self._position, self._column = line_start, 0
        passed = data[self._position : position]
        self._column += count_characters(passed if self._column else passed.removeprefix(BOM))
        self._position = position
        return self._column + 1


def _byte_offsets(text: str, indices: list[int]) -> Iterator[int]:
    offset = passed = 0
    for index in indices:
        offset += len(text[passed:index].encode(errors="surrogatepass"))
        passed = index
        yield offset


def _placed(
    file: str, line: int, column: int, finding: Finding, text: str | bytes
) -> PlacedFinding:
    def excerpt(start: int, end: int) -> str:
        piece = text[max(start, 0) : end]
        return piece if isinstance(piece, str) else piece.decode(errors="replace")

    start, end = finding.start, min(finding.end, finding.start + _CONTEXT)
    before = excerpt(start - _CONTEXT, start).rpartition("\n")[2].lstrip("\ufeff")
    found, cut, _ = excerpt(start, end).partition("\n")
    after = "" if cut else excerpt(end, end + _CONTEXT).partition("\n")[0]
    shown = (before, found.rstrip("\r"), after.rstrip("\r"))
    return PlacedFinding(file, line, column, str(finding.reason), finding.message, *shown)
