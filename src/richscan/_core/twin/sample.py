"""Finds the text in a server-sent event without decoding the event.

The events of one stream are nearly all alike. One of them, the sample, has been decoded and found
to say nothing but its text. An event that differs from the sample only in that text says nothing
else either, so its bytes can be passed on.
"""

import json
import re
from collections.abc import Iterable

_STRING = re.compile(rb'"(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


class SampleKeys:
    """The keys whose values matter to the caller. The extension lets all others differ."""

    def __init__(self, keys: Iterable[str]) -> None:
        self.before_a_string = {key: re.compile(b'"%s": ?(?=")' % key.encode()) for key in keys}


class EventSample:
    """`written` is a whole event. Its JSON is one line from `start` on, with a text at `path`."""

    __slots__ = ("_head", "_tail", "_start", "end")

    def __init__(self, keys: SampleKeys, path: tuple[str, ...], written: bytes, start: int) -> None:
        self._head = self._tail = b""
        # Where the last event starts and ends in its data.
        self._start = self.end = 0
        found = list(keys.before_a_string[path[-1]].finditer(written, start))
        # A second key of that name, however it is spelled, might be the one that counts.
        if len(found) == 1 and (text := _STRING.match(written, found[0].end())):
            head, tail = written[: text.start()], written[text.end() :]
            others = head + tail
            if others.count(b'"%s"' % path[-1].encode()) == 1 and b"\\u" not in others:
                self._head, self._tail = head, tail

    def text_of(self, data: bytes, start: int, /) -> str | None:
        """The text of the event at `start`, or `None` if that has to be decoded."""
        if not (self._head and data.startswith(self._head, start)):
            return None
        text = _STRING.match(data, start + len(self._head))
        if text is None or not data.startswith(self._tail, text.end()):
            return None
        self._start, self.end = start, text.end() + len(self._tail)
        quoted = text[0].decode(errors="replace")
        return str(json.loads(quoted)) if "\\" in quoted else quoted[1:-1]

    def with_text(self, data: bytes, text: str | None, /) -> bytes:
        """The last event that `text_of` read: with another `text`, or as it is."""
        if text is None:
            return data[self._start : self.end]
        return self._head + json.dumps(text).encode() + self._tail
