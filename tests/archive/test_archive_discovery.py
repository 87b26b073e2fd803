"""Which files are read."""

import gzip
import io
import os
from contextlib import closing

import pytest
from archive_samples import OPENCLAW, jsonl, openclaw_database, said, scan, write

from richscan._archive.inputs.discover import Inputs
from richscan._archive.inputs.selection import Selection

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


def taken(root, names, selection=None):
    for name in names:
        write(root / name, GOOD)
    return [os.path.relpath(file.name, root) for file in Inputs(root, selection).files]


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (["sessions/1.jsonl.backup"], ["sessions/1.acp-stream.jsonl"]),
        (["a/codex-home/sessions/2026/03/rollout-1.jsonl"], ["a/codex-home/history.jsonl"]),
        ([".hermes/state.db"], [".hermes/sessions/request_dump_1.json"]),
        ([".claude/projects/p/1.jsonl"], [".claude/projects/p/sessions-index.json"]),
        (["snapshot/database.sqlite"], ["snapshot/manifest.json", "shop/database.sqlite"]),
        (
            ["agents/a/tables/transcript_events.jsonl"],
            ["agents/a/tables/cache.jsonl", "global/schema.sql", "global/tables/devices.jsonl"],
        ),
        (["2026-openclaw-backup.tar.gz", "chats.zip"], ["photos.zip", "session-keys.tar"]),
        (["a.jsonl.bz2", "a.jsonl.xz", "chats/0.parquet", "chats.csv"], ["prices.csv"]),
        (["state/sessions/1.jsonl"], ["state/openclaw.json", "state/logs/commands.jsonl"]),
    ],
    ids=lambda names: names[0],
)
def test_the_folders_of_real_programs(wanted, others, tmp_path):
    assert taken(tmp_path / "x", wanted + others) == wanted


@pytest.mark.parametrize(
    "name",
    [
        "sessions/1.checkpoint.2.jsonl",
        ".hermes/state-snapshots/1/state.db",
        ".openclaw/backups/1-openclaw-backup.tar.gz",
    ],
)
@pytest.mark.parametrize("copies", [False, True])
def test_copies_are_taken_only_on_request(name, copies, tmp_path):
    assert taken(tmp_path / "x", [name], Selection(copies=copies)) == [name] * copies


@pytest.mark.parametrize(("table", "rows"), [("transcript_events", 7), ("devices", 0)])
def test_only_a_snapshot_with_transcripts_is_read(table, rows, tmp_path):
    write(tmp_path / "manifest.json", b"{}")
    with closing(openclaw_database(tmp_path / "database.sqlite", OPENCLAW)) as database:
        if table != "transcript_events":
            database.execute(f"ALTER TABLE transcript_events RENAME TO {table}")
    records, problems = scan(tmp_path)
    assert (len(records), problems) == (rows, [])


@pytest.mark.parametrize(
    ("glob", "left"),
    [
        ("old", ["a.jsonl", "new/a.jsonl.gz", "new/b.jsonl"]),
        ("old/", ["a.jsonl", "new/a.jsonl.gz", "new/b.jsonl"]),
        ("a.*", ["new/b.jsonl", "old/b.jsonl"]),
        ("**/b.jsonl", ["a.jsonl", "new/a.jsonl.gz"]),
        ("new/*.jsonl", ["a.jsonl", "new/a.jsonl.gz", "old/b.jsonl"]),
        ("ew/b.jsonl", ["a.jsonl", "new/a.jsonl.gz", "new/b.jsonl", "old/b.jsonl"]),
    ],
)
@pytest.mark.parametrize("path", ["{}", "{}/**/*.json*", "file://{}"])
def test_exclude(glob, left, path, tmp_path):
    for name in ("a.jsonl", "new/a.jsonl.gz", "new/b.jsonl", "old/b.jsonl"):
        write(tmp_path / name, GOOD)
    records, _ = scan(path.format(tmp_path), exclude=[glob])
    assert [record.file.partition(f"{tmp_path}/")[2] for record in records] == left


def test_exclude_takes_several_globs_not_one_string():
    with pytest.raises(TypeError, match="exclude"):
        scan(".", exclude="*.gz")


def test_a_file_that_two_paths_lead_to_is_read_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in/a.jsonl", GOOD)
    os.symlink("a.jsonl", "in/latest.jsonl")
    os.link("in/a.jsonl", "in/b.jsonl")
    records, _ = scan(["in", "./in", tmp_path / "in/a.jsonl"])
    assert [record.file for record in records] == ["in/a.jsonl", "in/b.jsonl"]


@pytest.mark.parametrize(
    "opener",
    [
        lambda path: path.open("rb"),
        lambda path: path.open("rb", buffering=0),
        lambda path: path.open(),
        lambda path: io.BytesIO(gzip.compress(path.read_bytes())),
        lambda path: io.StringIO(path.read_text()),
    ],
    ids=["binary", "raw", "text", "BytesIO", "StringIO"],
)
def test_an_open_file_is_one_input_and_stays_open(opener, tmp_path):
    path = write(tmp_path / "a.jsonl", jsonl([said("é" * 5000 + " [[reply_to:1]]")] * 3))
    with opener(path) as file:
        records, problems = scan(file)
        assert not file.closed
    assert problems == []
    assert [r.byte_start for r in records] == [r.byte_start for r in scan(path)[0]]


def test_an_open_file_is_read_from_where_it_stands(tmp_path):
    with write(tmp_path / "a.jsonl", b"a title\n" + GOOD).open() as file:
        file.readline()
        records, problems = scan([file])
    assert ([(r.file, r.value) for r in records], problems) == ([(file.name, "1")], [])


@pytest.mark.parametrize(
    ("taken", "others"),
    [
        (".hermes/sessions/20260301_1a.jsonl", [".hermes/sessions/sessions.json"]),
        (".hermes/sessions/session_20260301_1a.json", [".hermes/sessions/request_dump_1.json"]),
        ("export/conversations.json", ["export/user.json", "export/shared_conversations.json"]),
        ("a/conversations-000.json", ["a/message_feedback.json", "a/chat.html"]),
        ("claude-export/conversations.json", ["claude-export/users.json"]),
        ("chat-export-1772359205000.json", ["config-1772359205000.json"]),
        (".gemini/tmp/auth/chats/session-1.json", [".gemini/tmp/chat-app/logs.json"]),
        (".gemini/tmp/app/chats/1/2.jsonl", [".gemini/oauth_creds.json"]),
    ],
)
def test_a_program_s_folder_gives_only_its_conversations(taken, others, tmp_path):
    for name in (taken, *others):
        write(tmp_path / name, b"{}")
    assert [file.name for file in Inputs(tmp_path).files] == [str(tmp_path / taken)]
