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
    case 'r': return EXACT(-6, "\"header\"") ? RS_IN_ANY_LINE : RS_NO_MARKER;
    case 'n':
        if (EXACT(-7, "\"session\"")) return RS_IN_ANY_LINE;
        found = tools && EXACT(-7, "function_call");
        break;
    case '[': found = EXACT(1, "[") ? rs_may_be_tag(walk, at + 2) : ANY_CASE(1, "embed"); break;
    case 'a':
    case 'A': found = ANY_CASE(-4, "media:") || (tools && EXACT(-4, "mediaUrl")); break;
    case '_': found = EXACT(-9, "assistant_message"); break;
    case 'w': found = EXACT(-7, "openclawDelivery"); break;
    case '!': found = walk->images; break;
    case 'o': found = tools && EXACT(-4, "audioAsVoice"); break;
    case 'l': found = tools && (EXACT(-3, "tool_use") || EXACT(-3, "tool_calls")); break;
    }
    return found ? RS_IN_MESSAGE : RS_NO_MARKER;
}

#undef EXACT
#undef ANY_CASE

#endif
