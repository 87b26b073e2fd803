"""From paths, folders, globs, URLs and open files to a list of files, in a fixed order.

A file that is named is always read, unless it is excluded. A folder gives what `selection` takes.
"""

import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass, replace
from glob import glob
from typing import IO, Any, Self

from richscan._archive.inputs.remote import Remote, RemoteFile
from richscan._archive.inputs.selection import (
    EXCLUDED,
    NOT_A_FILE,
    Folder,
    LeftOut,
    Listing,
    Selection,
    names_lines,
)
from richscan._archive.problems import BadInput, problem_from
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

Paths = str | os.PathLike[str] | IO[Any] | Iterable[str | os.PathLike[str] | IO[Any]]
STDIN = "-"
_SIDE_FILE = "part of the database beside it"
_SMALLEST_PAGE = 512
_READ_WHOLE = (
    *(".gz", ".zst", ".xz", ".bz2", ".tar", ".tgz", ".zip", ".sqlite", ".db", ".json"),
    *(".csv", ".tsv", ".parquet", ".arrow", ".feather"),
)


@dataclass(slots=True)
class InputFile:
    """One file to read, as it was when it was listed."""

    # What records call it.
    name: str
    # 0 where it is not known, as for a pipe.
    size: int = 0
    # The folder that was walked for it, or `None` if it was named.
    root: str | None = None
    # The device and the inode, for a regular local file only.
    identity: tuple[int, int] | None = None
    # The caller's own open file.
    stream: IO[Any] | None = None
    # The path or URL to open, which is the name unless it is given.
    location: str = ""
    # An object store's tag for this content.
    version: str | None = None
    # Nothing but SQLite may open such a file. `connection` says why.
    is_database: bool = False

    def __post_init__(self) -> None:
        self.location = self.location or self.name

    @property
    def is_local_lines(self) -> bool:
        """Whether this is plain JSON Lines on disk, provided that its first bytes are `{"`."""
        return self.identity is not None and not self.is_database and names_lines(self.name)

    @property
    def may_split(self) -> bool:
        """Whether pieces are worth planning. Only the content says whether they can be read."""
        return self.size > 0 and not (self.is_database or self.name.endswith(_READ_WHOLE))

    def for_another_process(self) -> Self:
        """The same file, for a worker with a working folder of its own. It must have a size."""
        return replace(self, location=os.path.realpath(self.location)) if self.identity else self


