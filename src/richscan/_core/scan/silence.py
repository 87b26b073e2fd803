"""Silence tokens, such as `NO_REPLY`, with which a model says that it has nothing to say.

There are two questions. The scanner asks whether a token stands at an edge of its line or of the
text, and so goes. At the end, the draft asks whether the text that is left has only tokens and
punctuation. Anywhere else a token is prose, as in `Say NO_REPLY to stay quiet.`
"""

from richscan._core.primitives.patterns import match_pattern
from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    Text,
    character_at,
    count_characters,
    find_newline,
    has_word,
    is_any_lower_case,
    only,
    peek,
    skip_all,
    skip_blanks,
    skip_blanks_back,
    skip_character,
    skip_exact_name,
    skip_name,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import (
    before_line_ending,
    bom_length,
    is_blank,
    is_letter,
    is_wide_punctuation,
    skip_line_ending,
    skip_run,
)
from richscan._core.scan.elements import IN_TEXT, match_marker
from richscan._core.scan.hits import Found, Hit, found
from richscan._core.scan.inline import match_embed
from richscan._core.scan.media import read_media_line
from richscan._core.scan.pairs import Pairs
from richscan._core.scan.prose import find_closer, mark_counts, opens_a_payload
from richscan._core.scan.rules import Rules, letter_bit, role_of
from richscan._core.scan.spellings import KEYWORD_LENGTH, MEDIA_KEYWORD
from richscan._core.scan.standing import (
    AFTER_CLAUSE,
    AT_LINE_START,
    AT_TEXT_START,
    Standing,
    standing_at,
)
from richscan._grammar.compile import Where
from richscan._grammar.limits import LONGEST_SILENCE, NO_WORD_YET, SPOKEN
from richscan._grammar.rows import Counts, Role

MAY_HOLD_A_TOKEN = AT_LINE_START | AFTER_CLAUSE

# At most this many asterisks before a token go with it, so that a stream holds few back.
_MOST_STARS = 8
_AS_SILENCE = int(Where.AS_SILENCE)
_JSON_OPENERS = only(b" \t\r\n[]{},")
_ACTION_KEY = b'"action"'
_ACTION_KEY_LENGTH = len(_ACTION_KEY)


def stars_before(text: Text, floor: int, position: int) -> int:
    floor = max(floor, position - _MOST_STARS, 0)
    while position > floor and unit(text, position - 1) == "*":
        position -= 1
    return position


def match_token(
    cursor: Cursor, rules: Rules, known: Standing, floor: int, start: int, scratch: list[Hit]
) -> Hit | None:
    """A token that goes, with the asterisks around it but none before `floor`."""
    probe, row, token_end = Cursor(cursor.text, cursor.end), 0, NOWHERE
    for row in range(len(rules.tokens)):
        if (token_end := skip_exact_name(probe, start, rules.tokens[row].name)) != NOWHERE:
            break
    if token_end == NOWHERE and not probe.starved:
        return None
    first = stars_before(cursor.text, floor, start)
    standing = standing_at(known, cursor.text, first)
    if not standing & MAY_HOLD_A_TOKEN:
        return None
    cursor.starved |= probe.starved
    if token_end == NOWHERE:
        return None
    end = skip_run(cursor, token_end, "*")
    if not _token_goes(cursor, rules, standing, end, scratch):
        return None
    hit = found(Found.SILENCE, start, end, row)
    # In `**Done.**NO_REPLY` the asterisks are the sentence's.
    if (
        end > token_end
        or standing & AT_LINE_START
        or skip_blanks_back(cursor.text, 0, first) < first
    ):
        hit.cut_start = first
    return hit


def _token_goes(cursor: Cursor, rules: Rules, standing: int, end: int, scratch: list[Hit]) -> bool:
    at_line_start = bool(standing & AT_LINE_START)
    rest = _skip_what_goes(cursor, rules, end, not at_line_start, scratch)
    following = character_at(cursor, rest)
    if following == END:
        return cursor.end == cursor.text.end
    opens_the_text = bool(standing & AT_TEXT_START) and rest > end
    return at_line_start and (
        skip_line_ending(cursor, rest) > rest
        or (opens_the_text and not is_any_lower_case(following))
    )


def _skip_what_goes(
    cursor: Cursor, rules: Rules, position: int, across_lines: bool, scratch: list[Hit]
) -> int:
    """Pass blanks, and what is spelled like something that is taken out of the text."""
    on_a_new_line = False
    while True:
        position = skip_blanks(cursor, position)
        end = skip_line_ending(cursor, position) if across_lines else position
        if end > position:
            on_a_new_line = True
        elif marker := match_marker(cursor, rules, position, IN_TEXT):
            if _goes_whole(cursor, rules, marker, on_a_new_line):
                end = _skip_with_content(cursor, rules, marker)
        elif embed := match_embed(cursor, position):
            end = embed.end
        elif on_a_new_line or rules.loose_media:
            end = _skip_media_line(cursor, rules, position, scratch)
        if end == position:
            return position
        position = end


