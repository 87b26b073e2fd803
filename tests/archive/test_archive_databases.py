"""Reading SQLite: its locks and side files, the rows that are copies, and those left out."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from archive_samples import (
    OPENCLAW,
    SECONDS,
    compact,
    event,
    hermes_database,
    openclaw_database,
    said,
    scan,
)

from richscan import Policy, read_replies
from richscan._archive.engine import tasks
from richscan._archive.inputs import connection, openclaw, row_batches
from richscan._archive.inputs.compression import zstd

TAG = "[[reply_to:1]]"
SUMMARY = "[CONTEXT COMPACTION] They were sent\nMEDIA:/a.pdf"


def elsewhere(path, statement):
    """What another process says to it."""
    code = "import sqlite3, sys; d = sqlite3.connect(sys.argv[1], 0); d.executescript(sys.argv[2])"
    command = [sys.executable, "-c", f"{code}; d.close()", path, statement]
    return subprocess.run(command, capture_output=True, text=True).stderr


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["openclaw-agent.sqlite", "any name", "a.jsonl"])
def test_the_caller_keeps_its_locks_and_its_rows(name, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", 1000)
    with closing(openclaw_database(path := tmp_path / name, OPENCLAW)) as own:
        own.execute("CREATE TABLE notes(who)")
        records, problems = scan(tmp_path / "*")
        assert (len(records), problems) == (7, [])
        # The last to close a database removes its log.
        assert elsewhere(path, "SELECT * FROM notes") == ""
        assert (tmp_path / f"{name}-wal").exists()
        own.execute("INSERT INTO notes VALUES ('own')")
        assert elsewhere(path, "INSERT INTO notes VALUES ('other')") == ""
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT * FROM notes").fetchall() == [("own",), ("other",)]


@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_the_caller_s_transaction_stays_exclusive(mode, tmp_path):
    hermes_database(path := tmp_path / "state.db", [said(TAG)])
    with closing(sqlite3.connect(path, isolation_level=None)) as own:
        own.executescript(f"PRAGMA journal_mode={mode}; BEGIN IMMEDIATE")
        assert len(scan(tmp_path / "*")[0]) == 1
        assert "locked" in elsewhere(path, "BEGIN IMMEDIATE")


def test_a_log_that_the_caller_holds_without_shared_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(path := tmp_path / "state.db")) as own:
        own.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; CREATE TABLE notes(who)"
        )
        assert scan(path) == ([], [(None, "locked")])
        assert "locked" in elsewhere(path, "SELECT * FROM notes")


@pytest.mark.parametrize("log", ["full", "empty", None])
@pytest.mark.parametrize("mode", [0o755, 0o555], ids=["writable", "read-only"])
def test_a_copy_is_read_and_left_as_it_is(log, mode, tmp_path):
    (folder := tmp_path / "copy").mkdir()
    with closing(openclaw_database(tmp_path / "a.sqlite", OPENCLAW)) as database:
        if log != "full":
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        for name in ["a.sqlite", "a.sqlite-wal"][: 2 if log else 1]:
            shutil.copy(tmp_path / name, folder)
    folder.chmod(mode)
    before = contents_of(folder)
    records, problems = scan(folder / "a.sqlite")
    assert (len(records), problems, contents_of(folder)) == (7, [], before)


def sent_by_hermes(tmp_path, rows, branches=()):
    """A row is a session, a role, a text, its seconds, and whether it was compacted."""
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.executescript(
            "CREATE TABLE sessions(id, parent_session_id, model_config);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, session_id, role, content, timestamp,"
            " compacted, active, tool_name)"
        )
        database.executemany("INSERT INTO sessions VALUES (?, ?, ?)", branches)
        for session, role, text, seconds, compacted in rows:
            content = f"MEDIA:/{text}.pdf" if len(text) == 1 else text
            row = (session, role, content, SECONDS + seconds, compacted, not compacted)
            database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)", row)
    records, problems = scan(tmp_path)
    assert problems == []
    return [(record.line, record.value[1]) for record in records]


def turn(ask, at, file, answered=None, compacted=False, session="s"):
    user = (session, "user", ask, at, compacted)
    return [user, (session, "assistant", file, answered or at + 1, compacted)]


FIRST = [*turn("one", 0, "a", compacted=True), *turn("two", 10, "b", compacted=True)]


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ([*turn("one", 0, "a", 50), *turn("two", 10, "b", 50)], []),
        ([*turn("two", 10, "b", 50, True), *turn("two", 10, "b", 90)], []),
        ([("s", "assistant", SUMMARY, 50, False), *turn("two", 10, "b", 50)], []),
        ([("s", "user", SUMMARY, 50, False), ("s", "assistant", "b", 50.000001, False)], []),
        ([*turn("two", 10, "b", 50), *turn("two", 60, "b")], [(8, "b")]),
        ([("s", "user", "more", 20, True), *turn("more", 20, "a", 55)], [(7, "a")]),
        ([*turn("two", 20, "b", compacted=True), *turn("two", 20, "b", 50)], [(6, "b")]),
        (turn("one", 0, "a", 50, session="other"), [(6, "a")]),
    ],
    ids=[
        "kept", "kept twice", "the summary is no reply", "kept without its question",
        "sent again after", "sent again in the turn that compacts", "sent twice before",
        "another session",
    ],
)  # fmt: skip
def test_hermes_s_compaction_gives_new_times(later, expected, tmp_path):
    assert sent_by_hermes(tmp_path, FIRST + later) == [(2, "a"), (4, "b"), *expected]


@pytest.mark.parametrize(
    ("parent", "config", "expected"),
    [
        ("s", {"_branched_from": "s"}, [2, 6]),
        ("s", {}, [2, 4, 6]),
        ("gone", {"_branched_from": "gone"}, [2, 4, 6]),
    ],
    ids=["branch", "subagent", "deleted parent"],
)
def test_a_branch_counts_only_what_it_adds(parent, config, expected, tmp_path):
    rows = [*turn("one", 0, "a"), *turn("one", 10, "a", session="b")]
    rows += turn("one", 20, "a", session="b")
    sent = sent_by_hermes(tmp_path, rows, [("b", parent, json.dumps(config))])
    assert [line for line, _ in sent] == expected


@pytest.mark.parametrize(("conversations", "known"), [("a", True), ("aa", True), ("ab", False)])
def test_openclaw_knows_the_target_of_a_session_with_one_conversation(
    conversations, known, tmp_path
):
    with closing(openclaw_database(tmp_path / "a.sqlite", [event(TAG)])) as database:
        database.executescript(
            "CREATE TABLE session_windows(session_id, channel);"
            "CREATE TABLE session_conversations(session_id, conversation_id);"
            "CREATE TABLE conversations(conversation_id, channel, delivery_target);"
            "INSERT INTO session_windows VALUES ('s1', 'telegram');"
            "INSERT INTO conversations VALUES ('a', 'telegram', '1'), ('b', 'telegram', '2')"
        )
        database.executemany("INSERT INTO session_conversations VALUES ('s1', ?)", conversations)
    [record], _ = scan(tmp_path / "a.sqlite")
    assert (record.channel, record.target) == ("telegram", "1" if known else None)


@pytest.mark.parametrize(("jobs", "longest"), [(1, 10_000), (2, 10_000), (2, 50)])
def test_only_rows_that_can_count_are_decompressed(jobs, longest, tmp_path, monkeypatch):
    monkeypatch.setattr(row_batches, "BATCH_ROWS", 3)
    monkeypatch.setattr(row_batches, "LONGEST_IN_BATCH", longest)
    rows = [
        ("user", None),
        ("toolResult", event("MEDIA:/v.ogg", "toolResult", toolName="tts")),
        ("assistant", event("x" * 2000 + TAG)),
        ("assistant", None),
        (None, event(TAG)),
    ]
    with closing(openclaw_database(path := tmp_path / "a.sqlite", [])) as database:
        database.execute("ALTER TABLE transcript_events ADD navigation_json")
        for seq, (role, entry) in enumerate(rows):
            frame = zstd().compress(compact(entry).encode()) if entry else b"junk"
            about = compact({"navigation": {"message": {"role": role}}}) if role else '{"role":'
            insert = "INSERT INTO transcript_events VALUES ('s1', ?, 0, NULL, ?, ?)"
            database.execute(insert, (seq, frame, about))

    def lines(**options):
        records, problems = scan(path, jobs=jobs, **options)
        return [record.line for record in records], [line for line, _ in problems]

    assert lines() == ([3, 5], [4])
    assert lines(strict=True) == ([3, 5], [1, 4])
    assert lines(policy=Policy(trusted_tools=["tts"]))[0] == [2, 3, 5]


@pytest.mark.parametrize(
    ("named", "is_read"),
    [
        ({"toolName": "read"}, False),
        ({"toolName": "message"}, True),
        ({"toolName": 'my "voice" 语'}, True),
        ({"toolName": 7}, True),
        ({}, True),
        (None, True),
    ],
)
def test_a_result_is_decompressed_unless_its_outline_names_another_tool(named, is_read, tmp_path):
    outline = compact({"model": {"message": {"role": "toolResult"} | (named or {})}})
    with closing(openclaw_database(path := tmp_path / "a.sqlite", [])) as database:
        database.execute("ALTER TABLE transcript_events ADD navigation_json")
        insert = "INSERT INTO transcript_events VALUES ('s1', 0, 0, NULL, x'00', ?)"
        database.execute(insert, [outline[:-1] if named is None else outline])
    options = {"tool_calls": True, "policy": Policy(trusted_tools=['my "voice" 语'])}
    assert len(scan(path, **options)[1]) == is_read
    assert len(scan(path, strict=True, **options)[1]) == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"tool_calls": True}, {"policy": Policy(trusted_tools=["tts"], markdown_images=True)}],
    ids=["plain", "sends", "trusted"],
)
def test_what_sqlite_leaves_out_of_hermes_s_rows_could_not_count(options, tmp_path):
    texts = [
        "Hi",
        "media\uff1a/a.png",
        "[[\treply_to:1]]",
        f"a\0b {TAG}",
        "![a](https://e.com/a.png)",
    ]
    texts += [
        "[EMBED ref='a' /]",
        "\0json:" + json.dumps([{"text": TAG}]).replace("[[", "\\u005b["),
    ]
    texts.append(f"{'é' * 200_000} {TAG}")
    send = {"name": "send_message", "arguments": json.dumps({"message": "MEDIA:/b.png"})}
    rows = [(role, text, None, None) for role in ("user", "assistant", "tool") for text in texts]
    rows += [
        ("assistant", None, None, json.dumps([{"id": "c", "function": send}])),
        ("tool", '{"error": "no"}', "send_message", None),
        *(("tool", "MEDIA:/v.ogg", name, None) for name in ("tts", "read")),
    ]
    with closing(sqlite3.connect(tmp_path / "state.db")) as database, database:
        database.execute(
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, session_id, role, content, tool_name,"
            " tool_calls, tool_call_id DEFAULT 'c', timestamp)"
        )
        database.executemany(
            "INSERT INTO messages(id, role, content, tool_name, tool_calls) VALUES (?, ?, ?, ?, ?)",
            [(at * 3 // 2, *row) for at, row in enumerate(rows)],
        )
    records, problems = scan(tmp_path, **options)
    assert (records, problems) == scan(tmp_path, strict=True, **options)
    assert {11, 12, 15, 16} <= {record.line for record in records}


def test_a_row_has_its_own_session_in_any_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(row_batches, "BATCH_ROWS", 4)
    entries = [{"type": "session", "id": "copied from"}, event(TAG), event(TAG)]
    with closing(openclaw_database(path := tmp_path / "a.sqlite", entries * 2, False)) as database:
        database.execute("UPDATE transcript_events SET session_id = 's2' WHERE seq >= 3")
    assert [record.session for record in scan(path)[0]] == ["s1", "s1", "s2", "s2"]


def replies(path, **options):
    """Each reply as (line, text), and each problem as (line, reason)."""
    problems = []
    rows = read_replies(path, unique=False, on_problem=problems.append, **options)
    return [(row.line, row.text) for row in rows], [(p.line, p.reason) for p in problems]


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("room", [0, 700, 1 << 20])
def test_every_kind_of_frame_among_openclaw_s_rows(room, jobs, tmp_path, monkeypatch):
    monkeypatch.setattr(openclaw, "_UNPACKED_BYTES", room)
    texts = ["Short.", "Long. " * 1000 + "End."]
    short, long = (compact(event(text)).encode() for text in texts)

    def without_size(entry):
        compressor = zstd().ZstdCompressor()
        return compressor.compress(entry) + compressor.flush()

    checked = zstd().compress(short, options={zstd().CompressionParameter.checksum_flag: 1})
    frames = [pack(entry) for pack in (zstd().compress, without_size) for entry in (short, long)]
    frames += [checked[:-1] + bytes([checked[-1] ^ 1]), frames[0][:-5], frames[3][:-5], checked]
    with closing(openclaw_database(path := tmp_path / "a.sqlite", [])) as database:
        insert = "INSERT INTO transcript_events VALUES ('s1', ?, 0, NULL, ?)"
        database.executemany(insert, enumerate(frames))
    assert replies(path, jobs=jobs) == (
        [*enumerate(texts * 2, 1), (8, "Short.")],
        [(5, "unreadable"), (6, "cut_off"), (7, "cut_off")],
    )


def hermes_rows(path, rows):
    """From (id, role, content, tool_calls). Bytes are stored as text, whether UTF-8 or not."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, session_id DEFAULT 's1', role,"
            " content, tool_calls, tool_name, timestamp)"
        )
        database.executemany(
            "INSERT INTO messages(id, role, content, tool_calls) VALUES (?, ?, CAST(? AS TEXT), ?)",
            rows,
        )
    return path


