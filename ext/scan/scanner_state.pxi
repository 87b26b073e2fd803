# What the scanner remembers of the text before its position, and how each hit changes that.

cdef enum:
    # No decision looks further back than this many units.
    LOOK_BACK = 16
    NO_ELEMENT = -1

cdef enum Outcome:
    MISSED
    MATCHED
    NEEDS_MORE


cdef struct JsonWalk:
    # The open element may end with its JSON.
    bint is_followed
    int64_t depth
    bint in_string
    bint after_backslash


cdef struct Scanner:
    const Rules *rules
    # No tag has opened the message yet; the start of the text has not been looked at.
    bint first
    bint fresh
    # The text was cut off, so what it ends in may be part of a directive.
    bint cut_off
    int64_t position
    # The caller has searched a whole text up to here, and found nothing.
    int64_t clear
    # Up to here its line has only blanks and markup.
    int64_t lead
    # Up to here the message, or what follows a lone closer, has only whitespace and markup.
    int64_t opening
    # The end of the last hit.
    int64_t floor
    Standing standing
    # The open element that hides its content, and the state of the text around it.
    int element
    int outer_standing
    bint element_leads
    bint element_opens
    # Its line has mentioned its opener.
    bint reopened
    JsonWalk json
    # The rules that would close an opener which prose has, and the open wrappers.
    RuleSet mentioned
    RuleSet wrapping
    # The mention whose closer has not been looked for in vain, and the closer that was found.
    bint has_mention
    int64_t last_mention
    int64_t veil_end
    # No reasoning opener has come; nothing visible has followed the last lone closer; one came.
    bint may_close_alone
    bint closed_alone
    bint had_lone_closer
    Array hits
    # A run pauses once it has this many.
    int64_t most_hits
    Context context


cdef inline void open_scanner(Scanner *scanner, const Rules *rules) noexcept nogil:
    memset(scanner, 0, sizeof(Scanner))
    scanner.rules, scanner.most_hits = rules, INT64_MAX
    scanner.first = scanner.fresh = scanner.element_leads = scanner.element_opens = True
    scanner.standing.flags = scanner.outer_standing = AT_LINE_START | AT_TEXT_START
    scanner.element = 0 if rules.starts_in_reasoning else NO_ELEMENT
    scanner.may_close_alone = rules.lone_closers


cdef inline void close_scanner(Scanner *scanner) noexcept nogil:
    release(&scanner.hits)
    release(&scanner.context.openers)
    release(&scanner.context.spans)


cdef inline bint ran_out_of_memory(const Scanner *scanner) noexcept nogil:
    return scanner.hits.failed or scanner.context.openers.failed or scanner.context.spans.failed


cdef inline Hit *hit_at(const Scanner *scanner, int64_t index) noexcept nogil:
    return hit_in(&scanner.hits, index)


cdef bint leads(const Scanner *scanner, const Text *text, int64_t position) noexcept nogil:
    """Whether only blanks and markup stand before `position` on its line."""
    cdef int64_t start = skip_blanks_back(text, max(scanner.lead, 0), position)
    return start == scanner.lead or (start > 0 and unit(text, start - 1) == c'\n')


cdef inline Outcome stands_in_text(
    Scanner *scanner, const Cursor *cursor, int64_t start, bint matched
) noexcept nogil:
    """`MATCHED` if something was found, and is in no code."""
    cdef bint unsure = cursor.starved and window_may_grow(cursor.text, start)
    if not (matched or unsure) or is_escaped(cursor.text, start):
        return MISSED
    cdef Place place = inline_place(&scanner.context, cursor.text, start)
    if place == IN_CODE:
        return MISSED
    return NEEDS_MORE if unsure or place == UNDECIDED else MATCHED


cdef inline void extend_opening(Scanner *scanner, const Text *text) noexcept nogil:
    cdef Cursor cursor = Cursor(text, text.end, False)
    if scanner.opening >= scanner.position:
        scanner.opening = skip_whitespace(&cursor, scanner.opening)


cdef inline void add_hit(Scanner *scanner, const Hit *hit) noexcept nogil:
    append(&scanner.hits, hit, 1, sizeof(Hit))
    scanner.position = scanner.floor = hit.cut_end


