"""What a client's request says about its response, in any of the three APIs."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from richscan._messages.apis import field
from richscan._messages.gateway.models import Opens, when_reasoning_opens

# Where each API asks for structured output.
_FORMATS = (
    ("response_format",),
    ("text", "format"),
    ("output_format",),
    ("output_config", "format"),
)
_FUNCTION_TYPES = ("function", "bash_", "text_editor_", "computer_2", "memory_")
_SWITCHES = ("enable_thinking", "thinking", "think")


class Reasoning(Enum):
    """Whether a reply starts inside reasoning that has no opening tag."""

    NO = auto()
    PERHAPS = auto()
    CERTAINLY = auto()


class ClientRequest:
    """`body` is the request's JSON, or `None` if the proxy does not give it."""

    __slots__ = ("_body", "_is_given", "wants_json")

    def __init__(self, body: Mapping[str, Any] | None) -> None:
        if body is not None and not isinstance(body, Mapping):
            raise TypeError(f"request must be a dict or None, not {type(body).__name__}")
        # The SDKs' keyword arguments have what the API does not define in `extra_body`.
        extra = field(body, "extra_body")
        self._body = {**(body or {}), **(extra if isinstance(extra, Mapping) else {})}
        self._is_given = body is not None
        self.wants_json = any(self._asks_for_json(*path) for path in _FORMATS)

    @property
    def tools(self) -> list[Any] | None:
        tools = self._body.get("tools")
        return tools if isinstance(tools, list) and tools else None

    @property
    def most_calls(self) -> int | None:
        parallel = self._body.get("parallel_tool_calls") is not False
        serial = field(self._body.get("tool_choice"), "disable_parallel_tool_use")
        return None if parallel and not serial else 1

    def allows(self, tool: str | None) -> bool:
        """Whether the client runs this tool as a function, and `tool_choice` lets it be called."""
        if not any(_name_of(each) == tool and _is_function(each) for each in self.tools or ()):
            return False
        choice = self._body.get("tool_choice")
        kind = choice if isinstance(choice, str) else field(choice, "type")
        if choice is None or kind in ("auto", "required", "any"):
            return True
        if kind == "allowed_tools":
            allowed = field(field(choice, kind) or choice, "tools")
            return isinstance(allowed, list) and tool in map(_name_of, allowed)
        return kind != "none" and tool == _name_of(choice)

    def reasoning_of(self, model: object) -> Reasoning:
        """`model` is the upstream's name for it. The request may know it under another."""
        opens = when_reasoning_opens(model) or when_reasoning_opens(self._body.get("model"))
        if opens is Opens.ALWAYS:
            return Reasoning.CERTAINLY
        in_template = self._body.get("chat_template_kwargs")
        if (is_on := _switch_in(in_template)) is not None:
            return Reasoning.CERTAINLY if is_on else Reasoning.NO
        if opens is None or opens is Opens.NEVER:
            return Reasoning.NO
        for settings in (in_template, self._body):
            if (is_on := _thinking_in(settings)) is not None:
                return Reasoning.CERTAINLY if is_on else Reasoning.NO
        return (
            Reasoning.PERHAPS if opens is Opens.BY_DEFAULT or not self._is_given else Reasoning.NO
        )

    def _asks_for_json(self, key: str, inner_key: str | None = None) -> bool:
        value = self._body.get(key)
        if value is None:
            return False
        value = value if inner_key is None else field(value, inner_key)
        # The SDKs also take a pydantic class here.
        return isinstance(value, type) or str(field(value, "type")).startswith("json")


NO_REQUEST = ClientRequest(None)


def _name_of(tool: object) -> Any:
    return field(field(tool, "function") or tool, "name")


def _is_function(tool: object) -> bool:
    """Other tools are run by the server, or take free text. Anthropic defines a few for clients."""
    kind = str(field(tool, "type") or "function")
    return kind.startswith(_FUNCTION_TYPES) or field(tool, "input_schema") is not None


def _switch_in(settings: object) -> bool | None:
    for name in _SWITCHES if settings else ():
        if isinstance(value := field(settings, name), bool):
            return value
    return None


def _thinking_in(settings: object) -> bool | None:
    """Whether these settings turn thinking on or off. `None` if they do not say."""
    reasoning = field(settings, "reasoning")
    for value in (
        _switch_in(settings),
        field(field(settings, "thinking"), "type"),
        field(reasoning, "enabled"),
        field(settings, "reasoning_effort"),
        field(reasoning, "effort"),
    ):
        if value is not None:
            return value not in (False, "disabled", "none")
    return None
