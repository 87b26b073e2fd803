/* The search kernels, and the choice among them at run time. Plain C: it needs no Python. */
#ifndef RICHSCAN_SEARCH_H
#define RICHSCAN_SEARCH_H

#include <stddef.h>

#include "vectors.h"

typedef enum {
    RS_MARKER,          /* "[[", "[e" or the "a:" of "media:", in either case */
    RS_MARKER_OR_IMAGE, /* those, or "![" */
    RS_FENCE,           /* three backticks or three tildes */
    RS_NEWLINE,
    RS_NEWLINE_OR_BACKTICK,
    RS_PAIRS            /* a marker, an image, "<", or any of an `rs_pairs` */
} rs_pattern;

RS_INLINE int rs_pattern_length(rs_pattern pattern) {
    return pattern == RS_FENCE ? 3 : pattern == RS_NEWLINE || pattern == RS_NEWLINE_OR_BACKTICK ? 1 : 2;
}

typedef struct {
    uint8_t first, second;
} rs_pair;

#define RS_USUAL_PAIR_COUNT 4

/* There is room for each of a dialect's tokens and for its keyword. Spare places repeat the last. */
typedef struct {
    int count;
    rs_pair members[65];
    uint8_t is_first[128];
} rs_pairs;

static inline void rs_add_pair(rs_pairs *pairs, uint8_t first, uint8_t second) {
    for (int index = pairs->count; index == pairs->count || index < RS_USUAL_PAIR_COUNT; index++)
        pairs->members[index] = (rs_pair){first, second};
    pairs->count++;
    pairs->is_first[first] = 1;
}

#define RS_KERNEL_SOURCE "search_kernel.h"
#include "each_instruction_set.h"

typedef struct {
    const char *name;
    /* The first place in [from, to) that holds the whole pattern, or `to`. */
    int64_t (*find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to);
    int64_t (*find_pairs)(const rs_pairs *pairs, const char *data, int width, int64_t from, int64_t to);
    /* The place after the last newline in [from, to), or `from`. */
    int64_t (*line_start)(const char *data, int width, int64_t from, int64_t to);
} rs_kernel;

#define RS_KERNEL(isa) {#isa, isa##_find, isa##_find_pairs, isa##_line_start}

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
