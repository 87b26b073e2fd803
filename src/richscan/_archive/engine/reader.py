"""What one worker does: open the pieces of a task, feed them to the extractor, and make batches."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from richscan._archive.engine.job import Batch, Event, Job, Piece, Task, UnknownEntries, Version
from richscan._archive.engine.judge import Judge
from richscan._archive.engine.replies import add_text_reply, settle_replies
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.inputs.window import Window
from richscan._archive.problems import NOTICES, notice_problem, problem_from
from richscan._core.backend import core
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

if TYPE_CHECKING:
    from richscan._archive.engine.pieces import PieceReader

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
        if not task[-1].is_whole:
            last.line_feeds, last.understood = self.extractor.line_feeds, self.extractor.understood
            last.remembered = self.extractor.remembered()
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
        _extract_text(self.extractor, text, line, offset)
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

    @cached_property
    def _general(self) -> "PieceReader":
        from richscan._archive.engine.pieces import PieceReader  # It loads every decompressor.

        return PieceReader(self.job, self.extractor, self.take_text)

    def _is_plain(self, piece: Piece) -> bool:
        return piece.file.is_local_lines and not self._store_of(piece)

    def _store_of(self, piece: Piece) -> str | None:
        """The program that wrote a split file. A later piece needs that for its dialect."""
        if piece.start and piece.file.name not in self._stores:
            self._stores[piece.file.name] = self._general.store_of(piece, self._plan)
        return self._stores[piece.file.name] if piece.start else None

    def _after_plain(self, pieces: list[Piece]) -> Iterator[Batch]:
        """Take in the results of pieces that the extractor has read from disk by itself."""
        self.window.failure, self._passed = None, {piece.file.name: piece for piece in pieces}
        self._unreported += sum((piece.stop or piece.file.size) - piece.start for piece in pieces)
        for _ in self._follow([None], pieces[-1]):
            if self._is_full():
                yield self._flush(pieces[-1], None if pieces[-1].is_whole else pieces[-1].file.name)

    def _read_piece(self, piece: Piece) -> Iterator[Batch]:
        file, position, self._passed = piece.file, piece.start, {}
        for _ in self._follow(self._general.read(piece, self.window, self._store_of(piece)), piece):
            if content := self._general.content:
                reached = min(content.consumed, piece.stop or content.consumed)
                self._unreported += max(reached - position, 0)
                position = max(reached, position)
                # A pipe's next line may be long in coming.
                waiting = not file.size and (len(self.extractor.records) or self._has_news())
                if waiting or self._is_full():
                    yield self._flush(piece, content.name)
        self._unreported += max((piece.stop or file.size) - position, 0)

    def _has_news(self) -> bool:
        return bool(self.batch.rows or self.batch.problems or self.batch.events)

    def _is_full(self) -> bool:
        batch = self.batch
        news = len(batch.rows) + len(batch.problems) + len(batch.events)
        return self.extractor.full or self._unreported > _BATCH_INPUT or news > _BATCH_EVENTS

    def _follow(
        self, pauses: Iterable[Problem | LeftOut | None], piece: Piece, packed: bool = False
    ) -> Iterator[None]:
        """Take in what the extractor has to tell at each pause."""
        for item in pauses:
            if isinstance(item, LeftOut):
                self.batch.left_out.append(item)
            elif item is not None:
                self.batch.problems.append(item)
            try:
                blobs = self._sort_events() if self.extractor.has_events else []
            except MemoryError as error:
                blobs = []
                self.batch.problems.append(problem_from(error, piece.file.name))
            for blob in blobs:
                yield from self._follow(self._general.read_blob(blob, packed), piece, True)
            yield None

    def _sort_events(self) -> list[Event]:
        """Deal out the extractor's events. Returns those whose value is a compressed entry."""
        events, told, blobs = self.extractor.take_events(), [], []
        for event in map(Event._make, events.rows(Event._fields, 0, len(events))):
            if event.kind in NOTICES:
                self._take_notice(event)
            elif event.kind in ("strays", "empties"):
                unknown = UnknownEntries(event.kind, event.file, event.line, event.number)
                self.batch.unknown.append(unknown)
            elif event.kind == "rewritable":
                self.batch.rewritable.append(event)
            elif event.kind == "session in the name":
                self.extractor.remember("session", _session_in(event.file))
            elif event.kind == "speaker":
                self.batch.speakers.setdefault((event.value or "")[:64].lower(), event.file)
            elif event.kind.startswith("packed "):
                blobs.append(event)
            else:
                told.append(event)
        self.take_events(told)
        return blobs

    def _take_notice(self, event: Event) -> None:
        # A read that failed is reported by itself, and explains the line that it cut.
        cut = self.window.failure is not None and event.line == self.extractor.line_feeds + 1
        if not (cut and event.kind in ("unfinished_line", "invalid_json")):
            problem = notice_problem(event.kind, event.file, event.line, event.value, event.number)
            self.batch.problems.append(problem)


def _extract_text(extractor: core.Extractor, text: bytes, line: int, offset: int) -> None:
    """As in `scan`, a byte that is no UTF-8 reads as U+FFFD."""
    records, first = extractor.records, len(extractor.records)
    extractor.text(text, line, offset)
    for index in range(first, len(records)) if not text.isascii() else ():
        [(value,)] = records.rows(("value",), index, index + 1)
        if value and not value.isascii():
            records.set(index, "value", re.sub(r"[\ud800-\udfff]", "\ufffd", value))


def _session_in(name: str) -> str | None:
    found = re.search(r"([^/\\.]+)\.jsonl\b[^/\\]*\Z", name)
    return found[1] if found else None


def _version_of(piece: Piece) -> Version | None:
    """For a local file. An object store has version tags of its own."""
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
