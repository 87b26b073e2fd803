"""Who speaks in a message, which of its parts are text, and the facts stored with it."""

from __future__ import annotations

from richscan._archive.shapes.words import (
    AS_RESULT,
    IDENTIFY,
    SET,
    Groups,
    decode,
    enter,
    fact,
    has,
    label,
    reply,
    says,
    speaker,
    take,
)
from richscan._core.program import (
    FALSE,
    GUARD,
    JOINED,
    LEFTOVER,
    LIST,
    MISSING,
    MUTED,
    NULL,
    OBJECT,
    STRING,
    TRUE,
    Rule,
    Step,
)
from richscan._grammar.tags import TAGS
from richscan._model.stored import DELIVERY, MARK, OWN_TAGS, REJECTED, TEXT_PARTS

_OTHER_ROLES = ("user", "human", "system", "developer")
_ROLES_WITHOUT_CONTENT = ("bashExecution", "custom", "compactionSummary", "branchSummary")


def groups() -> Groups:
    assistant = speaker("role", "assistant", "model")
    stored = (
        enter("", "delivery"),
        enter("content", "canvas"),
        enter("", "own tags"),
        enter("", "rejected"),
    )
    tools = (enter("", "calls"), enter("content", "tool part"), enter("parts", "tool part"))
    bodies = [has(key) for key in ("content", "parts", "tool_calls", DELIVERY)]
    return {
        "message": [
            Rule(says("model", "delivery-mirror")),
            Rule(has("openclawDeliveryMirror", SET & ~FALSE)),
            Rule(assistant, *IDENTIFY, *take("model", "model"), enter("", "reply", GUARD), *tools),
            *(
                Rule(speaker("role", role), has("content"), label("role", role), *AS_RESULT)
                for role in ("toolResult", "tool", "function")
            ),
            *(
                Rule(speaker("role", *_OTHER_ROLES, "function"), body, *tools)
                for body in bodies[:2]
            ),
            Rule(says("role", *_ROLES_WITHOUT_CONTENT)),
        ],
        "reply": [
            Rule(has(MARK, SET), *reply("content", "normalized part", LEFTOVER), *stored),
            Rule(has("parts", LIST), has("content", MISSING | NULL), *reply("parts")),
            *(Rule(body, *reply("content"), *stored) for body in bodies),
        ],
        "part": _parts(0),
        "normalized part": _parts(LEFTOVER),
        "commentary": [Rule(says("phase", "commentary"))],
        "delivery": [
            Rule(
                has(DELIVERY, OBJECT),
                *(fact(f"{DELIVERY}.{tag.fact}", tag.name) for tag in TAGS if tag.fact),
                fact(f"{DELIVERY}.mediaUrl", "one source"),
                fact(f"{DELIVERY}.mediaUrls", "source"),
            ),
        ],
        "canvas": [Rule(says("type", "canvas"), fact("", "canvas"))],
        "own tags": [Rule(has(OWN_TAGS, LIST), fact(OWN_TAGS, "own tag"))],
        "rejected": [Rule(has(REJECTED, LIST), fact(REJECTED, "rejected"))],
    }


def _parts(flags: int) -> list[Rule]:
    """The SDKs of OpenAI and Anthropic join some parts with nothing between them."""

    def text(more: int = 0) -> Step:
        return Step("text", "text", flags=flags | more)

    typed = says("type", *TEXT_PARTS)
    return [
        Rule(has("text", MISSING | NULL)),
        Rule(
            typed,
            has("textSignature", STRING),
            decode("textSignature", "commentary", GUARD),
            text(MUTED),
        ),
        Rule(says("type", "output_text"), text(JOINED)),
        Rule(typed, has("citations", LIST), Step("glue"), text()),
        Rule(typed, text()),
        Rule(has("thought", TRUE)),
        # Gemini's and Bedrock's, which `normalize` leaves as they are.
        Rule(has("type", MISSING), Step("text", "text")),
        Rule(says("type", "thinking", "reasoning", "reasoning_text", "summary_text")),
    ]
