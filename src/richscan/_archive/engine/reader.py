"""What one worker does: open the pieces of a task, feed them to the extractor, and make batches."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import groupby

from richscan._archive.engine.job import Batch, Event, Job, Piece, Strays, Task, Version
from richscan._archive.engine.judge import Judge
from richscan._archive.engine.replies import add_text_reply, settle_replies
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.blobs import read_hex
from richscan._archive.inputs.document import read_document
from richscan._archive.inputs.formats import TABLES
from richscan._archive.inputs.jsonl import read_lines
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.inputs.text import extract_text, read_text
from richscan._archive.inputs.window import Window
from richscan._archive.problems import NOTICES, BadInput, notice_problem, problem_from
from richscan._core.backend import core
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A source feeds the extractor, and pauses after each call, or with what it could not read.
Source = Iterable[BadInput | LeftOut | None]

# A batch leaves after this much input even if it is empty, so that progress shows.
_BATCH_INPUT = 8 << 20
_BATCH_EVENTS = 4096
_SAMPLE = 512


class TaskReader:
    """Reads one task after another. A tool replaces `take_events`, `take_text` or `judge`."""

    def __init__(self, job: Job, plan: core.Plan) -> None:
        self.job = job
        self._plan = plan
        self.extractor = core.Extractor(self._plan)
        self.window = Window()
        self.batch = Batch()
        self.judge = Judge(job.policy)
        self._unreported = 0
        # The pieces that the extractor has just read by itself, and not through the window.
        self._passed: dict[str, Piece] = {}
        self._stores: dict[str, str | None] = {}
        self._archived = Archived(job.archive_names)
        # How a split file was before this piece of it was read.
        self._version: Version | None = None

    def read(self, task: Task) -> Iterator[Batch]:
        self._version = None if task[0].is_whole else _version_of(task[0])
        for is_plain, group in groupby(task, self._is_plain):
            pieces = list(group)
            while pieces:
                count = self.extractor.files(pieces) if is_plain else 0
                if count:
                    yield from self._after_plain(pieces[:count])
                else:
                    yield from self._read_piece(pieces[0])
                del pieces[: count or 1]
        last = self._flush(task[-1], task[-1].file.name if task[-1].stop else None)
        if task[-1].stop:
            last.line_feeds, last.remembered = (
                self.extractor.line_feeds,
                self.extractor.remembered(),
            )
        yield last

    def take_events(self, events: list[Event]) -> None:
        self.batch.events += events

    def window_on(self, file: str, events: list[Event]) -> Window:
        """The bytes that the file's events were found in, unless it has shrunk since."""
        if piece := self._passed.pop(file, None):
            end = max(event.byte_end or 0 for event in events if event.file == file)
            window = self.window = Window()
            with suppress(OSError), open(piece.file.location, "rb", buffering=0) as opened:
                window.open(opened.readinto, opened.seek(piece.start))
                while not window.ended and window.offset + window.filled < end:
                    window.advance(0)
        return self.window

    def take_text(self, name: str, text: bytes, line: int, offset: int, continues: bool) -> None:
        if self.job.replies:
            add_text_reply(self.extractor.records, name, line, text)
            return
        self.judge.settle(self.extractor.records)
        extract_text(self.extractor, text, line, offset)
        self.judge.settle_section(self.extractor.records, continues)

    def _flush(self, piece: Piece, open_file: str | None) -> Batch:
        batch, self.batch = self.batch, Batch()
        batch.records = self.extractor.take_records()
        if self.job.replies:
            settle_replies(batch.records, self.job)
        self.judge.settle(batch.records)
        batch.size, batch.open_file, self._unreported = self._unreported, open_file, 0
        if not piece.is_whole:
            batch.split_file, batch.version = piece.file.name, _version_of(piece)
            if batch.version and self._version and not batch.version.follows(self._version):
                batch.problems.append(
                    Problem(piece.file.name, None, ProblemReason.CHANGED, "It was rewritten.")
                )
        return batch

    def _is_plain(self, piece: Piece) -> bool:
        if piece.start and self._store_of(piece):
            return False
        return piece.file.is_local_lines

    def _store_of(self, piece: Piece) -> str | None:
        """For a later piece, the store that the file's header names. The dialect cannot wait."""
        file = piece.file
        if file.name not in self._stores:
            extractor, window = core.Extractor(self._plan), Window()
            with suppress(OSError, BadInput), closing(contents(file, self.job.selection)) as opened:
                if isinstance(content := next(opened, None), Content) and content.splittable:
                    window.open(content.readinto)
                    end = window.data.find(b"\n", 0, window.filled) + 1
                    extractor.lines(window.data, 0, end, 0, True, False)
            self._stores[file.name] = extractor.remembered().get("store")
        return self._stores[file.name]

    def _after_plain(self, pieces: list[Piece]) -> Iterator[Batch]:
        self.window.failure, self._passed = None, {piece.file.name: piece for piece in pieces}
        self._unreported += sum((piece.stop or piece.file.size) - piece.start for piece in pieces)
        for _ in self._follow([None], ""):
            if self._is_full():
                yield self._flush(pieces[-1], None if pieces[-1].is_whole else pieces[-1].file.name)

    def _read_piece(self, piece: Piece) -> Iterator[Batch]:
        file, position, self._passed = piece.file, piece.start, {}
        self._archived = Archived(self.job.archive_names)
        self.extractor.start_file(file.name, True)
        for content in contents(file, self.job.selection, piece.start > 0, self.job.threads > 1):
            if isinstance(content, Content):
                for _ in self._read_content(content, piece):
                    reached = min(content.consumed, piece.stop or content.consumed)
                    self._unreported += max(reached - position, 0)
                    position = max(reached, position)
                    # A pipe's next line may be long in coming.
                    waiting = not file.size and (len(self.extractor.records) or self._has_news())
                    if waiting or self._is_full():
                        yield self._flush(piece, content.name)
            else:
                self._take(content, file.name)
        self.batch.problems += self._archived.missing()
        self._unreported += max((piece.stop or file.size) - position, 0)

    def _has_news(self) -> bool:
        return bool(self.batch.rows or self.batch.problems or self.batch.events)

    def _is_full(self) -> bool:
        batch = self.batch
        news = len(batch.rows) + len(batch.problems) + len(batch.events)
        return self.extractor.full or self._unreported > _BATCH_INPUT or news > _BATCH_EVENTS

    def _take(self, item: BadInput | Problem | LeftOut, name: str) -> None:
        if isinstance(item, LeftOut):
            self.batch.left_out.append(item)
        else:
            self.batch.problems.append(
                item if isinstance(item, Problem) else problem_from(item, name)
            )

    def _read_content(self, content: Content, piece: Piece) -> Iterator[None]:
        name, extractor = content.name, self.extractor
        extractor.start_file(name, piece.start > 0)
        if piece.start:
            extractor.remember("store", self._store_of(piece))
        if content.packed and not self._archived.wants_member(name):
            self._take(LeftOut(name, "a database in the same file holds it too"), name)
            return
        try:
            if content.replaced and content.splittable and not piece.is_whole:
                raise BadInput(ProblemReason.CHANGED, "The file was replaced while it was read.")
            yield from self._follow(self._source(content, piece), name)
            extractor.end_file()
            yield from self._follow([None], name)
        except (OSError, BadInput, MemoryError) as error:
            self._take(problem_from(error, name), name)

    def _follow(self, source: Source, name: str, packed: bool = False) -> Iterator[None]:
        """Take in what the extractor has to tell at each of the source's pauses."""
        for item in source:
            if item is not None:
                self._take(item, name)
            if self.extractor.has_events:
                events, told, blobs = self.extractor.take_events(), [], []
                for event in map(Event._make, events.rows(Event._fields, 0, len(events))):
                    if event.kind in NOTICES:
                        self._take_notice(event)
                    elif event.kind == "strays":
                        self.batch.strays.append(Strays(event.file, event.line, event.number))
                    elif event.kind == "session in the name":
                        self.extractor.remember("session", _session_in(event.file))
                    elif event.kind.startswith("packed "):
                        blobs.append(event)
                    else:
                        told.append(event)
                self.take_events(told)
                for blob in blobs:
                    yield from self._follow(read_hex(self.extractor, blob, packed), name, True)
            yield None

    def _take_notice(self, event: Event) -> None:
        # A read that failed is reported by itself, and explains the line that it cut.
        cut = self.window.failure is not None and event.line == self.extractor.line_feeds + 1
        if not (cut and event.kind in ("unfinished_line", "invalid_json")):
            problem = notice_problem(event.kind, event.file, event.line, event.value, event.number)
            self.batch.problems.append(problem)

    def _source(self, content: Content, piece: Piece) -> Source:
        self.window.failure = None
        # These readers are heavy.
        if content.format in TABLES:
            from richscan._archive.inputs.table import read_table

            return read_table(content, self.extractor)
        if content.format == "database":
            from richscan._archive.inputs.sqlite import read_database

            return read_database(content, self.extractor, self._archived, self.job)
        return self._stream(content, piece)

    def _stream(self, content: Content, piece: Piece) -> Source:
        window, extractor = self.window, self.extractor
        start, stop = (piece.start, piece.stop) if content.splittable else (0, None)
        if start:
            content.seek(start - 1)
        window.open(content.readinto, max(start - 1, 0), live=not piece.file.size)
        if content.format == "lines":
            yield from read_lines(window, extractor, start, stop)
        elif content.format == "document":
            yield from read_document(window, extractor)
        else:
            yield from read_text(window, self.job.policy, partial(self.take_text, content.name))
        if window.failure is not None:
            line = extractor.line_feeds + 1 if extractor.line_feeds else None
            yield BadInput(window.failure.reason, window.failure.message, line)
        # A file that was replaced by a shorter one is read whole, and that is one version.
        elif (
            window.ended
            and not (content.packed or content.replaced)
            and content.consumed < piece.file.size
        ):
            yield BadInput(ProblemReason.CHANGED, "The file shrank while it was read.")


def _session_in(name: str) -> str | None:
    found = re.search(r"([^/\\.]+)\.jsonl\b[^/\\]*\Z", name)
    return found[1] if found else None


def _version_of(piece: Piece) -> Version | None:
    """Only an object store tells its versions apart by itself."""
    file = piece.file
    if file.identity is None:
        return None
    try:
        with open(file.location, "rb", buffering=0) as opened:
            status, head = os.fstat(opened.fileno()), opened.read(_SAMPLE)
            opened.seek(max(file.size - _SAMPLE, 0))
            sample = head + opened.read(min(_SAMPLE, file.size))
    except OSError:
        return None
    return Version(status.st_size, status.st_mtime_ns, sample)
