"""Tables with a message or a conversation in each row. A row goes on as one line of JSON."""

import json
import re
from ast import literal_eval
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from richscan._archive.inputs.cell_times import with_times
from richscan._archive.inputs.columnar import columnar_rows
from richscan._archive.inputs.delimited import delimited_rows
from richscan._archive.inputs.header import NoMessages, TableRow
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.problems import BadInput, explained
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason

_NESTED = ("messages", "conversations", "tool_calls")
_LIST_OF_PARTS = re.compile(r"""\s*\[\s*\{\s*["'](?:type|text)["']\s*:""")


def read_table(content: Content, extractor: core.Extractor) -> Iterator[BadInput | LeftOut | None]:
    read_rows = delimited_rows if content.format == "csv" else columnar_rows
    try:
        for row in with_times(read_rows(content)):
            yield row if isinstance(row, BadInput) else _read_row(row, extractor)
    except NoMessages as error:
        # A folder may hold any table, such as the result of an earlier scan.
        yield error if content.named else LeftOut(content.name, "a table without messages")
    except Exception as error:  # Each library and file system has errors of its own.
        yield explained(error)


def _read_row(row: TableRow, extractor: core.Extractor) -> BadInput | None:
    try:
        entry = _as_json(row)
    except BadInput as error:
        return error
    extractor.value(entry, 0, len(entry), row.line, None)
    return None


def _as_json(row: TableRow) -> bytes:
    entry: dict[str, Any] = {}
    for field, cell in row.cells.items():
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)  # pandas makes floats of IDs as soon as one is missing.
        if isinstance(cell, bytes):
            cell = cell.decode(errors="replace")
        if isinstance(cell, str) and field != "content":
            cell = cell.strip() or None
        if isinstance(cell, str):
            cell = _from_text(field, cell, row.line)
        if cell is not None or field == "content":
            entry[field] = cell
    written = json.dumps(entry, ensure_ascii=False, separators=(",", ":"), default=_plain)
    return written.encode(errors="backslashreplace")


def _from_text(field: str, cell: str, line: int) -> object:
    if field in _NESTED:
        if (value := _nested(cell)) is None:
            raise BadInput(
                ProblemReason.INVALID_JSON, f"The row's {field} are no list in JSON.", line
            )
        return value
    if field == "content" and _LIST_OF_PARTS.match(cell):
        return _nested(cell) or cell
    return cell


def _nested(cell: str) -> Sequence[object] | None:
    """A list in JSON, or as Python prints it, which is how pandas writes one to CSV."""
    # NumPy parts the items by line breaks, which a printed string never has.
    for read, text in ((json.loads, cell), (literal_eval, cell.replace("}\n {", "}, {"))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = read(text)
            return value if isinstance(value, list) else None
    return None


def _plain(value: Any) -> object:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
