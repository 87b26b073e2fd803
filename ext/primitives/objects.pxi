# The boundary with Python: viewing the caller's text, and building strings and result objects.
# `_core/primitives/objects.py` is the twin.

from cpython.buffer cimport (
    PyBUF_FULL_RO, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_CheckBuffer,
    PyObject_GetBuffer,
)
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.ref cimport Py_DECREF, Py_INCREF

from types import MemberDescriptorType

from richscan._grammar import limits
from richscan._model import results


cdef extern from "primitives/objects.h":
    Py_ssize_t rs_slot_offset(object)
    int rs_make_ready(object) except -1
    bint PyUnicode_IS_ASCII(object)
    int PyUnicode_KIND(object)
    void *PyUnicode_DATA(object)
    Py_ssize_t PyUnicode_GET_LENGTH(object)
    uint32_t PyUnicode_MAX_CHAR_VALUE(object)
    void PyUnicode_WRITE(int, void *, Py_ssize_t, uint32_t)
    str PyUnicode_New(Py_ssize_t, uint32_t)
    str PyUnicode_FromKindAndData(int, const void *, Py_ssize_t)
    str PyUnicode_DecodeUTF8(const char *, Py_ssize_t, const char *)
    bint rs_take_over(PyTypeObject *, list)
    object rs_copy_result(object)
    list only_segment "rs_list_of_one"(object)
    void rs_keep_for_good(object)
    void rs_count_lazily(object)
    void PyObject_GC_UnTrack(void *)

    ctypedef object (*rs_call)(PyObject *, PyObject **, size_t, PyObject *)
    rs_call rs_swap_call(object, rs_call)
    object rs_lend_two(object (*)(object, object), PyObject **)
    Py_ssize_t PyVectorcall_NARGS(size_t)


cdef enum:
    SHORT_STRING = 256


cdef int64_t LONG_SCAN = limits.LONG_SCAN


cdef struct View:
    Text text[1]
    # Its item size is 0 unless a buffer has to be released.
    Py_buffer buffer


cdef struct Guard:
    bint busy


cdef inline Guard *new_Guard(Guard *room) noexcept:
    room.busy = False
    return room


cdef inline int enter(Guard *guard) except -1:
    """Python code and long scans let go of the GIL or the critical section, so others get in."""
    if guard.busy:
        raise RuntimeError("the stream is in use by another thread")
    guard.busy = True
    return 0


cdef inline void leave(Guard *guard) noexcept:
    guard.busy = False


cdef inline bint is_entered(const Guard *guard) noexcept:
    return guard.busy


cdef inline View *view_of(View *room, object data) except NULL:
    room.buffer.itemsize = 0
    if isinstance(data, str):
        rs_make_ready(data)
        room.text[0] = Text(
            <const char *>PyUnicode_DATA(data), PyUnicode_GET_LENGTH(data), PyUnicode_KIND(data),
            PyUnicode_IS_ASCII(data), True, True, False,
        )
    elif type(data) is bytes:
        room.text[0] = utf8_text(PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data))
    else:
        view_buffer(data, &room.buffer)
        room.text[0] = utf8_text(room.buffer.buf, room.buffer.len)
    return room


cdef int view_buffer(object data, Py_buffer *view) except -1:
    if not PyObject_CheckBuffer(data):
        raise TypeError(f"expected str or a bytes-like object, not {type(data).__name__}")
    PyObject_GetBuffer(data, view, PyBUF_FULL_RO)
    if view.itemsize != 1 or not PyBuffer_IsContiguous(view, c'C'):
        PyBuffer_Release(view)
        raise TypeError("expected a contiguous buffer of single bytes")
    return 0


cdef inline void release_view(View *view) noexcept:
    if view.buffer.itemsize:
        PyBuffer_Release(&view.buffer)


cdef inline int64_t caller_length(const Text *text, int64_t start, int64_t end) noexcept nogil:
    return count_in_utf8(text.data + start, end - start) if text.encoded else end - start


