"""Release 0.3.0 wrote the files in the folder of that name, from its transcript.jsonl:

richscan normalize transcript.jsonl           normalized.jsonl
richscan scan --tool-calls, of both           records.jsonl
richscan replies normalized.jsonl             replies.jsonl

canvases.json holds `Canvas.to_dict()` of the embeds in `EMBEDS`. results.pickle holds what
`parse`, `lint` and `read_replies` gave, from before a reply had `tool_calls`.
"""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

import richscan

EMBEDS = '[embed ref="a b" /] [embed url="https://example.com/p" title="Sales" height="400" /]'


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(Path(__file__).with_name("0.3.0"))


def lines_of(name):
    return list(map(json.loads, Path(name).read_bytes().splitlines()))


def test_its_records_open_and_equal_todays():
    stored = [richscan.Record(**fields) for fields in lines_of("records.jsonl")]
    today = richscan.scan_archive(["transcript.jsonl", "normalized.jsonl"], tool_calls=True)
    assert list(today) == stored != []


def replies_as_it_read_them():
    """It did not read back the markup and the silence that it had stored."""
    *spoken, silent = richscan.read_replies("normalized.jsonl")
    assert (spoken[0].markup, silent.silent) == (("think",), True)
    return [replace(row, markup=()) for row in spoken]


def test_its_normalized_transcript_has_the_same_replies():
    for row, fields in zip(replies_as_it_read_them(), lines_of("replies.jsonl"), strict=True):
        assert row.to_dict().items() >= fields.items()


def test_its_normalized_messages_pass_through():
    messages = [entry["message"] for entry in lines_of("normalized.jsonl")[1:6]]
    assert list(map(richscan.normalize_message, messages)) == messages


def test_its_canvas_blocks_open_whole():
    (blocks,) = lines_of("canvases.json")
    canvases = tuple(map(richscan.Canvas.from_dict, blocks))
    assert canvases == richscan.parse(EMBEDS, richscan.Policy(external_embeds=True)).canvases
    assert [canvas.to_dict() for canvas in canvases] == blocks


def test_its_pickled_results_open():
    stored = pickle.loads(Path("results.pickle").read_bytes())
    reply = richscan.parse(stored["text"])
    assert (stored["reply"], hash(stored["reply"])) == (reply, hash(reply))
    assert [(f.reason, f.line) for f in stored["findings"]] == [("not_https", 3)]
    assert stored["rows"] == replies_as_it_read_them()
    assert (stored["with_a_call"].text, stored["with_a_call"].tool_calls) == ("Saving.", ())
    today = richscan.parse(stored["call"], stored["policy"])
    assert stored["only_a_call"].rejected == today.rejected != ()
    assert [call.name for call in today.tool_calls] == ["save"]
