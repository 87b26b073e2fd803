"""Counts a message once, however many backups and checkpoints hold it."""

from collections.abc import Iterable, Iterator

from richscan._archive.engine.job import Batch
from richscan._archive.shapes.words import HERMES
from richscan._core.backend import core

_ABOUT = ("file", "line", "message_id", "timestamp", "role", "call", "session", "store", "follows")
_CONTENT = ("kind", "value", "text")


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
    seen = _SeenMessages()
    for batch in batches:
        batch.records.compact()
        for first, stop in seen.copies_in(batch.records):
            batch.records.drop(first, stop)
        yield batch


class _SeenMessages:
    """Knows each message by up to three keys. One that has an earlier message's key is a copy."""

    def __init__(self) -> None:
        # Only the keys' hashes are kept.
        self._earlier: set[int] = set()
        # The choices of one completion share an ID and a time, and are no copies of each other.
        # So a line's keys count only from the next line on.
        self._in_line: list[int] = []
        # For each of Hermes's messages: how often this file has it, and any earlier file at most.
        self._times_here: dict[int, int] = {}
        self._times_earlier: dict[int, int] = {}
        self._file, self._line = "", 0

    def copies_in(self, records: core.Columns) -> Iterator[tuple[int, int]]:
        """The range of rows of each message that is a copy."""
        earlier, in_line = self._earlier, self._in_line
        for first, stop, about in records.by_message(_ABOUT):
            file, line, id, time, role, call, session, store, follows = about
            if line != self._line or file != self._file:
                earlier.update(in_line)
                in_line.clear()
                if file != self._file:
                    self._leave_file()
                self._file, self._line = file, line
            # A row's number is no ID: Hermes gives a message a new one each time it compacts.
            if id and time and not (len(id) < 8 and id.isdecimal()):
                in_line.append(key := hash((id, time, role, call)))
                is_copy = key in earlier
            else:
                content, is_copy = hash((role, call, records.digest(_CONTENT, first, stop))), False
                if time or id:
                    in_line.append(key := hash((time or id, session, content)))
                    is_copy = key in earlier
                if store == HERMES and not is_copy:
                    # A continued session's document repeats earlier messages, without their times.
                    # They are known by their call, or by the message that they follow.
                    is_copy = self._repeats((call or follows, content)) and not time
                    # Hermes stores each session twice, as `ID.jsonl` and `session_ID.json`.
                    if session is not None and not is_copy:
                        is_copy = self._repeats(("in", session, content))
            if is_copy:
                yield first, stop

    def _repeats(self, about: tuple[object, ...]) -> bool:
        """Whether an earlier file has this as often. What is twice in one file was said twice."""
        key, here = hash(about), self._times_here
        times = here[key] = here.get(key, 0) + 1
        return times <= self._times_earlier.get(key, 0)

    def _leave_file(self) -> None:
        earlier = self._times_earlier
        for key, times in self._times_here.items():
            earlier[key] = max(times, earlier.get(key, 0))
        self._times_here.clear()
