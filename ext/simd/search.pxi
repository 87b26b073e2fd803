from libc.stdint cimport int64_t, uint8_t


cdef extern from "simd/search.h" nogil:
    ctypedef enum rs_pattern:
        RS_MARKER
        RS_MARKER_OR_IMAGE
        RS_FENCE
        RS_NEWLINE
        RS_NEWLINE_OR_BACKTICK

    ctypedef struct rs_pairs:
        int count
        uint8_t is_first[128]

    ctypedef struct rs_kernel:
        const char *name
        int64_t (*find)(rs_pattern, const char *, int, int64_t, int64_t) noexcept nogil
        int64_t (*find_pairs)(const rs_pairs *, const char *, int, int64_t, int64_t) noexcept nogil
        int64_t (*line_start)(const char *, int, int64_t, int64_t) noexcept nogil

    const rs_kernel rs_kernels[]
    int rs_kernel_count()
    void rs_add_pair(rs_pairs *, uint8_t, uint8_t)
