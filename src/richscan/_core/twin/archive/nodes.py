"""JSON values with their places. The bytes are read as Latin-1, so an index is a byte's offset."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from richscan._core.program import FALSE, LIST, MISSING, NULL, NUMBER, OBJECT, STRING, TRUE, Path

Raw = bytes | bytearray

# No number is ever used as one, and `int` refuses a very long one.
_decode = json.JSONDecoder(parse_int=len).raw_decode
_TYPES = {"n": NULL, "f": FALSE, "t": TRUE, '"': STRING, "[": LIST, "{": OBJECT}
_NOT_SPACE = re.compile(r"[^ \t\r\n]|\Z")
_NEXT_VALUE = re.compile(r"[^,: \t\r\n]")
# Each of these stands for one character.
_ESCAPE = re.compile(rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_WHOLE_STRING = re.compile(_STRING, re.DOTALL)
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%b)*+[\[\]{}]' % _STRING, re.DOTALL)
_SCALAR = re.compile(rb"[^,:\]} \t\r\n]*+")


class Node:
    """The valid value at `text[start:end]`."""

    __slots__ = ("text", "start", "end", "type", "_members")

    def __init__(self, text: str, start: int) -> None:
        """Raises `json.JSONDecodeError` or `RecursionError`."""
        self.text = text
        self.start = start
        self.end = _decode(text, start)[1]
        self.type = _TYPES.get(text[start], NUMBER)
        self._members: dict[bytes, Node] | None = None

    def children(self) -> Iterator[Node]:
        """A list's items, or an object's keys and values in turn."""
        position = self.start + 1
        while token := _NEXT_VALUE.search(self.text, position, self.end - 1):
            child = Node(self.text, token.start())
            position = child.end
            yield child

    def member(self, key: bytes) -> Node | None:
        if self._members is None:
            children = self.children() if self.type == OBJECT else iter(())
            self._members = {name.string(): next(children) for name in children}
        return self._members.get(key)

    def follow(self, path: Path) -> Node | None:
        node: Node | None = self
        for key in path:
            node = node and node.member(key)
        return node

    def written(self) -> bytes:
        return self.text[self.start : self.end].encode("latin-1")

    def string(self) -> bytes:
        """As UTF-8, in which a lone surrogate takes three bytes and an invalid byte stays."""
        return _ESCAPE.sub(_unescape, self.written()[1:-1])


def type_of(node: Node | None) -> int:
    return MISSING if node is None else node.type


def skip_space(text: str, position: int) -> int:
    found = _NOT_SPACE.search(text, position)
    return found.start() if found else len(text)


def _unescape(escape: re.Match[bytes]) -> bytes:
    character: str = json.loads(b'"%b"' % escape[0])
    return character.encode(errors="surrogatepass")


def as_str(utf8: Raw) -> str:
    try:
        return utf8.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        pieces = enumerate(re.split(rb"(\xed[\xa0-\xbf][\x80-\xbf])", utf8))
        return "".join(
            piece.decode(errors="surrogatepass" if index % 2 else "surrogateescape")
            for index, piece in pieces
        )


class Tracer:
    """Goes from places in an unescaped string back to where they are written."""

    def __init__(self, data: Raw, start: int, end: int) -> None:
        self._data = data
        self._start = start
        self._end = end
        self._restart()

    def _restart(self) -> None:
        self._escapes = _ESCAPE.finditer(self._data, self._start, self._end)
        self._next = next(self._escapes, None)
        self._shift, self._last = self._start, 0

    def __call__(self, place: int) -> int:
        if place < self._last:
            self._restart()
        self._last = place
        while self._next and self._next.start() < place + self._shift:
            self._shift += len(self._next[0]) - len(_unescape(self._next))
            self._next = next(self._escapes, None)
        return min(place + self._shift, self._end)


def trace(data: Raw, start: int, end: int, places: Iterable[int]) -> list[int]:
    """Where these bytes of an unescaped string stand in `data[start:end]`, its inside."""
    return list(map(Tracer(data, start, end), places))


def value_end(data: Raw, start: int, end: int) -> int:
    """Where the value at `start` ends, by quotes and brackets alone; -1 if not before `end`."""
    if start >= end:
        return -1
    if data[start] not in b"[{":
        token = (_WHOLE_STRING if data[start] == ord('"') else _SCALAR).match(data, start, end)
        return token.end() if token and token.end() > start else -1
    depth = 0
    while bracket := _NEXT_BRACKET.match(data, start, end):
        start = bracket.end()
        depth += 1 if data[start - 1] in b"[{" else -1
        if depth == 0:
            return start
    return -1