class Inputs:
    """The files to read, the problems in finding them, and what was left out."""

    def __init__(self, paths: Paths, selection: Selection | None = None) -> None:
        self.selection = selection or Selection()
        self.files: list[InputFile] = []
        self.problems: list[Problem] = []
        self.left_out: list[LeftOut] = []
        self._seen: set[object] = set()
        for path in path_list(paths):
            if not isinstance(path, str):
                name = getattr(path, "name", None)
                name = os.fsdecode(name) if isinstance(name, str | os.PathLike) else "<stream>"
                self._take(InputFile(name, stream=path), id(path))
                continue
            try:
                self._add(path)
            except Exception as error:  # Each fsspec file system has errors of its own.
                self.problems.append(problem_from(error, path))
        self._seen.clear()

    def _add(self, path: str) -> None:
        if path == STDIN:
            self._take(InputFile(path), path)
        elif os.path.lexists(path):
            self._add_local(path)
        elif is_fsspec_url(path):
            self._add_url(path)
        elif wildcard := re.search(r"[*?[]", path := os.path.expanduser(path)):
            fixed = path.rfind(os.sep, 0, wildcard.start()) + 1
            for match in _require_any(sorted(glob(path, recursive=True))):
                try:
                    self._add_local(match, fixed)
                except OSError as error:
                    self.problems.append(problem_from(error, match))
        else:
            self._add_local(path)

    def _add_local(self, path: str, fixed: int | None = None) -> None:
        if self._is_excluded(path, fixed):
            return
        status = os.stat(path)
        if _is_side_file(path):
            self._leave_out(path, _SIDE_FILE)
        elif stat.S_ISREG(status.st_mode):
            self._take_local(path, status, None)
        elif not stat.S_ISDIR(status.st_mode):
            self._take(InputFile(path), path)
        elif not self._walk(path, path, os.path.basename(os.path.abspath(path)), None):
            self.problems.append(no_transcripts(path))

    def _is_excluded(self, path: str, fixed: int | None) -> bool:
        """In a glob's match, the folders that follow the `fixed` characters count too."""
        if not self.selection.exclude:
            return False
        start = len(path) if fixed is None else fixed
        ends = [at for at in range(start, len(path)) if path[at] in ("/", os.sep)]
        if excluded := any(self.selection.excludes(path[:end]) for end in (*ends, None)):
            self._leave_out(path, EXCLUDED)
        return excluded

    def _walk(self, root: str, path: str, name: str, parent: Folder | None) -> bool:
        """Take the transcripts below `path`, and say whether there were any."""
        with os.scandir(path) as listing:
            entries = {entry.name: entry for entry in listing}
        folder, found = Folder(self.selection, name, entries.__contains__, parent), False
        for name in sorted(entries):
            entry = entries[name]
            try:
                if entry.is_dir(follow_symlinks=False):
                    if not (why := folder.why_not_enter(name, entry.path)):
                        found |= self._walk(root, entry.path, name, folder)
                elif why := folder.why_not_read(name, entry.path):
                    why = "a link to a folder" if os.path.isdir(entry) else why
                elif stat.S_ISREG((status := entry.stat()).st_mode):
                    self._take_local(entry.path, status, root)
                    found = True
                else:
                    why = NOT_A_FILE
                if why:
                    self._leave_out(entry.path, why)
            except OSError as error:
                self.problems.append(problem_from(error, entry.path))
        return found

    def _add_url(self, url: str) -> None:
        remote = Remote(url)
        for match in _require_any(remote.matches()):
            if self._is_excluded(match.path, remote.fixed):
                continue
            if not match.is_folder:
                self._take_remote(match, None, remote.local_path(match.path))
                continue
            below, found = remote.files_below(match), False
            listing = Listing(self.selection, match.path, below.__contains__)
            for name in sorted(below, key=lambda name: name.split("/")):
                file = below[name]
                if why := listing.why_not_read(name):
                    self._leave_out(file.url, why)
                else:
                    self._take_remote(file, match.url, remote.local_path(file.path))
                    found = True
            if not found:
                self.problems.append(no_transcripts(match.url))

    def _take_remote(self, found: RemoteFile, root: str | None, path: str | None) -> None:
        if path is None:
            self._take(InputFile(found.url, found.size, root, version=found.version), found.url)
        elif _is_side_file(path):
            self._leave_out(found.url, _SIDE_FILE)
        else:
            self._take_local(path, os.stat(path), root, found.url)

    def _take_local(
        self, path: str, status: os.stat_result, root: str | None, url: str | None = None
    ) -> None:
        identity = status.st_dev, status.st_ino
        file = InputFile(url or path, status.st_size, root, identity, location=path)
        file.is_database = _is_database(path, status.st_size)
        # Hard links are files in their own right, and some file systems have no inodes.
        only_name = status.st_nlink == 1 and status.st_ino
        self._take(file, identity if only_name else os.path.realpath(path))

    def _take(self, file: InputFile, key: object) -> None:
        if key not in self._seen:
            self._seen.add(key)
            self.files.append(file)

    def _leave_out(self, name: str, why: str) -> None:
        key = "left out", os.path.abspath(name)
        if key not in self._seen:
            self._seen.add(key)
            self.left_out.append(LeftOut(name, why))


def _is_database(path: str, size: int) -> bool:
    """A database is made of whole pages, so few other files need SQLite to be loaded and asked."""
    if not size:  # Its first transaction may be under way.
        return path.endswith((".db", ".sqlite", ".sqlite3"))
    if size % _SMALLEST_PAGE:
        return False
    from richscan._archive.inputs.connection import is_database

    return is_database(path)


def _is_side_file(path: str) -> bool:
    """The locks of a database with a log are on one of these."""
    path = os.path.realpath(path)
    return path.endswith(("-wal", "-shm", "-journal")) and os.path.exists(path.rpartition("-")[0])


def path_list(paths: Paths) -> list[str | IO[Any]]:
    """An open file can be iterated too, but is one input."""
    is_one = isinstance(paths, str | bytes | os.PathLike) or hasattr(paths, "read")
    several: Any = [paths] if is_one else paths
    return [path if _is_open_file(path) else os.fsdecode(path) for path in several]


def _is_open_file(path: object) -> bool:
    return hasattr(path, "read") and not isinstance(path, os.PathLike)


def is_fsspec_url(path: str) -> bool:
    return ":" in path and re.match(r"[A-Za-z][A-Za-z0-9+.-]+(?:::|://)", path) is not None


def no_transcripts(folder: str) -> Problem:
    message = "Nothing here is named like a transcript. Name the files, or give a glob."
    return Problem(folder, None, ProblemReason.NO_TRANSCRIPTS, message)


def _require_any(matches: list[Any]) -> list[Any]:
    if not matches:
        raise BadInput(ProblemReason.NOT_FOUND, "Nothing matches this pattern.")
    return matches
