"""Output files appear whole or not at all, and never in an input's place."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from tempfile import mkstemp
from typing import IO, Any

from richscan._archive.inputs.compression import compressing
from richscan._archive.inputs.discover import STDIN, InputFile, Inputs, is_fsspec_url
from richscan._archive.inputs.remote import Remote
from richscan._archive.problems import problem_from

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".xz": "xz", ".bz2": "bz2"}
_MOST_LINKS = 40

# Those under way. A worker's thread may not get to remove its own when the process is stopped.
_drafts: set[str] = set()


def refuse_inputs(targets: Iterable[str], inputs: Inputs) -> None:
    """Raise if a target is one of the inputs, under any name."""
    existing = {identity: target for target in targets if (identity := _identity(target))}
    for file in inputs.files if existing else ():
        identity = file.identity or _identity(0 if file.location == STDIN else file.location)
        if identity in existing:
            raise FileExistsError(f"{existing[identity]} is an input; write to another place")


def leave_out_own_output(output: IO[Any], inputs: Inputs) -> None:
    """`scan . > found.jsonl` finds its own empty output. Any other input there is a mistake."""
    try:
        identity = _identity(output.fileno())
    except OSError:
        return
    for file in [file for file in inputs.files if identity and file.identity == identity]:
        if file.size or file.root is None:
            raise FileExistsError(f"{file.name} is both an input and the output")
        inputs.files.remove(file)


def _identity(file: str | int) -> object:
    if isinstance(file, str) and is_fsspec_url(file):
        remote = _remote(file)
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


def has_content(path: str) -> bool:
    """Whether writing to `path` would replace something."""
    if not is_fsspec_url(path):
        return descriptor_of(path) is None and os.path.isfile(path) and os.path.getsize(path) > 0
    remote = _remote(path)
    with _naming(path):
        return bool(remote.system.isfile(remote.path))


@contextmanager
def whole_file(
    path: str, compression: str | None = None, like: InputFile | None = None
) -> Iterator[IO[bytes]]:
    """A path or a URL, which takes what was written only if all went well."""
    with _destination(path, like) as file:
        packer: Any = compressing(file, compression) if compression else nullcontext(file)
        with packer as packed:
            yield packed


def copy_of(
    source: InputFile, target: str, compression: str | None
) -> AbstractContextManager[IO[bytes]]:
    """A file for a changed copy. Neither it nor a new folder is more open than the source's."""
    if (path := _local_path(target)) is not None:
        model = os.path.dirname(os.path.abspath(source.location)) if source.identity else None
        _make_folder(os.path.dirname(os.path.abspath(path)), model)
    return whole_file(target, compression, source)


def remove_drafts() -> None:
    for draft in list(_drafts):
        _remove(draft)


def _destination(path: str, like: InputFile | None) -> AbstractContextManager[IO[bytes]]:
    if (local := _local_path(path)) is None:
        return _upload(path)
    # Opening it afresh would empty a file that the shell has opened to append to.
    if (descriptor := descriptor_of(local)) is not None:
        return open(descriptor, "wb", closefd=False)
    if os.path.exists(local) and not os.path.isfile(local):
        return open(local, "wb")  # A device or a pipe has no place to take.
    return _replacing(local, like)


@contextmanager
def _replacing(path: str, like: InputFile | None) -> Iterator[IO[bytes]]:
    target = os.path.realpath(path) if os.path.islink(path) else path
    draft = os.path.join(os.path.dirname(target), f".richscan-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        with _create(draft, target, like) as file:
            yield file
            # A crash must not take an earlier file with it. A new copy still has its source.
            if like is None or os.path.exists(target):
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, draft):
            error.filename = path
        raise
    finally:
        _remove(draft)


def _create(draft: str, target: str, like: InputFile | None) -> IO[bytes]:
    """With the permissions of the file that it replaces, cut down to those of its source."""
    earlier = os.stat(target) if os.path.exists(target) else None
    mode = stat.S_IMODE(earlier.st_mode) if earlier else 0o666
    if like is not None:
        folder = os.path.dirname(target) or os.curdir
        # Nothing says who may read a pipe or a remote file.
        mode &= _as_open_as(like.location, folder) if like.identity else 0o600
    file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    if earlier:
        with suppress(OSError):  # The umask had its say already. Some file systems have no modes.
            os.chmod(draft, mode)
    return file


def _make_folder(folder: str, model: str | None) -> None:
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        _make_folder(parent, model and os.path.dirname(model))
        with suppress(FileExistsError):  # Another worker was quicker.
            os.mkdir(folder, 0o700 | (_as_open_as(model, parent) if model else 0o777))


def _as_open_as(source: str, folder: str) -> int:
    """For something new in `folder`. A group other than the source's counts as anyone."""
    model, parent = os.stat(source), os.stat(folder)
    mode = model.st_mode & 0o777
    inherits = parent.st_mode & stat.S_ISGID or not hasattr(os, "getegid")
    if model.st_gid != (parent.st_gid if inherits else os.getegid()):
        mode &= 0o707 | (mode & 0o007) << 3
    return mode


@contextmanager
def _upload(url: str) -> Iterator[IO[bytes]]:
    remote = _remote(url)
    if remote.is_web:
        raise OSError(f"{url}: a web address cannot be written to")
    descriptor, draft = mkstemp(prefix="richscan-")
    _drafts.add(draft)
    try:
        with open(descriptor, "wb") as file:
            yield file
        with _naming(url):
            remote.put(draft)
    finally:
        _remove(draft)


def _remove(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
    _drafts.discard(draft)


def _local_path(path: str) -> str | None:
    if not is_fsspec_url(path):
        return path
    remote = _remote(path)
    return remote.local_path(remote.path)


def _remote(url: str) -> Remote:
    with _naming(url):
        return Remote(url)


@contextmanager
def _naming(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has errors of its own.
        raise OSError(f"{url}: {problem_from(error, url).message}") from None
