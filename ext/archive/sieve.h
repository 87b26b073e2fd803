/* Finds many words at once, at a cost that does not grow with their number.
 *
 * A word of n bytes holds n - r + 1 runs of r, so a look at every (n - r + 1)th position misses
 * none. A table says at which offsets in some word such a run stands. Only there, and only if its
 * first bytes are those of some word, is a word looked up.
 *
 * The shortest word sets that stride, so the few shortest go to the vector filter instead. */
#ifndef RICHSCAN_SIEVE_H
#define RICHSCAN_SIEVE_H

#include <stdint.h>
#include <string.h>

#include "kernels.h"

#define RS_LONGEST_WORD 32
#define RS_SHORT_WORDS 8
#define RS_RUN_BITS 15
#define RS_HEAD_BITS 18

typedef struct {
    /* For each hash of a run, one bit for each offset. The lowest is for the largest offset. */
    uint16_t offsets[1 << RS_RUN_BITS];
    /* Keeps a run's bytes, of eight. */
    uint64_t run_mask;
    int run, stride;
    /* One bit for each hash of a word's head: as many bytes as the shortest word has, up to eight. */
    uint64_t heads[1 << (RS_HEAD_BITS - 6)], head_mask;
    /* Bit n is set if a word has n bytes. */
    uint64_t lengths;
    /* An open table of the words' hashes, at most half full. */
    uint64_t *hashes, slot_mask;
    /* The first needle is how an escape starts. The filter ignores case, and takes lower case. */
    rs_filter filter;
    rs_needle needles[1 + RS_SHORT_WORDS];
    uint8_t lowered[RS_SHORT_WORDS][RS_LONGEST_WORD];
    int short_words;
} rs_sieve;

static inline uint32_t rs_masked_hash(const uint8_t *at, size_t readable, uint64_t mask, int bits) {
    uint64_t bytes = 0;
    memcpy(&bytes, at, readable);
    return (uint32_t)((bytes & mask) * 0x9E3779B97F4A7C15u >> (64 - bits));
}

static inline uint64_t rs_hash_on(uint64_t hash, uint8_t byte) { return (hash + byte + 1) * 0x9E3779B97F4A7C15u; }

static inline uint64_t *rs_hash_slot(const rs_sieve *sieve, uint64_t hash) {
    uint64_t slot = hash >> 32;
    while (sieve->hashes[slot &= sieve->slot_mask] && sieve->hashes[slot] != hash) slot++;
    return sieve->hashes + slot;
}

/* `sieve` and `hashes` are all zeros, and `slots` is a power of two. */
static inline void rs_start_sieve(rs_sieve *sieve, uint64_t *hashes, uint64_t slots) {
    sieve->hashes = hashes;
    sieve->slot_mask = slots - 1;
    sieve->needles[0].word = (const uint8_t *)"\\u00";
    sieve->needles[0].word_length = 4;
}

/* Words must be added from short to long. Returns the word's slot in `hashes`. */
static inline int64_t rs_add_word(rs_sieve *sieve, const uint8_t *word, int length) {
    uint64_t hash = 0;
    for (int at = 0; at < length; at++) hash = rs_hash_on(hash, word[at]);
    uint64_t *const slot = rs_hash_slot(sieve, hash);
    if (*slot) return slot - sieve->hashes;
    *slot = hash;
    sieve->lengths |= (uint64_t)1 << length;
    if (sieve->short_words < RS_SHORT_WORDS) {
        uint8_t *lowered = sieve->lowered[sieve->short_words];
        rs_needle *needle = &sieve->needles[++sieve->short_words];
        for (int at = 0; at < length; at++) lowered[at] = (uint8_t)rs_lower(word[at]);
        needle->word = lowered;
        needle->word_length = length;
        needle->bucket = sieve->short_words % 8;
        return slot - sieve->hashes;
    }
    if (!sieve->stride) {
        /* Text has many of a word's runs of four, and few of its runs of eight. */
        sieve->run = length < 4 ? length : length < 8 ? 4 : length < 12 ? length - 4 : 8;
        sieve->stride = length - sieve->run < 16 ? length - sieve->run + 1 : 16;
        memset(&sieve->run_mask, 0xFF, (size_t)sieve->run);
        memset(&sieve->head_mask, 0xFF, length < 8 ? (size_t)length : 8);
    }
    const uint32_t head = rs_masked_hash(word, length < 8 ? (size_t)length : 8, sieve->head_mask, RS_HEAD_BITS);
    sieve->heads[head >> 6] |= (uint64_t)1 << (head & 63);
    for (int at = 0; at < sieve->stride; at++)
        sieve->offsets[rs_masked_hash(word + at, (size_t)sieve->run, sieve->run_mask, RS_RUN_BITS)] |=
            (uint16_t)(1 << (sieve->stride - 1 - at));
    return slot - sieve->hashes;
}

