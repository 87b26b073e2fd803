# A message that arrives in pieces. What is not yet decided is kept as UTF-8, whatever the chunks.

from cpython.pyport cimport PY_SSIZE_T_MAX

from richscan._model.arguments import count as require_count
from richscan._model.results import Segment
from richscan._policy.paths import has_scheme

cdef enum:
    # A stream drops what it has read each time it has grown by this much.
    FORGET_EVERY = 384
    # Past this size, an unfinished directive is not read again for every small chunk.
    LONG_WAIT = 1024
    # Room for this much from the start saves most replies from growing their buffer.
    USUAL_REPLY = 128

cdef object NO_HOLD = 0


ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline uint8_t *encode(const Unit *units, int64_t count, uint8_t *output) noexcept nogil:
    """Lone surrogates take three bytes, like their neighbours."""
    cdef int64_t position
    cdef uint32_t character
    for position in range(count):
        character = units[position]
        if character < 0x80:
            output[0] = character
            output += 1
            continue
        if character < 0x800:
            output[0] = 0xC0 | character >> 6
            output += 2
        elif character < 0x10000:
            output[0], output[1] = 0xE0 | character >> 12, 0x80 | character >> 6 & 0x3F
            output += 3
        else:
            output[0], output[1] = 0xF0 | character >> 18, 0x80 | character >> 12 & 0x3F
            output[2] = 0x80 | character >> 6 & 0x3F
            output += 4
        (output - 1)[0] = 0x80 | character & 0x3F
    return output


cdef inline void append_utf8(Array *data, const Text *chunk) noexcept nogil:
    if chunk.utf8:
        append(data, chunk.data, chunk.end, 1)
        return
    cdef int64_t room = data.count + chunk.end * min(chunk.width + 1, 4)
    if not chunk.end or (room > data.capacity and not grow(data, room, 1)):
        return
    cdef uint8_t *output = <uint8_t *>data.items + data.count
    if chunk.width == 1:
        output = encode(<const uint8_t *>chunk.data, chunk.end, output)
    elif chunk.width == 2:
        output = encode(<const uint16_t *>chunk.data, chunk.end, output)
    else:
        output = encode(<const uint32_t *>chunk.data, chunk.end, output)
    data.count = output - <uint8_t *>data.items


cdef inline int64_t finished_end(const Array *data) noexcept nogil:
    """The end of the data, less a character or a CRLF that has only begun."""
    cdef int64_t start = data.count - 1
    if start < 0:
        return 0
    cdef uint8_t byte = data.items[start]
    if byte < 0x80:
        return data.count - (byte == c'\r')
    while is_continuation(byte) and start > max(data.count - 3, 0):
        start -= 1
        byte = data.items[start]
    cdef int length = 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0)
    return start if start + length > data.count else data.count


