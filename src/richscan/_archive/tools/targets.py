"""Where the copies of input files go, and what to say if one cannot be made."""

from __future__ import annotations

import os

from richscan._archive.inputs.discover import STDIN, InputFile, Inputs
from richscan._archive.output.files import refuse_inputs
from richscan._archive.problems import problem_from
from richscan._model.records import Problem

_WEB = ("http://", "https://")


def targets_in(folder: str, inputs: Inputs) -> list[str]:
    """One for each input file. A folder's files keep their paths below it."""
    sources: dict[str, str] = {}
    for file in inputs.files:
        target = os.path.join(folder, _path_below(file))
        if target in sources:
            raise FileExistsError(
                f"{sources[target]} and {file.name} would both be copied to {target}; "
                "name a folder that holds both"
            )
        sources[target] = file.name
    refuse_inputs(sources, inputs)
    return list(sources)


def _path_below(file: InputFile) -> str:
    name, root = file.name, file.root
    if root:
        plain = name.startswith(root := os.path.join(root, ""))
        return name.removeprefix(root) if plain else os.path.relpath(name, root)
    if name in (STDIN, "<stream>"):
        return "stdin.jsonl"
    # A web address's query may be a secret.
    return os.path.basename(name.partition("?")[0] if name.startswith(_WEB) else name)


def not_written(error: OSError, file: InputFile, target: str | None) -> Problem:
    problem = problem_from(error, file.name)
    if target is None or error.filename == file.location:
        return problem
    cause = error.strerror or str(error).removeprefix(f"{target}: ")
    return Problem(file.name, None, "not_written", f"{target}: {cause.rstrip('.')}.")
