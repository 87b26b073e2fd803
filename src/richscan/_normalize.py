"""A stored assistant message, with its directives moved out of the text."""

from __future__ import annotations

from typing import Any

from richscan._canvas import Canvas
from richscan._options import DEFAULT_POLICY, Policy, require_policy
from richscan._results import Reply, Segment
from richscan._stored import DELIVERY, MARK, REJECTED, TEXT_PARTS, VERSION
from richscan._stream import Stream


def normalize_message(message: dict[str, Any], policy: Policy = DEFAULT_POLICY) -> dict[str, Any]:
    """A new message with `text` and `canvas` blocks, and its delivery facts in `openclawDelivery`.

    What was refused is listed in `richscanRejected`. Other roles and marked messages come back
    equal. Values that did not change are shared with `message`, which is left as it was.
    """
    require_policy(policy)
    if not isinstance(message, dict):
        raise TypeError(f"a message is a dict, not {type(message).__name__}")
    result = dict(message)
    if message.get("role") != "assistant" or message.get(MARK) is not None:
        return result
    content = message.get("content")
    if content is not None:
        if isinstance(content, str):
            content = [{"type": "text", "text": content}] if content else []
        if not isinstance(content, list):
            raise ValueError(f'"content" must be a string or a list, not {type(content).__name__}')
        result["content"], reply = _read_parts(content, policy)
        _record(result, reply)
    result[MARK] = VERSION
    return result


def _is_text(part: Any) -> bool:
    return (
        isinstance(part, dict)
        and part.get("type") in TEXT_PARTS
        and isinstance(part.get("text"), str)
    )


def _read_parts(parts: list[Any], policy: Policy) -> tuple[list[Any], Reply]:
    """A stream reads the parts as one message, and still tells which text came from which."""
    stream = Stream(policy)
    remaining = sum(map(_is_text, parts))
    content = _Content(parts)
    for part in parts:
        if not _is_text(part):
            content.blocks.append(part)
            continue
        remaining -= 1
        if remaining:
            content.add(part, stream.feed(part["text"] + "\n"))
        else:
            content.add(part, stream.feed(part["text"]) + stream.close())
    reply = stream.reply
    changed = reply.media or reply.canvases or reply.rejected or _tags(reply)
    return content.blocks if changed else list(parts), reply


class _Content:
    """The new blocks. Their texts, joined by line breaks, are the message's visible text."""

    def __init__(self, parts: list[Any]) -> None:
        self.blocks: list[Any] = []
        self._stored = {
            _canvas(part) for part in parts if isinstance(part, dict) and "preview" in part
        }
        self._last_text: dict[str, Any] | None = None
        # How many line breaks the part before ended in. A stream gives them out late.
        self._late_breaks = 0

    def add(self, part: dict[str, Any], segments: list[Segment]) -> None:
        fields: dict[str, Any] | None = part
        for run in _runs(segments, self._stored):
            if isinstance(run, Canvas):
                self.blocks.append(run.to_dict())
                self._late_breaks = 0
                continue
            follows_canvas = bool(self.blocks) and _canvas(self.blocks[-1]) is not None
            if text := self._give_back_joint(run, follows_canvas):
                self._last_text = (fields or {"type": part["type"]}) | {"text": text}
                self.blocks.append(self._last_text)
                fields = None
        if fields and fields.keys() - {"type", "text"}:
            self.blocks.append(fields | {"text": ""})  # It has more to keep, such as a signature.
        self._late_breaks = part["text"][len(part["text"].rstrip()) :].count("\n")

    def _give_back_joint(self, text: str, follows_canvas: bool) -> str:
        """Drop the line break between two blocks; what precedes it is the earlier block's."""
        breaks = text[: len(text) - len(text.lstrip())].count("\n")
        if self._last_text is None or (follows_canvas and not breaks):
            return text
        *earlier, own = text.split("\n", max(min(self._late_breaks + 1, breaks), 1))
        if not earlier or not own.strip():
            self._last_text["text"] += text
            return ""
        self._last_text["text"] += "\n".join(earlier)
        return own


def _runs(segments: list[Segment], stored: set[Canvas | None]) -> list[str | Canvas]:
    """The canvases that are not stored yet, and the whole texts between them."""
    runs: list[str | Canvas] = []
    pieces: list[str] = []
    for segment in segments:
        if isinstance(segment, str):
            pieces.append(segment)
        elif isinstance(segment, Canvas) and segment not in stored:
            runs += ("".join(pieces), segment)
            pieces.clear()
    return [run for run in (*runs, "".join(pieces)) if run]


def _canvas(block: Any) -> Canvas | None:
    try:
        return Canvas.from_dict(block)
    except (TypeError, ValueError):
        return None


def _tags(reply: Reply) -> dict[str, Any]:
    facts = {
        "replyToCurrent": reply.reply_to_current,
        "replyToId": reply.reply_to_id,
        "audioAsVoice": reply.audio_as_voice,
    }
    return {name: value for name, value in facts.items() if value}


def _record(message: dict[str, Any], reply: Reply) -> None:
    rejected = [{"reason": item.reason.value, "source": item.source} for item in reply.rejected]
    facts = _tags(reply)
    if facts or reply.media:
        stored = _field(message, DELIVERY, dict)
        if reply.media:
            urls = _field(stored, "mediaUrls", list)
            known = {url for url in urls if isinstance(url, str)}
            sources = (item.source for item in reply.media)
            facts["mediaUrls"] = urls + [source for source in sources if source not in known]
        # The stored target is where the gateway really sent the reply.
        written = facts.pop("replyToId", None) if stored.get("replyToId") else None
        if written and written != str(stored["replyToId"]):
            rejected.append({"reason": "reply_to_conflict", "source": written})
        message[DELIVERY] = stored | facts
    if rejected:
        message[REJECTED] = _field(message, REJECTED, list) + rejected


def _field(holder: dict[str, Any], name: str, kind: type) -> Any:
    value = holder.get(name)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f'"{name}" must be a {kind.__name__}, not {type(value).__name__}')
    return value or kind()
