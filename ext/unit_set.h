/* A set of ASCII characters to search for. */
#ifndef RICHSCAN_UNIT_SET_H
#define RICHSCAN_UNIT_SET_H

#include <stdint.h>

typedef struct {
    int count;
    uint8_t members[128];
    uint8_t has[256];
} rs_set;

static inline void rs_set_add(rs_set *set, uint8_t character) {
    if (!set->has[character]) set->members[set->count++] = character;
    set->has[character] = 1;
}

#endif
