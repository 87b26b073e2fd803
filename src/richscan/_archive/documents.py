"""A JSON document: one object, or a list that is read item by item, indented or not."""

from __future__ import annotations

import re
from collections.abc import Iterator

from richscan._archive.entries import Entry, LongEntry, count_characters
from richscan._archive.lines import Found, unknown_shape
from richscan._archive.results import BadInput
from richscan._archive.shapes import Transcript
from richscan._archive.window import MAX_ENTRY, Window, too_long
from richscan._backend import core

_TOKEN = re.compile(rb"[^ \t\r\n]")
# Inside a list: what may come next, and what that leads to. Outside one, the state is `top`.
_PUNCTUATION = {
    ("top", ord("[")): "first",
    ("first", ord("]")): "top",
    ("after", ord("]")): "top",
    ("after", ord(",")): "next",
}


def read_document(window: Window, transcript: Transcript) -> Iterator[list[Found]]:
    strange = False
    for entry in _values(window):
        if isinstance(entry, Entry):
            try:
                yield [*transcript.read(entry)]
                strange = True
            except BadInput as error:
                message = f"In the value that starts here: {error.message}"
                yield [BadInput(error.reason, message, entry.line)]
        else:
            yield [entry] if entry else []
    if strange and not transcript.known:
        yield [unknown_shape()]


class _Cursor:
    """A position in the window, with its line and the characters before it on that line."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.position = window.after_bom()
        self.line = 1
        self.column = 0

    def move_to(self, position: int) -> None:
        data = self.window.data
        if newline := data.rfind(b"\n", self.position, position) + 1:
            self.line += data.count(b"\n", self.position, position)
            self.position, self.column = newline, 0
        self.column += count_characters(data[self.position : position])
        self.position = position


def _values(window: Window) -> Iterator[Entry | BadInput | None]:
    cursor, state = _Cursor(window), "top"
    while True:
        data, filled = window.data, window.filled
        token = _TOKEN.search(data, cursor.position, filled)
        cursor.move_to(start := token.start() if token else filled)
        if token:
            if following := _PUNCTUATION.get((state, data[start])):
                state = following
                cursor.move_to(start + 1)
                continue
            if data[start] in b",:]}" or (state == "top" and data[start] != ord("{")):
                found = "a trailing comma" if state == "next" and data[start] == ord("]") else ""
                found = found or ascii(chr(data[start]))
                message = f"Expected a JSON object at column {cursor.column + 1}, found {found}."
                yield BadInput("invalid_json", message, cursor.line)
                # With the nesting in doubt, only an object can be trusted to start a value.
                resume = data.find(b"{", start, filled)
                if resume < 0 or state == "top":
                    return
                state = "next"
                cursor.move_to(resume)
                continue
            end = core.value_end(data, start, filled)
            if (filled if end < 0 else end) - start > MAX_ENTRY:
                yield too_long("The JSON value", cursor.line)
                return
            if 0 <= end < filled or (end == filled and window.ended):
                if state == "after":
                    yield BadInput("invalid_json", "A comma is missing.", cursor.line)
                yield LongEntry(data[start:end], cursor.line, window.offset + start, cursor.column)
                state = "top" if state == "top" else "after"
                cursor.move_to(end)
                continue
        if window.ended:
            if (token or state != "top") and window.failure is None:
                yield BadInput("cut_off", "The JSON from here on is never closed.", cursor.line)
            return
        window.advance(cursor.position)
        cursor.position = 0
        yield None
