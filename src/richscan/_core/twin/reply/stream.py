"""A message that arrives in pieces. What is not yet decided is kept as UTF-8."""

import re
from collections.abc import Iterable
from threading import Lock

from richscan._core.draft import Draft, drop_last_break
from richscan._core.twin.reply.editor import Editor
from richscan._core.twin.reply.reader import finished_end, new_draft
from richscan._core.twin.scan.hits import Found, Hit
from richscan._core.twin.scan.scanner import Scanner
from richscan._core.twin.scan.text import LIMIT, Text, decode, utf8_of
from richscan._model.arguments import count
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Segment
from richscan._policy.paths import has_scheme
from richscan._policy.policy import DEFAULT_POLICY, Policy

# A stream drops what it has read each time it has grown by this much.
_FORGET_EVERY = 384
# Past this size, an unfinished directive is not read again for every small chunk.
_LONG_WAIT = 1024

_MAY_END_A_WAIT = re.compile(rb"[\n\])`>]")


class Reader:
    """Reads a message in chunks."""

    __slots__ = (
        "_draft", "_scanner", "_editor", "_data", "_tried", "_kept", "_forget_every", "_closed",
        "_busy", "_added_break", "_pauses", "_paused",
    )  # fmt: skip

    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        *,
        hold: int = 0,
        tools: Iterable[object] | None = None,
    ) -> None:
        self._draft = new_draft(policy)
        self._draft.hold = count("hold", hold)
        if tools is not None:
            self._draft.offer(tools)
        self._scanner = Scanner(self._draft.grammar)
        self._editor: Editor | None = None
        self._data = b""
        # The length of the data when it was last scanned, and when its start was last dropped.
        self._tried = self._kept = 0
        # The length of the data after the line break that `boundary` last added.
        self._added_break = 0
        # It stops between scanning and judging where it would check a file, with this still to do.
        self._pauses = False
        self._paused: tuple[Editor, Text] | None = None
        # Tests lower this, so that short texts are forgotten too.
        self._forget_every = _FORGET_EVERY
        self._closed = False
        self._busy = Lock()

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text, its reasoning and its segments."""
        return self._draft.reply([])

    @property
    def cut_off(self) -> bool:
        """Whether the stream was ended by `abort`."""
        return self._scanner.cut_off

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

    def boundary(self) -> list[Segment]:
        """End the line, where something other than text came. It shows only if text follows."""
        if self._editor is None or self._data[-1:] in (b"", b"\n"):
            return []
        segments = self.feed("\n" if self._editor.offsets.from_str else b"\n")
        self._added_break = len(self._data)
        return segments

    def close(self) -> list[Segment]:
        """End the message and return what was still held back."""
        return self._end(False)

    def abort(self) -> list[Segment]:
        """End a message that was cut off. Held prose comes out, and half a directive does not."""
        return self._end(True)

    def _end(self, cut_off: bool) -> list[Segment]:
        self._enter()
        try:
            self._scanner.cut_off |= cut_off and not self._closed
            editor, self._editor, self._closed = self._editor, None, True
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
        text = Text(data, len(data) if final and not scanner.cut_off else finished_end(data), final)
        if not (final or self._draft.holds_back()) and scanner.passes_prose(text):
            editor.keep(text, text.end)
            self._end_chunk(editor, text)
            return [*editor.cutter.take()]
        scanner.run(text)
        if self._pauses and self._meets_a_file():
            self._paused = editor, text
            return []
        return self._hand_out(editor, text)

    def _meets_a_file(self) -> bool:
        kinds = (Found.MEDIA, Found.IMAGE) if self._draft.policy.local_images else (Found.MEDIA,)
        return any(
            not has_scheme(decode(self._data[hit.value_start : hit.value_end], False))
            for hit in self._scanner.hits
            if hit.kind in kinds
        )

    def _hand_out(self, editor: Editor, text: Text) -> list[Segment]:
        segments: list[Segment] = []
        editor.edit(self._scanner, 0, text, segments)
        if text.final and 0 < self._added_break == len(text.data):
            drop_last_break(segments)
        editor.settle_doubt(self._scanner, text.final, segments)
        self._scanner.hits.clear()
        if not (self._scanner.may_close_alone or self._scanner.closed_alone):
            self._draft.hold = 0
        if self.cut_off:
            self._draft.note_cut()
        if text.final:
            self._draft.conclude()
        else:
            self._end_chunk(editor, text)
        return self._draft.release(segments, text.final, editor.cutter.has_ended_its_word)

    def _end_chunk(self, editor: Editor, text: Text) -> None:
        if len(self._data) - self._kept >= self._forget_every:
            forgotten = self._scanner.forget(text, editor.done)
            editor.shift(text, forgotten)
            self._data = self._data[forgotten:]
            self._added_break -= forgotten
            self._kept = len(self._data)
        self._tried = len(self._data)


def draft_into(reader: Reader, draft: Draft) -> None:
    """Have a new reader write into a turn's draft."""
    draft.hold, reader._draft = reader._draft.hold, draft


def _end_hold(reader: Reader) -> list[Segment]:
    reader._draft.hold = 0
    if reader._closed:
        return []
    return reader.feed("" if reader._editor is None or reader._editor.offsets.from_str else b"")


def note_reasoning(reader: Reader) -> list[Segment]:
    """The API has sent reasoning apart from the text, so no lone closer is to be expected."""
    reader._draft.reasoned_apart = True
    return _end_hold(reader)


def note_call(reader: Reader) -> list[Segment]:
    """The model calls a tool. That ends a hold, and shows that a lone closer ended reasoning."""
    reader._draft.made_call = True
    segments, scanner = [], reader._scanner
    if reader._editor is not None and scanner.closed_alone:
        scanner.closed_alone = False
        scanner.hits.append(Hit(Found.RETRACTION, scanner.opening, scanner.opening))
        text = Text(reader._data, finished_end(reader._data), False)
        segments = reader._hand_out(reader._editor, text)
    return segments + _end_hold(reader)


def pause_at_files(reader: Reader) -> None:
    """From now on, a call that would check a file hands out nothing; `resume` must come next."""
    reader._pauses = reader._draft.policy.files is not None


def is_paused(reader: Reader) -> bool:
    return reader._paused is not None


def resume(reader: Reader) -> list[Segment]:
    reader._enter()
    try:
        paused, reader._paused = reader._paused, None
        return reader._hand_out(*paused) if paused else []
    except BaseException:
        abandon(reader)
        raise
    finally:
        reader._busy.release()


def abandon(reader: Reader) -> None:
    """Close a reader and hand out nothing more, so that a turn still delivers what it held."""
    reader._editor, reader._closed, reader._data = None, True, b""
    reader._paused = None
