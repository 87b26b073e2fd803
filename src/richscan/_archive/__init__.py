"""Transcripts in bulk.

    inputs -> pieces -> entries (by format) -> messages (by shape) -> records, in input order

`inputs` finds the files, `workers` spreads them, `reading` is what one worker does, and `scan`
puts the results back together.
"""

from richscan._archive.results import ArchiveError, Problem, Record
from richscan._archive.scan import assistant_texts, scan_archive

__all__ = ["ArchiveError", "Problem", "Record", "assistant_texts", "scan_archive"]
