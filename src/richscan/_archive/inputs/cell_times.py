"""A time in a table's cell, which a spreadsheet rewrites in its user's own way."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
# A spreadsheet counts days. As seconds, these would all lie in the first two days of 1970.
_SERIAL_DAYS = (25_569, 100_000)
_DAY_ZERO = datetime(1899, 12, 30)
_CLOCK = re.compile(r"(?i)[ ,]+(\d+:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)?\Z")
_DAYS = (
    *("%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%d/%m/%y", "%m/%d/%Y", "%m/%d/%y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)


def read_time(cell: str) -> str | float | None:
    """ISO 8601 or a count since 1970. `None` for what is no time, or could be two."""
    if _NUMBER.fullmatch(cell):
        number = float(cell.replace(",", "."))
        if not _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
            return number
        return (_DAY_ZERO + timedelta(seconds=round(number * 86_400))).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(cell.replace(" UTC", "Z")).isoformat()
    date, clock = cell, timedelta()
    if found := _CLOCK.search(cell[:64]):
        hours, minutes, seconds, *_ = *map(float, found[1].split(":")), 0
        if found[2]:
            hours = hours % 12 + 12 * (found[2].lower() == "pm")
        date, clock = cell[: found.start()], timedelta(0, 3600 * hours + 60 * minutes + seconds)
    with suppress(OverflowError):
        if day := _read_day(date):
            return (day + clock).isoformat()
    return None


@lru_cache(maxsize=1024)
def _read_day(text: str) -> datetime | None:
    readings = set()
    for form in _DAYS:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form))
    return readings.pop() if len(readings) == 1 else None
