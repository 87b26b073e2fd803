"""gzip, zstd, xz and bzip2, told by their first bytes. Each library loads on use."""

from __future__ import annotations

import io
import re
import sys
from typing import IO, Any

# As much as `zstd --long=31` asks for. The library's own limit is 27.
_WINDOW_LOG = 31


def zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def zstd_options() -> dict[int, int]:
    return {zstd().DecompressionParameter.window_log_max: _WINDOW_LOG}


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


def decompressing(file: IO[bytes], compression: str) -> io.BufferedIOBase:
    return _open(file, compression, "rb")


def compressing(file: IO[bytes], compression: str) -> io.BufferedIOBase:
    """Closing it finishes the compressed data, and leaves `file` open."""
    return _open(file, compression, "wb")


def _open(file: IO[bytes], compression: str, mode: Any) -> io.BufferedIOBase:
    if compression == "gzip":
        from gzip import GzipFile

        # Without a name and a time, equal content gives equal bytes.
        return GzipFile(filename="", mode=mode, compresslevel=6, fileobj=file, mtime=0)
    if compression == "xz":
        from lzma import LZMAFile

        return LZMAFile(file, mode)
    if compression == "bz2":
        from bz2 import BZ2File

        return BZ2File(file, mode)
    opened: io.BufferedIOBase = zstd().ZstdFile(
        file, mode, options=zstd_options() if mode == "rb" else None
    )
    return opened
