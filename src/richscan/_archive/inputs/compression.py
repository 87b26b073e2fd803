"""gzip, zstd, xz and bzip2, told by their first bytes."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable, Generator, Iterator
from functools import cache, partial
from gzip import GzipFile
from importlib import import_module
from typing import IO, Any

from isal.igzip_lib import DECOMP_GZIP, IgzipDecompressor

from richscan._archive.inputs.ahead import made_ahead

# As much as `zstd --long=31` asks for. The library's own limit is 27.
_WINDOW_LOG = 31
# A chunk stays in the processor's cache. One from another thread must also be worth handing over.
_CHUNK, _HANDED_CHUNK = 256 << 10, 1 << 20
_GZIP_TRAILER = 8
# Where a large `bytearray` starts in its page, some of AMD's processors read four times as slowly.
_SKEW = 48


@cache
def zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@cache
def decompressor_of(compression: str) -> Callable[[], Any]:
    """What makes a decompressor for one stream or frame. All four have the same methods."""
    if compression == "zstd":
        options = {zstd().DecompressionParameter.window_log_max: _WINDOW_LOG}
        return partial(zstd().ZstdDecompressor, options=options)
    if compression == "gzip":
        return partial(IgzipDecompressor, DECOMP_GZIP)
    if compression == "xz":
        return partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)
    return bz2.BZ2Decompressor


def compression_of(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    # A skippable frame, which `pzstd` opens with, has any of sixteen numbers.
    if head.startswith(b"\x28\xb5\x2f\xfd") or (head[1:4] == b"\x2a\x4d\x18" and head[0] >> 4 == 5):
        return "zstd"
    if head.startswith(b"\xfd7zXZ\0"):
        return "xz"
    if head.startswith(b"BZh") and re.match(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)", head):
        return "bz2"
    return None


def decompressed(
    read_into: Callable[[Any], int], compression: str, threaded: bool = False
) -> Generator[bytes, None, None]:
    """The content in chunks, none of them empty. `threaded` decompresses beside the caller."""
    chunks = _chunks(read_into, compression, _HANDED_CHUNK if threaded else _CHUNK)
    return made_ahead(chunks) if threaded else chunks


def _chunks(
    read_into: Callable[[Any], int], compression: str, size: int
) -> Generator[bytes, None, None]:
    """`LZMAFile` and `BZ2File` would take padding or a damaged later stream for the end."""
    new, decompressor = decompressor_of(compression), None
    for data in _blocks(read_into, size // 4):
        while data or (decompressor and not decompressor.needs_input):
            if decompressor is None:
                if not data[0] and not (data := memoryview(bytes(data).lstrip(b"\0"))):
                    break
                decompressor = new()
            if chunk := decompressor.decompress(data, size):
                yield chunk
            data = data[:0]
            if decompressor.eof:
                data, decompressor = memoryview(decompressor.unused_data), None
    if decompressor:
        raise EOFError


def _blocks(read_into: Callable[[Any], int], size: int) -> Iterator[memoryview]:
    """A wrong checksum costs the output of its call, so the last bytes come by themselves."""
    buffer = memoryview(bytearray(_SKEW + size))[_SKEW:]
    while count := read_into(buffer):
        body = max(count - _GZIP_TRAILER, 0)
        yield buffer[:body]
        yield buffer[body:count]


def compressing(file: IO[bytes], compression: str) -> io.BufferedIOBase:
    """Closing it finishes the compressed data, and leaves `file` open."""
    if compression == "gzip":
        # Without a name and a time, equal content gives equal bytes.
        return GzipFile(filename="", mode="wb", compresslevel=6, fileobj=file, mtime=0)
    if compression == "xz":
        return lzma.LZMAFile(file, "wb")
    return bz2.BZ2File(file, "wb") if compression == "bz2" else zstd().ZstdFile(file, "wb")
