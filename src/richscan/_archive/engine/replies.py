"""A worker's part in the table of replies: `parse` for each text that is not plain."""

from json import JSONEncoder
from typing import Any

from richscan._archive.engine.facts import Facts, judge_fact
from richscan._archive.engine.job import Job
from richscan._archive.engine.mirrors import traces_of
from richscan._core.backend import core
from richscan._core.program import COLUMNS
from richscan._model.reply_rows import REPLY_LISTS, UNKNOWN_TOOL
from richscan._model.results import Attachment, Reason
from richscan._policy.policy import Policy
from richscan._policy.verdicts import Verdict

_as_json = JSONEncoder(separators=(",", ":")).encode
_PLAIN = {"status": "accepted", "silent": "false"} | dict.fromkeys(REPLY_LISTS, "[]")


def settle_replies(records: core.Columns, job: Job) -> None:
    """A message is one row: a reply, a mirror or a prompt. A reply's stored facts follow it."""
    kinds = records.rows(("kind",), 0, len(records))
    for first, stop in records.unsettled():
        if kinds[first] == ("prompt",):
            continue
        rows = records.rows(("kind", "value", "text", "store"), first, stop)
        kind, _, text, store = rows[0]
        facts, policy = rows[text is not None :], job.policy_for(store)
        fields = _fields(text or "", facts, policy, job.reasoning)
        if kind == "mirror":
            fields.pop("text", None)
        elif "media" in fields:
            # Also where the gateway has moved all that the reply said out of its text.
            fields["kind"] = "reply"
        for field, value in fields.items():
            records.set(first, field, value)
        records.drop(first + 1, stop)
    for field, value in _PLAIN.items():
        records.fill(field, value)
    if job.reasoning:
        records.fill("reasoning", "")


def add_text_reply(records: core.Columns, file: str, line: int, utf8: bytes) -> None:
    """A text file is one reply."""
    text = utf8.decode("utf-8-sig", "replace")
    row = {"message": 0, "dropped": 0, "kind": "reply", "file": file, "line": line, "text": text}
    if text.strip():
        records.extend([tuple(map(row.get, COLUMNS))])


def _fields(text: str, facts: list[Any], policy: Policy, reasoning: bool) -> dict[str, str | None]:
    """Those that differ from a plain reply's. For the mirrors, `value` has what was hidden."""
    reply = core.parse(text, policy)
    fields: dict[str, str | None] = {}
    if reply.text == text and not (facts or reply.rejected):
        return fields
    media = [item.source for item in reply.media]
    rejected = [item.reason for item in reply.rejected]
    for verdict in _stored_verdicts(facts, policy) if facts else ():
        if isinstance(verdict, Reason):
            rejected += [verdict] * (verdict not in rejected)
        elif isinstance(verdict, Attachment) and verdict.source not in media:
            media.append(verdict.source)
    lists = {"media": media, "rejected": rejected, "markup": reply.markup}
    lists["tool_calls"] = [call.name or UNKNOWN_TOOL for call in reply.tool_calls]
    lists["value"] = traces_of(reply)
    fields = {name: _as_json(items) for name, items in lists.items() if items}
    fields["text"] = reply.text
    if reply.silent:
        fields["silent"] = "true"
    if reasoning:
        fields["reasoning"] = reply.reasoning
    return fields


def _stored_verdicts(rows: list[Any], policy: Policy) -> list[Verdict]:
    facts = Facts(rows, set(), "assistant")
    read = (facts.read(kind, value) for kind, value, *_ in rows)
    return [judge_fact(fact, policy) for fact in read if fact]
