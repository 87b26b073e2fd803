"""`richscan bench`: the extension against the pure-Python fallback, on the user's own messages."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from itertools import islice

from rich.console import Console
from rich.table import Table

from richscan._archive.output.writers import counted, printable
from richscan._archive.tools.texts import assistant_texts
from richscan._cli import timing
from richscan._cli.arguments import UsageError
from richscan._cli.process import say
from richscan._core.backend import BACKEND, core
from richscan._model.records import ArchiveError

# Enough for steady figures, and only seconds of work for the fallback.
_MOST_MESSAGES = 2000
_EXAMPLES = (
    "Done — the tests pass, and I have pushed the branch.",
    "Nothing needs your attention right now. I will check again in an hour.",
    "[[reply_to_current]] 好的，已经完成了。",
    "Run `make` first:\n\n```sh\nif [[ -f out.log ]]; then cat out.log; fi\n```\n\nThen retry. 🚀",
    "Here is the plot.\nMEDIA:https://cdn.example.com/plot.png",
    "Today:\n\n" + "- **Backups**: all volumes were copied and verified overnight\n" * 12,
    "<think>Nothing has changed since the last check.</think>HEARTBEAT_OK",
)


def run(arguments: Namespace) -> int:
    """Print the comparison. The status is 1 if the backends disagree, 2 for unreadable input."""
    paths = arguments.paths
    texts, status = _read(paths) if paths else (list(_EXAMPLES), 0)
    if not texts:
        raise UsageError("found no assistant messages to measure")
    rows = {backend: _measure(backend, texts) for backend in dict.fromkeys((BACKEND, "python"))}
    compared = len(rows) > 1
    table = Table("", box=None, pad_edge=False)
    for heading in [*rows, *["speed-up"] * compared]:
        table.add_column(heading, justify="right")
    for name, (seconds, digests) in rows[BACKEND].items():
        slower, expected = rows["python"][name]
        if digests != expected:
            number = list(map(int.__eq__, digests, expected)).index(False) + 1
            say(f"richscan: the backends disagree on input {number} of {name}; please report this")
            return 1
        cells = [f"{some[name][0] * 1e6:,.2f} µs" for some in rows.values()]
        table.add_row(name, *cells, *[f"{slower / seconds:,.1f}×"] * compared)
    if not compared:
        say("richscan: the extension is not in use, so the fallback has nothing to compare with")
    count = counted(len(texts), "message" if paths else "example message")
    print(count + f", same results on both backends, {core.kernel()} kernel" * compared)
    Console().print(table)
    return status


def _read(paths: list[str]) -> tuple[list[str], int]:
    texts: list[str] = []
    try:
        texts.extend(islice(filter(None, assistant_texts(paths)), _MOST_MESSAGES))
    except ArchiveError as error:
        for problem in error.problems:
            say(printable(f"richscan: {problem}"))
        return texts, 2
    return texts, 0


def _measure(backend: str, texts: list[str]) -> dict[str, timing.Row]:
    """A process has one backend, so each is timed in its own."""
    answer = subprocess.check_output(
        [sys.executable, "-P", "-m", timing.__name__],
        input=json.dumps(texts).encode(),
        env=os.environ | {"RICHSCAN_BACKEND": backend},
    )
    return dict(json.loads(answer))
