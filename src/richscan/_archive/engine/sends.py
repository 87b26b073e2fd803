"""From a send's call and its result to its records: one for each file and target."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from richscan._archive.engine.job import Batch, Event
from richscan._archive.routes import route
from richscan._archive.shapes.sending import DISPATCHER, HERMES_TOOL
from richscan._archive.shapes.words import UNSAID
from richscan._core.backend import core
from richscan._core.program import COLUMNS
from richscan._model.statuses import Origin, Outcome

# The origin of a source that the call names beside the one that is sent.
PASSED_OVER = "passed over"

Fields = dict[str, Any]


@dataclass(slots=True)
class Send:
    batch: Batch
    call: Event
    result: Event | None = None
    # What the result of a broadcast says of each target.
    by_target: list[Event] = field(default_factory=list)


def write_sends(batch: Batch, sends: list[Send]) -> None:
    records, replaced = batch.records, {}
    for send in sends:
        first, stop = send.call.records.start, send.call.records.stop
        rows = records.rows(("kind", "value", "origin"), first, stop)
        targets = [value for kind, value, _ in rows if kind == "target"]
        deliveries = list(_deliveries(send, targets))
        if len(deliveries) > 1 or targets or any(origin == PASSED_OVER for *_, origin in rows):
            replaced[first] = stop, deliveries
        else:
            for name, value in deliveries[0].items():
                records.set(first, name, value)
    if replaced:
        batch.records = core.Columns()
        batch.records.extend(_with_replacements(records, replaced))


def _deliveries(send: Send, targets: list[str]) -> Iterator[Fields]:
    call, result = send.call, send.result or send.call
    channel, own_target = call.channel, _said(call.target)
    if call.tool == HERMES_TOOL and own_target and (":" in own_target or own_target.isalpha()):
        # Its target starts with the platform, which alone means the home channel.
        channel, _, own_target = own_target.partition(":")
    if send.by_target:
        answers = [(answer, answer.target) for answer in send.by_target]
    else:
        answers = [(result, target) for target in targets]
    for answer, target in answers or [(result, _said(send.result and result.target) or own_target)]:
        said_channel = None if answer is call else _said(answer.channel)
        where = route(said_channel or channel, target)
        yield {
            "tool": "message" if call.tool == DISPATCHER else call.tool,
            "channel": where[0],
            "target": where[1],
            "outcome": result.outcome if result.outcome == Outcome.SKIPPED else answer.outcome,
            "error": answer.error,
        }


def _said(value: str | None) -> str | None:
    return None if value == UNSAID else value


def _with_replacements(
    records: core.Columns, replaced: dict[int, tuple[int, list[Fields]]]
) -> Iterator[tuple[Any, ...]]:
    """Rows share their message's fields, so each target and each outcome needs a new message."""
    index = 0
    while index < len(records):
        if index not in replaced:
            yield from records.rows(COLUMNS, index, index := index + 1)
            continue
        stop, deliveries = replaced[index]
        rows = [dict(zip(COLUMNS, row, strict=True)) for row in records.rows(COLUMNS, index, stop)]
        for number, delivery in enumerate(deliveries):
            for row in rows:
                passed_over = row["origin"] == PASSED_OVER
                made = row | delivery | {"message": (index, number, passed_over)}
                if passed_over:
                    made |= {"origin": Origin.TOOL_CALL, "outcome": Outcome.SKIPPED, "error": None}
                if row["kind"] != "target":
                    yield tuple(made.values())
        index = stop
