"""What a line, a document or a row can be, and the way from it to its messages."""

from richscan._archive.shapes.messages import STORED
from richscan._archive.shapes.words import (
    AS_CALL,
    AS_RESULT,
    BREAK,
    FITS,
    HERMES,
    IDENTIFY,
    OPENCLAW,
    SET,
    decode,
    enter,
    has,
    label,
    remember,
    reply,
    says,
    speaker,
    starts,
    take,
    tell,
    text,
)
from richscan._core.program import (
    EXPECTED,
    JOINED,
    LEFTOVER,
    LIST,
    NULL,
    OBJECT,
    PAUSE,
    REQUIRED,
    STRING,
    TRUE,
    VALID,
    Groups,
    ShapeRule,
    ShapeStep,
    Verb,
)
from richscan._model.stored import MARK, SESSION

_CALL_TYPES = ("function_call", "custom_tool_call")
_RESULT_TYPES = ("function_call_output", "custom_tool_call_output", "mcp_call")
# Claude Code's records of its own work. Some quote whole requests.
_BOOKKEEPING = (
    "api-request", "api-request-shape", "api-request-route", "api-request-blob", "atis-latch",
    "cost-state", "mode", "result",
)  # fmt: skip
_HOLD_NO_REPLY = (
    # OpenClaw
    "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label", "session_info", "reset",
    # Claude Code
    "summary", "file-history-snapshot", "queue-operation", "system", "progress", "attachment",
    "last-prompt", "custom-title", "ai-title",
    # Codex repeats each reply in an `event_msg`.
    "event_msg", "compacted", "ghost_snapshot",
    # OpenAI's responses
    "reasoning", "web_search_call", "file_search_call", "code_interpreter_call", "computer_call",
    "computer_call_output", "image_generation_call", "local_shell_call", "mcp_list_tools",
    "mcp_approval_request",
)  # fmt: skip
# Where the models on Bedrock keep the text of a streamed event.
_DELTAS = (
    "delta.text", "delta.content", "contentBlockDelta.delta.text", "outputText", "generation",
    "completion",
)  # fmt: skip
_GPT = (speaker("from", "gpt", "chatgpt", "assistant", "model", "bard", "bing"), has("value"))
_NOT_GPT = (
    "human", "user", "system", "tool", "observation", "function", "function_call",
    "function_response",
)  # fmt: skip
_EVENT = (
    *take("message_id", "id", "uuid"),
    *take("timestamp", "timestamp"),
    *take("session", "sessionId", "session_id"),
    enter("message", "message", FITS),
)
_CONVERSATION = (
    label("message_id", ""),
    label("timestamp", ""),
    *take("session", "session_id", "sessionId", "id"),
    *take("model", "model"),
)
# The copy of a database's conversation has what the tables add in its header.
_FROM_TABLES = [remember(field, f"{SESSION}.{field}") for field in ("channel", "target", "model")]
_OPENCLAW, _HERMES = label("store", OPENCLAW), label("store", HERMES)


def groups() -> Groups:
    return {
        "entry": [
            ShapeRule(says("type", "message"), has("message", OBJECT), _OPENCLAW, *_EVENT),
            ShapeRule(says("type", *_BOOKKEEPING)),
            # Claude Code's entries, and a choice of a chat completion.
            ShapeRule(has("message", OBJECT), *_EVENT),
            *_hermes(),
            ShapeRule(has("role", STRING), enter("", "message", REQUIRED)),
            ShapeRule(
                has("messages", LIST),
                *_CONVERSATION,
                enter("messages", "entry", FITS),
                enter("", "logged response", REQUIRED),
            ),
            ShapeRule(says("type", "session"), remember("session", "id"), *_FROM_TABLES),
            ShapeRule(says("type", *_HOLD_NO_REPLY)),
            ShapeRule(says("type", *_CALL_TYPES), *IDENTIFY, *AS_CALL),
            ShapeRule(says("type", *_RESULT_TYPES), label("role", "tool"), *AS_RESULT),
            *_openclaw_tables(),
            *_codex(),
            *_responses(),
            *_batches_and_logs(),
            ShapeRule(
                has("conversations", LIST), *_CONVERSATION, enter("conversations", "turn", FITS)
            ),
            ShapeRule(
                has("conversation", LIST), *_CONVERSATION, enter("conversation", "turn", FITS)
            ),
            ShapeRule(has("contents", LIST), *_CONVERSATION, enter("contents", "entry", FITS)),
            # nanobot's header.
            ShapeRule(says("_type", "metadata")),
        ],
        "Hermes's message": [
            ShapeRule(
                has("tool_call_id", STRING),
                enter("", "entry", REQUIRED),
                remember("follows", "tool_call_id"),
            ),
            # A mirror row, as the model was shown it.
            ShapeRule(starts("content", "[Delivered from "), remember("follows", "content")),
            ShapeRule(enter("", "entry", REQUIRED), remember("follows", "content")),
        ],
        # ShareGPT
        "turn": [
            ShapeRule(*_GPT, has(MARK, SET), *reply("value", "normalized part", LEFTOVER), *STORED),
            ShapeRule(*_GPT, *reply("value"), *STORED),
            ShapeRule(speaker("from", *_NOT_GPT), has("value")),
            ShapeRule(enter("", "entry", REQUIRED)),
        ],
        "logged response": [
            ShapeRule(has("response", STRING), *take("timestamp", "timestamp"), *reply("response")),
            ShapeRule(
                has("response", OBJECT),
                *take("timestamp", "timestamp"),
                enter("response", "response", FITS),
            ),
        ],
        "response": [
            ShapeRule(has("body", OBJECT), enter("body", "response", REQUIRED)),
            ShapeRule(enter("", "entry", REQUIRED)),
            ShapeRule(has("error", SET)),
        ],
        "streamed event": [
            *(ShapeRule(has(path, STRING), text(path, flags=JOINED)) for path in _DELTAS),
            ShapeRule(has("choices", LIST), text("choices", "streamed event")),
            ShapeRule(says("content_block.type", "text")),
            *(ShapeRule(has(key), BREAK) for key in ("content_block", "contentBlockStart")),
            *(ShapeRule(has(key)) for key in ("type", "delta", "contentBlockDelta")),
        ],
        "candidate": [
            ShapeRule(has("content.parts"), enter("content", "message", FITS)),
            ShapeRule(has("finishReason")),
        ],
    }


