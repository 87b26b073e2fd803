"""`richscan attachments`, and the options that it stands for."""

import json

import pytest
from archive_samples import call, event, header, jsonl, result, said, write


@pytest.fixture(autouse=True)
def store(tmp_path):
    entries = [
        header(),
        call("a", "m1", media="/sent.png"),
        result("a", {}),
        call("b", "m2", media="../gone\x1b.png") | {"timestamp": "2026-03-05T08:00:00Z"},
        result("b", {"status": "error", "error": "file not found"}),
        event(
            "[[reply_to_current]] <think>\nMEDIA:/mused.png\n</think>" + "\nMEDIA:/written.png" * 2
        ),
    ]
    for name in ("1.jsonl", "1.jsonl.bak"):
        write(tmp_path / "store" / name, jsonl(entries))


def values(output):
    return [json.loads(line)["value"] for line in output.splitlines()]


def test_each_send_once(cli):
    status, output, errors = cli("attachments", "store")
    assert (status, values(output)) == (0, ["/sent.png", "../gone\x1b.png", "/written.png"])
    assert errors.startswith("3 attachments in 2 files")


def test_it_is_short_for_a_scan(cli):
    options = ["--kind", "media", "--tool-calls", "--unique", "--dialect", "auto"]
    assert cli("attachments", "store", "-q") == cli("scan", "store", "-q", *options)


@pytest.mark.parametrize("option", ["--failed", "--since=2026-03-02", "--rejected"])
def test_choosing_among_them(cli, option):
    assert values(cli("attachments", "store", option)[1]) == ["../gone\x1b.png"]


def test_the_table(cli):
    assert cli("attachments", "store", "--failed", "-f", "table")[1].splitlines() == [
        "   line  time (UTC)           outcome  source",
        "store/1.jsonl",
        "      4  2026-03-05 08:00:00  failed   ../gone\\x1b.png",
        "                                       to telegram 100, by model-a",
        "                                       refused: traversal",
        "                                       file not found",
    ]


def test_stats_by_the_new_fields(cli):
    keys = "model,channel,target,outcome,error"
    output = cli("stats", "store", "--failed", "--unique", "--by", keys, "-f", "json")[1]
    expected = ["model-a", "telegram", "100", "failed", "file not found", 1]
    assert [list(group.values()) for group in json.loads(output)[keys]] == [expected]


def test_a_time_that_is_none_is_a_usage_error(cli):
    status, _, errors = cli("scan", "store", "--until", "soon")
    assert (status, errors[:32]) == (2, "richscan: --until must be a time")


@pytest.mark.parametrize("command", ["scan", "lint"])
def test_a_shape_from_a_file(cli, tmp_path, command):
    write(tmp_path / "shape.json", b'\xef\xbb\xbf{"text": "body"}')
    write(tmp_path / "own.jsonl", jsonl([{"body": "MEDIA:../a.png"}]))
    assert "traversal" in cli(command, "own.jsonl", "--shape", "shape.json")[1]


@pytest.mark.parametrize(
    ("written", "cause"),
    [(b"{", "Expecting"), (b'{"txt": "a"}', "'txt'"), (b"[1]", "an object"), (b"{}", "'text'")],
)
def test_a_wrong_shape_file_is_named(cli, tmp_path, written, cause):
    write(tmp_path / "shape.json", written)
    status, _, errors = cli("scan", "store", "--shape", "shape.json")
    assert (status, errors.startswith("richscan: shape.json: "), cause in errors) == (2, True, True)


def test_the_summary_counts_the_voice_notes_that_are_passed_over(cli, tmp_path):
    def hermes(id, tool):
        answer = json.dumps({"media_tag": f"[[audio_as_voice]]\nMEDIA:/{id}.ogg"})
        made = said("", tool_calls=[{"id": id, "function": {"name": tool, "arguments": "{}"}}])
        return [made, said(answer, "tool", tool_call_id=id)]

    spoken = event("MEDIA:/a.ogg", "toolResult", toolName="tts", toolCallId="a")
    entries = [spoken, *hermes("b", "text_to_speech"), *hermes("c", "read"), said("MEDIA:/d.png")]
    write(tmp_path / "voice.jsonl", jsonl(entries))
    options = ["--trusted-tool", "text_to_speech", "--trusted-tool", "tts"]
    _, output, summary = cli("attachments", "voice.jsonl")
    assert len(output.splitlines()) == 1
    assert f"passed over 2 voice notes, which {' '.join(options)} lists" in summary
    _, output, summary = cli("attachments", "voice.jsonl", *options)
    assert len(output.splitlines()) == 3
    assert "voice" not in summary
