"""The scanner in pure Python: the grammar's reference, and the fallback without a compiler.

It gives the same results as `ext/`. It works on UTF-8 alone, so a `str` is encoded first.
"""

# ruff: noqa: F401
from richscan._core.draft import Draft, Marks
from richscan._core.twin.archive.columns import Columns
from richscan._core.twin.archive.extractor import Extractor
from richscan._core.twin.archive.leads import Leads
from richscan._core.twin.archive.nodes import trace, value_end
from richscan._core.twin.archive.plan import Plan
from richscan._core.twin.archive.sieve import Sieve, line_feeds_in
from richscan._core.twin.reply.directives import Grammar, candidates, removed, scan
from richscan._core.twin.reply.reader import BlockReader, new_draft, parse
from richscan._core.twin.reply.stream import (
    Reader,
    abandon,
    draft_into,
    is_paused,
    note_call,
    note_reasoning,
    pause_at_files,
    resume,
)
from richscan._core.twin.sample import EventSample, SampleKeys

# `Stream` inherits from `Reader`. To a user's strict mypy, a name that is not listed here is `Any`.
__all__ = ["Reader"]


def kernel() -> str:
    return "none"
