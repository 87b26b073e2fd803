"""The pure-Python backend: the fallback where there is no compiler.

It has the names of the extension, and gives the same results. The build reads the imports here to
learn which functions of the shared source the extension has to export.
"""

# ruff: noqa: F401
from richscan._core.draft import Draft, Marks
from richscan._core.reply.directives import candidates, guesses, removed, scan
from richscan._core.reply.grammar import Grammar
from richscan._core.reply.reader import BlockReader, new_draft, parse
from richscan._core.reply.steering import (
    abandon,
    draft_into,
    forget_every,
    is_paused,
    note_call,
    note_reasoning,
    pause_at_files,
    resume,
    trust_lone_closer,
)
from richscan._core.reply.stream import Reader
from richscan._core.twin.archive.columns import Columns
from richscan._core.twin.archive.extractor import Extractor
from richscan._core.twin.archive.leads import Leads
from richscan._core.twin.archive.nodes import trace, value_end
from richscan._core.twin.archive.plan import Plan
from richscan._core.twin.archive.sieve import Sieve, line_feeds_in
from richscan._core.twin.sample import EventSample, SampleKeys

# `Stream` inherits from `Reader`. To a user's strict mypy, a name that is not listed here is `Any`.
__all__ = ["Reader"]


def kernel() -> str:
    return "none"
