"""What the agent sent by tool call, whether it arrived, and each send once."""

import json
from datetime import UTC, date, datetime

import pytest
from archive_samples import (
    SECONDS,
    SPELLINGS,
    TIME,
    call,
    event,
    header,
    jsonl,
    read_back,
    result,
    said,
    scan,
    write,
)

from richscan._archive.engine import tasks


def sends(path, **options):
    records, problems = scan(path, tool_calls=True, **options)
    assert problems == []
    assert scan(path, tool_calls=True, strict=True, **options)[0] == records
    return [(r.value, r.outcome, r.channel, r.target, r.error) for r in records]


@pytest.fixture
def session(tmp_path):
    return lambda *entries: write(tmp_path / "a.jsonl", jsonl([header(), *entries]))


def test_calls_count_only_when_asked_for(session):
    assert scan(session(call("c", media="/a.png"))) == ([], [])


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_send_in_full(spelling, tmp_path):
    entries = [header(), call("c", filePath="/out/报告 1.pdf"), result("c", {"ok": True}), header()]
    data = jsonl(entries, SPELLINGS[spelling])
    [record], _ = scan(path := write(tmp_path / "a.jsonl", data), tool_calls=True)
    assert record.to_dict() | {"byte_start": 0, "byte_end": 0} == {
        "file": str(path), "line": 2, "byte_start": 0, "byte_end": 0, "kind": "media",
        "value": "/out/报告 1.pdf", "status": "unchecked", "reason": None, "origin": "tool_call",
        "session": "s1", "message_id": "m", "timestamp": TIME, "role": "assistant",
        "tool": "message", "canvas": None, "model": "model-a", "channel": "telegram",
        "target": "100", "outcome": "sent", "error": None,
    }  # fmt: skip
    assert read_back(data, record) == record.value


@pytest.mark.parametrize(
    "arguments",
    [
        *({key: "/a.png"} for key in ("media", "mediaUrl", "path", "filePath", "fileUrl")),
        {"mediaUrls": ["/a.png", ""]},
        {"attachments": [{"media": "/a.png", "url": "/other.png", "name": "a"}]},
        {"attachments": ["/a.png"]},
        {"media": "/a.png", "filePath": "/a.png"},
        {"caption": "Look.\nMEDIA:/a.png"},
        {"message": "MEDIA:/a.png"},
    ],
    ids=str,
)
def test_where_a_call_names_its_source(arguments, session):
    assert sends(session(call("c", **arguments))) == [
        ("/a.png", "unknown", "telegram", "100", None)
    ]


def test_other_tools_and_plain_words_send_nothing(session):
    assert sends(session(call("c", name="read", path="/a.md"), call("d", message="Hi."))) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (result("c", {"channel": "feishu", "chatId": "u7"}), ("unknown", "feishu", "u7", None)),
        (result("c", {"to": 7, "result": {"messageId": "8"}}), ("sent", "telegram", "7", None)),
        (result("c", None), ("unknown", "telegram", "100", None)),
        (
            result("c", {"status": "error", "error": "gone"}, isError=False),
            ("failed", "telegram", "100", "gone"),
        ),
        (
            result("c", {"ok": False, "error": {"message": "no"}}),
            ("failed", "telegram", "100", "no"),
        ),
        (result("c", {}, "Aborted", isError=True), ("failed", "telegram", "100", "Aborted")),
        (
            result("c", None, '{"status": "error", "error": "big"}'),
            ("failed", "telegram", "100", "big"),
        ),
        (result("other", {"status": "error"}), ("unknown", "telegram", "100", None)),
    ],
)
def test_the_result_decides_the_outcome(answer, expected, session):
    assert sends(session(call("c", media="/a.png"), answer)) == [("/a.png", *expected)]


