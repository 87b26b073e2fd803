"""Runs tasks side by side and hands their batches back in task order, in bounded memory.

Local workers are threads, since reading and extracting release the GIL. They run ahead only so
far, so a slow consumer stops them. A task's output can be of any size.
"""

import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from threading import Condition, Thread
from typing import Generic, TypeVar

_Task = TypeVar("_Task")
_Batch = TypeVar("_Batch")
# Makes what one worker reads its tasks with.
Start = Callable[[], Callable[[_Task], Iterator[_Batch]]]

# Each local worker holds buffers and decompressors of its own, and beyond this many the disk or
# the one consumer sets the pace.
_MOST_WORKERS = 16
# Workers run ahead until the batches that wait weigh this much.
_HELD_BYTES = 24 << 20
_USUAL_WEIGHT, _LEAST_WEIGHT = 2 << 20, 8 << 10


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def run_locally(
    start: Start[_Task, _Batch],
    tasks: Sequence[_Task],
    jobs: int,
    weigh: Callable[[_Batch], int] = lambda _: _USUAL_WEIGHT,
) -> Generator[_Batch, None, None]:
    """`weigh` tells about how many bytes a batch holds."""
    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        work = start()
        for task in tasks:
            yield from work(task)
        return
    outbox: _Outbox[_Batch] = _Outbox(len(tasks))

    def serve() -> None:
        work = None
        while (index := outbox.claim()) is not None:
            try:
                work = work or start()
                for batch in work(tasks[index]):
                    if not outbox.put(index, batch, weigh(batch) + _LEAST_WEIGHT):
                        return
            except BaseException as error:
                outbox.finish(index, error)
                return
            outbox.finish(index, None)

    threads = []
    try:
        for _ in range(jobs):
            (thread := Thread(target=serve, name="richscan", daemon=True)).start()
            threads.append(thread)
        yield from outbox.in_order()
    finally:
        outbox.close()
        for thread in threads:
            # It may be waiting on a pipe or a network, which nothing can interrupt.
            thread.join(timeout=1)


class _Outbox(Generic[_Batch]):
    """The batches that wait for their turn. Whichever worker is free takes the next task."""

    def __init__(self, tasks: int) -> None:
        self._tasks = range(tasks)
        self._unclaimed = iter(self._tasks)
        self._changed = Condition()
        self._batches: defaultdict[int, deque[tuple[_Batch, int]]] = defaultdict(deque)
        self._endings: dict[int, BaseException | None] = {}
        self._held = 0
        self._closed = False

    def claim(self) -> int | None:
        with self._changed:
            return None if self._closed else next(self._unclaimed, None)

    def put(self, index: int, batch: _Batch, weight: int) -> bool:
        """Wait until there is room for another, and say whether another is wanted."""
        with self._changed:
            (waiting := self._batches[index]).append((batch, weight))
            self._held += weight
            self._changed.notify_all()
            # Later tasks may have taken all the room, which only this one's end can free.
            self._changed.wait_for(lambda: self._closed or self._held < _HELD_BYTES or not waiting)
            return not self._closed

    def finish(self, index: int, error: BaseException | None) -> None:
        with self._changed:
            self._endings[index] = error
            self._changed.notify_all()

    def in_order(self) -> Iterator[_Batch]:
        for index in self._tasks:
            while (batch := self._take(index)) is not None:
                yield batch

    def _take(self, index: int) -> _Batch | None:
        with self._changed:
            waiting = self._batches[index]
            self._changed.wait_for(lambda: waiting or index in self._endings)
            if not waiting:
                del self._batches[index]
                if error := self._endings.pop(index):
                    raise error
                return None
            batch, weight = waiting.popleft()
            self._held -= weight
            self._changed.notify_all()
            return batch

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
