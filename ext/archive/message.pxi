# The extractor's state, and the rows that one message makes.
#
# While an entry is read, a row's places count from the start of the JSON that it was found in,
# and AT_LINE is the place that decides its line. `place_rows` turns them into places in the file.

cdef struct Known:
    # A field's value, where it is written. NULL if nothing has said.
    const uint8_t *data
    uint32_t size
    bint escaped

cdef struct Around:
    # What the objects around a place say of the messages in it.
    Known fields[MESSAGE_CELLS]

cdef struct Part:
    # The inside of a string. A list can hold a part in every third byte, so this is kept small.
    uint32_t start
    uint32_t end_and_flags
    # Where it starts in the joined text. Until that is known, how many more empty parts follow.
    uint32_t at

cdef enum:
    # Room for the first flags of a step. On a part, JOINED says that no line break precedes it.
    PART_FLAG_BITS = 3

cdef struct Message:
    bint is_open
    bint glued
    # Whether a part that is JOINED may be joined to the last.
    bint joinable
    # The state's `text` holds the parts, and each knows its place there.
    bint is_joined
    # How many times over its JSON is quoted, and where its object stands there.
    int quoting
    int64_t start
    int64_t end
    Around around
    const PlanGrammar *grammar
    Cell origin
    int64_t first_row

cdef struct FileState:
    int64_t line_feeds
    # How many more entries may be walked in search of a known shape.
    int64_t probes
    bint known
    bint strange
    int64_t strays
    int64_t first_stray
    # A message has given text, reasoning or a call. Until then, those without any are counted.
    bint understood
    int64_t empties
    int64_t first_empty

cdef struct Extraction:
    const Program *program
    Table *records
    Table *events
    FileState file
    # Each holds one cell, or nothing.
    Array remembered[MESSAGE_CELLS]
    rs_walker walker
    Array unquoted[MAX_QUOTING]
    int quoting
    int depth
    Message message
    Array parts
    Array text
    # What has happened in this entry.
    bint stray
    bint excused
    bint paused
    rs_error error


cdef void remember(Extraction *state, int field, Known value) noexcept nogil:
    state.remembered[field].count = 0
    if value.data and not put(&state.remembered[field], value.data, value.size, value.escaped):
        state.error = RS_NO_MEMORY


cdef inline Known known_label(const Program *program, Cell label) noexcept nogil:
    """An empty label unsays a field."""
    cdef Known known = Known(cell_data(&program.heap, label), 0, False)
    known.size = cell_size(&program.heap, label)
    if not known.size:
        known.data = NULL
    return known


cdef inline Known known_field(
    const Extraction *state, const Around *around, int field
) noexcept nogil:
    cdef const Array *kept = &state.remembered[field]
    if around.fields[field].data or not kept.count:
        return around.fields[field]
    return Known(cell_data(kept, 4), kept.count - 4, False)


cdef void add_about(Extraction *state, Table *table, const Around *around) noexcept nogil:
    cdef About about
    cdef Known known
    cdef int field
    for field in range(MESSAGE_CELLS):
        known = known_field(state, around, field)
        about.cells[field] = 0
        if known.data:
            about.cells[field] = put(&table.heap, known.data, known.size, known.escaped)
    append(&table.messages, &about, 1, sizeof(About))


cdef inline Row blank_row(int64_t anchor) noexcept nogil:
    cdef Row row
    memset(&row, 0, sizeof(Row))
    row.places[AT_LINE] = anchor
    row.places[AT_START] = row.places[AT_END] = -1
    row.places[AT_VALUE_START] = row.places[AT_VALUE_END] = -1
    return row


cdef inline void add_row(Table *table, Row *row) noexcept nogil:
    if not table_failed(table):
        row.message = table.messages.count - 1
        append(&table.rows, row, 1, sizeof(Row))


cdef void add_record(Extraction *state, Row *row) noexcept nogil:
    if state.records.rows.count == state.message.first_row:
        add_about(state, state.records, &state.message.around)
    row.cells[OF_ORIGIN] = row.cells[OF_ORIGIN] or state.message.origin
    add_row(state.records, row)


cdef inline Cell event_word(Extraction *state, const char *word) noexcept nogil:
    return put(&state.events.heap, <const uint8_t *>word, strlen(word), False)


cdef void add_event(Extraction *state, Row *row, const Around *around) noexcept nogil:
    add_about(state, state.events, around)
    add_row(state.events, row)


cdef const PlanGrammar *grammars_for(const Extraction *state, const Around *around) noexcept nogil:
    cdef const PlanGrammar *grammars = <PlanGrammar *>state.program.grammars.items
    cdef Known name, store = known_field(state, around, ABOUT_STORE)
    cdef int64_t index
    for index in range(2, state.program.grammars.count, 2):
        name = known_label(state.program, grammars[index].store)
        if name.size == store.size and memcmp(name.data, store.data, name.size) == 0:
            return grammars + index
    return grammars


