"""Text that looks like a directive and is none.

The patterns here only pick suspects. What is a directive, a source or code is always asked of the
scanner, on the text itself or on a probe. Each suspect is read only as far as the next one, which
keeps the time linear.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from richscan._core.backend import core
from richscan._grammar.dialect import tags_of
from richscan._grammar.keywords import EMBED, KEYWORD
from richscan._grammar.limits import LOOK_AHEAD
from richscan._grammar.tags import PROBE
from richscan._messages.lint.markup import markup_suspects
from richscan._messages.lint.tags import BLANK, tag_suspects
from richscan._messages.lint.unread import is_within
from richscan._model.extensions import type_by_name
from richscan._model.results import Directive, Kind
from richscan._policy.policy import Policy

_KEYWORD, _WORD, _EMBED = KEYWORD.encode(), KEYWORD[:-1].encode(), EMBED[1:].encode()
_PROBE = PROBE.encode()
_PROTOCOL = Policy(dialect="protocol")
_START = attrgetter("start")

_MEDIA = re.compile(
    rb"(?:(?<![a-z0-9_])|(?<=\\n))(%b)[*_`]{0,2} ?(?::|\xef\xbc\x9a)"
    rb"|(?<=_)(?<![a-z0-9]_)(?-i:%b):" % (_WORD, _WORD),
    re.IGNORECASE,
)
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:%b|\[\[[^\[\]]*+\]\])*+" % BLANK)
_FORMATTING = re.compile(rb"""(?:%b|[-+*_~`<>#"'(\[|]|[0-9]+[.)]|\xe2\x80[\x9c\xa2])*+""" % BLANK)
_AFTER_CAPITALS = re.compile(rb"[A-Z]{2} \Z")
_LIKE_A_FILE = re.compile(r"://\w|\w\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_LIKE_A_VALUE = re.compile(rb"data:|[^\s<{]*[\w\x80-\xff][./\\_]\w[^\s]*\Z|.*\w\.[a-z]\w{1,4}\b")

_SHORTCODE = re.compile(
    rb"\[(%b|view)(?:\s++[\w-]++\s*+=[^\[\]\n]*+\]?|\](?=[^\[]*+\[/%b\]))" % (_EMBED, _EMBED),
    re.IGNORECASE,
)
_REST_OF_CHARACTER = re.compile(rb"[\x80-\xbf]{1,3}")
_EMBED_END = re.compile(rb"\[/%b\]" % _EMBED, re.IGNORECASE)


class _Suspect(NamedTuple):
    start: int
    end: int
    reason: str
    # What it is instead if it stands in code; mostly an example, and no finding.
    reason_in_code: str | None = None
    # How far before `start` to ask, so that backticks right around it do not count as code.
    ticks: int = 0


def near_misses(
    data: bytes, policy: Policy, directives: list[Directive]
) -> Iterator[tuple[int, int, str]]:
    """The start, end and reason of each, in bytes."""
    spelled = (*tag_suspects(data, tags_of(policy.dialect)), *markup_suspects(data, policy.dialect))
    tags = (_Suspect(*found) for found in spelled)
    suspects = sorted((*_media(data), *tags, *_shortcodes(data)), key=_START)
    gone = [(start, end) for _, start, end in core.removed(data, policy)] if suspects else []
    suspects = [s for s in suspects if not (_was_read(s, directives) or is_within(s.start, gone))]
    for suspect, in_text in zip(suspects, _outside_code(data, policy, suspects), strict=True):
        if reason := suspect.reason if in_text else suspect.reason_in_code:
            # A pattern with a bounded length can stop inside a character.
            rest = _REST_OF_CHARACTER.match(data, suspect.end)
            yield suspect.start, rest.end() if rest else suspect.end, reason
    for start, end in _left_overs(data, directives):
        yield start, end, "media_left_over"


def _was_read(suspect: _Suspect, directives: list[Directive]) -> bool:
    """Whether it is part of a directive, or the repeated keyword before a line's next source."""
    index = bisect_right(directives, suspect.start, key=_START)
    if index and directives[index - 1].end > suspect.start:
        return True
    following = directives[index : index + 1] if suspect.reason == "media_mid_line" else []
    return any(item.kind is Kind.MEDIA and item.start < suspect.end for item in following)


def _outside_code(data: bytes, policy: Policy, suspects: list[_Suspect]) -> list[bool]:
    """Put a tag before each suspect and see which of them the scanner finds."""
    if not suspects:
        return []
    places = [suspect.start - suspect.ticks for suspect in suspects]
    probe = _PROBE.join(data[start:end] for start, end in pairwise((0, *places, len(data))))
    found = {directive.start for directive in core.scan(probe, policy)}
    return [place + index * len(_PROBE) in found for index, place in enumerate(places)]


def _media(data: bytes) -> Iterator[_Suspect]:
    # The pattern is slow to search for, and a plain word is not.
    words = re.finditer(_WORD, data.upper())
    keywords = [found for word in words if (found := _MEDIA.match(data, word.start()))]
    previous = 0
    for index, keyword in enumerate(keywords):
        start = keyword.start()
        stop = keywords[index + 1].start() if index + 1 < len(keywords) else len(data)
        newline = data.find(b"\n", start, stop)
        rest = data[keyword.end() : stop if newline < 0 else newline].rstrip(b" \t\r")
        line_start = data.rfind(b"\n", previous, start) + 1
        before = data[max(line_start, previous) : start]
        lead = _LEAD.match(before) if line_start or not index else None
        previous = keyword.end()
        end = keyword.end() + len(rest)
        if lead and lead.end() == len(before):
            suspect = _leading_media(keyword, rest, end, data)
        else:
            formatted = bool(lead and _FORMATTING.fullmatch(before, lead.end()))
            suspect = _buried_media(keyword, rest, end, before, formatted)
        if suspect:
            yield suspect


def _leading_media(keyword: re.Match[bytes], rest: bytes, end: int, data: bytes) -> _Suspect | None:
    start = keyword.start()
    line = data[start : start + LOOK_AHEAD + len(b"\r\n")].partition(b"\n")[0]
    too_long = len(line.removesuffix(b"\r")) > LOOK_AHEAD
    if too_long and (keyword[0] == _KEYWORD or _source(keyword[0] + rest[:512])):
        return _Suspect(start, end, "media_too_long")
    if not too_long and _source(line):
        # It is sound on its own, so it is in code, or behind brackets that are no tag.
        return _Suspect(start, end, "media_mid_line", "media_in_code")
    source = _source(_KEYWORD + rest)
    if keyword[0] != _KEYWORD:
        # In another case it is mostly prose: only a lone file name gives it away.
        meant = source and (keyword[1] == _WORD or " " not in source)
        return _Suspect(start, end, "media_keyword") if meant else None
    if rest:
        meant = _LIKE_A_VALUE.match(rest.lstrip()[:256]) or len(rest.split(b" ", 1)[0]) == len(rest)
    else:
        next_line = data[end : end + 512].lstrip().partition(b"\n")[0].rstrip()
        meant = _is_file(_source(_KEYWORD + next_line))
    return _Suspect(start, end, "media_no_source") if meant else None


def _buried_media(
    keyword: re.Match[bytes], rest: bytes, end: int, before: bytes, formatted: bool
) -> _Suspect | None:
    if not keyword[0].startswith(_WORD):
        return None
    ticks = len(before) - len(before.rstrip(b"`"))
    value = rest.partition(b"`")[0] if ticks and not rest.startswith(b" `") else rest
    source = _source(_KEYWORD + value.strip(b" \t*_~|"))
    start = keyword.start()
    if formatted and source:
        in_code = "media_wrapped" if b"`" in before else "media_in_code"
        return _Suspect(start, end, "media_wrapped", in_code)
    heading = rest.startswith(b" ") and _AFTER_CAPITALS.search(before[-3:])
    if heading or not _is_file(source):
        return None
    # Three backticks may be a fence, which a probe must not break.
    return _Suspect(start, end, "media_mid_line", None, ticks if ticks < 3 else 0)


def _left_overs(data: bytes, directives: list[Directive]) -> Iterator[tuple[int, int]]:
    """File names after a line's last source, as in `MEDIA:a.png b.png`."""
    for index, directive in enumerate(directives):
        if directive.kind is Kind.MEDIA:
            stop = directives[index + 1].start if index + 1 < len(directives) else len(data)
            rest = data[directive.end : stop].partition(b"\n")[0].rstrip()
            name = _source(_KEYWORD + rest)
            if name and type_by_name(name)[0]:
                end = directive.end + len(rest)
                yield end - len(rest.lstrip()), end


def _source(line: bytes) -> str | None:
    """The first source on `line`, were it a message of its own."""
    found = core.scan(line, _PROTOCOL)
    return found[0].value if found and found[0].kind is Kind.MEDIA else None


def _is_file(source: str | None) -> bool:
    """Whether a source is more than a placeholder or a sentence that ends in a file name."""
    if source is None or not _LIKE_A_FILE.search(source):
        return False
    return " " not in source or "/" in source.partition(" ")[0]


def _shortcodes(data: bytes) -> Iterator[_Suspect]:
    codes = list(_SHORTCODE.finditer(data))
    for index, code in enumerate(codes):
        stop = codes[index + 1].start() if index + 1 < len(codes) else len(data)
        if code[1].lower() == b"view":
            yield _Suspect(*code.span(), "retired_view")
        elif closer := _EMBED_END.search(data, code.end(), stop):
            has_body = data[code.end() : closer.start()].strip()
            yield _Suspect(
                code.start(), closer.end(), "block_embed" if has_body else "broken_embed"
            )
        else:
            yield _Suspect(*code.span(), "broken_embed")
