"""The editor joins the scanner, the draft and the cutter.

It tells the draft of each hit. The draft has the hit judged and answers with its *fate*: it goes
from the text, stays, or becomes a link. The editor then tells the cutter, and lists the *segments*
in written order: strings from the cutter, and what the draft places between them.
"""

from dataclasses import dataclass, field

from richscan._core.draft import Draft
from richscan._core.primitives.objects import caller_length, substring
from richscan._core.primitives.store import is_broken, open_store_for, release_store
from richscan._core.primitives.text import Cursor, Text, character_before, has_word, unit
from richscan._core.reply.cutter import (
    Cutter,
    add_cut,
    add_end,
    add_paragraph_break,
    add_text,
    start_over,
    take_string,
)
from richscan._core.reply.directives import value_of
from richscan._core.reply.grammar import Grammar
from richscan._core.scan.characters import bom_length
from richscan._core.scan.doubt import clear_last_doubts
from richscan._core.scan.hits import NO_ROW, Found, Hit
from richscan._core.scan.inline import skip_link_text
from richscan._core.scan.reasoning import deciding_closer, retracts
from richscan._core.scan.rules import Rules, role_of
from richscan._core.scan.state import Scanner, certain_end, is_in_reasoning
from richscan._grammar.keywords import JOINER
from richscan._grammar.rows import Role
from richscan._model.results import Hidden, Segment
from richscan._policy.verdicts import EMBED, IMAGE, PICTURE, SOURCE, Fate

_GOES, _STAYS, _BECOMES_A_LINK = Fate.GOES, Fate.STAYS, Fate.BECOMES_A_LINK


@dataclass(slots=True)
class Editor:
    streams: bool
    cutter: Cutter = field(default_factory=Cutter)
    # The cutter has been told of the text before this position.
    done: int = 0
    # A position, and the same place as an index of the caller's text.
    counted: int = 0
    index: int = 0


def edit_whole(scanner: Scanner, text: Text, is_last: bool, draft: Draft) -> list[Segment]:
    """The segments of a text that is all there. What a lone closer takes back is not judged."""
    editor, first, start = Editor(False), deciding_closer(scanner), bom_length(text)
    # A turn's block keeps its items back only for a lone closer.
    is_settled = is_last or not (scanner.may_close_alone or scanner.closed_alone)
    if is_settled:
        clear_last_doubts(scanner)
    segments: list[Segment] = []
    for index in range(first + 1 if retracts(scanner) else 0):
        closer = scanner.hits[index]
        if closer.kind == Found.LONE_CLOSER:
            if closer.start > start:
                segments.append(_hidden(draft.grammar, closer, text, start, closer.start))
            editor.done, start = closer.cut_start, closer.end
    open_store_for(editor.cutter.output, text)
    try:
        edit_hits(editor, scanner, first, text, draft, segments)
        edit_rest(editor, scanner, text, draft, segments)
    finally:
        release_store(editor.cutter.output)
    if is_settled and draft.doubted is not None:
        draft.end_doubt(scanner.closed_alone, segments)
    return segments


def edit_hits(
    editor: Editor, scanner: Scanner, first: int, text: Text, draft: Draft, segments: list[Segment]
) -> None:
    """Add the segments up to the scanner's last hit, for the hits from `first` on."""
    placed: list[Segment] = []
    for index in range(first, len(scanner.hits)):
        hit = scanner.hits[index]
        if draft.follows_calls:
            draft.note_text(substring(text, editor.done, max(editor.done, hit.cut_start)), True)
        if hit.kind == Found.RETRACTION:
            _retract(editor, text, hit, draft, segments)
        elif hit.kind in (Found.DISARMED, Found.DISARMED_IF_FIRST):
            _disarm(editor, text, hit, placed)
        else:
            fate = _fate_of(editor, scanner, index, text, draft, placed)
            _carry_out(editor, scanner.rules, text, hit, fate, placed)
        if placed:
            add_string(editor, segments)
            segments += placed
            placed.clear()


def edit_rest(
    editor: Editor, scanner: Scanner, text: Text, draft: Draft | None, segments: list[Segment]
) -> None:
    """Add the text after the last hit, as far as it is certain."""
    end = certain_end(scanner, text)
    if draft is not None and draft.follows_calls:
        draft.note_text(substring(text, editor.done, max(editor.done, end)), False)
    keep_text(editor, text, end)
    if text.final:
        add_end(editor.cutter)
    if draft is not None:
        draft.note_progress(editor.cutter.seen_text, is_in_reasoning(scanner))
    add_string(editor, segments)


def caller_index(editor: Editor, text: Text, position: int) -> int:
    """The index in the caller's text. It counts on from the last position that was asked for."""
    editor.index += caller_length(text, editor.counted, position)
    editor.counted = position
    return editor.index


def keep_text(editor: Editor, text: Text, end: int) -> None:
    add_text(editor.cutter, text, editor.done, end)
    editor.done = max(editor.done, end)


def cut(editor: Editor, rules: Rules, text: Text, hit: Hit) -> None:
    keep_text(editor, text, hit.cut_start)
    is_a_mark = hit.kind == Found.MARKUP
    add_cut(editor.cutter, is_a_mark, character_before(text, hit.cut_start) if is_a_mark else " ")
    if is_a_mark and rules.markup[hit.row].header:
        add_paragraph_break(editor.cutter)
    editor.cutter.on_closers_line |= hit.kind == Found.LONE_CLOSER
    editor.done = hit.cut_end


def add_string(editor: Editor, segments: list[Segment]) -> None:
    if is_broken(editor.cutter.output):
        raise MemoryError
    if string := take_string(editor.cutter):
        segments.append(string)


