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
    """A task whose results are too large to return is read again here, as a stream.

    It is read from its start, since the two ends may cut their batches at different places.
    """
    waiting = iter(tasks)
    running: deque[tuple[Task, Future[list[bytes] | None] | None]] = deque()
    try:
        while True:
            try:
                for task in islice(waiting, 2 * jobs - len(running)):
                    future = None if reads_stream(task) else executor.submit(_collect, start, task)
                    running.append((task, future))
                if not running:
                    return
                task, future = running.popleft()
                batches = future.result() if future else None
            except Exception as error:
                raise ChildProcessError(f"the executor failed: {error!r}") from error
            if batches is None:
                yield from start()(task)
            else:
                yield from (pickle.loads(zlib.decompress(packed)) for packed in batches)
    finally:
        for _, future in running:
            if future:
                future.cancel()


def _collect(start: Start, task: Task) -> list[bytes] | None:
    """A task's batches, pickled and compressed, or `None` if they are too large."""
    batches: list[bytes] = []
    size = 0
    for batch in start()(task):
        if size > _RESULT_BYTES:
            return None
        batches.append(zlib.compress(pickle.dumps(batch), 1))
        size += len(batches[-1])
    return batches
