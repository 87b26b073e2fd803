"""One page on an archive's replies and attached files, with none of its conversations' text."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from copy import copy
from datetime import date
from typing import IO

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.job import Batch, Executor
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.inputs.discover import Inputs, Paths, is_fsspec_url
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.output.html import write_html
from richscan._archive.output.result import ResultFile, ResultKept
from richscan._archive.output.writers import counted, slices
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.report_caveats import (
    on_problems,
    on_skipped,
    on_undated,
    undated_among,
)
from richscan._archive.tools.report_counts import ReportCounts
from richscan._archive.tools.report_sections import days_of, replies_by_day, sections_for
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import switch
from richscan._model.records import Problem
from richscan._policy.policy import DEFAULT_POLICY, Policy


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
    dialect: str | Dialect | None = None,
    unique: bool = True,
) -> None:
    """Write one HTML page on an archive's replies and attached files, with none of its text.

    Args:
        paths: One or several files, folders, globs or fsspec URLs. Each is read twice.
        output: The file to write.
        policy: Decides which attachments count as refused.
        force: Replace `output` even if it is not an earlier result of richscan's.
        jobs: The number of threads. By default, one for each core.
        executor: A `concurrent.futures.Executor` that reads the files in place of those threads.
        on_problem: Called with each `Problem` in the input. Without it, errors raise an
            `ArchiveError` at the end, and warnings go to the `warnings` module.
        exclude: Globs of files and folders to leave out.
        shapes: `Shape`s that describe transcripts in a format of your own.
        since: Only messages from this day or time on. A time without a zone is UTC.
        until: Only messages up to and including this day or time.
        dialect: Replaces the policy's dialect. With `"auto"`, each store is read in its own.
        unique: Count a message once, however many backups and checkpoints hold it.
    """
    require_workers(jobs, on_problem)
    report = Report(policy, shapes, since, until, dialect, unique)
    inputs = inputs_for(paths, exclude, copies=unique)
    result = ResultFile(os.fsdecode(output), inputs, switch("force", force))

    def results() -> Results:
        yield from report.read(inputs, jobs, executor)
        with suppress(ResultKept), result.open(lambda: report.gave_only_errors) as file:
            report.write(file)

    deque(raising_problems(results(), on_problem), maxlen=0)


class Report:
    """It reads the archive twice: for the replies, and then for the files that were attached."""

    def __init__(
        self,
        policy: Policy,
        shapes: Iterable[Shape],
        since: str | date | None,
        until: str | date | None,
        dialect: str | Dialect | None = None,
        unique: bool = True,
    ) -> None:
        shapes = list(shapes)
        self._counts = ReportCounts()
        self._readings = (
            (
                job_for(policy, dialect, shapes, replies=True, reasoning=True),
                Choice(unique=unique, since=since, until=until),
                self._counts.add_replies,
            ),
            (
                job_for(policy, dialect, shapes, tool_calls=True),
                Choice(kinds=["media"], unique=unique, since=since, until=until),
                self._counts.add_files,
            ),
        )
        self._period = since, until
        # For each of the two readings, the rows that the period left out for having no time.
        self._undated_left_out = [0, 0]
        self._left_out: list[LeftOut] = []
        self._problems: set[Problem] = set()
        self._files = 0

    @property
    def title(self) -> str:
        replies, files = self._counts.replies_by_day.total, self._counts.outcomes.total()
        return f"{counted(replies, 'reply')} and {counted(files, 'attached file')}"

    @property
    def gave_only_errors(self) -> bool:
        lost = any(problem.line is None and not problem.warning for problem in self._problems)
        return lost and not (self._counts.outcomes or self._counts.replies_by_day.total)

    def read(self, inputs: Inputs, jobs: int | None, executor: Executor | None) -> Results:
        """Count the inputs. The batches have no rows: they tell of progress and of problems."""
        for file in inputs.files:
            if not (file.identity or is_fsspec_url(file.location)):
                raise OSError(f"{file.name}: a report reads its input twice; save it in a file")
        self._files, self._left_out = len(inputs.files), inputs.left_out
        for is_second, (job, choice, add) in enumerate(self._readings):
            some = copy(inputs)
            some.left_out = [] if is_second else inputs.left_out
            with closing(run(some, job, choice, jobs, executor)) as batches:
                for batch in batches:
                    for part in slices([batch]):
                        add(part)
                    self._undated_left_out[is_second] += undated_among(batch.problems)
                    new = [item for item in batch.problems if item not in self._problems]
                    self._problems.update(new)
                    yield Batch(problems=new, size=0 if is_second else batch.size)

    def write(self, file: IO[bytes]) -> None:
        counts, (since, until) = self._counts, self._period
        about = [f"Read from {counted(self._files, 'input file')}."]
        if has_period := since is not None or until is not None:
            about.append(f"Period asked for: {since or 'the beginning'} to {until or 'the end'}.")
        if days := days_of(counts):
            span = f"from {days[0]} to {days[-1]}" if days[1:] else f"from {days[0]}"
            about.append(f"The replies and files are {span} (UTC).")
        replies, files = self._undated_left_out
        replies, files = replies + replies_by_day(counts)[None], files + counts.files_by_day[None]
        caveats = [
            *on_problems(self._problems),
            *on_undated(replies, files, has_period),
            *on_skipped(self._left_out),
        ]
        write_html(self.title, " ".join(about), caveats, sections_for(counts), file)
