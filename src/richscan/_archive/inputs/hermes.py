"""Hermes's database: a row for each message, and again for each time that it was copied."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import accumulate, groupby, pairwise
from json.encoder import encode_basestring
from operator import itemgetter
from typing import Any, NamedTuple

from richscan._archive.inputs import row_batches
from richscan._archive.inputs.ahead import made_ahead
from richscan._archive.inputs.database import Database, Wanted, as_text
from richscan._archive.inputs.row_batches import RowBatch, read_batches
from richscan._archive.inputs.window import STEP
from richscan._archive.problems import BadInput
from richscan._archive.shapes.words import HERMES
from richscan._core.backend import core
from richscan._core.program import StoredRow

_COLUMNS = ("id", "session_id", "role", "content", "tool_name", "timestamp")
_LATER_COLUMNS = ("tool_call_id", "tool_calls", "compacted", "display_kind", "finish_reason")
SESSION_FIELDS = ("channel", "target", "model")
# A content that starts so is a list of parts in JSON.
PARTS = b"\0json:"
_SUMMARY = b"[CONTEXT COMPACTION"
# A compaction writes all its rows within this many seconds, in which no model answers.
_ONE_WRITE = 0.01
# A row as Hermes exports it, up to its content. A column that holds JSON goes in as it is, for the
# extractor to check.
_OPENING = """printf(
    '{"id":%s,"session_id":%s,"role":%s,"tool_name":%s,"timestamp":%s,"tool_call_id":%s,'
    || '"display_kind":%s,"finish_reason":%s,"tool_calls":',
    json_quote(id), json_quote(session_id), json_quote(role), json_quote(tool_name),
    json_quote(timestamp), json_quote(tool_call_id), json_quote(display_kind),
    json_quote(finish_reason)
    ) || coalesce(nullif(CAST(tool_calls AS TEXT), ''), 'null') || ',"content":'"""
# The entries end to end, and lists in JSON of their sizes and of what else Python needs. An entry
# that is too long is null. It takes the longest size, the number of rows and the first rowid.
_BATCH = """
    SELECT group_concat(entry, ''), json_group_array(length(entry)), json_group_array(rowid),
        json_group_array(id), json_group_array(CAST(session_id AS TEXT))
    FROM (
        SELECT rowid, id, session_id, CASE WHEN
            coalesce(length(CAST(content AS BLOB)), 0)
            + coalesce(length(CAST(tool_calls AS BLOB)), 0) <= ?1
        THEN CAST({opening} || CASE WHEN substr(CAST(content AS BLOB), 1, 6) = x'{parts}'
            THEN substr(CAST(content AS BLOB), 7)
            ELSE json_quote(CAST(coalesce(content, '') AS TEXT)) END || '}}' AS BLOB) END AS entry
        FROM {messages} WHERE rowid >= ?3 AND {condition} ORDER BY rowid LIMIT ?2
    )"""
_FIRST_ROWID, _LAST_ROWID = -(1 << 63), (1 << 63) - 1


class _Message(NamedTuple):
    id: int
    role: bytes
    # A hash of the role and the text, and the ID of the call that it makes or answers.
    said: tuple[int, object]
    time: float
    compacted: bool
    is_summary: bool


def is_hermes(database: Database) -> bool:
    return database.columns("messages").issuperset(_COLUMNS)


def session_fields(database: Database) -> dict[str | None, tuple[str | None, ...]]:
    """Each session's `SESSION_FIELDS`."""
    sessions = database.table("sessions", "id", "source", "created_source", "chat_id", "model")
    query = f"""
        SELECT id, CASE source WHEN 'local' THEN coalesce(nullif(created_source, ''), source)
            ELSE source END, chat_id, model
        FROM {sessions}"""
    return {as_text(key): tuple(map(as_text, cells)) for key, *cells in database.rows(query)}


