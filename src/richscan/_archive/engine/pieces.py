"""The general way to read a piece: open whatever packs it, and run each format's reader."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial

from richscan._archive.engine.job import Event, Job, Piece
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.blobs import read_hex
from richscan._archive.inputs.document import read_document
from richscan._archive.inputs.formats import TABLES
from richscan._archive.inputs.jsonl import read_lines
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.inputs.text import read_text
from richscan._archive.inputs.window import Window
from richscan._archive.problems import BadInput, problem_from
from richscan._core.backend import core
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

# A source feeds the extractor, and pauses after each call, or with what it could not read.
Source = Iterable[BadInput | LeftOut | None]
Pauses = Iterator[Problem | LeftOut | None]


class PieceReader:
    def __init__(self, job: Job, extractor: core.Extractor, take_text: Callable[..., None]) -> None:
        self._job, self._extractor, self._take_text = job, extractor, take_text
        self.content: Content | None = None

    def read(self, piece: Piece, window: Window, store: str | None) -> Pauses:
        file, job, extractor = piece.file, self._job, self._extractor
        archived, self.content = Archived(job.archive_names), None
        extractor.start_file(file.name, True)
        for content in contents(file, job.selection, piece.start > 0, job.threads > 1):
            if not isinstance(content, Content):
                yield content
            elif content.packed and not archived.wants_member(content.name):
                yield LeftOut(content.name, "a database in the same file holds it too")
            else:
                self.content, window.failure = content, None
                extractor.start_file(content.name, piece.start > 0)
                extractor.remember("store", store)
                yield from _named(self._source(content, piece, window, archived), content.name)
        yield from archived.missing()

    def read_blob(self, blob: Event, nested: bool) -> Pauses:
        return _named(read_hex(self._extractor, blob, nested), blob.file)

    def store_of(self, piece: Piece, plan: core.Plan) -> str | None:
        """The store that a split file's header names."""
        extractor, window, selection = core.Extractor(plan), Window(), self._job.selection
        with suppress(OSError, BadInput), closing(contents(piece.file, selection)) as opened:
            if isinstance(content := next(opened, None), Content) and content.splittable:
                window.open(content.readinto)
                end = window.data.find(b"\n", 0, window.filled) + 1
                extractor.lines(window.data, 0, end, 0, True, False)
        return extractor.remembered().get("store")

    def _source(self, content: Content, piece: Piece, window: Window, archived: Archived) -> Source:
        if content.replaced and content.splittable and not piece.is_whole:
            raise BadInput(ProblemReason.CHANGED, "The file was replaced while it was read.")
        # These readers are heavy.
        if content.format in TABLES:
            from richscan._archive.inputs.table import read_table

            yield from read_table(content, self._extractor)
        elif content.format == "database":
            from richscan._archive.inputs.sqlite import read_database

            yield from read_database(content, self._extractor, archived, self._job)
        else:
            yield from self._stream(content, piece, window)
        self._extractor.end_file()
        yield None

    def _stream(self, content: Content, piece: Piece, window: Window) -> Source:
        extractor = self._extractor
        start, stop = (piece.start, piece.stop) if content.splittable else (0, None)
        if start:
            content.seek(start - 1)
        window.open(content.readinto, max(start - 1, 0), live=not piece.file.size)
        if content.format == "lines":
            yield from read_lines(window, extractor, start, stop)
        elif content.format == "document":
            yield from read_document(window, extractor)
        else:
            yield from read_text(window, self._job.policy, partial(self._take_text, content.name))
        # A file that was replaced by a shorter one is read whole, and that is one version.
        is_listed_one = not (content.packed or content.replaced)
        if window.failure is not None:
            line = extractor.line_feeds + 1 if extractor.line_feeds else None
            yield BadInput(window.failure.reason, window.failure.message, line)
        elif window.ended and is_listed_one and content.consumed < piece.file.size:
            yield BadInput(ProblemReason.CHANGED, "The file shrank while it was read.")


def _named(source: Source, name: str) -> Pauses:
    try:
        for item in source:
            yield problem_from(item, name) if isinstance(item, BadInput) else item
    except (OSError, BadInput, MemoryError) as error:
        yield problem_from(error, name)
