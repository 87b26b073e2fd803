"""Joins the results of a file that several workers read in pieces.

A worker that starts in mid-file knows neither its line number nor what the file's header said, such
as the session. Both are filled in here, as the pieces' batches pass in order.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from richscan._archive.engine.job import Batch, Event, UnknownEntries, Version
from richscan._archive.problems import DESCRIBE
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason


def join_pieces(batches: Iterable[Batch]) -> Iterator[Batch]:
    seam = _Seam()
    for batch in batches:
        if batch.split_file is not None:
            batch = seam.join(batch, batch.split_file)
            if batch.open_file is None:
                seam = _Seam()
        batch.problems += map(_warning, batch.unknown)
        yield batch


def _warning(unknown: UnknownEntries) -> Problem:
    kind, file, line, count = unknown
    if kind == "strays":
        subject = "This entry holds" if count == 1 else f"{count:,} entries from here on hold"
        message = f"{subject} what looks like a message or a directive, in no known shape."
    else:
        subject = "message gives no" if count == 1 else f"{count:,} messages give no"
        message = (
            f"The assistant's {subject} text, reasoning or call. Either the model wrote nothing,"
            " or the text is in no known shape."
        )
    return Problem(file, line, ProblemReason.UNKNOWN_ENTRIES, f"{message} {DESCRIBE}")


class _Seam:
    def __init__(self) -> None:
        self._lines = 0
        self._remembered: dict[str, str] = {}
        self._version: Version | None = None
        self._changed = False
        self._unknown: dict[str, UnknownEntries] = {}
        self._understood = False
        self._reported: set[Problem] = set()

    def join(self, batch: Batch, name: str) -> Batch:
        if self._changed or self._has_changed(batch):
            return self._without_results(batch, name)
        if self._lines:
            batch.records.shift_lines(self._lines)
            batch.rows = [replace(row, line=row.line + self._lines) for row in batch.rows]
        for field, value in self._remembered.items():
            batch.records.fill(field, value)
        if self._lines:
            batch.events = list(map(self._joined_event, batch.events))
            batch.rewritable = list(map(self._joined_event, batch.rewritable))
        batch.problems = list(self._moved(batch.problems))
        batch.unknown = self._summed_unknown(batch)
        self._lines += batch.line_feeds
        self._remembered |= batch.remembered
        return batch

    def _joined_event(self, event: Event) -> Event:
        known = {
            field: value
            for field, value in self._remembered.items()
            if field in Event._fields and getattr(event, field) is None
        }
        return event._replace(line=event.line + self._lines, **known)

    def _summed_unknown(self, batch: Batch) -> list[UnknownEntries]:
        """The sums over all pieces, once the file has ended."""
        self._understood |= batch.understood
        for item in batch.unknown:
            first = self._unknown.get(item.kind) or item._replace(
                line=item.line + self._lines, entries=0
            )
            self._unknown[item.kind] = first._replace(entries=first.entries + item.entries)
        if batch.open_file is not None:
            return []
        kinds = ("strays",) if self._understood else ("strays", "empties")
        return [self._unknown[kind] for kind in kinds if kind in self._unknown]

    def _has_changed(self, batch: Batch) -> bool:
        earlier, self._version = self._version, batch.version or self._version
        replaced = any(problem.reason == ProblemReason.CHANGED for problem in batch.problems)
        return replaced or bool(earlier and batch.version and not batch.version.follows(earlier))

    def _without_results(self, batch: Batch, name: str) -> Batch:
        """Once the file has changed, later pieces give nothing, so two versions never mix."""
        empty = Batch(size=batch.size, open_file=batch.open_file)
        if not self._changed:
            message = "The file was replaced or rewritten while it was read. Scan it again."
            empty.problems.append(Problem(name, None, ProblemReason.CHANGED, message))
        self._changed = True
        return empty

    def _moved(self, problems: list[Problem]) -> Iterator[Problem]:
        for problem in problems:
            if problem.line is not None:
                yield replace(problem, line=problem.line + self._lines)
            elif problem not in self._reported:  # Each piece of a file that has gone says so.
                self._reported.add(problem)
                yield problem
