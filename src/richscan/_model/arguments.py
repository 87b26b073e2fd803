"""Checks of callers' arguments that several public names share."""

from collections.abc import Iterable

from richscan._model.passwords import without_passwords


def strings(name: str, values: Iterable[str]) -> tuple[str, ...]:
    """Refuse a lone string, which would otherwise be taken letter by letter."""
    if not isinstance(values, str | bytes) and hasattr(values, "__iter__"):
        items = tuple(values)
        if all(isinstance(item, str) for item in items):
            # The extension takes no subclass, such as a member of a `StrEnum`.
            return tuple(map(str.__str__, items))
    raise TypeError(f"{name} must be a list of strings, not {without_passwords(repr(values))}")


def switch(name: str, value: bool) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return value


def count(name: str, value: int) -> int:
    if type(value) is not int:
        raise TypeError(f"{name} must be an int, not {value!r}")
    if value < 0:
        raise ValueError(f"{name} must not be negative, not {value}")
    return value
