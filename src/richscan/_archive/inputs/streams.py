"""Bytes that are read once from start to end, and the limits on unpacking them."""

import io
import re
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from richscan._archive.inputs.compression import decompressed
from richscan._archive.problems import BadInput
from richscan._grammar.keywords import UTF8_BOM
from richscan._model.statuses import ProblemReason

MIB = 1 << 20
# A zip file of `.tar.gz` files that hold `.zst` files has four. A zip file can hold itself.
MAX_LAYERS = 6
# gzip cannot exceed 1,032 to 1, and real transcripts shrink by less than 100 with any method.
MAX_EXPANSION = 2000
# Twice the longest line, so that a small file may always hold one.
FREE_EXPANSION = 512 * MIB
_HEAD = 4096
# With a whole line of JSON in hand, a pipe need not be waited on for more.
_JSON_LINE = re.compile(rb'(?:%b)?\s*\{\s*"[^\n]*\}[ \t\r]*\n' % UTF8_BOM)

ReadInto = Callable[[Any], int]


class ByteStream(io.RawIOBase):
    """A read gives what is there, without waiting to fill the buffer. Closing closes nothing."""

    def __init__(self, read_into: ReadInto, file: Any = None) -> None:
        self._read_into = read_into
        # The same bytes as a file that can seek, if there is one.
        self.file = file
        # How far the source has been read, the head included.
        self.count = 0
        self.first = b""
        self._head = memoryview(b"")
        # Whether nothing follows `first`. A terminal says that only once.
        self._is_all = False
        self._failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def head(self, size: int = _HEAD) -> bytes:
        """The first bytes, which reads then give again. A failure after them waits its turn."""
        try:
            while self.count < size and not (self._is_all or _JSON_LINE.match(self.first)):
                self._is_all = True
                if count := self._read_into(buffer := bytearray(size - self.count)):
                    self.first += buffer[:count]
                    self.count, self._is_all = self.count + count, False
        except Exception as error:  # Each decompressor and file system has errors of its own.
            if not self.count:
                raise
            self._failure = error
        self._head = memoryview(self.first)
        return self.first

    def readinto(self, buffer: Any) -> int:
        if self._head:
            count = min(len(buffer), len(self._head))
            buffer[:count], self._head = self._head[:count], self._head[count:]
            return count
        if self._failure:
            raise self._failure
        try:
            count = self._read_into(buffer)
        except Exception as error:
            self._failure = error  # A decompressor that has failed would seem to have ended.
            raise
        self.count += count
        return count

    def move_to(self, offset: int) -> None:
        self.file.seek(offset)
        self.count, self._head, self._failure = offset, memoryview(b""), None

    def copy_to(self, write: Callable[[memoryview], object]) -> None:
        buffer = memoryview(bytearray(MIB))
        while count := self.readinto(buffer):
            write(buffer[:count])


class Expansion:
    """Counts all that is unpacked from one input, on every layer, against what was read of it."""

    def __init__(self, outer: ByteStream) -> None:
        self._outer = outer
        self._unpacked = 0
        self.exceeded = False

    def counting(self, read_into: ReadInto) -> ByteStream:
        def read(buffer: Any) -> int:
            count = read_into(buffer)
            self._unpacked += count
            if self._unpacked > FREE_EXPANSION + MAX_EXPANSION * self._outer.count:
                self.exceeded = True
                message = f"It unpacks to over {MAX_EXPANSION:,} times its size. Unpack it first."
                raise BadInput(ProblemReason.TOO_LONG, message)
            return count

        return ByteStream(read)

    def decompressing(
        self, stream: ByteStream, compression: str, threaded: ExitStack | None = None
    ) -> ByteStream:
        """With `threaded`, another thread decompresses until that stack is left."""
        chunks = decompressed(stream.readinto, compression, threaded is not None)
        if threaded is not None:
            threaded.enter_context(closing(chunks))
        return self.counting(_reader_of_chunks(lambda _: next(chunks, b"")))


def reader_of(file: Any) -> ReadInto:
    """For any open file, binary or not, from where it stands."""
    if isinstance(file, io.TextIOWrapper):
        if file.seekable():
            file.seek(file.tell())  # Gives back what the wrapper has read ahead.
        file = file.buffer
    if isinstance(file, io.RawIOBase):
        return lambda buffer: file.readinto(buffer) or 0
    # `readinto1` may wait for more although it has bytes in hand. `read1` never does.
    return _reader_of_chunks(file.read1 if isinstance(file, io.BufferedReader) else file.read)


def _reader_of_chunks(read: Callable[[int], Any]) -> ReadInto:
    """`read` may give more than it is asked for, or text."""
    rest = memoryview(b"")

    def read_into(buffer: Any) -> int:
        nonlocal rest
        if not rest:
            data = read(len(buffer))
            rest = memoryview(data.encode(errors="surrogatepass") if type(data) is str else data)
        count = min(len(buffer), len(rest))
        buffer[:count], rest = rest[:count], rest[count:]
        return count

    return read_into
