"""Picks `deltas.py` as it is, or as Cython has compiled it, to go with the backend."""

from importlib import import_module
from typing import TYPE_CHECKING

from richscan._core.backend import BACKEND

if TYPE_CHECKING:
    from richscan._messages import deltas
else:
    deltas = import_module(f"richscan._messages.{'native_' * (BACKEND == 'native')}deltas")

__all__ = ["deltas"]
