"""Names for annotations, which load only when `typing.get_type_hints` or the code asks for them."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from pathlib import Path

    from typing_extensions import Buffer
else:
    if sys.version_info >= (3, 12):
        from collections.abc import Buffer
    else:
        Buffer = bytes | bytearray | memoryview

    def __getattr__(name: str) -> object:
        homes = {"Executor": "concurrent.futures", "Path": "pathlib"}
        if name not in homes:
            raise AttributeError(name)
        value = globals()[name] = getattr(__import__(homes[name], fromlist=[name]), name)
        return value


__all__ = ["Buffer", "Executor", "Path"]
