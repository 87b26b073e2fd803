"""Counts of records, by one key or by several together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from operator import itemgetter

from richscan._archive.results import CANVAS, FIELDS, KIND, TIMESTAMP, VALUE, Row
from richscan._results import Kind

Group = tuple[str | None, ...]


def _host(row: Row) -> str | None:
    url = row[CANVAS]["preview"]["url"] if row[CANVAS] else row[VALUE]
    if row[KIND] not in (Kind.MEDIA, Kind.EMBED) or "://" not in url:
        return None
    from ada_url import URL

    try:
        return URL(url).hostname or None
    except ValueError:
        return None


KEYS: dict[str, Callable[[Row], str | None]] = {
    **{
        name: itemgetter(FIELDS.index(name))
        for name in ("kind", "status", "reason", "origin", "role", "tool", "session", "file")
    },
    "host": _host,
    "day": lambda row: row[TIMESTAMP] and row[TIMESTAMP][:10],
}


def count(
    batches: Iterable[list[Row]], groupings: list[tuple[str, ...]]
) -> tuple[int, list[list[tuple[Group, int]]]]:
    """The total, and each grouping's counts: days in their order, all else with the most first."""
    counters: list[Counter[Group]] = [Counter() for _ in groupings]
    total = 0
    for rows in batches:
        total += len(rows)
        for keys, counter in zip(groupings, counters, strict=True):
            counter.update(zip(*(map(KEYS[key], rows) for key in keys), strict=True))
    return total, list(map(_in_order, groupings, counters))


def _in_order(keys: tuple[str, ...], counter: Counter[Group]) -> list[tuple[Group, int]]:
    def rank(item: tuple[Group, int]) -> tuple[str, int, list[str]]:
        names = [name or "~" for name in item[0]]
        return names[0] if keys[0] == "day" else "", -item[1], names

    return sorted(counter.items(), key=rank)
