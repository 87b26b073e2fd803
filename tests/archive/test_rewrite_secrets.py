"""What `strip_query` removes, in every form that a secret takes, and what it leaves to code."""

import json
import random
import re
import string
from pathlib import Path
from urllib.parse import quote

import pytest
from archive_generated import random_spelling
from archive_samples import event, said

import richscan

# Each is a text with a place for a secret, and what stays of it.
FORMS = {
    "https://b.example.com/a.png?Expires=1&Signature={}": "https://b.example.com/a.png",
    "Exec completed (x, code 0) :: dir/a.png?Expires=1&Signature={}": (
        "Exec completed (x, code 0) :: dir/a.png"
    ),
    "Exec completed (x, code 0) :: ires=1&Signature={}": "Exec completed (x, code 0) :: ires=1",
    "![a](?sig={})": "![a]()",
    "b.example.com/a.png?sig={}&e=1": "b.example.com/a.png",
    "//b.example.com/a.png?X-Amz-Signature={}": "//b.example.com/a.png",
    "GET /a.png?access_token={} HTTP/1.1": "GET /a.png HTTP/1.1",
    "curl $BASE/a?token={}": "curl $BASE/a",
    "https://b.example.com/报告（1）.pdf?sig={}": "https://b.example.com/报告（1）.pdf",
    "https://b.example.com/甲、乙.pdf?sig={}": "https://b.example.com/甲、乙.pdf",
    "https://b.example.com/my file.png?sig={}": "https://b.example.com/my file.png",
    "https://b.example.com/a.png?e=1&amp;sig={}": "https://b.example.com/a.png",
    "https://b.example.com/a#access_token={}": "https://b.example.com/a",
    "postgres://ann:{}@db.example.com/a": "postgres://db.example.com/a",
    "https://api.telegram.org/file/bot123456:{}/a.jpg": (
        "https://api.telegram.org/file/bot123456:REDACTED/a.jpg"
    ),
    "/file/bot123456:{}/a.jpg": "/file/bot123456:REDACTED/a.jpg",
    "https://hooks.slack.com/services/T01/B02/{}": (
        "https://hooks.slack.com/services/T01/B02/REDACTED"
    ),
    "discord.com/api/webhooks/123456/{}": "discord.com/api/webhooks/123456/REDACTED",
}
AROUND = [
    "{}", "See {}.", "a\n{}\nb", "a\r\n{}\r\n", "MEDIA:{}", "`{}`", "({})", "'{}'", '"{}"', "<{}>",
    "**{}**", "![a]({})", "[a]({})", '[embed url="{}" /]', "<think>{}</think>", "| a | {} |",
    "用{}下载", "\x1b[1m{}\x1b[0m", "```sh\n{}\n```",
]  # fmt: skip
# Each kind of string in a transcript. `quoted` writes JSON inside a string.
HOLDERS = [
    lambda text, quoted: said(text),
    lambda text, quoted: said(text, "user"),
    lambda text, quoted: said(text, "system"),
    lambda text, quoted: event(text, model="delivery-mirror"),
    lambda text, quoted: event([{"type": "thinking", "thinking": text}]),
    lambda text, quoted: event([{"type": "toolCall", "name": "exec", "arguments": {"a": text}}]),
    lambda text, quoted: said(None, tool_calls=[{"function": {"arguments": quoted({"a": text})}}]),
    lambda text, quoted: event("Done.", "toolResult", details={text: [text]}),
    lambda text, quoted: said(quoted({"body": quoted({"log": text})}), "tool"),
    lambda text, quoted: event("Hi.", errorMessage=text),
    lambda text, quoted: {"type": "compaction", "summary": text},
    lambda text, quoted: {"kind": "event", "row": {"event_json": quoted(event(text))}},
]


def stripped(folder, *files):
    """The lines of each file's copy."""
    (folder / "in").mkdir()
    for number, lines in enumerate(files):
        (folder / f"in/{number}.jsonl").write_text("\n".join(lines) + "\n", "utf-8")
    problems, rules = [], richscan.RewriteRules(strip_query=True)
    richscan.rewrite_archive(folder / "in", folder / "out", rules, on_problem=problems.append)
    assert problems == []
    return [(folder / f"out/{n}.jsonl").read_bytes().splitlines() for n in range(len(files))]


