"""One function for each command. Each returns the exit status."""

from __future__ import annotations

import gc
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from typing import IO, Any

import richscan
from richscan._archive import writers
from richscan._archive.output.files import leave_out_own_output, refuse_inputs, whole_file
from richscan._archive.reading import Job
from richscan._archive.results import Row, missing_extra
from richscan._archive.scan import record_job, run
from richscan._cli.arguments import FORMATS, UsageError, policy_from
from richscan._cli.cores import starter
from richscan._cli.report import Report, counted

_DEFAULT_GROUPINGS: list[tuple[str, ...]] = [("kind",), ("reason",), ("host",), ("day",)]
_CONNECT_SECONDS = 10


def scan(arguments: Namespace) -> int:
    on_terminal = arguments.output in (None, "-") and sys.stdout.isatty()
    suffix = os.path.splitext(arguments.output or "")[1][1:].lower()
    format = arguments.format or (suffix if suffix in FORMATS else None)
    format = format or ("table" if on_terminal else "jsonl")
    if format == "parquet" and on_terminal:
        raise UsageError("Parquet is not for a terminal; add --output FILE")
    with _records(arguments, on_terminal, may_fork=format != "parquet") as (report, batches):
        with _output(arguments.output) as file:
            if format == "table":
                from richscan._cli.views import write_table

                write_table(batches, file)
            else:
                getattr(writers, f"write_{format}")(batches, file)
        return report.summarize(counted(report.rows, "directive"))


def stats(arguments: Namespace) -> int:
    from richscan._archive.stats import count

    groupings: list[tuple[str, ...]] = arguments.by or _DEFAULT_GROUPINGS
    with _records(arguments, on_terminal=False) as (report, batches):
        with _output(arguments.output) as file:
            total, counts = count(batches, groupings)
            if not arguments.by:
                counts = [[item for item in items if item[0] != (None,)] for items in counts]
            if arguments.format == "json":
                groups = {
                    ",".join(keys): [dict(zip(keys, g, strict=True), count=n) for g, n in items]
                    for keys, items in zip(groupings, counts, strict=True)
                }
                file.write(json.dumps({"total": total, **groups}, indent=2).encode() + b"\n")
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
    with _reading(arguments, job, sys.stdout.isatty()) as (report, batches):
        write_findings(batches, sys.stdout.buffer)
        return report.summarize(counted(report.rows, "finding")) or int(report.rows > 0)


def normalize(arguments: Namespace) -> int:
    from richscan._archive.normalize import normalize_files

    policy, inputs = policy_from(arguments), arguments.find_inputs()
    results = normalize_files(inputs, arguments.output, policy, arguments.jobs, starter())
    with closing(results), closing(Report(inputs, arguments.quiet, False)) as report:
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
    arguments: Namespace, on_terminal: bool, may_fork: bool = True
) -> Iterator[tuple[Report, Iterator[list[Row]]]]:
    job = record_job(policy_from(arguments), arguments.kind, arguments.strict, arguments.rejected)
    with _reading(arguments, job, on_terminal, may_fork) as reading:
        yield reading


@contextmanager
def _reading(
    arguments: Namespace, job: Job, on_terminal: bool, may_fork: bool = True
) -> Iterator[tuple[Report, Iterator[list[Row]]]]:
    # Modules never die, so the collector need not walk them again, nor a fork copy their pages.
    gc.freeze()
    inputs = arguments.find_inputs()
    if getattr(arguments, "output", None) in (None, "-"):
        leave_out_own_output(sys.stdout, inputs)
    else:
        refuse_inputs([arguments.output], inputs)
    with ExitStack() as stack:
        jobs, executor = arguments.jobs, None
        if arguments.scheduler:
            client = stack.enter_context(_dask_client(arguments.scheduler))
            # A file may have changed since the same task last ran, so no result is reused.
            executor = client.get_executor(pure=False)
            jobs = jobs or sum(client.nthreads().values())
        results = stack.enter_context(closing(run(inputs, job, jobs, executor, starter(may_fork))))
        report = stack.enter_context(closing(Report(inputs, arguments.quiet, on_terminal)))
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


def _output(path: str | None) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdout.buffer) if path is None or path == "-" else whole_file(path)
