"""The base of every public value: immutable, comparable, picklable.

A frozen dataclass takes longer to build than a whole native `parse`, and importing `dataclasses`
takes longer than importing richscan. A plain slotted class can be filled by the extension.
"""

import os
from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    NoReturn,
    ParamSpec,
    Self,
    TypeVar,
    dataclass_transform,
    get_type_hints,
)

_P = ParamSpec("_P")
_T = TypeVar("_T")
_set = object.__setattr__


@dataclass_transform(frozen_default=True)
class Frozen:
    """A subclass lists its fields in `__slots__`, in the order of its constructor."""

    if TYPE_CHECKING:
        __slots__: tuple[str, ...]
        _FIELDS: ClassVar[tuple[str, ...]]
        _DEFAULTS: ClassVar[dict[str, Any]]

    __slots__ = ()
    _FIELDS = ()
    # For the fields that a pickle of an earlier release lacks.
    _DEFAULTS = {}  # noqa: RUF012

    def __init_subclass__(cls) -> None:
        # Pickles name the public package, so that private modules are free to move.
        if cls.__module__.startswith("richscan."):
            cls.__module__ = "richscan"
        if not cls._FIELDS:
            cls._FIELDS = cls.__slots__
            public = tuple(name for name in cls._FIELDS if name[0] != "_")
            type.__setattr__(cls, "__match_args__", public)

    def _fill(self, *values: object) -> None:
        for name, value in zip(self._FIELDS, values, strict=True):
            _set(self, name, value)

    def _replace(self, **changes: object) -> Self:
        copy = object.__new__(type(self))
        copy.__setstate__(self.__getstate__() | changes)
        return copy

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._FIELDS}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in (self._DEFAULTS | state).items():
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
        shown = (f"{name}={getattr(self, name)!r}" for name in self._FIELDS if name[0] != "_")
        return f"{type(self).__name__}({', '.join(shown)})"


class Result(Frozen):
    """A value that richscan returns. To pydantic and FastAPI it is its `to_dict()`."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as values that JSON can hold."""
        fields = {name: getattr(self, name) for name in self._dict_names()}
        return {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in fields.items()
        }

    @classmethod
    def _dict_names(cls) -> tuple[str, ...]:
        return tuple(name for name in cls._FIELDS if name[0] != "_")

    @classmethod
    def _dict_types(cls) -> dict[str, Any]:
        """The type under each key of `to_dict()`; nothing if the keys are not fixed."""
        fields = get_type_hints(cls)
        return {
            name: fields.get(name) or get_type_hints(getattr(cls, name).fget)["return"]
            for name in cls._dict_names()
        }

    @classmethod
    def _from_dict(cls, fields: dict[str, Any]) -> Self:
        value = object.__new__(cls)
        value.__setstate__({name: fields.get(name) for name in cls._FIELDS})
        return value

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from richscan._model.pydantic import core_schema_of

        return core_schema_of(cls, cls._dict_types(), cls._from_dict, handler)

    if not TYPE_CHECKING:
        # FastAPI encodes what a route returns by `vars`, unless the route names its type.
        __dict__ = property(lambda self: self.to_dict())


def maker(cls: Callable[_P, _T]) -> Callable[_P, _T]:
    """A function that takes every field of `cls` in order, five times as fast as the constructor.

    It fills a subclass that allows assignment, and then changes the object's class.
    """
    frozen: Any = cls
    body = {"__slots__": (), "__setattr__": _set, "__delattr__": object.__delattr__}
    scope: dict[str, Any] = {"frozen": frozen, "thawed": type(frozen.__name__, (frozen,), body)}
    scope["new"] = object.__new__
    assignments = "".join(f" made.{name} = {name}\n" for name in frozen._FIELDS)
    exec(
        f"def make({', '.join(frozen._FIELDS)}):\n made = new(thawed)\n{assignments}"
        " made.__class__ = frozen\n return made",
        scope,
    )
    make: Callable[_P, _T] = scope["make"]
    return make
