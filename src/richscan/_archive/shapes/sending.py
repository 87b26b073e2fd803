"""What the agent sent by tool call, and what the results say became of it."""

from richscan._archive.shapes.tools import ANSWERED_CALL, CALL, CALL_KEYS, by_tool
from richscan._archive.shapes.words import (
    SCAN,
    SET,
    UNSAID,
    decode,
    enter,
    event,
    has,
    label,
    row,
    says,
    source,
    start,
    starts,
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
    TRACED,
    TRUE,
    Groups,
    ShapeRule,
    Test,
)
from richscan._model.statuses import Outcome

HERMES_TOOL = "send_message"
_TOOLS = ("message", "mcp__openclaw__message", HERMES_TOOL)
# By default, OpenClaw's model reaches every tool through this one.
DISPATCHER = "tool_call"
_DISPATCHED = ("message", "openclaw:core:message")
_HOLDERS = ("arguments", "input", "args", "function.arguments")
# Of these, only the first that a call has is sent.
_RIVALS = (
    "media", "mediaUrl", "media_url", "path", "filePath", "file_path", "fileUrl", "file_url",
    "image",
)  # fmt: skip
_TARGETS = ("target", "to", "channelId", "channel_id", "chatId", "chat_id")


def calls() -> Groups:
    send = (label("role", "assistant"), label("outcome", Outcome.UNKNOWN))
    call = (
        *CALL,
        *send,
        *(enter(path, "arguments") for path in _HOLDERS),
        *(decode(path, "arguments", TRACED) for path in _HOLDERS),
    )
    nested = (*take("call", "parentToolCallId", "toolCallId"), *take("tool", "toolName"), *send)
    arguments = (
        *take("channel", "channel"),
        *take("target", *_TARGETS),
        start("tool_call"),
        enter("", "list of media"),
        *(source(key, "rival") for key in _RIVALS),
        enter("", "inline file"),
        source("mediaUrls", "source"),
        source("media_urls", "source"),
        source("attachments", "source", "attachment"),
        text("message"),
        text("caption"),
        SCAN,
        row("targets", "target"),
        event("send"),
    )
    return {
        "send": [
            *(ShapeRule(says(path, *_TOOLS), *call) for path in ("name", "function.name")),
            ShapeRule(
                says("arguments.id", *_DISPATCHED),
                says("name", DISPATCHER),
                *CALL,
                *send,
                enter("arguments.args", "arguments"),
                decode("arguments.args", "arguments", TRACED),
            ),
        ],
        # The dispatched call with its result. A long input is replaced by a note.
        "nested": [
            ShapeRule(
                says("toolName", *_TOOLS),
                has("input", kind),
                *nested,
                *steps,
                enter("", "nested result"),
            )
            for kind, steps in (
                (OBJECT, (*tell("nested send"), enter("input", "arguments"))),
                (STRING, tell("nested send without input")),
            )
        ],
        "arguments": [
            # The conversation's own target is not on another channel.
            ShapeRule(has("channel", STRING), label("target", UNSAID), *arguments),
            ShapeRule(*arguments),
        ],
        # nanobot lists its files under `media`.
        "list of media": [ShapeRule(has("media", LIST), source("media", "source"))],
        "inline file": [
            ShapeRule(has("buffer", STRING), source("filename", "inline", flags=REQUIRED)),
            ShapeRule(has("buffer", STRING), row("buffer", "unnamed inline")),
        ],
        "attachment": [
            *(ShapeRule(source(key, "source", flags=REQUIRED)) for key in (*_RIVALS, "url")),
            ShapeRule(has("buffer", STRING), source("filename", "attached inline")),
        ],
    }


