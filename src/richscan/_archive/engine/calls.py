"""Pairs tools' calls with their results, which may lie in a later piece of the file."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from richscan._archive.engine.job import Batch, Event
from richscan._archive.shapes.words import UNSAID

# A result follows its call closely, so older calls can be forgotten.
_REMEMBERED_CALLS = 10_000
# Records wait behind a send for its result, until they take this many bytes.
_HELD_BYTES = 32 << 20


def pair_calls(batches: Iterable[Batch], trusted_tools: frozenset[str]) -> Iterator[Batch]:
    calls = _Calls(trusted_tools)
    held: deque[tuple[Batch, int]] = deque()
    size = 0
    for batch in batches:
        for event in batch.events:
            calls.take(event, batch)
        batch.events = []
        calls.enter(batch.open_file)
        held.append((batch, batch.records.size()))
        size += held[-1][1]
        while held and (size > _HELD_BYTES or not calls.waits_in(held[0][0])):
            batch, its_size = held.popleft()
            size -= its_size
            calls.give_up(batch)
            yield batch
    yield from (batch for batch, _ in held)


class _Calls:
    """The calls of one file, by their IDs."""

    def __init__(self, trusted_tools: frozenset[str]) -> None:
        self._trusted_tools = trusted_tools
        self._file: str | None = None
        self._trusted: dict[str | None, str] = {}
        # The sends without a result so far, oldest first, each with one of its rows.
        self._waiting: dict[str | None, tuple[Batch, int]] = {}

    def enter(self, file: str | None) -> None:
        if file != self._file:
            self._file, self._trusted, self._waiting = file, {}, {}

    def waits_in(self, oldest: Batch) -> bool:
        return bool(self._waiting) and next(iter(self._waiting.values()))[0] is oldest

    def give_up(self, oldest: Batch) -> None:
        while self.waits_in(oldest):
            del self._waiting[next(iter(self._waiting))]

    def take(self, event: Event, batch: Batch) -> None:
        self.enter(event.file)
        first, stop = event.records.start, event.records.stop
        if event.kind == "result":
            if tool := event.tool or self._trusted.get(event.call):
                batch.records.set(first, "tool", tool)
            else:
                batch.records.drop(first, stop)
        elif event.call is None:
            return
        elif event.kind == "call":
            self._trusted.pop(event.call, None)
            if event.tool in self._trusted_tools:
                self._trusted[event.call] = event.tool
            if len(self._trusted) > _REMEMBERED_CALLS:
                del self._trusted[next(iter(self._trusted))]
        elif event.kind == "send":
            self._waiting.pop(event.call, None)
            if first < stop:
                self._waiting[event.call] = (batch, first)
        elif send := self._waiting.pop(event.call, None):
            for field in ("outcome", "error", "channel", "target"):
                if (value := getattr(event, field)) not in (None, UNSAID):
                    send[0].records.set(send[1], field, value)
