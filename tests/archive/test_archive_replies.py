"""`read_replies`: `parse` over an archive, with copies once and mirrors as witnesses."""

import io
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from archive_generated import random_spelling, random_text
from archive_samples import TIME, event, header, jsonl, openclaw_database, said, write

import richscan
from richscan import Policy
from richscan._archive.engine import tasks

LISTING = Policy(unchecked_files=True)
SECRET = "The user must never read this plan."
THINKING = f"<think>{SECRET}</think>Hello."


def mirror(text):
    return event(text, model="delivery-mirror")


@pytest.fixture
def replies(tmp_path):
    def read(*entries, **options):
        numbered = [entry | {"id": f"m{number}"} for number, entry in enumerate(entries)]
        path = write(tmp_path / "a.jsonl", jsonl([header(), *numbered]))
        return list(richscan.read_replies(path, **options))

    return read


def test_a_row_in_full(replies, tmp_path):
    [row] = replies(event(f"{THINKING}\nMEDIA:/a.png\nMEDIA:../b.png", model="model-a"))
    assert row.to_dict() == {
        "file": str(tmp_path / "a.jsonl"), "line": 2, "session": "s1", "message_id": "m0",
        "timestamp": TIME, "model": "model-a", "channel": None, "text": "Hello.", "silent": False,
        "media": ["/a.png"], "rejected": ["traversal"], "markup": ["think"], "leaked": None,
        "reasoning": None, "tool_calls": [],
    }  # fmt: skip
    assert row.rejected[0] is richscan.Reason.TRAVERSAL
    assert pickle.loads(pickle.dumps(row)) == row != replace(row, line=3)


def test_reasoning_is_there_only_on_request(replies):
    entries = (event(THINKING), event("Plain."))
    assert SECRET not in repr(replies(*entries))
    assert [row.reasoning for row in replies(*entries, reasoning=True)] == [SECRET, ""]


def test_what_is_no_reply(replies):
    placeholder = "[assistant turn failed before producing content]"
    others = [event("Hi.", role) for role in ("user", "toolResult")]
    empty = [event(""), event(" \n"), said(None)]
    assert replies(*others, *empty, mirror("Hi."), event(placeholder), said(placeholder)) == []


def test_what_the_gateway_moved_out_of_the_text_still_counts(replies):
    stored = {"openclawDelivery": {"mediaUrls": ["/a.png", "../b.png"]}}
    rows = replies(event("Hi.", **stored), event("", **stored), event("MEDIA:/a.png", **stored))
    assert [(row.text, row.media, row.rejected) for row in rows] == [
        (text, ("/a.png",), ("traversal",)) for text in ("Hi.", "", "")
    ]
    assert replies(event("", openclawDelivery={"replyToCurrent": True})) == []


