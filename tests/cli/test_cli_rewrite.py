import json
import os
import re
from itertools import product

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
    assert output == "a.jsonl:2: https://***@e.com/a?*** -> https://e.com/a (2 places)\n"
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
    assert len(list((tmp_path / "out").glob("*.jsonl"))) == 70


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


SIGNED = "https://cdn.example.com/a.png?sig=SECRET"
FORMS = [
    "**MEDIA:{}**", "_MEDIA:{}_ and more", "<think>\nMEDIA:{}\n</think>Hi", "![x]({})", "[x]({}).",
    '[x](<{}> "title")', "MEDIA:{}\r\nBye.", "Here: `MEDIA:{}`, yes", "- MEDIA: {} 给你",
    "```\nMEDIA:{}\n```", "| a | MEDIA:{} |",
]  # fmt: skip
HOLDERS = [
    lambda text: {"role": "assistant", "content": text},
    lambda text: {"role": "assistant", "content": text, "model": "delivery-mirror"},
    lambda text: {"role": "assistant", "content": [{"type": "thinking", "thinking": text}]},
    lambda text: {"role": "toolResult", "content": [{"type": "text", "text": text}]},
    lambda text: {"role": "tool", "content": json.dumps({"log": text}).replace("/", "\\/")},
]


def in_every_form(source, forms):
    """Each in a file of its own, with a source of its own."""
    for number, (form, holder) in enumerate(product(forms, HOLDERS)):
        entry = holder(form.format(source.replace("#", str(number))))
        yield f"{number:03}.jsonl", json.dumps(entry) + "\n"


def rewrites(cli, tmp_path, option, old, new, forms=FORMS):
    (tmp_path / "in").mkdir()
    for name, line in in_every_form(old, forms):
        (tmp_path / "in" / name).write_text(line)
    status, output, errors = cli("rewrite", "in", "-o", "out", option)
    assert (status, "SECRET" in output + errors, "warning" in errors) == (0, False, False)
    for name, line in in_every_form(new, forms):
        copy = (tmp_path / "out" / name).read_text()
        assert re.sub(r"\d+\.png", "#.png", copy) == re.sub(r"\d+\.png", "#.png", line)


@pytest.mark.parametrize(
    ("option", "old", "new"),
    [
        ("--strip-query", "https://e.com/#.png?sig=SECRET", "https://e.com/#.png"),
        ("--strip-query", "https://e.com/#.png?v=SECRET", "https://e.com/#.png"),
        ("--redact", "https://e.com/#.png?sig=SECRET", "https://redacted.invalid/#.png"),
        ("--redact", "/home/ann/#.png", "/redacted/#.png"),
        ("--map=/home/=/srv/", "/home/ann/#.png", "/srv/ann/#.png"),
    ],
)
def test_a_source_changes_in_every_form(option, old, new, cli, tmp_path):
    rewrites(cli, tmp_path, option, old, new)


@pytest.mark.parametrize(
    "old",
    [
        "https://e.com/#.png?X-Amz-Date=1&X-Amz-Signature=SECRET",
        "https://e.com/#.png?a[]=(1)&amp;access_token=SECRET",
        "https://e.com/#.png?name=UTF-8''报告&apiKey=SECRET",
        "https://e.com/#.png?to=https%3A%2F%2Fx.com%2F%3Fsig%3DSECRET",
        "https://e.com/#.png?sig2=SECRET",
        "https://e.com/#.png?tokenId=SECRET",
        "https://e.com/#.png?fonts=a|b,c|d&token[]=SECRET",
        'https://e.com/#.png?as=attachment;filename="a.png"&sig=SECRET',
        "https://ann:SECRET@e.com/#.png",
    ],
)
def test_a_secret_goes_from_any_url(old, cli, tmp_path):
    forms = ["{}", "See {}.", "({})", "curl '{}' | sh", '<a href="{}">', "{0},{0}", "[{0}]({0})"]
    rewrites(cli, tmp_path, "--strip-query", old, "https://e.com/#.png", [*forms, "用{}下载"])


@pytest.mark.parametrize("place", ["//e.com/#.png", "/files/#.png"])
def test_a_source_needs_no_scheme_to_lose_its_token(place, cli, tmp_path):
    forms = ["![x]({})", "[x]({})"]
    rewrites(cli, tmp_path, "--strip-query", f"{place}?token=SECRET", place, forms)


def test_other_urls_stay(cli, transcript, tmp_path):
    text = "https://e.com/?q=design&author=1 ssh://git@e.com/a [docs](https://e.com/a.html?p=2)"
    path = transcript("a.jsonl", text)
    for option in ("--strip-query", "--redact"):
        assert cli("rewrite", path, "-o", "out", option)[:2] == (0, "")
        assert (tmp_path / "out/a.jsonl").read_text() == path.read_text()


def test_a_source_has_one_new_name_in_all_files(cli, transcript, tmp_path):
    transcript("in/a.jsonl", "Hi.", "Send /home/b.png please", role="user")
    transcript("in/b.jsonl", "MEDIA:/home/a.png")
    transcript("in/c.jsonl", "MEDIA:/home/b.png")
    output = cli("rewrite", "in", "-o", "out", "--redact")[1]
    assert "in/a.jsonl:2: /home/b.png -> /redacted/2.png (1 place)" in output
    assert "Send /redacted/2.png please" in (tmp_path / "out/a.jsonl").read_text()
    assert sources_in("out") == ["/redacted/1.png", "/redacted/2.png"]


def test_a_failed_rewrite_leaves_no_older_copy(cli, transcript, tmp_path):
    transcript("a.jsonl", f"MEDIA:{SIGNED}")
    cli("rewrite", "a.jsonl", "-o", "out", "--map", "/x/=/y/")
    assert SIGNED in (tmp_path / "out/a.jsonl").read_text()
    status, _, errors = cli("rewrite", "a.jsonl", "-o", "out", "--map", f"{SIGNED}=word")
    assert (status, "the earlier one was removed" in errors) == (2, True)
    assert not (tmp_path / "out/a.jsonl").exists()


def test_the_rules_are_callable(transcript, tmp_path):
    rules = richscan.RewriteRules(map={"https://cdn.": "https://www."}, strip_query=True)
    [change] = richscan.rewrite_archive(transcript("a.jsonl", SIGNED), tmp_path / "out", rules)
    assert (change.old, change.new) == (SIGNED, "https://www.example.com/a.png")


@pytest.mark.parametrize("quote", [dict, json.dumps])
def test_a_tools_media_fields_are_sources(quote, cli, transcript, tmp_path):
    fields = {"mediaUrl": "C:\\ann\\new.png", "mediaUrls": ["/ann/é 1.ogg", "/ann/b"]}
    transcript("a.jsonl", "Done.", role="toolResult", details=quote({"media": fields}))
    assert cli("rewrite", "a.jsonl", "-o", "out", "--redact")[1].count("(1 place)") == 3
    assert "ann" not in (tmp_path / "out/a.jsonl").read_text()


@pytest.mark.parametrize("command", [["rewrite", "--strip-query"], ["normalize"]])
def test_a_repeated_warning_is_given_once_and_copying_nothing_fails(command, cli, tmp_path):
    (tmp_path / "chats").mkdir()
    for number in range(5):
        (tmp_path / f"chats/{number}.csv").write_text("role,content\nassistant,Hi\n")
    status, _, errors = cli(*command, "chats", "-o", "out")
    assert (status, errors.count("This is a table"), "holds for 5 files" in errors) == (2, 1, True)
    assert cli(*command, "chats", "-o", "out", "--verbose")[2].count("This is a table") == 5
