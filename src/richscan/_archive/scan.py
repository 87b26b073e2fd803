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
from richscan._model.reply_rows import REPLY_FIELDS, ReplyRow
from richscan._model.results import Kind, Reason
from richscan._model.statuses import Origin, Outcome, Status
from richscan._policy.policy import DEFAULT_POLICY, Policy

# What makes a field's value of the text that a column holds.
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
    "media": lambda written: () if written == "[]" else tuple(loads(written)),
    "rejected": lambda written: () if written == "[]" else tuple(map(Reason, loads(written))),
    "markup": lambda written: () if written == "[]" else tuple(loads(written)),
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
    """Every directive in files, folders, globs and fsspec URLs, lazily and in a fixed order.

    What cannot be read goes to `on_problem`. Without a handler, an `ArchiveError` that lists it is
    raised after the last record, and a mere warning goes to the `warnings` module.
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

    The arguments are those of `scan_archive`. Every line is read, so every broken one is reported.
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
    """Checks the arguments now, and gives what reads the archive from its start."""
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
