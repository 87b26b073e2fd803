"""One page on an archive's replies and sends, with none of its conversations' text."""

import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from copy import copy
from datetime import date
from textwrap import shorten
from typing import IO

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.job import Batch, Executor
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.inputs.discover import Inputs, Paths, is_fsspec_url
from richscan._archive.output.html import Bar, Section, caveats, counts_section, write_html
from richscan._archive.output.result import ResultFile, ResultKept
from richscan._archive.output.writers import Slice, counted, slices
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.count import ReplyTally
from richscan._model.arguments import switch
from richscan._model.records import Problem
from richscan._model.statuses import Outcome
from richscan._policy.policy import DEFAULT_POLICY, Policy

_FAULTS = (
    ("Replies that held markup: reasoning, tool calls or special tokens", "markup", "replies"),
    ("Replies that held reasoning", "reasoning", "replies"),
    ("Replies whose hidden text reached the user", "leaked", "mirrored"),
    ("Replies with no answer, only reasoning or a tool call", "no_answer", "replies"),
)
_MIRRORED = "Of the replies for which the store has a record of what was delivered."
_NO_MIRROR = "This is not known: the store has no record of what was delivered."
_SEND_FIELDS = ("timestamp", "reason", "outcome", "error")
# An error may name a file or quote a message. Without those, equal causes also count together.
_PARTICULARS = re.compile(
    r"""(?<!\w)(["'`]).*?\1(?!\w)|\S*[/\\](?:[^:]*\.[A-Za-z]\w{1,4}\b)?\S*"""
    r"|\S+\.[A-Za-z]\w{1,4}\b|\d{5,}"
)
_IN_JSON = re.compile(r'"(?:error|message)"\s*:\s*"([^"]+)')
_UNRECORDED = "not recorded by the store"
_LONGEST_CAUSE = 120
_MOST_MODELS = 12


def report_archive(
    paths: Paths,
    output: str | os.PathLike[str],
    *,
    policy: Policy = DEFAULT_POLICY,
    force: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    since: str | date | None = None,
    until: str | date | None = None,
) -> None:
    """Write the page to `output`. The keywords are those of `scan_archive`."""
    require_workers(jobs, on_problem)
    report, inputs = Report(policy, shapes, since, until), inputs_for(paths, exclude, copies=True)
    result = ResultFile(os.fsdecode(output), inputs, switch("force", force))

    def results() -> Results:
        yield from report.read(inputs, jobs, executor)
        with suppress(ResultKept), result.open(lambda: report.gave_only_errors) as file:
            report.write(file)

    deque(raising_problems(results(), on_problem), maxlen=0)


