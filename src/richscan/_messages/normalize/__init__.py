"""A stored assistant message, with its directives moved out of the text."""

from typing import Any

from richscan._core.backend import core
from richscan._messages.normalize.content import read_parts, text_of
from richscan._messages.normalize.facts import record
from richscan._model.arguments import switch
from richscan._model.results import Hidden, Kind, Reason
from richscan._model.stored import MARK, VERSION
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy


def normalize_message(
    message: dict[str, Any], policy: Policy = DEFAULT_POLICY, *, keep_media: bool = False
) -> dict[str, Any]:
    """A new message with `text` and `canvas` blocks, and its delivery facts in `openclawDelivery`.

    What was refused is listed in `richscanRejected`. With `keep_media`, `MEDIA:` lines also stay in
    the text. Other roles and marked messages come back equal. Values that did not change are
    shared with `message`, which is left as it was.
    """
    require_policy(policy)
    switch("keep_media", keep_media)
    if not isinstance(message, dict):
        raise TypeError(f"a message is a dict, not {type(message).__name__}")
    result = dict(message)
    if message.get("role") != "assistant" or message.get(MARK) is not None:
        return result
    content = message.get("content")
    if content is not None and content != "":
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not isinstance(parts, list):
            raise ValueError(f'"content" must be a string or a list, not {type(content).__name__}')
        text = "\n".join(text for part in parts if (text := text_of(part)) is not None)
        reply, data = core.parse(text, policy), text.encode("utf-8", "surrogatepass")
        removed = core.removed(data, policy) if reply.text != text else []
        if reply.text == text:
            result["content"] = list(parts)
        else:
            closes_alone = any(role == "lone_closer" for role, _, _ in removed)
            thought = {item.start for item in reply.rejected if item.reason is Reason.IN_REASONING}
            blocks = read_parts(parts, policy, closes_alone, keep_media, thought)
            result["content"] = _sealed(blocks, policy)
        markup = [
            data[start:end].decode("utf-8", "surrogatepass")
            for role, start, end in removed
            if role != "content"
        ]
        hidden = [item for item in reply.segments if isinstance(item, Hidden)]
        record(result, reply, hidden, markup, _overruled(text, reply.reply_to_id, policy))
    result[MARK] = VERSION
    return result


def _overruled(text: str, winner: str | None, policy: Policy) -> list[str]:
    """The IDs that a later `[[reply_to:…]]` took the place of."""
    found = core.scan(text, policy) if winner else ()
    ids = dict.fromkeys(item.value for item in found if item.kind is Kind.REPLY_TO)
    return [value for value in ids if value and value != winner]


def _sealed(blocks: list[Any], policy: Policy) -> list[Any]:
    """Format 1 also covers bare strings that were never read, so a scan still reads those.

    What looks like a directive in one that was read must be in a text block, where it is inert.
    """
    if any(isinstance(block, str) for block in blocks):
        text = "\n".join(text for block in blocks if (text := text_of(block)) is not None)
        if core.candidates(text, policy, policy.markdown_images, False):
            return [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return blocks
