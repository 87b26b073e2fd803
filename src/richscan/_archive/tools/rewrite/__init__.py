"""Copies of transcripts in which sources have changed, and nothing else.

A source may be repeated before the directive that names it, so each file is read twice:

    `survey`: scan -> records -> the caller's function -> the file's `sources`, old and new
    `splice`: blocks of bytes -> the core's sieve -> the strings that may hold one -> `replace`

`replace` decodes a string, and the JSON inside it, through `escapes`. It asks `sources` what stands
there, and `directives` how to write the new source so that it still reads as one.
"""
