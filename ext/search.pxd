from libc.stdint cimport int64_t, uint8_t


cdef extern from "search.h" nogil:
    ctypedef enum rs_pattern:
        RS_MARKER
        RS_MARKER_OR_IMAGE
        RS_FENCE
        RS_NEWLINE
        RS_NEWLINE_OR_BACKTICK

    ctypedef enum rs_marker:
        RS_IN_ANY_LINE

    ctypedef struct rs_walk:
        const uint8_t *data
        int64_t start
        int64_t end
        int images
        int tools
        int64_t position
        int64_t line_start
        int64_t line_feeds

    ctypedef struct rs_kernel:
        const char *name
        int64_t (*find)(rs_pattern, const char *, int, int64_t, int64_t) noexcept nogil
        int64_t (*line_start)(const char *, int, int64_t, int64_t) noexcept nogil
        rs_marker (*next_marker)(rs_walk *) noexcept nogil
        int (*names_assistant)(const uint8_t *, int64_t, int64_t) noexcept nogil

    const rs_kernel rs_kernels[]
    int rs_kernel_count()
