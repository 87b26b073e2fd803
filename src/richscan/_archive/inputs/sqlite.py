"""OpenClaw's and Hermes's SQLite stores. Only the tables of conversations are touched, and never
written: the same files hold credentials, and may be in use.
"""

from __future__ import annotations

import io
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import Any

import richscan._core.program as _program
from richscan._archive.engine.job import Job
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.blobs import read_packed_entry, read_packed_lines
from richscan._archive.inputs.open import Content
from richscan._archive.problems import BadInput
from richscan._core.backend import core

Pauses = Iterator[BadInput | None]

_LOCK_WAIT_SECONDS = 2
_ARCHIVE_TABLES = ("session_transcript_archives", "session_transcript_cold_archives")
_HERMES_COLUMNS = ("id", "session_id", "role", "content", "tool_name", "timestamp")
_HERMES_PARTS = b"\0json:"


def read_database(
    content: Content, extractor: core.Extractor, archived: Archived, job: Job
) -> Pauses:
    name, path = content.name, Path(content.path or "").resolve()
    with path.open("rb") as file:
        in_wal_mode = file.read(19)[18:] == b"\2"
    # Even a read-only connection would create the side files of a WAL database that is at rest.
    at_rest = in_wal_mode and not os.path.exists(f"{path}-wal")
    modified = path.stat().st_mtime_ns
    uri = f"{path.as_uri()}?mode=ro&immutable={int(at_rest)}"
    store = None
    try:
        connection = sqlite3.connect(
            uri, timeout=_LOCK_WAIT_SECONDS, uri=True, check_same_thread=False, isolation_level=None
        )
        with closing(connection):
            store = _Store(name, connection, extractor, archived)
            yield from store.read()
    except sqlite3.Error as error:
        if "locked" in str(error):
            yield BadInput("locked", "Another program has locked the database.")
        else:
            row = store.row + 1 if store and store.row else None
            yield BadInput("unreadable", f"SQLite says: {error}.", row)
    if at_rest and path.stat().st_mtime_ns != modified:
        yield BadInput("changed", "The database was written to while it was read. Scan it again.")


class _Store:
    def __init__(
        self,
        name: str,
        connection: sqlite3.Connection,
        extractor: core.Extractor,
        archived: Archived,
    ) -> None:
        self._name = name
        self._connection = connection
        self._extractor = extractor
        self._archived = archived
        # The position of the row under way, counted on through the tables.
        self.row = 0
        connection.text_factory = bytes
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _program.MAX_ENTRY)

    def read(self) -> Pauses:
        # One snapshot, so that a conversation that goes cold meanwhile is in exactly one table.
        self._connection.execute("BEGIN")
        if self._columns("transcript_events"):
            sessions = self._sessions("session_windows", "session_id", "channel", "model")
            yield from self._openclaw_events(sessions)
            for table in _ARCHIVE_TABLES:
                yield from self._openclaw_archives(table, sessions)
        elif self._columns("messages").issuperset(_HERMES_COLUMNS):
            yield from self._hermes_messages()
        else:
            yield BadInput(
                "unknown_shape", "The database has neither OpenClaw's nor Hermes's messages."
            )

    def _columns(self, table: str) -> set[str]:
        return {_text(row[1]) for row in self._connection.execute(f"PRAGMA table_info({table})")}

    def _select(self, table: str, wanted: tuple[str, ...], order: str = "") -> Iterator[Any]:
        """A column that an older schema lacks is null, and a table that it lacks is empty."""
        if not (present := self._columns(table)):
            return iter(())
        selected = ", ".join(name if name in present else "NULL" for name in wanted)
        return self._connection.execute(f"SELECT {selected} FROM {table} {order}")

    def _sessions(self, table: str, key: str, *columns: str) -> dict[object, dict[str, Any]]:
        return {
            session: dict(zip(columns, map(_text, values), strict=True))
            for session, *values in self._select(table, (key, *columns))
        }

    def _enter_session(self, session: object, sessions: dict[object, dict[str, Any]]) -> None:
        known = sessions.get(session, {}) | {"session": _text(session)}
        for field in ("session", "channel", "model"):
            self._extractor.remember(field, _label(known.get(field)))

    def _openclaw_events(self, sessions: dict[object, dict[str, Any]]) -> Pauses:
        wanted = ("session_id", "created_at", "event_json", "event_zstd")
        rows = self._select("transcript_events", wanted, "ORDER BY session_id, seq")
        for session, created, plain, packed in rows:
            self.row += 1
            self._enter_session(session, sessions)
            self._extractor.remember("timestamp", _label(_text(created)))
            if plain and isinstance(plain, bytes):
                self._extractor.value(plain, 0, len(plain), self.row, None)
                yield None
            elif isinstance(packed, bytes):
                yield read_packed_entry(self._extractor, packed, self.row)
            else:
                yield BadInput("invalid_json", "The row holds no JSON.", self.row)
        self._extractor.remember("timestamp", None)

    def _openclaw_archives(self, table: str, sessions: dict[object, dict[str, Any]]) -> Pauses:
        if "archive_blob" not in self._columns(table):
            return
        for session, name, blob in self._select(
            table, ("session_id", "archive_name", "archive_blob")
        ):
            self.row += 1
            file = os.path.basename(str(_text(name)))
            if not isinstance(blob, bytes):
                self._archived.expect_file(file, self._name, self.row)
            elif self._archived.wants_blob(file):
                self._enter_session(session, sessions)
                yield from read_packed_lines(self._extractor, io.BytesIO(blob).readinto, self.row)

    def _hermes_messages(self) -> Pauses:
        """Each row becomes a conversation of one message, as Hermes exports it."""
        sessions = self._sessions("sessions", "id", "source", "chat_id", "model")
        wanted = (*_HERMES_COLUMNS, "tool_call_id", "tool_calls", "compacted")
        compacted: set[bytes] = set()
        for values in self._select("messages", wanted, "ORDER BY id"):
            self.row += 1
            row = dict(zip(wanted, values, strict=True))
            # Compaction inserts the messages that it keeps again, under new IDs.
            was_compacted = row.pop("compacted")
            if was_compacted or compacted:
                digest = blake2b(repr(values[1:-1]).encode(), digest_size=12).digest()
                if digest in compacted:
                    continue
                if was_compacted:
                    compacted.add(digest)
            session = {"started_at": None} | sessions.get(row["session_id"], {})
            entry = _hermes_entry(row, session | {"source": session.get("source") or ""})
            self._extractor.value(entry, 0, len(entry), self.row, None)
            yield None


def _hermes_entry(row: dict[str, Any], session: dict[str, Any]) -> bytes:
    """What a column holds as JSON goes in as it is, for the extractor to check."""
    members = b""
    if isinstance(row["content"], bytes) and row["content"].startswith(_HERMES_PARTS):
        members += b',"content":%b' % row.pop("content")[len(_HERMES_PARTS) :]
    if isinstance(calls := row.pop("tool_calls"), bytes) and calls:
        members += b',"tool_calls":%b' % calls
    message = json.dumps({name: _text(value) for name, value in row.items()}).encode()
    return b'%b,"messages":[%b%b}]}' % (json.dumps(session).encode()[:-1], message[:-1], members)


def _text(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _label(value: object) -> str | None:
    return None if value is None else str(value)
