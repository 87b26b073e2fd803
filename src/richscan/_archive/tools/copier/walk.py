"""Takes one transcript through the readers that `scan` uses, and writes it out with an edit."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, ClassVar, TypeVar

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.document import read_document
from richscan._archive.inputs.jsonl import blocks, read_lines
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.window import STEP, Window
from richscan._archive.problems import BadInput
from richscan._core.backend import core
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

COPIED_FORMATS = ("lines", "document", "text")

_Found = TypeVar("_Found")
Write = Callable[[bytes | memoryview], object]
# A span of the window's data, and the bytes that take its place.
Replacement = tuple[int, int, bytes]


class CopyWindow(Window):
    """A window that calls `on_leaving` with the end of each stretch before it slides past that."""

    def __init__(self) -> None:
        super().__init__()
        self._on_leaving: Callable[[int], object] = int
        # A place in `data`, and the number of the line that it is on.
        self._counted, self._line = 0, 1

    def begin(self, read: Callable[[memoryview], int], on_leaving: Callable[[int], object]) -> None:
        self._on_leaving, self._line, self._counted = on_leaving, 1, 0
        self.open(read)

    def line_at(self, place: int) -> int:
        """The number of the line that a place in `data` is on."""
        first, last = sorted((self._counted, place))
        passed = core.line_feeds_in(self.data, first, last)
        self._line += passed if place == last else -passed
        self._counted = place
        return self._line

    def span_of(self, line: int) -> tuple[int, int]:
        """Where a line of `data` stands, without its line break. Lines are asked for in order."""
        start = self.data.rfind(b"\n", 0, self._counted) + 1
        for _ in range(line - self._line):
            start = self.data.index(b"\n", start) + 1
        self.line_at(start)
        end = self.data.find(b"\n", start, self.filled)
        end = self.filled if end < 0 else end
        return start, end - self.data.endswith(b"\r", start, end)

    def places(
        self, search: Callable[[bytearray, int, int], list[_Found]], end: int
    ) -> Iterator[_Found]:
        """What a search finds in `data[:end]`, a step at a time, so that no list grows long."""
        for start in range(0, end, 2 * STEP):
            yield from search(self.data, start, min(start + 2 * STEP, end))

    def advance(self, keep: int, most: int = STEP) -> None:
        if keep:
            self._on_leaving(keep)
            self.line_at(keep)
            self._counted = 0
        # A copy needs the whole file, so a short first read would save nothing.
        super().advance(keep)


class TranscriptEdit:
    """What is done to one transcript on its way through the window. This class changes nothing."""

    # An edit that rests on an earlier reading must not see lines that a live writer added since.
    stops_at_listed_size: ClassVar[bool] = True
    # If there is an extractor, it is fed each entry before that entry leaves the window.
    extractor: core.Extractor | None = None

    def __init__(self, file: InputFile, format: str, window: CopyWindow) -> None:
        self.file, self.format, self.window = file, format, window
        self.problems: list[Problem] = []
        self.has_changed = False

    def after_step(self, damage: BadInput | None) -> None:
        """The reader has paused, perhaps at something that it could not read."""

    def replacements(self, end: int) -> Iterable[Replacement]:
        """For `window.data[:end]`, which cuts no JSON string. They are in order and apart."""
        return ()

    def finish(self, copy: str | None) -> list[Any]:
        """The rows of the result. Raises `BadInput` if the copy must not be kept."""
        return []


class _NoExtractor:
    """Lets the reader of documents find where each value ends, and does nothing with the values."""

    def value(self, *_: object) -> None:
        pass


@contextmanager
def open_transcript(file: InputFile) -> Iterator[Content]:
    with closing(contents(file)) as opened:
        content = next(opened, None)
        if isinstance(content, Problem) and content.file == file.name:
            raise BadInput(content.reason, content.message)
        if (
            not isinstance(content, Content)
            or content.packed
            or content.format not in COPIED_FORMATS
        ):
            raise BadInput(
                ProblemReason.UNSUPPORTED, "This is not the transcript that its name says."
            )
        yield content


def walk(content: Content, edit: TranscriptEdit, write: Write | None) -> Iterator[None]:
    """Write the edited transcript, with a pause after each step. Raises if it was not all read."""
    file, window = edit.file, edit.window

    def pass_on(end: int) -> None:
        copied = 0
        with memoryview(window.data) as view:
            for start, stop, new in edit.replacements(end):
                edit.has_changed = True
                if write:
                    write(view[copied:start])
                    write(new)
                copied = stop
            if write:
                write(view[copied:end])

    def read_listed(buffer: memoryview) -> int:
        room = file.size - window.offset - window.filled
        return content.readinto(buffer[:room]) if room else 0

    is_bounded = edit.stops_at_listed_size and not content.compression
    window.begin(read_listed if is_bounded else content.readinto, pass_on)
    for damage in _steps(content.format, window, edit.extractor):
        if window.failure is not None:
            raise window.failure
        edit.after_step(damage)
        yield
    if window.failure is not None:
        raise window.failure
    pass_on(window.filled)
    if content.consumed < file.size:
        raise BadInput(ProblemReason.CHANGED, "The file shrank while it was read.")
    if edit.stops_at_listed_size:
        require_unchanged(file, bool(content.compression))


def _steps(
    format: str, window: Window, extractor: core.Extractor | None
) -> Iterator[BadInput | None]:
    if format == "document":
        values: Any = extractor or _NoExtractor()
        yield from read_document(window, values)
    elif extractor is not None:
        yield from read_lines(window, extractor)
    # The rest of a document whose reader gave up is copied too.
    for _ in blocks(window):
        yield None


def require_unchanged(file: InputFile, compressed: bool) -> None:
    """Raise unless the file is as it was listed, or has only grown by whole lines."""
    status = os.stat(file.location)
    same = (status.st_dev, status.st_ino) == file.identity and status.st_size >= file.size
    if same and status.st_size > file.size > 0:
        with open(file.location, "rb") as grown:
            grown.seek(file.size - 1)
            same = not compressed and grown.read(1) == b"\n"
    if not same:
        raise BadInput(
            ProblemReason.CHANGED, "The file was written to while it was read. Try again."
        )
