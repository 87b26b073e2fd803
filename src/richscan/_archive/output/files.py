"""Output files appear whole or not at all."""

import atexit
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import IO, Any

from richscan._archive.inputs.compression import compressing
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.spool import private_folder
from richscan._archive.output.permissions import Permissions
from richscan._archive.output.places import descriptor_of, local_path, naming, remote_at

# The drafts that are being written. When the process is stopped, a worker's thread may not get to
# remove its own.
_drafts: set[str] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drafts.clear)


@contextmanager
def whole_file(
    path: str, sources: Sequence[InputFile], compression: str | None = None
) -> Iterator[IO[bytes]]:
    """A path or a URL, which takes what was written only if all went well."""
    with _destination(path, sources) as file, _packer(file, compression) as packed:
        yield packed


@contextmanager
def whole_copy(
    path: str,
    mode: int,
    compression: str | None,
    draft_prefix: str,
    on_finished: Callable[[str], object] = str,
) -> Iterator[IO[bytes]]:
    """The same for a local file that can be made again, and so need not be flushed to the disk.

    `on_finished` gets the path of the finished draft, just before the draft is renamed.
    """
    draft = draft_beside(path, draft_prefix)
    with _replacing(path, draft, mode, on_finished) as file, _packer(file, compression) as packed:
        yield packed


def draft_beside(path: str, prefix: str) -> str:
    return os.path.join(os.path.dirname(path), f"{prefix}{os.urandom(6).hex()}.tmp")


def opener(mode: int) -> Callable[[str, int], int]:
    """For `open`: a new file gets this mode, less the umask."""
    return lambda name, flags: os.open(name, flags, mode)


@atexit.register
def _remove_drafts() -> None:
    for draft in list(_drafts):
        _remove(draft)


def _packer(file: IO[bytes], compression: str | None) -> AbstractContextManager[Any]:
    return compressing(file, compression) if compression else nullcontext(file)


def _destination(path: str, sources: Sequence[InputFile]) -> AbstractContextManager[IO[bytes]]:
    if (local := local_path(path)) is None:
        return _upload(path)
    # Opening it afresh would empty a file that the shell has opened to append to.
    if (descriptor := descriptor_of(local)) is not None:
        return open(descriptor, "wb", closefd=False)
    if os.path.exists(local) and not os.path.isfile(local):
        return open(local, "wb")  # A device or a pipe has no place to take.
    return _result(os.path.realpath(local) if os.path.islink(local) else local, sources)


@contextmanager
def _result(path: str, sources: Sequence[InputFile]) -> Iterator[IO[bytes]]:
    """The new file is no more open than its sources."""
    with _errors_naming(path):
        mode = Permissions().mode_for(sources, os.path.dirname(path) or os.curdir) | 0o600
    with _replacing(path, draft_beside(path, ".richscan-"), mode) as file:
        yield file
        # A crash must not take an earlier result with it.
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _replacing(
    path: str, draft: str, mode: int, on_finished: Callable[[str], object] = str
) -> Iterator[IO[bytes]]:
    """The new file is no more open than `mode`, nor than the file that it replaces."""
    earlier = os.stat(path) if os.path.exists(path) else None
    mode &= earlier.st_mode if earlier else 0o666
    _drafts.add(draft)
    try:
        with _errors_naming(path, draft):
            with open(draft, "xb", opener=opener(mode)) as file:
                if earlier:
                    with suppress(OSError):  # Past the umask. Some file systems have no modes.
                        os.chmod(draft, mode)
                yield file
            on_finished(draft)
            os.replace(draft, path)
        _drafts.discard(draft)
    finally:
        if draft in _drafts:
            _remove(draft)


@contextmanager
def _errors_naming(path: str, draft: str = "") -> Iterator[None]:
    """The user knows the output by its path, and not by its draft or its folder."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, draft, os.path.dirname(path) or os.curdir):
            error.filename = path
        raise


@contextmanager
def _upload(url: str) -> Iterator[IO[bytes]]:
    remote = remote_at(url)
    if remote.is_web:
        raise OSError(f"{url}: a web address cannot be written to")
    with private_folder() as folder:
        with open(draft := os.path.join(folder, "upload"), "wb") as file:
            yield file
        with naming(url):
            remote.put(draft)


def _remove(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
    _drafts.discard(draft)
