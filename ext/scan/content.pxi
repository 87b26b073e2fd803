# The scanner's pass through what an open element hides, up to where it ends.

cdef struct Stop:
    # What stands at one place in the content.
    Hit hit
    bint matched
    bint ends
    # After a brace that closes the JSON, more of it follows.
    bint goes_on
    int64_t after_code


cdef bint read_content(Scanner *scanner, const Text *text) noexcept nogil:
    """True if the element has ended."""
    cdef int64_t start, position = scanner.position, walked = position, trigger = -1
    cdef Cursor cursor
    cdef Stop stop
    cdef bint ends_json
    while True:
        if trigger < position:
            trigger = find_trigger(text, scanner.rules.in_content, position, text.end)
        start = walked = walk_json(&scanner.json, text, walked, trigger)
        # A mention here lasts for its line, or one word about tags would hide the whole answer.
        if scanner.reopened and find(text, RS_NEWLINE, max(position - 1, 0), start) < start:
            scanner.reopened = False
        if start == text.end:
            break
        ends_json = closes_json(&scanner.json, unit(text, start))
        cursor = near_cursor(text, start)
        while True:
            if ends_json:
                judge_brace(scanner, &cursor, start, &stop)
            else:
                judge_delimiter(scanner, &cursor, start, &stop)
            if not widen(&cursor, start):
                break
        if cursor.starved and window_may_grow(text, start):
            break
        position = start + 1 if stop.after_code == NOWHERE else stop.after_code
        if stop.ends:
            add_content(scanner, stop.hit.start)
            close_element(scanner, text, &stop.hit)
            return True
        if ends_json:
            scanner.json.is_followed, scanner.json.depth, walked = stop.goes_on, 0, position
        elif stop.after_code != NOWHERE:
            scanner.json.is_followed = False  # Text in backticks is no JSON.
        elif stop.matched and opens_again(scanner, text, &stop.hit):
            add_content(scanner, start)
            add_hit(scanner, &stop.hit)
            position, scanner.standing = stop.hit.end, Standing(stop.hit.end, AT_LINE_START)
    add_content(scanner, start)
    return False


cdef inline void judge_delimiter(
    const Scanner *scanner, Cursor *cursor, int64_t start, Stop *stop
) noexcept nogil:
    stop.matched = match_delimiter(cursor, scanner.rules, start, AS_CONTENT, &stop.hit)
    stop.after_code = skip_code_span(cursor, &stop.hit) \
        if stop.matched and stop.hit.kind == OPENER else NOWHERE
    stop.ends = stop.matched and stop.after_code == NOWHERE \
        and ends_element(scanner, cursor, &stop.hit)


cdef bint ends_element(const Scanner *scanner, Cursor *cursor, const Hit *hit) noexcept nogil:
    cdef const Rules *rules = scanner.rules
    cdef const MarkupRule *rule = rules.markup + scanner.element
    cdef int64_t position = hit.end
    if hit.kind == OPENER:
        return rule.role == REASONING and rules.markup[hit.tag].role == WRAPPER \
            and wrapper_ends_reasoning(
                cursor, rules, hit, standing_at(&scanner.standing, cursor.text, hit.start)
            ) and not is_escaped(cursor.text, hit.start)
    if is_tag(hit) or not (has_rule(&rule.ended_by, hit.tag) and is_a_closer(cursor, hit)):
        return False
    if hit.kind == MARKUP and rule.role != REASONING:
        return True
    cdef bint in_doubt = (
        scanner.reopened and (rule.role != REASONING or sentence_goes_on(cursor, hit.end))
    ) or is_in_a_sentence(cursor, hit, False)
    return not in_doubt or find_closer(cursor, rules, &rule.ended_by, &position, False) == NO_CLOSER


cdef bint opens_again(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    """True if a message that starts in reasoning says so itself. In mid-line it is a mention."""
    cdef const MarkupRule *markup = scanner.rules.markup
    if hit.kind != OPENER or is_escaped(text, hit.start):
        return False
    cdef int flags = standing_at(&scanner.standing, text, hit.start)
    if markup[hit.tag].role == REASONING and flags & AT_TEXT_START:
        return True
    if has_rule(&markup[scanner.element].ended_by, hit.tag) and not flags & AT_LINE_START:
        scanner.reopened = True
    return False


cdef inline bint closes_json(const JsonWalk *json, uint32_t mark) noexcept nogil:
    return json.is_followed and mark == c'}' and json.depth == 1 and not json.in_string


cdef int64_t walk_json(
    JsonWalk *json, const Text *text, int64_t position, int64_t end
) noexcept nogil:
    """Follow the JSON up to `end`, or to the brace that would close it."""
    cdef uint32_t mark
    while json.is_followed and position < end:
        mark = unit(text, position)
        if json.after_backslash:
            json.after_backslash = False
        elif json.in_string:
            json.in_string, json.after_backslash = mark != c'"', mark == c'\\'
        elif closes_json(json, mark):
            return position
        else:
            json.in_string = mark == c'"' and json.depth > 0
            json.depth += (mark == c'{') - (mark == c'}' and json.depth > 0)
        position += 1
    return end


cdef void judge_brace(
    const Scanner *scanner, Cursor *cursor, int64_t brace, Stop *stop
) noexcept nogil:
    """An empty closer follows the JSON, unless more of it does, or a closer that was written."""
    cdef const MarkupRule *rule = scanner.rules.markup + scanner.element
    cdef int64_t after = skip_whitespace(cursor, brace + 1)
    cdef int64_t end = after + 1 if peek(cursor, after) == c']' else brace + 1
    stop.goes_on, stop.after_code = peek(cursor, after) in (c',', c'{', c'}'), NOWHERE
    found(&stop.hit, CLOSER, end, end)
    stop.hit.tag = scanner.element
    stop.ends = not stop.goes_on and not (
        rule.has_closers
        and find_closer(cursor, scanner.rules, &rule.closers, &end, False) == CLOSER_FOUND
    )


cdef void add_content(Scanner *scanner, int64_t end) noexcept nogil:
    cdef Hit hit
    if end > scanner.position:
        found(&hit, CONTENT, scanner.position, end)
        hit.tag = scanner.element
        add_hit(scanner, &hit)
    scanner.opening = end if scanner.element_opens else -1


cdef void close_element(Scanner *scanner, const Text *text, const Hit *closer) noexcept nogil:
    cdef bint leading = scanner.element_leads or leads(scanner, text, closer.start)
    cdef bint reasoned = scanner.rules.markup[scanner.element].role == REASONING
    scanner.element, scanner.json.is_followed = NO_ELEMENT, False
    scanner.lead = closer.end if leading else -1
    scanner.opening = closer.end if scanner.element_opens else -1
    scanner.standing = Standing(closer.end, scanner.outer_standing | AFTER_REASONING * reasoned)
    start_afresh(&scanner.context, closer.end)
    if not scanner.element_leads:
        start_in_paragraph(&scanner.context)
    if closer.kind == OPENER:
        open_wrapper(scanner, closer)
    add_hit(scanner, closer)
