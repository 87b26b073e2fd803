"""Runs tasks side by side and hands their batches back in task order, in bounded memory.

Local workers are threads, since reading and extracting release the GIL. They run ahead only so
far, so a slow consumer stops them. A task's output can be of any size.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_Task = TypeVar("_Task")
_Batch = TypeVar("_Batch")
# Makes what one worker reads its tasks with.
Start = Callable[[], Callable[[_Task], Iterator[_Batch]]]

# Each local worker holds buffers and decompressors of its own, and beyond this many the disk or
# the one consumer sets the pace.
_MOST_WORKERS = 16
_QUEUED_BATCHES = 4
# An executor's task returns all at once, so it stops at this much compressed output.
_RESULT_BYTES = 4 << 20


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def run_locally(
    start: Start[_Task, _Batch], tasks: Sequence[_Task], jobs: int
) -> Generator[_Batch, None, None]:
    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        work = start()
        for task in tasks:
            yield from work(task)
        return
    threads: list[_Thread] = []
    try:
        threads += (_Thread(_messages(start, tasks[number::jobs])) for number in range(jobs))
        for index in range(len(tasks)):
            is_last = False
            while not is_last:
                batch, is_last = threads[index % jobs].receive()
                if isinstance(batch, BaseException):
                    raise batch
                if batch is not None:
                    yield batch
    finally:
        for thread in threads:
            thread.stop()


def _messages(start: Start[_Task, Any], tasks: Sequence[_Task]) -> Iterator[tuple[Any, bool]]:
    """Each task's batches, and whether that is all of the task. An exception ends them."""
    try:
        work = start()
        for task in tasks:
            for batch in work(task):
                yield batch, False
            yield None, True
    except Exception as error:
        yield error, True


class _Thread:
    def __init__(self, messages: Iterator[tuple[Any, bool]]) -> None:
        from queue import SimpleQueue
        from threading import Thread

        self._outlet: SimpleQueue[tuple[Any, bool]] = SimpleQueue()
        # A ticket lets the thread send one batch.
        self._tickets: SimpleQueue[None] = SimpleQueue()
        self._stopping = False
        for _ in range(_QUEUED_BATCHES):
            self._tickets.put(None)
        self._thread = Thread(target=self._run, args=(messages,), name="richscan", daemon=True)
        self._thread.start()

    def _run(self, messages: Iterator[tuple[Any, bool]]) -> None:
        for message in messages:
            self._outlet.put(message)
            if message[0] is not None:
                self._tickets.get()
            if self._stopping:
                break

    def receive(self) -> tuple[Any, bool]:
        message = self._outlet.get()
        if message[0] is not None:
            self._tickets.put(None)
        return message

    def stop(self) -> None:
        self._stopping = True
        self._tickets.put(None)
        # It may be waiting on a pipe or a network, which nothing can interrupt.
        self._thread.join(timeout=1)


def run_on_executor(
    start: Start[_Task, _Batch],
    tasks: Sequence[_Task],
    jobs: int,
    executor: Executor,
    stays_here: Callable[[_Task], bool],
) -> Generator[_Batch, None, None]:
    """What a worker has no room to return is read here, as a stream."""
    import pickle
    import zlib

    waiting = iter(tasks)
    running: deque[tuple[_Task, Future[tuple[list[bytes], bool]] | None]] = deque()
    try:
        while True:
            try:
                for task in islice(waiting, 2 * jobs - len(running)):
                    future = None if stays_here(task) else executor.submit(_collect, start, task)
                    running.append((task, future))
                if not running:
                    return
                task, future = running.popleft()
                batches, whole = future.result() if future else ([], False)
            except Exception as error:
                raise ChildProcessError(f"the executor failed: {error!r}") from error
            for packed in batches:
                yield pickle.loads(zlib.decompress(packed))
            if not whole:
                yield from islice(start()(task), len(batches), None)
    finally:
        for _, future in running:
            if future:
                future.cancel()


def _collect(start: Start[_Task, Any], task: _Task) -> tuple[list[bytes], bool]:
    """A task's first batches, and whether they are all."""
    import pickle
    import zlib

    batches: list[bytes] = []
    size = 0
    for batch in start()(task):
        if size > _RESULT_BYTES:
            return batches, False
        batches.append(zlib.compress(pickle.dumps(batch), 1))
        size += len(batches[-1])
    return batches, True
