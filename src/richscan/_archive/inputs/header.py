"""Which columns of a table hold a message or a conversation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from richscan._archive.problems import BadInput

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


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]


class NoMessages(BadInput):
    def __init__(self) -> None:
        super().__init__(
            "unknown_shape", "The table needs the columns `role` and `content`, or `messages`."
        )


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
            raise BadInput("unknown_shape", "Two columns are both named `role` or `content`.")
        return found | find(_OF_EITHER) | find(_OF_A_MESSAGE)
    found = find(_CONVERSATIONS)
    return found and found | find(_OF_EITHER)
