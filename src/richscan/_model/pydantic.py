"""A result as a pydantic field. Only pydantic itself causes this module to load."""

from collections.abc import Callable
from typing import Any

from pydantic_core import core_schema


def core_schema_of(
    cls: type, types: dict[str, Any], from_dict: Callable[[dict[str, Any]], object], handler: Any
) -> core_schema.CoreSchema:
    """The field takes an instance or its `to_dict()`, and is written as the latter."""
    fields = {
        name: core_schema.typed_dict_field(handler.generate_schema(hint))
        for name, hint in types.items()
    }
    plain = core_schema.typed_dict_schema(fields) if fields else core_schema.dict_schema()
    return core_schema.no_info_wrap_validator_function(
        lambda value, validate: value if isinstance(value, cls) else from_dict(validate(value)),
        plain,
        ref=f"richscan.{cls.__name__}",
        serialization=core_schema.plain_serializer_function_ser_schema(
            lambda value: value.to_dict()
        ),
    )
