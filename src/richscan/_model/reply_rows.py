"""What `read_replies` gives."""

from dataclasses import dataclass, fields
from typing import Any

from richscan._model.results import Reason


@dataclass(frozen=True, slots=True)
class ReplyRow:
    """One reply in an archive: where it stands, and what `parse` makes of it."""

    __module__ = "richscan"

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
        values = {name: getattr(self, name) for name in REPLY_FIELDS}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


REPLY_FIELDS = tuple(field.name for field in fields(ReplyRow))
