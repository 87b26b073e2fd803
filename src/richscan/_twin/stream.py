"""A message that arrives in pieces. What is not yet decided is kept as UTF-8."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from richscan._policy.options import DEFAULT_POLICY, Policy, require_policy
from richscan._twin.reader import Editor
from richscan._twin.scanner import Scanner
from richscan._twin.text import LIMIT, Text, utf8_of

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from richscan._policy.judge import Judge, Segment

# A stream drops what it has read each time it has grown by this much.
_FORGET_EVERY = 384
# Past this size, an unfinished directive is not read again for every small chunk.
_LONG_WAIT = 1024

_UNFINISHED_CHARACTER = re.compile(
    rb"(?:\r|[\xc0-\xff]|[\xe0-\xff][\x80-\xbf]|[\xf0-\xff][\x80-\xbf]{2})\Z"
)
_MAY_END_A_WAIT = re.compile(rb"[\n\])`]")


class Reader:
    """Reads a message in chunks, or else in blocks."""

    __slots__ = (
        "_judge", "_scanner", "_editor", "_data", "_tried", "_kept", "_forget_every", "_closed",
        "_busy",
    )  # fmt: skip

    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        from richscan._policy.judge import Judge

        self._judge = Judge(require_policy(policy))
        self._scanner = Scanner(policy.markdown_images, False)
        self._editor: Editor | None = None
        self._data = b""
        # The length of the data when it was last scanned, and when its start was last dropped.
        self._tried = self._kept = 0
        # Tests lower this, so that short texts are forgotten too.
        self._forget_every = _FORGET_EVERY
        self._closed = self._busy = False

    def feed(self, chunk: str | Buffer) -> list[Segment]:
        """Take the next chunk and return the segments that are now certain."""
        data, is_str = utf8_of(chunk), isinstance(chunk, str)
        self._enter()
        try:
            if self._closed:
                raise ValueError("the stream is closed")
            editor = self._editor = self._editor or Editor(self._judge, is_str)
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

    def _read_block(self, judge: Judge, text: str | Buffer, tool: bool = False) -> list[Segment]:
        """Read a whole text in the Markdown context that the previous block left."""
        if tool:
            self._scanner.images, self._scanner.tool = False, True
        data = bytes(utf8_of(text))
        whole = Text(data, len(data), True)
        hits = self._scanner.run(whole)
        self._scanner.start_block(whole)
        return Editor(judge, isinstance(text, str)).edit(data, hits, len(data), True)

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

    def _read(self, editor: Editor, final: bool) -> list[Segment]:
        data = self._data
        unfinished = None if final else _UNFINISHED_CHARACTER.search(data, max(len(data) - 3, 0))
        text = Text(data, unfinished.start() if unfinished else len(data), final)
        hits = self._scanner.run(text)
        segments = editor.edit(data, hits, self._scanner.position, final)
        if not final and len(data) - self._kept >= self._forget_every:
            count = self._scanner.forget(text)
            editor.shift(data, count)
            self._data = data[count:]
            self._kept = len(self._data)
        self._tried = len(self._data)
        return self._judge.release(segments, final)
