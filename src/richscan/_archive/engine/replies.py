"""A worker's part in the table of replies: `parse` for each text that is not plain."""

from json import JSONEncoder
from typing import Any

from richscan._archive.engine.facts import Facts, TakenOut, judge_fact, taken_out
from richscan._archive.engine.job import Job
from richscan._archive.engine.mirrors import traces_of
from richscan._core.backend import core
from richscan._core.program import COLUMNS
from richscan._model.reply_rows import REPLY_LISTS, UNKNOWN_TOOL
from richscan._model.results import Attachment, Hidden, Reason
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
        taken = taken_out(facts) if facts else None
        fields = _fields(text or "", facts, taken, policy, job.reasoning)
        if kind == "mirror":
            fields.pop("text", None)
        elif taken or "media" in fields:
            # Also where the gateway or `normalize` has left the reply no text.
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


def _fields(
    text: str, facts: list[Any], taken: TakenOut | None, policy: Policy, reasoning: bool
) -> dict[str, str | None]:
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
    hidden = [part for part in reply.segments if isinstance(part, Hidden)]
    markup, token, silent = reply.markup, reply.silence_token, reply.silent
    if taken:
        hidden, token = taken.hidden + hidden, taken.silence_token or token
        names = core.parse("\n".join(taken.markup), policy).markup
        markup = tuple(dict.fromkeys((*names, *(part.name for part in hidden), *markup)))
        rejected += taken.reasons
        silent = token is not None and not reply.text.strip()
    lists = {"media": media, "rejected": rejected, "markup": markup}
    lists["tool_calls"] = [call.name or UNKNOWN_TOOL for call in reply.tool_calls]
    lists["value"] = traces_of(hidden, token)
    fields = {name: _as_json(items) for name, items in lists.items() if items}
    fields["text"] = reply.text
    if silent:
        fields["silent"] = "true"
    if reasoning:
        fields["reasoning"] = "\n".join(part.text for part in hidden if part.is_reasoning)
    return fields


def _stored_verdicts(rows: list[Any], policy: Policy) -> list[Verdict]:
    facts = Facts(rows, set(), "assistant")
    read = (facts.read(kind, value) for kind, value, *_ in rows)
    return [judge_fact(fact, policy) for fact in read if fact]
