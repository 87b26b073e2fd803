"""Output files appear whole or not at all, and never in an input's place."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from richscan._archive.discover import STDIN, InputFile, Inputs
from richscan._archive.sources.compression import compressing


def refuse_inputs(targets: Iterable[str], inputs: Inputs) -> None:
    """Raise if a target is one of the inputs, under any name."""
    existing = {identity: target for target in targets if (identity := _identity(target))}
    for file in inputs.files if existing else ():
        if (identity := _identity(0 if file.location == STDIN else file.location)) in existing:
            raise FileExistsError(f"{existing[identity]} is an input; write to another place")


def leave_out_own_output(output: IO[str], inputs: Inputs) -> None:
    """`scan . > found.jsonl` finds its own empty output. Any other input there is a mistake."""
    try:
        identity, size = _identity(output.fileno()), os.fstat(output.fileno()).st_size
    except OSError:
        return
    for file in [file for file in inputs.files if identity and file.size == size]:
        if file.identity == identity:
            if size or file.root is None:
                raise FileExistsError(f"{file.name} is both an input and the output")
            inputs.files.remove(file)


def _identity(file: str | int) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(file)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


@contextmanager
def whole_file(path: str) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only if all went well."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:  # A device or a pipe has no place to take.
            yield device
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".richscan-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, draft):
            error.filename = path
        raise
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def copy_of(source: InputFile, target: str, compression: str | None) -> Iterator[Any]:
    """A file for a changed copy of `source`, which compresses what is written to it."""
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with whole_file(target) as file:
        if compression is None:
            yield file
        else:
            with compressing(file, compression) as packed:
                yield packed
