# Where raw JSON may name a source or hold a secret. The twin's `Leads` has the documentation.

cdef enum:
    LEAD_NAME = 32
    LEAD_RANDOM_VALUE = 32
    LEAD_QUERY_REACH = 256
    LEAD_REACH = 4096

# Each is a word, and the bytes of which one must follow it. The caller's words come after these.
cdef tuple OWN_LEADS = (
    (b"=", b""), (b"%3d", b""), (b"://", b""), (b":\\", b"/\\"), (b"](", b""), (b"\\u00", b"234567")
)


cdef inline bint is_name_byte(uint8_t byte) noexcept nogil:
    return c'a' <= byte | 0x20 <= c'z' or c'0' <= byte <= c'9' or byte == c'_'


cdef inline bint ends_raw_url(uint8_t byte) noexcept nogil:
    return byte <= c' ' or byte == c'"'


cdef bint is_in_query(const uint8_t *data, int64_t at) noexcept nogil:
    cdef int64_t before
    for before in range(at - 1, max(at - LEAD_QUERY_REACH, 0) - 1, -1):
        if data[before] in b"?&#":
            return True
        if ends_raw_url(data[before]):
            return False
    return at > LEAD_QUERY_REACH


cdef bint looks_random(const uint8_t *data, int64_t size, int64_t value) noexcept nogil:
    cdef int64_t end = value
    while end < min(size, value + LEAD_RANDOM_VALUE) and is_name_byte(data[end]):
        end += 1
    return end - value == LEAD_RANDOM_VALUE or (
        end - value >= 3 and memcmp(data + value, b"eyJ", 3) == 0
    )


cdef bint url_has_user(const uint8_t *data, int64_t size, int64_t colon) noexcept nogil:
    cdef int64_t at = colon + 1, end = min(size, colon + LEAD_REACH)
    cdef bint has_slash = False, has_password = False
    while at < end and data[at] in b"/\\":
        has_slash = has_slash or data[at] == c'/'
        at += 1
    while has_slash and at < end and not ends_raw_url(data[at]):
        if data[at] == c'@':
            return True
        has_password = has_password or data[at] == c':'
        if not has_password and data[at] in b"/?#":
            break
        at += 1
    return False


cdef inline bint escapes_ascii(const uint8_t *data, int64_t size, int64_t at) noexcept nogil:
    cdef int byte = rs_hex_unit(data + at + 2) if at + 6 <= size and data[at + 1] == c'u' else -1
    return byte >= c' ' and byte not in (c'"', c"'", c'<', c'>')


@cython.final
cdef class Leads:
    cdef rs_filter filter
    cdef rs_needle *needles
    cdef const rs_json_kernel *kernel
    # Owns the bytes that the needles point to.
    cdef tuple words
    # Each of the two lists is one text in which a zero byte ends every item.
    cdef bytes name_list, extension_list
    cdef const char *names
    cdef const char *extensions

    def __cinit__(self, words, names, extensions):
        cdef bytes word, then
        cdef int index
        cdef rs_needle *needle
        self.words = (*OWN_LEADS, *words)
        self.needles = <rs_needle *>allocate(len(self.words), sizeof(rs_needle))
        for index, (word, then) in enumerate(self.words):
            needle = self.needles + index
            needle.word, needle.word_length = word, <int>len(word)
            needle.then, needle.then_length = then, <int>len(then)
            # `=` says nothing of the bytes after it, so it would spoil a bucket that it shared.
            needle.bucket = 1 + index % 7 if index else 0
        rs_build_filter(&self.filter, self.needles, <int>len(self.words))
        self.kernel = &rs_json_kernels[rs_kernel_count() - 1]
        self.name_list, self.extension_list = (
            b"".join([item + b"\0" for item in names]),
            b"".join([item + b"\0" for item in extensions]),
        )
        self.names, self.extensions = self.name_list, self.extension_list

    def __dealloc__(self):
        PyMem_RawFree(self.needles)

    def places(self, data, int64_t start, int64_t stop):
        cdef HeldJson held = hold_json(data, start, stop)
        cdef Array found = no_items()
        cdef int64_t size = held.view.len, end = min(stop + LEAD_NAME, size), at = start, unused = 0
        with nogil:
            while True:
                at = self.kernel.find_needle(&self.filter, held.data, at, end, 0, &unused)
                if at >= stop:
                    break
                if self.is_lead(held.data, size, at):
                    append(&found, &at, 1, sizeof(int64_t))
                at += 1
        try:
            if found.failed:
                raise MemoryError
            return [(<int64_t *>found.items)[at] for at in range(found.count)]
        finally:
            release(&found)

    cdef bint is_lead(self, const uint8_t *data, int64_t size, int64_t at) noexcept nogil:
        if data[at] == c'=':
            return is_in_query(data, at) and (
                looks_random(data, size, at + 1) or self.follows_name(data, at)
            )
        if data[at] == c'%':
            return looks_random(data, size, at + 3) or self.follows_name(data, at)
        if data[at] == c':':
            return url_has_user(data, size, at)
        if data[at] == c']':
            return self.links_to_file(data, size, at + 2)
        return data[at] != c'\\' or escapes_ascii(data, size, at)

    cdef bint follows_name(self, const uint8_t *data, int64_t end) noexcept nogil:
        cdef int64_t start = end, at
        cdef const char *name = self.names
        cdef int length
        while start > max(end - LEAD_NAME, 0) and (
            is_name_byte(data[start - 1]) or data[start - 1] in b"[]%\\"
        ):
            start -= 1
        while name[0]:
            length = <int>strlen(name)
            for at in range(start, end - length + 1):
                if rs_spells(data + at, <const uint8_t *>name, length):
                    return True
            name += length + 1
        return False

    cdef bint links_to_file(self, const uint8_t *data, int64_t size, int64_t start) noexcept nogil:
        cdef int64_t at, end, last = min(size, start + LEAD_REACH), depth = 1
        for at in range(start, last):
            depth += (data[at] == c'(') - (data[at] == c')')
            if not depth or data[at] in b'"\n':
                break
            if data[at] == c'.':
                end = at + 1
                while end < last and is_name_byte(data[end]):
                    end += 1
                if self.is_extension(data + at + 1, end - at - 1):
                    return True
        return False

    cdef bint is_extension(self, const uint8_t *word, int64_t length) noexcept nogil:
        cdef const char *extension = self.extensions
        cdef int64_t size
        while extension[0]:
            size = 1
            while extension[size]:
                size += 1
            if size == length and rs_spells(word, <const uint8_t *>extension, <int>size):
                return True
            extension += size + 1
        return False
