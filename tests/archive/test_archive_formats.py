"""One conversation gives the same records in every format and spelling."""

import gzip
import io
import json
import pickle
import sys
from contextlib import closing

import pytest
from archive_samples import (
    EXPECTED,
    MESSAGES,
    OPENCLAW,
    SECONDS,
    SHAPES,
    SPELLINGS,
    TEXTS,
    TIME,
    cold,
    event,
    header,
    hermes_database,
    jsonl,
    openclaw_database,
    read_back,
    said,
    scan,
    verdicts,
    write,
)

import richscan
from richscan import Policy
from richscan._archive.inputs import text as text_source
from richscan._archive.inputs.compression import zstd
from richscan._archive.inputs.streams import UTF8_BOM as BOM
from richscan._archive.tools.texts import assistant_texts

VERDICTS = [row[:4] for row in EXPECTED]
WRITTEN = [row[4] for row in EXPECTED]
TRUSTING = Policy(trusted_tools=["tts"])


def assert_exact(path, data):
    records, problems = scan(path)
    assert (verdicts(records), problems) == (VERDICTS, [])
    assert [read_back(data, record) for record in records] == WRITTEN
    assert scan(path, strict=True) == (records, [])


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_and_spellings(shape, spelling, tmp_path):
    entries, spell = SHAPES[shape], SPELLINGS[spelling]
    for name, data in {
        "a.jsonl": jsonl(entries, spell),
        "windows.jsonl": BOM + b"\r\n" + jsonl(entries, spell, "\r\n\r\n"),
        "unnamed": jsonl(entries, spell).rstrip(),
        "lines.json": jsonl(entries, spell),
        "list.json": f"[{','.join(map(spell, entries))}]".encode(),
    }.items():
        assert_exact(write(tmp_path / name, data), data)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "unnamed"])
@pytest.mark.parametrize("value", [MESSAGES, {"messages": MESSAGES}], ids=["list", "object"])
def test_indented_documents(name, value, tmp_path):
    data = BOM + json.dumps(value, indent=2).replace("\n", "\r\n").encode()
    assert_exact(write(tmp_path / name, data), data)


@pytest.mark.parametrize("wrap", [list, lambda messages: {"messages": messages}])
def test_a_document_larger_than_the_window(wrap, tmp_path):
    data = json.dumps(wrap(MESSAGES * 1000), indent=1).encode()
    records, problems = scan(write(tmp_path / "a.json", data))
    assert (verdicts(records), problems) == (VERDICTS * 1000, [])
    assert [read_back(data, record) for record in records[-7:]] == WRITTEN


