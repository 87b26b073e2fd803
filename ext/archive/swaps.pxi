# Replaces the sieve's texts where that needs no decoding. The twin's `Swaps` has the documentation.
#
# This is only a shortcut. Whatever it is not sure of goes to `richscan._archive.tools.rewrite`,
# which has the rules, and must come to the same bytes where this is sure.

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdlib cimport qsort

cdef struct SoughtText:
    const uint8_t *text
    int64_t size
    int64_t word_start
    # `richscan._core.sought` explains these. `new` may be null.
    const uint8_t *new
    int64_t new_size
    bint open_start
    bint open_end
    bint fits_anywhere
    bint fits_directives
    # The next text with the same word, and how many there are from this one on.
    const SoughtText *next
    int64_t count

cdef struct SievedPlace:
    int64_t start
    # Null where the sieve is unsure.
    const SoughtText *sought

cdef enum:
    IMAGE_OPENER = 1
    # A keyword, an embed's `url=`, or an escape that could hide any opener.
    OTHER_OPENER = 2

cdef struct LineCheck:
    # The line was searched back from `place`, and these openers were found.
    int64_t place
    int openers


cdef int in_order_of_place(const void *first, const void *second) noexcept nogil:
    """At one place, the longer text comes first."""
    cdef const SievedPlace *one = <const SievedPlace *>first
    cdef const SievedPlace *other = <const SievedPlace *>second
    cdef int64_t size = one.sought.size if one.sought else 0
    cdef int64_t other_size = other.sought.size if other.sought else 0
    if one.start != other.start:
        return -1 if one.start < other.start else 1
    return (size < other_size) - (size > other_size)


cdef bint surely_starts(const SoughtText *sought, const uint8_t *data, int64_t at) noexcept nogil:
    cdef int64_t before
    if not sought.open_start:
        return at > 0 and (data[at - 1] in b"\" (`'<[=:\n" or follows(data, at, b"\\n", 2))
    # It must not start in the middle of an escape.
    for before in range(max(at - 5, 0), at - 1):
        if follows(data, before + 2, b"\\u", 2):
            return False
    if not follows(data, at, b"\\", 1):
        return True
    return follows(data, at, b"\\\\", 2) and data[at] not in b"bfnrtu/"


cdef bint surely_ends(const uint8_t *data, int64_t at, int64_t end) noexcept nogil:
    at += at < end and data[at] == c'.'
    if at < end and data[at] != c'\\':
        return data[at] in b"\"' \t\r\n()[]{}`<>,;|*"
    while at < end and data[at] == c'\\':
        at += 1
    return at < end and data[at] not in b"u/"


cdef inline bint follows(
    const uint8_t *data, int64_t at, const char *text, int64_t size
) noexcept nogil:
    return at >= size and memcmp(data + at - size, text, size) == 0


cdef bint follows_line_break(const uint8_t *data, int64_t at, bint is_json) noexcept nogil:
    """In JSON, a string's own quote counts as one."""
    if follows(data, at, b"\n", 1):
        return True
    if is_json and follows(data, at, b'"', 1):
        return not follows(data, at - 1, b"\\", 1)
    return is_json and follows(data, at, b"\\n", 2) and not follows(data, at - 2, b"\\", 1)


cdef int openers_before(
    LineCheck *check, const uint8_t *data, int64_t start, bint is_json
) noexcept nogil:
    """The kinds of directive that may open earlier on this line of the text."""
    cdef int64_t at, end, earlier = check.place
    cdef int found = 0
    cdef uint8_t byte
    for at in range(start - 1, earlier - 1, -1):
        byte = data[at]
        if byte in b'\n"n' and follows_line_break(data, at + 1, is_json):
            check.openers = 0
            break
        if byte == c':' or byte == 0xEF:
            end = at
            while end > 0 and data[end - 1] in b"*_`":
                end -= 1
            if end >= 5 and rs_spells(data + end - 5, b"media", 5):
                found |= OTHER_OPENER
        elif byte == c'[' and follows(data, at, b"!", 1):
            found |= IMAGE_OPENER
        elif byte == c'=' and at >= 3 and rs_spells(data + at - 3, b"url", 3):
            found |= OTHER_OPENER
        elif byte == c'u' and follows(data, at, b"\\", 1) and data[at + 1] in b"0fF":
            found |= OTHER_OPENER
    check.place, check.openers = start, check.openers | found
    return check.openers


