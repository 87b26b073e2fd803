# The visible text: what is left when directives are cut out.
#
# The output is built in the input's own encoding. Up to `kept` it is certain; the whitespace after
# that is held until the next text, cut or end shows how much of it stays.

cdef struct Cutter:
    Array output
    # Of a whole text, the output is a mere view for as long as it is one stretch of that text.
    bint is_view
    # How to read `output`.
    int width
    bint utf8
    # The output up to here has been handed out.
    int64_t taken
    int64_t kept
    # The size of what is held, in UTF-8.
    int64_t held_size
    # The last line with text ends at `text_end`, and this one starts at `line_start`.
    int64_t text_end
    int64_t line_start
    bint started
    # All that is kept is a BOM, which goes if a directive comes first.
    bint only_bom
    bint past_first_line
    bint seen_text
    bint line_has_text
    bint after_empty_line
    # Since the last text: a cut on this line; empty lines are going; a line was left empty.
    bint cutting
    bint swallowing
    bint lost_line
    bint on_closers_line
    bint tight
    bint in_a_word


cdef inline void open_cutter(Cutter *cutter, int width, bint utf8, bint whole) noexcept nogil:
    memset(cutter, 0, sizeof(Cutter))
    cutter.width, cutter.utf8, cutter.is_view = width, utf8, whole


cdef inline Text output_of(const Cutter *cutter) noexcept nogil:
    return Text(cutter.output.items, cutter.width, cutter.utf8, cutter.output.count, True)


cdef inline void write(
    Cutter *cutter, const Text *text, int64_t start, int64_t end
) noexcept nogil:
    cdef Array *output = &cutter.output
    cdef char *stretch = <char *>text.data + start * text.width
    if cutter.is_view:
        if not output.count:
            output.items = stretch
        if output.items + output.count * text.width == stretch:
            output.count += end - start
            return
        end_view(cutter, text.end - start)
    append(output, stretch, end - start, text.width)


cdef void end_view(Cutter *cutter, int64_t room) noexcept nogil:
    cdef Array view = cutter.output
    cutter.output = no_items()
    cutter.is_view = False
    if grow(&cutter.output, view.count + min(room, LIMIT), cutter.width):
        append(&cutter.output, view.items, view.count, cutter.width)


cdef inline void drop_output(Cutter *cutter, int64_t count) noexcept nogil:
    if cutter.is_view and count:
        cutter.output.items += count * cutter.width
        cutter.output.count -= count
    else:
        drop_front(&cutter.output, count, cutter.width)


cdef inline void close_cutter(Cutter *cutter) noexcept nogil:
    if not cutter.is_view:
        release(&cutter.output)


cdef inline void keep_all(Cutter *cutter) noexcept nogil:
    cutter.kept = cutter.output.count
    cutter.held_size = 0
    cutter.only_bom = False


cdef inline void drop_held(Cutter *cutter, int64_t start) noexcept nogil:
    cdef Text output = output_of(cutter)
    start = max(start, cutter.kept)
    if start < output.end:
        cutter.held_size -= utf8_size(&output, start, output.end)
        cutter.output.count = start


cdef inline void hold(Cutter *cutter, const Text *text, int64_t start, int64_t end) noexcept nogil:
    write(cutter, text, start, end)
    cutter.held_size += utf8_size(text, start, end)
    if cutter.held_size > LIMIT:
        keep_excess(cutter)


cdef void keep_excess(Cutter *cutter) noexcept nogil:
    """The oldest whitespace stays, in whole characters and line endings."""
    cdef Text output = output_of(cutter)
    cdef Cursor cursor = Cursor(&output, output.end, False)
    cdef int size
    cutter.only_bom = False
    while cutter.held_size > LIMIT and cutter.kept < output.end:
        if peek_character(&cursor, cutter.kept, &size) == c'\r':
            size = 2
        cutter.held_size -= utf8_size(&output, cutter.kept, cutter.kept + size)
        cutter.kept += size


