"""Calls of tools and their results, and what trusted tools attach."""

from collections.abc import Sequence

from richscan._archive.shapes.words import (
    AS_CALL,
    AS_RESULT,
    SCAN,
    decode,
    enter,
    event,
    fact,
    has,
    label,
    says,
    start,
    take,
    tell,
    text,
)
from richscan._core.program import (
    FALSE,
    LIST,
    OBJECT,
    REQUIRED,
    STRING,
    TOOL,
    WITH_ROWS,
    Groups,
    ShapeRule,
    ShapeStep,
)
from richscan._grammar.tags import TAGS

# OpenClaw's and Hermes's tools whose results go to the user as voice notes.
VOICE_TOOLS = frozenset(("tts", "text_to_speech"))
_TOOL_NAME_KEYS = ("toolName", "tool_name", "name")
CALL_KEYS = ("tool_call_id", "tool_use_id", "call_id", "toolUseId")
# Gemini pairs a call and its result by the tool's name, where they have no ID.
CALL = (
    *take("call", "call_id", "toolUseId", "id", "name"),
    *take("tool", "name", "function.name", "custom.name"),
)
ANSWERED_CALL = take("call", "toolCallId", *CALL_KEYS, "id", "name")


def parts() -> Groups:
    result = (label("role", "tool"), *AS_RESULT)
    return {
        "calls": [ShapeRule(has("tool_calls", LIST), enter("tool_calls", "call"))],
        "call": [ShapeRule(*AS_CALL)],
        "result": [ShapeRule(*result)],
        "tool part": [
            # OpenClaw's results name their tool, so its other calls need not be noted.
            ShapeRule(says("type", "toolCall"), enter("", "send")),
            ShapeRule(says("type", "tool_use", "mcp_tool_use"), *AS_CALL),
            ShapeRule(says("type", "tool_result", "mcp_tool_result"), *result),
            ShapeRule(has("toolUse", OBJECT), enter("toolUse", "call")),
            ShapeRule(has("toolResult", OBJECT), enter("toolResult", "result")),
            ShapeRule(has("functionCall", OBJECT), enter("functionCall", "send")),
            ShapeRule(has("functionResponse", OBJECT), enter("functionResponse", "result")),
        ],
    }


def by_tool(tools_of: dict[str, Sequence[str]]) -> list[ShapeRule]:
    """The results of each group's tools go to it, and those of other tools nowhere."""
    rules = []
    for key in _TOOL_NAME_KEYS:
        for group, tools in tools_of.items():
            if tools:
                rules.append(
                    ShapeRule(
                        says(key, *tools), *take("tool", key), *ANSWERED_CALL, enter("", group)
                    )
                )
        rules.append(ShapeRule(has(key, STRING)))
    return rules


def trusted_results(trusted: list[str], trusted_fields: list[str], counted: list[str]) -> Groups:
    def read(*paths: str) -> list[ShapeStep]:
        return [
            start("text", TOOL),
            enter("", "tool's media"),
            *(text(path, "part") for path in paths),
            SCAN,
            # Without a name, only an earlier call tells whether the tool is trusted.
            event("result", flags=WITH_ROWS),
        ]

    voice = [fact(f"details.media.{tag.fact}", tag.name) for tag in TAGS if tag.in_tools]
    calls = [
        ShapeRule(says(path, *counted), *CALL, *tell("call")) for path in ("name", "function.name")
    ]
    return {
        # With trusted tools every call is noted, so that an ID which another tool uses again does
        # not pass for a trusted tool's.
        "any call": [ShapeRule(*CALL, *tell("call"))] if trusted else calls if counted else [],
        "trusted result": [
            *by_tool({"tool's text": trusted + counted, "tool's fields": trusted_fields}),
            *[ShapeRule(*ANSWERED_CALL, enter("", "tool's text"))] * bool(trusted or counted),
        ],
        "tool's fields": [ShapeRule(has("details.media.outbound", FALSE)), ShapeRule(*read())],
        "tool's text": [
            # Such as a browser's screenshot, which only the model is shown.
            ShapeRule(has("details.media.outbound", FALSE)),
            ShapeRule(decode("content", "media tag", REQUIRED)),
            ShapeRule(*read("content", "output", "response.output", "response.result")),
        ],
        # Hermes's `text_to_speech` answers in JSON.
        "media tag": [ShapeRule(has("media_tag", STRING), *read("media_tag"))],
        "tool's media": [
            ShapeRule(
                has("details.media", OBJECT),
                *voice,
                fact("details.media.mediaUrl", "one source"),
                fact("details.media.mediaUrls", "source"),
                fact("details.media.path", "one source"),
                fact("details.media.url", "one source"),
                fact("details.media.attachments", "one source"),
            ),
        ],
    }
