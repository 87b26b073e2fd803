"""Sends as the real programs store them: each once, with its true outcome and route."""

import json

import pytest
from archive_samples import SECONDS, SPELLINGS, event, header, jsonl, said, scan, write

import richscan
from richscan._archive.engine import tasks
from richscan._archive.routes import route

ROUTE = {"channel": "telegram", "target": "111"}
SENT = {"ok": True, "messageId": "9", "chatId": "111"}


def call(name="message", id="c", **arguments):
    part = {"type": "toolCall", "id": id, "name": name, "arguments": ROUTE | arguments}
    return event("", id=f"call {id}", content=[part], model="m")


def dispatched(**arguments):
    inner = {"id": "message", "args": ROUTE | arguments}
    part = {"type": "toolCall", "id": "c", "name": "tool_call", "arguments": inner}
    return event("", content=[part], model="m")


def nested(input, details, failed=False, tool="message"):
    result = {"content": [], "details": details}
    stored = {"parentToolCallId": "c", "toolName": tool, "input": input, "result": result}
    kind = "openclaw.nested-tool.v1"
    return event("", "custom", customType=kind, details=stored | {"isError": failed})


def result(details, tool="message", **fields):
    return event("", "toolResult", toolCallId="c", toolName=tool, details=details, **fields)


def function_call(name, id="call_1", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return said(None, tool_calls=[{"id": id, "function": function}])


@pytest.fixture
def sends(tmp_path, monkeypatch):
    """However the JSON is spelled and wherever the file is split, the result is the same."""

    def read(*entries, problems=()):
        results = []
        for spelling, size in (("compact", 1 << 20), ("all_escaped", 1 << 20), ("python", 200)):
            monkeypatch.setattr(tasks, "TASK_BYTES", size)
            data = jsonl([header(), *entries, header()], SPELLINGS[spelling])
            path = write(tmp_path / "a.jsonl", data)
            records, reported = scan(path, tool_calls=True, unique=True, jobs=1)
            assert [reason for _, reason in reported] == list(problems)
            assert {record.origin for record in records} <= {"tool_call"}
            results.append([(r.value, r.outcome, r.channel, r.target, r.error) for r in records])
        assert results[0] == results[1] == results[2]
        return results[0]

    return read


def test_a_dispatched_send_is_one_record(sends):
    outer = result({"result": {"details": SENT}}, "tool_call")
    inner = nested(ROUTE | {"media": "/a.pdf"}, SENT)
    expected = [("/a.pdf", "sent", "telegram", "111", None)]
    assert sends(dispatched(media="/a.pdf"), inner, outer) == expected
    assert sends(dispatched(media="/a.pdf"), outer) == expected
    assert sends(inner) == expected


def test_a_dispatched_send_has_its_model_and_its_tool(tmp_path):
    entries = [dispatched(media="/a.pdf"), nested({"media": "/a.pdf"}, SENT)]
    [record], _ = scan(write(tmp_path / "a.jsonl", jsonl(entries)), tool_calls=True)
    assert (record.model, record.tool) == ("m", "message")
    assert record.outcome is richscan.Outcome.SENT
    assert record.origin is richscan.Origin.TOOL_CALL
    assert record.status is richscan.Status.UNCHECKED


def test_a_script_may_send_several_times(sends):
    gone = nested(ROUTE | {"media": "/b.pdf"}, {"status": "error", "error": "gone"}, True)
    assert sends(nested(ROUTE | {"media": "/a.pdf"}, SENT), gone | {"id": "n"}) == [
        ("/a.pdf", "sent", "telegram", "111", None),
        ("/b.pdf", "failed", "telegram", "111", "gone"),
    ]


def test_an_input_that_was_too_long_to_store(sends):
    inner = nested("[too long]", SENT)
    assert sends(dispatched(media="/a.pdf"), inner) == [("/a.pdf", "sent", "telegram", "111", None)]
    assert sends(inner, problems=["not_read"]) == []


def test_other_nested_tools_send_nothing(sends):
    assert sends(nested({"path": "/a.md"}, SENT, tool="read")) == []


@pytest.mark.parametrize(
    ("details", "outcome", "error"),
    [
        ({"messageDelivery": {"status": "settled"}}, "sent", None),
        ({"ok": True, "messageDelivery": {"status": "failed"}}, "failed", None),
        ({"ok": True, "messageDelivery": {"status": "suppressed"}}, "skipped", None),
        ({"messageDelivery": {"status": "dryRun"}}, "skipped", None),
        ({"status": "delivery_queued", "delivered": False, "message": "413"}, "failed", "413"),
        ({"ok": True, "dryRun": True, "to": "telegram:111"}, "skipped", None),
        ({"ok": True, "status": "suppressed"}, "skipped", None),
        ({"status": "novel"}, "unknown", None),
        ({"messageId": None}, "unknown", None),
    ],
)
def test_openclaw_s_outcomes(details, outcome, error, sends):
    expected = [("/a.pdf", outcome, "telegram", "111", error)]
    assert sends(call(media="/a.pdf"), result(details)) == expected
    assert sends(nested(ROUTE | {"media": "/a.pdf"}, details)) == expected


def test_a_result_that_the_gateway_made_up_says_nothing(sends):
    lost = result({"openclawSyntheticMissingToolResult": True}, isError=True)
    assert sends(call(media="/a.pdf"), lost) == [("/a.pdf", "unknown", "telegram", "111", None)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        *(
            ({key: "/a"}, [("/a", "sent")])
            for key in ("image", "media_url", "file_path", "file_url")
        ),
        ({"media_urls": ["/a", "/b"]}, [("/a", "sent"), ("/b", "sent")]),
        ({"attachments": [{"file_path": "/a"}]}, [("/a", "sent")]),
        ({"path": "/b", "media": "/a"}, [("/a", "sent"), ("/b", "skipped")]),
        ({"media": "", "path": "/b"}, [("/b", "sent")]),
        ({"buffer": "QQ==", "filename": "a.pdf"}, [("a.pdf", "sent")]),
        ({"buffer": "QQ=="}, [("buffer", "sent")]),
        ({"media": "/a", "buffer": "QQ==", "filename": "a.pdf"}, [("/a", "sent")]),
        ({"attachments": [{"buffer": "QQ==", "filename": "a.pdf"}]}, [("a.pdf", "sent")]),
        ({"filename": "a.pdf"}, []),
        ({"name": "mcp__openclaw__message", "media": "/a"}, [("/a", "sent")]),
    ],
    ids=str,
)
def test_openclaw_s_arguments(arguments, expected, sends):
    answer = result(SENT, arguments.get("name", "message"))
    assert [row[:2] for row in sends(call(**arguments), answer)] == expected