cdef class Reader:
    """Reads a message in chunks."""

    cdef object policy
    cdef Grammar grammar
    # Made on first use, since most replies have nothing to judge.
    cdef Draft draft
    cdef Scanner scanner
    cdef Editor editor
    cdef Array data
    # The length of the data when it was last scanned, and when its start was last dropped.
    cdef int64_t tried
    cdef int64_t kept
    cdef int64_t chunk_start
    # The length of the data after the line break that `boundary` last added.
    cdef int64_t added_break
    # Tests lower this, so that short texts are forgotten too.
    cdef public int _forget_every
    cdef bint started
    cdef bint closed
    cdef bint broken
    cdef bint aborted
    # It stops between scanning and judging where it would check a file; it has so stopped.
    cdef bint pauses
    cdef bint paused
    # The next chunk has to go through the draft, whatever it holds.
    cdef bint held
    cdef bint busy

    def __cinit__(self):
        self.policy, self.grammar = default_policy, <Grammar>grammar_in(default_policy, PARSE_SLOT)
        self._forget_every = FORGET_EVERY

    def __init__(self, policy=DEFAULT_POLICY, *, hold=0, tools=None):
        cdef Grammar grammar = <Grammar>grammar_in(policy, PARSE_SLOT)
        with cython.critical_section(self):
            if self.started or self.draft is not None:
                raise RuntimeError("a stream cannot be started twice")
            self.grammar, self.policy = grammar, policy
            if hold is not NO_HOLD:
                self.drafted().hold = min(require_count("hold", hold), PY_SSIZE_T_MAX)
            if tools is not None:
                self.drafted().offer(tools)

    def __dealloc__(self):
        self.release_memory()

    @property
    def reply(self) -> Reply:
        """The reply so far, without its text, its reasoning and its segments."""
        with cython.critical_section(self):
            return self.drafted().reply([])

    @property
    def cut_off(self) -> bool:
        """Whether the stream was ended by `abort`."""
        return self.aborted

    @cython.critical_section
    def feed(self, chunk: str | Buffer) -> list[Segment]:
        """Take the next chunk and return the segments that are now certain."""
        cdef Text text
        cdef Py_buffer view
        cdef bint is_str = isinstance(chunk, str)
        enter(&self.busy)
        try:
            view_text(chunk, &text, &view)
            try:
                self.accept(is_str)
                self.chunk_start = self.data.count
                append_utf8(&self.data, &text)
            finally:
                release_text(&view)
            # If this raises, it stays closed: what was scanned and not yet cut would come out raw.
            self.broken = True
            segments = self.read(chunk, False) if self.worth_reading() else []
            self.broken = False
            return segments
        finally:
            self.busy = False

    def boundary(self) -> list[Segment]:
        """End the line, where something other than text came. It shows only if text follows."""
        with cython.critical_section(self):
            ended = not (self.is_open() and self.data.count) \
                or self.data.items[self.data.count - 1] == c'\n'
        if ended:
            return []
        segments = self.feed("\n" if self.editor.from_str else b"\n")
        self.added_break = self.data.count
        return segments

    @cython.critical_section
    def close(self) -> list[Segment]:
        """End the message and return what was still held back."""
        return self.end(False)

    @cython.critical_section
    def abort(self) -> list[Segment]:
        """End a message that was cut off. Held prose comes out, and half a directive does not."""
        return self.end(True)

    @cython.final
    cdef list end(self, bint cut_off):
        enter(&self.busy)
        try:
            if not self.closed:
                self.scanner.cut_off = self.aborted = cut_off
            return self.read(None, True) if self.is_open() else []
        finally:
            self.closed = True
            if not self.paused:
                self.release_memory()
            self.busy = False

    @cython.final
    cdef inline bint is_open(self) noexcept:
        return self.started and not (self.closed or self.broken)

    @cython.final
    cdef inline Draft drafted(self):
        if self.draft is None:
            self.draft = Draft(self.policy, self.grammar)
            self.draft.gated &= self.held or not self.started
        return self.draft

    @cython.final
    cdef inline int accept(self, bint is_str) except -1:
        if self.closed or self.broken:
            raise ValueError("the stream is closed")
        if not self.started:
            self.started = True
            open_scanner(&self.scanner, &self.grammar.rules)
            open_editor(&self.editor, NULL, is_str)
            self.held = self.grammar.rules.token_count or self.draft is not None
            grow(&self.data, USUAL_REPLY, 1)
        elif is_str != self.editor.from_str:
            raise TypeError("a stream takes either str or bytes, not both")
        return 0

    @cython.final
    cdef inline bint worth_reading(self) noexcept:
        cdef int64_t position, waiting = self.data.count - self.scanner.position
        if not LONG_WAIT < waiting <= LIMIT or self.data.count - self.tried > waiting // 16:
            return True
        for position in range(max(self.tried - 1, 0), self.data.count):
            if self.data.items[position] in (c'\n', c']', c')', c'`', c'>'):
                return True
        return False

    @cython.final
    cdef inline bint is_prose(self, const Text *text) noexcept:
        """Whether the chunk that was scanned merely goes on with the text, as most do."""
        return not (text.final or self.held or self.scanner.hits.count) \
            and self.scanner.opening < self.editor.done == self.chunk_start < text.end \
            and self.data.count == text.end == certain_end(&self.scanner, text)

    @cython.final
    cdef inline list read_prose(self, object chunk, Text text):
        cdef Cutter *cutter = &self.editor.cutter
        cdef int64_t start = self.editor.done
        if type(chunk) is not str or not drops_nothing(cutter):
            add_text(cutter, &text, start, text.end)
            chunk = take_string(cutter, self.editor.from_str)
        elif not passes_whole(cutter, &text, start):
            add_text(cutter, &text, start, text.end)
            chunk = take_around(cutter, chunk, text.end - start)
        self.editor.done = text.end
        self.end_chunk(&text)
        return [] if chunk is None else [chunk]

    @cython.final
    cdef inline Text text_so_far(self, bint final) noexcept:
        cdef bint whole = final and not self.scanner.cut_off
        return Text(
            self.data.items, 1, True, self.data.count if whole else finished_end(&self.data), final
        )

    @cython.final
    cdef inline list read(self, object chunk, bint final):
        if self.data.failed:
            raise MemoryError
        cdef Text text = self.text_so_far(final)
        run_scanner(&self.scanner, &text)
        if self.is_prose(&text):
            return self.read_prose(chunk, text)
        if self.pauses and self.meets_a_file(&text):
            self.paused = True
            return []
        return self.hand_out(text, final)

    @cython.final
    cdef bint meets_a_file(self, const Text *text) except -1:
        cdef const Hit *hit
        cdef int64_t index
        for index in range(self.scanner.hits.count):
            hit = hit_at(&self.scanner, index)
            if hit.kind == MEDIA or (hit.kind == IMAGE and self.policy.local_images):
                if not has_scheme(substring(text, hit.value_start, hit.value_end, False)):
                    return True
        return False

    @cython.final
    cdef inline list hand_out(self, Text text, bint final):
        cdef list segments = []
        cdef Draft draft = self.drafted() if self.scanner.hits.count else self.draft
        edit(&self.editor, &self.scanner, 0, &text, draft, segments)
        if draft is None and self.held:
            self.held = not opens_with_speech(&self.grammar.rules, segments)
            draft = self.drafted() if self.held else None
        if final and 0 < self.added_break == self.data.count:
            drop_last_break(segments)
        if draft is not None:
            settle_doubt(&self.scanner, final, draft, segments)
            if not (self.scanner.may_close_alone or self.scanner.closed_alone):
                draft.hold = 0
            if self.aborted:
                draft.note_cut()
            if final:
                draft.conclude()
            segments = draft.release(segments, final, has_ended_its_word(&self.editor.cutter))
            self.held = draft.holds_back()
            release(&self.scanner.hits)
        if not final:
            self.end_chunk(&text)
        return segments

    @cython.final
    cdef inline void end_chunk(self, const Text *text) noexcept:
        if self.data.count - self.kept >= self._forget_every:
            self.drop_read_text(text)
        self.tried = self.data.count

    @cython.final
    cdef void drop_read_text(self, const Text *text) noexcept:
        cdef int64_t count = forget(&self.scanner, text, self.editor.done)
        caller_index(&self.editor, text, self.editor.done)
        self.editor.counted -= count
        self.editor.done -= count
        self.added_break -= count
        drop_front(&self.data, count, 1)
        self.kept = self.data.count
        shrink_bytes(&self.data)
        shrink_bytes(&self.editor.cutter.output)

    @cython.final
    cdef void release_memory(self) noexcept:
        close_scanner(&self.scanner)
        close_cutter(&self.editor.cutter)
        release(&self.data)


