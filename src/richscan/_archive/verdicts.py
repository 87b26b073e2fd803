"""The policy's part: a status for each row that the extractor could not settle."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

from richscan._archive.shapes.words import FACT
from richscan._backend import core
from richscan._canvas import Canvas
from richscan._ledger import keys_of
from richscan._options import Policy
from richscan._results import Reason

_FIELDS = ("kind", "value", "status", "reason", "origin", "role")
# So that a message with very many directives is never all in Python at once.
_ROWS_AT_ONCE = 4096


class Judge:
    """Settles one message after another. An item repeated in a message is a duplicate."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        # Only hashes, which take a third of the memory.
        self._ledger: set[int] = set()
        # What the message's text has said, so that a stored copy of it makes no second record.
        self._written: set[int] | None = None
        self._records = core.Columns()

    def settle(self, records: core.Columns, continues: bool = False) -> None:
        """If the first message `continues` the last one that was settled, they share a ledger."""
        self._records = records
        for first, stop in records.unsettled():
            if not continues:
                self._ledger.clear()
            continues = False
            self._settle_message(first, stop)
        for index, written in records.odd_times():
            from richscan._archive.times import utc

            records.set(index, "timestamp", utc(written))

    def _rows(self, first: int, stop: int) -> Iterator[tuple[Any, ...]]:
        for start in range(first, stop, _ROWS_AT_ONCE):
            yield from self._records.rows(_FIELDS, start, min(start + _ROWS_AT_ONCE, stop))

    def _settle_message(self, first: int, stop: int) -> None:
        """A reply's facts follow its text, and a tool's come before it."""
        short = self._records.rows(_FIELDS, first, stop) if stop - first < _ROWS_AT_ONCE else None
        stored = any(row[0].startswith(FACT) for row in short or self._rows(first, stop))
        self._written = set() if stored else None
        facts = None
        sources = set()
        for index, (kind, value, status, reason, origin, role) in enumerate(
            short or self._rows(first, stop), first
        ):
            if kind.startswith(FACT):
                if facts is None:
                    from richscan._archive.facts import Facts

                    facts = Facts(self._rows(index, stop), self._written or set(), role)
                self._settle_fact(index, facts.read(kind.removeprefix(FACT), value))
            elif kind == "source" and (value in sources or sources.add(value)):  # type: ignore[func-returns-value]
                # A call may name one file under several keys.
                self._records.drop(index, index + 1)
            elif status is None:
                self._settle_written(index, kind, value, reason, origin == "leftover")
            else:
                self._note(kind, value)

    def _note(self, kind: str, value: str | None) -> None:
        if self._written is not None:
            self._written.add(hash((kind, value)))

    def _settle_written(
        self, index: int, kind: str, value: str, reason: str | None, leftover: bool
    ) -> None:
        records = self._records
        if kind in ("image", "source"):
            if kind == "image":
                from richscan._policy.verdicts import image_source

                records.set(index, "value", value := image_source(value))
            records.set(index, "kind", kind := "media")
        item = Reason(reason) if reason else self._verdict(kind, value)
        if leftover:
            # Normalizing took the directives out. What reads like one now was only text then.
            if not isinstance(item, Reason):
                records.drop(index, index + 1)
                return
            records.set(index, "origin", "text")
        if self._written is not None:
            self._note(kind, value)
            self._note(kind, self._other_name(kind, value, item))
        self._enter(index, item)

    def _other_name(self, kind: str, value: str, item: Any) -> str | None:
        """What a gateway would have stored for it."""
        if item is Reason.EMBED_SURFACE:
            from richscan._policy.verdicts import judge_embed

            item = judge_embed(value, self._policy._replace(embeds=True))
        name: str | None = getattr(item, "url" if kind == "embed" else "source", value)
        return name

    def _settle_fact(self, index: int, fact: tuple[str, str | None, Any] | None) -> None:
        if fact is None:
            self._records.drop(index, index + 1)
            return
        kind, value, item = fact
        for field, text in (("kind", kind), ("value", value), ("origin", "stored")):
            self._records.set(index, field, text)
        if isinstance(item, Canvas):
            from richscan._policy.embeds import refuse_canvas

            item = refuse_canvas(item.url, self._policy) or item
        self._enter(index, item or self._verdict(kind, value or ""))

    def _verdict(self, kind: str, value: str) -> Any:
        """An attachment, a canvas or a reason. A tag has none."""
        # Most archives have only tags, and never pay for loading the URL parser.
        if kind == "media":
            return _verdicts().judge_source(value, self._policy)
        return _verdicts().judge_embed(value, self._policy) if kind == "embed" else None

    def _enter(self, index: int, item: Any) -> None:
        records, status = self._records, "accepted"
        if isinstance(item, Reason):
            status = "rejected"
            records.set(index, "reason", item.value)
        elif item is not None:
            keys = set(map(hash, keys_of(item)))
            if not keys.isdisjoint(self._ledger):
                status = "duplicate"
            else:
                self._ledger |= keys
                if isinstance(item, Canvas):
                    records.set(index, "canvas", _compact(item.to_dict()))
                elif not item.checked:
                    status = "unchecked"
        records.set(index, "status", status)


@cache
def _verdicts() -> Any:
    from richscan._policy import verdicts

    return verdicts


@cache
def _encoder() -> Any:
    from json import JSONEncoder

    return JSONEncoder(separators=(",", ":"))


def _compact(block: dict[str, Any]) -> str:
    written: str = _encoder().encode(block)
    return written
