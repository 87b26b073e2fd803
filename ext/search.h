/* The search kernels, and the choice among them at run time. Plain C: it needs no Python. */
#ifndef RICHSCAN_SEARCH_H
#define RICHSCAN_SEARCH_H

#include "vectors.h"

typedef enum {
    RS_MARKER,          /* "[[", "[e" or the "a:" of "media:", in either case */
    RS_MARKER_OR_IMAGE, /* those, or "![" */
    RS_FENCE,           /* three backticks or three tildes */
    RS_NEWLINE,
    RS_NEWLINE_OR_BACKTICK
} rs_pattern;

RS_INLINE int rs_pattern_length(rs_pattern pattern) {
    return pattern == RS_FENCE ? 3 : pattern < RS_FENCE ? 2 : 1;
}

#define V(name) portable_##name
#include "search_kernel.h"
#undef V

#if RS_X86
#define V(name) sse2_##name
#include "search_kernel.h"
#undef V
#define V(name) avx2_##name
#include "search_kernel.h"
#undef V
#elif RS_NEON
#define V(name) neon_##name
#include "search_kernel.h"
#undef V
#endif

typedef struct {
    const char *name;
    /* The first place in [from, to) that holds the whole pattern, or `to`. */
    int64_t (*find)(rs_pattern pattern, const char *data, int width, int64_t from, int64_t to);
    /* The place after the last newline in [from, to), or `from`. */
    int64_t (*line_start)(const char *data, int width, int64_t from, int64_t to);
} rs_kernel;

#define RS_KERNEL(isa) {#isa, isa##_find, isa##_line_start}

/* From slowest to fastest. */
static const rs_kernel rs_kernels[] = {
    RS_KERNEL(portable),
#if RS_X86
    RS_KERNEL(sse2),
    RS_KERNEL(avx2),
#elif RS_NEON
    RS_KERNEL(neon),
#endif
};

/* How many of `rs_kernels` this processor can run. */
static inline int rs_kernel_count(void) {
    int count = (int)(sizeof rs_kernels / sizeof *rs_kernels);
#if RS_X86
    if (!__builtin_cpu_supports("avx2")) count--;
#endif
    return count;
}

#endif
