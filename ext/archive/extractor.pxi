# The archive engine, as Python sees it. The twin's `Extractor` has the documentation.

cdef extern from "Python.h":
    bytes PyUnicode_EncodeFSDefault(object)


@cython.final
cdef class Extractor:
    cdef Extraction state
    cdef Plan plan
    cdef readonly Columns records
    cdef Columns events
    cdef Array buffer

    def __cinit__(self, Plan plan not None):
        self.plan = plan
        self.state.program = &plan.program
        self.state.walker.keys = plan.program.keys
        self.take_records()
        self.take_events()

    def __dealloc__(self):
        cdef int field
        release(&self.buffer)
        release_scratch(&self.state)
        for field in range(MESSAGE_CELLS):
            release(&self.state.remembered[field])

    cdef Columns new_columns(self):
        cdef Columns columns = Columns.__new__(Columns)
        append(&columns.table.heap, self.state.program.heap.items, self.state.program.heap.count, 1)
        if columns.table.heap.failed:
            raise MemoryError
        return columns

    cdef int check(self) except -1:
        if table_failed(self.state.records) or table_failed(self.state.events):
            forget_failures(&self.state)
            raise MemoryError
        return 0

    @property
    def line_feeds(self):
        return self.state.file.line_feeds

    @property
    def understood(self):
        return self.state.file.understood

    @property
    def full(self):
        return is_full(&self.state, 1)

    @property
    def has_events(self):
        return self.state.events.rows.count > 0

    def take_records(self):
        taken, self.records = self.records, self.new_columns()
        self.state.records = &self.records.table
        return taken

    def take_events(self):
        taken, self.events = self.events, self.new_columns()
        self.state.events, self.state.paused = &self.events.table, False
        return taken

    def start_file(self, str name, bint resumed):
        cdef bytes utf8 = name.encode("utf-8", "surrogatepass")
        start_file(&self.state, utf8, len(utf8), resumed)

    def end_file(self):
        end_file(&self.state)
        self.check()

    def pass_line(self):
        self.state.file.line_feeds += 1

    def remember(self, str field, str value):
        cdef bytes utf8 = (value or "").encode("utf-8", "surrogatepass")
        cdef Known known = Known(NULL, len(utf8), False)
        if utf8:
            known.data = utf8
        remember(&self.state, _about(field), known)

    def remembered(self):
        return {
            name: cell_str(&self.state.remembered[field], 4)
            for field, name in enumerate(_program.MESSAGE_FIELDS)
            if self.state.remembered[field].count
        }

    def lines(
        self, data, int64_t start, int64_t end, int64_t offset, bint check_last, bint final,
        int64_t row=0,
    ):
        cdef HeldJson held = hold_json(data, start, end)
        cdef Lines lines = Lines(
            held.data, start, end, held.view.len, offset, row, check_last, final, 1
        )
        with nogil:
            read_lines(&self.state, &lines)
        self.check()
        return lines.position

    def files(self, list pieces):
        cdef Array listed = no_items()
        cdef FilePiece item
        cdef int64_t count
        cdef bytes path, name
        kept = []
        try:
            for piece in pieces:
                file = piece.file
                path = PyUnicode_EncodeFSDefault(file.location)
                name = (<str>file.name).encode("utf-8", "surrogatepass")
                kept.append((path, name))
                item = FilePiece(
                    path, name, len(name), file.identity[1], file.size, piece.start,
                    -1 if piece.stop is None else piece.stop,
                )
                add_item(&listed, &item, sizeof(FilePiece))
            with nogil:
                count = read_pieces(
                    &self.state, &self.buffer, <FilePiece *>listed.items, listed.count
                )
        finally:
            release(&listed)
        self.check()
        return count

    def value(self, data, int64_t start, int64_t end, int64_t line, offset):
        cdef HeldJson held = hold_json(data, start, end)
        cdef Entry entry = Entry(
            held.data + start, end - start, held.view.len - start, line,
            -1 if offset is None else offset + start, False, False,
        )
        if entry.size < LONG_SCAN:
            read_value(&self.state, &entry)
        else:
            with nogil:
                read_value(&self.state, &entry)
        self.check()

    def stored_rows(self, rows, tuple fields):
        count = read_held_rows(&self.state, tuple(rows), fields)
        self.check()
        return count

    def text(self, data, int64_t line, int64_t offset):
        cdef HeldJson held = hold_json(data, 0, 0)
        cdef Entry entry = Entry(held.data, held.view.len, held.view.len, line, offset, True, False)
        with nogil:
            read_text(&self.state, &entry)
        self.check()

    def strings(self, list buffers, int width, int64_t first, int64_t stop, int64_t shift):
        first = read_held_strings(&self.state, buffers, width, first, stop, shift)
        self.check()
        return first


def trace(data, int64_t start, int64_t end, places):
    cdef HeldJson held = hold_json(data, start, end)
    cdef rs_tracer tracer = tracer_of(held.data, start, end)
    return [start + rs_trace(&tracer, place) for place in places]
