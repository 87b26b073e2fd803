"""Where each model API puts its text, its reasoning, its tool calls and its end.

An event is a dict, or an SDK's object with the same names. `steps_of` turns an event of any API
into steps that mean the same for all of them. Only what is new in an event gives a step, so the
text that later events repeat is never read twice.
"""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, StrEnum, auto
from typing import Any


class Api(StrEnum):
    CHAT = "Chat Completions"
    RESPONSES = "Responses"
    ANTHROPIC = "Anthropic Messages"
    OLLAMA = "Ollama"
    GEMINI = "Gemini"


class EventStep(Enum):
    """What a part of an event means for the reply."""

    TEXT = auto()
    REASONING = auto()  # The upstream has taken it out of the text itself.
    BLOCK = auto()  # Something other than text starts.
    CALL = auto()  # The model calls a tool that the caller has to run.
    PHASE = auto()  # Its value says whether the text that follows is commentary.
    CHOICE = auto()  # Its value is the number of the answer that the next steps belong to.
    FINISH = auto()  # Its value is the reason.


Steps = list[tuple[EventStep, Any]]

# The most choices, or blocks of text, that a response may have. Each takes some memory.
MOST_PLACES = 10_000
ERROR, COMMENTARY = "error", "commentary"
# A chat delta's fields for what is not text.
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
CALL_FIELDS = ("tool_calls", "function_call")
# A choice has a whole answer in one of these. Some servers repeat the text there, beside a delta.
REPEATS = ("message", "text")
# The events that have the next piece of text.
ANTHROPIC_DELTA, RESPONSES_DELTA = "content_block_delta", "response.output_text.delta"

_TEXT, _REASONING, _BLOCK, _CALL, _PHASE, _CHOICE, _FINISH = EventStep
# By an event's type, the path to each step's value.
_RESPONSES_EVENTS: dict[str, dict[str, EventStep]] = {
    "response.output_item.added": {"item.type": _BLOCK, "item.phase": _PHASE},
    RESPONSES_DELTA: {"delta": _TEXT},
    "response.refusal.delta": {"delta": _TEXT},
    "response.reasoning_text.delta": {"delta": _REASONING},
    "response.reasoning_summary_text.delta": {"delta": _REASONING},
}
_ANTHROPIC_EVENTS: dict[str, dict[str, EventStep]] = {
    "message_start": {},
    "content_block_start": {
        "content_block.type": _BLOCK,
        "content_block.text": _TEXT,
        "content_block.thinking": _REASONING,
    },
    ANTHROPIC_DELTA: {"delta.text": _TEXT, "delta.thinking": _REASONING},
    "content_block_stop": {},
    "message_delta": {"delta.stop_reason": _FINISH},
    "message_stop": {"type": _FINISH},
}
_EVENTS_OF_ANY_API: dict[str, dict[str, EventStep]] = {
    "ping": {},
    "keepalive": {},
    ERROR: {"type": _FINISH},
}
_EVENTS = _RESPONSES_EVENTS | _ANTHROPIC_EVENTS | _EVENTS_OF_ANY_API
RESPONSES_ENDS = ("response.completed", "response.incomplete", "response.failed")
# A call that the caller has to answer. After one that the server runs, an answer is still owed.
_CALL_BLOCK = re.compile(
    r"tool_use|mcp_approval_request|(?!web_search|file_search|code_interpreter|mcp)\w+_call"
)
# An API may keep the words of such a block to itself.
_REASONING_BLOCKS = ("reasoning", "thinking", "redacted_thinking")
# After a `fallback` block, another model goes on with the same text.
_BLOCKS_WITHIN_TEXT = ("text", "fallback")
_GEMINI_BLOCKS = ("inline_data", "file_data", "executable_code", "code_execution_result")
# Any other reason, known or not, may have cut a URL in half.
_WHOLE = frozenset(
    (
        "stop", "tool_calls", "function_call", "eos", "eos_token", "end", "response.completed",
        "end_turn", "stop_sequence", "tool_use", "pause_turn", "message_stop",
        "completed", "tool_call",  # As LangChain and pydantic-ai pass them on.
    )
)  # fmt: skip


def is_whole(finish_reason: str) -> bool:
    return finish_reason.lower() in _WHOLE


def field(holder: object, name: str) -> Any:
    if type(holder) is dict or isinstance(holder, Mapping):
        return holder.get(name)
    return getattr(holder, name, None)


def is_event(chunk: object) -> bool:
    """Whether this is an event, and not a piece of text."""
    return isinstance(chunk, Mapping) or hasattr(chunk, "type") or api_of(_inner(chunk)) is not None


