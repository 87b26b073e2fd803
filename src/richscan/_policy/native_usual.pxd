# The C types with which `usual.py` is compiled, as the module `native_usual`.

cimport cython

cdef object Attachment, Canvas, canvas_page, judge_any_source, _NOT_KNOWN
cdef str _HTTPS, _REF, _TITLE
cdef dict _BY_ENDING
cdef Py_ssize_t MAX_LENGTH


@cython.locals(
    url=str, path_start=Py_ssize_t, path_end=Py_ssize_t, index=Py_ssize_t, ending=long, known=dict,
    is_accepted=bint,
)
cpdef judge_source(source, policy, checked=*, _alt=*)


@cython.locals(index=Py_ssize_t, end=Py_ssize_t, character=Py_UCS4)
cdef Py_ssize_t _end_of_path(str source) except -1


@cython.locals(ref_end=Py_ssize_t, title_start=Py_ssize_t, last=Py_ssize_t, has_title=bint, ref=str)
cpdef judge_embed(str attribute_text, policy, _checked=*, _alt=*)


@cython.locals(character=Py_UCS4, is_letter=bint)
cdef bint _is_a_word(str text) except -1
