"""Reads back stored facts: the fields in which a gateway keeps a directive's meaning.

OpenClaw, for example, takes `MEDIA:a.png` out of the text and lists it in `mediaUrls`.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from richscan._archive.shapes.words import FACT
from richscan._grammar.tags import TAGS
from richscan._model.canvas import Canvas
from richscan._model.results import Hidden, Reason
from richscan._model.stored import HIDDEN, MARK, MARKUP, SILENCE
from richscan._policy.embeds import refuse_canvas
from richscan._policy.policy import Policy
from richscan._policy.verdicts import EMBED, SOURCE, Verdict

# A record's kind and value, and its canvas or its reason if that was stored too.
Fact = tuple[str, str | None, Canvas | Reason | None]

# No gateway writes a longer one, and decoding takes many times the room.
_LONGEST = 1 << 20
_TAGS = {tag.name: tag for tag in TAGS}
_SOURCE_KEYS = ("path", "url", "mediaUrl", "filePath", "fileUrl", "media")


class Facts:
    """The facts of one message. `written` has a hash of each (kind, value) in its text."""

    def __init__(self, rows: Iterable[tuple[Any, ...]], written: set[int], role: str) -> None:
        self._written = written.copy()
        # Some writers fill both `mediaUrl` and the list `mediaUrls`. For the source of each such
        # single field, this says whether it has a record already.
        self._singles: dict[object, bool] = {}
        for kind, value, *_ in rows:
            if kind == f"{FACT}one source":
                self._singles.setdefault(_source(_decode(value)), False)
            elif kind == f"{FACT}source" and self._singles:
                if (source := _source(_decode(value))) in self._singles:
                    self._singles[source] = True
            elif role != "assistant" and kind in _TAGS:
                self._written.add(hash((kind, value)))

    def read(self, kind: str, written: str) -> Fact | None:
        fact = self._fact(kind.removeprefix(FACT), _decode(written))
        return None if fact is None or hash(fact[:2]) in self._written else fact

    def _fact(self, name: str, stored: Any) -> Fact | None:
        if tag := _TAGS.get(name):
            if tag.valued:
                return (tag.kind.value, value, None) if (value := _label(stored)) else None
            return (tag.kind.value, None, None) if stored is True else None
        if name in ("source", "one source"):
            source = _source(stored)
            if not source or (name == "one source" and self._singles[source]):
                return None
            if source in self._singles:
                self._singles[source] = True
            return "media", source, None
        read = {"canvas": _canvas, "own tag": _own_tag, "rejected": _rejected}.get(name)
        return read(stored) if read else None


class TakenOut(NamedTuple):
    """What `normalize` took out of a message's text, beside its directives."""

    hidden: list[Hidden]
    markup: list[str]
    silence_token: str | None
    # The rejections that have no source, and so no record.
    reasons: list[Reason]


def taken_out(rows: Iterable[tuple[Any, ...]]) -> TakenOut | None:
    """`None` if the message was not normalized, or nothing was stored with it."""
    stored = [(kind.removeprefix(FACT), written) for kind, written, *_ in rows]
    if len(stored) < 2 or MARK not in dict(stored):
        return None
    hidden, markup, token, reasons = [], [], None, []
    for name, written in stored:
        match _decode(written):
            case {"name": str(tag), "text": str(text)} as part if name == HIDDEN:
                hidden.append(Hidden(tag, text, part.get("is_reasoning") is True))
            case str(text) if name == MARKUP:
                markup.append(text)
            case str(text) if name == SILENCE:
                token = text
            case {"reason": Reason.LEAKED_CALL | Reason.NO_ANSWER as reason}:
                reasons.append(Reason(reason))
    return TakenOut(hidden, markup, token, reasons)


def judge_fact(fact: Fact, policy: Policy) -> Verdict:
    kind, value, stored = fact
    if isinstance(stored, Canvas):
        return refuse_canvas(stored.url, policy) or stored
    form = {"media": SOURCE, "embed": EMBED}.get(kind)
    return stored or (form.judge(value or "", policy, None, "") if form else None)


def _decode(written: str) -> Any:
    if written[0] == '"' and "\\" not in written:
        return written[1:-1]
    try:
        return json.loads(written) if len(written) <= _LONGEST else None
    except (ValueError, RecursionError):
        return None


def _label(value: object) -> str | None:
    """An ID as text. Some stores number theirs."""
    return value if isinstance(value, str) else str(value) if type(value) is int else None


def _source(stored: object) -> str | None:
    values = map(stored.get, _SOURCE_KEYS) if isinstance(stored, dict) else [stored]
    return next((value for value in values if value and isinstance(value, str)), None)


def _canvas(block: Any) -> Fact | None:
    try:
        canvas = Canvas.from_dict(block)
    except (TypeError, ValueError, RecursionError):
        return None  # A block in any other shape is not read back.
    return "embed", canvas.url, canvas


def _own_tag(stored: object) -> Fact | None:
    match stored:
        case [str(name), None]:
            return "tag", name, None
        case [str(name), str(value)]:
            return "tag", f"{name}:{value}", None
    return None


def _rejected(stored: object) -> Fact | None:
    """A stored rejection is judged anew, except `in_reasoning`: the reasoning is gone."""
    match stored:
        case {"reason": "reply_to_conflict", "source": str(source)}:
            return "reply_to", source, None
        case {"reason": "in_reasoning", "source": str(source)}:
            is_embed = "=" in source.partition("/")[0]
            return "embed" if is_embed else "media", source, Reason.IN_REASONING
        case {"reason": str(reason), "source": str(source)} if source:
            return "embed" if reason.startswith("embed_") else "media", source, None
    return None
