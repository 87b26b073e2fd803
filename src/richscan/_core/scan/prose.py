"""Whether a delimiter counts, or is prose about markup.

People write `Use the <think> tag`, and their answer must survive. Such a delimiter is a *mention*.
One test, `is_mention`, serves openers, closers and special tokens. An opener hides what follows it,
so in mid-sentence it also needs a sign that it is meant, such as JSON after it or a closer ahead.
`docs/dialects.md` gives the rules as a table.
"""

from richscan._core.primitives.sets import RuleSet, has_rule
from richscan._core.primitives.text import (
    END,
    NOWHERE,
    Character,
    Cursor,
    Text,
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
    skip_blanks_back,
    skip_character,
    skip_whitespace,
    unit,
)
from richscan._core.scan.characters import (
    NAME_CHARACTERS,
    before_line_ending,
    ends_sentence,
    is_alphanumeric,
    is_blank,
    is_cjk_letter,
    is_digit,
    is_escaped,
    is_letter,
    skip_line_ending,
)
from richscan._core.scan.elements import IN_CONTENT, match_marker
from richscan._core.scan.hits import Found, Hit, found, is_tag
from richscan._core.scan.pairs import Pairs, is_alone_in_a_pair, is_in_a_string
from richscan._core.scan.rules import Rules, role_of
from richscan._core.scan.standing import (
    AFTER_COLON,
    AFTER_REASONING,
    AFTER_SENTENCE,
    AT_LINE_START,
    AT_TEXT_START,
)
from richscan._grammar.limits import MOST_MENTIONS
from richscan._grammar.rows import Counts, Role

_LONGEST_TOOL_NAME = 64
_IN_CODE_SPAN = all_but(b"`\n")
_LONGEST_MARKER = len("######")
# An item's marker is looked for behind so many blanks. After as many it counts as indented.
_MOST_BLANKS = 8


def is_mention(cursor: Cursor, pairs: Pairs, hit: Hit) -> bool:
    """Whether a delimiter is a list's item, a table's cell, quoted, or a word of a sentence."""
    return (
        _is_an_item(cursor, hit)
        or _is_in_a_sentence(cursor, hit)
        or is_alone_in_a_pair(cursor, pairs, hit)
        or is_in_a_string(cursor, pairs, hit)
    )


def opener_counts(cursor: Cursor, rules: Rules, pairs: Pairs, opener: Hit, standing: int) -> bool:
    """Whether an opener in the visible text is markup."""
    counts = rules.markup[opener.row].counts
    if counts in (Counts.AFTER_REASONING, Counts.NOWHERE):
        return counts == Counts.AFTER_REASONING and bool(standing & AFTER_REASONING)
    if counts == Counts.ALWAYS or standing & AT_TEXT_START:
        return True
    if not standing & AT_LINE_START and is_mention(cursor, pairs, _if_empty(cursor, rules, opener)):
        return False
    if counts in (Counts.ANYWHERE, Counts.LINE_START):
        return True
    if standing & (AT_LINE_START | AFTER_SENTENCE):
        return not sentence_goes_on(cursor, opener.end) or _is_closed(cursor, rules, opener)
    if opener.kind == Found.EMPTY_ELEMENT or _is_a_type_argument(cursor, opener.start):
        return False
    return _counts_in_mid_sentence(cursor, rules, opener, bool(standing & AFTER_COLON))


def _if_empty(cursor: Cursor, rules: Rules, opener: Hit) -> Hit:
    """An element with nothing in it, as in `a <think></think> block`, is judged as one word."""
    closer = match_marker(cursor, rules, opener.end, IN_CONTENT)
    is_empty = closer is not None and closer.kind == Found.CLOSER and closer.row == opener.row
    return found(opener.kind, opener.start, closer.end if closer and is_empty else opener.end, 0)


def opens_no_call(cursor: Cursor, rules: Rules, opener: Hit) -> bool:
    """Whether a sentence follows a call's opener and no closer does: the model changed its mind."""
    rule = rules.markup[opener.row]
    if not rule.is_a_call or rule.code:
        return False
    word = skip_whitespace(cursor, opener.end)
    if word == opener.end or not _starts_a_sentence(cursor, word):
        return False
    return not (rule.has_closers and _is_closed(cursor, rules, opener))


def _starts_a_sentence(cursor: Cursor, start: int) -> bool:
    """A capitalised word, a space and a letter; or CJK letters and their punctuation."""
    end = start
    while is_cjk_letter(character_at(cursor, end)):
        end = skip_character(cursor, end)
    if end > start or not "A" <= peek(cursor, start) <= "Z":
        return end > start and character_at(cursor, end) in "，。！、"
    end += 1
    while "a" <= (character := character_at(cursor, end)) <= "z" or character in "'’,!":
        end = skip_character(cursor, end)
    return character == " " and is_letter(peek(cursor, end + 1))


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


def wrapper_ends_reasoning(
    cursor: Cursor, rules: Rules, pairs: Pairs, opener: Hit, standing: int
) -> bool:
    """Models plan their answer's tags in their reasoning, so this takes more than outside it."""
    counts, text = rules.markup[opener.row].counts, cursor.text
    if counts == Counts.AFTER_REASONING or _is_an_item(cursor, opener):
        return False
    if counts == Counts.ANYWHERE or peek(cursor, opener.end) == "{":
        return True
    after_a_closing_quote = (
        character_before(text, opener.start) == '"'
        and opener.start > 1
        and not is_blank(character_before(text, opener.start - 1))
        and not is_alone_in_a_pair(cursor, pairs, opener)
    )
    stands_first = after_a_closing_quote or bool(standing & (AT_LINE_START | AFTER_SENTENCE))
    return stands_first and not sentence_goes_on(cursor, opener.end)


