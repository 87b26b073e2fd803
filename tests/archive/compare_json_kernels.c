/* Holds each archive kernel against the portable one, on JSON that touches a guard page. It needs
 * no Python, so it can be cross-compiled and run under an emulator. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "archive/kernels.h"

#define WORD(text) (const uint8_t *)(text)

static rs_needle needles[] = {
    {WORD("[["), WORD(""), WORD("ra"), 2, 0, 2, 0, 0, 1},
    {WORD("media"), WORD(""), WORD(":"), 5, 0, 1, 2, 1, 1},
    {WORD("\"session"), WORD("type"), WORD("\"\\"), 8, 4, 2, 0, 7, 0},
};
static rs_filter filter;
static rs_key keys[RS_KEY_SLOTS];

/* A list of strings, mostly valid. */
static void fill(uint8_t *data, int length) {
    static const char *const words[] = {
        "[[reply", "MEDIA:", "\\\"type\\\":\\\"session\\\"", "\\n", "\\\\", "\\\\\\\\\\\"", "\\u00e9", "\\/", "\",\n\"",
        "\xe5\xa5\xbd", "\",{\"type\":\"session\"},\"",
    };
    memset(data, 'x', (size_t)length);
    for (int at = 2 + rand() % 70; at + 30 < length; at += rand() % 70) {
        for (const char *word = words[rand() % (sizeof words / sizeof *words)]; *word; word++) data[at++] = (uint8_t)*word;
    }
    memcpy(data, "[\"", 2);
    memcpy(data + length - 2, "\"]", 2);
    if (rand() % 3 == 0) data[rand() % length] = (uint8_t)"\\\"\t"[rand() % 3];
}

static int filter_agrees(const rs_json_kernel *kernel, const uint8_t *data, int length) {
    for (int from = 0; from <= length; from++) {
        int64_t lines = 0, expected = 0;
        if (kernel->find_needle(&filter, data, from, length, from % 2, &lines) !=
                rs_json_kernels->find_needle(&filter, data, from, length, from % 2, &expected) || lines != expected)
            return 0;
    }
    return 1;
}

static int walker_agrees(const rs_json_kernel *kernel, const uint8_t *data, int length) {
    rs_walker walker = {data, length - rand() % 2, length, keys, NULL, 0, 0, RS_FINE, 0}, expected = walker;
    const int64_t end = kernel->walk(&walker, 0);
    const int same = end == rs_json_kernels->walk(&expected, 0) && walker.count == expected.count &&
                     (end < 0 ? walker.error == expected.error && walker.error_at == expected.error_at
                              : !memcmp(walker.nodes, expected.nodes, walker.count * sizeof(rs_node)));
    free(walker.nodes);
    free(expected.nodes);
    return same;
}

int main(void) {
    long page = sysconf(_SC_PAGESIZE);
    uint8_t *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE)) return 2;
    rs_build_filter(&filter, needles, sizeof needles / sizeof *needles);
    keys[rs_key_slot(keys, WORD("type"), 4)] = (rs_key){WORD("type"), 4};
    for (const rs_json_kernel *kernel = rs_json_kernels + 1; kernel < rs_json_kernels + rs_kernel_count(); kernel++) {
        srand(1);
        for (int round = 0; round < 1500; round++) {
            const int length = 4 + rand() % 300;
            uint8_t *data = round % 2 ? pages + page : pages + 2 * page - length;
            fill(data, length);
            if (!filter_agrees(kernel, data, length) || !walker_agrees(kernel, data, length)) {
                printf("%s differs in round %d\n", kernel->name, round);
                return 1;
            }
        }
        printf("%s agrees\n", kernel->name);
    }
    return 0;
}
