"""What one worker does: open the pieces of a task, and turn their messages into rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from richscan._archive.discover import InputFile
from richscan._archive.entries import Entry
from richscan._archive.lines import Found, LineReader, read_line
from richscan._archive.messages import Message
from richscan._archive.records import Recorder
from richscan._archive.results import BadInput, Problem, Row, problem_from
from richscan._archive.selection import LeftOut, Selection
from richscan._archive.shapes import Transcript
from richscan._archive.sifting import Line, Sifted, Sifter
from richscan._archive.sources.formats import TABLES
from richscan._archive.sources.open import Content, contents
from richscan._archive.usual import usual_session
from richscan._archive.window import MIB, Window
from richscan._options import Policy

# (the file, start, stop). The last piece of a file has no stop.
Piece = tuple[InputFile, int, int | None]
Task = list[Piece]
# Makes a message's rows. Each starts with the file's name and the line.
Analysis = Callable[[str, Message], list[Row]]

# A batch leaves when it may take this much memory, or after this much input, so that progress
# shows. A row is taken to be as large as its entry, up to the longest directive.
_BATCH_BYTES = 2 * MIB
_SMALLEST, _LARGEST = 512, 16 * 1024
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


Event = Row | Problem | PieceEnd | Unclaimed | LeftOut
# Events, and how many bytes of input were read for them.
Batch = tuple[list[Event], int]


class _Outbox:
    """The next batch. `finished` counts the bytes of the task's pieces that are done."""

    __slots__ = ("events", "finished", "_analyse", "_held", "_reported")

    def __init__(self, analyse: Analysis) -> None:
        self.events: list[Event] = []
        self.finished = self._held = self._reported = 0
        self._analyse = analyse

    def add(self, name: str, found: Found) -> bool:
        """Take a message's rows or a problem, and say whether the batch is full."""
        if isinstance(found, BadInput):
            self.events.append(problem_from(found, name))
            self._held += _SMALLEST
        elif rows := self._analyse(name, found):
            self.events += rows if found.call is None else [Unclaimed(found.call, rows)]
            self._held += len(rows) * (_SMALLEST + min(len(found.entry.raw), _LARGEST))
        return self._held > _BATCH_BYTES

    def add_picked(self, name: str, picked: list[Line], transcript: Transcript) -> Iterator[Batch]:
        """Take sifted lines, and give each batch that they fill."""
        shortcut = self._analyse.usual if isinstance(self._analyse, Recorder) else None
        for line in picked:
            rows = shortcut(name, line, transcript.session) if shortcut else None
            if rows is not None:
                self.events += rows
                self._held += len(rows) * _SMALLEST
                if self._held > _BATCH_BYTES:
                    yield self.take(0)
            elif session := usual_session(line[2]):
                transcript.session = session
            else:
                for found in read_line(transcript, *line):
                    if self.add(name, found):
                        yield self.take(0)

    def take(self, under_way: int) -> Batch:
        read = self.finished + under_way
        batch = self.events, read - self._reported
        self.events, self._held, self._reported = [], 0, read
        return batch


class Job(NamedTuple):
    """The same for every task of a run."""

    policy: Policy
    every_line: bool
    make_analysis: Callable[[], Analysis]
    selection: Selection | None = None

    def read(self, task: Task) -> Iterator[Batch]:
        window, outbox = Window(), _Outbox(self.make_analysis())
        for piece, sifted in zip(task, self._sift(task, window), strict=True):
            file, start, stop = piece
            name, size = file.name, file.size
            head, picked, line_feeds = sifted or (None, [], 0)
            session = usual_session(head) if head else None
            if session and not (picked or stop):
                outbox.finished += size
                continue
            transcript = Transcript(self.policy.trusted_tools, start > 0, session)
            opening = read_line(transcript, 1, 0, head) if head and not session else ()
            if sifted and (start or transcript.known):
                for found in opening:
                    outbox.add(name, found)
                if picked:
                    yield from outbox.add_picked(name, picked, transcript)
                outbox.finished += (stop or size) - start
            else:
                lines = LineReader(transcript, self.policy.markdown_images, self.every_line)
                yield from self._read_piece(piece, window, lines, outbox)
                line_feeds = lines.lines
            if start or stop:
                outbox.events.append(PieceEnd(line_feeds if stop else None, transcript))
        window.close()
        yield outbox.take(0)

    def _sift(self, task: Task, window: Window) -> list[Sifted | None]:
        sifter = Sifter(window.data, self.policy.markdown_images, bool(self.policy.trusted_tools))
        return [
            sifter.sift(file.location, start, stop or file.size, file.size)
            if not self.every_line and file.size and file.is_local_lines
            else None
            for file, start, stop in task
        ]

    def _read_piece(
        self, piece: Piece, window: Window, lines: LineReader, outbox: _Outbox
    ) -> Iterator[Batch]:
        file, start, stop = piece
        checkpoint, consumed = start + _BATCH_INPUT, 0
        for content in contents(file, self.selection, start > 0):
            if not isinstance(content, Content):
                outbox.events.append(content)
                continue
            name = content.name
            if content.packed:
                transcript = Transcript(self.policy.trusted_tools)
                lines = LineReader(transcript, lines.images, self.every_line)
            try:
                if content.format in TABLES:
                    for founds in _read_table(content, lines.transcript):
                        for found in founds:
                            outbox.add(name, found)
                    continue
                window.open(content, start > 0)
                for founds in self._reader(window, lines, content, start, stop):
                    for found in founds:
                        if outbox.add(name, found):
                            yield outbox.take(window.consumed - start)
                    if window.offset > checkpoint:
                        checkpoint = window.offset + _BATCH_INPUT
                        yield outbox.take(window.consumed - start)
                if window.failure is not None:
                    line = lines.lines + 1 if lines.lines else None
                    outbox.events.append(problem_from(window.failure, name, line))
                elif window.ended and not content.packed and window.consumed < file.size:
                    message = "The file shrank while it was read."
                    outbox.events.append(Problem(name, None, "changed", message))
            except (OSError, BadInput) as error:
                outbox.events.append(problem_from(error, name))
            consumed = content.consumed
        outbox.finished += (stop or file.size) - start if file.size else consumed

    def _reader(
        self, window: Window, lines: LineReader, content: Content, start: int, stop: int | None
    ) -> Iterable[list[Found]]:
        format = content.format
        if format == "lines":
            return lines.read(window, start, stop if content.splittable else None)
        if content.path and format == "database":
            from richscan._archive.databases import read_database

            return read_database(content.path, lines.transcript, lines.images, self.every_line)
        if format == "document":
            from richscan._archive.documents import read_document

            return read_document(window, lines.transcript)
        from richscan._archive.texts import read_text

        return read_text(window)


def _read_table(content: Content, transcript: Transcript) -> Iterator[list[Found]]:
    from richscan._archive.sources.table import table_rows

    for row in table_rows(content):
        if isinstance(row, tuple):
            yield [*transcript.read(Entry(row[1], row[0], None))]
        elif isinstance(row, BadInput):
            yield [row]
