# The markup table's delimiters, as steps that one interpreter runs over a text of any width.
# `_core/primitives/patterns.py` is the twin.

from richscan._grammar import compile as compiled, patterns

cdef enum:
    # So many of a text's characters pick the delimiters that are worth a try.
    INDEXED_PLACES = 4
    MOST_WIDE = 8

cdef enum StepKind:
    LAST_STEP
    ONE_CHARACTER
    A_RUN
    OPTIONAL
    END_POINT
    KEEP_POINT
    KEPT_POINT
    SURE_POINT


cdef struct Step:
    StepKind kind
    # The character, the index of the run, or how many steps may be left out.
    uint32_t value


cdef struct Run:
    int least
    int most
    bint negated
    uint8_t has_ascii[128]
    # It ends in a zero.
    uint32_t wide[MOST_WIDE + 1]


cdef struct Delimiter:
    int first_step
    # A `Found`. It is a fragment if the delimiter counts only where it is cut off.
    int kind
    int rule
    int where
    # So many steps before the first spell what has to precede it.
    int behind


cdef struct Delimiters:
    Array rows
    Array steps
    Array runs
    # For each indexed place and low byte, a set of delimiters in so many words.
    uint64_t *index
    int words


cdef dict POINTS = {
    patterns.Point.END: END_POINT,
    patterns.Point.KEEP: KEEP_POINT,
    patterns.Point.KEPT: KEPT_POINT,
    patterns.Point.SURE: SURE_POINT,
}
cdef dict ACTS = {
    compiled.Act.OPENS: Found_OPENER,
    compiled.Act.CLOSES: Found_CLOSER,
    compiled.Act.GOES: Found_MARKUP,
    compiled.Act.IS_DISARMED: Found_DISARMED,
    compiled.Act.IS_CUT_OFF: Found_FRAGMENT,
}


cdef fill_delimiters(Delimiters *table, tuple delimiters):
    cdef Delimiter row
    cdef dict runs = {}
    table.words = len(delimiters) // 64 + 1
    table.index = <uint64_t *>allocate(INDEXED_PLACES * 256 * table.words, sizeof(uint64_t))
    for given in delimiters:
        index_head(table, table.rows.count, given.head)
        add_steps(table, (given.behind,), runs)
        row = Delimiter(
            table.steps.count, ACTS[given.act], given.rule, given.where, len(given.behind)
        )
        add_steps(table, given.pattern, runs)
        add_step(table, LAST_STEP, 0)
        add_item(&table.rows, &row, sizeof(Delimiter))


cdef void release_delimiters(Delimiters *table) noexcept:
    release(&table.rows)
    release(&table.steps)
    release(&table.runs)
    PyMem_RawFree(table.index)


cdef inline uint64_t *indexed(const Delimiters *table, int place, uint32_t byte) noexcept nogil:
    return table.index + (place * 256 + (byte & 0xFF)) * table.words


cdef index_head(Delimiters *table, int64_t row, tuple head):
    cdef int place
    cdef Py_UCS4 character
    for place in range(INDEXED_PLACES):
        for character in <str>(head[place] if place < len(head) else EVERY_BYTE):
            indexed(table, place, character)[row >> 6] |= <uint64_t>1 << (row & 63)


cdef str EVERY_BYTE = bytes(range(256)).decode("latin-1")


cdef int add_step(Delimiters *table, StepKind kind, uint32_t value) except -1:
    cdef Step step = Step(kind, value)
    return add_item(&table.steps, &step, sizeof(Step))


cdef add_steps(Delimiters *table, tuple parts, dict runs):
    cdef Py_UCS4 character
    cdef int64_t first
    for part in parts:
        if isinstance(part, str):
            for character in <str>part:
                add_step(table, ONE_CHARACTER, character)
        elif isinstance(part, patterns.Run):
            if runs.setdefault(part, len(runs)) == table.runs.count:
                add_run(table, part)
            add_step(table, A_RUN, runs[part])
        elif isinstance(part, patterns.Maybe):
            first = table.steps.count
            add_step(table, OPTIONAL, 0)
            add_steps(table, part.parts, runs)
            (<Step *>table.steps.items)[first].value = table.steps.count - first - 1
        else:
            add_step(table, POINTS[part], 0)


cdef add_run(Delimiters *table, given):
    cdef Run run
    cdef Py_UCS4 character
    cdef int wide = 0
    memset(&run, 0, sizeof(Run))
    run.least, run.most, run.negated = given.least, given.most, given.negated
    for character in <str>given.characters:
        if character < 0x80:
            run.has_ascii[<int>character] = True
        elif wide < MOST_WIDE:
            run.wide[wide] = character
            wide += 1
        else:
            raise ValueError(f"a run names at most {MOST_WIDE} characters beyond ASCII")
    add_item(&table.runs, &run, sizeof(Run))


cdef inline uint32_t any_character(Cursor *cursor, int64_t position, int *size) noexcept nogil:
    """As `peek_character`, but of any length, since a caller's delimiter may have it."""
    size[0] = 1
    cdef uint32_t first = peek(cursor, position)
    if first < 0x80 or first == END or not cursor.text.utf8:
        return first
    return decode_any(cursor, position, size)


