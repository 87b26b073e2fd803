# Whether a position is in code. The context walks forward only, and only as far as a question
# needs. The twin's markdown.py explains how it finds code spans without looking ahead, and how it
# hops over long stretches.

cdef enum:
    # Walking a shorter stretch is as quick as hopping it.
    SHORTEST_HOP = 48

cdef enum Place:
    IN_TEXT
    IN_CODE
    UNDECIDED


cdef struct Opener:
    int64_t start
    int64_t length
    # Where its window ends, or 0 until that matters.
    int64_t window


cdef struct Span:
    int64_t start
    int64_t end


cdef struct Context:
    int64_t position
    int64_t line_start
    # No fence marker lies between `position` and here.
    int64_t fenceless
    bint classified
    bint skips_blanks
    # The last question was about a place in a block quote.
    bint quoted
    # The text ended in a backtick run.
    bint in_run
    bint run_escaped
    int64_t run_start
    # Waiting openers of distinct lengths, oldest first.
    Array openers
    # From `first_span` on, the spans that end after the last question.
    Array spans
    int64_t first_span
    Blocks blocks


cdef inline Opener *opener_at(const Context *context, int64_t index) noexcept nogil:
    return <Opener *>context.openers.items + index


cdef inline Span *span_at(const Context *context, int64_t index) noexcept nogil:
    return <Span *>context.spans.items + index


cdef inline void start_line(Context *context, int64_t position) noexcept nogil:
    context.position = context.line_start = context.fenceless = position
    context.classified = context.skips_blanks = False


cdef inline void start_without_spans(Context *context, int64_t position) noexcept nogil:
    context.openers.count = context.spans.count = context.first_span = 0
    start_line(context, position)


cdef inline void start_after_tag(Context *context, int64_t position) noexcept nogil:
    """The Markdown begins after a tag that opens the message, and the blanks after it."""
    start_line(context, position)
    context.blocks.leaf = NO_LEAF
    context.skips_blanks = True


cdef inline void start_afresh(Context *context, int64_t position) noexcept nogil:
    """No Markdown reaches past an element, though a look ahead may have walked into it."""
    start_without_spans(context, position)
    close_blocks(&context.blocks)
    context.in_run, context.skips_blanks = False, True


cdef inline void start_in_paragraph(Context *context) noexcept nogil:
    context.blocks.leaf, context.classified = PARAGRAPH, True


cdef void shift_context(Context *context, int64_t count) noexcept nogil:
    """The first `count` units of the text were dropped."""
    cdef int64_t index
    context.position -= count
    context.line_start -= count
    context.fenceless -= count
    context.run_start -= count
    drop_front(&context.spans, context.first_span, sizeof(Span))
    context.first_span = 0
    for index in range(context.openers.count):
        opener_at(context, index).start -= count
    for index in range(context.spans.count):
        span_at(context, index).start -= count
        span_at(context, index).end -= count


cdef void expire_openers(Context *context, const Text *text) noexcept nogil:
    cdef Opener *oldest
    while context.openers.count:
        oldest = opener_at(context, 0)
        if context.position - oldest.start <= (LIMIT if text.utf8 else SURELY_WITHIN_LIMIT):
            return
        if not text.utf8:
            oldest.window = oldest.window or window_end(text, oldest.start)
            if context.position <= oldest.window:
                return
        drop_front(&context.openers, 1, sizeof(Opener))


cdef inline int64_t find_opener(const Context *context, int64_t length) noexcept nogil:
    cdef int64_t index = context.openers.count - 1
    while index >= 0 and opener_at(context, index).length != length:
        index -= 1
    return index


cdef void take_run(Context *context, const Text *text, int64_t target) noexcept nogil:
    expire_openers(context, text)
    cdef int64_t length = context.position - context.run_start
    cdef int64_t index = find_opener(context, length)
    cdef Opener opener
    if index < 0:
        # A backslash takes one backtick from an opener, but none from a closer.
        opener = Opener(context.run_start + context.run_escaped, length - context.run_escaped, 0)
        if opener.length and find_opener(context, opener.length) < 0:
            append(&context.openers, &opener, 1, sizeof(Opener))
        return
    cdef Span span = Span(opener_at(context, index).start, context.position)
    context.openers.count = index
    while context.spans.count > context.first_span \
            and span_at(context, context.spans.count - 1).start > span.start:
        context.spans.count -= 1
    if span.end > target:
        append(&context.spans, &span, 1, sizeof(Span))
    else:
        context.spans.count = context.first_span = 0


cdef bint begin_line(Context *context, const Text *text) noexcept nogil:
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef Line line
    if context.skips_blanks:
        context.position = context.line_start = skip_blanks(&cursor, context.position)
    if context.position == text.end or not frame_line(text, context.position, &line):
        return False
    if not classify(&context.blocks, &line):
        context.openers.count = 0
    context.classified = True
    return True


cdef bint step(Context *context, const Text *text, int64_t stop, int64_t target) noexcept nogil:
    """Take one line start or one backtick run, or move to `stop`. False if none is left."""
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef bint has_spans
    if not context.classified:
        return begin_line(context, text)
    if not context.in_run:
        if context.position >= stop:
            return False
        has_spans = context.blocks.leaf in (PARAGRAPH, HEADING)
        context.position = find(
            text, RS_NEWLINE_OR_BACKTICK if has_spans else RS_NEWLINE, context.position, stop
        )
        if context.position == stop:
            return True
        if unit(text, context.position) == c'\n':
            start_line(context, context.position + 1)
            return True
        context.in_run, context.run_start = True, context.position
        context.run_escaped = is_escaped(text, context.position)
    cdef int64_t before = context.position
    context.position = skip_run(&cursor, before, c'`')
    if cursor.starved and not text.final:
        return context.position > before
    take_run(context, text, target)
    context.in_run = False
    return True


