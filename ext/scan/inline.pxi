# Embeds and images, by their spelling alone.

cdef enum:
    # Brackets and parentheses nest this deep, so that a run of openers fails soon.
    MAX_NESTING = 32


cdef inline int64_t skip_gap(Cursor *cursor, int64_t position) noexcept nogil:
    """Pass whitespace with at most one line break."""
    return skip_blanks(cursor, skip_line_ending(cursor, skip_blanks(cursor, position)))


cdef int64_t skip_attribute(Cursor *cursor, int64_t position) noexcept nogil:
    if not is_letter(peek(cursor, position)) and peek(cursor, position) != c'_':
        return NOWHERE
    position = skip_name(cursor, position, b"_:.-")
    if peek(cursor, position) != c'=':
        return NOWHERE
    cdef uint32_t quote = peek(cursor, position + 1)
    if quote not in (c'"', c"'"):
        return NOWHERE
    position += 2
    while peek(cursor, position) not in (quote, c'\n', END):
        position += 1
    return position + 1 if peek(cursor, position) == quote else NOWHERE


cdef bint match_embed(Cursor *cursor, int64_t start, Hit *hit) noexcept nogil:
    if not has_word(cursor, start, RS_EMBED):
        return False
    cdef int64_t position = skip_gap(cursor, start + EMBED_LENGTH)
    if position == start + EMBED_LENGTH:
        return False
    hit.value_start = hit.value_end = position
    cdef int64_t end = skip_attribute(cursor, position)
    while end != NOWHERE:
        hit.value_end = end
        position = skip_gap(cursor, end)
        end = skip_attribute(cursor, position) if position > end else NOWHERE
    if has_word(cursor, position, b"/]"):
        return found(hit, EMBED, start, position + 2)
    if peek(cursor, position) != c']':
        return False
    position = skip_whitespace(cursor, position + 1)
    return has_word(cursor, position, RS_EMBED_END) \
        and found(hit, EMBED, start, position + strlen(RS_EMBED_END))


cdef inline bint is_punctuation(uint32_t character) noexcept nogil:
    return c'!' <= character <= c'~' and not is_alphanumeric(character)


cdef int64_t skip_balanced(
    Cursor *cursor, int64_t position, uint32_t opener, uint32_t closer, bint spaces
) noexcept nogil:
    """Pass text in which `opener` and `closer` pair up or are escaped."""
    cdef int depth = 0
    cdef uint32_t character
    while depth <= MAX_NESTING:
        character = peek(cursor, position)
        if character in (c'\n', END) or (not spaces and (character <= 0x20 or character == 0x7F)):
            return NOWHERE if depth else position
        if character == closer and not depth:
            return position
        depth += (character == opener) - (character == closer)
        position += 1 + (character == c'\\' and is_punctuation(peek(cursor, position + 1)))
    return NOWHERE


cdef int64_t skip_quoted(Cursor *cursor, int64_t position, uint32_t closer) noexcept nogil:
    """Pass the opening mark at `position`, the text after it and `closer`."""
    cdef uint32_t opener = peek(cursor, position), character = peek(cursor, position + 1)
    position += 1
    while character not in (opener, closer, c'\n', END):
        position += 1 + (character == c'\\' and peek(cursor, position + 1) not in (c'\n', END))
        character = peek(cursor, position)
    return position + 1 if character == closer else NOWHERE


cdef inline int64_t skip_link_text(Cursor *cursor, int64_t bracket) noexcept nogil:
    return skip_balanced(cursor, bracket + 1, c'[', c']', True)


cdef bint match_link(Cursor *cursor, int64_t start, bint spaces, Hit *hit) noexcept nogil:
    """`[text](destination "title")` on one line, with the destination as the value."""
    if peek(cursor, start) != c'[':
        return False
    cdef int64_t position = skip_link_text(cursor, start)
    if position == NOWHERE or not has_word(cursor, position, b"]("):
        return False
    position = skip_spaces(cursor, position + 2)
    cdef bint angled = peek(cursor, position) == c'<'
    cdef int64_t end = skip_quoted(cursor, position, c'>') if angled \
        else skip_balanced(cursor, position, c'(', c')', spaces)
    if end == NOWHERE:
        return False
    hit.value_start, hit.value_end = position + angled, end - angled
    position = skip_spaces(cursor, end)
    cdef uint32_t mark = peek(cursor, position)
    if position > end and mark in (c'"', c"'", c'('):
        position = skip_quoted(cursor, position, c')' if mark == c'(' else mark)
        if position == NOWHERE:
            return False
        position = skip_spaces(cursor, position)
    return peek(cursor, position) == c')' and found(hit, IMAGE, start, position + 1)


cdef inline int64_t skip_scheme(Cursor *cursor, int64_t start) noexcept nogil:
    """Pass `scheme://`. One letter would be a drive."""
    if not is_letter(peek(cursor, start)):
        return NOWHERE
    cdef int64_t end = skip_name(cursor, start, b"+.-")
    return end + 3 if end - start > 1 and has_word(cursor, end, b"://") else NOWHERE


cdef inline bint holds_markup(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    cdef Hit hit
    return match_delimiter(cursor, rules, start, AS_TEXT, &hit) or match_embed(cursor, start, &hit)


cdef bint is_link_text(
    Cursor *cursor, const Rules *rules, int64_t start, int64_t end
) noexcept nogil:
    if start == 0 or unit(cursor.text, start - 1) != c'[' or is_escaped(cursor.text, start - 1):
        return False
    while peek(cursor, end) not in (c']', c'\n', END):
        end += 1
    return peek(cursor, end) == c']' and peek(cursor, end + 1) in (c'(', c'[') \
        and not holds_markup(cursor, rules, end + 1)


cdef bint takes_destination(Cursor *destination, const Rules *rules, int64_t start) noexcept nogil:
    cdef bint is_file = has_word(destination, start, b"file:")
    if not is_file and skip_scheme(destination, start) != NOWHERE:
        return rules.remote_images
    # `data:` and `#anchor` name no file; one letter before a colon is a drive.
    cdef int64_t scheme_end = skip_name(destination, start, b"+.-")
    return rules.local_images and peek(destination, start) not in (c'#', END) \
        and (is_file or scheme_end - start < 2 or peek(destination, scheme_end) != c':')


cdef bint match_image(Cursor *cursor, const Rules *rules, int64_t start, Hit *hit) noexcept nogil:
    """An image that is not a link's text and holds no other directive or markup."""
    if not match_link(cursor, start + 1, False, hit):
        return False
    cdef Cursor inside = Cursor(cursor.text, hit.value_end, False)
    if not takes_destination(&inside, rules, hit.value_start) \
            or is_link_text(cursor, rules, start, hit.end):
        return False
    cdef int64_t position = start
    inside.end = hit.end
    while (position := find_trigger(cursor.text, rules.in_text, position + 1, hit.end)) < hit.end:
        if holds_markup(&inside, rules, position):
            return False
    hit.start = hit.cut_start = start
    return True
