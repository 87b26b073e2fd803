# What every call in every thread touches. It lives as long as the module in any case, and while
# the module is imported no other thread has it.

cdef keep_constants():
    for constant in (
        default_policy, results.Reply, results.Attachment, results.Hidden, results.Directive,
        results.Canvas, *Kind, *results.Reason, *Fate, SOURCE_FORM, IMAGE_FORM, EMBED_FORM,
        globals()["parse"], globals()["scan"], Reader.feed, Reader.close,
    ):
        rs_keep_for_good(constant)


keep_constants()
