# Runs a plan's rules over the walker's nodes. richscan._core.program says what each verb means.
#
# Walking a long list or a quoted string adds nodes, which may move them all. So a node is held by
# its index.

cdef inline rs_node *node_at(const Extraction *state, int64_t index) noexcept nogil:
    return state.walker.nodes + index


cdef inline int64_t follow(
    const Extraction *state, int64_t node, const JsonPath *path
) noexcept nogil:
    """The node at `path`, or -1. Of equal keys the last counts."""
    cdef const rs_node *nodes = state.walker.nodes
    cdef uint32_t child, stop
    cdef int index
    for index in range(path.length):
        if node < 0 or nodes[node].type != RS_OBJECT:
            return -1
        child, stop, node = node + 1, nodes[node].next, -1
        while child < stop:
            if nodes[child].key == path.keys[index]:
                node = child
            child = nodes[child].next
    return node


cdef inline int type_of(const Extraction *state, int64_t node) noexcept nogil:
    return RS_MISSING if node < 0 else node_at(state, node).type


cdef bint says_one_of(
    const Extraction *state, const rs_node *node, const PlanTest *test
) noexcept nogil:
    cdef uint8_t unescaped[RS_ESCAPED_WORD + 12]
    cdef const Array *heap = &state.program.heap
    cdef const Cell *words = <Cell *>state.program.words.items + test.first_word
    cdef const uint8_t *data = state.walker.data + node.start + 1
    cdef const uint8_t *word
    cdef int64_t length, size = node.end - node.start - 2
    cdef rs_tracer tracer = tracer_of(data, 0, size)
    cdef int index
    if test.prefix:
        size = rs_trace(&tracer, RS_WORD)
    elif size > RS_ESCAPED_WORD:
        return False
    if not node.plain:
        size = rs_unescape(data, size, unescaped)
        data = unescaped
    for index in range(test.word_count):
        length = cell_size(heap, words[index])
        if length != size and not (test.prefix and length < size):
            continue
        word = cell_data(heap, words[index])
        if test.any_case:
            if rs_spells(data, word, length):
                return True
        elif length == 0 or (data[0] == word[0] and memcmp(data, word, length) == 0):
            return True
    return False


cdef inline bint tests_hold(
    const Extraction *state, const PlanRule *rule, int64_t node
) noexcept nogil:
    cdef const PlanTest *test
    cdef int64_t tested
    cdef int index
    for index in range(rule.test_count):
        test = <PlanTest *>state.program.tests.items + rule.first_test + index
        tested = follow(state, node, &test.path)
        if not test.types >> type_of(state, tested) & 1:
            return False
        if test.word_count and not (
            type_of(state, tested) == RS_STRING and says_one_of(state, node_at(state, tested), test)
        ):
            return False
    return True


cdef Known value_for(const Extraction *state, int64_t index, int field) noexcept nogil:
    """A string, or a whole number. A time may have a fraction, and a call's ID may be empty."""
    cdef const uint8_t *data = state.walker.data
    cdef const rs_node *node = node_at(state, max(index, 0))
    cdef int type = type_of(state, index)
    cdef int64_t end
    if type == RS_STRING and (node.end - node.start > 2 or field == ABOUT_CALL):
        return Known(data + node.start + 1, node.end - node.start - 2, not node.plain)
    if type == RS_NUMBER:
        end = node.end
        if field != ABOUT_TIME:
            end = rs_skip_digits(data, node.start + (data[node.start] == c'-'), end)
        # A data frame writes a column of IDs with gaps as `2.0`.
        if end == node.end or (node.end - end == 2 and memcmp(data + end, b".0", 2) == 0):
            return Known(data + node.start, end - node.start, False)
    return Known(NULL, 0, False)


cdef inline uint64_t key_bits_of(const Extraction *state, int64_t node) noexcept nogil:
    """The bits of an object's keys, which rule out most rules and steps at a glance."""
    cdef const rs_node *nodes = state.walker.nodes
    cdef uint32_t child = node + 1
    cdef uint64_t keys = 0
    while child < nodes[node].next:
        keys |= state.program.key_bits[nodes[child].key]
        child = nodes[child].next
    return keys


cdef bint apply_group(
    Extraction *state, int number, int64_t node, uint64_t keys, const Around *around
) noexcept nogil:
    cdef const PlanGroup *group = <PlanGroup *>state.program.groups.items + number
    cdef const PlanRule *rule
    cdef bint fits = False, stray = state.stray
    cdef int index
    if state.depth == state.program.max_rule_depth:
        state.error = RS_TOO_DEEP
    state.depth += 1
    for index in range(group.rule_count):
        rule = <PlanRule *>state.program.rules.items + group.first_rule + index
        if not rule.needs & ~keys and state.error == RS_FINE and tests_hold(state, rule, node):
            if fits := apply_rule(state, rule, node, keys, around):
                break
            state.stray = stray
    state.depth -= 1
    return fits


