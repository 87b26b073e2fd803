# Whether a delimiter counts or is prose about markup, by the sentence around it.

from richscan._grammar import limits

cdef enum:
    LONGEST_TOOL_NAME = 64

cdef int MOST_MENTIONS = limits.MOST_MENTIONS

# How a look ahead for a closer ended.
cdef enum Search:
    CLOSER_FOUND
    NO_CLOSER
    GAVE_UP


cdef inline uint32_t character_at(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int size
    return peek_character(cursor, position, &size)


cdef inline uint32_t last_before(Cursor *cursor, int64_t position) noexcept nogil:
    cdef int size
    return character_before(cursor.text, position, &size)


cdef bint opener_counts(
    Cursor *cursor, const Rules *rules, const Hit *opener, int flags
) noexcept nogil:
    """With no element open. `flags` are those of its standing."""
    cdef int counts = rules.markup[opener.tag].counts
    if counts == ONLY_AFTER_REASONING:
        return flags & AFTER_REASONING
    if counts not in (GUARDED, AS_A_TOKEN) or flags & AT_TEXT_START:
        return True
    if is_an_item(cursor, opener, flags):
        return False
    if flags & (AT_LINE_START | AFTER_SENTENCE):
        return not sentence_goes_on(cursor, opener.end) or is_closed(cursor, rules, opener)
    if opener.kind == EMPTY_ELEMENT or is_a_type_argument(cursor, opener.start):
        return False
    cdef int64_t rest = skip_blanks(cursor, opener.end), line = skip_line_ending(cursor, rest)
    cdef uint32_t after = character_at(cursor, line)
    if after == END:
        return counts == AS_A_TOKEN and not follows_a_word(cursor, opener)
    cdef bint is_announced = flags & AFTER_COLON \
        and rules.markup[opener.tag].role not in (REASONING, WRAPPER)
    if line > rest:
        if is_any_lower_case(after):
            return is_announced and is_closed(cursor, rules, opener)
        if after in (c'\r', c'\n') and follows_a_word(cursor, opener):
            return is_closed(cursor, rules, opener)
        return not (after in (c'-', c'*', c'|') and follows_a_word(cursor, opener))
    if rest > opener.end:
        return is_announced \
            and (after == c'{' or (after == c'<' and is_closed(cursor, rules, opener)))
    if ends_a_phrase(after):
        return False
    return counts == AS_A_TOKEN or opens_a_payload(cursor, rules, opener) \
        or (flags & AFTER_COLON and not is_cjk_letter(after)) or is_closed(cursor, rules, opener)


cdef inline bint is_a_type_argument(Cursor *cursor, int64_t start) noexcept nogil:
    """As in `List<Thought>`."""
    return c'a' <= last_before(cursor, start) <= c'z' and unit(cursor.text, start) == c'<' \
        and c'A' <= peek(cursor, start + 1) <= c'Z' and c'a' <= peek(cursor, start + 2) <= c'z'


cdef bint wrapper_ends_reasoning(
    Cursor *cursor, const Rules *rules, const Hit *opener, int flags
) noexcept nogil:
    """Models plan their answer's tags in their reasoning, so this takes more than outside it."""
    cdef int counts = rules.markup[opener.tag].counts
    if counts == ONLY_AFTER_REASONING or is_an_item(cursor, opener, flags):
        return False
    if counts == ANYWHERE or peek(cursor, opener.end) == c'{':
        return True
    cdef bint after_a_quote = last_before(cursor, opener.start) == c'"' and opener.start > 1 \
        and not (is_blank(last_before(cursor, opener.start - 1)) or is_quoted(cursor, opener))
    return (after_a_quote or flags & (AT_LINE_START | AFTER_SENTENCE)) \
        and not sentence_goes_on(cursor, opener.end)


cdef bint mark_counts(Cursor *cursor, const Rules *rules, const Hit *mark) noexcept nogil:
    cdef int counts = rules.markup[mark.tag].counts
    if counts != GLUED:
        return counts != NEVER
    cdef uint32_t before = last_before(cursor, mark.start)
    return is_any_alphanumeric(before) or ends_sentence(before) or before == c'>' \
        or is_any_alphanumeric(character_at(cursor, mark.end))


cdef inline bint is_an_item(Cursor *cursor, const Hit *hit, int flags) noexcept nogil:
    """Of a list, or a table's cell. `1. <think>` is one, and `42.<think>` an answer."""
    return flags & AS_AN_ITEM \
        and (is_blank(last_before(cursor, hit.start)) or peek(cursor, hit.end) == c'|')


cdef bint opens_a_payload(Cursor *cursor, const Rules *rules, const Hit *opener) noexcept nogil:
    """JSON follows, or a tool's name and then its family's inner markup."""
    if rules.markup[opener.tag].role in (REASONING, WRAPPER):
        return peek(cursor, opener.end) == c'{'
    cdef Cursor name = Cursor(cursor.text, min(cursor.end, opener.end + LONGEST_TOOL_NAME), False)
    cdef int64_t end = skip_name(&name, opener.end, b"_.:-")
    cdef Hit inner
    if peek(cursor, end) == c'{' or has_word(cursor, end, b"[{"):
        return True
    if match_delimiter(cursor, rules, end, AS_CONTENT, &inner):
        return inner.kind != CLOSER
    return peek(cursor, opener.end) == c'<'


cdef inline bint is_closed(Cursor *cursor, const Rules *rules, const Hit *opener) noexcept nogil:
    cdef int64_t position = opener.end
    cdef const RuleSet *closers = &rules.markup[opener.tag].ended_by
    return find_closer(cursor, rules, closers, &position, False) == CLOSER_FOUND


cdef Search find_closer(
    Cursor *cursor, const Rules *rules, const RuleSet *closers, int64_t *position, bint in_sentences
) noexcept nogil:
    """Look ahead for a closer of one of these rules, and move `position` to where that ended.

    A closer beyond an opener that starts a line is that opener's. Giving up after some mentions
    keeps the time linear.
    """
    cdef Hit hit
    cdef int mentions = 0
    cdef int64_t start = position[0] - 1
    while True:
        position[0] = start = find_trigger(cursor.text, rules.in_content, start + 1, cursor.end)
        if start == cursor.end:
            cursor.starved = True
            return NO_CLOSER
        if not match_delimiter(cursor, rules, start, AS_CONTENT, &hit) or is_tag(&hit) \
                or not has_rule(closers, hit.tag):
            continue
        if hit.kind == OPENER:
            if last_before(cursor, start) == c'\n':
                return NO_CLOSER
        elif is_a_closer(cursor, &hit) \
                and (in_sentences or not is_in_a_sentence(cursor, &hit, False)):
            return CLOSER_FOUND
        mentions += 1
        if mentions == MOST_MENTIONS:
            return GAVE_UP


cdef inline bint is_a_closer(Cursor *cursor, const Hit *hit) noexcept nogil:
    return (hit.kind == MARKUP or (hit.kind == CLOSER and not is_quoted(cursor, hit))) \
        and not is_escaped(cursor.text, hit.start)


cdef int64_t skip_code_span(Cursor *cursor, const Hit *opener) noexcept nogil:
    """Pass the code span that an opener starts, as in `<think></think>`."""
    cdef int64_t tick = opener.start - 1, end = opener.end
    if tick < 0 or unit(cursor.text, tick) != c'`' \
            or (tick and is_alphanumeric(unit(cursor.text, tick - 1))):
        return NOWHERE
    while peek(cursor, end) not in (c'`', c'\n', END):
        end += 1
    return end + 1 if peek(cursor, end) == c'`' else NOWHERE


cdef inline uint32_t closing_mark(uint32_t opening) noexcept nogil:
    """The other half of a pair of quotes, parentheses, asterisks or backticks; else 0."""
    if opening in (c'"', c"'", c'*', c'`'):
        return opening
    # ( （ ‘ “ 「 『 are each followed by their closers, but « is not.
    if opening in (c'(', 0xFF08, 0x2018, 0x201C, 0x300C, 0x300E):
        return opening + 1
    return 0xBB if opening == 0xAB else 0


cdef bint is_quoted(Cursor *cursor, const Hit *closer) noexcept nogil:
    cdef int size
    cdef uint32_t mark = closing_mark(character_before(cursor.text, closer.start, &size))
    return mark and peek_character(cursor, closer.end, &size) == mark


cdef inline bint is_cjk_letter(uint32_t character) noexcept nogil:
    return 0x3041 <= character <= 0x30FA or 0x3400 <= character <= 0x9FFF \
        or 0xAC00 <= character <= 0xD7A3 or 0xF900 <= character <= 0xFAFF


cdef inline bint ends_a_phrase(uint32_t character) noexcept nogil:
    # … 、 。 ， ） ’ ” 」
    return is_one_of(character, b".,;:!?)'`*") \
        or character in (0x2026, 0x3001, 0x3002, 0xFF0C, 0xFF09, 0x2019, 0x201D, 0x300D)


cdef bint sentence_goes_on(Cursor *cursor, int64_t position) noexcept nogil:
    cdef uint32_t after = character_at(cursor, position)
    if after == c' ':
        return goes_on(character_at(cursor, position + 1))
    return after in (c',', c')', 0x3001)


cdef bint is_in_a_sentence(Cursor *cursor, const Hit *closer, bint at_a_lines_end) noexcept nogil:
    """Whether it is a word of one. If asked, the last word of a line is so whatever follows."""
    cdef uint32_t after, before = last_before(cursor, closer.start)
    cdef int64_t line
    if is_cjk_letter(before):
        after = character_at(cursor, closer.end)
        return is_cjk_letter(after) or after in (0x3002, 0xFF0C, 0x3001)
    if before == c'\n':
        line = before_line_ending(cursor.text, 0, closer.start - 1)
        return is_any_alphanumeric(last_before(cursor, line)) \
            and sentence_goes_on(cursor, closer.end)
    if not follows_a_word(cursor, closer):
        return False
    if (line := skip_line_ending(cursor, closer.end)) > closer.end:
        return at_a_lines_end or is_any_lower_case(character_at(cursor, line))
    if peek(cursor, closer.end) != c' ':
        return is_one_of(peek(cursor, closer.end), b".,;:!?)")
    after = character_at(cursor, closer.end + 1)
    return after in (c'(', c'|') or goes_on(after)


cdef inline bint is_set_off(Cursor *cursor, const Hit *closer) noexcept nogil:
    """By a space before it or by punctuation after it, as a word is and a real closer seldom."""
    return last_before(cursor, closer.start) == c' ' \
        or ends_a_phrase(character_at(cursor, closer.end))


cdef inline bint follows_a_word(Cursor *cursor, const Hit *hit) noexcept nogil:
    return last_before(cursor, hit.start) == c' ' \
        and is_any_alphanumeric(last_before(cursor, hit.start - 1))


cdef inline bint goes_on(uint32_t letter) noexcept nogil:
    """A script without capitals does not show where a sentence starts."""
    return is_any_lower_case(letter) or is_cjk_letter(letter)
