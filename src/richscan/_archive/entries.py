"""One JSON value of a transcript, and the way back from its strings to places in the file."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from richscan._archive.results import BadInput
from richscan._backend import core

Raw = bytes | bytearray
JsonPath = tuple[str | int, ...]

# msgspec's own error is no ValueError in its older versions, and invalid UTF-8 is not its own.
REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)
_decode = msgspec.json.Decoder().decode
_skim = msgspec.json.Decoder(msgspec.Raw).decode
_MEMBER = re.compile(rb"[^,: \t\r\n]")
# In an entry up to this size, following a path from the top is quicker than remembering.
_SEARCHED_AFRESH = 64 * 1024
# Each of these stands for one character.
_ESCAPE = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\."
# A part of a string that cuts no character. Going by these, a huge string is never copied.
_STRETCH = rb'(?:[^\\"]{1,250}+[\x80-\xbf]{0,3}+|%b){1,250}+' % _ESCAPE.encode()


def too_deep(line: int | None = None) -> BadInput:
    return BadInput("too_deep", "The JSON is nested too deeply.", line)


def decode(raw: Raw) -> Any:
    try:
        try:
            return _decode(raw)
        except (msgspec.DecodeError, ValueError):
            # Real writers emit NaN and lone surrogates, which only the slower `json` reads.
            from json import loads

            return loads(raw.decode(errors="surrogateescape"))
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        cause = getattr(error, "msg", str(error)).removesuffix(" at")
        where = f" at character {error.pos + 1}" if hasattr(error, "pos") else ""
        raise BadInput("invalid_json", f"{cause}{where}.") from None


def is_plainly_valid(raw: Raw | memoryview) -> bool:
    """A quick check that builds nothing. What fails it may still decode."""
    try:
        _skim(raw)
    except REFUSALS:
        return False
    return True


class Entry:
    """JSON on one `line` of the file, from `offset` on, which is `None` for the likes of a row.

    Its methods go on from their last answer, which keeps an entry with many messages linear.
    """

    __slots__ = ("raw", "line", "offset", "_column", "_opened")

    def __init__(self, raw: Raw, line: int, offset: int | None, column: int = 0) -> None:
        self.raw = raw
        self.line = line
        self.offset = offset
        # A position, and how many characters of its line come before it.
        self._column = (0, column)
        # The containers along the last path: where each starts, and where its members do.
        self._opened: list[tuple[int, dict[object, int]]] = []

    def position(self, path: JsonPath) -> int:
        """Where the value at `path` starts in `raw`."""
        if len(self.raw) <= _SEARCHED_AFRESH:
            return core.value_start(self.raw, path)
        start, opened = core.value_start(self.raw, ()), self._opened
        for depth, step in enumerate(path):
            if depth == len(opened) or opened[depth][0] != start:
                opened[depth:] = [(start, _members(self.raw, start))]
            start = opened[depth][1][step]
        return start

    def line_at(self, position: int) -> int:
        return self.line

    def column_at(self, position: int) -> int:
        raw, (known, count) = self.raw, self._column
        if position >= known:
            if line_start := raw.rfind(b"\n", known, position) + 1:
                known, count = line_start, 0
            count += count_characters(raw[known:position])
        elif raw.find(b"\n", position, known) < 0:
            count -= count_characters(raw[position:known])
        else:
            count = count_characters(raw[raw.rfind(b"\n", 0, position) + 1 : position])
        self._column = (position, count)
        return count + 1


class LongEntry(Entry):
    """An entry that may run over several lines."""

    __slots__ = ("_counted", "_line_feeds")

    def __init__(self, raw: Raw, line: int, offset: int, column: int = 0) -> None:
        super().__init__(raw, line, offset, column)
        self._counted = self._line_feeds = 0

    def line_at(self, position: int) -> int:
        if position < self._counted:
            self._line_feeds -= self.raw.count(b"\n", position, self._counted)
        else:
            self._line_feeds += self.raw.count(b"\n", self._counted, position)
        self._counted = position
        return self.line + self._line_feeds


def _members(raw: Raw, start: int) -> dict[object, int]:
    """Where each value of an object or a list starts, by key or by index."""
    spans, end = [], start + 1
    while (token := _MEMBER.search(raw, end)) and token[0] not in b"]}":
        end = core.value_end(raw, token.start(), len(raw))
        spans.append((token.start(), end))
    if raw[start] == ord("["):
        return {index: span[0] for index, span in enumerate(spans)}
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return {decode(raw[slice(*key)]): value[0] for key, value in pairs}


def count_characters(raw: Raw) -> int:
    return len(raw.translate(None, bytes(range(0x80, 0xC0))))


def positions_in_string(raw: Raw, quote: int, indices: Sequence[int]) -> list[int]:
    """Where the characters at rising `indices` of the JSON string at `quote` stand in `raw`."""
    start = quote + 1
    if indices[-1] <= _SEARCHED_AFRESH:
        before = raw[start : start + indices[-1]]
        if before.isascii() and b"\\" not in before:
            return [start + index for index in indices]
    positions: list[int] = []
    passed = 0
    stretches = re.compile(_STRETCH)
    while len(positions) < len(indices) and (stretch := stretches.match(raw, start)):
        written = stretch[0].decode(errors="surrogateescape")
        reached = passed + len(re.sub(_ESCAPE, "?", written))
        here = indices[len(positions) : bisect_right(indices, reached)]
        positions += _positions_in_stretch(written, start, [index - passed for index in here])
        start, passed = stretch.end(), reached
    return positions


def _positions_in_stretch(written: str, start: int, indices: list[int]) -> Iterator[int]:
    escapes = re.finditer(_ESCAPE, written)
    escape = next(escapes, None)
    passed = surplus = 0
    for index in indices:
        while escape and escape.start() < index + surplus:
            surplus += len(escape[0]) - 1
            escape = next(escapes, None)
        start += len(written[passed : index + surplus].encode(errors="surrogateescape"))
        passed = index + surplus
        yield start
