"""Runs tasks on a caller's executor, whose workers may be other processes or machines."""

import pickle
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from itertools import islice

from richscan._archive.engine.job import Batch, Executor, Task
from richscan._archive.engine.tasks import reads_stream

Start = Callable[[], Callable[[Task], Iterator[Batch]]]

# An executor's task returns all at once, so it stops at this much compressed output.
_RESULT_BYTES = 4 << 20


def run_on_executor(
    start: Start, tasks: list[Task], jobs: int, executor: Executor
) -> Generator[Batch, None, None]:
    """What a worker has no room to return is read here, as a stream."""
    waiting = iter(tasks)
    running: deque[tuple[Task, Future[tuple[list[bytes], bool]] | None]] = deque()
    try:
        while True:
            try:
                for task in islice(waiting, 2 * jobs - len(running)):
                    future = None if reads_stream(task) else executor.submit(_collect, start, task)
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


def _collect(start: Start, task: Task) -> tuple[list[bytes], bool]:
    """A task's first batches, and whether they are all."""
    batches: list[bytes] = []
    size = 0
    for batch in start()(task):
        if size > _RESULT_BYTES:
            return batches, False
        batches.append(zlib.compress(pickle.dumps(batch), 1))
        size += len(batches[-1])
    return batches, True
