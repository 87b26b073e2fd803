"""Times a piece of work in turn with its rivals, and notes the figures."""

import math
import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from operator import truediv
from typing import Any

from pytest_benchmark.fixture import BenchmarkFixture

from bench.report import Target

Work = Callable[[], object]
# Does its work and gives the seconds that one pass took.
Clock = Callable[[], float]

# A rival that needs more seconds than this for a pass is timed only three times.
_LONG_PASS = 2
# Slow work gets fewer rounds than it asks for, to fit into these seconds, but at least five.
_SECONDS_A_RACE, _FEWEST_ROUNDS = 5, 5


class Meter:
    """One benchmark's instruments. Figures go into `extra_info`, and so into a saved run."""

    def __init__(self, benchmark: BenchmarkFixture, quick: bool) -> None:
        self.quick = quick
        # Work that is shorter than this is repeated within its round.
        self.shortest_round = 0.0 if quick else 0.1
        self._benchmark = benchmark
        self.notes = benchmark.extra_info
        self.notes.update(quick=quick, cells=[], targets=[])

    def clock(self, work: Work) -> Clock:
        def seconds_per_pass() -> float:
            passes, start = 0, time.perf_counter()
            while True:
                work()
                passes += 1
                if (elapsed := time.perf_counter() - start) >= self.shortest_round:
                    return elapsed / passes

        return seconds_per_pass

    def race(
        self, name: str, work: Work, rivals: Mapping[str, Clock], rounds: int = 7
    ) -> dict[str, float]:
        """Seconds by name: for `work` its median, and for a rival that median times their ratio.

        A machine's speed drifts, so a ratio is taken within each round, where all run in turn.
        """
        samples: dict[str, list[float]] = {rival: [] for rival in rivals}

        def run_rivals() -> None:
            for rival, clock in rivals.items():
                if len(samples[rival]) < 3 or min(samples[rival]) < _LONG_PASS:
                    samples[rival].append(clock())

        if self.quick:
            self._benchmark.pedantic(work, teardown=run_rivals)
        else:
            one_pass = self.clock(work)()
            passes = math.ceil(self.shortest_round / one_pass)
            rounds = min(rounds, max(_FEWEST_ROUNDS, int(_SECONDS_A_RACE / one_pass)))
            self._benchmark.pedantic(work, teardown=run_rivals, rounds=rounds, iterations=passes)
        own = self._benchmark.stats.stats
        seconds = {name: own.median} | {
            rival: own.median * statistics.median(map(truediv, times, own.data))
            for rival, times in samples.items()
        }
        self.notes["seconds"] = seconds
        return seconds

    def once(self, work: Callable[[], Any]) -> Any:
        """The result of work that is run for its memory, not for its time."""
        return self._benchmark.pedantic(work)

    def show(self, table: str, row: str, cells: Mapping[str, float]) -> None:
        self.notes["cells"] += [[table, row, column, value] for column, value in cells.items()]

    def show_spread(
        self, table: str, row: str, backend: str, read: Callable[[Any], object], items: Sequence
    ) -> None:
        """p50 and p99 over the messages, reading the clock included, and the most memory."""
        passes = [_nanoseconds_each(read, items) for _ in range(1 if self.quick else 3)]
        times = sorted(map(statistics.median, zip(*passes, strict=True)))
        cells = {f"p{p} µs": times[len(times) * p // 100] / 1000 for p in (50, 99)}
        cells["peak KB"] = peak_allocation(lambda: read(max(items, key=len))) / 1000
        self.show(table, row, {f"{backend} {column}": value for column, value in cells.items()})

    def at_least(
        self, label: str, name: str, peers: Sequence[str], must: float, goal: float | None = None
    ) -> None:
        """The speed of `name` in the last race, as a multiple of the fastest of `peers`."""
        seconds = self.notes["seconds"]
        if all(peer in seconds for peer in peers):
            peer = min(peers, key=seconds.get)
            target = Target(label, peer, seconds[peer] / seconds[name], must, goal)
        else:
            target = Target(label, ", ".join(peers), None, must, goal)
        self.notes["targets"].append(target._asdict())

    def at_most(
        self,
        label: str,
        against: str,
        value: float,
        must: float,
        unit: str = "×",
        goal: float | None = None,
    ) -> None:
        self.notes["targets"].append(
            Target(label, against, value, must, goal, True, unit)._asdict()
        )


def peak_allocation(work: Work) -> int:
    """The most bytes that `work` holds at once, in Python objects and the extension's buffers."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _nanoseconds_each(read: Callable[[Any], object], items: Sequence) -> list[int]:
    now, times = time.perf_counter_ns, []
    for item in items:
        start = now()
        read(item)
        times.append(now() - start)
    return times
