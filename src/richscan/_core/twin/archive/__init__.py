"""The archive engine in pure Python, on the standard `json`. It mirrors `ext/archive/`."""

from richscan._core.twin.archive.columns import Columns
from richscan._core.twin.archive.extractor import Extractor
from richscan._core.twin.archive.nodes import trace, value_end
from richscan._core.twin.archive.plan import Plan
from richscan._core.twin.archive.sieve import Sieve

__all__ = ["Columns", "Extractor", "Plan", "Sieve", "trace", "value_end"]
