"""A whole rewrite: which files can be copied, and their two readings, group by group."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from tempfile import NamedTemporaryFile

from richscan._archive.engine import workers
from richscan._archive.engine.job import Batch, Job
from richscan._archive.engine.run import Results
from richscan._archive.engine.tasks import TASK_BYTES
from richscan._archive.inputs.discover import InputFile, Inputs
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.inputs.streams import ByteStream, reader_of
from richscan._archive.problems import BadInput, problem_from
from richscan._archive.tools.rewrite.copier import Copier, SurveyedCopy
from richscan._archive.tools.rewrite.survey import NewSource, Survey, survey
from richscan._archive.tools.targets import targets_in
from richscan._model.records import Problem
from richscan._policy.policy import Policy

# A group is still in the system's cache when it is read again, and only its sources are held.
_GROUP_BYTES, _GROUP_FILES = 128 << 20, 2000
_TASK_FILES = 32
_EDITABLE = ("lines", "document", "text")


def rewrite_files(
    inputs: Inputs, folder: str | None, new_source: NewSource, job: Job, jobs: int | None
) -> Results:
    """Batches whose rows are `Change`s. Without a folder, nothing is written."""
    targets = [None] * len(inputs.files) if folder is None else targets_in(folder, inputs)
    waiting = list(zip(inputs.files, targets, strict=True))[::-1]
    start, jobs = partial(_start_worker, job.policy), jobs or workers.default_jobs()
    opening = Batch()
    opening.problems = inputs.problems
    yield opening
    while waiting:
        with ExitStack() as stack:
            copies, refusals = _next_group(waiting, inputs, stack)
            yield refusals
            surveys = {copy.given.name: copy.survey for copy in copies}
            files = [copy.local for copy in copies]
            with closing(survey(files, inputs, job, jobs, new_source, surveys)) as told:
                yield from told
            with closing(workers.run_locally(start, _tasks(copies), jobs)) as done:
                yield from done


def _start_worker(policy: Policy) -> Callable[[list[SurveyedCopy]], Iterator[Batch]]:
    return Copier(policy).copy_all


def _next_group(
    waiting: list[tuple[InputFile, str | None]], inputs: Inputs, stack: ExitStack
) -> tuple[list[SurveyedCopy], Batch]:
    copies: list[SurveyedCopy] = []
    refusals, size = Batch(), 0
    while waiting and size < _GROUP_BYTES and len(copies) < _GROUP_FILES:
        given, target = waiting.pop()
        try:
            local = given if given.identity else _spooled(given, stack)
            refusal = _refusal(local)
            size += local.size
        except Exception as error:  # Each file system has errors of its own.
            refusal = problem_from(error, given.name)
        if refusal is None:
            copies.append(SurveyedCopy(given, local, target, Survey()))
        elif isinstance(refusal, LeftOut):
            inputs.left_out.append(refusal)
        else:
            refusals.problems.append(refusal)
    return copies, refusals


def _refusal(file: InputFile) -> Problem | LeftOut | None:
    if file.is_local_lines:
        with open(file.location, "rb", buffering=0) as raw:
            if raw.read(2) == b'{"':
                return None
    with closing(contents(file)) as opened:
        content = next(opened, None)
    if isinstance(content, Problem | LeftOut) and _name_of(content) == file.name:
        return content
    if not isinstance(content, Content) or content.packed:
        why = "A tar or zip file is not copied. Unpack it first."
    elif content.format in _EDITABLE:
        return None
    elif content.format == "database":
        why = "A database is not copied. Export its conversations as JSON Lines first."
    else:
        why = "A table is not copied. Save it as JSON Lines first."
    return Problem(file.name, None, "not_copied" if file.root else "unsupported", why)


def _name_of(item: Problem | LeftOut) -> str:
    return item.file if isinstance(item, Problem) else item.name


def _spooled(file: InputFile, stack: ExitStack) -> InputFile:
    """A pipe cannot be read twice, and a remote file might not be the same."""
    with NamedTemporaryFile(prefix="richscan-", delete=False) as spool, ExitStack() as opened:
        stack.callback(os.unlink, spool.name)
        _raw_stream(file, opened).copy_to(spool.write)
    status = os.stat(spool.name)
    local = InputFile(file.name, status.st_size, file.root, (status.st_dev, status.st_ino))
    local.location = spool.name
    return local


def _raw_stream(file: InputFile, stack: ExitStack) -> ByteStream:
    if file.stream is not None or file.location == "-":
        if (given := file.stream or sys.stdin) is None:
            raise BadInput("unreadable", "Standard input is closed.")
        return ByteStream(reader_of(given))
    if os.path.lexists(file.location):
        return ByteStream(reader_of(stack.enter_context(open(file.location, "rb"))))
    from richscan._archive.inputs.remote import Remote

    remote = Remote(file.location)
    stream = ByteStream(reader_of(stack.enter_context(remote.open(file.size)[0])))
    remote.refuse_web_page(stream.head())
    return stream


def _tasks(copies: list[SurveyedCopy]) -> list[list[SurveyedCopy]]:
    tasks: list[list[SurveyedCopy]] = []
    room = 0
    for copy in copies:
        if room <= 0 or len(tasks[-1]) == _TASK_FILES:
            tasks.append([])
            room = TASK_BYTES
        tasks[-1].append(copy)
        room -= copy.local.size
    return tasks
