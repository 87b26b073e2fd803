# The sources on a `MEDIA:` line, and how much of the line goes with them. The cursor ends before
# the line ending.

from richscan._model.extensions import KNOWN

cdef enum:
    WIDE_BAR = 0xFF5C
    # A power of two, and well over the number of known extensions.
    EXTENSION_SLOTS = 512


cdef struct Source:
    int64_t value_start
    int64_t value_end
    int64_t end
    # After the punctuation that was dropped from a URL, or after written-out line breaks.
    int64_t resume


# No URL or path ends at one of these. An `m` may start the keyword again.
cdef uint8_t[256] PLAIN_IN_URL = [
    32 < byte < 127 and byte not in b'{}"\\<,[' for byte in range(256)
]
cdef uint8_t[256] PLAIN_IN_PATH = [
    32 < byte < 127 and byte not in b"\\<,;[.mM" for byte in range(256)
]

# A hash set of the known extensions, each packed into an integer.
cdef uint64_t known_extensions[EXTENSION_SLOTS]


cdef inline uint64_t *extension_slot(uint64_t packed) noexcept nogil:
    cdef uint64_t slot = packed % (EXTENSION_SLOTS - 3)
    while known_extensions[slot] not in (0, packed):
        slot = (slot + 1) % EXTENSION_SLOTS
    return &known_extensions[slot]


cdef load_extensions():
    cdef uint64_t packed
    if len(KNOWN) > EXTENSION_SLOTS // 2:
        raise ImportError("EXTENSION_SLOTS is too small for the known extensions")
    for extension in KNOWN:
        packed = int.from_bytes(extension.encode(), "big")
        extension_slot(packed)[0] = packed


load_extensions()


