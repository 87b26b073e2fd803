"""Seeded transcripts, in random spellings."""

import json
import random
import re

import pytest
from archive_generated import random_entry, random_newer_entry, random_spelling
from archive_samples import event, said

import richscan
from richscan import Policy

POLICY = Policy(markdown_images=True, trusted_tools=["tts"])
# Each has a mark, which nothing else in a transcript has.
OLD = [
    "/srv/OLD.png", "/srv/OLD.png.gz", "/srv/OLD/报告 1.pdf", "./OLD😀.mp3", "C:\\OLD\\new.png",
    "https://e.com/OLD", "https://e.com/OLD?a=1&b=%2F", "https://u:p@e.com/OLD/é.png", "/OLD/图",
]  # fmt: skip
NEW = [
    "/n.png", "/a b", "n.pdf", "/n.xlsx - 1.csv", 'D:\\"n"\\t.png', "https://e.com/n (1",
    "/é😀.ogg", "/it's.png", "https://e.com/n,", "/n [[reply_to:1]].png",
]  # fmt: skip


def write(path, entries, rng):
    path.write_text("".join(random_spelling(rng)(entry) + "\n" for entry in entries), "utf-8")


def rewritten(path, new_source, problems):
    folder = path.parent / "out"
    richscan.rewrite_archive(path, folder, new_source, policy=POLICY, on_problem=problems.append)
    return folder / path.name


def entries_with(sources, seed):
    """The same seed gives the same transcript around other sources."""
    rng, spelling, entries = random.Random(seed), random.Random(seed), []
    for source in sources:
        arguments = {"media": source, "caption": "A chart"}
        quoted = random_spelling(spelling)
        function = {"name": "message", "arguments": quoted(arguments)}
        entries.append(
            rng.choice([
                said([{"type": "toolCall", "name": "message", "arguments": arguments}]),
                said(None, tool_calls=[{"function": function}]),
                event("Here.", openclawDelivery={"mediaUrls": [source]}),
                said("", richscanRejected=[{"reason": "traversal", "source": source}]),
            ])
        )  # fmt: skip
        prose = rng.choice(["See {}.", "{}", "a\n{}\nb", "`{}`", "({})", 'It is "{}", yes'])
        entries += (
            said(prose.format(source), "user"),
            said(quoted({"ok": True, "sent": [source, prose.format(source)]}), "tool"),
            said(quoted({"body": quoted({"url": source})}), "tool"),
        )
    rng.shuffle(entries)
    return entries


def decoded(value):
    """With the JSON inside strings decoded too."""
    if isinstance(value, str) and value.startswith("{"):
        return ["quoted", decoded(json.loads(value))]
    if isinstance(value, dict):
        return {key: decoded(item) for key, item in value.items()}
    return list(map(decoded, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(60))
def test_each_repeat_changes_and_nothing_else(seed, tmp_path):
    rng, path, problems = random.Random(seed), tmp_path / "a.jsonl", []
    sources = rng.sample(OLD, 4)
    changes = {old: rng.choice(NEW) for old in sources[:3]}
    write(path, entries_with(sources, seed), rng)
    copy = rewritten(path, lambda record: changes.get(record.value), problems)
    expected = entries_with([changes.get(old, old) for old in sources], seed)
    assert decoded(list(map(json.loads, copy.read_bytes().splitlines()))) == decoded(expected)
    assert not problems


@pytest.mark.parametrize("seed", range(20))
def test_no_byte_changes_outside_what_changes_in_a_source(seed, tmp_path):
    """However deeply the one letter of each mark is escaped, only its own spelling may go."""
    rng, path = random.Random(seed), tmp_path / "a.jsonl"
    write(path, entries_with(rng.sample(OLD, 4), seed), rng)
    copy = rewritten(path, lambda record: record.value.replace("OLD", "O#D"), [])
    pieces = copy.read_bytes().split(b"#")
    assert len(pieces) == 4 * 5 + 1
    assert re.fullmatch(
        rb"(?:L|\\[\\u0-9A-Fa-f]{5,}?)".join(map(re.escape, pieces)), path.read_bytes()
    )


@pytest.mark.parametrize("seed", range(60))
def test_a_scan_finds_the_new_sources(seed, tmp_path):
    rng, path, problems = random.Random(seed), tmp_path / "a.jsonl", []
    changes = dict(zip(OLD, rng.sample(NEW, len(OLD)), strict=True))

    def line():
        wraps = rng.choices(["{}", "{}", '"{}"', "`{}`", "<{}>", "**{}**", "“{}”"], k=3)
        sources = [wrap.format(rng.choice(OLD)) for wrap in wraps[: rng.randint(1, 3)]]
        start = rng.choice(["", "  ", "[[reply_to:7]] "])
        return f"{start}MEDIA:{rng.choice([' ', ', ']).join(sources)}{rng.choice(['', ' Enjoy'])}"

    write(path, [event(f"Here.\n{line()}\n{line()}\nBye.") for _ in range(5)], rng)
    copy = rewritten(path, lambda record: changes.get(record.value), problems)
    assert not problems
    expected = [(r.line, changes.get(r.value, r.value)) for r in richscan.scan_archive(path)]
    assert [(record.line, record.value) for record in richscan.scan_archive(copy)] == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_identity_changes_no_byte_and_a_change_can_be_undone(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "a.jsonl"
    entries = [rng.choice([random_entry, random_newer_entry])(rng) for _ in range(40)]
    entries = [entry for entry in entries if "event_zstd" not in entry]
    write(path, [event("MEDIA:https://e.com/c"), *entries], rng)
    original = path.read_bytes()
    assert rewritten(path, lambda record: record.value, []).read_bytes() == original

    def swapping(old, new):
        return lambda record: new if record.value == old else None

    there = rewritten(path, swapping("https://e.com/c", "https://e.com/+c"), [])
    assert there.read_bytes() != original
    back = rewritten(there, swapping("https://e.com/+c", "https://e.com/c"), [])
    assert back.read_bytes() == original


SECRETS = [
    "https://e.com/{}.png?sig=SECRET", "HTTPS://e.com/报告{}?a=1&Signature=SECRET&b=%2F",
    "postgres://ann:SECRET@db{}/x", "https://e.com/{}#access_token=SECRET",
    "https://e.com/a_({}).png?x=(1)&token=a_SECRET-",
]  # fmt: skip
AROUND = [
    "MEDIA:", "\nMEDIA:", "\n", "\r\n", " ", " ", "**", "`", "![a](", ") ", "<think>", '"', "' ",
    "é😀 ", "\\ ", '[embed url="', '" /]', ", ", "\x1b[0m", "\t", "{", "] ",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(200))
def test_no_secret_is_left_in_a_copy(seed, tmp_path):
    rng, path, problems = random.Random(seed), tmp_path / "a.jsonl", []

    def text():
        urls = [rng.choice(SECRETS).format(rng.randrange(3)) for _ in range(3)]
        return "".join(
            f"{''.join(rng.choices(AROUND, k=2))}{url}{rng.choice(AROUND[2:8])}" for url in urls
        )

    quoted = random_spelling(rng)
    entries = [said(text()), said(text(), "user"), said(quoted({text(): [text()]}), "tool")]
    write(path, entries, rng)
    copy = rewritten(path, richscan.RewriteRules(strip_query=True), problems)
    assert problems == []
    assert "SECRET" not in str(decoded_tools(copy))


def decoded_tools(path):
    entries = list(map(json.loads, path.read_bytes().splitlines()))
    return [*entries[:-1], json.loads(entries[-1]["content"])]
