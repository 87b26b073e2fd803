"""`lint` for the messages in an archive: each finding with its place in the file."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import groupby, pairwise

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.job import Batch, Event, Executor, Job
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.inputs.discover import Inputs, Paths
from richscan._archive.inputs.document import WindowPosition
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.words import only_marked
from richscan._core.backend import core
from richscan._grammar.dialect import Dialect
from richscan._grammar.tags import TAGS
from richscan._messages.lint import Finding, lint
from richscan._model.frozen import frozen
from richscan._model.payload import Result
from richscan._model.records import Problem
from richscan._model.statuses import Status
from richscan._policy.policy import DEFAULT_POLICY, Policy

# How much of the message's line is kept on each side of a finding.
_CONTEXT = 200
_SHORT = 64
_NOTHING_SHOWN = ("no_answer", "all_reasoning")
_SHOWN = (
    "The message has no answer, and the store's mirror shows that its hidden text reached the user."
    " Close the reasoning before the answer, and have the gateway remove it."
)


@frozen
class PlacedFinding(Result):
    """One of `lint`'s findings, with its place in an archive.

    Attributes:
        file: The transcript's path, as it was given.
        line: The line in that file, from 1. In a database, the row's position.
        column: The character on that line, from 1. It is 1 for a row of a database or a table.
        reason: The finding's code, such as `traversal` or `no_answer`.
        message: What is wrong, and how to mend it.
        before: What precedes `found` on its line of the message, up to 200 characters.
        found: The text that the finding is about, cut to one line and 200 characters.
        after: What follows `found` on that line, up to 200 characters.
    """

    file: str
    line: int
    column: int
    reason: str
    message: str
    before: str
    found: str
    after: str


def lint_archive(
    paths: Paths,
    *,
    policy: Policy = DEFAULT_POLICY,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    unique: bool = False,
    dialect: str | Dialect | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
) -> Iterator[PlacedFinding]:
    """`lint` for each of the assistant's messages in an archive, lazily and in a fixed order.

    Every line of a file is read, so every broken line is reported.

    Args:
        paths: One or several files, folders, globs, fsspec URLs or open files.
        policy: Decides which attachments and embeds would be refused.
        jobs: The number of threads. By default, one for each core.
        executor: A `concurrent.futures.Executor` that reads the files in place of those threads.
        on_problem: Called with each `Problem` in the input. Without it, errors raise an
            `ArchiveError` after the last finding, and warnings go to the `warnings` module.
        exclude: Globs of files and folders to leave out.
        shapes: `Shape`s that describe transcripts in a format of your own.
        unique: Lint a message once, however many backups and checkpoints hold it.
        dialect: Replaces the policy's dialect. With `"auto"`, each store is read in its own.
        since: Only messages from this day or time on. A time without a zone is UTC.
        until: Only messages up to and including this day or time.
    """
    require_workers(jobs, on_problem)
    job, choice = job_for(policy, dialect, shapes), Choice(unique=unique, since=since, until=until)
    inputs = inputs_for(paths, exclude, choice.unique)
    batches = raising_problems(lint_files(inputs, job, choice, jobs, executor), on_problem)
    return (finding for batch in batches for finding in batch.rows)


def lint_files(
    inputs: Inputs, job: Job, choice: Choice, jobs: int | None, executor: Executor | None
) -> Results:
    """Batches whose rows are `PlacedFinding`s.

    The engine filters the rows of replies. The `note` of a reply's row has the range of its
    findings in `batch.rows`, so the findings go where the reply goes.
    """
    # Most replies with a directive have only the commonest tag.
    job = only_marked(replace(job, replies=True, harmless=TAGS[0].example))
    choice.require("note")
    with closing(run(inputs, job, choice, jobs, executor, _Linter)) as batches:
        for batch in batches:
            batch.rows, batch.records = list(_chosen_findings(batch)), core.Columns()
            yield batch


def _chosen_findings(batch: Batch) -> Iterator[PlacedFinding]:
    for note, leaked in batch.records.rows(("note", "leaked"), 0, len(batch.records)):
        first, stop = map(int, note.split())
        for finding in batch.rows[first:stop]:
            shown = leaked == "true" and finding.reason in _NOTHING_SHOWN
            yield replace(finding, reason="reasoning_shown", message=_SHOWN) if shown else finding


class _Linter(TaskReader):
    def __init__(self, job: Job, plan: core.Plan) -> None:
        super().__init__(job, plan)
        # Most texts that the engine picks are one of a few silence tokens.
        self._lint_short = lru_cache(maxsize=64)(self._lint)

    def _findings(self, text: str, store: str | None) -> list[Finding]:
        return (self._lint_short if len(text) <= _SHORT else self._lint)(text, store)

    def _lint(self, text: str, store: str | None) -> list[Finding]:
        """A blank message has no row, and so no findings."""
        return lint(text, self.job.policy_for(store)) if text.strip() else []

    def take_events(self, events: list[Event]) -> None:
        """Each `message` is followed by its parts."""
        self._place = WindowPosition(self.window)
        starts = [index for index, event in enumerate(events) if event.kind == "message"]
        for start, stop in pairwise([*starts, len(events)]):
            message, text = events[start], events[start].value
            if findings := self._findings(text, message.store):
                if (window := self.window_on(message.file, events)) is not self._place.window:
                    self._place = WindowPosition(window)
                places = self._places(message, events[start + 1 : stop], findings)
                placed = [
                    _placed(message.file, line, column, finding, text)
                    for finding, (line, column) in zip(findings, places, strict=True)
                ]
                self._add_findings(message.first_record, placed)
            if text.strip() and not any(each.reason in _NOTHING_SHOWN for each in findings):
                # No mirror can change its findings, so its row need not be parsed.
                self.extractor.records.set(message.first_record, "status", Status.ACCEPTED)

    def take_text(self, name: str, text: bytes, line: int, offset: int, continues: bool) -> None:
        placed = [
            _placed(name, line + finding.line - 1, finding.column, finding, text)
            for finding in lint(text, self.job.policy)
        ]
        if placed:
            super().take_text(name, text, line, offset, continues)
            self._add_findings(len(self.extractor.records) - 1, placed)

    def _add_findings(self, reply_row: int, findings: list[PlacedFinding]) -> None:
        first = len(self.batch.rows)
        self.batch.rows += findings
        self.extractor.records.set(reply_row, "note", f"{first} {len(self.batch.rows)}")

    def _places(
        self, message: Event, parts: list[Event], findings: list[Finding]
    ) -> Iterator[tuple[int, int]]:
        base = self.window.offset
        if message.byte_start is None or not parts or message.byte_end > base + self.window.filled:
            yield from [(message.line, 1)] * len(findings)
            return
        starts = [part.start_in_text for part in parts]
        offsets = _byte_offsets(message.value, [finding.start for finding in findings])
        for index, inside in groupby(
            offsets, lambda offset: max(bisect_right(starts, offset) - 1, 0)
        ):
            part = parts[index]
            places = [max(offset - part.start_in_text, 0) for offset in inside]
            for place in core.trace(
                self.window.data, part.byte_start - base, part.byte_end - base, places
            ):
                # Going on from the last one keeps a line with many findings linear.
                if place < self._place.position:
                    self._place = WindowPosition(self.window)
                self._place.move_to(place)
                yield part.line, self._place.column + 1


def _byte_offsets(text: str, indices: list[int]) -> Iterator[int]:
    offset = passed = 0
    for index in indices:
        offset += len(text[passed:index].encode(errors="surrogatepass"))
        passed = index
        yield offset


def _placed(
    file: str, line: int, column: int, finding: Finding, text: str | bytes
) -> PlacedFinding:
    def excerpt(start: int, end: int) -> str:
        piece = text[max(start, 0) : end]
        return piece if isinstance(piece, str) else piece.decode(errors="replace")

    start, end = finding.start, min(finding.end, finding.start + _CONTEXT)
    before = excerpt(start - _CONTEXT, start).rpartition("\n")[2].lstrip("\ufeff")
    found, cut, _ = excerpt(start, end).partition("\n")
    after = "" if cut else excerpt(end, end + _CONTEXT).partition("\n")[0]
    shown = (before, found.rstrip("\r"), after.rstrip("\r"))
    return PlacedFinding(file, line, column, str(finding.reason), finding.message, *shown)
