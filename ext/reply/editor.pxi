# Joins the scanner, the draft and the cutter: each hit is judged, and then cut or left.

from richscan._policy import verdicts
from richscan._policy.verdicts import Fate

cdef object SOURCE_FORM = verdicts.SOURCE, IMAGE_FORM = verdicts.IMAGE, EMBED_FORM = verdicts.EMBED
cdef object GOES = Fate.GOES


cdef struct Editor:
    # The cutter has been told of the text before `done`.
    Cutter cutter
    int64_t done
    bint from_str
    bint streams
    # A stream of `str` is read as UTF-8: `counted` bytes of it were `characters` characters.
    bint counts
    int64_t counted
    int64_t characters


cdef inline void open_editor(Editor *editor, const Text *whole, bint from_str) noexcept:
    """Without a `whole` text it edits a stream."""
    editor.from_str, editor.streams = from_str, whole == NULL
    editor.counts = editor.streams and from_str
    editor.done = editor.counted = editor.characters = 0
    if editor.streams:
        open_cutter(&editor.cutter, 1, True, False)
    else:
        open_cutter(&editor.cutter, whole.width, whole.utf8, True)


cdef int64_t caller_index(Editor *editor, const Text *text, int64_t position) noexcept:
    """Turns rising positions into indices of the caller's text."""
    cdef int64_t size = position - editor.counted
    if editor.counts:
        size = count_characters(text.data + editor.counted, size)
    editor.characters += size
    editor.counted = position
    return editor.characters


cdef inline void cut(Editor *editor, const Text *text, const Hit *hit) noexcept:
    add_text(&editor.cutter, text, editor.done, hit.cut_start)
    add_cut(&editor.cutter)
    editor.done = hit.cut_end


cdef inline int add_string(Editor *editor, list segments) except -1:
    string = take_string(&editor.cutter, editor.from_str)
    if string is not None:
        segments.append(string)
    return 0


cdef bint show(
    Editor *editor, const Text *text, const Hit *hit, Draft draft, list placed
) except -1:
    """Have one item judged. True if it stays in the text."""
    cdef Cursor cursor = Cursor(text, hit.end, False)
    cdef int64_t start = caller_index(editor, text, hit.start)
    alt = ""
    if hit.kind == IMAGE:
        alt_end = skip_link_text(&cursor, hit.start + 1)
        alt = substring(text, hit.start + 2, alt_end, editor.from_str)
    if draft.doubted is not None and not hit.in_reasoning:
        draft.end_doubt(False, placed)
    form = SOURCE_FORM if hit.kind == MEDIA else IMAGE_FORM if hit.kind == IMAGE else EMBED_FORM
    return GOES is not draft.take(
        form, substring(text, hit.value_start, hit.value_end, editor.from_str), alt, start,
        caller_index(editor, text, hit.end), hit.in_reasoning, False, placed,
    )


cdef bint goes(
    Editor *editor, const Text *text, const Hit *hit, Draft draft, list placed
) except -1:
    """Tell the draft of a hit. Into `placed` goes what takes its place."""
    cdef bint stays = True
    cdef int index
    cdef Grammar grammar = <Grammar>draft.grammar
    if hit.kind == TAG:
        draft.note_tag(grammar.tags[hit.tag], value_of(hit, text, editor.from_str))
    elif hit.kind == MEDIA:
        for index in range(hit.line_hits):
            if hit[index].kind == MEDIA:
                stays &= show(editor, text, hit + index, draft, placed)
        return not stays
    elif hit.kind in (EMBED, IMAGE):
        return not show(editor, text, hit, draft, placed)
    elif hit.kind == CONTENT:
        placed.append(hidden_of(grammar, hit, text, hit.start, hit.end, editor.from_str))
    elif hit.kind == SILENCE and draft.silence_token is None:
        draft.silence_token = grammar.tokens[hit.tag]
    elif hit.kind == LONE_CLOSER:
        draft.note_lone_closer()
    if hit.kind in (CONTENT, LONE_CLOSER, OPENER):
        name = grammar.elements[hit.tag]
        draft.note_markup(name, grammar.rules.elements[hit.tag].role == HIDDEN and ":" not in name)
    return True


cdef inline object hidden_of(
    Grammar grammar, const Hit *hit, const Text *text, int64_t start, int64_t end, bint from_str
):
    return new_hidden(
        grammar.elements[hit.tag], substring(text, start, end, from_str),
        grammar.rules.elements[hit.tag].role == REASONING,
    )


cdef retract(Editor *editor, const Text *text, const Hit *hit, Draft draft, list segments):
    add_text(&editor.cutter, text, editor.done, hit.start)
    editor.done = hit.start
    add_string(editor, segments)
    start_over(&editor.cutter)
    if editor.streams:
        draft.retract_stream(segments)
    else:
        segments[:] = [segment for segment in segments if type(segment) is not str]
        draft.retract()


cdef int edit(
    Editor *editor, const Scanner *scanner, int64_t first, const Text *text, Draft draft,
    list segments,
) except -1:
    """Add the segments for the hits from `first` on, and for the text that is certain."""
    cdef list placed = [] if first < scanner.hits.count else None
    cdef const Hit *hit
    cdef int64_t index, end = certain_end(scanner, text)
    for index in range(first, scanner.hits.count):
        hit = hit_at(scanner, index)
        if hit.kind == RETRACTION:
            retract(editor, text, hit, draft, segments)
        # A tag between two sources has gone with them.
        elif goes(editor, text, hit, draft, placed) and hit.start >= editor.done:
            cut(editor, text, hit)
            editor.cutter.on_closers_line |= hit.kind == LONE_CLOSER
            if placed:
                add_string(editor, segments)
                segments += placed
                del placed[:]
    add_text(&editor.cutter, text, editor.done, end)
    editor.done = max(editor.done, end)
    if text.final:
        add_end(&editor.cutter)
    if draft is not None:
        draft.note_progress(
            editor.cutter.seen_text,
            scanner.element != NO_ELEMENT
            and scanner.rules.elements[scanner.element].role == REASONING,
        )
    return add_string(editor, segments)


cdef inline int settle_doubt(
    const Scanner *scanner, bint last, Draft draft, list segments
) except -1:
    """Let doubted items go or refuse them, if no lone closer can change their fate any more."""
    cdef bint may_change = not last and (scanner.may_close_alone or scanner.closed_alone)
    if draft.doubted is not None and not may_change:
        draft.end_doubt(scanner.closed_alone, segments)
    return 0


cdef list edit_whole(Scanner *scanner, const Text *text, bint from_str, bint last, Draft draft):
    """The segments of a text that is all there. What a lone closer takes back is not judged."""
    cdef Editor editor
    cdef list segments = []
    cdef const Hit *hit
    cdef int64_t index, first = settle_lone_closers(scanner, last), start = bom_length(text)
    open_editor(&editor, text, from_str)
    if retracts(scanner):
        for index in range(first + 1):
            hit = hit_at(scanner, index)
            if hit.kind == LONE_CLOSER:
                if hit.start > start:
                    segments.append(hidden_of(draft.grammar, hit, text, start, hit.start, from_str))
                editor.done, start = hit.start, hit.end
    try:
        edit(&editor, scanner, first, text, draft, segments)
    finally:
        close_cutter(&editor.cutter)
    settle_doubt(scanner, last, draft, segments)
    return segments
