/* The markers that make a line of raw JSON worth decoding. The twin's archive_filter.py has them as
 * patterns, with the reasons. A kernel finds two rare bytes of one; this confirms the rest. */
#ifndef RICHSCAN_ARCHIVE_MARKERS_H
#define RICHSCAN_ARCHIVE_MARKERS_H

#include <string.h>

#include "vectors.h"

typedef enum {
    RS_NO_MARKER,
    RS_IN_MESSAGE, /* counts on an assistant's line, or on any when tools are read */
    RS_IN_ANY_LINE
} rs_marker;

/* A walk over data[start, end), which counts the lines that it passes. */
typedef struct {
    const uint8_t *data;
    int64_t start, end;
    int images, tools;
    int64_t position, line_start, line_feeds;
} rs_walk;

/* Two bytes of each marker that every scan needs, chosen to be rare in transcripts. The first is
 * compared in either case, and the second if the third column says so. */
#define RS_USUAL_PAIRS(X) \
    X('[', '[', 0) X('[', 'e', 0x20) X('a', ':', 0) X('u', '0', 0) \
    X('n', '"', 0) X('"', 'h', 0) X('_', 'm', 0) X('w', 'D', 0)

#if RS_X86
/* No two second bytes above share their low four bits, so a byte shuffle can look up the one pair
 * that a lane could hold. That takes a third of the instructions of comparing with each. */
#define avx2_LOOKS_UP_PAIRS 1
#define FIRST(a, b, fold) [b & 15] = a | 0x20,
#define SECOND(a, b, fold) [b & 15] = b,
#define FOLD(a, b, fold) [b & 15] = fold,
#define LOOK_UP(table) _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(sse2_load(table, 1)), second)
RS_AVX2 avx2_t avx2_usual_pairs(avx2_t first, avx2_t second) {
    static const uint8_t firsts[16] = {RS_USUAL_PAIRS(FIRST)};
    static const uint8_t seconds[16] = {RS_USUAL_PAIRS(SECOND)};
    static const uint8_t folds[16] = {RS_USUAL_PAIRS(FOLD)};
    return avx2_and(avx2_eq(avx2_or(first, avx2_splat(0x20, 1)), LOOK_UP(firsts), 1),
                    avx2_eq(avx2_or(second, LOOK_UP(folds)), LOOK_UP(seconds), 1));
}
#undef FIRST
#undef SECOND
#undef FOLD
#undef LOOK_UP
#endif

/* `fold` is 0x20 to ignore the case of the word's letters. */
RS_INLINE int rs_word_at(const rs_walk *walk, int64_t at, const char *word, int fold) {
    const int64_t length = (int64_t)strlen(word);
    if (at < walk->start || at + length > walk->end) return 0;
    if (!fold) return memcmp(walk->data + at, word, (size_t)length) == 0;
    for (int64_t i = 0; i < length; i++)
        if ((walk->data[at + i] | (word[i] >= 'a' ? fold : 0)) != word[i]) return 0;
    return 1;
}

#define EXACT(offset, word) rs_word_at(walk, at + (offset), word, 0)
#define ANY_CASE(offset, word) rs_word_at(walk, at + (offset), word, 0x20)

RS_INLINE int rs_may_be_tag(const rs_walk *walk, int64_t at) {
    while (EXACT(0, " ")) at++;
    return ANY_CASE(0, "reply_to") || ANY_CASE(0, "audio_as") || EXACT(0, "\\t") ||
           EXACT(0, "\\u") || EXACT(0, "\\\\") || EXACT(0, "\xc2") || EXACT(0, "\xe3");
}

RS_INLINE int rs_escapes_marker(const rs_walk *walk, int64_t at) {
    return EXACT(0, "\\u00") && at + 4 < walk->end &&
           ((walk->data[at + 4] >= '4' && walk->data[at + 4] <= '7') || EXACT(4, "21") ||
            ANY_CASE(4, "3a"));
}

/* `at` is where the kernel's two bytes start. */
RS_INLINE rs_marker rs_marker_at(const rs_walk *walk, int64_t at) {
    const int tools = walk->tools;
    int found = 0;
    switch (walk->data[at]) {
    case 'u': return rs_escapes_marker(walk, at - 1) ? RS_IN_ANY_LINE : RS_NO_MARKER;
    case '"': return EXACT(0, "\"header\"") ? RS_IN_ANY_LINE : RS_NO_MARKER;
    case 'n':
        if (EXACT(-7, "\"session\"")) return RS_IN_ANY_LINE;
        found = tools && EXACT(-7, "function_call");
        break;
    case '[': found = EXACT(1, "[") ? rs_may_be_tag(walk, at + 2) : ANY_CASE(1, "embed"); break;
    case 'a':
    case 'A': found = ANY_CASE(-4, "media:") || (tools && EXACT(-4, "mediaUrl")); break;
    case '_': found = EXACT(-9, "assistant_message"); break;
    case 'w': found = EXACT(-7, "openclawDelivery"); break;
    case '!': found = walk->images && EXACT(1, "["); break;
    case 'o': found = tools && EXACT(-4, "audioAsVoice"); break;
    case 'l': found = tools && (EXACT(-3, "tool_use") || EXACT(-3, "tool_calls")); break;
    }
    return found ? RS_IN_MESSAGE : RS_NO_MARKER;
}

#undef EXACT
#undef ANY_CASE

/* Look at one suspect. At a marker, the walk stops just past the suspect. */
RS_INLINE rs_marker rs_step(rs_walk *walk, int64_t at) {
    if (walk->data[at] == '\n') {
        walk->line_feeds++;
        walk->line_start = at + 1;
        return RS_NO_MARKER;
    }
    walk->position = at + 1;
    return rs_marker_at(walk, at);
}

#endif
