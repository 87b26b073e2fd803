"""Output files appear whole or not at all, and never in an input's place."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import IO, Any

from richscan._archive.inputs.compression import compressing
from richscan._archive.inputs.discover import STDIN, InputFile, Inputs, is_fsspec_url
from richscan._archive.inputs.remote import Remote
from richscan._archive.output.permissions import Permissions
from richscan._archive.problems import problem_from

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".xz": "xz", ".bz2": "bz2"}
_MOST_LINKS = 40

# Those under way. A worker's thread may not get to remove its own when the process is stopped.
_drafts: set[str] = set()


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


def size_of(path: str) -> int | None:
    """The size of the file that writing to `path` would replace, if there is one."""
    if (local := local_path(path)) is not None:
        replaces = descriptor_of(local) is None and os.path.isfile(local)
        return os.path.getsize(local) if replaces else None
    remote = _remote(path)
    with _naming(path):
        return remote.system.size(remote.path) if remote.system.isfile(remote.path) else None


def read_whole(path: str) -> bytes:
    if (local := local_path(path)) is not None:
        return Path(local).read_bytes()
    remote = _remote(path)
    with _naming(path):
        return bytes(remote.system.cat_file(remote.path))


def delete(path: str) -> None:
    if (local := local_path(path)) is None:
        remote = _remote(path)
        with _naming(path):
            remote.system.rm_file(remote.path)
    else:
        os.unlink(local)


@contextmanager
def whole_file(
    path: str,
    sources: Sequence[InputFile],
    compression: str | None = None,
    copies: Permissions | None = None,
) -> Iterator[IO[bytes]]:
    """A path or a URL, which takes what was written only if all went well.

    For a copy of a transcript, `copies` is what its whole folder goes by.
    """
    with _destination(path, sources, copies) as file:
        packer: Any = compressing(file, compression) if compression else nullcontext(file)
        with packer as packed:
            yield packed


def remove_drafts() -> None:
    for draft in list(_drafts):
        _remove(draft)


def _destination(
    path: str, sources: Sequence[InputFile], copies: Permissions | None
) -> AbstractContextManager[IO[bytes]]:
    if (local := local_path(path)) is None:
        return _upload(path)
    if copies:
        return _replacing(local, sources, copies)
    # Opening it afresh would empty a file that the shell has opened to append to.
    if (descriptor := descriptor_of(local)) is not None:
        return open(descriptor, "wb", closefd=False)
    if os.path.exists(local) and not os.path.isfile(local):
        return open(local, "wb")  # A device or a pipe has no place to take.
    return _replacing(os.path.realpath(local) if os.path.islink(local) else local, sources, copies)


@contextmanager
def _replacing(
    path: str, sources: Sequence[InputFile], copies: Permissions | None
) -> Iterator[IO[bytes]]:
    """The new file is no more open than its sources, nor than the one that it replaces."""
    folder = os.path.dirname(path) or os.curdir
    draft = os.path.join(folder, f".richscan-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        earlier = os.stat(path) if os.path.exists(path) else None
        mode = (copies or Permissions()).mode_for(sources, folder) | (0 if copies else 0o600)
        mode &= earlier.st_mode if earlier else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if earlier:
                with suppress(OSError):  # Past the umask. Some file systems have no modes.
                    os.chmod(draft, mode)
            yield file
            # A crash must not take an earlier result with it. A copy still has its source.
            if not copies:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        if error.errno and error.filename in (None, draft, folder):
            error.filename = path
        raise
    finally:
        _remove(draft)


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


def local_path(path: str) -> str | None:
    """`None` for a URL of another file system."""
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