def api_of(event: object) -> Api | None:
    """`None` for an event that is unknown, or that several APIs have, such as an error."""
    if field(event, "choices") is not None:
        return Api.CHAT
    if isinstance(kind := field(event, "type"), str):
        if kind.startswith("response."):
            return Api.RESPONSES
        return Api.ANTHROPIC if kind in _ANTHROPIC_EVENTS else None
    if isinstance(field(event, "done"), bool):
        return Api.OLLAMA
    names = ("candidates", "usage_metadata", "prompt_feedback")
    return Api.GEMINI if any(_gemini_field(event, name) is not None for name in names) else None


def is_textless(event: object) -> bool:
    """Whether an event that shows no API is usage, an error or a sign of life."""
    if kind := field(event, "type"):
        return isinstance(kind, str) and kind in _EVENTS_OF_ANY_API
    if field(event, "object") not in (None, "", "chat.completion.chunk"):
        return False
    return any(field(event, name) is not None for name in ("usage", ERROR, "id"))


def steps_of(event: object, is_first: bool) -> Steps:
    """APIs gain new types of event, so only a stream's first event has to be a known one."""
    event = _inner(event)
    api, kind = api_of(event), field(event, "type")
    if api is Api.CHAT:
        choices = a_list("choices", field(event, "choices"))
        steps = [step for choice in choices for step in _choice_steps(choice)]
    elif api is Api.OLLAMA:
        steps = list(_ollama_steps(event))
    elif api is Api.GEMINI:
        steps = list(_gemini_steps(event))
    elif kind in RESPONSES_ENDS:
        steps = [(_FINISH, cut_of(field(event, "response")) or kind)]
    elif api or is_textless(event) or (isinstance(kind, str) and not is_first):
        steps = list(_typed_steps(event, _EVENTS.get(kind or "", {})))
    else:
        what = f"type {kind!r}" if kind else f"{type(event).__name__} with no type and no choices"
        error = ValueError if kind or isinstance(event, Mapping) else TypeError
        raise error(f"not an event of {', '.join(Api)}: {what}")
    if kind is None and field(event, ERROR):
        steps.append((_FINISH, ERROR))
    for step, value in steps:
        if not isinstance(value, str) and step in (_TEXT, _REASONING, _FINISH):
            a_text(step.name.lower(), value)
    return steps


def block_steps(kind: object) -> Steps:
    """What the start of a block of Anthropic's, or of an item of Responses, means by its type."""
    if kind in _BLOCKS_WITHIN_TEXT:
        return []
    if kind in _REASONING_BLOCKS:
        return [(_BLOCK, None), (_REASONING, "")]
    return [(_CALL if _CALL_BLOCK.fullmatch(str(kind)) else _BLOCK, None)]


def cut_of(response: object) -> Any:
    """Why a response was cut short, or `None`. Some servers say so inside `response.completed`."""
    if reason := field(field(response, "incomplete_details"), "reason"):
        return reason
    status = field(response, "status")
    return status if status in ("cancelled", "incomplete", "failed") else None


def text_and_other_parts(content: object) -> tuple[str, list[Any]]:
    """The text of a chat delta's `content`. If that is a list of parts, also those with no text."""
    if isinstance(content, str) or not content:  # mistralai has a false `Unset` for `None`.
        return a_text("content", content), []
    parts = [an_object("part of content", part) for part in a_list("content", content)]
    texts = [field(part, "text") for part in parts if field(part, "type") == "text"]
    others = [part for part in parts if field(part, "type") != "text"]
    return "".join(a_text("text", text) for text in texts), others


def reasoning_of(delta: object, other_parts: list[Any]) -> str | None:
    """The words of the reasoning that a chat delta has apart from its text, or `None`."""
    # Some servers send the same reasoning under several names.
    for name in REASONING_FIELDS:
        if reasoning := field(delta, name):
            if isinstance(reasoning, int | float):
                a_text(name, reasoning)
            return _words_of(reasoning)
    thoughts = [part for part in other_parts if field(part, "type") in _REASONING_BLOCKS]
    return _words_of(thoughts) if thoughts else None


def delta_of(choice: object) -> Any:
    """Azure sends choices with no delta, for its filters' results."""
    delta = field(an_object("choice", choice), "delta")
    a_text("finish_reason", field(choice, "finish_reason"))
    if delta is None and any(field(choice, name) for name in REPEATS):
        raise ValueError("this is a whole answer, not a chunk; use parse or ChunkFilter.whole")
    return {} if delta is None else an_object("delta", delta)


