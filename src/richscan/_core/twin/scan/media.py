"""The sources on a `MEDIA:` line, and how much of the line goes with them."""

from __future__ import annotations

import re
from typing import NamedTuple

from richscan._core.twin.scan.elements import match_markup
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import TAGS, Found, Hit
from richscan._core.twin.scan.inline import EMBED, SCHEME, match_link
from richscan._core.twin.scan.text import (
    BLANK,
    BLANKS,
    WIDE_PUNCTUATION,
    Cursor,
    Data,
    any_of,
    find,
    or_end,
    skip,
    skip_blanks,
    skip_blanks_back,
)
from richscan._grammar import keywords
from richscan._model.extensions import KNOWN

KEYWORD = keywords.KEYWORD.encode()


def _compile(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.IGNORECASE)


_ROOT = rb"(?:/|\.\.?/|~(?:[a-z_][a-z0-9_.\-]*+)?/|\\\\|[a-z]:[/\\]|file:|%b)" % SCHEME
_OPENING_MARK = rb"""(?:["'<]|%b|`++|\*\*)""" % "“".encode()
_BEFORE_ROOTED = rb"(?=%b?%b)" % (_OPENING_MARK, _ROOT)
# As on the line's start, a keyword in another case counts only before a rooted source.
_REPEATED_KEYWORD = rb"(?:(?-i:%b)|%b(?=%b%b))" % (KEYWORD, KEYWORD, BLANKS, _BEFORE_ROOTED)
_COMMA = any_of(",，、")
_SEPARATOR = rb"(?:%b|%b|;)" % (BLANK, _COMMA)
_CLOSING_TAG = rb"</[a-z][a-z0-9_:\-]*+>"
_EMBED_START = re.escape(EMBED) + BLANK

_IS_ROOTED = _compile(_ROOT)
_IS_BEFORE_ROOTED = _compile(rb"%b|%b" % (_BEFORE_ROOTED, _REPEATED_KEYWORD))
_URL_START = _compile(SCHEME)
_SEPARATORS = _compile(rb"(?>(?:%b|%b)*)" % (_SEPARATOR, _REPEATED_KEYWORD))
_STARTS_A_LIST_ITEM = _compile(rb"%b|:" % _COMMA)
_WRAPPER = _compile(rb"(?!%b)%b" % (_CLOSING_TAG, _OPENING_MARK))
_CLOSING_MARKS = {b"<": b">", "“".encode(): "”".encode()}
_IS_CLOSING_TAG = _compile(_CLOSING_TAG)
_PATH_STOP = _compile(
    rb"(?P<separators>(?>%b+))|\.(?=(?P<extension>[a-z0-9]++))|%b|%b|%b|<%b|(?P<tag>[\[<])"
    % (_SEPARATOR, _REPEATED_KEYWORD, _EMBED_START, _CLOSING_TAG, any_of("|｜"))
)
_NAME_GOES_ON = _compile(rb"[_\-/\\]|\.[a-z0-9]")
_BACKSLASH = re.compile(rb"\\")
_WRITTEN_BREAKS = re.compile(rb"(?>(?:(?:\\r)?\\n)*)")
# All in capitals, as in `a.CD copy`, nothing shows where a word would start.
_GLUED_WORD = re.compile(rb"(?<![A-Z])[A-Z][A-Za-z]*+\Z|[A-Z]++[a-z][A-Za-z]*+\Z")
_LONGEST_EXTENSION = max(map(len, KNOWN))
_URL_STOP = _compile(
    rb"""(?P<brace>[{}])|(?P<quote>\\?")|(?P<backslash>\\)|%b|<|%b|,(?=%b)|%b|(?P<tag>\[)"""
    % (BLANK, any_of(WIDE_PUNCTUATION), SCHEME, _EMBED_START)
)
_OPENING_BRACKETS = dict(zip(b")]}>", b"([{<", strict=True))
_EXTENSION = _compile(rb"\.([a-z0-9]++)\Z")
_SMALL_LETTER, _QUERY, _SLASH = re.compile(rb"[a-z]"), re.compile(rb"[?#]"), re.compile(rb"/")
_HAS_BLANK = _compile(BLANK)
_STRAY = _compile(rb"%b(?>%b+)" % (BLANKS, any_of(".,;:!)]}\"'。，")))
_JSON_REST = _compile(rb'\\?"[}\],:]')
_NEXT_DIRECTIVE = _compile(rb"%b|(?P<tag>[\[<])" % _EMBED_START)
_ROOT_SO_FAR = rb"(?:\.\.?|\\|~(?:[a-z_][a-z0-9_.\-]*+)?|[a-z][a-z0-9+.\-]*+(?::/?)?)?\Z"
_MAY_LEAD_TO_A_ROOT = _compile(
    rb"%b(?:%b|%b|[\[!]|%b|\*\Z|%b|%b)"
    % (BLANKS, _SEPARATOR, _OPENING_MARK, _ROOT, _ROOT_SO_FAR, or_end(KEYWORD))
)
_HAS_ROOT = _compile(BLANKS + _BEFORE_ROOTED)
_MAY_HAVE_ROOT = _compile(
    rb"%b(?:%b|\*\Z|(?>%b?)%b)" % (BLANKS, _BEFORE_ROOTED, _OPENING_MARK, _ROOT_SO_FAR)
)


