"""Delimiters' patterns, as `re` runs them over UTF-8."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.text import Cursor
from richscan._grammar.compile import Act, Delimiter
from richscan._grammar.patterns import Maybe, Part, Point, Run

_KINDS = {
    Act.OPENS: Found.OPENER,
    Act.CLOSES: Found.CLOSER,
    Act.GOES: Found.MARKUP,
    Act.IS_DISARMED: Found.DISARMED,
}


class Patterns:
    """Several delimiters, of which the first that matches counts."""

    def __init__(self, delimiters: list[Delimiter], cut_off: bool) -> None:
        self._delimiters = [d for d in delimiters if not cut_off or Point.SURE in d.pattern]
        # Each branch ends in an empty group, whose number says which it is.
        branches = map(_cut_off if cut_off else _so_far, self._delimiters)
        self._any = _compiled(b"|".join(branch + b"()" for branch in branches) or b"(?!)")

    def match(self, cursor: Cursor, start: int) -> Hit | None:
        first = self._any.match(cursor.data, start, cursor.end)
        if first is None:
            return None
        cursor.starved |= first.end() == cursor.end
        for delimiter in self._delimiters[(first.lastindex or 1) - 1 :]:
            if found := _exact(delimiter).match(cursor.data, start, cursor.end):
                places = {Point[name]: found.start(name) for name in found.re.groupindex}
                hit = Hit(_KINDS[delimiter.act], start, places.get(Point.END, found.end()))
                hit.tag, hit.start = delimiter.rule, start - len(delimiter.behind)
                hit.value_start, hit.value_end = (
                    places.get(Point.KEEP, 0),
                    places.get(Point.KEPT, 0),
                )
                return hit
        return None

    def cut_off_rule(self, cursor: Cursor, start: int) -> int | None:
        """The rule of a delimiter that the text ends in, past the point where it is sure."""
        found = self._any.match(cursor.data, start, cursor.end)
        return None if found is None else self._delimiters[(found.lastindex or 1) - 1].rule


_compiled = cache(re.compile)


@cache
def _exact(delimiter: Delimiter) -> re.Pattern[bytes]:
    points = (
        b"(?P<%b>)" % part.name.encode() if isinstance(part, Point) else _regex([part], False)
        for part in delimiter.pattern
    )
    return re.compile(_behind(delimiter) + b"".join(points))


def _so_far(delimiter: Delimiter) -> bytes:
    """It matches up to the end of the text if more text could change the answer."""
    return _behind(delimiter) + _regex(delimiter.pattern, True)


def _cut_off(delimiter: Delimiter) -> bytes:
    sure = delimiter.pattern.index(Point.SURE)
    return _regex(delimiter.pattern[:sure], False) + _regex(delimiter.pattern[sure:], True) + rb"\Z"


def _behind(delimiter: Delimiter) -> bytes:
    return b"(?<=%b)" % re.escape(delimiter.behind.encode()) if delimiter.behind else b""


def _regex(parts: Iterable[Part], may_end: bool) -> bytes:
    return b"".join(_atoms(parts, rb"|\Z" if may_end else b""))


def _atoms(parts: Iterable[Part], end: bytes) -> Iterator[bytes]:
    for part in parts:
        if isinstance(part, str):
            for character in part:
                yield b"(?:%b%b)" % (re.escape(character.encode()), end)
        elif isinstance(part, Maybe):
            yield b"(?:%b)?" % b"".join(_atoms(part.parts, end))
        elif isinstance(part, Run):
            yield b"(?>%b{%d,%d}%b)" % (_class(part), part.least, part.most, end)


def _class(run: Run) -> bytes:
    encoded = [character.encode() for character in run.characters]
    narrow = b"".join(re.escape(character) for character in encoded if len(character) == 1)
    wide = [re.escape(character) for character in encoded if len(character) > 1]
    if not run.negated:
        return b"(?:%b)" % b"|".join([b"[%b]" % narrow] * bool(narrow) + wide)
    unless = b"".join(b"(?!%b)" % character for character in wide)
    return rb"(?:%b[^%b\x80-\xbf][\x80-\xbf]*+)" % (unless, narrow)
