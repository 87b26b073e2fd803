"""The `richscan` command. Start-up counts in every run, so what is heavy loads on use."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack

from richscan._cli.arguments import UsageError, read_arguments

_INTERRUPTED = 128 + signal.SIGINT


def program() -> int:
    """`main`, for a process that ends with it."""
    status = main()
    # Taking the interpreter apart costs about 10 ms, and matters only to a library's exit hooks.
    if status == 0 and "atexit" not in sys.modules:
        os._exit(0)
    return status


def main(argv: list[str] | None = None) -> int:
    """Exit status: 0 done, 1 `lint` has findings, 2 wrong usage or unreadable input."""
    arguments = read_arguments(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Like Ctrl-C, so that a draft of the output is removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = _run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        _drop_output()
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (UsageError, ImportError, OSError) as error:
        from richscan._archive.writers import printable

        cause = getattr(error, "strerror", None) or str(error)
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        print(printable(f"richscan: {place}{cause}"), file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return 2
    finally:
        signal.signal(signal.SIGTERM, previous)


def _run(arguments: Namespace) -> int:
    with ExitStack() as stack:
        gc.disable()  # Loading modules makes no garbage.
        if "jobs" in arguments:
            from richscan._cli.cores import start_walk

            arguments.find_inputs = start_walk(arguments.paths, arguments.jobs, stack)
        from richscan._cli import commands

        gc.enable()
        status: int = getattr(commands, arguments.command)(arguments)
        return status


def _drop_output() -> None:
    """Python flushes once more at exit, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
