"""A search for many texts in raw JSON, in which some of their characters may be escaped."""

import re
from collections.abc import Iterable, Iterator

UNSURE = -1
_LONGEST_WORD = 32
_MOST_TRIES = 32
# An escape of a letter, a digit, `.`, `_` or `-`.
_ESCAPED_WORD_BYTE = re.compile(rb"\\u00(?i:2[de]|3\d|[46][1-9a-f]|[57][0-9a]|5f)")

Raw = bytes | bytearray


class Sieve:
    """Each of `sought` is a text, and the start and the end of the word to find it by.

    A word should have only letters, digits, `.`, `_` and `-`, which no usual writer escapes.
    """

    def __init__(self, sought: Iterable[tuple[bytes, int, int]]) -> None:
        self._by_word: dict[bytes, list[tuple[int, bytes, int]]] = {}
        for index, (text, start, end) in enumerate(sought):
            if not 0 <= start < end <= min(len(text), start + _LONGEST_WORD):
                raise ValueError(f"a sieve needs words of 1 to {_LONGEST_WORD} bytes")
            self._by_word.setdefault(text[start:end], []).append((index, text, start))

    def places(self, data: Raw, start: int, stop: int) -> list[tuple[int, int]]:
        """What stands at the words that start in this range, in no promised order.

        A text that stands there byte for byte gives its start and its index in `sought`. If an
        escape could hide a text, or very many texts share the word, the word's place and `UNSURE`
        are given.
        """
        escapes = _ESCAPED_WORD_BYTE.finditer(data, start, stop + len("u0061"))
        found = {(escape.start(), UNSURE) for escape in escapes}
        for word, texts in self._by_word.items():
            at = start - 1
            while (at := data.find(word, at + 1, stop + len(word) - 1)) >= 0:
                found.update(_compared(data, at, texts))
        return list(found)


def _compared(data: Raw, at: int, texts: list[tuple[int, bytes, int]]) -> Iterator[tuple[int, int]]:
    """Each text is compared from its word outwards, as far as the first difference on each side."""
    if len(texts) > _MOST_TRIES:
        yield at, UNSURE
        return
    for index, text, word_start in texts:
        start, end = at - word_start, at - word_start + len(text)
        if start >= 0 and data.startswith(text, start):
            yield start, index
            continue
        after = at + _common_start(data[at:end], text[word_start:])
        before = at - 1 - _common_start(data[max(start, 0) : at][::-1], text[:word_start][::-1])
        if (after == end or b"\\" in data[after - 1 : after + 1]) and (
            before < start or b"\\" in data[max(before - 5, 0) : before + 2]
        ):
            yield at, UNSURE


def _common_start(one: Raw, other: bytes) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def line_feeds_in(data: Raw, start: int, end: int) -> int:
    return data.count(b"\n", start, end)
