"""Rules and corners beyond the protocol's examples, each with its right value."""

import pytest
from generated import LIMIT
from invariants import OPEN, PROTOCOL, check_stream_equals_parse

from richscan import Policy

VOICE = "[[audio_as_voice]]"
URL = "https://example.com/a.png"
IMAGES = Policy(dialect="protocol", markdown_images=True, **OPEN)


def values(core, text):
    return [directive.value or directive.kind for directive in core.scan(text)]


@pytest.mark.parametrize(
    ("text", "sources", "visible"),
    [
        (f"MEDIA:/a.ogg {VOICE} /b.ogg", ["/a.ogg", "/b.ogg"], ""),
        (f"MEDIA:/a{VOICE}MEDIA:/b", ["/a", "/b"], ""),
        (f"MEDIA:my song.ogg {VOICE}", ["my song.ogg"], ""),
        (f"MEDIA:{URL}{VOICE}", [URL], ""),
        (f'MEDIA:"/a {VOICE}.png"', [f"/a {VOICE}.png"], ""),
        (f'MEDIA:/a.ogg"}}] {VOICE} hi', ["/a.ogg"], "hi"),
        ("MEDIA:a.png MEDIA:b.png", ["a.png", "b.png"], ""),
        ("MEDIA:a.png b.png", ["a.png"], "b.png"),
        ("MEDIA:a.png; 'b c.png'", ["a.png", "b c.png"], ""),
        ("MEDIA:/a.png、/b.png，c.png", ["/a.png", "/b.png", "c.png"], ""),
        ("MEDIA:/s/social media: plan.pdf", ["/s/social media: plan.pdf"], ""),
        ("MEDIA:/s/a media: /s/b.png", ["/s/a", "/s/b.png"], ""),
        ("MEDIA:/s/m.stl</final>", ["/s/m.stl"], "</final>"),
        ('MEDIA:/s/Makefile [embed ref="c" /]', ["/s/Makefile"], ""),
        ("MEDIA:/s/a.PNG now", ["/s/a.PNG"], "now"),
        ("MEDIA:/s/a.png_old and more", ["/s/a.png_old and more"], ""),
        ("MEDIA:/s/a.js/b.png x", ["/s/a.js/b.png"], "x"),
        ("MEDIA:/s/Budget.xlsx - Sheet1.csv", ["/s/Budget.xlsx"], "- Sheet1.csv"),
        ("MEDIA:``/s/a`b.png``", ["/s/a`b.png"], ""),
        ("MEDIA:[r](/s/Q3 plan (1).pdf)", ["/s/Q3 plan (1).pdf"], ""),
        ('MEDIA:![r](</s/a b.png> "T")', ["/s/a b.png"], ""),
        (f"MEDIA:{URL},{URL}2", [URL, f"{URL}2"], ""),
        (f"MEDIA:{URL}).**", [URL], ""),
        (f'MEDIA:{URL}\\"}},"x":1', [URL], ""),
        (f"MEDIA:{URL}。好", [URL], "。好"),
        ("\u3000MEDIA:\xa0/a.png\u3000", ["/a.png"], ""),
        ("\ufeffMEDIA:/a.png\nhi", ["/a.png"], "hi"),
        ("`a\nMEDIA:/a.png\nb`", ["/a.png"], "`a\nb`"),
        ("MEDIA:C://x/a.png", ["C://x/a.png"], ""),
        (f"MEDIA:http://example.com/a {URL}", [URL], ""),
        (f"MEDIA:http://example.com/a {VOICE} ftp://example.com/b", [], None),
    ],
)
def test_media_lines(core, text, sources, visible):
    reply = core.parse(text, PROTOCOL)
    assert [item.source for item in reply.media] == sources
    assert reply.text == (text.replace(VOICE + " ", "") if visible is None else visible)


