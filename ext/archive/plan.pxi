# A `Program` of richscan._core.program in C's structs. It never changes, so threads share it.

# The strings that the extractor itself writes.
cdef struct Words:
    Cell media, image, picture, embed, accepted, in_reasoning, leftover, text, assistant

cdef struct JsonPath:
    uint16_t keys[MAX_PATH_KEYS]
    int length
    # The bit of its first key. An object whose keys lack that bit has nothing at this path.
    uint64_t bit

cdef struct PlanTest:
    JsonPath path
    int types
    bint any_case
    bint prefix
    int first_word
    int word_count

cdef struct PlanStep:
    int verb
    JsonPath path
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
    Cell store
    Rules *rules
    int first_tag

cdef struct Program:
    const rs_json_kernel *kernel
    rs_filter filter
    rs_key keys[RS_KEY_SLOTS]
    uint64_t key_bits[RS_KEY_SLOTS]
    Array tests, steps, rules, groups, words, tags, needles
    # For each store, the grammar of a reply and then that of a tool's result.
    Array grammars
    # Every table of rows starts with a copy of this heap, so a label is one number everywhere.
    Array heap
    Words own
    Cell harmless
    bint filtered
    int64_t max_entry, probes, max_rule_depth, max_salvage_tries, full_rows, full_bytes


@cython.final
cdef class Plan:
    cdef Program program
    cdef dict labels, slots
    # What the structs point into.
    cdef object source

    def __cinit__(self, source, kernel=None):
        cdef Program *program = &self.program
        self.labels, self.slots, self.source = {}, {}, source
        names = kernels()
        program.kernel = &rs_json_kernels[<int>names.index(kernel or names[len(names) - 1])]
        program.filtered = source.filtered
        program.max_entry, program.probes = _program.MAX_ENTRY, _program.PROBES
        program.max_rule_depth = _program.MAX_RULE_DEPTH
        program.max_salvage_tries = _program.MAX_SALVAGE_TRIES
        program.full_rows, program.full_bytes = _program.FULL_ROWS, _program.FULL_BYTES
        program.own = {name: self.label(name.encode()) for name in <dict>program.own}
        program.harmless = self.label(source.harmless)
        for key, bit in source.key_bits.items():
            self.add_key(key, bit)
        for store, grammars in source.grammars.items():
            for grammar in grammars:
                self.add_grammar(store, grammar)
        for rules in source.groups.values():
            self.add_group(rules)
        for needle, bucket in zip(source.needles, source.buckets):
            self.add_needle(needle, bucket)
        rs_build_filter(&program.filter, <rs_needle *>program.needles.items, program.needles.count)

    def __dealloc__(self):
        cdef Program *program = &self.program
        release(&program.tests)
        release(&program.steps)
        release(&program.rules)
        release(&program.groups)
        release(&program.words)
        release(&program.tags)
        release(&program.needles)
        release(&program.grammars)
        release(&program.heap)

    cdef Cell label(self, bytes text) except 0:
        if text not in self.labels:
            self.labels[text] = put(&self.program.heap, text, len(text), False)
        if self.program.heap.failed:
            raise MemoryError
        return self.labels[text]

    cdef int add_key(self, bytes key, uint64_t bit) except -1:
        cdef int slot = rs_key_slot(self.program.keys, key, len(key))
        self.program.keys[slot], self.program.key_bits[slot] = rs_key(key, len(key)), bit
        self.slots[key] = slot
        return 0

    cdef JsonPath path_of(self, tuple keys) except *:
        cdef JsonPath path
        memset(&path, 0, sizeof(JsonPath))
        for key in keys[:MAX_PATH_KEYS]:
            path.keys[path.length] = self.slots[key]
            path.length += 1
        path.bit = self.program.key_bits[path.keys[0]]
        return path

    cdef int add_grammar(self, str store, Grammar grammar) except -1:
        cdef PlanTag tag
        cdef PlanGrammar added = PlanGrammar(
            self.label(store.encode()), &grammar.rules[0], self.program.tags.count
        )
        for row in grammar.tags:
            tag.kind = self.label(row.kind.encode())
            tag.name = self.label(row.name.encode()) if row.kind == "tag" else 0
            add_item(&self.program.tags, &tag, sizeof(PlanTag))
        return add_item(&self.program.grammars, &added, sizeof(PlanGrammar))

    cdef int add_group(self, list rules) except -1:
        cdef Program *program = &self.program
        cdef PlanGroup group = PlanGroup(program.rules.count, len(rules))
        cdef PlanRule rule
        for given in rules:
            rule = PlanRule(
                program.tests.count, len(given.tests), program.steps.count, len(given.steps),
                self.source.needed_bits(given),
            )
            add_item(&program.rules, &rule, sizeof(PlanRule))
            for test in given.tests:
                self.add_test(test)
            for step in given.steps:
                self.add_step(step)
        return add_item(&program.groups, &group, sizeof(PlanGroup))

    cdef int add_test(self, given) except -1:
        cdef Cell word
        cdef PlanTest test = PlanTest(
            self.path_of(given.path), given.types, given.any_case, given.prefix,
            self.program.words.count, len(given.words),
        )
        for text in given.words:
            word = self.label(text)
            add_item(&self.program.words, &word, sizeof(Cell))
        return add_item(&self.program.tests, &test, sizeof(PlanTest))

    cdef int add_step(self, given) except -1:
        cdef PlanStep step = PlanStep(
            given.verb, self.path_of(given.path), _about(given.field),
            self.label(given.label.encode()), self.source.group_numbers[given.group], given.flags,
        )
        return add_item(&self.program.steps, &step, sizeof(PlanStep))

    cdef int add_needle(self, given, int bucket) except -1:
        cdef bytes word = given.word, key = given.key, then = given.then
        cdef rs_needle needle = rs_needle(
            word, key, then, len(word), len(key), len(then), given.anchor,
            bucket, given.is_marker, given.capital,
        )
        return add_item(&self.program.needles, &needle, sizeof(rs_needle))


cdef inline int add_item(Array *array, const void *item, size_t size) except -1:
    append(array, item, 1, size)
    if array.failed:
        raise MemoryError
    return 0
