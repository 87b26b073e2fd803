"""OpenClaw's database: a row for each entry, and a blob for each deleted or cold conversation."""

import json
import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import count, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from richscan._archive.inputs import row_batches
from richscan._archive.inputs.ahead import made_ahead
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.blobs import RowUnpacker, read_packed_lines, unpacked_entry
from richscan._archive.inputs.database import Database, Wanted, as_text
from richscan._archive.inputs.row_batches import RowBatch, read_batches
from richscan._archive.problems import BadInput
from richscan._archive.routes import route
from richscan._core.backend import core
from richscan._core.program import StoredRow
from richscan._model.statuses import ProblemReason

_ARCHIVE_TABLES = ("session_transcript_archives", "session_transcript_cold_archives")
SESSION_FIELDS = ("channel", "target", "model")
_EVENT_COLUMNS = ("session_id", "seq", "created_at", "event_json", "event_zstd", "navigation_json")
_ROW_FIELDS = ("timestamp", "session", *SESSION_FIELDS)
# The most that a batch's rows may grow to. Those beyond it are decompressed one at a time.
_UNPACKED_BYTES = 4 << 20
_SESSIONS = """
    SELECT session_id, json_group_array(coalesce(CAST(seq AS INTEGER), 0)), json_group_array(rowid)
    FROM {events} GROUP BY session_id ORDER BY session_id"""
# A compressed row has an outline in plain JSON, with its role and without its content. Parsing
# that would take longer than fetching the row.
_HAS_ROLE = """navigation_json GLOB '*{{"role":"{}"*'"""
# A result's outline also names its tool, so a long result is worth parsing that.
_IS_OTHER_TOOL = f"""CASE WHEN {_HAS_ROLE.format("toolResult")} AND json_valid(navigation_json) THEN
    json_type(navigation_json, '$.model.message.toolName') = 'text'
    AND json_extract(navigation_json, '$.model.message.toolName')
        NOT IN (SELECT tool.value FROM json_each(?3) AS tool) END"""
# Takes the rows, the longest size, and the tools whose results count: `null` if any row may.
_BATCH = """
    SELECT group_concat(CASE WHEN length(data) <= ?2 THEN data END, ''),
        json_group_array(CASE WHEN data IS NULL THEN 0 WHEN length(data) <= ?2 THEN
            nullif(length(data), 0) * CASE WHEN is_plain THEN 1 ELSE -1 END END),
        json_group_array(CAST(created_at AS TEXT))
    FROM (
        SELECT created_at, event_json != '' AS is_plain, CAST(CASE
            WHEN event_json != '' THEN event_json
            WHEN {is_idle} THEN NULL
            ELSE coalesce(event_zstd, '') END AS BLOB) AS data
        FROM json_each(?1) CROSS JOIN {events} AS event ON event.rowid = value
        LIMIT -1 OFFSET 0 -- Keeps SQLite from working `data` out anew for each use.
    )"""


class _Fetched(NamedTuple):
    """Rows as columns, which SQLite makes in one step and without the GIL."""

    first_position: int
    sessions: tuple[object, ...]
    rowids: tuple[int, ...]
    # The rows' bytes, end to end. The other two are lists in JSON.
    data: bytes | None
    # Negative for a zstd frame, 0 for a row that cannot count, null for one that is not here.
    sizes: bytes
    times: bytes


def is_openclaw(database: Database) -> bool:
    return bool(database.columns("transcript_events"))


