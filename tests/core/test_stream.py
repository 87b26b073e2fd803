"""When things leave a stream. That they are the right things is in test_properties.py."""

import pytest
from generated import LIMIT
from invariants import PROTOCOL, merged

from richscan import Policy, Stream

VOICE = "[[audio_as_voice]]"


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("Plain words", ""), ("a \n", " \n"), ("a [", " ["), ("a [x", ""), ("a [[Wiki", ""),
        ("a [[ repl", " [[ repl"), ("a [embedded", ""), ("a\nMed", "\nMed"), ("a\nMeet", ""),
        ("a Med", ""), ("a\nMedia: TV and", ""), ("a\nMEDIA: x", "\nMEDIA: x"), ("Hi!", ""),
        ("a `b d", ""), (f"a `b {VOICE} d", f" {VOICE} d"), (f"`{VOICE}` d", ""), ("a \\[", ""),
        ("```\nx = [", ""), ("```\nMEDIA:/a", ""), ("```py", ""), ("- 1. ---", ""),
        ("[[reply_to:" + "7" * 257 + "] a", ""), ("MEDIA:/" + "a" * LIMIT, ""),
        ("a cite", " cite"), ("a city", ""), ("music", ""), ("a ◁", " ◁"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_only_a_possible_directive_waits(core, text, held):
    for chunks in ([text], text):
        reader = core.Reader()
        sent = "".join(segment for chunk in chunks for segment in reader.feed(chunk))
        assert sent + held == text


def test_a_tag_after_a_backtick_waits_for_the_paragraph(core):
    reader = core.Reader()
    assert reader.feed(f"a ` {VOICE} b\n") == ["a `"]
    assert not reader.reply.audio_as_voice
    assert reader.feed("\n") == [" b"]
    assert reader.reply.audio_as_voice


def test_a_code_span_may_open_at_the_end_of_a_long_chunk(core):
    reader = core.Reader()
    chunks = ["word " * 200 + "`", f"{VOICE}` b"]
    assert [segment for chunk in chunks for segment in reader.feed(chunk)] == chunks
    assert not reader.reply.audio_as_voice


def test_a_long_directive_leaves_as_soon_as_it_ends(core):
    reader = core.Reader(Policy(dialect="protocol", markdown_images=True))
    text = f"![a](https://example.com/{'a' * 3000}.png)"
    assert [bool(reader.feed(character)) for character in text].index(True) == len(text) - 1


def test_audio_waits_for_the_next_segment(core):
    reader = core.Reader(PROTOCOL)
    assert [item.source for item in reader.feed("MEDIA:/a.png\nMEDIA:/b.ogg\n")] == ["/a.png"]
    assert [(item.source, item.voice) for item in reader.feed(VOICE)] == [("/b.ogg", True)]


def test_a_late_voice_tag_cannot_change_what_has_left(core):
    reader = core.Reader(PROTOCOL)
    audio, text = reader.feed("MEDIA:/b.ogg\nhi")
    assert (audio.voice, text) == (False, "hi")
    assert reader.feed(VOICE) + reader.close() == []
    assert reader.reply.audio_as_voice
    assert reader.reply.media == (audio,)


def test_the_target_is_known_before_the_first_text():
    stream = Stream()
    assert stream.feed("[[reply_to:4") == []
    assert stream.reply.reply_to_id is None
    assert stream.feed("2]]") == []
    assert stream.reply.reply_to_id == "42"
    assert stream.feed(" Hi") == ["Hi"]
    assert (stream.reply.text, stream.reply.segments) == ("", ())


def test_misuse_raises_and_loses_nothing(core):
    reader = core.Reader()
    assert reader.feed("a [") == ["a"]
    with pytest.raises(TypeError, match="either str or bytes"):
        reader.feed(b"b")
    with pytest.raises(TypeError, match="expected str"):
        reader.feed(None)
    assert reader.close() == [" ["]
    assert reader.close() == []
    with pytest.raises(ValueError, match="closed"):
        reader.feed("c")


def test_a_stream_needs_a_policy():
    with pytest.raises(TypeError, match="must be a Policy"):
        Stream("telegram")


def test_offsets_count_from_the_start_of_the_stream(core):
    text = "字😀 words\n" * 500 + "MEDIA:../a.png\n"
    for data in (text, text.encode()):
        reader = core.Reader()
        sent = [s for start in range(0, len(data), 7) for s in reader.feed(data[start : start + 7])]
        (rejection,) = reader.reply.rejected
        assert data[rejection.start : rejection.end] == data[-15:-1]
        assert merged(sent) == [text[:-16]]
