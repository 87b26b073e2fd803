# A search for many words in raw JSON. The twin's `Sieve` has the documentation.

cdef extern from "archive/sieve.h" nogil:
    enum:
        RS_LONGEST_WORD

    ctypedef struct rs_sieve:
        uint64_t *hashes

    void rs_start_sieve(rs_sieve *, int, uint64_t *, uint64_t)
    void rs_add_word(rs_sieve *, const uint8_t *, int)
    int64_t rs_find_word(const rs_sieve *, const uint8_t *, int64_t, int64_t, int64_t)
    int64_t rs_find_ascii_escape(const uint8_t *, int64_t, int64_t, int64_t)


@cython.final
cdef class Sieve:
    cdef rs_sieve sieve

    def __cinit__(self, words):
        cdef bytes word
        cdef list listed = list(words)
        if not listed or not all([0 < len(word) <= RS_LONGEST_WORD for word in listed]):
            raise ValueError(f"a sieve needs words of 1 to {RS_LONGEST_WORD} bytes")
        cdef uint64_t slots = 2
        while slots < 2 * <uint64_t>len(listed):
            slots *= 2
        cdef uint64_t *hashes = <uint64_t *>PyMem_RawCalloc(slots, sizeof(uint64_t))
        if hashes == NULL:
            raise MemoryError
        rs_start_sieve(&self.sieve, min(map(len, listed)), hashes, slots)
        for word in listed:
            rs_add_word(&self.sieve, word, len(word))

    def __dealloc__(self):
        PyMem_RawFree(self.sieve.hashes)

    def places(self, data, int64_t start, int64_t stop):
        cdef HeldJson held = hold_json(data, start, stop)
        cdef Array found = no_items()
        cdef int64_t size = held.view.len, word, escape, at, index
        with nogil:
            word = rs_find_word(&self.sieve, held.data, start, stop, size)
            escape = rs_find_ascii_escape(held.data, start, stop, size)
            while min(word, escape) < stop:
                at = min(word, escape)
                append(&found, &at, 1, sizeof(int64_t))
                if word == at:
                    word = rs_find_word(&self.sieve, held.data, at + 1, stop, size)
                if escape == at:
                    escape = rs_find_ascii_escape(held.data, at + 1, stop, size)
        try:
            if found.failed:
                raise MemoryError
            return [(<int64_t *>found.items)[index] for index in range(found.count)]
        finally:
            release(&found)
