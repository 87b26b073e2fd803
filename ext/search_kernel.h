/* The search algorithm. search.h includes it once per instruction set, with V(name) naming that
 * set's functions. It reads only units 0 to `to` - 1: the last vector overlaps earlier text. */

#define IS(v, c) V(eq)(v, V(splat)(c, width), width)
#define IS_LETTER(v, c) IS(V(or)(v, V(splat)(0x20, width)), c)

RS_INLINE V(TARGET) V(t) V(marker)(rs_pattern pattern, V(t) first, V(t) second, int width) {
    V(t) marker = V(or)(V(and)(IS(first, '['), V(or)(IS(second, '['), IS_LETTER(second, 'e'))),
                        V(and)(IS_LETTER(first, 'a'), IS(second, ':')));
    if (pattern == RS_MARKER) return marker;
    return V(or)(marker, V(and)(IS(first, '!'), IS(second, '[')));
}

/* The lanes at which `pattern` starts. */
RS_INLINE V(TARGET) V(t) V(match)(rs_pattern pattern, const char *data, int width, int64_t index) {
    const char *p = data + index * width;
    V(t) first = V(load)(p, width);
    if (pattern == RS_NEWLINE) return IS(first, '\n');
    if (pattern == RS_NEWLINE_OR_BACKTICK) return V(or)(IS(first, '\n'), IS(first, '`'));
    V(t) second = V(load)(p + width, width);
    if (pattern == RS_FENCE) {
        V(t) third = V(load)(p + 2 * width, width);
        V(t) same = V(and)(V(eq)(first, second, width), V(eq)(first, third, width));
        return V(and)(same, V(or)(IS(first, '`'), IS(first, '~')));
    }
    return V(marker)(pattern, first, second, width);
}

/* Pass wide text that has no marker, as if it were bytes. Stops short of a marker or of `stop`. */
RS_INLINE V(TARGET) int64_t V(skip_wide)(rs_pattern pattern, const char *data, int width, int64_t index, int64_t stop) {
    for (; index + V(lanes)(1) <= stop; index += V(lanes)(1)) {
        const char *p = data + index * width;
        if (V(mask)(V(marker)(pattern, V(narrow)(p, width), V(narrow)(p + width, width), 1))) break;
        rs_prefetch(p, RS_AHEAD);
        if (width == 4) rs_prefetch(p, RS_AHEAD + 64);
    }
    return index;
}

RS_INLINE V(TARGET) int64_t V(find_in)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(width), bits = V(bits)(width);
    const int64_t stop = to - (rs_pattern_length(pattern) - 1);
    int64_t index = from;
    uint64_t mask;
    if (pattern <= RS_MARKER_OR_IMAGE && width > 1 && lanes > 1) index = V(skip_wide)(pattern, data, width, index, stop);
    for (; index + 2 * lanes <= stop; index += 2 * lanes) {
        if (pattern <= RS_MARKER_OR_IMAGE && lanes > 1) rs_prefetch(data + index * width, RS_AHEAD);
        V(t) low = V(match)(pattern, data, width, index);
        V(t) high = V(match)(pattern, data, width, index + lanes);
        if (V(mask)(V(or)(low, high))) {
            if ((mask = V(mask)(low))) return index + rs_lowest_bit(mask) / bits;
            return index + lanes + rs_lowest_bit(V(mask)(high)) / bits;
        }
    }
    for (; index < stop; index += lanes) {
        int64_t start = index + lanes <= stop ? index : stop - lanes;
        mask = V(mask)(V(match)(pattern, data, width, start)) >> ((index - start) * bits);
        if (mask) return index + rs_lowest_bit(mask) / bits;
    }
    return to;
}

RS_INLINE V(TARGET) int64_t V(find_width)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    if (width == 1) return V(find_in)(pattern, data, 1, from, to);
    if (width == 2) return V(find_in)(pattern, data, 2, from, to);
    return V(find_in)(pattern, data, 4, from, to);
}

static V(TARGET) int64_t V(find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    if (V(lanes)(1) > 1 && (to - 2) * width < V(lanes)(1)) return portable_find(pattern, data, width, from, to);
    switch (pattern) {
    case RS_MARKER: return V(find_width)(RS_MARKER, data, width, from, to);
    case RS_MARKER_OR_IMAGE: return V(find_width)(RS_MARKER_OR_IMAGE, data, width, from, to);
    case RS_FENCE: return V(find_width)(RS_FENCE, data, width, from, to);
    case RS_NEWLINE: return V(find_width)(RS_NEWLINE, data, width, from, to);
    default: return V(find_width)(RS_NEWLINE_OR_BACKTICK, data, width, from, to);
    }
}

RS_INLINE V(TARGET) int64_t V(line_start_in)(const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(width);
    for (; to - lanes >= from; to -= lanes) {
        uint64_t mask = V(mask)(V(match)(RS_NEWLINE, data, width, to - lanes));
        if (mask) return to - lanes + rs_highest_bit(mask) / V(bits)(width) + 1;
    }
    while (to > from && !portable_match(RS_NEWLINE, data, width, to - 1)) to--;
    return to;
}

static V(TARGET) int64_t V(line_start)(const char *data, int width, int64_t from, int64_t to) {
    if (width == 1) return V(line_start_in)(data, 1, from, to);
    if (width == 2) return V(line_start_in)(data, 2, from, to);
    return V(line_start_in)(data, 4, from, to);
}

#undef IS
#undef IS_LETTER