@pytest.mark.parametrize("pack", [gzip.compress, zstd().compress], ids=["gzip", "zstd"])
def test_compressed_in_several_members_and_from_standard_input(pack, tmp_path, monkeypatch):
    data = jsonl(OPENCLAW)
    packed = pack(data[:700]) + pack(data[700:])
    assert_exact(write(tmp_path / "a.jsonl.deleted.2026-03-01T10-00-00.000Z.zst", packed), data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert verdicts(richscan.scan_archive("-")) == VERDICTS


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_cold_archive(spelling, tmp_path):
    data = zstd().compress(jsonl(cold(OPENCLAW, SPELLINGS[spelling]), SPELLINGS[spelling]))
    records, problems = scan(write(tmp_path / "a.jsonl.zst", data))
    assert (verdicts(records), problems) == (VERDICTS, [])
    assert {(r.byte_start, r.session, r.timestamp) for r in records} == {(None, "s1", TIME)}


@pytest.mark.parametrize("packed", [True, False], ids=["schema_23", "older"])
def test_openclaw_database_in_use_and_at_rest(packed, tmp_path):
    path = tmp_path / "odd ?#%" / "openclaw-agent.sqlite"
    path.parent.mkdir()
    with closing(openclaw_database(path, OPENCLAW, packed)):
        in_use = scan(tmp_path)
    before = path.read_bytes()
    records, problems = scan(tmp_path)
    assert (verdicts(records), problems, in_use) == (VERDICTS, [], (records, []))
    assert [(r.line, r.byte_start, r.session) for r in records[1:3]] == [
        (3, None, "s1"),
        (5, None, "s1"),
    ]
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    assert verdicts(scan(write(tmp_path / "copy.gz", gzip.compress(before)))[0]) == VERDICTS


def test_hermes_database(tmp_path):
    hermes_database(tmp_path / "state.db", [*MESSAGES, said("MEDIA:/v.ogg", "tool", name="tts")])
    records, problems = scan(tmp_path)
    assert (verdicts(records), problems) == (VERDICTS, [])
    assert (records[0].session, records[0].message_id, records[0].timestamp) == ("s1", "2", TIME)
    assert scan(tmp_path, policy=TRUSTING)[0][-1].tool == "tts"


def test_a_text_file_is_one_message(tmp_path):
    data = BOM + "\n\n".join(TEXTS).encode() + b"\n\xff\0\nMEDIA:./\xff.png"
    records, problems = scan(write(tmp_path / "a.md", data))
    assert (verdicts(records), problems) == (
        [*VERDICTS, ("media", "./\ufffd.png", "unchecked", None)],
        [],
    )
    assert [data[r.byte_start : r.byte_end].decode() for r in records[:-1]] == WRITTEN
    assert [record.line for record in records] == [1, 2, 6, 7, 7, 8, 8, 10]


def test_a_large_text_in_sections_equals_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(text_source, "_SECTION", 1)
    filler = "word " * 400 + "\n\n"
    fenced = "```\n" + filler * 200 + "MEDIA:./code.png\n\n```\n"
    section = (
        filler * 150 + "MEDIA:./a.png\n\n[[reply_to_current x\n\n" + fenced + "[[reply_to:1]]\n\n"
    )
    data = (section * 3).encode()
    records, _ = scan(write(tmp_path / "a.txt", data))
    assert [(r.byte_start, r.byte_end) for r in records] == [
        (d.start, d.end) for d in richscan.scan(data)
    ]
    assert [r.line for r in records] == [data.count(b"\n", 0, r.byte_start) + 1 for r in records]
    assert [record.status for record in records[::2]] == ["unchecked", "duplicate", "duplicate"]


@pytest.mark.parametrize("starts_in_reasoning", [False, True])
def test_a_section_never_ends_inside_an_element(tmp_path, monkeypatch, starts_in_reasoning):
    monkeypatch.setattr(text_source, "_SECTION", 1)
    filler = ("word " * 400 + "\n\n") * 300
    data = f"</think>Hi\n<tool_call>\n{filler}MEDIA:./a.png\n</tool_call>\n{filler}MEDIA:./b.png"
    dialect = richscan.Dialect.named("openclaw", starts_in_reasoning=starts_in_reasoning)
    records, _ = scan(write(tmp_path / "a.txt", data.encode()), dialect=dialect)
    assert [(r.value, r.byte_end) for r in records] == [("./b.png", len(data))]


def test_a_record_in_full(tmp_path):
    data = jsonl([header("old"), header("new"), event('[embed ref="cv_1" /]', id="a1")])
    [record], _ = scan(path := write(tmp_path / "a.jsonl", data))
    assert record.to_dict() == {
        "file": str(path), "line": 3, "byte_start": data.index(b"[embed"),
        "byte_end": data.index(b"/]") + 2, "kind": "embed", "value": 'ref="cv_1"',
        "status": "accepted", "reason": None, "origin": "text", "session": "new",
        "message_id": "a1", "timestamp": TIME, "role": "assistant", "tool": None,
        "canvas": richscan.parse('[embed ref="cv_1" /]').canvases[0].to_dict(),
        "model": None, "channel": None, "target": None, "outcome": None, "error": None,
    }  # fmt: skip
    assert {pickle.loads(pickle.dumps(record))} == {record}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((time, TIME) for time in (SECONDS, SECONDS * 1000, float(SECONDS), str(SECONDS))),
        *((time, TIME) for time in ("2026-03-01T12:00:05+02:00", "2026-03-01 10:00:05.000Z")),
        ("2026-03-01T10:00:05", TIME),
        ("2026-W09-7T10:00:05.000Z", TIME),
        *(
            (time, None)
            for time in ("2026-13-01T10:00:05.000Z", "soon", 1e300, float("nan"), True, [1])
        ),
    ],
)
def test_timestamps_are_utc(written, expected, tmp_path):
    data = jsonl([said("[[reply_to:1]]", timestamp=written)])
    assert scan(write(tmp_path / "a.jsonl", data))[0][0].timestamp == expected


@pytest.mark.parametrize(
    ("written", "expected"), [(-2, "-2"), (2.0, "2"), (2.5, None), (True, None)]
)
def test_an_id_may_be_a_whole_number(written, expected, tmp_path):
    data = jsonl([said("[[reply_to:1]]", id=written)])
    assert scan(write(tmp_path / "a.jsonl", data))[0][0].message_id == expected