cdef inline void pass_over(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    """What follows the hit stands where the hit stood."""
    scanner.standing = Standing(hit.cut_end, standing_at(&scanner.standing, text, hit.cut_start))


cdef inline void pass_sources(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    """A full stop that goes with the sources has still ended the sentence."""
    cdef int ended = standing_at(&scanner.standing, text, hit.cut_end) & AFTER_SENTENCE
    pass_over(scanner, text, hit)
    scanner.standing.flags |= ended


cdef inline void pass_markup(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    """Markup may open the message, and precede `MEDIA:`."""
    pass_over(scanner, text, hit)
    if leads(scanner, text, hit.start):
        scanner.lead = hit.end
    if hit.start == scanner.opening:
        scanner.opening = hit.end
        scanner.first &= hit.kind != TAG
        start_after_tag(&scanner.context, hit.end)


cdef void note_retraction(Scanner *scanner, int64_t index) noexcept nogil:
    """Something visible has followed a lone closer. Say so before the hit at `index`."""
    cdef Hit hit
    found(&hit, RETRACTION, scanner.opening, scanner.opening)
    scanner.closed_alone = False
    append(&scanner.hits, &hit, 1, sizeof(Hit))
    if not scanner.hits.failed:
        memmove(
            hit_at(scanner, index + 1), hit_at(scanner, index),
            (scanner.hits.count - 1 - index) * sizeof(Hit),
        )
        hit_at(scanner, index)[0] = hit


cdef int64_t certain_end(const Scanner *scanner, const Text *text) noexcept nogil:
    """How much of what was scanned is decided. Marks may yet go with what follows them."""
    cdef int64_t start, position = scanner.position, end = position
    if text.final or scanner.element != NO_ELEMENT:
        return position
    if scanner.rules.token_count:
        start = stars_before(text, scanner.floor, position)
        if start < position and may_hold_a_token(standing_at(&scanner.standing, text, start)):
            end = start
    if scanner.rules.loose_media:
        position = bracket_before(text, scanner.floor, marks_before(text, scanner.floor, position))
        start = list_marker_before(text, scanner.floor, position, True)
        end = min(end, start if start != NOWHERE and leads(scanner, text, start) else position)
    return end


cdef void start_block(Scanner *scanner, const Text *previous) noexcept nogil:
    """Go on with the same message in a new text. Blocks and elements carry over; spans do not."""
    if scanner.element == NO_ELEMENT:
        advance(&scanner.context, previous, previous.end)
        scanner.standing = Standing(0, AT_LINE_START | AT_TEXT_START)
    else:
        scanner.standing, scanner.reopened = Standing(0, AT_LINE_START), False
    scanner.outer_standing, scanner.element_leads = AT_LINE_START | AT_TEXT_START, True
    start_without_spans(&scanner.context, 0)
    scanner.opening = 0 if scanner.opening == previous.end else -1
    scanner.position = scanner.lead = scanner.floor = scanner.veil_end = scanner.last_mention = 0
    scanner.fresh = scanner.has_mention = True


cdef int64_t forget(Scanner *scanner, const Text *text, int64_t needed) noexcept nogil:
    """Give up the text before `needed` that no later decision needs, and return its length."""
    if scanner.element == NO_ELEMENT:
        advance(&scanner.context, text, scanner.position)
    else:
        start_afresh(&scanner.context, scanner.position)
    needed = min(needed, scanner.context.position)
    if leads(scanner, text, needed):
        scanner.lead = max(scanner.lead, needed)
    if needed > scanner.standing.position:
        scanner.standing = Standing(needed, standing_at(&scanner.standing, text, needed))
    # A backslash is kept with what it escapes.
    cdef int64_t count = max(needed - LOOK_BACK, 0)
    count -= is_escaped(text, count)
    shift_context(&scanner.context, count)
    scanner.position -= count
    scanner.lead -= count
    scanner.opening -= count
    scanner.floor -= count
    scanner.veil_end -= count
    scanner.last_mention -= count
    scanner.standing.position -= count
    return count
