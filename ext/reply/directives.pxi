# From the scanner's hits to `Directive` objects.

from richscan._model.buffer import Buffer
from richscan._model.results import Directive

cdef enum:
    # A shorter scan is over sooner than another thread could take the GIL and give it back.
    LONG_SCAN = 64 * 1024
    # The text of this many hits is still in the cache when their values are taken. Fewer would
    # have a long scan ask for the GIL too often.
    BATCH = 1024


cdef object MEDIA_KIND = Kind.MEDIA, EMBED_KIND = Kind.EMBED


cdef inline int run_scanner(Scanner *scanner, const Text *text) except -1:
    if text.end - scanner.position < LONG_SCAN:
        run(scanner, text)
    else:
        with nogil:
            run(scanner, text)
    if ran_out_of_memory(scanner):
        raise MemoryError
    return 0


cdef inline object value_of(const Hit *hit, const Text *text, bint from_str):
    if hit.kind == TAG and hit.value_start == hit.value_end:
        return None
    return substring(text, hit.value_start, hit.value_end, from_str)


cdef struct ByteCounter:
    # Turns rising positions in a wide `str` into offsets in its UTF-8.
    int64_t position
    int64_t offset


cdef inline int64_t byte_offset(ByteCounter *counter, const Text *text, int64_t position) noexcept:
    counter.offset += utf8_size(text, counter.position, position)
    counter.position = position
    return counter.offset


cdef inline object directive_of(
    Grammar grammar, const Hit *hit, const Text *text, bint from_str, ByteCounter *counter
):
    kind, value = EMBED_KIND if hit.kind == EMBED else MEDIA_KIND, value_of(hit, text, from_str)
    if hit.kind == TAG:
        kind = grammar.kinds[hit.tag]
        if grammar.rules.tags[hit.tag].effect == LISTS_TAG:
            value = grammar.tags[hit.tag].listed(value)
    byte_start = start = <object>hit.start
    byte_end = end = <object>hit.end
    if not text.utf8:
        byte_start = <object>byte_offset(counter, text, hit.start)
        byte_end = <object>byte_offset(counter, text, hit.end)
    return new_directive(kind, value, start, end, byte_start, byte_end)


cdef list scan_with(Grammar grammar, object data):
    cdef Text text
    cdef Py_buffer view
    cdef Scanner scanner
    cdef ByteCounter counter = ByteCounter(0, 0)
    cdef list listed = []
    cdef int64_t index
    cdef bint from_str = isinstance(data, str)
    view_text(data, &text, &view)
    open_scanner(&scanner, &grammar.rules)
    scanner.most_hits = BATCH
    try:
        while scanner.position < text.end:
            run_scanner(&scanner, &text)
            if retracts(&scanner):
                del listed[:]
            keep_directives(&scanner)
            for index in range(scanner.hits.count):
                listed.append(
                    directive_of(grammar, hit_at(&scanner, index), &text, from_str, &counter)
                )
        return listed
    finally:
        close_scanner(&scanner)
        release_text(&view)


def scan(data: str | Buffer, policy: Policy = DEFAULT_POLICY) -> list[Directive]:
    """Find every directive in a `str` or a buffer of UTF-8. Of a policy only its dialect counts."""
    return scan_with(<Grammar>grammar_in(policy, SCAN_SLOT), data)


def candidates(data, policy, bint images, bint tool):
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    use = Use.TOOL if tool else Use.IMAGES if images else Use.SCAN
    return scan_with(kept_grammar(Grammar, policy, use), data)


def removed(bytes data not None, policy):
    """The spans that the dialect takes out: each `content`, `lone_closer` or other `markup`."""
    cdef Grammar grammar = <Grammar>grammar_in(policy, PARSE_SLOT)
    cdef Text text = Text(data, 1, True, len(data), True)
    cdef Scanner scanner
    cdef const Hit *hit
    cdef list spans = []
    open_scanner(&scanner, &grammar.rules)
    try:
        run_scanner(&scanner, &text)
        first = settle_lone_closers(&scanner, True)
        if retracts(&scanner):
            spans.append(("content", 0, hit_at(&scanner, first).start))
        for index in range(first, scanner.hits.count):
            hit = hit_at(&scanner, index)
            if hit.kind in (CONTENT, LONE_CLOSER):
                role = "content" if hit.kind == CONTENT else "lone_closer"
                spans.append((role, hit.start, hit.end))
            elif hit.kind in (MARKUP, TAG_CLOSER, SILENCE, FRAGMENT) or is_element_tag(hit):
                spans.append(("markup", hit.start, hit.end))
        return spans
    finally:
        close_scanner(&scanner)
