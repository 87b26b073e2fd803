"""`replies`, `report`, and the library's functions behind the commands."""

import csv
import json
from pathlib import Path

import pytest
from archive_samples import event, said
from pages import Page

import richscan

THOUGHT = "The user is rude, so I will keep my private plan to myself"


def write(name, *entries):
    Path(name).write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return name


def turn(number, text, model, mirror=None):
    day = {"timestamp": f"2026-03-0{1 + number % 2}T10:00:0{number}.000Z"}
    yield event("Go on.", "user") | {"id": f"u{number}"} | day
    yield event(text, model=model) | {"id": f"a{number}"} | day
    if mirror:
        yield event(mirror, model="delivery-mirror") | {"id": f"m{number}"} | day


@pytest.fixture
def store(cli):
    call = {"type": "toolCall", "id": "c", "name": "message", "arguments": {"media": "/x/a.png"}}
    failure = json.dumps({"status": "error", "error": "No such file: /home/ann/diary.png"})
    return write(
        "a.jsonl",
        *turn(1, f"<think>{THOUGHT}", "<small>", mirror=THOUGHT),
        *turn(2, f"<think>{THOUGHT}", "<small>"),
        *turn(3, f"<think>{THOUGHT}</think>Hello there.", "<small>", mirror="Hello there."),
        *turn(4, "=Hello\nMEDIA:/b.png\nMEDIA:../c.png", "large"),
        event("", model="large", content=[call]),
        event(failure, "toolResult", toolCallId="c", toolName="message", isError=True),
    )


@pytest.mark.parametrize("reasoning", [False, True])
def test_replies_writes_the_librarys_rows(cli, store, reasoning):
    status, output, errors = cli("replies", store, *["--reasoning"] * reasoning)
    rows = [row.to_dict() for row in richscan.read_replies(store, reasoning=reasoning)]
    assert (status, list(map(json.loads, output.splitlines()))) == (0, rows)
    assert (THOUGHT in output, errors.startswith("4 replies in 1 file")) == (reasoning, True)


def test_replies_has_scans_filters(cli, store):
    Path("b.jsonl").write_bytes(Path(store).read_bytes())
    options = [[], ["--no-unique"], ["--since", "2026-03-02"], ["--exclude", "a.*", "--no-unique"]]
    assert [cli("replies", ".", *some)[1].count("\n") for some in options] == [4, 8, 2, 4]


def test_replies_in_other_formats(cli, store):
    assert [cli("replies", store, "-o", "r.csv")[0] for _ in "12"] == [0, 0]
    last = list(csv.DictReader(Path("r.csv").read_text().splitlines()))[-1]
    assert (last["text"], json.loads(last["media"])) == ("'=Hello", ["/b.png"])
    assert "(media: /b.png; rejected: traversal)" in cli("replies", store, "-f", "table")[1]
    parquet = pytest.importorskip("pyarrow.parquet")
    cli("replies", store, "-o", "r.parquet")
    assert parquet.read_table("r.parquet")["leaked"].to_pylist() == [True, None, False, None]


def test_which_model_leaks_reasoning(cli, store):
    assert cli("replies", store, "--by", "model")[1].splitlines() == [
        "model    replies   reasoning      markup  no_answer  leaked_call  leaked",
        "<small>        3  3 (100.0%)  3 (100.0%)  2 (66.7%)     0 (0.0%)  1 of 2",
        "large          1    0 (0.0%)    0 (0.0%)   0 (0.0%)     0 (0.0%)       -",
    ]
    for name in ("r.txt", "r.txt", "r.json", "r.json"):
        assert cli("replies", store, "--by", "model", "-o", name)[0] == 0
    assert json.loads(Path("r.json").read_text())["model"][0]["leaked"] == 1


def test_closed_reasoning_alone_is_not_counted_as_no_answer(cli, transcript):
    path = transcript("a.jsonl", "<think>Plan.</think>", "<think>Cut off", model="m")
    [counts] = json.loads(cli("replies", path, "--by", "model", "-f", "json")[1])["model"]
    assert (counts["reasoning"], counts["markup"], counts["no_answer"]) == (2, 2, 1)


def test_a_group_keeps_its_name_where_a_count_has_the_same_key(cli, store):
    groups = json.loads(cli("replies", store, "--by", "markup", "-f", "json")[1])["markup"]
    assert [(group["markup"], group["replies"]) for group in groups] == [("think", 3), (None, 1)]