static inline void rs_finish_sieve(rs_sieve *sieve) {
    rs_build_filter(&sieve->filter, sieve->needles, 1 + sieve->short_words);
}

static int rs_word_at(const rs_sieve *sieve, const uint8_t *data, int64_t readable) {
    uint64_t hash = 0;
    for (int length = 1; length <= readable && sieve->lengths >> length; length++) {
        hash = rs_hash_on(hash, data[length - 1]);
        if (sieve->lengths >> length & 1 && *rs_hash_slot(sieve, hash)) return 1;
    }
    return 0;
}

/* The first long word that starts in [from, to) and ends within `size`, or `to`. */
static inline int64_t rs_find_long_word(const rs_sieve *sieve, const uint8_t *data, int64_t from, int64_t to, int64_t size) {
    const int stride = sieve->stride;
    if (!stride) return to;
    const int64_t last = to + stride - 1 < size - 7 ? to + stride - 1 : size - 7;
    int64_t at = from + stride - 1;
    while (at < last) {
        /* One bit for each place where a word may start. It is gathered without a branch. */
        const int64_t first = at - stride + 1;
        uint64_t starts = 0;
        for (int shift = 0; shift + stride <= 64 && at < last; shift += stride, at += stride)
            starts |= (uint64_t)sieve->offsets[rs_masked_hash(data + at, 8, sieve->run_mask, RS_RUN_BITS)] << shift;
        for (; starts; starts &= starts - 1) {
            const int64_t start = first + rs_lowest_bit(starts);
            const uint32_t head = rs_masked_hash(data + start, 8, sieve->head_mask, RS_HEAD_BITS);
            if (rs_rarely(sieve->heads[head >> 6] >> (head & 63) & 1) && rs_word_at(sieve, data + start, size - start))
                return start < to ? start : to;
        }
    }
    for (at -= stride - 1; at < to; at++)
        if (rs_word_at(sieve, data + at, size - at)) return at;
    return to;
}

/* Whether a JSON escape of six bytes stands here for a letter, a digit, `.`, `_` or `-`, or for
 * the backslash of such an escape in JSON inside a string. */
static inline int rs_escapes_word_byte(const uint8_t *data, int64_t readable) {
    const int byte = readable >= 6 && data[0] == '\\' && data[1] == 'u' ? rs_hex_unit(data + 2) : -1;
    const int letter = rs_lower(byte);
    return (letter >= 'a' && letter <= 'z') || (byte >= '0' && byte <= '9') || (byte > 0 && byte < 0x80 && strchr("._-\\", byte));
}

/* The same search for a short word, or for an escape that could hide a word. */
static inline int64_t rs_find_short_word(const rs_sieve *sieve, const rs_json_kernel *kernel, const uint8_t *data,
                                         int64_t from, int64_t to, int64_t size) {
    const int64_t end = to + RS_LONGEST_WORD < size ? to + RS_LONGEST_WORD : size;
    int64_t line_feeds = 0;
    for (int64_t at = from; (at = kernel->find_needle(&sieve->filter, data, at, end, 0, &line_feeds)) < to; at++) {
        if (rs_escapes_word_byte(data + at, size - at) || rs_word_at(sieve, data + at, size - at)) return at;
    }
    return to;
}

#endif