cdef bint closes_every_block(const Text *text, int64_t start) noexcept nogil:
    """Whether the line at `start` is an unindented one after an empty one, or opens a fence."""
    cdef Cursor cursor = Cursor(text, min(text.end, start + SURELY_WITHIN_LIMIT), False)
    cdef uint32_t first = peek(&cursor, start)
    if first in (c' ', c'\t', c'\r', c'\n', END):
        return False
    cdef int64_t previous_end = before_line_ending(text, 0, start - 1)
    if previous_end > 0 and unit(text, previous_end - 1) == c'\n':
        return True
    cdef int64_t run_end = skip_run(&cursor, start, c'`')
    return run_end - start >= 3 \
        and peek(&cursor, find(text, RS_NEWLINE_OR_BACKTICK, run_end, cursor.end)) == c'\n'


cdef inline int64_t usual_fence_end(const Text *text, int64_t start, int64_t target) noexcept nogil:
    """Where the code block at the marker `start` ends, if before `target`; else 0.

    Only for the usual spelling: three backticks, unindented, and nothing after the closing ones.
    """
    cdef Cursor cursor = Cursor(text, min(target, start + SURELY_WITHIN_LIMIT), False)
    if not has_word(&cursor, start - 1, b"\n```"):
        return 0
    cdef int64_t newline = find(text, RS_NEWLINE_OR_BACKTICK, start + 3, cursor.end)
    if peek(&cursor, newline) != c'\n':
        return 0
    cdef int64_t closer = find(text, RS_FENCE, newline, target)
    cursor.end = target
    return closer + 4 if has_word(&cursor, closer - 1, b"\n```\n") else 0


cdef int64_t hop(Context *context, const Text *text, int64_t target) noexcept nogil:
    """Move toward the next fence marker, or else `target`, and return which it was."""
    cdef int64_t end, floor = context.position
    cdef int64_t goal = find(text, RS_FENCE, min(max(floor, context.fenceless), target), target)
    # Only a marker ends a fence that is in no container.
    cdef bint fenced = context.blocks.fence_length and not context.blocks.depth
    while not fenced and goal > floor and (end := usual_fence_end(text, goal, target)):
        floor, goal = end, find(text, RS_FENCE, end, target)
        start_without_spans(context, floor)
        close_blocks(&context.blocks)
    cdef int64_t start = find_line_start(text, floor, goal)
    while start > floor and not (fenced or closes_every_block(text, start)):
        start = find_line_start(text, floor, start - 1)
    if start > floor:
        start_without_spans(context, start)
        if not fenced:
            close_blocks(&context.blocks)
    return goal


cdef bint advance(Context *context, const Text *text, int64_t target) noexcept nogil:
    """Walk up to `target` and classify its line, unless that takes more text."""
    cdef int64_t goal = -1
    while context.position < target or (
        context.position == target and (context.in_run or not context.classified)
    ):
        if context.position > goal and target - context.position > SHORTEST_HOP \
                and not context.in_run:
            goal = hop(context, text, target)
        if not step(context, text, target, target):
            return False
    return True


cdef Place block_place(Context *context, const Text *text, int64_t target) noexcept nogil:
    """Whether `target` is in a code block. Targets never go back."""
    # Most tags open a message. No marker is Markdown, so at such a line's start it is in text.
    if target == context.position == context.line_start and not (
        context.classified or context.blocks.fence_length or context.blocks.depth
        or context.openers.count
    ):
        context.quoted = False
        return IN_TEXT
    if not advance(context, text, target):
        return UNDECIDED
    # A look ahead that has left the target's line came from the same paragraph.
    if target < context.line_start:
        return IN_TEXT
    context.quoted = is_in_a_quote(&context.blocks)
    return IN_CODE if context.blocks.leaf == CODE_BLOCK else IN_TEXT


cdef inline Place line_place(Context *context, const Text *text, int64_t target) noexcept nogil:
    """`block_place` for a word. Unindented it is code only in a fence, so no line need be read."""
    if target > context.position and unit(text, target - 1) == c'\n' \
            and not context.blocks.fence_length:
        context.fenceless = find(text, RS_FENCE, max(context.position, context.fenceless), target)
        if context.fenceless == target:
            return IN_TEXT
    return block_place(context, text, target)


cdef Place inline_place(Context *context, const Text *text, int64_t target) noexcept nogil:
    """Whether `target` is in a code block or a code span."""
    cdef Place place = block_place(context, text, target)
    if place != IN_TEXT:
        return place
    while True:
        while context.first_span < context.spans.count \
                and span_at(context, context.first_span).end <= target:
            context.first_span += 1
        if context.first_span < context.spans.count \
                and span_at(context, context.first_span).start < target:
            return IN_CODE
        expire_openers(context, text)
        if not context.openers.count or opener_at(context, 0).start >= target:
            return IN_TEXT
        if not step(context, text, text.end, target):
            if not text.final:
                return UNDECIDED
            context.openers.count = 0
