"""Picks the native scanner or its pure-Python twin, once, at import."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

_wanted = os.environ.get("RICHSCAN_BACKEND", "")
if _wanted not in ("", "native", "python"):
    raise ImportError(f"RICHSCAN_BACKEND must be 'native' or 'python', not {_wanted!r}")

BACKEND = "python" if _wanted == "python" else "native"
if TYPE_CHECKING:
    # Both backends have the same names and signatures, so the twin's types serve for both.
    from richscan._core import twin as core
else:
    # Type checkers must see no assignment to `core`, or all that is built on it becomes `Any`.
    if BACKEND == "native":
        try:
            core = import_module("richscan._native")
        except ImportError as error:
            if _wanted:
                message = f"RICHSCAN_BACKEND=native, but the extension did not load: {error}"
                raise ImportError(message) from error
            BACKEND = "python"
    if BACKEND == "python":
        core = import_module("richscan._core.twin")

__all__ = ["BACKEND", "core"]
