"""Turns the scanner's rules, which are plain typed Python, into Cython.

Cython's own pure-Python mode needs decorators and pointer types on every function, and the
fallback would then need Cython. So the rules keep ordinary annotations, and this package reads its
C types from those. It leaves the logic as it is. `docs/architecture.md` lists what the rules may
use, and what that means in C.

`source` reads the declarations, `bodies` rewrites a function's statements, and `output` writes the
file that `_native.pyx` includes.
"""
