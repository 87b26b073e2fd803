import random

import pytest

from richscan import Policy, lint, neutralize, parse, scan

IMAGES = Policy(markdown_images=True)
PIECES = [
    "MEDIA:/a.png", "media: https://example.com/a.png", "[[reply_to:1]]", "[[ audio_as_voice ]]",
    "[[reply_to_current", '[embed ref="a" /]', "[EMBED\nref='a'/]", "![a](https://example.com/a)",
    "```", "````", "~~~", "```py\n", "\n```\n", "\n~~~\n", "``", "- ", "1. ", "> ", "# ", "    ",
    "  ", "\r\n", "\n\n", "word", "[[", "](", "![", "MED", "IA:/a.png", "embed ref='a'/]",
    "reply_to:1]]", "(https://example.com/a)", *"\n\n\n``\\[]!\t\r \xa0\u3000\ufeff~\"",
]  # fmt: skip
LONG_PIECES = [" " * 17000, "a" * 16370, "`" * 17000, "> " * 70, "~" * 17000, "a\n" * 8190]
# What stands before the quoted text, and before each of its further lines.
PLACES = [
    ("", ""), ("Quote: ", ""), ("Quote:\n", ""), ("> ", "> "), ("> ", ""), ("- ", "  "),
    ("1. ", ""), ("- > ", "  > "), ("[[reply_to_current]] ", ""), ("See [", ""), ("Look!", ""),
]  # fmt: skip
FOLLOWERS = [
    "[[reply_to:next]] ` `` ```",
    " [[reply_to:next]] ` `` ```",
    "\n[[reply_to:next]] ` `` ```",
    "\nMEDIA:https://example.com/next",
    "![a](https://example.com/next) ` ``",
]


def texts(pieces, count):
    rng = random.Random(2)
    for _ in range(count):
        yield rng, "".join(rng.choices(pieces, k=rng.randint(1, 9)))


def delivered(message):
    reply = parse(message, IMAGES)
    assert not any((reply.rejected, reply.canvases, reply.duplicates, reply.audio_as_voice))
    assert reply.reply_to_current <= message.startswith("[[reply_to_current]] ")
    return [item.source for item in reply.media] + [reply.reply_to_id] * bool(reply.reply_to_id)


@pytest.mark.parametrize(("pieces", "count"), [(PIECES, 1500), (PIECES + LONG_PIECES * 2, 40)])
def test_it_carries_no_directive_and_hides_none(pieces, count):
    for rng, text in texts(pieces, count):
        safe = neutralize(text, keep_blocks=rng.random() < 0.5)
        assert safe.replace("\u2060", "").strip("\n") == text.strip("\n")
        assert parse(safe, IMAGES).text == safe
        before, margin = rng.choice(PLACES)
        quoted = before + safe.replace("\n", "\n" + margin)
        assert delivered(quoted) == [], quoted
        for follower in FOLLOWERS:
            expected = "next" if "reply_to" in follower else "https://example.com/next"
            assert delivered(quoted + follower) == [expected], quoted + follower


def test_the_callers_indentation_does_not_make_the_last_line_code():
    item = "- " + neutralize("\n\n  word").replace("\n", "\n  ")
    assert delivered(item + "[[reply_to:next]]") == ["next"]


def test_two_halves_make_no_directive():
    for directive in PIECES[:8]:
        for cut in range(len(directive)):
            assert delivered(neutralize(directive[:cut]) + neutralize(directive[cut:])) == []


@pytest.mark.parametrize("margin", ["", "Quote:\n", "  ", "- ", "> "])
@pytest.mark.parametrize(
    ("before", "after"),
    [("`", "`"), ("``", "``"), ("~", "~"), ("~~", "~~"), ("", "~~"), ("", "``")],
)
def test_its_ends_make_no_fence_with_the_callers_marks(margin, before, after):
    for text in ["`", "``", "```", "`` a", "~", "~~", "~~~", "~ a ~", "`a`", "``\nb"]:
        quoted = margin + before + neutralize(text) + after
        follower = "\n\n" + margin.replace("- ", "  ") + "[[reply_to:next]]"
        assert delivered(quoted + follower) == ["next"], quoted


def test_a_second_pass_changes_nothing():
    for _, text in texts(PIECES, 2000):
        assert neutralize(neutralize(text)) == neutralize(text), text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hello there!",
        "Social media: a `span`, a [[wiki link]] and a [link](https://example.com).",
        "Done; the notes are in notes.md.",
    ],
)
def test_harmless_text_is_unchanged(text):
    assert neutralize(text) == text


def test_a_closed_block_may_stay_a_block():
    text = "Code:\n```rust\nlet a = vec![1];\nif [[ -f a ]]; then `b\n```\nDone."
    assert neutralize(text, keep_blocks=True) == text


@pytest.mark.parametrize("fence", ["```", "````", "~~~"])
def test_it_stays_inside_the_callers_fence(fence):
    for _, text in texts([*PIECES, "\n```py\na\n```\n", "\n~~~~\n~~~~\n"], 500):
        assert delivered(f"{fence}\n{neutralize(text)}\n{fence}\n[[reply_to:next]]") == ["next"]


@pytest.mark.parametrize("line", ["MEDIA:chart.png ", "MEDIA:chart.png, ", "MEDIA:/s/Makefile "])
def test_it_adds_no_source_to_the_callers_line(line):
    pieces = ["./other.pdf", "b.pdf", "'c d.png'", "[e](/f.png)", "/g", "see", "h/i.qqq", *" ,;."]
    for _, text in texts([*pieces, "https://example.com/j", "\\n", "**", '"', "file:"], 500):
        safe = neutralize(text)
        assert len(scan(line + safe)) <= 1, text
        assert neutralize(safe) == safe


def test_lint_has_nothing_to_say_about_it():
    assert lint(neutralize("\n".join(PIECES[:8]))) == []


def test_wrong_type():
    with pytest.raises(TypeError, match="bytes"):
        neutralize(b"a")
