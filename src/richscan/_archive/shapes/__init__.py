"""Where each kind of transcript keeps its messages. The extractor knows no field but these.

`richscan._core.program` explains the rules. The filter's needles are made from this table, so a new
rule needs nothing else. Of a rule's tests the rarest comes first, since the filter goes by that.
"""

from richscan._archive.shapes import empty, entries, exports, messages, sending, tools
from richscan._core.program import Groups


def table(
    trusted: frozenset[str],
    trusted_fields: frozenset[str],
    counted: frozenset[str],
    sends: bool,
    replies: bool,
) -> Groups:
    """`trusted` are the tools whose results count; of `trusted_fields` only the media fields do.

    The results of the `counted` tools are read like trusted ones, for the caller to count.
    A step that enters a group that is not here is left out.
    """
    groups = entries.groups() | messages.groups() | exports.groups()
    groups["entry"] += exports.entries()
    if trusted or trusted_fields or sends:
        groups |= tools.parts()
    if trusted or trusted_fields or counted:
        groups |= tools.trusted_results(
            *(sorted(each) for each in (trusted, trusted_fields, counted))
        )
    if sends:
        groups |= sending.calls() | sending.outcomes()
    if replies:
        groups |= messages.around_replies() | empty.groups()
    return groups
