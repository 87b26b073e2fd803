"""A reused buffer that slides over a file's content."""

from collections.abc import Callable

import richscan._core.program as _program
from richscan._archive.problems import BadInput, explained
from richscan._grammar.keywords import UTF8_BOM
from richscan._model.statuses import ProblemReason

# What was just read is still in the processor's cache when the filter gets to it.
STEP = 256 * 1024
_BUFFER = 2 * STEP
_HEAD = 16 * 1024


def too_long(what: str, line: int | None = None) -> BadInput:
    return BadInput(
        ProblemReason.TOO_LONG, f"{what} is over the limit of {_program.MAX_ENTRY >> 20} MiB.", line
    )


class Window:
    """`data[:filled]` is the content from `offset` on, once decompressed.

    A read that fails ends the content and is kept in `failure`, so what came before still counts.
    """

    def __init__(self) -> None:
        self.data = bytearray()
        self.filled = self.offset = 0
        # How many characters of its line come before `data`. A reader that cuts lines keeps this.
        self.column = 0
        self.ended = self.live = False
        self.failure: BadInput | None = None

    def open(self, read: Callable[[memoryview], int], offset: int = 0, live: bool = False) -> None:
        """From a `live` source, such as a pipe, each step takes only what has arrived."""
        self._read = read
        self.offset, self.live = offset, live
        self.filled = self.column = 0
        self.ended, self.failure = False, None
        self.advance(0, _HEAD)

    def advance(self, keep: int, most: int = STEP) -> None:
        """Drop what is before `keep`, and read on. What is kept long grows by a quarter."""
        kept = self.filled - keep
        self.offset += keep
        if keep and kept:
            memoryview(self.data)[:kept] = memoryview(self.data)[keep : self.filled]
        self.filled = kept
        size = kept + max(min(most, STEP), kept // 4)
        if size > len(self.data):
            self.data += bytes(size - len(self.data))
        elif len(self.data) > 8 * max(size, _BUFFER):
            del self.data[max(size, _BUFFER) :]
        with memoryview(self.data) as view:
            try:
                while self.filled < size and not self.ended:
                    count = self._read(view[self.filled : size])
                    self.filled += count
                    self.ended = not count
                    if self.live and self.data.find(b"\n", self.filled - count, self.filled) >= 0:
                        break
            except Exception as error:  # Each decompressor and file system has errors of its own.
                self.failure = explained(error)
                # Its traceback has a view of the buffer, which could then never change its size.
                self.data = self.data[: self.filled]
                self.ended = True

    def after_bom(self) -> int:
        return len(UTF8_BOM) if self.data.startswith(UTF8_BOM, 0, self.filled) else 0
