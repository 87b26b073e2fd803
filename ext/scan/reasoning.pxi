# How elements open and close, and the scanner's pass through what one hides.

cdef bint judge_element(const Scanner *scanner, Cursor *cursor, Hit *hit) noexcept nogil:
    """Turn an element's tag that is prose into a mention. False if it is nothing at all."""
    cdef uint64_t bit = bit_of(hit.tag)
    if hit.kind == CLOSER:
        if scanner.mentioned & bit:
            hit.kind = MENTIONED_CLOSER
            return True
        if is_quoted(cursor, hit):
            return False
        return scanner.element != NO_ELEMENT or scanner.wrapping & bit != 0 \
            or not is_in_a_sentence(cursor, hit)
    if unit(cursor.text, hit.start) == c'[' or opener_counts(&scanner.standing, cursor, hit):
        return True
    if hit.kind == EMPTY_ELEMENT:
        return False
    hit.kind = MENTIONED_OPENER
    return True


cdef inline bint is_element_tag(const Hit *hit) noexcept nogil:
    return hit.kind in (OPENER, EMPTY_ELEMENT, CLOSER)


cdef inline bint note_mention(Scanner *scanner, const Hit *hit) noexcept nogil:
    if hit.kind == MENTIONED_OPENER:
        scanner.mentioned |= bit_of(hit.tag)
    elif hit.kind == MENTIONED_CLOSER:
        scanner.mentioned &= ~bit_of(hit.tag)
    else:
        return False
    return True


cdef void note_fragment(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    """Half a closer is taken for a lone one, since a file cannot be unsent."""
    cdef bint closes = unit(text, start) == c'<' and unit(text, start + 1) == c'/'
    if closes and scanner.may_close_alone and not scanner.wrapping:
        scanner.closed_alone, scanner.opening = True, text.end


cdef void take_element_tag(Scanner *scanner, const Text *text, Hit *hit) noexcept nogil:
    """An element's tag that counts, with no element open."""
    cdef ElementRole role = scanner.rules.elements[hit.tag].role
    if hit.kind == CLOSER and role == REASONING and scanner.may_close_alone:
        take_lone_closer(scanner, hit)
        return
    pass_markup(scanner, text, hit)
    scanner.may_close_alone &= role != REASONING
    if hit.kind == CLOSER:
        scanner.wrapping &= ~bit_of(hit.tag)
    elif hit.kind == OPENER and role == WRAPPER:
        open_wrapper(scanner, hit)
    elif hit.kind == OPENER:
        scanner.element, scanner.mentioned = hit.tag, 0
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing, scanner.standing.flags = scanner.standing.flags, AT_LINE_START


cdef inline void open_wrapper(Scanner *scanner, const Hit *hit) noexcept nogil:
    scanner.wrapping |= bit_of(hit.tag)
    scanner.mentioned &= ~bit_of(hit.tag)


cdef void take_lone_closer(Scanner *scanner, Hit *hit) noexcept nogil:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = LONE_CLOSER
    scanner.first = scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.standing = Standing(hit.end, AT_LINE_START | AT_TEXT_START)
    scanner.mentioned = scanner.wrapping = 0
    start_afresh(&scanner.context, hit.end)


cdef void close_element(Scanner *scanner, const Text *text, const Hit *closer) noexcept nogil:
    cdef bint leading = scanner.element_leads or leads(scanner, text, closer.start)
    scanner.element, scanner.mentioned = NO_ELEMENT, 0
    scanner.lead = closer.end if leading else -1
    scanner.opening = closer.end if scanner.element_opens else -1
    scanner.standing = Standing(closer.end, scanner.outer_standing)
    start_afresh(&scanner.context, closer.end)
    if not scanner.element_leads:
        start_in_paragraph(&scanner.context)
    if closer.kind == OPENER:
        open_wrapper(scanner, closer)
    add_hit(scanner, closer)


cdef bint ends_element(const Scanner *scanner, const Hit *hit) noexcept nogil:
    cdef const ElementRule *elements = scanner.rules.elements
    if hit.kind == CLOSER:
        return closes(scanner.rules, hit.tag, scanner.element)
    return hit.kind == OPENER and elements[hit.tag].role == WRAPPER \
        and elements[scanner.element].role == REASONING


cdef inline bint repeats_the_opener(
    const Scanner *scanner, const Text *text, const Hit *hit
) noexcept nogil:
    """A message that starts in reasoning may say so itself."""
    return hit.kind == OPENER and scanner.rules.elements[hit.tag].role == REASONING \
        and standing_at(&scanner.standing, text, hit.start) & AT_TEXT_START


cdef void add_content(Scanner *scanner, int64_t end) noexcept nogil:
    cdef Hit hit
    if end > scanner.position:
        found(&hit, CONTENT, scanner.position, end)
        hit.tag = scanner.element
        add_hit(scanner, &hit)
    scanner.opening = end if scanner.element_opens else -1


cdef bint read_content(Scanner *scanner, const Text *text) noexcept nogil:
    """Pass what the open element holds. True if the element has ended."""
    cdef uint32_t bracket = c'[' if scanner.rules.elements[scanner.element].value.length else c'<'
    cdef int64_t start, after_code, position = scanner.position
    cdef Cursor cursor
    cdef Hit hit
    cdef bint matched
    while True:
        start = find_unit(text, bracket, position, text.end)
        # A mention here lasts for its line, or one word about tags would hide the whole answer.
        if scanner.mentioned and find(text, RS_NEWLINE, position, start) < start:
            scanner.mentioned = 0
        if start == text.end:
            break
        cursor = near_cursor(text, start)
        while True:
            matched = match_markup(&cursor, scanner.rules, start, &hit) and is_element_tag(&hit)
            after_code = skip_code_span(&cursor, &hit) if matched and hit.kind == OPENER \
                else NOWHERE
            matched = matched and after_code == NOWHERE and judge_element(scanner, &cursor, &hit)
            if not widen(&cursor, start):
                break
        if cursor.starved and window_may_grow(text, start):
            break
        position = start + 1 if after_code == NOWHERE else after_code
        if not matched or is_escaped(text, start) or note_mention(scanner, &hit):
            continue
        if ends_element(scanner, &hit):
            add_content(scanner, start)
            close_element(scanner, text, &hit)
            return True
        if repeats_the_opener(scanner, text, &hit):
            add_content(scanner, start)
            add_hit(scanner, &hit)
            position, scanner.standing = hit.end, Standing(hit.end, AT_LINE_START)
    add_content(scanner, start)
    return False
