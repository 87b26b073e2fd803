# A text that grows at its end. `_core/primitives/store.py` is the twin.
#
# A store for a whole text keeps that text's own units. For as long as it holds one stretch of that
# text, it is a mere view and copies nothing.

cdef enum:
    # Room for this much from the start saves most replies from growing their store.
    USUAL_REPLY = 128
    # The others grow it once. A stream forgets its input before it outgrows this.
    LONG_REPLY = 768
    # When a view ends, this many more units get room at once.
    ROOM_AHEAD = 16 * 1024


cdef struct Store:
    Text text[1]
    Array units
    # The text that it is a view of, or NULL.
    const Text *viewed


ctypedef fused Unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline Store *new_Store(Store *room) noexcept nogil:
    memset(room, 0, sizeof(Store))
    return room


cdef inline void open_store(Store *store, bint from_str) noexcept nogil:
    store.text[0] = Text(NULL, 0, 1, True, False, from_str, from_str)


cdef inline void open_store_for(Store *store, const Text *whole) noexcept nogil:
    store.text[0], store.viewed = whole[0], whole
    store.text.end = 0


cdef inline void release_store(Store *store) noexcept nogil:
    if store.viewed == NULL:
        release(&store.units)
    store.text.end = 0


cdef inline void show_units(Store *store) noexcept nogil:
    store.text.data, store.text.end = store.units.items, store.units.count


cdef inline int64_t size_of(const Store *store) noexcept nogil:
    return store.units.count


cdef inline bint is_broken(const Store *store) noexcept nogil:
    return store.units.failed


cdef void end_view(Store *store, int64_t room) noexcept nogil:
    cdef Array view = store.units
    store.units, store.viewed = no_items(), NULL
    if grow(&store.units, view.count + min(room, ROOM_AHEAD), store.text.width):
        append(&store.units, view.items, view.count, store.text.width)


cdef inline void write(Store *store, const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef char *stretch = <char *>text.data + start * text.width
    if store.viewed != NULL:
        if not store.units.count:
            store.units.items = stretch
        if store.units.items + store.units.count * text.width == stretch:
            store.units.count += end - start
            show_units(store)
            return
        end_view(store, text.end - start)
    append(&store.units, stretch, end - start, text.width)
    show_units(store)


cdef void write_character(Store *store, uint32_t wide) noexcept nogil:
    cdef uint8_t narrow = wide
    cdef uint16_t medium = wide
    cdef const void *written = <const void *>&narrow if store.text.width == 1 \
        else <const void *>&medium if store.text.width == 2 else <const void *>&wide
    if store.viewed != NULL:
        end_view(store, 1)
    append(&store.units, written, 1, store.text.width)
    show_units(store)


cdef inline uint8_t *encode(const Unit *units, int64_t count, uint8_t *output) noexcept nogil:
    """Lone surrogates take three bytes, like their neighbours."""
    cdef int64_t position
    cdef uint32_t character
    for position in range(count):
        character = units[position]
        if character < 0x80:
            output[0] = character
            output += 1
            continue
        if character < 0x800:
            output[0] = 0xC0 | character >> 6
            output += 2
        elif character < 0x10000:
            output[0], output[1] = 0xE0 | character >> 12, 0x80 | character >> 6 & 0x3F
            output += 3
        else:
            output[0], output[1] = 0xF0 | character >> 18, 0x80 | character >> 12 & 0x3F
            output[2] = 0x80 | character >> 6 & 0x3F
            output += 4
        (output - 1)[0] = 0x80 | character & 0x3F
    return output


cdef inline void write_as_utf8(Store *store, const Text *chunk) noexcept nogil:
    cdef Array *units = &store.units
    cdef int64_t room = units.count + chunk.end * (1 if chunk.utf8 else min(chunk.width + 1, 4))
    cdef int64_t least = LONG_REPLY if units.count else USUAL_REPLY
    if not chunk.end or (room > units.capacity and not grow(units, max(room, least), 1)):
        return
    cdef uint8_t *output = <uint8_t *>units.items + units.count
    if chunk.utf8:
        output = <uint8_t *>memcpy(output, chunk.data, chunk.end) + chunk.end
    elif chunk.width == 1:
        output = encode(<const uint8_t *>chunk.data, chunk.end, output)
    elif chunk.width == 2:
        output = encode(<const uint16_t *>chunk.data, chunk.end, output)
    else:
        output = encode(<const uint32_t *>chunk.data, chunk.end, output)
    units.count = output - <uint8_t *>units.items
    show_units(store)


cdef inline void shorten(Store *store, int64_t size) noexcept nogil:
    store.units.count = store.text.end = size


cdef inline void drop_start(Store *store, int64_t count) noexcept nogil:
    if store.viewed != NULL and count:
        store.units.items += count * store.text.width
        store.units.count -= count
    else:
        drop_front(&store.units, count, store.text.width)
    show_units(store)


cdef inline void shrink(Store *store) noexcept nogil:
    if store.units.capacity > 4 * store.units.count + 2 * LONG_REPLY:
        grow(&store.units, store.units.count, 1)
        show_units(store)


cdef inline str stored_string(const Store *store, int64_t start, int64_t end):
    """Most of a `str` is as wide as all of it, unless a wide character is left out."""
    cdef const Text *whole = store.viewed
    cdef int64_t first, count = end - start
    if whole == NULL or whole.utf8 or 2 * count <= whole.end:
        return substring(store.text, start, end)
    first = (store.units.items - whole.data) // whole.width + start
    if utf8_size(whole, 0, first) + utf8_size(whole, first + count, whole.end) + count > whole.end:
        return substring(store.text, start, end)
    cdef uint32_t widest = 0xFF if whole.width == 1 else 0xFFFF if whole.width == 2 else 0x10FFFF
    cdef str string = PyUnicode_New(count, widest)
    memcpy(PyUnicode_DATA(string), whole.data + first * whole.width, count * whole.width)
    return string
