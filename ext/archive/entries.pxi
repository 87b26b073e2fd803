# From bytes to rows: the filter over lines, one entry, what a damaged one still holds, plain text.

cdef struct Entry:
    const uint8_t *data
    int64_t size
    # The buffer goes on this far.
    int64_t readable
    int64_t line
    # Its place in the file, or -1.
    int64_t offset
    bint has_line_feeds
    # The file ends with it, without a line feed.
    bint open_ended

cdef struct Lines:
    const uint8_t *data
    int64_t position
    int64_t end
    int64_t readable
    # The place of data[0] in the file. In a database row there is none, and all lines have the
    # number `row`.
    int64_t offset
    int64_t row
    # The last of these lines is checked, whatever it holds. The file ends with them.
    bint check_last
    bint final
    # How many times over they may fill the tables.
    int fillings

cdef const char *JSON_ERRORS[9]
JSON_ERRORS[:] = [
    b"", b"Expecting value", b"Expecting property name enclosed in double quotes",
    b"Expecting ':' delimiter", b"Expecting ',' delimiter", b"Unterminated string starting",
    b"Invalid control character", b"Invalid \\escape", b"Extra data",
]

cdef enum:
    # Scratch space beyond this is given back after the entry that needed it.
    KEPT_SCRATCH = 1 << 20
    # As long as -Infinity.
    LONGEST_TOKEN = 9


cdef void add_notice(
    Extraction *state, const char *kind, const char *detail, int64_t line, int64_t number
) noexcept nogil:
    cdef Around nothing
    cdef Row row = blank_row(line)
    memset(&nothing, 0, sizeof(Around))
    row.cells[OF_KIND] = event_word(state, kind)
    row.cells[OF_VALUE] = event_word(state, detail) if detail else 0
    row.places[AT_VALUE_START] = number
    add_event(state, &row, &nothing)


cdef void start_file(
    Extraction *state, const uint8_t *name, int64_t size, bint resumed
) noexcept nogil:
    cdef int field
    memset(&state.file, 0, sizeof(FileState))
    state.file.probes = 0 if resumed else state.program.probes
    for field in range(MESSAGE_CELLS):
        state.remembered[field].count = 0
    remember(state, ABOUT_FILE, Known(name, size, False))


cdef void end_file(Extraction *state) noexcept nogil:
    if state.file.strange and not state.file.known:
        add_notice(state, b"unknown_shape", NULL, -1, -1)
    elif state.file.strays:
        add_notice(state, b"strays", NULL, state.file.first_stray, state.file.strays)
    if state.file.empties and not state.file.understood:
        add_notice(state, b"empties", NULL, state.file.first_empty, state.file.empties)


cdef inline bint is_full(const Extraction *state, int times) noexcept nogil:
    # Each table's heap opens with the program's labels.
    cdef int64_t text = (
        state.records.heap.count + state.events.heap.count - 2 * state.program.heap.count
    )
    return (
        state.paused
        or state.records.rows.count + state.events.rows.count >= times * state.program.full_rows
        or text >= times * state.program.full_bytes
    )


cdef inline int64_t count_line_feeds(
    const uint8_t *data, int64_t start, int64_t end
) noexcept nogil:
    cdef int64_t position, count = 0
    cdef uint8_t some
    while start < end:
        # Compilers add up bytes in far wider vectors than they do for whole integers.
        some = 0
        for position in range(start, min(start + 240, end)):
            some += data[position] == c'\n'
        count, start = count + some, start + 240
    return count


cdef void place_rows(Table *table, int64_t first, int count, const Entry *entry) noexcept nogil:
    cdef int64_t index, anchor, counted = 0, line = entry.line
    cdef int64_t *places
    cdef int place
    for index in range(first, table.rows.count):
        places = row_at(table, index).places
        if entry.has_line_feeds and entry.offset >= 0:
            anchor = places[AT_LINE]
            line += count_line_feeds(entry.data, counted, anchor)
            line -= count_line_feeds(entry.data, anchor, counted)
            counted = anchor
        places[AT_LINE] = line
        for place in range(AT_START, count):
            if places[place] >= 0:
                places[place] = entry.offset + places[place] if entry.offset >= 0 else -1


cdef inline int64_t walk_at(Extraction *state, int64_t start) noexcept nogil:
    state.walker.count = 0
    return state.program.kernel.walk(&state.walker, start)


