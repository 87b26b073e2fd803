"""Runs tasks side by side and hands their batches back in task order, in bounded memory.

Local workers take every nth task and run ahead only as far as their outlet holds, so a slow
consumer stops them. A task's output can be of any size.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_Task = TypeVar("_Task")
_Batch = TypeVar("_Batch")
# Starts a worker on a stream of messages, and returns the function that receives the next.
Start = Callable[[Iterator[Any], ExitStack], Callable[[], Any]]

# Each local worker holds buffers and decompressors of its own, and beyond this many the disk or
# the one consumer sets the pace.
_MOST_WORKERS = 16
_QUEUED_BATCHES = 4
_PIPE_BYTES = 1 << 20
# An executor's task returns all at once, so it stops at this much compressed output.
_RESULT_BYTES = 4 << 20


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def run_locally(
    work: Callable[[_Task], Iterator[_Batch]], tasks: Sequence[_Task], jobs: int, start: Start
) -> Generator[_Batch, None, None]:
    jobs = min(jobs, len(tasks))
    if jobs <= 1:
        for task in tasks:
            yield from work(task)
        return
    with ExitStack() as workers:
        outlets = [start(_messages(work, tasks[n::jobs]), workers) for n in range(jobs)]
        for index in range(len(tasks)):
            while (message := outlets[index % jobs]()) is not None:
                if isinstance(message, BaseException):
                    raise message
                yield message


def _messages(work: Callable[[_Task], Iterator[Any]], tasks: Sequence[_Task]) -> Iterator[Any]:
    """Each task's batches and then `None`. An exception is the last message."""
    try:
        for task in tasks:
            yield from work(task)
            yield None
    except Exception as error:
        yield error


def start_thread(messages: Iterator[Any], workers: ExitStack) -> Callable[[], Any]:
    """Reading and filtering release the GIL. Threads are safe inside any program."""
    from queue import Empty, Queue
    from threading import Event, Thread

    outlet: Queue[Any] = Queue(_QUEUED_BATCHES)
    stopping = Event()

    def run() -> None:
        for message in messages:
            outlet.put(message)
            if stopping.is_set():
                break

    def stop() -> None:
        stopping.set()
        with suppress(Empty):
            outlet.get_nowait()
        # It may be waiting on a pipe or a network, which nothing can interrupt.
        thread.join(timeout=1)

    thread = Thread(target=run, name="richscan", daemon=True)
    thread.start()
    workers.callback(stop)
    return outlet.get


def start_process(messages: Iterator[Any], workers: ExitStack) -> Callable[[], Any]:
    """A fork also decodes in parallel, and starts at once. Only for a process without threads."""
    import fcntl
    import pickle
    import signal

    reading, writing = os.pipe()
    with suppress(OSError):
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def run() -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            os.close(reading)
            with open(writing, "wb") as outlet:
                for message in messages:
                    pickle.dump(message, outlet)
                    outlet.flush()
        finally:
            os._exit(0)

    def receive() -> Any:
        try:
            return pickle.load(inlet)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError("a worker process died, perhaps for lack of memory") from None

    def stop() -> None:
        os.kill(pid, signal.SIGTERM)
        inlet.close()
        os.waitpid(pid, 0)

    pid = os.fork()
    if pid == 0:
        run()
    os.close(writing)
    inlet = open(reading, "rb")  # noqa: SIM115 - `stop` closes it
    workers.callback(stop)
    return receive


def run_on_executor(
    work: Callable[[_Task], Iterator[_Batch]],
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
            for task in islice(waiting, 2 * jobs - len(running)):
                running.append(
                    (task, None if stays_here(task) else executor.submit(_collect, work, task))
                )
            if not running:
                return
            task, future = running.popleft()
            try:
                batches, whole = future.result() if future else ([], False)
            except Exception as error:
                raise ChildProcessError(f"the executor failed: {error!r}") from error
            for packed in batches:
                yield pickle.loads(zlib.decompress(packed))
            if not whole:
                yield from islice(work(task), len(batches), None)
    finally:
        for _, future in running:
            if future:
                future.cancel()


def _collect(work: Callable[[_Task], Iterator[Any]], task: _Task) -> tuple[list[bytes], bool]:
    """A task's first batches, and whether they are all."""
    import pickle
    import zlib

    batches: list[bytes] = []
    size = 0
    for batch in work(task):
        if size > _RESULT_BYTES:
            return batches, False
        batches.append(zlib.compress(pickle.dumps(batch), 1))
        size += len(batches[-1])
    return batches, True
