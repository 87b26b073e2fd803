# A reply in the making: what its tags have said, what has been placed, and what still has to wait.
#
# The policy's verdicts come in here. An item is then placed among the segments, or is a duplicate,
# or is doubted because a lone closer may follow. On their way out, segments wait while the text
# could be silence, and audio waits for a voice tag. Only what leaves enters a turn's ledger.

from richscan._model.canvas import Canvas
from richscan._core.ledger import keys_of
from richscan._model.results import Attachment, Hidden, Reason, Reply, Retraction


cdef struct ReplyFields:
    Py_ssize_t text, segments, media, canvases, audio_as_voice, reply_to_current, reply_to_id
    Py_ssize_t rejected, duplicates, silent, reasoning, tags, silence_token


cdef struct AttachmentFields:
    Py_ssize_t media_type, voice


cdef struct HiddenFields:
    Py_ssize_t name, text, is_reasoning


cdef Layout replies = Layout(Reply), attachments = Layout(Attachment), hiddens = Layout(Hidden)
cdef ReplyFields reply_fields = replies.offsets
cdef AttachmentFields attachment_fields = attachments.offsets
cdef HiddenFields hidden_fields = hiddens.offsets
cdef object canvas_type = Canvas, reason_type = Reason


cdef inline object new_reply(
    text, segments, media, canvases, bint voice, bint current, reply_to_id, rejected, duplicates,
    bint silent, reasoning, tags, silence_token,
):
    reply = replies.blank()
    fill(reply, reply_fields.text, text)
    fill(reply, reply_fields.segments, segments)
    fill(reply, reply_fields.media, media)
    fill(reply, reply_fields.canvases, canvases)
    fill(reply, reply_fields.audio_as_voice, voice)
    fill(reply, reply_fields.reply_to_current, current)
    fill(reply, reply_fields.reply_to_id, reply_to_id)
    fill(reply, reply_fields.rejected, rejected)
    fill(reply, reply_fields.duplicates, duplicates)
    fill(reply, reply_fields.silent, silent)
    fill(reply, reply_fields.reasoning, reasoning)
    fill(reply, reply_fields.tags, tags)
    fill(reply, reply_fields.silence_token, silence_token)
    return reply


cdef inline object new_hidden(str name, str text, bint is_reasoning):
    hidden = hiddens.blank()
    fill(hidden, hidden_fields.name, name)
    fill(hidden, hidden_fields.text, text)
    fill(hidden, hidden_fields.is_reasoning, is_reasoning)
    return hidden


cdef inline list appended(list items, item):
    if items is None:
        return [item]
    items.append(item)
    return items


cdef inline tuple as_tuple(list items):
    return () if items is None else tuple(items)


cdef tuple only(list items, cls):
    cdef Py_ssize_t count = 0
    for item in items:
        count += type(item) is cls
    if count == len(items):
        return tuple(items)
    return tuple([item for item in items if type(item) is cls]) if count else ()


cdef inline bint may_be_voice(segment) except -1:
    if type(segment) is not attachments.cls:
        return False
    media_type = field(segment, attachment_fields.media_type)
    return media_type is None or media_type == "audio"


cdef int judge_whole(const Rules *rules, str string, bint final) except -3:
    cdef Text text
    cdef Py_buffer view
    view_text(string, &text, &view)
    text.final = final
    return whole_silence(rules, &text)


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Marks:
    """What the built-in tags have said. A turn's messages share one, each maybe in a thread."""

    cdef public bint voice
    cdef bint current
    cdef object reply_to_id

    cdef inline void note(self, Effect effect, value) noexcept:
        if effect == SETS_VOICE:
            self.voice = True
        elif effect == SETS_CURRENT:
            self.current = True
        elif effect == SETS_TARGET:
            with cython.critical_section(self):
                self.reply_to_id = value

    cdef inline object target(self):
        with cython.critical_section(self):
            return self.reply_to_id

    cpdef take_over(self, Marks other):
        self.voice, self.current = other.voice, other.current
        self.note(SETS_TARGET, other.target())


