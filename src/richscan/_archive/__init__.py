"""Transcripts in bulk.

    files -> tasks -> blocks of bytes -> the core's extractor -> columns -> verdicts -> rows

`inputs` finds and opens the files, and `shapes` is the table of where each store keeps its
messages. `engine` runs that table over them. `scan` hands out the rows, `output` writes them, and
`tools` makes findings, counts and copies on the same engine.
"""
