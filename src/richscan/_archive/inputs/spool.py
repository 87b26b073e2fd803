"""Private temporary copies, for the readers that must jump about in a file."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory, TemporaryFile, gettempdir
from typing import IO, Any

from richscan._archive.inputs.streams import ByteStream, reader_of

if sys.platform != "win32":
    import fcntl

_PREFIX = "richscan-spool-"


@contextmanager
def private_folder() -> Iterator[str]:
    """A temporary folder. It is locked while it is in use, which tells it from a killed run's."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True))
        _lock(folder, stack, wait=True)
        yield folder


def remove_abandoned_folders() -> None:
    """Remove the private folders of runs that were killed. They hold unedited transcripts."""
    with suppress(OSError):
        names = [name for name in os.listdir(gettempdir()) if name.startswith(_PREFIX)]
        for folder in (os.path.join(gettempdir(), name) for name in names):
            with suppress(OSError), ExitStack() as stack:
                # A folder that was just made is still empty, and may not be locked yet.
                if os.listdir(folder) and _lock(folder, stack, wait=False):
                    shutil.rmtree(folder)


def _lock(folder: str, stack: ExitStack, wait: bool) -> bool:
    """The lock lasts until `stack` is left, or the process ends. Some systems have no locks."""
    if sys.platform != "win32":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            return os.fstat(descriptor).st_uid == os.geteuid()
    return False


@contextmanager
def seekable(stream: ByteStream) -> Iterator[IO[bytes]]:
    """All of a stream that has not been read yet, as a file at its start."""
    if stream.file is not None:
        stream.file.seek(0)
        yield stream.file
        stream.count = stream.file.seek(0, os.SEEK_END)
        return
    with TemporaryFile() as copy:
        stream.copy_to(copy.write)
        copy.seek(0)
        yield copy


@contextmanager
def spooled_database(stream: ByteStream, open_log: Callable[[], Any] | None) -> Iterator[str]:
    """SQLite reads only files. A database that was in use has its newest rows in its log."""
    with private_folder() as folder:
        path = os.path.join(folder, "copy.sqlite")
        with open(path, "wb") as copy:
            stream.copy_to(copy.write)
        if open_log is not None and (log := open_log()) is not None:
            with log, open(f"{path}-wal", "wb") as copy:
                ByteStream(reader_of(log)).copy_to(copy.write)
        yield path
