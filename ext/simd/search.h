/* The search kernels, and the choice among them at run time. Plain C: it needs no Python. */
#ifndef RICHSCAN_SEARCH_H
#define RICHSCAN_SEARCH_H

#include <stddef.h>

#include "vectors.h"

/* A fence is three backticks or three tildes. */
typedef enum { RS_FENCE, RS_NEWLINE, RS_NEWLINE_OR_BACKTICK } rs_pattern;

/* Vectors look at the first places of a trigger, and what passes them is held against the rest. */
#define RS_VECTOR_PLACES 6
#define RS_PLACES 12
/* So many wide units are narrowed at a time. */
#define RS_NARROWED 512

/* For each place and low byte: the buckets that accept it, and the triggers, one bit each. */
typedef struct {
    rs_table buckets[RS_VECTOR_PLACES];
    uint64_t exact[RS_PLACES][256];
    /* The triggers that have ended before each place. */
    uint64_t ended[RS_PLACES];
} rs_triggers;

/* Triggers beyond 64 share a bit, so that any mix of them is found too. */
static inline void rs_accept(rs_triggers *triggers, int trigger, int bucket, int place, uint8_t byte) {
    if (place < RS_VECTOR_PLACES) rs_add_entry(triggers->buckets + place, byte, (uint8_t)(1 << bucket));
    if (place < RS_PLACES) triggers->exact[place][byte] |= (uint64_t)1 << (trigger & 63);
}

static inline void rs_end_trigger(rs_triggers *triggers, int trigger, int bucket, int length) {
    for (int place = length; place < RS_PLACES; place++) triggers->ended[place] |= (uint64_t)1 << (trigger & 63);
    for (int place = length; place < RS_VECTOR_PLACES; place++)
        for (int byte = 0; byte < 256; byte++) rs_accept(triggers, trigger, bucket, place, (uint8_t)byte);
}

RS_INLINE int rs_is_trigger(const rs_triggers *triggers, const char *data, int width, int64_t index, int64_t to) {
#define RS_ACCEPTING(place) triggers->exact[place][portable_load(data + (index + (place)) * width, width) & 0xFF]
    /* One branch for two places is mispredicted less. A shorter trigger accepts anything at the second. */
    uint64_t left = RS_ACCEPTING(0) & (index + 1 < to ? RS_ACCEPTING(1) : UINT64_MAX);
    for (int place = 2; left && place < RS_PLACES && !(left & triggers->ended[place]) && index + place < to; place++)
        left &= RS_ACCEPTING(place);
    return left != 0;
#undef RS_ACCEPTING
}

RS_INLINE int64_t rs_walk_to_trigger(const rs_triggers *triggers, const char *data, int width, int64_t from, int64_t to) {
    while (from < to && !rs_is_trigger(triggers, data, width, from, to)) from++;
    return from < to ? from : to;
}

#define RS_KERNEL_SOURCE "search_kernel.h"
#include "each_instruction_set.h"

typedef struct {
    const char *name;
    /* The first place in [from, to) that holds the whole pattern, or `to`. */
    int64_t (*find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to);
    /* The first place where a trigger may start, also one that `to` cuts off; or `to`. */
    int64_t (*find_trigger)(const rs_triggers *triggers, const char *data, int width, int64_t from, int64_t to);
    /* The place after the last newline in [from, to), or `from`. */
    int64_t (*line_start)(const char *data, int width, int64_t from, int64_t to);
} rs_kernel;

#define RS_KERNEL(isa) {#isa, isa##_find, isa##_find_trigger, isa##_line_start}

/* From slowest to fastest. */
static const rs_kernel rs_kernels[] = {
    RS_KERNEL(portable),
#if RS_X86
    RS_KERNEL(sse2),
    RS_KERNEL(avx2),
    RS_KERNEL(avx512),
#elif RS_NEON
    RS_KERNEL(neon),
#endif
};

/* How many of `rs_kernels` this processor can run. */
static inline int rs_kernel_count(void) {
    int count = (int)(sizeof rs_kernels / sizeof *rs_kernels);
#if RS_X86
    if (!__builtin_cpu_supports("avx2")) return count - 2;
    /* The first processors with AVX-512 slow down to run it. Those that also have VBMI do not. */
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vbmi")) return count - 1;
#endif
    return count;
}

#endif
