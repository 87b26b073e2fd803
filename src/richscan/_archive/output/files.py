"""Output files appear whole or not at all."""

import atexit
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from tempfile import mkstemp
from typing import IO, Any

from richscan._archive.inputs.compression import compressing
from richscan._archive.inputs.discover import InputFile
from richscan._archive.output.permissions import Permissions
from richscan._archive.output.places import descriptor_of, local_path, naming, remote_at

# Those under way. A worker's thread may not get to remove its own when the process is stopped.
_drafts: set[str] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drafts.clear)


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


@atexit.register
def _remove_drafts() -> None:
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
    remote = remote_at(url)
    if remote.is_web:
        raise OSError(f"{url}: a web address cannot be written to")
    descriptor, draft = mkstemp(prefix="richscan-")
    _drafts.add(draft)
    try:
        with open(descriptor, "wb") as file:
            yield file
        with naming(url):
            remote.put(draft)
    finally:
        _remove(draft)


def _remove(draft: str) -> None:
    with suppress(OSError):
        os.unlink(draft)
    _drafts.discard(draft)