def stripped_texts(folder, *texts):
    files = stripped(folder, *([json.dumps(said(text, "user"))] for text in texts))
    return [json.loads(line)["content"] for [line] in files]


def strings_in(value):
    """With those of the JSON inside strings."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    if isinstance(value, str) and value.startswith("{"):
        return strings_in(json.loads(value))
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_goes_and_the_rest_stays(form, tmp_path):
    assert stripped_texts(tmp_path, form.format("s3cret")) == [FORMS[form]]


def test_the_manuals_examples(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/rewriting.md").read_text("utf-8")
    before, after = zip(*re.findall(r"(?m)^\| `([^`]+)` \| `([^`]+)` \|$", manual), strict=True)
    assert stripped_texts(tmp_path, *before) == list(after)


@pytest.mark.parametrize("seed", range(40))
def test_no_planted_secret_is_left_in_a_copy(seed, tmp_path):
    rng, secrets, lines = random.Random(seed), [], [json.dumps(event("Hi."))]
    for form in FORMS:
        for holder in rng.sample(HOLDERS, 4):
            # A short secret is not sought elsewhere, so it must be found where it stands.
            letters = rng.choices(string.ascii_letters + string.digits, k=rng.choice([10, 24, 60]))
            secrets.append(secret := "".join(letters))
            text = rng.choice(AROUND).format(form.format(secret))
            lines.append(random_spelling(rng)(holder(text, random_spelling(rng))))
            if len(secret) >= 16:
                repeat = rng.choice(HOLDERS)(f"Bearer {secret}", random_spelling(rng))
                lines.insert(rng.randrange(len(lines)), random_spelling(rng)(repeat))
    [copy] = stripped(tmp_path, lines)
    assert len(copy) == len(lines)
    texts = strings_in(list(map(json.loads, copy)))
    assert [text for text in texts if any(secret in text for secret in secrets)] == []


@pytest.mark.parametrize(
    "code",
    [
        "curl https://e.com/a?token=$(cat f)&b=$B",
        'curl "https://e.com/a?token=$TOKEN"',
        "https://e.com/a?token=${TOKEN}&key=${keys[0]}",
        'f"https://e.com/a?token={token}"',
        '"https://e.com/a?token=%s" % token',
        '"https://e.com/a?token=" + token',
        "https://e.com/a?token=%TOKEN%",
        "https://e.com/a?token={{ secrets.TOKEN }}",
        "https://e.com/a?token=$(cat f)&b=2",
        "https://ann:$PASSWORD@e.com/a",
        "https://api.telegram.org/bot$TOKEN/getMe",
        "if (a&&key==b) x = y?token:none",
    ],
)
def test_code_stays_code(code, tmp_path):
    assert stripped_texts(tmp_path, code) == [code]


def test_a_variable_stays_beside_a_secret_that_goes(tmp_path):
    code = "curl https://e.com/a?sig=s3cret&user=$(cat f)"
    assert stripped_texts(tmp_path, code) == ["curl https://e.com/a?user=$(cat f)"]


def test_a_long_secret_goes_from_every_file_however_it_is_encoded(tmp_path):
    secret = "0123456789+abc/def="
    texts = [f"KEY={secret}", f"https://e.com/a?sig={quote(secret, safe='')}", f"x{secret}y"]
    assert stripped_texts(tmp_path, *texts) == ["KEY=REDACTED-1", "https://e.com/a", "xREDACTED-1y"]


def test_a_short_secret_may_be_a_word_elsewhere(tmp_path):
    texts = stripped_texts(tmp_path, "https://e.com/a?key=fifteen-letters", "fifteen-letters")
    assert texts == ["https://e.com/a", "fifteen-letters"]


def test_a_secret_that_is_also_a_number_leaves_valid_json(tmp_path):
    entry = said("https://e.com/a?token=98765432109876543", id=98765432109876543)
    [[line]] = stripped(tmp_path, [json.dumps(entry)])
    assert json.loads(line) == said("https://e.com/a", id=10**15 + 1)