def test_parts_are_one_message(tmp_path):
    split = ["```", "MEDIA:./code.png\n```", "[[reply_to:1]] [embed", 'ref="a" /]', "MEDIA:./b.png"]
    data = jsonl([said([{"type": "text", "text": text} for text in split])])
    records, _ = scan(path := write(tmp_path / "a.jsonl", data))
    assert [r.byte_start and read_back(data, r) for r in records] == [
        "[[reply_to:1]]",
        None,
        "MEDIA:./b.png",
    ]
    assert list(assistant_texts([path])) == ["\n".join(split)]


@pytest.mark.parametrize("policy", [Policy(), Policy(embeds=False)], ids=["web", "no_embeds"])
def test_a_fact_in_both_places_is_one_record(policy, tmp_path):
    text = '[[reply_to_current]]\nMEDIA:file:///a.png\n[embed ref="a" /]'
    blocks = [richscan.parse(f'[embed ref="{ref}" /]').canvases[0].to_dict() for ref in "ab"]
    delivery = {
        "replyToCurrent": True, "replyToId": "7", "audioAsVoice": True,
        "mediaUrls": ["/a.png", "http://e.com/b.png", None],
    }  # fmt: skip
    content = [{"type": "text", "text": text}, *blocks, {"type": "canvas"}]
    data = jsonl([header(), said(content, openclawDelivery=delivery), header()])
    records, _ = scan(write(tmp_path / "a.jsonl", data), policy=policy)
    assert [record.origin for record in records] == ["text"] * 3 + ["stored"] * 4
    assert [(r.kind, r.reason, r.byte_start, r.canvas) for r in records[3:]] == [
        ("reply_to", None, None, None),
        ("audio_as_voice", None, None, None),
        ("media", "not_https", None, None),
        ("embed", None, None, blocks[1])
        if policy.embeds
        else ("embed", "embed_surface", None, None),
    ]


def test_only_trusted_tools_count_and_only_for_media_and_voice(tmp_path):
    text = '[[reply_to_current]] [embed ref="a" /]\nMEDIA:/a.ogg'
    details = {"media": {"mediaUrl": "/v.ogg", "mediaUrls": ["/v.ogg"], "audioAsVoice": True}}
    entries = [header()]
    for tool in ("tts", "TTS"):
        entries += [
            event(text, "toolResult", toolName=tool, details=details),
            said(None, tool_calls=[{"id": "c", "function": {"name": tool}}]),
            said(text, "tool", tool_call_id="c"),
            said([{"type": "tool_use", "id": "u", "name": tool}]),
            said([{"type": "tool_result", "tool_use_id": "u", "content": text}], "user"),
            {"type": "function_call", "call_id": "f", "name": tool},
            {"type": "function_call_output", "call_id": "f", "output": text},
        ]
    path = write(tmp_path / "a.jsonl", jsonl(entries))
    assert scan(path) == ([], [])
    assert [(r.line, r.value, r.origin, r.tool) for r in scan(path, policy=TRUSTING)[0]] == [
        (2, None, "stored", "tts"),
        (2, "/v.ogg", "stored", "tts"),
        *((line, "/a.ogg", "text", "tts") for line in (2, 4, 6, 8)),
    ]


def test_the_policy_decides_the_status(tmp_path):
    text = "![a](https://e.com/a\\_b.png) ![b](https://10.0.0.1/b)\nMEDIA:https://e.com/a_b.png"
    path = write(tmp_path / "a.jsonl", jsonl([said(text), said(text)]))
    assert verdicts(scan(path)[0]) == [("media", "https://e.com/a_b.png", "accepted", None)] * 2
    assert verdicts(scan(path, policy=Policy(markdown_images=True))[0]) == 2 * [
        ("media", "https://e.com/a_b.png", "accepted", None),
        ("media", "https://10.0.0.1/b", "rejected", "private_host"),
        ("media", "https://e.com/a_b.png", "duplicate", None),
    ]


def test_kinds_choose_records(tmp_path):
    path = write(tmp_path / "a.jsonl", jsonl(OPENCLAW))
    assert verdicts(scan(path, kinds=["embed", richscan.Kind.REPLY_TO])[0]) == [
        VERDICTS[2],
        VERDICTS[5],
    ]
