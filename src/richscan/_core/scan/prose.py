"""Whether a delimiter counts, or is prose about markup.

People write `Use the <think> tag`, and their answer must survive. Such a delimiter is a *mention*.
The sentence around a delimiter tells the two apart, and where it does not, a look ahead for the
closer does. `docs/dialects.md` gives the rules as a table.
"""

from richscan._core.primitives.sets import RuleSet, has_rule
from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    all_but,
    character_at,
    character_before,
    find_trigger,
    has_word,
    is_any_alphanumeric,
    is_any_lower_case,
    peek,
    skip_all,
    skip_blanks,
    unit,
)
from richscan._core.scan.characters import (
    NAME_CHARACTERS,
    before_line_ending,
    ends_sentence,
    is_alphanumeric,
    is_blank,
    is_cjk_letter,
    is_escaped,
    skip_line_ending,
)
from richscan._core.scan.elements import IN_CONTENT, match_marker
from richscan._core.scan.hits import Found, Hit, is_tag
from richscan._core.scan.rules import Rules, role_of
from richscan._core.scan.standing import (
    AFTER_COLON,
    AFTER_REASONING,
    AFTER_SENTENCE,
    AS_AN_ITEM,
    AT_LINE_START,
    AT_TEXT_START,
)
from richscan._grammar.limits import MOST_MENTIONS
from richscan._grammar.rows import Counts, Role

_LONGEST_TOOL_NAME = 64
_IN_CODE_SPAN = all_but(b"`\n")


def opener_counts(cursor: Cursor, rules: Rules, opener: Hit, standing: int) -> bool:
    """With no element open."""
    counts = rules.markup[opener.row].counts
    if counts == Counts.AFTER_REASONING:
        return bool(standing & AFTER_REASONING)
    if counts not in (Counts.GUARDED, Counts.TOKEN) or standing & AT_TEXT_START:
        return True
    if is_an_item(cursor, opener, standing):
        return False
    if standing & (AT_LINE_START | AFTER_SENTENCE):
        return not sentence_goes_on(cursor, opener.end) or _is_closed(cursor, rules, opener)
    if opener.kind == Found.EMPTY_ELEMENT or _is_a_type_argument(cursor, opener.start):
        return False
    return _counts_in_mid_sentence(cursor, rules, opener, bool(standing & AFTER_COLON))


def _counts_in_mid_sentence(cursor: Cursor, rules: Rules, opener: Hit, after_colon: bool) -> bool:
    is_token = rules.markup[opener.row].counts == Counts.TOKEN
    after_blanks = skip_blanks(cursor, opener.end)
    next_line = skip_line_ending(cursor, after_blanks)
    following = character_at(cursor, next_line)
    if following == END:
        return is_token and not _follows_a_word(cursor, opener)
    is_announced = after_colon and role_of(rules, opener) not in (Role.REASONING, Role.WRAPPER)
    if next_line > after_blanks:
        if is_any_lower_case(following):
            return is_announced and _is_closed(cursor, rules, opener)
        if following in "\r\n" and _follows_a_word(cursor, opener):
            return _is_closed(cursor, rules, opener)
        return not (following in "-*|" and _follows_a_word(cursor, opener))
    if after_blanks > opener.end:
        return is_announced and (
            following == "{" or (following == "<" and _is_closed(cursor, rules, opener))
        )
    return not _ends_a_phrase(following) and (
        is_token
        or opens_a_payload(cursor, rules, opener)
        or (after_colon and not is_cjk_letter(following))
        or _is_closed(cursor, rules, opener)
    )


def _is_a_type_argument(cursor: Cursor, start: int) -> bool:
    """As in `List<Thought>`."""
    return (
        "a" <= character_before(cursor.text, start) <= "z"
        and unit(cursor.text, start) == "<"
        and "A" <= peek(cursor, start + 1) <= "Z"
        and "a" <= peek(cursor, start + 2) <= "z"
    )


def wrapper_ends_reasoning(cursor: Cursor, rules: Rules, opener: Hit, standing: int) -> bool:
    """Models plan their answer's tags in their reasoning, so this takes more than outside it."""
    counts, text = rules.markup[opener.row].counts, cursor.text
    if counts == Counts.AFTER_REASONING or is_an_item(cursor, opener, standing):
        return False
    if counts == Counts.ANYWHERE or peek(cursor, opener.end) == "{":
        return True
    after_a_closing_quote = (
        character_before(text, opener.start) == '"'
        and opener.start > 1
        and not (is_blank(character_before(text, opener.start - 1)) or is_quoted(cursor, opener))
    )
    stands_first = after_a_closing_quote or bool(standing & (AT_LINE_START | AFTER_SENTENCE))
    return stands_first and not sentence_goes_on(cursor, opener.end)


def mark_counts(cursor: Cursor, rules: Rules, mark: Hit) -> bool:
    counts = rules.markup[mark.row].counts
    if counts != Counts.GLUED:
        return counts != Counts.NOWHERE
    before = character_before(cursor.text, mark.start)
    return (
        is_any_alphanumeric(before)
        or ends_sentence(before)
        or before == ">"
        or is_any_alphanumeric(character_at(cursor, mark.end))
    )


def is_an_item(cursor: Cursor, hit: Hit, standing: int) -> bool:
    """Of a list, or a table's cell. `1. <think>` is an item, and `42.<think>` follows an answer."""
    return bool(standing & AS_AN_ITEM) and (
        is_blank(character_before(cursor.text, hit.start)) or peek(cursor, hit.end) == "|"
    )


