/* The archive filter's search. search.h includes it once per instruction set, like search_kernel.h. */

#define IS(v, c) V(eq)(v, V(splat)(c, 1), 1)
#define IS_LETTER(v, c) IS(V(or)(v, V(splat)(0x20, 1)), c)
#define PAIR(a, b) V(and)(IS(first, a), IS(second, b))

/* The lanes with a line feed, or with two bytes of a marker. */
RS_INLINE V(TARGET) V(t) V(suspects)(const uint8_t *p, int all_markers) {
    V(t) first = V(load)(p, 1), second = V(load)(p + 1, 1);
    V(t) found = IS(first, '\n');
#if V(LOOKS_UP_PAIRS)
    found = V(or)(found, V(usual_pairs)(first, second));
#else
#define OR_PAIR(a, b, fold) \
    found = V(or)(found, V(and)(IS_LETTER(first, a | 0x20), fold ? IS_LETTER(second, b) : IS(second, b)));
    RS_USUAL_PAIRS(OR_PAIR)
#undef OR_PAIR
#endif
    if (!all_markers) return found;
    V(t) call = V(or)(PAIR('l', '_'), PAIR('n', '_'));
    V(t) media = V(or)(PAIR('a', 'U'), PAIR('o', 'A'));
    return V(or)(V(or)(found, PAIR('!', '[')), V(or)(call, media));
}

RS_INLINE V(TARGET) rs_marker V(next_marker_in)(rs_walk *walk, int all_markers) {
    const int lanes = V(lanes)(1), bits = V(bits)(1);
    /* As many vectors as fill one mask share a branch. */
    const int stride = lanes > 1 ? 64 / bits : 1;
    const uint8_t *data = walk->data;
    const int64_t end = walk->end;
    int64_t index = walk->position;
    rs_marker marker;
    for (; index + stride < end; index += stride) {
        uint64_t mask = 0;
        if (lanes > 1) rs_prefetch(data + index, RS_AHEAD);
        for (int lane = 0; lane < stride; lane += lanes)
            mask |= V(mask)(V(suspects)(data + index + lane, all_markers)) << (lane * bits);
        while (mask) {
            const int bit = rs_lowest_bit(mask);
            if ((marker = rs_step(walk, index + bit / bits))) return marker;
            mask ^= (((uint64_t)1 << bits) - 1) << bit;
        }
    }
    for (; index < end; index++)
        if (index + 1 < end ? portable_suspects(data + index, all_markers) : data[index] == '\n')
            if ((marker = rs_step(walk, index))) return marker;
    walk->position = end;
    return RS_NO_MARKER;
}

static V(TARGET) rs_marker V(next_marker)(rs_walk *walk) {
    return walk->images || walk->tools ? V(next_marker_in)(walk, 1) : V(next_marker_in)(walk, 0);
}

static V(TARGET) int V(names_assistant)(const uint8_t *data, int64_t from, int64_t to) {
    const int lanes = V(lanes)(1), last = sizeof "assistant" - 2;
    while (from + last < to) {
        if (from + last + lanes <= to) {
            V(t) first = V(load)(data + from, 1), second = V(load)(data + from + last, 1);
            const uint64_t mask = V(mask)(V(and)(PAIR('a', 't'), IS(V(load)(data + from + 2, 1), 's')));
            from += mask ? rs_lowest_bit(mask) / V(bits)(1) : lanes;
            if (!mask) continue;
        }
        if (memcmp(data + from++, "assistant", last + 1) == 0) return 1;
    }
    return 0;
}

#undef IS
#undef IS_LETTER
#undef PAIR
