# A growable array that works without the GIL. All zeros is an empty one.

cdef struct Array:
    char *items
    int64_t count
    int64_t capacity
    # Code without the GIL cannot raise, so it goes on without the item and its caller checks this.
    bint failed
    # The items lie in its user's own room, such as the stack, until they outgrow that.
    bint borrowed


cdef inline Array no_items() noexcept nogil:
    return Array(NULL, 0, 0, False, False)


cdef bint grow(Array *array, int64_t needed, size_t item_size) noexcept nogil:
    cdef int64_t capacity = max(needed + needed // 2, <int64_t>(64 // item_size))
    cdef char *items = <char *>PyMem_RawRealloc(
        NULL if array.borrowed else array.items, capacity * item_size
    )
    if items == NULL:
        array.failed = True
        return False
    if array.borrowed:
        memcpy(items, array.items, array.count * item_size)
    array.items, array.capacity, array.borrowed = items, capacity, False
    return True


cdef inline void append(
    Array *array, const void *items, int64_t count, size_t item_size
) noexcept nogil:
    cdef int64_t needed = array.count + count
    if count and (needed <= array.capacity or grow(array, needed, item_size)):
        memcpy(array.items + array.count * item_size, items, count * item_size)
        array.count = needed


cdef void insert(Array *array, int64_t index, const void *item, size_t item_size) noexcept nogil:
    append(array, item, 1, item_size)
    if not array.failed:
        memmove(
            array.items + (index + 1) * item_size, array.items + index * item_size,
            (array.count - 1 - index) * item_size,
        )
        memcpy(array.items + index * item_size, item, item_size)


cdef inline bint lacks_items(const Array *array) noexcept nogil:
    return array.failed


cdef inline void drop_front(Array *array, int64_t count, size_t item_size) noexcept nogil:
    array.count -= count
    if count and array.count:
        memmove(array.items, array.items + count * item_size, array.count * item_size)


cdef inline void release(Array *array) noexcept nogil:
    if array.items != NULL and not array.borrowed:
        PyMem_RawFree(array.items)
    array.items, array.count, array.capacity, array.borrowed = NULL, 0, 0, False


cdef void *allocate(Py_ssize_t count, size_t size) except NULL:
    cdef void *memory = PyMem_RawCalloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory
