"""Where each kind of transcript keeps its messages: the one place that knows their field names.

`richscan._program` explains the rules. The filter's needles are made from this table, so a new
rule needs nothing else. Of a rule's tests the rarest comes first, since the filter goes by that.
"""

from __future__ import annotations

from collections.abc import Iterable

from richscan._archive.shapes import entries, messages
from richscan._archive.shapes.words import Groups


def table(trusted_tools: Iterable[str], sends: bool) -> Groups:
    """A step that enters a group that is not here is left out."""
    groups = entries.groups() | messages.groups()
    trusted = tuple(sorted(trusted_tools))
    if trusted or sends:
        from richscan._archive.shapes import tools

        groups |= tools.groups(trusted, sends)
    return groups
