/* What the JSON walker leaves behind, and the parts of it that need no vectors.
 *
 * The walker checks all of a value, as Python's `json` would, but notes only the members whose key
 * is in the plan's vocabulary. The items of a long list are not noted either: they are walked
 * again one at a time. So memory does not follow the size of an entry. */
#ifndef RICHSCAN_JSON_H
#define RICHSCAN_JSON_H

#include <stdlib.h>

#include "blocks.h"

#define RS_MAX_DEPTH 1000
#define RS_LIST_NODES 1024
#define RS_KEY_SLOTS 1024
/* The longest key or word of a plan, and the most that escapes can make of it. */
#define RS_WORD 128
#define RS_ESCAPED_WORD (6 * RS_WORD)

/* A test of richscan._core.program has one bit for each, in this order. */
typedef enum { RS_MISSING, RS_NULL, RS_FALSE, RS_TRUE, RS_NUMBER, RS_STRING, RS_LIST, RS_OBJECT } rs_type;

typedef enum {
    RS_FINE, RS_NO_VALUE, RS_NO_KEY, RS_NO_COLON, RS_NO_COMMA, RS_OPEN_STRING, RS_CONTROL, RS_BAD_ESCAPE,
    RS_EXTRA_DATA, RS_TOO_DEEP, RS_NO_MEMORY
} rs_error;

/* A value at [start, end). Its children follow it, up to the node `next`. */
typedef struct {
    uint32_t start, end, next;
    uint16_t key;
    uint8_t type;
    /* A string that surely has no escape, or a list whose items are all noted. */
    uint8_t plain;
} rs_node;

typedef struct {
    const uint8_t *name;
    int length;
} rs_key;

typedef struct {
    const uint8_t *data;
    /* The JSON stops at `end`. A vector may look on, up to `readable`. */
    int64_t end, readable;
    /* A hash table. A key is known by its slot, and slot 0 stays empty. */
    const rs_key *keys;
    rs_node *nodes;
    uint32_t count, capacity;
    rs_error error;
    int64_t error_at;
} rs_walker;

/* The slot that holds this key, or the empty one where it belongs. */
RS_INLINE int rs_key_slot(const rs_key *keys, const uint8_t *name, int64_t length) {
    uint32_t slot = length ? (uint32_t)length * 97 + name[0] * 31u + name[length / 2] * 7u + name[length - 1] * 131u : 0;
    for (;; slot++) {
        const rs_key *key = keys + (slot %= RS_KEY_SLOTS);
        if (slot && (!key->name || (key->length == length && !memcmp(key->name, name, (size_t)length)))) return (int)slot;
    }
}

