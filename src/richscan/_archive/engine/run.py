"""A whole run: have the tasks read, put the results together, and choose the records."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial

from richscan._archive.engine import workers
from richscan._archive.engine.calls import Calls
from richscan._archive.engine.choice import Choice
from richscan._archive.engine.copies import drop_copies, drop_rewritten
from richscan._archive.engine.holding import holding
from richscan._archive.engine.job import Batch, Executor, Job, Task
from richscan._archive.engine.joining import join_pieces
from richscan._archive.engine.mirrors import Mirrors
from richscan._archive.engine.plan import plan_for
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.speakers import checking_speakers
from richscan._archive.engine.tasks import plan_tasks
from richscan._archive.inputs.archived import archive_names
from richscan._archive.inputs.discover import Inputs

__all__ = ["Choice", "Results", "run"]

Results = Generator[Batch, None, None]


def run(
    inputs: Inputs,
    job: Job,
    choice: Choice | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    reader: type[TaskReader] = TaskReader,
) -> Results:
    """Without a `choice` nothing is left out, not even a message that was written again."""
    yield Batch(problems=inputs.problems)
    job.selection = inputs.selection
    if any(".sqlite" in file.name or ".db" in file.name for file in inputs.files):
        job.archive_names = archive_names(inputs.files)
    # An executor's workers have a working folder of their own.
    tasks = plan_tasks(inputs.files, for_other_processes=executor is not None)
    jobs = jobs or workers.default_jobs()
    if executor is None:
        job.threads, plan = jobs, plan_for(job)
        read = workers.run_locally(lambda: reader(job, plan).read, tasks, jobs, Batch.weight)
    else:
        from richscan._archive.engine.cluster import run_on_executor  # It loads pickle.

        read = run_on_executor(partial(_start_elsewhere, reader, job), tasks, jobs, executor)
    with closing(read):
        batches = checking_speakers(join_pieces(read), job.shapes)
        if choice is not None:
            batches = drop_rewritten(batches)
        choice = choice or Choice()
        if job.replies:
            batches = holding(batches, Mirrors())
        elif job.wants_records and (job.tool_calls or job.policy.trusted_tools):
            batches = holding(batches, Calls(job.policy.trusted_tools | job.counted_tools))
        if choice.unique:
            batches = drop_copies(batches)
        for batch in choice.apply(batches, "reply" if job.replies else "record"):
            if job.counted_tools:
                _count_and_drop(batch, job.counted_tools)
            inputs.left_out += batch.left_out
            yield batch


def _count_and_drop(batch: Batch, tools: frozenset[str]) -> None:
    records = batch.records
    for index, (tool, kind) in enumerate(records.rows(("tool", "kind"), 0, len(records))):
        if tool in tools:
            batch.counted[tool] += kind == "media"
            records.drop(index, index + 1)
    records.compact()


def _start_elsewhere(reader: type[TaskReader], job: Job) -> Callable[[Task], Iterator[Batch]]:
    """Threads share a plan, but it cannot be sent to another process."""
    return reader(job, plan_for(job)).read
