# From the scanner's hits to `Directive` objects.

from richscan._results import Directive, Kind

cdef enum:
    # A shorter scan is over sooner than another thread could take the GIL and give it back.
    LONG_SCAN = 64 * 1024

cdef maker directives = maker(Directive)
cdef tuple KINDS = (*Kind, Kind.MEDIA)


cdef inline int run_scanner(Scanner *scanner, const Text *text) except -1:
    if text.end - scanner.position < LONG_SCAN:
        run(scanner, text)
    else:
        with nogil:
            run(scanner, text)
    if scanner.hits.failed or scanner.context.openers.failed or scanner.context.spans.failed:
        raise MemoryError
    return 0


cdef list list_directives(const Scanner *scanner, const Text *text, bint from_str):
    cdef list listed = []
    cdef const Hit *hit
    cdef int64_t index, position = 0, byte_start, byte_end = 0
    for index in range(scanner.hits.count):
        hit = hit_at(scanner, index)
        directive = directives.blank()
        directives.fill(directive, 0, KINDS[<int>hit.kind])
        directives.fill(
            directive, 1,
            None if hit.kind in (AUDIO_AS_VOICE, REPLY_TO_CURRENT)
            else substring(text, hit.value_start, hit.value_end, from_str),
        )
        start, end = <object>hit.start, <object>hit.end
        directives.fill(directive, 2, start)
        directives.fill(directive, 3, end)
        if not text.utf8:
            byte_start = byte_end + utf8_size(text, position, hit.start)
            byte_end = byte_start + utf8_size(text, hit.start, hit.end)
            position = hit.end
            start, end = <object>byte_start, <object>byte_end
        directives.fill(directive, 4, start)
        directives.fill(directive, 5, end)
        listed.append(directive)
    return listed


def scan(data):
    """Find every directive in a `str` or a buffer of UTF-8. No policy is applied."""
    return candidates(data, False, False)


cpdef list candidates(object data, bint images, bint tool):
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    cdef Text text
    cdef Py_buffer view
    cdef Scanner scanner
    view_text(data, &text, &view)
    open_scanner(&scanner, images, tool)
    try:
        run_scanner(&scanner, &text)
        return list_directives(&scanner, &text, isinstance(data, str))
    finally:
        close_scanner(&scanner)
        release_text(&view)
