"""The tables of OpenClaw's git backup, and its archived conversations, written out plainly.

A copy must hold nothing compressed, since no edit could reach what is in it.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from richscan._archive.inputs.blobs import unpacked_entry, unpacking
from richscan._archive.inputs.jsonl import blocks
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.streams import ReadInto
from richscan._archive.inputs.window import Window, too_long
from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason

# A transcript's bytes. A row that cannot be read is left out, and stands here as its problem.
Chunks = Iterator[bytes | BadInput]

_ROW = re.compile(rb'[^{\n]*\{[^{\n]*"(?:event_json|event_zstd|archive_blob)"\s*:')
_COLD_LINE = re.compile(rb'"kind"\s*:\s*"(?:header|event|identity|active|fts|index)"')


def is_backup_table(content: Content) -> bool:
    return content.format == "lines" and _ROW.match(content.stream.first) is not None


def plain_rows(content: Content) -> Chunks:
    """A compressed entry moves to its row's `event_json`. An archive gives a row for each entry."""
    for number, line in enumerate(_lines(content.readinto), 1):
        try:
            yield from _plain(json.loads(line)) if b'"$hex"' in line else [line]
        except BadInput as error:
            yield BadInput(error.reason, error.message, number)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            message = "The compressed row is damaged, and is left out."
            yield BadInput(ProblemReason.INVALID_JSON, message, number)


def archived_entries(blob: bytes, row: int) -> Chunks:
    """The entries of a deleted or cold conversation, as far as they can be read."""
    try:
        yield from _unwrapped(blob)
    except BadInput as error:
        yield BadInput(error.reason, error.message, row)


def _unwrapped(blob: bytes) -> Iterator[bytes]:
    """A cold conversation wraps each entry in a row, and also has the rows of some indexes."""
    for line in _lines(unpacking(blob).readinto):
        row = object_in(line) if _COLD_LINE.search(line) else {}
        if "type" in row or "kind" not in row:
            yield from [line.strip()] if line.strip() else ()
        elif row["kind"] == "event":
            inner = row.get("row")
            entry = inner.get("event_json") if isinstance(inner, dict) else None
            if not isinstance(entry, str):
                raise BadInput(ProblemReason.INVALID_JSON, "An archived row holds no JSON.")
            yield entry.encode(errors="backslashreplace")


def object_in(line: bytes) -> dict[str, Any]:
    """Empty if the line is no JSON object. The survey of the copy reports such a line."""
    try:
        value = json.loads(line.decode(errors="surrogateescape"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def as_line(value: object) -> bytes:
    written = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # This spells a lone surrogate as JSON does.
    return written.encode(errors="backslashreplace") + b"\n"


def _plain(row: dict[str, Any]) -> Iterator[bytes]:
    if isinstance(row.get("archive_blob"), dict):
        entries = _unwrapped(bytes.fromhex(row["archive_blob"]["$hex"]))
        for number, entry in enumerate(entries):
            text = entry.decode(errors="surrogateescape")
            yield as_line({"session_id": row.get("session_id"), "seq": number, "event_json": text})
    elif isinstance(row.get("event_zstd"), dict):
        entry = unpacked_entry(bytes.fromhex(row["event_zstd"]["$hex"]))
        text = row.get("event_json") or entry.decode(errors="surrogateescape")
        yield as_line(row | {"event_json": text, "event_zstd": None})
    else:
        yield as_line(row)


def _lines(read: ReadInto) -> Iterator[bytes]:
    window = Window()
    window.open(read)
    for block in blocks(window):
        if block is None:
            raise too_long("A line")
        lines = io.BytesIO(window.data[block.start : block.end])
        # The last line before a failure is cut off.
        yield from (line for line in lines if line.endswith(b"\n") or window.failure is None)
    if window.failure is not None:
        raise window.failure
