/* Holds each kernel against the portable one, in every width, on text that touches a guard page.
 * It needs no Python, so it can be cross-compiled and run under an emulator. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "simd/search.h"

static const char marks[] = "[[[eEaA::!```~~~\n";

/* A long text is sparse, so that a search goes on from one narrowed block into the next. */
static void fill(char *data, int width, int length) {
    int rarity = 1 + rand() % (length > 300 ? 400 : 40);
    for (int index = 0; index < length; index++) {
        uint32_t unit = rand() % rarity ? 'x' : (uint32_t)marks[rand() % (sizeof marks - 1)];
        if (index && rand() % 3 == 0) unit = portable_load(data + (index - 1) * width, width) & 0x7F;
        /* A mark in the low byte of a larger unit is no mark. */
        if (rand() % 16 == 0) unit |= 0x80u << (rand() % (width == 4 ? 13 : width == 2 ? 9 : 1));
        memcpy(data + index * width, &unit, width);
    }
}

static rs_triggers triggers;

/* Each trigger takes a few of the marks at its first places, and anything after those. */
static void deal_triggers(void) {
    memset(&triggers, 0, sizeof triggers);
    for (int trigger = 0; trigger < 12; trigger++) {
        int length = 1 + (trigger > 0) + rand() % RS_PLACES, bucket = trigger % 8;
        for (int count = 0; count < 2 * length; count++)
            rs_accept(&triggers, trigger, bucket, count / 2, marks[rand() % (sizeof marks - 1)] | (rand() % 8 ? 0 : 0x80));
        rs_end_trigger(&triggers, trigger, bucket, length);
    }
}

static int agrees(const rs_kernel *kernel, const char *data, int width, int from, int to) {
    const rs_kernel *portable = rs_kernels;
    for (rs_pattern pattern = RS_FENCE; pattern <= RS_NEWLINE_OR_BACKTICK; pattern++) {
        if (kernel->find(pattern, data, width, from, to) != portable->find(pattern, data, width, from, to)) return 0;
    }
    if (kernel->find_trigger(&triggers, data, width, from, to) != portable->find_trigger(&triggers, data, width, from, to)) return 0;
    return kernel->line_start(data, width, from, to) == portable->line_start(data, width, from, to);
}

int main(void) {
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE)) return 2;
    for (const rs_kernel *kernel = rs_kernels + 1; kernel < rs_kernels + rs_kernel_count(); kernel++) {
        srand(1);
        for (int round = 0; round < 3000; round++) {
            int width = 1 << round % 3, length = rand() % (round % 50 ? 300 : 1024);
            char *data = round % 2 ? pages + page : pages + 2 * page - length * width;
            fill(data, width, length);
            deal_triggers();
            for (int from = 0; from <= length; from++) {
                if (!agrees(kernel, data, width, from, length)) {
                    printf("%s differs in round %d from %d\n", kernel->name, round, from);
                    return 1;
                }
            }
        }
        printf("%s agrees\n", kernel->name);
    }
    return 0;
}
