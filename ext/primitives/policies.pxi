# The grammars that a policy keeps. `_core/primitives/policies.py` is the twin.

from richscan._core.grammars import Use, kept_grammar
from richscan._policy.policy import Policy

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


cdef inline Grammar grammar_for_parse(object policy):
    return <Grammar>grammar_in(policy, PARSE_SLOT)


cdef inline Grammar grammar_for_scan(object policy):
    return <Grammar>grammar_in(policy, SCAN_SLOT)