cdef bint apply_rule(
    Extraction *state, const PlanRule *rule, int64_t node, uint64_t keys, const Around *around
) noexcept nogil:
    cdef Around own
    cdef const PlanStep *step
    cdef bint fits, demanding = False, satisfied = False
    cdef int index
    for index in range(rule.step_count):
        step = <PlanStep *>state.program.steps.items + rule.first_step + index
        if step.path.bit & ~keys:
            fits = False
        elif step.verb <= DO_REMEMBER:
            if around != &own:
                own = around[0]
                around = &own
            learn(state, step, follow(state, node, &step.path), &own)
            continue
        elif step.verb == DO_ENTER and not (step.path.length or step.flags & STEP_EXPECTED):
            fits = apply_group(state, step.group, node, keys, around)
        else:
            fits = take_step(state, step, node, around)
        if step.flags & STEP_GUARD and not fits:
            return False
        if step.flags & STEP_REQUIRED:
            demanding, satisfied = True, satisfied or fits
    return satisfied or not demanding


cdef inline void learn(
    Extraction *state, const PlanStep *step, int64_t node, Around *around
) noexcept nogil:
    cdef Known value = known_label(state.program, step.label)
    if step.path.length:
        value = value_for(state, node, step.field)
    if step.verb == DO_LABEL:
        around.fields[step.field] = value
    elif value.data and step.verb == DO_REMEMBER:
        remember(state, step.field, value)
    elif value.data and (step.verb == DO_SET or around.fields[step.field].data == NULL):
        around.fields[step.field] = value


cdef bint take_step(
    Extraction *state, const PlanStep *step, int64_t node, const Around *around
) noexcept nogil:
    cdef int64_t target = follow(state, node, &step.path)
    if target < 0:
        return False
    if step.verb == DO_ENTER:
        return visit(state, step, target, around)
    if step.verb == DO_DECODE:
        return decode(state, step, target, around)
    if step.verb == DO_OPEN:
        open_message(
            state, around, step.label, step.flags & STEP_TOOL != 0, node_at(state, node).start,
            node_at(state, node).end,
        )
    elif not state.message.is_open or state.message.quoting != state.quoting:
        return False
    elif step.verb == DO_GLUE:
        state.message.glued = True
    elif step.verb == DO_BREAK:
        state.message.joinable = False
    elif step.verb == DO_SCAN:
        scan_parts(state)
    elif step.verb == DO_KEEP:
        keep(state, step, node, around)
    elif step.verb == DO_EXCUSE:
        state.excused = True
        state.file.understood |= step.flags & STEP_UNDERSTOOD != 0
    elif step.verb == DO_SHOW:
        show_parts(state, step)
    elif step.verb == DO_EVENT:
        tell(state, step, target)
    elif not (step.flags & STEP_FALLBACK and state.parts.count):
        return visit(state, step, target, around)
    return True


cdef void keep(
    Extraction *state, const PlanStep *step, int64_t node, const Around *around
) noexcept nogil:
    if keep_parts(state, step):
        state.file.understood |= step.group >= 0
    elif step.group >= 0 and not state.file.understood:
        state.excused = False
        apply_group(state, step.group, node, key_bits_of(state, node), around)
        state.file.empties += not state.excused


cdef void tell(Extraction *state, const PlanStep *step, int64_t node) noexcept nogil:
    cdef Row row = blank_row(state.message.start)
    cdef Known value = value_for(state, node, ABOUT_FILE)
    row.places[AT_VALUE_START] = state.message.first_row
    row.places[AT_VALUE_END] = state.records.rows.count
    if step.flags & STEP_WITH_ROWS and state.records.rows.count == state.message.first_row:
        return
    row.cells[OF_KIND] = step.label
    if value.data:
        row.cells[OF_VALUE] = put(&state.events.heap, value.data, value.size, value.escaped)
    add_event(state, &row, &state.message.around)
    state.paused |= step.flags & STEP_PAUSE != 0


cdef bint visit(
    Extraction *state, const PlanStep *step, int64_t index, const Around *around
) noexcept nogil:
    """Take a value, or each item of a list. An empty list fits."""
    cdef rs_node node = node_at(state, index)[0]
    cdef bint by_values = node.type == RS_OBJECT and step.flags & STEP_VALUES
    if node.type != RS_LIST and not by_values:
        return take_value(state, step, index, around, step.flags)
    # Normalizing has never taken anything out of a bare string in a list.
    cdef int flags = step.flags & ~STEP_LEFTOVER
    cdef const uint8_t *data = state.walker.data
    cdef int64_t position = node.start, floor = state.walker.count
    cdef bint fits = False
    if rs_skip_space(data, position + 1, node.end) == node.end - 1:
        return True
    index += 1
    while index < node.next and not by_values:
        fits |= take_value(state, step, index, around, flags)
        index = node_at(state, index).next
    # The walker has not noted the items of a long list, nor members whose key it does not know.
    while (by_values or not node.plain) and position < node.end - 1 and state.error == RS_FINE:
        position = rs_skip_space(data, position + 1, node.end)
        if by_values:
            position = find_byte(data, c':', rs_value_end(data, position, node.end), node.end)
            position = rs_skip_space(data, position + 1, node.end)
        if (position := state.program.kernel.walk(&state.walker, position)) < 0:
            state.error = state.walker.error
        else:
            fits |= take_value(state, step, floor, around, flags)
            position = rs_skip_space(data, position, node.end)
        state.walker.count = floor
    return fits


