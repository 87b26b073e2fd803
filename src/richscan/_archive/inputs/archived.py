"""OpenClaw keeps a deleted or cold conversation in its database, in a file, or in both."""

from collections.abc import Iterator

from richscan._archive.inputs.discover import InputFile
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason


def archive_names(files: list[InputFile]) -> frozenset[str]:
    """OpenClaw's deleted and cold conversations have more to their names than `.jsonl`."""
    names = (file.name.replace("\\", "/").rpartition("/")[2] for file in files)
    return frozenset(name for name in names if ".jsonl." in name)


class Archived:
    """Sees to it that each is read once. `names` are those of the input files.

    The members of a tar or zip file are not known beforehand, so there the first to come is read.
    """

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names
        self._members: set[str] = set()
        self._blobs: set[str] = set()
        self._awaited: list[tuple[str, str, int]] = []

    def wants_member(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        self._members.add(name)
        return name not in self._blobs

    def wants_blob(self, name: str) -> bool:
        if name in self._names or name in self._members:
            return False
        self._blobs.add(name)
        return True

    def expect_file(self, name: str, database: str, row: int) -> None:
        self._awaited.append((name, database, row))

    def missing(self) -> Iterator[Problem]:
        for name, database, row in self._awaited:
            if name not in self._names and name not in self._members:
                message = f"This conversation is only in the file {name}. Scan that too."
                yield Problem(database, row, ProblemReason.NOT_READ, message)
