"""The policy's part: a status for each row that the extractor could not settle."""

from collections.abc import Iterator
from dataclasses import replace
from json import dumps, loads
from typing import Any

from richscan._archive.engine.facts import Fact, Facts, judge_fact
from richscan._archive.engine.job import rows_of
from richscan._archive.engine.sends import PASSED_OVER
from richscan._archive.engine.times import utc
from richscan._archive.shapes.words import FACT
from richscan._core.backend import core
from richscan._core.ledger import keys_of
from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Kind, Reason
from richscan._model.statuses import Origin, Status
from richscan._policy.policy import Policy
from richscan._policy.verdicts import EMBED, IMAGE, PICTURE, SOURCE, Verdict, image_source, judge

_FORMS = {"media": SOURCE, "image": IMAGE, "picture": PICTURE, "embed": EMBED}
# The kinds of a call's arguments. An inline file has only a name, which is no path to check.
_OWN_INLINE = ("inline", "unnamed inline")
_INLINE = (*_OWN_INLINE, "attached inline")
_ARGUMENTS = ("source", "rival", *_INLINE)
_FIELDS = ("kind", "value", "status", "reason", "origin", "role")
_LONE_FIELDS = ("kind", "value", "reason", "origin")
_LONE_ROWS_AT_ONCE = 64
# An `int` of up to 60 bits takes 32 bytes, and a longer one 48.
_SHORT_HASH = (1 << 60) - 1
# Looked up once, since nearly every source gets one of them.
_ACCEPTED, _UNCHECKED = Status.ACCEPTED.value, Status.UNCHECKED.value


