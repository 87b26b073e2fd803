# A table of rows, as Python sees it. The twin's `Columns` has the documentation.

from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM

cdef extern from "Python.h":
    ctypedef struct PyHash_FuncDef:
        Py_hash_t (*hash)(const void *, Py_ssize_t) noexcept

    PyHash_FuncDef *PyHash_GetFuncDef()


cdef int text_column(str field) except -1:
    cdef int column = COLUMN_NUMBERS[field]
    if column < FIRST_ROW_CELL:
        raise ValueError(f"{field} holds numbers")
    return column


cdef inline int compare_cell(const Array *heap, Cell cell, bytes other) noexcept:
    cdef int64_t size = cell_size(heap, cell)
    cdef int order = memcmp(cell_data(heap, cell), <const char *>other, min(size, len(other)))
    return order if order else (size > len(other)) - (size < len(other))


cdef inline bint same_text(const Array *heap, Cell cell, Cell other) noexcept:
    cdef int64_t size = cell_size(heap, cell)
    return cell == other or (
        other and size == cell_size(heap, other)
        and memcmp(cell_data(heap, cell), cell_data(heap, other), size) == 0
    )


cdef inline bytes array_bytes(const Array *array):
    if array.failed:
        raise MemoryError
    return array.items[: array.count] if array.count else b""


@cython.final
cdef class RowValues:
    """Makes the tuples for some fields of a table's rows. Neighbours share their equal strings."""

    cdef Table *table
    cdef int columns[COLUMN_COUNT]
    cdef Cell last_cells[COLUMN_COUNT]
    cdef list last_values

    def __cinit__(self, Columns source, tuple fields):
        source.check(0, 0, fields)
        self.table, self.last_values = &source.table, [None] * len(fields)
        for place, field in enumerate(fields):
            self.columns[place] = COLUMN_NUMBERS[field]

    cdef tuple of(self, Row *row):
        cdef Py_ssize_t place, count = len(self.last_values)
        cdef tuple values = PyTuple_New(count)
        cdef int64_t number
        cdef Cell cell
        for place in range(count):
            if self.columns[place] < FIRST_ROW_CELL:
                number = number_in(row, self.columns[place])
                value = None if number < 0 else <object>number
            else:
                cell = cell_in(self.table, row, self.columns[place])[0]
                if cell and not same_text(&self.table.heap, cell, self.last_cells[place]):
                    self.last_cells[place] = cell
                    self.last_values[place] = cell_str(&self.table.heap, cell)
                value = self.last_values[place] if cell else None
            Py_INCREF(value)
            PyTuple_SET_ITEM(values, place, value)
        return values


