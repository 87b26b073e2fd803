# A compiled syntax, in the form in which the scanner reads it without the GIL.

from richscan._core.grammars import Use, kept_grammar
from richscan._grammar import compile as compiled, rows, triggers
from richscan._model.results import Kind
from richscan._policy.policy import DEFAULT_POLICY, Policy

cdef enum:
    LONGEST_NAME = 64
    SET_WORDS = 4

cdef int REASONING = rows.Role.REASONING, CALL = rows.Role.CALL, WRAPPER = rows.Role.WRAPPER
cdef int HIDDEN = rows.Role.HIDDEN
cdef int GUARDED = rows.Counts.GUARDED, AS_A_TOKEN = rows.Counts.TOKEN, GLUED = rows.Counts.GLUED
cdef int ANYWHERE = rows.Counts.ANYWHERE, NEVER = rows.Counts.NOWHERE
cdef int ONLY_AFTER_REASONING = rows.Counts.AFTER_REASONING

# What a tag does to the reply.
cdef enum Effect:
    LISTS_TAG
    SETS_VOICE
    SETS_CURRENT
    SETS_TARGET


cdef struct Name:
    int length
    uint8_t written[LONGEST_NAME]
    # Or-ing a text with `fold` gives `lower` if it spells the name in any case.
    uint8_t lower[LONGEST_NAME]
    uint8_t fold[LONGEST_NAME]


cdef struct TagRule:
    Name name
    Effect effect
    bint bare
    bint valued
    bint may_lack_brackets


cdef struct RuleSet:
    uint64_t words[SET_WORDS]


cdef struct MarkupRule:
    int role
    int counts
    bint json
    bint tight
    bint has_closers
    RuleSet closers
    RuleSet ended_by


cdef struct ElementName:
    Name name
    # A block in square brackets has a name after its colon too.
    Name value
    int rule


cdef struct Rules:
    TagRule *tags
    MarkupRule *markup
    # The blocks come first.
    ElementName *elements
    Name *tokens
    Delimiters delimiters
    int tag_count
    int markup_count
    int block_count
    int element_count
    int token_count
    RuleSet wrappers
    RuleSet reasoning
    bint embeds
    bint remote_images
    bint local_images
    bint guards_images
    bint loose_media
    bint lone_closers
    bint starts_in_reasoning
    # The letters that a silence token starts with, one bit each.
    uint32_t initials
    # For the units of a `str`, and for UTF-8.
    rs_triggers in_text[2]
    rs_triggers in_content[2]


cdef inline bint has_rule(const RuleSet *rules, int rule) noexcept nogil:
    return rules.words[rule >> 6] >> (rule & 63) & 1


cdef inline void put_rule(RuleSet *rules, int rule, bint is_in) noexcept nogil:
    rules.words[rule >> 6] &= ~(<uint64_t>1 << (rule & 63))
    rules.words[rule >> 6] |= <uint64_t>is_in << (rule & 63)


cdef inline void put_rules(RuleSet *rules, const RuleSet *others, bint are_in) noexcept nogil:
    cdef int word
    for word in range(SET_WORDS):
        rules.words[word] &= ~others.words[word]
        rules.words[word] |= others.words[word] * are_in


cdef inline bint has_any_rule(const RuleSet *rules) noexcept nogil:
    return rules.words[0] | rules.words[1] | rules.words[2] | rules.words[3] != 0


cdef RuleSet rule_set(object bits) except *:
    cdef RuleSet rules
    cdef int word
    for word in range(SET_WORDS):
        rules.words[word] = bits >> 64 * word & 0xFFFFFFFFFFFFFFFF
    return rules


cdef dict EFFECTS = {
    Kind.TAG: LISTS_TAG,
    Kind.AUDIO_AS_VOICE: SETS_VOICE,
    Kind.REPLY_TO_CURRENT: SETS_CURRENT,
    Kind.REPLY_TO: SETS_TARGET,
}


cdef int spell(Name *name, str written) except -1:
    cdef int index
    cdef uint8_t character
    if len(written) > LONGEST_NAME or not written.isascii():
        raise ValueError(f"{written!r} is too long for a name, or not ASCII")
    name.length = len(written)
    for index, character in enumerate(written.encode()):
        name.written[index] = character
        name.fold[index] = 0x20 if is_letter(character) else 0
        name.lower[index] = name.written[index] | name.fold[index]
    return 0


cdef inline bint has_name(Cursor *cursor, int64_t position, const Name *name) noexcept nogil:
    """Whether `name` is there in any ASCII case."""
    cdef int index = 0
    cdef uint64_t word, fold, lower
    if cursor.text.width == 1 and position + name.length <= cursor.end:
        while index + 8 <= name.length:
            memcpy(&word, cursor.text.data + position + index, 8)
            memcpy(&fold, name.fold + index, 8)
            memcpy(&lower, name.lower + index, 8)
            if word | fold != lower:
                return False
            index += 8
    while index < name.length:
        if peek(cursor, position + index) | name.fold[index] != name.lower[index]:
            return False
        index += 1
    return True


cdef inline uint32_t initial_bit(uint32_t character) noexcept nogil:
    return <uint32_t>is_letter(character) << (character & 31)


