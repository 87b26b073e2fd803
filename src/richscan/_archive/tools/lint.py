"""`lint` for the messages in an archive: each finding with its place in the file."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.job import Batch, Event, Executor, Job
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import Results, run
from richscan._archive.inputs.discover import Inputs, Paths
from richscan._archive.inputs.document import Place
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.words import only_marked
from richscan._core.backend import core
from richscan._grammar.tags import TAGS
from richscan._messages.lint import Finding, lint
from richscan._model.frozen import frozen
from richscan._model.payload import Result
from richscan._model.records import Problem
from richscan._policy.policy import DEFAULT_POLICY, Policy

# How much of the message's line is kept on each side of a finding.
_CONTEXT = 200
_NOTHING_SHOWN = ("no_answer", "all_reasoning")
_SHOWN = (
    "The message has no answer, and the store's mirror shows that its hidden text reached the user."
    " Close the reasoning before the answer, and have the gateway remove it."
)


@frozen
class PlacedFinding(Result):
    """`found` is the start of what is meant, between `before` and `after` on the message's line."""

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
) -> Iterator[PlacedFinding]:
    """`lint` for each of the assistant's messages, lazily. The arguments are `scan_archive`'s."""
    require_workers(jobs, on_problem)
    job = job_for(policy, None, shapes)
    inputs = inputs_for(paths, exclude)
    batches = raising_problems(lint_files(inputs, job, jobs, executor), on_problem)
    return (finding for batch in batches for finding in batch.rows)


def lint_files(inputs: Inputs, job: Job, jobs: int | None, executor: Executor | None) -> Results:
    """Batches whose rows are `PlacedFinding`s."""
    # Most replies with a directive have only the commonest tag.
    job = only_marked(replace(job, replies=True, harmless=TAGS[0].example))
    with closing(run(inputs, job, None, jobs, executor, _Linter)) as batches:
        for batch in batches:
            if any(finding.reason in _NOTHING_SHOWN for finding in batch.rows):
                batch.rows = list(_by_mirrors(batch))
            batch.records = core.Columns()
            yield batch


def _by_mirrors(batch: Batch) -> Iterator[PlacedFinding]:
    """A finding is of the last reply that starts on its line or before."""
    replies: dict[str, list[tuple[int, bool]]] = {}
    for file, line, leaked in batch.records.rows(("file", "line", "leaked"), 0, len(batch.records)):
        replies.setdefault(file, []).append((line, leaked == "true"))
    for finding in batch.rows:
        some = replies.get(finding.file, [])
        index = bisect_right(some, (finding.line, True))
        shown = finding.reason in _NOTHING_SHOWN and index and some[index - 1][1]
        yield replace(finding, reason="reasoning_shown", message=_SHOWN) if shown else finding


class _Linter(TaskReader):
    def take_events(self, events: list[Event]) -> None:
        """Each `message` is followed by its parts."""
        self._place = Place(self.window)
        starts = [index for index, event in enumerate(events) if event.kind == "message"]
        for start, stop in pairwise([*starts, len(events)]):
            message, text = events[start], events[start].value
            if findings := text and lint(text, self.job.policy_for(message.store)):
                if (window := self.window_on(message.file, events)) is not self._place.window:
                    self._place = Place(window)
                places = self._places(message, events[start + 1 : stop], findings)
                for finding, (line, column) in zip(findings, places, strict=True):
                    self.batch.rows.append(_placed(message.file, line, column, finding, text))

    def take_text(self, name: str, text: bytes, line: int, offset: int, continues: bool) -> None:
        self.batch.rows += (
            _placed(name, line + finding.line - 1, finding.column, finding, text)
            for finding in lint(text, self.job.policy)
        )

    def _places(
        self, message: Event, parts: list[Event], findings: list[Finding]
    ) -> Iterator[tuple[int, int]]:
        base = self.window.offset
        if message.byte_start is None or not parts or message.byte_end > base + self.window.filled:
            yield from [(message.line, 1)] * len(findings)
            return
        starts = [part.value_start for part in parts]
        offsets = _byte_offsets(message.value, [finding.start for finding in findings])
        for index, inside in groupby(
            offsets, lambda offset: max(bisect_right(starts, offset) - 1, 0)
        ):
            part = parts[index]
            places = [max(offset - part.value_start, 0) for offset in inside]
            for place in core.trace(
                self.window.data, part.byte_start - base, part.byte_end - base, places
            ):
                # Going on from the last one keeps a line with many findings linear.
                if place < self._place.position:
                    self._place = Place(self.window)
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
