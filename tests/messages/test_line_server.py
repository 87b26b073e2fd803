"""`richscan stream`, and `serve_streams` behind it."""

import io
import json
import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from richscan import parse, serve_streams
from richscan._messages.gateway import lines

IMAGE = "https://cdn.example.com/a.png"


def served(*requests, **options):
    written = [r if isinstance(r, bytes) else json.dumps(r).encode() for r in requests]
    answers = io.BytesIO()
    serve_streams(io.BytesIO(b"\n".join(written)), answers, **options)
    assert answers.getvalue().isascii()
    result = [json.loads(line) for line in answers.getvalue().splitlines()]
    assert len(result) == len(requests)
    return result


def event(name, content="", finish=None):
    choice = {"index": 0, "delta": {"content": content}, "finish_reason": finish}
    return {"id": name, "event": {"choices": [choice]}}


def test_streams_interleave_and_each_segment_has_a_type():
    text = f'Hm.</think>Olé\u2028.\n<tool_call>{{}}</tool_call>\n[embed ref="a" /]\nMEDIA:{IMAGE}'
    requests = [{"id": name, "text": piece} for piece in text for name in (1, "1")]
    *answers, whole, cut = served(*requests, {"id": 1, "end": "stop"}, {"id": "1", "end": "cut"})
    assert [answer["id"] for answer in answers] == [request["id"] for request in requests]
    types = {segment["type"] for answer in [*answers, whole] for segment in answer["segments"]}
    assert types == {"text", "attachment", "canvas", "hidden", "retraction"}
    assert not any("reply" in answer for answer in answers)
    assert whole["reply"].items() >= (parse(text).to_dict() | {"cutOff": False}).items()
    assert cut["reply"].items() >= (parse(text, partial=True).to_dict() | {"cutOff": True}).items()


def test_an_event_ends_a_stream_once_and_its_id_is_free_again():
    usage, end = {"id": 1, "event": {"choices": [], "usage": {}}}, {"id": 1, "end": "stop"}
    first, *trailing, second = served(
        event(1, "One.", "stop"), usage, event(1, "", "stop"), end, event(1, "Two.", "stop")
    )
    assert (first["reply"]["text"], second["reply"]["text"]) == ("One.", "Two.")
    assert trailing == [{"id": 1, "segments": []}] * 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"", "not JSON"),
        (b"\xff{", "not JSON"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        (b"[]", '"id"'),
        ({"id": True, "text": ""}, '"id"'),
        ({"id": "x" * 257, "text": ""}, "256"),
        ({"id": 1}, "exactly one"),
        ({"id": 1, "text": "a", "end": "stop"}, "exactly one"),
        ({"id": 1, "text": 3}, "a string"),
        ({"id": 1, "end": ["stop"]}, '"cut"'),
        ({"id": 1, "event": {"outputs": []}}, "not an event"),
        ({"id": 1, "event": {"choices": [{"index": []}]}}, "index"),
        (event(1, ["a"]), "content"),
    ],
)
def test_a_bad_line_harms_no_stream(line, words):
    _, bad, last = served({"id": 1, "text": "Hi [[reply_"}, line, event(1, "to:7]]", "stop"))
    assert words in bad["error"]
    assert (last["reply"]["text"], last["reply"]["replyToId"]) == ("Hi", "7")


def test_a_line_over_the_limit_is_skipped():
    long, after = served(b" " * (2 * lines.LONGEST_LINE + 5), event(1, "Hi.", "stop"))
    assert (long, after["reply"]["text"]) == ({"error": "the line is longer than 16 MiB"}, "Hi.")


def test_the_limit_on_open_streams():
    opened = [{"id": name, "text": "Hi."} for name in range(lines.MOST_STREAMS + 1)]
    *_, refused, ended, taken = served(*opened, {"id": 0, "end": "cut"}, opened[-1])
    assert "10,000 streams are open" in refused["error"]
    assert ("reply" in ended, taken["segments"]) == (True, [{"type": "text", "text": "Hi."}])


def test_a_character_that_javascript_cut_in_two_is_whole_again():
    halves = [b'{"id": 1, "text": "A \\ud83d"}', b'{"id": 1, "text": "\\ude00"}']
    assert served(*halves, {"id": 1, "end": "stop"})[-1]["reply"]["text"] == "A 😀"


def test_the_command_answers_each_line_at_once_under_its_flags():
    command = [sys.executable, "-m", "richscan", "stream", "--unchecked-files", "--hold", "50"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as server:

        def ask(request):
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        assert ask({"id": 1, "text": "Secret."})["segments"] == []
        reply = ask(event(1, "</think>Hi\nMEDIA:/a.png", "stop"))["reply"]
        assert (reply["text"], reply["mediaUrls"]) == ("Hi", ["/a.png"])
        ask({"id": 2, "text": "Left open"})
        _, said = server.communicate()
    assert (server.returncode, "1 stream" in said) == (0, True)


def test_a_segments_dict_reads_back_with_its_type_or_without():
    hidden, canvas, image = parse(f'<think>Hm</think>[embed ref="a" /]\nMEDIA:{IMAGE}').segments
    assert sorted(canvas.to_dict()) == ["preview", "type"]
    for segment in (hidden, image):
        adapter, fields = TypeAdapter(type(segment)), segment.to_dict()
        assert adapter.validate_python(fields) == segment
        del fields["type"]
        assert adapter.validate_python(fields) == segment
