import json
import os

import pytest

import richscan


def sources_in(path):
    return [record.value for record in richscan.scan_archive(path)]


@pytest.mark.parametrize(
    ("options", "old", "new"),
    [
        (["--map", "/home/=/srv/"], "/home/a.png", "/srv/a.png"),
        (["--map", "/home/=/srv/"], "/x/home/a.png", "/x/home/a.png"),
        (["--map", "/a/=/1/", "--map", "/a/b/=/2/"], "/a/b/c.png", "/2/c.png"),
        (["--map", "/home/="], "/home/a.png", "a.png"),
        (["--map", "/my home/=/s v/"], "file:///my%20home/a.png", "file:///s%20v/a.png"),
        (["--map", "/home/=https://e.com/?f="], "/home/a.png", "https://e.com/?f=a.png"),
        (["--strip-query"], "https://u:p@e.com:8443/a.pdf?s=1#p2", "https://e.com:8443/a.pdf#p2"),
        (["--strip-query"], "https://u:p/w@e.com/a.png", "https://e.com/a.png"),
        (["--strip-query"], "https://e.com/a@2x.png?to=a@b", "https://e.com/a@2x.png"),
        (["--strip-query"], "s3://bucket/a.png?versionId=1", "s3://bucket/a.png"),
        (["--strip-query"], "/srv/why?.png", "/srv/why?.png"),
        (["--strip-query", "--map", "http:=https:"], "http://e.com/a?b", "https://e.com/a"),
        (["--redact"], "/home/ann/tax return.PDF", "/redacted/1.PDF"),
        (["--redact"], "/home/ann.b/notes", "/redacted/1"),
        (["--redact"], "https://u:p@e.com/a.png?s=b.c", "https://redacted.invalid/1.png"),
        (["--redact"], "https://secret.example.com", "https://redacted.invalid/1"),
        (["--redact", "--rejected"], "../a.png", "/redacted/1.png"),
        (["--redact", "--rejected"], "https://e.com/a.png", "https://e.com/a.png"),
    ],
)
def test_rules(options, old, new, cli, transcript):
    transcript("a.jsonl", f"MEDIA:{old}")
    assert cli("rewrite", "a.jsonl", "-o", "out", *options)[0] == 0
    assert sources_in("out/a.jsonl") == [new]


def test_placeholders_keep_sources_apart_and_stay_as_they_are(cli, transcript):
    transcript("a.jsonl", "MEDIA:/a.png /b.png", "MEDIA:/a.png")
    cli("rewrite", "a.jsonl", "-o", "out", "--redact")
    assert sources_in("out/a.jsonl") == [f"/redacted/{number}.png" for number in (1, 2, 1)]
    assert cli("rewrite", "out", "--dry-run", "--redact")[1] == ""


def test_a_dry_run_lists_the_changes_and_writes_nothing(cli, transcript):
    transcript("a.jsonl", "Soon: https://u:pw@e.com/a?s", "MEDIA:https://u:pw@e.com/a?s")
    status, output, errors = cli("rewrite", "a.jsonl", "-o", "out", "--strip-query", "--dry-run")
    assert output == "a.jsonl:2: https://***@e.com/a?s -> https://e.com/a (2 places)\n"
    assert errors.startswith("1 source would change, at 2 places in 1 file")
    assert (status, os.path.exists("out")) == (0, False)


def test_the_list_spells_controls_out(cli, transcript):
    transcript("a.jsonl", "", openclawDelivery={"mediaUrl": "/\x1b[2Ja.png"})
    assert "/\\x1b[2Ja.png" in cli("rewrite", "a.jsonl", "-o", "out", "--redact")[1]


def test_a_reader_that_leaves_does_not_stop_the_copies(spawn, transcript, tmp_path):
    for number in range(70):
        transcript(f"in/{number}.jsonl", "MEDIA:/a.png")
    with spawn("rewrite", "in", "-o", "out", "--redact", "--jobs=1") as process:
        process.stdout.close()
    assert len(list((tmp_path / "out").iterdir())) == 70


def test_standard_input(spawn, transcript, tmp_path):
    data = transcript("a.jsonl", "MEDIA:/a.png").read_bytes()
    spawn("rewrite", "-", "-o", "out", "--redact").communicate(data)
    copy = (tmp_path / "out" / "stdin.jsonl").read_bytes()
    assert json.loads(copy)["content"] == "MEDIA:/redacted/1.png"


def test_an_output_that_cannot_be_written(cli, transcript, tmp_path):
    transcript("a.jsonl", "MEDIA:/a.png")
    (tmp_path / "out").write_text("")
    status, output, errors = cli("rewrite", "a.jsonl", "-o", "out", "--redact")
    assert (status, output) == (2, "")
    assert "a.jsonl: not_written" in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "out"], "say what to change"),
        (["--redact"], "--output"),
        (["-o", "out", "--map", "/a"], "two prefixes"),
        (["-o", "out", "--redact", "--strip-query"], "whole source"),
        (["-o", ".", "--redact"], "is an input"),
    ],
)
def test_wrong_usage(options, cause, cli, transcript):
    transcript("a.jsonl", "MEDIA:/a.png")
    status, _, errors = cli("rewrite", "a.jsonl", *options)
    assert status == 2
    assert cause in errors
