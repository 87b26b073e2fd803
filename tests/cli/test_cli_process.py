"""The command as a process: pipes, signals, full disks, workers and terminals."""

import json
import os
import re
import signal
import struct
import time
from contextlib import suppress

import pytest
from archive_samples import hermes_database, said
from rich.cells import cell_len

fcntl, pty, resource, termios = map(pytest.importorskip, ("fcntl", "pty", "resource", "termios"))


@pytest.fixture
def large(transcript):
    """Enough for two tasks, and more records than a pipe holds."""
    transcript("large.jsonl", *(f"[[reply_to:{n}]] {'x' * 1000}" for n in range(10_000)))
    return "large.jsonl"


def finish(process, data=b""):
    output, errors = process.communicate(data, timeout=60)
    return process.returncode, output, errors


def test_worker_threads_give_the_same_output(spawn, large):
    alone, together = (finish(spawn("scan", large, "-q", "-j", jobs)) for jobs in "12")
    assert alone == together
    assert json.loads(alone[1].splitlines()[-1])["line"] == 10_000


def test_standard_input(spawn):
    assert json.loads(finish(spawn("scan", "-"), b"a\nMEDIA:./a.png")[1])["byte_start"] == 2
    assert json.loads(finish(spawn("parse"), b"[[reply_to:7]] a")[1])["replyToId"] == "7"


def test_each_record_is_printed_as_its_line_arrives(spawn):
    with spawn("scan", "-") as process:
        for number in "123":
            process.stdin.write(
                b'{"role":"assistant","content":"[[reply_to:%b]]"}\n{' % number.encode()
            )
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["value"] == number
            process.stdin.write(b"}\n")
        assert finish(process)[0] == 0


def test_a_closed_pipe_ends_quietly(spawn, large):
    with spawn("scan", large, "-j", "2") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_output_leaves_the_old_one(spawn, tmp_path, number):
    (tmp_path / "out.csv").write_text("old")
    listen = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with spawn("scan", "-", "-o", "out.csv", "--force", preexec_fn=listen) as process:
        # More than a pipe holds, so the command is reading once this returns.
        process.stdin.write(b'{"role":"assistant","content":"[[reply_to:1]]"}\n' * 3000)
        process.send_signal(number)
        assert finish(process) == (130, b"", b"")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize("command", [["scan", "-o", "out/a.csv"], ["normalize", "-o", "out"]])
def test_a_full_disk_leaves_no_output(spawn, large, tmp_path, command):
    (tmp_path / "out").mkdir()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # noqa: E731
    status, _, errors = finish(spawn(*command, large, preexec_fn=limit))
    assert (status, list((tmp_path / "out").iterdir())) == (2, [])
    assert re.search(rb"out/\S+: File too large", errors)


# Runs a command, and kills it just before the rename with the given number.
KILLED_AT_RENAME = """
import itertools, os, sys
from richscan._cli import main

def count_renames(event, _, numbers=itertools.count(1)):
    if event == "os.rename" and next(numbers) == int(sys.argv[1]):
        os.kill(os.getpid(), 9)

sys.addaudithook(count_renames)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("command", [["rewrite", "--strip-query"], ["normalize"]])
@pytest.mark.parametrize("rename", range(1, 6))
def test_a_killed_copier_runs_again_and_clears_up(command, rename, spawn, transcript, tmp_path):
    """It renames two files, a conversation, its database's folder, and the manifest."""
    for name in "ab":
        transcript(f"in/sessions/{name}.jsonl", "MEDIA:https://e.com/a.png?sig=1")
    hermes_database(tmp_path / "in/state.db", [said("MEDIA:https://e.com/b.png?sig=2")])
    (spool := tmp_path / "spool").mkdir()
    arguments, env = [*command, "in", "-o", "out", "--jobs=1"], {"TMPDIR": str(spool)}
    killed = spawn(str(rename), *arguments, env=env, start=["-c", KILLED_AT_RENAME])
    assert finish(killed)[0] == -signal.SIGKILL
    assert finish(spawn(*arguments, env=env))[0] == 0
    assert list(spool.iterdir()) == []
    out = tmp_path / "out"
    assert {str(path.relative_to(out)) for path in out.rglob("*")} == {
        *(".richscan-copies", "sessions", "sessions/a.jsonl", "sessions/b.jsonl"),
        *("state.db", "state.db/sessions", "state.db/sessions/s1.jsonl"),
    }


def test_redirected_output_is_not_read_as_input(spawn, transcript, tmp_path):
    path = transcript("a.jsonl", "[[reply_to:1]]")
    with path.open("ab") as output:
        assert b"both an input and the output" in finish(spawn("scan", ".", stdout=output))[2]
    with (tmp_path / "found.jsonl").open("wb") as output:
        assert finish(spawn("scan", ".", stdout=output))[2].startswith(b"1 directive in 1 file ")


def test_a_scan_for_tags_loads_nothing_heavy(spawn, transcript):
    transcript("a.jsonl", "[[reply_to:1]]")
    errors = finish(spawn("scan", ".", env={"PYTHONPROFILEIMPORTTIME": "1"}))[2].decode()
    loaded = set(re.findall(r"\| +([\w.]+)", errors))
    assert "richscan" in loaded
    assert loaded & {"rich.console", "pyarrow", "fsspec", "distributed"} == set()


@pytest.fixture
def on_terminal(spawn):
    """What a command draws on 80 columns, without its colours."""

    def run(*arguments, during=lambda process, screen: None):
        screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        env = {"TERM": "xterm", "PYTHONUTF8": "1"}
        with spawn(*arguments, stdout=device, stderr=device, env=env) as process:
            os.close(device)
            drawn = during(process, screen) or b""
            process.stdin.close()
            with suppress(OSError):
                while chunk := os.read(screen, 65536):
                    drawn += chunk
        os.close(screen)
        return re.sub(r"\x1b\[\d+m", "", drawn.decode()).replace("\r\n", "\n")

    return run


@pytest.mark.parametrize("command", [["scan"], ["stats", "--by", "session"], ["lint"]])
def test_transcript_text_stays_text_on_a_terminal(on_terminal, transcript, command):
    odd = "[red]\x1b]0;title\x07\x9b\u202e"
    transcript("a.jsonl", f'MEDIA:"../{odd}{"好" * 60}.png"', session_id=odd)
    drawn = on_terminal(*command, "a.jsonl")
    assert "[red]\\x1b]0;title\\x07\\x9b\\u202e" in drawn
    assert drawn.replace("\n", "").isprintable()
    assert (
        max(cell_len(line) for line in drawn.splitlines() if not line.startswith("a.jsonl:")) <= 80
    )
    assert {"scan": "(traversal)", "stats": "█", "lint": "\n    ^^^"}[command[0]] in drawn


def test_a_long_run_shows_progress(on_terminal):
    def feed_until_drawn(process, screen):
        os.set_blocking(screen, False)
        for _ in range(600):
            process.stdin.write(b'{"role":"user","content":"%b"}\n' % (b"x" * 1000) * 2000)
            time.sleep(0.02)
            with suppress(BlockingIOError):
                drawn = os.read(screen, 1)
                os.set_blocking(screen, True)
                return drawn
        pytest.fail("nothing was drawn")

    assert re.search(
        r"(?s)━.* MB.*0 directives in 1 file", on_terminal("scan", "-", during=feed_until_drawn)
    )
