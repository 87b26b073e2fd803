"""A reused buffer that slides over a file's content, and what kind of content that is.

Files are read, never mapped: a mapped file that shrinks kills the process.
"""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from richscan._archive.inputs import JSON_DOCUMENT, JSON_LINES, STDIN, file_system, is_url
from richscan._archive.results import BadInput, problem_from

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

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5": "zstd", b"\x50\x2a": "zstd"}
_MAGIC = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")
_WIDE_TEXT = rb"\xff\xfe|\xfe\xff|\0\0\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}|[^\0]\0\0\0[^\0]\0"
_PACKED = rb"(?s)PK\x03\x04|\xfd7zXZ\0|BZh[1-9]1AY|7z\xbc\xaf|PAR1\x15|.{257}ustar[\0 ]"
_LIST = rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|\]\s*\Z)"
_INDENTED = rb"(?:\xef\xbb\xbf)?\s*\{[ \t\r]*\n"
_OBJECT = rb'(?:\xef\xbb\xbf)?\s*\{\s*"'
_OBJECT_A_LINE = _OBJECT + rb"(?:[^\n]*\Z|[^\n]*\}[ \t\r]*\n)"


def too_long(what: str, line: int | None = None) -> BadInput:
    return BadInput("too_long", f"{what} is over the limit of {MAX_ENTRY // MIB} MiB.", line)


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def names_lines(name: str) -> bool:
    return name.endswith(".jsonl") or JSON_LINES.search(name, len(name) - 64) is not None


def open_raw(location: str) -> Any:
    if location == STDIN:
        return _Joined(b"", sys.stdin.buffer)
    if ":" not in location or not is_url(location) or os.path.lexists(location):
        return io.FileIO(location)
    try:
        system, path = file_system(location)
        return system.open(path, "rb", block_size=4 * MIB)
    except Exception as error:  # Each file system has errors of its own.
        problem = problem_from(error, location)
        raise BadInput(problem.reason, problem.message) from None


class _Joined(io.RawIOBase):
    """Bytes already read, then the rest of a stream, which closing leaves open."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._head.readinto(buffer) or self._rest.readinto(buffer)
        self.count += count
        return count


class Window:
    """`data[:filled]` is the content from `offset` on, once decompressed.

    A read that fails ends the content and is kept in `failure`, so what came before still counts.
    """

    __slots__ = ("data", "filled", "offset", "ended", "failure", "compression", "_raw", "_read")
    ended: bool
    failure: Exception | None
    _raw: Any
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
        return self._raw.count if self.compression else self.offset + self.filled

    def open(self, raw: Any, head_only: bool = False) -> None:
        self._raw = raw
        self.compression = None
        self._restart(raw.readinto, 0, _HEAD if head_only else STEP)
        if self.data.startswith(_MAGIC, 0, self.filled):
            self.compression = _COMPRESSIONS[bytes(self.data[:2])]
            packed = self._raw = _Joined(bytes(self.data[: self.filled]), raw)
            if self.compression == "gzip":
                from gzip import GzipFile

                self._restart(GzipFile(fileobj=packed).readinto1, 0, STEP)
            else:
                self._restart(zstd().ZstdFile(packed).readinto1, 0, STEP)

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

    def format(self, name: str) -> str:
        """`lines`, `document`, `text` or `database`: by the first bytes, then by the name."""
        if self.data.startswith(b'{"', 0, self.filled) and names_lines(name):
            return "lines"
        head = bytes(self.data[: min(self.filled, _HEAD)])
        if head.startswith(b"SQLite format 3\0"):
            return "database"
        if re.match(_WIDE_TEXT, head):
            raise BadInput("not_utf8", "The file is UTF-16 or UTF-32. Save it as UTF-8.")
        if re.match(_PACKED, head):
            message = "This is a tar, zip, xz, bzip2, 7z or Parquet file. Unpack it first."
            raise BadInput("unsupported", message)
        if re.search(r"(?i)\.(?:txt|md|markdown)(?:\.gz|\.zst)?\Z", name):
            return "text"
        if re.search(r"(?i)\.(?:sqlite3?|db)\Z", name) and head:
            raise BadInput("unsupported", "This is no SQLite database, or an encrypted one.")
        if JSON_DOCUMENT.search(name) or re.match(_LIST, head) or re.match(_INDENTED, head):
            return "document"
        if JSON_LINES.search(name) or re.match(_OBJECT_A_LINE, head):
            return "lines"
        return "document" if re.match(_OBJECT, head) else "text"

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
