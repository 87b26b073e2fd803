# Silence tokens: one at an edge of a line or of the text, and a text that is only those.

cdef enum:
    # This many asterisks go with a token on its left, so that a stream holds few.
    MOST_STARS = 8
    LONGEST_SILENCE = 256
    # A shorter start of a token, such as `NO`, is a word.
    SHORTEST_FRAGMENT = 4

    # What `whole_silence` says, where it names no token.
    SPOKEN = -1
    NO_WORD_YET = -2


cdef inline int64_t stars_before(const Text *text, int64_t floor, int64_t position) noexcept nogil:
    floor = max(floor, position - MOST_STARS, 0)
    while position > floor and unit(text, position - 1) == c'*':
        position -= 1
    return position


cdef inline bint may_hold_a_token(int standing) noexcept nogil:
    return standing & (AT_LINE_START | AFTER_CLAUSE)


cdef inline bint has_exactly(Cursor *cursor, int64_t position, const Name *name) noexcept nogil:
    cdef int index
    for index in range(name.length):
        if peek(cursor, position + index) != name.written[index]:
            return False
    return True


cdef int64_t skip_element(Cursor *cursor, const Rules *rules, const Hit *opener) noexcept nogil:
    """Pass an element up to the first closer that is spelled for it, or else to the end."""
    cdef Hit closer
    cdef int64_t end = opener.end
    if find_closer(cursor, rules, &rules.markup[opener.tag].ended_by, &end, True) == CLOSER_FOUND \
            and match_delimiter(cursor, rules, end, AS_CONTENT, &closer):
        return closer.end
    return end


cdef bint goes_whole(
    Cursor *cursor, const Rules *rules, const Hit *hit, bint leading
) noexcept nogil:
    if hit.kind == MARKUP:
        return hit.value_start == hit.value_end and mark_counts(cursor, rules, hit)
    if hit.kind not in (OPENER, EMPTY_ELEMENT):
        return hit.kind != DISARMED
    cdef int counts = rules.markup[hit.tag].counts
    return counts in (AS_A_TOKEN, ANYWHERE) \
        or (counts == GUARDED and (leading or opens_a_payload(cursor, rules, hit)))


cdef int64_t skip_media_line(
    Cursor *cursor, const Rules *rules, int64_t start, Array *scratch
) noexcept nogil:
    if not has_word(cursor, start, RS_KEYWORD):
        return start
    cdef int64_t first = scratch.count, end = find(cursor.text, RS_NEWLINE, start, cursor.end)
    cdef Cursor line = Cursor(cursor.text, end, False)
    if peek(cursor, end) != END:
        line.end = before_line_ending(cursor.text, start, end)
    if read_media_line(&line, rules, start, start + KEYWORD_LENGTH, False, scratch):
        start = hit_in(scratch, first).cut_end
    scratch.count = first
    return start


cdef int64_t skip_what_goes(
    Cursor *cursor, const Rules *rules, int64_t position, bint across_lines, Array *scratch
) noexcept nogil:
    """Pass blanks and what is spelled like something that goes."""
    cdef Hit hit
    cdef int64_t end
    cdef bint leading = False
    while True:
        position = skip_blanks(cursor, position)
        end = skip_line_ending(cursor, position) if across_lines else position
        if end > position:
            leading = True
        elif match_delimiter(cursor, rules, position, AS_TEXT, &hit):
            if not goes_whole(cursor, rules, &hit, leading):
                return position
            end = hit.end
            if hit.kind == OPENER and rules.markup[hit.tag].role != WRAPPER:
                end = skip_element(cursor, rules, &hit)
        elif match_embed(cursor, position, &hit):
            end = hit.end
        elif leading or rules.loose_media:
            end = skip_media_line(cursor, rules, position, scratch)
        if end == position:
            return position
        position = end


cdef bint token_goes(
    Cursor *cursor, const Rules *rules, int standing, int64_t end, Array *scratch
) noexcept nogil:
    cdef int size
    cdef bint at_line_start = standing & AT_LINE_START
    cdef int64_t rest = skip_what_goes(cursor, rules, end, not at_line_start, scratch)
    cdef uint32_t following = peek_character(cursor, rest, &size)
    if following == END:
        return cursor.end == cursor.text.end
    return at_line_start and (
        skip_line_ending(cursor, rest) > rest
        or (standing & AT_TEXT_START and rest > end and not is_any_lower_case(following))
    )


