"""OpenClaw's and Hermes's SQLite stores. Only the table of messages is touched, and never written:
the same files hold credentials, and may be in use.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from richscan._archive.entries import Entry, decode
from richscan._archive.lines import Found
from richscan._archive.results import BadInput
from richscan._archive.shapes import Transcript
from richscan._archive.sources.compression import zstd
from richscan._archive.window import MAX_ENTRY, too_long
from richscan._backend import core

_LOCK_WAIT_SECONDS = 2
_HERMES_COLUMNS = ("id", "session_id", "role", "content", "tool_name", "timestamp")
_HERMES_PARTS = "\0json:"


def read_database(
    location: str, transcript: Transcript, images: bool, every_row: bool
) -> Iterator[list[Found]]:
    path = Path(location).resolve()
    with path.open("rb") as file:
        in_wal_mode = file.read(19)[18:] == b"\2"
    # Even a read-only connection would create the side files of a WAL database that is at rest.
    at_rest = in_wal_mode and not os.path.exists(f"{path}-wal")
    modified = path.stat().st_mtime_ns
    uri = f"{path.as_uri()}?mode=ro&immutable={int(at_rest)}"
    number = 0
    try:
        connection = sqlite3.connect(
            uri, timeout=_LOCK_WAIT_SECONDS, uri=True, check_same_thread=False
        )
        with closing(connection):
            connection.text_factory = bytes
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ENTRY)
            query, is_openclaw = _query(connection)
            for number, row in enumerate(connection.execute(query), 1):
                try:
                    if is_openclaw:
                        yield [*_read_event(row, number, transcript, images, every_row)]
                    else:
                        yield [*_read_hermes_row(row, number, transcript)]
                except BadInput as error:
                    yield [BadInput(error.reason, error.message, number)]
    except sqlite3.Error as error:
        if "locked" in str(error):
            yield [BadInput("locked", "Another program has locked the database.")]
        else:
            yield [BadInput("unreadable", f"SQLite says: {error}.", number + 1 if number else None)]
    if at_rest and path.stat().st_mtime_ns != modified:
        yield [BadInput("changed", "The database was written to while it was read. Scan it again.")]


def _query(connection: sqlite3.Connection) -> tuple[str, bool]:
    def columns(table: str) -> set[str]:
        rows = connection.execute(f"PRAGMA table_info({table})")
        return {row[1].decode(errors="replace") for row in rows}

    if events := columns("transcript_events"):
        packed = "event_zstd" if "event_zstd" in events else "NULL"
        selected = f"session_id, created_at, event_json, {packed}"
        return f"SELECT {selected} FROM transcript_events ORDER BY session_id, seq", True
    if columns("messages").issuperset(_HERMES_COLUMNS):
        return f"SELECT {', '.join(_HERMES_COLUMNS)} FROM messages ORDER BY id", False
    raise BadInput("unknown_shape", "The database has neither OpenClaw's nor Hermes's messages.")


def _read_event(
    row: tuple[Any, ...], number: int, transcript: Transcript, images: bool, every_row: bool
) -> Iterator[Found]:
    session, created, plain, packed = row
    raw = plain or _unpack(packed)
    if not isinstance(raw, bytes):
        raise BadInput("invalid_json", "The row holds no JSON.")
    # An indented row has its role and its markers on different lines, so the role cannot be asked.
    any_role = bool(transcript.trusted) or b"\n" in raw
    if every_row or core.candidate_lines(raw, 0, len(raw), images, any_role)[0]:
        for message in transcript.read(Entry(raw, number, None)):
            message.session = _text(session)
            message.time = message.time or _text(created)
            yield message


def _unpack(frame: object) -> bytes | None:
    if not isinstance(frame, bytes):
        return None
    decompressor = zstd().ZstdDecompressor()
    try:
        raw: bytes = decompressor.decompress(frame, MAX_ENTRY + 1)
    except zstd().ZstdError as error:
        raise BadInput("unreadable", f"{error}.") from None
    if len(raw) > MAX_ENTRY:
        raise too_long("The row")
    if not decompressor.eof:
        raise BadInput("cut_off", "The row's compressed data stops before its end.")
    return raw


def _read_hermes_row(row: tuple[Any, ...], number: int, transcript: Transcript) -> Iterator[Found]:
    body = dict(zip(_HERMES_COLUMNS, map(_text, row), strict=True))
    if isinstance(body["content"], str) and body["content"].startswith(_HERMES_PARTS):
        body["content"] = decode(row[3][len(_HERMES_PARTS) :])
    yield from transcript.read_decoded(Entry(b"", number, None), body)


def _text(value: object) -> object:
    return value.decode(errors="replace") if isinstance(value, bytes) else value