cdef void open_message(
    Extraction *state, const Around *around, Cell origin, bint tool, int64_t start, int64_t end
) noexcept nogil:
    state.message = Message(
        True, False, False, False, state.quoting, start, end, around[0],
        grammars_for(state, around) + tool, origin, state.records.rows.count,
    )
    state.parts.count = 0


cdef inline int64_t part_end(const Part *part) noexcept nogil:
    return part.end_and_flags >> PART_FLAG_BITS


cdef inline bint part_is(const Part *part, int flag) noexcept nogil:
    return part.end_and_flags & flag != 0


cdef inline void add_part(Extraction *state, const rs_node *node, int flags) noexcept nogil:
    cdef bint joinable = state.message.joinable
    state.message.joinable = flags & STEP_JOINED != 0
    flags &= STEP_MUTED | STEP_LEFTOVER | STEP_JOINED * joinable
    cdef Part part = Part(node.start + 1, (node.end - 1) << PART_FLAG_BITS | flags, 0)
    cdef Part *last
    if part.start == part_end(&part) and state.parts.count:
        last = <Part *>state.parts.items + state.parts.count - 1
        if last.start == part_end(last):
            last.at += not flags & STEP_JOINED
            return
    append(&state.parts, &part, 1, sizeof(Part))


cdef inline bint breaks_before(const Extraction *state, const Part *part) noexcept nogil:
    return not (state.message.glued or part_is(part, STEP_JOINED))


cdef bint join_parts(Extraction *state) noexcept nogil:
    cdef Part *part
    cdef uint8_t *room
    cdef int64_t index, breaks, size = state.parts.count
    if state.message.is_joined:
        return True
    for index in range(state.parts.count):
        part = <Part *>state.parts.items + index
        size += part_end(part) - part.start + part.at
    state.text.count = 0
    if (room := room_in(&state.text, size)) == NULL:
        return False
    size = 0
    for index in range(state.parts.count):
        part = <Part *>state.parts.items + index
        if index and breaks_before(state, part):
            room[size] = c'\n'
            size += 1
        breaks, part.at = 0 if state.message.glued else part.at, size
        memset(room + size, c'\n', breaks)
        size += breaks
        size += rs_unescape(
            state.walker.data + part.start, part_end(part) - part.start, room + size
        )
    state.text.count, state.message.is_joined = size, True
    return True


cdef Row hit_row(Extraction *state, const Hit *hit, const uint8_t *text) noexcept nogil:
    """A tag is settled here. What the policy must judge has no status yet."""
    cdef const Program *program = state.program
    cdef Array *heap = &state.records.heap
    cdef Row row = blank_row(0)
    cdef const PlanTag *tag = NULL
    cdef int64_t size = hit.value_end - hit.value_start, name_size
    cdef uint8_t *room
    if hit.kind == Found_TAG:
        tag = <PlanTag *>program.tags.items + state.message.grammar.first_tag + hit.row
        row.cells[OF_KIND] = tag.kind
        row.cells[OF_STATUS] = program.own.accepted
    elif hit.kind == Found_MEDIA:
        row.cells[OF_KIND] = program.own.media
    elif hit.kind == Found_EMBED:
        row.cells[OF_KIND] = program.own.embed
    else:
        row.cells[OF_KIND] = program.own.image if hit.kind == Found_IMAGE else program.own.picture
    if hit.doubted and tag == NULL:
        row.cells[OF_REASON] = program.own.in_reasoning
    if tag == NULL or (size and not tag.name):
        row.cells[OF_VALUE] = put(heap, text + hit.value_start, size, False)
    elif not size:
        row.cells[OF_VALUE] = tag.name
    else:
        name_size = cell_size(&program.heap, tag.name)
        if room := start_cell(heap, name_size + 1 + size):
            room = write_bytes(room, cell_data(&program.heap, tag.name), name_size)
            write_bytes(write_bytes(room, b":", 1), text + hit.value_start, size)
            row.cells[OF_VALUE] = end_cell(heap, name_size + 1 + size)
    return row


cdef bint scan_text(
    Extraction *state, Scanner *scanner, const uint8_t *data, int64_t size
) noexcept nogil:
    """The caller closes the scanner."""
    cdef Text text = utf8_text(data, size)
    new_scanner(scanner, state.message.grammar.rules)
    find_directives(scanner, &text)
    if ran_out_of_memory(scanner):
        state.error = RS_NO_MEMORY
    return state.error == RS_FINE


cdef void scan_parts(Extraction *state) noexcept nogil:
    cdef Scanner scanner
    if not (state.parts.count and join_parts(state)):
        return
    if scan_text(state, &scanner, <const uint8_t *>state.text.items, state.text.count):
        add_hits(state, &scanner)
    close_scanner(&scanner)


