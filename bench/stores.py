"""Writes a set of transcripts as compressed files, a backup and two databases, and keeps them."""

import gzip
import io
import json
import shutil
import sqlite3
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import richscan
from bench.archives import zstd

# OpenClaw compresses the rows of this many bytes or more, at level 1.
_PACKED_ROW = 1024
_SECONDS = 1772359205.25
_OPENCLAW_SCHEMA = """
CREATE TABLE transcript_events(
    session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB,
    event_utf8_bytes INTEGER, navigation_json TEXT, PRIMARY KEY (session_id, seq));
"""
_HERMES_SCHEMA = """
CREATE TABLE sessions(id TEXT PRIMARY KEY, source, model, model_config, parent_session_id);
CREATE TABLE messages(
    id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT,
    tool_calls TEXT, tool_name TEXT, timestamp REAL, active DEFAULT 1, compacted DEFAULT 0);
CREATE INDEX messages_by_session ON messages(session_id, active, timestamp);
"""
_HERMES_COLUMNS = ("role", "content", "tool_call_id", "tool_calls", "tool_name")


def build(home: Path, files: list[bytes], copies: int, form: str) -> Path:
    """`form` is a key of `FORMS`. What is there already is reused."""
    ending, write = FORMS[form]
    path = home / f"{zlib.crc32(b''.join(files)):08x}-x{copies}{ending}"
    if not path.exists():
        shutil.rmtree(draft := home / "unfinished", ignore_errors=True)
        draft.mkdir(parents=True)
        write(draft / path.name, files, copies)
        (draft / path.name).rename(path)
    return path


def hermes_records(files: list[bytes]) -> int:
    """How many records the same messages give as Hermes's export, with every line read."""
    sessions = (
        {"source": "cli", "started_at": 0, "messages": list(hermes_messages(data))}
        for data in files
    )
    export = "".join(f"{json.dumps(session)}\n" for session in sessions)
    return sum(1 for _ in richscan.scan_archive(io.StringIO(export), strict=True))


def _copies(items: list[Any], copies: int) -> Iterator[tuple[str, Any]]:
    for copy in range(copies):
        for index, item in enumerate(items):
            yield f"agents/agent{copy:03}/sessions/{index:05}.jsonl", item


def _write_folder(
    ending: str, compress: Callable[[bytes], bytes], path: Path, files: list[bytes], copies: int
) -> None:
    for name, data in _copies(list(map(compress, files)), copies):
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / f"{name}{ending}").write_bytes(data)


def _write_backup(path: Path, files: list[bytes], copies: int) -> None:
    with tarfile.open(path, "w:gz", compresslevel=6) as backup:
        for name, data in _copies(files, copies):
            info = tarfile.TarInfo(f"backup/payload/home/.openclaw/{name}")
            info.size = len(data)
            backup.addfile(info, io.BytesIO(data))


def _write_openclaw(path: Path, files: list[bytes], copies: int) -> None:
    sessions = [[_openclaw_row(line) for line in data.split(b"\n")[:-1]] for data in files]
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_OPENCLAW_SCHEMA)
        for name, rows in _copies(sessions, copies):
            database.executemany(
                "INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((name, seq, *row) for seq, row in enumerate(rows)),
            )


def _openclaw_row(line: bytes) -> tuple[Any, ...]:
    created = int(_SECONDS * 1000)
    if len(line) < _PACKED_ROW:
        return line.decode(), created, None, None, None
    entry = json.loads(line)
    place = {key: entry.get(key) for key in ("type", "id", "parentId", "timestamp")}
    message = entry.get("message", {})
    outline = place | {"message": {"role": message.get("role")}}
    # As in OpenClaw's, four outlines of the entry come to about 1,200 bytes.
    views = ("report", "navigation", "reset", "model")
    navigation: dict[str, Any] = {"version": 1}
    navigation |= dict.fromkeys(views, outline | {"run": "0" * 150})
    # The last of them also has a result's call and tool.
    named = {key: message[key] for key in ("toolCallId", "toolName") if key in message}
    navigation["model"] = navigation["model"] | {"message": outline["message"] | named}
    written = json.dumps(navigation, separators=(",", ":"))
    return None, created, zstd.compress(line, 1), len(line), written


def _write_hermes(path: Path, files: list[bytes], copies: int) -> None:
    sessions = [
        [[message.get(column) for column in _HERMES_COLUMNS] for message in hermes_messages(data)]
        for data in files
    ]
    insert = f"INSERT INTO messages(session_id, timestamp, {', '.join(_HERMES_COLUMNS)})"
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_HERMES_SCHEMA)
        for name, rows in _copies(sessions, copies):
            database.execute("INSERT INTO sessions VALUES (?, 'cli', 'm', '{}', NULL)", (name,))
            database.executemany(
                f"{insert} VALUES (?, ?, ?, ?, ?, ?, ?)",
                ((name, _SECONDS + at, *row) for at, row in enumerate(rows)),
            )


def hermes_messages(data: bytes) -> Iterator[dict[str, Any]]:
    for line in data.split(b"\n")[:-1]:
        message = json.loads(line).get("message", {})
        if not (role := message.get("role")):
            continue
        content = message.get("content") or ""
        parts = content if isinstance(content, list) else [{"text": content}]
        calls = [
            {
                "id": p.get("id"),
                "function": {"name": p["name"], "arguments": json.dumps(p["arguments"])},
            }
            for p in parts
            if p.get("type") == "toolCall" and "arguments" in p
        ]
        text = "\n".join(part["text"] for part in parts if "text" in part)
        yield {
            "role": "tool" if role == "toolResult" else role,
            "content": text.encode(errors="replace").decode(),
            "tool_call_id": message.get("toolCallId"),
            "tool_calls": json.dumps(calls) if calls else None,
            "tool_name": message.get("toolName"),
        }


FORMS = {
    "gzip files": ("-gz", partial(_write_folder, ".gz", partial(gzip.compress, compresslevel=6))),
    "zstd files": ("-zst", partial(_write_folder, ".zst", zstd.compress)),
    "a .tar.gz backup": (".tar.gz", _write_backup),
    "OpenClaw's database": (".sqlite", _write_openclaw),
    "Hermes's database": (".db", _write_hermes),
}
