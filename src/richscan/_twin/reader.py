"""Joins the scanner, the judge and the cutter, for whole messages and for streams."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from richscan._policy.options import DEFAULT_POLICY, Policy, require_policy
from richscan._results import Reply
from richscan._twin.cutter import Cutter
from richscan._twin.inline import Found, Hit
from richscan._twin.results import Offsets
from richscan._twin.scanner import Scanner
from richscan._twin.text import LIMIT, Text, decode, utf8_of

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from richscan._policy.judge import Judge, Segment

# A stream drops what it has read each time it has grown by this much.
_FORGET_EVERY = 192
# Past this size, an unfinished directive is not read again for every small chunk.
_LONG_WAIT = 1024

_UNFINISHED_CHARACTER = re.compile(
    rb"(?:\r|[\xc0-\xff]|[\xe0-\xff][\x80-\xbf]|[\xf0-\xff][\x80-\xbf]{2})\Z"
)
_KEYWORD_END = re.compile(r":(?<=[iI][aA]:)")
_MAY_END_A_WAIT = re.compile(rb"[\n\])`]")


def parse(text: str | Buffer, policy: Policy = DEFAULT_POLICY) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target."""
    images = require_policy(policy).markdown_images
    # The common message has no marker, and need not be encoded.
    if isinstance(text, str) and "[" not in text and not _KEYWORD_END.search(text):
        return Reply(text, (text,) if text else ())
    data = utf8_of(text)
    hits = Scanner(images, False).run(Text(data, len(data), True))
    if not hits:
        plain = text if isinstance(text, str) else decode(data, False)
        return Reply(plain, (plain,) if plain else ())
    from richscan._policy.judge import Judge

    judge = Judge(policy)
    editor = _Editor(judge, isinstance(text, str))
    return judge.finish(editor.edit(bytes(data), hits, len(data), True))


class _Editor:
    """Asks the judge about each hit and tells the cutter. The text before `done` has been told."""

    __slots__ = ("judge", "cutter", "offsets", "done")

    def __init__(self, judge: Judge, from_str: bool) -> None:
        self.judge = judge
        self.cutter = Cutter()
        self.offsets = Offsets(from_str)
        self.done = 0

    def edit(self, data: bytes, hits: list[Hit], end: int, final: bool) -> list[Segment]:
        for index, hit in enumerate(hits):
            replacement: list[Segment] | None = None
            if hit.kind is Found.MEDIA:
                if line := hits[index : index + hit.line_hits]:
                    sources = [self._show(data, part) for part in line if part.kind is Found.MEDIA]
                    replacement = self.judge.media_line(sources)
            elif hit.kind is Found.EMBED:
                replacement = self.judge.embed(*self._show(data, hit))
            elif hit.kind is Found.IMAGE:
                replacement = self.judge.image(*self._show(data, hit))
            else:
                self.judge.note_tags(
                    hit.kind is Found.AUDIO_AS_VOICE,
                    hit.kind is Found.REPLY_TO_CURRENT,
                    self._value(data, hit) or None,
                )
                replacement = []
            # A tag between two sources has gone with them.
            if replacement is not None and hit.start >= self.done:
                self._keep(data, hit.start)
                self.cutter.cut(replacement)
                self.done = max(hit.end, hit.cut_end)
        self._keep(data, end)
        return self.cutter.take(final)

    def shift(self, data: bytes, count: int) -> None:
        self.offsets.index_of(data, self.done)
        self.offsets.position -= count
        self.done -= count

    def _keep(self, data: bytes, end: int) -> None:
        self.cutter.add(decode(data[self.done : end], self.offsets.from_str))
        self.done = end

    def _value(self, data: bytes, hit: Hit) -> str:
        return decode(data[hit.value_start : hit.value_end], self.offsets.from_str)

    def _show(self, data: bytes, hit: Hit) -> tuple[str, int, int]:
        start = self.offsets.index_of(data, hit.start)
        return self._value(data, hit), start, self.offsets.index_of(data, hit.end)


class Reader:
    """Reads a message in chunks, or else in blocks."""

    __slots__ = ("_judge", "_scanner", "_editor", "_data", "_tried", "_kept", "_closed", "_busy")

    def __init__(self, judge: Judge, images: bool, tool: bool) -> None:
        self._judge = judge
        self._scanner = Scanner(images, tool)
        self._editor: _Editor | None = None
        self._data = b""
        # The length of the data when it was last scanned, and when its start was last dropped.
        self._tried = self._kept = 0
        self._closed = self._busy = False

    def feed(self, chunk: str | Buffer) -> list[Segment]:
        """Take the next chunk and return the segments that are now certain."""
        data, is_str = utf8_of(chunk), isinstance(chunk, str)
        self._enter()
        try:
            if self._closed:
                raise ValueError("the stream is closed")
            editor = self._editor = self._editor or _Editor(self._judge, is_str)
            if is_str != editor.offsets.from_str:
                raise TypeError("a stream takes either str or bytes, not both")
            self._data += data
            return self._read(editor, False) if self._worth_reading() else []
        finally:
            self._busy = False

    def close(self) -> list[Segment]:
        """End the message and return what was still held back."""
        self._enter()
        try:
            editor, self._editor, self._closed = self._editor, None, True
            segments = self._read(editor, True) if editor else []
            self._data = b""
            return segments
        finally:
            self._busy = False

    def _read_block(self, judge: Judge, text: str | Buffer) -> list[Segment]:
        """Read a whole text in the Markdown context that the previous block left."""
        data = bytes(utf8_of(text))
        whole = Text(data, len(data), True)
        hits = self._scanner.run(whole)
        self._scanner.start_block(whole)
        return _Editor(judge, isinstance(text, str)).edit(data, hits, len(data), True)

    def _enter(self) -> None:
        if self._busy:
            raise RuntimeError("the stream is in use by another thread")
        self._busy = True

    def _worth_reading(self) -> bool:
        size = len(self._data)
        waiting = size - self._scanner.position
        return (
            not _LONG_WAIT < waiting <= LIMIT
            or size - self._tried > waiting // 16
            or _MAY_END_A_WAIT.search(self._data, max(self._tried - 1, 0)) is not None
        )

    def _read(self, editor: _Editor, final: bool) -> list[Segment]:
        data = self._data
        unfinished = None if final else _UNFINISHED_CHARACTER.search(data, max(len(data) - 3, 0))
        text = Text(data, unfinished.start() if unfinished else len(data), final)
        hits = self._scanner.run(text)
        segments = editor.edit(data, hits, self._scanner.position, final)
        if not final and len(data) - self._kept >= _FORGET_EVERY:
            count = self._scanner.forget(text)
            editor.shift(data, count)
            self._data = data[count:]
            self._kept = len(self._data)
        self._tried = len(self._data)
        return self._judge.release(segments, final)
