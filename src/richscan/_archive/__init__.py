"""Transcripts in bulk.

    inputs -> pieces -> entries (by format) -> messages (by shape) -> records, in input order

`inputs` finds the files, `workers` spreads them, `reading` is what one worker does, and `scan`
puts the results back together.
"""