class OpenClawStore:
    def __init__(self, database: Database, extractor: core.Extractor) -> None:
        self._database = database
        self._extractor = extractor
        self._sessions = session_fields(database)
        self._events = database.table("transcript_events", "rowid", *_EVENT_COLUMNS)
        # The long rows are decompressed on the scanning thread, and the batches maybe on another.
        self._own_unpacker, self._batch_unpacker = RowUnpacker(), RowUnpacker()

    def read_events(self, wanted: Wanted, threaded: bool) -> Iterator[BadInput | None]:
        """If `threaded`, one thread fetches and another decompresses, while this one scans."""
        with ExitStack() as stack:
            fetched = self._fetched(wanted)
            if threaded:
                fetched = stack.enter_context(closing(made_ahead(fetched)))
            batches: Iterator[RowBatch] = map(self._unpacked, fetched)
            if threaded:
                batches = stack.enter_context(closing(made_ahead(batches)))
            yield from read_batches(batches, _ROW_FIELDS, self._database, self._extractor)
        self._extractor.remember("timestamp", None)

    def read_archives(self, name: str, archived: Archived) -> Iterator[BadInput | None]:
        for session, blob in archived_blobs(self._database, name, archived):
            for field, value in zip(_ROW_FIELDS[1:], self._about(session), strict=True):
                self._extractor.remember(field, value)
            yield from read_packed_lines(self._extractor, blob, self._database.row)

    def _about(self, session: object) -> tuple[str | None, ...]:
        cells = self._sessions.get(session, (None,) * len(SESSION_FIELDS))
        return tuple(map(as_text, (session, *cells)))

    def _in_order(self) -> Iterator[tuple[object, int]]:
        """Each row's session and rowid."""
        for session, numbers, rowids in self._database.rows(_SESSIONS.format(events=self._events)):
            ordered = sorted(zip(json.loads(numbers), json.loads(rowids), strict=True))
            yield from zip(repeat(session), map(itemgetter(1), ordered))

    def _fetched(self, wanted: Wanted) -> Generator[_Fetched, None, None]:
        ways = [*map(_HAS_ROLE.format, wanted.idle_roles), _IS_OTHER_TOOL]
        is_idle = f"?3 != 'null' AND NOT {_HAS_ROLE.format('assistant')} AND ({' OR '.join(ways)})"
        rows, query = self._in_order(), _BATCH.format(events=self._events, is_idle=is_idle)
        position, longest, tools = 1, row_batches.LONGEST_IN_BATCH, json.dumps(wanted.words)
        while some := list(islice(rows, row_batches.BATCH_ROWS)):
            sessions, rowids = zip(*some, strict=True)
            [columns] = self._database.rows(query, json.dumps(rowids), longest, tools)
            yield _Fetched(position, sessions, rowids, *columns)
            position += len(some)

    def _unpacked(self, fetched: _Fetched) -> RowBatch:
        first, sessions, rowids = fetched[:3]
        sizes, times = json.loads(fetched.sizes), json.loads(fetched.times.decode(errors="replace"))
        abouts = {session: self._about(session) for session in set(sessions)}
        data, end, room = fetched.data or b"", 0, _UNPACKED_BYTES
        frames, unpack = memoryview(data), self._batch_unpacker.unpack
        rows: list[StoredRow] = []
        for at, session, rowid, size, time in zip(count(first), sessions, rowids, sizes, times):
            if size == 0:
                continue
            if size is None:
                entry = b""
            elif size > 0:
                entry = data[end : (end := end + size)]
            else:
                entry = unpack(frames[end : (end := end - size)], room)
                room -= len(entry)
            rows.append((entry or partial(self._entry, rowid), at, (time, *abouts[session])))
        return RowBatch(rows, first + len(sizes) - 1)

    def _entry(self, rowid: int) -> bytes:
        query = f"SELECT event_json, event_zstd FROM {self._events} WHERE rowid = ?"
        [(plain, frame)] = self._database.rows(query, rowid)
        if plain and isinstance(plain, bytes):
            return plain
        if frame and isinstance(frame, bytes):
            return self._own_unpacker.unpack(frame, _UNPACKED_BYTES) or unpacked_entry(frame)
        raise BadInput(ProblemReason.INVALID_JSON, "The row holds no JSON.")


def archived_blobs(
    database: Database, name: str, archived: Archived
) -> Iterator[tuple[object, bytes]]:
    """The session and blob of each deleted or cold conversation whose file is not an input too."""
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
                yield session, blob


def session_fields(database: Database) -> dict[object, list[Any]]:
    """Each session's `SESSION_FIELDS`. With several conversations, its target is not known."""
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
