"""The scanner in pure Python: the grammar's reference, and the fallback without a compiler.

It gives the same results as `ext/`. It works on UTF-8 alone, so a `str` is encoded first.
"""

from richscan._core.draft import Marks
from richscan._core.twin.archive import Columns, Extractor, Plan, Sieve, trace, value_end
from richscan._core.twin.reply.directives import candidates, removed, scan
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
from richscan._core.twin.scan.grammar import Grammar

__all__ = [
    "BlockReader",
    "Columns",
    "Extractor",
    "Grammar",
    "Marks",
    "Plan",
    "Reader",
    "Sieve",
    "abandon",
    "candidates",
    "draft_into",
    "is_paused",
    "kernel",
    "new_draft",
    "note_call",
    "note_reasoning",
    "parse",
    "pause_at_files",
    "removed",
    "resume",
    "scan",
    "trace",
    "value_end",
]


def kernel() -> str:
    return "none"