cdef void take_entry(Extraction *state, bint probing) noexcept nogil:
    """Give the value that was just walked to the first group."""
    cdef Around nothing
    cdef PlanStep root
    memset(&nothing, 0, sizeof(Around))
    memset(&root, 0, sizeof(PlanStep))
    root.verb, root.flags = DO_ENTER, STEP_EXPECTED
    state.message.is_open = False
    if visit(state, &root, 0, &nothing):
        state.file.known, state.file.probes = True, 0
    elif probing and state.error == RS_FINE:
        state.file.strange = True


cdef inline int64_t skip_bom(const uint8_t *data, int64_t start, int64_t end) noexcept nogil:
    """Files that were joined have one in mid-file."""
    return start + 3 * (end - start >= 3 and memcmp(data + start, b"\xef\xbb\xbf", 3) == 0)


cdef void salvage(Extraction *state, const Entry *entry, int64_t start) noexcept nogil:
    """Take each whole entry. An object inside a fragment has a comma or a bracket after it."""
    cdef const uint8_t *data = entry.data
    cdef int64_t end, after, size = entry.size, tries = state.program.max_salvage_tries
    cdef int64_t expected = start
    while tries and state.error == RS_FINE and (start := find_byte(data, c'{', start, size)) < size:
        after = rs_skip_space(data, start + 1, size)
        if after == size or data[after] != c'"':
            start += 1
        elif (end := walk_at(state, start)) < 0:
            start, tries = start + 1, tries - 1
        else:
            after = rs_skip_space(data, end, size)
            if start == expected or after == size or data[after] not in b",]}":
                take_entry(state, False)
                expected = after + (after < size and data[after] == c',')
                expected = rs_skip_space(data, expected, size)
            start = end


cdef void report_damage(
    Extraction *state, const Entry *entry, rs_error error, int64_t at
) noexcept nogil:
    if error == RS_TOO_DEEP:
        add_notice(state, b"too_deep", NULL, entry.line, -1)
    elif error == RS_NO_MEMORY:
        add_notice(state, b"out_of_memory", NULL, entry.line, -1)
    elif (
        error == RS_EXTRA_DATA and at >= 0 and entry.data[at - 1] == c'\r'
        and not entry.has_line_feeds
    ):
        add_notice(state, b"cr_lines", NULL, entry.line, -1)
    else:
        at = count_in_utf8(<const char *>entry.data, at) + 1 if at >= 0 else -1
        add_notice(state, b"invalid_json", JSON_ERRORS[<int>error], entry.line, at)


cdef void read_entry(Extraction *state, const Entry *entry, bint probing) noexcept nogil:
    cdef const uint8_t *data = entry.data
    cdef int64_t start = rs_skip_space(data, skip_bom(data, 0, entry.size), entry.size)
    cdef int64_t end, at = -1
    cdef TableEnd records = end_of_table(state.records), events = end_of_table(state.events)
    cdef rs_error error = RS_FINE
    if start == entry.size:
        return
    if entry.size > state.program.max_entry:
        add_notice(state, b"too_long", NULL, entry.line, -1)
        return
    state.file.probes -= state.file.probes > 0
    state.walker.data, state.walker.end, state.walker.readable = data, entry.size, entry.readable
    state.stray, state.error = False, RS_FINE
    if (end := walk_at(state, start)) < 0:
        error, at = state.walker.error, state.walker.error_at
    elif (end := rs_skip_space(data, end, entry.size)) < entry.size:
        error, at = RS_EXTRA_DATA, end
    cdef bint damaged = RS_FINE < error < RS_TOO_DEEP
    if error == RS_FINE:
        take_entry(state, probing)
    elif damaged and is_unfinished(entry, start, error, at):
        add_notice(state, b"unfinished_line", NULL, entry.line, -1)
        return
    elif damaged:
        salvage(state, entry, start)
    if (
        table_failed(state.records) or table_failed(state.events)
        or state.parts.failed or state.text.failed
    ):
        state.error = RS_NO_MEMORY
    if state.error != RS_FINE:
        error, at = state.error, -1
        rewind_table(state.records, records)
        rewind_table(state.events, events)
    place_rows(state.records, records.rows, PLACE_COUNT, entry)
    place_rows(state.events, events.rows, AT_VALUE_START, entry)
    if entry.size > KEPT_SCRATCH or error == RS_NO_MEMORY:
        release_scratch(state)
        forget_failures(state)
    if error != RS_FINE:
        report_damage(state, entry, error, at)
    elif state.stray:
        state.file.first_stray = state.file.first_stray or entry.line
        state.file.strays += 1
    if state.file.empties and not state.file.first_empty:
        state.file.first_empty = entry.line


