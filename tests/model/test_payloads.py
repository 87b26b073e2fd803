import json
import pickle

import pytest

from richscan import Canvas, FilePolicy, Policy, parse

BLOCK = parse('[embed ref="a" title="T" /]').canvases[0].to_dict()


def with_preview(**fields):
    return BLOCK | {"preview": BLOCK["preview"] | fields}


@pytest.mark.parametrize("channel", ["web", "telegram", "discord", "slack", "whatsapp"])
def test_channel_presets(channel):
    reply = parse('[embed ref="a" /] ![a](https://example.com/a)', Policy.for_channel(channel))
    assert (bool(reply.canvases), bool(reply.media)) == (channel == "web", channel == "telegram")
    assert Policy.for_channel(channel, embeds=True, markdown_images=False) == Policy()


def test_an_unknown_channel_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'irc'.*telegram"):
        Policy.for_channel("irc")


def test_a_canvas_makes_the_round_trip():
    assert Canvas.from_dict(BLOCK) == Canvas(BLOCK["preview"]["url"], "a", "T", 320)


def test_unknown_keys_survive_and_are_not_shared():
    block = with_preview(extra=[1]) | {"rawText": "a"}
    stored = json.dumps(block)
    canvas = Canvas.from_dict(block)
    block["preview"]["extra"].clear()
    canvas.to_dict()["preview"].clear()
    assert json.dumps(canvas.to_dict()) == stored
    assert {pickle.loads(pickle.dumps(canvas))} == {canvas}


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (BLOCK | {"type": "present_view"}, "type"),
        ({"type": "canvas"}, "preview"),
        (with_preview(render="html"), "render"),
        (with_preview(url=""), "url"),
        (with_preview(title=5), "title"),
        (with_preview(preferredHeight=True), "preferredHeight"),
        (with_preview(preferredHeight=float("nan")), "finite"),
    ],
)
def test_what_is_no_canvas(block, cause):
    with pytest.raises(ValueError, match=cause):
        Canvas.from_dict(block)


def test_the_payload(workspace):
    text = (
        '[[reply_to:7]] Hi [embed ref="a" title="T" /] [[audio_as_voice]]\n'
        "MEDIA:i.png https://example.com/a.ogg ../refused.png"
    )
    payload = parse(text, Policy(files=FilePolicy(workspace))).to_dict()
    assert json.loads(json.dumps(payload)) == {
        "text": "Hi",
        "mediaUrls": [str(workspace / "i.png"), "https://example.com/a.ogg"],
        "audioAsVoice": True,
        "replyToId": "7",
        "replyToCurrent": False,
        "canvases": [BLOCK],
    }
