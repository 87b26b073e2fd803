"""The rows that one message makes.

While an entry is read, a row's places count from the start of the JSON that it was found in, and
`line` is the place that decides its line.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from richscan._core.primitives.text import Text
from richscan._core.program import JOINED, LEFTOVER, MUTED
from richscan._core.reply.grammar import Grammar
from richscan._core.scan.hits import Found, Hit
from richscan._core.scan.scanner import find_directives, run
from richscan._core.scan.silence import is_spoken
from richscan._core.scan.state import new_scanner
from richscan._core.twin.archive.columns import Fields
from richscan._core.twin.archive.nodes import Node, Tracer, as_str


@dataclass(slots=True)
class Message:
    node: Node
    about: Fields
    grammar: Grammar
    origin: str
    # How many times over its JSON is quoted.
    quoting: int
    first_row: int
    glued: bool = False
    # Whether a part that is JOINED may be joined to the last.
    joinable: bool = False
    # Each string, with its flags. Here JOINED says that no line break precedes it.
    parts: list[tuple[Node, int]] = field(default_factory=list)

    def add_part(self, node: Node, flags: int) -> None:
        self.parts.append((node, flags if self.joinable else flags & ~JOINED))
        self.joinable = bool(flags & JOINED)

    def joined(self) -> tuple[bytes, list[int], list[int]]:
        """The text, and where each part starts and ends in it."""
        text, starts, ends = bytearray(), [], []
        for index, (node, flags) in enumerate(self.parts):
            if index and not (self.glued or flags & JOINED):
                text += b"\n"
            starts.append(len(text))
            text += node.string()
            ends.append(len(text))
        return bytes(text), starts, ends

    def directives(self) -> Iterator[Fields]:
        text, starts, ends = self.joined()
        traced = -1
        for hit in directives_in(text, self.grammar):
            index = bisect_right(starts, hit.start) - 1
            node, flags = self.parts[index]
            if hit.kind == Found.TAG and flags & MUTED:
                continue
            if index != traced:
                traced, tracer = index, Tracer(node.written(), 1, node.end - node.start - 1)
            row = hit_row(hit, text, self.grammar)
            if flags & LEFTOVER:
                row |= {"status": None, "origin": "leftover"}
            places = hit_places(hit) if hit.end <= ends[index] else {"line": hit.start}
            yield row | {
                name: node.start + tracer(at - starts[index]) for name, at in places.items()
            }

    def is_plain(self, text: bytes) -> bool:
        """Whether `parse` surely finds nothing in it."""
        scanner, whole = new_scanner(self.grammar.rules), Text(text, len(text), True)
        run(scanner, whole)
        return not scanner.hits and is_spoken(scanner.rules, whole)

    def kept(self, kind: str, text: bytes) -> Fields:
        row = {"kind": kind, "text": as_str(text), "line": self.node.start}
        return row | {"status": "accepted" if self.is_plain(text) else None}

    def shown(self) -> Iterator[Fields]:
        text, starts, _ = self.joined()
        whole = _span(self.node.start, self.node.end)
        yield {"kind": "message", "value": as_str(text), "value_start": self.first_row} | whole
        for (node, _), start in zip(self.parts, starts, strict=True):
            if node.end - node.start > 2:
                yield {"kind": "part", "value_start": start} | _span(node.start + 1, node.end - 1)


def _span(start: int, end: int) -> Fields:
    return {"line": start, "byte_start": start, "byte_end": end}


def directives_in(text: bytes, grammar: Grammar) -> list[Hit]:
    scanner = new_scanner(grammar.rules)
    find_directives(scanner, Text(text, len(text), True))
    return scanner.hits


def hit_places(hit: Hit) -> dict[str, int]:
    """In rising order."""
    value = {"value_start": hit.value_start, "value_end": hit.value_end}
    has_value = hit.value_start < hit.value_end
    return {
        "line": hit.start,
        "byte_start": hit.start,
        **(value if has_value else {}),
        "byte_end": hit.end,
    }


def hit_row(hit: Hit, text: bytes, grammar: Grammar) -> Fields:
    """A tag is settled here. What the policy must judge has no status yet."""
    value = as_str(text[hit.value_start : hit.value_end])
    if hit.kind != Found.TAG:
        reason = "in_reasoning" if hit.doubted else None
        return {"kind": hit.kind.name.lower(), "value": value, "reason": reason}
    tag = grammar.tags[hit.row]
    return {"kind": tag.kind.value, "value": tag.listed(value or None), "status": "accepted"}
