"""Opens a SQLite file so that those who use it lose nothing.

Closing any descriptor of a file cancels all of the process's POSIX locks on it, and the caller may
have the database open. SQLite guards its own descriptors against that, so only it opens the file.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from richscan._archive.inputs.spool import private_folder
from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason

_LOCK_WAIT_SECONDS = 2


def is_database(path: str) -> bool:
    try:
        has_table(path, "any")
    except sqlite3.Error as error:
        return error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CANTOPEN")
    return True


def has_table(path: str, table: str) -> bool:
    with closing(_connect(path, "immutable=1")) as database:
        return database.execute(f"PRAGMA table_info({table})").fetchone() is not None


@contextmanager
def read_only(path: str) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection makes the side files that a database with a log lacks."""
    path = os.path.realpath(path)
    log, immutable = Path(f"{path}-wal"), False
    with ExitStack() as stack:
        if not (log.exists() and os.path.exists(f"{path}-shm")) and _rests_in_wal_mode(path):
            if log.exists() and log.stat().st_size:
                # Nobody has it open, so there is no lock to lose.
                copy = os.path.join(stack.enter_context(private_folder()), "copy")
                with _unchanged(path):
                    shutil.copyfile(log, f"{copy}-wal")
                    path = shutil.copyfile(path, copy)
            else:
                stack.enter_context(_unchanged(path))
                immutable = True
        yield stack.enter_context(closing(_connect(path, f"immutable={immutable:d}")))


def _rests_in_wal_mode(path: str) -> bool:
    """In this locking mode SQLite wants a write lock before it opens a log, and cannot have one."""
    with closing(_connect(path, "")) as database:
        try:
            database.execute("PRAGMA locking_mode=EXCLUSIVE")
            database.execute("PRAGMA schema_version")
        except sqlite3.Error as error:
            if error.sqlite_errorname != "SQLITE_IOERR_LOCK":
                raise
            return True
    return False


@contextmanager
def _unchanged(path: str) -> Iterator[None]:
    modified = os.stat(path).st_mtime_ns
    yield
    if os.stat(path).st_mtime_ns != modified:
        raise BadInput(
            ProblemReason.CHANGED, "The database was written to while it was read. Scan it again."
        )


def _connect(path: str, query: str) -> sqlite3.Connection:
    uri = f"{Path(path).absolute().as_uri()}?mode=ro&{query}"
    return sqlite3.connect(
        uri, timeout=_LOCK_WAIT_SECONDS, uri=True, check_same_thread=False, isolation_level=None
    )
