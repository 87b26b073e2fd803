"""What is left of a text is safe to show: no new directive, and no image from a refused host."""

import random

import generated
import pytest
from invariants import OPEN, check_stream_equals_parse

from richscan import Policy

VOICE = "[[audio_as_voice]]"
SECRET = "https://evil.example.net/p.png?d=SECRET"
DIRECTIVES = [
    "MEDIA:/s/a.png", "MEDIA: https://example.com/a.png", "media:/s/a.png", "[[reply_to:7]]",
    "[[ reply_to_current ]]", '[embed ref="a" /]', "![a](https://example.com/i.png)",
]  # fmt: skip
WHAT_GOES = [
    VOICE, "[[tts]]", "<|end_of_turn|>", '[embed ref="b" /]', "<tool_call>{}</tool_call>",
    "\ue200cite\ue202turn0\ue201", "![b](https://example.com/j.png)", "</tool_call>", "[e~[",
]  # fmt: skip
POLICIES = [
    Policy(markdown_images=True, **OPEN),
    Policy(dialect="hermes", **OPEN),
    Policy(dialect="protocol", **OPEN),
]


def live(core, text, policy):
    """What a second parser would act on."""
    reply = core.parse(text, policy)
    return reply.media, reply.canvases, reply.reply_to_id, reply.reply_to_current


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        (f"MEDIA{VOICE}:/a.png", "M\u2060EDIA:/a.png"),
        (f"[[reply_to{VOICE}:7]]", "[\u2060[reply_to:7]]"),
        (f"Social media{VOICE}: fun", "Social media: fun"),
    ],
)
def test_a_joined_marker_is_broken(core, text, visible):
    assert core.parse(text).text == visible


def test_a_removal_never_makes_a_directive(core):
    rng = random.Random(1)
    for _ in range(2500):
        text, policy = rng.choice(DIRECTIVES), rng.choice(POLICIES)
        for _ in range(rng.randint(1, 3)):
            cut = rng.randint(0, len(text))
            text = text[:cut] + rng.choice(WHAT_GOES) + text[cut:]
        text = rng.choice(["", "Hi.\n", "Hi ", "NO_REPLY "]) + text
        reply = core.parse(text, policy)
        # A refused line that stays as a link was a directive all along.
        assert reply.rejected or not any(live(core, reply.text, policy)), text
        check_stream_equals_parse(core, generated.cut(rng, text), policy)


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize(
    "lists", [{"allow_hosts": ["example.com"]}, {"deny_hosts": ["evil.example.net"]}]
)
@pytest.mark.parametrize(
    "written",
    [
        f"![x]({SECRET})", f"![x](<{SECRET}> 'title')", f"![x](http{SECRET[5:]})",
        f"![x]({SECRET[6:]})", f"[![x]({SECRET})](https://example.com)",
    ],
)  # fmt: skip
def test_an_image_from_a_refused_host_becomes_a_link(core, written, lists, images):
    policy, text = Policy(markdown_images=images, **lists), f"Sée {written} here"
    reply = core.parse(text, policy)
    assert reply.text.replace("\u2060", "") == text.replace("![", "[")
    (rejection,) = reply.rejected
    assert text[rejection.start : rejection.end].startswith("![x](")
    assert text[rejection.end - 1] == ")"
    check_stream_equals_parse(core, list(text), policy)


@pytest.mark.parametrize(
    "text", [f"![x][r]\n\n[r]: {SECRET}", f'<img src="{SECRET}">', f"![x{VOICE}]({SECRET})"]
)
def test_an_image_whose_host_is_not_plain_is_broken_under_host_lists(core, text):
    visible = core.parse(text, Policy(allow_hosts=["example.com"])).text
    assert "![" not in visible
    assert "<img" not in visible


def test_an_image_stays_where_no_list_refuses_it(core):
    text = f"![x](https://example.com/a.png) and `![x]({SECRET})`"
    assert core.parse(text, Policy(allow_hosts=["example.com"])).text == text
    assert core.parse(f"![x]({SECRET})").text == f"![x]({SECRET})"


@pytest.mark.parametrize(
    "text",
    [
        "Media: /var/www/media/", "  media: /srv/media", "Media: https://acme.example.com/press",
        "media: https://example.zip", "Media: https://example.com/?a=b.png", "media: ~/x.unknown",
    ],
)  # fmt: skip
def test_a_keyword_in_another_case_needs_a_known_extension(core, text):
    assert core.parse(text, POLICIES[0]).text == text
    assert len(core.parse("Media: https://example.com/a.png?b", POLICIES[0]).media) == 1


@pytest.mark.parametrize(
    ("text", "visible", "sources"),
    [
        ("See MEDIA：**/srv/s.png", "See MEDIA：**/srv/s.png", []),
        ("See (MEDIA:/a.png).", "See.", ["/a.png"]),
        ("See (the plot, MEDIA:/a.png).", "See (the plot, ).", ["/a.png"]),
        ("See ![x](MEDIA:/a.png) here", "See here", ["/a.png"]),
        ("See [x](MEDIA:/a.png", "See [x](MEDIA:/a.png", []),
    ],
)
def test_a_loose_source_leaves_no_stray_mark(core, text, visible, sources):
    reply = core.parse(text, POLICIES[1])
    assert (reply.text, [item.source for item in reply.media]) == (visible, sources)


@pytest.mark.parametrize(
    "text",
    [
        "Let me check: <think>\nMEDIA:%s\n</think> Done.",
        "The <think> tag opens it,\nMEDIA:%s\nand </think> ends it.",
        "Hm.\nMEDIA:%s\n</thin",
    ],
)
def test_in_doubt_the_file_does_not_go(core, text):
    text %= "https://example.com/a.png"
    assert core.parse(text).media == ()
    check_stream_equals_parse(core, list(text), Policy())
