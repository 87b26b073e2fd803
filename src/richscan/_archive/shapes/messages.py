"""Who speaks in a message, which of its parts are text, and the facts stored with it."""

from richscan._archive.shapes.words import (
    AS_RESULT,
    BREAK,
    GLUE,
    IDENTIFY,
    SET,
    decode,
    enter,
    fact,
    has,
    label,
    reply,
    row,
    says,
    speaker,
    start,
    take,
    text,
)
from richscan._core.program import (
    EXPECTED,
    FALSE,
    GUARD,
    JOINED,
    LEFTOVER,
    LIST,
    MISSING,
    MUTED,
    NULL,
    OBJECT,
    ONCE,
    STRING,
    TRUE,
    Groups,
    ShapeRule,
    ShapeStep,
    Verb,
)
from richscan._grammar.tags import TAGS
from richscan._model.stored import (
    CANVASES,
    DELIVERY,
    HIDDEN,
    MARK,
    MARKUP,
    OWN_TAGS,
    REJECTED,
    SILENCE,
    TEXT_PARTS,
)

OTHER_ROLES = ("user", "human", "system", "developer")
_ROLES_WITHOUT_CONTENT = ("bashExecution", "custom", "compactionSummary", "branchSummary")
# OpenClaw and Hermes write these in place of a reply.
PLACEHOLDERS = ("[assistant turn failed before producing content]", "(empty)")
# Claude Code and OpenClaw name these as the model of what they wrote themselves.
_PROGRAMS = ("<synthetic>", "gateway-injected")
THINKING_PARTS = ("thinking", "reasoning", "reasoning_text", "summary_text")
STORED = (
    enter("", "delivery"),
    enter("content", "canvas"),
    enter("", "canvases"),
    enter("", "own tags"),
    enter("", "rejected"),
    enter("", "normalized"),
)


def groups() -> Groups:
    assistant = speaker("role", "assistant", "model")
    gemini = (has("parts", LIST), has("content", MISSING | NULL))
    tools = (enter("", "calls"), enter("content", "tool part"), enter("parts", "tool part"))
    bodies = [has(key) for key in ("content", "parts", "tool_calls", DELIVERY)]
    return {
        "message": [
            ShapeRule(says("model", "delivery-mirror"), enter("", "mirror")),
            ShapeRule(has("openclawDeliveryMirror", SET & ~FALSE), enter("", "mirror")),
            ShapeRule(
                assistant, *IDENTIFY, *take("model", "model"), enter("", "reply", GUARD), *tools
            ),
            *(
                ShapeRule(speaker("role", role), has("content"), label("role", role), *AS_RESULT)
                for role in ("toolResult", "tool", "function")
            ),
            *(
                ShapeRule(
                    speaker("role", *OTHER_ROLES, "function"), body, enter("", "prompt"), *tools
                )
                for body in bodies[:2]
            ),
            ShapeRule(
                says("customType", "openclaw.nested-tool.v1"), *IDENTIFY, enter("details", "nested")
            ),
            ShapeRule(says("role", *_ROLES_WITHOUT_CONTENT)),
        ],
        "reply": [
            ShapeRule(says("content", *PLACEHOLDERS)),
            # With `openclawAbort`, it is the part of a reply that was written before an abort.
            ShapeRule(says("model", *_PROGRAMS), has("openclawAbort", MISSING | NULL)),
            ShapeRule(says("display_kind", "hidden")),
            # Open WebUI from 0.10 leaves `content` empty.
            *(
                ShapeRule(has("output", LIST), empty, *reply("output", "output item"), *STORED)
                for empty in (says("content", ""), has("content", MISSING | NULL))
            ),
            ShapeRule(
                *gemini, has(MARK, SET), *reply("parts", "normalized piece", LEFTOVER), *STORED
            ),
            ShapeRule(*gemini, *reply("parts", "piece"), *STORED),
            ShapeRule(has(MARK, SET), *reply("content", "normalized part", LEFTOVER), *STORED),
            ShapeRule(says("phase", "commentary"), *reply("content", "muted part", MUTED), *STORED),
            *(ShapeRule(body, *reply("content"), *STORED) for body in bodies),
        ],
        "part": _parts(0),
        "muted part": _parts(MUTED),
        "output item": [
            ShapeRule(says("type", "message"), BREAK, text("content", "part", EXPECTED)),
            ShapeRule(has("type", STRING)),
        ],
        "piece": _pieces(0),
        "normalized piece": _pieces(LEFTOVER),
        "normalized part": _parts(LEFTOVER),
        "commentary": [ShapeRule(says("phase", "commentary"))],
        "delivery": [
            ShapeRule(
                has(DELIVERY, OBJECT),
                *(fact(f"{DELIVERY}.{tag.fact}", tag.name) for tag in TAGS if tag.fact),
                fact(f"{DELIVERY}.mediaUrl", "one source"),
                fact(f"{DELIVERY}.mediaUrls", "source"),
            ),
        ],
        "canvas": [ShapeRule(says("type", "canvas"), fact("", "canvas"))],
        "canvases": [ShapeRule(has(CANVASES, LIST), fact(CANVASES, "canvas"))],
        "own tags": [ShapeRule(has(OWN_TAGS, LIST), fact(OWN_TAGS, "own tag"))],
        "rejected": [ShapeRule(has(REJECTED, LIST), fact(REJECTED, "rejected"))],
    }


def around_replies() -> Groups:
    """A mirror holds what the user got of the replies since the last prompt."""
    return {
        # What `normalize` took out of a reply's text, beside its directives.
        "normalized": [
            ShapeRule(has(MARK, SET), *(fact(key, key) for key in (MARK, HIDDEN, MARKUP, SILENCE)))
        ],
        "mirror": [
            ShapeRule(start(), text("content", "part"), ShapeStep(Verb.KEEP, label="mirror"))
        ],
        "prompt": [ShapeRule(start(), row("role", "prompt", ONCE))],
    }


def _pieces(flags: int) -> list[ShapeRule]:
    """Gemini's parts, which its SDK joins with nothing."""
    return [ShapeRule(has("thought", TRUE)), ShapeRule(text("text", flags=flags | JOINED))]


def _parts(flags: int) -> list[ShapeRule]:
    """The SDKs of OpenAI and Anthropic join some parts with nothing between them."""
    typed, plain = says("type", *TEXT_PARTS), text("text", flags=flags)
    return [
        # Bedrock's, which `normalize` leaves as they are.
        ShapeRule(has("citationsContent", OBJECT), GLUE, text("citationsContent.content", "part")),
        ShapeRule(has("text", MISSING | NULL)),
        ShapeRule(says("text", *PLACEHOLDERS)),
        ShapeRule(
            typed,
            has("textSignature", STRING),
            decode("textSignature", "commentary", GUARD),
            text("text", flags=flags | MUTED),
        ),
        ShapeRule(says("type", "output_text"), text("text", flags=flags | JOINED)),
        ShapeRule(has("citations", LIST), typed, GLUE, plain),
        ShapeRule(typed, plain),
        ShapeRule(has("thought", TRUE)),
        ShapeRule(has("type", MISSING), text("text", flags=flags & ~LEFTOVER)),
        ShapeRule(says("type", *THINKING_PARTS)),
    ]
