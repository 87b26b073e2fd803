# The resumable pass: find a marker, match what it starts, ask whether that stands in code.
#
# Everything before `position` is decided. In a stream the scanner stops at the first thing that
# more text could change, and starts there again when it has more. It needs no GIL.

cdef enum:
    # Two misses within so many units suggest code, which is full of brackets.
    CROWDED = 128


cdef inline int where_of(const Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    """Delimiters that start with a letter are looked for only where a word starts."""
    if not is_letter(unit(text, start)) or (start and is_letter(unit(text, start - 1))):
        return AS_TEXT
    cdef bint opens = standing_at(&scanner.standing, text, start) & (AT_LINE_START | AFTER_SENTENCE)
    return AS_TEXT | AT_A_WORD | (AT_A_SENTENCE if opens else 0)


cdef inline bint opens_context(const Rules *rules, const Hit *hit) noexcept nogil:
    """That hides the rest as a fragment would, and goes on in a turn's next block."""
    return hit.kind == OPENER and rules.markup[hit.tag].role == HIDDEN


cdef bint match_whole_or_cut(
    const Scanner *scanner, Cursor *cursor, int64_t start, Hit *hit
) noexcept nogil:
    """A delimiter, or the fragment of one that the message's end has cut off."""
    cdef const Text *text = cursor.text
    cdef Cursor probe = Cursor(text, cursor.end, False)
    cdef Hit fragment
    cdef int where = where_of(scanner, text, start)
    cdef bint matched = match_delimiter(&probe, scanner.rules, start, where, hit)
    cdef bint is_last = probe.starved and text.final and cursor.end == text.end
    if is_last and not (matched and (hit.end == text.end or opens_context(scanner.rules, hit))) \
            and match_pattern(&scanner.rules.delimiters, &probe, start, where, True, &fragment):
        hit[0] = fragment
        return True
    # A text that was cut off in a word such as `Chat` has not been cut off in a delimiter.
    cursor.starved |= probe.starved and not (is_last and is_letter(unit(text, start)))
    return matched


cdef inline bint match_inline(
    Scanner *scanner, Cursor *cursor, int64_t start, Hit *hit
) noexcept nogil:
    cdef const Rules *rules = scanner.rules
    cdef uint32_t first = unit(cursor.text, start)
    cdef bint matched = rules.loose_media and first in (c'!', c'[') \
        and match_linked_source(cursor, start, hit)
    if not matched and first == c'!':
        matched = reads_images(rules) and match_image(cursor, rules, start, hit)
    elif not matched and first == c'[':
        matched = match_tag(cursor, rules, start, scanner.first and start == scanner.opening, hit) \
            or (rules.embeds and match_embed(cursor, start, hit))
    if matched or match_whole_or_cut(scanner, cursor, start, hit):
        return not (is_element_tag(hit) or hit.kind == MARKUP) or judge_markup(scanner, cursor, hit)
    return rules.token_count and match_token(
        cursor, rules, &scanner.standing, scanner.floor, start, &scanner.hits, hit
    )


cdef bint is_fragment(const Text *text, int64_t start) noexcept nogil:
    """Whether enough of a marker ends a text that was cut off to tell it from prose."""
    if is_letter(unit(text, start)):
        return utf8_size(text, start, text.end) >= SHORTEST_FRAGMENT
    cdef int64_t length = text.end - start
    if text.utf8:
        length = count_characters(text.data + start, length)
    if length == 2 and unit(text, start) < 0x80:
        return not is_letter(unit(text, start + 1))
    return length >= 2


cdef inline bint ends_a_fence(
    Scanner *scanner, Cursor *cursor, int64_t start, const Hit *hit
) noexcept nogil:
    """A turn's last mark may be glued to a closing fence, which Markdown then does not see."""
    cdef const Blocks *blocks = &scanner.context.blocks
    if start < 4 or not has_word(cursor, start - 4, b"\n```"):
        return False
    cdef bint may_be_last = hit == NULL and cursor.starved and not cursor.text.final
    if hit != NULL and hit.kind in (MARKUP, CLOSER):
        may_be_last = peek(cursor, hit.end) in (c'\r', c'\n', c'<', END)
    return may_be_last and block_place(&scanner.context, cursor.text, start) != IN_TEXT \
        and blocks.fence_length == 3 and blocks.fence_mark == c'`'


cdef Outcome take_inline(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Hit hit
    cdef Cursor cursor = near_cursor(text, start)
    cdef bint matched
    while True:
        matched = match_inline(scanner, &cursor, start, &hit)
        if not widen(&cursor, start):
            break
    if ends_a_fence(scanner, &cursor, start, &hit if matched else NULL):
        if cursor.starved and window_may_grow(text, start):
            return NEEDS_MORE
        if matched:
            start_afresh(&scanner.context, start)
    if scanner.cut_off and not matched and cursor.starved and cursor.end == text.end:
        matched = is_fragment(text, start) and found_fragment(&hit, start, text.end)
    cdef Outcome outcome = stands_in_text(scanner, &cursor, start, matched)
    if outcome != MATCHED:
        return outcome
    if hit.kind == MEDIA:
        return take_linked_source(scanner, text, &hit)
    if is_tag(&hit):
        pass_markup(scanner, text, &hit)
    elif hit.kind in (EMBED, IMAGE):
        hit.in_reasoning = doubt_of(scanner, text, start)
        if hit.in_reasoning == UNKNOWN_YET:
            return NEEDS_MORE
        pass_over(scanner, text, &hit)
    elif hit.kind == MARKUP:
        pass_mark(scanner, text, &hit)
    elif is_element_tag(&hit):
        take_element_tag(scanner, text, &hit)
    elif hit.kind == SILENCE:
        pass_over(scanner, text, &hit)
    elif hit.kind == FRAGMENT:
        note_fragment(scanner, text, &hit)
    elif note_mention(scanner, &hit):
        return MISSED
    add_hit(scanner, &hit)
    return MATCHED


cdef void pass_mark(Scanner *scanner, const Text *text, Hit *mark) noexcept nogil:
    """One that keeps a name is two marks around it. This adds the first, and leaves the last."""
    cdef Cursor name = Cursor(text, mark.value_end, False)
    cdef int64_t end = mark.end
    put_rule(&scanner.mentioned, mark.tag, False)
    if mark.value_start == mark.value_end or has_word(&name, mark.value_start, RS_KEYWORD):
        pass_markup(scanner, text, mark)
        return
    found(mark, MARKUP, mark.start, mark.value_start)
    add_hit(scanner, mark)
    found(mark, MARKUP, mark.value_end, end)
    scanner.standing = Standing(end, 0)


cdef inline Outcome take(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    cdef Outcome outcome = MISSED
    cdef uint32_t first = unit(text, start)
    if first in (c'm', c'M'):
        outcome = take_media(scanner, text, start)
        if outcome == MISSED and scanner.rules.loose_media:
            outcome = take_loose_media(scanner, text, start)
    if outcome == MISSED:
        outcome = take_inline(scanner, text, start)
    if outcome == MISSED and first in (c'm', c'M', c'[', c'!'):
        outcome = take_split(scanner, text, start)
    return outcome


cdef int64_t past_code(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    """Where to go on, if not at `start`. Nothing counts in a fence, and only a marker ends one."""
    cdef const Blocks *blocks = &scanner.context.blocks
    if block_place(&scanner.context, text, start) == IN_CODE and blocks.fence_length \
            and not blocks.depth:
        return find(text, RS_FENCE, start + 1, text.end)
    return start + 1


cdef void run(Scanner *scanner, const Text *text) noexcept nogil:
    """Put the hits that have become certain into `hits`."""
    cdef int64_t start, count, after_code, crowded = 0
    cdef Outcome outcome
    scanner.hits.count = 0
    if scanner.fresh and text.end:
        scanner.fresh = False
        scanner.position = scanner.lead = scanner.standing.position = bom_length(text)
        scanner.opening = scanner.position if scanner.opening == 0 else -1
        start_line(&scanner.context, scanner.position)
    while scanner.element == NO_ELEMENT or read_content(scanner, text):
        extend_opening(scanner, text)
        start = max(scanner.position, scanner.clear)
        scanner.position = start = find_trigger(text, scanner.rules.in_text, start, text.end)
        if scanner.closed_alone and scanner.opening < start:
            note_retraction(scanner, scanner.hits.count)
        if start == text.end:
            return
        # Many delimiters start so, and so does much in code. One may be glued to a closing fence.
        if start and unit(text, start) == c'<' and unit(text, start - 1) != c'`' \
                and (after_code := past_code(scanner, text, start)) > start + 1:
            scanner.position = after_code
            continue
        count = scanner.hits.count
        outcome = take(scanner, text, start)
        if outcome == NEEDS_MORE:
            return
        if outcome == MISSED:
            scanner.position = past_code(scanner, text, start) if start < crowded else start + 1
            crowded = start + CROWDED
        if scanner.closed_alone and scanner.opening < scanner.position:
            note_retraction(scanner, count)
        # A lone closer and the retraction that it leads to come in one run.
        if scanner.hits.count >= scanner.most_hits and not scanner.closed_alone:
            return


cdef int64_t settle_lone_closers(Scanner *scanner, bint last) noexcept nogil:
    """For a whole text: the index of the lone closer that decides, or 0 if it has none.

    If it is the `last` of its message, what follows every lone closer is no reasoning.
    """
    cdef int64_t index = scanner.hits.count - 1
    if not scanner.rules.lone_closers:
        return 0
    last &= not scanner.closed_alone
    while last and index >= 0 \
            and hit_at(scanner, index).kind not in (LONE_CLOSER, DOUBTFUL_CLOSER):
        hit_at(scanner, index).in_reasoning &= ~DOUBTED
        index -= 1
    index = scanner.hits.count - 1 if scanner.had_lone_closer else 0
    while index > 0 and hit_at(scanner, index).kind != RETRACTION:
        index -= 1
    while index > 0 and hit_at(scanner, index).kind != LONE_CLOSER:
        index -= 1
    return max(index, 0)


cdef inline bint retracts(const Scanner *scanner) noexcept nogil:
    cdef int64_t index
    for index in range(scanner.hits.count if scanner.had_lone_closer else 0):
        if hit_at(scanner, index).kind == RETRACTION:
            return True
    return False


cdef inline void keep_directives(Scanner *scanner) noexcept nogil:
    cdef int64_t index, count = 0
    for index in range(settle_lone_closers(scanner, True), scanner.hits.count):
        if is_directive(hit_at(scanner, index)):
            hit_at(scanner, count)[0] = hit_at(scanner, index)[0]
            count += 1
    scanner.hits.count = count


cdef void find_directives(Scanner *scanner, const Text *text) noexcept nogil:
    """Put the directives of a whole message into `hits`, and nothing else."""
    run(scanner, text)
    keep_directives(scanner)
