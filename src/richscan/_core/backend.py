"""Picks the native scanner or its pure-Python twin, once, at import."""

import os
from typing import TYPE_CHECKING

_wanted = os.environ.get("RICHSCAN_BACKEND", "")
if _wanted not in ("", "native", "python"):
    raise ImportError(f"RICHSCAN_BACKEND must be 'native' or 'python', not {_wanted!r}")

BACKEND = "python"
if _wanted != "python":
    try:
        import richscan._native  # noqa: F401

        BACKEND = "native"
    except ImportError as error:
        if _wanted == "native":
            raise ImportError(
                f"RICHSCAN_BACKEND=native, but the extension did not load: {error}"
            ) from error

if TYPE_CHECKING or BACKEND == "native":
    import richscan._native as core
else:
    import richscan._core.twin as core

__all__ = ["BACKEND", "core"]
