"""Calls with no delimiters: JSON, JSON in a fence, a Python list, or Gemma's `call:NAME{…}`.

An answer can look the same. So a bare call counts only at the start of the visible text, and only
if it names an offered tool. That start is held here until it is known to be one or the other.
"""

import re
from io import StringIO
from typing import NamedTuple

from richscan._core.calls.gemma_calls import read_gemma
from richscan._core.calls.json_calls import read_json
from richscan._core.calls.python_calls import read_python
from richscan._core.calls.reading import CallMarkup, Reading
from richscan._core.calls.tools import OfferedTools
from richscan._core.calls.values import end_of_brackets
from richscan._grammar.call_parts import ARGUMENT_KEYS, NAME_KEYS
from richscan._grammar.limits import MOST_CALLS, ROOM_FOR_CALLS
from richscan._model.results import Hidden, Segment

# So many characters show whether a text starts as a call does.
_HEAD = 512
_FENCE = "```"
_OPENING = re.compile(r"\ufeff?\s{0,64}+(?P<fence>```(?:json)?\s*+)?")
_CLOSING_FENCE = re.compile(r"\n[ \t]{0,3}```")
_AFTER_A_CALL = re.compile(r"[\s;]*+")
_ONLY_PUNCTUATION = re.compile(r"[\s\[\],;`]*+")
_MAY_END_A_CALL = re.compile(r"[}\]`]")
_EAGER_TRIES = 256
# An object that starts so may name its tool further on.
_NAMED_LATER = (*(f'{{"{key}":' for key in (*ARGUMENT_KEYS, "function")), '{"type":"function"')


class BareCall(NamedTuple):
    markup: CallMarkup
    readings: list[Reading]
    # Prose follows on its line.
    is_quoted: bool


class BareCalls:
    """Takes the bare calls out of a message's segments, and puts `Hidden` ones in their place."""

    def __init__(self, tools: OfferedTools) -> None:
        self._tools = tools
        self.found: list[BareCall] = []
        # No text has proved to be the answer yet.
        self.is_open = True
        self._held = StringIO(newline="")
        # The length of what is held when it was last read.
        self._tried = 0
        self._eager_tries = _EAGER_TRIES
        # The calls from this index on stand on the current line.
        self._first_on_line = 0
        # The visible text before the first directive or markup that followed any, as written.
        self._written = StringIO(newline="")
        self._was_cut = False

    def note_written(self, text: str, before_markup: bool) -> None:
        """A tag that the scanner takes out of a call's string must not change the arguments."""
        if self.is_open and not self._was_cut:
            self._written.write((text if self._written.tell() else text.lstrip())[:ROOM_FOR_CALLS])
            self._was_cut = before_markup and self._written.tell() > 0

    def sift(self, segments: list[Segment], final: bool) -> list[Segment]:
        """The segments that may go on. With `final`, nothing is held any longer."""
        passed: list[Segment] = []
        for segment in segments:
            if self.is_open and type(segment) is str:
                self._held.write(segment)
                if self._is_worth_reading(segment):
                    self._read(passed, False)
                continue
            if self.is_open and type(segment) is Hidden:
                self._read(passed, True)
            passed.append(segment)
        if self.is_open and final:
            self._read(passed, True)
        return passed

    def held(self) -> list[Segment]:
        return [text] if (text := self._held.getvalue()) else []

    def _is_worth_reading(self, piece: str) -> bool:
        """A long call is not read again for each small piece, which would take quadratic time."""
        size = self._held.tell()
        if self._tried <= _HEAD or size > min(self._tried * 5 // 4, ROOM_FOR_CALLS):
            return True
        may_end = _MAY_END_A_CALL.search(piece) is not None
        self._eager_tries -= may_end
        return may_end and self._eager_tries >= 0

    def _read(self, passed: list[Segment], final: bool) -> None:
        text, start = self._held.getvalue(), 0
        while self.is_open:
            if self.found:
                gap = _AFTER_A_CALL.match(text, start)[0]  # type: ignore[index]
                start += len(gap)
                self._first_on_line = len(self.found) if "\n" in gap else self._first_on_line
            end = self._end_of_call(text, start, final) if start < len(text) else None
            if end is None:
                break
            if end > start and self._take(text[start:end]):
                passed.append(Hidden("tool_call", text[start:end], False))
                start = end
            else:
                passed.append(text[start:])
                on_line = slice(self._first_on_line, None)
                self.found[on_line] = [c._replace(is_quoted=True) for c in self.found[on_line]]
                self.is_open, start = text.isspace() and final, len(text)
        if start:
            self._held = StringIO(newline="")
            self._held.write(text[start:])
        self._tried = len(text) - start

    def _end_of_call(self, text: str, start: int, final: bool) -> int | None:
        """The end of what may be a call; `start` if there is none; `None` if it takes more text."""
        head = text[start : start + _HEAD]
        starts_as_a_call = self._starts_as_a_call(head)
        if starts_as_a_call is None and not final and len(head) < _HEAD:
            return None
        if not starts_as_a_call or len(self.found) >= MOST_CALLS:
            return start
        opening = _OPENING.match(head)
        assert opening is not None  # All of the pattern is optional.
        if opening["fence"]:
            fence = _CLOSING_FENCE.search(text, start + opening.end())
            end = fence.end() if fence else None
        else:
            end = end_of_brackets(text, start + opening.end())
        if (end or len(text)) - start > ROOM_FOR_CALLS:
            return start
        return end or (len(text) if final else None)

    def _starts_as_a_call(self, head: str) -> bool | None:
        """`None` if the head is too short to tell."""
        opening = _OPENING.match(head)
        assert opening is not None
        rest = head[opening.end() :]
        if rest.startswith("c") and not opening["fence"]:
            return _starts_with_one(rest, tuple(f"call:{name}{{" for name in self._tools))
        if not rest.startswith(("{", "[")):
            return None if f"{_FENCE}json".startswith(head.lstrip("\ufeff").strip()) else False
        rest = "".join(rest.split()).replace("'", '"')
        if rest.startswith(("{", "[{")):
            rest = rest.removeprefix("[")
            named = (f'{{"{key}":"{name}"' for key in NAME_KEYS for name in self._tools)
            starts = (*_NAMED_LATER, *named)
        else:
            starts = ("[{",) if opening["fence"] else tuple(f"[{name}(" for name in self._tools)
        return _starts_with_one(rest, starts)

    def _take(self, text: str) -> bool:
        """Note the calls in a text, if it has calls of offered tools and nothing else."""
        markup = CallMarkup(text, text.startswith("\ufeff"), False, self._tools)
        readings = list(read_gemma(markup)) or list(read_json(markup)) or list(read_python(markup))
        if not (readings and _ONLY_PUNCTUATION.fullmatch(text, readings[-1].end)):
            return False
        if any(reading.may_be_data or reading.name not in self._tools for reading in readings):
            return False
        if self._was_cut and text.strip() not in self._written.getvalue():
            readings = [reading._replace(arguments=None) for reading in readings]
        self.found.append(BareCall(markup, readings, False))
        return True


def _starts_with_one(head: str, starts: tuple[str, ...]) -> bool | None:
    """`None` if the head is too short to tell."""
    if head.startswith(starts):
        return True
    return None if any(start.startswith(head) for start in starts) else False
