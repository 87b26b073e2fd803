"""A time in a table's cell, which a spreadsheet rewrites in its user's own way."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, islice, repeat

from richscan._archive.inputs.header import TableRow
from richscan._archive.problems import BadInput
from richscan._model.statuses import ProblemReason

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
# A spreadsheet counts days. As seconds, these would all lie in the first two days of 1970.
_SERIAL_DAYS = (25_569, 100_000)
_DAY_ZERO = datetime(1899, 12, 30)
_CLOCK = re.compile(r"(?i)[ ,]+(\d+:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)?\Z")
_DAY_FORMS = (
    *("%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_ORDERS = frozenset(("%d/%m", "%m/%d"))
_EITHER_ORDER = re.compile(r"\d\d?[/-]\d\d?[/-]")
# These many rows decide whether the day or the month comes first, unless they are very long.
_DECIDING_ROWS, _DECIDING_BYTES = 1000, 32 << 20
_UNCLEAR = "Times such as {!r} are unclear, and are left out. Write them as 2026-03-01 10:00."


def with_times(rows: Iterator[TableRow | BadInput]) -> Iterator[TableRow | BadInput]:
    """The rows with their times in a form that the extractor reads."""
    warned = False
    for row, orders in _with_orders(rows):
        if isinstance(row, TableRow) and (cell := _time_in(row)):
            time = _read_time(cell, orders)
            row.cells["timestamp"] = time = _read_time(cell, _ORDERS) if time is None else time
            if time is None and not warned:
                warned = True
                yield BadInput(ProblemReason.NOT_READ, _UNCLEAR.format(cell[:40]), row.line)
        yield row


def _with_orders(
    rows: Iterator[TableRow | BadInput],
) -> Iterator[tuple[TableRow | BadInput, frozenset[str]]]:
    """Each row, and the orders that fit all the first rows. From one in doubt on, those wait."""
    orders, size = _ORDERS, 0
    held: list[TableRow | BadInput] = []
    try:
        for row in islice(rows, _DECIDING_ROWS):
            cell = _time_in(row) if isinstance(row, TableRow) else ""
            if _EITHER_ORDER.match(cell):
                orders &= {o for o in _ORDERS if _read_time(cell, frozenset([o]))} or _ORDERS
            elif not held:
                yield row, orders
                continue
            held.append(row)
            if (size := size + len(repr(row))) > _DECIDING_BYTES:
                break
    except Exception:  # What came before a failure counts.
        yield from zip(held, repeat(orders))
        raise
    yield from zip(chain(held, rows), repeat(orders))


def _time_in(row: TableRow) -> str:
    return cell.strip() if isinstance(cell := row.cells.get("timestamp"), str) else ""


def _read_time(cell: str, orders: frozenset[str]) -> str | float | None:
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
        if day := _read_day(date, orders):
            return (day + clock).isoformat()
    return None


@lru_cache(maxsize=1024)
def _read_day(text: str, orders: frozenset[str]) -> datetime | None:
    readings = set()
    if _EITHER_ORDER.match(text):
        text = text.replace("-", "/")
    for form in (*_DAY_FORMS, *(f"{order}/%{year}" for order in orders for year in "Yy")):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form))
    return readings.pop() if len(readings) == 1 else None
