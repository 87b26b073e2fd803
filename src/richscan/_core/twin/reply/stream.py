"""A message that arrives in pieces. What is not yet decided is kept as UTF-8."""

import re
from threading import Lock

from richscan._core.draft import Draft
from richscan._core.twin.reply.editor import Editor
from richscan._core.twin.reply.reader import new_draft
from richscan._core.twin.scan.scanner import Scanner
from richscan._core.twin.scan.text import LIMIT, Text, utf8_of
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

# A stream drops what it has read each time it has grown by this much.
_FORGET_EVERY = 384
# Past this size, an unfinished directive is not read again for every small chunk.
_LONG_WAIT = 1024

_UNFINISHED_CHARACTER = re.compile(
    rb"(?:\r|[\xc0-\xff]|[\xe0-\xff][\x80-\xbf]|[\xf0-\xff][\x80-\xbf]{2})\Z"
)
_MAY_END_A_WAIT = re.compile(rb"[\n\])`>]")


class Reader:
    """Reads a message in chunks."""

    __slots__ = (
        "_draft", "_scanner", "_editor", "_data", "_tried", "_kept", "_forget_every", "_closed",
        "_busy",
    )  # fmt: skip

    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        self._draft = new_draft(policy)
        self._scanner = Scanner(self._draft.grammar)
        self._editor: Editor | None = None
        self._data = b""
        # The length of the data when it was last scanned, and when its start was last dropped.
        self._tried = self._kept = 0
        # Tests lower this, so that short texts are forgotten too.
        self._forget_every = _FORGET_EVERY
        self._closed = False
        self._busy = Lock()

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text, its reasoning and its segments."""
        return self._draft.reply([])

    def feed(self, chunk: str | Buffer) -> list[Segment]:
        """Take the next chunk and return the segments that are now certain."""
        data, is_str = utf8_of(chunk), isinstance(chunk, str)
        self._enter()
        try:
            if self._closed:
                raise ValueError("the stream is closed")
            editor = self._editor = self._editor or Editor(self._draft, is_str, streams=True)
            if is_str != editor.offsets.from_str:
                raise TypeError("a stream takes either str or bytes, not both")
            try:
                self._data += data
                return self._read(editor, False) if self._worth_reading() else []
            except BaseException:
                # What was scanned and not yet cut would come out raw.
                abandon(self)
                raise
        finally:
            self._busy.release()

    def close(self) -> list[Segment]:
        """End the message and return what was still held back."""
        return self._end(False)

    def abort(self) -> list[Segment]:
        """End a message that was cut off. Held prose comes out, and half a directive does not."""
        return self._end(True)

    def _end(self, cut_off: bool) -> list[Segment]:
        self._enter()
        try:
            editor, self._editor, self._closed = self._editor, None, True
            self._scanner.cut_off = cut_off
            segments = self._read(editor, True) if editor else []
            self._data = b""
            return segments
        finally:
            self._busy.release()

    def _enter(self) -> None:
        if not self._busy.acquire(blocking=False):
            raise RuntimeError("the stream is in use by another thread")

    def _worth_reading(self) -> bool:
        size = len(self._data)
        waiting = size - self._scanner.position
        return (
            not _LONG_WAIT < waiting <= LIMIT
            or size - self._tried > waiting // 16
            or _MAY_END_A_WAIT.search(self._data, max(self._tried - 1, 0)) is not None
        )

    def _read(self, editor: Editor, final: bool) -> list[Segment]:
        data, scanner = self._data, self._scanner
        whole = final and not scanner.cut_off
        unfinished = None if whole else _UNFINISHED_CHARACTER.search(data, max(len(data) - 3, 0))
        text = Text(data, unfinished.start() if unfinished else len(data), final)
        segments: list[Segment] = []
        is_prose = not (final or self._draft.holds_back()) and scanner.passes_prose(text)
        if is_prose:
            editor.keep(text, text.end)
            segments += editor.cutter.take()
        else:
            scanner.run(text)
            editor.edit(scanner, 0, text, segments)
            editor.settle_doubt(scanner, final, segments)
            scanner.hits.clear()
        if final:
            self._draft.conclude()
        if not final and len(data) - self._kept >= self._forget_every:
            count = scanner.forget(text, editor.done)
            editor.shift(text, count)
            self._data = data[count:]
            self._kept = len(self._data)
        self._tried = len(self._data)
        if is_prose:
            return segments
        return self._draft.release(segments, final, editor.cutter.has_ended_its_word)


def draft_into(reader: Reader, draft: Draft) -> None:
    """Have a new reader write into a turn's draft."""
    reader._draft = draft


def policy_of(reader: Reader) -> Policy:
    return reader._draft.policy


def abandon(reader: Reader) -> None:
    """Close a reader and hand out nothing more, so that a turn still delivers what it held."""
    reader._editor, reader._closed, reader._data = None, True, b""
