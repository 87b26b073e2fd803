"""Hermes's database: a row for each message, and again for each time that it was copied."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from json.encoder import encode_basestring
from operator import itemgetter
from typing import Any, NamedTuple

from richscan._archive.inputs.database import Database, Wanted, as_text
from richscan._archive.inputs.window import STEP
from richscan._core.backend import core

_COLUMNS = ("id", "session_id", "role", "content", "tool_name", "timestamp")
_LATER_COLUMNS = ("tool_call_id", "tool_calls", "compacted", "display_kind", "finish_reason")
_SESSION_COLUMNS = ("source", "created_source", "chat_id", "model")
# A content that starts so is a list of parts in JSON.
PARTS = b"\0json:"
_SUMMARY = b"[CONTEXT COMPACTION"
# A compaction writes all its rows within this many seconds, in which no model answers.
_ONE_WRITE = 0.01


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


def read_hermes(database: Database, wanted: Wanted, extractor: core.Extractor) -> Iterator[None]:
    """Each row becomes a conversation of one message, as Hermes exports it.

    A column that holds JSON goes in as it is, for the extractor to check.
    """
    sessions = database.table("sessions", "id", *_SESSION_COLUMNS)
    openings = {key: _opening(*cells) for key, *cells in database.rows(f"SELECT * FROM {sessions}")}
    copies, unknown = copied_rows(database), _opening(*[None] * len(_SESSION_COLUMNS))
    condition, parameters = _condition(wanted)
    query = f"""
        SELECT rowid, id, session_id,
            '"id":' || json_quote(id) || ',"session_id":' || json_quote(session_id)
            || ',"role":' || json_quote(role) || ',"tool_name":' || json_quote(tool_name)
            || ',"timestamp":' || json_quote(timestamp)
            || ',"tool_call_id":' || json_quote(tool_call_id)
            || ',"display_kind":' || json_quote(display_kind)
            || ',"finish_reason":' || json_quote(finish_reason),
            CAST(tool_calls AS TEXT), CAST(content AS TEXT)
        FROM {database.table("messages", "rowid", *_COLUMNS, *_LATER_COLUMNS)}
        WHERE {condition} ORDER BY rowid"""
    position_of = _positions(database)
    for rowid, key, session, members, calls, content in database.rows(query, *parameters):
        database.row = position_of(rowid)
        if key not in copies:
            entry = bytearray(openings.get(session, unknown) + members)
            entry += b',"tool_calls":%b,"content":' % (calls or b"null")
            _add_content(entry, content or b"")
            entry += b"}]}"
            del content  # It may be long, and the extractor makes its own copy.
            extractor.value(entry, 0, len(entry), database.row, None)
            if extractor.full:
                yield None
    yield None


def _add_content(entry: bytearray, content: bytes) -> None:
    """A step at a time, since SQLite's `json_quote` would hold a long text several times over."""
    if content.startswith(PARTS):
        entry += memoryview(content)[len(PARTS) :]
        return
    entry += b'"'
    for at in range(0, len(content), STEP):
        quoted = encode_basestring(content[at : at + STEP].decode("latin-1"))
        entry += quoted[1:-1].encode("latin-1")
    entry += b'"'


def _positions(database: Database) -> Callable[[int], int]:
    """For rising rowids. Rows need only be counted if some were deleted between them."""
    [(count,)] = database.rows("SELECT count(*) FROM messages")
    [(first, last)] = database.rows(
        "SELECT (SELECT min(rowid) FROM messages), (SELECT max(rowid) FROM messages)"
    )
    if not count or count == last - first + 1:
        return lambda rowid: rowid - int(first) + 1
    position, previous = 0, first - 1

    def position_of(rowid: int) -> int:
        nonlocal position, previous
        query = "SELECT count(*) FROM messages WHERE rowid > ? AND rowid <= ?"
        [(passed,)] = database.rows(query, previous, rowid)
        position, previous = position + passed, rowid
        return int(position)

    return position_of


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


@lru_cache(maxsize=256)
def _opening(*cells: object) -> bytes:
    session = dict(zip(_SESSION_COLUMNS, map(as_text, cells), strict=True))
    session |= {"source": session["source"] or "", "started_at": None}
    return b'%b,"messages":[{' % json.dumps(session).encode()[:-1]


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
