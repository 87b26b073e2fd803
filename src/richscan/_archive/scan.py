"""A whole run: cut the inputs into tasks, have them read, and put the results back together."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from richscan._archive import workers
from richscan._archive.discover import Inputs, Paths, path_list
from richscan._archive.messages import Message, as_str
from richscan._archive.reading import Event, Job, PieceEnd, Task, Unclaimed
from richscan._archive.records import Recorder
from richscan._archive.results import FIELDS, SESSION, TOOL, ArchiveError, Problem, Record, Row
from richscan._archive.selection import LeftOut, Selection
from richscan._arguments import strings
from richscan._backend import core
from richscan._options import DEFAULT_POLICY, Policy, require_policy
from richscan._results import Kind

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Large enough to outweigh a task's overhead, small enough to keep workers evenly busy. It does not
# depend on the number of workers, so neither does the output.
TASK_BYTES = 8 << 20
# Opening a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10

# Rows and problems in input order, and how many bytes of input were read for them.
Results = Generator[tuple[list[Row], list[Problem], int], None, None]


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
) -> Iterator[Record]:
    """Every directive in files, folders, globs and fsspec URLs, lazily and in a fixed order.

    What cannot be read goes to `on_problem`. Without a handler, an `ArchiveError` that lists it is
    raised after the last record, and a mere warning goes to the `warnings` module.
    """
    job = record_job(require_policy(policy), kinds, strict)
    if jobs is not None and type(jobs) is not int:
        raise TypeError(f"jobs must be an int or None, not {jobs!r}")
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    if on_problem is not None and not callable(on_problem):
        raise TypeError(f"on_problem must be callable, not {type(on_problem).__name__}")
    job = job._replace(selection=Selection(strings("exclude", exclude)))
    make = core.maker(Record)
    return (make(*row) for row in _rows(path_list(paths), job, jobs, executor, on_problem))


def assistant_texts(paths: Paths) -> Iterator[str]:
    """The text of each assistant message that has any."""
    job = Job(DEFAULT_POLICY, True, lambda: _text_row)
    return (row[2] for row in _rows(path_list(paths), job, 1, None, None))


def _text_row(file: str, message: Message) -> list[Row]:
    text = as_str(message.text())
    return [(file, message.entry.line, text)] if text else []


def record_job(
    policy: Policy, kinds: Iterable[str] | None, strict: bool, only_rejected: bool = False
) -> Job:
    wanted = None if kinds is None else frozenset(map(Kind, strings("kinds", kinds)))
    return Job(policy, strict, partial(Recorder, policy, wanted, only_rejected))


def _rows(
    paths: Paths,
    job: Job,
    jobs: int | None,
    executor: Executor | None,
    on_problem: Callable[[Problem], object] | None,
) -> Iterator[Row]:
    errors = []
    with closing(run(Inputs(paths, job.selection), job, jobs, executor)) as results:
        for rows, problems, _ in results:
            yield from rows
            for problem in problems:
                if on_problem is not None:
                    on_problem(problem)
                elif problem.warning:
                    import warnings

                    warnings.warn(str(problem), stacklevel=3)
                else:
                    errors.append(problem)
    if errors:
        raise ArchiveError(errors)


def run(
    inputs: Inputs,
    job: Job,
    jobs: int | None = None,
    executor: Executor | None = None,
    start: workers.Start = workers.start_thread,
) -> Results:
    yield [], inputs.problems, 0
    # An executor's workers have a working folder of their own.
    tasks = _plan(inputs, absolute=executor is not None)
    job = job._replace(selection=inputs.selection)
    jobs = jobs or workers.default_jobs()
    if executor is None:
        batches = workers.run_locally(job.read, tasks, jobs, start)
    else:
        batches = workers.run_on_executor(job.read, tasks, jobs, executor, _reads_stream)
    seam = _Seam(job)
    with closing(batches):
        for events, size in batches:
            inputs.left_out += [event for event in events if type(event) is LeftOut]
            yield *seam.join(events), size


def _plan(inputs: Inputs, absolute: bool) -> list[Task]:
    tasks: list[Task] = []
    room = 0
    for file in inputs.files:
        size = file.size
        if absolute and size:
            file = file.for_another_process()
        if size > TASK_BYTES and file.may_split:
            for start in range(0, size, TASK_BYTES):
                stop = start + TASK_BYTES
                tasks.append([(file, start, stop if stop < size else None)])
            room = 0
            continue
        if room <= 0 or (absolute and bool(size) != bool(tasks[-1][0][0].size)):
            tasks.append([])
            room = TASK_BYTES
        tasks[-1].append((file, 0, None))
        room -= size + _FILE_COST
    return tasks


def _reads_stream(task: Task) -> bool:
    """Standard input and pipes, which have no size, belong to this process."""
    return task[0][0].size == 0


class _Seam:
    """Gives the later pieces of a split file what the earlier ones knew."""

    def __init__(self, job: Job) -> None:
        self._trusted = job.policy.trusted_tools
        self._reset()

    def _reset(self) -> None:
        self._lines = 0
        self._session: str | None = None
        self._trusted_calls: dict[str, str] = {}
        self._reported: set[Problem] = set()

    def join(self, events: list[Event]) -> tuple[list[Row], list[Problem]]:
        rows: list[Row] = []
        problems: list[Problem] = []
        for event in events:
            if isinstance(event, tuple):
                rows.append(self._moved(event) if self._lines else event)
            elif isinstance(event, PieceEnd):
                self._pass(event)
            elif isinstance(event, Unclaimed):
                if tool := self._trusted_calls.get(event.call):
                    rows += [self._moved((*r[:TOOL], tool, *r[TOOL + 1 :])) for r in event.rows]
            elif isinstance(event, LeftOut):
                continue
            elif event.line is not None:
                problems.append(event._replace(line=event.line + self._lines))
            elif event not in self._reported:  # Each piece of a file that has gone says so.
                self._reported = {event}
                problems.append(event)
        return rows, problems

    def _moved(self, row: Row) -> Row:
        fields = list(row)
        fields[1] += self._lines
        if len(row) == len(FIELDS) and row[SESSION] is None:
            fields[SESSION] = self._session
        return tuple(fields)

    def _pass(self, piece: PieceEnd) -> None:
        if piece.lines is None:
            self._reset()
            return
        self._lines += piece.lines
        self._session = piece.session or self._session
        for call, tool in piece.calls.items():
            self._trusted_calls.pop(call, None)
            if tool is not None and tool in self._trusted:
                self._trusted_calls[call] = tool
