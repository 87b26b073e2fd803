# Joins the scanner, the judge and the cutter, and reads whole messages with them.

from richscan._policy.options import DEFAULT_POLICY, require_policy
from richscan._results import Reply

cdef maker replies = maker(Reply)
cdef object default_policy = DEFAULT_POLICY
cdef object policy_type = type(DEFAULT_POLICY)
cdef object judge_type = None


cdef struct Editor:
    # It asks the judge about each hit and tells the cutter. The text before `done` has been told.
    Cutter cutter
    int64_t done
    bint from_str
    # A stream of `str` is read as UTF-8: `counted` bytes of it were `characters` characters.
    bint counts
    int64_t counted
    int64_t characters


cdef inline void open_editor(Editor *editor, int width, bint utf8, bint from_str) noexcept:
    open_cutter(&editor.cutter, width, utf8)
    editor.done = editor.counted = editor.characters = 0
    editor.from_str, editor.counts = from_str, False


cdef int64_t caller_index(Editor *editor, const Text *text, int64_t position) noexcept:
    """Turns rising positions into indices of the caller's text."""
    cdef int64_t size = position - editor.counted
    if editor.counts:
        size = count_characters(text.data + editor.counted, size)
    editor.characters += size
    editor.counted = position
    return editor.characters


cdef inline tuple show(Editor *editor, const Text *text, const Hit *hit):
    value = substring(text, hit.value_start, hit.value_end, editor.from_str)
    cdef int64_t start = caller_index(editor, text, hit.start)
    return value, start, caller_index(editor, text, hit.end)


cdef inline void cut(Editor *editor, const Text *text, const Hit *hit) noexcept:
    add_text(&editor.cutter, text, editor.done, hit.start)
    add_cut(&editor.cutter)
    editor.done = hit.cut_end


cdef object ask(object judge, Editor *editor, const Text *text, const Hit *hit):
    """The segments that take the hit's place, or `None` if it stays."""
    cdef int index
    if hit.kind == EMBED:
        return judge.embed(*show(editor, text, hit))
    if hit.kind == IMAGE:
        return judge.image(*show(editor, text, hit))
    if hit.kind != MEDIA:
        reply_to_id = None
        if hit.kind == REPLY_TO:
            reply_to_id = substring(text, hit.value_start, hit.value_end, editor.from_str)
        judge.note_tags(hit.kind == AUDIO_AS_VOICE, hit.kind == REPLY_TO_CURRENT, reply_to_id)
        return ()
    if not hit.line_hits:
        return None
    sources = []
    for index in range(hit.line_hits):
        if hit[index].kind == MEDIA:
            sources.append(show(editor, text, hit + index))
    return judge.media_line(sources)


cdef list edit(Editor *editor, const Scanner *scanner, const Text *text, int64_t end, object judge):
    cdef list segments = []
    cdef const Hit *hit
    cdef int64_t index
    for index in range(scanner.hits.count):
        hit = hit_at(scanner, index)
        replacement = ask(judge, editor, text, hit)
        # A tag between two sources has gone with them.
        if replacement is not None and hit.start >= editor.done:
            cut(editor, text, hit)
            if replacement:
                add_string(editor, segments)
                segments.extend(replacement)
    add_text(&editor.cutter, text, editor.done, end)
    editor.done = end
    if text.final:
        add_end(&editor.cutter)
    add_string(editor, segments)
    return segments


cdef inline int add_string(Editor *editor, list segments) except -1:
    string = take_string(&editor.cutter, editor.from_str)
    if string is not None:
        segments.append(string)
    return 0


cdef list edit_whole(const Scanner *scanner, const Text *text, bint from_str, object judge):
    cdef Editor editor
    open_editor(&editor, text.width, text.utf8, from_str)
    try:
        return edit(&editor, scanner, text, text.end, judge)
    finally:
        release(&editor.cutter.output)