cdef void end_line(Cutter *cutter, const Text *text, int64_t start, int64_t end) noexcept nogil:
    if cutter.line_has_text or not (cutter.cutting or cutter.swallowing):
        if cutter.line_has_text:
            cutter.text_end = cutter.output.count
        cutter.after_empty_line = not cutter.line_has_text
        hold(cutter, text, start, end)
    else:
        drop_held(cutter, cutter.line_start if cutter.seen_text else 0)
        cutter.lost_line = True
        cutter.swallowing = cutter.after_empty_line or not cutter.seen_text
    cutter.line_start = cutter.output.count
    cutter.cutting = cutter.line_has_text = cutter.on_closers_line = False
    cutter.past_first_line = True


cdef inline int64_t add_whitespace(Cutter *cutter, Cursor *cursor, int64_t start) noexcept nogil:
    """Take the whitespace at `start` and return its end."""
    cdef int64_t blanks_end, first = start
    while True:
        blanks_end = skip_blanks(cursor, start)
        if blanks_end > start and not cutter.cutting:
            hold(cutter, cursor.text, start, blanks_end)
        start = skip_line_ending(cursor, blanks_end)
        if start == blanks_end:
            cutter.tight &= start == first
            return start
        end_line(cutter, cursor.text, blanks_end, start)


cdef inline bint is_in_a_word(uint32_t character) noexcept nogil:
    return is_letter(character) or character == c'_'


cdef void write_space(Cutter *cutter) noexcept nogil:
    cdef uint8_t narrow = c' '
    cdef uint16_t medium = c' '
    cdef uint32_t wide = c' '
    cdef const void *space = <const void *>&narrow if cutter.width == 1 \
        else <const void *>&medium if cutter.width == 2 else <const void *>&wide
    if cutter.is_view:
        end_view(cutter, 1)
    append(&cutter.output, space, 1, cutter.width)


