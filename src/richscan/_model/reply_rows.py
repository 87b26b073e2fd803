"""What `read_replies` gives."""

from dataclasses import fields
from typing import Any

from richscan._model.frozen import frozen, values_of
from richscan._model.payload import Result
from richscan._model.results import Reason


@frozen
class ReplyRow(Result):
    """One reply in an archive: where it stands, and what `parse` makes of it.

    Attributes:
        file: The transcript's path, as it was given.
        line: The line in that file, from 1. In a database, the row's position.
        session: The conversation's ID. Like the next four, `None` where the store does not say.
        message_id: The message's ID.
        timestamp: The message's time in UTC, as `2026-03-01T10:00:05.000Z`.
        model: The model that wrote the reply.
        channel: The chat service that it went to, such as `telegram`.
        text: The visible text, without directives and markup.
        silent: Whether the reply was only a silence token, such as `NO_REPLY`.
        media: The sources of the attachments that the policy did not refuse.
        rejected: The reason for each rejection.
        markup: The names of the elements and families that were removed.
        leaked: Whether hidden text reached the user. `None` unless the store has a mirror of this
            reply: its copy of what was delivered.
        reasoning: What was taken out as reasoning. `None` unless it was asked for.
        tool_calls: The tool's name for each call that the model wrote as text, or `"?"` where the
            text does not show the name.
    """

    file: str
    line: int
    session: str | None
    message_id: str | None
    timestamp: str | None
    model: str | None
    channel: str | None
    text: str
    silent: bool
    media: tuple[str, ...]
    rejected: tuple[Reason, ...]
    markup: tuple[str, ...]
    leaked: bool | None
    reasoning: str | None
    tool_calls: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as a line of `richscan replies` has them."""
        values = values_of(self)
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


REPLY_FIELDS = tuple(field.name for field in fields(ReplyRow))
REPLY_LISTS = ("media", "markup", "rejected", "tool_calls")
UNKNOWN_TOOL = "?"
