# What every call in every thread touches. It lives as long as the module in any case, and while
# the module is imported no other thread has it.

cdef keep_constants():
    for constant in (
        default_policy, default_grammar, default_grammar.tags, default_grammar.kinds,
        replies.cls, attachments.cls, hiddens.cls, directives.cls, canvas_type, *Kind, *Reason,
        globals()["parse"], globals()["scan"], Reader.feed, Reader.close,
    ):
        rs_keep_for_good(constant)


keep_constants()
