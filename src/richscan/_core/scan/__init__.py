"""The scanner: it finds the directives and the markup in a text, and says exactly where they are.

These files are the one source of the grammar's rules. The fallback runs them as they are, and the
build turns them into C that needs no GIL. `docs/architecture.md` says what Python they may use.
"""