cdef bint surely_reads(
    LineCheck *check, const SoughtText *sought, const uint8_t *data, int64_t start, int64_t end,
    bint is_json,
) noexcept nogil:
    """Whether the text is in no directive, or all the source of a plain one that it fits."""
    cdef int openers = openers_before(check, data, start, is_json)
    cdef int64_t after = start + sought.size
    if not (openers and sought.fits_directives):
        return not openers
    if openers == IMAGE_OPENER:
        return follows(data, start, b"](", 2) and data[after] == c')'
    return (
        follows(data, start, b"MEDIA:", 6)
        and follows_line_break(data, start - 6, is_json)
        and follows_line_break(data, min(after + 1 + (data[after] == c'\\'), end), is_json)
    )


cdef bint is_in_new_string(const uint8_t *data, int64_t earlier, int64_t at) noexcept nogil:
    """Whether a quote or a line break, written or escaped, lies between the two places."""
    cdef int64_t between
    for between in range(earlier, at):
        if data[between] in b'"\n' or (data[between] == c'\\' and data[between + 1] == c'n'):
            return True
    return False


cdef void sort_out(
    Array *places, Array *unsure, const uint8_t *data, int64_t end, bint is_json
) noexcept nogil:
    """Keep in `places` the texts to swap. Add to `unsure` a place in each string to decode."""
    cdef SievedPlace *found = <SievedPlace *>places.items
    cdef const SoughtText *sought
    cdef LineCheck check = LineCheck(0, 0)
    cdef int64_t index, start, kept = 0, reached = 0, last_unsure = -1
    if places.count:
        qsort(found, places.count, sizeof(SievedPlace), in_order_of_place)
    for index in range(places.count):
        start, sought = found[index].start, found[index].sought
        if sought and start < reached:
            continue
        if (
            sought
            and sought.new
            and surely_starts(sought, data, start)
            and (sought.open_end or surely_ends(data, start + sought.size, end))
            and (sought.fits_anywhere or surely_reads(&check, sought, data, start, end, is_json))
        ):
            found[kept], reached = found[index], start + sought.size
            kept += 1
        else:
            if last_unsure < 0 or is_in_new_string(data, last_unsure, start):
                append(unsure, &start, 1, sizeof(int64_t))
            last_unsure = start
    places.count = kept


@cython.final
cdef class Swaps:
    # Owns the texts.
    cdef object sieve
    cdef const SoughtText *texts
    cdef Array places
    cdef int64_t next

    def __dealloc__(self):
        release(&self.places)

    def apply(self, data, int64_t start, int64_t stop):
        cdef HeldJson held = hold_json(data, start, stop)
        cdef const SievedPlace *found = <const SievedPlace *>self.places.items
        cdef int64_t first, index, size = stop - start
        cdef list tally
        cdef dict tallies = {}
        while self.next < self.places.count and found[self.next].start < start:
            self.next += 1
        first = self.next
        while self.next < self.places.count:
            index = self.next
            if found[index].start + found[index].sought.size > stop:
                break
            size += found[index].sought.new_size - found[index].sought.size
            tally = tallies.setdefault(found[index].sought - self.texts, [found[index].start, 0])
            tally[1] += 1
            self.next += 1
        if first == self.next:
            return b"", tallies
        cdef bytes swapped = PyBytes_FromStringAndSize(NULL, size)
        cdef char *out = swapped
        for index in range(first, self.next):
            size = found[index].start - start
            memcpy(out, held.data + start, size)
            memcpy(out + size, found[index].sought.new, found[index].sought.new_size)
            out += size + found[index].sought.new_size
            start = found[index].start + found[index].sought.size
        memcpy(out, held.data + start, stop - start)
        return swapped, tallies
