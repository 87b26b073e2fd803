"""Gives a warning that repeats for many files once, with a count."""

import re
from contextlib import closing
from dataclasses import replace

from richscan._archive.engine.job import Batch
from richscan._archive.engine.run import Results
from richscan._model.records import Problem

_MANY_FILES = 3
# Two warnings that differ only in a count, or in the source that they quote, say the same.
_DETAILS = re.compile(r"""'.*'|".*"|\d[\d,]*""")


def summing_up_warnings(results: Results) -> Results:
    """Errors pass at once. The warnings come last, when their number is known."""
    warnings: dict[tuple[str, str], list[Problem]] = {}
    with closing(results):
        for batch in results:
            for problem in (problem for problem in batch.problems if problem.warning):
                gist = problem.reason, _DETAILS.sub("", problem.message)
                warnings.setdefault(gist, []).append(problem)
            batch.problems = [problem for problem in batch.problems if not problem.warning]
            yield batch
    yield Batch(problems=[told for alike in warnings.values() for told in _summed_up(alike)])


def _summed_up(alike: list[Problem]) -> list[Problem]:
    count = len({problem.file for problem in alike})
    if count < _MANY_FILES:
        return alike
    message = f"{alike[0].message} This holds for {count:,} files; --verbose names each."
    return [replace(alike[0], message=message)]
