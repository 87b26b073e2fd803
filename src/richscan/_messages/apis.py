"""Where each model API puts its text, its reasoning, its tool calls and its end.

An event is a dict or an SDK's object with the same names. Only what is new in an event has a row,
so the text that later events repeat is never read twice.
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any


class Step(Enum):
    """What a part of an event means for the reply."""

    TEXT = auto()
    REASONING = auto()  # The upstream has taken it out of the text itself.
    BLOCK = auto()  # Its value is the type of the block that starts.
    CALL = auto()
    CHOICE = auto()  # Its value is the number of the answer that the next steps belong to.
    FINISH = auto()  # Its value is the reason.


# Chat Completions. `ChunkFilter` also writes these.
MODEL, USAGE, ERROR = "model", "usage", "error"
_ID, _OBJECT, _CHUNK_OBJECT = "id", "object", "chat.completion.chunk"
CHOICES, INDEX, DELTA, FINISH_REASON = "choices", "index", "delta", "finish_reason"
CONTENT, REFUSAL, LOGPROBS, TOKEN = "content", "refusal", "logprobs", "token"
REASONING_CONTENT, STOP = "reasoning_content", "stop"
REASONING_FIELDS = (REASONING_CONTENT, "reasoning", "reasoning_details")
CALL_FIELDS = ("tool_calls", "function_call")
# Some servers give `content` as a list of typed parts: text, and their own reasoning.
TYPE, TEXT_PART = "type", "text"
# A whole answer stands in one of these. Some servers repeat the text there, beside each delta.
MESSAGE, TEXT = REPEATS = ("message", "text")

# Responses and Anthropic Messages: by an event's type, the path to each step's value.
_EVENTS: dict[str, dict[str, Step]] = {
    "response.output_item.added": {"item.type": Step.BLOCK},
    "response.output_text.delta": {"delta": Step.TEXT},
    "response.refusal.delta": {"delta": Step.TEXT},
    "response.reasoning_text.delta": {"delta": Step.REASONING},
    "response.reasoning_summary_text.delta": {"delta": Step.REASONING},
    # Some servers call a response completed, and say only inside that it was cut short.
    "response.completed": {"response.incomplete_details.reason": Step.FINISH, "type": Step.FINISH},
    "response.incomplete": {"type": Step.FINISH},
    "response.failed": {"type": Step.FINISH},
    "message_start": {},
    "content_block_start": {
        "content_block.type": Step.BLOCK,
        "content_block.text": Step.TEXT,
        "content_block.thinking": Step.REASONING,
    },
    "content_block_delta": {"delta.text": Step.TEXT, "delta.thinking": Step.REASONING},
    "content_block_stop": {},
    "message_delta": {"delta.stop_reason": Step.FINISH},
    "message_stop": {"type": Step.FINISH},
    "ping": {},
    "error": {"type": Step.FINISH},
}
_RESPONSES = "response."
# The `openai` client's `stream()` helper wraps each chunk in an event of this type and field.
_WRAPPED_CHUNK = "chunk"
# A call that the caller has to answer. After one that the server runs, an answer is still owed.
_CALL_BLOCK = re.compile(
    r"tool_use|mcp_approval_request|(?!web_search|file_search|code_interpreter|mcp)\w+_call"
)
# An API may keep the words of such a block to itself.
_REASONING_BLOCKS = ("reasoning", "thinking", "redacted_thinking")
# Any other reason, known or not, may have cut a URL in half.
_WHOLE = frozenset(
    (
        "stop", "tool_calls", "function_call", "eos", "eos_token", "response.completed",
        "end_turn", "stop_sequence", "tool_use", "pause_turn", "message_stop",
    )
)  # fmt: skip
# The chat template of these writes the reasoning's opener, so the reply has only its closer.
_OPENS_REASONING = re.compile(
    r"(?<![a-z0-9])r1(?![a-z0-9])|qwq|(?<!non-)(?<!no-)(?:think|reason)|qwen-?3\.[5-9]|nemotron"
    r"|deepseek-?v(?:3\.[1-9]|[4-9])|minimax-?m[2-9]|glm-?(?:4\.[7-9]|[5-9])|step-?3|trinity"
    r"|kimi-?k2\.[5-9]",
    re.IGNORECASE,
)


def is_whole(finish_reason: str) -> bool:
    return finish_reason.lower() in _WHOLE


def opens_reasoning(model: object) -> bool:
    return isinstance(model, str) and _OPENS_REASONING.search(model) is not None


def field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def is_event(chunk: object) -> bool:
    return isinstance(chunk, Mapping) or hasattr(chunk, CHOICES) or hasattr(chunk, TYPE)


def is_bare_chunk(event: object) -> bool:
    """Whether an event with no choices is a chat chunk: usage, an error or a sign of life."""
    if field(event, TYPE) or field(event, _OBJECT) not in (None, "", _CHUNK_OBJECT):
        return False
    return any(field(event, name) is not None for name in (USAGE, ERROR, _ID))


def steps_of(event: object, is_first: bool) -> list[tuple[Step, Any]]:
    """APIs gain new types of event, so only a stream's first event has to be a known one."""
    kind = field(event, TYPE)
    if kind == _WRAPPED_CHUNK:
        event = field(event, _WRAPPED_CHUNK)
    if (choices := field(event, CHOICES)) is not None:
        steps = [step for choice in _listed(CHOICES, choices) for step in _choice_steps(choice)]
    elif isinstance(kind, str) and (kind in _EVENTS or kind.startswith(_RESPONSES) or not is_first):
        steps = list(_event_steps(event, _EVENTS.get(kind, {})))
    elif is_bare_chunk(event):
        steps = []
    else:
        what = f"type {kind!r}" if kind else f"{type(event).__name__} with no type and no choices"
        error = ValueError if kind or isinstance(event, Mapping) else TypeError
        raise error(f"not an event of Chat Completions, Responses or Anthropic Messages: {what}")
    if kind is None and field(event, ERROR):
        steps.append((Step.FINISH, ERROR))
    for step, value in steps:
        if step in (Step.TEXT, Step.REASONING, Step.FINISH) and not isinstance(value, str):
            raise TypeError(f"an event's {step.name.lower()} is {type(value).__name__}, not str")
    return steps


