# How elements open and close in the text, and which directives their mentions put in doubt.

cdef enum:
    UNKNOWN_YET = -1


cdef bint judge_markup(const Scanner *scanner, Cursor *cursor, Hit *hit) noexcept nogil:
    """Turn a row's delimiter that is prose into a mention. False if it is nothing at all."""
    cdef const Rules *rules = scanner.rules
    if hit.kind == MARKUP:
        return mark_counts(cursor, rules, hit)
    if unit(cursor.text, hit.end - 1) == c']' and peek(cursor, hit.end) == c'(':
        return False  # A link's text.
    cdef int flags = standing_at(&scanner.standing, cursor.text, hit.cut_start)
    if hit.kind != CLOSER:
        if opener_counts(cursor, rules, hit, flags):
            return True
        if hit.kind == EMPTY_ELEMENT:
            return False
        hit.kind = MENTIONED_OPENER
        return True
    if has_rule(&scanner.mentioned, hit.tag):
        hit.kind = MENTIONED_CLOSER
        return True
    if is_quoted(cursor, hit):
        return False
    if has_rule(&scanner.wrapping, hit.tag):
        return True
    cdef const MarkupRule *rule = rules.markup + hit.tag
    if rule.counts == ONLY_AFTER_REASONING or is_an_item(cursor, hit, flags):
        return False
    if not is_in_a_sentence(cursor, hit, rule.role == REASONING):
        # Part of it may have left a stream, which only a retraction takes back.
        return hit.start == hit.cut_start or scanner.may_close_alone
    hit.kind = DOUBTFUL_CLOSER
    return rule.role == REASONING and scanner.may_close_alone and not is_set_off(cursor, hit)


cdef inline bint note_mention(Scanner *scanner, const Hit *hit) noexcept nogil:
    if hit.kind == MENTIONED_OPENER:
        put_rules(&scanner.mentioned, &scanner.rules.markup[hit.tag].closers, True)
        scanner.last_mention, scanner.has_mention = hit.start, True
    elif hit.kind == MENTIONED_CLOSER:
        put_rule(&scanner.mentioned, hit.tag, False)
    else:
        return False
    return True


cdef inline int doubt_of(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    """In what way an item here may stand in reasoning; or `UNKNOWN_YET`."""
    if scanner.has_mention and scanner.veil_end <= start < scanner.last_mention + LIMIT \
            and not look_for_a_veil(scanner, text, start):
        return UNKNOWN_YET
    return DOUBTED * scanner.may_close_alone | VEILED * (start < scanner.veil_end)


cdef bint look_for_a_veil(Scanner *scanner, const Text *text, int64_t start) noexcept nogil:
    """Look for the closer of a mention. False if that takes more text."""
    cdef RuleSet hiding = scanner.mentioned
    cdef Cursor cursor = near_cursor(text, scanner.last_mention)
    cdef int64_t end
    cdef Search search
    put_rules(&hiding, &scanner.rules.wrappers, False)
    if not has_any_rule(&hiding):
        return True
    cdef RuleSet others = hiding
    put_rules(&others, &scanner.rules.reasoning, False)
    if memcmp(&others, &hiding, sizeof(RuleSet)):
        put_rules(&hiding, &scanner.rules.reasoning, True)
    while True:
        end = start
        search = find_closer(&cursor, scanner.rules, &hiding, &end, True)
        if not widen(&cursor, scanner.last_mention):
            break
    if cursor.starved and window_may_grow(text, scanner.last_mention):
        return False
    if search == NO_CLOSER:
        scanner.has_mention = False
    else:
        scanner.veil_end = end
    return True


cdef void note_fragment(Scanner *scanner, const Text *text, const Hit *hit) noexcept nogil:
    """Half a closer is taken for a lone one, since a file cannot be unsent."""
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef bint closes = unit(text, hit.start) in (c'<', c'[') \
        and peek(&cursor, hit.start + 1) == c'/'
    cdef bint reasons = hit.tag < 0 or scanner.rules.markup[hit.tag].role == REASONING
    if closes and reasons and scanner.may_close_alone and not has_any_rule(&scanner.wrapping):
        scanner.closed_alone, scanner.opening = True, text.end


cdef void take_element_tag(Scanner *scanner, const Text *text, Hit *hit) noexcept nogil:
    """An element's tag that counts, with no element open."""
    cdef const MarkupRule *rule = scanner.rules.markup + hit.tag
    if hit.kind == CLOSER and rule.role == REASONING and scanner.may_close_alone:
        take_lone_closer(scanner, hit)
        return
    pass_markup(scanner, text, hit)
    scanner.may_close_alone &= rule.role != REASONING
    if hit.kind == CLOSER:
        put_rule(&scanner.wrapping, hit.tag, False)
    elif hit.kind == OPENER and rule.role == WRAPPER:
        open_wrapper(scanner, hit)
    elif hit.kind == OPENER:
        scanner.element, scanner.reopened = hit.tag, False
        put_rules(&scanner.mentioned, &rule.closers, False)
        scanner.json = JsonWalk(rule.json, 0, False, False)
        scanner.element_leads = scanner.lead == hit.end
        scanner.element_opens = scanner.opening == hit.end
        scanner.outer_standing = scanner.standing.flags
        scanner.standing = Standing(hit.end, AT_LINE_START)


cdef inline void open_wrapper(Scanner *scanner, const Hit *hit) noexcept nogil:
    put_rule(&scanner.wrapping, hit.tag, True)
    put_rule(&scanner.mentioned, hit.tag, False)


cdef void take_lone_closer(Scanner *scanner, Hit *hit) noexcept nogil:
    """If anything visible follows, the message starts here. If nothing does, that does no harm."""
    hit.kind = LONE_CLOSER
    scanner.first = scanner.closed_alone = scanner.had_lone_closer = True
    scanner.opening = scanner.lead = hit.end
    scanner.standing = Standing(hit.end, AT_LINE_START | AT_TEXT_START | AFTER_REASONING)
    memset(&scanner.mentioned, 0, sizeof(RuleSet))
    scanner.wrapping, scanner.veil_end = scanner.mentioned, 0
    start_afresh(&scanner.context, hit.end)
