"""What the commands that read an archive share: their inputs, their workers and their progress."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

from richscan._archive.arguments import inputs_for, job_for
from richscan._archive.engine.job import Batch
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.output.writers import Slice, slices
from richscan._archive.problems import from_extra
from richscan._archive.shapes.tools import VOICE_TOOLS
from richscan._cli.arguments import UsageError, policy_from, shapes_from
from richscan._cli.destination import Destination
from richscan._cli.progress import Progress

_CONNECT_SECONDS = 10


def choice_from(arguments: Namespace) -> Choice:
    names = ("kinds", "rejected", "failed", "unique", "since", "until")
    try:
        return Choice(**{name: getattr(arguments, name) for name in names if name in arguments})
    except ValueError as error:
        raise UsageError(f"--{error}") from None


@contextmanager
def records(
    arguments: Namespace, output: Destination
) -> Iterator[tuple[Progress, Iterator[Slice]]]:
    policy, shapes = policy_from(arguments), shapes_from(arguments)
    tool_calls = arguments.tool_calls or arguments.failed
    job = job_for(policy, None, shapes, strict=arguments.strict, tool_calls=tool_calls)
    work = partial(run, job=job, choice=choice_from(arguments))
    if arguments.command == "attachments" and not arguments.failed:
        job.counted_tools = VOICE_TOOLS - policy.trusted_tools - policy.trusted_tool_fields
    with reading(arguments, output, work, arguments.unique) as (progress, batches):
        yield progress, slices(batches)


@contextmanager
def reading(
    arguments: Namespace, output: Destination, work: Callable[..., Results], copies: bool = False
) -> Iterator[tuple[Progress, Iterator[Batch]]]:
    """`work` takes the inputs, `jobs` and `executor`."""
    inputs = inputs_for(arguments.paths, arguments.exclude, copies)
    output.keep_apart_from(inputs)
    with ExitStack() as stack:
        jobs, executor = arguments.jobs, None
        if arguments.scheduler:
            client = stack.enter_context(_dask_client(arguments.scheduler))
            # A file may have changed since the same task last ran, so no result is reused.
            executor = client.get_executor(pure=False)
            jobs = jobs or sum(client.nthreads().values())
        results = stack.enter_context(closing(work(inputs, jobs=jobs, executor=executor)))
        shares_terminal = output.is_terminal and arguments.command != "stats"
        progress = stack.enter_context(closing(Progress(inputs, arguments, shares_terminal)))
        yield progress, progress.follow(results)


def _dask_client(address: str) -> Any:
    distributed = from_extra("distributed", "--scheduler")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
