"""The scanner in pure Python: the grammar's reference, and the fallback without a compiler.

It mirrors `ext/` file for file and gives the same results. It works on UTF-8 alone, so a `str`
is encoded first.
"""

from richscan._core.draft import Marks
from richscan._core.twin.archive import Columns, Extractor, Plan, Sieve, trace, value_end
from richscan._core.twin.reply.directives import candidates, removed, scan
from richscan._core.twin.reply.reader import BlockReader, new_draft, parse
from richscan._core.twin.reply.stream import Reader, abandon, draft_into, policy_of
from richscan._core.twin.scan.grammar import Grammar

Draft = new_draft
__all__ = [
    "BlockReader",
    "Columns",
    "Draft",
    "Extractor",
    "Grammar",
    "Marks",
    "Plan",
    "Reader",
    "Sieve",
    "abandon",
    "candidates",
    "draft_into",
    "kernel",
    "new_draft",
    "parse",
    "policy_of",
    "removed",
    "scan",
    "trace",
    "value_end",
]


def kernel() -> str:
    return "none"
