# Whole texts: a message for `parse`, and the blocks of a turn.

from collections.abc import Iterable

from richscan._core.native_draft import Marks
from richscan._model.results import Reply, Retraction


cdef enum:
    FEW_HITS = 8


cdef inline object text_reply(str text):
    segments = one_string(text) if text else ()
    return new_reply(
        text, segments, (), (), False, False, None, (), (), False, "", (), None, (), ()
    )


cdef object read_message(
    message, const Text *text, int64_t clear, bint cut_off, Grammar grammar, policy, tools=None
):
    cdef Scanner scanner
    cdef Hit few[FEW_HITS]
    cdef Draft draft
    cdef bint from_str = isinstance(message, str)
    open_scanner(&scanner, &grammar.rules)
    scanner.hits = Array(<char *>few, 0, FEW_HITS, False, True)
    scanner.clear, scanner.cut_off = clear, cut_off
    try:
        run_scanner(&scanner, text)
        if tools is None:
            if not scanner.hits.count and type(message) is str and is_spoken(&grammar.rules, text):
                return text_reply(message)
            if (reply := tagged_reply(&scanner, text, from_str)) is not None:
                return reply
        draft = Draft.__new__(Draft)
        draft.start(policy, grammar, None, None)
        if tools is not None:
            draft.offer(tools)
        segments = edit_whole(&scanner, text, from_str, True, draft)
        draft.conclude()
        draft.gated &= tools is not None or not opens_with_speech(&grammar.rules, segments)
        return draft.reply(draft.release(segments, True, True))
    finally:
        close_scanner(&scanner)


cdef object tagged_reply(const Scanner *scanner, const Text *text, bint from_str):
    """Most replies with a directive have one tag that sets a flag, and need no draft."""
    cdef const Hit *hit = hit_at(scanner, 0) if scanner.hits.count == 1 else NULL
    if hit == NULL or hit.kind != TAG or scanner.rules.tags[hit.tag].effect == LISTS_TAG:
        return None
    cdef Effect effect = scanner.rules.tags[hit.tag].effect
    cdef Editor editor
    cdef Text visible
    cdef Py_buffer view
    open_editor(&editor, text, from_str)
    try:
        cut(&editor, text, hit, scanner.rules)
        keep_text(&editor, text, text.end)
        add_end(&editor.cutter)
        string = take_stretch(&editor.cutter, text, from_str) or ""
    finally:
        close_cutter(&editor.cutter)
    view_text(string, &visible, &view)
    if not is_spoken(scanner.rules, &visible):
        return None
    return new_reply(
        string, one_string(string) if string else (), (), (), effect == SETS_VOICE,
        effect == SETS_CURRENT, value_of(hit, text, from_str), (), (), False, "", (), None, (), (),
    )


cdef inline bint opens_with_speech(const Rules *rules, list segments) except -1:
    """Then nothing that follows can make silence of it."""
    cdef Text first
    cdef Py_buffer view
    if not segments or type(segments[0]) is not str:
        return False
    view_text(segments[0], &first, &view)
    first.final = False
    return is_plainly_spoken(rules, &first) or whole_silence(rules, &first) == SPOKEN


cdef inline bint is_spoken(const Rules *rules, const Text *text) noexcept nogil:
    return is_plainly_spoken(rules, text) or whole_silence(rules, text) < 0


cdef object read_short(str message, const Text *text, Grammar grammar, policy):
    """A heartbeat's answer is always the same, and a reply is immutable."""
    if (reply := grammar.token_replies.get(message)) is None:
        reply = read_message(message, text, 0, False, grammar, policy)
        if reply.silent and message in grammar.tokens:
            grammar.token_replies[message] = reply
    return reply


cdef inline object parse_with(object text, object policy):
    cdef Text viewed
    cdef Py_buffer view
    cdef PyObject *grammar = grammar_in(policy, PARSE_SLOT)
    cdef const Rules *rules = &(<Grammar>grammar).rules
    cdef int64_t clear = 0
    view_text(text, &viewed, &view)
    # The common message has no marker, and is done before a scanner could be set up.
    if type(text) is str and viewed.end < LONG_SCAN and not rules.starts_in_reasoning:
        clear = find_trigger(&viewed, rules.in_text, 0, viewed.end)
        if clear == viewed.end and is_spoken(rules, &viewed):
            return text_reply(text)
        if not clear and 0 < viewed.end <= LONGEST_NAME and is_letter(unit(&viewed, 0)):
            return read_short(text, &viewed, <Grammar>grammar, policy)
    try:
        return read_message(text, &viewed, clear, False, <Grammar>grammar, policy)
    finally:
        release_text(&view)


cdef object parse_with_options(object text, object policy, bint partial, object tools):
    cdef Text viewed
    cdef Py_buffer view
    cdef Array data
    cdef Grammar grammar = <Grammar>grammar_in(policy, PARSE_SLOT)
    if partial and isinstance(text, str):
        text = str.removesuffix(text, "\r")
    view_text(text, &viewed, &view)
    try:
        if partial and not isinstance(text, str):
            data.items, data.count = <char *>viewed.data, viewed.end
            viewed.end = finished_end(&data)
        return read_message(text, &viewed, 0, partial, grammar, policy, tools)
    finally:
        release_text(&view)


def parse(
    text: str | Buffer, policy: Policy = DEFAULT_POLICY, *, partial: bool = False,
    tools: Iterable[object] | None = None,
) -> Reply:
    """Read one message: its visible text, attachments, canvases and reply target.

    A `partial` one was cut off or is still growing, so half a directive at its end is dropped.
    `tools` are those of the request, as its API spells them. They give a leaked call's arguments
    their types, and let a call with no delimiters be known by its tool's name.
    """
    if partial or tools is not None:
        return parse_with_options(text, policy, partial, tools)
    return parse_with(text, policy)


cdef object call_parse(PyObject *function, PyObject **arguments, size_t flags, PyObject *names):
    """Cython's entry takes a reference to each argument, and threads would queue for a policy's."""
    if names == NULL and PyVectorcall_NARGS(flags) == 2:
        return rs_lend_two(parse_with, arguments)
    if names == NULL and PyVectorcall_NARGS(flags) == 1:
        return parse_with(<object>arguments[0], default_policy)
    return general_call_of_parse(function, arguments, flags, names)


cdef rs_call general_call_of_parse = rs_swap_call(globals()["parse"], call_parse)


def new_draft(policy, ledger=None, DraftMarks marks=None, bint tool=False):
    grammar = kept_grammar(Grammar, policy, Use.TOOL) if tool \
        else <Grammar>grammar_in(policy, PARSE_SLOT)
    return Draft(policy, grammar, ledger, marks)


@cython.final
cdef class BlockReader:
    """Reads a message in whole texts, each in the state that the one before left."""

    cdef Draft draft
    cdef Scanner scanner
    cdef bint has_read
    cdef bint delivers_at_once
    cdef bint busy

    def __cinit__(self, Draft draft not None):
        self.draft, self.delivers_at_once = draft, draft.policy.dialect.auto
        open_scanner(&self.scanner, &(<Grammar>draft.grammar).rules)

    def __dealloc__(self):
        close_scanner(&self.scanner)

    @cython.critical_section
    def read(self, text, bint last):
        """The segments for the draft to finish. No lone closer reaches back to a `last` block."""
        cdef Text viewed
        cdef Py_buffer view
        last = last or self.delivers_at_once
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
        """End the message, with what `earlier` blocks had to doubt."""
        return self.draft.adopt(
            earlier.draft, self.scanner.had_lone_closer, earlier.scanner.closed_alone, hidden
        )
