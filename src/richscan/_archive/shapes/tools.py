"""Calls of tools and their results: what trusted tools attach, and what the agent sent."""

from __future__ import annotations

from richscan._archive.shapes.words import (
    AS_CALL,
    AS_RESULT,
    UNSAID,
    Groups,
    decode,
    enter,
    fact,
    has,
    label,
    says,
    take,
    tell,
)
from richscan._core.program import (
    FALSE,
    LIST,
    OBJECT,
    REQUIRED,
    STRING,
    TOOL,
    TRACED,
    TRUE,
    WITH_ROWS,
    Rule,
    Step,
)
from richscan._grammar.tags import TAGS

_SEND_TOOLS = ("message", "send_message")
_SOURCE_KEYS = ("media", "mediaUrl", "mediaUrls", "path", "filePath", "fileUrl")
_TOOL_NAME_KEYS = ("toolName", "tool_name", "name")
_CALL_KEYS = ("tool_call_id", "tool_use_id", "call_id", "toolUseId")
# Gemini pairs a call and its result by the tool's name, where they have no ID.
_CALL = (
    *take("call", "call_id", "toolUseId", "id", "name"),
    *take("tool", "name", "function.name", "custom.name"),
)
_ANSWERED_CALL = take("call", "toolCallId", *_CALL_KEYS, "id", "name")


def groups(trusted: tuple[str, ...], trusted_fields: tuple[str, ...], sends: bool) -> Groups:
    results = _trusted_results(trusted, trusted_fields) if trusted or trusted_fields else {}
    return _tool_parts() | results | (_sends() | _outcomes() if sends else {})


def _tool_parts() -> Groups:
    result = (label("role", "tool"), *AS_RESULT)
    return {
        "calls": [Rule(has("tool_calls", LIST), enter("tool_calls", "call"))],
        "call": [Rule(*AS_CALL)],
        "result": [Rule(*result)],
        "tool part": [
            # OpenClaw's results name their tool, so its other calls need not be noted.
            Rule(says("type", "toolCall"), enter("", "send")),
            Rule(says("type", "tool_use", "mcp_tool_use"), *AS_CALL),
            Rule(says("type", "tool_result", "mcp_tool_result"), *result),
            Rule(has("toolUse", OBJECT), enter("toolUse", "call")),
            Rule(has("toolResult", OBJECT), enter("toolResult", "result")),
            Rule(has("functionCall", OBJECT), enter("functionCall", "send")),
            Rule(has("functionResponse", OBJECT), enter("functionResponse", "result")),
        ],
    }


def _by_tool(tools_of: dict[str, tuple[str, ...]]) -> list[Rule]:
    """The results of each group's tools go to it, and those of other tools nowhere."""
    rules = []
    for key in _TOOL_NAME_KEYS:
        for group, tools in tools_of.items():
            if tools:
                rules.append(
                    Rule(says(key, *tools), *take("tool", key), *_ANSWERED_CALL, enter("", group))
                )
        rules.append(Rule(has(key, STRING)))
    return rules


def _trusted_results(trusted: tuple[str, ...], trusted_fields: tuple[str, ...]) -> Groups:
    def read(*paths: str) -> list[Step]:
        return [
            Step("open", label="text", flags=TOOL),
            enter("", "tool's media"),
            *(Step("text", path, group="part") for path in paths),
            Step("scan"),
            # Without a name, only an earlier call tells whether the tool is trusted.
            Step("event", label="result", flags=WITH_ROWS),
        ]

    voice = [fact(f"details.media.{tag.fact}", tag.name) for tag in TAGS if tag.in_tools]
    return {
        "any call": [Rule(*_CALL, *tell("call"))] if trusted else [],
        "trusted result": [
            *_by_tool({"tool's text": trusted, "tool's fields": trusted_fields}),
            *[Rule(*_ANSWERED_CALL, enter("", "tool's text"))] * bool(trusted),
        ],
        "tool's fields": [Rule(has("details.media.outbound", FALSE)), Rule(*read())],
        "tool's text": [
            # Such as a browser's screenshot, which only the model is shown.
            Rule(has("details.media.outbound", FALSE)),
            Rule(decode("content", "media tag", REQUIRED)),
            Rule(*read("content", "output", "response.output", "response.result")),
        ],
        # Hermes's `text_to_speech` answers in JSON.
        "media tag": [Rule(has("media_tag", STRING), *read("media_tag"))],
        "tool's media": [
            Rule(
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


def _sends() -> Groups:
    holders = ("arguments", "input", "args", "function.arguments")
    call = (
        *_CALL,
        label("role", "assistant"),
        label("outcome", "unknown"),
        *(enter(path, "arguments") for path in holders),
        *(decode(path, "arguments", TRACED) for path in holders),
    )
    return {
        "send": [Rule(says(path, *_SEND_TOOLS), *call) for path in ("name", "function.name")],
        "arguments": [
            Rule(
                *take("channel", "channel"),
                *take("target", "target", "to", "channelId", "chatId"),
                Step("open", label="tool_call"),
                *(Step("source", key, label="source") for key in _SOURCE_KEYS),
                Step("source", "attachments", label="source", group="attachment"),
                Step("text", "message"),
                Step("text", "caption"),
                Step("scan"),
                Step("event", label="send"),
            ),
        ],
        "attachment": [
            Rule(Step("source", key, label="source", flags=REQUIRED))
            for key in (*_SOURCE_KEYS, "url")
        ],
    }


def _outcomes() -> Groups:
    """Of the events that one result tells, the first counts."""
    failed, told = label("outcome", "failed"), tell("outcome")
    unsaid = (label("channel", UNSAID), label("target", UNSAID))
    bodies = (
        enter("details", "outcome's body"),
        enter("response", "outcome's body"),
        decode("content", "outcome's body"),
        decode("output", "outcome's body"),
        enter("content", "outcome's part"),
        *told,
    )
    where = (
        *take("channel", "channel", "platform", "result.channel"),
        *take("target", "to", "chatId", "chat_id", "result.chatId"),
    )
    why = take("error", "error", "error.message")
    flagged = (has("isError", TRUE), has("is_error", TRUE), says("status", "error"))
    failures = (
        says("status", "error"),
        has("error", STRING | OBJECT),
        has("ok", FALSE),
        has("success", FALSE),
    )
    return {
        "result of a send": [
            *_by_tool({"outcome": _SEND_TOOLS}),
            *(Rule(has(key, STRING), *_ANSWERED_CALL, enter("", "outcome")) for key in _CALL_KEYS),
        ],
        "outcome": [
            Rule(*unsaid, enter("", "flagged", REQUIRED)),
            Rule(*unsaid, label("outcome", "sent"), *bodies),
        ],
        "flagged": [
            Rule(
                test,
                failed,
                *take("error", "details.error", "content"),
                enter("details", "failure"),
                enter("content", "failure's part"),
                *told,
            )
            for test in flagged
        ],
        "failure": [Rule(has("error", STRING | OBJECT), *where, *why, *told)],
        "failure's part": [Rule(has("text", STRING), *take("error", "text"), *told)],
        "outcome's part": [Rule(decode("text", "outcome's body"), enter("json", "outcome's body"))],
        "outcome's body": [
            *(Rule(test, failed, *where, *why, *told) for test in failures),
            Rule(*where, *told),
        ],
    }
