/* What the extension needs of CPython's objects and Cython has no words for. */
#ifndef RICHSCAN_OBJECTS_H
#define RICHSCAN_OBJECTS_H

#include <Python.h>
#include <structmember.h>

#define rs_slot_offset(descriptor) (((PyMemberDescrObject *)(descriptor))->d_member->offset)
#if PY_VERSION_HEX >= 0x030C0000
#define rs_make_ready(string) 0
#else
#define rs_make_ready(string) PyUnicode_READY(string)
#endif

/* For a class that has nothing but its slots. The general way to free an instance looks for
 * finalizers, weak references and a dict, and takes an eighth of an ordinary `parse`. */
static void rs_free_result(PyObject *result) {
    PyTypeObject *type = Py_TYPE(result), *base = type;
    while (base->tp_dealloc != rs_free_result) base = base->tp_base;
    PyObject **slot = (PyObject **)(result + 1), **end = (PyObject **)((char *)result + base->tp_basicsize);
    PyObject_GC_UnTrack(result);
    for (; slot < end; slot++) Py_XDECREF(*slot);
    type->tp_free(result);
    Py_DECREF(type);
}

/* A result is immutable and holds nothing that could lead back to it, so the collector skips it. */
static inline PyObject *rs_blank_result(PyTypeObject *type) { return PyObject_GC_New(PyObject, type); }

/* Quicker than to pass every field, where most have their default. */
static inline PyObject *rs_copy_result(PyObject *result) {
    PyObject *copy = rs_blank_result(Py_TYPE(result));
    PyObject **from = (PyObject **)(result + 1), **end = (PyObject **)((char *)result + Py_TYPE(result)->tp_basicsize);
    if (!copy) return NULL;
    for (PyObject **to = (PyObject **)(copy + 1); from < end; from++) *to++ = Py_NewRef(*from);
    return copy;
}

/* To make and free a list takes an eighth of a stream's chunk. So, as `zip` does with its tuple, this
 * uses the last list again if nobody else has it any more. Only the GIL makes that count reliable. */
static inline PyObject *rs_list_of_one(PyObject *string) {
#ifndef Py_GIL_DISABLED
    static PyObject *last;
    if (last && Py_REFCNT(last) == 1 && PyList_GET_SIZE(last) == 1 && PyUnicode_CheckExact(PyList_GET_ITEM(last, 0))) {
        Py_DECREF(PyList_GET_ITEM(last, 0));
        PyList_SET_ITEM(last, 0, Py_NewRef(string));
        return Py_NewRef(last);
    }
#endif
    PyObject *list = PyList_New(1);
    if (list) PyList_SET_ITEM(list, 0, Py_NewRef(string));
#ifndef Py_GIL_DISABLED
    Py_XSETREF(last, Py_XNewRef(list));
#endif
    return list;
}

#define RS_MOST_RESULTS 8
#define RS_MOST_FIELDS 32

/* Where each field lies, in the order of the constructor's arguments. */
static struct {
    PyTypeObject *type;
    Py_ssize_t count, offsets[RS_MOST_FIELDS];
} rs_layouts[RS_MOST_RESULTS];

static PyObject *rs_construct_slowly(PyObject *type, PyObject *const *values, Py_ssize_t count, PyObject *names) {
    PyObject *made = NULL, *arguments = PyTuple_New(count), *keywords = PyDict_New();
    int failed = !arguments || !keywords;
    for (Py_ssize_t index = 0; !failed && index < count; index++) PyTuple_SET_ITEM(arguments, index, Py_NewRef(values[index]));
    for (Py_ssize_t index = 0; !failed && names && index < PyTuple_GET_SIZE(names); index++)
        failed = PyDict_SetItem(keywords, PyTuple_GET_ITEM(names, index), values[count + index]);
    if (!failed) made = PyType_Type.tp_call(type, arguments, keywords);
    Py_XDECREF(arguments);
    Py_XDECREF(keywords);
    return made;
}

/* A frozen dataclass's own constructor takes longer than a whole `parse`. A call that gives every
 * field by position only has to store them. */
static PyObject *rs_construct(PyObject *type, PyObject *const *values, size_t flags, PyObject *names) {
    Py_ssize_t count = PyVectorcall_NARGS(flags), kind = 0;
    while (rs_layouts[kind].type != (PyTypeObject *)type) kind++;
    if (names || count != rs_layouts[kind].count) return rs_construct_slowly(type, values, count, names);
    PyObject *made = rs_blank_result((PyTypeObject *)type);
    for (Py_ssize_t index = 0; made && index < count; index++)
        *(PyObject **)((char *)made + rs_layouts[kind].offsets[index]) = Py_NewRef(values[index]);
    return made;
}

/* `slots` is a list of the descriptors of all its fields. False if there is no room. */
static int rs_take_over(PyTypeObject *type, PyObject *slots) {
    Py_ssize_t kind = 0, count = PyList_GET_SIZE(slots);
    while (kind < RS_MOST_RESULTS && rs_layouts[kind].type) kind++;
    if (kind == RS_MOST_RESULTS || count > RS_MOST_FIELDS) return 0;
    rs_layouts[kind].type = (PyTypeObject *)Py_NewRef((PyObject *)type);
    rs_layouts[kind].count = count;
    for (Py_ssize_t index = 0; index < count; index++) rs_layouts[kind].offsets[index] = rs_slot_offset(PyList_GET_ITEM(slots, index));
    type->tp_dealloc = rs_free_result;
    type->tp_vectorcall = rs_construct;
    return 1;
}

typedef PyObject *(*rs_call)(PyObject *, PyObject **, size_t, PyObject *);

#define rs_lend_two(function, arguments) function((arguments)[0], (arguments)[1])

/* Gives a function another vectorcall entry, and returns the one that it had. */
static inline rs_call rs_swap_call(PyObject *function, rs_call call) {
    Py_ssize_t offset = Py_TYPE(function)->tp_vectorcall_offset;
    if (!offset) return NULL;
    rs_call *entry = (rs_call *)((char *)function + offset), earlier = *entry;
    if (earlier) *entry = call;
    return earlier;
}

/* Without the GIL, threads that count references to one object take turns at its cache line. */
#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
/* Nobody counts references to it any more. No other thread may know the object yet. */
#define rs_keep_for_good(object) Py_SET_REFCNT(object, (Py_ssize_t)UINT32_MAX + 1)
/* The interpreter stops counting its own references, and the collector frees the object. */
#define rs_count_lazily(object) ((void)PyUnstable_Object_EnableDeferredRefcount(object))
#else
#define rs_keep_for_good(object) ((void)(object))
#define rs_count_lazily(object) ((void)(object))
#endif

#endif
