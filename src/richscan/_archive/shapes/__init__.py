"""Where each kind of transcript keeps its messages. The extractor knows no field but these.

`richscan._core.program` explains the rules. The filter's needles are made from this table, so a new
rule needs nothing else. Of a rule's tests the rarest comes first, since the filter goes by that.
"""

from __future__ import annotations

from richscan._archive.shapes import entries, messages
from richscan._archive.shapes.words import Groups


def table(trusted: frozenset[str], trusted_fields: frozenset[str], sends: bool) -> Groups:
    """For the tools whose results count, those of which only the media fields do, and sends.

    A step that enters a group that is not here is left out.
    """
    groups = entries.groups() | messages.groups()
    if trusted or trusted_fields or sends:
        from richscan._archive.shapes import tools

        groups |= tools.groups(tuple(sorted(trusted)), tuple(sorted(trusted_fields)), sends)
    return groups
