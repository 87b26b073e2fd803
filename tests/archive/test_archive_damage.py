"""Nothing is lost in silence: unknown entries, damaged lines, and files that change."""

import os
import subprocess
import sys

import pytest
from archive_samples import compact, event, header, jsonl, read_back, said, scan, write

import richscan
from richscan._archive.engine import tasks

HEADER = jsonl([header()])
FIRST, SECOND = (compact(event(f"[[reply_to:{n}]]")).encode() for n in (1, 2))


@pytest.mark.parametrize("size", [100, 1 << 20])
def test_unknown_entries_with_a_marker_make_one_warning(size, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    entries = [
        {"speaker": "bot", "body": "Nothing.", "matrix": [[1, 2]]},
        *[{"speaker": "bot", "body": "MEDIA:/a.png"}] * 150,
        {"messages": [said("Hi."), {"speaker": "bot", "body": "[[reply_to:1]]"}]},
        said([{"type": "markdown", "text": '[embed ref="a" /]'}]),
    ]
    problems = []
    path = write(tmp_path / "a.jsonl", HEADER + jsonl(entries))
    list(richscan.scan_archive(path, on_problem=problems.append))
    assert [(p.line, p.reason, p.warning, p.message[:11]) for p in problems] == [
        (3, "unknown_entries", True, "152 entries")
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (FIRST + SECOND, "12"),
        (FIRST + b", " + SECOND + b",", "12"),
        (FIRST + b"\r" + SECOND, "12"),
        (b"\0" * 50 + FIRST + b"\0\0" + SECOND + b"\0", "12"),
        (FIRST + SECOND[:-30], "1"),
        (b'{"details":{"messages":[' + FIRST + b',{"ro' + SECOND, "2"),
    ],
    ids=["joined", "commas", "cr", "nuls", "fragment_after", "nested_in_fragment"],
)
def test_every_whole_entry_on_a_damaged_line_counts(line, expected, tmp_path):
    data = HEADER + line + b"\n" + HEADER
    records, problems = scan(write(tmp_path / "a.jsonl", data))
    assert [read_back(data, record) for record in records] == [
        f"[[reply_to:{n}]]" for n in expected
    ]
    assert problems == [(2, "invalid_json")]


def test_a_whole_entry_after_a_fragment_of_any_length(tmp_path):
    lines = [FIRST[:cut] + SECOND + b"\n" for cut in range(1, len(FIRST) - 1)]
    records, problems = scan(write(tmp_path / "a.jsonl", HEADER + b"".join(lines)))
    assert [(r.line, r.value) for r in records] == [(n + 2, "2") for n in range(len(lines))]
    assert len(problems) == len(lines)


def test_an_unfinished_line_gives_none_of_its_inside(tmp_path):
    assert scan(write(tmp_path / "a.jsonl", HEADER + FIRST[:-1])) == ([], [(2, "unfinished_line")])


@pytest.mark.parametrize(
    ("ending", "problem"),
    [(b"{x}\n", "invalid_json"), (b"{x}\n\n \n", "invalid_json"), (b'{"a', "unfinished_line")],
)
@pytest.mark.parametrize("padding", [0, 256 * 1024 - 350, 600_000])
def test_a_broken_last_line_is_reported_without_strict(ending, problem, padding, tmp_path):
    data = HEADER + jsonl([event("[[reply_to:1]]" + " " * padding)]) + ending
    records, problems = scan(write(tmp_path / "a.jsonl", data))
    assert (len(records), problems) == (1, [(3, problem)])


def replace(path, data):
    write(path.with_suffix(".new"), data).replace(path)


@pytest.mark.parametrize("growth", [0, 50])
@pytest.mark.parametrize("change", [replace, write])
def test_a_file_that_is_replaced_gives_one_version(change, growth, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", 2000)
    path = write(tmp_path / "a.jsonl", HEADER * 20 + (FIRST + b"\n") * 100)
    problems = []
    records = richscan.scan_archive(path, jobs=1, on_problem=problems.append)
    first = next(records)
    change(path, HEADER * 20 + (SECOND + b"\n") * (100 + growth))
    assert {record.value for record in [first, *records]} == {"1"}
    assert [problem.reason for problem in problems] == ["changed"]


def test_a_file_that_grows_has_not_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", 2000)
    path = write(tmp_path / "a.jsonl", (FIRST + b"\n") * 100)
    records = richscan.scan_archive(path, jobs=1)
    next(records)
    with path.open("ab") as file:
        file.write(SECOND + b"\n")
    assert [record.value for record in records] == ["1"] * 99 + ["2"]


_WITH_LITTLE_MEMORY = """
import resource, sys, richscan
scan = richscan.scan_archive
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (60 << 20),) * 2)
for record in scan(sys.argv[1:], jobs=1, on_problem=lambda problem: print(problem.reason)):
    print(record.value)
"""


@pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="needs a limit on memory"
)
@pytest.mark.parametrize(("unit", "count"), [("[[reply_to:0]]", 800_000), ("x", 70_000_000)])
def test_a_lack_of_memory_is_a_problem(unit, count, tmp_path):
    large, small = (
        write(tmp_path / "a.jsonl", jsonl([said(unit * count)])),
        write(tmp_path / "b.jsonl", FIRST),
    )
    output = subprocess.check_output(
        [sys.executable, "-c", _WITH_LITTLE_MEMORY, large, small], text=True
    )
    assert sorted(output.split()) == ["1", "out_of_memory"]


def test_a_message_of_an_unknown_role_may_be_a_reply(tmp_path):
    path, problems = (
        write(tmp_path / "a.jsonl", jsonl([said("Hi", "user"), said("Yes", "bot")])),
        [],
    )
    assert list(richscan.read_replies(path, on_problem=problems.append)) == []
    assert [(problem.line, problem.reason) for problem in problems] == [(2, "unknown_entries")]
