"""What is said of input that cannot be read."""

import gzip
import json
import os
import pickle
import sqlite3
from contextlib import closing

import pytest
from archive_samples import (
    OPENCLAW,
    event,
    header,
    hermes_database,
    jsonl,
    openclaw_database,
    said,
    scan,
    write,
)

import richscan
from richscan._archive.inputs import connection
from richscan._archive.inputs.compression import zstd
from richscan._core import program as _program

GOOD = jsonl([said("[[reply_to:1]]")])


def test_without_a_handler_the_error_comes_after_the_last_record(tmp_path):
    records = richscan.scan_archive([tmp_path / "gone", write(tmp_path / "a.jsonl", GOOD)])
    assert next(records).value == "1"
    with pytest.raises(richscan.ArchiveError, match="gone: not_found") as caught:
        next(records)
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"paths": 3}, TypeError),
        ({"policy": None}, TypeError),
        ({"kinds": "media"}, TypeError),
        ({"kinds": ["video"]}, ValueError),
        ({"jobs": 0}, ValueError),
        ({"jobs": "2"}, TypeError),
        ({"on_problem": []}, TypeError),
        ({"shapes": [{"text": "body"}]}, TypeError),
        ({"dialect": "klingon"}, ValueError),
        ({"unique": "yes"}, TypeError),
        ({"since": "yesterday"}, ValueError),
        ({"since": "2026-03-02", "until": "2026-03-01"}, ValueError),
        ({"until": 5}, TypeError),
    ],
)
def test_wrong_arguments_raise_at_once(options, error):
    with pytest.raises(error):
        richscan.scan_archive(**{"paths": "a"} | options)


def test_broken_lines_are_named_and_the_rest_is_read(tmp_path):
    data = b"{oops\n" + GOOD + b"unseen\n" + GOOD[:-3] + b"\n" + GOOD + b"{last\n\n"
    path = write(tmp_path / "a.jsonl", data)
    for strict, broken in ((False, [1, 4, 6]), (True, [1, 3, 4, 6])):
        records, problems = scan(path, strict=strict)
        assert [record.line for record in records] == [2, 5]
        assert problems == [(line, "invalid_json") for line in broken]


def test_a_last_line_in_the_writing_is_only_a_warning(tmp_path):
    path = write(tmp_path / "a.jsonl", GOOD + '{"role":"user","content":"é'.encode()[:-1])
    with pytest.warns(UserWarning, match="a.jsonl:2: unfinished_line"):
        assert len(list(richscan.scan_archive(path))) == 1


