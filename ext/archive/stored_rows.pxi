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
        if not rows[index].entry.size:
            continue
        for field in range(field_count):
            remember(state, fields[field], rows[index].about[field])
        read_value(state, &rows[index].entry)
        if is_full(state, 1):
            return index + 1
    return count


cdef int64_t read_held_rows(Extraction *state, batch, int64_t first) except -1:
    cdef bytes plain = batch.plain, unpacked = batch.unpacked, source
    # A copy keeps the strings alive, whatever another thread does to the list.
    cdef list about = list(batch.about), sizes = batch.sizes
    cdef int fields[MESSAGE_CELLS]
    cdef int field, field_count = min(len(batch.fields), MESSAGE_CELLS)
    cdef int64_t index, size, start, count
    cdef int64_t ends[2]
    cdef Py_ssize_t length = 0
    cdef StoredRow row
    cdef Array rows = no_items()
    for field in range(field_count):
        fields[field] = _about(batch.fields[field])
    ends[:], positions = [0, 0], batch.positions
    memset(&row, 0, sizeof(StoredRow))
    try:
        for index in range(len(sizes)):
            size = sizes[index]
            source, start = unpacked if size < 0 else plain, ends[size < 0]
            if not 0 <= max(size, -size) <= len(source) - start:
                raise ValueError("a row is outside the buffer")
            ends[size < 0] += max(size, -size)
            if index < first:
                continue
            row.entry = Entry(
                <const uint8_t *>source + start, max(size, -size), len(source) - start,
                positions[index], -1, False, False,
            )
            for field in range(field_count if size else 0):
                row.about[field] = Known(NULL, 0, False)
                if value := (<tuple?>about[index])[field]:
                    row.about[field].data = <const uint8_t *>PyUnicode_AsUTF8AndSize(value, &length)
                    row.about[field].size = length
            add_item(&rows, &row, sizeof(StoredRow))
        with nogil:
            count = read_stored_rows(
                state, <StoredRow *>rows.items, rows.count, fields, field_count
            )
        return first + count
    finally:
        release(&rows)
