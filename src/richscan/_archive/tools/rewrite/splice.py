"""The second reading: a file's bytes, with the strings that hold a changed source edited."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

import richscan._core.program as _program
from richscan._archive.inputs.window import STEP, Window, too_long
from richscan._archive.problems import BadInput
from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.escapes import Breaks, Edit, applied
from richscan._archive.tools.rewrite.replace import Replacer
from richscan._archive.tools.rewrite.sources import Sources
from richscan._archive.tools.rewrite.survey import Survey
from richscan._core.backend import core
from richscan._model.passwords import without_passwords

Write = Callable[[bytes | memoryview], object]

# A git backup of OpenClaw's has compressed rows under these keys.
_PACKED_KEYS = {b'event_zstd"', b'archive_blob"'}
_PACKED_ROW = re.compile(rb'(?:%b)\s*:\s*\{\s*"\$hex"' % b"|".join(_PACKED_KEYS))
_REST_OF_STRING = re.compile(rb'(?:[^"\\\n]++|\\.?)*+')
# The sieve's words have no such characters, so these escapes hide none.
_ESCAPED_PUNCTUATION = re.compile(rb"(?i)\\u00(?:2[0-9a-cf]|3[a-f]|40|5[bde]|60|7[b-f])")
_BACKSLASH = ord("\\")


class Splicer:
    """For one file. In JSON its unit is the inside of a string, and in plain text a line."""

    def __init__(self, survey: Survey, directives: Directives, is_json: bool) -> None:
        sources = Sources(survey.changes, survey.unchanged, survey.images)
        self._replacer = Replacer(sources, directives)
        self._sieve = core.Sieve(sources.words() | _PACKED_KEYS)
        self._survey = survey
        self._is_json = is_json
        self._unplaced = {place for place in survey.unplaced if place[1] in survey.changes}
        self._line, self._counted = 1, 0
        self.replaced: Counter[str] = Counter()
        # The sources that are also a part of something longer, or may no longer read somewhere.
        self.inside_others: set[str] = set()
        self.doubtful: set[str] = set()

    def copy(self, window: Window, write: Write) -> Iterator[None]:
        """With a pause after each block."""
        while True:
            end = window.filled if window.ended else self._last_cut(window.data, window.filled)
            self._copy_block(window.data, end, write)
            if window.ended:
                return
            if window.filled - end > _program.MAX_ENTRY:
                raise too_long("A string" if self._is_json else "A line")
            window.advance(end)
            yield

    def check(self) -> None:
        """Raise if a source that the scan found was not found again."""
        lines = self._survey.lines
        missed = [(lines[old], old) for old in lines if not self.replaced[old]]
        if missed := missed + list(self._unplaced):
            line, source = min(missed)
            message = f"The source {without_passwords(source)!r} is not written in one piece."
            raise BadInput("not_rewritten", message, line)

    def _last_cut(self, data: bytearray, end: int) -> int:
        cut = data.rfind(b"\n", 0, end) + 1
        return cut or (self._unit_start(data, 0, end) if self._is_json else 0)

    def _unit_start(self, data: bytearray, first: int, place: int) -> int:
        while self._is_json and (quote := data.rfind(b'"', first, place)) >= 0:
            if newline := data.rfind(b"\n", quote, place) + 1:
                return newline
            place = quote
            while place > first and data[place - 1] == _BACKSLASH:
                place -= 1
            if (quote - place) % 2 == 0:
                return quote + 1
        return max(data.rfind(b"\n", first, place) + 1, first)

    def _units(self, data: bytearray, end: int) -> Iterator[tuple[int, int]]:
        searched = reached = 0
        while (searched := max(searched, reached)) < end:
            stop = min(searched + STEP, end)
            for place in self._sieve.places(data, searched, stop):
                if place < reached or _ESCAPED_PUNCTUATION.match(data, place):
                    continue
                if self._is_json and _PACKED_ROW.match(data, place):
                    message = "Its compressed rows may repeat a source, and cannot be edited."
                    raise BadInput("not_rewritten", message)
                start = self._unit_start(data, reached, place)
                if self._is_json and (rest := _REST_OF_STRING.match(data, start, end)):
                    reached = rest.end()
                else:
                    reached = data.find(b"\n", place, end) + 1 or end
                yield start, reached
            searched = stop

    def _copy_block(self, data: bytearray, end: int, write: Write) -> None:
        copied = self._counted = 0
        edit = self._replacer.in_string if self._is_json else self._replacer.in_text
        with memoryview(data) as view:
            for start, stop in self._units(data, end):
                written = str(view[start:stop], "utf-8", "surrogateescape")
                if edits := edit(written):
                    self._count_lines(data, start)
                    self._note(edits)
                    write(view[copied:start])
                    write(applied(written, edits).encode(errors="surrogateescape"))
                    copied = stop
            write(view[copied:end])
        self._count_lines(data, end)

    def _count_lines(self, data: bytearray, place: int) -> None:
        if self._unplaced:
            self._line += data.count(b"\n", self._counted, place)
            self._counted = place

    def _note(self, edits: list[Edit]) -> None:
        for _, _, text, source, breaks in edits:
            if text is None:
                self.inside_others.add(source)
                continue
            if breaks is Breaks.SURELY:
                new = without_passwords(self._survey.changes[source])
                message = f"No directive can have the source {new!r}."
                raise BadInput("not_rewritten", message, self._survey.lines[source])
            if breaks is Breaks.PERHAPS:
                self.doubtful.add(source)
            self.replaced[source] += 1
            self._unplaced.discard((self._line, source))
