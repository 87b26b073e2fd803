"""Picks `usual.py` as Cython has compiled it, unless that is absent or the fallback is wanted."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING or os.environ.get("RICHSCAN_BACKEND") == "python":
    from richscan._policy import usual
else:
    try:
        usual = import_module("richscan._policy.native_usual")
    except ImportError:
        usual = import_module("richscan._policy.usual")

__all__ = ["usual"]