cdef inline bint is_unfinished(
    const Entry *entry, int64_t start, rs_error error, int64_t at
) noexcept nogil:
    """An object that is still open where the file ends may yet be finished by its writer.

    Unless it broke off long before, when a later writer has gone on behind it.
    """
    return (
        entry.open_ended and entry.data[start] == c'{'
        and rs_value_end(entry.data, start, entry.size) < 0
        and (error == RS_OPEN_STRING or entry.size - at <= LONGEST_TOKEN)
    )


cdef void release_scratch(Extraction *state) noexcept nogil:
    cdef int index
    free(state.walker.nodes)
    state.walker.nodes, state.walker.capacity = NULL, 0
    for index in range(MAX_QUOTING):
        release(&state.unquoted[index])
    release(&state.parts)
    release(&state.text)


cdef void forget_failures(Extraction *state) noexcept nogil:
    state.parts.failed = state.text.failed = False
    state.records.rows.failed = state.records.messages.failed = state.records.heap.failed = False
    state.events.rows.failed = state.events.messages.failed = state.events.heap.failed = False


cdef inline int64_t line_start_in(
    const uint8_t *data, int64_t floor, int64_t position
) noexcept nogil:
    return active_kernel.line_start(<const char *>data, 1, floor, position)


cdef void read_lines(Extraction *state, Lines *lines) noexcept nogil:
    """Read on until the lines end or the tables are full."""
    cdef const Program *program = state.program
    cdef const uint8_t *data = lines.data
    cdef int64_t start, stop, end = lines.end, unused = 0, last = end
    cdef int64_t *line_feeds = &unused if lines.row else &state.file.line_feeds
    cdef bint probing
    cdef Entry entry
    if lines.check_last:
        while last > lines.position and data[last - 1] in b" \t\r\n":
            last -= 1
        last = line_start_in(data, lines.position, last)
    state.paused = False
    while lines.position < end and not is_full(state, lines.fillings):
        start, probing = lines.position, state.file.probes > 0
        if program.filtered and not probing and start != last:
            stop = last if start < last else end
            start = program.kernel.find_needle(
                &program.filter, data, start, stop, False, line_feeds
            )
            if start == stop:
                lines.position = stop
                continue
            start = line_start_in(data, lines.position, start)
        stop = start if data[start] == c'\n' else find_byte(data, c'\n', start, end)
        if stop > start:
            entry = Entry(
                data + start, stop - start, lines.readable - start, lines.row or line_feeds[0] + 1,
                -1 if lines.row else lines.offset + start, False, lines.final and stop == end,
            )
            read_entry(state, &entry, probing)
        line_feeds[0] += stop < end
        lines.position = stop + (stop < end)


cdef void read_value(Extraction *state, Entry *entry) noexcept nogil:
    """A database row, which the filter may pass over, or a value of a document."""
    cdef const Program *program = state.program
    cdef int64_t unused = 0, size = entry.size
    entry.has_line_feeds = find_byte(entry.data, c'\n', 0, size) < size
    state.paused = False
    if (
        not program.filtered or entry.has_line_feeds or entry.offset >= 0 or state.file.probes
        or program.kernel.find_needle(&program.filter, entry.data, 0, size, False, &unused) < size
    ):
        read_entry(state, entry, state.file.probes > 0)


cdef void read_text(Extraction *state, const Entry *entry) noexcept nogil:
    cdef const Program *program = state.program
    cdef int64_t index, first = state.records.rows.count
    cdef const Hit *hit
    cdef Around around
    cdef Scanner scanner
    cdef Row row
    memset(&around, 0, sizeof(Around))
    around.fields[ABOUT_ROLE] = known_label(program, program.own.assistant)
    open_message(state, &around, program.own.text, False, 0, entry.size)
    state.error = RS_FINE
    if scan_text(state, &scanner, entry.data, entry.size):
        for index in range(scanner.hits.count):
            hit = <Hit *>scanner.hits.items + index
            row = hit_row(state, hit, entry.data)
            row.places[AT_LINE] = row.places[AT_START] = hit.start
            row.places[AT_END] = hit.end
            if hit.value_start < hit.value_end:
                row.places[AT_VALUE_START] = hit.value_start
                row.places[AT_VALUE_END] = hit.value_end
            add_record(state, &row)
    close_scanner(&scanner)
    state.records.rows.failed |= state.error != RS_FINE
    place_rows(state.records, first, PLACE_COUNT, entry)
