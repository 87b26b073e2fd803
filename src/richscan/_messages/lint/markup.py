"""Text that looks like a model's markup, and that none of the dialect's rows spells."""

import re
from collections.abc import Iterator
from functools import lru_cache

from richscan._grammar.compile import markup_of
from richscan._grammar.dialect import Dialect
from richscan._grammar.families import LOOKALIKE, LOOKALIKE_PARTS
from richscan._grammar.regexes import whole_delimiter

_LOOKALIKE = re.compile(LOOKALIKE)
_PARTS = [part.encode() for part in LOOKALIKE_PARTS]


def markup_suspects(data: bytes, dialect: Dialect) -> Iterator[tuple[int, int, str]]:
    """The start, end and reason of each. What a row spells and left was prose about markup."""
    if not (dialect.families and any(map(data.__contains__, _PARTS))):
        return
    text = data.decode(errors="surrogateescape")
    passed = offset = 0
    for found in _LOOKALIKE.finditer(text):
        offset += _size(text[passed : found.start()])
        passed = found.start()
        if not _spelled(dialect, found[0][:4]).match(text, passed):
            yield offset, offset + _size(found[0]), "unknown_markup"


def _size(text: str) -> int:
    return len(text.encode(errors="surrogateescape"))


@lru_cache(maxsize=256)
def _spelled(dialect: Dialect, start: str) -> re.Pattern[str]:
    return re.compile(whole_delimiter(markup_of(dialect), start))