# Nothing that a draft holds can lead back to it.
@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Draft:
    """With a turn's `ledger` it delivers: a local file has to be checked."""

    cdef object policy
    cdef Grammar grammar
    cdef object verdicts
    cdef object ledger
    cdef Marks marks
    # A list is `None` while it would be empty, as most stay. `items` are those that have left.
    cdef list items
    cdef list rejected
    cdef list duplicates
    cdef list tags
    cdef object silence_token
    cdef bint silent
    # The keys of what was placed and is on no ledger, and the verdicts' note of files.
    cdef set placed
    cdef dict checked
    # The message has one item at most and no turn, so nothing can be a repeat.
    cdef bint single
    # Each as (item, kind of hit, what was written, start, end).
    cdef list doubted
    # What tags have said since the last lone closer, which a retraction leaves standing.
    cdef Marks since_closer
    cdef Py_ssize_t tags_before_closer
    # What a retraction took back and has not left yet.
    cdef list retracted
    # The segments from the first text on, while that text could be silence.
    cdef bint gated
    cdef list gate
    cdef str gate_text
    cdef int64_t gate_hidden
    cdef list waiting

    def __init__(self, policy, ledger=None, Marks marks=None, bint tool=False):
        self.start(policy, grammar_of(policy, FOR_TOOL if tool else FOR_PARSE), marks)
        self.ledger = ledger

    cdef inline start(self, policy, Grammar grammar, Marks marks):
        self.policy, self.grammar = policy, grammar
        self.marks = Marks.__new__(Marks) if marks is None else marks
        self.items = self.rejected = self.duplicates = self.tags = None
        self.shut_gate()

    cdef inline void shut_gate(self) noexcept:
        self.gated, self.gate_text, self.gate_hidden = self.grammar.rules.token_count > 0, "", 0
        self.gate = None

    cdef inline object judges(self):
        if self.verdicts is None:
            self.verdicts = verdicts_of(self.grammar, self.policy)
            self.checked = self.checked or {}
        return self.verdicts

    cdef inline bint holds_back(self) noexcept:
        return self.gated or self.waiting is not None

    cdef note_tag(self, int index, value):
        cdef Effect effect = self.grammar.rules.tags[index].effect
        if effect == LISTS_TAG:
            self.tags = appended(self.tags, (self.grammar.tags[index].name, value))
        self.marks.note(effect, value)
        if self.since_closer is not None:
            self.since_closer.note(effect, value)

    cdef bint take(
        self, Found kind, str written, str alt, int64_t start, int64_t end, bint doubted,
        list placed,
    ) except -1:
        """Have a source, an image or an embed judged. True if it stays in the text."""
        verdict = self.judge(kind, written, alt)
        if type(verdict) is reason_type:
            return self.refuse(kind, verdict, written, start, end)
        if doubted:
            self.doubted = appended(self.doubted, (verdict, kind, written, start, end))
        elif self.place(verdict):
            placed.append(verdict)
        else:
            self.duplicates = appended(self.duplicates, verdict)
        return False

    cdef list judge_again(self, list doubted):
        """The items that are no repeats, as they are now: a file may change while it waits."""
        cdef list current = []
        for item, kind, written, start, end in doubted:
            verdict = self.judge(kind, written, item.caption or "" if kind == IMAGE else None)
            if type(verdict) is reason_type:
                self.refuse(kind, verdict, written, start, end)
            elif not self.is_repeat(verdict):
                current.append((verdict, kind, written, start, end))
        return current

    cdef inline object judge(self, Found kind, str written, str alt):
        verdicts = self.judges()
        if kind == MEDIA:
            verdict = verdicts.source(written, self.policy, self.checked)
        elif kind == IMAGE:
            verdict = verdicts.image(written, self.policy, alt, self.checked)
        else:
            verdict = verdicts.embed(written, self.policy)
        if self.ledger is not None and type(verdict) is attachments.cls and not verdict.checked:
            return Reason.NO_FILE_POLICY
        return verdict

    cdef bint refuse(self, Found kind, reason, str written, int64_t start, int64_t end) except -1:
        verdicts = self.judges()
        refuse = verdicts.refuse_source if kind == MEDIA \
            else verdicts.refuse_image if kind == IMAGE else verdicts.refuse_embed
        rejection, stays = refuse(reason, written, self.policy, start, end)
        if self.ledger is not None:
            rejection = self.ledger.report(rejection)
        self.rejected = appended(self.rejected, rejection)
        return stays

    cdef bint place(self, item) except -1:
        """False if the item is a repeat."""
        if self.single:
            return True
        if self.is_repeat(item):
            return False
        if self.placed is None:
            self.placed = set()
        self.placed.update(keys_of(item))
        return True

    cdef bint is_repeat(self, item) except -1:
        return (self.placed is not None and not self.placed.isdisjoint(keys_of(item))) \
            or (self.ledger is not None and item in self.ledger)

    cdef note_lone_closer(self):
        self.since_closer, self.tags_before_closer = Marks.__new__(Marks), len(self.tags or ())

    cdef retract(self):
        """All before the last lone closer was reasoning."""
        self.marks.take_over(self.since_closer)
        self.tags = self.tags and self.tags[self.tags_before_closer:]
        if self.ledger is not None:
            self.ledger.withdraw(self.rejected or [])
        self.rejected = self.doubted = self.silence_token = self.since_closer = None
        self.shut_gate()

    cdef retract_stream(self, list segments):
        """`retract`, with what was read before it handed out first, so that it leaves a trace."""
        self.retracted = self.retracted or []
        self.retracted += (*(self.gate or ()), *segments, Retraction())
        segments.clear()
        self.retract()

    cdef end_doubt(self, list doubted, bint in_reasoning, list segments):
        for item, kind, written, start, end in doubted:
            if in_reasoning:
                self.refuse(kind, Reason.IN_REASONING, written, start, end)
            elif self.place(item):
                segments.append(item)
            else:
                self.duplicates = appended(self.duplicates, item)
        if in_reasoning and doubted:
            self.rejected.sort(key=start_of)

    cdef list through_gate(self, list segments, bint final, bint word_ended):
        cdef list passed = []
        for segment in segments:
            if type(segment) is str:
                if len(self.gate_text) <= LONGEST_SILENCE:
                    self.gate_text += segment
            elif self.gate is None:
                passed.append(segment)
                continue
            elif type(segment) is hiddens.cls:
                self.gate_hidden += len(segment.text)
            self.gate = appended(self.gate, segment)
        cdef int verdict = SPOKEN
        if self.gate_hidden <= LIMIT:
            text = self.gate_text
            # The space may yet go, but the word before it is over.
            if word_ended and not final and 0 < len(text) < LONGEST_SILENCE:
                text += " "
            verdict = judge_whole(&self.grammar.rules, text, final)
        if verdict != SPOKEN and not final:
            return passed
        if verdict >= 0 and self.silence_token is None:
            self.silence_token = self.grammar.tokens[verdict]
        self.silent = verdict != SPOKEN and self.silence_token is not None
        for segment in self.gate or ():
            if not (self.silent and type(segment) is str):
                passed.append(segment)
        self.gated, self.gate, self.gate_text = False, None, ""
        return passed

    cdef list hold_audio(self, list segments, bint may_wait):
        """Audio waits for the next segment, so that a voice tag right after it applies."""
        cdef Py_ssize_t stop = len(segments)
        while may_wait and stop and may_be_voice(segments[stop - 1]):
            stop -= 1
        if stop == len(segments) and self.waiting is None:
            return segments
        if may_wait and not stop:
            self.waiting = self.waiting or []
            self.waiting += segments
            return []
        waited, self.waiting = self.waiting or [], segments[stop:] or None
        return waited + segments[:stop]

    cdef bint enter(self, item) except -1:
        """Put an item on the turn's ledger. False if the turn handed it out while it waited."""
        self.placed.difference_update(keys_of(item))
        if self.ledger.enter(item):
            return True
        self.duplicates = appended(self.duplicates, item)
        return False

    cdef list release(self, list segments, bint final, bint word_ended):
        """The segments that may leave now."""
        cdef Py_ssize_t index, count = 0
        if self.gated:
            segments = self.through_gate(segments, final, word_ended)
        segments = self.hold_audio(segments, not (final or self.marks.voice))
        for index in range(len(segments)):
            segment = segments[index]
            if type(segment) is attachments.cls or type(segment) is canvas_type:
                if self.ledger is not None and not self.enter(segment):
                    continue
                if self.marks.voice and may_be_voice(segment):
                    segment = attachments.changed(segment, attachment_fields.voice, True)
                self.items = appended(self.items, segment)
            segments[count] = segment
            count += 1
        if count < len(segments):
            del segments[count:]
        if self.retracted is not None:
            segments, self.retracted = self.retracted + segments, None
        return segments

    cpdef object reply(self, list segments):
        """The reply so far, with the text and the reasoning that `segments` hold."""
        cdef list items = self.items, reasoning = None
        cdef Py_ssize_t strings = 0
        text = ""
        for segment in segments:
            if type(segment) is str:
                text, strings = segment, strings + 1
            elif type(segment) is hiddens.cls and segment.is_reasoning:
                reasoning = appended(reasoning, segment.text)
        if strings > 1:
            text = "".join(only(segments, str))
        if self.holds_back():
            items = [*(items or ()), *(self.waiting or ()), *(self.gate or ())]
        return new_reply(
            text, tuple(segments), only(items, attachments.cls) if items else (),
            only(items, canvas_type) if items else (), self.marks.voice, self.marks.current,
            self.marks.target(), as_tuple(self.rejected), as_tuple(self.duplicates), self.silent,
            "" if reasoning is None else "\n".join(reasoning), as_tuple(self.tags),
            self.silence_token,
        )

    def attach(self, sources, refusal=None):
        """The segments for sources that came in a field. With a `refusal`, none is judged."""
        placed = []
        for source in sources:
            if refusal is None:
                self.take(MEDIA, source, None, 0, 0, False, placed)
            else:
                self.refuse(MEDIA, refusal, source, 0, 0)
        return placed

    def finish(self, list segments not None):
        """The reply for a whole text. The draft is then ready for the message's next block."""
        reply = self.reply(self.release(segments, True, True))
        self.start(self.policy, self.grammar, self.marks)
        self.silent, self.silence_token, self.tags_before_closer = False, None, 0
        self.verdicts = self.checked = None
        return reply


def start_of(rejection):
    return rejection.start


cdef inline object verdicts_of(Grammar grammar, policy):
    if grammar.verdicts is None:
        verdicts = policy._verdicts()
        with cython.critical_section(grammar):
            # Readers take no lock, so what is once there stays.
            if grammar.verdicts is None:
                grammar.verdicts = verdicts
    return grammar.verdicts