@pytest.mark.parametrize(
    "text",
    [
        "Media: ~40/month", "Media: A: yes", "MEDIA:</final>", "MEDIA: my file.png is ready",
        "MEDIA:out/m.stl is ready", 'MEDIA:""', "a\rMEDIA:/a.png", "[[audio_as_voice] x",
        "[[reply_to_currently", "[[reply_to:a\tb]]", "[[reply_to:a\x85]]", "[[reply_to:9",
        "[[reply_to_current\n]] x".replace("[[", "x [["), "[[audıo_as_voice]]", f"    {VOICE}",
        '[embed ref="a"\n\n/]', "[embed \r\n\r\n/]", '[embed ref="a\nb" /]', "[embed ref=a /]",
        '[embed ref="a"title="b" /]', f"\\\\\\{VOICE}", f"\\`` {VOICE} `",
    ],
)  # fmt: skip
def test_text(core, text):
    assert core.scan(text) == []
    check_stream_equals_parse(core, list(text), IMAGES)


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        (f"a  \n{VOICE}\n\n", "a  "),
        (f"a\n \n{VOICE}\n\t\n\n b", "a\n \n b"),
        (f"a\n{VOICE}\n\n{VOICE}\n\nb", "a\n\nb"),
        (f"\n\n{VOICE}\n\nb", "b"),
        (f"  {VOICE} b", "b"),
        (f"\n  {VOICE} b", "\n  b"),
        (f"a{VOICE}b", "a b"),
        (f"好 {VOICE} {VOICE} ，好", "好，好"),
        (f"a {VOICE}  \r\n\r\n", "a\r\n\r\n"),
        (f"\ufeffa {VOICE}", "\ufeffa"),
        (f"\\\\{VOICE}", "\\\\"),
        (f"\\`{VOICE}`", "\\` `"),
        (f"\n[[reply_to_current]\n{VOICE} ```\n{VOICE}", f"```\n{VOICE}"),
    ],
)
def test_visible_text(core, text, visible):
    assert core.parse(text).text == visible


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (f"![a]({URL} 'b')", [URL]),
        (f"![a]({URL}?b=\\(1&amp;c&copyright;)", [f"{URL}?b=(1&c&copyright;"]),
        (f"[![a]({URL}) status][ci]", []),
        (f"[![a]({URL})] b", [URL]),
        (f"\\[![a]({URL})](b)", [URL]),
        (f"![a\n]({URL})", []),
        (f"![a]({URL} b)", []),
        (f"![{VOICE}]({URL})", []),
        (f"![embed diagram]({URL})", [URL]),
        ("![a](file:///a.png) ![b](data:image/png;base64,AA)", []),
    ],
)
def test_images(core, text, sources):
    reply = core.parse(text, IMAGES)
    assert ([item.source for item in reply.media], reply.rejected) == (sources, ())
    check_stream_equals_parse(core, list(text), IMAGES)


def test_nothing_counts_inside_an_embed(core):
    assert values(core, f'[embed title="{VOICE}" /]') == [f'title="{VOICE}"']


def test_an_id_is_measured_in_characters(core):
    for form in (str, str.encode):
        assert values(core, form(f"[[reply_to: {'字' * 256} ]]")) == ["字" * 256]
        assert values(core, form(f"[[reply_to:{'字' * 257}]]")) == []


@pytest.mark.parametrize("shift", range(3))
def test_a_directive_may_outgrow_the_near_part_of_its_window(core, shift):
    blanks = " " * shift + "\u3000" * (LIMIT // 8)
    for form in (str, str.encode):
        assert values(core, form(f"[[reply_to:{blanks}7]]")) == ["7"]


@pytest.mark.parametrize("filler", ["a", "é", "字", "😀"])
@pytest.mark.parametrize(
    ("before", "after", "found_within_limit"),
    [("MEDIA:/", "", True), ('[embed a="', '"/]', True), (f"`{VOICE}", "`", False)],
)
def test_the_limit_is_in_utf8(core, filler, before, after, found_within_limit):
    count, rest = divmod(LIMIT - len(before + after), len(filler.encode()))
    for extra, found in ((0, found_within_limit), (1, not found_within_limit)):
        text = f"x\n{before}{filler * count}{'a' * (rest + extra)}{after}\r\n"
        assert len(core.scan(text)) == len(core.scan(text.encode())) == found


def test_far_whitespace_stays(core):
    assert core.parse("a" + " " * (LIMIT + 5) + VOICE).text == "a" + " " * 5


def test_a_fence_is_judged_on_the_start_of_its_line(core):
    assert core.scan("```" + "a" * LIMIT + "`\nMEDIA:/a.png") == []
    assert len(core.scan("```" + "a" * (LIMIT - 4) + "`\nMEDIA:/a.png")) == 1


def test_containers_nest_64_deep(core):
    assert core.scan("> " * 64 + "~~~ " + VOICE) == []
    assert len(core.scan("> " * 65 + "~~~ " + VOICE)) == 1


def test_invalid_utf8_moves_no_offset(core):
    data = b"\xff\xe3\x80 [[reply_to:\xc2]]\x00"
    (directive,) = core.scan(data)
    assert (directive.start, directive.byte_end, directive.value) == (4, 18, "\ufffd")
    assert core.parse(data).text == "\ufffd\ufffd \x00"
