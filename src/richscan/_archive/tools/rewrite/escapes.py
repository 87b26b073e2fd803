"""Edits to a text, and the same edits to that text as JSON has escaped it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

# How many times over a text may be escaped. A cold archive's tool result that quotes JSON has four.
DEEPEST = 6
# Each of these stands for one character. Any other backslash stands for itself.
_ESCAPE = re.compile(
    r'\\(?:["\\/bfnrt]|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4})'.replace(r"\w", "[0-9a-fA-F]")
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Breaks(Enum):
    """Whether a directive no longer reads as one. In a loose dialect that can be uncertain."""

    NO = auto()
    PERHAPS = auto()
    SURELY = auto()


class TextEdit(NamedTuple):
    """`text` goes in place of a span. Without one, the span stays as it is."""

    start: int
    end: int
    text: str | None
    # The old text, by which `Sources` knows the source.
    old: str
    breaks: Breaks = Breaks.NO


def applied(text: str, edits: Iterable[TextEdit]) -> str:
    pieces: list[str] = []
    reached = 0
    for edit in edits:
        if edit.text is not None:
            pieces += (text[reached : edit.start], edit.text)
            reached = edit.end
    return "".join([*pieces, text[reached:]])


def has_escapes(text: str) -> bool:
    return _ESCAPE.search(text) is not None


def unescape(written: str) -> str:
    if "\\" not in written:
        return written
    with suppress(ValueError):
        text: str = json.loads(f'"{written}"')
        return text
    return _ESCAPE.sub(lambda escape: _character(escape[0]), written)


def readings(written: str) -> list[str]:
    """The text, and what it says each further time that its escapes are undone."""
    texts = [written]
    while len(texts) <= DEEPEST and (plainer := unescape(texts[-1])) != texts[-1]:
        texts.append(plainer)
    return texts


@lru_cache(maxsize=4096)
def _character(escape: str) -> str:
    character: str = json.loads(f'"{escape}"')
    return character


def as_written(edits: list[TextEdit], text: str, written: str, offset: int) -> Iterator[TextEdit]:
    """From edits to `text`, which is `written` at `offset`. What they keep keeps its spelling."""
    trace = _Tracer(written)
    for start, end, new, known_as, breaks in edits:
        first = trace(start)
        if new is None:
            yield TextEdit(offset + first, offset + trace(end), None, known_as)
            continue
        old = text[start:end]
        head = _common_start(old, new)
        tail = _common_start(old[head:][::-1], new[head:][::-1])
        head_end, tail_start, last = trace(start + head), trace(end - tail), trace(end)
        middle = _escape(new[head : len(new) - tail], old, written[first:last])
        spelled = written[first:head_end] + middle + written[tail_start:last]
        yield TextEdit(offset + first, offset + last, spelled, known_as, breaks)


def _common_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


def _escape(text: str, model: str, model_written: str) -> str:
    """In the manner of whoever wrote the model."""
    only_ascii = model_written.isascii() and not model.isascii()
    written = json.dumps(text, ensure_ascii=only_ascii or bool(_SURROGATE.search(text)))[1:-1]
    escapes_slashes = "\\/" in model_written and "\\/" not in model
    return written.replace("/", "\\/") if escapes_slashes else written


class _Tracer:
    """Goes from rising places in an unescaped text to where they are written."""

    def __init__(self, written: str) -> None:
        self._escapes = _ESCAPE.finditer(written)
        self._next = next(self._escapes, None)
        self._shift = 0

    def __call__(self, place: int) -> int:
        while self._next and self._next.start() < place + self._shift:
            self._shift += len(self._next[0]) - 1
            self._next = next(self._escapes, None)
        return place + self._shift