def test_a_broadcast_is_a_record_for_each_target(sends):
    broadcast = call(media="/a", targets=["telegram:111", 666])
    results = [{"to": "telegram:111", "ok": True}, {"to": "666", "ok": False, "error": "no chat"}]
    after = call(id="d", media="/b")
    assert sends(broadcast, result({"results": results}), after, broadcast) == [
        ("/a", "sent", "telegram", "111", None),
        ("/a", "failed", "telegram", "666", "no chat"),
        ("/b", "unknown", "telegram", "111", None),
    ]
    assert [row[1:4] for row in sends(broadcast)] == [
        ("unknown", "telegram", "111"),
        ("unknown", "telegram", "666"),
    ]
    dry_run = result({"results": results[:1], "messageDelivery": {"status": "dryRun"}})
    assert [row[1] for row in sends(broadcast, dry_run)] == ["skipped"]
    assert sends(call(message="Words.", targets=["1", "2"])) == []


@pytest.mark.parametrize(
    ("target", "answer", "expected"),
    [
        ("telegram:111", {"error": "no"}, ("failed", "telegram", "111", "no")),
        ("telegram:111:7", {"error": "no"}, ("failed", "telegram", "111", "no")),
        ("telegram", {"error": "no"}, ("failed", "telegram", None, "no")),
        (
            "telegram",
            {"success": True, "platform": "telegram", "chat_id": "111"},
            ("sent", "telegram", "111", None),
        ),
        ("sms:1", {"success": True, "warnings": ["omitted"]}, ("unknown", "sms", "1", None)),
        ("sms:1", {"success": True, "skipped": True}, ("skipped", "sms", "1", None)),
    ],
)
def test_hermes_s_send_message(target, answer, expected, sends):
    messages = [
        function_call("send_message", target=target, message="MEDIA:/a.pdf"),
        said(json.dumps(answer), "tool", tool_call_id="call_1"),
    ]
    export = {"source": "slack", "chat_id": "C1", "started_at": SECONDS, "messages": messages}
    assert sends(export) == [("/a.pdf", *expected)]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [("Error: no chat" + "é" * 900, "failed"), ("Message sent to qq:1", "sent"), ("Hm", "unknown")],
    ids=["failed", "sent", "unknown"],
)
def test_nanobot_answers_in_plain_words(answer, outcome, sends):
    send = function_call("message", channel="qq", chat_id="1", media=["/a", "/b"])
    error = answer if outcome == "failed" else None
    assert sends(send, said(answer, "tool", tool_call_id="call_1", name="message")) == [
        (source, outcome, "qq", "1", error) for source in ("/a", "/b")
    ]


