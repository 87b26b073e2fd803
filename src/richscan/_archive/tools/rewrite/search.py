"""Finds the old sources in a transcript's raw bytes, with the engine's sieve."""

import re
from collections import Counter
from typing import NamedTuple

from richscan._archive.tools.rewrite.sources import Spelling
from richscan._core.backend import core
from richscan._policy.paths import MAX_LENGTH

# The sieve finds a text by one word. No usual writer of JSON escapes a word of these bytes.
_WORD = re.compile(rb"[0-9A-Za-z._-]+")
_LONGEST_WORD = 32
# A word of this length is as quick to find as any, and one of half of it is still quick.
_TELLING_WORD = 20
# The sieve compares only so many texts that share a word.
_MOST_SHARERS = 16
# JSON writes a text without these in the same way, however often it is quoted. A text that has
# none of the markers cannot start a directive for the next source on its line.
_NOT_VERBATIM = re.compile(r"""["\\\x00-\x1f\ud800-\udfff]|!\[|(?i:media)[*_`]*+[:\uff1a]""")


class Verbatim(NamedTuple):
    """A spelling whose bytes can be swapped as they are, where nothing around them objects."""

    old: str
    size: int
    new: bytes


class SourceSearch:
    def __init__(self, spellings: dict[str, Spelling]) -> None:
        ends = [old[-MAX_LENGTH:].encode(errors="surrogatepass") for old in spellings]
        words = [[word[-_LONGEST_WORD:] for word in _WORD.findall(end)] for end in ends]
        sharers = Counter(word for some in words for word in set(some))
        sought, self._verbatim = [], list[Verbatim | None]()
        for (old, spelling), text, some in zip(spellings.items(), ends, words, strict=True):
            if some:
                # Of equals, the last is more the source's own than a host or a folder.
                word = max(reversed(some), key=lambda word: _worth(word, sharers[word]))
            else:
                word = max(old[-MAX_LENGTH:]).encode(errors="surrogatepass")
            sought.append((text, start := text.rfind(word), start + len(word)))
            new = spelling.new
            if new is None or len(old) > MAX_LENGTH or _NOT_VERBATIM.search(f"{old} {new}"):
                self._verbatim.append(None)
            else:
                self._verbatim.append(Verbatim(old, len(text), new.encode()))
        if not all(words):
            # A source without any such word may be written all in escapes.
            sought.append((b"\\u", 0, 2))
            self._verbatim.append(None)
        # The sieve gives the index -1 where it is unsure.
        self._verbatim.append(None)
        self._sieve = core.Sieve(sought)

    def places(self, data: bytearray, start: int, stop: int) -> list[tuple[int, Verbatim | None]]:
        """Where a spelling starts. With `None`, only decoding the string there tells what it is."""
        verbatim = self._verbatim
        return [(place, verbatim[index]) for place, index in self._sieve.places(data, start, stop)]


def _worth(word: bytes, sharers: int) -> tuple[bool, int]:
    is_own = sharers <= _MOST_SHARERS and 2 * len(word) >= _TELLING_WORD
    return is_own, min(len(word), _TELLING_WORD)
