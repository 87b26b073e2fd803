"""Why one of the assistant's messages may rightly have no text.

If no message of a file has text, reasoning or a call, the store has probably moved its text to a
field that no rule knows. The reader then warns, unless all of them are excused here.
"""

from richscan._archive.shapes.messages import PLACEHOLDERS, THINKING_PARTS
from richscan._archive.shapes.words import SET, enter, has, says
from richscan._core.program import (
    FALSE,
    OBJECT,
    STRING,
    TRUE,
    UNDERSTOOD,
    Groups,
    ShapeRule,
    ShapeStep,
    Verb,
)
from richscan._model.stored import DELIVERY, MARK

_EXCUSE, _UNDERSTOOD = ShapeStep(Verb.EXCUSE), ShapeStep(Verb.EXCUSE, flags=UNDERSTOOD)
_ENDINGS = ("error", "aborted", "interrupted", "cancelled", "failed", "content_filter", "refusal")
_ENDING_KEYS = ("stopReason", "stop_reason", "finish_reason", "status")
_ERROR_KEYS = ("error", "errorMessage", "isApiErrorMessage", "openclawAbort")
# Fields whose string is reasoning or a refusal.
_TEXT_KEYS = ("reasoning", "reasoning_content", "thinking", "refusal")
# Fields whose objects are calls or reasoning.
_OBJECT_KEYS = (
    "tool_calls", "function_call", "toolCalls", "thoughts", "content.thoughts", "reasoning_details",
)  # fmt: skip
_PART_TYPES = (
    *THINKING_PARTS, "redacted_thinking", "refusal", "canvas", "toolCall", "tool_use", "tool-call",
    "mcp_tool_use", "server_tool_use", "function_call",
)  # fmt: skip
_PART_KEYS = ("functionCall", "toolUse", "reasoningContent")


def groups() -> Groups:
    return {
        "without text": [
            ShapeRule(
                *(enter(key, "part without text") for key in ("content", "parts", "output")),
                *(enter(key, "call or reasoning") for key in _OBJECT_KEYS),
                *(enter("", f"text in {key}") for key in _TEXT_KEYS),
                enter("", "excuse"),
            )
        ],
        "part without text": [
            ShapeRule(says("type", *_PART_TYPES), _UNDERSTOOD),
            ShapeRule(has("thought", TRUE), _UNDERSTOOD),
            *(ShapeRule(has(key, OBJECT), _UNDERSTOOD) for key in _PART_KEYS),
            ShapeRule(says("text", *PLACEHOLDERS), _EXCUSE),
        ],
        "call or reasoning": [ShapeRule(_UNDERSTOOD)],
        **{
            f"text in {key}": [ShapeRule(says(key, "")), ShapeRule(has(key, STRING), _UNDERSTOOD)]
            for key in _TEXT_KEYS
        },
        "excuse": [
            # A gateway or `normalize` has moved all that it said out of the text.
            *(ShapeRule(has(key, SET), _EXCUSE) for key in (DELIVERY, MARK)),
            *(ShapeRule(says(key, *_ENDINGS), _EXCUSE) for key in _ENDING_KEYS),
            *(ShapeRule(has(key, SET & ~FALSE), _EXCUSE) for key in _ERROR_KEYS),
        ],
    }
