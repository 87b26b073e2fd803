"""A table of rows with the fields of `COLUMNS`."""

import json
import re
from array import array
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import accumulate, groupby
from typing import Any

from richscan._core.program import COLUMNS, JSON_FIELDS, MESSAGE_FIELDS, NUMBER_FIELDS

Fields = dict[str, Any]

_UTC = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Columns:
    """Rows are named by their index, or by a range of indices from `first` up to `stop`."""

    def __init__(self) -> None:
        self.table: list[Fields] = []
        self.messages: list[Fields] = []
        self._characters = 0

    def __len__(self) -> int:
        return len(self.table)

    def add_message(self, about: Fields) -> None:
        self.messages.append(about)
        self._characters += sum(len(value or "") for value in about.values())

    def add(self, row: Fields) -> None:
        """Add a row to the last message."""
        self.table.append({"dropped": 0} | row | {"message": len(self.messages) - 1})
        self._characters += len(row.get("value") or row.get("text") or "")

    def _holder(self, row: Fields, field: str) -> Fields:
        holder: Fields = self.messages[row["message"]] if field in MESSAGE_FIELDS else row
        return holder

    def _column(self, field: str, first: int, stop: int) -> list[Any]:
        return [self._holder(row, field).get(field) for row in self.table[first:stop]]

    def size(self) -> int:
        """Roughly its bytes."""
        return self._characters + 120 * len(self)

    def rows(self, fields: tuple[str, ...], first: int, stop: int) -> list[tuple[Any, ...]]:
        return list(zip(*(self._column(field, first, stop) for field in fields), strict=True))

    def extend(self, rows: Iterable[tuple[Any, ...]]) -> None:
        """Add rows that have all of `COLUMNS`."""
        named = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
        for _, group in groupby(named, lambda row: row["message"]):
            for index, row in enumerate(group):
                about = {field: row.pop(field) for field in MESSAGE_FIELDS}
                if index == 0:
                    self.add_message(about)
                self.add(row)

    def set(self, index: int, field: str, value: str | None) -> None:
        """A message's field changes for all of its rows."""
        self._holder(self.table[index], field)[field] = value and str(value)

    def drop(self, first: int, stop: int) -> None:
        """Mark rows. They keep their indices until `compact` takes them out."""
        for row in self.table[first:stop]:
            row["dropped"] = 1

    def compact(self) -> None:
        self.table = [row for row in self.table if not row["dropped"]]

    def keep(self, field: str, ranges: Iterable[tuple[str, str]]) -> None:
        """Drop each row whose field lies in none of these ranges, which include both ends."""
        ranges = list(ranges)
        for row, value in zip(self.table, self._column(field, 0, len(self)), strict=True):
            if value is None or not any(low <= value <= high for low, high in ranges):
                row["dropped"] = 1

    def fill(self, field: str, value: str) -> None:
        """Set the field wherever it is null."""
        for row in self.table:
            if (holder := self._holder(row, field)).get(field) is None:
                holder[field] = value

    def shift_lines(self, count: int) -> None:
        for row in self.table:
            row["line"] += count

    def _message_ranges(self) -> list[tuple[int, int]]:
        sizes = [len(list(rows)) for _, rows in groupby(self.table, lambda row: row["message"])]
        return list(zip(accumulate(sizes, initial=0), accumulate(sizes), strict=False))

    def by_message(self, fields: tuple[str, ...]) -> list[tuple[int, int, tuple[Any, ...]]]:
        """The range of each message, and these fields of its first row."""
        ranges = self._message_ranges()
        return [(first, stop, self.rows(fields, first, first + 1)[0]) for first, stop in ranges]

    def digest(self, fields: tuple[str, ...], first: int, stop: int) -> int:
        """A hash of these text fields in these rows, which holds within one process."""
        return hash(tuple(self.rows(fields, first, stop)))

    def unsettled(self) -> list[tuple[int, int]]:
        """The range of each message that has a row without a status."""
        return [
            (first, stop)
            for first, stop in self._message_ranges()
            if not all(row.get("status") or row["dropped"] for row in self.table[first:stop])
        ]

    def odd_times(self) -> list[tuple[int, str]]:
        """A row of each message whose time is not written as in a record, and that time.

        The extension converts the usual numbers in place, and lists only the other times.
        """
        times = [(at, self._column("timestamp", at, at + 1)[0]) for at, _ in self._message_ranges()]
        return [(at, time) for at, time in times if time and _milliseconds(time) is None]

    def cut(self, first: int, size: int) -> int:
        """Where the rows from `first` on have taken about this many bytes."""
        while first < len(self) and size > 0:
            row = self.table[first]
            values = (*row.values(), *self.messages[row["message"]].values())
            size -= 300 + sum(len(value) for value in values if isinstance(value, str))
            first += 1
        return first

    def json_lines(self, fields: tuple[str, ...], first: int, stop: int) -> bytes:
        """Plain ASCII. The JSON_FIELDS are JSON already."""
        lines = []
        for row in self.rows(fields, first, stop):
            members = (
                f'"{field}":{value if value and field in JSON_FIELDS else json.dumps(value)}'
                for field, value in zip(fields, row, strict=True)
            )
            lines.append(f"{{{','.join(members)}}}\n")
        return "".join(lines).encode()

    def arrow_buffers(self, field: str, first: int, stop: int) -> tuple[bytes, bytes, bytes]:
        """The validity bits, then 64-bit numbers, or 32-bit offsets and their text."""
        values = self._column(field, first, stop)
        if field == "timestamp":
            values = [value and _milliseconds(value) for value in values]
        bits = "".join("0" if value is None else "1" for value in reversed(values))
        validity = int(bits or "0", 2).to_bytes((len(values) + 7) // 8, "little")
        if field in NUMBER_FIELDS or field == "timestamp":
            return validity, array("q", [value or 0 for value in values]).tobytes(), b""
        texts = [(value or "").encode(errors="backslashreplace") for value in values]
        offsets = array("i", accumulate(map(len, texts), initial=0))
        return validity, offsets.tobytes(), b"".join(texts)


def _milliseconds(time: str) -> int | None:
    try:
        moment = datetime.fromisoformat(time) if _UTC.fullmatch(time) else None
    except ValueError:
        return None
    return None if moment is None else (moment - _EPOCH) // timedelta(milliseconds=1)
