"""Names for annotations, which load only when `typing.get_type_hints` or the code asks for them."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from typing_extensions import Buffer
else:
    if sys.version_info >= (3, 12):
        from collections.abc import Buffer
    else:
        Buffer = bytes | bytearray | memoryview

    def __getattr__(name: str) -> object:
        if name != "Path":
            raise AttributeError(name)
        from pathlib import Path

        globals()[name] = Path
        return Path


__all__ = ["Buffer", "Path"]
