"""Where a table's header is, and which of its columns hold a message or a conversation."""

import re
from collections.abc import Sequence
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason

# A title and some notes may stand above the header, which lies within both limits.
HEADER_LINES, HEADER_BYTES = 20, 64 << 10
LONGEST_CELL = 256 << 20
_DELIMITERS = ",;\t|"
# A reply may show a table in Markdown's own way, or in a fence below its first words.
_MARKDOWN = r" *(?:```|~~~|\|? *:?-+:? *\|[-:| ]*\s*\Z)"
_LIST_OF_OBJECTS = r"\[\s*[{\]]"
# An entry's field, and the names of the columns that fill it, best first.
_MESSAGE = {"role": ("role",), "content": ("content",)}
_CONVERSATIONS = {"messages": ("messages", "conversation"), "conversations": ("conversations",)}
_OF_EITHER = {
    "id": ("message_id", "id"),
    "session_id": ("session_id", "conversation_id", "session"),
    "timestamp": ("timestamp", "created_at", "time"),
    "model": ("model",),
}
_OF_A_MESSAGE = {
    "name": ("tool_name", "name"),
    "tool_call_id": ("tool_call_id",),
    "tool_calls": ("tool_calls",),
}


class TableRow(NamedTuple):
    line: int
    cells: dict[str, Any]


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    fields: dict[str, int]


class NoMessages(BadInput):
    def __init__(self) -> None:
        super().__init__(
            ProblemReason.UNKNOWN_SHAPE,
            "The table needs the columns `role` and `content`, or `messages`.",
        )


def _own_csv() -> Any:
    """`csv.field_size_limit` would change the caller's limit. Each copy of its core has its own."""
    spec: Any = find_spec("_csv")
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(LONGEST_CELL)
    return module


csv = _own_csv()


def find_header(head: bytes) -> Header | None:
    """Of several, the one with the most columns known. A title may well read `Messages`."""
    headers = [
        Header(number, delimiter, cells, fields)
        for number, line in enumerate(_lines(head)[:HEADER_LINES], 1)
        for delimiter in _DELIMITERS
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        if (fields := fields_in(cells))
    ]
    return max(
        headers,
        key=lambda h: (len(h.fields), sum(map(bool, h.cells)), len(h.cells)),
        default=None,
    )


def opens_table(head: bytes) -> bool:
    """Whether these first bytes are a table of messages, and no reply that has such a line."""
    header, lines = find_header(head), _lines(head)
    if header is None or any(re.match(_MARKDOWN, line) for line in lines[1 : header.line + 1]):
        return False
    return len(header.fields) > 1 or bool(
        re.search(_LIST_OF_OBJECTS, "".join(lines[header.line :]))
    )


def _lines(head: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "surrogateescape") for line in head.splitlines()]


def fields_in(header: Sequence[str]) -> dict[str, int]:
    """Each field's column. Empty if the table has no messages."""
    names = [name.strip().lower().replace(" ", "_") for name in header]

    def find(fields: dict[str, tuple[str, ...]] | dict[str, tuple[str]]) -> dict[str, int]:
        return {
            field: names.index(name)
            for field, choices in fields.items()
            for name in reversed(choices)
            if name in names
        }

    if len(found := find(_MESSAGE)) == len(_MESSAGE):
        if names.count("role") + names.count("content") > len(_MESSAGE):
            raise BadInput(
                ProblemReason.UNKNOWN_SHAPE, "Two columns are both named `role` or `content`."
            )
        return found | find(_OF_EITHER) | find(_OF_A_MESSAGE)
    found = find(_CONVERSATIONS)
    return found and found | find(_OF_EITHER)
