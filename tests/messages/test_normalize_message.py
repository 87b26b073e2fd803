import copy
import random

import pytest

from richscan import Policy, normalize_message, parse

CALL = {"type": "toolCall", "arguments": {"text": "MEDIA:/a.png"}}
EMBED = '[embed ref="a" /]'
CANVAS = parse(EMBED).canvases[0].to_dict()


def text(value, **fields):
    return {"type": "text", "text": value} | fields


def normalized(content, policy=Policy(), **fields):  # noqa: B008
    message = {"role": "assistant", "content": content} | fields
    before = copy.deepcopy(message)
    result = normalize_message(message, policy)
    assert message == before
    assert normalize_message(result, policy) == result
    return result


def test_directives_become_blocks_and_facts():
    content = f"[[reply_to:7]] Before\n{EMBED}\nAfter [[audio_as_voice]]\nMEDIA:./a.mp3"
    assert normalized(content, model="m") == {
        "role": "assistant",
        "content": [text("Before"), CANVAS, text("After")],
        "model": "m",
        "openclawDelivery": {"replyToId": "7", "audioAsVoice": True, "mediaUrls": ["./a.mp3"]},
        "richscan": 1,
    }


@pytest.mark.parametrize(
    "message", [{"role": "user"}, {"role": "toolResult"}, {}, {"role": "assistant", "richscan": 1}]
)
def test_what_passes_through(message):
    message = message | {"content": "[[reply_to_current]] a"}
    assert normalize_message(message) == message


def test_a_message_without_directives_is_only_marked():
    parts = [text(""), text("a \n"), CALL, "odd", {"type": []}, text(None), text("\n")]
    assert normalized(parts) == {"role": "assistant", "content": parts, "richscan": 1}
    assert normalized(None)["content"] is None


def test_parts_keep_their_order_and_fields():
    parts = [text("[[reply_to_current]] a \n", id=1), CALL, text("b", type="output_text")]
    parts += [text("MEDIA:a.png", id=3), text("MEDIA:b.png")]
    assert normalized(parts)["content"] == [text("a \n", id=1), CALL, parts[2], text("", id=3)]


def test_parts_are_one_message():
    for parts in ([text("```"), CALL, text("MEDIA:a.png")], [text("`a"), text("[[reply_to:1]]`")]):
        assert normalized(parts)["content"] == parts
    assert normalized([text("[embed"), text('ref="a" /]')])["content"] == [CANVAS]


def test_the_blocks_hold_the_visible_text():
    rng = random.Random(3)
    pieces = ["a", "b", " ", "\n", "\n", "`", "```", "[[reply_to:1]]", "MEDIA:./a.png", "\r\n"]
    for _ in range(1500):
        texts = ["".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in range(3)]
        blocks = normalized(list(map(text, texts)))["content"]
        assert "\n".join(block["text"] for block in blocks) == parse("\n".join(texts)).text, texts


def test_stored_facts_are_merged():
    stored = {"mediaUrls": ["b.png"], "replyToId": "1", "other": 1}
    parts = [text(f"[[reply_to:2]]{EMBED}\nMEDIA:a.png, b.png"), CANVAS]
    result = normalized(parts, openclawDelivery=stored)
    assert result["content"] == [CANVAS]
    assert result["openclawDelivery"] == stored | {"mediaUrls": ["b.png", "a.png"]}
    assert result["richscanRejected"] == [{"reason": "reply_to_conflict", "source": "2"}]


def test_what_is_refused_is_recorded():
    result = normalized(f"MEDIA:../a.png\n{EMBED}", Policy(embeds=False))
    assert result["content"] == []
    assert result["richscanRejected"] == [
        {"reason": "traversal", "source": "../a.png"},
        {"reason": "embed_surface", "source": 'ref="a"'},
    ]


def test_bad_input():
    with pytest.raises(TypeError, match="dict"):
        normalize_message("text")
    with pytest.raises(ValueError, match="content"):
        normalized(5)
    with pytest.raises(ValueError, match="mediaUrls"):
        normalized("MEDIA:a.png", openclawDelivery={"mediaUrls": "b.png"})


def test_strings_in_a_list_are_text():
    result = normalized(["[[reply_to:1]] hi", CALL, "MEDIA:a.png"])
    assert result["content"] == ["hi", CALL]
    assert result["openclawDelivery"] == {"replyToId": "1", "mediaUrls": ["a.png"]}


def test_an_empty_string_stays_one():
    assert normalized("")["content"] == ""


def test_no_password_is_stored():
    result = normalized("MEDIA:https://user:p@ss@example.com/a.png")
    assert result["richscanRejected"] == [
        {"reason": "credentials", "source": "https://***@example.com/a.png"}
    ]


def test_media_lines_may_stay():
    lines = "Here.\nMEDIA:./a.png ../b.png\nBye."
    content = f"[[reply_to:1]] {lines}\nMEDIA:https://u:p@example.com/c.png"
    result = normalize_message({"role": "assistant", "content": content}, keep_media=True)
    assert result == normalized(content) | {"content": [text(lines)]}


def test_cited_parts_are_one_text():
    cited = {"citations": [{"cited_text": "x"}]}
    parts = [text("[[reply_to:1]] It says "), text("MEDIA:/a.png", **cited), text(" there.")]
    result = normalized(parts)
    assert result["content"] == [text("It says "), *parts[1:]]
    assert result["openclawDelivery"] == {"replyToId": "1"}


@pytest.mark.parametrize(
    "written",
    [
        "[[reply_to:1]] Paris is big.",
        "<think>Paris, é😀</think>\n\nIt is Paris.\nMEDIA:./Paris.png",
        "Paris?\n</think>\nMEDIA:./a.png ./b.png\n\nSo [[audio_as_voice]] Paris.",
    ],
)
def test_annotations_move_with_their_words(written):
    start, policy = written.rindex("Paris", 0, written.find("./Paris")), Policy(dialect="openclaw")
    note = {"start_index": start, "end_index": start + 5, "url": "https://e.com"}
    parts = [text("", type="output_text"), text(written, type="output_text", annotations=[note])]
    [block] = normalized(parts, policy)["content"]
    message = normalized(written, policy, annotations=[{"url_citation": note}])
    for moved in (block["annotations"][0], message["annotations"][0]["url_citation"]):
        assert block["text"][moved["start_index"] : moved["end_index"]] == "Paris"


def test_an_images_alt_text_is_kept():
    result = normalized("![An owl](https://e.com/a.png)", Policy(markdown_images=True))
    assert result["richscanCaptions"] == [["https://e.com/a.png", "An owl"]]


@pytest.mark.parametrize(
    "shaped",
    [
        lambda words: {"role": "Assistant", "content": [text(words)]},
        lambda words: {"role": "assistant", "content": [{"text": words}]},
        lambda words: {
            "role": "model",
            "parts": [{"text": "Hm", "thought": True}, {"text": words}],
        },
        lambda words: {"from": "gpt", "value": words},
    ],
)
def test_other_shapes(shaped):
    facts = {"openclawDelivery": {"mediaUrls": ["./a.png"]}, "richscan": 1}
    assert normalize_message(shaped("Hi\nMEDIA:./a.png")) == shaped("Hi") | facts


def test_an_empty_part_with_a_signature_takes_no_text_from_the_next():
    parts = [text("", textSignature="a"), text("[[reply_to:7]] Hi", textSignature="b")]
    assert normalized(parts)["content"] == [parts[0], text("Hi", textSignature="b")]
