"""One JSON value of a transcript, and the way back from its strings to places in the file."""

from __future__ import annotations

import re
from typing import Any

from msgspec.json import Decoder

from richscan._archive.results import BadInput
from richscan._backend import core

Raw = bytes | bytearray
JsonPath = tuple[str | int, ...]

_decode = Decoder().decode
# Each of these stands for one character.
_ESCAPE = r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\."


def decode(raw: Raw) -> Any:
    try:
        try:
            return _decode(raw)
        except ValueError:
            # Real writers emit NaN and lone surrogates, which only the slower `json` reads.
            from json import loads

            return loads(raw.decode(errors="surrogateescape"))
    except RecursionError:
        raise BadInput("too_deep", "The JSON is nested too deeply.") from None
    except ValueError as error:
        cause = getattr(error, "msg", str(error)).removesuffix(" at")
        where = f" at character {error.pos + 1}" if hasattr(error, "pos") else ""
        raise BadInput("invalid_json", f"{cause}{where}.") from None


class Entry:
    """Bytes that start at `offset` in the file, on `line`, after `column` characters of it.

    `offset` is `None` for what is not in the file as such, like a database row.
    """

    __slots__ = ("raw", "line", "offset", "column", "_counted", "_line_feeds")

    def __init__(self, raw: Raw, line: int, offset: int | None, column: int = 0) -> None:
        self.raw = raw
        self.line = line
        self.offset = offset
        self.column = column
        self._counted = self._line_feeds = 0

    def line_at(self, position: int) -> int:
        # Counting goes on from the last answer, which keeps a large document linear.
        if position < self._counted:
            self._line_feeds -= self.raw.count(b"\n", position, self._counted)
        else:
            self._line_feeds += self.raw.count(b"\n", self._counted, position)
        self._counted = position
        return self.line + self._line_feeds

    def column_at(self, position: int) -> int:
        start = self.raw.rfind(b"\n", 0, position) + 1
        return (0 if start else self.column) + count_characters(self.raw[start:position]) + 1


def count_characters(raw: Raw) -> int:
    return len(raw.translate(None, bytes(range(0x80, 0xC0))))


def positions_in_string(raw: Raw, quote: int, indices: list[int]) -> list[int]:
    """Where the characters at rising `indices` of the JSON string at `quote` stand in `raw`."""
    start = quote + 1
    before = raw[start : start + indices[-1]]
    if before.isascii() and b"\\" not in before:
        return [start + index for index in indices]
    written = raw[start : core.value_end(raw, quote, len(raw))].decode(errors="surrogateescape")
    escapes = re.finditer(_ESCAPE, written)
    escape = next(escapes, None)
    positions, passed, surplus = [], 0, 0
    for index in indices:
        while escape and escape.start() < index + surplus:
            surplus += len(escape[0]) - 1
            escape = next(escapes, None)
        start += len(written[passed : index + surplus].encode(errors="surrogateescape"))
        passed = index + surplus
        positions.append(start)
    return positions
