# The C of this folder, as Cython sees it.

from cpython.buffer cimport PyBUF_SIMPLE
from libc.stdlib cimport free
from libc.string cimport memchr, memcmp

cdef extern from "archive/kernels.h" nogil:
    enum:
        RS_KEY_SLOTS
        RS_WORD
        RS_ESCAPED_WORD

    ctypedef enum rs_type:
        RS_MISSING
        RS_NUMBER
        RS_STRING
        RS_LIST
        RS_OBJECT

    ctypedef enum rs_error:
        RS_FINE
        RS_OPEN_STRING
        RS_EXTRA_DATA
        RS_TOO_DEEP
        RS_NO_MEMORY

    ctypedef struct rs_needle:
        const uint8_t *word
        const uint8_t *key
        const uint8_t *then
        int word_length
        int key_length
        int then_length
        int anchor
        int bucket
        int is_marker
        int capital

    ctypedef struct rs_filter:
        pass

    ctypedef struct rs_node:
        uint32_t start
        uint32_t end
        uint32_t next
        uint16_t key
        uint8_t type
        uint8_t plain

    ctypedef struct rs_key:
        const uint8_t *name
        int length

    ctypedef struct rs_walker:
        const uint8_t *data
        int64_t end
        int64_t readable
        const rs_key *keys
        rs_node *nodes
        uint32_t count
        uint32_t capacity
        rs_error error
        int64_t error_at

    ctypedef struct rs_tracer:
        const uint8_t *start
        const uint8_t *end
        const uint8_t *at
        int64_t passed

    ctypedef struct rs_json_kernel:
        const char *name
        int64_t (*find_needle)(
            const rs_filter *, const uint8_t *, int64_t, int64_t, int, int64_t *
        ) noexcept nogil
        int64_t (*walk)(rs_walker *, int64_t) noexcept nogil

    const rs_json_kernel rs_json_kernels[]
    void rs_build_filter(rs_filter *, rs_needle *, int)
    int rs_key_slot(const rs_key *, const uint8_t *, int64_t)
    int rs_spells(const uint8_t *, const uint8_t *, int)
    int64_t rs_unescape(const uint8_t *, int64_t, uint8_t *)
    int64_t rs_trace(rs_tracer *, int64_t)
    int64_t rs_skip_space(const uint8_t *, int64_t, int64_t)
    int64_t rs_skip_digits(const uint8_t *, int64_t, int64_t)
    int64_t rs_value_end(const uint8_t *, int64_t, int64_t)


@cython.final
cdef class HeldJson:
    """Keeps a buffer in place while it is read."""

    cdef Py_buffer view
    cdef const uint8_t *data

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef HeldJson hold_json(data, int64_t start, int64_t end):
    cdef HeldJson held = HeldJson.__new__(HeldJson)
    PyObject_GetBuffer(data, &held.view, PyBUF_SIMPLE)
    if not 0 <= start <= end <= held.view.len:
        raise ValueError("the range is outside the buffer")
    held.data = <const uint8_t *>held.view.buf
    return held


cdef inline rs_tracer tracer_of(const uint8_t *data, int64_t start, int64_t end) noexcept nogil:
    return rs_tracer(data + start, data + end, data + start, 0)


cdef inline int64_t find_byte(
    const uint8_t *data, int byte, int64_t start, int64_t end
) noexcept nogil:
    """Its first place in [start, end), or `end`."""
    cdef const uint8_t *place = <const uint8_t *>memchr(data + start, byte, end - start)
    return place - data if place else end


def value_end(data, int64_t start, int64_t end):
    cdef HeldJson held = hold_json(data, start, end)
    return rs_value_end(held.data, start, end)
