"""Holds batches back while later input may still change their rows."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Protocol

from richscan._archive.engine.job import Batch

# Once this much waits, the oldest rows leave with what is known of them so far.
_HELD_BYTES = 32 << 20


class Waiter(Protocol):
    """Sees each batch as it comes, says whether the oldest must still wait, and finishes it."""

    def take(self, batch: Batch) -> None: ...

    def waits_in(self, oldest: Batch) -> bool: ...

    def release(self, oldest: Batch) -> None: ...


def holding(batches: Iterable[Batch], waiter: Waiter) -> Iterator[Batch]:
    held: deque[tuple[Batch, int]] = deque()
    size = 0
    for batch in batches:
        waiter.take(batch)
        held.append((batch, batch.weight()))
        size += held[-1][1]
        while held and (size > _HELD_BYTES or not waiter.waits_in(held[0][0])):
            batch, its_size = held.popleft()
            size -= its_size
            waiter.release(batch)
            yield batch
    for batch, _ in held:
        waiter.release(batch)
        yield batch
