"""JSON Lines: cut the content into blocks of whole lines for the extractor.

A piece of a file owns the lines that start inside it, and numbers them from 1.
"""

from collections.abc import Iterator
from typing import NamedTuple

import richscan._core.program as _program
from richscan._archive.inputs.window import STEP, Window, too_long
from richscan._archive.problems import BadInput
from richscan._core.backend import core

# A block stops this far from the window's end, so that the last line is in the last block.
_MARGIN = 256
# A piece's last line most likely ends within this many bytes after the piece.
_OVERSHOOT = 16 * 1024
_SPACE = b" \t\r\n"


class Block(NamedTuple):
    """The lines in `window.data[start:end]`, until the next block is asked for."""

    start: int
    end: int
    is_last: bool


def read_lines(
    window: Window, extractor: core.Extractor, start: int = 0, stop: int | None = None, row: int = 0
) -> Iterator[BadInput | None]:
    """For a later piece, the window starts a byte before it. A database's `row` has one number."""
    first = _first_line(window, stop) if start else 0
    for block in () if first is None else blocks(window, first, stop):
        if block is None:
            yield too_long("The line", row or extractor.line_feeds + 1)
            if not row:
                extractor.pass_line()
            continue
        position, last, was_stuck = block.start, block.is_last, False
        while position < block.end:
            reached = extractor.lines(
                window.data, position, block.end, window.offset, last, last, row
            )
            # Full tables stop one call. The caller must empty them before the next.
            if reached == position and was_stuck:
                raise RuntimeError(f"reading makes no progress at byte {window.offset + position}")
            position, was_stuck = reached, reached == position
            yield None


def blocks(window: Window, start: int = 0, stop: int | None = None) -> Iterator[Block | None]:
    """The lines from `start` in the window that begin before the offset `stop`.

    `None` stands for a line over the limit.
    """
    while stop is None or window.offset + start < stop:
        data, filled, offset = window.data, window.filled, window.offset
        if stop is not None and (end := data.find(b"\n", stop - 1 - offset, filled) + 1):
            if not window.ended and filled - end < _MARGIN:
                window.advance(0, _OVERSHOOT)
            rest = window.data[end : min(end + _OVERSHOOT, window.filled)]
            yield Block(start, end, window.ended and not rest.strip(_SPACE))
            return
        if window.ended:
            yield Block(start, filled, True)
            return
        if end := data.rfind(b"\n", start, filled if window.live else max(filled - _MARGIN, 0)) + 1:
            yield Block(start, end, False)
        elif filled - start > _program.MAX_ENTRY + _MARGIN:
            end = _pass_line(window, start)
            yield None
        else:
            end = start
        window.advance(end, STEP if stop is None else max(stop - offset - filled, 0) + _OVERSHOOT)
        start = 0


def _pass_line(window: Window, start: int) -> int:
    """Where the next line starts in the window."""
    while True:
        newline = window.data.find(b"\n", start, window.filled)
        end = window.filled if newline < 0 else newline + 1
        if newline >= 0 or window.ended:
            return end
        window.advance(end)
        start = 0


def _first_line(window: Window, stop: int | None) -> int | None:
    """Move the window to the first line that starts in the piece, if one does."""
    while (newline := window.data.find(b"\n", 0, window.filled)) < 0:
        if window.ended or (stop is not None and window.offset + window.filled >= stop):
            return None
        window.advance(window.filled)
    return newline + 1
