"""A result as JSON. To pydantic and FastAPI it is its `to_dict()`, and so holds no reasoning."""

import os
from dataclasses import Field, InitVar, field, fields, make_dataclass
from functools import lru_cache
from keyword import iskeyword
from typing import TYPE_CHECKING, Any, ClassVar, Self, get_type_hints

_Fields = dict[str, Field[Any]]


class Result:
    """A value that richscan returns."""

    __slots__ = ()
    if TYPE_CHECKING:
        _TYPE: ClassVar[str | None]
        _DERIVED: ClassVar[tuple[str, ...]]
        __dataclass_fields__: ClassVar[_Fields]
    # What tells one kind of segment from another, under the key `type`.
    _TYPE = None
    # The properties that `to_dict()` has beside the fields.
    _DERIVED = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, as values that JSON can hold."""
        values = {name: getattr(self, name) for name in self._dict_names()}
        return ({"type": self._TYPE} if self._TYPE else {}) | {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in values.items()
        }

    @classmethod
    def _dict_names(cls) -> tuple[str, ...]:
        return (*(name for name in cls.__dataclass_fields__ if name[0] != "_"), *cls._DERIVED)

    @classmethod
    def _dict_types(cls) -> dict[str, Any]:
        """The type under each key of `to_dict()`; nothing if the keys are not fixed."""
        hints = get_type_hints(cls)
        return {
            name: hints.get(name) or get_type_hints(getattr(cls, name).fget)["return"]
            for name in cls._dict_names()
        }

    @classmethod
    def _from_dict(cls, values: dict[str, Any]) -> Self:
        return cls(**{entry.name: values.get(entry.name) for entry in fields(cls)})

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """The field takes an instance or its `to_dict()`, and is written as the latter."""
        from pydantic_core import core_schema as schema

        keys = {
            name: schema.typed_dict_field(handler.generate_schema(hint))
            for name, hint in cls._dict_types().items()
        }
        if cls._TYPE:  # A dict that an earlier release wrote has none.
            typed = schema.literal_schema([cls._TYPE])
            keys["type"] = schema.typed_dict_field(typed, required=False)
        return schema.no_info_wrap_validator_function(
            lambda value, check: value if isinstance(value, cls) else cls._from_dict(check(value)),
            schema.typed_dict_schema(keys) if keys else schema.dict_schema(),
            ref=f"richscan.{cls.__name__}",
            serialization=schema.plain_serializer_function_ser_schema(lambda v: v.to_dict()),
        )

    if not TYPE_CHECKING:

        def __getattr__(self, key):
            """`dataclasses.asdict` reads each key of the payload as an attribute."""
            is_key = key[0] != "_" and not hasattr(type(self), key) and key in self.to_dict()
            return self.to_dict()[key] if is_key else object.__getattribute__(self, key)


class PayloadFields:
    """Makes `dataclasses.asdict(result)` the payload, while `dataclasses.replace` copies all.

    FastAPI writes what a route returns with `asdict`, unless the route names its type. So to an
    instance, a field that is not in its payload is an init-only one. The class has its true fields.
    """

    def __init__(self, declared: _Fields) -> None:
        self._declared = declared

    def __get__(self, result: Result | None, cls: type) -> _Fields:
        if result is None:
            return self._declared
        return _payload_fields(tuple(self._declared), tuple(result.to_dict()))


@lru_cache(maxsize=64)
def _payload_fields(names: tuple[str, ...], keys: tuple[str, ...]) -> _Fields:
    written = [(key, Any, field(default=None, init=key in names)) for key in keys]
    unwritten = [(name, InitVar, field(default=None)) for name in names if name not in keys]
    nameable = [entry for entry in written if entry[0].isidentifier() and not iskeyword(entry[0])]
    return make_dataclass("Payload", nameable + unwritten).__dataclass_fields__  # type: ignore[attr-defined, no-any-return]
