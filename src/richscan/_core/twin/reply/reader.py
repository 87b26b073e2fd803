"""Whole texts: a message for `parse`, and the blocks of a turn."""

import re
from collections.abc import Iterable

from richscan._core.draft import Draft, Marks
from richscan._core.grammars import Use, kept_grammar
from richscan._core.ledger import Ledger
from richscan._core.twin.reply.directives import Grammar
from richscan._core.twin.reply.editor import Editor
from richscan._core.twin.scan.scanner import Scanner
from richscan._core.twin.scan.silence import whole_silence
from richscan._core.twin.scan.text import Text, decode, utf8_of
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Retraction, Segment
from richscan._policy.policy import DEFAULT_POLICY, Policy

_UNFINISHED_CHARACTER = re.compile(
    rb"(?:\r|[\xc0-\xff]|[\xe0-\xff][\x80-\xbf]|[\xf0-\xff][\x80-\xbf]{2})\Z"
)
_FOR_PARSE = Use.PARSE


def parse(
    text: str | Buffer,
    policy: Policy = DEFAULT_POLICY,
    *,
    partial: bool = False,
    tools: Iterable[object] | None = None,
) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target.

    A `partial` one was cut off or is still growing, so half a directive at its end is dropped.
    `tools` are those of the request, as its API spells them. They give a leaked call's arguments
    their types, and let a call with no delimiters be known by its tool's name.
    """
    grammar = kept_grammar(Grammar, policy, _FOR_PARSE)
    data, scanner = utf8_of(text), Scanner(grammar)
    whole = Text(data, finished_end(data) if partial else len(data), True)
    scanner.cut_off = partial
    if not (scanner.run(whole) or partial or tools is not None):
        visible = text if isinstance(text, str) else decode(data, False)
        if not grammar.tokens or whole_silence(grammar, visible, True) < 0:
            return Reply(visible, (visible,) if visible else ())
    draft = Draft(policy, grammar)
    if tools is not None:
        draft.offer(tools)
    editor = Editor(draft, isinstance(text, str))
    segments = editor.edit_whole(scanner, whole, True)
    draft.conclude()
    return draft.reply(draft.release(segments, True, True))


def finished_end(data: bytes | memoryview) -> int:
    """The end of the data, less a character or a CRLF that has only begun."""
    unfinished = _UNFINISHED_CHARACTER.search(data, max(len(data) - 3, 0))
    return unfinished.start() if unfinished else len(data)


def new_draft(
    policy: Policy, ledger: Ledger | None = None, marks: Marks | None = None, tool: bool = False
) -> Draft:
    return Draft(
        policy, kept_grammar(Grammar, policy, Use.TOOL if tool else Use.PARSE), ledger, marks
    )


class BlockReader:
    """Reads a message in whole texts, each in the state that the one before left."""

    __slots__ = ("_draft", "_scanner", "_has_read")

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._scanner = Scanner(draft.grammar)
        self._has_read = False

    def read(self, text: str | Buffer, last: bool) -> list[Segment]:
        """The segments for the draft to finish. No lone closer reaches back to a `last` block."""
        data, scanner = utf8_of(text), self._scanner
        whole = Text(data, len(data), True)
        # A block that goes on in a fence is code, and so no silence.
        self._draft.gated &= not scanner.context.blocks.fence
        last = last or self._draft.policy.dialect.auto
        try:
            scanner.run(whole)
            segments = Editor(self._draft, isinstance(text, str)).edit_whole(scanner, whole, last)
            if self._has_read and scanner.retracts():
                segments.insert(0, Retraction())
            return segments
        finally:
            scanner.start_block(whole)
            self._has_read = True

    def adopt(self, earlier: "BlockReader", hidden: str) -> list[Segment]:
        """End the message, with what `earlier` blocks had to doubt."""
        decides, in_reasoning = self._scanner.had_lone_closer, earlier._scanner.closed_alone
        return self._draft.adopt(earlier._draft, decides, in_reasoning, hidden)
