"""A whole rewrite, and `rewrite_archive`."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from tempfile import TemporaryDirectory

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Job
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs, Paths
from richscan._archive.output.files import whole_file
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.copyable import in_tasks, open_copyable
from richscan._archive.tools.folder import CopyFolder
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.copier import Rewriter
from richscan._archive.tools.rewrite.splice import Plan
from richscan._archive.tools.rewrite.strings import EDITABLE
from richscan._archive.tools.rewrite.survey import NewSource, Survey
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import switch
from richscan._model.records import Problem
from richscan._policy.policy import DEFAULT_POLICY, Policy


def rewrite_archive(
    paths: Paths,
    output: str | os.PathLike[str] | None,
    new_source: NewSource,
    *,
    policy: Policy = DEFAULT_POLICY,
    dry_run: bool = False,
    force: bool = False,
    jobs: int | None = None,
    on_problem: Callable[[Problem], object] | None = None,
    exclude: Iterable[str] = (),
    shapes: Iterable[Shape] = (),
    dialect: str | Dialect | None = None,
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
    job = job_for(policy, dialect, shapes, tool_calls=True)
    inputs = inputs_for(paths, exclude, copies=True)
    path = None if dry_run or output is None else os.fsdecode(output)
    folder = CopyFolder(path, inputs, switch("force", force))
    results = rewrite_files(inputs, folder, new_source, job, jobs)
    with closing(raising_problems(results, on_problem)) as batches:
        return [change for batch in batches for change in batch.rows]


def rewrite_files(
    inputs: Inputs, folder: CopyFolder, new_source: NewSource, job: Job, jobs: int | None
) -> Results:
    """Batches whose rows are `Change`s."""
    opening, files, jobs = Batch(problems=[*inputs.problems]), [], jobs or workers.default_jobs()
    with closing(folder), TemporaryDirectory(prefix="richscan-") as spool:
        for number, file in enumerate(inputs.files):
            try:
                files.append(_on_disk(file, os.path.join(spool, str(number))))
            except Exception as error:  # Each file system has errors of its own.
                opening.problems.append(folder.give_up(file, error))
        yield opening
        survey, tasks = Survey(files, job, new_source), in_tasks(files)
        yield from survey.make(inputs, tasks, jobs)
        plan = Plan(survey, job.policy) if survey.changes else None
        yield from workers.run_locally(lambda: Rewriter(survey, plan, folder).copy_all, tasks, jobs)


def _on_disk(file: InputFile, path: str) -> InputFile:
    """A pipe cannot be read again, and a remote file might not be the same."""
    with open_copyable(file, EDITABLE) as content:
        if file.identity:
            return file
        with whole_file(path, [file], content.compression) as spool:
            content.stream.copy_to(spool.write)
    status = os.stat(path)
    local = InputFile(file.name, status.st_size, file.root, (status.st_dev, status.st_ino))
    local.location = path
    return local
