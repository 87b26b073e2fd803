"""Copies of transcripts in which sources have changed, and nothing else.

A source may be repeated before the directive that names it, or in another file. So all files are
surveyed before any is copied:

    `survey`: records, then `mentions` -> the caller's function -> the `sources`, old and new
    `splice`: the `strings` that may hold one -> `replace` -> the copy

`replace` decodes a string, and the JSON inside it, through `escapes`. It asks `sources` what stands
there, and `directives` how to write the new source so that it still reads as one.
"""