class Report:
    def __init__(
        self,
        policy: Policy,
        shapes: Iterable[Shape],
        since: str | date | None,
        until: str | date | None,
    ) -> None:
        shapes = list(shapes)
        self._readings = (
            (
                job_for(policy, None, shapes, replies=True, reasoning=True),
                Choice(unique=True, since=since, until=until),
                self._add_replies,
            ),
            (
                job_for(policy, None, shapes, tool_calls=True),
                Choice(kinds=["media"], unique=True, since=since, until=until),
                self._add_sends,
            ),
        )
        self._by_day, self._by_model = ReplyTally(("day",)), ReplyTally(("model",))
        self._sends, self._outcomes, self._causes = (Counter[str | None]() for _ in range(3))
        self._problems: set[Problem] = set()
        self._files = 0

    @property
    def title(self) -> str:
        return f"{counted(self._by_day.total, 'reply')} and {counted(self._sends.total(), 'send')}"

    @property
    def gave_only_errors(self) -> bool:
        lost = any(problem.line is None and not problem.warning for problem in self._problems)
        return lost and not (self._sends or self._by_day.total)

    def read(self, inputs: Inputs, jobs: int | None, executor: Executor | None) -> Results:
        """Its batches have each problem once, and no rows."""
        for file in inputs.files:
            if not (file.identity or is_fsspec_url(file.location)):
                raise OSError(f"{file.name}: a report reads its input twice; save it in a file")
        self._files = len(inputs.files)
        for is_second, (job, choice, add) in enumerate(self._readings):
            some = copy(inputs)
            some.left_out = [] if is_second else inputs.left_out
            with closing(run(some, job, choice, jobs, executor)) as batches:
                for batch in batches:
                    for part in slices([batch]):
                        add(part)
                    new = [item for item in batch.problems if item not in self._problems]
                    self._problems.update(new)
                    yield Batch(problems=new, size=0 if is_second else batch.size)

    def write(self, file: IO[bytes]) -> None:
        causes, outcomes = (
            [((name,), number) for name, number in counter.most_common()]
            for counter in (self._causes, self._outcomes)
        )
        open_ends = self._outcomes[_UNRECORDED] + self._outcomes[Outcome.UNKNOWN]
        doubt = f"The outcome of {counted(open_ends, 'send')} is not known: more may have failed."
        sections = [
            counts_section("Sends by outcome", ("outcome", "sends"), outcomes),
            counts_section(
                "Failed and refused sends", ("cause", "sends"), causes, doubt * bool(open_ends)
            ),
            *(self._by_model_section(*fault) for fault in _FAULTS),
            self._by_day_section(),
        ]
        days = sorted(filter(None, {*self._sends, *(day for (day,), _ in self._by_day.items())}))
        period = f", from {days[0]} to {days[-1]}" if days else ""
        errors = sum(not problem.warning for problem in self._problems)
        source = f"In {counted(self._files, 'file')}{period}"
        write_html(self.title, source, caveats(errors), sections, file)

    def _add_replies(self, part: Slice) -> None:
        self._by_day.add(part)
        self._by_model.add(part)

    def _add_sends(self, part: Slice) -> None:
        for time, reason, outcome, error in part.rows(_SEND_FIELDS):
            self._sends[time and time[:10]] += 1
            self._outcomes[outcome or ("refused" if reason else _UNRECORDED)] += 1
            if outcome == Outcome.FAILED:
                self._causes[_cause(error or "")] += 1
            elif reason and not outcome:
                self._causes[f"Refused by the policy: {reason}"] += 1

    def _by_model_section(self, title: str, fault: str, among: str) -> Section:
        shares = [
            (group[0], getattr(counts, fault), total)
            for group, counts in self._by_model.items()
            if (total := getattr(counts, among))
        ]
        shares.sort(key=lambda row: -row[1])
        if rest := shares[_MOST_MODELS:]:
            sums = sum(row[1] for row in rest), sum(row[2] for row in rest)
            shares[_MOST_MODELS:] = [(counted(len(rest), "other model"), *sums)]
        rows = [
            ((model or "unknown",), [Bar(f"{number:,} of {total:,}", number / total)])
            for model, number, total in shares
        ]
        note = "" if among == "replies" else _MIRRORED if rows else _NO_MIRROR
        return Section(title, ("model", "replies"), rows, note)

    def _by_day_section(self) -> Section:
        replies = Counter({day: counts.replies for (day,), counts in self._by_day.items()})
        columns = [(some, max(some.values(), default=1)) for some in (replies, self._sends)]
        rows = [
            (
                (day or "undated",),
                [Bar(f"{some[day]:,}", some[day] / most) for some, most in columns],
            )
            for day in sorted(replies + self._sends, key=lambda day: day or "~")
        ]
        return Section("By day", ("day (UTC)", "replies", "sends"), rows)


def _cause(error: str) -> str:
    said = found[1] if (found := _IN_JSON.search(error)) else error.partition("\n")[0]
    sentence = said[: 8 * _LONGEST_CAUSE].partition(". ")[0]
    return (
        shorten(_PARTICULARS.sub("…", sentence), _LONGEST_CAUSE, placeholder=" …") or "Not recorded"
    )
