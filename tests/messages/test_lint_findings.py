import pickle
import random

import pytest

from richscan import FilePolicy, Policy, Reason, lint
from richscan._messages.lint.mends import MENDS

ANY_FILE = Policy(unchecked_files=True)
NEAR_MISSES = {
    "media_wrapped": [
        "**MEDIA:/tmp/a.png**", "**MEDIA:** /tmp/a.png", "**MEDIA**: a.png", "- MEDIA:a.png",
        "1. MEDIA:./a.png", "> MEDIA:https://example.com/a", "`MEDIA:/tmp/a.png`",
        "_MEDIA:./a.png_", '"MEDIA:a.png"', "[[reply_to_current]] <MEDIA:./a.webp> Hi",
    ],
    "media_mid_line": [
        "Here: MEDIA:/tmp/a.png", "好的MEDIA:./图.png", "Here: `MEDIA:/tmp/a.png`.",
        "Done.\\nMEDIA:/tmp/a.png", "See MEDIA: https://example.com/a for more",
        "[[Home]] MEDIA:./a.png",
    ],
    "media_in_code": ["```\nMEDIA:a.png\n```", "a\n\n    MEDIA:./a.png", "> ~~~\n> MEDIA:a.png"],
    "media_keyword": ["Media: photo.png", "MEDIA：/tmp/a.png", "MEDIA : /tmp/a.png"],
    "media_no_source": ["MEDIA:\n/tmp/a.png", "MEDIA:report"],
    "media_too_long": ["MEDIA:/" + "a" * 17000 + ".png"],
    "media_left_over": ["MEDIA:a.png b.png", "MEDIA:./Budget.xlsx - Sheet1.csv"],
    "unknown_tag": ["[[reply_to_curent]]", "[[audioAsVoice]]", "[[reply-to:5]]", "[[audio_voice]]"],
    "broken_tag": [
        "Hi [[reply_to_current]", "[audio_as_voice]", "[[reply_to:]]", "[[reply_to 12]]",
        "[[audio_as_voice:true]]", "[[reply_to:" + "1" * 300 + "]]",
    ],
    "block_embed": ['[embed ref="a"]\n<p>hi</p>\n[/embed]', "[embed]hi[/embed]"],
    "broken_embed": ["[embed ref=a /]", '[embed ref="a"]'],
    "retired_view": ['[view ref="a" /]'],
}  # fmt: skip
QUIET = [
    "", "[[reply_to_current]] Hi\nMEDIA:./a.png is the chart", "MEDIA:a.png, b.png",
    "MEDIA:a.png MEDIA:b.png", "Media: TV and radio", "MEDIA: TV and radio",
    "Social media: https://example.com/me", "SOCIAL MEDIA: https://example.com/me",
    "- Media: https://example.com/press", "MULTIMEDIA:/a.png", "Write MEDIA:<path> on a line.",
    "The MEDIA: line takes a file such as a.png", "[[Home]] [[Reply to Ann]] [[Audio notes|a]]",
    'if [[ -f "$a" ]]; then [[ $reply_to == a ]]; fi', "[[ reply == yes ]]", "row[reply_to]",
    "Use `[[reply_to_curent]]` or `[view a=1]`.", "\\[[reply_to_current]]", "[view the docs](a)",
    "[embed](https://example.com)", '```\nprint("MEDIA:/tmp/a.png")\n```', "[[1, 2], [3]]",
    '[embed ref="a" title="MEDIA:/a.png [[tts:a]]" /]', "```yaml\nmedia: a.png\n```",
]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "reason"),
    [(text, reason) for reason, texts in NEAR_MISSES.items() for text in texts],
    ids=lambda value: value[:40],
)
def test_near_misses(text, reason):
    assert [finding.reason for finding in lint(text, ANY_FILE)] == [reason]


@pytest.mark.parametrize("text", QUIET)
def test_quiet(text):
    assert lint(text, ANY_FILE) == []


@pytest.mark.parametrize("encode", [str, str.encode, lambda text: bytearray(text.encode())])
def test_places(encode):
    text = encode("\ufeffé [view a=1]\r\n😀 MEDIA:./a.png\r\n  MEDIA:http://example.com/a.png")
    findings = lint(text)
    assert [(item.line, item.column, text[item.start : item.end]) for item in findings] == [
        (1, 3, encode("[view a=1]")),
        (2, 3, encode("MEDIA:./a.png")),
        (3, 3, encode("MEDIA:http://example.com/a.png")),
    ]
    assert pickle.loads(pickle.dumps(findings)) == findings


def test_rejections_come_with_their_mend(workspace):
    policy = Policy.for_channel("slack", files=FilePolicy(workspace))
    missing, embed = lint('MEDIA:i.png\nMEDIA:gone.png\n[embed ref="a" /]', policy)
    assert (missing.reason, embed.reason) == (Reason.NOT_FOUND, Reason.EMBED_SURFACE)
    assert "starts at the workspace" in missing.message
    assert MENDS.keys() == set(Reason)


def test_a_local_file_under_the_defaults_comes_with_the_way_to_allow_it():
    (finding,) = lint("MEDIA:./a.png")
    assert finding.reason == "no_file_policy"
    assert ("FilePolicy" in finding.message, "unchecked_files" in finding.message) == (True, True)


def test_any_text_gives_ordered_findings_in_their_places():
    rng = random.Random(1)
    pieces = [*QUIET, *(texts[0][:40] for texts in NEAR_MISSES.values()), *"\n\n`[é\ud800\0"]
    for _ in range(500):
        text = "".join(piece[: rng.choice((99, 9))] for piece in rng.choices(pieces, k=6))
        findings = lint(text)
        assert findings == sorted(findings, key=lambda finding: finding.start)
        for finding in findings:
            assert finding.start < finding.end <= len(text)
            assert finding.line == text.count("\n", 0, finding.start) + 1
            assert finding.column == finding.start - text.rfind("\n", 0, finding.start)
        as_bytes = lint(text.encode("utf-8", "surrogatepass"))
        assert [item.line for item in as_bytes] == [item.line for item in findings]


def test_wrong_types():
    with pytest.raises(TypeError):
        lint(5)
    with pytest.raises(TypeError, match="Policy"):
        lint("", "web")


@pytest.mark.parametrize("padding", ["", "a", "aa"])
def test_a_finding_ends_on_a_whole_character(padding):
    text = f"[[reply_to:{padding}{'字' * 300}]]"
    (in_str,), (in_bytes,) = lint(text), lint(text.encode())
    assert in_str.reason == "broken_tag"
    assert text[: in_str.end].encode() == text.encode()[: in_bytes.end]


def test_a_local_image_is_reported_where_files_could_be_sent(workspace):
    text = "![owl](i.png) ![far](https://example.com/a.png) `![code](i.png)`\nMEDIA:![a](i.png)"
    files = FilePolicy(workspace)
    (finding,) = lint(text, Policy(files=files))
    assert (finding.reason, text[finding.start : finding.end]) == ("local_image", "![owl](i.png)")
    assert lint(text, ANY_FILE) == lint(text, Policy(files=files, local_images=True)) == []