class _Source(NamedTuple):
    value_start: int
    value_end: int
    end: int
    # After the punctuation that was dropped from a URL, or after written-out line breaks.
    resume: int


def could_be_media_line(data: Data, start: int, end: int) -> bool:
    """False once an unfinished line is plainly prose, such as `Media: TV and radio`."""
    after = start + len(KEYWORD)
    if end <= after or data[start:after] == KEYWORD:
        return True
    return _MAY_LEAD_TO_A_ROOT.match(data, after, end) is not None


def is_cut_keyword(data: Data, start: int, end: int) -> bool:
    """Whether a last line that was cut off is surely meant as a `MEDIA:` line."""
    if bytes(data[start : min(end, start + len(KEYWORD))]).isupper():
        return end - start > 2
    return is_before_rooted(data, start + len(KEYWORD), end)


def is_before_rooted(data: Data, start: int, end: int) -> bool:
    return _HAS_ROOT.match(data, start, end) is not None


def is_rooted(data: Data, hit: Hit) -> bool:
    return _IS_ROOTED.match(data, hit.value_start, hit.value_end) is not None


def could_be_rooted(data: Data, start: int, end: int) -> bool:
    return _MAY_HAVE_ROOT.match(data, start, end) is not None


class MediaLine:
    """A line from its keyword to `end`, which is before the line ending."""

    __slots__ = ("data", "end", "grammar", "mid_line")

    def __init__(self, data: Data, end: int, grammar: Grammar, mid_line: bool = False) -> None:
        self.data = data
        self.end = end
        self.grammar = grammar
        self.mid_line = mid_line

    def read(self, start: int, after_keyword: int) -> list[Hit]:
        """The sources and the tags between them; nothing if the line is text."""
        first = skip(_SEPARATORS, self.data, after_keyword, self.end)
        source = self._source_at(first)
        if source is None or not self._may_be_first(source, start):
            return []
        if not self._suits_the_keyword(source, start, first):
            return []
        hits = [Hit(Found.MEDIA, start, source.end, source.value_start, source.value_end)]
        while True:
            tags, position, listed = self._separators_after(source)
            following = self._source_at(position) if position > source.end else None
            if following is None or not self._may_follow(following, listed):
                break
            if not self._suits_the_keyword(
                following, tags[-1].end if tags else source.resume, position
            ):
                break
            source = following
            hits += [*tags, Hit(Found.MEDIA, position, source.end, *source[:2])]
        hits[0].line_hits, hits[0].cut_end = len(hits), self._cut_end(source.resume)
        return hits

    def goes_on_in_prose(self, start: int, after_keyword: int) -> bool:
        """Whether a line that was cut off has left its sources behind, by a whole word."""
        hits = self.read(start, after_keyword)
        extension = hits and _EXTENSION.search(self.data, hits[-1].value_start, hits[-1].value_end)
        if not extension or not _is_known(extension[1]):
            return False
        word = skip_blanks(self.data, hits[0].cut_end, self.end)
        return _HAS_BLANK.search(self.data, word, self.end) is not None

    def _may_be_first(self, source: _Source, keyword: int) -> bool:
        if self._is_rooted(source):
            return True
        if self.data[keyword : keyword + len(KEYWORD) - 1] != KEYWORD[:-1] or not self._is_name(
            source
        ):
            return False
        if _is_wrapped(source) or source.resume > source.end or self._is_one_word(source):
            return True
        position = skip_blanks(self.data, source.end, self.end)
        while tag := self._markup_at(position):
            position = skip_blanks(self.data, tag.end, self.end)
        return position == self.end

    def _suits_the_keyword(self, source: _Source, start: int, end: int) -> bool:
        """A keyword in another case is mostly a label, as in `Media: /var/www/media/`."""
        if not _SMALL_LETTER.search(self.data, start, end):
            return True
        start, end = source.value_start, source.value_end
        if scheme := _URL_START.match(self.data, start, end):
            end = find(_QUERY, self.data, scheme.end(), end)
            start = find(_SLASH, self.data, scheme.end(), end)
        extension = _EXTENSION.search(self.data, start, end)
        return extension is not None and _is_known(extension[1])

    def _may_follow(self, source: _Source, listed: bool) -> bool:
        return self._is_rooted(source) or (
            self._is_name(source)
            and (_is_wrapped(source) or (listed and self._is_one_word(source)))
        )

    def _is_rooted(self, source: _Source) -> bool:
        return _IS_ROOTED.match(self.data, source.value_start, source.value_end) is not None

    def _is_one_word(self, source: _Source) -> bool:
        return _HAS_BLANK.search(self.data, source.value_start, source.value_end) is None

    def _is_name(self, source: _Source) -> bool:
        """Whether an unrooted value looks like a file."""
        value = bytes(self.data[source.value_start : source.value_end])
        extension = _EXTENSION.search(value)
        if extension is None or b":" in value:
            return False
        has_slash = b"/" in value or b"\\" in value
        return _is_known(extension[1]) or (has_slash and self._is_one_word(source))

    def _separators_after(self, source: _Source) -> tuple[list[Hit], int, bool]:
        """The tags on the way, the next value's start, and whether a comma or keyword led there."""
        tags: list[Hit] = []
        listed = self.data[source.resume - 1] == ord(",") and source.resume > source.end
        position = source.resume
        while True:
            start, position = position, skip(_SEPARATORS, self.data, position, self.end)
            listed = listed or bool(_STARTS_A_LIST_ITEM.search(self.data, start, position))
            tag = self._markup_at(position)
            if tag is None or tag.kind not in TAGS:
                return tags, position, listed
            tags.append(tag)
            position = tag.end

    def _source_at(self, start: int) -> _Source | None:
        data, end = self.data, self.end
        if start == end or _IS_CLOSING_TAG.match(data, start, end) or self._markup_at(start):
            return None
        if wrapper := _WRAPPER.match(data, start, end):
            mark = _CLOSING_MARKS.get(wrapper[0], wrapper[0])
            length = bytes(data[wrapper.end() : end]).find(mark)
            if length >= 0:
                closer = wrapper.end() + length
                return _Source(wrapper.end(), closer, closer + len(mark), closer + len(mark))
        elif data[start] in b"![":
            bracket = start + (data[start] == ord("!"))
            link = match_link(data, bracket, end) or match_link(data, bracket, end, spaces=True)
            if link:
                return _Source(link.value_start, link.value_end, link.end, link.end)
        elif scheme := _URL_START.match(data, start, end):
            stop = self._url_end(scheme.end())
            trimmed = self._trim_url(scheme.end(), stop)
            return _Source(start, trimmed, trimmed, skip(_WRITTEN_BREAKS, data, stop, end))
        stop, resume = self._path_end(start)
        return _Source(start, stop, stop, resume)

    def _url_end(self, start: int) -> int:
        braces, backslash = 0, find(_BACKSLASH, self.data, start, self.end)
        for stop in _URL_STOP.finditer(self.data, start, self.end):
            if stop.lastgroup == "brace":
                braces = braces + 1 if stop[0] == b"{" else max(braces - 1, 0)
            elif stop.lastgroup == "backslash":
                if stop.start() == backslash and self._breaks_after_extension(start, backslash):
                    return backslash
            elif not (stop.lastgroup == "quote" and braces) and self._is_real(stop):
                return stop.start()
        return self.end

    def _breaks_after_extension(self, start: int, end: int) -> bool:
        extension = _EXTENSION.search(self.data, start, end)
        breaks = skip(_WRITTEN_BREAKS, self.data, end, self.end) > end
        return breaks and extension is not None and _is_known(extension[1])

    def _trim_url(self, start: int, end: int) -> int:
        url = bytes(self.data[start:end])
        unopened = {
            closer: url.count(closer) - url.count(opener)
            for closer, opener in _OPENING_BRACKETS.items()
        }
        while end > start:
            last = self.data[end - 1]
            if unopened.get(last, 0) > 0:
                unopened[last] -= 1
            elif last not in b".,;:!*'":
                break
            end -= 1
        return end

    def _path_end(self, start: int) -> tuple[int, int]:
        """Where the path ends, and where the line goes on."""
        data, end = self.data, self.end
        glued = blank = None
        for stop in _PATH_STOP.finditer(data, start, self.end):
            if stop.lastgroup == "extension":
                after = stop.end("extension")
                if _is_known(stop["extension"]):
                    plain = not _BACKSLASH.search(data, start, after)
                    resume = skip(_WRITTEN_BREAKS, data, after, self.end) if plain else after
                    if resume > after or not _NAME_GOES_ON.match(data, after, self.end):
                        return after, resume
                elif glued is None and after < skip_blanks(data, after, self.end) < self.end:
                    glued = _glued_word_start(stop["extension"], stop.end())
            elif stop.lastgroup == "separators":
                if _IS_BEFORE_ROOTED.match(data, stop.end(), self.end):
                    end = stop.start()
                    break
                if blank is None and _HAS_BLANK.search(stop[0]):
                    blank = stop.start()
            elif self._is_real(stop):
                end = stop.start()
                break
        end = skip_blanks_back(data, start, end)
        if glued is not None:
            end = glued
        elif self.mid_line and end > start:
            end = self._trim_url(start + 1, end if blank is None else min(blank, end))
        return end, end

    def _cut_end(self, start: int) -> int:
        """The cut takes left-over JSON or stray punctuation along."""
        if _JSON_REST.match(self.data, start, self.end):
            stops = _NEXT_DIRECTIVE.finditer(self.data, start, self.end)
            return next((stop.start() for stop in stops if self._is_real(stop)), self.end)
        end = skip(_STRAY, self.data, start, self.end)
        stands_alone = end == self.end or _HAS_BLANK.match(self.data, end, self.end)
        return end if stands_alone or self._markup_at(end) else start

    def _is_real(self, stop: re.Match[bytes]) -> bool:
        return stop.lastgroup != "tag" or self._markup_at(stop.start()) is not None

    def _markup_at(self, position: int) -> Hit | None:
        if position == self.end or self.data[position] not in b"<[":
            return None
        return match_markup(Cursor(self.data, self.end), self.grammar, position)


def _glued_word_start(name: bytes, offset: int) -> int | None:
    """Where a capitalised word follows a known extension at once, as in `q3.pdfThe totals`."""
    for length in range(min(len(name) - 1, _LONGEST_EXTENSION), 0, -1):
        if _is_known(name[:length]) and _GLUED_WORD.match(name, length):
            return offset + length
    return None


def _is_wrapped(source: _Source) -> bool:
    return source.end > source.value_end


def _is_known(extension: bytes) -> bool:
    return extension.decode().lower() in KNOWN
