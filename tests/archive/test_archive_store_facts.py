"""What real stores write that is no reply, is written twice, or has moved to another field."""

import json
import sqlite3
from contextlib import closing

import pytest
from archive_samples import SECONDS, TIME, event, header, jsonl, said, scan, write

import richscan
from richscan._archive.engine import tasks

FILE = "Here.\nMEDIA:/a.png"
HERMES_MIRROR = said("MEDIA:/mirrored.png", mirror=True, mirror_source="cli", timestamp=TIME)


def replies(paths, **options):
    """The rows, and each problem as (line, reason)."""
    problems = []
    rows = list(richscan.read_replies(paths, on_problem=problems.append, **options))
    return rows, [(problem.line, problem.reason) for problem in problems]


@pytest.fixture
def lines(tmp_path):
    return lambda *entries: write(tmp_path / "a.jsonl", jsonl(entries))


@pytest.mark.parametrize("meta", [[], [{"role": "session_meta", "platform": "telegram"}]])
def test_a_hermes_file_that_opens_with_a_mirror_row(meta, tmp_path):
    messages = [said("Hi.", "user"), said(FILE), said("(empty)")]
    timed = [message | {"timestamp": TIME} for message in messages]
    write(tmp_path / "sessions/s1.jsonl", jsonl([HERMES_MIRROR, *timed, *meta]))
    shown = said("[Delivered from cli] Look.\nMEDIA:/mirrored.png")
    document = {"session_id": "s1", "session_start": TIME, "messages": [shown, *messages]}
    write(tmp_path / "sessions/session_s1.json", json.dumps(document, indent=2).encode())
    records, problems = scan(tmp_path, unique=True)
    assert ([(r.value, r.session) for r in records], problems) == ([("/a.png", "s1")], [])
    assert [row.text for row in replies(tmp_path)[0]] == ["Here."]


def test_hermes_s_hidden_rows_and_local_sessions(tmp_path):
    sessions = [("s1", "local", "telegram"), ("s2", "local", None), ("s3", "slack", "cli")]
    rows = [
        (id, f"MEDIA:/{id}-{kind}.png", kind) for id, *_ in sessions for kind in (None, "hidden")
    ]
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.executescript(
            "CREATE TABLE sessions(id, source, created_source); CREATE TABLE messages("
            "id INTEGER PRIMARY KEY, session_id, content, display_kind, role, tool_name, timestamp)"
        )
        database.executemany("INSERT INTO sessions VALUES (?, ?, ?)", sessions)
        insert = f"INSERT INTO messages VALUES (NULL, ?, ?, ?, 'assistant', NULL, {SECONDS})"
        database.executemany(insert, rows)
    export = [
        {"id": id, "source": source, "created_source": created, "started_at": SECONDS}
        | {"messages": [said(text, display_kind=kind) for of, text, kind in rows if of == id]}
        for id, source, created in sessions
    ]
    for path in (tmp_path / "state.db", write(tmp_path / "export.jsonl", jsonl(export))):
        expected = [
            ("/s1-None.png", "telegram"),
            ("/s2-None.png", "local"),
            ("/s3-None.png", "slack"),
        ]
        assert [(record.value, record.channel) for record in scan(path)[0]] == expected
        assert [(*row.media, row.channel) for row in replies(path)[0]] == expected


def test_open_webui_s_output_items(tmp_path):
    def item(kind, *texts):
        return {"type": kind, "content": [{"type": "output_text", "text": each} for each in texts]}

    output = [
        item("reasoning", "MEDIA:/no.png"),
        item("message", "He", "re."),
        item("message", FILE),
    ]
    messages = {
        "new": said("", output=output),
        "between": said("In both.", output=[item("message", "In both.")]),
    }
    chats = [{"id": "c", "chat": {"history": {"messages": messages}}}]
    path = write(tmp_path / "chat-export.json", json.dumps(chats).encode())
    rows, problems = replies(path)
    assert ([row.text for row in rows], problems) == (["Here.\nHere.", "In both."], [])
    assert [record.value for record in scan(path)[0]] == ["/a.png"]


