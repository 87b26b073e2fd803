"""What stands at an output's path or URL. It must be no input."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from richscan._archive.inputs.discover import STDIN, Inputs, is_fsspec_url
from richscan._archive.inputs.remote import Remote
from richscan._archive.problems import problem_from

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".xz": "xz", ".bz2": "bz2"}
_MOST_LINKS = 40


def refuse_inputs(targets: Iterable[str], inputs: Inputs) -> None:
    """Raise if a target is one of the inputs, under any name."""
    existing = {identity: target for target in targets if (identity := identity_of(target))}
    for file in inputs.files if existing else ():
        identity = file.identity or identity_of(0 if file.location == STDIN else file.location)
        if identity in existing:
            raise FileExistsError(f"{existing[identity]} is an input; write to another place")


def leave_out_own_output(output: IO[Any], inputs: Inputs) -> None:
    """`scan . > found.jsonl` finds its own empty output. Any other input there is a mistake."""
    try:
        identity = identity_of(output.fileno())
    except OSError:
        return
    for file in [file for file in inputs.files if identity and file.identity == identity]:
        if file.size or file.root is None:
            raise FileExistsError(f"{file.name} is both an input and the output")
        inputs.files.remove(file)


def identity_of(file: str | int) -> object:
    if isinstance(file, str) and is_fsspec_url(file):
        remote = remote_at(file)
        if (path := remote.local_path(remote.path)) is None:
            return type(remote.system), remote.path
        file = path
    with suppress(OSError):
        status = os.stat(file)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def ending_and_compression(path: str) -> tuple[str, str | None]:
    """`r.CSV.gz` gives `csv` and `gzip`."""
    stem, ending = os.path.splitext(path.lower())
    if compression := _COMPRESSIONS.get(ending):
        ending = os.path.splitext(stem)[1]
    return ending[1:], compression


def descriptor_of(path: str) -> int | None:
    """The open file that a name such as `/dev/stdout` stands for."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def size_of(path: str) -> int | None:
    """The size of the file that writing to `path` would replace, if there is one."""
    if (local := local_path(path)) is not None:
        replaces = descriptor_of(local) is None and os.path.isfile(local)
        return os.path.getsize(local) if replaces else None
    remote = remote_at(path)
    with naming(path):
        return remote.system.size(remote.path) if remote.system.isfile(remote.path) else None


def read_whole(path: str) -> bytes:
    if (local := local_path(path)) is not None:
        return Path(local).read_bytes()
    remote = remote_at(path)
    with naming(path):
        return bytes(remote.system.cat_file(remote.path))


def delete(path: str) -> None:
    if (local := local_path(path)) is None:
        remote = remote_at(path)
        with naming(path):
            remote.system.rm_file(remote.path)
    else:
        os.unlink(local)


def local_path(path: str) -> str | None:
    """`None` for a URL of another file system."""
    if not is_fsspec_url(path):
        return path
    remote = remote_at(path)
    return remote.local_path(remote.path)


def remote_at(url: str) -> Remote:
    with naming(url):
        return Remote(url)


@contextmanager
def naming(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has errors of its own.
        raise OSError(f"{url}: {problem_from(error, url).message}") from None
