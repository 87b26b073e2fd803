# Whole texts: a message for `parse`, and the blocks of a turn.

cdef inline object text_reply(
    str visible, bint voice, bint current, object reply_to_id, object token
):
    segments = one_string(visible) if visible else ()
    return new_reply(
        visible, segments, (), (), voice, current, reply_to_id, (), (),
        token is not None and not visible, "", (), token,
    )


cdef inline int64_t before_last_line(const Text *text, const Hit *hit) noexcept nogil:
    """Where the text ends without the hit, if that is its last line and the rule is plain."""
    cdef int64_t end = hit.cut_start
    while end and unit(text, end - 1) == c'\n':
        end -= 1
    if hit.cut_end < text.end or not bom_length(text) < end < hit.cut_start \
            or unit(text, end - 1) == c'\r' or skip_whitespace_back(text, 0, end) < end:
        return NOWHERE
    return end


cdef str without_hits(const Scanner *scanner, const Text *text, bint from_str):
    cdef Editor editor
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int64_t index, rest = skip_blanks(&cursor, hit_at(scanner, 0).end)
    # Most often one tag opens a line of text, and all the rest stays.
    if scanner.hits.count == 1 and hit_at(scanner, 0).cut_start == 0 \
            and peek(&cursor, rest) not in (c'\r', c'\n'):
        return substring(text, rest, text.end, from_str)
    if (rest := before_last_line(text, hit_at(scanner, 0))) != NOWHERE:
        return substring(text, 0, rest, from_str)
    open_editor(&editor, text, from_str)
    try:
        for index in range(scanner.hits.count):
            cut(&editor, text, hit_at(scanner, index))
        add_text(&editor.cutter, text, editor.done, text.end)
        add_end(&editor.cutter)
        return take_string(&editor.cutter, from_str) or ""
    finally:
        close_cutter(&editor.cutter)


cdef object simple_reply(const Scanner *scanner, const Text *text, object message, Grammar grammar):
    """The reply for a message of text, flags and silence, which needs no draft; else `None`."""
    cdef const Hit *hit
    cdef int64_t index
    cdef int verdict
    cdef Effect effect
    cdef bint voice = False, current = False, from_str = isinstance(message, str)
    reply_to_id = token = None
    for index in range(scanner.hits.count):
        hit = hit_at(scanner, index)
        if hit.kind == TAG and (effect := scanner.rules.tags[hit.tag].effect) != LISTS_TAG:
            voice |= effect == SETS_VOICE
            current |= effect == SETS_CURRENT
            if effect == SETS_TARGET:
                reply_to_id = value_of(hit, text, from_str)
        elif hit.kind == SILENCE:
            token = token or grammar.tokens[hit.tag]
        elif hit.kind != MARKUP and not is_element_tag(hit):
            return None
    if scanner.hits.count:
        message = without_hits(scanner, text, from_str)
    elif type(message) is not str:
        message = substring(text, 0, text.end, from_str)
    if scanner.rules.token_count:
        verdict = judge_whole(scanner.rules, message, True)
        if verdict >= 0 and token is None:
            token = grammar.tokens[verdict]
        if verdict != SPOKEN and token is not None:
            message = ""
    return text_reply(message, voice, current, reply_to_id, token)


cdef object reply_with_a_last_source(
    const Scanner *scanner, const Text *text, bint from_str, Grammar grammar, policy, dict checked
):
    """The reply for a text whose one directive ends it, and is accepted; else `None`."""
    cdef const Hit *hit = hit_at(scanner, 0)
    cdef int64_t end = before_last_line(text, hit)
    if hit.kind != MEDIA or end == NOWHERE or scanner.hits.count > 1:
        return None
    visible = substring(text, 0, end, from_str)
    if scanner.rules.token_count and judge_whole(scanner.rules, visible, True) != SPOKEN:
        return None
    item = verdicts_of(grammar, policy).source(value_of(hit, text, from_str), policy, checked)
    if type(item) is not attachments.cls:
        return None
    return new_reply(
        visible, (visible, item), (item,), (), False, False, None, (), (), False, "", (), None
    )


cdef object drafted_reply(
    Scanner *scanner, const Text *text, bint from_str, Grammar grammar, policy, dict checked
):
    cdef Draft draft = Draft.__new__(Draft)
    cdef int64_t index, items = 0
    draft.start(policy, grammar, None)
    for index in range(scanner.hits.count):
        items += hit_at(scanner, index).kind in (MEDIA, IMAGE, EMBED)
    draft.single, draft.checked = items <= 1, checked
    return draft.reply(draft.release(edit_whole(scanner, text, from_str, True, draft), True, True))


cdef object read_message(message, const Text *text, int64_t clear, Grammar grammar, policy):
    cdef Scanner scanner
    cdef bint from_str = isinstance(message, str)
    open_scanner(&scanner, &grammar.rules)
    scanner.clear = clear
    try:
        run_scanner(&scanner, text)
        reply = simple_reply(&scanner, text, message, grammar)
        if reply is None:
            checked = {}
            reply = reply_with_a_last_source(&scanner, text, from_str, grammar, policy, checked)
        if reply is None:
            reply = drafted_reply(&scanner, text, from_str, grammar, policy, checked)
        return reply
    finally:
        close_scanner(&scanner)


