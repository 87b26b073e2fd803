/* The filter's search and the JSON walker. kernels.h includes this once per instruction set, with
 * V(name) naming that set's functions. */

/* The anchor of the first needle in [from, to), or `to`. The line feeds before it are added up. */
static V(BLOCK_TARGET) int64_t V(find_needle)(const rs_filter *filter, const uint8_t *data, int64_t from, int64_t to,
                                              int only_markers, int64_t *line_feeds) {
    int64_t at = from, passed = 0;
    for (; at + 64 + RS_WINDOW <= to; at += 64) {
        const uint64_t newlines = V(equal)(data + at, '\n');
        for (uint64_t mask = V(suspects)(filter, data + at); rs_rarely(mask); mask &= mask - 1)
            if (rs_confirm(filter, data, from, to, at + rs_lowest_bit(mask), only_markers)) {
                *line_feeds += passed + rs_count_bits(newlines & (mask ^ (mask - 1)));
                return at + rs_lowest_bit(mask);
            }
        passed += rs_count_bits(newlines);
    }
    for (; at < to; at++) {
        if (rs_buckets(filter, data + at, to - at) && rs_confirm(filter, data, from, to, at, only_markers)) break;
        passed += data[at] == '\n';
    }
    *line_feeds += passed;
    return at;
}

/* Pass text and the usual escapes. Stops at a quote, a control, another escape, or near the end. */
RS_INLINE V(BLOCK_TARGET) int64_t V(skip_text)(const rs_walker *walker, int64_t at) {
    const uint64_t odd = 0xAAAAAAAAAAAAAAAA;
    while (at < walker->end && at + 64 <= walker->readable) {
        const uint8_t *p = walker->data + at;
        const uint64_t quotes = V(equal)(p, '"'), slashes = V(equal)(p, '\\');
        /* The borrow runs through each row of backslashes. That leaves those that start an escape,
         * and the byte after a row of odd length. */
        const uint64_t escapes = (((slashes << 1) | odd) - slashes) ^ odd, escaped = escapes ^ slashes;
        const uint64_t usual = quotes | slashes | V(equal)(p, 'n') | V(equal)(p, 't');
        const uint64_t stops = (quotes & ~escaped) | V(controls)(p) | (escaped & ~usual) >> 1;
        if (stops) return at + rs_lowest_bit(stops);
        if (rs_rarely((escapes & slashes) >> 63)) return at + 63;
        at += 64;
    }
    return at;
}

static V(BLOCK_TARGET) int64_t V(pass_any_string)(rs_walker *walker, int64_t quote) {
    const uint8_t *data = walker->data;
    const int64_t end = walker->end;
    int64_t at = quote + 1;
    while ((at = V(skip_text)(walker, at)) < end) {
        if (data[at] == '"') return at + 1;
        if (data[at] < 0x20) return rs_fail(walker, RS_CONTROL, at);
        if (data[at] != '\\') at++;
        else do {
            if (at + 1 == end) return rs_fail(walker, RS_OPEN_STRING, quote);
            if (rs_short_escape(data[at + 1])) at += 2;
            else if (data[at + 1] == 'u' && at + 6 <= end && rs_hex_unit(data + at + 2) >= 0) at += 6;
            else return rs_fail(walker, RS_BAD_ESCAPE, at);
        } while (at < end && data[at] == '\\');
    }
    return rs_fail(walker, RS_OPEN_STRING, quote);
}

/* Most strings are short, and have no escape. */
RS_INLINE V(BLOCK_TARGET) int64_t V(pass_string)(rs_walker *walker, int64_t quote, int *plain) {
    if (quote + 65 <= walker->readable) {
        const uint8_t *p = walker->data + quote + 1;
        const uint64_t quotes = V(equal)(p, '"'), others = V(equal)(p, '\\') | V(controls)(p);
        if (quotes && !(others & (quotes - 1)) && quote + 1 + rs_lowest_bit(quotes) < walker->end)
            return *plain = 1, quote + 2 + rs_lowest_bit(quotes);
    }
    *plain = 0;
    return V(pass_any_string)(walker, quote);
}

static V(BLOCK_TARGET) int64_t V(pass_list)(rs_walker *walker, int64_t at, int depth, int *noted);
static V(BLOCK_TARGET) int64_t V(pass_object)(rs_walker *walker, int64_t at, int depth, int noted);

/* Pass the value at `start`. If it is to be `noted`, it becomes the next node. */
RS_INLINE V(BLOCK_TARGET) int64_t V(pass_value)(rs_walker *walker, int64_t start, int depth, int noted, int key) {
    if (start >= walker->end) return rs_fail(walker, RS_NO_VALUE, start);
    const uint32_t index = walker->count;
    if (noted && index == walker->capacity && !rs_grow_nodes(walker)) return rs_fail(walker, RS_NO_MEMORY, start);
    walker->count += (uint32_t)noted;
    const uint8_t first = walker->data[start];
    int plain = noted;
    rs_type type;
    int64_t end;
    if (first == '"') type = RS_STRING, end = V(pass_string)(walker, start, &plain);
    else if ((first | 0x20) != '{') end = rs_pass_scalar(walker, start, &type);
    else if (depth == RS_MAX_DEPTH) return rs_fail(walker, RS_TOO_DEEP, start);
    else if (first == '{') type = RS_OBJECT, end = V(pass_object)(walker, start + 1, depth + 1, noted);
    else type = RS_LIST, end = V(pass_list)(walker, start + 1, depth + 1, &plain);
    if (noted)
        walker->nodes[index] =
            (rs_node){(uint32_t)start, (uint32_t)end, walker->count, (uint16_t)key, (uint8_t)type, (uint8_t)plain};
    return end;
}

#define SKIP_TO(byte) ((at = rs_skip_space(data, at, end)) < end && data[at] == (byte))

static V(BLOCK_TARGET) int64_t V(pass_list)(rs_walker *walker, int64_t at, int depth, int *noted) {
    const uint8_t *data = walker->data;
    const int64_t end = walker->end;
    const uint32_t first = walker->count;
    if (SKIP_TO(']')) return at + 1;
    while ((at = V(pass_value)(walker, rs_skip_space(data, at, end), depth, *noted, 0)) >= 0) {
        if (walker->count - first > RS_LIST_NODES) walker->count = first, *noted = 0;
        if (!SKIP_TO(',')) return SKIP_TO(']') ? at + 1 : rs_fail(walker, RS_NO_COMMA, at);
        at++;
    }
    return -1;
}

static V(BLOCK_TARGET) int64_t V(pass_object)(rs_walker *walker, int64_t at, int depth, int noted) {
    const uint8_t *data = walker->data;
    const int64_t end = walker->end;
    if (SKIP_TO('}')) return at + 1;
    while (SKIP_TO('"')) {
        const int64_t quote = at;
        int plain;
        if ((at = V(pass_string)(walker, quote, &plain)) < 0) return -1;
        const int key = noted ? rs_known_key(walker, quote + 1, at - 1, plain) : 0;
        if (!SKIP_TO(':')) return rs_fail(walker, RS_NO_COLON, at);
        if ((at = V(pass_value)(walker, rs_skip_space(data, at + 1, end), depth, key != 0, key)) < 0) return -1;
        if (!SKIP_TO(',')) return SKIP_TO('}') ? at + 1 : rs_fail(walker, RS_NO_COMMA, at);
        at++;
    }
    return rs_fail(walker, RS_NO_KEY, at);
}

#undef SKIP_TO

static V(BLOCK_TARGET) int64_t V(walk)(rs_walker *walker, int64_t start) { return V(pass_value)(walker, start, 0, 1, 0); }
