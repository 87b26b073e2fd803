"""What one worker does: open the pieces of a task, and turn their messages into rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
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

_BATCH_EVENTS = 1000
_BATCH_BLOCKS = 40
_BATCH_TEXT = 2 * MIB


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
        done = reported = ticks = held = 0
        for piece in task:
            name, _, start, stop, size = piece
            for found in self._read(window, piece):
                if found is None:
                    ticks += 1
                elif not isinstance(found, Message):
                    events.append(found)
                elif rows := analyse(name, found):
                    events += rows if found.call is None else [Unclaimed(found.call, rows)]
                    held += found.length()
                if ticks >= _BATCH_BLOCKS or len(events) >= _BATCH_EVENTS or held >= _BATCH_TEXT:
                    now = done + min(window.consumed, stop or window.consumed) - start
                    yield events, now - reported
                    events, reported, ticks, held = [], now, 0, 0
            done += (stop or size) - start if size else window.consumed
        yield events, done - reported

    def _read(self, window: Window, piece: Piece) -> Iterator[Message | Problem | PieceEnd | None]:
        name, location, start, stop, size = piece
        transcript = Transcript(self.policy.trusted_tools, resumed=start > 0)
        lines = LineReader(transcript, self.policy.markdown_images, self.every_line)
        try:
            with open_raw(location) as raw:
                window.open(raw, head_only=start > 0)
                format = window.format(name)
                founds: Iterator[Found]
                if format == "lines" and window.compression is None:
                    founds = lines.read(window, start, stop)
                elif start:
                    founds = iter(())  # The first piece reads all of what cannot be split.
                elif format == "lines":
                    founds = lines.read(window, 0, None)
                else:
                    founds = self._read_whole(window, format, location, transcript)
                for found in founds:
                    yield problem_from(found, name) if isinstance(found, BadInput) else found
            if window.failure is not None:
                yield problem_from(window.failure, name, lines.lines + 1 if lines.lines else None)
            elif window.ended and window.consumed < size:
                yield Problem(name, None, "changed", "The file shrank while it was read.")
        except (OSError, BadInput) as error:
            yield problem_from(error, name)
        if start or stop:
            yield PieceEnd(lines.lines if stop else None, transcript)

    def _read_whole(
        self, window: Window, format: str, location: str, transcript: Transcript
    ) -> Iterator[Found]:
        if format == "database":
            from richscan._archive.databases import read_database

            images = self.policy.markdown_images
            return read_database(window, location, transcript, images, self.every_line)
        if format == "document":
            from richscan._archive.documents import read_document

            return read_document(window, transcript)
        from richscan._archive.texts import read_text

        return read_text(window)
