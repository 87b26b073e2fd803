"""Transcripts in bulk.

    files -> tasks -> blocks of bytes -> the core's extractor -> columns -> verdicts -> records

`discover` finds the files, and `tasks` cuts them up for `workers`. A worker's `reader` feeds each
of the `sources` to the extractor, which runs the `plan` that is made of the table of `shapes`, and
has `verdicts` judge the rows. `joining` puts the results together in input order, and `scan` hands
them out.
"""