cdef void add_text(Cutter *cutter, const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef Cursor cursor = Cursor(text, end, False)
    cdef int size
    if start >= end:
        return
    if not cutter.started:
        cutter.started = True
        if peek_character(&cursor, start, &size) == BOM:
            write(cutter, text, start, start + size)
            keep_all(cutter)
            cutter.only_bom = True
            start += size
    start = add_whitespace(cutter, &cursor, start)
    if start == end:
        return
    cdef uint32_t first
    if cutter.cutting and cutter.line_has_text:
        first = peek_character(&cursor, start, &size)
        # Two halves of a broken character must not meet.
        cutter.tight &= not (text.utf8 and is_continuation(unit(text, start)))
        if not (
            (cutter.tight and not (cutter.in_a_word and is_in_a_word(first)))
            or is_one_of(first, b".,;:!?") or is_wide_punctuation(first)
        ):
            write_space(cutter)
    cdef int64_t text_end = skip_whitespace_back(text, start, end)
    write(cutter, text, start, text_end)
    keep_all(cutter)
    cutter.line_start = cutter.text_end = cutter.kept
    cutter.seen_text = cutter.line_has_text = True
    cutter.cutting = cutter.swallowing = cutter.lost_line = False
    if text_end < end:
        add_whitespace(cutter, &cursor, text_end)


cdef inline bint passes_whole(const Cutter *cutter, const Text *text, int64_t start) noexcept nogil:
    """Whether the text from `start` on would come out as it is, and change nothing here."""
    return cutter.line_has_text and not cutter.cutting and not cutter.output.count and (
        c' ' < unit(text, text.end - 1) < 0x80
        or skip_whitespace_back(text, start, text.end) == text.end
    )


cdef inline bint drops_nothing(const Cutter *cutter) noexcept nogil:
    return cutter.seen_text and not (cutter.cutting or cutter.swallowing)


cdef inline void add_cut(Cutter *cutter, bint tight, bint in_a_word) noexcept nogil:
    """A `tight` one that touches the text on both sides leaves no space, but within a word."""
    if not cutter.cutting:
        cutter.tight, cutter.in_a_word = cutter.output.count == cutter.kept, in_a_word
    cutter.tight &= tight
    if cutter.line_has_text or not cutter.past_first_line:
        drop_held(cutter, cutter.line_start)
    if cutter.only_bom:
        cutter.only_bom = False
        cutter.taken = cutter.kept
    cutter.started = cutter.cutting = True


cdef void start_over(Cutter *cutter) noexcept nogil:
    """All that was taken was reasoning. Go on as if the lone closer had opened the message."""
    cdef Text output = output_of(cutter)
    cdef bint later_line = not cutter.on_closers_line
    cdef int64_t indentation = max(cutter.line_start, cutter.kept) if later_line else output.end
    cutter.held_size = utf8_size(&output, indentation, output.end)
    drop_output(cutter, indentation)
    cutter.taken = cutter.kept = cutter.text_end = cutter.line_start = 0
    cutter.seen_text = cutter.line_has_text = cutter.after_empty_line = cutter.only_bom = False
    cutter.on_closers_line = False
    cutter.past_first_line = cutter.lost_line = cutter.swallowing = later_line
    cutter.started = True


cdef inline bint has_ended_its_word(const Cutter *cutter) noexcept nogil:
    return cutter.cutting or not cutter.line_has_text or cutter.output.count > cutter.kept


cdef inline void add_end(Cutter *cutter) noexcept nogil:
    if cutter.lost_line or (cutter.cutting and not cutter.line_has_text):
        drop_held(cutter, cutter.text_end)
    keep_all(cutter)


cdef inline str take_string(Cutter *cutter, bint from_str):
    """The text that has become certain since the last call, or `None`."""
    if cutter.output.failed:
        raise MemoryError
    if cutter.kept == cutter.taken or cutter.only_bom:
        return None
    cdef Text output = output_of(cutter)
    cdef str string = substring(&output, cutter.taken, cutter.kept, from_str)
    mark_taken(cutter)
    return string


cdef inline str take_stretch(Cutter *cutter, const Text *whole, bint from_str):
    """`take_string`. Most of a `str` is as wide as all of it, unless a wide character is cut."""
    cdef int64_t start, count = cutter.kept - cutter.taken
    if whole.utf8 or not cutter.is_view or cutter.only_bom or 2 * count <= whole.end:
        return take_string(cutter, from_str)
    start = (cutter.output.items - whole.data) // whole.width + cutter.taken
    if utf8_size(whole, 0, start) + utf8_size(whole, start + count, whole.end) + count > whole.end:
        return take_string(cutter, from_str)
    cdef uint32_t widest = 0xFF if whole.width == 1 else 0xFFFF if whole.width == 2 else 0x10FFFF
    cdef str string = PyUnicode_New(count, widest)
    memcpy(PyUnicode_DATA(string), whole.data + start * whole.width, count * whole.width)
    mark_taken(cutter)
    return string


cdef inline str take_around(Cutter *cutter, str chunk, int64_t chunk_size):
    """`take_string`, when the output is some whitespace and then all of `chunk`, in UTF-8.

    Copying from the chunk is much quicker than decoding it again.
    """
    cdef const char *output = cutter.output.items
    cdef int64_t before = cutter.output.count - chunk_size - cutter.taken
    cdef int64_t held = cutter.output.count - cutter.kept
    if cutter.output.failed or held >= chunk_size or not (
        is_ascii(output + cutter.taken, before) and is_ascii(output + cutter.kept, held)
    ):
        return take_string(cutter, True)
    cdef str string = joined(output + cutter.taken, before, chunk, held)
    mark_taken(cutter)
    return string


cdef inline void mark_taken(Cutter *cutter) noexcept nogil:
    cutter.taken = cutter.kept
    # Moving what is held must not cost more than what was written.
    if cutter.kept >= cutter.output.count - cutter.kept:
        drop_output(cutter, cutter.kept)
        cutter.line_start -= cutter.kept
        cutter.text_end -= cutter.kept
        cutter.taken = cutter.kept = 0