cdef inline int64_t plain_length(const Rules *rules, const Text *text) noexcept nogil:
    if not rules.extended:
        return find(text, rules.markers, 0, text.end)
    return find_pair(text, &rules.starts, 0, text.end)


cdef inline int bare_token(const Rules *rules, const Text *text) noexcept nogil:
    """The silence token that is all of the text, as in a tenth of real replies."""
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int index
    for index in range(rules.token_count if text.end <= LONGEST_NAME else 0):
        if rules.tokens[index].length == text.end and has_exactly(&cursor, 0, rules.tokens + index):
            return index
    return SPOKEN


cdef Py_ssize_t parse_grammar_offset = rs_slot_offset(Policy._native_parse_grammar)


cdef inline PyObject *parse_grammar_of(object policy) except NULL:
    """Borrowed from a slot that is filled once, so that threads which share a policy only read."""
    # Not `isinstance`, which believes a mock or a proxy.
    if not PyObject_TypeCheck(policy, <PyTypeObject *>policy_type):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    cdef PyObject **slot = slot_at(policy, parse_grammar_offset)
    if slot[0] == NULL:
        grammar = grammar_of(policy, FOR_PARSE)
        with cython.critical_section(policy):
            if slot[0] == NULL:
                fill(policy, parse_grammar_offset, grammar)
        rs_count_lazily(policy)
    return slot[0]


cdef inline object parse_with(object text, object policy):
    cdef Text viewed
    cdef Py_buffer view
    cdef PyObject *grammar = parse_grammar_of(policy)
    cdef const Rules *rules = &(<Grammar>grammar).rules
    cdef int64_t clear = 0
    cdef int token
    view_text(text, &viewed, &view)
    # The common message has no marker, and is done before a scanner could be set up.
    if type(text) is str and viewed.end < LONG_SCAN and not rules.starts_in_reasoning:
        if (token := bare_token(rules, &viewed)) != SPOKEN:
            return text_reply("", False, False, None, (<Grammar>grammar).tokens[token])
        clear = plain_length(rules, &viewed)
        if clear == viewed.end \
                and (is_plainly_spoken(rules, &viewed) or whole_silence(rules, &viewed) < 0):
            return text_reply(text, False, False, None, None)
    try:
        return read_message(text, &viewed, clear, <Grammar>grammar, policy)
    finally:
        release_text(&view)


def parse(text: str | Buffer, policy: Policy = DEFAULT_POLICY) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target."""
    return parse_with(text, policy)


cdef object call_parse(PyObject *function, PyObject **arguments, size_t flags, PyObject *names):
    """Cython's entry takes a reference to each argument, and threads would queue for a policy's."""
    if names == NULL and PyVectorcall_NARGS(flags) == 2:
        return rs_lend_two(parse_with, arguments)
    return general_call_of_parse(function, arguments, flags, names)


cdef rs_call general_call_of_parse = rs_swap_call(globals()["parse"], call_parse)


@cython.final
cdef class BlockReader:
    """Reads a message in whole texts, each in the state that the one before left."""

    cdef Draft draft
    cdef Scanner scanner
    cdef bint has_read
    cdef bint busy

    def __cinit__(self, Draft draft not None):
        self.draft = draft
        open_scanner(&self.scanner, &draft.grammar.rules)

    def __dealloc__(self):
        close_scanner(&self.scanner)

    @cython.critical_section
    def read(self, text, bint last):
        """The segments for the draft to finish. After the `last` block no lone closer can come."""
        cdef Text viewed
        cdef Py_buffer view
        view_text(text, &viewed, &view)
        try:
            return self.read_viewed(&viewed, isinstance(text, str), last)
        finally:
            release_text(&view)

    cdef list read_viewed(self, const Text *text, bint from_str, bint last):
        enter(&self.busy)
        try:
            # A block that goes on in a fence is code, and so no silence.
            self.draft.gated &= not self.scanner.context.blocks.fence_length
            run_scanner(&self.scanner, text)
            segments = edit_whole(&self.scanner, text, from_str, last, self.draft)
            if self.has_read and retracts(&self.scanner):
                segments.insert(0, Retraction())
            return segments
        finally:
            start_block(&self.scanner, text)
            self.has_read = True
            self.busy = False

    def adopt(self, BlockReader earlier not None, str hidden not None):
        """What `earlier` blocks had to doubt, unless this whole text has it or hides it."""
        cdef list segments = []
        doubted, earlier.draft.doubted = earlier.draft.doubted, None
        # With a lone closer of its own, the whole text alone says what was reasoning.
        if not doubted or self.scanner.had_lone_closer:
            return segments
        left_out = self.draft.judge_again([entry for entry in doubted if entry[2] not in hidden])
        self.draft.end_doubt(left_out, earlier.scanner.closed_alone, segments)
        return segments
