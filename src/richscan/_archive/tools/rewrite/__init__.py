"""`rewrite`: the copier's edit that changes sources, and nothing else.

A source may be repeated before the directive that names it, or in another file. So all files are
surveyed before any is copied:

    `survey`: the records, then the `mentions` -> the caller's function -> `sources`, old and new
    `splice`: the engine's sieve finds each old source -> the new source goes in its place

Most sources stand in the file byte for byte, and are swapped without decoding anything. For the
rest, `replace` decodes the string, and any JSON inside it, through `escapes`. It asks `sources`
what stands there, and `directives` how to write the new source so that it still reads as one.
"""
