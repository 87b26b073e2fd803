/* The search algorithm. search.h includes it once per instruction set, with V(name) naming that
 * set's functions. It reads only units 0 to `to` - 1: the last vector overlaps earlier text. */

#define IS(v, c) V(eq)(v, V(splat)(c, width), width)
#define IS_LETTER(v, c) IS(V(or)(v, V(splat)(0x20, width)), c)
#define IS_PAIR(index) V(both)(IS(first, pairs->members[index].first), IS(second, pairs->members[index].second))

/* The lanes at which a pattern of two units starts. */
RS_INLINE V(TARGET) V(m) V(pair)(rs_pattern pattern, const rs_pairs *pairs, V(t) first, V(t) second, int width) {
    V(m) found = V(either)(V(both)(IS(first, '['), V(either)(IS(second, '['), IS_LETTER(second, 'e'))),
                           V(both)(IS_LETTER(first, 'a'), IS(second, ':')));
    if (pattern == RS_MARKER) return found;
    found = V(either)(found, V(both)(IS(first, '!'), IS(second, '[')));
    if (pattern == RS_MARKER_OR_IMAGE) return found;
    found = V(either)(found, IS(first, '<'));
    /* A fixed count lets the compiler keep these in registers. */
    for (int index = 0; index < RS_USUAL_PAIR_COUNT; index++) found = V(either)(found, IS_PAIR(index));
    for (int index = RS_USUAL_PAIR_COUNT; index < pairs->count; index++) found = V(either)(found, IS_PAIR(index));
    return found;
}

/* The lanes at which `pattern` starts. */
RS_INLINE V(TARGET) V(m) V(match)(rs_pattern pattern, const rs_pairs *pairs, const char *data, int width, int64_t index) {
    const char *p = data + index * width;
    V(t) first = V(load)(p, width);
    if (pattern == RS_NEWLINE) return IS(first, '\n');
    if (pattern == RS_NEWLINE_OR_BACKTICK) return V(either)(IS(first, '\n'), IS(first, '`'));
    V(t) second = V(load)(p + width, width);
    if (pattern == RS_FENCE) {
        V(t) third = V(load)(p + 2 * width, width);
        V(m) same = V(both)(V(eq)(first, second, width), V(eq)(first, third, width));
        return V(both)(same, V(either)(IS(first, '`'), IS(first, '~')));
    }
    return V(pair)(pattern, pairs, first, second, width);
}

/* Pass wide text that has no pair, as if it were bytes. Stops short of a pair, if at all. */
RS_INLINE V(TARGET) int64_t V(skip_wide)(rs_pattern pattern, const rs_pairs *pairs, const char *data, int width, int64_t index, int64_t stop) {
    const int lanes = V(lanes)(1);
    for (; index < stop && stop >= lanes; index += lanes) {
        const char *p = data + (index + lanes <= stop ? index : stop - lanes) * width;
        if (V(mask)(V(pair)(pattern, pairs, V(narrow)(p, width), V(narrow)(p + width, width), 1))) break;
        rs_prefetch_lines(p, lanes * width);
    }
    return index;
}

RS_INLINE V(TARGET) int64_t V(find_in)(rs_pattern pattern, const rs_pairs *pairs, const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(width), bits = V(bits)(width);
    const int long_way = rs_pattern_length(pattern) == 2 && lanes > 1;
    const int64_t stop = to - (rs_pattern_length(pattern) - 1);
    int64_t index = from;
    uint64_t mask;
    if (long_way && width > 1) index = V(skip_wide)(pattern, pairs, data, width, index, stop);
    for (; index + 2 * lanes <= stop; index += 2 * lanes) {
        if (long_way) rs_prefetch_lines(data + index * width, 2 * lanes * width);
        V(m) low = V(match)(pattern, pairs, data, width, index);
        V(m) high = V(match)(pattern, pairs, data, width, index + lanes);
        if (V(mask)(V(either)(low, high))) {
            if ((mask = V(mask)(low))) return index + rs_lowest_bit(mask) / bits;
            return index + lanes + rs_lowest_bit(V(mask)(high)) / bits;
        }
    }
    for (; index < stop; index += lanes) {
        int64_t start = index + lanes <= stop ? index : stop - lanes;
        mask = V(mask)(V(match)(pattern, pairs, data, width, start)) >> ((index - start) * bits);
        if (mask) return index + rs_lowest_bit(mask) / bits;
    }
    return to;
}

RS_INLINE V(TARGET) int64_t V(find_width)(rs_pattern pattern, const rs_pairs *pairs, const char *data, int width, int64_t from, int64_t to) {
    if (width == 1) return V(find_in)(pattern, pairs, data, 1, from, to);
    if (width == 2) return V(find_in)(pattern, pairs, data, 2, from, to);
    return V(find_in)(pattern, pairs, data, 4, from, to);
}

/* A load of 64 bytes nearly always spans two cache lines, which halves its speed from memory. */
#define SUITS_SHORTER \
    ((V(lanes)(1) > 1 && (to - 2) * width < V(lanes)(1)) || (V(lanes)(1) == 64 && (to - from) * width > 32768))

static V(TARGET) int64_t V(find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    if (SUITS_SHORTER) return V(shorter)(find)(pattern, data, width, from, to);
    switch (pattern) {
    case RS_MARKER: return V(find_width)(RS_MARKER, NULL, data, width, from, to);
    case RS_MARKER_OR_IMAGE: return V(find_width)(RS_MARKER_OR_IMAGE, NULL, data, width, from, to);
    case RS_FENCE: return V(find_width)(RS_FENCE, NULL, data, width, from, to);
    case RS_NEWLINE: return V(find_width)(RS_NEWLINE, NULL, data, width, from, to);
    default: return V(find_width)(RS_NEWLINE_OR_BACKTICK, NULL, data, width, from, to);
    }
}

static V(TARGET) int64_t V(find_pairs)(const rs_pairs *pairs, const char *data, int width, int64_t from, int64_t to) {
    if (SUITS_SHORTER) return V(shorter)(find_pairs)(pairs, data, width, from, to);
    return V(find_width)(RS_PAIRS, pairs, data, width, from, to);
}

RS_INLINE V(TARGET) int64_t V(line_start_in)(const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(width);
    for (; to - lanes >= from; to -= lanes) {
        uint64_t mask = V(mask)(V(match)(RS_NEWLINE, NULL, data, width, to - lanes));
        if (mask) return to - lanes + rs_highest_bit(mask) / V(bits)(width) + 1;
    }
    while (to > from && !portable_match(RS_NEWLINE, NULL, data, width, to - 1)) to--;
    return to;
}

static V(TARGET) int64_t V(line_start)(const char *data, int width, int64_t from, int64_t to) {
    if (width == 1) return V(line_start_in)(data, 1, from, to);
    if (width == 2) return V(line_start_in)(data, 2, from, to);
    return V(line_start_in)(data, 4, from, to);
}

#undef IS
#undef IS_PAIR
#undef SUITS_SHORTER
#undef IS_LETTER