@pytest.mark.parametrize("size", [120, 1 << 20])
@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([event(THINKING)], [None]),
        ([event(THINKING), mirror("Hello.")], [False]),
        ([event("Hello."), mirror("Hello.")], [False]),
        ([event(THINKING), mirror(THINKING)], [True]),
        ([event(THINKING), mirror(SECRET.replace(" ", "\n")), mirror("Hello.")], [True]),
        ([event("<think>No.</think>Yes."), mirror("No. Yes.")], [True]),
        ([event(f"<think>{SECRET}</think>{SECRET}"), mirror(SECRET)], [False]),
        ([event("NO_REPLY"), mirror("NO_REPLY")], [True]),
        ([event(THINKING), event("Hi.", "user"), mirror(SECRET)], [None]),
        ([event(THINKING), event("Done."), mirror(THINKING), mirror("Done.")], [True, False]),
        ([event(THINKING), event("Done."), mirror("Done.")], [None, False]),
        ([event(THINKING), mirror("[[reply_to_current]] Hello.")], [False]),
        ([event("Sent you the report."), mirror("report")], [None]),
        ([event("NO_REPLY"), mirror("A send of the message tool.")], [None]),
        ([event("<think>1.</think>Yes."), mirror("Step 1. Look.")], [None]),
        ([event(THINKING), mirror("<think>Another plan.</think>A send.")], [None]),
    ],
)
def test_a_mirror_tells_what_leaked(entries, expected, size, replies, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    assert [row.leaked for row in replies(*entries)] == expected


def test_a_mirror_in_another_file_is_not_this_reply_s(tmp_path):
    write(tmp_path / "a.jsonl", jsonl([event(THINKING)]))
    write(tmp_path / "b.jsonl", jsonl([mirror(THINKING)]))
    assert [row.leaked for row in richscan.read_replies(tmp_path)] == [None]


def test_a_database_and_a_text_file(tmp_path):
    entries = [event(THINKING), mirror(SECRET), event("Hi.", "user"), mirror("Hi.")]
    openclaw_database(tmp_path / "a.sqlite", entries).close()
    paths = [tmp_path / "a.sqlite", write(tmp_path / "b.md", THINKING.encode("utf-8-sig"))]
    rows = richscan.read_replies(paths)
    assert [(row.text, row.leaked) for row in rows] == [("Hello.", True), ("Hello.", None)]


@pytest.fixture
def transcripts(tmp_path):
    rng = random.Random(5)
    entries = [
        event(random_text(rng), rng.choice(["assistant"] * 3 + ["user", "toolResult"]), f"m{n}")
        for n in range(400)
    ]
    for entry in rng.sample(entries, 40):
        entry["message"]["model"] = "delivery-mirror"
    for entry in rng.sample(entries, 40):
        entry["message"]["content"].append({"type": "text", "text": random_text(rng)})
    for number in range(4):
        some = entries[number * 80 : number * 80 + 160]
        write(tmp_path / f"{number}.jsonl", jsonl([header(), *some], random_spelling(rng)))
    return tmp_path


def distinct_texts(folder):
    """A loader that shares nothing with richscan."""
    texts = {}
    for path in sorted(folder.iterdir()):
        for entry in map(json.loads, path.read_bytes().splitlines()):
            message = entry.get("message", {})
            if message.get("role") == "assistant" and message.get("model") != "delivery-mirror":
                parts = [part["text"] for part in message["content"] if part["type"] == "text"]
                texts.setdefault(entry["id"], "\n".join(parts))
    return {id: text for id, text in texts.items() if text.strip(" \t\r\n")}


def test_the_rows_equal_parse_over_the_distinct_replies(transcripts):
    rows = richscan.read_replies(transcripts, reasoning=True)
    parsed = {id: richscan.parse(text, LISTING) for id, text in distinct_texts(transcripts).items()}
    assert len(parsed) > 150
    assert [
        (r.message_id, r.text, r.silent, r.media, r.rejected, r.reasoning, r.markup) for r in rows
    ] == [
        (
            id,
            reply.text,
            reply.silent,
            tuple(item.source for item in reply.media),
            tuple(item.reason for item in reply.rejected),
            reply.reasoning,
            reply.markup,
        )
        for id, reply in parsed.items()
    ]


def test_workers_change_nothing(transcripts, monkeypatch):
    alone = list(richscan.read_replies(transcripts, jobs=1))
    monkeypatch.setattr(tasks, "TASK_BYTES", 9000)
    assert list(richscan.read_replies(transcripts, jobs=3)) == alone
    with ThreadPoolExecutor(2) as executor:
        assert list(richscan.read_replies(transcripts, executor=executor)) == alone
    assert len(list(richscan.read_replies(transcripts, unique=False))) > len(alone)
    assert list(richscan.read_replies(transcripts, until="2026-02-01")) == []


def test_arrow_has_the_same_rows(transcripts):
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.table(richscan.read_replies(transcripts))
    rows = [row.to_dict() for row in richscan.read_replies(transcripts)]
    for name in ("media", "tool_calls"):
        assert table.schema.field(name).type == pyarrow.list_(pyarrow.string())
    for name in (
        "message_id",
        "text",
        "silent",
        "media",
        "rejected",
        "markup",
        "leaked",
        "tool_calls",
    ):
        spelled = json.dumps([row[name] for row in rows], ensure_ascii=False)
        spelled = spelled.replace("\ud83d", "\\\\ud83d")
        assert table[name].to_pylist() == json.loads(spelled)


@pytest.mark.parametrize("read", [richscan.read_replies, richscan.scan_archive])
def test_a_second_arrow_read_reads_again(read, transcripts):
    duckdb, pyarrow = pytest.importorskip("duckdb"), pytest.importorskip("pyarrow")
    count, rows = len(list(read(transcripts))), read(transcripts)
    assert duckdb.sql("SELECT line FROM rows LIMIT 1").fetchall()
    assert duckdb.sql("SELECT count(*) FROM rows").fetchall() == [(count,)]
    assert len(pyarrow.table(rows)) == count
    iterated = read(transcripts)
    assert len(list(iterated)) == len(pyarrow.table(iterated)) == count > 0


def test_an_open_file_cannot_be_read_twice():
    duckdb, pyarrow = pytest.importorskip("duckdb"), pytest.importorskip("pyarrow")
    rows = richscan.read_replies(io.BytesIO(jsonl([said("Hi.")])))
    assert duckdb.sql("SELECT text FROM rows").fetchall() == [("Hi.",)]
    with pytest.raises(ValueError, match="cannot be read twice"):
        pyarrow.table(rows)
