"""`richscan bench`: the extension against the pure-Python fallback, on the user's own messages."""

import statistics
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table

import richscan._core.twin as _twin
from richscan._archive.output.writers import printable
from richscan._archive.tools.texts import assistant_texts
from richscan._cli.bench_archive import time_archive
from richscan._core.backend import BACKEND, core
from richscan._model.records import ArchiveError
from richscan._model.results import Retraction
from richscan._policy.policy import DEFAULT_POLICY, Policy

# Enough for steady figures, and only seconds of work for the fallback.
_MOST_MESSAGES = 2000
_CHUNK = 16
_ROUNDS = 3
_SHORTEST_ROUND = 0.03

_Read = Callable[[Any], object]

_EXAMPLES = (
    "Done — the tests pass, and I have pushed the branch.",
    "Nothing needs your attention right now. I will check again in an hour.",
    "[[reply_to_current]] 好的，已经完成了。",
    "Run `make` first:\n\n```sh\nif [[ -f out.log ]]; then cat out.log; fi\n```\n\nThen retry. 🚀",
    "Here is the plot.\nMEDIA:https://cdn.example.com/plot.png",
    "Today:\n\n" + "- **Backups**: all volumes were copied and verified overnight\n" * 12,
    "<think>Nothing has changed since the last check.</think>HEARTBEAT_OK",
)


class _Job(NamedTuple):
    """One row of the table: a reader for each backend, and an input for each message."""

    name: str
    readers: list[_Read]
    inputs: Sequence[object]
    units: int


def run(arguments: Namespace) -> int:
    """Print the comparison. The status is 1 if the backends disagree, 2 for unreadable input."""
    paths = arguments.paths
    texts, complete = _read(paths) if paths else (list(_EXAMPLES), True)
    if not texts:
        _warn("found no assistant messages to measure")
        return 2
    cores: dict[str, ModuleType] = {BACKEND: core, "python": _twin}
    jobs = _jobs(list(cores.values()), texts)
    archive_times, digests = zip(*time_archive(texts, list(cores)), strict=True)
    if len(cores) == 1:
        _warn("the extension is not in use, so there is nothing to compare the fallback with")
    elif difference := _first_difference(jobs) or ("an archive" if len({*digests}) > 1 else None):
        _warn(f"the backends disagree on {difference}; please report this as a bug")
        return 1

    count = f"{len(texts):,} {'' if paths else 'example '}message{'s' * (len(texts) > 1)}"
    print(count + (f", same results on both backends, {core.kernel()} kernel" * (len(cores) > 1)))
    rows = {job.name: _times(job) for job in jobs} | {"scan_archive, per message": archive_times}
    Console().print(_table(list(cores), rows))
    return 0 if complete else 2


def _read(paths: list[str]) -> tuple[list[str], bool]:
    texts: list[str] = []
    try:
        texts.extend(islice(filter(None, assistant_texts(paths)), _MOST_MESSAGES))
    except ArchiveError as error:
        for problem in error.problems:
            _warn(str(problem))
        return texts, False
    return texts, True


def _jobs(cores: list[ModuleType], texts: list[str]) -> list[_Job]:
    chunks = [[text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK)] for text in texts]
    jobs = [_Job("scan, per message", [each.scan for each in cores], texts, len(texts))]
    for name, policy in (("", DEFAULT_POLICY), (" in a dialect", Policy(dialect="openclaw"))):
        parsers: list[_Read] = [partial(each.parse, policy=policy) for each in cores]
        streams: list[_Read] = [partial(_stream, each, policy) for each in cores]
        jobs += (
            _Job(f"parse{name}, per message", parsers, texts, len(texts)),
            _Job(f"Stream{name}, per chunk", streams, chunks, sum(map(len, chunks))),
        )
    return jobs


def _stream(backend: ModuleType, policy: Policy, chunks: list[str]) -> object:
    """The text is joined, since the backends may release it in different pieces."""
    reader, pieces = backend.Reader(policy), list[str]()
    for segment in [segment for chunk in chunks for segment in reader.feed(chunk)] + reader.close():
        if isinstance(segment, str):
            pieces.append(segment)
        elif isinstance(segment, Retraction):
            pieces.clear()
    return "".join(pieces), reader.reply


def _first_difference(jobs: list[_Job]) -> str | None:
    for job in jobs:
        native, python = job.readers
        for number, item in enumerate(job.inputs, 1):
            if native(item) != python(item):
                return f"message {number} ({job.name.partition(',')[0]})"
    return None


def _times(job: _Job) -> Sequence[float]:
    # The backends take turns, so that noise hits them alike.
    rounds = [[_time(read, job.inputs) for read in job.readers] for _ in range(_ROUNDS)]
    return [statistics.median(each) / job.units for each in zip(*rounds, strict=True)]


def _table(backends: list[str], rows: dict[str, Sequence[float]]) -> Table:
    compared = len(backends) > 1
    table = Table("", box=None, pad_edge=False)
    for heading in backends + ["speed-up"] * compared:
        table.add_column(heading, justify="right")
    for name, times in rows.items():
        cells = [f"{seconds * 1e6:,.2f} µs" for seconds in times]
        table.add_row(name, *cells, *[f"{times[-1] / times[0]:,.1f}×"] * compared)
    return table


def _time(read: _Read, inputs: Sequence[object]) -> float:
    passes, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _SHORTEST_ROUND or not passes:
        for item in inputs:
            read(item)
        passes += 1
    return elapsed / passes


def _warn(message: str) -> None:
    print(printable(f"richscan: {message}"), file=sys.stderr)
