# Raw JSON, undecoded: which lines could give a record, and where a value stands.

from cpython.buffer cimport PyBUF_SIMPLE
from libc.string cimport memcmp

from search cimport RS_IN_ANY_LINE, rs_marker, rs_walk

cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size) except NULL

cdef struct PickedLine:
    int64_t line_feeds
    int64_t start
    int64_t end


cdef class RawJson:
    """Holds a buffer in place while it is read."""

    cdef Py_buffer view

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef RawJson raw_json(data, int64_t start, int64_t end):
    cdef RawJson raw = RawJson.__new__(RawJson)
    PyObject_GetBuffer(data, &raw.view, PyBUF_SIMPLE)
    if start < 0 or end > raw.view.len:
        raise ValueError("the range is outside the buffer")
    return raw


def candidate_lines(data, int64_t start, int64_t end, bint images, bint tools):
    cdef RawJson raw = raw_json(data, start, end)
    cdef rs_walk walk = rs_walk(
        <const uint8_t *>raw.view.buf, start, end, images, tools, start, start, 0
    )
    cdef Array picked = Array(NULL, 0, 0, False)
    cdef PickedLine *lines
    cdef int64_t index
    try:
        with nogil:
            pick_lines(&walk, &picked)
        if picked.failed:
            raise MemoryError
        lines = <PickedLine *>picked.items
        return [
            (lines[index].line_feeds, lines[index].start, lines[index].end)
            for index in range(picked.count)
        ], walk.line_feeds
    finally:
        release(&picked)


cdef void pick_lines(rs_walk *walk, Array *picked) noexcept nogil:
    cdef const rs_kernel *search = active_kernel
    cdef PickedLine line = PickedLine(0, -1, 0)
    cdef const uint8_t *newline
    cdef bint counts = False
    cdef rs_marker marker = search.next_marker(walk)
    while marker:
        # A line is measured and asked for its role once, however many markers it has.
        if line.start != walk.line_start:
            newline = <const uint8_t *>memchr(
                walk.data + walk.position, c"\n", walk.end - walk.position
            )
            line.line_feeds, line.start = walk.line_feeds, walk.line_start
            line.end = newline - walk.data if newline else walk.end
            counts = walk.tools or search.names_assistant(walk.data, line.start, line.end)
        if counts or marker == RS_IN_ANY_LINE:
            append(picked, &line, 1, sizeof(PickedLine))
            walk.position = line.end
        marker = search.next_marker(walk)


def value_end(data, int64_t start, int64_t end):
    cdef RawJson raw = raw_json(data, start, end)
    return json_value_end(<const uint8_t *>raw.view.buf, start, end)


def value_start(data, tuple path):
    cdef RawJson raw = raw_json(data, 0, 0)
    cdef const uint8_t *json = <const uint8_t *>raw.view.buf
    cdef int64_t start = json_skip_gap(json, 0, raw.view.len)
    for step in path:
        if isinstance(step, str):
            start = json_member(json, start, raw.view.len, step)
        else:
            start = json_item(json, start, raw.view.len, step)
        if start < 0:
            break
    return start


cdef int64_t json_member(const uint8_t *json, int64_t start, int64_t end, str key) except -2:
    """Of equal keys the last counts, as it does for the decoder."""
    cdef Py_ssize_t length
    cdef const char *wanted = PyUnicode_AsUTF8AndSize(key, &length)
    cdef int64_t found = -1, stop
    cdef bint matches
    start = json_skip_gap(json, start + 1, end)
    while (stop := json_value_end(json, start, end)) >= 0:
        if memchr(json + start, c"\\", stop - start):
            from json import loads
            matches = loads(json[start:stop].decode("utf-8", "replace")) == key
        else:
            matches = stop - start == length + 2 and memcmp(json + start + 1, wanted, length) == 0
        start = json_skip_gap(json, stop, end)
        if matches:
            found = start
        stop = json_value_end(json, start, end)
        if stop < 0:
            break
        start = json_skip_gap(json, stop, end)
    return found


cdef int64_t json_item(const uint8_t *json, int64_t start, int64_t end, int64_t index) noexcept:
    cdef int64_t stop
    start = json_skip_gap(json, start + 1, end)
    while (stop := json_value_end(json, start, end)) >= 0:
        if index == 0:
            return start
        start, index = json_skip_gap(json, stop, end), index - 1
    return -1


cdef int64_t json_value_end(const uint8_t *json, int64_t start, int64_t end) noexcept nogil:
    cdef int64_t depth = 0, position = start
    cdef uint8_t byte
    if start >= end:
        return -1
    if json[start] == c'"':
        return json_string_end(json, start, end)
    if json[start] not in b"[{":
        while position < end and json[position] not in b",:]} \t\r\n":
            position += 1
        return position if position > start else -1
    while 0 <= position < end:
        byte = json[position]
        position = json_string_end(json, position, end) if byte == c'"' else position + 1
        if byte in b"[{":
            depth += 1
        elif byte in b"]}":
            depth -= 1
            if depth == 0:
                return position
    return -1


cdef inline int64_t json_string_end(const uint8_t *json, int64_t start, int64_t end) noexcept nogil:
    cdef const uint8_t *quote = json + start
    cdef const uint8_t *before
    while True:
        quote = <const uint8_t *>memchr(quote + 1, c'"', json + end - quote - 1)
        if quote == NULL:
            return -1
        before = quote - 1
        while before[0] == c"\\":
            before -= 1
        if (quote - before) % 2:
            return quote + 1 - json


cdef inline int64_t json_skip_gap(const uint8_t *json, int64_t start, int64_t end) noexcept nogil:
    while start < end and json[start] in b",: \t\r\n":
        start += 1
    return start
