"""Whole texts: a message for `parse`, and the blocks in which a turn's message arrives."""

from collections.abc import Iterable

from richscan._core.draft import Draft, Marks
from richscan._core.grammars import Use, kept_grammar
from richscan._core.ledger import Ledger
from richscan._core.primitives.objects import (
    Guard,
    enter,
    leave,
    release_view,
    short_reply,
    view_of,
)
from richscan._core.primitives.policies import grammar_for_parse
from richscan._core.primitives.store import is_broken, open_store_for, release_store
from richscan._core.primitives.text import Text, unit
from richscan._core.reply.cutter import add_end, take_string
from richscan._core.reply.directives import run_scanner, value_of
from richscan._core.reply.editor import Editor, cut, edit_whole, keep_text
from richscan._core.reply.grammar import Grammar
from richscan._core.scan.characters import continues_a_character
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.hits import Found
from richscan._core.scan.reasoning import retracts
from richscan._core.scan.rules import Rules
from richscan._core.scan.scanner import first_trigger
from richscan._core.scan.silence import is_spoken, whole_silence
from richscan._core.scan.state import Scanner, close_scanner, new_scanner, start_block
from richscan._grammar.limits import SPOKEN
from richscan._model.buffer import Buffer
from richscan._model.results import Kind, Reply, Retraction, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

_VOICE_KIND, _CURRENT_KIND = Kind.AUDIO_AS_VOICE, Kind.REPLY_TO_CURRENT


def parse(
    text: str | Buffer,
    policy: Policy = DEFAULT_POLICY,
    *,
    partial: bool = False,
    tools: Iterable[object] | None = None,
) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target.

    Args:
        text: The model's output, as a `str` or as any contiguous buffer of UTF-8.
        policy: What to read, and which attachments and embeds to allow.
        partial: The text was cut off or is still growing, so half a directive at its end goes.
        tools: The request's tools, as its API spells them. They give a leaked call's arguments
            their types, and let a call with no delimiters be known by its tool's name.
    """
    grammar, view, searched = grammar_for_parse(policy), view_of(text), 0
    if partial:
        view.text.end = finished_end(view.text)
    elif type(text) is str and tools is None:
        searched = first_trigger(grammar.rules, view.text)
        if searched == view.text.end and is_plain(grammar.rules, view.text):
            return text_reply(text)
    scanner = new_scanner(grammar.rules)
    scanner.first_trigger, scanner.cut_off = searched, partial
    try:
        return read_message(scanner, view.text, text, grammar, policy, tools)
    finally:
        close_scanner(scanner)
        release_view(view)


def is_plain(rules: Rules, text: Text) -> bool:
    """Whether the reply to a text in which nothing was found is just that text."""
    return not rules.starts_in_reasoning and is_spoken(rules, text)


def text_reply(text: str) -> Reply:
    return short_reply(text, False, False, None)


def read_message(
    scanner: Scanner,
    text: Text,
    message: object,
    grammar: Grammar,
    policy: Policy,
    tools: Iterable[object] | None,
) -> Reply:
    """`text` views `message`."""
    if tools is not None:
        begin_doubt(scanner)
    run_scanner(scanner, text)
    if tools is None:
        is_whole = not (scanner.hits or scanner.cut_off)
        if is_whole and type(message) is str and is_plain(scanner.rules, text):
            return text_reply(message)
        if (reply := _tagged_reply(scanner, text, grammar)) is not None:
            return reply
    draft: Draft = Draft.__new__(Draft)
    draft.start(policy, grammar, None, None)
    if tools is not None:
        draft.offer(tools)
    segments = edit_whole(scanner, text, True, draft)
    draft.conclude()
    draft.gated &= tools is not None or not opens_with_speech(scanner.rules, segments)
    return draft.reply(draft.release(segments, True, True))


def opens_with_speech(rules: Rules, segments: list[Segment]) -> bool:
    """Then nothing that follows can make silence of the reply."""
    if not segments or type(string := segments[0]) is not str:
        return False
    first = view_of(string).text
    first.final = False
    return whole_silence(rules, first) == SPOKEN


def finished_end(text: Text) -> int:
    """The end of the text, less a character or a CRLF that has only begun."""
    start = text.end - 1
    if start < 0 or unit(text, start) == "\r":
        return max(start, 0)
    if text.from_str or unit(text, start) < "\x80":
        return text.end
    while continues_a_character(text, start) and start > max(text.end - 3, 0):
        start -= 1
    first = unit(text, start)
    length = 1 + (first >= "\xc0") + (first >= "\xe0") + (first >= "\xf0")
    return start if start + length > text.end else text.end


def _tagged_reply(scanner: Scanner, text: Text, grammar: Grammar) -> Reply | None:
    """Most replies with a directive have one built-in tag. That needs no draft, which is slow."""
    if len(scanner.hits) != 1:
        return None
    tag = scanner.hits[0]
    if tag.kind != Found.TAG or scanner.rules.tags[tag.row].is_listed:
        return None
    editor = Editor(False)
    open_store_for(editor.cutter.output, text)
    try:
        cut(editor, scanner.rules, text, tag)
        keep_text(editor, text, text.end)
        add_end(editor.cutter)
        if is_broken(editor.cutter.output):
            raise MemoryError
        visible = take_string(editor.cutter)
    finally:
        release_store(editor.cutter.output)
    if not is_spoken(scanner.rules, view_of(visible).text):
        return None
    kind = grammar.tag_kinds[tag.row]
    return short_reply(visible, kind is _VOICE_KIND, kind is _CURRENT_KIND, value_of(tag, text))


def new_draft(
    policy: Policy, ledger: Ledger | None = None, marks: Marks | None = None, tool: bool = False
) -> Draft:
    grammar = kept_grammar(Grammar, policy, Use.TOOL) if tool else grammar_for_parse(policy)
    return Draft(policy, grammar, ledger, marks)


class BlockReader:
    """Reads a message in whole texts, each in the state that the one before left."""

    __slots__ = ("_draft", "_scanner", "_has_read", "_guard")

    def __init__(self, draft: Draft) -> None:
        grammar: Grammar = draft.grammar
        self._draft = draft
        self._scanner = new_scanner(grammar.rules)
        self._has_read = False
        self._guard = Guard()
        if draft.follows_calls:
            begin_doubt(self._scanner)

    def read(self, text: str | Buffer, last: bool) -> list[Segment]:
        """The segments for the draft to finish. No lone closer reaches back to a `last` block."""
        last = last or bool(self._draft.policy.dialect.auto)
        view = view_of(text)
        try:
            return self._read(view.text, last)
        finally:
            release_view(view)

    def adopt(self, earlier: "BlockReader", hidden: str) -> list[Segment]:
        """End the message, with the items that the `earlier` blocks had to doubt."""
        decides = self._scanner.had_lone_closer or self._scanner.had_refusal
        return self._draft.adopt(earlier._draft, decides, earlier._scanner.closed_alone, hidden)

    def _read(self, text: Text, last: bool) -> list[Segment]:
        scanner = self._scanner
        enter(self._guard)
        try:
            # A block that goes on in a fence is code, and so no silence.
            self._draft.gated &= not scanner.markdown.blocks.fence_length
            run_scanner(scanner, text)
            segments = edit_whole(scanner, text, last, self._draft)
            if self._has_read and retracts(scanner):
                segments.insert(0, Retraction())
            return segments
        finally:
            start_block(scanner, text)
            self._has_read = True
            leave(self._guard)
