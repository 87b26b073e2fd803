"""A database's conversations as JSON Lines, each in its program's own transcript shape.

Only the tables of messages are read, and what the tables of sessions say of a conversation's
channel, target and model. The same databases also hold credentials and settings.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from json.encoder import encode_basestring
from typing import Any

from richscan._archive.inputs import hermes, openclaw
from richscan._archive.inputs.archived import Archived
from richscan._archive.inputs.backup_rows import Chunks, archived_entries, as_line, object_in
from richscan._archive.inputs.blobs import unpacked_entry
from richscan._archive.inputs.database import Database, as_text
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.sqlite import opened
from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason
from richscan._model.stored import SESSION

_LONGEST_NAME = 128
# OpenClaw writes an entry's type and time before its message.
_OPENING = 256
_HEADER = re.compile(rb'"type"\s*:\s*"session"')
_HERMES_FIELDS = (
    "id", "session_id", "role", "tool_name", "tool_call_id", "timestamp", "finish_reason",
    "display_kind", "reasoning",
)  # fmt: skip
_LINE_BREAKS = bytes.maketrans(b"\r\n", b"  ")

# The path of a conversation's transcript, and its bytes, which last until the next is asked for.
Conversations = Iterator[tuple[str, Chunks]]


@contextmanager
def conversations(content: Content, archived: Archived) -> Iterator[Conversations]:
    """Raises `BadInput` if the database cannot be read to its end."""
    with opened(content.path) as database:
        if openclaw.is_openclaw(database):
            yield _of_openclaw(database, content.name, archived)
        else:
            yield _of_hermes(database)


def _path(session: object) -> str:
    """A file in a folder named `sessions` is read back wherever that folder lies."""
    name = re.sub(r"[^\w-]", "_", as_text(session) or "unnamed", flags=re.ASCII)
    return f"sessions/{name[:_LONGEST_NAME]}.jsonl"


def _by_session(
    database: Database, table: str, order: str, columns: str
) -> Iterator[tuple[object, Iterator[Any]]]:
    """Each session and its rows. Only numbers are sorted, since the rows may be gigabytes."""
    sessions = f"""SELECT session_id, json_group_array(json_array({order}, rowid))
        FROM {table} GROUP BY session_id ORDER BY session_id"""
    rows = f"""SELECT {columns} FROM (SELECT value AS wanted FROM json_each(?))
        CROSS JOIN {table} AS own ON own.rowid = wanted"""
    for session, keys in database.rows(sessions):
        rowids = [rowid for _, rowid in sorted(json.loads(keys))]
        yield session, database.rows(rows, json.dumps(rowids))


def _of_openclaw(database: Database, name: str, archived: Archived) -> Conversations:
    fields = openclaw.session_fields(database)
    stored = ("rowid", "session_id", "seq", "created_at", "event_json", "event_zstd")
    events, order = (
        database.table("transcript_events", *stored),
        "coalesce(CAST(seq AS INTEGER), 0)",
    )
    columns = "CAST(event_json AS BLOB), CAST(event_zstd AS BLOB), created_at"
    for session, rows in _by_session(database, events, order, columns):
        yield _path(session), _with_header(_entries(database, rows), session, fields.get(session))
    for session, blob in openclaw.archived_blobs(database, name, archived):
        entries = archived_entries(blob, database.row)
        yield _path(session), _with_header(entries, session, fields.get(session))


def _entries(database: Database, rows: Iterable[Any]) -> Chunks:
    for plain, frame, time in rows:
        database.row += 1
        try:
            if not (plain or frame):
                raise BadInput(ProblemReason.INVALID_JSON, "The row holds no JSON.")
            entry = plain or unpacked_entry(frame)
        except BadInput as error:
            yield BadInput(error.reason, error.message, database.row)
            continue
        if b'"timestamp"' not in entry[:_OPENING]:
            value = object_in(entry)
            if value and "timestamp" not in value:
                entry = as_line(
                    value | {"timestamp": as_text(time) if type(time) is bytes else time}
                )
        yield entry


def _with_header(entries: Chunks, session: object, cells: list[Any] | None) -> Chunks:
    """One entry a line. The header, which is made if there is none, gets what the tables add."""
    added = dict(zip(openclaw.SESSION_FIELDS, map(as_text, cells or ()), strict=False))
    own = {"id": as_text(session), SESSION: added}
    has_header = False
    for entry in entries:
        if isinstance(entry, BadInput):
            yield entry
        elif _HEADER.search(entry, 0, _OPENING) and object_in(entry).get("type") == "session":
            has_header = True
            yield as_line(object_in(entry) | own)
        else:
            if not has_header:
                has_header = True
                yield as_line({"type": "session"} | own)
            yield _on_one_line(entry) + b"\n"


def _on_one_line(value: bytes) -> bytes:
    """In JSON, a raw line break can only be white space."""
    return value.strip().translate(_LINE_BREAKS) if b"\n" in value or b"\r" in value else value


def _of_hermes(database: Database) -> Conversations:
    """The rows that compacting or branching wrote again are left out, as they are in a scan."""
    sessions, copies = hermes.session_fields(database), hermes.copied_rows(database)
    messages = database.table("messages", "rowid", "content", "tool_calls", *_HERMES_FIELDS)
    # SQLite spells the numbers, as it does for a scan.
    members = " || ".join(
        f"""CASE WHEN {field} IS NULL THEN '' ELSE '"{field}":' || json_quote({field}) || ',' END"""
        for field in _HERMES_FIELDS
    )
    columns = f"id, {members}, CAST(tool_calls AS TEXT), CAST(content AS TEXT)"
    for session, rows in _by_session(database, messages, "0", columns):
        header = _meta(*sessions.get(as_text(session), (None, None, None)))
        yield (
            _path(session),
            chain([header], (_message(*row) for key, *row in rows if key not in copies)),
        )


def _meta(platform: str | None, chat: str | None, model: str | None) -> bytes:
    return as_line({"role": "session_meta", "model": model, "platform": platform, "chat_id": chat})


def _message(members: bytes, calls: bytes | None, content: bytes | None) -> bytes:
    """A column that holds JSON goes in as it is. If that is broken, the survey reports the line."""
    content = content or b""
    if content.startswith(hermes.PARTS):
        text = _on_one_line(content.removeprefix(hermes.PARTS))
    else:
        text = encode_basestring(content.decode("latin-1")).encode("latin-1")
    more = b',"tool_calls":' + _on_one_line(calls) if calls else b""
    return b'{%b"content":%b%b}\n' % (members, text, more)
