# What stands in double square brackets, by the grammar's table.

cdef enum:
    MAX_VALUE_LENGTH = 256


cdef int64_t skip_value(Cursor *cursor, int64_t position, Hit *hit) noexcept nogil:
    """Pass a tag's value and the blanks around it."""
    cdef int size, length = 0
    cdef bint after_tab = False
    hit.value_start = hit.value_end = position = skip_blanks(cursor, position)
    cdef uint32_t character = peek_character(cursor, position, &size)
    while character not in (c'[', c']', END):
        length += not (cursor.text.utf8 and is_continuation(unit(cursor.text, position)))
        position += size
        if is_blank(character):
            after_tab |= character == c'\t'
        elif after_tab or length > MAX_VALUE_LENGTH or character < 0x20 \
                or 0x7F <= character < 0xA0:
            return NOWHERE
        else:
            hit.value_end = position
        character = peek_character(cursor, position, &size)
    return position if hit.value_end > hit.value_start else NOWHERE


cdef inline int64_t skip_closing_brackets(Cursor *cursor, int64_t position) noexcept nogil:
    position = skip_blanks(cursor, position)
    return position + 2 if has_word(cursor, position, b"]]") else NOWHERE


cdef inline int64_t skip_tag_rest(
    Cursor *cursor, const TagRule *rule, int64_t name_end, bint first, Hit *hit
) noexcept nogil:
    cdef int64_t closer = skip_blanks(cursor, name_end)
    hit.value_start = hit.value_end = name_end
    if rule.valued and peek(cursor, closer) == c':':
        closer = skip_value(cursor, closer + 1, hit)
    elif not rule.bare:
        closer = NOWHERE
    if closer == NOWHERE:
        return NOWHERE
    if has_word(cursor, closer, b"]]"):
        return closer + 2
    if not (first and rule.may_lack_brackets):
        return NOWHERE
    if peek(cursor, closer) == c']':
        return closer + 1
    # With no bracket at all, nothing tells where a value would end.
    return name_end if hit.value_end == name_end == skip_name(cursor, name_end, b"_") else NOWHERE


cdef int64_t skip_block_tag(
    Cursor *cursor, const Rules *rules, int64_t name, Hit *hit
) noexcept nogil:
    cdef const ElementName *rule
    cdef int64_t end
    cdef int index
    for index in range(rules.block_count):
        rule = rules.elements + index
        if has_name(cursor, name, &rule.name):
            end = skip_blanks(cursor, name + rule.name.length)
            if peek(cursor, end) != c':':
                continue
            end = skip_blanks(cursor, end + 1)
            if has_name(cursor, end, &rule.value):
                end = skip_closing_brackets(cursor, end + rule.value.length)
                if end != NOWHERE:
                    hit.tag = rule.rule
                    return end
    return NOWHERE


cdef bint match_tag(
    Cursor *cursor, const Rules *rules, int64_t start, bint first, Hit *hit
) noexcept nogil:
    """A tag, a tag's closer, or an end of a block. The `first` of a message may lack brackets."""
    if not has_word(cursor, start, b"[["):
        return False
    cdef const TagRule *rule
    cdef int64_t end, name = skip_blanks(cursor, start + 2)
    cdef int index
    cdef bint closes = peek(cursor, name) == c'/'
    if closes:
        name = skip_blanks(cursor, name + 1)
    if (end := skip_block_tag(cursor, rules, name, hit)) != NOWHERE:
        return found(hit, CLOSER if closes else OPENER, start, end)
    for index in range(rules.tag_count):
        rule = rules.tags + index
        if (closes and rule.effect != LISTS_TAG) or not has_name(cursor, name, &rule.name):
            continue
        end = skip_closing_brackets(cursor, name + rule.name.length) if closes \
            else skip_tag_rest(cursor, rule, name + rule.name.length, first, hit)
        if end != NOWHERE:
            hit.tag = index
            return found(hit, TAG_CLOSER if closes else TAG, start, end)
    return False
