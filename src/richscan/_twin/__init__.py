"""The scanner in pure Python: the grammar's reference, and the fallback without a compiler.

It mirrors `ext/` file for file and gives the same results. It works on UTF-8 alone, so a `str`
is encoded first.
"""

from richscan._twin.archive_filter import candidate_lines, value_end, value_start
from richscan._twin.reader import parse
from richscan._twin.results import candidates, maker, scan
from richscan._twin.stream import Reader

__all__ = [
    "Reader",
    "candidate_lines",
    "candidates",
    "kernel",
    "maker",
    "parse",
    "scan",
    "value_end",
    "value_start",
]


def kernel() -> str:
    return "none"
