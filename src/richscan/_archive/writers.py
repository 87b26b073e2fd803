"""Records as JSON Lines, CSV and Parquet. Each writer takes batches of rows and a binary file."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as _quote
from typing import IO, Any

from richscan._archive.results import FIELDS, VALUE, Row, missing_extra

Batches = Iterable[list[Row]]

_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_FORMULA = r"\s*[=+\-@＝＋－＠]"
_ROW_GROUP = 20_000
_ROW_GROUP_CHARACTERS = 8 << 20


def printable(text: str) -> str:
    """Text with whatever a terminal would act on spelled out, as `\\x1b`."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def printable_json(written: str) -> str:
    """JSON with the same controls as escapes. Those that it has raw are only its own layout."""
    return re.sub(rf"(?!\n){_CONTROLS}", lambda found: f"\\u{ord(found[0]):04x}", written)


def write_jsonl(batches: Batches, file: IO[bytes]) -> None:
    """Plain ASCII, which any terminal and any line reader takes as it is."""
    for rows in batches:
        file.write("".join(map(_json_line, rows)).encode())
        file.flush()


def _json_line(row: Row) -> str:
    # Three times as fast as building a dict for `json.dumps`.
    file, line, start, end, kind, value, status, reason, origin = row[:9]
    session, message_id, timestamp, role, tool, canvas = row[9:]
    return (
        f'{{"file":{_quote(file)},"line":{line},'
        f'"byte_start":{"null" if start is None else start},'
        f'"byte_end":{"null" if end is None else end},"kind":{_quote(kind)},'
        f'"value":{"null" if value is None else _quote(value)},"status":"{status}",'
        f'"reason":{"null" if reason is None else _quote(reason)},"origin":"{origin}",'
        f'"session":{"null" if session is None else _quote(session)},'
        f'"message_id":{"null" if message_id is None else _quote(message_id)},'
        f'"timestamp":{"null" if timestamp is None else _quote(timestamp)},'
        f'"role":{"null" if role is None else _quote(role)},'
        f'"tool":{"null" if tool is None else _quote(tool)},'
        f'"canvas":{"null" if canvas is None else _compact(canvas)}}}\n'
    )


def _compact(block: dict[str, Any]) -> str:
    return json.dumps(block, separators=(",", ":"))


def write_csv(batches: Batches, file: IO[bytes]) -> None:
    import csv

    file.write(",".join(FIELDS).encode() + b"\r\n")
    for rows in batches:
        text = io.StringIO()
        csv.writer(text).writerows([map(_cell, row) for row in rows])
        file.write(text.getvalue().encode())
        file.flush()


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    if isinstance(value, str):
        return ("'" if re.match(_FORMULA, value) else "") + printable(value)
    return _compact(value) if isinstance(value, dict) else value


def write_parquet(batches: Batches, file: IO[bytes]) -> None:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise ImportError(missing_extra("Parquet", "parquet")) from None

    types = dict.fromkeys(FIELDS, pyarrow.string())
    types |= dict.fromkeys(("line", "byte_start", "byte_end"), pyarrow.int64())
    as_text = pyarrow.schema(types)
    schema = pyarrow.schema(types | {"timestamp": pyarrow.timestamp("ms", tz="UTC")})
    with ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in _row_groups(batches):
            columns = [
                [_encodable(value) for value in column] for column in zip(*rows, strict=True)
            ]
            writer.write_table(pyarrow.table(columns, schema=as_text).cast(schema))


def _row_groups(batches: Batches) -> Iterable[list[Row]]:
    group: list[Row] = []
    characters = 0
    for rows in batches:
        group += rows
        characters += sum(len(row[VALUE] or "") for row in rows)
        if len(group) >= _ROW_GROUP or characters >= _ROW_GROUP_CHARACTERS:
            yield group
            group, characters = [], 0
    if group:
        yield group


def _encodable(value: object) -> object:
    """Parquet's strings are UTF-8, which has no lone surrogates."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    return _compact(value) if isinstance(value, dict) else value
