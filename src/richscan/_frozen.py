"""The base of every public value: immutable, comparable, picklable.

A frozen dataclass takes longer to build than a whole native `parse`, and importing `dataclasses`
takes longer than importing richscan. A plain slotted class can be filled by the extension.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, Self

_set = object.__setattr__


class Frozen:
    """A subclass lists its fields in `__slots__`, in the order of its constructor."""

    __slots__: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        # Pickles name the public package, so that private modules are free to move.
        if cls.__module__.startswith("richscan."):
            cls.__module__ = "richscan"

    def _fill(self, *values: object) -> None:
        for name, value in zip(self.__slots__, values, strict=True):
            _set(self, name, value)

    def _replace(self, **changes: object) -> Self:
        copy = object.__new__(type(self))
        copy.__setstate__(self.__getstate__() | changes)
        return copy

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__slots__}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            _set(self, name, value)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(tuple(self.__getstate__().values()))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in self.__slots__ if name[0] != "_")
        return f"{type(self).__name__}({', '.join(shown)})"
