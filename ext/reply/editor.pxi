# Joins the scanner, the draft and the cutter: each hit is judged, and then cut or left.

from richscan._grammar.keywords import JOINER
from richscan._policy import verdicts
from richscan._policy.verdicts import Fate

cdef object SOURCE_FORM = verdicts.SOURCE, IMAGE_FORM = verdicts.IMAGE, EMBED_FORM = verdicts.EMBED
cdef object PICTURE_FORM = verdicts.PICTURE
cdef object GOES = Fate.GOES, STAYS = Fate.STAYS, BECOMES_A_LINK = Fate.BECOMES_A_LINK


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


cdef inline int64_t caller_length(
    const Editor *editor, const Text *text, int64_t start, int64_t end
) noexcept:
    return count_characters(text.data + start, end - start) if editor.counts else end - start


cdef int64_t caller_index(Editor *editor, const Text *text, int64_t position) noexcept:
    """Turns rising positions into indices of the caller's text."""
    editor.characters += caller_length(editor, text, editor.counted, position)
    editor.counted = position
    return editor.characters


cdef inline void keep_text(Editor *editor, const Text *text, int64_t end) noexcept:
    add_text(&editor.cutter, text, editor.done, end)
    editor.done = max(editor.done, end)


cdef inline void cut(Editor *editor, const Text *text, const Hit *hit, const Rules *rules) noexcept:
    cdef uint32_t before = unit(text, hit.cut_start - 1) if hit.cut_start else c'<'
    cdef bint tight = hit.kind == MARKUP and rules.markup[hit.tag].tight
    keep_text(editor, text, hit.cut_start)
    # After these, what follows could complete a marker.
    tight &= editor.cutter.cutting or before not in (c'!', c'[', c']', c'<', c'|')
    add_cut(&editor.cutter, tight, is_in_a_word(before))
    editor.cutter.on_closers_line |= hit.kind == LONE_CLOSER
    editor.done = hit.cut_end


cdef inline int add_string(Editor *editor, list segments) except -1:
    string = take_string(&editor.cutter, editor.from_str)
    if string is not None:
        segments.append(string)
    return 0


cdef object show(Editor *editor, const Text *text, const Hit *hit, Draft draft, list placed):
    """Have one item judged, and give its fate."""
    cdef Cursor cursor = Cursor(text, hit.end, False)
    cdef int64_t start = caller_index(editor, text, hit.start)
    cdef bint doubted = hit.in_reasoning & DOUBTED != 0, veiled = hit.in_reasoning & VEILED != 0
    alt = ""
    if hit.kind == IMAGE:
        alt_end = skip_link_text(&cursor, hit.start + 1)
        alt = substring(text, hit.start + 2, alt_end, editor.from_str)
    # What waited comes first, once it is clear that nothing has to wait.
    if draft.doubted is not None and not doubted and hit.kind != PICTURE:
        draft.end_doubt(False, placed)
    form = SOURCE_FORM if hit.kind == MEDIA else IMAGE_FORM if hit.kind == IMAGE \
        else EMBED_FORM if hit.kind == EMBED else PICTURE_FORM
    return draft.take(
        form, substring(text, hit.value_start, hit.value_end, editor.from_str), alt, start,
        start + caller_length(editor, text, hit.start, hit.end), doubted, veiled, placed,
    )


cdef object fate_of(Editor *editor, const Text *text, const Hit *hit, Draft draft, list placed):
    """Tell the draft of a hit. Into `placed` goes what takes its place."""
    cdef bint goes = False
    cdef int index
    cdef Grammar grammar = <Grammar>draft.grammar
    if hit.kind == TAG:
        draft.note_tag(grammar.tags[hit.tag], value_of(hit, text, editor.from_str))
    elif hit.kind == MEDIA:
        for index in range(hit.line_hits):
            if hit[index].kind == MEDIA:
                goes |= show(editor, text, hit + index, draft, placed) is GOES
        return GOES if goes else STAYS
    elif hit.kind in (EMBED, IMAGE, PICTURE):
        return show(editor, text, hit, draft, placed)
    elif hit.kind == SILENCE:
        draft.silence_token = draft.silence_token or grammar.tokens[hit.tag]
    elif hit.kind != TAG_CLOSER and hit.tag >= 0:
        if hit.kind == CONTENT:
            placed.append(hidden_of(grammar, hit, text, hit.start, hit.end, editor.from_str))
        elif hit.kind == LONE_CLOSER:
            draft.note_lone_closer()
        draft.note_markup(grammar.markup_names[hit.tag], leaves_no_answer(&grammar.rules, hit))
        if draft.follows_calls or starts_a_call(&grammar.rules, hit):
            tell_call(editor, text, hit, draft, starts_a_call(&grammar.rules, hit))
    return GOES


