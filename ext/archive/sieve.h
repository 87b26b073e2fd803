/* Finds many words at once, at a cost that does not grow with their number.
 *
 * A word of n bytes holds n - 3 runs of four, so a look at every (n - 3)th position misses none.
 * A table says at which offsets in some word such a run stands. Only there is a word looked up. */
#ifndef RICHSCAN_SIEVE_H
#define RICHSCAN_SIEVE_H

#include <stdint.h>
#include <string.h>

#include "needles.h"

#define RS_LONGEST_WORD 32
#define RS_RUN_BITS 15

typedef struct {
    /* For each hash of a run, one bit for each offset. */
    uint16_t offsets[1 << RS_RUN_BITS];
    /* A run is shorter than four bytes if a word is. */
    uint32_t run_mask;
    int stride;
    /* Bit n is set if a word has n bytes. */
    uint64_t lengths;
    /* An open table of the words' hashes, at most half full. */
    uint64_t *hashes, slot_mask;
} rs_sieve;

static inline uint32_t rs_run_hash(const rs_sieve *sieve, const uint8_t *at, size_t readable) {
    uint32_t run = 0;
    memcpy(&run, at, readable);
    return (run & sieve->run_mask) * 0x9E3779B1u >> (32 - RS_RUN_BITS);
}

static inline uint64_t rs_hash_on(uint64_t hash, uint8_t byte) { return (hash + byte + 1) * 0x9E3779B97F4A7C15u; }

static inline uint64_t *rs_hash_slot(const rs_sieve *sieve, uint64_t hash) {
    uint64_t slot = hash >> 32;
    while (sieve->hashes[slot &= sieve->slot_mask] && sieve->hashes[slot] != hash) slot++;
    return sieve->hashes + slot;
}

/* `sieve` and `hashes` are all zeros, and `slots` is a power of two. */
static inline void rs_start_sieve(rs_sieve *sieve, int shortest, uint64_t *hashes, uint64_t slots) {
    const int run = shortest < 4 ? shortest : 4;
    memset(&sieve->run_mask, 0xFF, (size_t)run);
    sieve->stride = shortest - run < 16 ? shortest - run + 1 : 16;
    sieve->hashes = hashes;
    sieve->slot_mask = slots - 1;
}

static inline void rs_add_word(rs_sieve *sieve, const uint8_t *word, int length) {
    uint64_t hash = 0;
    for (int at = 0; at < length; at++) hash = rs_hash_on(hash, word[at]);
    *rs_hash_slot(sieve, hash) = hash;
    sieve->lengths |= (uint64_t)1 << length;
    for (int at = 0; at < sieve->stride; at++)
        sieve->offsets[rs_run_hash(sieve, word + at, length < 4 ? (size_t)length : 4)] |= (uint16_t)(1 << at);
}

static int rs_word_at(const rs_sieve *sieve, const uint8_t *data, int64_t readable) {
    uint64_t hash = 0;
    for (int length = 1; length <= readable && sieve->lengths >> length; length++) {
        hash = rs_hash_on(hash, data[length - 1]);
        if (sieve->lengths >> length & 1 && *rs_hash_slot(sieve, hash)) return 1;
    }
    return 0;
}

/* The first word that starts in [from, to) and ends within `size`, or `to`. */
static inline int64_t rs_find_word(const rs_sieve *sieve, const uint8_t *data, int64_t from, int64_t to, int64_t size) {
    const int stride = sieve->stride;
    const int64_t last = to + stride - 1 < size - 3 ? to + stride - 1 : size - 3;
    int64_t at = from + stride - 1;
    for (; at < last; at += stride) {
        const unsigned offsets = sieve->offsets[rs_run_hash(sieve, data + at, 4)];
        if (!rs_rarely(offsets)) continue;
        for (int64_t start = at - stride + 1; start <= at && start < to; start++)
            if (offsets >> (at - start) & 1 && rs_word_at(sieve, data + start, size - start)) return start;
    }
    for (at -= stride - 1; at < to; at++)
        if (rs_word_at(sieve, data + at, size - at)) return at;
    return to;
}

/* The same for a backslash, `u00` and a digit from 2 to 7: an escape of printable ASCII. */
static inline int64_t rs_find_ascii_escape(const uint8_t *data, int64_t from, int64_t to, int64_t size) {
    const int64_t last = to < size - 4 ? to : size - 4;
    for (int64_t block = from; block < last; block += 256) {
        const uint8_t *p = data + block;
        const int count = last - block < 256 ? (int)(last - block) : 256;
        uint8_t any = 0; /* Compilers make vector code of this loop. */
        for (int at = 0; at < count; at++) any |= (p[at] == '\\') & (p[at + 3] == '0');
        for (int at = 0; any && at < count; at++)
            if (!memcmp(p + at, "\\u00", 4) && p[at + 4] >= '2' && p[at + 4] <= '7') return block + at;
    }
    return to;
}

#endif
