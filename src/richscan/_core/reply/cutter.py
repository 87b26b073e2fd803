"""The visible text: what is left when directives are cut out, with no ragged whitespace.

The cutter is told of the message in order, as stretches of text and as *cuts* between them. Text
becomes certain at once. Whitespace is *held* until the next text, cut or end shows how much of it
stays: a line that a cut leaves empty goes, and a cut between two words leaves one space.
`docs/protocol.md` has the whole rule.
"""

from dataclasses import dataclass, field

from richscan._core.primitives.objects import respaced
from richscan._core.primitives.store import (
    Store,
    drop_start,
    shorten,
    stored_string,
    write,
    write_character,
)
from richscan._core.primitives.text import (
    Character,
    Cursor,
    Text,
    character_at,
    skip_blanks,
    skip_character,
    unit,
    utf8_size,
)
from richscan._core.scan.characters import (
    continues_a_character,
    is_alphanumeric,
    is_wide_punctuation,
    skip_line_ending,
    skip_whitespace_back,
)
from richscan._grammar.keywords import BOM
from richscan._grammar.limits import LOOK_AHEAD


@dataclass(slots=True)
class Cutter:
    # The output has been handed out up to `taken`, is certain up to `kept`, and held after that.
    output: Store = field(default_factory=Store)
    taken: int = 0
    kept: int = 0
    # The size of what is held, in UTF-8.
    held_size: int = 0
    # In the output: the end of the last line that has text, and the start of the current line.
    text_end: int = 0
    line_start: int = 0
    started: bool = False
    # All that is kept is a BOM, which goes if a directive comes first.
    only_bom: bool = False
    past_first_line: bool = False
    seen_text: bool = False
    line_has_text: bool = False
    after_empty_line: bool = False
    # Since the last text: there was a cut on this line; a cut has left a line empty.
    cutting: bool = False
    lost_line: bool = False
    # Empty lines go, because one stands before the line that was lost.
    swallowing: bool = False
    # The current line has a lone closer.
    on_closers_line: bool = False
    # The current cut is a token's, and touches the text before it, which ends in `before_cut`.
    tight: bool = False
    before_cut: Character = " "


def _is_in_a_word(character: Character) -> bool:
    """Of a script that puts spaces between words. Symbols and CJK letters lie in the two ranges."""
    if character < "\xc0":
        return is_alphanumeric(character) or character == "_"
    return not ("\u2000" <= character <= "\uabff" or "\uf900" <= character <= "\uff9f")


def add_text(cutter: Cutter, text: Text, start: int, end: int) -> None:
    if start >= end:
        return
    cursor = Cursor(text, end)
    if not cutter.started:
        cutter.started = True
        if character_at(cursor, start) == BOM:
            bom, start = start, skip_character(cursor, start)
            write(cutter.output, text, bom, start)
            _keep_all(cutter)
            cutter.only_bom = True
    start = _add_whitespace(cutter, cursor, start)
    if start == end:
        return
    if cutter.cutting and cutter.line_has_text and _needs_a_space(cutter, cursor, start):
        write_character(cutter.output, " ")
    text_end = skip_whitespace_back(text, start, end)
    write(cutter.output, text, start, text_end)
    _keep_all(cutter)
    cutter.line_start = cutter.text_end = cutter.kept
    cutter.seen_text = cutter.line_has_text = True
    cutter.cutting = cutter.swallowing = cutter.lost_line = False
    if text_end < end:
        _add_whitespace(cutter, cursor, text_end)


def add_cut(cutter: Cutter, tight: bool, before: Character) -> None:
    """A `tight` cut that touches the text on both sides leaves a space only between two words."""
    if not cutter.cutting:
        cutter.tight, cutter.before_cut = cutter.output.text.end == cutter.kept, before
    cutter.tight &= tight
    if cutter.line_has_text or not cutter.past_first_line:
        _drop_held(cutter, cutter.line_start)
    if cutter.only_bom:
        cutter.only_bom, cutter.taken = False, cutter.kept
    cutter.started = cutter.cutting = True


def add_paragraph_break(cutter: Cutter) -> None:
    """After a cut: one empty line takes the place of all whitespace around it, if text follows."""
    if cutter.seen_text:
        _drop_held(cutter, 0)
        write_character(cutter.output, "\n")
        write_character(cutter.output, "\n")
        cutter.text_end, cutter.line_start = cutter.kept, cutter.output.text.end
        cutter.held_size, cutter.line_has_text, cutter.on_closers_line = 2, False, False
        cutter.lost_line = cutter.swallowing = cutter.after_empty_line = True
        cutter.past_first_line = True


def add_end(cutter: Cutter) -> None:
    if cutter.lost_line or (cutter.cutting and not cutter.line_has_text):
        _drop_held(cutter, cutter.text_end)
    _keep_all(cutter)


def start_over(cutter: Cutter) -> None:
    """All text so far was reasoning. Go on as if the lone closer had opened the message."""
    output, on_a_later_line = cutter.output.text, not cutter.on_closers_line
    indentation = max(cutter.line_start, cutter.kept) if on_a_later_line else output.end
    cutter.held_size = utf8_size(output, indentation, output.end)
    drop_start(cutter.output, indentation)
    cutter.taken = cutter.kept = cutter.text_end = cutter.line_start = 0
    cutter.seen_text = cutter.line_has_text = cutter.after_empty_line = False
    cutter.only_bom = cutter.on_closers_line = False
    cutter.past_first_line = cutter.lost_line = cutter.swallowing = on_a_later_line
    cutter.started = True


