"""What one worker does: open the pieces of a task, and turn their messages into rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from richscan._archive.lines import Found, LineReader
from richscan._archive.messages import Message
from richscan._archive.results import BadInput, Problem, Row, problem_from
from richscan._archive.shapes import Transcript
from richscan._archive.window import MIB, Window, open_raw
from richscan._policy.options import Policy

# (name, location, start, stop, the file's size). The last piece of a file has no stop.
Piece = tuple[str, str, int, int | None, int]
Task = list[Piece]
# Makes a message's rows. Each starts with the file's name and the line.
Analysis = Callable[[str, Message], list[Row]]

# A batch leaves when it may take this much memory, judged by the least and the most for a row,
# or after this much input, so that progress shows.
_BATCH_BYTES = 2 * MIB
_ROW, _LARGEST_ROW = 512, 16 * 1024
_BATCH_INPUT = 8 * MIB


class PieceEnd:
    """What the next piece of a split file could not know. The last piece has no `lines`."""

    def __init__(self, lines: int | None, transcript: Transcript) -> None:
        self.lines = lines
        self.session = transcript.session
        self.calls = transcript.calls


class Unclaimed:
    """Rows of a tool's result, which count if an earlier piece had a trusted call with this ID."""

    def __init__(self, call: str, rows: list[Row]) -> None:
        self.call = call
        self.rows = rows


Event = Row | Problem | PieceEnd | Unclaimed
# Events, and how many bytes of input were read for them.
Batch = tuple[list[Event], int]


class Job(NamedTuple):
    """The same for every task of a run."""

    policy: Policy
    every_line: bool
    make_analysis: Callable[[], Analysis]

    def read(self, task: Task) -> Iterator[Batch]:
        window, analyse = Window(), self.make_analysis()
        events: list[Event] = []
        done = reported = held = 0
        for name, location, start, stop, size in task:
            transcript = Transcript(self.policy.trusted_tools, start > 0)
            lines = LineReader(transcript, self.policy.markdown_images, self.every_line)
            checkpoint = start + _BATCH_INPUT
            try:
                with open_raw(location) as raw:
                    window.open(raw, start > 0)
                    for founds in self._reader(window, lines, name, location, start, stop):
                        for found in founds:
                            if isinstance(found, BadInput):
                                events.append(problem_from(found, name))
                            elif rows := analyse(name, found):
                                events += (
                                    rows if found.call is None else [Unclaimed(found.call, rows)]
                                )
                                held += len(rows) * min(len(found.entry.raw) + _ROW, _LARGEST_ROW)
                        if held + len(events) * _ROW > _BATCH_BYTES or window.offset > checkpoint:
                            now = done + min(window.consumed, stop or window.consumed) - start
                            yield events, now - reported
                            events, reported, held = [], now, 0
                            checkpoint = window.offset + _BATCH_INPUT
                if window.failure is not None:
                    line = lines.lines + 1 if lines.lines else None
                    events.append(problem_from(window.failure, name, line))
                elif window.ended and window.consumed < size:
                    events.append(Problem(name, None, "changed", "The file shrank while read."))
                done += (stop or size) - start if size else window.consumed
            except (OSError, BadInput) as error:
                events.append(problem_from(error, name))
            if start or stop:
                events.append(PieceEnd(lines.lines if stop else None, transcript))
        window.close()
        yield events, done - reported

    def _reader(
        self,
        window: Window,
        lines: LineReader,
        name: str,
        location: str,
        start: int,
        stop: int | None,
    ) -> Iterable[list[Found]]:
        format = window.format(name)
        if format == "lines" and window.compression is None:
            return lines.read(window, start, stop)
        if start:
            return ()  # The first piece reads all of what cannot be split.
        if format == "lines":
            return lines.read(window, 0, None)
        if format == "database":
            from richscan._archive.databases import read_database

            return read_database(window, location, lines.transcript, lines.images, self.every_line)
        if format == "document":
            from richscan._archive.documents import read_document

            return read_document(window, lines.transcript)
        from richscan._archive.texts import read_text

        return read_text(window)
