"""The closing tables, in Markdown."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple


class Target(NamedTuple):
    """A figure and its bound. `value` is `None` when a peer was absent."""

    label: str
    against: str
    value: float | None
    must: float
    goal: float | None = None
    at_most: bool = False
    unit: str = "×"

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "peer absent"
        if self.value > self.must if self.at_most else self.value < self.must:
            return "MISSED"
        if self.goal and (self.value <= self.goal if self.at_most else self.value >= self.goal):
            return "goal"
        return "reached"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def targets(notes: Sequence[Mapping[str, Any]]) -> list[Target]:
    """One for each label. Of the benchmarks that share a bound, the worst stands for all."""
    worst: dict[str, Target] = {}
    for note in notes:
        for target in (Target(**fields) for fields in note["targets"]):
            if target.label not in worst or target.value > worst[target.label].value:
                worst[target.label] = target
    return list(worst.values())


def closing_lines(notes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Every table of figures, then the targets. `notes` holds each benchmark's `extra_info`."""
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for note in notes:
        for table, row, column, value in note["cells"]:
            tables[table][row].setdefault(column, number(value))
    for target in targets(notes):
        tables["Targets"][target.label] = {
            "against": target.against,
            "measured": "" if target.value is None else number(target.value) + target.unit,
            "must reach": f"{'≤' if target.at_most else '≥'} {number(target.must)}{target.unit}",
            "goal": f"{number(target.goal)}{target.unit}" if target.goal else "",
            "verdict": target.verdict,
        }
    for title, rows in tables.items():
        yield from _table(title, rows)


def _table(title: str, rows: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    grid = [[title, *columns]]
    grid += [[row, *(cells.get(column, "") for column in columns)] for row, cells in rows.items()]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    yield ""
    for line in grid:
        yield f"| {' | '.join(map(str.ljust, line, widths))} |"