class HermesStore:
    """SQLite writes the rows as JSON, a batch in one step and without the GIL."""

    def __init__(self, database: Database, extractor: core.Extractor) -> None:
        self._database = database
        self._extractor = extractor
        self._sessions = session_fields(database)
        self._copies = copied_rows(database)
        self._messages = database.table("messages", "rowid", *_COLUMNS, *_LATER_COLUMNS)

    def read(self, wanted: Wanted, threaded: bool) -> Iterator[BadInput | None]:
        """If `threaded`, SQLite fetches the next batches while this one is scanned."""
        self._extractor.remember("store", HERMES)
        if not wanted.only_texts:
            # Where a marker picks the rows, too few are left to be worth a thread.
            yield from self._read(*_condition(wanted), threaded and wanted.markers is None)
            return
        # The database has no mirrors, for which the prompts would be needed.
        spoken = "role NOT IN ('user', 'tool') AND "
        yield from self._read(f"{spoken} content != ''", [], threaded)
        if not self._extractor.understood:
            # These give no reply. They decide whether the lack of replies gets a warning.
            yield from self._read(f"{spoken} coalesce(content, '') = ''", [], threaded)

    def _read(self, condition: str, words: list[str], threaded: bool) -> Iterator[BadInput | None]:
        batches = self._batches(condition, words)
        with closing(made_ahead(batches) if threaded else batches) as batches:
            yield from read_batches(batches, SESSION_FIELDS, self._database, self._extractor)

    def _batches(self, condition: str, words: list[str]) -> Generator[RowBatch, None, None]:
        query = _BATCH.format(
            opening=_OPENING, parts=PARTS.hex(), messages=self._messages, condition=condition
        )
        positions_of, unknown = _positions(self._database), (None,) * len(SESSION_FIELDS)
        longest, count, first = row_batches.LONGEST_IN_BATCH, row_batches.BATCH_ROWS, _FIRST_ROWID
        while first <= _LAST_ROWID:
            try:
                [(data, *lists)] = self._database.rows(query, longest, count, first, *words)
            except sqlite3.DatabaseError:
                if count == 1:
                    raise
                count = 1  # So that the rows before a damaged page are not lost.
                continue
            sizes, rowids, keys, sessions = (json.loads(as_text(each) or "") for each in lists)
            if not rowids:
                return
            positions, end = positions_of(rowids), 0
            rows: list[StoredRow] = []
            for size, rowid, key, session, position in zip(
                sizes, rowids, keys, sessions, positions, strict=True
            ):
                entry = data[end : (end := end + size)] if size else partial(self._entry, rowid)
                if key not in self._copies:
                    rows.append((entry, position, self._sessions.get(session, unknown)))
            yield RowBatch(rows, positions[-1])
            if len(rowids) < count:
                return
            first = rowids[-1] + 1

    def _entry(self, rowid: int) -> bytearray:
        """A step at a time, since SQLite's `json_quote` holds a long text several times over."""
        query = f"SELECT {_OPENING}, CAST(content AS TEXT) FROM {self._messages} WHERE rowid = ?"
        [(opening, content)] = self._database.rows(query, rowid)
        entry, content = bytearray(opening), content or b""
        if content.startswith(PARTS):
            entry += memoryview(content)[len(PARTS) :]
        else:
            entry += b'"'
            for at in range(0, len(content), STEP):
                quoted = encode_basestring(content[at : at + STEP].decode("latin-1"))
                entry += quoted[1:-1].encode("latin-1")
            entry += b'"'
        entry += b"}"
        return entry


def _positions(database: Database) -> Callable[[list[int]], list[int]]:
    """For rising rowids. Rows need only be counted if some were deleted between them."""
    [(count,)] = database.rows("SELECT count(*) FROM messages")
    [(first, last)] = database.rows(
        "SELECT (SELECT min(rowid) FROM messages), (SELECT max(rowid) FROM messages)"
    )
    if not count or count == last - first + 1:
        return lambda rowids: [rowid - first + 1 for rowid in rowids]
    position, previous = 1, first
    query = """
        SELECT json_group_array((
            SELECT count(*) FROM messages
            WHERE rowid > json_extract(value, '$[0]') AND rowid <= json_extract(value, '$[1]')
        )) FROM json_each(?)"""

    def positions_of(rowids: list[int]) -> list[int]:
        nonlocal position, previous
        [(passed,)] = database.rows(query, json.dumps(list(pairwise([previous, *rowids]))))
        positions: list[int] = list(accumulate(json.loads(passed), initial=position))
        position, previous = positions[-1], rowids[-1]
        return positions[1:]

    return positions_of


