"""A reused buffer that slides over a file's content."""

from __future__ import annotations

from collections.abc import Callable

from richscan._archive.results import BadInput
from richscan._archive.sources.open import Content

BOM = b"\xef\xbb\xbf"
MIB = 1 << 20
# The longest line, JSON value or database row. It bounds the memory that one input can claim.
MAX_ENTRY = 256 * MIB
# What was just read is still in the processor's cache when the filter gets to it.
STEP = 256 * 1024
_BUFFER = 8 * STEP
_HEAD = 4096
# A piece's last line most likely ends within this many bytes after the piece.
OVERSHOOT = 4 * _HEAD
# A block stops this far from the window's end, so that the last line is in the last block.
MARGIN = 256
_spare_buffers: list[bytearray] = []


def too_long(what: str, line: int | None = None) -> BadInput:
    return BadInput("too_long", f"{what} is over the limit of {MAX_ENTRY // MIB} MiB.", line)


class Window:
    """`data[:filled]` is the content from `offset` on, once decompressed.

    A read that fails ends the content and is kept in `failure`, so what came before still counts.
    """

    __slots__ = ("data", "filled", "offset", "ended", "failure", "compression", "_raw", "_read")
    ended: bool
    failure: Exception | None
    _raw: Content
    _read: Callable[[memoryview], int]

    def __init__(self) -> None:
        try:
            self.data = _spare_buffers.pop()
        except IndexError:
            self.data = bytearray(_BUFFER)
        self.filled = self.offset = 0
        self.compression: str | None = None

    @property
    def consumed(self) -> int:
        """How far the file itself has been read."""
        return self._raw.consumed

    def open(self, content: Content, head_only: bool = False) -> None:
        self._raw = content
        self.compression = content.compression
        self._restart(content.readinto, 0, _HEAD if head_only else STEP)

    def close(self) -> None:
        """Leave the buffer to the next window, since new memory is slow to touch."""
        if len(self.data) <= _BUFFER:
            _spare_buffers.append(self.data)

    def seek(self, offset: int) -> None:
        self._raw.seek(offset)
        self._restart(self._read, offset, STEP)

    def advance(self, keep: int, stop: int | None = None) -> None:
        """Drop what is before `keep` and read on, not needlessly far beyond the offset `stop`."""
        kept = self.filled - keep
        self.offset += keep
        more = max(STEP, kept)
        if stop is not None and stop > self.offset + kept:
            more = min(more, stop - self.offset - kept + OVERSHOOT)
        old = self.data
        if not kept + more <= len(self.data) <= 16 * (kept + STEP):
            self.data = bytearray(max(kept + more + STEP, _BUFFER))
        if keep or self.data is not old:
            memoryview(self.data)[:kept] = memoryview(old)[keep : self.filled]
        self.filled = kept
        self._fill(kept + more)

    def after_bom(self) -> int:
        return len(BOM) if self.data.startswith(BOM, 0, self.filled) else 0

    def _restart(self, read: Callable[[memoryview], int], offset: int, size: int) -> None:
        self._read = read
        self.offset = offset
        self.filled = 0
        self.ended = False
        self.failure = None
        self._fill(size)

    def _fill(self, size: int) -> None:
        view = memoryview(self.data)
        try:
            while self.filled < size and not self.ended:
                count = self._read(view[self.filled : size])
                self.filled += count
                self.ended = not count
        except Exception as error:  # Each decompressor and file system has errors of its own.
            self.failure = error
            self.ended = True
