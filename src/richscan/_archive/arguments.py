"""What the arguments that all archive functions share come to."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace

from richscan._archive.engine.job import Job
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import Inputs, Paths
from richscan._archive.inputs.selection import Selection
from richscan._archive.shapes.custom import Shape
from richscan._grammar.dialect import Dialect
from richscan._model.arguments import strings, switch
from richscan._model.records import ArchiveError, Problem
from richscan._policy.policy import Policy, require_policy


def inputs_for(paths: Paths, exclude: Iterable[str], copies: bool = False) -> Inputs:
    return Inputs(paths, Selection(strings("exclude", exclude), copies=copies))


def job_for(
    policy: Policy,
    dialect: str | Dialect | None,
    shapes: Iterable[Shape],
    *,
    strict: bool = False,
    tool_calls: bool = False,
    replies: bool = False,
    reasoning: bool = False,
) -> Job:
    policy = require_policy(policy)
    if dialect is not None and dialect != "auto":
        policy = replace(policy, dialect=Policy(dialect=dialect).dialect)
    return Job(
        policy,
        strict=bool(strict),
        shapes=_shapes(shapes),
        tool_calls=switch("tool_calls", tool_calls),
        own_dialects=dialect == "auto",
        replies=replies,
        reasoning=switch("reasoning", reasoning),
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
