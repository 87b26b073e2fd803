"""Embeds and images, by their spelling alone.

Each has two patterns. The second says whether more text could change the answer of the first,
which is when a stream has to wait.
"""

import re
from functools import cached_property

from richscan._core.twin.scan.elements import IN_TEXT, match_delimiter
from richscan._core.twin.scan.grammar import Grammar
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.text import (
    BLANK,
    BLANKS,
    WHITESPACE,
    Cursor,
    Data,
    is_escaped,
    or_end,
    skip,
)
from richscan._grammar import keywords

# Brackets and parentheses nest this deep, so that a run of openers fails soon.
MAX_NESTING = 32
EMBED, _EMBED_END = keywords.EMBED.encode(), keywords.EMBED_END.encode()


def _compile(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.IGNORECASE)


def _balanced(opener: bytes, closer: bytes, banned: bytes, may_end: bool) -> bytes:
    """A pattern for text in which `opener` and `closer` pair up or are escaped."""
    atom = rb"[^\\%b%b%b]++|\\[!-/:-@\[-`{-~]?" % (opener, closer, banned)
    close = rb"(?:%b|\Z)" % closer if may_end else closer
    pattern = rb"(?>(?:%b)*)" % atom
    for _ in range(MAX_NESTING):
        pattern = rb"(?>(?:%b|%b%b%b)*)" % (atom, opener, pattern, close)
    return pattern


SCHEME = rb"[a-z][a-z0-9+.\-]++://"

_GAP = rb"%b(?>(?:\r?\n%b)?)" % (BLANKS, BLANKS)
_SOME_GAP = rb"(?=%b|\r?\n|\Z)%b" % (BLANK, _GAP)
_NAME = rb"[a-z_][a-z0-9_:.\-]*+"
_ATTRIBUTE = rb"""%b=(?:"[^"\n]*+"|'[^'\n]*+')""" % _NAME
_ATTRIBUTES = rb"(?>(?:%b(?>(?:%b%b)*))?)" % (_ATTRIBUTE, _SOME_GAP, _ATTRIBUTE)
_EMBED = _compile(
    rb"""%b%b(%b)(?:(?<=["'])%b)?(?:/\]|\]%b%b)"""
    % (re.escape(EMBED), _SOME_GAP, _ATTRIBUTES, _GAP, WHITESPACE, re.escape(_EMBED_END))
)
_EMBED_SO_FAR = _compile(
    rb"""%b(?=%b|\r?\n|\Z)(?>(?:%b%b)*)"""
    rb"""(?:%b%b(?:=(?:"[^"\n]*+|'[^'\n]*+)?)?|%b(?:/|\]%b%b)?)\Z"""
    % (
        or_end(EMBED), BLANK, _SOME_GAP, _ATTRIBUTE,
        _SOME_GAP, _NAME, _GAP, WHITESPACE, or_end(_EMBED_END[:-1]),
    )
)  # fmt: skip


def _link_pattern(may_end: bool, spaces: bool = False) -> bytes:
    """`[text](destination "title")` on one line. Group 1 or 2 is the destination."""

    def mark(byte: bytes) -> bytes:
        return or_end(byte) if may_end else re.escape(byte)

    def quoted(closer: bytes, banned: bytes) -> bytes:
        return rb"(?>(?:[^\\\n%b]++|\\[^\n]?)*)%b" % (banned, mark(closer))

    label = _balanced(rb"\[", rb"\]", rb"\n", may_end)
    bare = _balanced(rb"\(", rb"\)", rb"\n" if spaces else rb"\x00-\x20\x7f", may_end)
    title = rb"""(?:"%b|'%b|\(%b)""" % (quoted(b'"', b'"'), quoted(b"'", b"'"), quoted(b")", b"()"))
    return rb"%b%b%b%b[ \t]*+(?:(<%b)|(?!<)(%b))(?:[ \t]++%b)?[ \t]*+%b" % (
        mark(b"["), label, mark(b"]"), mark(b"("), quoted(b">", b"<>"), bare, title, mark(b")"),
    )  # fmt: skip


