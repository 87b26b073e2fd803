"""From the scanner's hits to `Directive` objects."""

from richscan._core.grammars import Use, kept_grammar
from richscan._core.twin.scan.grammar import Grammar as ScanGrammar
from richscan._core.twin.scan.hits import ELEMENT_TAGS, Found
from richscan._core.twin.scan.scanner import Scanner, find_directives
from richscan._core.twin.scan.silence import whole_silence
from richscan._core.twin.scan.text import Data, Text, count_characters, decode, utf8_of
from richscan._model.buffer import Buffer
from richscan._model.results import Directive, Kind
from richscan._policy.policy import DEFAULT_POLICY, Policy

_ROLES = {Found.CONTENT: "content", Found.LONE_CLOSER: "lone_closer"}
_ROLES |= dict.fromkeys(
    (Found.MARKUP, Found.TAG_CLOSER, Found.SILENCE, Found.FRAGMENT, *ELEMENT_TAGS), "markup"
)


class Grammar(ScanGrammar):
    """With what the draft asks of it."""

    whole_silence = whole_silence


class Offsets:
    """Turns rising byte offsets into indices of the caller's text."""

    __slots__ = ("from_str", "position", "index")

    def __init__(self, from_str: bool) -> None:
        self.from_str = from_str
        self.position = self.index = 0

    def index_of(self, data: Data, position: int) -> int:
        self.index += self.length_of(data[self.position : position])
        self.position = position
        return self.index

    def length_of(self, data: Data) -> int:
        return count_characters(data) if self.from_str else len(data)


def scan(data: str | Buffer, policy: Policy = DEFAULT_POLICY) -> list[Directive]:
    """Find every directive in a `str` or a buffer of UTF-8. Of a policy only its dialect counts."""
    return _scan_with(kept_grammar(Grammar, policy, Use.SCAN), data)


def candidates(data: str | Buffer, policy: Policy, images: bool, tool: bool) -> list[Directive]:
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    use = Use.TOOL if tool else Use.IMAGES if images else Use.SCAN
    return _scan_with(kept_grammar(Grammar, policy, use), data)


def removed(data: bytes, policy: Policy) -> list[tuple[str, int, int]]:
    """The spans that the dialect takes out: each `content`, `lone_closer` or other `markup`."""
    scanner = Scanner(kept_grammar(Grammar, policy, Use.PARSE))
    hits, first = scanner.run(Text(data, len(data), True)), scanner.settle_lone_closers(True)
    spans = [("content", 0, hits[first].start)] if scanner.retracts() else []
    return spans + [(_ROLES[h.kind], h.start, h.end) for h in hits[first:] if h.kind in _ROLES]


def _scan_with(grammar: Grammar, data: str | Buffer) -> list[Directive]:
    utf8, offsets, listed = utf8_of(data), Offsets(isinstance(data, str)), []
    for hit in find_directives(utf8, grammar):
        kind = Kind.EMBED if hit.kind is Found.EMBED else Kind.MEDIA
        value: str | None = decode(utf8[hit.value_start : hit.value_end], offsets.from_str)
        if hit.kind is Found.TAG:
            tag = grammar.tags[hit.tag]
            kind, value = tag.kind, tag.listed(value or None)
        start, end = offsets.index_of(utf8, hit.start), offsets.index_of(utf8, hit.end)
        listed.append(Directive(kind, value, start, end, hit.start, hit.end))
    return listed
