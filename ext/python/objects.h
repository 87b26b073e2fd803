/* What the extension needs of CPython's objects and Cython has no words for. */
#ifndef RICHSCAN_OBJECTS_H
#define RICHSCAN_OBJECTS_H

#include <Python.h>
#include <structmember.h>

#define rs_slot_offset(descriptor) (((PyMemberDescrObject *)(descriptor))->d_member->offset)
#define rs_new_untracked(cls) PyObject_GC_New(PyObject, cls)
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

#define rs_free_quickly(cls) ((cls)->tp_dealloc = rs_free_result)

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