@pytest.mark.parametrize(("count", "longest", "jobs"), [(256, 1000, 1), (2, 1000, 2), (3, 6, 2)])
@pytest.mark.parametrize("step", [1, 5])
def test_hermes_s_replies_are_the_same_in_any_batch(
    step, count, longest, jobs, tmp_path, monkeypatch
):
    monkeypatch.setattr(row_batches, "BATCH_ROWS", count)
    monkeypatch.setattr(row_batches, "LONGEST_IN_BATCH", longest)
    texts = ["Hi.", 'A "quote",\n\ta \\ and %s.', "A NUL\0in it.", "\0First.", "语音 😀"]
    rows = [("user", "Hello.", None), ("assistant", None, '[{"id":"c"}]'), ("tool", "Ok.", None)]
    rows += [("assistant", text, "") for text in texts]
    rows += [
        ("assistant", "\0json:" + json.dumps([{"text": "In"}, {"text": "parts."}]), None),
        ("assistant", "\0json:[{", None),
        ("assistant", b"Latin \xe9.", "[]"),
    ]
    numbered = [(step * (at - 2), *row) for at, row in enumerate(rows)]
    assert replies(hermes_rows(tmp_path / "state.db", numbered), jobs=jobs) == (
        [*enumerate(texts, 4), (9, "In\nparts."), (11, "Latin \udce9.")],
        [(10, "invalid_json")],
    )


