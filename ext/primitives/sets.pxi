# `_core/primitives/sets.py` is the twin.

cdef enum:
    SET_WORDS = 4


cdef struct RuleSet:
    uint64_t words[SET_WORDS]


cdef struct Indents:
    uint8_t at[64]


cdef RuleSet NO_RULES


cdef RuleSet rule_set(object bits) except *:
    cdef RuleSet rules
    cdef int word
    if bits >> 64 * SET_WORDS:
        raise ValueError(f"a dialect has at most {64 * SET_WORDS} rows of markup")
    for word in range(SET_WORDS):
        rules.words[word] = bits >> 64 * word & 0xFFFFFFFFFFFFFFFF
    return rules


cdef inline RuleSet only_rule(int64_t rule) noexcept nogil:
    cdef RuleSet rules
    cdef int word
    for word in range(SET_WORDS):
        rules.words[word] = <uint64_t>(word == rule >> 6) << (rule & 63)
    return rules


cdef inline bint has_rule(RuleSet rules, int64_t rule) noexcept nogil:
    return rules.words[rule >> 6] >> (rule & 63) & 1


cdef inline bint has_any_rule(RuleSet rules) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int word
    for word in range(SET_WORDS):
        bits |= rules.words[word]
    return bits != 0


cdef inline RuleSet with_rules(RuleSet rules, RuleSet others) noexcept nogil:
    cdef int word
    for word in range(SET_WORDS):
        rules.words[word] |= others.words[word]
    return rules


cdef inline RuleSet without_rules(RuleSet rules, RuleSet others) noexcept nogil:
    cdef int word
    for word in range(SET_WORDS):
        rules.words[word] &= ~others.words[word]
    return rules
