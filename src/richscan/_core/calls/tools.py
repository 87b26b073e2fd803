"""The tools that a request offers: their names, and the types of their arguments."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from richscan._core.calls.values import UNREADABLE, is_json, json_of, literal_of

_TYPE_NAMES: dict[type, str] = {
    str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object",
    type(None): "null",
}  # fmt: skip
# Schemas that are made from Python functions often have Python's names.
_ALIASES = {kind.__name__: name for kind, name in _TYPE_NAMES.items()}
# References may run in a circle.
_MOST_ALTERNATIVES = 64


class ValueSchema(NamedTuple):
    """The JSON Schemas that one value may follow, and the tool's schema that they refer into."""

    alternatives: list[Mapping[str, Any]]
    root: object

    @classmethod
    def of(cls, schemas: Iterable[object], root: object) -> "ValueSchema":
        found = [schema for schema in schemas if isinstance(schema, Mapping)]
        for schema in found:
            inner = [_referred(schema.get("$ref"), root)]
            inner += [
                item for key in ("anyOf", "oneOf", "allOf") for item in _list(schema.get(key))
            ]
            found += [item for item in inner if isinstance(item, Mapping)]
            del found[_MOST_ALTERNATIVES:]
        return cls(found, root)

    @property
    def types(self) -> set[str]:
        """JSON Schema's names for the types that the value may have. Empty if it is not said."""
        names: list[object] = []
        for schema in self.alternatives:
            names += _list(schema.get("type"))
            names += [_TYPE_NAMES.get(type(choice)) for choice in _list(schema.get("enum"))]
            names += ["null"] * (schema.get("nullable") is True)
        return {_ALIASES.get(name, name.lower()) for name in names if isinstance(name, str)}

    def under(self, key: str) -> "ValueSchema":
        """The schema of an object's member, or of any item of a list."""
        inner = [
            _get(schema.get("properties"), key)
            or schema.get("items")
            or schema.get("additionalProperties")
            for schema in self.alternatives
        ]
        return self.of(inner, self.root)

    def typed(self, text: str, says_json: bool = False) -> Any:
        """A value that was written as text. If it has none of the schema's types, it stays text.

        Where the schema names no type, the markup decides, and `says_json` or not.
        """
        types = self.types
        if types == {"string"} or not (types or says_json):
            return text
        # Python's looser spellings would make a number of `007`, where that may be a string.
        for read in (json_of,) if "string" in types else (json_of, literal_of):
            with suppress(*UNREADABLE):
                value = read(text)
                break
        else:
            return text
        kind = _TYPE_NAMES.get(type(value))
        if not is_json(value) or (kind == "string" and "string" in types):
            return text
        if not types or kind in types or (kind == "integer" and "number" in types):
            return value
        return int(value) if kind == "number" and "integer" in types and value % 1 == 0 else text


class OfferedTools(dict[str, object]):
    """Each tool's name, and the JSON Schema of its arguments."""

    def schema_of(self, name: str) -> ValueSchema:
        return ValueSchema.of([self.get(name)], self.get(name))


def offered_tools(tools: Iterable[object]) -> OfferedTools:
    """Read a request's `tools`, as Chat Completions, Responses or Anthropic Messages spells them.

    A tool with no name, such as a provider's own web search, is left out.
    """
    if isinstance(tools, OfferedTools):
        return tools
    if isinstance(tools, str | bytes | Mapping) or not isinstance(tools, Iterable):
        raise TypeError(f"tools must be a list, not {type(tools).__name__}")
    offered = OfferedTools()
    for tool in tools:
        if not isinstance(tool, Mapping) and not (_get(tool, "type") or _get(tool, "name")):
            raise TypeError(f"each of tools must be a tool's definition, not {type(tool).__name__}")
        function = _get(tool, "function") or tool
        if isinstance(name := _get(function, "name"), str):
            offered[name] = _get(function, "parameters") or _get(function, "input_schema")
    return offered


def _get(source: object, key: str) -> object:
    """A dict's value, or the attribute of a client's object."""
    return source.get(key) if isinstance(source, Mapping) else getattr(source, key, None)


def _list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _referred(reference: object, root: object) -> object:
    """What a `$ref` such as `#/$defs/Place` names. Other documents are never fetched."""
    if not (isinstance(reference, str) and reference.startswith("#")):
        return None
    for key in reference.split("/")[1:]:
        root = root.get(key) if isinstance(root, Mapping) else None
    return root
