# Markup by its spelling alone: an element's tags, and the delimiters of the other rows.

cdef inline bint match_delimiter(
    Cursor *cursor, const Rules *rules, int64_t start, int where, Hit *hit
) noexcept nogil:
    """A tag, an element's tag or a row's delimiter."""
    cdef uint32_t first = peek(cursor, start)
    return first != END and (
        (first == c'[' and match_tag(cursor, rules, start, False, hit))
        or match_pattern(&rules.delimiters, cursor, start, where, False, hit)
        or (first == c'<' and match_element(cursor, rules, start, hit))
    )


cdef inline bint match_markup(
    Cursor *cursor, const Rules *rules, int64_t start, Hit *hit
) noexcept nogil:
    """Such a one that starts with a bracket, and goes."""
    return peek(cursor, start) in (c'<', c'[') \
        and match_delimiter(cursor, rules, start, AS_TEXT, hit) and hit.kind != DISARMED


cdef bint match_element(Cursor *cursor, const Rules *rules, int64_t start, Hit *hit) noexcept nogil:
    """Its name may have a prefix or a suffix, as in `<mm:think>` and `<think:opensource>`."""
    if rules.element_count == rules.block_count:
        return False
    cdef bint closes = peek(cursor, start + 1) == c'/'
    cdef int64_t name = start + 1 + closes, end = skip_element_name(cursor, name)
    cdef int rule = element_rule(cursor, rules, name, end, NOWHERE)
    if 0 < end - name <= LONGEST_NAME and peek(cursor, end) == c':':
        name, end = end + 1, skip_element_name(cursor, end + 1)
        rule = element_rule(cursor, rules, name, end, rule if end > name else NOWHERE)
    if rule == NOWHERE:
        return False
    end = skip_blanks(cursor, end) if closes else skip_element_attributes(cursor, end)
    if end == NOWHERE or peek(cursor, end) != c'>':
        return False
    hit.tag = rule
    if closes:
        return found(hit, CLOSER, start, end + 1)
    return found(hit, EMPTY_ELEMENT if peek(cursor, end - 1) == c'/' else OPENER, start, end + 1)


cdef inline int element_rule(
    Cursor *cursor, const Rules *rules, int64_t start, int64_t end, int otherwise
) noexcept nogil:
    cdef int index
    for index in range(rules.block_count, rules.element_count):
        if rules.elements[index].name.length == end - start \
                and has_name(cursor, start, &rules.elements[index].name):
            return rules.elements[index].rule
    return otherwise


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
