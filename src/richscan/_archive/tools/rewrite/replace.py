"""The edits that a file's changed sources call for in one text, and in the JSON inside it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from richscan._archive.tools.rewrite.directives import Directives, Fit, near
from richscan._archive.tools.rewrite.escapes import (
    DEEPEST,
    TextEdit,
    as_written,
    has_escapes,
    unescape,
)
from richscan._archive.tools.rewrite.sources import Repeat, Sources
from richscan._grammar.keywords import KEYWORD

# The grammar reads no further than this along a line.
_REACH = 16 * 1024
# A string in what is JSON by its punctuation, whole or cut off. A `MEDIA:` line has its own quotes.
_JSON_STRING = re.compile(
    r"(?im)^[ \t]*+(?:\[\[[^\]\n]{0,300}+\]\][ \t]*+)*+" + KEYWORD + ".*"
    r'|(?:(?<=")[ \t]*+:|(?<=["\]}]),|[\[{])\s*+"((?:[^"\\\n]++|\\.)*+)'
)

Span = tuple[int, int]


class Replacer:
    def __init__(self, sources: Sources, directives: Directives) -> None:
        self._sources = sources
        self._directives = directives

    def in_string(self, written: str, offset: int = 0, depth: int = 0) -> list[TextEdit]:
        """For what stands between the quotes of a JSON string."""
        text = unescape(written)
        edits = self.in_text(text, depth + 1)
        return list(as_written(edits, text, written, offset)) if edits else edits

    def in_text(self, text: str, depth: int = 0) -> list[TextEdit]:
        """In rising order, and apart from each other."""
        matches = list(self._sources.find(text))
        if depth == DEEPEST or not ("\\" in text or (matches and '"' in text)):
            return list(self._as_it_stands(text, matches))
        strings = [found.span(1) for found in _JSON_STRING.finditer(text) if found[1]]
        starts = [match.start for match in matches]
        quoted, hidden, reached = [], [], 0
        for start, end in [*strings, (len(text), len(text))]:
            # Prose may hold escapes too, as in a line of a log.
            if has_escapes(prose := text[reached:start]):
                hidden += self.in_string(prose, reached, depth)
            has_match = bisect_right(starts, start - 1) < bisect_right(starts, end - 1)
            if has_match or text.find("\\", start, end) >= 0:
                quoted += self.in_string(text[start:end], start, depth)
            reached = end
        # A backslash that stands unescaped in a source shows that this is no JSON.
        unescaped = {match.start for match in matches if "\\" in match.old}
        plain = [m for m in matches if m.start in unescaped or not _holds(strings, m.start)]
        quoted, hidden = (
            [e for e in some if e.start not in unescaped] for some in (quoted, hidden)
        )
        return _merged(_merged(quoted, list(self._as_it_stands(text, plain))), hidden)

    def _as_it_stands(self, text: str, matches: list[Repeat]) -> Iterator[TextEdit]:
        # `edited` is what matters of the last line of `text[:reached]`, once that is edited.
        edited, reached, kept, noted = "", 0, 0, 0
        for start, old, spelling, stands_alone in matches:
            end = start + len(old)
            if start < reached:
                continue
            if spelling.new is None:
                kept = max(kept, end) if stands_alone else kept
                continue
            before = (edited + text[max(reached, start - _REACH) : start])[-_REACH:]
            after = text[end : end + _REACH].partition("\n")[0].removesuffix("\r")
            before, after = near(before.rpartition("\n")[2], after)
            fit = self._directives.fit(before, old, after, spelling)
            # A secret goes even from within a source that stays.
            if (fit is None or fit.text is None) and stands_alone and spelling.is_secret:
                fit = Fit(spelling.new)
            elif fit is None:
                fit = Fit(spelling.new if stands_alone and end > kept else None)
            if fit.text is not None:
                margin = fit.margin
                yield TextEdit(start - margin, end + margin, fit.text, old, fit.breaks)
                edited, reached = before[: len(before) - margin] + fit.text, end + margin
            elif end > noted:
                # It takes no room, so that a shorter source at this place can still be replaced.
                yield TextEdit(start, start, None, old)
                noted = end


def _holds(spans: list[Span], place: int) -> bool:
    index = bisect_right(spans, (place + 1, -1))
    return index > 0 and spans[index - 1][1] > place


def _merged(first: list[TextEdit], second: list[TextEdit]) -> list[TextEdit]:
    """Of two readings of one place, the longer counts, and then the first."""
    if not (first and second):
        return first or second
    merged: list[TextEdit] = []
    for edit in sorted(first + second, key=lambda edit: (edit.start, -edit.end)):
        if not merged or edit.start >= max(merged[-1].end, merged[-1].start + 1):
            merged.append(edit)
    return merged
