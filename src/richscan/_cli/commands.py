"""One function for each command. Each returns the exit status."""

from __future__ import annotations

import gc
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

import richscan
from richscan._archive import writers
from richscan._archive.reading import Job
from richscan._archive.results import Row, missing_extra
from richscan._archive.scan import record_job, run
from richscan._cli.arguments import FORMATS, STATS_FORMATS, UsageError, policy_from
from richscan._cli.cores import starter
from richscan._cli.destination import Destination
from richscan._cli.report import Report, counted

_DEFAULT_GROUPINGS: list[tuple[str, ...]] = [("kind",), ("reason",), ("host",), ("day",)]
_CONNECT_SECONDS = 10


def scan(arguments: Namespace) -> int:
    output = Destination(arguments.output)
    format = output.format(arguments.format, FORMATS, "table" if output.is_terminal else "jsonl")
    if format == "parquet" and output.is_terminal:
        raise UsageError("Parquet is not for a terminal; add --output FILE")
    with _records(arguments, output, may_fork=format != "parquet") as (report, batches):
        with output.open(report.gave_only_errors) as file:
            if format == "table":
                from richscan._cli.views import write_table

                write_table(batches, file)
            else:
                getattr(writers, f"write_{format}")(batches, file)
        return report.summarize(counted(report.rows, "directive"))


def stats(arguments: Namespace) -> int:
    from richscan._archive.stats import count

    groupings: list[tuple[str, ...]] = arguments.by or _DEFAULT_GROUPINGS
    output = Destination(arguments.output)
    with _records(arguments, output) as (report, batches):
        format = output.format(arguments.format, STATS_FORMATS, "table")
        with output.open(report.gave_only_errors) as file:
            total, counts = count(batches, groupings)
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
    from richscan._archive.findings import Linter
    from richscan._cli.views import write_findings

    policy = policy_from(arguments)
    # A near miss need not look like a directive, so the filter cannot pick the lines.
    job = Job(policy, True, partial(Linter, policy))
    with _reading(arguments, job, Destination(None)) as (report, batches):
        write_findings(batches, sys.stdout.buffer)
        return report.summarize(counted(report.rows, "finding")) or int(report.rows > 0)


def normalize(arguments: Namespace) -> int:
    from richscan._archive.normalize import normalize_files

    policy, inputs = policy_from(arguments), arguments.find_inputs()
    results = normalize_files(inputs, arguments.output, policy, arguments.jobs, starter())
    with closing(results), closing(Report(inputs, arguments, False)) as report:
        changed = sum(row[2] for rows in report.follow(results) for row in rows)
        return report.summarize(f"{counted(changed, 'message')} rewritten")


def parse(arguments: Namespace) -> int:
    from richscan._archive.texts import read_message

    policy = policy_from(arguments)
    message = read_message(arguments.file)
    if isinstance(message, richscan.Problem):
        raise UsageError(str(message))
    reply = richscan.parse(message, policy)
    rejected = [rejection.__getstate__() for rejection in reply.rejected]
    written = json.dumps(reply.to_dict() | {"rejected": rejected}, indent=2, ensure_ascii=False)
    sys.stdout.buffer.write(writers.printable_json(written).encode() + b"\n")
    return 0


def bench(arguments: Namespace) -> int:
    from richscan._cli.bench import run

    return run(arguments.paths)


@contextmanager
def _records(
    arguments: Namespace, output: Destination, may_fork: bool = True
) -> Iterator[tuple[Report, Iterator[list[Row]]]]:
    job = record_job(policy_from(arguments), arguments.kind, arguments.strict, arguments.rejected)
    with _reading(arguments, job, output, may_fork) as reading:
        yield reading


@contextmanager
def _reading(
    arguments: Namespace, job: Job, output: Destination, may_fork: bool = True
) -> Iterator[tuple[Report, Iterator[list[Row]]]]:
    # Modules never die, so the collector need not walk them again, nor a fork copy their pages.
    gc.freeze()
    inputs = arguments.find_inputs()
    output.keep_apart_from(inputs)
    with ExitStack() as stack:
        jobs, executor = arguments.jobs, None
        if arguments.scheduler:
            client = stack.enter_context(_dask_client(arguments.scheduler))
            # A file may have changed since the same task last ran, so no result is reused.
            executor = client.get_executor(pure=False)
            jobs = jobs or sum(client.nthreads().values())
        results = stack.enter_context(closing(run(inputs, job, jobs, executor, starter(may_fork))))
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
