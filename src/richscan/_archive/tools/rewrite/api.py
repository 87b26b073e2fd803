"""`rewrite_archive`."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing

from richscan._archive.inputs.discover import Inputs, Paths
from richscan._archive.inputs.selection import Selection
from richscan._archive.scan import job_for, raising_problems, require_workers
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.run import rewrite_files
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import strings, switch
from richscan._model.records import Problem, Record
from richscan._policy.policy import DEFAULT_POLICY, Policy


def rewrite_archive(
    paths: Paths,
    output: str | os.PathLike[str] | None,
    new_source: Callable[[Record], str | None],
    *,
    policy: Policy = DEFAULT_POLICY,
    dry_run: bool = False,
    jobs: int | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    dialect: str | Dialect | None = "auto",
) -> list[Change]:
    """Copy transcripts into the folder `output`, with sources changed wherever a file has them.

    `new_source` gets each record that has a source, in order and in the caller's thread. It gives
    the new source, or `None` for no change. Problems are handled as by `scan_archive`.
    """
    if not callable(new_source):
        raise TypeError(f"new_source must be callable, not {type(new_source).__name__}")
    if not (switch("dry_run", dry_run) or output):
        raise ValueError("output must name a folder, unless this is a dry run")
    require_workers(jobs, on_problem)
    job = job_for(policy, dialect, shapes, strict=False, tool_calls=True)
    inputs = Inputs(paths, Selection(strings("exclude", exclude), copies=True))
    folder = None if dry_run or output is None else os.fsdecode(output)
    results = rewrite_files(inputs, folder, new_source, job, jobs)
    with closing(raising_problems(results, on_problem)) as batches:
        return [change for batch in batches for change in batch.rows]