@cython.final
cdef class Columns:
    cdef Table table
    # The cells of the strings that `set` has put in a field with few distinct values.
    cdef dict labels

    def __cinit__(self):
        self.labels = {}

    def __dealloc__(self):
        release_table(&self.table)

    def __len__(self):
        return self.table.rows.count

    cdef Row *row(self, int64_t index) except NULL:
        if not 0 <= index < self.table.rows.count:
            raise IndexError(index)
        return row_at(&self.table, index)

    cdef int check(self, int64_t first, int64_t stop, tuple fields) except -1:
        if not 0 <= first <= stop <= self.table.rows.count or len(fields) > COLUMN_COUNT:
            raise IndexError((first, stop))
        return 0

    cdef Cell cell_for(self, int column, value) except? 0:
        if value is None:
            return 0
        cdef str text = str(value)
        if column - FIRST_ROW_CELL not in (OF_KIND, OF_STATUS, OF_REASON, OF_ORIGIN):
            return put_str(&self.table.heap, text)
        cell = self.labels.get(text)
        if cell is None:
            cell = self.labels[text] = put_str(&self.table.heap, text)
        return cell

    def size(self):
        return self.table.heap.count + self.table.rows.count * (sizeof(Row) + sizeof(About))

    def rows(self, tuple fields, int64_t first, int64_t stop):
        cdef int64_t index
        self.check(first, stop, fields)
        cdef RowValues values = RowValues(self, fields)
        return [values.of(row_at(&self.table, index)) for index in range(first, stop)]

    def extend(self, rows):
        cdef Row row
        cdef About about
        cdef int column
        message = None
        for values in rows:
            if values[COLUMN_MESSAGE] != message:
                message = values[COLUMN_MESSAGE]
                for column in range(FIRST_MESSAGE_CELL, COLUMN_COUNT):
                    about.cells[column - FIRST_MESSAGE_CELL] = self.cell_for(column, values[column])
                add_item(&self.table.messages, &about, sizeof(About))
            for column in range(PLACE_COUNT):
                row.places[column] = -1 if values[column] is None else values[column]
            for column in range(FIRST_ROW_CELL, FIRST_MESSAGE_CELL):
                row.cells[column - FIRST_ROW_CELL] = self.cell_for(column, values[column])
            if not self.table.messages.count:
                raise ValueError("a row needs the number of its message")
            row.message, row.dropped = self.table.messages.count - 1, values[COLUMN_DROPPED]
            add_item(&self.table.rows, &row, sizeof(Row))

    def set(self, int64_t index, str field, value):
        cdef int column = text_column(field)
        cdef Cell cell = self.cell_for(column, value)
        cell_in(&self.table, self.row(index), column)[0] = cell

    def drop(self, int64_t first, int64_t stop):
        cdef int64_t index
        self.check(first, stop, ())
        for index in range(first, stop):
            row_at(&self.table, index).dropped = True

    def compact(self):
        cdef int64_t index, kept = 0
        for index in range(self.table.rows.count):
            if not row_at(&self.table, index).dropped:
                row_at(&self.table, kept)[0] = row_at(&self.table, index)[0]
                kept += 1
        self.table.rows.count = kept

    def keep(self, str field, ranges):
        cdef int column = text_column(field)
        cdef const Array *heap = &self.table.heap
        cdef list bounds = [(low.encode(), high.encode()) for low, high in ranges]
        cdef int64_t index
        cdef Cell cell
        for index in range(self.table.rows.count):
            cell = cell_in(&self.table, row_at(&self.table, index), column)[0]
            for low, high in bounds:
                if cell and compare_cell(heap, cell, low) >= 0 >= compare_cell(heap, cell, high):
                    break
            else:
                row_at(&self.table, index).dropped = True

    def fill(self, str field, value):
        cdef int column = text_column(field)
        cdef Cell given = self.cell_for(column, value)
        cdef Cell *cell
        cdef int64_t index
        for index in range(self.table.rows.count):
            cell = cell_in(&self.table, row_at(&self.table, index), column)
            cell[0] = cell[0] or given

    def shift_lines(self, int64_t count):
        cdef int64_t index
        for index in range(self.table.rows.count):
            row_at(&self.table, index).places[AT_LINE] += count

    def by_message(self, tuple fields):
        cdef list messages = []
        cdef int64_t first = 0, stop, count = self.table.rows.count
        cdef Row *rows = row_at(&self.table, 0) if count else NULL
        cdef RowValues values = RowValues(self, fields)
        for stop in range(1, count + 1):
            if stop == count or rows[stop].message != rows[first].message:
                messages.append((first, stop, values.of(rows + first)))
                first = stop
        return messages

    def digest(self, tuple fields, int64_t first, int64_t stop):
        cdef const Array *heap = &self.table.heap
        cdef uint64_t digest = 0
        cdef int64_t index
        cdef int column
        cdef Cell cell
        self.check(first, stop, fields)
        for field in fields:
            column = text_column(field)
            for index in range(first, stop):
                cell = cell_in(&self.table, row_at(&self.table, index), column)[0]
                if cell:
                    digest += PyHash_GetFuncDef().hash(cell_data(heap, cell), cell_size(heap, cell))
                digest = (digest ^ digest >> 29) * 0x9E3779B97F4A7C15ULL + 1
        return digest

    def unsettled(self):
        cdef list ranges = []
        cdef int64_t first = 0, stop, count = self.table.rows.count
        cdef bint unsettled
        cdef Row *rows = row_at(&self.table, 0) if count else NULL
        while first < count:
            stop, unsettled = first, False
            while stop < count and rows[stop].message == rows[first].message:
                unsettled |= not (rows[stop].cells[OF_STATUS] or rows[stop].dropped)
                stop += 1
            if unsettled:
                ranges.append((first, stop))
            first = stop
        return ranges

    def odd_times(self):
        cdef list odd = []
        cdef int64_t index, milliseconds
        cdef Array *heap = &self.table.heap
        cdef Row *row
        cdef Cell *cell
        for index in range(self.table.rows.count):
            row = row_at(&self.table, index)
            if index == 0 or row.message != (row - 1).message:
                cell = cell_in(&self.table, row, FIRST_MESSAGE_CELL + ABOUT_TIME)
                if cell[0] and read_epoch(heap, cell[0], &milliseconds):
                    cell[0] = put_utc(heap, milliseconds)
                elif cell[0] and not read_utc(heap, cell[0], &milliseconds):
                    odd.append((index, cell_str(heap, cell[0])))
        if heap.failed:
            raise MemoryError
        return odd

    def cut(self, int64_t first, int64_t size):
        cdef int column
        cdef Row *row
        self.check(first, first, ())
        while first < self.table.rows.count and size > 0:
            row = row_at(&self.table, first)
            for column in range(FIRST_ROW_CELL, COLUMN_COUNT):
                size -= 16 + cell_size(&self.table.heap, cell_in(&self.table, row, column)[0])
            first += 1
        return first

    def json_lines(self, tuple fields, int64_t first, int64_t stop):
        cdef JsonField written[COLUMN_COUNT]
        cdef Array text = no_items()
        cdef int64_t index
        cdef int count = len(fields)
        cdef bytes opening
        self.check(first, stop, fields)
        openings = [f'{"," if n else "{"}"{name}":'.encode() for n, name in enumerate(fields)]
        for index, opening in enumerate(openings):
            name = fields[index]
            written[index] = JsonField(
                COLUMN_NUMBERS[name], name in _program.JSON_FIELDS, opening, len(opening)
            )
        try:
            with nogil:
                for index in range(first, stop):
                    write_json_line(&text, &self.table, row_at(&self.table, index), written, count)
            return array_bytes(&text)
        finally:
            release(&text)

    def arrow_buffers(self, str field, int64_t first, int64_t stop):
        cdef Array values = no_items(), text = no_items()
        cdef int column = COLUMN_NUMBERS[field]
        self.check(first, stop, ())
        cdef bytearray validity = bytearray((stop - first + 7) // 8)
        try:
            fill_arrow(&self.table, column, first, stop, validity, &values, &text)
            return bytes(validity), array_bytes(&values), array_bytes(&text)
        finally:
            release(&values)
            release(&text)