cdef uint32_t decode_any(Cursor *cursor, int64_t position, int *size) noexcept nogil:
    cdef uint32_t first = unit(cursor.text, position)
    cdef int index, length = 2 + (first >= 0xE0) + (first >= 0xF0)
    cdef uint32_t character = first & (0x7F >> length)
    if not 0xC2 <= first <= 0xF4 or position + length > cursor.end:
        cursor.starved |= position + length > cursor.end < cursor.text.end
        return 0xFFFD
    for index in range(1, length):
        if not is_continuation(unit(cursor.text, position + index)):
            return 0xFFFD
        character = character << 6 | unit(cursor.text, position + index) & 0x3F
    if utf8_length(character) != length or character >= END:
        return 0xFFFD
    size[0] = length
    return character


cdef inline bint is_named(const Run *run, uint32_t character) noexcept nogil:
    cdef int index = 0
    if character < 0x80:
        return run.has_ascii[character] != 0
    while run.wide[index] not in (0, character):
        index += 1
    return run.wide[index] != 0


cdef int64_t skip_class(Cursor *cursor, const Run *run, int64_t position) noexcept nogil:
    cdef int size, count = 0
    cdef uint32_t character
    while count < run.most and (character := any_character(cursor, position, &size)) != END:
        if is_named(run, character) == run.negated:
            break
        if run.negated and cursor.text.utf8:
            if is_continuation(unit(cursor.text, position)):
                break
            while position + size < cursor.end \
                    and is_continuation(unit(cursor.text, position + size)):
                size += 1
        position, count = position + size, count + 1
    return position if count >= run.least else NOWHERE


cdef int64_t skip_steps(
    const Delimiters *table, const Step *step, Cursor *cursor, int64_t position, bint cut_off,
    bint sure, Hit *hit,
) noexcept nogil:
    """Where the steps end. Those that are `cut_off` have to reach the end, once they are sure."""
    cdef int size
    cdef int64_t end
    while position != NOWHERE:
        cursor.starved |= position == cursor.end
        if sure and cut_off and position == cursor.end:
            return position
        if step.kind == ONE_CHARACTER:
            if any_character(cursor, position, &size) != step.value:
                break
            position += size
        elif step.kind == A_RUN:
            position = skip_class(cursor, <const Run *>table.runs.items + step.value, position)
        elif step.kind == OPTIONAL:
            end = skip_steps(table, step + 1, cursor, position, cut_off, sure, hit)
            if end != NOWHERE:
                return end
            step += step.value
        elif step.kind == END_POINT:
            hit.end = position
        elif step.kind == KEEP_POINT:
            hit.value_start = position
        elif step.kind == KEPT_POINT:
            hit.value_end = position
        elif step.kind == SURE_POINT:
            sure = True
        else:
            return NOWHERE if cut_off else position
        step += 1
    return NOWHERE


cdef bint match_row(
    const Delimiters *table, const Delimiter *row, Cursor *cursor, int64_t start, bint cut_off,
    Hit *hit,
) noexcept nogil:
    cdef const Step *steps = <const Step *>table.steps.items + row.first_step
    cdef int back
    for back in range(1, row.behind + 1):
        if back > start or unit(cursor.text, start - back) != (steps - back).value:
            return False
    hit.end, hit.value_start, hit.value_end = NOWHERE, 0, 0
    cdef int64_t end = skip_steps(table, steps, cursor, start, cut_off, False, hit)
    if end == NOWHERE:
        return False
    cdef int64_t value_start = hit.value_start, value_end = hit.value_end
    end = end if cut_off or hit.end == NOWHERE else hit.end
    found(hit, Found_FRAGMENT if cut_off else row.kind, start, end, row.rule)
    hit.start, hit.value_start, hit.value_end = start - row.behind, value_start, value_end
    return True


cdef inline Hit *match_pattern(
    Hit *room, const Delimiters *table, Cursor *cursor, int64_t start, int where
) noexcept nogil:
    return room if match_any_row(table, cursor, start, where, False, room) else NULL


cdef inline Hit *match_cut_pattern(
    Hit *room, const Delimiters *table, Cursor *cursor, int64_t start, int where
) noexcept nogil:
    return room if match_any_row(table, cursor, start, where, True, room) else NULL


cdef bint match_any_row(
    const Delimiters *table, Cursor *cursor, int64_t start, int where, bint cut_off, Hit *hit
) noexcept nogil:
    cdef uint64_t *sets[INDEXED_PLACES]
    cdef const Delimiter *row
    cdef Cursor probe = Cursor(cursor.text, cursor.text.end, False)
    cdef int64_t position = start
    cdef int place, word, size
    cdef uint64_t rows
    for place in range(INDEXED_PLACES):
        sets[place] = indexed(table, place, any_character(&probe, position, &size)) \
            if position < cursor.end or not place else sets[0]
        position += size
    for word in range(table.words):
        rows = sets[0][word] & sets[1][word] & sets[2][word] & sets[3][word]
        while rows:
            row = <const Delimiter *>table.rows.items + 64 * word + rs_lowest_bit(rows)
            if row.where & where and (cut_off or row.kind != Found_FRAGMENT) \
                    and match_row(table, row, cursor, start, cut_off, hit):
                return True
            # A stream has to wait for more text, whatever the other rows say.
            if cursor.starved and cursor.end == cursor.text.end and not cursor.text.final:
                return False
            rows &= rows - 1
    return False