def _carry_out(
    editor: Editor, rules: Rules, text: Text, hit: Hit, fate: Fate, placed: list[Segment]
) -> None:
    # A tag between two sources has gone with them already.
    if fate is _GOES and hit.cut_end >= editor.done:
        cut(editor, rules, text, hit)
    elif fate is _BECOMES_A_LINK:
        keep_text(editor, text, hit.start)
        editor.done = hit.start + 1
        # Without its `!`, the image must not join what precedes it.
        if hit.start and unit(text, hit.start - 1) in "![":
            placed.append(JOINER)


def _disarm(editor: Editor, text: Text, hit: Hit, placed: list[Segment]) -> None:
    keep_text(editor, text, hit.start)
    if hit.kind == Found.DISARMED or not editor.cutter.line_has_text:
        keep_text(editor, text, hit.end)
        placed.append(JOINER)


def _retract(editor: Editor, text: Text, hit: Hit, draft: Draft, segments: list[Segment]) -> None:
    keep_text(editor, text, hit.start)
    add_string(editor, segments)
    start_over(editor.cutter)
    if editor.streams:
        draft.retract_stream(segments)
    else:
        segments[:] = [segment for segment in segments if type(segment) is not str]
        draft.retract()


def _fate_of(
    editor: Editor, scanner: Scanner, index: int, text: Text, draft: Draft, placed: list[Segment]
) -> Fate:
    """Tell the draft of a hit. Into `placed` goes what takes the hit's place."""
    hit = scanner.hits[index]
    grammar: Grammar = draft.grammar
    if hit.kind == Found.TAG:
        draft.note_tag(grammar.tags[hit.row], value_of(hit, text))
    elif hit.kind == Found.MEDIA:
        goes = False
        for source in range(index, index + hit.line_hits):
            if scanner.hits[source].kind == Found.MEDIA:
                goes |= _have_judged(editor, text, scanner.hits[source], draft, placed) is _GOES
        return _GOES if goes else _STAYS
    elif hit.kind in (Found.EMBED, Found.IMAGE, Found.PICTURE):
        return _have_judged(editor, text, hit, draft, placed)
    elif hit.kind == Found.REFUSAL:
        keep_text(editor, text, hit.cut_start)
        draft.end_doubt(True, placed)
        return _STAYS
    elif hit.kind == Found.SILENCE:
        draft.silence_token = draft.silence_token or grammar.tokens[hit.row]
    elif hit.kind == Found.FRAGMENT and hit.row == NO_ROW and _starts_a_directive(text, hit.start):
        start = caller_index(editor, text, hit.start)
        draft.note_half_directive(start, start + caller_length(text, hit.start, hit.end))
    elif hit.kind != Found.TAG_CLOSER and hit.row != NO_ROW:
        _note_markup(editor, text, hit, draft, placed)
    return _GOES


def _starts_a_directive(text: Text, start: int) -> bool:
    """Of a fragment. Emphasis may precede a loose `MEDIA:`."""
    cursor = Cursor(text, text.end)
    is_in_brackets = has_word(cursor, start, b"[[") or has_word(cursor, start, b"[em")
    return is_in_brackets or unit(text, start) in "mM!*_`"


def _have_judged(editor: Editor, text: Text, hit: Hit, draft: Draft, placed: list[Segment]) -> Fate:
    """Of one attachment or embed."""
    form, alt = SOURCE if hit.kind == Found.MEDIA else EMBED, ""
    if hit.kind == Found.IMAGE:
        alt_end = skip_link_text(Cursor(text, hit.end), hit.start + 1)
        form, alt = IMAGE, substring(text, hit.start + 2, alt_end)
    elif hit.kind == Found.PICTURE:
        form = PICTURE
    # What waited comes first, once it is clear that nothing has to wait.
    if draft.doubted is not None and not hit.doubted and hit.kind != Found.PICTURE:
        draft.end_doubt(False, placed)
    start = caller_index(editor, text, hit.start)
    end = start + caller_length(text, hit.start, hit.end)
    written = substring(text, hit.value_start, hit.value_end)
    return draft.take(form, written, alt, start, end, hit.doubted, placed)


def _note_markup(editor: Editor, text: Text, hit: Hit, draft: Draft, placed: list[Segment]) -> None:
    grammar: Grammar = draft.grammar
    role = role_of(grammar.rules, hit)
    if hit.kind == Found.CONTENT:
        placed.append(_hidden(grammar, hit, text, hit.start, hit.end))
    elif hit.kind == Found.LONE_CLOSER:
        draft.note_lone_closer()
    starts_a_call = role == Role.CALL and hit.kind in (Found.OPENER, Found.FRAGMENT)
    cuts_reasoning = role == Role.REASONING and hit.kind == Found.FRAGMENT
    draft.note_markup(grammar.markup_names[hit.row], starts_a_call or cuts_reasoning)
    if not (starts_a_call or draft.follows_calls):
        return
    start, written = caller_index(editor, text, hit.start), substring(text, hit.start, hit.end)
    end = start + caller_length(text, hit.start, hit.end)
    if starts_a_call:
        draft.open_call(hit.row, written, start, end)
    elif hit.kind == Found.CONTENT:
        draft.extend_call(written, end)
    else:
        draft.close_call(written if hit.kind == Found.CLOSER else "", end)


def _hidden(grammar: Grammar, hit: Hit, text: Text, start: int, end: int) -> Hidden:
    is_reasoning = role_of(grammar.rules, hit) == Role.REASONING
    return Hidden(grammar.markup_names[hit.row], substring(text, start, end), is_reasoning)
