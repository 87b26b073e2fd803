"""What the commands that read an archive share: their inputs, their workers and their progress."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from richscan._archive.engine.job import Batch, Job
from richscan._archive.engine.reader import TaskReader
from richscan._archive.engine.run import Choice, run
from richscan._archive.inputs.discover import Inputs
from richscan._archive.inputs.selection import Selection
from richscan._archive.output.writers import Slice, slices
from richscan._archive.problems import missing_extra
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.progress import Progress

_CONNECT_SECONDS = 10


def inputs_from(arguments: Namespace, copies: bool = False) -> Inputs:
    return Inputs(arguments.paths, Selection(arguments.exclude or (), copies=copies))


@contextmanager
def records(
    arguments: Namespace, output: Destination
) -> Iterator[tuple[Progress, Iterator[Slice]]]:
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
    with reading(arguments, job, choice, output) as (progress, batches):
        yield progress, slices(batches)


@contextmanager
def reading(
    arguments: Namespace,
    job: Job,
    choice: Choice,
    output: Destination,
    reader: type[TaskReader] = TaskReader,
) -> Iterator[tuple[Progress, Iterator[Batch]]]:
    inputs = inputs_from(arguments, choice.unique)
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
        progress = stack.enter_context(closing(Progress(inputs, arguments, shares_terminal)))
        yield progress, progress.follow(results)


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(missing_extra("--scheduler", "cluster")) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
