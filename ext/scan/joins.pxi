# Text that is no directive, and would become one once something in it or before it has gone.

cdef enum:
    # An embed may go on over lines, and lines between its attributes may go.
    MOST_EMBED_LINES = 3


cdef Outcome take_split(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Hit hit
    cdef Cursor cursor = near_cursor(text, start)
    cdef bint matched
    while True:
        matched = match_split(scanner, &cursor, start, &hit)
        if not widen(&cursor, start):
            break
    cdef Outcome outcome = stands_in_text(scanner, &cursor, start, matched)
    if outcome == MATCHED:
        add_hit(scanner, &hit)
    return outcome


cdef bint match_split(
    const Scanner *scanner, Cursor *cursor, int64_t start, Hit *hit
) noexcept nogil:
    cdef const Rules *rules = scanner.rules
    cdef int flags = standing_at(&scanner.standing, cursor.text, start)
    found(hit, DISARMED, start, start + 1)
    if is_letter(unit(cursor.text, start)):
        if not ((rules.loose_media and has_capital_word(cursor, start)) or flags & AT_LINE_START) \
                or not has_word(cursor, start, RS_MEDIA):
            return False
        if flags & AT_LINE_START and not leads(scanner, cursor.text, start) \
                and has_word(cursor, start, RS_KEYWORD):
            hit.kind = DISARMED_IF_FIRST
            return True
        return keyword_is_split(cursor, rules, start, not flags & AT_LINE_START)
    if has_word(cursor, start, b"[["):
        return tag_is_split(cursor, rules, start, flags & AT_TEXT_START)
    if has_word(cursor, start, RS_EMBED):
        return rules.embeds and embed_is_split(cursor, rules, start)
    if not (reads_images(rules) and has_word(cursor, start, RS_IMAGE)):
        return False
    if image_is_split(cursor, rules, start):
        return True
    # Without a destination here, nothing says which host it would be fetched from.
    if rules.guards_images and match_link(cursor, start + 1, False, hit):
        found(hit, PICTURE, start, hit.end)
        hit.cut_end = start + 1
    return rules.guards_images


cdef bint may_go(Cursor *cursor, const Rules *rules, int64_t position) noexcept nogil:
    """Whether something that goes is spelled here."""
    cdef Hit hit
    return (match_delimiter(cursor, rules, position, AS_TEXT, &hit) and hit.kind != DISARMED) \
        or match_embed(cursor, position, &hit) \
        or (reads_images(rules) and has_word(cursor, position, RS_IMAGE)
            and match_link(cursor, position + 1, False, &hit)) \
        or (rules.loose_media and has_capital_word(cursor, position))


cdef bint keyword_is_split(
    Cursor *cursor, const Rules *rules, int64_t start, bint mid_line
) noexcept nogil:
    """As in `MEDIA[[audio_as_voice]]:/a.png` and `MEDIA:[[audio_as_voice]]/a.png`."""
    cdef int64_t position = skip_blanks(cursor, start + KEYWORD_LENGTH - 1)
    if peek(cursor, position) != c':':
        return may_go(cursor, rules, position)
    if position > start + KEYWORD_LENGTH - 1:
        return False
    position = skip_blanks(cursor, position + 1)
    if mid_line and peek(cursor, position) == c'/':
        return False  # It is whole, and text for another reason.
    if (mid_line or not has_capital_word(cursor, start)) \
            and is_any_letter(character_at(cursor, position)):
        # A word follows it in prose, and a stream must not wait for the line.
        position = skip_name(cursor, position, b"_:.-")
        if peek(cursor, position) != c'/':
            return may_go(cursor, rules, position)
    return goes_before(cursor, rules, position, b"\n", RS_KEYWORD)


cdef bint tag_is_split(
    Cursor *cursor, const Rules *rules, int64_t start, bint opens_the_text
) noexcept nogil:
    """Or it lacks its brackets, and would be the first thing in the text."""
    cdef Hit hit
    cdef int index
    if opens_the_text and match_tag(cursor, rules, start, True, &hit):
        return True
    cdef int64_t name = skip_blanks(cursor, start + 2)
    for index in range(rules.tag_count):
        if has_name(cursor, name, &rules.tags[index].name):
            return goes_before(cursor, rules, name, b"\n]", b"[")
    return may_go(cursor, rules, name)


cdef bint embed_is_split(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    cdef int64_t position = skip_whitespace(cursor, start + EMBED_LENGTH)
    cdef int size, lines = 0
    cdef uint32_t character
    if position == start + EMBED_LENGTH:
        return may_go(cursor, rules, position)
    position = skip_name(cursor, position, b"_:.-")
    if peek(cursor, position) not in (c'=', c'/'):
        return may_go(cursor, rules, position)
    while lines < MOST_EMBED_LINES \
            and (character := peek_character(cursor, position, &size)) != END:
        if may_go(cursor, rules, position) \
                or (character == c'\n' and has_word(cursor, position + 1, RS_KEYWORD)):
            return True
        if has_word(cursor, position, RS_EMBED) or has_word(cursor, position, b"/]"):
            break
        lines, position = lines + (character == c'\n'), position + size
    return False


cdef bint image_is_split(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    """Something that goes stands in it, or before its parentheses close."""
    cdef Hit link
    if not match_link(cursor, start + 1, False, &link):
        return goes_before(cursor, rules, start + 1, b"\n)", RS_IMAGE)
    cdef Cursor inside = Cursor(cursor.text, link.end, False)
    while (start := find_trigger(cursor.text, rules.in_text, start + 1, link.end)) < link.end:
        if may_go(&inside, rules, start):
            return True
    return False


cdef bint goes_before(
    Cursor *cursor, const Rules *rules, int64_t position, const char *ends, const char *next_suspect
) noexcept nogil:
    """Stopping at the next suspect keeps the time linear."""
    while not may_go(cursor, rules, position):
        if position >= cursor.end or is_one_of(unit(cursor.text, position), ends) \
                or has_word(cursor, position, next_suspect):
            return False
        position += 1
    return True
