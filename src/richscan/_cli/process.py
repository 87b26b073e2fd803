"""The process around a command: its standard streams and its signals."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NoReturn

if sys.platform == "linux":
    import fcntl


def prepare_streams() -> None:
    """Send a standard stream that the caller closed to the null device.

    Python has `None` for such a stream. `sys.__stdout__` stays `None`, for code that has to know.
    """
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def widen_pipe(stream: IO[str]) -> None:
    """Make room in a pipe for a whole batch, so that the scan goes on while its reader works."""
    if sys.platform == "linux":
        with suppress(OSError):  # Not a pipe, or the user's quota for pipes is used up.
            fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 20)


def say(line: str) -> None:
    """Write to standard error. The run goes on even if nobody reads it any more."""
    try:
        print(line, file=sys.stderr)
    except OSError:
        drop(sys.stderr)


def drop(stream: IO[str]) -> None:
    """Point a broken stream at the null device, or Python's flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def stopping_like_ctrl_c() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `KeyboardInterrupt`, so that temporary files are removed.

    A signal that is ignored, as under `nohup`, stays ignored.
    """
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    previous = {n: was for n in numbers if (was := signal.getsignal(n)) is not signal.SIG_IGN}

    def stop(*_: object) -> NoReturn:
        for number in previous:  # A closing terminal sends its signal twice.
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in previous:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
