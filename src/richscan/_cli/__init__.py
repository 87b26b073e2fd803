"""The `richscan` command. Start-up counts in every run, so what is heavy loads on use."""

from __future__ import annotations

import gc
import os
import signal
import sys
from argparse import Namespace

from richscan._cli.arguments import UsageError, read_arguments
from richscan._cli.process import drop, prepare_streams, say, stopping_like_ctrl_c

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
    prepare_streams()
    arguments = read_arguments(argv)
    try:
        with stopping_like_ctrl_c():
            status = _run(arguments)
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        drop(sys.stdout)
        return 0
    except KeyboardInterrupt:
        from richscan._archive.output.files import remove_drafts

        remove_drafts()
        return _INTERRUPTED
    except (UsageError, ImportError, OSError) as error:
        from richscan._archive.output.writers import printable

        cause = getattr(error, "strerror", None) or str(error)
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        say(printable(f"richscan: {place}{cause}"))
        try:
            sys.stdout.flush()
        except OSError:
            drop(sys.stdout)
        return 2


def _run(arguments: Namespace) -> int:
    if sys.__stdout__ is None and getattr(arguments, "output", None) is None:
        raise UsageError("standard output is closed")
    gc.disable()  # Loading modules makes no garbage.
    from richscan._cli import commands

    # Modules never die, so the collector need not walk them again.
    gc.freeze()
    gc.enable()
    status: int = getattr(commands, arguments.command)(arguments)
    return status
