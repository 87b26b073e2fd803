# CommonMark's block structure, line by line, with HTML and link definitions read as plain text.

cdef enum:
    # Deeper containers are paragraph text, which keeps the state small and each line cheap.
    MAX_DEPTH = 64
    CODE_INDENT = 4
    # In the stack of containers; any other number is the indentation of a list item's content.
    QUOTE = 0

cdef enum Leaf:
    NO_LEAF
    PARAGRAPH
    HEADING
    CODE_BLOCK
    # Not a state: the line goes on with a container or a paragraph.
    NOT_YET


cdef struct Blocks:
    int depth
    bint empty_item
    Leaf leaf
    uint32_t fence_mark
    int64_t fence_length
    uint8_t containers[MAX_DEPTH]


cdef struct Line:
    # `position` is on the next non-space unit. Containers have used `margin` of the columns.
    Cursor cursor
    bint whole
    int64_t position
    int column
    int margin


cdef inline void close_blocks(Blocks *blocks) noexcept nogil:
    blocks.depth = 0
    blocks.empty_item = False
    blocks.leaf = NO_LEAF
    blocks.fence_length = 0


cdef inline bint is_in_a_quote(const Blocks *blocks) noexcept nogil:
    return blocks.depth and memchr(blocks.containers, QUOTE, blocks.depth) != NULL


cdef inline uint32_t next_unit(Line *line) noexcept nogil:
    return peek(&line.cursor, line.position)


cdef inline int indent_of(const Line *line) noexcept nogil:
    return line.column - line.margin


cdef inline bint is_blank_line(const Line *line) noexcept nogil:
    return line.whole and line.position == line.cursor.end


cdef inline bint only_spaces_from(Line *line, int64_t position) noexcept nogil:
    return skip_spaces(&line.cursor, position) == line.cursor.end


cdef inline bint ends_marker(Line *line, int64_t position) noexcept nogil:
    return peek(&line.cursor, position) in (c' ', c'\t', END)


cdef inline void pass_marker(Line *line, int length) noexcept nogil:
    """Pass a marker and the spaces after it."""
    line.position += length
    line.column += length
    while next_unit(line) in (c' ', c'\t'):
        line.column += 1 if next_unit(line) == c' ' else 4 - line.column % 4
        line.position += 1


cdef inline bint take_quote(Line *line) noexcept nogil:
    if indent_of(line) >= CODE_INDENT or next_unit(line) != c'>':
        return False
    cdef int after_marker = line.column + 1
    pass_marker(line, 1)
    line.margin = min(after_marker + 1, line.column)
    return True


cdef int take_item(Line *line, bint interrupts) noexcept nogil:
    """Pass a list marker and give the indentation of the item's content, or 0."""
    cdef int length = 0, number = 0
    while length < 9 and is_digit(peek(&line.cursor, line.position + length)):
        number = number * 10 + <int>(peek(&line.cursor, line.position + length) - c'0')
        length += 1
    cdef uint32_t mark = peek(&line.cursor, line.position + length)
    if mark not in (c'.', c')') if length else mark not in (c'-', c'+', c'*'):
        return 0
    cdef int64_t end = line.position + length + 1
    if not ends_marker(line, end):
        return 0
    if interrupts and ((length and number != 1) or (line.whole and only_spaces_from(line, end))):
        return 0
    cdef int outer = line.margin, after_marker = line.column + length + 1
    pass_marker(line, length + 1)
    cdef bint starts_late = next_unit(line) == END or line.column - after_marker > CODE_INDENT
    line.margin = after_marker + 1 if starts_late else line.column
    return line.margin - outer


cdef bint is_rule(Line *line, uint32_t mark) noexcept nogil:
    cdef int64_t position = line.position
    cdef int count = 0
    while peek(&line.cursor, position) == mark:
        position = skip_spaces(&line.cursor, position + 1)
        count += 1
    return count >= 3 and position == line.cursor.end


