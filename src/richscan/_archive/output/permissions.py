"""How open a new file may be: no one may read it who cannot read what it was made from."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from richscan._archive.inputs.discover import InputFile

_OWNER, _GROUP, _OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO


def mode_for(sources: Iterable[InputFile], folder: str) -> int:
    """For a file in `folder`. A closed folder around a source counts, unless it holds both."""
    mode, group = 0o777, _new_group(folder)
    seen = {*map(str, (home := Path(os.path.realpath(folder))).parents), str(home)}
    for source in sources:
        if source.identity is None:  # Nothing says who may read a pipe or a remote file.
            return mode & 0o600
        path = os.path.realpath(source.location)
        mode &= _open_to(path, group)
        while (path := os.path.dirname(path)) not in seen:
            seen.add(path)
            around = _open_to(path, group)
            mode &= _OWNER | _GROUP * bool(around & 0o010) | _OTHERS * bool(around & 0o001)
    return mode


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