def draft_into(Reader reader not None, Draft draft not None):
    """Have a new reader write into a turn's draft."""
    draft.hold = 0 if reader.draft is None else reader.draft.hold
    reader.draft = draft


cdef list end_hold(Reader reader):
    reader.draft.hold = 0
    if reader.closed or reader.broken:
        return []
    return reader.feed("" if reader.editor.from_str or not reader.started else b"")


def note_reasoning(Reader reader not None):
    """The API has sent reasoning apart from the text, so no lone closer is to be expected."""
    with cython.critical_section(reader):
        reader.drafted().reasoned_apart = True
        return end_hold(reader)


def note_call(Reader reader not None):
    """The model calls a tool. That ends a hold, and shows that a lone closer ended reasoning."""
    with cython.critical_section(reader):
        reader.drafted().made_call = True
        segments = []
        if reader.is_open() and reader.scanner.closed_alone:
            note_retraction(&reader.scanner, 0)
            segments = reader.hand_out(reader.text_so_far(False), False)
        return segments + end_hold(reader)


def pause_at_files(Reader reader not None):
    """From now on, a call that would check a file hands out nothing; `resume` must come next."""
    reader.pauses = reader.policy.files is not None


def is_paused(Reader reader not None):
    return reader.paused


def resume(Reader reader not None):
    with cython.critical_section(reader):
        if not reader.paused:
            return []
        enter(&reader.busy)
        try:
            reader.paused, reader.broken = False, True
            segments = reader.hand_out(reader.text_so_far(reader.closed), reader.closed)
            reader.broken = False
            return segments
        finally:
            if reader.closed:
                reader.release_memory()
            reader.busy = False


def abandon(Reader reader not None):
    """Close a reader and hand out nothing more, so that a turn still delivers what it held."""
    with cython.critical_section(reader):
        reader.closed, reader.paused = True, False
        if not reader.busy:
            reader.release_memory()
