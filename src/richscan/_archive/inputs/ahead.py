"""Lets another thread fetch or decompress while a reader scans what it has finished."""

from collections import deque
from collections.abc import Generator, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")
_ITEMS_AHEAD = 3


def made_ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    # It takes as long to load as a small archive takes to scan.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, "richscan") as pool:
        coming = deque(pool.submit(next, items, None) for _ in range(_ITEMS_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, items, None))
            yield item
