"""A whole rewrite, and `rewrite_archive`."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from richscan._archive.arguments import inputs_for, job_for, raising_problems, require_workers
from richscan._archive.engine.job import Job
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import InputFile, Inputs, Paths
from richscan._archive.problems import BadInput
from richscan._archive.shapes.custom import Shape
from richscan._archive.tools.copier.folder import CopyFolder
from richscan._archive.tools.copier.run import CopyKind, NewEdit, copy_archive
from richscan._archive.tools.copier.walk import TranscriptEdit
from richscan._archive.tools.rewrite.change import Change
from richscan._archive.tools.rewrite.splice import Splicer, Splicing
from richscan._archive.tools.rewrite.survey import NewSource, Survey
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import switch
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason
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
    """Copy transcripts into a folder, with each changed source replaced wherever it stands.

    A source is the path or URL of an attachment. A database or a backup becomes a folder of JSON
    Lines transcripts. The originals are never changed.

    Args:
        paths: Files, folders, globs, fsspec URLs or open files, as for `scan_archive`.
        output: The folder or fsspec URL for the copies. It may be `None` in a dry run.
        new_source: A `RewriteRules`, or a function from a `Record` to its new source, or to `None`
            for no change. It is called in order and in the caller's thread: with each record that
            has a source, and then once for each source that is only mentioned. A source's first
            new name is used everywhere.
        policy: Decides what counts as a directive, and each record's `status`.
        dry_run: Return the changes, and write nothing.
        force: Also replace files in `output` that richscan did not write, or that were edited.
        jobs: How many threads to use. By default, one for each core.
        on_problem: Called with each `Problem`. Without it, warnings go to the `warnings` module,
            and an `ArchiveError` with the errors is raised once the other files are copied.
        exclude: Globs of files and folders to leave out.
        shapes: Descriptions of your own JSON formats.
        dialect: The markup to expect, in place of the policy's. `"auto"` takes each store's own.

    Returns:
        A `Change` for each source in each transcript where it was replaced.

    Raises:
        FileExistsError: A copy would replace an input, or, without `force`, someone's file.
            Nothing has been written then.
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
    return copy_archive(inputs, folder, _Rewriter(Survey(job, new_source), job.policy), jobs)


class _Rewriter(CopyKind):
    reads_twice = True

    def __init__(self, survey: Survey, policy: Policy) -> None:
        self._survey, self._policy = survey, policy
        self._splicing: Splicing | None = None

    def survey(self, files: list[InputFile], jobs: int) -> Results:
        yield from self._survey.make(files, jobs)
        if self._survey.changes:
            self._splicing = Splicing(self._survey, self._policy)

    def require_copyable(self, file: InputFile) -> None:
        if not self._survey.files[file.name].can_be_copied:
            raise BadInput(ProblemReason.NOT_COPIED, "Some source could stay unchanged.")

    def for_worker(self) -> NewEdit:
        return partial(Splicer, self._splicing) if self._splicing else TranscriptEdit
