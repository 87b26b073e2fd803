"""What every reader of calls takes and gives."""

from collections.abc import Iterator
from typing import NamedTuple

from richscan._core.calls.tools import OfferedTools
from richscan._core.calls.values import Arguments

# A tool's name, as a regular expression.
NAME = r"[\w.-]{1,128}+"


class CallMarkup(NamedTuple):
    """An element that holds one call or several."""

    # From the start of the opener up to the closer.
    text: str
    # Where the opener ends.
    body: int
    # Whether a closer was written. If not, the text may have been cut off.
    closed: bool
    # Their schemas give a type to values that were written as text.
    tools: OfferedTools


class Reading(NamedTuple):
    """One call in a `CallMarkup`, whose text `start` and `end` index."""

    name: str | None
    arguments: Arguments | None
    start: int
    end: int
    # Without delimiters around it, this would more likely be data than a call.
    may_be_data: bool = False


# A reader yields nothing for a text in another syntax.
Readings = Iterator[Reading]
