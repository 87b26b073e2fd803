from libc.stdint cimport int64_t, uint8_t, uint64_t


cdef extern from "simd/search.h" nogil:
    ctypedef enum rs_pattern:
        RS_FENCE
        RS_NEWLINE
        RS_NEWLINE_OR_BACKTICK

    ctypedef struct rs_triggers:
        pass

    ctypedef struct rs_kernel:
        const char *name
        int64_t (*find)(rs_pattern, const char *, int, int64_t, int64_t) noexcept nogil
        int64_t (*find_trigger)(
            const rs_triggers *, const char *, int, int64_t, int64_t
        ) noexcept nogil
        int64_t (*line_start)(const char *, int, int64_t, int64_t) noexcept nogil

    const rs_kernel rs_kernels[]
    int rs_kernel_count()
    int rs_lowest_bit(uint64_t)
    void rs_accept(rs_triggers *, int, int, int, uint8_t)
    void rs_end_trigger(rs_triggers *, int, int, int)
