"""A message that may carry directives, whatever format and shape it came in."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from richscan._archive.entries import Entry, JsonPath, Raw, positions_in_string

Place = tuple[int, int | None] | None

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# As seconds this is the year 5138; as milliseconds, 1973.
_FIRST_MILLISECONDS = 1e11


class Message:
    """`body` is the JSON object at `path` in `entry`, and `parts` are its texts with their paths.

    A tool's result has the tool's name, or else the ID of a call that an earlier piece may have.
    """

    __slots__ = ("entry", "path", "body", "parts", "role", "id", "time", "session", "tool", "call")

    def __init__(
        self,
        entry: Entry,
        path: JsonPath,
        body: dict[str, Any],
        parts: list[tuple[str, JsonPath]],
        role: str,
        id: object = None,
        time: object = None,
        session: object = None,
    ) -> None:
        self.entry = entry
        self.path = path
        self.body = body
        self.parts = parts
        self.role = role
        self.id = id
        self.time = time
        self.session = session
        self.tool: str | None = None
        self.call: str | None = None

    def text(self) -> str | Raw:
        parts = self.parts
        return parts[0][0] if len(parts) == 1 else "\n".join([text for text, _ in parts])

    def locate(self, spans: list[tuple[int, int]]) -> Sequence[Place]:
        """Rising spans of `text()` as spans of `entry.raw`. One that leaves its part has no end."""
        if self.entry.offset is None:
            return [None] * len(spans)
        raw = self.entry.raw
        if len(spans) == 1 == len(self.parts):  # The usual case, without the bookkeeping.
            first, last = positions_in_string(raw, self.entry.position(self.parts[0][1]), spans[0])
            return [(first, last)]
        places: list[Place] = []
        base = taken = 0
        for text, path in self.parts:
            limit = base + len(text)
            indices: list[int] = []
            while taken < len(spans) and spans[taken][0] <= limit:
                start, end = spans[taken]
                indices += (start - base, min(end, limit) - base)
                taken += 1
            if indices:
                found = iter(positions_in_string(raw, self.entry.position(path), indices))
                for start in found:
                    end = next(found)
                    places.append((start, end if spans[len(places)][1] <= limit else None))
            base = limit + 1
        return places


class PlainMessage(Message):
    """Text that stands in the file as it is, and is scanned as bytes."""

    __slots__ = ("continues",)

    def __init__(self, entry: Entry, continues: bool) -> None:
        super().__init__(entry, (), {}, [], "assistant")
        self.continues = continues

    def text(self) -> Raw:
        return self.entry.raw

    def locate(self, spans: list[tuple[int, int]]) -> Sequence[Place]:
        return spans


def as_str(text: str | Raw) -> str:
    return text if isinstance(text, str) else text.decode(errors="replace")


def label(value: object) -> str | None:
    """An ID as text. Some stores number theirs."""
    return value if isinstance(value, str) else str(value) if type(value) is int else None


def utc(value: object) -> str | None:
    """A time as `2026-03-01T10:00:05.000Z`, from ISO 8601 or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            moment = datetime.fromisoformat(value)
            if len(value) == 24 and value[10::3] == "T::." + value[22] and value[23] == "Z":
                return value
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            number = float(value)
            scale = 1 if number >= _FIRST_MILLISECONDS else 1000
            moment = _EPOCH + timedelta(milliseconds=number * scale)
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
