"""What makes a class one of richscan's values: a frozen dataclass whose pickles keep opening."""

from dataclasses import MISSING, dataclass, field, fields
from enum import EnumType
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, get_args

from richscan._model.passwords import masked
from richscan._model.payload import PayloadFields, Result

_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[_T]) -> type[_T]:
    """A field that is added later needs a default, which an older pickle then gets."""
    made: Any = dataclass(frozen=True, slots=True, repr=False, eq=False)(cls)
    # Pickles name the public package, so that private modules are free to move.
    made.__module__ = "richscan"
    public = tuple(name for name in made.__match_args__ if name[0] != "_")
    type.__setattr__(made, "__match_args__", public)
    # A dataclass compiles these anew for each class, which is most of the time of an import.
    made.__repr__, made.__eq__ = vars(made).get("__repr__", _repr), _equals
    made.__hash__ = vars(made).get("__hash__", _hash)
    compared = [entry for entry in fields(made) if entry.compare]
    made._compared = attrgetter("__class__", *(entry.name for entry in compared))
    made._hashed = attrgetter("__class__", *(e.name for e in compared if e.hash is not False))
    # A dataclass pickles its values by position, and would take a stored dict's keys for them.
    made.__getstate__, made.__setstate__ = values_of, _restore
    if issubclass(made, Result):
        made.__dataclass_fields__ = PayloadFields(made.__dataclass_fields__)
    return made  # type: ignore[no-any-return]


def values_of(value: Any) -> dict[str, Any]:
    return {entry.name: getattr(value, entry.name) for entry in fields(type(value))}


def assign(value: object, /, **values: object) -> None:
    """Set fields while a frozen value is being built."""
    for name, content in values.items():
        object.__setattr__(value, name, content)


def _restore(value: Any, stored: dict[str, Any]) -> None:
    """The one migration: a later field gets its default, and an enum's word its member."""
    for entry in fields(type(value)):
        content = stored.get(entry.name, entry.default)
        if content is MISSING:
            raise ValueError(f"this pickle of a {type(value).__name__} lacks {entry.name!r}")
        if type(content) is str:
            for kind in get_args(entry.type) or (entry.type,):
                content = kind(content) if isinstance(kind, EnumType) else content
        object.__setattr__(value, entry.name, content)


def _equals(value: Any, other: Any) -> Any:
    if type(other) is not type(value):
        return NotImplemented
    return value._compared(value) == value._compared(other)


def _hash(value: Any) -> int:
    return hash(value._hashed(value))


def _repr(value: Any) -> str:
    shown = [(name, masked(content)) for name, content in values_of(value).items()]
    inside = ", ".join(f"{name}={content!r}" for name, content in shown if name[0] != "_")
    return f"{type(value).__name__}({inside})"
