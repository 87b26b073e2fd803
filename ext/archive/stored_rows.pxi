# Reads a batch of a database's rows in one call, without the GIL.

from cpython.unicode cimport PyUnicode_AsUTF8AndSize

cdef struct StoredRow:
    Entry entry
    Known about[MESSAGE_CELLS]


cdef int64_t read_stored_rows(
    Extraction *state, StoredRow *rows, int64_t count, const int *fields, int field_count
) noexcept nogil:
    """How many were read before the tables were full."""
    cdef int64_t index
    cdef int field
    for index in range(count):
        for field in range(field_count):
            remember(state, fields[field], rows[index].about[field])
        read_value(state, &rows[index].entry)
        if is_full(state, 1):
            return index + 1
    return count


cdef int64_t read_held_rows(Extraction *state, tuple rows, tuple field_names) except -1:
    """Tuples keep their bytes and strings alive, whatever another thread does meanwhile."""
    cdef int fields[MESSAGE_CELLS]
    cdef int field, field_count = min(len(field_names), MESSAGE_CELLS)
    cdef int64_t count, position
    cdef Py_ssize_t length = 0
    cdef tuple held, about
    cdef StoredRow row
    cdef Array listed = no_items()
    for field in range(field_count):
        fields[field] = _about(field_names[field])
    memset(&row, 0, sizeof(StoredRow))
    try:
        for held in rows:
            entry, position, about = held
            if not isinstance(entry, bytes):
                break
            length = len(<bytes>entry)
            row.entry = Entry(<bytes>entry, length, length, position, -1, False, False)
            for field in range(field_count):
                row.about[field] = Known(NULL, 0, False)
                if value := about[field]:
                    row.about[field].data = <const uint8_t *>PyUnicode_AsUTF8AndSize(value, &length)
                    row.about[field].size = length
            add_item(&listed, &row, sizeof(StoredRow))
        with nogil:
            count = read_stored_rows(
                state, <StoredRow *>listed.items, listed.count, fields, field_count
            )
        return count
    finally:
        release(&listed)
