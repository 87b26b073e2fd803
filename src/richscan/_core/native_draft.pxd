# The C types with which `draft.py` is compiled, as the module `native_draft`.

cimport cython

cdef object _VOICE, _CURRENT, _TARGET, _LISTED, _GOES, _STAYS
cdef object Attachment, Canvas, Hidden, Reason, Reply, keys_of, EMBED
cdef Py_ssize_t LONGEST_SILENCE, LOOK_AHEAD, SPOKEN


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Marks:
    cdef public bint voice
    cdef bint current
    cdef dict target

    cdef note(self, kind, value)
    cpdef take_over(self, Marks other)


cdef Marks _UNMARKED


# Nothing that a draft holds can lead back to it.
@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Draft:
    cdef object policy, grammar, ledger, silence_token, calls
    cdef public object keeps
    cdef Marks marks, since_closer
    cdef dict checked
    cdef list items, rejected, duplicates, tags, markup, doubted, revocable
    cdef list retracted, gate, held, waiting
    cdef object named, placed
    cdef str gate_text
    cdef Py_ssize_t named_count, refused_count, tags_before_closer, gate_hidden, hold
    cdef bint answered, made_call, reasoned_apart, follows_calls, concluded, had_silence
    cdef bint silent, overflowed, called, marked, reasons, gated

    cdef start(self, policy, grammar, ledger, Marks marks)
    cdef _start_message(self)
    cdef _start_block(self)
    cdef _shut_gate(self)
    cdef bint holds_back(self) noexcept
    cdef note_tag(self, tag, value)
    cdef note_markup(self, name, bint is_call)
    cdef note_progress(self, bint has_text, bint in_reasoning)
    cpdef offer(self, tools)
    cdef open_call(self, rule, opener, start, end)
    cdef extend_call(self, content, end)
    cdef close_call(self, closer, end)
    cdef note_text(self, text, bint before_markup)
    cdef take(self, form, written, alt, start, end, bint doubted, list placed)
    cdef _judge(self, form, written, alt)
    cdef _refuse(self, reason, form, written, start, end)
    cdef bint _is_at_limit(self, Py_ssize_t count) except -1
    cdef _overflow(self, source, start, end)
    cdef _note_duplicate(self, item)
    cdef _report(self, rejection)
    cdef bint _has_room(self, item) except -1
    cdef bint _has_to_wait(self, item) except -1
    cdef _place(self, item, list segments)
    cdef bint _is_repeat(self, item) except -1
    cdef note_lone_closer(self)
    cdef retract(self)
    cdef retract_stream(self, list segments)
    cdef end_doubt(self, bint in_reasoning, list segments)
    cdef list adopt(self, Draft blocks, bint decides, bint in_reasoning, hidden)
    cdef note_half_directive(self, start, end)
    cdef note_cut(self)
    cdef conclude(self)
    cdef _report_loss(self)
    cdef list _without_bare_calls(self, list segments, bint final)

    @cython.locals(verdict=int, passed=list, text=str)
    cdef list _through_gate(self, list segments, bint final, bint word_ended)
    cdef list _through_hold(self, list segments, bint final)

    @cython.locals(stop=Py_ssize_t)
    cdef list _hold_audio(self, list segments, bint may_wait)
    cdef bint _enter(self, item) except -1

    @cython.locals(kept=Py_ssize_t, retracted=list, voice=bint)
    cdef list release(self, list segments, bint final, bint word_ended)

    @cython.locals(text=str, pieces=list)
    cdef reply(self, list segments)
    cpdef finish(self, list segments)


cdef drop_last_break(list segments)
cdef list _joined(list segments)
cdef list _appended(list items, item)


@cython.locals(count=Py_ssize_t)
cdef tuple _only(list items, kind)
cdef tuple _frozen(list items)
cdef set _as_set(keys)
cdef bint _has(keys, item) except -1
cdef _with(keys, item)
cdef bint _may_be_voice(segment) except -1
cdef _as_voice(item)
