"""An archive's records are what `parse` finds, in each store's dialect and with nothing capped."""

import random
from dataclasses import replace

import pytest
from archive_generated import random_text
from archive_samples import SECONDS, event, jsonl, said, scan, write

import richscan
from richscan import Dialect, Policy

POLICIES = {
    "default": Policy(),
    "protocol": Policy(dialect="protocol", external_embeds=True),
    "hermes": Policy(dialect="hermes", embeds=False),
    "images": Policy(markdown_images=True, local_images=True, allow_hosts=["e.com"]),
    "denied": Policy(deny_hosts=["e.com"]),
}


def summary_of_reply(reply):
    return {
        "items": len(reply.media) + len(reply.canvases),
        "urls": [item.source for item in reply.media if item.remote],
        "duplicates": len(reply.duplicates),
        "rejected": [
            item.reason
            for item in reply.rejected
            if item.reason not in ("no_answer", "leaked_call")
        ],
        "voice": reply.audio_as_voice,
    }


def summary_of_records(records):
    items = [record for record in records if record.kind in ("media", "embed")]
    taken = [record for record in items if record.status in ("accepted", "unchecked")]
    return {
        "items": len(taken),
        "urls": [r.value for r in taken if r.kind == "media" and r.status == "accepted"],
        "duplicates": sum(record.status == "duplicate" for record in items),
        "rejected": [record.reason for record in items if record.status == "rejected"],
        "voice": any(r.kind == "audio_as_voice" and r.status == "accepted" for r in records),
    }


@pytest.mark.parametrize("name", POLICIES)
def test_records_equal_parse(name, tmp_path):
    rng, policy = random.Random(name), POLICIES[name]
    texts = [random_text(rng).replace("\ud83d", "") + rng.choice(["", "\n"]) for _ in range(1200)]
    texts.append("MEDIA:http://a.example.com/c.png\nHi</think>")
    texts.append("MEDIA:./a.png[[audio_as_voice]]![a](https://e.com/i.png)\n</think>")
    by_line = {line: [] for line in range(1, len(texts) + 1)}
    for record in scan(write(tmp_path / "a.jsonl", jsonl(map(said, texts))), policy=policy)[0]:
        by_line[record.line].append(record)
    listing = replace(policy, unchecked_files=True)
    for text, records in zip(texts, by_line.values(), strict=True):
        assert summary_of_records(records) == summary_of_reply(richscan.parse(text, listing)), text


SUSPECTS = [
    "[ reply_to:1]", "[AUDIO_AS_VOICE]", "[reply_to_current2]", "[tts]", "[[replyto:1]]", "[mood]",
    "[view ref=a]", "[embed]a[/embed]", "Media: a.png", "<|odd_token|>", "<｜odd▁token｜>",
    "<odd_token|>", "<odd_token｜>", "◁odd_token▷", "<<<ODD_TOKEN>>>", "[/ODD]", "</my_thought>",
    "\ue200", "\ue203", "![a](b.png)", "[[reply_to:2]]", "NO_REPLY", "<b>", "[a]", " ", "\n",
]  # fmt: skip


@pytest.mark.parametrize("name", POLICIES)
def test_the_engine_passes_over_nothing_that_lint_would_find(name, tmp_path):
    rng, policy = random.Random(name), POLICIES[name]
    bodies = [*SUSPECTS, *(random_text(rng).replace("\ud83d", "") for _ in range(300))]
    texts = [opening + body for body in bodies for opening in ("", "[[reply_to_current]]", "So ")]
    path = write(tmp_path / "a.jsonl", jsonl(map(said, texts)))
    listing = replace(policy, unchecked_files=True)
    assert [(each.line, each.reason) for each in richscan.lint_archive(path, policy=policy)] == [
        (line, finding.reason)
        for line, text in enumerate(texts, 1)
        for finding in richscan.lint(text, listing)
    ]


@pytest.fixture
def stores(tmp_path):
    """The same text in OpenClaw's store, in Hermes's, and in neither."""
    text = "<think>\nMEDIA:/thought.png\n</think>\n[[mood:glad]] [[tts]] See MEDIA:/loose.png"
    hermes = {"source": "slack", "started_at": SECONDS, "messages": [said(text)]}
    path = write(tmp_path / "a.jsonl", jsonl([event(text), hermes, said(text)]))

    def values(**options):
        records = scan(path, **options)[0]
        return [[record.value for record in records if record.line == line] for line in (1, 2, 3)]

    return values


def test_each_store_is_read_in_its_own_dialect_and_all_else_in_the_default(stores):
    assert stores() == [["tts"], ["/loose.png"], ["tts"]]


def test_the_caller_s_tags_count_in_every_store(stores):
    policy = Policy(dialect=Dialect.named("auto", tags=["mood"]))
    assert stores(policy=policy) == [["mood:glad"], ["mood:glad", "/loose.png"], ["mood:glad"]]


def test_a_dialect_that_is_named_wins(stores):
    assert stores(policy=Policy(dialect="protocol")) == [["/thought.png"]] * 3
    assert stores(dialect="openclaw") == [["tts"]] * 3


def test_an_explicit_auto_leaves_the_named_dialect_to_what_is_no_store(stores):
    found = stores(policy=Policy(dialect="protocol"), dialect="auto")
    assert found == [["tts"], ["/loose.png"], ["/thought.png"]]


def test_every_local_path_is_listed(tmp_path):
    text = "".join(f"MEDIA:/{number}.png\n" for number in range(150))
    path = write(tmp_path / "a.jsonl", jsonl([said(text)]))
    assert [record.status for record in scan(path)[0]] == ["unchecked"] * 150
    [row] = richscan.read_replies(path)
    assert (len(row.media), row.rejected) == (150, ())