cdef inline Cell last_kind(const Table *table) noexcept nogil:
    return row_at(table, table.rows.count - 1).cells[OF_KIND] if table.rows.count else 0


cdef bint take_value(
    Extraction *state, const PlanStep *step, int64_t index, const Around *around, int flags
) noexcept nogil:
    cdef rs_node node = node_at(state, index)[0]
    cdef const uint8_t *data = state.walker.data
    cdef Array *heap = &state.records.heap
    cdef bint in_message = state.message.is_open and state.message.quoting == state.quoting
    cdef Row row
    if step.verb == DO_FACT and in_message:
        if flags & STEP_ONCE and last_kind(state.records) == step.label:
            return True
        row = blank_row(state.message.start)
        row.cells[OF_KIND] = step.label
        row.cells[OF_VALUE] = put(heap, data + node.start, node.end - node.start, False)
        add_record(state, &row)
    elif node.type == RS_STRING and step.verb == DO_TEXT and in_message:
        add_part(state, &node, flags)
    elif node.type == RS_STRING and step.verb == DO_SOURCE and in_message:
        if node.end - node.start > 2:
            row = blank_row(node.start + 1)
            row.places[AT_START] = row.places[AT_VALUE_START] = node.start + 1
            row.places[AT_END] = row.places[AT_VALUE_END] = node.end - 1
            row.cells[OF_KIND] = step.label
            row.cells[OF_VALUE] = put(heap, data + node.start + 1, node.end - node.start - 2, True)
            add_record(state, &row)
    elif (
        node.type != RS_OBJECT or step.group < 0
        or not apply_group(state, step.group, index, key_bits_of(state, index), around)
    ):
        if flags & STEP_EXPECTED and not state.stray:
            state.stray = holds_needle(state.program, data, node.start, node.end, True)
        return False
    return True


cdef bint decode(
    Extraction *state, const PlanStep *step, int64_t index, const Around *around
) noexcept nogil:
    cdef rs_node node = node_at(state, index)[0]
    if node.type != RS_STRING or state.quoting == MAX_QUOTING:
        return False
    cdef rs_walker *walker = &state.walker
    cdef rs_walker outer = walker[0]
    cdef rs_tracer tracer = tracer_of(walker.data, node.start + 1, node.end - 1)
    cdef int64_t size = node.end - node.start - 2, end
    cdef int64_t first_record = state.records.rows.count, first_event = state.events.rows.count
    cdef bint fits = False
    state.unquoted[state.quoting].count = 0
    cdef uint8_t *data = room_in(&state.unquoted[state.quoting], size)
    if data == NULL:
        state.error = RS_NO_MEMORY
        return False
    walker.data = data
    walker.end = walker.readable = size = rs_unescape(tracer.start, size, data)
    state.quoting += 1
    end = state.program.kernel.walk(walker, rs_skip_space(data, 0, size))
    if end >= 0 and rs_skip_space(data, end, size) == size:
        fits = visit(state, step, outer.count, around)
    elif step.flags & STEP_VALID or (end < 0 and walker.error == RS_NO_MEMORY):
        state.error = walker.error if end < 0 else RS_EXTRA_DATA
    state.message.is_open &= state.message.quoting < state.quoting
    state.quoting -= 1
    walker.data, walker.end, walker.readable = outer.data, outer.end, outer.readable
    walker.count = outer.count
    cdef bint traced = step.flags & STEP_TRACED != 0
    unquote_places(state.records, first_record, PLACE_COUNT, node.start + 1, &tracer, traced)
    unquote_places(state.events, first_event, AT_VALUE_START, node.start + 1, &tracer, False)
    return fits


cdef void unquote_places(
    Table *table, int64_t first, int count, int64_t start, rs_tracer *tracer, bint traced
) noexcept nogil:
    """Rows that were found in the string at `start` get places in the JSON around it, or none."""
    cdef int rising[4]
    cdef int64_t *places
    cdef int64_t index
    cdef int place
    rising[:] = [AT_START, AT_VALUE_START, AT_VALUE_END, AT_END]
    for index in range(first, table.rows.count):
        places = row_at(table, index).places
        places[AT_LINE] = start
        for place in rising:
            if place < count and places[place] >= 0:
                places[place] = start + rs_trace(tracer, places[place]) if traced else -1
