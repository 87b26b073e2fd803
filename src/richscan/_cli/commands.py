"""One function for each command. Each returns the exit status."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import richscan
from richscan._archive.engine.job import Batch, Job
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import Choice, run
from richscan._archive.inputs.discover import Inputs
from richscan._archive.inputs.selection import Selection
from richscan._archive.output import writers
from richscan._archive.problems import missing_extra
from richscan._cli.arguments import FORMATS, STATS_FORMATS, UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.process import drop
from richscan._cli.report import Report, counted
from richscan._model.passwords import without_passwords

_DEFAULT_GROUPINGS: list[tuple[str, ...]] = [("kind",), ("reason",), ("host",), ("day",)]
_CONNECT_SECONDS = 10


def scan(arguments: Namespace) -> int:
    sends = arguments.command == "attachments"
    output = Destination(arguments.output)
    format = output.format(arguments.format, FORMATS, "table" if output.is_terminal else "jsonl")
    if format == "parquet" and output.is_terminal:
        raise UsageError("Parquet is not for a terminal; add --output FILE")
    with _records(arguments, output) as (report, parts):
        with output.open(report.gave_only_errors) as file:
            if format == "table":
                from richscan._cli.views import write_sends, write_table

                (write_sends if sends else write_table)(parts, file)
            elif format == "parquet":
                from richscan._archive.output.arrow import write_parquet

                write_parquet(parts, file)
            else:
                (writers.write_csv if format == "csv" else writers.write_jsonl)(parts, file)
        return report.summarize(counted(report.rows, "attachment" if sends else "directive"))


def attachments(arguments: Namespace) -> int:
    arguments.kind = arguments.kind or ["media"]
    arguments.dialect = arguments.dialect or "auto"
    arguments.tool_calls = arguments.unique = True
    return scan(arguments)


def stats(arguments: Namespace) -> int:
    import json

    from richscan._archive.output.stats import count

    groupings: list[tuple[str, ...]] = arguments.by or _DEFAULT_GROUPINGS
    output = Destination(arguments.output)
    with _records(arguments, output) as (report, parts):
        format = output.format(arguments.format, STATS_FORMATS, "table")
        with output.open(report.gave_only_errors) as file:
            total, counts = count(parts, groupings)
            if not arguments.by:
                counts = [[item for item in items if item[0] != (None,)] for items in counts]
            if format == "json":
                groups = {
                    ",".join(keys): [dict(zip(keys, g, strict=True), count=n) for g, n in items]
                    for keys, items in zip(groupings, counts, strict=True)
                }
                file.write(json.dumps({"total": total, **groups}, indent=2).encode() + b"\n")
            elif format == "html":
                from richscan._archive.output.html import write_html

                title = counted(total, "directive")
                sections = list(zip(groupings, counts, strict=True))
                write_html(title, f"In {report.files()}", report.caveat(), sections, file)
            else:
                from richscan._cli.views import write_counts

                write_counts(groupings, counts, file)
        return report.summarize(counted(total, "directive"))


def lint(arguments: Namespace) -> int:
    from richscan._archive.tools.lint import Linter
    from richscan._cli.views import write_findings

    job = Job(policy_from(arguments), shapes=shapes_from(arguments), texts=True)
    with _reading(arguments, job, Choice(), Destination(None), Linter) as (report, batches):
        write_findings(batches, sys.stdout.buffer)
        return report.summarize(counted(report.rows, "finding")) or int(report.rows > 0)


def normalize(arguments: Namespace) -> int:
    from richscan._archive.tools.normalize import normalize_files

    policy, inputs = policy_from(arguments), _inputs(arguments)
    results = normalize_files(
        inputs, arguments.output, policy, arguments.keep_media, arguments.jobs
    )
    with closing(results), closing(Report(inputs, arguments, False)) as report:
        changed = sum(
            row.changed_messages for batch in report.follow(results) for row in batch.rows
        )
        return report.summarize(f"{counted(changed, 'message')} rewritten")


def rewrite(arguments: Namespace) -> int:
    from richscan._archive.tools.rewrite.rules import Rules
    from richscan._archive.tools.rewrite.run import rewrite_files

    if not (arguments.map or arguments.strip_query or arguments.redact):
        raise UsageError("say what to change: --map, --strip-query or --redact")
    if arguments.redact and (arguments.map or arguments.strip_query):
        raise UsageError("--redact replaces the whole source; leave out --map and --strip-query")
    if not (arguments.output or arguments.dry_run):
        raise UsageError("add --output DIR for the copies, or --dry-run")
    rules = Rules(arguments.map or (), arguments.strip_query, arguments.redact, arguments.rejected)
    job = Job(
        policy_from(arguments),
        shapes=shapes_from(arguments),
        tool_calls=True,
        own_dialects=arguments.dialect in (None, "auto"),
    )
    inputs, folder = _inputs(arguments, True), None if arguments.dry_run else arguments.output
    results = rewrite_files(inputs, folder, rules, job, arguments.jobs)
    listed, places = arguments.dry_run or not arguments.quiet, 0
    with closing(results), closing(Report(inputs, arguments, sys.stdout.isatty())) as report:
        for batch in report.follow(results):
            places += sum(change.count for change in batch.rows)
            if listed:
                _list_changes(batch.rows, must_go_on=folder is not None)
        done = "would change" if arguments.dry_run else "changed"
        return report.summarize(
            f"{counted(report.rows, 'source')} {done}, at {counted(places, 'place')}"
        )


def _list_changes(changes: list[richscan.Change], must_go_on: bool) -> None:
    lines = (
        f"{c.file}:{c.line}: {without_passwords(c.old)} -> {without_passwords(c.new)} "
        f"({counted(c.count, 'place')})"
        for c in changes
    )
    try:
        sys.stdout.buffer.write("".join(f"{writers.printable(line)}\n" for line in lines).encode())
        sys.stdout.flush()
    except BrokenPipeError:
        if not must_go_on:
            raise
        drop(sys.stdout)  # `| head` has had enough of the list, but not of the copies.


def parse(arguments: Namespace) -> int:
    import json

    from richscan._archive.inputs.text import read_message

    policy = policy_from(arguments)
    message = read_message(arguments.file)
    if isinstance(message, richscan.Problem):
        raise UsageError(str(message))
    reply = richscan.parse(message, policy)
    rejected = [rejection.to_dict() for rejection in reply.rejected]
    result = reply.to_dict() | {"rejected": rejected}
    if policy.dialect != richscan.Dialect():
        result |= {"silent": reply.silent, "silenceToken": reply.silence_token}
        result |= {"reasoning": reply.reasoning, "tags": reply.tags}
    written = json.dumps(result, indent=2, ensure_ascii=False)
    sys.stdout.buffer.write(writers.printable_json(written).encode() + b"\n")
    return 0


def bench(arguments: Namespace) -> int:
    from richscan._cli.bench import run

    return run(arguments.paths)


def _inputs(arguments: Namespace, copies: bool = False) -> Inputs:
    return Inputs(arguments.paths, Selection(arguments.exclude or (), copies=copies))


@contextmanager
def _records(
    arguments: Namespace, output: Destination
) -> Iterator[tuple[Report, Iterator[writers.Slice]]]:
    job = Job(
        policy_from(arguments),
        strict=arguments.strict,
        shapes=shapes_from(arguments),
        tool_calls=arguments.tool_calls or arguments.failed,
        own_dialects=arguments.dialect == "auto",
    )
    try:
        choice = Choice(
            kinds=arguments.kind,
            rejected=arguments.rejected,
            failed=arguments.failed,
            unique=arguments.unique,
            since=arguments.since,
            until=arguments.until,
        )
    except ValueError as error:
        raise UsageError(f"--{error}") from None
    with _reading(arguments, job, choice, output) as (report, batches):
        yield report, writers.slices(batches)


@contextmanager
def _reading(
    arguments: Namespace,
    job: Job,
    choice: Choice,
    output: Destination,
    reader: type[TaskReader] = TaskReader,
) -> Iterator[tuple[Report, Iterator[Batch]]]:
    inputs = _inputs(arguments, choice.unique)
    output.keep_apart_from(inputs)
    with ExitStack() as stack:
        jobs, executor = arguments.jobs, None
        if arguments.scheduler:
            client = stack.enter_context(_dask_client(arguments.scheduler))
            # A file may have changed since the same task last ran, so no result is reused.
            executor = client.get_executor(pure=False)
            jobs = jobs or sum(client.nthreads().values())
        results = stack.enter_context(closing(run(inputs, job, choice, jobs, executor, reader)))
        shares_terminal = output.is_terminal and arguments.command != "stats"
        report = stack.enter_context(closing(Report(inputs, arguments, shares_terminal)))
        yield report, report.follow(results)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(missing_extra("--scheduler", "cluster")) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