def index_of(holder: object, name: str = "index") -> int:
    """The number of a choice or a block. Some servers leave a 0 out."""
    index = field(holder, name)
    if index is None:
        return 0
    if type(index) is not int:
        raise TypeError(f"an event's {name} must be an int, not {type(index).__name__}")
    if not 0 <= index < MOST_PLACES:
        raise ValueError(f"an event's {name} must be from 0 to {MOST_PLACES - 1:,}")
    return index


def an_object(name: str, value: Any) -> Any:
    if type(value) is not dict and isinstance(value, str | int | float | list | None):
        raise TypeError(f"an event's {name} must be an object, not {type(value).__name__}")
    return value


def a_list(name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError(f"an event's {name} must be a list, not {type(value).__name__}")
    return value


def a_text(name: str, value: object) -> str:
    """A text that is missing is empty."""
    if value and not isinstance(value, str):
        raise TypeError(f"an event's {name} must be a str, not {type(value).__name__}")
    return value if isinstance(value, str) else ""


def _inner(event: object) -> object:
    """The `openai` client's `stream()` helper wraps each chunk in an event, and mistralai too."""
    if field(event, "type") == "chunk":
        return field(event, "chunk")
    data = field(event, "data")
    return event if data is None or field(data, "choices") is None else data


def _words_of(reasoning: object, depth: int = 0) -> str:
    """Mistral's `thinking` parts and OpenRouter's `reasoning_details` are lists of objects."""
    if isinstance(reasoning, str):
        return reasoning
    if not reasoning or depth > 4:
        return ""
    if isinstance(reasoning, list):
        return "".join(_words_of(part, depth + 1) for part in reasoning)
    words = (field(reasoning, name) for name in ("text", "summary", "thinking"))
    return _words_of(next(filter(None, words), None), depth + 1)


def _choice_steps(choice: object) -> Iterator[tuple[EventStep, Any]]:
    delta = delta_of(choice)
    yield _CHOICE, index_of(choice)
    content, other_parts = text_and_other_parts(field(delta, "content"))
    if (reasoning := reasoning_of(delta, other_parts)) is not None:
        yield _REASONING, reasoning
    for text in (content, field(delta, "refusal")):
        if text:
            yield _TEXT, text
    if any(field(delta, name) for name in CALL_FIELDS):
        yield _CALL, None
    if reason := field(choice, "finish_reason"):
        yield _FINISH, reason


def _typed_steps(event: object, paths: dict[str, EventStep]) -> Iterator[tuple[EventStep, Any]]:
    for path, step in paths.items():
        *holders, name = path.split(".")
        holder = field(event, holders[0]) if holders else event
        value = None if holder is None else field(an_object("".join(holders), holder), name)
        if step is _BLOCK:
            yield from block_steps(value)
        elif step is _PHASE:
            yield step, value == COMMENTARY
        elif value:
            yield step, value


def _ollama_steps(event: object) -> Iterator[tuple[EventStep, Any]]:
    """`/api/chat` has a `message`. `/api/generate` has the text in `response`."""
    message = an_object("message", field(event, "message") or event)
    if reasoning := field(message, "thinking"):
        yield _REASONING, reasoning
    if text := field(message, "content") or field(message, "response"):
        yield _TEXT, text
    if field(message, "tool_calls"):
        yield _CALL, None
    if field(event, "done"):
        yield _FINISH, field(event, "done_reason") or "stop"


def _gemini_steps(event: object) -> Iterator[tuple[EventStep, Any]]:
    for candidate in a_list("candidates", field(event, "candidates") or []):
        yield _CHOICE, index_of(an_object("candidate", candidate))
        content = an_object("content", field(candidate, "content") or {})
        for part in a_list("parts", field(content, "parts") or []):
            text = field(an_object("part", part), "text")
            if field(part, "thought"):
                yield _REASONING, text or ""
            elif text:
                yield _TEXT, text
            elif _gemini_field(part, "function_call") is not None:
                yield _CALL, None
            elif any(_gemini_field(part, name) for name in _GEMINI_BLOCKS):
                yield _BLOCK, None
        yield from _gemini_finish(_gemini_field(candidate, "finish_reason"))
    yield from _gemini_finish(
        _gemini_field(_gemini_field(event, "prompt_feedback"), "block_reason")
    )


def _gemini_finish(reason: object) -> Iterator[tuple[EventStep, Any]]:
    word = a_text("finishReason", getattr(reason, "value", reason))  # The SDK has an enum.
    if word and not word.endswith("UNSPECIFIED"):
        yield _FINISH, word


def _gemini_field(holder: object, name: str) -> Any:
    """Gemini's SDK writes `finish_reason`, and its JSON `finishReason`."""
    value = field(holder, name)
    first, *others = name.split("_")
    return field(holder, first + "".join(map(str.title, others))) if value is None else value
