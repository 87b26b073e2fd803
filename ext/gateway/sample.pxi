# Finds the text in a server-sent event without decoding the event. `twin/sample.py` explains how.
#
# The twin needs an event to be the same as the sample but for its text. Here the JSON walker also
# lets members differ that nobody looks at, such as a running number or OpenAI's random padding.

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8

from json.encoder import encode_basestring_ascii

cdef object quote_as_json = encode_basestring_ascii

cdef enum:
    # A longer event is decoded instead. That keeps the walker's notes small.
    LONGEST_SAMPLED = 65536

cdef const rs_json_kernel *sample_kernel = &rs_json_kernels[rs_kernel_count() - 1]


@cython.final
cdef class SampleKeys:
    cdef rs_key table[RS_KEY_SLOTS]
    # The table points into these.
    cdef list names
    cdef dict slots

    def __cinit__(self, keys):
        cdef bytes name
        cdef int slot
        self.names, self.slots = [], {}
        for key in keys:
            name = key.encode()
            slot = rs_key_slot(self.table, name, len(name))
            self.table[slot], self.slots[key] = rs_key(name, len(name)), slot
            self.names.append(name)


@cython.final
@cython.no_gc
cdef class EventSample:
    cdef SampleKeys keys
    cdef bytes written
    # One has the nodes of the sample, the other those of the last event.
    cdef rs_walker own
    cdef rs_walker other
    # The node of the text, or 0 if the sample is of no use.
    cdef uint32_t text_node
    # Where the last event starts and ends in its data, and its text with the quotes.
    cdef int64_t start, text_start, text_end
    cdef readonly int64_t end

    def __cinit__(
        self, SampleKeys keys not None, tuple path not None, bytes written not None, int64_t start
    ):
        self.keys, self.written = keys, written
        self.own.keys = self.other.keys = keys.table
        if not 0 <= start < len(written) <= LONGEST_SAMPLED:
            return
        if walk_event(&self.own, written, len(written), start) < 0:
            return
        cdef uint32_t node = 0
        for key in path:
            node = last_member(&self.own, node, keys.slots[key])
            if not node:
                return
        self.text_node = node if self.own.nodes[node].type == RS_STRING else 0

    def __dealloc__(self):
        free(self.own.nodes)
        free(self.other.nodes)

    @cython.critical_section
    def text_of(self, bytes data not None, int64_t start, /):
        if not (self.text_node and 0 <= start < len(data)):
            return None
        cdef const uint8_t *event = <const uint8_t *>PyBytes_AS_STRING(data) + start
        cdef int64_t size = min(len(data) - start, LONGEST_SAMPLED)
        self.start = start
        if not self.differs_in_text(event, size):
            if not self.has_same_nodes(event, size):
                return None
            self.adopt(data[start : self.end])
        return json_text(event + (self.text_start - start) + 1, self.text_end - self.text_start - 2)

    @cython.critical_section
    def with_text(self, bytes data not None, str text, /):
        if not self.start <= self.text_start <= self.text_end <= self.end <= len(data):
            raise ValueError("the data is not that of the last event")
        if text is None:
            return data if self.end - self.start == len(data) else data[self.start : self.end]
        cdef str quoted = quote_as_json(text)
        cdef int64_t head = self.text_start - self.start, tail = self.end - self.text_end
        cdef bytes changed = PyBytes_FromStringAndSize(NULL, head + len(quoted) + tail)
        cdef char *output = PyBytes_AS_STRING(changed)
        memcpy(output, PyBytes_AS_STRING(data) + self.start, head)
        memcpy(output + head, PyUnicode_DATA(quoted), len(quoted))
        memcpy(output + head + len(quoted), PyBytes_AS_STRING(data) + self.text_end, tail)
        return changed

    cdef inline void adopt(self, bytes event) noexcept:
        """The last event becomes the sample, since the next is likely to be more like it."""
        self.written, self.own, self.other = event, self.other, self.own
        self.own.data, self.own.end = event, len(event)

    cdef inline bint differs_in_text(self, const uint8_t *event, int64_t size) noexcept:
        """Whether all before and after the event's text is the same as in the sample."""
        cdef const rs_node *text = self.own.nodes + self.text_node
        if size <= text.start or memcmp(event, self.own.data, text.start + 1):
            return False
        cdef int64_t end = walk_event(&self.other, event, size, text.start)
        self.text_start, self.text_end = self.start + text.start, self.start + end
        return end >= 0 and self.ends_alike(event, size, end, text.end)

    cdef inline bint has_same_nodes(self, const uint8_t *event, int64_t size) noexcept:
        """Whether the members with known keys are those of the sample, but for the text."""
        cdef int64_t start = self.own.nodes[0].start
        if size <= start or memcmp(event, self.own.data, start):
            return False
        cdef int64_t end = walk_event(&self.other, event, size, start)
        if end < 0 or self.other.count != self.own.count:
            return False
        # To the walker a line break is a blank, but it ends an event's `data` line.
        if memchr(event + start, c'\n', end - start) or memchr(event + start, c'\r', end - start):
            return False
        cdef const rs_node *own
        cdef const rs_node *other
        cdef uint32_t index
        for index in range(self.own.count):
            own, other = self.own.nodes + index, self.other.nodes + index
            if own.key != other.key or own.type != other.type or own.next != other.next:
                return False
            if own.next == index + 1 and index != self.text_node and (
                own.end - own.start != other.end - other.start
                or memcmp(self.own.data + own.start, event + other.start, own.end - own.start)
            ):
                return False
        other = self.other.nodes + self.text_node
        self.text_start, self.text_end = self.start + other.start, self.start + other.end
        return self.ends_alike(event, size, end, self.own.nodes[0].end)

    cdef inline bint ends_alike(
        self, const uint8_t *event, int64_t size, int64_t position, int64_t own_position
    ) noexcept:
        cdef int64_t rest = self.own.end - own_position
        if position + rest > size or memcmp(event + position, self.own.data + own_position, rest):
            return False
        self.end = self.start + position + rest
        return True


cdef inline int64_t walk_event(
    rs_walker *walker, const uint8_t *data, int64_t size, int64_t start
) noexcept:
    walker.data, walker.end, walker.readable, walker.count = data, size, size, 0
    return sample_kernel.walk(walker, start)


cdef uint32_t last_member(const rs_walker *walker, uint32_t holder, int key) noexcept:
    """The node of an object's member, or 0. A list stands for its first item."""
    holder += walker.nodes[holder].type == RS_LIST and walker.nodes[holder].next > holder + 1
    cdef uint32_t found = 0, node = holder + 1
    while node < walker.nodes[holder].next:
        found = node if walker.nodes[node].key == key else found
        node = walker.nodes[node].next
    return found


cdef inline object json_text(const uint8_t *inside, int64_t size):
    """The inside of a valid JSON string. `None` if it has both escapes and invalid UTF-8."""
    if not memchr(inside, c'\\', size):
        return PyUnicode_DecodeUTF8(<const char *>inside, size, "replace")
    cdef bytes room = PyBytes_FromStringAndSize(NULL, size)
    size = rs_unescape(inside, size, <uint8_t *>PyBytes_AS_STRING(room))
    try:
        return PyUnicode_DecodeUTF8(PyBytes_AS_STRING(room), size, "surrogatepass")
    except UnicodeDecodeError:
        return None
