"""Lets other threads decompress while a reader scans what they have finished."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

_Made = TypeVar("_Made")


def made_ahead(calls: Iterable[Callable[[], _Made]], threads: int) -> Generator[_Made, None, None]:
    """The calls' results in order. A single thread also makes the calls in order."""
    # It takes as long to load as a small archive takes to scan.
    from concurrent.futures import Future, ThreadPoolExecutor

    running: deque[Future[_Made]] = deque()
    with ThreadPoolExecutor(threads, "richscan") as pool:
        for call in calls:
            running.append(pool.submit(call))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
