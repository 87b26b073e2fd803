# Tags, embeds and images, by their spelling alone. A matcher fills in a hit and returns true, and
# a `skip_` function that can fail returns NOWHERE.

cdef enum:
    NOWHERE = -1
    MAX_ID_LENGTH = 256
    # Brackets and parentheses nest this deep, so that a run of openers fails soon.
    MAX_NESTING = 32

# The first five are `Kind`, in its order.
cdef enum Found:
    MEDIA
    AUDIO_AS_VOICE
    REPLY_TO_CURRENT
    REPLY_TO
    EMBED
    IMAGE


cdef struct Hit:
    Found kind
    # The first source of a `MEDIA:` line tells how many hits the line has, and where its cut ends.
    int line_hits
    int64_t cut_end
    int64_t start
    int64_t end
    int64_t value_start
    int64_t value_end


cdef inline bint found(Hit *hit, Found kind, int64_t start, int64_t end) noexcept nogil:
    hit.kind, hit.line_hits, hit.start, hit.end, hit.cut_end = kind, 0, start, end, end
    return True


cdef int64_t skip_id(Cursor *cursor, int64_t position, Hit *hit) noexcept nogil:
    """Pass a reply ID and the blanks around it. The ID is the hit's value."""
    cdef int size, length = 0
    cdef bint after_tab = False
    hit.value_start = hit.value_end = position = skip_blanks(cursor, position)
    cdef uint32_t character = peek_character(cursor, position, &size)
    while character not in (c'[', c']', END):
        length += not (cursor.text.utf8 and is_continuation(unit(cursor.text, position)))
        position += size
        if is_blank(character):
            after_tab |= character == c'\t'
        elif after_tab or length > MAX_ID_LENGTH or character < 0x20 or 0x7F <= character < 0xA0:
            return NOWHERE
        else:
            hit.value_end = position
        character = peek_character(cursor, position, &size)
    return position if hit.value_end > hit.value_start else NOWHERE


cdef bint match_tag(Cursor *cursor, int64_t start, bint tool, bint first, Hit *hit) noexcept nogil:
    """A reply tag that is `first` in the message may lack closing brackets."""
    if not has_word(cursor, start, b"[["):
        return False
    cdef Found kind
    cdef int64_t word_end = skip_blanks(cursor, start + 2)
    if has_word(cursor, word_end, b"audio_as_voice"):
        kind, word_end = AUDIO_AS_VOICE, word_end + 14
    elif tool or not has_word(cursor, word_end, b"reply_to"):
        return False
    elif has_word(cursor, word_end + 8, b"_current"):
        kind, word_end = REPLY_TO_CURRENT, word_end + 16
    else:
        word_end = skip_blanks(cursor, word_end + 8)
        if peek(cursor, word_end) != c':':
            return False
        kind, word_end = REPLY_TO, skip_id(cursor, word_end + 1, hit)
        if word_end == NOWHERE:
            return False
    cdef int64_t closer = skip_blanks(cursor, word_end)
    if has_word(cursor, closer, b"]]"):
        return found(hit, kind, start, closer + 2)
    if not first or kind == AUDIO_AS_VOICE:
        return False
    if peek(cursor, closer) == c']':
        return found(hit, kind, start, closer + 1)
    return kind == REPLY_TO_CURRENT and skip_name(cursor, word_end, b"_") == word_end \
        and found(hit, kind, start, word_end)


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
    if not has_word(cursor, start, b"[embed"):
        return False
    cdef int64_t position = skip_gap(cursor, start + 6)
    if position == start + 6:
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
    return has_word(cursor, position, b"[/embed]") and found(hit, EMBED, start, position + 8)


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


cdef bint match_link(Cursor *cursor, int64_t start, bint spaces, Hit *hit) noexcept nogil:
    """`[text](destination "title")` on one line, with the destination as the value."""
    if peek(cursor, start) != c'[':
        return False
    cdef int64_t position = skip_balanced(cursor, start + 1, c'[', c']', True)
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


cdef bint is_link_text(Cursor *cursor, int64_t start, int64_t end) noexcept nogil:
    if start == 0 or unit(cursor.text, start - 1) != c'[' or is_escaped(cursor.text, start - 1):
        return False
    while peek(cursor, end) not in (c']', c'\n', END):
        end += 1
    return peek(cursor, end) == c']' and peek(cursor, end + 1) in (c'(', c'[')


cdef bint match_image(Cursor *cursor, int64_t start, Hit *hit) noexcept nogil:
    """A remote image that is not a link's text and holds no other directive."""
    if not match_link(cursor, start + 1, False, hit):
        return False
    cdef Cursor inside = Cursor(cursor.text, hit.value_end, False)
    if has_word(&inside, hit.value_start, b"file:") \
            or skip_scheme(&inside, hit.value_start) == NOWHERE \
            or is_link_text(cursor, start, hit.end):
        return False
    cdef Hit other
    cdef int64_t position
    inside.end = hit.end
    for position in range(start, hit.end):
        if unit(cursor.text, position) == c'[' and (
            match_tag(&inside, position, False, False, &other)
            or match_embed(&inside, position, &other)
        ):
            return False
    hit.start = start
    return True
