"""Opening a file so that nothing else can be slipped in its place."""

from __future__ import annotations

import errno
import os
import stat
from io import BufferedReader
from pathlib import Path

_NO_LINK = getattr(os, "O_NOFOLLOW", 0)
# O_PATH passes through a folder that may be entered but not listed.
_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | getattr(os, "O_DIRECTORY", 0) | _NO_LINK
_NEVER_WAIT = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOCTTY", 0)


class NotAFileError(OSError):
    """A folder, a FIFO, a device, a socket or a link."""


def open_regular(path: Path) -> BufferedReader:
    """Open a resolved path. It has no links, so one met on the way was swapped in and fails."""
    return open(path, "rb", opener=lambda _, flags: _descend(path, flags))


def identify(file: BufferedReader) -> tuple[int, ...]:
    """Equal for hard links, and different for a file that was changed or replaced.

    A new file can have the inode, the size and the time stamp of one deleted a moment before,
    so the content is part of it.
    """
    import hashlib  # It loads OpenSSL, and few programs check files.

    status = os.fstat(file.fileno())
    file.seek(0)
    digest = int.from_bytes(hashlib.file_digest(file, "sha256").digest())
    file.seek(0)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, digest


def reopen(path: Path, size: int | None, identity: tuple[int, ...]) -> BufferedReader:
    """Open the file that had `identity`, or raise."""
    file = open_regular(path)
    try:
        if os.fstat(file.fileno()).st_size != size or identify(file) != identity:
            raise OSError(f"{path} was changed or replaced after it was checked")
    except BaseException:
        file.close()
        raise
    return file


def _descend(path: Path, flags: int) -> int:
    if os.open not in os.supports_dir_fd:
        return _open_entry(str(path), flags, None)
    folder = os.open(path.anchor, _FOLDER)
    try:
        for name in path.parts[1:-1]:
            outer, folder = folder, os.open(name, _FOLDER, dir_fd=folder)
            os.close(outer)
        return _open_entry(path.name or ".", flags, folder)
    finally:
        os.close(folder)


def _open_entry(name: str, flags: int, folder: int | None) -> int:
    # Look first, since merely opening a device or a FIFO has effects.
    if stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
        descriptor = os.open(name, flags | _NO_LINK | _NEVER_WAIT, dir_fd=folder)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return descriptor
        os.close(descriptor)
    raise NotAFileError(errno.EINVAL, "Not a regular file", name)
