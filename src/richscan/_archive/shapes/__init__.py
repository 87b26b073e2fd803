"""Where each kind of transcript keeps its messages. The extractor knows no field but these.

`richscan._core.program` explains the rules. The filter's needles are made from this table, so a new
rule needs nothing else. Of a rule's tests the rarest comes first, since the filter goes by that.
"""

from richscan._archive.shapes import entries, exports, messages, sending, tools
from richscan._core.program import Groups


def table(
    trusted: frozenset[str], trusted_fields: frozenset[str], sends: bool, replies: bool
) -> Groups:
    """`trusted` are the tools whose results count; of `trusted_fields` only the media fields do.

    A step that enters a group that is not here is left out.
    """
    groups = entries.groups() | messages.groups() | exports.groups()
    groups["entry"] += exports.entries()
    if trusted or trusted_fields or sends:
        groups |= tools.parts()
    if trusted or trusted_fields:
        groups |= tools.trusted_results(tuple(sorted(trusted)), tuple(sorted(trusted_fields)))
    if sends:
        groups |= sending.calls() | sending.outcomes()
    if replies:
        groups |= messages.around_replies()
    return groups
