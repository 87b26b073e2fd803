"""The protocol's and the dialects' examples. Their expected values are model-labelled."""

import json
from pathlib import Path

import pytest
from invariants import OPEN, check_stream_equals_parse

from richscan import Policy
from richscan._core import twin

DATA = Path(__file__).parents[1] / "data"


def cases(*names):
    lines = [line for name in names for line in (DATA / name).read_bytes().splitlines()]
    return pytest.mark.parametrize(
        "case", [json.loads(line) for line in lines], ids=lambda case: ascii(case["id"])[1:-1]
    )


def squeezed(text):
    return " ".join(text.split())


@cases("markup.jsonl", "answers.jsonl")
def test_markup_case(core, case):
    text = case["input"]
    policy = Policy(dialect=case.get("dialect", "auto"), **case.get("policy", {}))
    for data in (text, text.encode()):
        reply = core.parse(data, policy)
        if (visible := case.get("text", text)) is not None:
            assert squeezed(reply.text) == squeezed(visible)
        assert [item.source for item in reply.media] == case.get("media", [])
        assert reply.silent is case.get("silent", False)
        assert squeezed(case.get("reasoning", "")) in squeezed(reply.reasoning)
        check_stream_equals_parse(core, [data[i : i + 1] for i in range(len(data))], policy)
    # The fallback would need a minute for every cut of the one long case.
    step = 61 if len(text) > 2000 and core is twin else 1
    for cut in range(0, len(text) + 1, step):
        check_stream_equals_parse(core, [text[:cut], text[cut:]], policy)


@cases("calls.jsonl")
def test_call_case(core, case):
    text, tools = case["input"], json.loads((DATA / "calls.tools.json").read_bytes())
    for data in (text, text.encode()):
        reply = core.parse(data, tools=tools)
        assert squeezed(reply.text) == squeezed(case["text"])
        assert [[call.name, call.arguments] for call in reply.tool_calls] == case["calls"]
        assert all(call.text in text for call in reply.tool_calls)
        reasons = ["leaked_call" if case["text"] else "no_answer"] * bool(case["calls"])
        assert [item.reason for item in reply.rejected] == reasons
        units = [data[i : i + 1] for i in range(len(data))]
        check_stream_equals_parse(core, units, Policy(), forgetful=True, tools=tools)
    for cut in range(len(text) + 1):
        check_stream_equals_parse(core, [text[:cut], text[cut:]], Policy(), tools=tools)


@cases("protocol.jsonl", "dialects.jsonl")
def test_case(core, case):
    text = case["input"]
    policy = Policy(dialect=case.get("dialect", "protocol"), **OPEN | case.get("policy", {}))
    forms = [text] if "\ud83d" in text else [text, text.encode()]
    for data in forms:
        reply = core.parse(data, policy)
        assert reply.text == case.get("text", text)
        assert [item.source for item in reply.media] == case.get("media", [])
        assert reply.audio_as_voice is case.get("voice", False)
        assert reply.reply_to_current is case.get("current", False)
        assert reply.reply_to_id == case.get("reply_to")
        assert [item.to_dict()["preview"] for item in reply.canvases] == case.get("canvases", [])
        reasons = [item.reason for item in reply.rejected if item.reason != "leaked_call"]
        assert reasons == case.get("rejected", [])
        assert len(reply.duplicates) == case.get("duplicates", 0)
        assert reply.silent is case.get("silent", False)
        assert [list(tag) for tag in reply.tags] == case.get("tags", [])
        assert " ".join(reply.reasoning.split()) == case.get("reasoning", "")
        for cut in range(len(data) + 1 if "dialect" in case else 0):
            check_stream_equals_parse(core, [data[:cut], data[cut:]], policy)
        check_stream_equals_parse(core, [data[i : i + 1] for i in range(len(data))], policy)
