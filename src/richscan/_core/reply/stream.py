"""A message that arrives in chunks.

Each chunk is added to the input, which is kept as UTF-8 whatever the chunks are. The scanner goes
on from where it stopped, and the editor hands out what has become certain. From time to time the
stream forgets the input that no decision needs any more, so its memory stays bounded.
"""

import sys
from collections.abc import Iterable

from richscan._core.draft import Draft, drop_last_break
from richscan._core.primitives.objects import (
    Guard,
    enter,
    leave,
    only_segment,
    release_view,
    substring,
    view_of,
)
from richscan._core.primitives.policies import grammar_for_parse
from richscan._core.primitives.store import (
    Store,
    drop_start,
    is_broken,
    open_store,
    release_store,
    shrink,
    size_of,
    write_as_utf8,
)
from richscan._core.primitives.text import Cursor, Text, all_but, skip_all, unit
from richscan._core.reply.cutter import (
    add_text,
    has_ended_its_word,
    lets_pass,
    pass_on,
    take_string,
)
from richscan._core.reply.directives import run_scanner
from richscan._core.reply.editor import Editor, caller_index, edit_hits, edit_rest
from richscan._core.reply.reader import finished_end, opens_with_speech
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.hits import Found
from richscan._core.scan.scanner import next_trigger
from richscan._core.scan.state import certain_end, close_scanner, forget, is_in_prose, new_scanner
from richscan._grammar.limits import LONG_SCAN, LOOK_AHEAD
from richscan._model.arguments import count
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Segment
from richscan._policy.paths import has_scheme
from richscan._policy.policy import DEFAULT_POLICY, Policy

# A stream forgets what it has read each time its input has grown by this much.
_FORGET_EVERY = 1024
# Past this size, an unfinished directive is not read again for every small chunk.
_LONG_WAIT = 1024
_ENDS_NO_WAIT = all_but(b"\n])`>")