def text_and_other_parts(content: object) -> tuple[str, list[Any]]:
    """The text of a delta's `content`, and its parts that are no text."""
    if content is None or isinstance(content, str):
        return content or "", []
    parts = [_object(f"part of {CONTENT}", part) for part in _listed(CONTENT, content)]
    texts = [field(part, TEXT) or "" for part in parts if field(part, TYPE) == TEXT_PART]
    return "".join(texts), [part for part in parts if field(part, TYPE) != TEXT_PART]


def delta_of(choice: object) -> Any:
    """Azure sends choices with no delta, for its filters' results."""
    delta = field(_object("choice", choice), DELTA)
    if not isinstance(field(choice, INDEX), int | None):
        raise TypeError(f"a choice's {INDEX} must be an int")
    if not isinstance(field(choice, FINISH_REASON), str | None):
        raise TypeError(f"a choice's {FINISH_REASON} must be a str")
    if delta is None and any(field(choice, name) for name in REPEATS):
        raise ValueError("this is a whole answer, not a chunk; use parse or ChunkFilter.whole")
    return {} if delta is None else _object(DELTA, delta)


def _choice_steps(choice: object) -> Iterator[tuple[Step, Any]]:
    delta = delta_of(choice)
    yield Step.CHOICE, field(choice, INDEX) or 0
    # Some servers send the same reasoning under several names.
    reasoning = next(filter(None, (field(delta, name) for name in REASONING_FIELDS)), None)
    content, other_parts = text_and_other_parts(field(delta, CONTENT))
    if reasoning or other_parts:
        yield Step.REASONING, reasoning if isinstance(reasoning, str) else ""
    for text in (content, field(delta, REFUSAL)):
        if text:
            yield Step.TEXT, text
    if any(field(delta, name) for name in CALL_FIELDS):
        yield Step.CALL, None
    if reason := field(choice, FINISH_REASON):
        yield Step.FINISH, reason


def _event_steps(event: object, paths: dict[str, Step]) -> Iterator[tuple[Step, Any]]:
    for path, step in paths.items():
        value: Any = event
        for name in path.split("."):
            value = field(value, name)
        if step is Step.BLOCK and value != TEXT_PART:
            yield Step.CALL if _CALL_BLOCK.fullmatch(str(value)) else step, value
            if value in _REASONING_BLOCKS:
                yield Step.REASONING, ""
        elif step is not Step.BLOCK and value:
            yield step, value


def _object(name: str, value: object) -> object:
    if isinstance(value, str | int | float | list | None):
        raise TypeError(f"an event's {name} must be an object, not {type(value).__name__}")
    return value


def _listed(name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError(f"an event's {name} must be a list, not {type(value).__name__}")
    return value
