"""Counts a message once, however many backups and checkpoints hold it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from richscan._archive.engine.job import Batch
from richscan._archive.output.writers import slices

_FIELDS = ("message", "file", "line", "message_id", "timestamp", "session", "role", "call")


def drop_copies(batches: Iterable[Batch]) -> Iterator[Batch]:
    seen: set[int] = set()
    # The choices of one completion share an ID and a time, and are no copies of each other.
    place, in_place = None, set[int]()
    for batch in batches:
        batch.records.compact()
        first = 0
        for _, rows in groupby(_rows(batch), itemgetter(0)):
            content, stop = 0, first
            for row in rows:
                content, stop = hash((content, row[-2:])), stop + 1
            _, file, line, *identity, _, _ = row
            if (file, line) != place:
                seen |= in_place
                place, in_place = (file, line), set()
            if (key := _key(content, *identity)) in seen:
                batch.records.drop(first, stop)
            elif key is not None:
                in_place.add(key)
            first = stop
        yield batch


def _rows(batch: Batch) -> Iterator[tuple[Any, ...]]:
    for part in slices([batch]):
        yield from part.rows((*_FIELDS, "kind", "value"))


def _key(content: int, id: str | None, time: str | None, session: Any, *part: Any) -> int | None:
    """A row's number is no ID: Hermes gives a message a new one each time it compacts."""
    if time is None:
        return None if id is None else hash((id, session, content, part))
    if id is None or (id.isdecimal() and len(id) < 8):
        return hash((time, session, content, part))
    return hash((id, time, part))