class _Links:
    """These patterns are large and seldom needed, so each is compiled on first use."""

    @cached_property
    def strict(self) -> re.Pattern[bytes]:
        return re.compile(_link_pattern(may_end=False))

    @cached_property
    def with_spaces(self) -> re.Pattern[bytes]:
        return re.compile(_link_pattern(may_end=False, spaces=True))

    @cached_property
    def label(self) -> re.Pattern[bytes]:
        return re.compile(_balanced(rb"\[", rb"\]", rb"\n", may_end=False))

    @cached_property
    def so_far(self) -> re.Pattern[bytes]:
        return re.compile(_link_pattern(may_end=True))


_LINKS = _Links()
_REMOTE = _compile(rb"(?!file:)" + SCHEME)
# `data:` and `#anchor` name no file; one letter before a colon is a drive.
_NO_FILE = _compile(rb"(?!file:)[a-z0-9+.\-]{2,}+:|#|\Z")
_LINK_TAIL = re.compile(rb"[^\]\n]*+\][(\[]")
_LINK_TAIL_SO_FAR = re.compile(rb"[^\]\n]*+\]?\Z")


def match_embed(cursor: Cursor, start: int) -> Hit | None:
    match = _EMBED.match(cursor.data, start, cursor.end)
    if match is None:
        cursor.starved |= _EMBED_SO_FAR.match(cursor.data, start, cursor.end) is not None
        return None
    return Hit(Found.EMBED, start, match.end(), *match.span(1))


def link_text_end(data: Data, bracket: int, end: int) -> int:
    return skip(_LINKS.label, data, bracket + 1, end)


def match_link(data: Data, start: int, end: int, spaces: bool = False) -> Hit | None:
    """The link at `start`, with its destination as the value."""
    match = (_LINKS.with_spaces if spaces else _LINKS.strict).match(data, start, end)
    if match is None:
        return None
    if match[1] is None:
        return Hit(Found.IMAGE, start, match.end(), *match.span(2))
    return Hit(Found.IMAGE, start, match.end(), match.start(1) + 1, match.end(1) - 1)


def match_whole_link(cursor: Cursor, start: int) -> Hit | None:
    link = match_link(cursor.data, start, cursor.end)
    if link is None:
        cursor.starved |= _LINKS.so_far.match(cursor.data, start, cursor.end) is not None
    return link


def _holds_markup(cursor: Cursor, grammar: Grammar, start: int) -> bool:
    return bool(match_delimiter(cursor, grammar, start, IN_TEXT) or match_embed(cursor, start))


def match_image(cursor: Cursor, grammar: Grammar, start: int) -> Hit | None:
    """An image that is not a link's text and holds no other directive or markup."""
    data, end = cursor.data, cursor.end
    if (link := match_whole_link(cursor, start + 1)) is None:
        return None
    if _REMOTE.match(data, link.value_start, link.value_end):
        if not grammar.syntax.remote_images:
            return None
    elif not grammar.syntax.local_images or _NO_FILE.match(data, link.value_start, link.value_end):
        return None
    if _opens_link(data, start):
        tail = _LINK_TAIL.match(data, link.end, end)
        if tail and not _holds_markup(cursor, grammar, tail.end() - 1):
            return None
        cursor.starved |= _LINK_TAIL_SO_FAR.match(data, link.end, end) is not None
    inside = Cursor(data, link.end)
    for found in grammar.in_text.finditer(data, start + 1, link.end):
        if _holds_markup(inside, grammar, found.start()):
            return None
    link.start = link.cut_start = start
    return link


def _opens_link(data: Data, start: int) -> bool:
    return start > 0 and data[start - 1] == ord("[") and not is_escaped(data, start - 1)
