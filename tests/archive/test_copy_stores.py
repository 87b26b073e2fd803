"""Copies of databases and backups, which both `rewrite` and `normalize` make."""

import gzip
import io
import json
import os
import sqlite3
import stat
import tarfile
import zipfile
from contextlib import closing

import pytest
from archive_samples import (
    SECONDS,
    call,
    cold,
    compact,
    event,
    header,
    hermes_database,
    jsonl,
    openclaw_database,
    result,
    said,
    write,
)

import richscan
from richscan._archive.inputs.compression import zstd

BARE = "https://cdn.example.com/a.png"
SIGNED = f"{BARE}?sig=SECRET"
REPLY = f"<think>Hm</think>Here.\nMEDIA:{SIGNED}"
PRIVATE = "a credential"


def entries(session):
    return [
        header(session),
        event("Go on.", "user", id=f"{session}-1"),
        event(REPLY, id=f"{session}-2"),
        call("c", entry=f"{session}-3", media=SIGNED),
        result("c", {"ok": True}),
    ]


def openclaw(path):
    """A live conversation without a header, a deleted one and a cold one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    live = [*entries("s1")[1:], {"type": "message", "message": said("No time of its own.")}]
    with closing(openclaw_database(path, live)) as database:
        database.executescript(f"""
            CREATE TABLE auth AS SELECT '{PRIVATE}' AS secret;
            CREATE TABLE session_windows AS SELECT 's1' AS session_id, 'slack' AS channel,
                'model-x' AS model, '{PRIVATE}' AS display_name;
            CREATE TABLE session_conversations AS SELECT 's1' AS session_id, 1 AS conversation_id;
            CREATE TABLE conversations AS
                SELECT 1 AS conversation_id, 'telegram' AS channel, '42' AS delivery_target;""")
        rows = [{"kind": "header", "sessionId": "s3"}, *cold(entries("s3"))[1:-1]]
        rows.append({"kind": "fts", "row": {"text": PRIVATE}})
        for table, session, lines in [("", "../s2", entries("../s2")), ("cold_", "s3", rows)]:
            database.execute(
                f"CREATE TABLE session_transcript_{table}archives AS"
                " SELECT ? AS session_id, ? AS archive_name, ? AS archive_blob",
                (session, f"{table}x.jsonl.zst", zstd().compress(jsonl(lines))),
            )
    return path


def hermes(path):
    hermes_database(path, [said("Go on.", "user"), said(REPLY), said(f"Two\nlines MEDIA:{SIGNED}")])
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(f"""
            INSERT INTO messages VALUES (NULL, 's.2', 'assistant', 'MEDIA:/b.png', NULL, 2e9+.25);
            CREATE TABLE sessions AS SELECT 's1' id, 'local' source, 'slack' created_source,
                'C1' AS chat_id, 'model-x' AS model, '{PRIVATE}' AS system_prompt;""")
    return path


def git_backup(path):
    def row(seq, entry):
        packed = {"$hex": zstd().compress(compact(entry).encode()).hex()} if seq % 2 else None
        plain = None if packed else compact(entry)
        return {"session_id": "s1", "seq": seq, "event_json": plain, "event_zstd": packed}

    archive = {"$hex": zstd().compress(jsonl(entries("s2"))).hex()}
    rows = [row(seq, entry) for seq, entry in enumerate(entries("s1"), 1)]
    write(path / "tables/transcript_events.jsonl", jsonl(rows))
    archives = [{"session_id": "s2", "archive_blob": archive}]
    write(path / "tables/session_transcript_archives.jsonl", jsonl(archives))
    write(path / "tables/auth.jsonl", jsonl([{"role": "user", "content": PRIVATE}]))
    return path


def backup_members(path):
    home = "payload/.openclaw"
    return {
        f"{home}/openclaw.json": PRIVATE.encode(),
        f"{home}/agents/a/agent/openclaw-agent.sqlite": openclaw(path.with_name("db")).read_bytes(),
        f"{home}/agents/a/sessions/s4.jsonl.gz": gzip.compress(jsonl(entries("s4"))),
        "../sessions/s5.jsonl": jsonl(entries("s5")),
    }


def tar_backup(path):
    with tarfile.open(path, "w:gz") as pack:
        for name, data in backup_members(path).items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            pack.addfile(info, io.BytesIO(data))
    return path


def zip_backup(path):
    with zipfile.ZipFile(path, "w") as pack:
        for name, data in backup_members(path).items():
            pack.writestr(name, data)
    return path


def hermes_document(path):
    session = {"session_id": "s1", "session_start": "2026", "messages": [said(REPLY), said("Bye.")]}
    return write(path, json.dumps(session, indent=2).encode())


STORES = {
    "openclaw-agent.sqlite": openclaw,
    "state.db": hermes,
    "git": git_backup,
    "openclaw-backup.tar.gz": tar_backup,
    "openclaw-backup.zip": zip_backup,
    "session_s1.json": hermes_document,
}


def strip(path, output, **options):
    return richscan.rewrite_archive(
        path, output, richscan.RewriteRules(strip_query=True), **options
    )


COPIERS = pytest.mark.parametrize("copy", [strip, richscan.normalize_archive])


def rows(found, *ignored):
    ignored = ("file", "line", "byte_start", "byte_end", *ignored)
    kept = ({k: v for k, v in row.to_dict().items() if k not in ignored} for row in found)
    return sorted(json.dumps(row).replace(SIGNED, BARE) for row in kept)


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".richscan-copies"
    }


def text_in(folder):
    files = files_in(folder).items()
    return b"".join(gzip.decompress(data) if name.endswith(".gz") else data for name, data in files)


@COPIERS
@pytest.mark.parametrize("name", STORES)
def test_a_copy_gives_the_rows_of_its_store(name, copy, tmp_path):
    store, out = STORES[name](tmp_path / name), tmp_path / "out"
    assert copy(store, out)
    before, after = (
        (
            rows(richscan.scan_archive(path, tool_calls=True, unique=True), "origin"),
            rows(richscan.read_replies(path, reasoning=True)),
        )
        for path in (store, out)
    )
    assert all(before)
    assert after == before
    text = text_in(out)
    assert (PRIVATE.encode() in text, b"$hex" in text) == (False, False)
    assert (b"SECRET" if copy is strip else b"</think>Here") not in text


def test_a_databases_copy_has_a_file_for_each_conversation(tmp_path):
    home = openclaw(tmp_path / ".openclaw/agents/a/agent/openclaw-agent.sqlite").parents[3]
    changes = strip(home, tmp_path / "out")
    folder = "agents/a/agent/openclaw-agent.sqlite/sessions"
    names = [f"{folder}/{name}.jsonl" for name in ("s1", "___s2", "s3")]
    assert files_in(tmp_path / "out").keys() == set(names)
    assert [(c.file, c.line, c.copy) for c in changes] == [
        (str(home / name), 3, str(tmp_path / "out" / name)) for name in names
    ]
    first = json.loads((tmp_path / "out" / names[0]).read_bytes().splitlines()[0])
    added = {"channel": "telegram", "target": "42", "model": "model-x"}
    assert first == {"type": "session", "id": "s1", "richscanSession": added}


def test_no_member_leaves_its_stores_folder(tmp_path):
    strip(tar_backup(tmp_path / "b.tar.gz"), tmp_path / "out")
    assert os.listdir(tmp_path / "out/b.tar.gz/_/sessions") == ["s5.jsonl"]


@COPIERS
@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_stores_copy_is_as_private_as_the_store(copy, tmp_path):
    tar_backup(path := tmp_path / "b.tar.gz").chmod(0o600)
    copy(path, tmp_path / "out")
    made = [tmp_path / "out/b.tar.gz", *(tmp_path / "out/b.tar.gz").rglob("*")]
    assert {stat.S_IMODE(each.stat().st_mode) for each in made} == {0o600, 0o700}


@COPIERS
@pytest.mark.parametrize("name", ["openclaw-agent.sqlite", "openclaw-backup.tar.gz"])
def test_a_store_that_is_cut_off_has_no_copy(name, copy, tmp_path):
    store, problems = STORES[name](tmp_path / name), []
    copy(store, tmp_path / "out")
    os.truncate(store, store.stat().st_size // 2)
    copy(store, tmp_path / "out", on_problem=problems.append)
    assert "the earlier one was removed" in problems[-1].message
    assert not problems[-1].warning
    assert files_in(tmp_path / "out") == {}


def test_a_damaged_row_is_reported_and_the_others_are_copied(tmp_path):
    store, problems = openclaw(tmp_path / "a.sqlite"), []
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        database.execute("UPDATE transcript_events SET event_zstd = x'00' WHERE seq = 0")
    strip(store, tmp_path / "out", on_problem=problems.append)
    assert [(problem.file, problem.line, problem.warning) for problem in problems] == [
        (str(store), 1, False)
    ]
    assert len(list(richscan.read_replies(tmp_path / "out"))) == 4


@COPIERS
def test_a_conversation_that_left_the_database_leaves_the_copy(copy, tmp_path):
    store = openclaw(tmp_path / "a.sqlite")
    copy(store, tmp_path / "out")
    theirs = write(tmp_path / "out/a.sqlite/sessions/notes.txt", b"Their work.")
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        database.execute("DROP TABLE session_transcript_archives")
    copy(store, tmp_path / "out")
    assert sorted(os.listdir(theirs.parent)) == ["notes.txt", "s1.jsonl", "s3.jsonl"]
    write(theirs.with_name("s1.jsonl"), b"Their work.")
    with pytest.raises(FileExistsError, match=r"s1\.jsonl exists"):
        copy(store, tmp_path / "out")


def test_a_conversation_that_is_also_a_file_is_copied_once(tmp_path):
    openclaw(tmp_path / "in/openclaw-agent.sqlite")
    write(tmp_path / "in/sessions/x.jsonl.zst", zstd().compress(jsonl(entries("s2"))))
    strip(tmp_path / "in", tmp_path / "out")
    names = sorted(map(os.path.basename, files_in(tmp_path / "out")))
    assert names == ["s1.jsonl", "s3.jsonl", "x.jsonl.zst"]


@COPIERS
def test_a_run_that_copies_nothing_is_an_error(copy, tmp_path):
    write(tmp_path / "chats/a.csv", f"role,content,time\nassistant,Hi,{SECONDS}\n".encode())
    problems = []
    copy(tmp_path / "chats", tmp_path / "out", on_problem=problems.append)
    assert [(p.reason, p.warning) for p in problems] == [
        ("not_copied", True),
        ("not_written", False),
    ]
    assert not (tmp_path / "out").exists()


@COPIERS
def test_a_document_that_is_no_conversation_is_not_copied(copy, tmp_path):
    write(tmp_path / "chats/a.json", json.dumps({"a": PRIVATE}).encode())
    problems = []
    copy(tmp_path / "chats", tmp_path / "out", on_problem=problems.append)
    assert (problems[0].reason, files_in(tmp_path / "out")) == ("unknown_shape", {})


def test_a_normalized_reply_keeps_its_row(tmp_path):
    thought = "<think>The user must not see this line.</think>"
    texts = ["NO_REPLY", "[[reply_to:1]]", "<think>Cut", "Hi<|im_end|>", f"{thought}Yes."]
    mirror = event("The user must not see this line. Yes.", model="delivery-mirror")
    replies = [event(text, id=str(number)) for number, text in enumerate(texts)]
    path = write(tmp_path / "a.jsonl", jsonl([header("s"), *replies, mirror]))
    [copy] = richscan.normalize_archive(path, tmp_path / "out")
    before, after = (list(richscan.read_replies(p, reasoning=True)) for p in (path, copy.copy))
    assert (copy.changed, after[0].silent, after[-1].leaked) == (5, True, True)
    assert rows(after) == rows(before)


def test_normalize_takes_text_as_one_message(tmp_path):
    [copy] = richscan.normalize_archive(write(tmp_path / "a.md", REPLY.encode()), tmp_path / "out")
    [row] = richscan.read_replies(copy.copy)
    assert (copy.changed, row.text, row.media) == (1, "Here.", (SIGNED,))