def has_ended_its_word(cutter: Cutter) -> bool:
    return cutter.cutting or not cutter.line_has_text or cutter.output.text.end > cutter.kept


def lets_pass(cutter: Cutter, text: Text, start: int) -> bool:
    """Whether the text from `start` on needs no more than `pass_on`, as most of a stream's chunks.

    That is so amid a line's words, if at most one space is held before it and one after it.
    """
    held, last = cutter.output.text, text.end - 1 - (unit(text, text.end - 1) == " ")
    if cutter.cutting or not cutter.line_has_text or last < start:
        return False
    if held.end and (held.end > 1 or cutter.kept or unit(held, 0) != " "):
        return False
    return " " < unit(text, last) < "\x80" or skip_whitespace_back(text, start, last + 1) > last


def pass_on(cutter: Cutter, chunk: str, ends_in_a_space: bool) -> str:
    """`add_text` and `take_string` for a chunk that the cutter `lets_pass`."""
    holds_a_space = cutter.output.text.end > 0
    if not (holds_a_space or ends_in_a_space):
        return chunk
    shorten(cutter.output, 0)
    if ends_in_a_space:
        write_character(cutter.output, " ")
    cutter.held_size = cutter.output.text.end
    return respaced(chunk, holds_a_space, ends_in_a_space)


def take_string(cutter: Cutter) -> str:
    """The text that has become certain since the last call. It may be empty."""
    if cutter.kept == cutter.taken or cutter.only_bom:
        return ""
    string = stored_string(cutter.output, cutter.taken, cutter.kept)
    cutter.taken = cutter.kept
    # To move what is held must not cost more than what was written.
    if cutter.kept >= cutter.output.text.end - cutter.kept:
        drop_start(cutter.output, cutter.kept)
        cutter.line_start -= cutter.kept
        cutter.text_end -= cutter.kept
        cutter.taken = cutter.kept = 0
    return string


def _needs_a_space(cutter: Cutter, cursor: Cursor, start: int) -> bool:
    """Between the text before a cut and the text at `start`."""
    first = character_at(cursor, start)
    # Two halves of a broken character must not meet.
    is_tight = cutter.tight and not continues_a_character(cursor.text, start)
    if is_tight and not _stay_apart(cutter.before_cut, first):
        return False
    return not (first in ".,;:!?" or is_wide_punctuation(first))


def _stay_apart(before: Character, after: Character) -> bool:
    """Two words do, and so do two characters that could become parts of a new marker."""
    if before in "[</|" or (before == "!" and after == "[") or (before == "]" and after in "]("):
        return True
    return (before in ".,;:!?" or _is_in_a_word(before)) and _is_in_a_word(after)


def _add_whitespace(cutter: Cutter, cursor: Cursor, start: int) -> int:
    """Take the whitespace at `start`, and give its end."""
    first = start
    while True:
        blanks_end = skip_blanks(cursor, start)
        if blanks_end > start and not cutter.cutting:
            _hold(cutter, cursor.text, start, blanks_end)
        start = skip_line_ending(cursor, blanks_end)
        if start == blanks_end:
            cutter.tight &= start == first
            return start
        _end_line(cutter, cursor.text, blanks_end, start)


def _end_line(cutter: Cutter, text: Text, start: int, end: int) -> None:
    if cutter.line_has_text or not (cutter.cutting or cutter.swallowing):
        if cutter.line_has_text:
            cutter.text_end = cutter.output.text.end
        cutter.after_empty_line = not cutter.line_has_text
        _hold(cutter, text, start, end)
    else:
        _drop_held(cutter, cutter.line_start if cutter.seen_text else 0)
        cutter.lost_line = True
        cutter.swallowing = cutter.after_empty_line or not cutter.seen_text
    cutter.line_start = cutter.output.text.end
    cutter.cutting = cutter.line_has_text = cutter.on_closers_line = False
    cutter.past_first_line = True


def _hold(cutter: Cutter, text: Text, start: int, end: int) -> None:
    write(cutter.output, text, start, end)
    cutter.held_size += utf8_size(text, start, end)
    if cutter.held_size > LOOK_AHEAD:
        _keep_excess(cutter)


def _keep_excess(cutter: Cutter) -> None:
    """A stream holds only so much. The oldest whitespace stays, in whole characters and endings."""
    output = cutter.output.text
    cursor, cutter.only_bom = Cursor(output, output.end), False
    while cutter.held_size > LOOK_AHEAD and cutter.kept < output.end:
        end = max(skip_line_ending(cursor, cutter.kept), skip_character(cursor, cutter.kept))
        cutter.held_size -= utf8_size(output, cutter.kept, end)
        cutter.kept = end


def _keep_all(cutter: Cutter) -> None:
    cutter.kept, cutter.held_size, cutter.only_bom = cutter.output.text.end, 0, False


def _drop_held(cutter: Cutter, start: int) -> None:
    output, start = cutter.output.text, max(start, cutter.kept)
    if start < output.end:
        cutter.held_size -= utf8_size(output, start, output.end)
        shorten(cutter.output, start)
