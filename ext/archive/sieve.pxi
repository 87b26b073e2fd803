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

cdef extern from "archive/json.h" nogil:
    int rs_hex_unit(const uint8_t *)

cdef enum:
    SIEVE_MOST_TRIES = 32

cdef enum Likeness:
    DIFFERENT
    PERHAPS_ESCAPED
    IDENTICAL


cdef bint may_start_escape(
    const uint8_t *data, int64_t size, int64_t at, uint8_t byte
) noexcept nogil:
    """Whether an escape of `byte` may start here, however many times over it is escaped."""
    cdef int64_t end = at
    while end < size and data[end] == c'\\':
        end += 1
    return at < end < size and (data[end] in b"u/" or byte < c' ' or byte in b'"\\')


cdef bint may_end_escape(const uint8_t *data, int64_t at, uint8_t byte) noexcept nogil:
    """Whether an escape of `byte` may end here, or the next byte's backslash stands here."""
    return at >= 0 and (
        (at >= 4 and data[at - 4] == c'u' and rs_hex_unit(data + at - 3) >= 0)
        or (data[at] == c'\\' and data[at + 1] in b'/"\\')
        or (byte < c' ' and follows(data, at, b"\\", 1))
    )


cdef Likeness compare_around(
    const SoughtText *sought, const uint8_t *data, int64_t size, int64_t word
) noexcept nogil:
    """From the word outwards, the first difference on each side must be at an escape."""
    cdef const uint8_t *text = sought.text
    cdef int64_t start = word - sought.word_start
    # Both are places in the text.
    cdef int64_t after = sought.word_start, before = after - 1
    while after < min(sought.size, size - start) and data[start + after] == text[after]:
        after += 1
    if after == sought.word_start or after < sought.size and not (
        text[after - 1] == c'\\' or may_start_escape(data, size, start + after, text[after])
    ):
        return DIFFERENT
    while before >= max(-start, 0) and data[start + before] == text[before]:
        before -= 1
    if before >= 0 and not may_end_escape(data, start + before, text[before]):
        return DIFFERENT
    return IDENTICAL if after == sought.size and before < 0 else PERHAPS_ESCAPED


cdef inline void add_sieved(Array *found, int64_t start, const SoughtText *sought) noexcept nogil:
    cdef SievedPlace place = SievedPlace(start, sought)
    append(found, &place, 1, sizeof(SievedPlace))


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
        cdef bytes text, new
        cdef int64_t index, start, end, slot, slots = 2
        cdef const SoughtText *other
        self.listed = [tuple(each) for each in sought]
        for text, start, end, *_ in self.listed:
            if not (0 <= start < end <= min(len(text), start + RS_LONGEST_WORD)):
                raise ValueError(f"a sieve needs words of 1 to {RS_LONGEST_WORD} bytes")
        while slots < 2 * len(self.listed):
            slots *= 2
        self.texts = <SoughtText *>allocate(len(self.listed), sizeof(SoughtText))
        self.by_slot = <const SoughtText **>allocate(slots, sizeof(SoughtText *))
        rs_start_sieve(&self.sieve, <uint64_t *>allocate(slots, sizeof(uint64_t)), slots)
        for _, index in sorted([(each[2] - each[1], at) for at, each in enumerate(self.listed)]):
            text, start, end, new, open_start, open_end, anywhere, fits = self.listed[index]
            slot = rs_add_word(&self.sieve, <const uint8_t *>text + start, <int>(end - start))
            other = self.by_slot[slot]
            self.texts[index] = SoughtText(
                <const uint8_t *>text, len(text), start, NULL, 0, open_start, open_end, anywhere,
                fits, other, other.count + 1 if other else 1,
            )
            if new is not None:
                self.texts[index].new, self.texts[index].new_size = <const uint8_t *>new, len(new)
            self.by_slot[slot] = self.texts + index
        rs_finish_sieve(&self.sieve)
        self.kernel = &rs_json_kernels[rs_kernel_count() - 1]

    def __dealloc__(self):
        PyMem_RawFree(self.sieve.hashes)
        PyMem_RawFree(self.texts)
        PyMem_RawFree(self.by_slot)

    def find(self, data, int64_t end, bint is_json):
        cdef HeldJson held = hold_json(data, 0, end)
        cdef Swaps swaps = Swaps.__new__(Swaps)
        cdef Array unsure = no_items()
        cdef const rs_sieve *sieve = &self.sieve
        cdef int64_t at = -1, longer = at, shorter = at
        swaps.sieve, swaps.texts = self, self.texts
        with nogil:
            while True:
                if longer == at:
                    longer = rs_find_long_word(sieve, held.data, at + 1, end, end)
                if shorter == at:
                    shorter = rs_find_short_word(sieve, self.kernel, held.data, at + 1, end, end)
                at = min(longer, shorter)
                if at >= end:
                    break
                self.check_word(held.data, end, at, &swaps.places)
            sort_out(&swaps.places, &unsure, held.data, end, is_json)
        try:
            if swaps.places.failed or unsure.failed:
                raise MemoryError
            places = [(<int64_t *>unsure.items)[at] for at in range(unsure.count)]
            return places, swaps if swaps.places.count else None
        finally:
            release(&unsure)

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
                    add_sieved(found, at - sought.word_start, sought)
                unsure = unsure or likeness == PERHAPS_ESCAPED
                sought = sought.next
        if unsure:
            add_sieved(found, at, NULL)


def line_feeds_in(data, int64_t start, int64_t end):
    cdef HeldJson held = hold_json(data, start, end)
    return count_line_feeds(held.data, start, end)