def _goes_whole(cursor: Cursor, rules: Rules, marker: Hit, on_a_new_line: bool) -> bool:
    if marker.kind == Found.MARKUP:
        return marker.value_start == marker.value_end and mark_counts(cursor, rules, marker)
    if marker.kind not in (Found.OPENER, Found.EMPTY_ELEMENT):
        return marker.kind != Found.DISARMED
    counts = rules.markup[marker.row].counts
    return counts in (Counts.TOKEN, Counts.ANYWHERE, Counts.ALWAYS) or (
        counts == Counts.GUARDED and (on_a_new_line or opens_a_payload(cursor, rules, marker))
    )


def _skip_with_content(cursor: Cursor, rules: Rules, marker: Hit) -> int:
    """Pass a marker, and what it hides up to the first closer that is spelled for it."""
    if marker.kind != Found.OPENER or role_of(rules, marker) == Role.WRAPPER:
        return marker.end
    closers = rules.markup[marker.row].ended_by
    closer = find_closer(cursor, rules, closers, Pairs(marker.end, 0), True)
    if closer is None:
        return cursor.end
    return closer.start if closer.kind == Found.MENTIONED_CLOSER else closer.end


def _skip_media_line(cursor: Cursor, rules: Rules, start: int, scratch: list[Hit]) -> int:
    if not has_word(cursor, start, MEDIA_KEYWORD):
        return start
    line = Cursor(cursor.text, find_newline(cursor.text, start, cursor.end))
    if line.end == cursor.end:
        cursor.starved = True
    else:
        line.end = before_line_ending(cursor.text, start, line.end)
    first = len(scratch)
    if read_media_line(line, rules, start, start + KEYWORD_LENGTH, False, scratch):
        start = scratch[first].cut_end
    del scratch[first:]
    return start


def is_spoken(rules: Rules, text: Text) -> bool:
    """Whether a whole text is more than silence."""
    return _is_plainly_spoken(rules, text) or whole_silence(rules, text) < 0


def _is_plainly_spoken(rules: Rules, text: Text) -> bool:
    """A quick test that settles most texts: by their length, or by their first character."""
    if not rules.has_silence or text.end > 4 * LONGEST_SILENCE:
        return True
    first = character_at(Cursor(text, text.end), 0)
    if is_letter(first):
        return not letter_bit(first) & rules.initials
    return not (rules.has_phrases or first in ("`", END) or _may_surround_silence(first))


def whole_silence(rules: Rules, text: Text) -> int:
    """The row of the first token in a text that has only tokens and punctuation.

    That is `NO_WORD_YET` if it has no token, and `SPOKEN` for any other text. Unless the text is
    final, it is `SPOKEN` only if nothing that follows could change that.
    """
    if _is_plainly_spoken(rules, text) or count_characters(text, 0, text.end) > LONGEST_SILENCE:
        return SPOKEN
    cursor, verdict = Cursor(text, text.end), NO_WORD_YET
    # Indentation makes no code here: real heartbeats have it, and an example has words too.
    start = skip_whitespace(cursor, bom_length(text))
    position = _skip_action_key(cursor, start)
    if position == start and rules.knows_data and _is_json(cursor, start):
        return NO_WORD_YET if cursor.starved and not text.final else SPOKEN
    while position < text.end:
        if token := _match_silence(cursor, rules, position):
            verdict, position = token.row if verdict == NO_WORD_YET else verdict, token.end
            continue
        character, position = character_at(cursor, position), skip_character(cursor, position)
        # One backtick makes no fence, and a `>` after a token makes no block quote.
        if not (
            _may_surround_silence(character)
            or (character == ">" and verdict >= 0)
            or (character == "`" and peek(cursor, position) != "`")
        ):
            return NO_WORD_YET if cursor.starved and not text.final else SPOKEN
    return verdict


def _match_silence(cursor: Cursor, rules: Rules, start: int) -> Hit | None:
    """A token in any letter case, or a phrase as it is written."""
    for row in range(len(rules.tokens)):
        if (end := skip_name(cursor, start, rules.tokens[row].unclosed)) != NOWHERE:
            return found(Found.SILENCE, start, end, row)
    return (
        match_pattern(rules.delimiters, cursor, start, _AS_SILENCE) if rules.has_phrases else None
    )


def _is_json(cursor: Cursor, start: int) -> bool:
    """As `["NO_REPLY"]` is, which a program has asked for."""
    first_string = skip_all(cursor, start, _JSON_OPENERS)
    return peek(cursor, start) in "{[" and peek(cursor, first_string) == '"'


def _skip_action_key(cursor: Cursor, start: int) -> int:
    """Pass the start of `{"action":"NO_REPLY"}`, which OpenClaw's models write."""
    if peek(cursor, start) != "{":
        return start
    key = skip_whitespace(cursor, start + 1)
    return key + _ACTION_KEY_LENGTH if has_word(cursor, key, _ACTION_KEY) else start


def _may_surround_silence(character: Character) -> bool:
    """Tildes and the backslash are left out, since they make a token inert."""
    return (
        is_blank(character)
        or is_wide_punctuation(character)
        or character in "\r\n\"'*_.,;:!?()[]{}<-\ufeff«»—‘’“”…「」『』"
    )