def _condition(wanted: Wanted) -> tuple[str, list[str]]:
    """Which rows can count. To LIKE, a text ends at a NUL, with which a list of parts starts."""
    if wanted.words is None:
        return "1", []
    ways, parameters = ["1"], []
    if wanted.markers is not None:
        # Each test loads a copy of its own, so a long text passes the first.
        ways = [f"length(CAST(content AS BLOB)) > {STEP}"]
        ways += [*["content LIKE ?"] * len(wanted.markers), "instr(CAST(content AS BLOB), x'00')"]
        ways += ["tool_calls != ''"] * ("tool" not in wanted.idle_roles)
        parameters = [f"%{marker}%" for marker in wanted.markers]
    idle = " WHEN ? THEN 0" * len(wanted.idle_roles)
    tools = f"tool_name IS NULL OR tool_name IN ({', '.join('?' * len(wanted.words))})"
    # Only as a condition does OR stop at the first that holds.
    marked = f"CASE WHEN {' OR '.join(ways)} THEN 1 END"
    condition = f"CASE role{idle} WHEN 'tool' THEN {tools} ELSE {marked} END"
    return condition, [*wanted.idle_roles, *wanted.words, *parameters]


def copied_rows(database: Database) -> set[int]:
    """The IDs of the rows that compacting or branching wrote, and that nobody was sent."""
    # Hermes has an index on `active`, which a compacted row is not.
    flag = "NOT active" if "active" in database.columns("messages") else "compacted"
    flags = database.table("messages", "session_id", "active", "compacted")
    copies: set[int] = set()
    for messages in _histories(database, f"SELECT session_id FROM {flags} WHERE {flag}"):
        copies.update(_written_again(messages))
    sessions = database.table("sessions", "id", "parent_session_id", "model_config")
    branches = f"""SELECT id, parent_session_id FROM {sessions}
        WHERE instr(model_config, '"_branched_from"')"""
    inherited: set[int] = set()
    for branch, parent in database.rows(branches):
        for messages in _histories(database, "?", as_text(branch)):
            for history in _histories(database, "?", as_text(parent)):
                inherited.update(_inherited(messages, (m for m in history if m.id not in copies)))
    return copies | inherited


def _histories(database: Database, sessions: str, *parameters: object) -> Iterator[list[_Message]]:
    """Compaction cuts a call's arguments and its result short, so those go by the call's ID."""
    query = f"""
        SELECT session_id, id, role, CAST(timestamp AS REAL), compacted,
            CASE WHEN role != 'tool' THEN CAST(content AS BLOB) END,
            CASE WHEN json_valid(tool_calls) THEN json_extract(tool_calls, '$[0].id')
                ELSE tool_call_id END
        FROM {database.table("messages", *_COLUMNS, *_LATER_COLUMNS)}
        WHERE session_id IN ({sessions}) ORDER BY session_id, id"""
    for _, rows in groupby(database.rows(query, *parameters), itemgetter(0)):
        yield [_message(*row[1:]) for row in rows]


def _message(key: int, role: bytes, time: float, compacted: bool, text: Any, call: Any) -> _Message:
    text = text or b""
    said = hash((role, text)), call
    return _Message(key, role, said, time or 0, compacted, text.startswith(_SUMMARY))


def _written_again(messages: list[_Message]) -> Iterator[int]:
    """Compaction inserts a summary, and the messages that it keeps. Only a user's keeps its time.

    So equal words are a copy only at the same time, in the same turn, or beside a summary.
    """
    summaries = [message.time for message in messages if message.is_summary]
    times: dict[object, set[float]] = {}
    # What answered each of the user's messages, and what of that this turn has yet to repeat.
    turns: dict[object, Counter[object]] = {}
    turn, awaited = Counter[object](), Counter[object]()
    for key, role, said, time, compacted, is_summary in messages:
        if role == b"user" and not is_summary:
            turn = turns.setdefault((said, time), Counter())
            awaited = turn.copy()
        is_copy = said in times and (
            time in times[said]
            or awaited[said] > 0
            or any(abs(time - other) < _ONE_WRITE for other in summaries)
        )
        awaited[said] -= 1
        if is_copy or is_summary:
            yield key
        elif compacted:
            turn[said] += 1
        if compacted:
            times.setdefault(said, set()).add(time)


def _inherited(branch: list[_Message], history: Iterable[_Message]) -> Iterator[int]:
    """A branch opens with what its parent had said by then, less what was compacted or undone."""
    earlier = (message.said[0] for message in history if message.id < branch[0].id)
    for message in branch:
        if not (message.is_summary or message.said[0] in earlier):
            return
        yield message.id
