/* The archive kernels, and the choice among them at run time. Plain C: it needs no Python. */
#ifndef RICHSCAN_ARCHIVE_KERNELS_H
#define RICHSCAN_ARCHIVE_KERNELS_H

#include "../simd/search.h"
#include "json.h"

#define RS_KERNEL_SOURCE "archive/json_kernel.h"
#include "../simd/each_instruction_set.h"

typedef struct {
    const char *name;
    int64_t (*find_needle)(const rs_filter *filter, const uint8_t *data, int64_t from, int64_t to, int only_markers,
                           int64_t *line_feeds);
    /* Check the value at `start` and add its nodes. Returns its end, or -1 with the walker's error set. */
    int64_t (*walk)(rs_walker *walker, int64_t start);
} rs_json_kernel;

#define RS_JSON_KERNEL(isa) {#isa, isa##_find_needle, isa##_walk}

/* As in `rs_kernels`, so this processor can run the first `rs_kernel_count()`. */
static const rs_json_kernel rs_json_kernels[] = {
    RS_JSON_KERNEL(portable),
#if RS_X86
    RS_JSON_KERNEL(sse2),
    RS_JSON_KERNEL(avx2),
    RS_JSON_KERNEL(avx512),
#elif RS_NEON
    RS_JSON_KERNEL(neon),
#endif
};

#endif
