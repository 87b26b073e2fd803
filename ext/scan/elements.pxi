# What stands in angle brackets, by its spelling and its neighbours: elements and special tokens.

cdef enum:
    LONGEST_SPECIAL_TOKEN = 64
    WIDE_BAR = 0xFF5C


cdef bint match_special_token(Cursor *cursor, int64_t start, Hit *hit) noexcept nogil:
    cdef int size, length = 0
    if peek(cursor, start) != c'<':
        return False
    cdef uint32_t character, bar = peek_character(cursor, start + 1, &size)
    cdef int64_t position = start + 1 + size
    while bar in (c'|', WIDE_BAR) and length <= LONGEST_SPECIAL_TOKEN:
        character = peek_character(cursor, position, &size)
        if character in (c'\r', c'\n', END) or is_blank(character):
            return False
        if character == bar and length and peek(cursor, position + size) == c'>':
            return found(hit, MARKUP, start, position + size + 1)
        length += not (cursor.text.utf8 and is_continuation(unit(cursor.text, position)))
        position += size
    return False


cdef inline int64_t skip_element_name(Cursor *cursor, int64_t start) noexcept nogil:
    cdef int64_t end = start
    if not is_letter(peek(cursor, start)):
        return start
    while end - start <= LONGEST_NAME and (
        is_alphanumeric(peek(cursor, end)) or peek(cursor, end) in (c'_', c'-')
    ):
        end += 1
    return end


cdef int64_t skip_element_attributes(Cursor *cursor, int64_t name_end) noexcept nogil:
    """Up to the `>`. Words with no `=`, as in `<thought experiment>`, are no attributes."""
    cdef int64_t position = skip_blanks(cursor, name_end)
    cdef int64_t attribute_end = skip_name(cursor, position, b"_:.-")
    if attribute_end == position or position == name_end:
        return position + (peek(cursor, position) == c'/')
    if peek(cursor, skip_blanks(cursor, attribute_end)) != c'=':
        return NOWHERE
    while peek(cursor, position) not in (c'<', c'>', c'\n', END):
        position += 1
    return position


cdef bint match_element(Cursor *cursor, const Rules *rules, int64_t start, Hit *hit) noexcept nogil:
    if not rules.element_count or peek(cursor, start) != c'<':
        return False
    cdef bint closes = peek(cursor, start + 1) == c'/'
    cdef int64_t name = start + 1 + closes, end = skip_element_name(cursor, name)
    if 0 < end - name <= LONGEST_NAME and peek(cursor, end) == c':':
        name, end = end + 1, skip_element_name(cursor, end + 1)
    cdef const ElementRule *rule
    cdef int index
    for index in range(rules.element_count):
        rule = rules.elements + index
        if rule.name.length == end - name and not rule.value.length \
                and has_name(cursor, name, &rule.name):
            break
    else:
        return False
    end = skip_blanks(cursor, end) if closes else skip_element_attributes(cursor, end)
    if end == NOWHERE or peek(cursor, end) != c'>':
        return False
    hit.tag = index
    if closes:
        return found(hit, CLOSER, start, end + 1)
    return found(hit, EMPTY_ELEMENT if peek(cursor, end - 1) == c'/' else OPENER, start, end + 1)


cdef inline bint match_markup(
    Cursor *cursor, const Rules *rules, int64_t start, Hit *hit
) noexcept nogil:
    """A tag, a special token or an element's tag, by spelling alone."""
    if peek(cursor, start) != c'<':
        return match_tag(cursor, rules, start, False, hit)
    return (rules.special_tokens and match_special_token(cursor, start, hit)) \
        or match_element(cursor, rules, start, hit)


cdef inline bint opens_a_payload(Cursor *cursor, const Hit *opener) noexcept nogil:
    return peek(cursor, opener.end) in (c'{', c'<')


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


cdef bint is_in_a_sentence(Cursor *cursor, const Hit *closer) noexcept nogil:
    cdef int size
    cdef uint32_t after, before = character_before(cursor.text, closer.start, &size)
    if is_cjk_letter(before):
        return is_cjk_letter(peek_character(cursor, closer.end, &size))
    if before != c' ' or not is_any_alphanumeric(
        character_before(cursor.text, closer.start - 1, &size)
    ):
        return False
    if peek(cursor, closer.end) != c' ':
        return is_one_of(peek(cursor, closer.end), b".,;:!?)")
    after = peek_character(cursor, closer.end + 1, &size)
    return after == c'(' or is_any_lower_case(after)
