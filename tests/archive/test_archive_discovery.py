"""Which files are read."""

import os

import pytest
from archive_samples import jsonl, said, scan, write

from richscan._archive.discover import Inputs

GOOD = jsonl([said("[[reply_to:1]]")])
TAKEN = [
    ".openclaw/agents/a/agent/openclaw-agent.sqlite",
    ".openclaw/agents/a/sessions/1.jsonl",
    ".openclaw/agents/a/sessions/1.jsonl.bak-12-1772359205000",
    ".openclaw/agents/a/sessions/1.jsonl.deleted.2026-03-01T10-00-05.000Z.zst",
    ".openclaw/agents/a/sessions/1.jsonl.reset.2026-03-01T10-00-05.000Z",
    ".openclaw/agents/a/sessions/cold/f0.jsonl.zst",
    "exports/march.json",
    "more/a.NDJSON.gz",
    "more/chat-1.json",
]
LEFT_OUT = [
    ".openclaw/agents/a/agent/auth-profiles.json",
    ".openclaw/agents/a/sessions/1.checkpoint.2.jsonl",
    ".openclaw/agents/a/sessions/1.jsonl.lock",
    ".openclaw/agents/a/sessions/1.trajectory.jsonl",
    ".openclaw/agents/a/sessions/sessions.json",
    ".openclaw/credentials/session-1.json",
    ".openclaw/logs/commands.jsonl",
    ".openclaw/openclaw.json",
    ".openclaw/workspace/AGENTS.md",
    "exports/._march.jsonl",
    "exports/config.json",
    "exports/service-account.json",
    "more/api_keys.jsonl",
    "more/package.json",
]


def test_a_walk_takes_only_what_may_be_a_transcript(tmp_path):
    root = tmp_path / "home"
    for name in TAKEN + LEFT_OUT:
        write(root / name, GOOD)
    os.mkfifo(root / "more/pipe.jsonl")
    os.symlink(root, root / "more/loop")
    inputs = Inputs(root)
    assert [os.path.relpath(file.name, root) for file in inputs.files] == TAKEN
    assert len(inputs.left_out) == len(LEFT_OUT) + 2
    assert len(scan([root / name for name in LEFT_OUT if name.endswith("l")])[0]) == 5


def test_urls_walk_like_folders(tmp_path):
    pytest.importorskip("fsspec")
    for name in TAKEN + LEFT_OUT:
        write(tmp_path / "home" / name, GOOD)
    root = (tmp_path / "home").as_uri()
    assert [file.name for file in Inputs(root).files] == [f"{root}/{name}" for name in TAKEN]
    assert [record.file for record in scan(f"{root}/more/chat*")[0]] == [f"{root}/more/chat-1.json"]
    assert scan([f"{root}/none.jsonl", "nosuch://a"])[1] == [
        (None, "not_found"),
        (None, "unreadable"),
    ]


def test_globs_keep_the_order_given_and_read_a_file_once(tmp_path):
    a, b, odd = (write(tmp_path / name, GOOD) for name in ("a.log", "x/b.log", "[c].txt"))
    records, problems = scan([odd, b, f"{tmp_path}/**/*.log", f"{tmp_path}/*.none"])
    assert ([r.file for r in records], problems) == (
        [str(odd), str(b), str(a)],
        [(None, "not_found")],
    )
