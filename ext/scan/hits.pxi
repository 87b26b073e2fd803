# What the scanner finds. A matcher fills in a hit and returns true, and a `skip_` function that
# can fail returns NOWHERE.

cdef enum:
    NOWHERE = -1
    # A lone closer follows an item, or still may; it stands between a mention and its closer.
    DOUBTED = 1
    VEILED = 2

cdef enum Found:
    # The directives.
    MEDIA
    IMAGE
    EMBED
    TAG
    # An image that stays text in any case, and is judged for its host.
    PICTURE
    # It goes and means no more: a row's mark, and the closer of a dialect's tag.
    MARKUP
    TAG_CLOSER
    # One character that gets a joiner after it; or does so if no text precedes it on its line.
    DISARMED
    DISARMED_IF_FIRST
    OPENER
    EMPTY_ELEMENT
    CLOSER
    LONE_CLOSER
    # It may be a lone closer or a word. It stays, and the items before it are refused.
    DOUBTFUL_CLOSER
    # A piece of what the open element holds.
    CONTENT
    SILENCE
    # A directive that the text was cut off in.
    FRAGMENT
    # Empty: something visible starts here, and follows a lone closer.
    RETRACTION
    # Prose about an element. The scanner notes these and hands neither on.
    MENTIONED_OPENER
    MENTIONED_CLOSER


cdef struct Hit:
    Found kind
    # Which of the grammar's tags, rules or tokens it is; -1 for a fragment of none.
    int tag
    # The first source of a `MEDIA:` line tells how many hits the line has, and what its cut is.
    int line_hits
    int in_reasoning
    int64_t cut_start
    int64_t cut_end
    int64_t start
    int64_t end
    int64_t value_start
    int64_t value_end


cdef inline bint found(Hit *hit, Found kind, int64_t start, int64_t end) noexcept nogil:
    hit.kind, hit.line_hits, hit.in_reasoning = kind, 0, 0
    hit.start = hit.cut_start = start
    hit.end = hit.cut_end = end
    return True


cdef inline bint found_fragment(Hit *hit, int64_t start, int64_t end) noexcept nogil:
    hit.tag = -1
    return found(hit, FRAGMENT, start, end)


cdef inline bint is_tag(const Hit *hit) noexcept nogil:
    return hit.kind in (TAG, TAG_CLOSER)


cdef inline bint is_element_tag(const Hit *hit) noexcept nogil:
    return hit.kind in (OPENER, EMPTY_ELEMENT, CLOSER)


cdef inline bint is_directive(const Hit *hit) noexcept nogil:
    return hit.kind in (MEDIA, IMAGE, EMBED, TAG, PICTURE)


cdef inline Hit *hit_in(const Array *hits, int64_t index) noexcept nogil:
    return <Hit *>hits.items + index