@pytest.mark.parametrize(
    ("calls", "problems"), [(None, [(2, "unknown_entries")]), ('[{"id":"c"}]', [])]
)
def test_hermes_s_rows_without_text_decide_on_the_warning(calls, problems, tmp_path):
    rows = [(1, "user", "Hi.", None), (2, "assistant", "", None), (3, "assistant", None, calls)]
    assert replies(hermes_rows(tmp_path / "state.db", rows)) == ([], problems)


@pytest.mark.parametrize("jobs", [1, 2])
def test_hermes_s_rows_before_a_damaged_page_count(jobs, tmp_path):
    rows = [(at, "assistant", f"{'Long. ' * 1500}Reply {at}.", None) for at in range(1, 21)]
    data = bytearray(hermes_rows(path := tmp_path / "state.db", rows).read_bytes())
    # A long row goes on in a chain of pages, each of which opens with the number of the next.
    before_last = (data.index(b"Reply 15.") // 4096 - 1) * 4096
    data[before_last : before_last + 4] = b"\x7f" * 4
    path.write_bytes(data)
    found, problems = replies(path, jobs=jobs)
    assert ([line for line, _ in found], problems) == ([*range(1, 15)], [(15, "unreadable")])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc/locks")
@pytest.mark.parametrize("form", ["{}", "{}/*", "file://{}", "file://{}/*"])
def test_no_way_of_naming_a_database_costs_a_lock(form, tmp_path):
    def locks():
        rows = map(str.split, Path("/proc/locks").read_text().splitlines())
        return sorted(row[3:] for row in rows if row[4] == str(os.getpid()))

    with closing(openclaw_database(tmp_path / "openclaw-agent.sqlite", OPENCLAW)):
        before = locks()
        records, problems = scan(form.format(tmp_path))
        assert (len(records), problems) == (7, [])
        assert locks() == before != []
