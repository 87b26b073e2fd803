# A quicker way into `parse` for the usual call, and what all threads share. Neither changes a
# result, so the fallback has no twin of them.

from richscan._core.native_draft import Marks
from richscan._policy import verdicts
from richscan._policy.policy import DEFAULT_POLICY

cdef enum:
    # So many hits lie on the stack.
    FEW_HITS = 8

cdef object default_policy = DEFAULT_POLICY


cdef object call_parse(PyObject *function, PyObject **arguments, size_t flags, PyObject *names):
    """Cython's entry takes a reference to each argument, and threads would queue for a policy's."""
    if names == NULL and PyVectorcall_NARGS(flags) == 2:
        return rs_lend_two(parse_usual, arguments)
    if names == NULL and PyVectorcall_NARGS(flags) == 1:
        return parse_usual(<object>arguments[0], default_policy)
    return general_call_of_parse(function, arguments, flags, names)


cdef rs_call general_call_of_parse = rs_swap_call(globals()["parse"], call_parse)


cdef inline object parse_usual(object message, object policy):
    cdef View view
    cdef PyObject *grammar = grammar_in(policy, PARSE_SLOT)
    cdef Rules *rules = (<Grammar>grammar).rules
    cdef Text *text = view_of(&view, message).text
    cdef int64_t searched = 0
    if type(message) is str:
        searched = first_trigger(rules, text)
        if searched == text.end and is_plain(rules, text):
            return text_reply(<str>message)
        if not searched and 0 < text.end <= ROOM_FOR_A_NAME and is_letter(unit(text, 0)):
            return read_short(message, text, <Grammar>grammar, policy)
    try:
        return read_usual(message, text, searched, <Grammar>grammar, policy)
    finally:
        release_view(&view)


cdef object read_usual(message, Text *text, int64_t searched, Grammar grammar, policy):
    cdef Scanner scanner
    cdef Hit few[FEW_HITS]
    new_scanner(&scanner, grammar.rules)
    scanner.hits[0] = Array(<char *>few, 0, FEW_HITS, False, True)
    scanner.first_trigger = searched
    try:
        return read_message(&scanner, text, message, grammar, policy, None)
    finally:
        close_scanner(&scanner)


cdef object read_short(message, Text *text, Grammar grammar, policy):
    """A heartbeat's answer is always the same, and a reply is immutable."""
    if (reply := grammar.token_replies.get(message)) is None:
        reply = read_usual(message, text, 0, grammar, policy)
        if reply.silent and message in grammar.tokens:
            grammar.token_replies[message] = reply
    return reply


cdef keep_constants():
    """Every call in every thread touches these, and they live as long as the module in any case.

    While the module is imported, no other thread has them.
    """
    for constant in (
        default_policy, results.Reply, results.Attachment, results.Hidden, results.Directive,
        results.Canvas, *results.Kind, *results.Reason, *verdicts.Fate, verdicts.SOURCE,
        verdicts.IMAGE, verdicts.EMBED, globals()["parse"], globals()["scan"], Reader.feed,
        Reader.close,
    ):
        rs_keep_for_good(constant)


keep_constants()
