"""The folder that takes the copies of input files. It replaces only copies that it made."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from richscan._archive.inputs.discover import STDIN, InputFile, Inputs
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.output import files, places
from richscan._archive.output.permissions import Permissions, make_folder
from richscan._archive.problems import problem_from
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_WEB = ("http://", "https://")
# For each copy's path below the folder, its stamp. A copy that has changed since is someone's work.
_MANIFEST = ".richscan-copies"


class CopyFolder:
    """Refuses at once if any copy would take another file's place. Workers may share it.

    Without a path it is a dry run's, and what is written goes nowhere.
    """

    def __init__(self, path: str | None, inputs: Inputs, force: bool) -> None:
        self._folder = os.path.join(path or "", "")
        self._manifest = self._folder + _MANIFEST
        self._earlier = self._read_manifest() if path else {}
        self._stamps = dict(self._earlier)
        self._inputs, self._permissions = inputs, Permissions()
        if self._earlier:
            self._leave_out_earlier_copies()
        targets = zip(inputs.files, _targets_in(path, inputs), strict=True) if path else ()
        self._copies = {file.name: (file, target) for file, target in targets}
        for _, target in () if force else self._copies.values():
            if _stamp(target) not in (None, self._earlier.get(self._name(target))):
                raise FileExistsError(
                    f"{target} exists and is not a copy as richscan left it; "
                    "choose another folder, or add --force"
                )

    def target_of(self, file: InputFile) -> str | None:
        return self._copies[file.name][1] if self._copies else None

    @contextmanager
    def open(self, file: InputFile, compression: str | None) -> Iterator[IO[bytes]]:
        if not self._copies:
            with open(os.devnull, "wb") as nowhere:
                yield nowhere
            return
        source, target = self._copies[file.name]
        if (path := places.local_path(target)) is not None:
            model = os.path.dirname(os.path.abspath(source.location)) if source.identity else None
            make_folder(os.path.dirname(os.path.abspath(path)), model)
        with files.whole_file(target, [source], compression, self._permissions) as copy:
            yield copy
        self._stamps[self._name(target)] = _stamp(target)

    def give_up(self, file: InputFile, error: Exception) -> Problem:
        """Say why there is no copy. An earlier one goes, since it would pass for this run's."""
        problem, target = problem_from(error, file.name), self.target_of(file)
        reason, cause = problem.reason, problem.message
        if target and isinstance(error, OSError) and error.filename != file.location:
            why = error.strerror or str(error).removeprefix(f"{target}: ")
            reason, cause = ProblemReason.NOT_WRITTEN, f"{target}: {why.rstrip('.')}."
        ending = "."
        if target and _stamp(target) is not None:
            try:
                places.delete(target)
                self._stamps.pop(self._name(target), None)
                ending = ", and the earlier one was removed."
            except OSError:
                ending = f", and the earlier one stays: remove {target}."
        return Problem(file.name, problem.line, reason, f"{cause} No copy was made{ending}")

    def close(self) -> None:
        if (stamps := dict(self._stamps)) != self._earlier:
            with files.whole_file(
                self._manifest, self._inputs.files, None, self._permissions
            ) as file:
                file.write(json.dumps(stamps, indent=0, sort_keys=True).encode())

    def _leave_out_earlier_copies(self) -> None:
        """A second run finds them, if this folder lies in a folder of its input."""
        inputs, copies = self._inputs, set[str]()
        for root in {file.root for file in inputs.files if file.root and file.identity}:
            below = os.path.relpath(os.path.realpath(self._folder), os.path.realpath(root))
            copies.update(os.path.join(root, below, name) for name in self._earlier)
        inputs.left_out += (LeftOut(f.name, "the output") for f in inputs.files if f.name in copies)
        inputs.files = [file for file in inputs.files if file.name not in copies]

    def _read_manifest(self) -> dict[str, str | None]:
        with suppress(ValueError, TypeError):  # A damaged one vouches for nothing.
            if places.size_of(self._manifest):
                return dict(json.loads(places.read_whole(self._manifest)))
        return {}

    def _name(self, target: str) -> str:
        return target.removeprefix(self._folder)


def _stamp(target: str) -> str | None:
    if (path := places.local_path(target)) is None:
        return None if (size := places.size_of(target)) is None else str(size)
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def _targets_in(folder: str, inputs: Inputs) -> list[str]:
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
    places.refuse_inputs(sources, inputs)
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