RS_INLINE int rs_hex_digit(int byte) {
    if (byte >= '0' && byte <= '9') return byte - '0';
    byte |= 0x20;
    return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

/* Four hexadecimal digits as a number, or -1. */
RS_INLINE int rs_hex_unit(const uint8_t *p) {
    const int a = rs_hex_digit(p[0]), b = rs_hex_digit(p[1]), c = rs_hex_digit(p[2]), d = rs_hex_digit(p[3]);
    return (a | b | c | d) < 0 ? -1 : a << 12 | b << 8 | c << 4 | d;
}

/* The byte that a backslash and this letter stand for, or 0. */
RS_INLINE int rs_short_escape(int letter) {
    static const uint8_t bytes[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
    };
    return bytes[letter];
}

/* Write the valid escape at `*p` as UTF-8, in which a lone surrogate takes three bytes, and pass it. */
RS_INLINE int rs_take_escape(const uint8_t **p, const uint8_t *end, uint8_t *out) {
    const uint8_t *escape = *p;
    if (escape[1] != 'u') {
        *p += 2;
        *out = (uint8_t)rs_short_escape(escape[1]);
        return 1;
    }
    int code = rs_hex_unit(escape + 2), low;
    *p += 6;
    if (code >> 10 == 0x36 && end - escape >= 12 && escape[6] == '\\' && escape[7] == 'u' &&
        (low = rs_hex_unit(escape + 8)) >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        *p += 6;
    }
    const int size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (int index = size - 1; index; index--, code >>= 6) out[index] = (uint8_t)(0x80 | (code & 0x3F));
    out[0] = (uint8_t)(size == 1 ? code : 0xFF00 >> size | code);
    return size;
}

/* The inside of a valid string as UTF-8, which is never longer. Returns its length. */
static int64_t rs_unescape(const uint8_t *p, int64_t size, uint8_t *out) {
    const uint8_t *end = p + size, *first = out;
    while (p < end) {
        if (*p == '\\') {
            out += rs_take_escape(&p, end, out);
            continue;
        }
        const uint8_t *escape = (const uint8_t *)memchr(p, '\\', (size_t)(end - p));
        const size_t run = (size_t)((escape ? escape : end) - p);
        memcpy(out, p, run);
        out += run, p += run;
    }
    return out - first;
}

/* Goes from places in an unescaped string back to where they are written. Quickest in rising order. */
typedef struct {
    const uint8_t *start, *end, *at;
    int64_t passed;
} rs_tracer;

static inline int64_t rs_trace(rs_tracer *tracer, int64_t place) {
    uint8_t unused[4];
    if (place < tracer->passed) tracer->at = tracer->start, tracer->passed = 0;
    while (tracer->passed < place && tracer->at < tracer->end) {
        if (*tracer->at == '\\') {
            /* The caller may name any range, which need not be a valid string. */
            if (tracer->end - tracer->at < 2 || (tracer->at[1] == 'u' && tracer->end - tracer->at < 6)) break;
            tracer->passed += rs_take_escape(&tracer->at, tracer->end, unused);
            continue;
        }
        int64_t run = place - tracer->passed;
        if (run > tracer->end - tracer->at) run = tracer->end - tracer->at;
        const uint8_t *escape = (const uint8_t *)memchr(tracer->at, '\\', (size_t)run);
        if (escape) run = escape - tracer->at;
        tracer->at += run, tracer->passed += run;
    }
    return tracer->at - tracer->start;
}

RS_INLINE int64_t rs_skip_space(const uint8_t *data, int64_t at, int64_t end) {
    while (at < end && data[at] <= ' ' && (data[at] == ' ' || data[at] == '\n' || data[at] == '\r' || data[at] == '\t')) at++;
    return at;
}

static int64_t rs_fail(rs_walker *walker, rs_error error, int64_t at) {
    walker->error = error;
    walker->error_at = at;
    return -1;
}

RS_INLINE int64_t rs_skip_digits(const uint8_t *data, int64_t at, int64_t end) {
    while (at < end && data[at] >= '0' && data[at] <= '9') at++;
    return at;
}

/* Pass a number or a word. Real writers emit NaN and Infinity, so those are numbers too. */
RS_INLINE int64_t rs_pass_scalar(rs_walker *walker, int64_t start, rs_type *type) {
    const uint8_t *data = walker->data;
    const int64_t end = walker->end, first = start + (data[start] == '-');
    int64_t at = first < end && data[first] == '0' ? first + 1 : rs_skip_digits(data, first, end), digits;
    *type = RS_NUMBER;
    if (at > first) {
        if (at < end && data[at] == '.' && (digits = rs_skip_digits(data, at + 1, end)) > at + 1) at = digits;
        if (at + 1 < end && (data[at] | 0x20) == 'e') {
            const int64_t power = at + 1 + (data[at + 1] == '+' || data[at + 1] == '-');
            if ((digits = rs_skip_digits(data, power, end)) > power) at = digits;
        }
        return at;
    }
#define WORD(word, its_type) \
    if (end - start >= (int64_t)sizeof word - 1 && !memcmp(data + start, word, sizeof word - 1)) \
        return *type = its_type, start + (int64_t)sizeof word - 1;
    WORD("null", RS_NULL) WORD("false", RS_FALSE) WORD("true", RS_TRUE)
    WORD("NaN", RS_NUMBER) WORD("Infinity", RS_NUMBER) WORD("-Infinity", RS_NUMBER)
#undef WORD
    return rs_fail(walker, RS_NO_VALUE, start);
}

/* The slot of the key that is written at [start, end), or 0. */
RS_INLINE int rs_known_key(const rs_walker *walker, int64_t start, int64_t end, int plain) {
    uint8_t unescaped[RS_ESCAPED_WORD];
    const uint8_t *name = walker->data + start;
    int64_t length = end - start;
    if (!plain) {
        if (length > RS_ESCAPED_WORD) return 0;
        length = rs_unescape(name, length, unescaped);
        name = unescaped;
    }
    const int slot = rs_key_slot(walker->keys, name, length);
    return walker->keys[slot].name ? slot : 0;
}

static int rs_grow_nodes(rs_walker *walker) {
    const uint32_t capacity = walker->capacity + walker->capacity / 4 + 256;
    rs_node *nodes = (rs_node *)realloc(walker->nodes, capacity * sizeof *nodes);
    if (nodes) walker->nodes = nodes, walker->capacity = capacity;
    return nodes != NULL;
}

/* Where the value at `start` ends, by quotes and brackets alone; -1 if not before `end`. */
static inline int64_t rs_value_end(const uint8_t *data, int64_t start, int64_t end) {
    int64_t at = start, depth = 0;
    if (start < end && data[start] != '"' && data[start] != '[' && data[start] != '{') {
        while (at < end && !memchr(",:]} \t\r\n", data[at], 8)) at++;
        return at > start ? at : -1;
    }
    while (at < end) {
        const uint8_t byte = data[at++];
        for (int64_t slashes = byte == '"'; slashes % 2; at++) {
            const uint8_t *quote = (const uint8_t *)memchr(data + at, '"', (size_t)(end - at));
            if (!quote) return -1;
            at = quote - data;
            for (slashes = 0; data[at - 1 - slashes] == '\\';) slashes++;
        }
        depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        if (!depth) return at;
    }
    return -1;
}

#endif
