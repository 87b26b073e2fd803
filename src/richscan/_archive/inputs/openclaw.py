"""OpenClaw's database: a row for each entry, and a blob for each deleted or cold conversation."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from richscan._archive.inputs.ahead import made_ahead
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.blobs import read_packed_entry, read_packed_lines
from richscan._archive.inputs.compression import decompressor_of, zstd
from richscan._archive.inputs.database import Database, Wanted, as_text, slots_for
from richscan._archive.problems import BadInput
from richscan._archive.routes import route
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason

# An entry's position, session, time, JSON, and its zstd frame in place of the JSON.
_Entry = tuple[int, Any, Any, Any, Any]

_ARCHIVE_TABLES = ("session_transcript_archives", "session_transcript_cold_archives")
_SESSION_FIELDS = ("channel", "target", "model")
# Only saves time: most compressed rows are the assistant's, and need not be parsed to be kept.
_MAY_BE_IDLE = """NOT instr(navigation_json, '"role":"assistant"')"""
# A batch has about this many bytes as stored, and is decompressed up to eight times that.
_BATCH_BYTES = 256 << 10
# The one thread that fetches and scans cannot keep more busy.
_MOST_THREADS = 4


class OpenClawStore:
    def __init__(self, database: Database, extractor: core.Extractor) -> None:
        self._database = database
        self._extractor = extractor
        self._sessions = _sessions(database)
        self._failure: sqlite3.Error | None = None

    def read_events(self, wanted: Wanted, threads: int) -> Iterator[BadInput | None]:
        extractor, batches = self._extractor, self._batches(wanted.idle_roles)
        if threads > 1:
            calls = (partial(_decompressed, batch) for batch in batches)
            batches = made_ahead(calls, min(threads - 1, _MOST_THREADS))
        current = object()
        for batch in batches:
            for row, session, created, plain, frame in batch:
                if session != current:
                    self._enter(current := session)
                extractor.remember("timestamp", as_text(created))
                if plain:
                    extractor.value(plain, 0, len(plain), row, None)
                elif not frame:
                    yield BadInput(ProblemReason.INVALID_JSON, "The row holds no JSON.", row)
                elif problem := read_packed_entry(extractor, frame, row):
                    yield problem
                if extractor.full:
                    yield None
            yield None
        extractor.remember("timestamp", None)
        if self._failure:
            raise self._failure

    def read_archives(self, name: str, archived: Archived) -> Iterator[BadInput | None]:
        database = self._database
        for table in _ARCHIVE_TABLES:
            if "archive_blob" not in database.columns(table):
                continue
            archives = database.table(table, "session_id", "archive_name", "archive_blob")
            for session, path, blob in database.rows(f"SELECT * FROM {archives}"):
                database.row += 1
                file = os.path.basename(str(as_text(path)))
                if not isinstance(blob, bytes):
                    archived.expect_file(file, name, database.row)
                elif archived.wants_blob(file):
                    self._enter(session)
                    yield from read_packed_lines(self._extractor, blob, database.row)

    def _enter(self, session: object) -> None:
        self._extractor.remember("session", as_text(session))
        cells = self._sessions.get(session, (None,) * len(_SESSION_FIELDS))
        for field, cell in zip(_SESSION_FIELDS, cells, strict=True):
            self._extractor.remember(field, as_text(cell))

    def _batches(self, idle_roles: tuple[str, ...]) -> Iterator[list[_Entry]]:
        """A compressed row says its role in plain JSON. A failure waits for the rows before it."""
        database = self._database
        events = database.table(
            "transcript_events",
            *("session_id", "seq", "created_at", "event_json", "event_zstd", "navigation_json"),
        )
        query = f"""
            SELECT session_id, created_at, CAST(event_json AS BLOB), CASE
                WHEN CASE WHEN {_MAY_BE_IDLE} AND json_valid(navigation_json) THEN
                    json_extract(navigation_json, '$.navigation.message.role')
                END IN ({slots_for(idle_roles)}) THEN 0
                ELSE CAST(event_zstd AS BLOB) END
            FROM {events} ORDER BY session_id, seq"""
        batch: list[_Entry] = []
        size = row = 0
        try:
            rows = database.rows(query, *idle_roles)
            for row, (session, created, plain, frame) in enumerate(rows, 1):
                if plain or frame != 0:
                    batch.append((row, session, created, plain, frame))
                    size += len(plain or frame or b"") + 64
                    if size > _BATCH_BYTES:
                        yield batch
                        batch, size = [], 0
        except sqlite3.Error as error:
            self._failure = error
        database.row = row
        yield batch


def _decompressed(batch: list[_Entry]) -> list[_Entry]:
    """A frame that is damaged, or that there is no room for, stays as it is."""
    new, room = decompressor_of("zstd"), 8 * _BATCH_BYTES
    for index, (row, session, created, plain, frame) in enumerate(batch):
        if frame and not plain and room > 0:
            with suppress(zstd().ZstdError):
                entry = (decompressor := new()).decompress(frame, room)
                room -= len(entry)
                if decompressor.eof:
                    batch[index] = (row, session, created, entry, frame)
    return batch


def _sessions(database: Database) -> dict[object, list[Any]]:
    """Each one's `_SESSION_FIELDS`. With several conversations, a reply's target is not known."""
    windows = database.table("session_windows", "session_id", "channel", "model")
    links = database.table("session_conversations", "session_id", "conversation_id")
    conversations = database.table("conversations", "conversation_id", "channel", "delivery_target")
    query = f"""
        SELECT session_id, coalesce(route.channel, own.channel), target, model
        FROM {windows} AS own LEFT JOIN (
            SELECT session_id, min(channel) AS channel, min(delivery_target) AS target
            FROM {links} JOIN {conversations} USING (conversation_id)
            GROUP BY session_id HAVING count(DISTINCT conversation_id) = 1
        ) AS route USING (session_id)"""
    return {
        session: [*route(as_text(channel), as_text(target)), model]
        for session, channel, target, model in database.rows(query)
    }
