"""Stores what was taken out of a message's text in the message's fields."""

from typing import Any

from richscan._grammar.tags import TAGS
from richscan._model.frozen import values_of
from richscan._model.passwords import without_passwords
from richscan._model.results import Hidden, Kind, Reply
from richscan._model.stored import CAPTIONS, DELIVERY, HIDDEN, MARKUP, OWN_TAGS, REJECTED, SILENCE


def record(
    message: dict[str, Any],
    reply: Reply,
    hidden: list[Hidden],
    markup: list[str],
    overruled_ids: list[str],
) -> None:
    rejected = [
        {"reason": item.reason.value, "source": without_passwords(item.source)}
        for item in reply.rejected
    ]
    rejected += _record_delivery(message, reply)
    rejected += [
        {"reason": "reply_to_conflict", "source": value}
        for value in overruled_ids
        if value != str(message[DELIVERY]["replyToId"])
    ]
    lists: dict[str, list[Any]] = {
        REJECTED: rejected,
        OWN_TAGS: [list(tag) for tag in reply.tags],
        HIDDEN: [values_of(item) for item in hidden],
        MARKUP: markup,
        CAPTIONS: [[item.source, item.caption] for item in reply.media if item.caption],
    }
    for key, items in lists.items():
        if items:
            message[key] = _field(message, key, list) + items
    if reply.silence_token is not None:
        message[SILENCE] = reply.silence_token


def _record_delivery(message: dict[str, Any], reply: Reply) -> list[dict[str, str]]:
    """Merge the reply's tags and sources into `openclawDelivery`, and return the conflicts."""
    said = {
        Kind.AUDIO_AS_VOICE: reply.audio_as_voice,
        Kind.REPLY_TO_CURRENT: reply.reply_to_current,
        Kind.REPLY_TO: reply.reply_to_id,
    }
    tags = [tag for tag in TAGS if said.get(tag.kind)]
    if not (tags or reply.media):
        return []
    facts, conflicts = dict(_field(message, DELIVERY, dict)), []
    for tag in tags:
        key, value = str(tag.fact), said[tag.kind]
        # The stored target is where the gateway really sent the reply.
        if not (tag.valued and facts.get(key)):
            facts[key] = value
        elif value != str(facts[key]):
            conflicts.append({"reason": f"{tag.name}_conflict", "source": str(value)})
    if reply.media:
        urls = _field(facts, "mediaUrls", list)
        known = {url for url in urls if isinstance(url, str)}
        facts["mediaUrls"] = urls + [
            item.source for item in reply.media if item.source not in known
        ]
    message[DELIVERY] = facts
    return conflicts


def _field(holder: dict[str, Any], name: str, kind: type) -> Any:
    value = holder.get(name)
    if value is not None and not isinstance(value, kind):
        raise ValueError(f'"{name}" must be a {kind.__name__}, not {type(value).__name__}')
    return value or kind()
