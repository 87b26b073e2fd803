# A search for many words in raw JSON. The twin's `Sieve` has the documentation.

cdef extern from "archive/sieve.h" nogil:
    enum:
        RS_LONGEST_WORD

    ctypedef struct rs_sieve:
        uint64_t *hashes

    void rs_start_sieve(rs_sieve *, uint64_t *, uint64_t)
    void rs_add_word(rs_sieve *, const uint8_t *, int)
    void rs_finish_sieve(rs_sieve *)
    int64_t rs_find_long_word(const rs_sieve *, const uint8_t *, int64_t, int64_t, int64_t)
    int64_t rs_find_short_word(const rs_sieve *, const rs_json_kernel *, const uint8_t *, int64_t,
                               int64_t, int64_t)


@cython.final
cdef class Sieve:
    cdef rs_sieve sieve
    cdef const rs_json_kernel *kernel

    def __cinit__(self, words):
        cdef bytes word
        cdef list listed = sorted(words, key=len)
        if not listed or not all([0 < len(word) <= RS_LONGEST_WORD for word in listed]):
            raise ValueError(f"a sieve needs words of 1 to {RS_LONGEST_WORD} bytes")
        cdef uint64_t slots = 2
        while slots < 2 * <uint64_t>len(listed):
            slots *= 2
        cdef uint64_t *hashes = <uint64_t *>PyMem_RawCalloc(slots, sizeof(uint64_t))
        if hashes == NULL:
            raise MemoryError
        rs_start_sieve(&self.sieve, hashes, slots)
        for word in listed:
            rs_add_word(&self.sieve, word, len(word))
        rs_finish_sieve(&self.sieve)
        self.kernel = &rs_json_kernels[rs_kernel_count() - 1]

    def __dealloc__(self):
        PyMem_RawFree(self.sieve.hashes)

    def places(self, data, int64_t start, int64_t stop):
        cdef HeldJson held = hold_json(data, start, stop)
        cdef Array found = no_items()
        cdef const rs_sieve *sieve = &self.sieve
        cdef int64_t size = held.view.len, at = start - 1, longer = at, shorter = at, index
        with nogil:
            while True:
                if longer == at:
                    longer = rs_find_long_word(sieve, held.data, at + 1, stop, size)
                if shorter == at:
                    shorter = rs_find_short_word(sieve, self.kernel, held.data, at + 1, stop, size)
                at = min(longer, shorter)
                if at >= stop:
                    break
                append(&found, &at, 1, sizeof(int64_t))
        try:
            if found.failed:
                raise MemoryError
            return [(<int64_t *>found.items)[index] for index in range(found.count)]
        finally:
            release(&found)