cdef bint is_known_extension(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef uint64_t packed = 0
    cdef int64_t position
    if end - start > 8:
        return False
    for position in range(start, end):
        packed = packed << 8 | unit(text, position) | 0x20
    return extension_slot(packed)[0] != 0


cdef bint has_root(Cursor *cursor, int64_t start) noexcept nogil:
    cdef uint32_t first = peek(cursor, start)
    cdef int64_t name_end = start + 1
    if first == c'.':
        return has_word(cursor, start, b"./") or has_word(cursor, start, b"../")
    if first == c'~':
        if is_letter(peek(cursor, name_end)) or peek(cursor, name_end) == c'_':
            name_end = skip_name(cursor, name_end, b"_.-")
        return peek(cursor, name_end) == c'/'
    if not is_letter(first):
        return first == c'/' or has_word(cursor, start, b"\\\\")
    if peek(cursor, start + 1) == c':':
        return peek(cursor, start + 2) in (c'/', c'\\')
    return has_word(cursor, start, b"file:") or skip_scheme(cursor, start) != NOWHERE


cdef int64_t skip_opening_mark(Cursor *cursor, int64_t start) noexcept nogil:
    cdef int size
    cdef uint32_t mark = peek_character(cursor, start, &size)
    if mark in (c'"', c"'", c'<', 0x201C):
        return start + size
    return start + 2 if has_word(cursor, start, b"**") else skip_run(cursor, start, c'`')


cdef inline bint is_before_rooted(Cursor *cursor, int64_t position) noexcept nogil:
    return has_root(cursor, skip_opening_mark(cursor, position))


cdef inline bint is_upper_case(const Text *text, int64_t keyword) noexcept nogil:
    cdef int index
    for index in range(KEYWORD_LENGTH - 1):
        if unit(text, keyword + index) & 0x20:
            return False
    return True


cdef bint has_repeated_keyword(Cursor *cursor, int64_t start) noexcept nogil:
    # As on the line's start, a keyword in another case counts only before a rooted source.
    return has_word(cursor, start, RS_KEYWORD) and (
        is_upper_case(cursor.text, start)
        or is_before_rooted(cursor, skip_blanks(cursor, start + KEYWORD_LENGTH))
    )


cdef inline bint is_comma(uint32_t character) noexcept nogil:
    return character in (c',', 0xFF0C, 0x3001)


cdef inline bint is_separator(uint32_t character) noexcept nogil:
    return is_blank(character) or is_comma(character) or character == c';'


cdef int64_t skip_separators(Cursor *cursor, int64_t position, bint *listed) noexcept nogil:
    """Set `listed` on passing a comma or a repeated keyword."""
    cdef int size
    cdef uint32_t character
    while True:
        character = peek_character(cursor, position, &size)
        if is_separator(character):
            listed[0] |= is_comma(character)
            position += size
        elif has_repeated_keyword(cursor, position):
            listed[0] = True
            position += KEYWORD_LENGTH
        else:
            return position


cdef bint has_closing_tag(Cursor *cursor, int64_t start) noexcept nogil:
    return has_word(cursor, start, b"</") and is_letter(peek(cursor, start + 2)) \
        and peek(cursor, skip_name(cursor, start + 2, b"_:-")) == c'>'


cdef bint has_directive(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    """Whether markup or an embed starts here, which ends a source."""
    cdef Hit tag
    cdef int64_t name_end = start + EMBED_LENGTH
    return match_markup(cursor, rules, start, &tag) \
        or (has_word(cursor, start, RS_EMBED) and skip_blanks(cursor, name_end) > name_end)


cdef int64_t skip_written_breaks(Cursor *cursor, int64_t position) noexcept nogil:
    """Pass a run of `\\n` and `\\r\\n` that a model wrote out."""
    cdef int64_t newline
    while peek(cursor, position) == c'\\':
        newline = position + 2 * (peek(cursor, position + 1) == c'r')
        if peek(cursor, newline) != c'\\' or peek(cursor, newline + 1) != c'n':
            break
        position = newline + 2
    return position


cdef bint ends_in_known_extension(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef int64_t extension = end
    while extension > start and is_alphanumeric(unit(text, extension - 1)):
        extension -= 1
    return extension > start and unit(text, extension - 1) == c'.' \
        and is_known_extension(text, extension, end)


cdef int64_t url_end(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    cdef int size, braces = 0
    cdef int64_t position = start
    cdef bint has_backslash = False
    cdef uint32_t character
    while True:
        position = skip_plain(cursor, position, PLAIN_IN_URL)
        character = peek_character(cursor, position, &size)
        if character == c'{':
            braces += 1
        elif character == c'}':
            braces = max(braces - 1, 0)
        elif character == c'"' or (character == c'\\' and peek(cursor, position + 1) == c'"'):
            if not braces:
                return position
        elif character == c'\\':
            if not has_backslash and skip_written_breaks(cursor, position) > position \
                    and ends_in_known_extension(cursor.text, start, position):
                return position
            has_backslash = True
        elif character in (c'<', END) or is_blank(character) or is_wide_punctuation(character) \
                or (character == c',' and skip_scheme(cursor, position + 1) != NOWHERE) \
                or (character == c'[' and has_directive(cursor, rules, position)):
            return position
        position += size


cdef inline int bracket_pair(uint32_t character) noexcept nogil:
    """Which of four pairs a bracket belongs to, from 1; 0 for any other character."""
    if character in (c'(', c')'):
        return 1
    if character in (c'[', c']'):
        return 2
    return 3 if character in (c'{', c'}') else 4 if character in (c'<', c'>') else 0


cdef int64_t trim_url(const Text *text, int64_t start, int64_t end) noexcept nogil:
    cdef int unopened[5]
    cdef int64_t position
    cdef uint32_t character
    if not is_punctuation(unit(text, end - 1)):
        return end
    memset(unopened, 0, sizeof(unopened))
    for position in range(start, end):
        character = unit(text, position)
        unopened[bracket_pair(character)] += -1 if character in (c'(', c'[', c'{', c'<') else 1
    while end > start:
        character = unit(text, end - 1)
        if is_one_of(character, b")]}>") and unopened[bracket_pair(character)] > 0:
            unopened[bracket_pair(character)] -= 1
        elif not is_one_of(character, b".,;:!*'"):
            break
        end -= 1
    return end


cdef bint name_goes_on(Cursor *cursor, int64_t position) noexcept nogil:
    cdef uint32_t following = peek(cursor, position)
    return following in (c'_', c'-', c'/', c'\\') \
        or (following == c'.' and is_alphanumeric(peek(cursor, position + 1)))


cdef int64_t glued_word_start(Cursor *cursor, int64_t start, int64_t end) noexcept nogil:
    """Where a capitalised word follows a known extension at once, as in `q3.pdfThe totals`."""
    cdef int64_t word = end, glued = NOWHERE
    cdef bint has_lower_case = False
    if skip_blanks(cursor, end) in (end, cursor.end):
        return NOWHERE
    while glued == NOWHERE and word - 1 > start and is_letter(unit(cursor.text, word - 1)):
        word -= 1
        if unit(cursor.text, word) & 0x20:
            has_lower_case = True
        # All in capitals, as in `a.CD copy`, nothing shows where a word would start.
        elif (has_lower_case or unit(cursor.text, word - 1) & 0x20) \
                and is_known_extension(cursor.text, start, word):
            glued = word
    return glued


cdef void read_path(
    Cursor *cursor, const Rules *rules, int64_t start, bint mid_line, Source *source
) noexcept nogil:
    cdef int size
    cdef int64_t end, position = start, glued = NOWHERE, blank = NOWHERE
    cdef uint32_t character
    cdef bint spaced, has_backslash = False
    while True:
        position = skip_plain(cursor, position, PLAIN_IN_PATH)
        character = peek_character(cursor, position, &size)
        end = position + size
        has_backslash |= character == c'\\'
        if is_separator(character):
            spaced = is_blank(character)
            while is_separator(peek_character(cursor, end, &size)):
                spaced |= is_blank(peek_character(cursor, end, &size))
                end += size
            if is_before_rooted(cursor, end) or has_repeated_keyword(cursor, end):
                break
            if blank == NOWHERE and spaced:
                blank = position
        elif character == c'.':
            end = skip_name(cursor, end, b"")
            if is_known_extension(cursor.text, position + 1, end):
                source.resume = end if has_backslash else skip_written_breaks(cursor, end)
                if source.resume > end or not name_goes_on(cursor, end):
                    source.value_end = source.end = end
                    return
            elif glued == NOWHERE:
                glued = glued_word_start(cursor, position + 1, end)
            end = position + 1
        elif character == END \
                or (character in (c'm', c'M') and has_repeated_keyword(cursor, position)) \
                or (character in (c'[', c'<') and has_directive(cursor, rules, position)) \
                or (character == c'<' and (
                    has_closing_tag(cursor, position)
                    or character_at(cursor, position + 1) in (c'|', WIDE_BAR)
                )):
            break
        position = end
    end = skip_blanks_back(cursor.text, start, position)
    if glued != NOWHERE:
        end = glued
    elif mid_line and end > start:
        end = trim_url(cursor.text, start + 1, end if blank == NOWHERE else min(blank, end))
    source.value_end = source.end = source.resume = end


cdef bint match_wrapped(Cursor *cursor, int64_t start, Source *source) noexcept nogil:
    cdef int size
    cdef uint32_t mark = peek_character(cursor, start, &size)
    cdef uint32_t closer = c'>' if mark == c'<' else 0x201D if mark == 0x201C else mark
    cdef int64_t position = skip_opening_mark(cursor, start)
    cdef int64_t length = position - start, matched = 0
    source.value_start = position
    while length and position < cursor.end:
        matched = matched + size if peek_character(cursor, position, &size) == closer else 0
        position += size
        if matched == length:
            source.value_end = position - length
            source.end = source.resume = position
            return True
    return False


cdef bint match_source(
    Cursor *cursor, const Rules *rules, int64_t start, bint mid_line, Source *source
) noexcept nogil:
    cdef Hit link
    cdef int64_t end, bracket = start + (peek(cursor, start) == c'!')
    if start == cursor.end or has_closing_tag(cursor, start) \
            or match_markup(cursor, rules, start, &link):
        return False
    if match_wrapped(cursor, start, source):
        return True
    if match_link(cursor, bracket, False, &link) or match_link(cursor, bracket, True, &link):
        source[0] = Source(link.value_start, link.value_end, link.end, link.end)
        return True
    cdef int64_t after_scheme = skip_scheme(cursor, start)
    source.value_start = start
    if after_scheme == NOWHERE:
        read_path(cursor, rules, start, mid_line, source)
    else:
        end = url_end(cursor, rules, after_scheme)
        source.value_end = source.end = trim_url(cursor.text, after_scheme, end)
        source.resume = skip_written_breaks(cursor, end)
    return True


cdef inline bint is_rooted(const Text *text, const Source *source) noexcept nogil:
    cdef Cursor value = Cursor(text, source.value_end, False)
    return has_root(&value, source.value_start)


cdef inline bint has_rooted_value(const Text *text, const Hit *hit) noexcept nogil:
    cdef Cursor value = Cursor(text, hit.value_end, False)
    return has_root(&value, hit.value_start)


cdef inline bint is_wrapped(const Source *source) noexcept nogil:
    return source.end > source.value_end


cdef bint is_one_word(const Text *text, const Source *source) noexcept nogil:
    cdef Cursor value = Cursor(text, source.value_end, False)
    cdef int64_t position
    cdef int size
    for position in range(source.value_start, source.value_end):
        if is_blank(peek_character(&value, position, &size)):
            return False
    return True


cdef bint is_name(const Text *text, const Source *source) noexcept nogil:
    """Whether an unrooted value looks like a file."""
    cdef int64_t position, extension = source.value_end
    cdef bint has_slash = False
    while extension > source.value_start and is_alphanumeric(unit(text, extension - 1)):
        extension -= 1
    if extension in (source.value_start, source.value_end) or unit(text, extension - 1) != c'.':
        return False
    for position in range(source.value_start, extension):
        if unit(text, position) == c':':
            return False
        has_slash |= unit(text, position) in (c'/', c'\\')
    return is_known_extension(text, extension, source.value_end) \
        or (has_slash and is_one_word(text, source))


cdef bint may_be_first(
    Cursor *cursor, const Rules *rules, const Source *source, int64_t keyword
) noexcept nogil:
    if is_rooted(cursor.text, source):
        return True
    if not is_upper_case(cursor.text, keyword) or not is_name(cursor.text, source):
        return False
    if is_wrapped(source) or source.resume > source.end or is_one_word(cursor.text, source):
        return True
    cdef Hit tag
    cdef int64_t position = skip_blanks(cursor, source.end)
    while match_markup(cursor, rules, position, &tag):
        position = skip_blanks(cursor, tag.end)
    return position == cursor.end


cdef bint suits_the_keyword(
    const Text *text, const Source *source, int64_t start, int64_t end
) noexcept nogil:
    """A keyword in another case is mostly a label, as in `Media: /var/www/media/`."""
    while start < end and not c'a' <= unit(text, start) <= c'z':
        start += 1
    if start >= end:
        return True
    cdef Cursor value = Cursor(text, source.value_end, False)
    start = end = skip_scheme(&value, source.value_start)
    if start == NOWHERE:
        return ends_in_known_extension(text, source.value_start, source.value_end)
    while peek(&value, end) not in (c'?', c'#', END):
        end += 1
    while start < end and unit(text, start) != c'/':
        start += 1
    return ends_in_known_extension(text, start, end)


cdef inline bint may_follow(const Text *text, const Source *source, bint listed) noexcept nogil:
    return is_rooted(text, source) or (
        is_name(text, source) and (is_wrapped(source) or (listed and is_one_word(text, source)))
    )


cdef int64_t cut_end(Cursor *cursor, const Rules *rules, int64_t start) noexcept nogil:
    """The cut takes left-over JSON or stray punctuation along."""
    cdef int64_t end = start + (peek(cursor, start) == c'\\')
    if peek(cursor, end) == c'"' and is_one_of(peek(cursor, end + 1), b"}],:"):
        while end < cursor.end and not has_directive(cursor, rules, end):
            end += 1
        return end
    cdef int size
    cdef Hit tag
    cdef int64_t stray = skip_blanks(cursor, start)
    cdef uint32_t character = peek_character(cursor, stray, &size)
    end = stray
    while is_one_of(character, b".,;:!)]}\"'") or character in (0x3002, 0xFF0C):
        end += size
        character = peek_character(cursor, end, &size)
    if end > stray and (
        character == END or is_blank(character) or match_markup(cursor, rules, end, &tag)
    ):
        return end
    return start


cdef inline void add_source(Array *hits, int64_t start, const Source *source) noexcept nogil:
    cdef Hit hit
    found(&hit, MEDIA, start, source.end)
    hit.value_start, hit.value_end = source.value_start, source.value_end
    append(hits, &hit, 1, sizeof(Hit))


cdef bint read_media_line(
    Cursor *cursor, const Rules *rules, int64_t start, int64_t after_keyword, bint mid_line,
    Array *hits,
) noexcept nogil:
    """Add the sources and the tags between them. False if the line is text."""
    cdef Source source, following
    cdef Hit tag
    cdef bint listed = False
    cdef int64_t first = hits.count, through_source, gap
    cdef int64_t position = skip_separators(cursor, after_keyword, &listed)
    if not match_source(cursor, rules, position, mid_line, &source) \
            or not may_be_first(cursor, rules, &source, start) \
            or not suits_the_keyword(cursor.text, &source, start, position):
        return False
    add_source(hits, start, &source)
    while True:
        through_source, gap = hits.count, source.resume
        listed = source.resume > source.end and unit(cursor.text, source.resume - 1) == c','
        position = skip_separators(cursor, source.resume, &listed)
        while match_tag(cursor, rules, position, False, &tag) and is_tag(&tag):
            append(hits, &tag, 1, sizeof(Hit))
            position, gap = skip_separators(cursor, tag.end, &listed), tag.end
        if position == source.end \
                or not match_source(cursor, rules, position, mid_line, &following) \
                or not may_follow(cursor.text, &following, listed) \
                or not suits_the_keyword(cursor.text, &following, gap, position):
            break
        source = following
        add_source(hits, position, &source)
    hits.count = through_source
    if hits.failed:
        return False
    hit_in(hits, first).line_hits = <int>(hits.count - first)
    hit_in(hits, first).cut_end = cut_end(cursor, rules, source.resume)
    return True


cdef bint goes_on_in_prose(
    Cursor *line, const Rules *rules, int64_t start, int64_t after_keyword, Array *scratch
) noexcept nogil:
    """Whether a line that was cut off has left its sources behind, by a whole word."""
    cdef int64_t first = scratch.count
    if not read_media_line(line, rules, start, after_keyword, False, scratch):
        return False
    cdef const Hit *last = hit_in(scratch, scratch.count - 1)
    cdef Source rest = Source(skip_blanks(line, hit_in(scratch, first).cut_end), line.end, 0, 0)
    scratch.count = first
    return ends_in_known_extension(line.text, last.value_start, last.value_end) \
        and not is_one_word(line.text, &rest)


cdef bint is_cut_keyword(Cursor *line, int64_t start) noexcept nogil:
    """Whether a last line that was cut off is surely meant as a `MEDIA:` line."""
    cdef int64_t position
    cdef bint capitals = True
    for position in range(start, min(line.end, start + KEYWORD_LENGTH - 1)):
        capitals &= not unit(line.text, position) & 0x20
    if capitals:
        return line.end - start > 2
    return is_before_rooted(line, skip_blanks(line, start + KEYWORD_LENGTH))


cdef bint could_be_media_line(Cursor *cursor, int64_t start) noexcept nogil:
    """False once an unfinished line is plainly prose, such as `Media: TV and radio`."""
    if cursor.end - start <= KEYWORD_LENGTH or is_upper_case(cursor.text, start):
        return True
    cdef bint listed = False
    cdef int64_t value = skip_separators(cursor, start + KEYWORD_LENGTH, &listed)
    return peek(cursor, value) in (c'[', c'!') or skip_opening_mark(cursor, value) > value \
        or has_root(cursor, value) or cursor.starved