def _signs(at: str = "") -> list[tuple[Outcome, Test]]:
    """What a result's JSON says, weightiest first."""
    return [
        (Outcome.SKIPPED, says(f"{at}messageDelivery.status", "suppressed", "dryRun")),
        (Outcome.FAILED, says(f"{at}messageDelivery.status", "failed")),
        (Outcome.SENT, says(f"{at}messageDelivery.status", "settled")),
        (Outcome.SKIPPED, has(f"{at}dryRun", TRUE)),
        (Outcome.SKIPPED, has(f"{at}skipped", TRUE)),
        (Outcome.SKIPPED, says(f"{at}status", "suppressed")),
        (Outcome.FAILED, says(f"{at}status", "error", "failed", "delivery_queued")),
        (Outcome.FAILED, has(f"{at}error", STRING | OBJECT)),
        *((Outcome.FAILED, has(at + key, FALSE)) for key in ("delivered", "ok", "success")),
        # Hermes tells so of files that it left out of a message that did go.
        (Outcome.UNKNOWN, has(f"{at}warnings", LIST)),
        *((Outcome.SENT, has(at + key, TRUE)) for key in ("ok", "success")),
        *((Outcome.SENT, has(at + key, SET)) for key in ("messageId", "result.messageId")),
    ]


def outcomes() -> Groups:
    """Of the `outcome` events that one result tells, the first counts."""
    told, failed = tell("outcome"), label("outcome", Outcome.FAILED)
    unsaid = (label("channel", UNSAID), label("target", UNSAID), label("outcome", Outcome.UNKNOWN))
    where = (
        *take("channel", "channel", "platform", "result.channel"),
        *take("target", "to", "chatId", "chat_id", "result.chatId"),
    )
    why = take("error", "error", "error.message", "message", "payload.error", "payload.message")

    def verdicts(signs: list[tuple[Outcome, Test]], kind: str) -> list[ShapeRule]:
        return [
            ShapeRule(
                test, label("outcome", outcome), *where, *why * (outcome == "failed"), *tell(kind)
            )
            for outcome, test in signs
        ]

    def plain_words(path: str) -> list[ShapeRule]:
        """nanobot answers in plain text."""
        return [
            ShapeRule(starts(path, "Error"), failed, *take("error", path), *told),
            ShapeRule(starts(path, "Message sent to "), label("outcome", Outcome.SENT), *told),
        ]

    flags = (has("isError", TRUE), has("is_error", TRUE), says("status", "error"))
    lost = "details.openclawSyntheticMissingToolResult"
    return {
        "result of a send": [
            *by_tool({"outcome": (*_TOOLS, DISPATCHER)}),
            *(
                ShapeRule(has(key, STRING), *ANSWERED_CALL, enter("", "outcome"))
                for key in CALL_KEYS
            ),
        ],
        "nested result": [
            ShapeRule(has("isError", TRUE), *unsaid, failed, enter("result", "flagged"), *told),
            ShapeRule(enter("result", "outcome")),
        ],
        "outcome": [
            ShapeRule(has(lost, TRUE), *unsaid, *told),
            *(ShapeRule(flag, *unsaid, failed, enter("", "flagged")) for flag in flags),
            ShapeRule(
                *unsaid,
                *(
                    enter(path, "body")
                    for path in ("details.result.details", "details", "response")
                ),
                *(decode(path, "body") for path in ("content", "output")),
                enter("content", "outcome's part"),
                enter("", "plain result"),
                *take("channel", "details.channel"),
                *take("target", "details.to", "details.chatId"),
                *told,
            ),
        ],
        "flagged": [
            ShapeRule(
                enter("details.results", "target's outcome"),
                *take("error", "details.error", "content"),
                enter("details", "failure"),
                enter("content", "failure's part"),
                *told,
            )
        ],
        "failure": [ShapeRule(has("error", STRING | OBJECT), *where, *why, *told)],
        "failure's part": [ShapeRule(has("text", STRING), *take("error", "text"), *told)],
        "plain result": [*plain_words("content"), *plain_words("output")],
        "outcome's part": [
            *plain_words("text"),
            ShapeRule(decode("text", "body"), enter("json", "body")),
        ],
        "body": [ShapeRule(enter("results", "target's outcome"), enter("", "verdict"))],
        "verdict": [*verdicts(_signs(), "outcome"), ShapeRule(has("results", LIST), *told)],
        # A broadcast's result has one of these for each target.
        "target's outcome": [ShapeRule(has("to", SET), enter("", "target's verdict"))],
        "target's verdict": [
            *verdicts([(Outcome.FAILED, has("ok", FALSE))], "target's outcome"),
            *verdicts(_signs("payload.") + _signs(), "target's outcome"),
            ShapeRule(*where, *tell("target's outcome")),
        ],
    }
