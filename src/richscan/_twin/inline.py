"""Tags, embeds and images, by their spelling alone.

A matcher reads `data[start:end]` as if the text ended there. Its `could_be_` companion says
whether more text could change the answer, which is when a stream has to wait.
"""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from richscan._twin.text import (
    BLANK,
    BLANKS,
    WHITESPACE,
    Data,
    count_characters,
    is_escaped,
    skip_blanks,
    skip_blanks_back,
)

MAX_ID_LENGTH = 256
# Brackets and parentheses nest this deep, so that a run of openers fails soon.
MAX_NESTING = 32


class Found(IntEnum):
    """The first five are `Kind`, in its order."""

    MEDIA = 0
    AUDIO_AS_VOICE = 1
    REPLY_TO_CURRENT = 2
    REPLY_TO = 3
    EMBED = 4
    IMAGE = 5


class Hit(NamedTuple):
    kind: Found
    start: int
    end: int
    value_start: int = 0
    value_end: int = 0
    # The first source of a `MEDIA:` line tells how many hits the line has, and where its cut ends.
    line_hits: int = 0
    cut_end: int = 0


def _compile(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.IGNORECASE)


def or_end(literal: bytes) -> bytes:
    """A pattern for `literal`, or as much of it as comes before the end."""
    return b"".join(rb"(?:%b|\Z)" % re.escape(bytes([byte])) for byte in literal)


def _balanced(opener: bytes, closer: bytes, banned: bytes, may_end: bool) -> bytes:
    """A pattern for text in which `opener` and `closer` pair up or are escaped."""
    atom = rb"[^\\%b%b%b]++|\\[!-/:-@\[-`{-~]?" % (opener, closer, banned)
    close = rb"(?:%b|\Z)" % closer if may_end else closer
    pattern = rb"(?>(?:%b)*)" % atom
    for _ in range(MAX_NESTING):
        pattern = rb"(?>(?:%b|%b%b%b)*)" % (atom, opener, pattern, close)
    return pattern


SCHEME = rb"[a-z][a-z0-9+.\-]++://"

_ID = rb"(?>(?:[^\[\]\x00-\x08\x0a-\x1f\x7f\xc2]++|\xc2(?![\x80-\x9f]))*)"
_TAG = _compile(
    rb"\[\[%b(?:(audio_as_voice)|(reply_to_current)|reply_to%b:(%b))%b(\]{0,2})"
    % (BLANKS, BLANKS, _ID, BLANKS)
)
_TAG_SO_FAR = _compile(
    rb"\[(?:\[|\Z)%b(?:%b|%b|%b%b(?::|\Z)%b)%b\]?\Z"
    % (
        BLANKS, or_end(b"audio_as_voice"), or_end(b"reply_to_current"), or_end(b"reply_to"),
        BLANKS, _ID, BLANKS,
    )
)  # fmt: skip
_WORD_BYTE = _compile(rb"[a-z0-9_]")