cdef Leaf open_leaf(
    Blocks *blocks, Line *line, bint after_paragraph, bint inside_all
) noexcept nogil:
    if is_blank_line(line):
        return NO_LEAF
    if indent_of(line) >= CODE_INDENT:
        return PARAGRAPH if after_paragraph else CODE_BLOCK
    cdef uint32_t mark = next_unit(line)
    if mark not in (c'#', c'`', c'~', c'=', c'-', c'*', c'_'):
        return NOT_YET
    cdef int64_t run_end = skip_run(&line.cursor, line.position, mark)
    cdef int64_t length = run_end - line.position, end = line.cursor.end
    if mark == c'#':
        return HEADING if length <= 6 and ends_marker(line, run_end) else NOT_YET
    if mark in (c'`', c'~'):
        if length < 3:
            return NOT_YET
        if mark == c'`' and find(line.cursor.text, RS_NEWLINE_OR_BACKTICK, run_end, end) < end:
            return NOT_YET
        blocks.fence_mark, blocks.fence_length = mark, length
        return CODE_BLOCK
    if after_paragraph and inside_all and mark in (c'=', c'-') and only_spaces_from(line, run_end):
        return NO_LEAF
    return NO_LEAF if mark != c'=' and is_rule(line, mark) else NOT_YET


cdef int match_containers(const Blocks *blocks, Line *line) noexcept nogil:
    cdef int depth, indent
    for depth in range(blocks.depth):
        indent = blocks.containers[depth]
        if indent == QUOTE:
            if not take_quote(line):
                return depth
        elif is_blank_line(line):
            if blocks.empty_item and depth == blocks.depth - 1:
                return depth
        elif indent_of(line) >= indent:
            line.margin += indent
        else:
            return depth
    return blocks.depth


cdef bint classify(Blocks *blocks, Line *line) noexcept nogil:
    """Open and close blocks for a line. True if it continues a paragraph."""
    pass_marker(line, 0)
    cdef int indent, depth = match_containers(blocks, line)
    cdef bint inside_all = depth == blocks.depth
    cdef int64_t run_end
    if blocks.fence_length and inside_all:
        run_end = skip_run(&line.cursor, line.position, blocks.fence_mark)
        if run_end - line.position >= blocks.fence_length and indent_of(line) < CODE_INDENT \
                and only_spaces_from(line, run_end):
            blocks.fence_length = 0
        return False
    blocks.fence_length = 0
    blocks.empty_item = False
    cdef bint after_paragraph = blocks.leaf == PARAGRAPH
    cdef Leaf leaf = open_leaf(blocks, line, after_paragraph, inside_all)
    while leaf == NOT_YET and depth < MAX_DEPTH:
        indent = QUOTE
        if not take_quote(line):
            indent = take_item(line, after_paragraph and inside_all)
            if not indent:
                break
            blocks.empty_item = is_blank_line(line)
        blocks.containers[depth] = indent
        depth += 1
        after_paragraph = False
        leaf = open_leaf(blocks, line, False, inside_all)
    if leaf == NOT_YET:
        leaf = PARAGRAPH
    if leaf == PARAGRAPH and after_paragraph:
        return True  # Containers that did not match stay open: the line is lazy.
    blocks.depth, blocks.leaf = depth, leaf
    return False


# A table, because a branch for each kind of character would be mispredicted on most lines.
cdef uint8_t[128] STRUCTURE = [byte in b"0123456789 \t>-+*_=#`~.)" for byte in range(128)]


cdef inline bint is_structure(uint32_t character) noexcept nogil:
    return character < 128 and STRUCTURE[character]


cdef bint frame_line(const Text *text, int64_t start, Line *line) noexcept nogil:
    """Find enough of the line at `start` to classify it. False if that takes more text."""
    cdef int64_t content = start, reach = min(text.end, start + LIMIT)
    cdef int backticks = 0
    while content < reach and is_structure(unit(text, content)):
        if backticks < 3:
            backticks = backticks + 1 if unit(text, content) == c'`' else 0
        content += 1
    line[0] = Line(Cursor(text, content + 1, False), False, start, 0, 0)
    # The first unit that is no structure settles the matter, except after a fence's backticks.
    if backticks < 3 and content < min(reach, start + SURELY_WITHIN_LIMIT) \
            and unit(text, content) not in (c'\r', c'\n'):
        return True
    cdef int64_t newline = find(text, RS_NEWLINE, content, reach)
    if newline - start >= SURELY_WITHIN_LIMIT:
        reach = window_end(text, start)
    if newline < reach:
        line.cursor.end, line.whole = before_line_ending(text, start, newline), True
        return True
    line.cursor.end, line.whole = reach, reach == text.end
    if not window_may_grow(text, start):
        return True
    return content < reach and (
        backticks < 3 or find(text, RS_NEWLINE_OR_BACKTICK, content, reach) < reach
    )