class Judge:
    """Settles one message after another. An item repeated in a message is a duplicate."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        # Only hashes, which take a third of the memory.
        self._ledger: set[int] = set()
        # What the message's text has said, so that a stored copy of it makes no second record.
        self._written: set[int] | None = None
        self._records = core.Columns()

    def settle(self, records: core.Columns) -> None:
        self._records = records
        rows, base = list[tuple[Any, ...]](), 0
        for first, stop in records.unsettled():
            if stop - first == 1:
                # The usual case, in which nothing can be a duplicate.
                if first - base >= len(rows):
                    base, end = first, min(first + _LONE_ROWS_AT_ONCE, len(records))
                    rows = records.rows(_LONE_FIELDS, base, end)
                kind, value, reason, origin = rows[first - base]
                if kind in ("media", "embed") and not reason and origin != "leftover":
                    self._give(first, _FORMS[kind].judge(value, self._policy, None, ""))
                    continue
            self._ledger.clear()
            self._settle_message(first, stop)
        for index, written in records.odd_times():
            records.set(index, "timestamp", utc(written))

    def settle_section(self, records: core.Columns, continues: bool) -> None:
        """A long text comes in sections, which share a ledger."""
        self._records = records
        if not continues:
            self._ledger.clear()
        for first, stop in records.unsettled():
            self._settle_message(first, stop)

    def _rows(self, first: int, stop: int) -> Iterator[tuple[Any, ...]]:
        return rows_of(self._records, _FIELDS, first, stop)

    def _settle_message(self, first: int, stop: int) -> None:
        """A reply's facts follow its text, and a tool's come before it."""
        has_facts = any(row[0].startswith(FACT) for row in self._rows(first, stop))
        self._written = set() if has_facts else None
        facts, named, has_rival = None, set[str](), False
        for index, row in enumerate(self._rows(first, stop), first):
            kind, value, status, reason, origin, role = row
            if kind.startswith(FACT):
                facts = facts or Facts(self._rows(index, stop), self._written or set(), role)
                self._settle_fact(index, facts.read(kind, value))
            elif status is not None:
                self._note(kind, value)
            elif kind == "target":
                self._records.set(index, "value", str(loads(value)))
            elif kind not in _ARGUMENTS:
                self._settle_written(index, kind, value, bool(reason), origin == "leftover")
            elif value in named or (has_rival and kind in _OWN_INLINE):
                # A call may name one file under several keys.
                self._records.drop(index, index + 1)
            else:
                named.add(value)
                self._settle_argument(index, kind, value, has_rival)
            has_rival |= kind == "rival"

    def _settle_argument(self, index: int, kind: str, value: str, has_rival: bool) -> None:
        records = self._records
        records.set(index, "kind", Kind.MEDIA)
        if kind == "unnamed inline":
            records.set(index, "value", "buffer")
        elif kind == "rival" and has_rival:
            records.set(index, "origin", PASSED_OVER)
        if kind in _INLINE:
            records.set(index, "status", Status.UNCHECKED)
        else:
            self._settle_written(index, "media", value, False, False)

    def _note(self, kind: str, value: str | None) -> None:
        if self._written is not None:
            self._written.add(hash((kind, value)))

    def _settle_written(
        self, index: int, kind: str, value: str, in_reasoning: bool, leftover: bool
    ) -> None:
        records, form = self._records, _FORMS.get(kind)
        verdict = judge(form, value, self._policy, None, "", in_reasoning) if form else None
        # Normalizing took the directives out. What reads like one now was only text then.
        if (form and verdict is None) or (leftover and not isinstance(verdict, Reason)):
            records.drop(index, index + 1)
            return
        if leftover:
            records.set(index, "origin", Origin.TEXT)
        if in_reasoning:
            records.set(index, "reason", None)
        if form in (IMAGE, PICTURE):
            records.set(index, "value", value := image_source(value))
            records.set(index, "kind", kind := Kind.MEDIA)
        if self._written is not None:
            self._note(kind, value)
            self._note(kind, self._stored_name(kind, value, verdict))
        self._enter(index, verdict)

    def _stored_name(self, kind: str, value: str, verdict: Verdict) -> str | None:
        """What a gateway would have stored for it."""
        if verdict is Reason.EMBED_SURFACE:
            verdict = EMBED.judge(value, replace(self._policy, embeds=True), None, "")
        return getattr(verdict, "url" if kind == "embed" else "source", value)

    def _settle_fact(self, index: int, fact: Fact | None) -> None:
        if fact is None:
            self._records.drop(index, index + 1)
            return
        for field, text in (("kind", fact[0]), ("value", fact[1]), ("origin", Origin.STORED)):
            self._records.set(index, field, text)
        self._enter(index, judge_fact(fact, self._policy))

    def _enter(self, index: int, verdict: Verdict) -> None:
        if isinstance(verdict, Attachment | Canvas):
            keys = {hash(key) & _SHORT_HASH for key in keys_of(verdict)}
            if not keys.isdisjoint(self._ledger):
                self._records.set(index, "status", Status.DUPLICATE)
                return
            self._ledger |= keys
        self._give(index, verdict)

    def _give(self, index: int, verdict: Verdict) -> None:
        """A tag has no verdict."""
        status = _ACCEPTED
        if type(verdict) is Attachment:
            status = status if verdict.checked else _UNCHECKED
        elif type(verdict) is Canvas:
            self._records.set(index, "canvas", _canvas_json(verdict))
        elif isinstance(verdict, Reason):
            status = Status.REJECTED
            self._records.set(index, "reason", verdict)
        self._records.set(index, "status", status)


def _canvas_json(canvas: Canvas) -> str:
    """Its block, compact and in ASCII. Spelling out the usual one takes a fifth of the time."""
    view_id, title, height = canvas.view_id, canvas.title, canvas.preferred_height
    texts = f"{view_id}{canvas.url}{title}"
    plain = texts.isascii() and texts.isprintable() and '"' not in texts and "\\" not in texts
    if not (plain and view_id and height and canvas._stored is None):
        return dumps(canvas.to_dict(), separators=(",", ":"))
    titled = "" if title is None else f',"title":"{title}"'
    return (
        '{"type":"canvas","preview":{"kind":"canvas","surface":"assistant_message","render":"url",'
        f'"viewId":"{view_id}","url":"{canvas.url}"{titled},"preferredHeight":{height}}}}}'
    )