cdef inline bint starts_a_call(const Rules *rules, const Hit *hit) noexcept:
    return rules.markup[hit.tag].role == CALL and hit.kind in (OPENER, FRAGMENT)


cdef tell_call(Editor *editor, const Text *text, const Hit *hit, Draft draft, bint starts):
    """Pass on markup that starts a tool call, or may go on with one."""
    cdef int64_t start = caller_index(editor, text, hit.start)
    cdef int64_t end = start + caller_length(editor, text, hit.start, hit.end)
    written = substring(text, hit.start, hit.end, editor.from_str)
    if starts:
        draft.open_call(hit.tag, written, start, end)
    elif hit.kind == CONTENT:
        draft.extend_call(written, end)
    else:
        draft.close_call(written if hit.kind == CLOSER else "", end)


cdef tell_text(Editor *editor, const Text *text, int64_t end, bint before_markup, Draft draft):
    written = substring(text, editor.done, max(editor.done, end), editor.from_str)
    draft.note_text(written, before_markup)


cdef inline bint leaves_no_answer(const Rules *rules, const Hit *hit) noexcept:
    cdef int role = rules.markup[hit.tag].role
    return (hit.kind == OPENER and role == CALL) \
        or (hit.kind == FRAGMENT and role in (CALL, REASONING))


cdef inline int edit_hit(
    Editor *editor, const Text *text, const Hit *hit, Draft draft, list placed
) except -1:
    if hit.kind in (DISARMED, DISARMED_IF_FIRST):
        keep_text(editor, text, hit.start)
        if hit.kind == DISARMED or not editor.cutter.line_has_text:
            keep_text(editor, text, hit.end)
            placed.append(JOINER)
        return 0
    if hit.kind == DOUBTFUL_CLOSER:
        keep_text(editor, text, hit.cut_start)
        draft.end_doubt(True, placed)
        return 0
    fate = fate_of(editor, text, hit, draft, placed)
    # A tag between two sources has gone with them.
    if fate is GOES and hit.cut_end >= editor.done:
        cut(editor, text, hit, &(<Grammar>draft.grammar).rules)
    elif fate is BECOMES_A_LINK:
        keep_text(editor, text, hit.start)
        editor.done = hit.start + 1
        # Without its `!` it must not join what precedes it.
        if hit.start and unit(text, hit.start - 1) in (c'!', c'['):
            placed.append(JOINER)
    return 0


cdef inline object hidden_of(
    Grammar grammar, const Hit *hit, const Text *text, int64_t start, int64_t end, bint from_str
):
    return new_hidden(
        grammar.markup_names[hit.tag], substring(text, start, end, from_str),
        grammar.rules.markup[hit.tag].role == REASONING,
    )


cdef retract(Editor *editor, const Text *text, const Hit *hit, Draft draft, list segments):
    keep_text(editor, text, hit.start)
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
        if draft.follows_calls:
            tell_text(editor, text, hit.cut_start, True, draft)
        if hit.kind == RETRACTION:
            retract(editor, text, hit, draft, segments)
        else:
            edit_hit(editor, text, hit, draft, placed)
        if placed:
            add_string(editor, segments)
            segments += placed
            del placed[:]
    if draft is not None and draft.follows_calls:
        tell_text(editor, text, end, False, draft)
    keep_text(editor, text, end)
    if text.final:
        add_end(&editor.cutter)
    if draft is not None:
        draft.note_progress(
            editor.cutter.seen_text,
            scanner.element != NO_ELEMENT
            and scanner.rules.markup[scanner.element].role == REASONING,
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
                editor.done, start = hit.cut_start, hit.end
    try:
        edit(&editor, scanner, first, text, draft, segments)
    finally:
        close_cutter(&editor.cutter)
    settle_doubt(scanner, last, draft, segments)
    return segments
