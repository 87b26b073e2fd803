"""Private temporary copies, for the readers that must jump about in a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from richscan._archive.inputs.streams import ByteStream, reader_of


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
    with TemporaryDirectory(prefix="richscan-") as folder:
        path = os.path.join(folder, "copy.sqlite")
        with open(path, "wb") as copy:
            stream.copy_to(copy.write)
        if open_log is not None and (log := open_log()) is not None:
            with log, open(f"{path}-wal", "wb") as copy:
                ByteStream(reader_of(log)).copy_to(copy.write)
        yield path
