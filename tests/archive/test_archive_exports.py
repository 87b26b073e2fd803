"""Chat products' exports, and the finer points of the APIs' shapes."""

import json

import pytest
from archive_samples import LOOK_ALIKE, SECONDS, SPELLINGS, TIME, jsonl, said, scan, write

import richscan
from richscan import Shape

TEXT = "Here.\nMEDIA:/a.png"


def node(role, text, recipient="all"):
    message = {"id": "m", "author": {"role": role}, "create_time": SECONDS + 0.0}
    message |= {"content": {"parts": [{"asset_pointer": "x"}, text]}, "recipient": recipient}
    return {"message": message | {"metadata": {"model_slug": "model-a"}}, "children": []}


def claude(sender, **body):
    return {"uuid": "m", "sender": sender, "created_at": TIME, **body}


MAPPING = {
    'a "root": }': {"message": None},
    "message": node("user", LOOK_ALIKE),
    "b": node("assistant", LOOK_ALIKE, "python"),
    "c": node("assistant", TEXT),
}
ANSWER = said(TEXT, id="m", timestamp=SECONDS, model="model-a")
THOUGHT = {"type": "thinking", "thinking": LOOK_ALIKE}
GEMINI_CLI = [
    {"id": "u", "timestamp": TIME, "type": "user", "content": LOOK_ALIKE},
    {"id": "m", "timestamp": TIME, "type": "gemini", "content": TEXT, "model": "model-a"},
]
EXPORTS = {
    "chatgpt": {"id": "s", "mapping": MAPPING},
    "claude": {
        "uuid": "s",
        "model": "model-a",
        "chat_messages": [
            claude("human", text=LOOK_ALIKE),
            claude("assistant", text=LOOK_ALIKE, content=[THOUGHT, {"type": "text", "text": TEXT}]),
        ],
    },
    "older_claude": {
        "uuid": "s",
        "model": "model-a",
        "chat_messages": [claude("assistant", text=TEXT, content=[])],
    },
    "open_webui": {
        "id": "s",
        "chat": {
            "history": {"messages": {"u": said(LOOK_ALIKE, "user"), "m": ANSWER}},
            "messages": [ANSWER],
        },
    },
    "gemini_cli": {"sessionId": "s", "projectHash": "p", "messages": GEMINI_CLI},
}


@pytest.mark.parametrize("spelling", ["compact", "sorted", "all_escaped"])
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export(name, spelling, tmp_path):
    path = write(tmp_path / "a.json", f"[{SPELLINGS[spelling](EXPORTS[name])}]".encode())
    [record], problems = scan(path)
    [row] = richscan.read_replies(path)
    assert (record.value, row.text, row.media, problems) == ("/a.png", "Here.", ("/a.png",), [])
    for each in (record, row):
        about = (each.session, each.message_id, each.timestamp, each.model)
        assert about == ("s", "m", TIME, "model-a")


@pytest.fixture
def found(tmp_path):
    """The entries follow a known one, so that only the filter decides whether they are read."""

    def read(*entries, **options):
        path = write(tmp_path / "a.jsonl", jsonl([said("Hi."), *entries, said("Bye.")]))
        records, problems = scan(path, **options)
        return [record.value for record in records] + [reason for _, reason in problems]

    return read


def test_gemini_cli_s_lines(found):
    assert found({"sessionId": "s", "projectHash": "p"}, *GEMINI_CLI, {"$set": {}}) == ["/a.png"]


def test_a_shape_walks_an_object_s_values(found):
    shape = Shape(messages="turns", role="by", text="body")
    turns = {"x": {"by": "user", "body": LOOK_ALIKE}, "body": {"by": "assistant", "body": TEXT}}
    assert found({"turns": turns}, {"turns": {}}, shapes=[shape]) == ["/a.png"]


def test_gemini_joins_parts_with_nothing(found):
    parts = [{"text": "MED"}, {"text": LOOK_ALIKE, "thought": True}, {"text": "IA:/a.png"}]
    assert found({"role": "model", "parts": parts[::2]}) == ["/a.png"]
    assert found({"role": "model", "parts": parts}) == ["/a.png"]


def test_a_streamed_call_on_bedrock(found):
    def block(kind, *texts):
        start = {"type": "content_block_start", "content_block": {"type": kind}}
        key = "text" if kind == "text" else "partial_json"
        return [start, *({"type": "content_block_delta", "delta": {key: t}} for t in texts)]

    events = [
        *block("text", "ME", "DIA:/a"),
        *block("text", ".png"),
        *block("tool_use", LOOK_ALIKE),
        *block("text", "Found it."),
    ]
    assert found({"output": {"outputBodyJson": events}}) == ["/a.png"]
    converse = [{"contentBlockDelta": {"delta": {"text": text}}} for text in ("ME", "DIA:/b.png")]
    assert found({"output": {"outputBodyJson": converse}}) == ["/b.png"]


def test_a_body_that_is_elsewhere_is_reported(found):
    assert found({"output": {"outputBodyS3Path": "s3://logs/a.json.gz"}}) == ["not_read"]


def test_converse_s_cited_text_runs_on(found):
    cited = {"citationsContent": {"content": [{"text": "MEDIA:/a.png"}]}}
    assert found(said([cited])) == ["/a.png"]
    assert found(said([{"text": "It says "}, cited, {"text": " there."}])) == []


@pytest.mark.parametrize("content", [str, lambda text: [{"type": "output_text", "text": text}]])
def test_tags_in_a_message_of_commentary_do_not_count(content, found):
    assert found(said(content("[[reply_to:1]]"), phase="commentary")) == []
    assert found(said(content("[[reply_to:1]]"), phase="final_answer")) == ["1"]


@pytest.mark.parametrize(
    "kind",
    [
        *("api-request", "api-request-shape", "api-request-route", "api-request-blob"),
        *("atis-latch", "cost-state", "mode", "result"),
    ],
)
def test_claude_code_s_bookkeeping_is_no_reply(kind, found):
    assert found({"type": kind, "result": TEXT}, {"type": kind, "message": said(TEXT)}) == []


@pytest.mark.parametrize("header", [{"role": "session_meta"}, {"_type": "metadata"}])
def test_a_program_s_own_header_raises_no_warning(header, found):
    assert found(header | {"tools": [LOOK_ALIKE]}) == []


def test_an_unknown_shape_names_the_way_out(tmp_path):
    path = write(tmp_path / "a.jsonl", json.dumps({"novel": TEXT}).encode())
    with pytest.raises(richscan.ArchiveError, match="--shape") as raised:
        list(richscan.scan_archive(path))
    assert raised.value.problems[0].reason is richscan.ProblemReason.UNKNOWN_SHAPE


@pytest.mark.parametrize(("speaker", "warns"), [("Bot", True), ("Observation", False)])
def test_an_unknown_speaker_in_sharegpt_is_reported(speaker, warns, tmp_path):
    turns = [{"from": "human", "value": "Hi"}, {"from": speaker, "value": "MEDIA:/a.png"}]
    records, problems = scan(write(tmp_path / "a.jsonl", jsonl([{"conversations": turns}])))
    assert (records, problems) == ([], [(1, "unknown_entries")] * warns)
