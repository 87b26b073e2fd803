"""A stored assistant message, with its directives moved out of the text."""

from collections.abc import Iterator
from typing import Any

from richscan._core.backend import core
from richscan._messages.normalize.content import NewContent
from richscan._messages.normalize.facts import record
from richscan._messages.normalize.keeping import keeping_media
from richscan._messages.normalize.parts import Joints, body_key
from richscan._messages.normalize.places import Places
from richscan._model.arguments import switch
from richscan._model.canvas import Canvas
from richscan._model.results import Hidden, Kind, Reply
from richscan._model.stored import CANVASES, MARK, VERSION
from richscan._policy.policy import DEFAULT_POLICY, Policy, for_listing
from richscan._policy.verdicts import judge_embed

Removed = list[tuple[str, int, int]]


def normalize_message(
    message: dict[str, Any], policy: Policy = DEFAULT_POLICY, *, keep_media: bool = False
) -> dict[str, Any]:
    """A copy of a stored message, with its directives moved out of the text and into fields.

    Its content becomes `text` and `canvas` blocks. Attachments and the reply target go to
    `openclawDelivery`, and what was refused to `richscanRejected`. A message that is not the
    assistant's, or has been normalized before, comes back equal.

    Args:
        message: A dict with `role` and `content`. It is left as it was, and shares with the copy
            the values that did not change.
        policy: Gives the dialect, and decides what is refused. Local paths need no `FilePolicy`.
        keep_media: Also leave the `MEDIA:` lines in the text.
    """
    policy = for_listing(policy)
    switch("keep_media", keep_media)
    if not isinstance(message, dict):
        raise TypeError(f"a message is a dict, not {type(message).__name__}")
    result, key = dict(message), body_key(message)
    if key is not None and message.get(MARK) is None:
        if message.get(key) not in (None, ""):
            _move_out(result, key, policy, keep_media)
        result[MARK] = VERSION
    return result


def _move_out(message: dict[str, Any], key: str, policy: Policy, keep_media: bool) -> None:
    body = message[key]
    parts = [{"type": "text", "text": body}] if isinstance(body, str) else body
    if not isinstance(parts, list):
        raise ValueError(f'"{key}" must be a string or a list, not {type(body).__name__}')
    joints = Joints.of(key, parts)
    text, starts = joints.join(parts)
    reply, data = core.parse(text, policy), text.encode("utf-8", "surrogatepass")
    blocks, removed, shown = list(parts), Removed(), reply
    if reply.text != text:
        removed = core.removed(data, policy)
        if keep_media and (reply.media or reply.rejected or reply.duplicates):
            shown = keeping_media(text, reply, policy)
        places = Places(text, shown.text, _spans(text, data, removed, policy))
        # Only `content` can have canvas blocks.
        canvases = _placed_canvases(text, shown, policy) if key == "content" else []
        blocks = NewContent(shown.text, places, joints).blocks(parts, starts, canvases)
        blocks = _sealed(blocks, joints, policy)
        if isinstance(notes := message.get("annotations"), list):
            message["annotations"] = [places.moved(note, 0, 0, len(text)) for note in notes]
    message[key] = shown.text if key == "value" and isinstance(body, str) else blocks
    if key != "content" and reply.canvases:
        message[CANVASES] = [canvas.to_dict() for canvas in reply.canvases]
    markup = [
        data[start:end].decode("utf-8", "surrogatepass")
        for role, start, end in removed
        if role != "content"
    ]
    hidden = [item for item in reply.segments if isinstance(item, Hidden)]
    record(message, reply, hidden, markup, _overruled(text, reply.reply_to_id, policy))


def _spans(text: str, data: bytes, removed: Removed, policy: Policy) -> Iterator[tuple[int, int]]:
    """The start and end, in characters, of all that may have been removed from the text."""
    for found in core.candidates(text, policy, policy.markdown_images, False):
        yield found.start, found.end
    indices, passed = {0: 0}, 0
    for offset in sorted({offset for _, *span in removed for offset in span}):
        gap = data[passed:offset].decode("utf-8", "surrogatepass")
        indices[offset], passed = indices[passed] + len(gap), offset
    for role, start, end in removed:
        if start < end:
            yield 0 if role == "lone_closer" else indices[start], indices[end]


def _placed_canvases(text: str, reply: Reply, policy: Policy) -> list[tuple[int, int, Canvas]]:
    """For each canvas: its index in the original text, its index in the visible text, itself."""
    written: dict[object, int] = {}
    for found in core.scan(text, policy) if reply.canvases else ():
        if found.kind is Kind.EMBED:
            written.setdefault(judge_embed(found.value or "", policy), found.start)
    placed, reached = [], 0
    for segment in reply.segments:
        if isinstance(segment, str):
            reached += len(segment)
        elif isinstance(segment, Canvas):
            placed.append((written.get(segment, 0), reached, segment))
    return placed


def _overruled(text: str, winner: str | None, policy: Policy) -> list[str]:
    """The IDs of the `[[reply_to:…]]` tags that a later such tag overruled."""
    found = core.scan(text, policy) if winner else ()
    ids = dict.fromkeys(item.value for item in found if item.kind is Kind.REPLY_TO)
    return [value for value in ids if value and value != winner]


def _sealed(blocks: list[Any], joints: Joints, policy: Policy) -> list[Any]:
    """The blocks, with bare strings wrapped as text blocks if they hold a directive's look-alike.

    A scan skips a normalized message's text blocks. It still reads parts that are bare strings,
    because some stored messages of format 1 have such parts that were never normalized.
    """
    bare = any(isinstance(block, str) for block in blocks)
    if bare and core.candidates(joints.join(blocks)[0], policy, policy.markdown_images, False):
        return [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return blocks
