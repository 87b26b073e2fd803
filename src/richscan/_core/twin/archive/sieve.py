"""A search for many words in raw JSON."""

import re
from collections.abc import Iterable

_LONGEST_WORD = 32
_ASCII_ESCAPE = rb"\\u00[2-7]"


class Sieve:
    def __init__(self, words: Iterable[bytes]) -> None:
        listed = list(words)
        if not listed or not all(0 < len(word) <= _LONGEST_WORD for word in listed):
            raise ValueError(f"a sieve needs words of 1 to {_LONGEST_WORD} bytes")
        self._pattern = re.compile(b"(?=%b)" % b"|".join([_ASCII_ESCAPE, *map(re.escape, listed)]))

    def places(self, data: bytes | bytearray, start: int, stop: int) -> list[int]:
        """Where a word starts in this range, or an escape of printable ASCII, which may hide one.

        Either may end after `stop`.
        """
        found = self._pattern.finditer(data, start, stop + _LONGEST_WORD)
        return [place for match in found if (place := match.start()) < stop]
