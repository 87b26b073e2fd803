"""Counts of records, by one key or by several together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from json import loads

from ada_url import URL

from richscan._archive.output.writers import Slice

Group = tuple[str | None, ...]


def _host(kind: str, value: str, canvas: str | None) -> str | None:
    url = loads(canvas)["preview"]["url"] if canvas else value
    if kind not in ("media", "embed") or "://" not in url:
        return None
    try:
        return URL(url).hostname or None
    except ValueError:
        return None


def _values(key: str, part: Slice) -> list[str | None]:
    if key == "host":
        return [_host(*row) for row in part.rows(("kind", "value", "canvas"))]
    if key == "day":
        return [time and time[:10] for (time,) in part.rows(("timestamp",))]
    return [value for (value,) in part.rows((key,))]


def count(
    parts: Iterable[Slice], groupings: list[tuple[str, ...]]
) -> tuple[int, list[list[tuple[Group, int]]]]:
    """The total, and each grouping's counts: days in their order, all else with the most first."""
    counters: list[Counter[Group]] = [Counter() for _ in groupings]
    total = 0
    for part in parts:
        total += part.stop - part.first
        for keys, counter in zip(groupings, counters, strict=True):
            counter.update(zip(*(_values(key, part) for key in keys), strict=True))
    return total, list(map(_in_order, groupings, counters))


def _in_order(keys: tuple[str, ...], counter: Counter[Group]) -> list[tuple[Group, int]]:
    def rank(item: tuple[Group, int]) -> tuple[str, int, list[str]]:
        group, number = item
        names = [name or "~" for name in group]
        return names[0] if keys[0] == "day" else "", -number, names

    return sorted(counter.items(), key=rank)
