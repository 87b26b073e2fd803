"""What chat products give a user who asks for their data, and Gemini CLI's saved chats."""

from richscan._archive.shapes.words import (
    FITS,
    IDENTIFY,
    enter,
    event,
    has,
    remember,
    reply,
    says,
    speaker,
    take,
    text,
)
from richscan._core.program import (
    EXPECTED,
    FALLBACK,
    LIST,
    MISSING,
    NULL,
    OBJECT,
    REQUIRED,
    STRING,
    VALUES,
    WITH_ROWS,
    Groups,
    ShapeRule,
)


def entries() -> list[ShapeRule]:
    return [
        ShapeRule(
            has("mapping", OBJECT),
            *take("session", "id", "conversation_id"),
            *take("model", "default_model_slug"),
            enter("mapping", "ChatGPT's node", FITS | VALUES),
        ),
        ShapeRule(
            has("chat_messages", LIST),
            *take("session", "uuid"),
            *take("model", "model"),
            enter("chat_messages", "Claude's message", FITS),
        ),
        # Open WebUI's history has every branch, and its list repeats one of them.
        *(
            ShapeRule(
                has(path, kind), *take("session", "id"), enter(path, "message", FITS | VALUES)
            )
            for path, kind in (("chat.history.messages", OBJECT), ("chat.messages", LIST))
        ),
        # Gemini CLI. As lines, a chat has a header, and updates to it.
        ShapeRule(
            says("type", "gemini"),
            *IDENTIFY,
            *take("model", "model"),
            *reply("content", "piece"),
            event("rewritable", "id", WITH_ROWS),
        ),
        ShapeRule(
            says("type", "user", "info", "warning", "error"), has("content"), has("timestamp")
        ),
        ShapeRule(has("projectHash", STRING), remember("session", "sessionId")),
        ShapeRule(has("$set", OBJECT), enter("$set.messages", "entry", EXPECTED)),
    ]


def groups() -> Groups:
    return {
        "ChatGPT's node": [
            ShapeRule(has("message", OBJECT), enter("message", "ChatGPT's message", REQUIRED)),
            ShapeRule(has("message", NULL)),
        ],
        "ChatGPT's message": [
            # What goes to another recipient is a tool's call.
            *(
                ShapeRule(
                    speaker("author.role", "assistant"),
                    for_the_user,
                    *take("message_id", "id"),
                    *take("timestamp", "create_time"),
                    *take("model", "metadata.model_slug"),
                    *reply("content.parts"),
                )
                for for_the_user in (says("recipient", "all"), has("recipient", MISSING | NULL))
            ),
            ShapeRule(has("author.role", STRING)),
        ],
        "Claude's message": [
            ShapeRule(
                speaker("sender", "assistant"),
                *take("message_id", "uuid"),
                *take("timestamp", "created_at"),
                *reply("content", "part", 0, text("text", flags=FALLBACK)),
            ),
            ShapeRule(has("sender", STRING)),
        ],
    }