def test_a_send_to_another_channel_does_not_get_the_conversation_s_target(sends):
    messages = [function_call("message", channel="discord", media="/a")]
    export = {"source": "slack", "chat_id": "C1", "started_at": SECONDS, "messages": messages}
    assert sends(export) == [("/a", "unknown", "discord", None, None)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("Telegram", "telegram:-100:topic:5"), ("telegram", "-100")),
        ((None, "discord:channel:42"), ("discord", "42")),
        (("matrix", "!room:example.org"), ("matrix", "!room:example.org")),
        (("qq", "qq:7"), ("qq", "7")),
        ((None, None), (None, None)),
    ],
)
def test_a_route_has_one_spelling(given, expected):
    assert route(*given) == expected


def test_a_search_for_failures_counts_what_has_no_outcome(tmp_path):
    entries = [call(media="/a"), result({"ok": False}), event("[[reply_to:1]]\nMEDIA:/b.png")]
    path, problems = write(tmp_path / "a.jsonl", jsonl([*entries, call(media="/c")])), []
    failed = richscan.scan_archive(path, failed=True, on_problem=problems.append)
    assert [record.value for record in failed] == ["/a"]
    [problem] = problems
    assert (problem.line, problem.reason, problem.warning) == (3, "no_outcome", True)
    assert "2 attachments" in problem.message


def test_a_period_counts_what_has_no_time(tmp_path):
    entries = [event("MEDIA:/a.png"), said("[[reply_to:1]]"), *[said("MEDIA:/b.png")] * 2]
    path, problems = write(tmp_path / "a.jsonl", jsonl(entries)), []
    dated = richscan.scan_archive(
        path, since="2026-01-01", kinds=["media"], on_problem=problems.append
    )
    assert [record.value for record in dated] == ["/a.png"]
    [problem] = problems
    assert (problem.line, problem.reason, problem.warning) == (3, "undated", True)
    assert "2 records" in problem.message


def hermes_session(folder, id, messages, earlier=(), lines=True):
    """Its two files. Only the document repeats the `earlier` messages of a continued session."""
    about = {"model": "m", "platform": "telegram", "tools": [{"description": "Write MEDIA:/path"}]}
    document = {"session_id": id, "session_start": "2026-03-01T10:00:00", **about}
    document |= {"system_prompt": "MEDIA:/path", "messages": [*earlier, *messages]}
    write(folder / f"sessions/session_{id}.json", json.dumps(document, indent=2).encode())
    timed = [each | {"timestamp": SECONDS + int(id) * 99 + n} for n, each in enumerate(messages)]
    if lines:
        write(folder / f"sessions/{id}.jsonl", jsonl([{"role": "session_meta", **about}, *timed]))


def exchange(id):
    return [
        said(f"Request {id}.", "user"),
        function_call("send_message", id, target="telegram:111", message="MEDIA:/sent.pdf"),
        said('{"success": true}', "tool", tool_call_id=id),
        said("Here: MEDIA:/line.pdf"),
    ]


@pytest.mark.parametrize("lines", [True, False])
def test_hermes_s_session_files_count_each_send_once(lines, tmp_path):
    first = [*exchange("call_a"), *exchange("call_b")]
    hermes_session(tmp_path, "1", first, lines=lines)
    hermes_session(tmp_path, "2", exchange("call_c"), first[4:], lines)
    hermes_session(tmp_path, "3", exchange("call_d"), lines=lines)
    paths = sorted((tmp_path / "sessions").iterdir())
    records, problems = scan(paths, tool_calls=True, unique=True, dialect="auto")
    assert problems == []
    assert [(r.session, r.value, r.outcome, r.model, r.channel) for r in records] == [
        (session, *send, "m", "telegram")
        for session in "1123"
        for send in (("/sent.pdf", "sent"), ("/line.pdf", None))
    ]
    assert [row.session for row in richscan.read_replies(paths)] == list("1123")


def test_every_piece_of_a_hermes_session_is_in_its_dialect(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", 150)
    hermes_session(tmp_path, "1", [said("Here: MEDIA:/a.pdf")] * 9)
    records, _ = scan(tmp_path / "sessions/1.jsonl", dialect="auto", jobs=2)
    assert [(record.value, record.session) for record in records] == [("/a.pdf", "1")] * 9
