"""Counts a message once, however many backups and checkpoints hold it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from richscan._archive.engine.job import Batch, rows_of
from richscan._archive.shapes.words import HERMES
from richscan._core.backend import core

_FIELDS = ("message", "file", "line", "message_id", "timestamp", "role", "call")
_CONTEXT = ("session", "store", "follows")


def drop_rewritten(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Gemini CLI writes a message again when it updates it. Within a file, each ID counts once."""
    file, seen = "", set[int]()
    for batch in batches:
        for event in batch.rewritable:
            if event.file != file:
                file, seen = event.file, set()
            if (key := hash((event.session, event.value))) in seen and event.value:
                batch.records.drop(event.records.start, event.records.stop)
            seen.add(key)
        yield batch


def drop_copies(batches: Iterable[Batch]) -> Iterator[Batch]:
    seen = _Seen()
    for batch in batches:
        records, first = batch.records, 0
        records.compact()
        for about, rows in groupby(rows_of(records, _FIELDS, 0, len(records))):
            stop = first
            for _ in rows:
                stop += 1
            if seen.is_copy(records, first, stop, about):
                records.drop(first, stop)
            first = stop
        yield batch


class _Seen:
    """Hashes of what tells messages apart."""

    def __init__(self) -> None:
        self._earlier: set[int] = set()
        # The choices of one completion share an ID and a time, and are no copies of each other.
        self._in_line: list[int] = []
        self._in_file: Counter[int] = Counter()
        self._file, self._line = "", 0

    def is_copy(self, records: core.Columns, first: int, stop: int, about: tuple[Any, ...]) -> bool:
        _, file, line, id, time, role, call = about
        if line != self._line or file != self._file:
            self._earlier.update(self._in_line)
            self._in_line.clear()
            if file != self._file:
                self._in_file.clear()
            self._file, self._line = file, line
        # A row's number is no ID: Hermes gives a message a new one each time it compacts.
        if id and time and not (len(id) < 8 and id.isdecimal()):
            return self._repeats(hash(about[3:]))
        [(session, store, follows)] = records.rows(_CONTEXT, first, first + 1)
        content = hash((role, call))
        for row in rows_of(records, ("kind", "value", "text"), first, stop):
            content = hash((content, row))
        if (time or id) and self._repeats(hash((time or id, session, content))):
            return True
        if store != HERMES:
            return False
        # Its files have no IDs, and a document has no times. A continued session's document repeats
        # earlier messages, which are known by their call, or by what they follow.
        if self._repeats(self._nth(call or follows, content)) and not time:
            return True
        return session is not None and self._repeats(self._nth("in", session, content))

    def _nth(self, *key: object) -> int:
        """What stands twice in one file was said twice."""
        self._in_file[hashed := hash(key)] += 1
        return hash((hashed, self._in_file[hashed]))

    def _repeats(self, key: int) -> bool:
        self._in_line.append(key)
        return key in self._earlier