class Reader:
    """Reads a message in chunks."""

    __slots__ = (
        "_policy", "_grammar", "_draft", "_scanner", "_editor", "_input", "_guard", "_started",
        "_closed", "_failed", "_needs_draft", "_pauses", "_paused", "_tried", "_kept",
        "_added_break", "_flows", "_forget_every",
    )  # fmt: skip

    def __init__(
        self,
        policy: Policy = DEFAULT_POLICY,
        *,
        hold: int = 0,
        tools: Iterable[object] | None = None,
    ) -> None:
        self._grammar = grammar_for_parse(policy)
        self._policy = policy
        # It is made on first use, since most replies have nothing to judge.
        self._draft: Draft | None = None
        self._scanner = new_scanner(self._grammar.rules)
        self._editor = Editor(True)
        self._input = Store()
        self._guard = Guard()
        self._started = self._closed = False
        # Reading has raised. What was scanned and not yet cut would come out raw, so nothing does.
        self._failed = False
        # The next chunk has to go through the draft, whatever it holds.
        self._needs_draft = False
        # All so far has left as visible text, so a chunk without a trigger can simply follow it.
        self._flows = False
        # It stops between scanning and judging where it would check a file; it has so stopped.
        self._pauses = self._paused = False
        # The input's size when it was last scanned, and when its start was last dropped.
        self._tried = self._kept = 0
        # The input's size after the line break that `boundary` last added.
        self._added_break = 0
        self._forget_every = _FORGET_EVERY
        if type(hold) is not int or hold:
            self._drafted().hold = min(count("hold", hold), sys.maxsize)
        if tools is not None:
            self._drafted().offer(tools)
            begin_doubt(self._scanner)

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text, its reasoning and its segments."""
        return self._drafted().reply([])

    @property
    def cut_off(self) -> bool:
        """Whether the stream was ended by `abort`."""
        return self._scanner.cut_off

    def feed(self, chunk: str | Buffer) -> list[Segment]:
        """Take the next piece of text, and return the segments that are now certain.

        Args:
            chunk: It may be cut anywhere. A stream's chunks are all `str` or all UTF-8.
        """
        view = view_of(chunk)
        try:
            return self._feed(view.text, chunk)
        finally:
            release_view(view)

    def boundary(self) -> list[Segment]:
        """End the line, where something other than text came. It shows only if text follows."""
        if not self._is_open() or not size_of(self._input):
            return []
        if unit(self._input.text, size_of(self._input) - 1) == "\n":
            return []
        segments = self._feed_own("\n")
        self._added_break = size_of(self._input)
        return segments

    def close(self) -> list[Segment]:
        """End the message and return what was still held back."""
        return self._end(False)

    def abort(self) -> list[Segment]:
        """End a message that was cut off. Held prose comes out, and half a directive does not."""
        return self._end(True)

    def _feed(self, text: Text, chunk: object) -> list[Segment]:
        """`text` views the chunk. If `chunk` is that text as a `str`, it may be handed back."""
        enter(self._guard)
        try:
            self._accept(text.from_str)
            start, self._failed = size_of(self._input), True
            write_as_utf8(self._input, text)
            if self._flows and self._only_goes_on(start):
                segments = self._pass_prose(chunk)
            else:
                segments = self._read(False) if self._is_worth_reading() else []
            self._failed = False
            return segments
        finally:
            leave(self._guard)

    def _feed_own(self, string: str) -> list[Segment]:
        """Feed a text of our own, in the type of the caller's chunks."""
        text = view_of(string).text
        text.from_str = not self._started or self._input.text.from_str
        return self._feed(text, None)

    def _end(self, cut_off: bool) -> list[Segment]:
        enter(self._guard)
        try:
            self._scanner.cut_off |= cut_off and not self._closed
            return self._read(True) if self._is_open() else []
        finally:
            self._closed = True
            if not self._paused:
                self._release_memory()
            leave(self._guard)

    def _is_open(self) -> bool:
        return self._started and not (self._closed or self._failed)

    def _drafted(self) -> Draft:
        if self._draft is None:
            self._draft = Draft(self._policy, self._grammar)
            self._draft.gated &= self._needs_draft or not self._started
        return self._draft

    def _accept(self, is_str: bool) -> None:
        if self._closed or self._failed:
            raise ValueError("the stream is closed")
        if not self._started:
            self._started = True
            open_store(self._input, is_str)
            open_store(self._editor.cutter.output, is_str)
            self._needs_draft = self._scanner.rules.has_silence or self._draft is not None
        elif is_str != self._input.text.from_str:
            raise TypeError("a stream takes either str or bytes, not both")

    def _is_worth_reading(self) -> bool:
        text = self._input.text
        waiting = text.end - self._scanner.position
        if not _LONG_WAIT < waiting <= LOOK_AHEAD or text.end - self._tried > waiting // 16:
            return True
        return skip_all(Cursor(text, text.end), max(self._tried - 1, 0), _ENDS_NO_WAIT) < text.end

    def _show_input(self, final: bool) -> None:
        """Set the input's text to what the scanner may read of it."""
        text = self._input.text
        text.end, text.final = size_of(self._input), final
        if self._scanner.cut_off or not final:
            text.end = finished_end(text)

    def _read(self, final: bool) -> list[Segment]:
        if is_broken(self._input):
            raise MemoryError
        self._show_input(final)
        self._flows = False
        run_scanner(self._scanner, self._input.text)
        if self._pauses and self._meets_a_file():
            self._paused = True
            return []
        return self._hand_out()

    def _only_goes_on(self, start: int) -> bool:
        """Whether the chunk at `start` has nothing to decide or to wait for, as most have not."""
        text, scanner = self._input.text, self._scanner
        if not 0 < text.end - start < LONG_SCAN or finished_end(text) < text.end:
            return False
        scanner.position = next_trigger(scanner.rules, text, scanner.floor, start)
        return scanner.position == text.end == certain_end(scanner, text)

    def _pass_prose(self, chunk: object) -> list[Segment]:
        text, cutter, start = self._input.text, self._editor.cutter, self._editor.done
        if type(chunk) is str and lets_pass(cutter, text, start):
            string = pass_on(cutter, chunk, unit(text, text.end - 1) == " ")
        else:
            add_text(cutter, text, start, text.end)
            string = take_string(cutter)
        if is_broken(cutter.output):
            raise MemoryError
        self._editor.done = text.end
        self._end_chunk()
        return only_segment(string) if string else []

    def _meets_a_file(self) -> bool:
        for hit in self._scanner.hits:
            is_image = hit.kind == Found.IMAGE and bool(self._policy.local_images)
            if hit.kind != Found.MEDIA and not is_image:
                continue
            if not has_scheme(substring(self._input.text, hit.value_start, hit.value_end)):
                return True
        return False

    def _hand_out(self) -> list[Segment]:
        text, scanner, editor = self._input.text, self._scanner, self._editor
        segments: list[Segment] = []
        if scanner.hits:
            edit_hits(editor, scanner, 0, text, self._drafted(), segments)
            scanner.hits.clear()
        edit_rest(editor, scanner, text, self._draft, segments)
        if self._draft is None and self._needs_draft:
            self._needs_draft = not opens_with_speech(scanner.rules, segments)
        if text.final and 0 < self._added_break == size_of(self._input):
            drop_last_break(segments)
        if self._draft is not None or self._needs_draft:
            segments = self._release(self._drafted(), segments)
        is_all_out = editor.done == size_of(self._input) and not self._needs_draft
        self._flows = is_all_out and is_in_prose(scanner)
        if not text.final:
            self._end_chunk()
        return segments

    def _release(self, draft: Draft, segments: list[Segment]) -> list[Segment]:
        """Of the segments that are certain, those that the draft lets leave."""
        scanner, final = self._scanner, self._input.text.final
        if final and draft.doubted is not None:
            draft.end_doubt(scanner.closed_alone, segments)
        if not (scanner.may_close_alone or scanner.closed_alone):
            draft.hold = 0
        if scanner.cut_off:
            draft.note_cut()
        if final:
            draft.conclude()
        segments = draft.release(segments, final, has_ended_its_word(self._editor.cutter))
        self._needs_draft = draft.holds_back()
        return segments

    def _end_chunk(self) -> None:
        if size_of(self._input) - self._kept >= self._forget_every:
            self._forget()
        self._tried = size_of(self._input)

    def _forget(self) -> None:
        text, editor = self._input.text, self._editor
        dropped = forget(self._scanner, text, editor.done)
        caller_index(editor, text, editor.done)
        editor.counted -= dropped
        editor.done -= dropped
        self._added_break -= dropped
        drop_start(self._input, dropped)
        shrink(self._input)
        shrink(editor.cutter.output)
        self._kept = size_of(self._input)

    def _release_memory(self) -> None:
        if self._started:
            close_scanner(self._scanner)
            release_store(self._editor.cutter.output)
            release_store(self._input)
