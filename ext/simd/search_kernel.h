/* The search algorithm. search.h includes it once per instruction set, with V(name) naming that
 * set's functions. It reads only units 0 to `to` - 1: the last vector overlaps earlier text. */

#define IS(v, c) V(eq)(v, V(splat)(c, width), width)

/* The lanes at which `pattern` starts. */
RS_INLINE V(TARGET) V(m) V(match)(rs_pattern pattern, const char *data, int width, int64_t index) {
    const char *p = data + index * width;
    V(t) first = V(load)(p, width);
    if (pattern == RS_NEWLINE) return IS(first, '\n');
    if (pattern == RS_NEWLINE_OR_BACKTICK) return V(either)(IS(first, '\n'), IS(first, '`'));
    V(m) same = V(both)(V(eq)(first, V(load)(p + width, width), width), V(eq)(first, V(load)(p + 2 * width, width), width));
    return V(both)(same, V(either)(IS(first, '`'), IS(first, '~')));
}

/* Three equal units hold a pair that fills a lane twice as wide, which is quicker to rule out. */
RS_INLINE V(TARGET) uint64_t V(has_fence_pair)(const char *p, int width) {
    const V(t) low = V(load)(p, width), high = V(load)(p + sizeof low, width);
#define HAS(v, c) V(eq)(v, V(splat)(c | c << 8 * width, 2 * width), 2 * width)
    return V(mask)(V(either)(V(either)(HAS(low, '`'), HAS(low, '~')), V(either)(HAS(high, '`'), HAS(high, '~'))));
#undef HAS
}

RS_INLINE V(TARGET) int64_t V(find_in)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(width), bits = V(bits)(width);
    const int64_t stop = to - (pattern == RS_FENCE ? 2 : 0);
    int64_t index = from;
    uint64_t mask;
    for (; index + 2 * lanes <= stop; index += 2 * lanes) {
        if (pattern == RS_FENCE && width < 4 && lanes > 1 && !V(has_fence_pair)(data + (index + 1) * width, width)) continue;
        V(m) low = V(match)(pattern, data, width, index);
        V(m) high = V(match)(pattern, data, width, index + lanes);
        if (V(mask)(V(either)(low, high))) {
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

/* A load of 64 bytes nearly always spans two cache lines, which halves its speed from memory. */
#define SUITS_SHORTER \
    ((V(lanes)(1) > 1 && (to - 2) * width < V(lanes)(1)) || (V(lanes)(1) == 64 && (to - from) * width > 32768))

static V(TARGET) int64_t V(find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to) {
    if (SUITS_SHORTER) return V(shorter)(find)(pattern, data, width, from, to);
    switch (pattern) {
    case RS_FENCE: return V(find_width)(RS_FENCE, data, width, from, to);
    case RS_NEWLINE: return V(find_width)(RS_NEWLINE, data, width, from, to);
    default: return V(find_width)(RS_NEWLINE_OR_BACKTICK, data, width, from, to);
    }
}

#if V(SHUFFLES)
/* A bit for each byte at which a trigger's first places may be. Two get a close look, since dashes
 * and lines start with the same byte as some delimiters do. */
RS_INLINE V(TARGET) uint64_t V(candidates)(const V(table) *tables, const char *p) {
    V(t) refused = V(or)(V(refusals)(tables[0], V(load)(p, 1)), V(refusals)(tables[1], V(load)(p + 1, 1)));
    /* CJK punctuation starts with the same two bytes as a citation's bracket. */
    refused = V(or)(refused, V(low_refusals)(tables[2], V(load)(p + 2, 1)));
    for (int place = 3; place < RS_VECTOR_PLACES; place++) refused = V(or)(refused, V(some_refusals)(tables[place], V(load)(p + place, 1)));
    return V(spared)(refused);
}

/* Triggers go by low bytes, so wide units are narrowed first, a block at a time. */
RS_INLINE V(TARGET) int64_t V(find_trigger_in)(const rs_triggers *triggers, const char *data, int width, int64_t from, int64_t to) {
    const int lanes = V(lanes)(1), bits = V(bits)(1), ahead = RS_VECTOR_PLACES - 1;
    char narrowed[RS_NARROWED];
    V(table) tables[RS_VECTOR_PLACES];
    for (int place = 0; place < RS_VECTOR_PLACES; place++) tables[place] = V(table_of)(triggers->buckets + place);
    while (from < to - ahead) {
        const int64_t end = width == 1 || to - from < RS_NARROWED ? to : from + RS_NARROWED - lanes + ahead, stop = end - ahead;
        const int64_t base = width == 1 ? 0 : from < stop - lanes ? from : stop - lanes;
        const char *bytes = width == 1 ? data : narrowed;
        for (int64_t index = base; width > 1 && index < end; index += lanes) {
            const int64_t start = index < end - lanes ? index : end - lanes;
            rs_prefetch_lines(data + start * width, lanes * width);
            const V(t) low = V(narrow)(data + start * width, width);
            memcpy(narrowed + (start - base), &low, sizeof low);
        }
        for (int64_t index = from; index < stop; index += lanes) {
            uint64_t mask = 0;
            for (; index + lanes <= stop && !(mask = V(candidates)(tables, bytes + (index - base))); index += lanes)
                if (width == 1) rs_prefetch(data + index, RS_AHEAD);
            if (!mask && index < stop) mask = V(candidates)(tables, bytes + (stop - lanes - base)) >> ((index + lanes - stop) * bits);
            for (; mask; mask &= mask - 1) {
                const int64_t found = index + rs_lowest_bit(mask) / bits;
                if (rs_is_trigger(triggers, data, width, found, to)) return found;
            }
        }
        from = stop;
    }
    return rs_walk_to_trigger(triggers, data, width, from, to);
}
#define FIND_TRIGGER(width) (to - RS_VECTOR_PLACES < V(lanes)(1) ? V(shorter)(find_trigger)(triggers, data, width, from, to) : V(find_trigger_in)(triggers, data, width, from, to))
#else
#define FIND_TRIGGER(width) rs_walk_to_trigger(triggers, data, width, from, to)
#endif

static V(TARGET) int64_t V(find_trigger)(const rs_triggers *triggers, const char *data, int width, int64_t from, int64_t to) {
    return width == 1 ? FIND_TRIGGER(1) : width == 2 ? FIND_TRIGGER(2) : FIND_TRIGGER(4);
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

#undef FIND_TRIGGER
#undef IS
#undef SUITS_SHORTER
