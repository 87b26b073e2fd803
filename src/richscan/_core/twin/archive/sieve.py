"""A search for many texts in raw JSON, in which some of their characters may be escaped."""

import re
from collections.abc import Iterable
from typing import Protocol

from richscan._core.sought import Sought

_LONGEST_WORD = 32
_MOST_TRIES = 32
# An escape of a letter, a digit, `.`, `_` or `-`, or of the backslash of such an escape.
_ESCAPED_WORD_BYTE = re.compile(rb"\\u00(?i:2[de]|3\d|[46][1-9a-f]|[57][0-9a]|5[cf])")
_ALWAYS_ESCAPED = re.compile(rb'[\x00-\x1f"\\]')
# Of a slash or a `\uXXXX`, however many times over it is escaped.
_ESCAPE_START = re.compile(rb"\\++[u/]")
_ESCAPE_END = re.compile(rb"(?<=\\)/|(?<=u[0-9A-Fa-f]{4})")

Raw = bytes | bytearray


class Swaps(Protocol):
    """The places where a text stands byte for byte, by itself, and in no directive but a plain one.

    There the native engine replaces it without decoding anything. That is only a shortcut, so this
    backend makes no swaps, and leaves each place to its caller.
    """

    def apply(self, data: Raw, start: int, stop: int) -> tuple[bytes, dict[int, list[int]]]:
        """The range with its swaps made. Ranges must be asked for in order.

        By each text's index, the dict has its first place and its count. If the dict is empty,
        so are the bytes.
        """


class Sieve:
    """A word should have only letters, digits, `.`, `_` and `-`, which are rarely escaped."""

    def __init__(self, sought: Iterable[Sought]) -> None:
        self._by_word: dict[bytes, list[tuple[bytes, int]]] = {}
        for text, start, end, *_ in sought:
            if not 0 <= start < end <= min(len(text), start + _LONGEST_WORD):
                raise ValueError(f"a sieve needs words of 1 to {_LONGEST_WORD} bytes")
            self._by_word.setdefault(text[start:end], []).append((text, start))

    def find(self, data: Raw, end: int, is_json: bool) -> tuple[list[int], Swaps | None]:
        """Where a text may stand in `data[:end]`: places in rising order, and the swaps.

        Each line of a string that has a text, other than at a swap, has at least one of the places.
        """
        found = {escape.start() for escape in _ESCAPED_WORD_BYTE.finditer(data, 0, end)}
        for word, texts in self._by_word.items():
            at = -1
            while (at := data.find(word, at + 1, end)) >= 0:
                if len(texts) > _MOST_TRIES or any(_may_be(data, at, *each) for each in texts):
                    found.add(at)
        return sorted(found), None


def _may_be(data: Raw, word: int, text: bytes, word_start: int) -> bool:
    """From the word outwards, the first difference on each side must be at an escape."""
    start = word - word_start
    after = word_start + _common_start(data[word : start + len(text)], text[word_start:])
    if after < len(text) and not (
        _ALWAYS_ESCAPED.search(text, after - 1, after + 1)
        or _ESCAPE_START.match(data, start + after)
    ):
        return False
    same = _common_start(data[max(start, 0) : word][::-1], text[:word_start][::-1])
    return same == word_start or bool(
        _ALWAYS_ESCAPED.search(text, word_start - same - 1, word_start - same + 1)
        or _ESCAPE_END.match(data, word - same)
    )


def _common_start(one: Raw, other: bytes) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def line_feeds_in(data: Raw, start: int, end: int) -> int:
    return data.count(b"\n", start, end)
