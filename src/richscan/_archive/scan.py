"""`scan_archive`: a run's batches as records, or as an Arrow stream."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from datetime import date
from json import loads
from threading import RLock
from typing import Any, Self

from richscan._archive.engine.job import Job
from richscan._archive.engine.run import Choice, Results, run
from richscan._archive.inputs.discover import Inputs, Paths, path_list
from richscan._archive.inputs.selection import Selection
from richscan._archive.output.writers import Slice, slices
from richscan._archive.shapes.custom import Shape
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import strings, switch
from richscan._model.frozen import maker
from richscan._model.records import FIELDS, ArchiveError, Problem, Record
from richscan._model.results import Kind, Reason
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy

_new_record = maker(Record)
_KIND, _REASON, _CANVAS = map(FIELDS.index, ("kind", "reason", "canvas"))
_KINDS = {kind.value: kind for kind in Kind}


class Records(Iterator[Record]):
    """A lazy iterator of records that is also an Arrow stream. Either way, each comes once."""

    def __init__(self, parts: Iterator[Slice]) -> None:
        self._parts: Any = parts
        self._part: Slice | None = None
        # The rest of the part under way, last first.
        self._rows: list[tuple[Any, ...]] = []
        # Threads may share the iterator, and an Arrow reader brings threads of its own.
        self._lock = RLock()

    def __next__(self) -> Record:
        with self._lock:
            while not self._rows:
                self._part = part = next(self._parts)
                self._rows = part.rows(FIELDS)[::-1]
            fields = list(self._rows.pop())
        fields[_KIND] = _KINDS[fields[_KIND]]
        fields[_REASON] = fields[_REASON] and Reason(fields[_REASON])
        fields[_CANVAS] = fields[_CANVAS] and loads(fields[_CANVAS])
        return _new_record(*fields)

    def close(self) -> None:
        """Stop the workers."""
        with self._lock:
            self._rows = []
            self._parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        from richscan._archive.output.arrow import stream_of

        return stream_of(self._rest()).__arrow_c_stream__(requested_schema)

    def _rest(self) -> Iterator[Slice]:
        # Not `yield from`: DuckDB asks for a stream only to learn its schema, and then drops it.
        while part := self._next_part():
            yield part

    def _next_part(self) -> Slice | None:
        with self._lock:
            part, count, self._rows = self._part, len(self._rows), []
            if part and count:
                return Slice(part.columns, part.stop - count, part.stop)
            return next(self._parts, None)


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
    shapes: Iterable[Shape] = (),
    tool_calls: bool = False,
    unique: bool = False,
    dialect: str | Dialect | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
) -> Records:
    """Every directive in files, folders, globs and fsspec URLs, lazily and in a fixed order.

    What cannot be read goes to `on_problem`. Without a handler, an `ArchiveError` that lists it is
    raised after the last record, and a mere warning goes to the `warnings` module.
    """
    job = job_for(policy, dialect, shapes, strict=strict, tool_calls=tool_calls)
    choice = Choice(kinds=kinds, unique=switch("unique", unique), since=since, until=until)
    require_workers(jobs, on_problem)
    given, selection = path_list(paths), Selection(strings("exclude", exclude), copies=unique)

    def parts() -> Iterator[Slice]:
        results = run(Inputs(given, selection), job, choice, jobs, executor)
        with closing(raising_problems(results, on_problem)) as batches:
            yield from slices(batches)

    return Records(parts())


def job_for(
    policy: Policy,
    dialect: str | Dialect | None,
    shapes: Iterable[Shape],
    *,
    strict: bool,
    tool_calls: bool,
) -> Job:
    policy = require_policy(policy)
    if dialect is not None and dialect != "auto":
        policy = policy._replace(dialect=Policy(dialect=dialect).dialect)
    return Job(
        policy,
        strict=bool(strict),
        shapes=_shapes(shapes),
        tool_calls=switch("tool_calls", tool_calls),
        own_dialects=dialect == "auto",
    )


def require_workers(jobs: int | None, on_problem: object) -> None:
    if jobs is not None and type(jobs) is not int:
        raise TypeError(f"jobs must be an int or None, not {jobs!r}")
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    if on_problem is not None and not callable(on_problem):
        raise TypeError(f"on_problem must be callable, not {type(on_problem).__name__}")


def _shapes(shapes: Iterable[Shape]) -> tuple[Shape, ...]:
    listed = tuple(shapes) if isinstance(shapes, Iterable) else (None,)
    if not all(isinstance(shape, Shape) for shape in listed):
        raise TypeError(f"shapes must be a list of Shape, not {shapes!r}")
    return tuple(filter(None, listed))


def raising_problems(results: Results, on_problem: Callable[[Problem], object] | None) -> Results:
    errors = []
    with closing(results):
        for batch in results:
            yield batch
            for problem in batch.problems:
                if on_problem is not None:
                    on_problem(problem)
                elif problem.warning:
                    warnings.warn(str(problem), stacklevel=5)
                else:
                    errors.append(problem)
    if errors:
        raise ArchiveError(errors)
