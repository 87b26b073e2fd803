"""What `read_replies` gives."""

from dataclasses import fields
from typing import Any

from richscan._model.frozen import frozen, values_of
from richscan._model.payload import Result
from richscan._model.results import Reason


@frozen
class ReplyRow(Result):
    """One reply in an archive: where it stands, and what `parse` makes of it."""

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

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as a line of `richscan replies` has them."""
        values = values_of(self)
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


REPLY_FIELDS = tuple(field.name for field in fields(ReplyRow))
