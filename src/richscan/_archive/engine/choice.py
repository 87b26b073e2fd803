"""The caller's filters on a run's rows, and warnings about rows that a filter cannot decide."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from richscan._archive.engine.job import Batch
from richscan._archive.engine.times import limit
from richscan._model.arguments import strings, switch
from richscan._model.records import Problem
from richscan._model.results import Kind
from richscan._model.statuses import Outcome, ProblemReason, Status

_UNDATED = "The period leaves out {} without a time, from here on."
_NO_OUTCOME = "The store does not say what became of {}, from here on, so any may have failed."


class Choice:
    def __init__(
        self,
        *,
        kinds: Iterable[str] | None = None,
        rejected: bool = False,
        failed: bool = False,
        unique: bool = False,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> None:
        self.unique = switch("unique", unique)
        # For each field, the ranges in one of which it must lie.
        self._ranges: dict[str, list[tuple[str, str]]] = {}
        if kinds is not None:
            self._ranges["kind"] = [(Kind(kind).value,) * 2 for kind in strings("kinds", kinds)]
        if unique:
            self._ranges["status"] = [(one, one) for one in Status if one is not Status.DUPLICATE]
        if switch("rejected", rejected):
            self._ranges["status"] = [(Status.REJECTED, Status.REJECTED)]
        if since is not None or until is not None:
            first = "" if since is None else limit("since", since, False)
            last = "~" if until is None else limit("until", until, True)
            if first > last:
                raise ValueError(f"since ({first}) is later than until ({last})")
            self._ranges["timestamp"] = [(first, last)]
        if switch("failed", failed):
            self._ranges["outcome"] = [(Outcome.FAILED, Outcome.FAILED)]

    def require(self, field: str) -> None:
        """Leave out the rows in which this field is null, before any other filter counts them."""
        self._ranges = {field: [("", "~")]} | self._ranges

    def apply(self, batches: Iterable[Batch], noun: str) -> Iterator[Batch]:
        undated, no_outcome = _Tally(), _Tally()
        for batch in batches:
            records = batch.records
            for field, ranges in self._ranges.items():
                records.compact()
                if field == "timestamp":
                    times = enumerate(records.rows((field,), 0, len(records)))
                    undated.add(batch, [index for index, (time,) in times if time is None])
                elif field == "outcome":
                    rows = enumerate(records.rows(("kind", field), 0, len(records)))
                    no_outcome.add(batch, [index for index, row in rows if row in _OPEN_ENDS])
                records.keep(field, ranges)
            records.compact()
            yield batch
        problems = undated.warning(ProblemReason.UNDATED, _UNDATED, noun)
        problems += no_outcome.warning(ProblemReason.NO_OUTCOME, _NO_OUTCOME, "attachment")
        if problems:
            yield Batch(problems=problems)


_OPEN_ENDS = ((Kind.MEDIA, None), (Kind.MEDIA, Outcome.UNKNOWN))


@dataclass(slots=True)
class _Tally:
    """A count of rows, and the place of the first."""

    count: int = 0
    file: str = ""
    line: int = 0

    def add(self, batch: Batch, rows: list[int]) -> None:
        if rows and not self.count:
            [(self.file, self.line)] = batch.records.rows(("file", "line"), rows[0], rows[0] + 1)
        self.count += len(rows)

    def warning(self, reason: ProblemReason, message: str, noun: str) -> list[Problem]:
        plural = noun.removesuffix("y") + "ies" if noun.endswith("y") else noun + "s"
        counted = f"{self.count:,} {noun if self.count == 1 else plural}"
        return (
            [Problem(self.file, self.line, reason, message.format(counted))] if self.count else []
        )