cdef bint match_token(
    Cursor *cursor, const Rules *rules, const Standing *known, int64_t floor, int64_t start,
    Array *scratch, Hit *hit,
) noexcept nogil:
    cdef Cursor probe = Cursor(cursor.text, cursor.end, False)
    cdef int index = 0
    while index < rules.token_count and not has_exactly(&probe, start, rules.tokens + index):
        index += 1
    if index == rules.token_count and not probe.starved:
        return False
    cdef int64_t first = stars_before(cursor.text, floor, start)
    cdef int standing = standing_at(known, cursor.text, first)
    if not may_hold_a_token(standing):
        return False
    cursor.starved |= probe.starved
    if index == rules.token_count:
        return False
    cdef int64_t token_end = start + rules.tokens[index].length
    cdef int64_t end = skip_run(cursor, token_end, c'*')
    if not token_goes(cursor, rules, standing, end, scratch):
        return False
    hit.tag = index
    found(hit, SILENCE, start, end)
    # In `**Done.**NO_REPLY` the asterisks are the sentence's.
    if end > token_end or standing & AT_LINE_START \
            or skip_blanks_back(cursor.text, 0, first) < first:
        hit.cut_start = first
    return True


cdef inline bint may_surround_silence(uint32_t character) noexcept nogil:
    # Tildes and the backslash are left out, since they make a token inert.
    return is_blank(character) or is_wide_punctuation(character) \
        or is_one_of(character, b"\r\n\"'*_.,;:!?()[]{}<-") \
        or character in (BOM, 0xAB, 0xBB, 0x2014, 0x2018, 0x2019, 0x201C, 0x201D, 0x2026) \
        or 0x300C <= character <= 0x300F


cdef int64_t skip_loose_token(Cursor *cursor, const Name *token, int64_t start) noexcept nogil:
    """Pass a token in any case. One in square brackets may lack the second."""
    cdef int index, length = token.length - (token.written[0] == c'[')
    for index in range(length):
        if peek(cursor, start + index) | token.fold[index] != token.lower[index]:
            return NOWHERE
    return start + length


cdef int64_t skip_action_key(Cursor *cursor, int64_t start) noexcept nogil:
    """Pass the `{"action"` of a token that is written as JSON."""
    if peek(cursor, start) != c'{':
        return start
    cdef int64_t key = skip_whitespace(cursor, start + 1)
    return key + 8 if has_word(cursor, key, b'"action"') else start


cdef inline bint is_plainly_spoken(const Rules *rules, const Text *text) noexcept nogil:
    if not rules.token_count or text.end > LONGEST_SILENCE:
        return True
    return text.end and initial_bit(unit(text, 0)) & ~rules.initials


cdef int whole_silence(const Rules *rules, const Text *text) noexcept nogil:
    """The first token of a text that has only tokens and punctuation.

    Unless the text is final, it is `SPOKEN` only if nothing that follows could change that.
    """
    if is_plainly_spoken(rules, text):
        return SPOKEN
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int index, size, verdict = NO_WORD_YET
    cdef uint32_t character
    # Indentation makes no code here: real heartbeats have it, and an example has words too.
    cdef int64_t end, position = skip_whitespace(&cursor, bom_length(text))
    position = skip_action_key(&cursor, position)
    while position < text.end:
        for index in range(rules.token_count):
            end = skip_loose_token(&cursor, rules.tokens + index, position)
            if end != NOWHERE:
                verdict, position = index if verdict == NO_WORD_YET else verdict, end
                break
        else:
            character = peek_character(&cursor, position, &size)
            position += size
            # One backtick makes no fence, and `>` after a token no quote.
            if not (
                may_surround_silence(character) or (character == c'>' and verdict >= 0)
                or (character == c'`' and peek(&cursor, position) != c'`')
            ):
                return NO_WORD_YET if cursor.starved and not text.final else SPOKEN
    return verdict
