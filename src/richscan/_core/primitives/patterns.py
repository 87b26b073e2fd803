"""Matching the delimiters of the markup table, which `re` does here with a pattern for each."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from richscan._core.primitives.text import Cursor
from richscan._core.scan.hits import Found, Hit, found
from richscan._grammar.compile import Act, Delimiter
from richscan._grammar.patterns import Maybe, Part, Point, Run

_KINDS = {
    Act.OPENS: Found.OPENER,
    Act.CLOSES: Found.CLOSER,
    Act.GOES: Found.MARKUP,
    Act.IS_DISARMED: Found.DISARMED,
}


class Delimiters:
    """A dialect's delimiters. Their patterns are compiled when they are first needed."""

    __slots__ = ("by_first_byte", "compiled")

    def __init__(self) -> None:
        self.by_first_byte: dict[int, list[Delimiter]] = {}
        self.compiled: dict[tuple[int, int, bool], tuple[re.Pattern[bytes], list[Delimiter]]] = {}


def fill_delimiters(table: Delimiters, delimiters: tuple[Delimiter, ...]) -> None:
    for delimiter in delimiters:
        for first in {character.encode()[0] for character in delimiter.head[0]}:
            table.by_first_byte.setdefault(first, []).append(delimiter)


def match_pattern(table: Delimiters, cursor: Cursor, start: int, where: int) -> Hit | None:
    """The first delimiter that is here, of those that are looked for in such a place."""
    data = cursor.text.data
    if data[start] not in table.by_first_byte:
        return None
    any_of_them, delimiters = _candidates(table, data[start], where, cut_off=False)
    first = any_of_them.match(data, start, cursor.end)
    if first is None:
        return None
    cursor.starved |= first.end() == cursor.end
    for delimiter in delimiters[(first.lastindex or 1) - 1 :]:
        if match := _exact(delimiter).match(data, start, cursor.end):
            places = {Point[name]: match.start(name) for name in match.re.groupindex}
            end = places.get(Point.END, match.end())
            hit = found(_KINDS[delimiter.act], start, end, delimiter.rule)
            hit.start -= len(delimiter.behind)
            hit.value_start, hit.value_end = places.get(Point.KEEP, 0), places.get(Point.KEPT, 0)
            return hit
    return None


def match_cut_pattern(table: Delimiters, cursor: Cursor, start: int, where: int) -> Hit | None:
    """The first delimiter that the text ends in, past the point where it can be nothing else."""
    any_of_them, delimiters = _candidates(table, cursor.text.data[start], where, cut_off=True)
    match = any_of_them.match(cursor.text.data, start, cursor.end)
    if match is None:
        return None
    return found(Found.FRAGMENT, start, cursor.end, delimiters[(match.lastindex or 1) - 1].rule)


def _candidates(
    table: Delimiters, first: int, where: int, cut_off: bool
) -> tuple[re.Pattern[bytes], list[Delimiter]]:
    """One pattern for several delimiters. Each branch ends in a group, whose number names it."""
    if (key := (first, where, cut_off)) not in table.compiled:
        wanted = [
            delimiter
            for delimiter in table.by_first_byte.get(first, ())
            if delimiter.where & where
            and (Point.SURE in delimiter.pattern if cut_off else delimiter.act in _KINDS)
        ]
        branches = map(_cut_off if cut_off else _so_far, wanted)
        pattern = _compiled(b"|".join(branch + b"()" for branch in branches) or b"(?!)")
        table.compiled[key] = pattern, wanted
    return table.compiled[key]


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