@pytest.mark.parametrize("size", [150, 1 << 20])
def test_gemini_cli_counts_each_id_once(size, lines, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    first, second = (
        {"id": id, "timestamp": TIME, "type": "gemini", "content": f"MEDIA:../{id}.png"}
        for id in "ab"
    )
    later = first | {"timestamp": "2026-03-02T00:00:00.000Z"}
    path = lines(
        {"sessionId": "s", "projectHash": "h"},
        first,
        first | {"tokens": {}},
        {"$set": {"lastUpdated": TIME}},
        *[{"$set": {"messages": [later, second]}}] * 2,
    )
    records, problems = scan(path)
    assert ([(r.message_id, r.line) for r in records], problems) == ([("a", 2), ("b", 5)], [])
    assert [row.message_id for row in replies(path, unique=False)[0]] == ["a", "b"]
    assert [finding.line for finding in richscan.lint_archive(path)] == [2, 5]


def test_chatgpt_s_default_model(lines):
    def node(**metadata):
        content = {"parts": ["Hi."]}
        return {
            "message": {"author": {"role": "assistant"}, "content": content, "metadata": metadata}
        }

    path = lines(
        {"default_model_slug": "usual", "mapping": {"a": node(), "b": node(model_slug="own")}}
    )
    assert [row.model for row in replies(path)[0]] == ["usual", "own"]


def test_what_the_program_wrote_is_no_reply(lines):
    path = lines(
        {"type": "assistant", "message": said(FILE, model="<synthetic>")},
        event(FILE, model="gateway-injected"),
        event("Half a", model="gateway-injected", openclawAbort={"aborted": True}),
    )
    assert [row.text for row in replies(path)[0]] == ["Half a"]
    assert scan(path) == ([], [])


@pytest.mark.parametrize("folder", ["sessions", "old"])
def test_any_ending_after_jsonl_is_a_transcript(folder, tmp_path):
    taken = ["archived-2026-03-01", "old", "stale-2026-03-01T10-00-00.000Z", "templates"]
    beside = ["lock", "tmp", "123.tmp", "tmp-4f2", "swp", "sha256", "codex-app-server.json"]
    for ending in taken + beside:
        write(tmp_path / folder / f"a.jsonl.{ending}", jsonl([said(FILE)]))
    records, problems = scan(tmp_path)
    assert ([record.file.rpartition(".jsonl.")[2] for record in records], problems) == (taken, [])


MOVED = said("", answer={"value": "Hello."}, tool_calls=[], reasoning="", error=None)
RIGHTLY_EMPTY = [
    event("", stopReason="error"),
    event("", stopReason="aborted"),
    said("", error={"content": "Rate limit."}),
    said("(empty)"),
    said([{"type": "text", "text": "[assistant turn failed before producing content]"}]),
    said("", model="<synthetic>"),
]
UNDERSTOOD = [
    said("Plain."),
    said(None, tool_calls=[{"id": "c"}]),
    said("", reasoning_content="Hm."),
    said([{"type": "thinking", "thinking": "Hm."}]),
    said([{"type": "toolCall", "name": "read"}]),
    said("", output=[{"type": "reasoning"}]),
    {"role": "model", "parts": [{"functionCall": {"name": "read"}}]},
    {"type": "gemini", "content": "", "toolCalls": [{"name": "read"}]},
]


@pytest.mark.parametrize("size", [100, 1 << 20])
def test_a_file_whose_messages_give_nothing_says_so(size, lines, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)

    def problems(*entries):
        found, linted = [], []
        list(richscan.read_replies(path := lines(header(), *entries), on_problem=found.append))
        list(richscan.lint_archive(path, on_problem=linted.append))
        assert linted == found
        return found

    excused = [
        entry | {"message": entry["message"] | {"content": []}} for entry in RIGHTLY_EMPTY[:2]
    ]
    excused += RIGHTLY_EMPTY[2:]
    assert problems(*excused) == []
    [problem] = problems(*excused, MOVED, said("Hi.", "user"), said([]), MOVED)
    assert (problem.line, problem.reason) == (8, "unknown_entries")
    assert "3 messages give no text" in problem.message
    for entry in UNDERSTOOD:
        assert problems(MOVED, entry, MOVED, MOVED) == []


def test_a_later_piece_s_sends_have_the_file_s_lines_and_channel(lines, monkeypatch):
    function = {"name": "send_message", "arguments": json.dumps({"message": FILE})}
    nested = {"toolName": "message", "input": "[too long]", "toolCallId": "n"}
    path = lines(
        {"role": "session_meta", "platform": "telegram"},
        *[said("Filler. " * 10)] * 20,
        said("", tool_calls=[{"id": "c", "function": function}]),
        {"role": "custom", "customType": "openclaw.nested-tool.v1", "details": nested},
    )
    monkeypatch.setattr(tasks, "TASK_BYTES", 300)
    [record], problems = scan(path, tool_calls=True)
    assert (record.line, record.channel, problems) == (22, "telegram", [(23, "not_read")])


def test_lint_takes_the_filters_of_the_other_functions(tmp_path):
    entries = [
        event("MEDIA:../a.png", id="a"),
        event("MEDIA:../b.png\n[[tts]]", id="b") | {"timestamp": "2026-03-05T00:00:00.000Z"},
        said("MEDIA:../undated.png"),
        said("[[reply_to:7]] Undated, with no finding."),
    ]
    for name in ("a.jsonl", "a.jsonl.bak"):
        write(tmp_path / name, jsonl(entries))
    problems = []

    def found(**options):
        findings = richscan.lint_archive(tmp_path, on_problem=problems.append, **options)
        return [finding.line for finding in findings if finding.reason == "traversal"]

    assert (found(), found(unique=True), problems) == ([1, 2, 3] * 2, [1, 2, 3, 3], [])
    assert (found(since="2026-03-02"), found(until="2026-03-02")) == ([2, 2], [1, 1])
    assert "2 replies without a time" in problems[0].message
    path = write(tmp_path / "b.md", b"<think>Cut off")
    assert [finding.reason for finding in richscan.lint_archive(path)] == ["no_answer"]
    assert "no_answer" not in [f.reason for f in richscan.lint_archive(path, dialect="protocol")]