_GAP = rb"%b(?>(?:\r?\n%b)?)" % (BLANKS, BLANKS)
_SOME_GAP = rb"(?=%b|\r?\n|\Z)%b" % (BLANK, _GAP)
_NAME = rb"[a-z_][a-z0-9_:.\-]*+"
_ATTRIBUTE = rb"""%b=(?:"[^"\n]*+"|'[^'\n]*+')""" % _NAME
_ATTRIBUTES = rb"(?>(?:%b(?>(?:%b%b)*))?)" % (_ATTRIBUTE, _SOME_GAP, _ATTRIBUTE)
_EMBED = _compile(
    rb"""\[embed%b(%b)(?:(?<=["'])%b)?(?:/\]|\]%b\[/embed\])"""
    % (_SOME_GAP, _ATTRIBUTES, _GAP, WHITESPACE)
)
_EMBED_SO_FAR = _compile(
    rb"""%b(?=%b|\r?\n|\Z)(?>(?:%b%b)*)"""
    rb"""(?:%b%b(?:=(?:"[^"\n]*+|'[^'\n]*+)?)?|%b(?:/|\]%b%b)?)\Z"""
    % (
        or_end(b"[embed"), BLANK, _SOME_GAP, _ATTRIBUTE,
        _SOME_GAP, _NAME, _GAP, WHITESPACE, or_end(b"[/embed"),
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
    def so_far(self) -> re.Pattern[bytes]:
        return re.compile(_link_pattern(may_end=True))


_LINKS = _Links()
_REMOTE = _compile(rb"(?!file:)" + SCHEME)
_BRACKET = re.compile(rb"\[")
_LINK_TAIL = re.compile(rb"[^\]\n]*+\][(\[]")
_LINK_TAIL_SO_FAR = re.compile(rb"[^\]\n]*+\]?\Z")


def match_tag(data: Data, start: int, end: int, tool: bool, first: bool = False) -> Hit | None:
    """A reply tag that is `first` in the message may lack closing brackets."""
    match = _TAG.match(data, start, end)
    if match is None:
        return None
    voice, _, reply_id, closers = match.groups()
    if (tool and not voice) or (closers != b"]]" and (voice or not first)):
        return None
    if reply_id is not None:
        id_start = skip_blanks(data, *match.span(3))
        id_end = skip_blanks_back(data, id_start, match.end(3))
        trimmed = bytes(data[id_start:id_end])
        if closers and trimmed and b"\t" not in trimmed and _fits(trimmed):
            return Hit(Found.REPLY_TO, start, match.end(), id_start, id_end)
        return None
    if closers:
        return Hit(Found.AUDIO_AS_VOICE if voice else Found.REPLY_TO_CURRENT, start, match.end())
    if _WORD_BYTE.match(data, match.end(2), end):
        return None
    return Hit(Found.REPLY_TO_CURRENT, start, match.end(2))


def could_be_tag(data: Data, start: int, end: int) -> bool:
    if not _TAG_SO_FAR.match(data, start, end):
        return False
    match = _TAG.match(data, start, end)
    if match is None or match[3] is None:
        return True
    id_start = skip_blanks(data, *match.span(3))
    trimmed = bytes(data[id_start : skip_blanks_back(data, id_start, match.end(3))])
    return b"\t" not in trimmed and _fits(trimmed)


def _fits(reply_id: bytes) -> bool:
    return count_characters(reply_id) <= MAX_ID_LENGTH


def match_embed(data: Data, start: int, end: int) -> Hit | None:
    match = _EMBED.match(data, start, end)
    return match and Hit(Found.EMBED, start, match.end(), *match.span(1))


def could_be_embed(data: Data, start: int, end: int) -> bool:
    return _EMBED_SO_FAR.match(data, start, end) is not None


def match_link(data: Data, start: int, end: int, spaces: bool = False) -> Hit | None:
    """The link at `start`, with its destination as the value."""
    match = (_LINKS.with_spaces if spaces else _LINKS.strict).match(data, start, end)
    if match is None:
        return None
    if match[1] is None:
        return Hit(Found.IMAGE, start, match.end(), *match.span(2))
    return Hit(Found.IMAGE, start, match.end(), match.start(1) + 1, match.end(1) - 1)


def match_image(data: Data, start: int, end: int) -> Hit | None:
    """A remote image that is not a link's text and holds no other directive."""
    link = match_link(data, start + 1, end)
    if link is None or not _REMOTE.match(data, link.value_start, link.value_end):
        return None
    if _opens_link(data, start) and _LINK_TAIL.match(data, link.end, end):
        return None
    for bracket in _BRACKET.finditer(data, start, link.end):
        at = bracket.start()
        if match_tag(data, at, link.end, False) or match_embed(data, at, link.end):
            return None
    return link._replace(start=start)


def could_be_image(data: Data, start: int, end: int) -> bool:
    link = match_link(data, start + 1, end)
    if link is None:
        return _LINKS.so_far.match(data, start + 1, end) is not None
    return _opens_link(data, start) and _LINK_TAIL_SO_FAR.match(data, link.end, end) is not None


def _opens_link(data: Data, start: int) -> bool:
    return start > 0 and data[start - 1] == ord("[") and not is_escaped(data, start - 1)
