"""With no options, a reply leaks nothing and loses nothing in silence."""

from enum import StrEnum

import pytest
from invariants import check_stream_equals_parse

from richscan import Dialect, FilePolicy, Policy

IMAGE = "https://cdn.example.com/a.png"
SITE = '[embed url="https://example.com/" /]'
THOUGHT = "<think>\nMEDIA:salaries.csv\n</think>No."


def read(core, text, policy):
    """The text, the items and the reasons, which a stream gives too."""
    for chunks in ([text], list(text) or [""]):
        check_stream_equals_parse(core, chunks, policy)
    reply = core.parse(text, policy)
    items = [item.source for item in reply.media] + [canvas.url for canvas in reply.canvases]
    return reply.text, items, [rejection.reason for rejection in reply.rejected]


def test_the_plain_call_hides_reasoning_and_its_files(core):
    reply, stream = core.parse(THOUGHT), core.Reader()
    assert (reply.text, reply.media, reply.rejected, core.scan(THOUGHT)) == ("No.", (), (), [])
    assert [s for s in stream.feed(THOUGHT) + stream.close() if isinstance(s, str)] == ["No."]
    assert core.parse("NO_REPLY").silent


@pytest.mark.parametrize("channel", ["web", "telegram", "discord", "slack", "whatsapp"])
def test_a_channels_preset_is_as_safe(core, channel):
    text, items, reasons = read(
        core, f"{THOUGHT}\nMEDIA:/a.png\n{SITE}", Policy.for_channel(channel)
    )
    assert (text, items, reasons) == (f"No.\n{SITE}", [], ["no_file_policy", "embed_unsafe_url"])


def test_three_options_give_the_bare_protocol(core):
    policy = Policy(dialect="protocol", unchecked_files=True, external_embeds=True)
    expected = ("<think>\n</think>No.", ["salaries.csv", "https://example.com/"], [])
    assert read(core, f"{THOUGHT}\n{SITE}", policy) == expected


@pytest.mark.parametrize(
    "written", ["MEDIA:/etc/shadow", "MEDIA:file:///etc/shadow", "![a](a.png)"]
)
def test_no_file_policy_no_local_file(core, written):
    assert read(core, written, Policy(local_images=True)) == ("", [], ["no_file_policy"])
    (item,) = core.parse(written, Policy(local_images=True, unchecked_files=True)).media
    assert not item.checked


def test_a_file_policy_wins_over_unchecked_files(core, workspace):
    policy = Policy(files=FilePolicy(workspace), unchecked_files=True)
    assert read(core, "MEDIA:/etc/hosts ./i.png", policy) == ("", ["./i.png"], ["outside_roots"])


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({}, False),
        ({"allow_hosts": ["example.com"]}, True),
        ({"allow_hosts": ["example.org"]}, False),
        ({"external_embeds": True}, True),
        ({"external_embeds": True, "allow_hosts": ["example.org"]}, False),
        ({"external_embeds": False, "allow_hosts": ["example.com"]}, False),
    ],
)
def test_an_embed_of_another_site(core, options, shown):
    expected = ("", ["https://example.com/"], []) if shown else (SITE, [], ["embed_unsafe_url"])
    assert read(core, SITE, Policy(**options)) == expected


@pytest.mark.parametrize(
    ("options", "count"),
    [({}, 100), ({"max_items": 3}, 3), ({"max_items": 0}, 0), ({"max_items": None}, 120)],
)
def test_the_cap_counts_attachments_and_canvases_but_no_repeats(core, options, count):
    lines = [f'MEDIA:{IMAGE}?{number}\n[embed ref="{number}" /]\n' * 2 for number in range(60)]
    text, items, reasons = read(core, "".join(lines) + "Done.", Policy(**options))
    assert (text, len(items), reasons) == ("Done.", count, ["too_many_items"] * (count < 120))


@pytest.mark.parametrize(("options", "count"), [({}, 100), ({"max_items": None}, 120)])
def test_the_cap_also_bounds_rejections_and_duplicates(core, options, count):
    text = f"MEDIA:{IMAGE}\n" + f"MEDIA:https://10.0.0.1/a.png\nMEDIA:{IMAGE}\n" * 120 + "Done."
    reasons = ["private_host"] * count + ["too_many_items"] * (count < 120)
    assert read(core, text, Policy(**options))[1:] == ([IMAGE], reasons)
    assert len(core.parse(text, Policy(**options)).duplicates) == count


def test_a_missing_answer_is_reported_past_the_cap(core):
    reasons = read(core, "MEDIA:../a.png\n" * 120 + "<think>Hm", Policy())[2]
    assert reasons[-2:] == ["too_many_items", "no_answer"]


def test_late_refusals_take_their_written_place(core):
    unit = f"MEDIA:{IMAGE}\nMEDIA:https://10.0.0.1/a.png\n用</think>户\n"
    assert read(core, unit * 3, Policy())[2] == ["in_reasoning", "private_host"] * 3


@pytest.mark.parametrize(
    ("text", "unanswered"),
    [
        ("<think>Hm", True),
        ("<think>", True),
        ("[[reply_to:7]] <think>Hm", True),
        ("<think>Hm</think>\n<think>And", True),
        ('<think>Hm</think><tool_call>{"name": "look"}</tool_call>', True),
        ("<think>Hm</think>", False),
        ("Hi.\n<think>Hm", False),
        (f"MEDIA:{IMAGE}\n<think>Hm", False),
        ('[embed ref="a" /]\n<think>Hm', False),
        ("NO_REPLY", False),
        ("", False),
    ],
)
def test_no_answer(core, text, unanswered):
    assert read(core, text, Policy())[2] == ["no_answer"] * unanswered


@pytest.mark.parametrize(
    "written", ["MEDIA:{}", "![a]({})", '[embed url="{}" /]', '[embed url="{}" target="x" /]']
)
@pytest.mark.parametrize(
    "start", ["https://u:pw", "http://u:pw", "ftp://pw", "https://u:a/pw", "https://u:a#pw"]
)
def test_what_is_refused_shows_no_password(core, written, start):
    text = "See:\n" + written.format(f"{start}@example.com/a.png")
    visible, items, reasons = read(core, text, Policy(markdown_images=True))
    assert (visible, items, len(reasons)) == ("See:", [], 1)


@pytest.mark.parametrize("stays", ["[embed /]", "MEDIA:http://example.com/b.png"])
def test_an_attachment_that_waited_outlives_an_item_that_stays(core, stays):
    text, items, _ = read(core, f"MEDIA:{IMAGE}\n<think>Hm</think>\n{stays}\n", Policy())
    assert (text.strip(), items) == (stays, [IMAGE])


def test_a_dialect_takes_the_members_of_a_string_enum(core):
    name = StrEnum("Name", ["pin", "aside", "hush"])
    dialect = Dialect(tags=[name.pin], hidden=[name.aside], silent=[name.hush])
    reply = core.parse("[[pin]]<aside>Hm</aside>hush", Policy(dialect=dialect))
    assert (reply.text, reply.tags, reply.silence_token) == ("", (("pin", None),), "hush")