@pytest.mark.parametrize("pack", [gzip.compress, zstd().compress], ids=["gzip", "zstd"])
def test_a_cut_off_archive_gives_what_it_has(pack, tmp_path):
    data = pack(jsonl(said(f"[[reply_to:{n * 7919 % 10007}]]") for n in range(10_000)))
    records, problems = scan(write(tmp_path / "a.jsonl.gz", data[: len(data) * 3 // 4]))
    assert len(records) > 2000
    assert [reason for _, reason in problems] == ["cut_off"]
    assert problems[0][0] - records[-1].line in (0, 1)


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("a.jsonl", GOOD.decode().encode("utf-16"), (None, "not_utf8")),
        ("a.txt", GOOD.decode().encode("utf-16-be"), (None, "not_utf8")),
        ("a.jsonl", b'{"from":"gpt","value":"[[reply_to:1]]"}\n' * 200, (None, "unknown_shape")),
        ("a.jsonl", b'{"role":"assistant","text":"[[reply_to:1]]"}', (None, "unknown_shape")),
        ("a.json", b'{\n"nodes": {}}', (None, "unknown_shape")),
        ("a.json", b'\n"text"', (2, "invalid_json")),
        ("a.json", b'[\n{"role": "user", "content": "a', (2, "cut_off")),
        ("a.jsonl", b'{"a":' * 100_000 + b"1" + b"}" * 100_000, (1, "too_deep")),
        ("a.jsonl", b'{"messages":[' * 400 + b"]}" * 400, (1, "too_deep")),
        ("a.7z", b"7z\xbc\xaf", (None, "unsupported")),
        ("a.sqlite", b"encrypted", (None, "unsupported")),
        ("a.sqlite", b"SQLite format 3\0" + b"\1" * 200, (None, "unreadable")),
        ("a.jsonl.gz", b"\x1f\x8bnonsense-nonsense", (None, "unreadable")),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_what_cannot_be_read_is_never_a_quiet_zero(name, data, problem, tmp_path):
    assert scan(write(tmp_path / name, data)) == ([], [problem])


@pytest.mark.parametrize(
    ("name", "data"), [("a.jsonl", b""), ("a.jsonl", b"\n \r\n"), ("a.json", b"[ ]"), ("a", b"")]
)
def test_an_empty_file_is_no_problem(name, data, tmp_path):
    assert scan(write(tmp_path / name, data)) == ([], [])


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", b"a\rMEDIA:./a.png\r", "lone CR"),
        ("a.jsonl", (GOOD * 2).replace(b"\n", b"\r"), "lone CR"),
        ("a.json", b"[" + GOOD + b",]", "trailing comma"),
        ("a.json", b"```json\n[]\n```", "found '`'"),
    ],
)
def test_a_common_slip_is_named(name, data, cause, tmp_path):
    problems = []
    list(richscan.scan_archive(write(tmp_path / name, data), on_problem=problems.append))
    assert [cause in problem.message for problem in problems] == [True]


def test_a_folder_without_transcripts_says_so(tmp_path):
    assert scan(tmp_path) == ([], [(None, "no_transcripts")])


def test_a_broken_item_of_a_list_costs_no_other(tmp_path):
    data = b"[" + GOOD + b',{"a":nope}\n,,' + GOOD + GOOD + b",]"
    records, problems = scan(write(tmp_path / "a.json", data))
    assert [record.line for record in records] == [1, 3, 4]
    assert problems == [(line, "invalid_json") for line in (2, 3, 4, 5)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_long_lines_are_read_up_to_the_limit(pack, tmp_path, monkeypatch):
    monkeypatch.setattr(_program, "MAX_ENTRY", 1_000_000)
    long, too_long = (
        jsonl([event("x" * size + "[[reply_to:2]]")]) for size in (900_000, 1_100_000)
    )
    data = GOOD + long + too_long + GOOD + long.rstrip()
    records, problems = scan(write(tmp_path / "a.jsonl", pack(data)))
    assert ([record.line for record in records], problems) == ([1, 2, 4, 5], [(3, "too_long")])
    assert {data[r.byte_start : r.byte_end] for r in records} == {
        b"[[reply_to:1]]",
        b"[[reply_to:2]]",
    }


def test_a_value_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_program, "MAX_ENTRY", 1000)
    data = json.dumps([said("[[reply_to:1]]"), said("x" * 2000)]).encode()
    records, problems = scan(write(tmp_path / "a.json", data))
    assert (len(records), problems) == (1, [(1, "too_long")])


def test_files_that_vanish_or_shrink_during_the_scan(tmp_path):
    names = ("a.jsonl", "gone.jsonl", "short.jsonl", "z.jsonl")
    _, gone, short, _ = (write(tmp_path / name, GOOD * 2) for name in names)
    reasons = []

    # The first problem comes after the files were listed, and before any is read.
    def interfere(problem):
        reasons.append(problem.reason)
        gone.unlink(missing_ok=True)
        os.truncate(short, len(GOOD))

    records = list(richscan.scan_archive([tmp_path / "none", tmp_path], on_problem=interfere))
    assert (len(records), reasons) == (5, ["not_found", "not_found", "changed"])


def test_a_locked_or_foreign_database(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_LOCK_WAIT_SECONDS", 0)
    hermes_database(path := tmp_path / "state.db", [said("[[reply_to:1]]")])
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert scan(path) == ([], [(None, "locked")])
        other.execute("ALTER TABLE messages RENAME TO notes")
        other.execute("COMMIT")
    assert scan(path) == ([], [(None, "unknown_shape")])


def test_broken_rows_cost_no_other(tmp_path):
    path = tmp_path / "a.sqlite"
    with closing(openclaw_database(path, [header()] * 3 + OPENCLAW)) as database:
        for seq, frame in enumerate((b"junk", zstd().compress(GOOD)[:-2], None)):
            update = "UPDATE transcript_events SET event_json = NULL, event_zstd = ? WHERE seq = ?"
            database.execute(update, (frame, seq))
    records, problems = scan(path)
    assert (len(records), problems) == (7, [(1, "unreadable"), (2, "cut_off"), (3, "invalid_json")])
