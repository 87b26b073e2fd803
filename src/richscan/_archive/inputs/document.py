"""A JSON document: one object, or a list that is read item by item, indented or not."""

import re
from collections.abc import Iterator

import richscan._core.program as _program
from richscan._archive.inputs.window import STEP, Window, too_long
from richscan._archive.problems import BadInput
from richscan._core.backend import core
from richscan._model.statuses import ProblemReason

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_TOKEN = re.compile(rb"[^ \t\r\n]")
# Inside a list: what may come next, and what that leads to. Outside one, the state is `top`.
_PUNCTUATION = {
    ("top", ord("[")): "first",
    ("first", ord("]")): "top",
    ("after", ord("]")): "top",
    ("after", ord(",")): "next",
}


def count_characters(utf8: bytes | bytearray) -> int:
    return len(utf8.translate(None, _CONTINUATIONS))


class WindowPosition:
    """A position in the window, with its line and the characters before it on that line."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.position = 0 if window.offset else window.after_bom()
        self.line = 1
        self.column = window.column

    def move_to(self, position: int) -> None:
        data = self.window.data
        if newline := data.rfind(b"\n", self.position, position) + 1:
            self.line += data.count(b"\n", self.position, position)
            self.position, self.column = newline, 0
        for at in range(self.position, position, STEP):
            self.column += count_characters(data[at : min(at + STEP, position)])
        self.position = position


def read_document(window: Window, extractor: core.Extractor) -> Iterator[BadInput | None]:
    place, state = WindowPosition(window), "top"
    # A value is measured from its start after each step, so the steps must grow with it.
    window.live = False
    while True:
        data, filled = window.data, window.filled
        token = _TOKEN.search(data, place.position, filled)
        place.move_to(start := token.start() if token else filled)
        if token:
            if following := _PUNCTUATION.get((state, data[start])):
                state = following
                place.move_to(start + 1)
                continue
            if data[start] in b",:]}" or (state == "top" and data[start] != ord("{")):
                found = "a trailing comma" if state == "next" and data[start] == ord("]") else ""
                found = found or ascii(chr(data[start]))
                message = f"Expected a JSON object at column {place.column + 1}, found {found}."
                yield BadInput(ProblemReason.INVALID_JSON, message, place.line)
                # With the nesting in doubt, only an object can be trusted to start a value.
                resume = data.find(b"{", start, filled)
                if resume < 0 or state == "top":
                    return
                state = "next"
                place.move_to(resume)
                continue
            end = core.value_end(data, start, filled)
            if (filled if end < 0 else end) - start > _program.MAX_ENTRY:
                yield too_long("The JSON value", place.line)
                return
            if 0 <= end < filled or (end == filled and window.ended):
                if state == "after":
                    yield BadInput(ProblemReason.INVALID_JSON, "A comma is missing.", place.line)
                extractor.value(data, start, end, place.line, window.offset)
                yield None
                state = "top" if state == "top" else "after"
                place.move_to(end)
                continue
        if window.ended:
            if (token or state != "top") and window.failure is None:
                yield BadInput(
                    ProblemReason.CUT_OFF, "The JSON from here on is never closed.", place.line
                )
            return
        window.advance(place.position)
        place.position, window.column = 0, place.column
        yield None
