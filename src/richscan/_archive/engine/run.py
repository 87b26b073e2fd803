"""A whole run: have the tasks read, put the results together, and choose the records."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Job, Task
from richscan._archive.engine.joining import join_pieces
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.tasks import plan_tasks, reads_stream
from richscan._archive.inputs.discover import Inputs
from richscan._model.arguments import strings
from richscan._model.results import Kind

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from datetime import date

Results = Generator[Batch, None, None]


class Choice:
    """Which of the records are wanted."""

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
        self.unique = unique
        # For each field, the ranges in one of which it must lie.
        self.ranges: dict[str, list[tuple[str, str]]] = {}
        if kinds is not None:
            self.ranges["kind"] = [(Kind(kind).value,) * 2 for kind in strings("kinds", kinds)]
        if rejected:
            self.ranges["status"] = [("rejected", "rejected")]
        if failed:
            self.ranges["outcome"] = [("failed", "failed")]
        if since is not None or until is not None:
            from richscan._archive.engine.times import limit

            first = "" if since is None else limit("since", since, False)
            last = "~" if until is None else limit("until", until, True)
            if first > last:
                raise ValueError(f"since ({first}) is later than until ({last})")
            self.ranges["timestamp"] = [(first, last)]


def run(
    inputs: Inputs,
    job: Job,
    choice: Choice | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    reader: Callable[[Job], TaskReader] = TaskReader,
) -> Results:
    opening = Batch()
    opening.problems = inputs.problems
    yield opening
    job.selection = inputs.selection
    if any(".sqlite" in file.name or ".db" in file.name for file in inputs.files):
        job.archive_names = _archive_names(inputs)
    # An executor's workers have a working folder of their own.
    tasks = plan_tasks(inputs.files, for_other_processes=executor is not None)
    jobs, start = jobs or workers.default_jobs(), partial(_start_worker, reader, job)
    if executor is None:
        job.threads = jobs
        read = workers.run_locally(start, tasks, jobs, Batch.weight)
    else:
        read = workers.run_on_executor(start, tasks, jobs, executor, reads_stream)
    with closing(read):
        batches = join_pieces(read)
        if not job.texts and (job.tool_calls or job.policy.trusted_tools):
            from richscan._archive.engine.calls import pair_calls

            batches = pair_calls(batches, job.policy.trusted_tools)
        if choice and choice.unique:
            from richscan._archive.engine.copies import drop_copies

            batches = drop_copies(batches)
        for batch in batches:
            for field, ranges in choice.ranges.items() if choice else ():
                batch.records.keep(field, ranges)
            batch.records.compact()
            inputs.left_out += batch.left_out
            yield batch


def _start_worker(
    reader: Callable[[Job], TaskReader], job: Job
) -> Callable[[Task], Iterator[Batch]]:
    return reader(job).read


def _archive_names(inputs: Inputs) -> frozenset[str]:
    """OpenClaw's deleted and cold conversations have more to their names than `.jsonl`."""
    names = (file.name.replace("\\", "/").rpartition("/")[2] for file in inputs.files)
    return frozenset(name for name in names if ".jsonl." in name)
