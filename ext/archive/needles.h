/* The filter: words in raw JSON that make a line worth walking. The plan says which words.
 *
 * A kernel looks up four bytes at every position at once, which gives the buckets of the needles
 * that could stand there. `rs_confirm` compares those needles in full. */
#ifndef RICHSCAN_NEEDLES_H
#define RICHSCAN_NEEDLES_H

#include <string.h>

#include "../simd/vectors.h"

#define RS_WINDOW 4
#define RS_ANY_CASE 0x20202020u

/* `word` and `key` are in lower case, and match in either. */
typedef struct rs_needle {
    const uint8_t *word, *key, *then;
    int word_length, key_length, then_length;
    /* Where the four bytes start in the word. */
    int anchor;
    int bucket;
    /* It belongs to the grammar, and not to a shape. */
    int is_marker;
    /* The second of the four bytes is in upper case. */
    int capital;
    /* Set by `rs_build_filter`: those of the four bytes that lie in the word, with the bit of the
     * letter case set, and the next needle of the bucket. */
    uint32_t window, window_mask;
    const struct rs_needle *next;
} rs_needle;

typedef struct {
    /* For each of the four bytes, the buckets that admit it: by its value, by each of its halves,
     * and by its low six bits. Each kernel takes the table that fits its shuffle. */
    uint8_t by_byte[RS_WINDOW][256], by_half[RS_WINDOW][2][16], by_six_bits[RS_WINDOW][64];
    const rs_needle *first_in_bucket[8];
} rs_filter;

RS_INLINE int rs_lower(int byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; }

RS_INLINE void rs_admit(rs_filter *filter, int place, int byte, int bucket) {
    const uint8_t bit = (uint8_t)(1 << bucket);
    filter->by_byte[place][byte] |= bit;
    filter->by_half[place][0][byte & 15] |= bit;
    filter->by_half[place][1][byte >> 4] |= bit;
    filter->by_six_bits[place][byte & 63] |= bit;
}

static inline void rs_build_filter(rs_filter *filter, rs_needle *needles, int count) {
    memset(filter, 0, sizeof *filter);
    for (rs_needle *needle = needles; needle < needles + count; needle++) {
        const int inside = needle->word_length - needle->anchor;
        needle->window = needle->window_mask = 0;
        memcpy(&needle->window, needle->word + needle->anchor, inside < RS_WINDOW ? (size_t)inside : RS_WINDOW);
        memset(&needle->window_mask, 0xFF, inside < RS_WINDOW ? (size_t)inside : RS_WINDOW);
        needle->window = (needle->window | RS_ANY_CASE) & needle->window_mask;
        needle->next = filter->first_in_bucket[needle->bucket];
        filter->first_in_bucket[needle->bucket] = needle;
        for (int place = 0; place < RS_WINDOW; place++) {
            const int index = needle->anchor + place;
            for (int byte = 0; byte < 256; byte++) {
                int admitted = 1;
                if (index < needle->word_length) admitted = rs_lower(byte) == needle->word[index];
                else if (index == needle->word_length && needle->then_length)
                    admitted = byte == ' ' || memchr(needle->then, rs_lower(byte), (size_t)needle->then_length);
                if (needle->capital && place == 1 && byte == rs_lower(byte)) admitted = 0;
                if (admitted) rs_admit(filter, place, byte, needle->bucket);
            }
        }
    }
}

RS_INLINE int rs_spells(const uint8_t *data, const uint8_t *word, int length) {
    while (length && rs_lower(data[length - 1]) == word[length - 1]) length--;
    return !length;
}

/* Back over what stands between a key and its value, also where both are quoted in a string. */
RS_INLINE int64_t rs_key_end(const uint8_t *data, int64_t from, int64_t at) {
    for (; at > from; at--) {
        const uint8_t byte = data[at - 1];
        if (byte == '"' || byte == ':' || byte == ' ' || byte == '\\' || byte == '\t' || byte == '\r') continue;
        if (!((byte == 't' || byte == 'n' || byte == 'r') && at - 1 > from && data[at - 2] == '\\')) break;
    }
    return at;
}

RS_INLINE int rs_needle_at(const rs_needle *needle, const uint8_t *data, int64_t from, int64_t to, int64_t start) {
    int64_t after = start + needle->word_length;
    if (start < from || after > to || !rs_spells(data + start, needle->word, needle->word_length)) return 0;
    if (needle->capital && data[start + needle->anchor + 1] >= 'a') return 0;
    if (needle->then_length) {
        while (after < to && data[after] == ' ') after++;
        if (after == to || !memchr(needle->then, rs_lower(data[after]), (size_t)needle->then_length)) return 0;
    }
    if (!needle->key_length) return 1;
    start = rs_key_end(data, from, start) - needle->key_length;
    return start >= from && rs_spells(data + start, needle->key, needle->key_length);
}

RS_INLINE int rs_buckets(const rs_filter *filter, const uint8_t *bytes, int64_t count) {
    int buckets = 0xFF;
    for (int place = 0; place < RS_WINDOW && place < count; place++) buckets &= filter->by_byte[place][bytes[place]];
    return buckets;
}

/* Whether a needle that lies in [from, to) has its anchor at `at`. */
static int rs_confirm(const rs_filter *filter, const uint8_t *data, int64_t from, int64_t to, int64_t at, int only_markers) {
    uint32_t window = 0;
    if (to - at >= RS_WINDOW) memcpy(&window, data + at, RS_WINDOW);
    else memcpy(&window, data + at, (size_t)(to - at));
    for (uint64_t buckets = (uint64_t)rs_buckets(filter, data + at, to - at); buckets; buckets &= buckets - 1)
        for (const rs_needle *needle = filter->first_in_bucket[rs_lowest_bit(buckets)]; needle; needle = needle->next)
            if (((window | RS_ANY_CASE) & needle->window_mask) == needle->window && needle->is_marker >= only_markers &&
                rs_needle_at(needle, data, from, to, at - needle->anchor))
                return 1;
    return 0;
}

#endif
