# From the scanner's hits to `Directive` objects.

from richscan._lazy import Buffer
from richscan._results import Directive

cdef enum:
    # A shorter scan is over sooner than another thread could take the GIL and give it back.
    LONG_SCAN = 64 * 1024
    HITS_AHEAD = 8


cdef struct DirectiveFields:
    Py_ssize_t kind, value, start, end, byte_start, byte_end


cdef maker directives = maker(Directive)
cdef DirectiveFields directive_fields = directives.offsets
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


cdef list list_directives(Grammar grammar, const Scanner *scanner, const Text *text, bint from_str):
    cdef list listed = []
    cdef const Hit *hit
    cdef int64_t index, position = 0, byte_start, byte_end = 0
    for index in range(scanner.hits.count):
        hit = hit_at(scanner, index)
        # A long text has left the cache since it was scanned.
        if index + HITS_AHEAD < scanner.hits.count:
            rs_prefetch(text.data, hit[HITS_AHEAD].start * text.width)
            rs_prefetch(text.data, hit[HITS_AHEAD].end * text.width)
        kind, value = EMBED_KIND if hit.kind == EMBED else MEDIA_KIND, value_of(hit, text, from_str)
        if hit.kind == TAG:
            kind = grammar.kinds[hit.tag]
            if grammar.rules.tags[hit.tag].effect == LISTS_TAG:
                value = grammar.tags[hit.tag].listed(value)
        directive = directives.blank()
        fill(directive, directive_fields.kind, kind)
        fill(directive, directive_fields.value, value)
        start, end = <object>hit.start, <object>hit.end
        fill(directive, directive_fields.start, start)
        fill(directive, directive_fields.end, end)
        if not text.utf8:
            byte_start = byte_end + utf8_size(text, position, hit.start)
            byte_end = byte_start + utf8_size(text, hit.start, hit.end)
            position = hit.end
            start, end = <object>byte_start, <object>byte_end
        fill(directive, directive_fields.byte_start, start)
        fill(directive, directive_fields.byte_end, end)
        listed.append(directive)
    return listed


cdef list scan_with(Grammar grammar, object data):
    cdef Text text
    cdef Py_buffer view
    cdef Scanner scanner
    view_text(data, &text, &view)
    open_scanner(&scanner, &grammar.rules)
    try:
        run_scanner(&scanner, &text)
        keep_directives(&scanner)
        return list_directives(grammar, &scanner, &text, isinstance(data, str))
    finally:
        close_scanner(&scanner)
        release_text(&view)


def scan(data: str | Buffer, policy: Policy = DEFAULT_POLICY) -> list[Directive]:
    """Find every directive in a `str` or a buffer of UTF-8. Of a policy only its dialect counts."""
    return scan_with(grammar_of(policy, FOR_SCAN), data)


def candidates(data, policy, bint images, bint tool):
    """`scan`, with Markdown images as media, or by the narrower rules for a tool's text."""
    return scan_with(
        grammar_of(policy, FOR_TOOL if tool else FOR_IMAGES if images else FOR_SCAN), data
    )


def removed(bytes data not None, policy):
    """The spans that the dialect takes out: each `content`, `lone_closer` or other `markup`."""
    cdef Grammar grammar = grammar_of(policy, FOR_PARSE)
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
            elif hit.kind == MARKUP or is_element_tag(hit):
                spans.append(("markup", hit.start, hit.end))
        return spans
    finally:
        close_scanner(&scanner)