cdef inline str substring(const Text *text, int64_t start, int64_t end):
    if not text.utf8:
        return PyUnicode_FromKindAndData(text.width, text.data + start * text.width, end - start)
    cdef str string
    # The decoder takes a short, unaligned text byte by byte.
    if 1 < end - start <= SHORT_STRING and is_ascii(text.data + start, end - start):
        string = PyUnicode_New(end - start, 0x7F)
        memcpy(PyUnicode_DATA(string), text.data + start, end - start)
        return string
    if text.from_str:
        return PyUnicode_DecodeUTF8(text.data + start, end - start, b"surrogatepass")
    return PyUnicode_DecodeUTF8(text.data + start, end - start, b"replace")


cdef inline bint is_ascii(const char *data, int64_t count) noexcept nogil:
    cdef uint64_t word, bits = 0
    cdef int64_t position = 0
    while position + 8 <= count:
        memcpy(&word, data + position, 8)
        bits, position = bits | word, position + 8
    while position < count:
        bits, position = bits | <uint8_t>data[position], position + 1
    return not bits & 0x8080808080808080ULL


cdef inline str respaced(str string, bint adds_first, bint drops_last):
    """What is dropped is ASCII, so the string's width stays right."""
    cdef int width = PyUnicode_KIND(string)
    cdef int64_t count = PyUnicode_GET_LENGTH(string) - drops_last
    cdef str result = PyUnicode_New(adds_first + count, PyUnicode_MAX_CHAR_VALUE(string))
    cdef char *data = <char *>PyUnicode_DATA(result)
    PyUnicode_WRITE(width, data, 0, c' ')
    memcpy(data + adds_first * width, PyUnicode_DATA(string), count * width)
    return result


cdef inline PyObject **slot_at(object result, Py_ssize_t offset) noexcept:
    return <PyObject **>(<char *><void *>result + offset)


cdef inline void fill(object result, Py_ssize_t offset, object value) noexcept:
    Py_INCREF(value)
    slot_at(result, offset)[0] = <PyObject *>value


cdef inline void refill(object result, Py_ssize_t offset, object value) noexcept:
    Py_DECREF(<object>slot_at(result, offset)[0])
    fill(result, offset, value)


cdef object sped_up(type cls):
    """A result's class, which from now on is built and freed without Python's help."""
    slots = [getattr(cls, name) for name in cls.__dataclass_fields__]
    has_only_slots = cls.__basicsize__ == sizeof(PyObject) + len(slots) * sizeof(PyObject *) \
        and all([type(slot) is MemberDescriptorType for slot in slots])
    if not has_only_slots or hasattr(cls, "__post_init__") \
            or not rs_take_over(<PyTypeObject *>cls, slots):
        raise TypeError(f"{cls.__name__} is more than its fields")
    return cls


sped_up(results.Reply)
sped_up(results.Directive)
sped_up(results.Hidden)
sped_up(results.Attachment)
sped_up(results.Canvas)
sped_up(results.Rejection)

cdef object EMPTY_REPLY = results.Reply("")
cdef Py_ssize_t TEXT_SLOT = rs_slot_offset(results.Reply.text)
cdef Py_ssize_t SEGMENTS_SLOT = rs_slot_offset(results.Reply.segments)
cdef Py_ssize_t VOICE_SLOT = rs_slot_offset(results.Reply.audio_as_voice)
cdef Py_ssize_t CURRENT_SLOT = rs_slot_offset(results.Reply.reply_to_current)
cdef Py_ssize_t TARGET_SLOT = rs_slot_offset(results.Reply.reply_to_id)


cdef inline object short_reply(str text, bint voice, bint current, object to):
    cdef tuple segments
    reply = rs_copy_result(EMPTY_REPLY)
    if text:
        segments = (text,)
        # The collector need not look at it, as it would find out for itself.
        PyObject_GC_UnTrack(<void *>segments)
        refill(reply, TEXT_SLOT, text)
        refill(reply, SEGMENTS_SLOT, segments)
    if voice or current or to is not None:
        refill(reply, VOICE_SLOT, voice)
        refill(reply, CURRENT_SLOT, current)
        refill(reply, TARGET_SLOT, to)
    return reply