def mark_counts(cursor: Cursor, rules: Rules, mark: Hit) -> bool:
    """Whether a mark's row lets it count here. It may still be a mention."""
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


def _is_an_item(cursor: Cursor, hit: Hit) -> bool:
    """Of a list, or a table's cell. `1. <think>` is an item, and `42.<think>` follows an answer."""
    end = skip_blanks_back(cursor.text, max(hit.start - _MOST_BLANKS, 0), hit.start)
    if end == 0 or not _ends_item_marker(cursor.text, end):
        return False
    return end < hit.start or peek(cursor, hit.end) == "|"


def _ends_item_marker(text: Text, end: int) -> bool:
    """Whether a table's bar ends here, or a marker such as `-`, `##` or `12.` that opens a line."""
    last = unit(text, end - 1)
    start = marker_end = end - (last in ".)")
    if marker_end < end:
        while start > max(marker_end - 2, 0) and is_digit(unit(text, start - 1)):
            start -= 1
    else:
        while start > max(end - _LONGEST_MARKER, 0) and unit(text, start - 1) in "-+*>#":
            start -= 1
    if start == marker_end:
        return last == "|"
    indent = start
    while indent > max(start - _MOST_BLANKS, 0) and unit(text, indent - 1) == " ":
        indent -= 1
    return indent in (0, start - _MOST_BLANKS) or unit(text, indent - 1) == "\n"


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
    closers = rules.markup[opener.row].ended_by
    last = find_closer(cursor, rules, closers, Pairs(opener.end, 0), False)
    return last is not None and last.kind != Found.MENTIONED_CLOSER


def find_closer(
    cursor: Cursor, rules: Rules, closers: RuleSet, ahead: Pairs, or_a_mention: bool
) -> Hit | None:
    """Look for a closer of one of these rules, from the position of `ahead` on.

    A closer beyond an opener that starts a line, or JSON, belongs to that opener. To keep the time
    linear, the search gives up after some mentions, and gives the last as a `MENTIONED_CLOSER`.
    """
    text, mentions, start = cursor.text, 0, ahead.position - 1
    while (start := find_trigger(text, rules.in_content, start + 1, cursor.end)) < cursor.end:
        hit = match_marker(cursor, rules, start, IN_CONTENT)
        if hit is None or is_tag(hit) or not has_rule(closers, hit.row):
            continue
        if hit.kind == Found.OPENER:
            if character_before(text, start) == "\n" or peek(cursor, hit.end) == "{":
                return None
        elif is_a_closer(cursor, ahead, hit) and (
            or_a_mention or not is_mention(cursor, ahead, hit)
        ):
            return hit
        mentions += 1
        if mentions == MOST_MENTIONS:
            hit.kind = Found.MENTIONED_CLOSER
            return hit
    cursor.starved = True
    return None


def is_a_closer(cursor: Cursor, pairs: Pairs, hit: Hit) -> bool:
    """Whether it could end an element. One that is escaped, or alone in quotes, never does."""
    if hit.kind not in (Found.MARKUP, Found.CLOSER) or is_escaped(cursor.text, hit.start):
        return False
    return not is_alone_in_a_pair(cursor, pairs, hit)


def skip_code_span(cursor: Cursor, opener: Hit) -> int:
    """Pass the code span that an opener starts. Markdown is not read inside an element."""
    text, backtick = cursor.text, opener.start - 1
    if backtick < 0 or unit(text, backtick) != "`":
        return NOWHERE
    if backtick and is_alphanumeric(unit(text, backtick - 1)):
        return NOWHERE
    end = skip_all(cursor, opener.end, _IN_CODE_SPAN)
    return end + 1 if peek(cursor, end) == "`" else NOWHERE


def sentence_goes_on(cursor: Cursor, position: int) -> bool:
    after = character_at(cursor, position)
    if after == " ":
        return _continues_a_sentence(character_at(cursor, position + 1))
    return after in ",)、"


def _is_in_a_sentence(cursor: Cursor, hit: Hit) -> bool:
    text, before = cursor.text, character_before(cursor.text, hit.start)
    if is_cjk_letter(before):
        # Between two such letters a closer may be either, and to take it would cost words.
        after = character_at(cursor, hit.end)
        return after in "。，、" or (hit.kind == Found.CLOSER and is_cjk_letter(after))
    if before == "\n":
        line_end = before_line_ending(text, 0, hit.start - 1)
        is_wrapped = is_any_alphanumeric(character_before(text, line_end))
        return is_wrapped and sentence_goes_on(cursor, hit.end)
    if before in "('":
        # Only prose or code has an opening mark straight before a delimiter.
        return character_before(text, hit.start - 1) in " ([="
    if not _follows_a_word(cursor, hit):
        return before == " " and peek(cursor, hit.end) in ",)"
    if (next_line := skip_line_ending(cursor, hit.end)) > hit.end:
        return is_any_lower_case(character_at(cursor, next_line))
    if peek(cursor, hit.end) != " ":
        return peek(cursor, hit.end) in ".,;:!?)"
    after = character_at(cursor, hit.end + 1)
    return after in "(|–—" or _continues_a_sentence(after)


def _follows_a_word(cursor: Cursor, hit: Hit) -> bool:
    """After a space, and a word or a comma."""
    if character_before(cursor.text, hit.start) != " ":
        return False
    last = character_before(cursor.text, hit.start - 1)
    return last == "," or is_any_alphanumeric(last)


def _ends_a_phrase(character: Character) -> bool:
    return character in ".,;:!?)'`*…、。，）’”」"


def _continues_a_sentence(letter: Character) -> bool:
    """A script without capitals does not show where a sentence starts."""
    return is_any_lower_case(letter) or is_cjk_letter(letter)
