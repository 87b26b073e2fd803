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
    # Null if the text must always be decoded.
    const uint8_t *new
    int64_t new_size
    # Whether it also counts in the middle of a word, at that end.
    bint open_start
    bint open_end
    # The next text with the same word, and how many there are from this one on.
    const SoughtText *next
    int64_t count

cdef struct SievedPlace:
    int64_t start
    # Null where the sieve is unsure.
    const SoughtText *sought

cdef struct LineCheck:
    # The line was searched back from `place`, and this is what was found.
    int64_t place
    bint may_be_directive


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
        return at > 0 and (
            data[at - 1] in b"\" (`'<[=\n" or (at > 1 and memcmp(data + at - 2, b"\\n", 2) == 0)
        )
    # It must not start in the middle of an escape.
    for before in range(max(at - 5, 0), at):
        if data[before] == c'\\' and (before == at - 1 or data[before + 1] == c'u'):
            return False
    return True


cdef bint surely_ends(const uint8_t *data, int64_t at, int64_t end) noexcept nogil:
    at += at < end and data[at] == c'.'
    if at < end and data[at] != c'\\':
        return data[at] in b"\"' \t\r\n)]`<>,"
    while at < end and data[at] == c'\\':
        at += 1
    return at < end and data[at] in b'nr"'


cdef bint may_be_in_directive(
    LineCheck *check, const uint8_t *data, int64_t start, bint is_json
) noexcept nogil:
    """Whether `MEDIA:`, an image or an embed's URL may open earlier on this line of the text."""
    cdef int64_t at, end = start, earlier = check.place
    cdef uint8_t byte
    check.place = start
    for at in range(start - 1, earlier - 1, -1):
        byte = data[at]
        if byte == c'\n':
            break
        if at == 0:
            continue
        if is_json and byte == c'"' and data[at - 1] != c'\\':
            break
        if is_json and byte == c'n' and data[at - 1] == c'\\' and at > 1 and data[at - 2] != c'\\':
            break
        if byte == c':' or byte == 0xEF:
            end = at
            while end > 0 and data[end - 1] in b"*_`":
                end -= 1
        if (
            (end <= at and end >= 5 and rs_spells(data + end - 5, b"media", 5))
            or (byte == c'[' and data[at - 1] == c'!')
            or (byte == c'=' and at >= 3 and rs_spells(data + at - 3, b"url", 3))
            or (byte == c'u' and data[at - 1] == c'\\' and data[at + 1] in b"0fF")
        ):
            check.may_be_directive = True
            return True
        end = start
    else:
        return check.may_be_directive
    check.may_be_directive = False
    return False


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
    cdef LineCheck check = LineCheck(0, False)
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
            and (
                sought.open_end
                or (
                    surely_ends(data, start + sought.size, end)
                    and not may_be_in_directive(&check, data, start, is_json)
                )
            )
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
