# The C types with which `deltas.py` is compiled, as the module `native_deltas`.

cimport cython

cdef object core, Hidden, ANTHROPIC_DELTA, RESPONSES_DELTA, MOST_PLACES, _KEYS, _NOWHERE
cdef tuple _BESIDE_TEXT, _APIS, _PATHS
cdef int _IN_CHAT, _IN_ANTHROPIC, _IN_RESPONSES


cdef class DeltaReader:
    cdef int api, place

    @cython.final
    cdef str _plain_text(self, dict event)

    @cython.final
    @cython.locals(choice=dict, delta=dict)
    cdef str _text_of_choice(self, holder)

    @cython.final
    cdef str _found(self, text, int api, place)


@cython.final
cdef class EventState(DeltaReader):
    cdef public int choice
    cdef public object finish_reason
    cdef public bint in_commentary

    cdef str text_to_feed(self, event)


@cython.locals(state=EventState)
cdef _read_event(stream, event)


cdef class TextLane:
    cdef public object read
    cdef readonly list pieces
    cdef public bint keeps_reasoning, has_released
    cdef public Py_ssize_t delta_count

    @cython.final
    @cython.locals(text=str)
    cdef str text_to_send(self, list segments)


cdef class DeltaFilter(DeltaReader):
    cdef public object _api
    cdef readonly dict _lanes
    cdef object _sample, _text_of, _event_with
    cdef public TextLane _sampled_lane
    cdef public bint _is_between_events

    @cython.final
    @cython.locals(lane=TextLane)
    cdef list _feed_dict(self, dict event)

    @cython.locals(sent=bytes)
    cpdef Py_ssize_t _pass_all_plain(self, bytes data, Py_ssize_t start, list output) except -1

    @cython.final
    @cython.locals(lane=TextLane, text=str)
    cdef bytes _pass_plain(self, bytes data, Py_ssize_t start)


cdef dict _fields_of(holder)


cdef dict _with_text(dict event, int api, str text)


@cython.locals(changed=dict)
cdef dict _with(holder, str key, value)
