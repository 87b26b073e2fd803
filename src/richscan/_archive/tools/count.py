"""Counts of records or of replies, by one key or by several together."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import Any

from ada_url import URL

from richscan._archive.output.writers import Slice
from richscan._model.results import Reason

Group = tuple[Any, ...]
# For a field's name, its value in each of some rows.
Column = Callable[[str], list[Any]]

_ROWS_AT_ONCE = 4096


def count(records: Iterable[Any], by: str | Sequence[str]) -> dict[Any, int]:
    """How many of these records or replies have each value of `by`, or each tuple of values.

    Days come in their order. For any other key, the largest count is first.

    Args:
        records: What `scan_archive` or `read_replies` gives.
        by: A key or several: the name of a field, `"day"` (UTC) or `"host"`. A row whose field is
            a list, such as `markup`, counts under each of the list's items.
    """
    keys = (by,) if isinstance(by, str) else tuple(by)
    if not keys:
        raise ValueError("by must name a key")
    counter, rows = Counter[Group](), iter(records)
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        for groups in _groups(keys, partial(_attributes, some)):
            counter.update(groups)
    return {g[0] if isinstance(by, str) else g: number for g, number in _in_order(keys, counter)}


def count_slices(
    parts: Iterable[Slice], groupings: Sequence[tuple[str, ...]]
) -> tuple[int, list[list[tuple[Group, int]]]]:
    """The total and each grouping's counts, in one pass and with no object for each record."""
    counters, total = [Counter[Group]() for _ in groupings], 0
    for part in parts:
        total += part.stop - part.first
        for keys, counter in zip(groupings, counters, strict=True):
            counter.update(zip(*(_values(key, part.column) for key in keys), strict=True))
    return total, list(map(_in_order, groupings, counters))


@dataclass(slots=True)
class ReplyCounts:
    """How many replies there were, and how many of them had each fault."""

    replies: int = 0
    reasoning: int = 0
    markup: int = 0
    no_answer: int = 0
    leaked_call: int = 0
    # Only where a mirror tells what the user got.
    mirrored: int = 0
    leaked: int = 0


class ReplyTally:
    """Sums `ReplyCounts` by some keys. The replies must have been read with their reasoning."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        self._keys, self.total = keys, 0
        self._counts: defaultdict[Group, ReplyCounts] = defaultdict(ReplyCounts)

    def add(self, part: Slice) -> None:
        self.total += part.stop - part.first
        facts = map(part.column, ("reasoning", "markup", "rejected", "tool_calls", "leaked"))
        rows = zip(_groups(self._keys, part.column), *facts, strict=True)
        for groups, reasoning, markup, rejected, tool_calls, leaked in rows:
            for counts in map(self._counts.__getitem__, groups):
                counts.replies += 1
                counts.reasoning += bool(reasoning)
                counts.markup += bool(markup)
                counts.no_answer += Reason.NO_ANSWER in rejected
                counts.leaked_call += bool(tool_calls)
                counts.mirrored += leaked is not None
                counts.leaked += bool(leaked)

    def items(self) -> list[tuple[Group, ReplyCounts]]:
        totals = {group: counts.replies for group, counts in self._counts.items()}
        return [(group, self._counts[group]) for group, _ in _in_order(self._keys, totals)]


def _attributes(rows: list[Any], field: str) -> list[Any]:
    try:
        return [getattr(row, field) for row in rows]
    except AttributeError:
        raise ValueError(f"a {type(rows[0]).__name__} has no {field!r} to count by") from None


def _groups(keys: tuple[str, ...], column: Column) -> Iterable[Iterable[Group]]:
    """For each row, the groups in which it counts."""
    for values in zip(*(_values(key, column) for key in keys), strict=True):
        yield product(*({*v} or [None] if isinstance(v, list | tuple) else [v] for v in values))


def _values(key: str, column: Column) -> list[Any]:
    if key == "host":
        return list(map(_host, column("kind"), column("value"), column("canvas")))
    if key == "day":
        return [time and time[:10] for time in column("timestamp")]
    return column(key)


def _host(kind: str, value: str, canvas: dict[str, Any] | None) -> str | None:
    url = canvas["preview"]["url"] if canvas else value
    if kind not in ("media", "embed") or "://" not in url:
        return None
    try:
        return URL(url).hostname or None
    except ValueError:
        return None


def _in_order(keys: tuple[str, ...], counts: dict[Group, int]) -> list[tuple[Group, int]]:
    def rank(item: tuple[Group, int]) -> tuple[str, int, list[str]]:
        group, number = item
        names = ["~" if name is None else str(name) for name in group]
        return names[0] if keys[0] == "day" else "", -number, names

    return sorted(counts.items(), key=rank)
