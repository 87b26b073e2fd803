"""A surveyed file's bytes in blocks, and the strings in them that hold one of some words."""

import os
import re
from collections.abc import Iterator

from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.window import STEP, Window, too_long
from richscan._archive.problems import BadInput
from richscan._core import program
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason

EDITABLE = ("lines", "document", "text")

# A long string is taken line by line. JSON inside it needs what opens a value on the line before.
_CUT = re.compile(rb"(?<![\\,:\[{ ])(?<![,:\[{]\\r)\\n")
_REST_OF_STRING = re.compile(rb'(?:[^"\\\n]++|(?!%b)\\.?)*+' % _CUT.pattern)
# JSON inside a string has many quotes, after one or three backslashes.
_TO_LAST_QUOTE = re.compile(rb'(?s).*"(?<![^\\]\\")(?<![^\\]\\{3}")')
_BACKSLASH = ord("\\")


class Strings:
    """For one file. A string is a line of plain text, or some lines of a JSON string."""

    def __init__(self, file: InputFile, content: Content, window: Window) -> None:
        self.is_json = content.format != "text"
        self._file, self._content, self._window = file, content, window
        self._line, self._counted, self._reached = 1, 0, 0

    def blocks(self) -> Iterator[tuple[bytearray, int]]:
        """Each is the data up to an end, and cuts no string."""
        window = self._window
        window.open(self._read)
        while not window.ended:
            data, filled = window.data, window.filled
            end = data.rfind(b"\n", 0, filled) + 1 or self._start(0, filled)
            yield data, end
            if filled - end > program.MAX_ENTRY:
                raise too_long("A string" if self.is_json else "A line")
            self.line_at(end)
            self._counted = 0
            window.advance(end)
        yield window.data, window.filled
        if window.failure is not None:
            raise window.failure
        require_unchanged(self._file, bool(self._content.compression))

    def places(self, sieve: core.Sieve, end: int) -> Iterator[int]:
        """Those of the block, but for what lies in a string that has been taken meanwhile."""
        searched = self._reached = 0
        while (searched := max(searched, self._reached)) < end:
            stop = min(searched + STEP, end)
            for place in sieve.places(self._window.data, searched, stop):
                if place >= self._reached:
                    yield place
            searched = stop

    def take(self, place: int, first: int, end: int) -> tuple[int, int]:
        """The span of the string at this place, as far as it lies between `first` and `end`."""
        data = self._window.data
        start = self._start(self._last_cut(max(first, self._reached), place), place)
        if self.is_json and (rest := _REST_OF_STRING.match(data, start, end)):
            self._reached = rest.end()
        else:
            self._reached = data.find(b"\n", place, end) + 1 or end
        return start, self._reached

    def line_at(self, place: int) -> int:
        """For rising places in the block."""
        self._line += self._window.data.count(b"\n", self._counted, place)
        self._counted = place
        return self._line

    def _read(self, buffer: memoryview) -> int:
        """Lines that a live writer has added since the file was listed are not read."""
        content, window = self._content, self._window
        room = None if content.compression else self._file.size - window.offset - window.filled
        return content.readinto(buffer[:room]) if room != 0 else 0

    def _last_cut(self, first: int, place: int) -> int:
        data = self._window.data
        first = max(data.rfind(b"\n", first, place), first)
        while self.is_json and (place := data.rfind(b"\\n", first, place)) >= 0:
            if cut := _CUT.match(data, place):
                return cut.end()
        return first

    def _start(self, first: int, place: int) -> int:
        data = self._window.data
        while self.is_json and (found := _TO_LAST_QUOTE.match(data, first, place)):
            quote = found.end() - 1
            if newline := data.rfind(b"\n", quote, place) + 1:
                return newline
            place = quote
            while place > first and data[place - 1] == _BACKSLASH:
                place -= 1
            if (quote - place) % 2 == 0:
                return quote + 1
        return max(data.rfind(b"\n", first, place) + 1, first)


def require_unchanged(file: InputFile, compressed: bool) -> None:
    """It may have grown by whole lines."""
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
