"""What goes to standard error during a run: problems, a progress bar and the summary."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from richscan._archive.engine.job import Batch
from richscan._archive.engine.run import Results
from richscan._archive.inputs.discover import Inputs
from richscan._archive.output.writers import counted, printable
from richscan._cli.process import say

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

# A short run needs no bar, and saves loading the library that draws it.
_SECONDS_BEFORE_BAR = 0.5
_SECONDS_A_FRAME = 0.1


def _size(count: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if count < 1000:
            return f"{count:.{unit != 'bytes':d}f} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"


class Progress:
    def __init__(self, inputs: Inputs, arguments: Namespace, shares_terminal: bool) -> None:
        self.rows = 0
        self._inputs = inputs
        self._quiet: bool = arguments.quiet
        self._verbose: bool = arguments.verbose
        self._left_out_named = 0
        self._lost_a_file = False
        self._voice_notes = Counter[str]()
        self._shares_terminal = shares_terminal
        self._bytes = self.errors = self._warnings = 0
        self._started = time.monotonic()
        self._next_frame = self._started + _SECONDS_BEFORE_BAR
        self._wants_bar = not self._quiet and sys.stderr.isatty()
        self._bar: Bar | None = None

    def follow(self, results: Results) -> Iterator[Batch]:
        """Pass the rows on, and show the rest."""
        for batch in results:
            rows, problems = len(batch.records) + len(batch.rows), batch.problems
            self.rows += rows
            self._bytes += batch.size
            self._voice_notes += batch.counted
            if problems or (rows and self._shares_terminal):
                self.close()
            if rows:
                yield batch
            for problem in problems:
                self._warnings += problem.warning
                self.errors += not problem.warning
                severity = "warning" if problem.warning else "error"
                say(printable(f"{severity}: {problem}"))
                self._lost_a_file |= problem.line is None and not problem.warning
            if self._verbose:
                self._name_left_out()
            if self._wants_bar and time.monotonic() >= self._next_frame:
                self._draw()
        self.close()

    def files(self) -> str:
        return counted(len(self._inputs.files), "file")

    def gave_only_errors(self) -> bool:
        return self._lost_a_file and not self.rows

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._bar is not None:
            self._bar.stop()

    def summarize(self, found: str) -> int:
        """Print the closing line, and return the exit status."""
        inputs, seconds = self._inputs, time.monotonic() - self._started
        parts = [f"{found} in {self.files()} ({_size(self._bytes)}, {seconds:.2f} s)"]
        if self.errors:
            parts.append(counted(self.errors, "error"))
        if self._warnings:
            parts.append(counted(self._warnings, "warning"))
        if inputs.left_out:
            parts.append(f"left out {counted(len(inputs.left_out), 'other file')}")
        if self._voice_notes:
            options = " ".join(f"--trusted-tool {tool}" for tool in sorted(self._voice_notes))
            notes = counted(self._voice_notes.total(), "voice note")
            parts.append(f"passed over {notes}, which {options} lists")
        if not self._quiet:
            say("; ".join(parts))
        return 2 if self.errors else 0

    def _name_left_out(self) -> None:
        # The list grows as tar and zip files are read.
        for file in self._inputs.left_out[self._left_out_named :]:
            self.close()
            say(printable(f"left out: {file.name}: {file.why}"))
            self._left_out_named += 1

    def _draw(self) -> None:
        if self._bar is None:
            self._bar = _make_bar()
            sizes = [file.size for file in self._inputs.files]
            self._bar.add_task("", total=sum(sizes) or None, completed=self._bytes)
        self._bar.update(self._bar.task_ids[0], completed=self._bytes)
        self._bar.start()
        self._bar.refresh()
        self._next_frame = time.monotonic() + _SECONDS_A_FRAME


def _make_bar() -> Bar:
    from rich import console, progress

    return progress.Progress(
        progress.BarColumn(bar_width=None),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        expand=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
