# The table of tags and a dialect, compiled into rules that can be read without the GIL.

from richscan._grammar.dialect import MOST_NAMES, PROTOCOL, Role, elements_of, tags_of
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy
from richscan._model.results import Kind

cdef enum:
    LONGEST_NAME = 64

# What a tag does to the reply.
cdef enum Effect:
    LISTS_TAG
    SETS_VOICE
    SETS_CURRENT
    SETS_TARGET

cdef enum ElementRole:
    REASONING
    HIDDEN
    WRAPPER

# The grammars that a policy keeps.
cdef enum Use:
    FOR_SCAN
    FOR_IMAGES
    FOR_TOOL
    FOR_PARSE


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


cdef struct ElementRule:
    Name name
    # A block in square brackets has a name after its colon too.
    Name value
    ElementRole role


cdef struct Rules:
    TagRule *tags
    ElementRule *elements
    Name *tokens
    int tag_count
    int element_count
    int token_count
    bint embeds
    bint remote_images
    bint local_images
    bint blocks
    bint special_tokens
    bint loose_media
    bint lone_closers
    bint starts_in_reasoning
    # The dialect has more than tags.
    bint extended
    rs_pattern markers
    # The first two characters of what it has.
    rs_pairs starts
    # The letters that a silence token starts with, one bit each.
    uint32_t initials


cdef dict EFFECTS = {
    Kind.TAG: LISTS_TAG,
    Kind.AUDIO_AS_VOICE: SETS_VOICE,
    Kind.REPLY_TO_CURRENT: SETS_CURRENT,
    Kind.REPLY_TO: SETS_TARGET,
}
cdef dict ROLES = {Role.REASONING: REASONING, Role.HIDDEN: HIDDEN, Role.WRAPPER: WRAPPER}


cdef int spell(Name *name, str written) except -1:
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


cdef void *allocate(Py_ssize_t count, size_t size) except NULL:
    cdef void *memory = PyMem_RawCalloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
cdef class Grammar:
    """What a scanner looks for. A tool's text has only `MEDIA:` lines and the tags for tools."""

    cdef Rules rules
    # A hit's `tag` indexes one of these.
    cdef readonly tuple tags
    cdef readonly tuple elements
    cdef readonly tuple tokens
    cdef tuple kinds

    def __cinit__(self, dialect, bint images, bint tool, bint local_images=False):
        cdef Rules *rules = &self.rules
        if tool:
            dialect, images, local_images = PROTOCOL, False, False
        self.read_tags(tuple([tag for tag in tags_of(dialect) if tag.in_tools or not tool]))
        self.read_elements(elements_of(dialect))
        if len(dialect.silent) > MOST_NAMES:
            raise ValueError("too many silence tokens")
        self.read_tokens(tuple(sorted(dialect.silent, key=len_then_name, reverse=True)))
        rules.embeds, rules.remote_images, rules.local_images = not tool, images, local_images
        rules.markers = RS_MARKER_OR_IMAGE if images or local_images else RS_MARKER
        rules.special_tokens, rules.loose_media = dialect.special_tokens, dialect.loose_media
        rules.starts_in_reasoning = dialect.starts_in_reasoning
        rules.lone_closers = (
            dialect.lone_closers and len(dialect.reasoning) > 0 and not rules.starts_in_reasoning
        )
        if rules.loose_media:
            rs_add_pair(&rules.starts, c'M', c'E')
        rules.extended = rules.starts.count or rules.element_count or rules.special_tokens
        if not rules.starts.count:
            rs_add_pair(&rules.starts, c'[', c'[')  # The search needs a pair, and has this anyway.
        rules.starts.is_first[<int>c'<'] = True

    def __dealloc__(self):
        PyMem_RawFree(self.rules.tags)
        PyMem_RawFree(self.rules.elements)
        PyMem_RawFree(self.rules.tokens)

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

    cdef read_elements(self, tuple elements):
        cdef ElementRule *rule = <ElementRule *>allocate(len(elements), sizeof(ElementRule))
        self.elements = tuple([name for name, _ in elements])
        self.rules.elements, self.rules.element_count = rule, len(elements)
        for name, role in elements:
            spell(&rule.name, name.partition(":")[0])
            spell(&rule.value, name.partition(":")[2])
            rule.role = ROLES[role]
            self.rules.blocks |= rule.value.length > 0
            rule += 1

    cdef read_tokens(self, tuple tokens):
        cdef Name *rule = <Name *>allocate(len(tokens), sizeof(Name))
        self.tokens, self.rules.tokens, self.rules.token_count = tokens, rule, len(tokens)
        for token in tokens:
            spell(rule, token)
            rs_add_pair(&self.rules.starts, rule.written[0], rule.written[1])
            self.rules.initials |= initial_bit(rule.written[0])
            rule += 1


def len_then_name(name):
    return len(name), name


cdef object default_policy = DEFAULT_POLICY
cdef object policy_type = Policy


cdef inline Grammar grammar_of(object policy, Use use):
    cdef dict kept = require_policy(policy)._kept_grammars()
    grammar = kept.get(<int>use)
    if grammar is None:
        images = use == FOR_IMAGES or (use == FOR_PARSE and policy.markdown_images)
        local_images = use != FOR_SCAN and policy.local_images
        grammar = kept.setdefault(
            <int>use, Grammar(policy.dialect, images, use == FOR_TOOL, local_images)
        )
    return <Grammar>grammar
