"""The tool calls of one message, gathered as the scanner passes over them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from io import StringIO
from itertools import islice

from richscan._core.calls.bare import BareCalls
from richscan._core.calls.gemma_calls import read_gemma
from richscan._core.calls.json_calls import read_json, read_named_json
from richscan._core.calls.python_calls import read_python
from richscan._core.calls.reading import CallMarkup, Reading
from richscan._core.calls.tag_calls import read_tags
from richscan._core.calls.tools import OfferedTools, offered_tools
from richscan._grammar.call_parts import EMPTY_BODY, RESULT, SIGN_OF_A_CALL
from richscan._grammar.compile import markup_of
from richscan._grammar.dialect import Dialect
from richscan._grammar.limits import LOOK_AHEAD, MOST_CALLS, ROOM_FOR_CALLS
from richscan._grammar.rows import CallSyntax
from richscan._model.results import Segment, ToolCall

# Tried in this order. The last two search the whole text, where a value may hold their delimiters.
_READERS = (
    (CallSyntax.JSON, read_json),
    (CallSyntax.GEMMA, read_gemma),
    (CallSyntax.PYTHON, read_python),
    (CallSyntax.NAMED_JSON, read_named_json),
    (CallSyntax.TAGS, read_tags),
)
# So much of a call is kept even when there is no room left, to find its name in.
_ROOM_FOR_A_NAME = 1024
_EMPTY_BODY, _RESULT, _SIGN_OF_A_CALL = map(re.compile, (EMPTY_BODY, RESULT, SIGN_OF_A_CALL))
_WORD_ON_THE_LINE = re.compile(r"(?:<[^<>\n]*+>|[^\w\n])*+\w")


class _OpenCall:
    """The text of a call whose end has not come yet, as far as there is room for it."""

    def __init__(self, syntaxes: CallSyntax, opener: str, start: int, room: int) -> None:
        self.syntaxes, self.body = syntaxes, len(opener)
        self.start = self.end = start
        self.text, self.is_too_long = StringIO(newline=""), False
        self._room = max(room, _ROOM_FOR_A_NAME)

    def add(self, piece: str, end: int) -> None:
        self.is_too_long |= len(piece) > self._room
        if self._room:
            self._room -= self.text.write(piece[: self._room])
        self.end = end


class CallCollector:
    """Takes each call's text in pieces, reads it when it ends, and says which calls may run."""

    def __init__(self, dialect: Dialect, tools: Iterable[object] | None = None) -> None:
        self._rules = markup_of(dialect).rules
        self._tools = OfferedTools() if tools is None else offered_tools(tools)
        self._bare = BareCalls(self._tools) if self._tools else None
        self._open: _OpenCall | None = None
        self._room = ROOM_FOR_CALLS
        # The calls that have delimiters, and where each stands in the caller's text.
        self._calls: list[ToolCall] = []
        self._places: list[tuple[int, int]] = []
        # Those from this index on stand on the current line, where prose may yet follow.
        self._first_on_line = 0
        # Those before this index, and all bare calls, precede a reasoning closer.
        self._before_closer: int | None = None
        # The whitespace since the last call, if that was a stray part which another may continue.
        self._after_a_part: str | None = None
        self._earlier_block_had_a_call = False

    @property
    def wants_text(self) -> bool:
        """Whether the text that comes next matters here, so that a stream must pass it on."""
        follows_a_call = self._first_on_line < len(self._calls) or self._after_a_part is not None
        return follows_a_call or self._open is not None or self.awaits_answer

    @property
    def awaits_answer(self) -> bool:
        """Whether all the visible text so far is a bare call, or may be one."""
        return self._bare is not None and self._bare.is_open

    @property
    def first_place(self) -> tuple[int, int] | None:
        """The start and end of the message's first call; `(0, 0)` if those are not known."""
        if self._earlier_block_had_a_call or (self._bare and self._bare.found):
            return 0, 0
        return self._places[0] if self._places else None

    def calls(self, made_real_call: bool) -> tuple[ToolCall, ...]:
        """The calls that have ended. A call through the API shows that these were not meant."""
        calls = [*self._bare_calls(), *self._calls]
        return tuple(map(_barred, calls) if made_real_call else calls)

    def open(self, rule: int, opener: str, start: int, end: int) -> None:
        """Take an opener, or the fragment of a delimiter that the message's end has cut off."""
        self.close("", end)
        if syntaxes := self._rules[rule].row.calls:
            self._open = _OpenCall(syntaxes, opener, start, self._room)
            self._open.add(opener, end)

    def extend(self, content: str, end: int) -> None:
        if self._open is not None:
            self._open.add(content, end)

    def close(self, closer: str, end: int, is_last: bool = False) -> None:
        """End the open call. It has no `closer` if other markup ends it, or if it `is_last`."""
        call, self._open = self._open, None
        if call is None or len(self._calls) >= MOST_CALLS:
            return
        markup = CallMarkup(call.text.getvalue(), call.body, bool(closer), self._tools)
        self._room -= len(markup.text) + len(closer)
        if call.syntaxes is CallSyntax.PART and self._join_part(markup.text + closer):
            return
        readings = self._read(markup, call.syntaxes, is_last)
        calls = self._calls_of(markup, readings, closer)
        self._calls += [ToolCall(c.name, None, "") for c in calls] if call.is_too_long else calls
        self._places += [(call.start, end if closer else call.end)] * len(calls)
        self._after_a_part = "" if calls and call.syntaxes is CallSyntax.PART else None
        # With no closer, the words after a call are hidden with it.
        if readings and _WORD_ON_THE_LINE.match(markup.text, readings[-1].end):
            self._bar(self._first_on_line)

    def note_text(self, text: str, before_markup: bool) -> None:
        """Take the next text outside markup, as written. Prose on a call's line is quoting it."""
        if self._bare is not None:
            self._bare.note_written(text, before_markup)
        if self._after_a_part is not None:
            is_blank = not text.strip() and len(self._after_a_part + text) <= _ROOM_FOR_A_NAME
            self._after_a_part = self._after_a_part + text if is_blank else None
        line, line_break, _ = text.partition("\n")
        if line.strip():
            self._bar(self._first_on_line)
        if line.strip() or line_break:
            self._first_on_line = len(self._calls)

    def note_reasoning_closer(self) -> None:
        self._bar(self._before_closer or 0)
        self._before_closer = len(self._calls)

    def held(self) -> list[Segment]:
        """The visible text that waits here because it may be a bare call."""
        return self._bare.held() if self._bare else []

    def retract(self) -> None:
        """All before the last reasoning closer was reasoning."""
        count, self._before_closer = self._before_closer or 0, None
        del self._calls[:count], self._places[:count]
        self._first_on_line = max(self._first_on_line - count, 0)
        self._room = ROOM_FOR_CALLS - sum(len(call.text) for call in self._calls)
        self._after_a_part, self._earlier_block_had_a_call = None, False
        self._bare = BareCalls(self._tools) if self._tools else None

    def without_bare_calls(self, segments: list[Segment], final: bool) -> list[Segment]:
        return self._bare.sift(segments, final) if self._bare else segments

    def start_block(self) -> None:
        """A turn's block has been handed its calls. A call that is open goes on in a new line."""
        self._earlier_block_had_a_call = self.first_place is not None
        self._calls, self._places, self._first_on_line = [], [], 0
        self._before_closer = self._after_a_part = None
        self._bare = BareCalls(self._tools) if self.awaits_answer else None
        self.extend("\n", 0)

    def _join_part(self, text: str) -> bool:
        """Stray parts with only whitespace between them are what is left of a single call."""
        if self._after_a_part is None or not 0 < len(self._calls[-1].text) < LOOK_AHEAD:
            return False
        text = self._calls[-1].text + self._after_a_part + text
        self._calls[-1] = ToolCall(None, None, text if self._room >= 0 else "")
        self._after_a_part = ""
        return True

    def _read(self, markup: CallMarkup, syntaxes: CallSyntax, is_last: bool) -> list[Reading]:
        """A call that no reader understands has no name. A result or an empty element is none."""
        if _RESULT.match(markup.text):
            return []
        for syntax, read in _READERS:
            found = read(markup) if syntax in syntaxes else ()
            if readings := list(islice(found, MOST_CALLS - len(self._calls))):
                return readings
        is_cut_off = is_last and _SIGN_OF_A_CALL.match(markup.text, 0, markup.body)
        is_empty = not is_cut_off and _EMPTY_BODY.fullmatch(markup.text, markup.body)
        return [] if is_empty else [Reading(None, None, 0, len(markup.text))]

    def _calls_of(self, markup: CallMarkup, readings: list[Reading], closer: str) -> list[ToolCall]:
        """An element's only call has the element's delimiters in its text."""
        return [
            ToolCall(
                name,
                arguments,
                markup.text + closer if len(readings) == 1 else markup.text[start:end],
                arguments is not None and name in self._tools,
            )
            for name, arguments, start, end, _ in readings
        ]

    def _bare_calls(self) -> list[ToolCall]:
        calls: list[ToolCall] = []
        for markup, readings, is_quoted in self._bare.found if self._bare else ():
            found = self._calls_of(markup, readings, "")
            calls += map(_barred, found) if is_quoted or self._before_closer is not None else found
        return calls

    def _bar(self, first: int) -> None:
        self._calls[first:] = map(_barred, self._calls[first:])


def _barred(call: ToolCall) -> ToolCall:
    return replace(call, may_run=False) if call.may_run else call
