"""`scan`: the scanner's hits as `Directive` objects, with the caller's indices and byte offsets."""

from dataclasses import dataclass
from typing import Any

from richscan._core.grammars import Use, kept_grammar
from richscan._core.primitives.objects import (
    caller_length,
    lacks_items,
    nogil,
    release_view,
    substring,
    view_of,
)
from richscan._core.primitives.policies import grammar_for_parse, grammar_for_scan
from richscan._core.primitives.text import Text, utf8_size
from richscan._core.reply.grammar import Grammar
from richscan._core.scan.hits import NO_ROW, Found, Hit, is_element_tag
from richscan._core.scan.reasoning import deciding_closer, retracts
from richscan._core.scan.scanner import first_trigger, keep_directives, run
from richscan._core.scan.state import Scanner, close_scanner, new_scanner
from richscan._grammar.limits import LONG_SCAN
from richscan._model.buffer import Buffer
from richscan._model.results import Directive, Kind
from richscan._policy.policy import DEFAULT_POLICY, Policy

# The text of this many hits is still in the cache when their values are taken. Fewer would have a
# long scan ask for the GIL too often.
_HITS_AT_A_TIME = 1024

_MEDIA_KIND, _EMBED_KIND = Kind.MEDIA, Kind.EMBED


@dataclass(slots=True)
class Offsets:
    """A position in a text, and the same place as an index of the caller's object and in UTF-8."""

    position: int = 0
    index: int = 0
    byte: int = 0


def scan(data: str | Buffer, policy: Policy = DEFAULT_POLICY) -> list[Directive]:
    """Find every directive, in written order, and judge none.

    Args:
        data: A `str`, or any contiguous buffer of UTF-8.
        policy: Only its dialect counts.
    """
    return _scan_with(grammar_for_scan(policy), data)


def candidates(data: str | Buffer, policy: Policy, images: bool, tool: bool) -> list[Directive]:
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    use = Use.TOOL if tool else Use.IMAGES if images else Use.SCAN
    return _scan_with(kept_grammar(Grammar, policy, use), data)


def removed(data: Buffer, policy: Policy) -> list[tuple[str, int, int]]:
    """The spans that the dialect takes out: each is `content`, a `lone_closer` or `markup`."""
    grammar, view = grammar_for_parse(policy), view_of(data)
    scanner = new_scanner(grammar.rules)
    try:
        run_scanner(scanner, view.text)
        first = deciding_closer(scanner)
        spans = [("content", 0, scanner.hits[first].start)] if retracts(scanner) else []
        for index in range(first, len(scanner.hits)):
            hit = scanner.hits[index]
            if hit.kind in (Found.CONTENT, Found.PAYLOAD):
                spans.append(("content", hit.start, hit.end))
            elif hit.kind == Found.LONE_CLOSER:
                spans.append(("lone_closer", hit.start, hit.end))
            elif _is_markup(hit):
                spans.append(("markup", hit.start, hit.end))
        return spans
    finally:
        close_scanner(scanner)
        release_view(view)


def guesses(data: Buffer, policy: Policy) -> list[tuple[str, int, int]]:
    """The delimiters that hid words without their partner: `lone_closer` and `unclosed_opener`."""
    grammar, view = grammar_for_parse(policy), view_of(data)
    scanner = new_scanner(grammar.rules)
    try:
        run_scanner(scanner, view.text)
        hits, found_so_far = scanner.hits, []
        if retracts(scanner):
            closer = hits[deciding_closer(scanner)]
            found_so_far.append(("lone_closer", closer.start, closer.end))
        index = len(hits) - 1 if scanner.element != NO_ROW else -1
        while index >= 0 and hits[index].kind != Found.OPENER:
            index -= 1
        if index >= 0 and scanner.rules.markup[scanner.element].has_closers:
            found_so_far.append(("unclosed_opener", hits[index].start, hits[index].end))
        return found_so_far
    finally:
        close_scanner(scanner)
        release_view(view)


def run_scanner(scanner: Scanner, text: Text) -> None:
    """`run`, for a caller that holds the GIL."""
    if text.end - scanner.position < LONG_SCAN:
        run(scanner, text)
    else:
        with nogil:
            run(scanner, text)
    if ran_out_of_memory(scanner):
        raise MemoryError


def ran_out_of_memory(scanner: Scanner) -> bool:
    runs, spans = scanner.markdown.waiting_runs, scanner.markdown.spans
    return lacks_items(scanner.hits) or lacks_items(runs) or lacks_items(spans)


def value_of(hit: Hit, text: Text) -> str | None:
    if hit.kind == Found.TAG and hit.value_start == hit.value_end:
        return None
    return substring(text, hit.value_start, hit.value_end)


def _is_markup(hit: Hit) -> bool:
    goes = hit.kind in (Found.MARKUP, Found.TAG_CLOSER, Found.SILENCE, Found.FRAGMENT)
    return goes or is_element_tag(hit)


def _scan_with(grammar: Grammar, data: str | Buffer) -> list[Directive]:
    view = view_of(data)
    listed: list[Directive] = []
    if (searched := first_trigger(grammar.rules, view.text)) == view.text.end:
        release_view(view)
        return listed
    scanner, offsets = new_scanner(grammar.rules), Offsets()
    scanner.first_trigger, scanner.most_hits = searched, _HITS_AT_A_TIME
    try:
        while scanner.position < view.text.end:
            run_scanner(scanner, view.text)
            if retracts(scanner):
                del listed[:]
            keep_directives(scanner)
            for hit in scanner.hits:
                listed.append(_directive_of(grammar, hit, view.text, offsets))
        return listed
    finally:
        close_scanner(scanner)
        release_view(view)


def _directive_of(grammar: Grammar, hit: Hit, text: Text, offsets: Offsets) -> Directive:
    kind, value = _EMBED_KIND if hit.kind == Found.EMBED else _MEDIA_KIND, value_of(hit, text)
    if hit.kind == Found.TAG:
        kind = grammar.tag_kinds[hit.row]
        if grammar.rules.tags[hit.row].is_listed:
            value = grammar.tags[hit.row].listed(value)
    _move_to(offsets, text, hit.start)
    start: Any = offsets.index
    byte_start = offsets.byte
    _move_to(offsets, text, hit.end)
    end: Any = offsets.index
    # Mostly the two counts agree, and then they share their `int` objects.
    if offsets.byte == offsets.index:
        return Directive(kind, value, start, end, start, end)
    return Directive(kind, value, start, end, byte_start, offsets.byte)


def _move_to(offsets: Offsets, text: Text, position: int) -> None:
    offsets.index += caller_length(text, offsets.position, position)
    offsets.byte += utf8_size(text, offsets.position, position)
    offsets.position = position
