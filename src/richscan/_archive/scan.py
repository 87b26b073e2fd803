"""`scan_archive` and `read_replies`: from a caller's arguments to a run."""

from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import date
from functools import cache
from json import loads
from typing import Any

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.choice import Choice
from richscan._archive.engine.job import Executor, Job
from richscan._archive.engine.run import run
from richscan._archive.inputs.discover import InputFile, Paths, path_list
from richscan._archive.output.writers import slices
from richscan._archive.rows import Parts, Rows
from richscan._archive.shapes.custom import Shape
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import strings
from richscan._model.records import FIELDS, Problem, Record
from richscan._model.reply_rows import REPLY_FIELDS, REPLY_LISTS, ReplyRow
from richscan._model.results import Kind, Reason
from richscan._model.statuses import Origin, Outcome, Status
from richscan._policy.policy import DEFAULT_POLICY, Policy

# Columns hold text. These turn that text into the value of a row's field.
_RECORD_TYPES: dict[str, Callable[[str], Any]] = {
    "kind": cache(Kind),
    "status": cache(Status),
    "reason": cache(Reason),
    "origin": cache(Origin),
    "outcome": cache(Outcome),
    "canvas": loads,
}
_REPLY_TYPES: dict[str, Callable[[str], Any]] = {
    "silent": cache(loads),
    "leaked": cache(loads),
    **dict.fromkeys(REPLY_LISTS, lambda written: () if written == "[]" else tuple(loads(written))),
    "rejected": lambda written: () if written == "[]" else tuple(map(Reason, loads(written))),
}


def scan_archive(
    paths: Paths,
    *,
    policy: Policy = DEFAULT_POLICY,
    kinds: Iterable[str] | None = None,
    strict: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    tool_calls: bool = False,
    unique: bool = False,
    dialect: str | Dialect | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    rejected: bool = False,
    failed: bool = False,
) -> Rows[Record]:
    """A `Record` for each directive in stored conversations, lazily and in a fixed order.

    Args:
        paths: One or several files, folders, globs, fsspec URLs or open files.
        policy: Decides each record's status. Its `max_items` does not apply.
        kinds: Only these kinds of directive, such as `["media"]`.
        strict: Check every line's JSON, and not only the lines that could give a record.
        jobs: The number of threads. By default, one for each core.
        executor: A `concurrent.futures.Executor` that reads the files in place of those threads.
        on_problem: Called with each `Problem` in the input. Without it, errors raise an
            `ArchiveError` after the last record, and warnings go to the `warnings` module.
        exclude: Globs of files and folders to leave out.
        shapes: `Shape`s that describe transcripts in a format of your own.
        tool_calls: Also list the files that the assistant sent by calling a tool.
        unique: Count a message once, however many backups and checkpoints hold it.
        dialect: Replaces the policy's dialect. With `"auto"`, each store is read in its own.
        since: Only messages from this day or time on. A time without a zone is UTC.
        until: Only messages up to and including this day or time.
        rejected: Only what the policy refuses.
        failed: Only the sends by tool call that failed.
    """
    choice = Choice(
        kinds=kinds, rejected=rejected, failed=failed, unique=unique, since=since, until=until
    )
    job = job_for(policy, dialect, shapes, strict=strict, tool_calls=failed or tool_calls)
    return records_of(_reading(paths, exclude, job, choice, jobs, executor, on_problem))


def records_of(start: Callable[[], Parts]) -> Rows[Record]:
    return Rows(start, Record, FIELDS, _RECORD_TYPES)


def read_replies(
    paths: Paths,
    *,
    policy: Policy = DEFAULT_POLICY,
    reasoning: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    unique: bool = True,
    dialect: str | Dialect | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
) -> Rows[ReplyRow]:
    """`parse` over an archive: a row for each reply that has text, lazily and in a fixed order.

    Every line of a file is read, so every broken line is reported.

    Args:
        paths: One or several files, folders, globs, fsspec URLs or open files.
        policy: The policy that each reply is parsed with. Its `max_items` does not apply.
        reasoning: Fill each row's `reasoning`, which is otherwise `None`.
        jobs: The number of threads. By default, one for each core.
        executor: A `concurrent.futures.Executor` that reads the files in place of those threads.
        on_problem: Called with each `Problem` in the input. Without it, errors raise an
            `ArchiveError` after the last row, and warnings go to the `warnings` module.
        exclude: Globs of files and folders to leave out.
        shapes: `Shape`s that describe transcripts in a format of your own.
        unique: Count a reply once, however many backups and checkpoints hold it.
        dialect: Replaces the policy's dialect. With `"auto"`, each store is read in its own.
        since: Only messages from this day or time on. A time without a zone is UTC.
        until: Only messages up to and including this day or time.
    """
    choice = Choice(unique=unique, since=since, until=until)
    job = job_for(policy, dialect, shapes, replies=True, reasoning=reasoning)
    start = _reading(paths, exclude, job, choice, jobs, executor, on_problem)
    return Rows(start, ReplyRow, REPLY_FIELDS, _REPLY_TYPES)


def _reading(
    paths: Paths,
    exclude: Iterable[str],
    job: Job,
    choice: Choice,
    jobs: int | None,
    executor: Executor | None,
    on_problem: Callable[[Problem], object] | None,
) -> Callable[[], Parts]:
    """Check the arguments now. Each call of the returned function reads the archive anew."""
    require_workers(jobs, on_problem)
    given, exclude = path_list(paths), strings("exclude", exclude)
    spent: list[str] = []

    def read() -> Parts:
        inputs = inputs_for(given, exclude, choice.unique)
        spent.extend(file.name for file in inputs.files if _reads_once(file))
        results = run(inputs, job, choice, jobs, executor)
        with closing(raising_problems(results, on_problem)) as batches:
            yield from slices(batches)

    def start() -> Parts:
        if spent:
            raise ValueError(f"{spent[0]} cannot be read twice; load the rows into a table first")
        return read()

    return start


def _reads_once(file: InputFile) -> bool:
    """An open file, or a pipe, which has neither a size nor an inode."""
    return file.stream is not None or not (file.size or file.identity or "://" in file.name)
