"""Maps an index in a message's original text to the same place in its visible text."""

import re
from array import array
from collections.abc import Iterable
from functools import cached_property
from typing import Any

_BLANKS = re.compile(r"\s*")
_OFFSETS = ("start_index", "end_index", "index")


class Places:
    """`new` is `old` without some of the `spans`, and the whitespace or keywords beside those."""

    def __init__(self, old: str, new: str, spans: Iterable[tuple[int, int]]) -> None:
        self._old, self._new, self._spans = old, new, spans

    def __call__(self, place: int) -> int:
        if place <= 0 or place >= len(self._old):
            return len(self._new) if place > 0 else 0
        return self._table[place]

    @cached_property
    def _table(self) -> "array[int]":
        old, new, ends = self._old, self._new, dict(sorted(self._spans))
        table, reached = array("q"), 0
        while (at := len(table)) < len(old):
            if at in ends and not new.startswith(old[at : ends[at]], _past_blanks(new, reached)):
                table.extend([reached] * (ends[at] - at))
                continue
            if not old[at].isspace() and new[reached : reached + 1].isspace():
                reached = _past_blanks(new, reached)
            table.append(reached)
            reached += new.startswith(old[at], reached)
        return table

    def moved(self, annotation: Any, old_start: int, new_start: int, size: int) -> Any:
        """The annotation, with its offsets moved into a block of `size` characters.

        The part started at `old_start`, and the block starts at `new_start`. Chat Completions has
        the offsets in a nested object.
        """
        if not isinstance(annotation, dict):
            return annotation
        return {
            key: min(max(self(old_start + value) - new_start, 0), size)
            if key in _OFFSETS and type(value) is int
            else self.moved(value, old_start, new_start, size)
            for key, value in annotation.items()
        }


def _past_blanks(text: str, start: int) -> int:
    found = _BLANKS.match(text, start)
    return found.end() if found else start
