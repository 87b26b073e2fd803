"""How open a new file may be: no one may read it who cannot read what it was made from."""

import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from richscan._archive.inputs.discover import InputFile

_OWNER, _GROUP, _OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO


class Permissions:
    """For one run, in which the folders stay as they are."""

    def __init__(self) -> None:
        self._real = cache(os.path.realpath)
        self._new_group = cache(_new_group)
        self._through = cache(self._open_through)

    def mode_for(self, sources: Iterable[InputFile], folder: str) -> int:
        """For a new file in `folder`."""
        mode, home = 0o777, self._real(folder)
        for source in sources:
            if source.identity is None:  # Nothing says who may read a pipe or a remote file.
                return mode & 0o600
            path = source.location
            around = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path)
            mode &= _open_to(path, self._new_group(home)) & self._through(self._real(around), home)
        return mode

    def _open_through(self, folder: str, home: str) -> int:
        """A closed folder around a source counts, unless it also holds the new file."""
        parent = os.path.dirname(folder)
        if parent == folder or os.path.join(home, "").startswith(os.path.join(folder, "")):
            return 0o777
        its = _open_to(folder, self._new_group(home))
        mode = _OWNER | _GROUP * bool(its & stat.S_IXGRP) | _OTHERS * bool(its & stat.S_IXOTH)
        return mode & self._through(parent, home)


def make_folder(folder: str, model: str | None) -> None:
    """With its missing parents. Each is no more open than the folder that it is a copy of."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        make_folder(parent, model and os.path.dirname(model))
        mode = _open_to(model, _new_group(parent)) if model else 0o777
        Path(folder).mkdir(_OWNER | mode, exist_ok=True)


def _new_group(folder: str) -> int:
    status = os.stat(folder)
    inherits = status.st_mode & stat.S_ISGID or not hasattr(os, "getegid")
    return status.st_gid if inherits else os.getegid()


def _open_to(path: str, group: int) -> int:
    """Its mode, in which a group other than its own counts as anyone."""
    try:
        status = os.stat(path)
    except OSError:  # Its reader reports that.
        return _OWNER
    mode = status.st_mode & 0o777
    return mode if status.st_gid == group else mode & (~_GROUP | (mode & _OTHERS) << 3)