cdef inline int64_t written_at(const Part *part, rs_tracer *tracer, int64_t place) noexcept nogil:
    return part.start + rs_trace(tracer, place - part.at)


cdef void add_hits(Extraction *state, const Scanner *scanner) noexcept nogil:
    cdef const Part *part = <Part *>state.parts.items
    cdef const Part *last = part + state.parts.count - 1
    cdef rs_tracer tracer = tracer_of(state.walker.data, part.start, part_end(part))
    cdef const Hit *hit
    cdef Row row
    cdef int64_t index, limit
    for index in range(scanner.hits.count):
        hit = <Hit *>scanner.hits.items + index
        while part < last and part[1].at <= hit.start:
            part += 1
            tracer = tracer_of(state.walker.data, part.start, part_end(part))
        if hit.kind == Found_TAG and part_is(part, STEP_MUTED):
            continue
        row = hit_row(state, hit, <const uint8_t *>state.text.items)
        if part_is(part, STEP_LEFTOVER):
            row.cells[OF_STATUS] = 0
            row.cells[OF_ORIGIN] = state.program.own.leftover
        row.places[AT_LINE] = written_at(part, &tracer, hit.start)
        limit = part[1].at - breaks_before(state, part + 1) if part < last else state.text.count
        if hit.end <= limit:
            row.places[AT_START] = row.places[AT_LINE]
            if hit.value_start < hit.value_end:
                row.places[AT_VALUE_START] = written_at(part, &tracer, hit.value_start)
                row.places[AT_VALUE_END] = written_at(part, &tracer, hit.value_end)
            row.places[AT_END] = written_at(part, &tracer, hit.end)
        add_record(state, &row)


cdef bint is_plain_text(Rules *rules, const uint8_t *data, int64_t size) noexcept nogil:
    """Whether `parse` surely finds nothing in it."""
    cdef Text text = utf8_text(data, size)
    cdef Scanner scanner
    if not is_spoken(rules, &text):
        return False
    new_scanner(&scanner, rules)
    run(&scanner, &text)
    cdef bint plain = not (scanner.hits.count or ran_out_of_memory(&scanner))
    close_scanner(&scanner)
    return plain


cdef inline bint holds_needle(
    const Program *program, const uint8_t *data, int64_t start, int64_t end, bint markers
) noexcept nogil:
    cdef int64_t unused = 0
    return program.kernel.find_needle(&program.filter, data, start, end, markers, &unused) < end


cdef inline bint passes_over(const Extraction *state, const PlanStep *step) noexcept nogil:
    cdef const uint8_t *text = <const uint8_t *>state.text.items
    cdef Known opening = known_label(state.program, state.program.harmless)
    cdef int64_t size = state.text.count
    if 0 < opening.size <= size and memcmp(text, opening.data, opening.size) == 0:
        text, size = text + opening.size, size - opening.size
    return (
        step.flags & STEP_PICKY
        and not holds_needle(state.program, text, 0, size, False)
        and is_plain_text(state.message.grammar.rules, text, size)
    )


cdef bint keep_parts(Extraction *state, const PlanStep *step) noexcept nogil:
    """False if the message has no text."""
    cdef Row row = blank_row(state.message.start)
    if not (state.parts.count and join_parts(state)):
        return False
    cdef const uint8_t *text = <const uint8_t *>state.text.items
    if rs_skip_space(text, 0, state.text.count) == state.text.count:
        return False
    if passes_over(state, step):
        return True
    row.cells[OF_KIND] = step.label
    row.cells[OF_TEXT] = put(&state.records.heap, text, state.text.count, False)
    if is_plain_text(state.message.grammar.rules, text, state.text.count):
        row.cells[OF_STATUS] = state.program.own.accepted
    add_record(state, &row)
    return True


cdef void show_parts(Extraction *state, const PlanStep *step) noexcept nogil:
    cdef const Part *part
    cdef Row row = blank_row(state.message.start)
    cdef int64_t index
    if not join_parts(state) or passes_over(state, step):
        return
    row.places[AT_START], row.places[AT_END] = state.message.start, state.message.end
    row.places[AT_VALUE_START] = state.message.first_row
    row.cells[OF_KIND] = event_word(state, b"message")
    row.cells[OF_VALUE] = put(
        &state.events.heap, <const uint8_t *>state.text.items, state.text.count, False
    )
    add_event(state, &row, &state.message.around)
    row.cells[OF_KIND], row.cells[OF_VALUE] = event_word(state, b"part"), 0
    for index in range(state.parts.count):
        part = <Part *>state.parts.items + index
        row.places[AT_LINE] = row.places[AT_START] = part.start
        row.places[AT_END], row.places[AT_VALUE_START] = part_end(part), part.at
        if part.start < part_end(part):
            add_row(state.events, &row)