@pytest.mark.parametrize("size", [50, 700, 1 << 20])
def test_results_may_come_in_any_order_and_in_a_later_piece(size, session, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    path = session(
        *(call(name, media=f"/{name}.png") for name in "abc"),
        *[event("Waiting.", "user")] * 5,
        result("b", {"status": "error"}),
        result("a", {"ok": True}),
        call("c", message="The ID again."),
        result("c", {"ok": True}),
    )
    assert [row[:2] for row in sends(path, jobs=2)] == [
        ("/a.png", "sent"),
        ("/b.png", "failed"),
        ("/c.png", "unknown"),
    ]


def test_a_result_in_another_file_is_not_this_call_s(tmp_path):
    write(tmp_path / "a.jsonl", jsonl([call("c", media="/a.png")]))
    write(tmp_path / "b.jsonl", jsonl([result("c", {"ok": True})]))
    assert [row[1] for row in sends(tmp_path)] == ["unknown"]


def test_hermes_has_the_source_in_quoted_arguments(tmp_path):
    arguments = json.dumps({"message": "Hére: MEDIA:/out/é.png"})
    messages = [
        said(
            None,
            tool_calls=[{"id": "c", "function": {"name": "send_message", "arguments": arguments}}],
        ),
        said('{"success": true, "chat_id": "9"}', "tool", tool_call_id="c"),
    ]
    data = jsonl([{"id": "s", "source": "slack", "started_at": SECONDS, "messages": messages}])
    path = write(tmp_path / "a.jsonl", data)
    assert sends(path, dialect="auto") == [("/out/é.png", "sent", "slack", "9", None)]
    [record], _ = scan(path, tool_calls=True, dialect="auto")
    assert json.loads(f'"{read_back(data, record)}"') == "MEDIA:/out/é.png"


def test_anthropic_flags_a_failure(session):
    use = {"type": "tool_use", "id": "u", "name": "message", "input": {"media": "/a.png"}}
    failure = {"type": "tool_result", "tool_use_id": "u", "is_error": True, "content": "Denied"}
    assert sends(session(said([use]), said([failure], "user"))) == [
        ("/a.png", "failed", None, None, "Denied")
    ]


def test_copies_count_once_and_a_checkpoint_is_read(tmp_path):
    first, second, third = (call(name, name, media="/a.png") for name in "abc")
    write(tmp_path / "1.jsonl", jsonl([header(), first, second]))
    write(tmp_path / "1.jsonl.bak-1", jsonl([header("restored"), first]))
    write(tmp_path / "1.checkpoint.2.jsonl", jsonl([header(), third, first]))
    assert [r.message_id for r in scan(tmp_path, tool_calls=True)[0]] == ["a", "b", "a"]
    assert [r.message_id for r in scan(tmp_path, tool_calls=True, unique=True)[0]] == [
        "c",
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("entries", "count"),
    [
        ([said("MEDIA:/a.png")] * 2, 2),
        ([event("MEDIA:/a.png"), event("MEDIA:/a.png") | {"timestamp": SECONDS + 1}], 2),
        ([event("MEDIA:/a.png"), event("MEDIA:/a.png") | {"timestamp": SECONDS}], 1),
        ([said("MEDIA:/a.png", id=id, timestamp=SECONDS, session_id="s") for id in (22, 26)], 1),
        ([said("MEDIA:/a.png", id=1, timestamp=SECONDS, session_id=name) for name in "st"], 2),
        ([{"id": "c", "created": SECONDS, "choices": [{"message": said("MEDIA:/a.png")}] * 2}], 2),
    ],
    ids=["nameless", "later", "same_time", "renumbered", "other_session", "choices"],
)
def test_what_is_a_copy(entries, count, session):
    assert len(scan(session(*entries), unique=True)[0]) == count


@pytest.mark.parametrize(
    ("period", "days"),
    [
        ({"since": "2026-03-02"}, ["2", "3"]),
        ({"until": "2026-03-02"}, ["1", "2"]),
        ({"since": date(2026, 3, 2), "until": date(2026, 3, 2)}, ["2"]),
        ({"since": "2026-03-02T12:00:06+02:00"}, ["3"]),
        ({"until": datetime(2026, 3, 2, 10, 0, 5, tzinfo=UTC)}, ["1", "2"]),
    ],
)
def test_a_period_includes_both_ends(period, days, session):
    dated = [said(f"[[reply_to:{n + 1}]]", timestamp=SECONDS + n * 86400) for n in range(3)]
    assert [r.value for r in scan(session(*dated, said("[[reply_to:0]]")), **period)[0]] == days