def opens_a_payload(cursor: Cursor, rules: Rules, opener: Hit) -> bool:
    """Whether JSON follows, or a tool's name and then its family's inner markup."""
    if role_of(rules, opener) in (Role.REASONING, Role.WRAPPER):
        return peek(cursor, opener.end) == "{"
    name = Cursor(cursor.text, min(cursor.end, opener.end + _LONGEST_TOOL_NAME))
    end = skip_all(name, opener.end, NAME_CHARACTERS)
    if peek(cursor, end) == "{" or has_word(cursor, end, b"[{"):
        return True
    if inner := match_marker(cursor, rules, end, IN_CONTENT):
        return inner.kind != Found.CLOSER
    return peek(cursor, opener.end) == "<"


def _is_closed(cursor: Cursor, rules: Rules, opener: Hit) -> bool:
    last = find_closer(cursor, rules, rules.markup[opener.row].ended_by, opener.end, False)
    return last is not None and last.kind != Found.MENTIONED_CLOSER


def find_closer(
    cursor: Cursor, rules: Rules, closers: RuleSet, position: int, in_sentences: bool
) -> Hit | None:
    """Look ahead for a closer of one of these rules, if asked also for one in a sentence.

    A closer beyond an opener that starts a line belongs to that opener. To keep the time linear,
    the search gives up after some mentions. It then gives the last as a `MENTIONED_CLOSER`.
    """
    text, mentions, start = cursor.text, 0, position - 1
    while (start := find_trigger(text, rules.in_content, start + 1, cursor.end)) < cursor.end:
        hit = match_marker(cursor, rules, start, IN_CONTENT)
        if hit is None or is_tag(hit) or not has_rule(closers, hit.row):
            continue
        if hit.kind == Found.OPENER:
            if character_before(text, start) == "\n":
                return None
        elif is_a_closer(cursor, hit) and (
            in_sentences or not is_in_a_sentence(cursor, hit, False)
        ):
            return hit
        mentions += 1
        if mentions == MOST_MENTIONS:
            hit.kind = Found.MENTIONED_CLOSER
            return hit
    cursor.starved = True
    return None


def is_a_closer(cursor: Cursor, hit: Hit) -> bool:
    closes = hit.kind == Found.MARKUP or (hit.kind == Found.CLOSER and not is_quoted(cursor, hit))
    return closes and not is_escaped(cursor.text, hit.start)


def skip_code_span(cursor: Cursor, opener: Hit) -> int:
    """Pass the code span that an opener starts. Markdown is not read inside an element."""
    text, backtick = cursor.text, opener.start - 1
    if backtick < 0 or unit(text, backtick) != "`":
        return NOWHERE
    if backtick and is_alphanumeric(unit(text, backtick - 1)):
        return NOWHERE
    end = skip_all(cursor, opener.end, _IN_CODE_SPAN)
    return end + 1 if peek(cursor, end) == "`" else NOWHERE


def is_quoted(cursor: Cursor, hit: Hit) -> bool:
    """Whether it stands between a pair of quotes, parentheses, asterisks or backticks."""
    partner = _closing_mark(character_before(cursor.text, hit.start))
    return partner != END and character_at(cursor, hit.end) == partner


def _closing_mark(opening: Character) -> Character:
    if opening in "\"'*`":
        return opening
    # In Unicode, each of these is followed by its partner.
    if opening in "(（‘“「『":
        return chr(ord(opening) + 1)
    return "»" if opening == "«" else END


def sentence_goes_on(cursor: Cursor, position: int) -> bool:
    after = character_at(cursor, position)
    if after == " ":
        return _continues_a_sentence(character_at(cursor, position + 1))
    return after in ",)、"


def is_in_a_sentence(cursor: Cursor, closer: Hit, at_a_lines_end: bool) -> bool:
    """Whether it is a word of a sentence. If asked, a line's last word is so whatever follows."""
    text, before = cursor.text, character_before(cursor.text, closer.start)
    if is_cjk_letter(before):
        after = character_at(cursor, closer.end)
        return is_cjk_letter(after) or after in "。，、"
    if before == "\n":
        line_end = before_line_ending(text, 0, closer.start - 1)
        is_wrapped = is_any_alphanumeric(character_before(text, line_end))
        return is_wrapped and sentence_goes_on(cursor, closer.end)
    if not _follows_a_word(cursor, closer):
        return False
    if (next_line := skip_line_ending(cursor, closer.end)) > closer.end:
        return at_a_lines_end or is_any_lower_case(character_at(cursor, next_line))
    if peek(cursor, closer.end) != " ":
        return peek(cursor, closer.end) in ".,;:!?)"
    after = character_at(cursor, closer.end + 1)
    return after in "(|" or _continues_a_sentence(after)


def is_set_off(cursor: Cursor, closer: Hit) -> bool:
    """By a space before it or by punctuation after it, as a word is and a real closer seldom."""
    before = character_before(cursor.text, closer.start)
    return before == " " or _ends_a_phrase(character_at(cursor, closer.end))


def _follows_a_word(cursor: Cursor, hit: Hit) -> bool:
    before = character_before(cursor.text, hit.start)
    return before == " " and is_any_alphanumeric(character_before(cursor.text, hit.start - 1))


def _ends_a_phrase(character: Character) -> bool:
    return character in ".,;:!?)'`*…、。，）’”」"


def _continues_a_sentence(letter: Character) -> bool:
    """A script without capitals does not show where a sentence starts."""
    return is_any_lower_case(letter) or is_cjk_letter(letter)
