"""OpenClaw's and Hermes's SQLite stores. Only the tables of conversations are touched, and never
written: the same files hold credentials, and may be in use.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

import richscan._core.program as _program
from richscan._archive.engine.job import Job
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.connection import read_only
from richscan._archive.inputs.database import Database, Wanted
from richscan._archive.inputs.hermes import HermesStore, is_hermes
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.openclaw import OpenClawStore, is_openclaw
from richscan._archive.problems import BadInput
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason

# Only such a build of SQLite lets two threads use one connection.
_SERIALIZED = 3


def read_database(
    content: Content, extractor: core.Extractor, archived: Archived, job: Job
) -> Iterator[BadInput | None]:
    try:
        with opened(content.path) as database:
            wanted = Wanted.by(job)
            threaded = sqlite3.threadsafety == _SERIALIZED and job.threads > 1
            if is_openclaw(database):
                store = OpenClawStore(database, extractor)
                yield from store.read_events(wanted, threaded)
                yield from store.read_archives(content.name, archived)
            else:
                yield from HermesStore(database, extractor).read(wanted, threaded)
    except BadInput as error:
        yield error


@contextmanager
def opened(path: str) -> Iterator[Database]:
    """OpenClaw's or Hermes's database. Any other, and each error of SQLite's, is `BadInput`."""
    database = None
    try:
        with read_only(path) as connection:
            connection.text_factory = bytes
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _program.MAX_ENTRY)
            # Pages are read once, and a small cache of them stays in the processor's.
            connection.execute("PRAGMA cache_size = -256")
            # One snapshot, so that a conversation that goes cold meanwhile is in exactly one table.
            connection.execute("BEGIN")
            database = Database(connection)
            if not (is_openclaw(database) or is_hermes(database)):
                message = "The database has neither OpenClaw's nor Hermes's messages."
                raise BadInput(ProblemReason.UNKNOWN_SHAPE, message)
            yield database
    except sqlite3.Error as error:
        if "locked" in str(error):
            message = "Another program has locked the database."
            raise BadInput(ProblemReason.LOCKED, message) from None
        row = database.row + 1 if database and database.row else None
        raise BadInput(ProblemReason.UNREADABLE, f"SQLite says: {error}.", row) from None
