# What the scanner finds. A matcher fills in a hit and returns true, and a `skip_` function that
# can fail returns NOWHERE.

cdef enum:
    NOWHERE = -1

cdef enum Found:
    # The directives.
    MEDIA
    IMAGE
    EMBED
    TAG
    # It goes and means no more, as a special token or a wrapper's tag does.
    MARKUP
    OPENER
    EMPTY_ELEMENT
    CLOSER
    LONE_CLOSER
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
    # Which of the grammar's tags, elements or tokens it is.
    int tag
    # The first source of a `MEDIA:` line tells how many hits the line has, and what its cut is.
    int line_hits
    # A lone closer follows it, or in a stream still may.
    bint in_reasoning
    int64_t cut_start
    int64_t cut_end
    int64_t start
    int64_t end
    int64_t value_start
    int64_t value_end


cdef inline bint found(Hit *hit, Found kind, int64_t start, int64_t end) noexcept nogil:
    hit.kind, hit.line_hits, hit.in_reasoning = kind, 0, False
    hit.start = hit.cut_start = start
    hit.end = hit.cut_end = end
    return True


cdef inline bint is_directive(const Hit *hit) noexcept nogil:
    return hit.kind in (MEDIA, IMAGE, EMBED, TAG)


cdef inline Hit *hit_in(const Array *hits, int64_t index) noexcept nogil:
    return <Hit *>hits.items + index