def _openclaw_tables() -> list[ShapeRule]:
    """Its cold archives, and the rows of its database as a git backup writes them."""
    row = (_OPENCLAW, *take("session", "session_id"))
    return [
        ShapeRule(says("kind", "header"), has("sessionId"), remember("session", "sessionId")),
        ShapeRule(
            says("kind", "event"), _OPENCLAW, decode("row.event_json", "entry", REQUIRED | VALID)
        ),
        ShapeRule(says("kind", "identity", "active", "fts", "index")),
        ShapeRule(has("event_json", STRING), *row, decode("event_json", "entry", REQUIRED | VALID)),
        ShapeRule(
            has("event_zstd.$hex", STRING), *row, *tell("packed entry", "event_zstd.$hex", PAUSE)
        ),
        ShapeRule(
            has("archive_blob.$hex", STRING),
            *row,
            *tell("packed lines", "archive_blob.$hex", PAUSE),
        ),
        ShapeRule(has("archive_blob", NULL)),
    ]


def _hermes() -> list[ShapeRule]:
    """A session's lines, the same as one document, and a conversation of its database."""
    own_file = (
        ShapeStep(Verb.REMEMBER, field="store", label=HERMES),
        *tell("session in the name", flags=PAUSE),
    )
    return [
        ShapeRule(
            says("role", "session_meta"),
            remember("model", "model"),
            remember("channel", "platform"),
            remember("target", "chat_id"),
            *own_file,
        ),
        # A copy of what another session sent to this chat. It may come before `session_meta`.
        ShapeRule(has("mirror_source"), has("mirror", TRUE), *own_file),
        ShapeRule(
            has("session_start"),
            has("messages", LIST),
            _HERMES,
            *_CONVERSATION,
            *take("channel", "platform"),
            enter("messages", "Hermes's message", FITS),
        ),
        *(
            ShapeRule(
                has("messages", LIST),
                source,
                has("started_at"),
                _HERMES,
                *_CONVERSATION,
                *take("channel", *channels),
                *take("target", "chat_id"),
                enter("messages", "entry", FITS),
            )
            for source, channels in (
                (says("source", "local"), ("created_source", "source")),
                (has("source", STRING), ("source",)),
            )
        ),
    ]


def _codex() -> list[ShapeRule]:
    return [
        ShapeRule(
            says("type", "response_item"),
            *take("timestamp", "timestamp"),
            enter("payload", "entry", FITS),
        ),
        ShapeRule(says("type", "session_meta"), remember("session", "payload.id")),
        ShapeRule(says("type", "turn_context"), remember("model", "payload.model")),
    ]


def _responses() -> list[ShapeRule]:
    """What the APIs of OpenAI, Google and Amazon answer."""
    model = take("model", "model", "modelVersion")
    response = (label("message_id", ""), *take("timestamp", "created_at"), *model)
    return [
        ShapeRule(
            has("choices", LIST),
            *take("message_id", "id"),
            *take("timestamp", "created"),
            *model,
            enter("choices", "entry", FITS),
        ),
        ShapeRule(says("object", "response"), *response, enter("output", "entry", EXPECTED)),
        ShapeRule(has("output", LIST), *response, enter("output", "entry", FITS)),
        ShapeRule(
            has("candidates", LIST),
            *take("message_id", "responseId"),
            *take("timestamp", "createTime"),
            *model,
            enter("candidates", "candidate", FITS),
        ),
        ShapeRule(has("output.message", OBJECT), enter("output.message", "message", FITS)),
    ]


def _batches_and_logs() -> list[ShapeRule]:
    """A request that failed, was canceled or has expired has no message."""
    logged = (*take("timestamp", "timestamp"), *take("model", "model", "modelId", "request.model"))
    return [
        ShapeRule(
            has("request", OBJECT),
            has("response"),
            *logged,
            enter("request", "response", FITS),
            enter("", "logged response", REQUIRED),
        ),
        ShapeRule(has("response", OBJECT), *logged, enter("response", "response", FITS)),
        ShapeRule(has("result.message", OBJECT), enter("result", "entry", FITS)),
        ShapeRule(says("result.type", "errored", "canceled", "expired")),
        ShapeRule(has("result.error")),
        ShapeRule(has("response", NULL), has("error", STRING | OBJECT)),
        ShapeRule(has("result", NULL), has("error", STRING | OBJECT)),
        # Bedrock's batches and invocation logs.
        ShapeRule(has("modelOutput", OBJECT), enter("modelOutput", "entry", FITS)),
        ShapeRule(has("output.outputBodyS3Path", STRING), *tell("body_elsewhere")),
        ShapeRule(
            has("output.outputBodyJson", LIST),
            *logged,
            *reply("output.outputBodyJson", "streamed event", JOINED),
        ),
        ShapeRule(
            has("output.outputBodyJson"), *logged, enter("output.outputBodyJson", "entry", FITS)
        ),
    ]
