# A program of richscan._core.program, laid out for the extractor. It never changes, so threads share it.

import richscan._core.program as _program

cdef enum Verb:
    DO_SET
    DO_DEFAULT
    DO_LABEL
    DO_REMEMBER
    DO_GRAMMAR
    DO_ENTER
    DO_DECODE
    DO_OPEN
    DO_TEXT
    DO_GLUE
    DO_SCAN
    DO_SHOW
    DO_SOURCE
    DO_FACT
    DO_EVENT

cdef enum:
    STEP_REQUIRED = 1
    STEP_GUARD = 2
    STEP_EXPECTED = 4
    STEP_VALID = 8
    STEP_TRACED = 16
    STEP_TOOL = 32
    STEP_WITH_ROWS = 64
    STEP_PAUSE = 128
    STEP_JOINED = 256
    STEP_MUTED = 512
    STEP_LEFTOVER = 1024

    MAX_PATH_KEYS = 8
    MAX_GRAMMARS = 8
    MAX_QUOTING = 3

# The strings that the extractor itself writes, in the order of WORDS.
cdef enum Word:
    WORD_MEDIA
    WORD_IMAGE
    WORD_EMBED
    WORD_ACCEPTED
    WORD_IN_REASONING
    WORD_LEFTOVER
    WORD_TEXT
    WORD_ASSISTANT
    WORD_COUNT

cdef tuple WORDS = (
    "media", "image", "embed", "accepted", "in_reasoning", "leftover", "text", "assistant"
)

cdef struct JsonPath:
    uint16_t keys[MAX_PATH_KEYS]
    int length
    # The bit of its first key. An object whose keys lack that bit has nothing at this path.
    uint64_t bit

cdef struct PlanTest:
    JsonPath path
    int types
    bint any_case
    int first_word
    int word_count

cdef struct PlanStep:
    Verb verb
    JsonPath path
    # A message's field, or a grammar's number.
    int field
    Cell label
    int group
    int flags

cdef struct PlanRule:
    int first_test
    int test_count
    int first_step
    int step_count
    # The bits of the keys that its tests need.
    uint64_t needs

cdef struct PlanGroup:
    int first_rule
    int rule_count

cdef struct PlanTag:
    Cell kind
    # Only for a dialect's own tag.
    Cell name

cdef struct PlanGrammar:
    const Rules *rules
    int first_tag

cdef struct Program:
    const rs_json_kernel *kernel
    rs_filter filter
    rs_key keys[RS_KEY_SLOTS]
    uint64_t key_bits[RS_KEY_SLOTS]
    Array tests, steps, rules, groups, words, tags, needles
    # Every table of rows starts with a copy of this heap, so a label is one number everywhere.
    Array heap
    Cell own_words[<int>WORD_COUNT]
    # For each dialect, the grammar of a reply and then that of a tool's result.
    PlanGrammar grammars[2 * MAX_GRAMMARS]
    bint filtered
    int64_t max_entry, probes, max_rule_depth, max_salvage_tries, full_rows, full_bytes


