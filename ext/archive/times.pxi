# Times as records have them, `2026-03-01T10:00:05.000Z`, and milliseconds since 1970.

cdef enum:
    UTC_LENGTH = 24


cdef inline int64_t digits_at(const uint8_t *data, int count) noexcept nogil:
    cdef int64_t number = 0
    cdef int index
    for index in range(count):
        number = 10 * number + data[index] - c'0'
    return number


cdef bint read_utc(const Array *heap, Cell cell, int64_t *milliseconds) noexcept nogil:
    """Whether this is a time written as `2026-03-01T10:00:05.000Z`, and if so, which."""
    cdef const char *form = b"0000-00-00T00:00:00.000Z"
    cdef const uint8_t *data = cell_data(heap, cell)
    cdef int index
    if cell_size(heap, cell) != UTC_LENGTH:
        return False
    for index in range(UTC_LENGTH):
        if not (c'0' <= data[index] <= c'9' if form[index] == c'0' else data[index] == form[index]):
            return False
    cdef int64_t year = digits_at(data, 4), month = digits_at(data + 5, 2)
    cdef int64_t day = digits_at(data + 8, 2), hour = digits_at(data + 11, 2)
    cdef int64_t minute = digits_at(data + 14, 2), second = digits_at(data + 17, 2)
    cdef bint leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    cdef int64_t last_day = 28 + leap if month == 2 else 30 + (month + month // 8) % 2
    if not (year and 1 <= month <= 12 and 1 <= day <= last_day):
        return False
    # In years that start in March, the leap day comes last.
    year -= month <= 2
    day += 365 * year + year // 4 - year // 100 + year // 400 + (153 * ((month + 9) % 12) + 2) // 5
    milliseconds[0] = (((day - 719469) * 24 + hour) * 3600 + minute * 60 + second) * 1000
    milliseconds[0] += digits_at(data + 20, 3)
    return hour < 24 and minute < 60 and second < 60


cdef bint read_epoch(const Array *heap, Cell cell, int64_t *milliseconds) noexcept nogil:
    """Whether this is ten digits of seconds, perhaps with a fraction, or thirteen of milliseconds.

    Nearly every store that writes a number writes one of these. Python reads all other times.
    """
    cdef const uint8_t *data = cell_data(heap, cell)
    cdef int64_t size = cell_size(heap, cell), digits = rs_skip_digits(data, 0, size)
    cdef int64_t place, fraction = 0
    if digits == size == 13 and data[0] != c'0':
        milliseconds[0] = digits_at(data, 13)
        return True
    # Past the year 2065, Python's `float` is too coarse to agree on every millisecond.
    if digits != 10 or data[0] > c'2':
        return False
    if size > 10 and (data[10] != c'.' or rs_skip_digits(data, 11, size) < size):
        return False
    # Python rounds to microseconds first, which here may carry into the milliseconds.
    if size >= 17 and memcmp(data + 14, b"999", 3) == 0:
        return False
    milliseconds[0] = 1000 * digits_at(data, 10)
    for place in range(11, 14):
        fraction = 10 * fraction + (data[place] - c'0' if place < size else 0)
    milliseconds[0] += fraction
    return True


cdef inline void write_digits(uint8_t *out, int count, int64_t number) noexcept nogil:
    cdef int index
    for index in range(count - 1, -1, -1):
        out[index], number = c'0' + number % 10, number // 10


cdef Cell put_utc(Array *heap, int64_t milliseconds) noexcept nogil:
    """For a time from 1970 on. Years count from March, in eras of 400."""
    cdef uint8_t *out = start_cell(heap, UTC_LENGTH)
    cdef int64_t days = milliseconds // 86400000 + 719468, day = days % 146097
    cdef int64_t year = (day - day // 1460 + day // 36524 - day // 146096) // 365
    day -= 365 * year + year // 4 - year // 100
    cdef int64_t month = (5 * day + 2) // 153
    if out == NULL:
        return 0
    memcpy(out, b"0000-00-00T00:00:00.000Z", UTC_LENGTH)
    write_digits(out, 4, days // 146097 * 400 + year + (month >= 10))
    write_digits(out + 5, 2, (month + 2) % 12 + 1)
    write_digits(out + 8, 2, day - (153 * month + 2) // 5 + 1)
    write_digits(out + 11, 2, milliseconds // 3600000 % 24)
    write_digits(out + 14, 2, milliseconds // 60000 % 60)
    write_digits(out + 17, 2, milliseconds // 1000 % 60)
    write_digits(out + 20, 3, milliseconds % 1000)
    return end_cell(heap, UTC_LENGTH)
