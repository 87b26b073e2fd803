"""Tells the engine's sieve which old sources to find in raw bytes, and which it may replace."""

import re
from collections import Counter

from richscan._archive.tools.rewrite.directives import Directives
from richscan._archive.tools.rewrite.sources import Spelling
from richscan._core.backend import core
from richscan._core.sought import Sought
from richscan._policy.paths import MAX_LENGTH, has_scheme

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


def sieve_for(spellings: dict[str, Spelling], directives: Directives) -> core.Sieve:
    """The sieve's texts are in the order of `spellings`."""
    texts = [old[-MAX_LENGTH:].encode(errors="surrogatepass") for old in spellings]
    words = [[word[-_LONGEST_WORD:] for word in _WORD.findall(text)] for text in texts]
    sharers = Counter(word for some in words for word in set(some))
    sought = []
    for (old, spelling), text, some in zip(spellings.items(), texts, words, strict=True):
        if some:
            # Of equals, the last is more the source's own than a host or a folder.
            word = max(reversed(some), key=lambda word: _worth(word, sharers[word]))
        else:
            word = max(old[-MAX_LENGTH:]).encode(errors="surrogatepass")
        start, new = text.rfind(word), spelling.new
        is_verbatim = len(old) <= MAX_LENGTH and not _NOT_VERBATIM.search(f"{old} {new}")
        swap = new.encode() if new is not None and is_verbatim else None
        open_start = spelling.is_secret or has_scheme(old) is not None
        fits = bool(swap) and old == spelling.source and directives.fits_plainly(old, spelling)
        flags = open_start, spelling.is_value, spelling.is_part, fits
        sought.append(Sought(text, start, start + len(word), swap, *flags))
    if not all(words):
        # A source without any such word may be written all in escapes.
        sought.append(Sought(b"\\u", 0, 2))
    return core.Sieve(sought)


def _worth(word: bytes, sharers: int) -> tuple[bool, int]:
    is_own = sharers <= _MOST_SHARERS and 2 * len(word) >= _TELLING_WORD
    return is_own, min(len(word), _TELLING_WORD)
