"""What a run hands its caller: an iterator of rows that is also an Arrow stream."""

from collections.abc import Callable, Generator, Iterator
from threading import RLock
from typing import Any, Self, TypeVar
from weakref import WeakSet

from richscan._archive.output.arrow import stream_of
from richscan._archive.output.writers import Slice

_Row = TypeVar("_Row")
Parts = Generator[Slice, None, None]


class Rows(Iterator[_Row]):
    """What `scan_archive` and `read_replies` return: an iterator that is also an Arrow stream.

    The archive is read as the rows are asked for. To stop early, call `close` or use a `with`.

    PyArrow, Polars and DuckDB take it as a table. The first such read gets the rows that iterating
    has left, and each later read goes through the archive again.
    """

    __module__ = "richscan"

    def __init__(
        self,
        start: Callable[[], Parts],
        make: Callable[..., _Row],
        fields: tuple[str, ...],
        types: dict[str, Callable[[str], Any]],
    ) -> None:
        """Not for callers. `start` begins a pass over the archive, and `make` builds a row from
        its `fields`, after `types` has converted those that are not text.
        """
        self._start = start
        self._make = make
        self._fields = fields
        self._types = [(fields.index(name), convert) for name, convert in types.items()]
        self._parts = start()
        self._passes = WeakSet([self._parts])
        # Whether `_parts` has ended, or has gone to a reader of slices.
        self._is_spent = False
        self._part: Slice | None = None
        # The rest of the part under way, last first.
        self._rows: list[tuple[Any, ...]] = []
        # Threads may share the iterator, and an Arrow reader brings threads of its own.
        self._lock = RLock()

    def __next__(self) -> _Row:
        with self._lock:
            while not self._rows:
                was_spent, self._is_spent = self._is_spent, True
                self._part = part = next(self._parts)
                self._rows, self._is_spent = part.rows(self._fields)[::-1], was_spent
            values = list(self._rows.pop())
        for index, convert in self._types:
            if values[index] is not None:
                values[index] = convert(values[index])
        return self._make(*values)

    def close(self) -> None:
        """Stop reading, and let the worker threads end."""
        with self._lock:
            self._rows, self._is_spent = [], True
            for parts in self._passes:
                parts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self._is_spent:
            self._start()  # Raises here, where a reader would not wrap the error in its own.
        return stream_of(self.slices(), fields=self._fields).__arrow_c_stream__(requested_schema)

    def slices(self) -> Iterator[Slice]:
        """Consumes no row before its first item: DuckDB asks for a stream just for its schema."""
        with self._lock:
            part, count, self._rows = self._part, len(self._rows), []
            parts = self._start() if self._is_spent else self._parts
            self._is_spent = True
            self._passes.add(parts)
        if part and count:
            yield Slice(part.columns, part.stop - count, part.stop)
        while part := self._next_of(parts):
            yield part

    def _next_of(self, parts: Parts) -> Slice | None:
        with self._lock:
            return next(parts, None)