@cython.final
cdef class Plan:
    """The first group takes the entries, and the first dialect is the default."""

    cdef Program program
    cdef dict labels
    # What the program points into.
    cdef list kept

    def __cinit__(self, dict groups, list needles, dict grammars, bint filtered, kernel=None):
        cdef Program *program = &self.program
        self.labels, self.kept = {}, [grammars]
        names = json_kernels()
        program.kernel = &rs_json_kernels[<int>names.index(kernel or names[len(names) - 1])]
        program.filtered = filtered
        program.max_entry, program.probes = _program.MAX_ENTRY, _program.PROBES
        program.max_rule_depth = _program.MAX_RULE_DEPTH
        program.max_salvage_tries = _program.MAX_SALVAGE_TRIES
        program.full_rows, program.full_bytes = _program.FULL_ROWS, _program.FULL_BYTES
        if not (groups and 0 < len(grammars) <= MAX_GRAMMARS):
            raise ValueError("a plan needs a group, and from one to eight dialects")
        for index, word in enumerate(WORDS):
            program.own_words[index] = self.label(word)
        self.add_grammars(grammars)
        self.add_groups(groups, list(grammars))
        self.add_needles(needles)

    def __dealloc__(self):
        cdef Program *program = &self.program
        release(&program.tests)
        release(&program.steps)
        release(&program.rules)
        release(&program.groups)
        release(&program.words)
        release(&program.tags)
        release(&program.needles)
        release(&program.heap)

    cdef Cell label(self, str text) except 0:
        if text not in self.labels:
            self.labels[text] = put_str(&self.program.heap, text)
        return self.labels[text]

    cdef bytes keep(self, bytes word):
        if len(word) > RS_WORD:
            raise ValueError(f"{word!r} is over {RS_WORD} bytes long")
        self.kept.append(word)
        return word

    cdef JsonPath path_of(self, list names) except *:
        cdef JsonPath path
        cdef bytes name
        if len(names) > MAX_PATH_KEYS or len(self.kept) > RS_KEY_SLOTS - 2 * MAX_PATH_KEYS:
            raise ValueError("the shapes have too many keys")
        memset(&path, 0, sizeof(JsonPath))
        for text in names:
            name = (<str>text).encode("utf-8", "surrogatepass")
            slot = rs_key_slot(self.program.keys, name, len(name))
            if self.program.keys[slot].name == NULL:
                self.keep(name)
                self.program.keys[slot] = rs_key(name, len(name))
                self.program.key_bits[slot] = <uint64_t>1 << <int>(len(self.kept) % 64)
            path.keys[path.length] = slot
            path.length += 1
        path.bit = self.program.key_bits[path.keys[0]]
        return path

    cdef int add_grammars(self, dict grammars) except -1:
        cdef Grammar grammar
        cdef PlanTag tag
        cdef int index = 0
        for reply, result in grammars.values():
            for grammar in (reply, result):
                self.program.grammars[index] = PlanGrammar(&grammar.rules, self.program.tags.count)
                index += 1
                for row in grammar.tags:
                    tag.kind = self.label(row.kind.value)
                    tag.name = self.label(row.name) if row.kind.value == "tag" else 0
                    add_item(&self.program.tags, &tag, sizeof(PlanTag))
        return 0

    cdef int add_groups(self, dict groups, list dialects) except -1:
        cdef Program *program = &self.program
        cdef PlanGroup group
        cdef PlanRule rule
        cdef PlanTest *added
        numbers = {name: number for number, name in enumerate(groups)}
        for rules in groups.values():
            group = PlanGroup(program.rules.count, len(rules))
            add_item(&program.groups, &group, sizeof(PlanGroup))
            for given in rules:
                rule = PlanRule(
                    program.tests.count, len(given.tests), program.steps.count, len(given.steps), 0
                )
                for test in given.tests:
                    self.add_test(test)
                    added = <PlanTest *>program.tests.items + program.tests.count - 1
                    if not added.types >> RS_MISSING & 1:
                        rule.needs |= added.path.bit
                add_item(&program.rules, &rule, sizeof(PlanRule))
                for step in given.steps:
                    self.add_step(step, numbers, dialects)
        return 0

    cdef int add_test(self, given) except -1:
        cdef Cell word
        cdef PlanTest test = PlanTest(
            self.path_of(given.path), given.types, given.any_case, self.program.words.count,
            len(given.words),
        )
        for text in given.words:
            word = self.label(text.encode().lower().decode() if test.any_case else text)
            add_item(&self.program.words, &word, sizeof(Cell))
        return add_item(&self.program.tests, &test, sizeof(PlanTest))

    cdef int add_step(self, given, dict groups, list dialects) except -1:
        cdef PlanStep step = PlanStep(
            _program.VERBS.index(given.verb), self.path_of(given.path),
            _program.MESSAGE_FIELDS.index(given.field), self.label(given.label),
            groups[given.group] if given.group else -1, given.flags,
        )
        if step.verb == DO_ENTER and step.group < 0:
            raise ValueError("a step that enters needs a group")
        if step.verb == DO_GRAMMAR:
            step.field = dialects.index(given.label)
        return add_item(&self.program.steps, &step, sizeof(PlanStep))

    cdef int add_needles(self, list needles) except -1:
        cdef rs_needle needle
        cdef bytes word, key, then
        buckets = {}
        for given in needles:
            word, key, then = given.word, given.key, given.then
            self.kept.append((word, key, then))
            if not 0 <= given.anchor < len(word):
                raise ValueError("a needle's anchor lies in its word")
            window = word[given.anchor : given.anchor + 4]
            needle = rs_needle(
                word, key, then, len(word), len(key), len(then), given.anchor,
                buckets.setdefault(window, bucket_for(len(buckets))), given.is_marker,
            )
            add_item(&self.program.needles, &needle, sizeof(rs_needle))
        rs_build_filter(
            &self.program.filter, <rs_needle *>self.program.needles.items, len(needles)
        )
        return 0


cdef inline int bucket_for(int number) noexcept:
    """The first needles are the shortest, and would let most through if they shared a bucket."""
    return number if number < 8 else 7 - number % 6


cdef inline int add_item(Array *array, const void *item, size_t size) except -1:
    append(array, item, 1, size)
    if array.failed:
        raise MemoryError
    return 0