@cython.final
cdef class Grammar:
    """What a scanner looks for."""

    cdef Rules rules
    # A hit's `tag` indexes one of these.
    cdef readonly tuple tags
    cdef readonly tuple tokens
    cdef tuple markup_names
    cdef tuple kinds
    # The reply to each text that is just a token, once `parse` has met it.
    cdef dict token_replies

    def __cinit__(self, dialect, bint images, bint tool, bint local=False, bint guards=False):
        cdef Rules *rules = &self.rules
        syntax = compiled.syntax_of(dialect, images, tool, local, guards)
        self.read_tags(syntax.tags)
        self.read_tokens(syntax.tokens)
        self.read_markup(syntax.markup.rules)
        rules.wrappers = rule_set(syntax.markup.wrappers)
        rules.reasoning = rule_set(syntax.markup.reasoning)
        self.read_elements(syntax.markup.elements)
        read_delimiters(&rules.delimiters, syntax.markup.delimiters)
        fill_triggers(rules.in_text, syntax.triggers(in_content=False))
        fill_triggers(rules.in_content, syntax.triggers(in_content=True))
        rules.embeds, rules.guards_images = syntax.embeds, syntax.guards_images
        rules.remote_images, rules.local_images = syntax.remote_images, syntax.local_images
        rules.loose_media, rules.lone_closers = syntax.loose_media, syntax.lone_closers
        rules.starts_in_reasoning = syntax.starts_in_reasoning

    def __dealloc__(self):
        PyMem_RawFree(self.rules.tags)
        PyMem_RawFree(self.rules.markup)
        PyMem_RawFree(self.rules.elements)
        PyMem_RawFree(self.rules.tokens)
        release_delimiters(&self.rules.delimiters)

    def whole_silence(self, str string not None, bint final):
        cdef Text text
        cdef Py_buffer view
        view_text(string, &text, &view)
        text.final = final
        return whole_silence(&self.rules, &text)

    cdef read_tags(self, tuple tags):
        cdef TagRule *rule = <TagRule *>allocate(len(tags), sizeof(TagRule))
        self.tags, self.rules.tags, self.rules.tag_count = tags, rule, len(tags)
        self.kinds = tuple([tag.kind for tag in tags])
        for tag in tags:
            spell(&rule.name, tag.name)
            rule.effect, rule.bare, rule.valued = EFFECTS[tag.kind], tag.bare, tag.valued
            rule.may_lack_brackets = tag.may_lack_brackets
            rule += 1

    cdef read_tokens(self, tuple tokens):
        cdef Name *rule = <Name *>allocate(len(tokens), sizeof(Name))
        self.token_replies = {}
        self.tokens, self.rules.tokens, self.rules.token_count = tokens, rule, len(tokens)
        for token in tokens:
            spell(rule, token)
            self.rules.initials |= initial_bit(rule.written[0])
            rule += 1

    cdef read_markup(self, tuple given):
        if len(given) > 64 * SET_WORDS:
            raise ValueError(f"a dialect has at most {64 * SET_WORDS} rows of markup")
        self.rules.markup = <MarkupRule *>allocate(len(given), sizeof(MarkupRule))
        self.rules.markup_count = len(given)
        self.markup_names = tuple([rule.name for rule in given])
        for index, rule in enumerate(given):
            self.rules.markup[index] = MarkupRule(
                rule.role, rule.counts, rule.json, rule.tight, rule.has_closers,
                rule_set(rule.closers), rule_set(rule.ended_by),
            )

    cdef read_elements(self, tuple elements):
        cdef ElementName *element = <ElementName *>allocate(len(elements), sizeof(ElementName))
        blocks = [given for given in elements if given.value]
        self.rules.elements = element
        self.rules.block_count, self.rules.element_count = len(blocks), len(elements)
        for given in blocks + [given for given in elements if not given.value]:
            spell(&element.name, given.name)
            spell(&element.value, given.value)
            element.rule = given.rule
            element += 1


cdef fill_triggers(rs_triggers *pair, list starts):
    cdef int index, bucket, place, utf8
    cdef uint8_t byte
    cdef bytes choices
    for index, trigger in enumerate(starts):
        bucket = triggers.bucket_of(trigger)
        for utf8 in range(2):
            place = 0
            for choices in triggers.places_of(trigger, utf8):
                for byte in choices:
                    rs_accept(pair + utf8, index, bucket, place, byte)
                place += 1
            rs_end_trigger(pair + utf8, index, bucket, place)


cdef inline bint reads_images(const Rules *rules) noexcept nogil:
    return rules.remote_images or rules.local_images


cdef object default_policy = DEFAULT_POLICY
cdef object policy_type = Policy
cdef Py_ssize_t PARSE_SLOT = rs_slot_offset(Policy._native_parse_grammar)
cdef Py_ssize_t SCAN_SLOT = rs_slot_offset(Policy._native_scan_grammar)


cdef inline PyObject *grammar_in(object policy, Py_ssize_t offset) except NULL:
    """Borrowed from a slot that is filled once, so that threads which share a policy only read."""
    # Not `isinstance`, which believes a mock or a proxy.
    if not PyObject_TypeCheck(policy, <PyTypeObject *>policy_type):
        raise TypeError(f"policy must be a Policy, not {type(policy).__name__}")
    cdef PyObject **slot = slot_at(policy, offset)
    if slot[0] == NULL:
        grammar = kept_grammar(Grammar, policy, Use.PARSE if offset == PARSE_SLOT else Use.SCAN)
        with cython.critical_section(policy):
            if slot[0] == NULL:
                fill(policy, offset, grammar)
        rs_count_lazily(policy)
    return slot[0]
