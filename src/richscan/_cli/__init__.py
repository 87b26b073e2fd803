"""The `richscan` command."""

import atexit
import gc
import signal
import sys
from importlib import import_module

from richscan._archive.output.writers import printable
from richscan._cli.arguments import UsageError, read_arguments
from richscan._cli.process import drop, prepare_streams, say, stopping_like_ctrl_c

_INTERRUPTED = 128 + signal.SIGINT


def main(argv: list[str] | None = None) -> int:
    """Exit status: 0 done, 1 `lint` has findings, 2 wrong usage or unreadable input."""
    # Python's last collections would walk every module, which is a twentieth of a short run.
    atexit.register(gc.freeze)
    prepare_streams()
    arguments = read_arguments(argv)
    try:
        if sys.__stdout__ is None and getattr(arguments, "output", None) is None:
            raise UsageError("standard output is closed")
        with stopping_like_ctrl_c():
            name = "scan" if arguments.command == "attachments" else arguments.command
            status: int = import_module(f"{__name__}.commands.{name}").run(arguments)
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        drop(sys.stdout)
        return 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (UsageError, ImportError, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
        say(printable(f"richscan: {place}{cause}"))
        try:
            sys.stdout.flush()
        except OSError:
            drop(sys.stdout)
        return 2