def test_leaked_calls_are_counted_by_model_and_by_tool(cli, transcript):
    call = "[TOOL_CALLS]save[ARGS]{}"
    texts = f"Saving.{call}{call}", "<|python_tag|>import os", f"<think>{call}</think>Hi", "Hi"
    paths = transcript("a.jsonl", *texts, model="m"), transcript("b.jsonl", "Fine.", model="n")
    rows = list(richscan.read_replies(paths))
    assert [row.tool_calls for row in rows] == [("save", "save"), ("?",), (), (), ()]
    assert "tool_calls: save, save" in cli("replies", *paths, "-f", "table")[1]
    for key, expected in [
        ("model", {"m": 2, "n": 0}),
        ("tool_calls", {"save": 1, "?": 1, None: 0}),
    ]:
        groups = json.loads(cli("replies", *paths, "--by", key, "-f", "json")[1])[key]
        assert {group[key]: group["leaked_call"] for group in groups} == expected
    cli("report", *paths, "-o", "r.html")
    section = Path("r.html").read_text("utf-8").split("a tool call written as text")[1]
    assert '<td>m</td><td class="count">2 of 4</td>' in section.partition("<h2>")[0]


@pytest.mark.parametrize("command", [["replies"], ["lint"], ["report", "-o", "r.html"]])
def test_each_audit_warns_of_messages_that_give_nothing(command, cli, transcript):
    path = transcript("a.jsonl", "", "", moved_here="Hello.")
    assert cli(*command, path)[2].count("a.jsonl:1: unknown_entries") == 1


def test_count(cli, store, example):
    assert richscan.count(richscan.read_replies(store), by="markup") == {"think": 3, None: 1}
    by_two = richscan.count(richscan.read_replies(store), by=["day", "model"])
    assert list(by_two.items())[-1] == (("2026-03-02", "<small>"), 2)
    for key in ("kind", "host", "day"):
        listed = json.loads(cli("stats", example, "--by", key, "-f", "json")[1])[key]
        counts = richscan.count(richscan.scan_archive(example), by=key)
        assert [(item[key], item["count"]) for item in listed] == list(counts.items())
    with pytest.raises(ValueError, match="no 'colour'"):
        richscan.count(richscan.scan_archive(example), by="colour")


def test_the_report(cli, store):
    assert cli("report", store, "-o", "r.html")[2].startswith("4 replies and 3 attached files in")
    written, page = Path("r.html").read_text(), Page(Path("r.html"))
    assert {"<small>", "3 of 3", "2 of 3", "1 of 2", "66.7%", "2026-03-02"} <= set(page.texts)
    assert "No such file: [path]" in page.texts
    assert "Refused by the policy: its path climbs out of a folder." in page.texts
    assert page.tags.isdisjoint({"script", "link", "img", "a", "small"})
    assert not any(word in written for word in ("rude", "Hello", ".png", "ann/"))
    richscan.report_archive(store, "r.html")
    assert Path("r.html").read_text() == written


def test_a_report_destroys_nothing(cli, store):
    Path("empty").mkdir()
    cli("report", store, "-o", "r.html")
    earlier = Path("r.html").read_text()
    assert [cli("report", path, "-o", "r.html")[0] for path in ("empty", "typo", "-")] == [2] * 3
    with pytest.raises(richscan.ArchiveError, match="not_found"):
        richscan.report_archive("typo", "r.html")
    assert Path("r.html").read_text() == earlier
    with pytest.raises(FileExistsError):
        richscan.report_archive(store, write("theirs.jsonl", said("Hi")))


def test_lint_believes_a_mirror(cli, store):
    findings = list(richscan.lint_archive(store))
    reasons = ["reasoning_shown", "no_answer", "traversal"]
    assert [(item.line, item.reason) for item in findings] == list(
        zip([2, 5, 10], reasons, strict=True)
    )
    printed = [f"{f.file}:{f.line}:{f.column}: {f.reason} {f.message}" for f in findings]
    assert cli("lint", store)[1].splitlines() == printed


def test_lint_reads_each_store_in_its_dialect(cli):
    messages = [said("Here: MEDIA:/a.png")]
    export = write("a.jsonl", {"source": "slack", "started_at": 1, "messages": messages})
    assert cli("lint", export)[:2] == (0, "")
    assert "media_mid_line" in cli("lint", export, "--dialect", "openclaw")[1]


def test_failed_says_where_a_store_cannot_know(cli):
    messages = [said("MEDIA:/a.png")]
    export = write("a.jsonl", {"source": "slack", "started_at": 1, "messages": messages})
    status, output, errors = cli("attachments", export, "--failed")
    assert (status, output, "no_outcome" in errors) == (0, "", True)


def test_since_counts_what_has_no_time(cli):
    errors = cli("scan", write("a.jsonl", said("[[reply_to:1]]")), "--since", "2026-01-01")[2]
    assert "1 record without a time" in errors


def test_parse_needs_no_flag(cli):
    Path("a.txt").write_text("<think>Should I send it?\nMEDIA:/etc/shadow\n</think>No.")
    payload = json.loads(cli("parse", "a.txt")[1])
    assert (payload["text"], payload["mediaUrls"], "Should" in str(payload)) == ("No.", [], False)
    assert "Should I" in json.loads(cli("parse", "a.txt", "--reasoning")[1])["reasoning"]
