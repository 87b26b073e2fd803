"""From a message to its records: the scanner finds the directives, and the policy judges them."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from richscan._archive.entries import LongEntry, Raw
from richscan._archive.messages import Message, PlainMessage, label, utc
from richscan._archive.results import KIND, REASON, Row
from richscan._archive.sifting import Line
from richscan._archive.usual import usual_rows
from richscan._backend import core
from richscan._canvas import Canvas
from richscan._ledger import Ledger
from richscan._options import Policy
from richscan._results import Directive, Kind, Reason
from richscan._stored import DELIVERY, MARK

# A record's status, reason and canvas.
Verdict = tuple[str, Reason | None, dict[str, Any] | None]
# What a gateway stored in place of a directive.
Fact = tuple[Kind, str | None, Canvas | None]

_ACCEPTED: Verdict = ("accepted", None, None)
_span = attrgetter("start", "end")
_JUDGED = (Kind.MEDIA, Kind.EMBED)


class Recorder:
    """Makes the rows of one message after another. An item repeated in a message is a duplicate."""

    __slots__ = ("_policy", "_kinds", "_only_rejected", "_judge", "_seen")

    def __init__(self, policy: Policy, kinds: frozenset[Kind] | None, only_rejected: bool) -> None:
        self._policy = policy
        self._kinds = kinds
        self._only_rejected = only_rejected
        self._judge: Ledger | None = None
        # What the message's text has said, so that a stored copy of it makes no second record.
        self._seen: set[tuple[Kind, str | None]] = set()

    def __call__(self, file: str, message: Message) -> list[Row]:
        text = message.text()
        from_tool = message.role != "assistant"
        images = self._policy.markdown_images and not from_tool
        directives = core.candidates(text, self._policy, images, from_tool)
        facts = _tool_facts(message.body) if from_tool else _delivery_facts(message.body)
        if not (directives or facts):
            return []
        if not (isinstance(message, PlainMessage) and message.continues):
            self._judge = None
        self._seen = set()
        about = (
            label(message.session), label(message.id), utc(message.time), message.role, message.tool
        )  # fmt: skip
        if from_tool:
            self._seen.update((d.kind, None) for d in directives if d.kind is Kind.AUDIO_AS_VOICE)
            rows = self._stored(file, message, facts, about)
            rows += self._written(file, message, text, directives, about)
        else:
            rows = self._written(file, message, text, directives, about)
            if message.body.get(MARK) is not None:
                # Normalizing took the directives out. What reads like one now was only text then.
                rows, self._seen, self._judge = [row for row in rows if row[REASON]], set(), None
            if facts:
                rows += self._stored(file, message, facts, about)
        return self._chosen(rows)

    def usual(self, file: str, line: Line, session: str | None) -> list[Row] | None:
        """The rows of a raw line, if the shortcut for the usual entry applies."""
        if self._policy.markdown_images or self._policy.trusted_tools:
            return None
        rows = usual_rows(file, line, session)
        return rows and self._chosen(rows)

    def _chosen(self, rows: list[Row]) -> list[Row]:
        if self._kinds is not None:
            rows = [row for row in rows if row[KIND] in self._kinds]
        return [row for row in rows if row[REASON]] if self._only_rejected else rows

    def _written(
        self, file: str, message: Message, text: str | Raw, directives: list[Directive], about: Row
    ) -> list[Row]:
        entry, rows = message.entry, []
        images = _image_starts(text, directives) if self._policy.markdown_images else ()
        places = message.locate(list(map(_span, directives)))
        for directive, place in zip(directives, places, strict=True):
            kind, value = directive.kind, directive.value
            line, start, end = entry.line, None, None
            if place is not None and entry.offset is not None:
                line = entry.line_at(place[0])
                if place[1] is not None:
                    start, end = entry.offset + place[0], entry.offset + place[1]
            if directive.start in images and message.role == "assistant":
                from richscan._policy.verdicts import image_source

                value = image_source(value or "")
            self._seen.add((kind, value))
            status, reason, canvas = self._verdict(kind, value) if kind in _JUDGED else _ACCEPTED
            rows.append(
                (file, line, start, end, kind, value, status, reason, "text", *about, canvas)
            )
        return rows

    def _stored(self, file: str, message: Message, facts: list[Fact], about: Row) -> list[Row]:
        entry, rows, written = message.entry, [], self._seen.copy()
        line = entry.line
        if isinstance(entry, LongEntry):
            line = entry.line_at(entry.position(message.path))
        for kind, value, stored in facts:
            if (kind, value) not in written:
                judged = kind in _JUDGED
                status, reason, canvas = self._verdict(kind, value, stored) if judged else _ACCEPTED
                rows.append(
                    (file, line, None, None, kind, value, status, reason, "stored", *about, canvas)
                )
        return rows

    def _verdict(self, kind: Kind, value: str | None, stored: Canvas | None = None) -> Verdict:
        # Most archives have only tags, and never pay for loading the URL parser.
        from richscan._policy import embeds, verdicts

        self._judge = self._judge or Ledger()
        if kind is Kind.MEDIA:
            attachment = verdicts.judge_source(value or "", self._policy)
            if isinstance(attachment, Reason):
                return "rejected", attachment, None
            self._seen.add((kind, attachment.source))
            if not self._judge.enter(attachment):
                return "duplicate", None, None
            return _ACCEPTED if attachment.checked else ("unchecked", None, None)
        if stored is None:
            canvas = embeds.judge_embed(value or "", self._policy)
        else:
            canvas = embeds.refuse_canvas(stored.url, self._policy) or stored
        if isinstance(canvas, Reason):
            if canvas is Reason.EMBED_SURFACE and stored is None:
                shown = embeds.judge_embed(value or "", self._policy._replace(embeds=True))
                self._seen.add((kind, getattr(shown, "url", None)))
            return "rejected", canvas, None
        self._seen.add((kind, canvas.url))
        if not self._judge.enter(canvas):
            return "duplicate", None, None
        return "accepted", None, canvas.to_dict()


def _image_starts(text: str | Raw, directives: list[Directive]) -> set[int]:
    """A source on a `MEDIA:` line may be written like an image, but is none."""
    starts = {
        directive.start for directive in directives if text[directive.start] in ("!", ord("!"))
    }
    return starts and starts - {directive.start for directive in core.scan(text)}


def _delivery_facts(body: dict[str, Any]) -> list[Fact]:
    facts: list[Fact] = []
    if isinstance(delivery := body.get(DELIVERY), dict):
        if delivery.get("replyToCurrent") is True:
            facts.append((Kind.REPLY_TO_CURRENT, None, None))
        if reply_to := label(delivery.get("replyToId")):
            facts.append((Kind.REPLY_TO, reply_to, None))
        facts += _media_facts(delivery)
    if isinstance(content := body.get("content"), list):
        for part in content:
            if isinstance(part, dict) and part.get("type") == "canvas":
                try:
                    canvas = Canvas.from_dict(part)
                except (ValueError, RecursionError):
                    continue  # A block in any other shape is not read back.
                facts.append((Kind.EMBED, canvas.url, canvas))
    return facts


def _tool_facts(body: dict[str, Any]) -> list[Fact]:
    details = body.get("details")
    media = details.get("media") if isinstance(details, dict) else None
    return _media_facts(media) if isinstance(media, dict) else []


def _media_facts(stored: dict[str, Any]) -> list[Fact]:
    listed = stored.get("mediaUrls")
    sources = list(listed) if isinstance(listed, list) else []
    # The single field repeats the first of the list, where a writer fills both.
    if stored.get("mediaUrl") not in sources:
        sources.insert(0, stored.get("mediaUrl"))
    facts: list[Fact] = []
    if stored.get("audioAsVoice") is True:
        facts.append((Kind.AUDIO_AS_VOICE, None, None))
    return facts + [(Kind.MEDIA, item, None) for item in sources if item and isinstance(item, str)]
