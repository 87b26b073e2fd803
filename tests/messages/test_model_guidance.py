"""`Policy.instructions`, `feedback` and `Policy.canvas_url`."""

import pickle
import re

import pytest

from richscan import FilePolicy, Policy, feedback, parse

IMAGE = "https://cdn.example.com/a.png"
OPTIONS = [
    {},
    {"embeds": False},
    {"allow_hosts": []},
    {"allow_hosts": ["cdn.example.com"]},
    {"allow_hosts": ["cdn.example.com"], "external_embeds": False},
    {"allow_hosts": ["cdn.example.com"], "deny_hosts": ["*.example.com"]},
    {"external_embeds": True, "markdown_images": True},
    {"unchecked_files": True, "local_images": True},
    {"local_images": True, "dialect": "protocol"},
    {"max_items": 0},
]
# The words that offer something, and a reply that takes the offer.
OFFERS = {
    r"SOURCE is [^.]*https URL": f"MEDIA:{IMAGE}",
    r"SOURCE is [^.]*path": "MEDIA:i.png",
    r"Markdown image with such a [^.]*URL": f"![a]({IMAGE})",
    r"Markdown image with such a [^.]*path": "![a](i.png)",
    r"embed ref=": '[embed ref="ID" title="TITLE" /]',
    r"embed url=": f'[embed url="{IMAGE}" /]',
    r"NO_REPLY": "NO_REPLY",
}


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("has_files", [False, True])
def test_the_instructions_offer_exactly_what_the_policy_accepts(workspace, options, has_files):
    policy = Policy(files=FilePolicy(workspace) if has_files else None, **options)
    paragraph = policy.instructions()
    assert not re.search(rf"\n|  |{re.escape(str(workspace))}", paragraph)
    for words, text in OFFERS.items():
        reply = parse(text, policy)
        accepted = bool(reply.media or reply.canvases or reply.silent)
        assert bool(re.search(words, paragraph)) == accepted, text


def test_the_instructions_give_hosts_types_folders_and_limits(workspace):
    files = FilePolicy(
        workspace,
        mounts={"/sandbox": workspace},
        allowed_types=["image/*", "application/pdf"],
        max_image_bytes=1500,
    )
    policy = Policy(files=files, allow_hosts=["*.example.com", "nas.lan"], max_items=7)
    paragraph = policy.instructions()
    for words in (
        "under /sandbox",
        "on *.example.com.",
        "images or .pdf",
        "image 1,500 bytes",
        " 7 ",
    ):
        assert words in paragraph
    assert "audio 16" not in paragraph


@pytest.mark.parametrize("text", ["", "Hi.", "NO_REPLY", f"<think>Hm</think>Hi.\nMEDIA:{IMAGE}"])
def test_feedback_is_empty_when_all_is_well(text):
    assert feedback(text) == ""


def test_feedback_says_what_did_not_arrive_and_what_is_allowed(workspace):
    policy = Policy(files=FilePolicy(workspace, roots=[workspace.parent]))
    text = "**MEDIA:i.png**\nMEDIA:no.png\n![a](i.png)\nMEDIA:https://10.0.0.7/a.png\n"
    told = feedback(text + "".join(f"MEDIA:/srv/{n}.png\n" for n in range(30)), policy)
    first, *faults, _, allowed = told.split("\n")
    assert [fault.partition(":")[0] for fault in faults] == [
        *(f"- Line {number}" for number in (1, 2, 3, 4)),
        "- Lines 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 and 20 more",
    ]
    assert ("did not arrive" in first, "no.png" in faults[1]) == (True, True)
    assert "in your workspace" in allowed
    assert not re.search(r"/srv|\.openclaw|roots|local_images|allow_private|Policy", told)


@pytest.mark.parametrize(
    ("text", "words"),
    [("<think>Hm", "Close the reasoning"), ("MEDIA:a.png", "cannot attach local")],
)
def test_feedback_under_the_default_policy(text, words):
    assert words in feedback(text) == feedback(text.encode())
    assert not re.search("Policy|--|unchecked", feedback(text))


@pytest.mark.parametrize(
    ("attributes", "url"),
    [
        ('ref="cv_1"', "/canvas/cv_1/"),
        ("ref='a b/c?d' height='200'", "/canvas/a%20b%2Fc%3Fd/"),
        ('url="/canvas/cv_1/"', "/canvas/cv_1/"),
        ('ref=".."', None),
        ('url="/canvas/%2e%2e/"', None),
        ('url="/canvas/a/../../admin/"', None),
        ('url="/admin/"', None),
        ('url="/__openclaw__/canvas/a"', None),
    ],
)
def test_canvas_url(core, attributes, url):
    policy = pickle.loads(pickle.dumps(Policy(canvas_url="/canvas/{ref}/")))
    reply = core.parse(f"[embed {attributes} /]", policy)
    assert [canvas.url for canvas in reply.canvases] == [url] * bool(url)
    assert [item.reason for item in reply.rejected] == ["embed_unsafe_url"] * (not url)


def test_canvases_may_have_an_origin_of_their_own():
    policy = Policy(canvas_url="https://views.example.com/c?id={ref}")
    (canvas,) = parse('[embed ref="a&b" /]', policy).canvases
    assert canvas.url == "https://views.example.com/c?id=a%26b"


@pytest.mark.parametrize(
    "url", ["/canvas/", "{ref}", "//{ref}", "/{ref}/{ref}", "javascript:{ref}"]
)
def test_a_wrong_canvas_url(url):
    with pytest.raises(ValueError, match="canvas_url"):
        Policy(canvas_url=url)
