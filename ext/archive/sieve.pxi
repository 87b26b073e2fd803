# A search for many texts in raw JSON. The twin's `Sieve` has the documentation.

cdef extern from "archive/sieve.h" nogil:
    enum:
        RS_LONGEST_WORD

    ctypedef struct rs_sieve:
        uint64_t lengths
        uint64_t *hashes

    void rs_start_sieve(rs_sieve *, uint64_t *, uint64_t)
    int64_t rs_add_word(rs_sieve *, const uint8_t *, int)
    void rs_finish_sieve(rs_sieve *)
    uint64_t rs_hash_on(uint64_t, uint8_t)
    uint64_t *rs_hash_slot(const rs_sieve *, uint64_t)
    int rs_escapes_word_byte(const uint8_t *, int64_t)
    int64_t rs_find_long_word(const rs_sieve *, const uint8_t *, int64_t, int64_t, int64_t)
    int64_t rs_find_short_word(const rs_sieve *, const rs_json_kernel *, const uint8_t *, int64_t,
                               int64_t, int64_t)

cdef enum:
    SIEVE_UNSURE = -1
    SIEVE_MOST_TRIES = 32

cdef enum Likeness:
    DIFFERENT
    PERHAPS_ESCAPED
    IDENTICAL

cdef struct SoughtText:
    const uint8_t *text
    int64_t size
    int64_t word_start
    # The next text with the same word, and how many there are from this one on.
    const SoughtText *next
    int64_t count


cdef inline bint backslash_between(
    const uint8_t *data, int64_t size, int64_t first, int64_t last
) noexcept nogil:
    cdef int64_t at
    for at in range(max(first, 0), min(last + 1, size)):
        if data[at] == c'\\':
            return True
    return False


cdef Likeness compare_around(
    const SoughtText *sought, const uint8_t *data, int64_t size, int64_t word
) noexcept nogil:
    """From the word outwards, as far as the first difference on each side."""
    cdef int64_t start = word - sought.word_start, end = start + sought.size
    cdef int64_t after = word, before = word - 1
    while after < min(end, size) and data[after] == sought.text[after - start]:
        after += 1
    if after < end and not backslash_between(data, size, after - 1, after):
        return DIFFERENT
    while before >= max(start, 0) and data[before] == sought.text[before - start]:
        before -= 1
    if before >= start and not backslash_between(data, size, before - 5, before + 1):
        return DIFFERENT
    return IDENTICAL if after == end and before < start else PERHAPS_ESCAPED


cdef inline void add_sieved(Array *found, int64_t place, int64_t index) noexcept nogil:
    cdef int64_t pair[2]
    pair[0], pair[1] = place, index
    append(found, pair, 1, sizeof(pair))


@cython.final
cdef class Sieve:
    cdef rs_sieve sieve
    cdef const rs_json_kernel *kernel
    # Owns the bytes that `texts` point to.
    cdef list listed
    cdef SoughtText *texts
    # For each slot of the sieve's table, the first text that has its word.
    cdef const SoughtText **by_slot

    def __cinit__(self, sought):
        cdef bytes text
        cdef int64_t index, start, end, slot, slots = 2
        cdef const SoughtText *other
        self.listed = [(bytes(each), first, last) for each, first, last in sought]
        for text, start, end in self.listed:
            if not (0 <= start < end <= min(len(text), start + RS_LONGEST_WORD)):
                raise ValueError(f"a sieve needs words of 1 to {RS_LONGEST_WORD} bytes")
        while slots < 2 * len(self.listed):
            slots *= 2
        self.texts = <SoughtText *>allocate(len(self.listed), sizeof(SoughtText))
        self.by_slot = <const SoughtText **>allocate(slots, sizeof(SoughtText *))
        rs_start_sieve(&self.sieve, <uint64_t *>allocate(slots, sizeof(uint64_t)), slots)
        for _, index in sorted([(each[2] - each[1], at) for at, each in enumerate(self.listed)]):
            text, start, end = self.listed[index]
            slot = rs_add_word(&self.sieve, <const uint8_t *>text + start, <int>(end - start))
            other = self.by_slot[slot]
            self.texts[index] = SoughtText(
                <const uint8_t *>text, len(text), start, other, other.count + 1 if other else 1
            )
            self.by_slot[slot] = self.texts + index
        rs_finish_sieve(&self.sieve)
        self.kernel = &rs_json_kernels[rs_kernel_count() - 1]

    def __dealloc__(self):
        PyMem_RawFree(self.sieve.hashes)
        PyMem_RawFree(self.texts)
        PyMem_RawFree(self.by_slot)

    def places(self, data, int64_t start, int64_t stop):
        cdef HeldJson held = hold_json(data, start, stop)
        cdef Array found = no_items()
        cdef const rs_sieve *sieve = &self.sieve
        cdef int64_t size = held.view.len, at = start - 1, longer = at, shorter = at, index
        cdef const int64_t *pairs
        with nogil:
            while True:
                if longer == at:
                    longer = rs_find_long_word(sieve, held.data, at + 1, stop, size)
                if shorter == at:
                    shorter = rs_find_short_word(sieve, self.kernel, held.data, at + 1, stop, size)
                at = min(longer, shorter)
                if at >= stop:
                    break
                self.check_word(held.data, size, at, &found)
        try:
            if found.failed:
                raise MemoryError
            pairs = <const int64_t *>found.items
            return [(pairs[2 * index], pairs[2 * index + 1]) for index in range(found.count)]
        finally:
            release(&found)

    cdef void check_word(
        self, const uint8_t *data, int64_t size, int64_t at, Array *found
    ) noexcept nogil:
        """Compare the texts whose word starts here."""
        cdef const SoughtText *sought
        cdef bint unsure = rs_escapes_word_byte(data + at, size - at)
        cdef uint64_t word_hash = 0
        cdef int64_t length
        cdef Likeness likeness
        for length in range(1, min(size - at, <int64_t>RS_LONGEST_WORD) + 1):
            word_hash = rs_hash_on(word_hash, data[at + length - 1])
            if not self.sieve.lengths >> length & 1:
                continue
            sought = self.by_slot[rs_hash_slot(&self.sieve, word_hash) - self.sieve.hashes]
            if sought and sought.count > SIEVE_MOST_TRIES:
                unsure = True
                continue
            while sought:
                likeness = compare_around(sought, data, size, at)
                if likeness == IDENTICAL:
                    add_sieved(found, at - sought.word_start, sought - self.texts)
                unsure = unsure or likeness == PERHAPS_ESCAPED
                sought = sought.next
        if unsure:
            add_sieved(found, at, SIEVE_UNSURE)


def line_feeds_in(data, int64_t start, int64_t end):
    cdef HeldJson held = hold_json(data, start, end)
    return count_line_feeds(held.data, start, end)