cdef inline object text_reply(str visible, bint voice, bint current, object reply_to_id):
    segments = (visible,) if visible else ()
    reply = replies.blank()
    replies.fill(reply, 0, visible)
    replies.fill(reply, 1, segments)
    replies.fill(reply, 2, ())
    replies.fill(reply, 3, ())
    replies.fill(reply, 4, voice)
    replies.fill(reply, 5, current)
    replies.fill(reply, 6, reply_to_id)
    replies.fill(reply, 7, ())
    replies.fill(reply, 8, ())
    return reply


cdef str without_tags(const Scanner *scanner, const Text *text, bint from_str):
    cdef Editor editor
    cdef Cursor cursor = Cursor(text, text.end, False)
    cdef int64_t index, rest = skip_blanks(&cursor, hit_at(scanner, 0).end)
    # Most often one tag opens a line of text, and all the rest stays.
    if scanner.hits.count == 1 and hit_at(scanner, 0).start == 0 \
            and peek(&cursor, rest) not in (c'\r', c'\n'):
        return substring(text, rest, text.end, from_str)
    open_editor(&editor, text.width, text.utf8, from_str)
    try:
        for index in range(scanner.hits.count):
            cut(&editor, text, hit_at(scanner, index))
        add_text(&editor.cutter, text, editor.done, text.end)
        add_end(&editor.cutter)
        return take_string(&editor.cutter, from_str) or ""
    finally:
        release(&editor.cutter.output)


cdef object tagged_reply(const Scanner *scanner, const Text *text, bint from_str):
    """Tags need no policy, so a message with nothing else never enters Python code."""
    cdef const Hit *hit
    cdef int64_t index
    cdef bint voice = False, current = False
    reply_to_id = None
    for index in range(scanner.hits.count):
        hit = hit_at(scanner, index)
        voice |= hit.kind == AUDIO_AS_VOICE
        current |= hit.kind == REPLY_TO_CURRENT
        if hit.kind == REPLY_TO:
            reply_to_id = substring(text, hit.value_start, hit.value_end, from_str)
    return text_reply(without_tags(scanner, text, from_str), voice, current, reply_to_id)


cdef inline bint takes_images(object policy) except -1:
    if policy is default_policy:
        return False
    return (policy if type(policy) is policy_type else require_policy(policy)).markdown_images


cdef object new_judge(object policy):
    global judge_type
    if judge_type is None:
        from richscan._policy.judge import Judge

        judge_type = Judge
    return judge_type(policy)


cdef object judged_reply(const Scanner *scanner, const Text *text, bint from_str, object policy):
    judge = new_judge(policy)
    return judge.finish(edit_whole(scanner, text, from_str, judge))


# The interpreter calls a plain built-in sooner. It reads the signature from the docstring.
@cython.binding(False)
def parse(text, policy=DEFAULT_POLICY):
    """parse(text, policy=...)\n--\n
Read one message: its visible text, attachments, canvases and reply target."""
    cdef Text viewed
    cdef Py_buffer view
    cdef Scanner scanner
    cdef int64_t index
    cdef bint images = takes_images(policy)
    cdef bint from_str = isinstance(text, str)
    view_text(text, &viewed, &view)
    # The common message has no marker, and is done before a scanner could be set up.
    if type(text) is str and viewed.end < LONG_SCAN \
            and find(&viewed, marker_pattern(images), 0, viewed.end) == viewed.end:
        return text_reply(text, False, False, None)
    open_scanner(&scanner, images, False)
    try:
        run_scanner(&scanner, &viewed)
        if not scanner.hits.count:
            visible = text if type(text) is str else substring(&viewed, 0, viewed.end, from_str)
            return text_reply(visible, False, False, None)
        for index in range(scanner.hits.count):
            if hit_at(&scanner, index).kind in (MEDIA, EMBED, IMAGE):
                return judged_reply(&scanner, &viewed, from_str, policy)
        return tagged_reply(&scanner, &viewed, from_str)
    finally:
        close_scanner(&scanner)
        release_text(&view)
