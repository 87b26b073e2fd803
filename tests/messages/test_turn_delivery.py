import os

import pytest

from richscan import FilePolicy, Policy, Turn

IMAGE, SOUND = "https://example.com/a.png", "https://example.com/a.ogg"
EMBED = '[embed ref="a" /]'


@pytest.fixture
def turn(workspace):
    return Turn(Policy(files=FilePolicy(workspace), trusted_tools=["tts"]))


def sources(reply):
    return [item.source for item in reply.media]


def streamed(turn, text):
    stream = turn.stream()
    for character in text:
        stream.feed(character)
    stream.close()
    return stream.reply


WAYS = [Turn.block, Turn.final, streamed, lambda turn, text: turn.tool_result(text, tool="tts")]


@pytest.mark.parametrize("first", WAYS)
@pytest.mark.parametrize("second", WAYS)
def test_each_source_once_until_it_fails(turn, first, second):
    text = f"MEDIA:{IMAGE}\nMEDIA:i.png"
    media = first(turn, text).media
    assert len(media) == 2
    repeat = second(turn, text)
    assert (repeat.media, repeat.duplicates, repeat.rejected) == ((), media, ())
    for item in media * 2:
        turn.failed(item)
    assert second(turn, text).media == media


def test_canvases_once_and_text_always(turn):
    (canvas,) = turn.block(f"Hi {EMBED}").canvases
    assert turn.final(f"Hi {EMBED}").segments == ("Hi",)
    turn.failed(canvas)
    assert turn.final(EMBED).canvases == (canvas,)
    assert Turn().final(EMBED).canvases == (canvas,)


def test_one_file_under_many_names(turn, workspace):
    (first,) = turn.block("MEDIA:i.png").media
    (workspace / "soft.png").symlink_to("i.png")
    os.link(workspace / "i.png", workspace / "hard.png")
    names = f"MEDIA:./i.png, soft.png, hard.png, {(workspace / 'i.png').as_uri()}"
    assert len(turn.block(names).duplicates) == 4
    turn.failed(first)
    assert sources(turn.block("MEDIA:hard.png")) == ["hard.png"]


def test_a_new_file_in_a_reused_inode_is_delivered(turn, workspace):
    for number in range(10):
        path = workspace / f"{number}.txt"
        path.write_text(path.name)
        os.utime(path, (1, 1))
        assert sources(turn.block(f"MEDIA:{path.name}")) == [path.name]
        path.unlink()


@pytest.mark.parametrize("way", WAYS)
def test_a_rewritten_file_is_a_new_attachment(turn, workspace, way):
    delivered = []
    for content in ("wrong", "right", "right"):
        (workspace / "chart.txt").write_text(content)
        delivered.append(len(way(turn, "MEDIA:chart.txt").media))
    assert delivered == [1, 1, 0]


@pytest.mark.parametrize("first", WAYS)
@pytest.mark.parametrize("second", WAYS)
def test_a_rejection_is_marked_when_it_comes_again(turn, first, second):
    assert [item.repeated for item in first(turn, "MEDIA:no.png").rejected] == [False]
    again = second(turn, "MEDIA:other.png\nMEDIA:no.png")
    assert [item.repeated for item in again.rejected] == [False, True]


def test_a_rejection_that_was_retracted_is_news_again():
    turn = Turn(Policy(dialect="openclaw"))
    assert streamed(turn, "MEDIA:../a.png\n</think>\nNo.").rejected == ()
    assert not turn.final("MEDIA:../a.png").rejected[0].repeated


@pytest.mark.parametrize("read", [Turn.block, Turn.final])
def test_media_in_fields_is_judged_and_follows_the_text(turn, read):
    reply = read(turn, f"[[audio_as_voice]] Hi\nMEDIA:{IMAGE}", media=[IMAGE, SOUND, "no.png"])
    assert reply.segments == ("Hi", *reply.media)
    assert [(item.source, item.voice) for item in reply.media] == [(IMAGE, False), (SOUND, True)]
    assert [item.reason for item in reply.rejected] == ["not_found"]
    assert turn.final("", media=[IMAGE, SOUND]).media == ()


@pytest.mark.parametrize("read", [Turn.block, Turn.final])
@pytest.mark.parametrize("text", ["```", "<think>", "NO_REPLY", "Hi", f"Hi\nMEDIA:{IMAGE}"])
def test_media_in_fields_waits_for_nothing_in_the_text(read, text):
    turn = Turn(Policy(dialect="openclaw"))
    assert sources(read(turn, text, media=[IMAGE])) == [IMAGE]
    assert turn.final(text).media == ()


def test_a_tool_may_be_trusted_for_its_fields_alone():
    turn, text = Turn(Policy(trusted_tool_fields=["browser"])), f"MEDIA:{IMAGE}"
    reply = turn.tool_result(text, tool="browser", media=[SOUND], audio_as_voice=True)
    assert (reply.text, reply.rejected) == (text, ())
    assert [(item.source, item.voice) for item in reply.media] == [(SOUND, True)]


def test_what_was_refused_may_come_again(turn, workspace):
    assert turn.block("MEDIA:late.txt").rejected[0].reason == "not_found"
    (workspace / "late.txt").write_text("now")
    assert sources(turn.final("MEDIA:late.txt")) == ["late.txt"]


@pytest.mark.parametrize("way", WAYS)
def test_no_local_file_without_a_file_policy(way):
    reply = way(Turn(Policy(trusted_tools=["tts"])), f"MEDIA:/srv/a.png {IMAGE}")
    assert (reply.text, sources(reply)) == ("", [IMAGE])
    assert [item.reason for item in reply.rejected] == ["no_file_policy"]


def test_blocks_share_a_fence_and_the_final_reply_does_not(turn):
    turn.block("```")
    assert turn.block(f"MEDIA:{IMAGE}").text == f"MEDIA:{IMAGE}"
    assert sources(turn.tool_result(f"MEDIA:{SOUND}", tool="tts")) == [SOUND]
    assert sources(turn.final(f"MEDIA:{IMAGE}")) == [IMAGE]
    assert sources(turn.block(b"```\nMEDIA:i.png")) == ["i.png"]


@pytest.mark.parametrize("first", WAYS[:3])
@pytest.mark.parametrize("second", WAYS)
def test_the_voice_flag_and_the_target_last(turn, first, second):
    first(turn, "[[reply_to:9]] [[reply_to_current]] [[audio_as_voice]]")
    reply = second(turn, f"MEDIA:{SOUND} {IMAGE}")
    assert (reply.reply_to_id, reply.reply_to_current) == ("9", True)
    assert [item.voice for item in reply.media] == [True, False]


@pytest.mark.parametrize(("text", "flag"), [("[[audio_as_voice]]", False), ("", True)])
def test_a_tools_voice_flag_marks_its_result_alone(turn, text, flag):
    reply = turn.tool_result(
        f"MEDIA:a.mp3\n{text}", tool="tts", media=["a.opus"], audio_as_voice=flag
    )
    assert [(item.source, item.voice) for item in reply.media] == [
        ("a.opus", True),
        ("a.mp3", True),
    ]
    later = turn.final(f"MEDIA:{SOUND}")
    assert (later.audio_as_voice, later.media[0].voice) == (False, False)


def test_a_trusted_tool_neither_threads_nor_embeds():
    turn = Turn(Policy(trusted_tools=["tts"], markdown_images=True))
    text = f"[[reply_to:1]] {EMBED} ![a]({IMAGE})"
    reply = turn.tool_result(text, tool="tts")
    assert (reply.segments, reply.reply_to_id) == ((text,), None)


def test_a_tools_media_is_judged(turn):
    reply = turn.tool_result("", tool="tts", media=["../a.png", "", "data:a", "i.png"])
    assert [item.reason for item in reply.rejected] == [
        "traversal",
        "unsupported_path",
        "not_https",
    ]
    assert sources(reply) == ["i.png"]


@pytest.mark.parametrize("tool", ["TTS", "tts ", "mcp.tts", "browser"])
def test_other_tools_are_inert(turn, tool):
    text = f"[[audio_as_voice]]\nMEDIA:{IMAGE}"
    reply = turn.tool_result(text.encode(), tool=tool, media=[SOUND], audio_as_voice=True)
    assert (reply.text, reply.media, reply.audio_as_voice) == (text, (), False)
    assert [item.reason for item in reply.rejected] == ["untrusted_tool"]
    assert sources(turn.final(f"MEDIA:{IMAGE} {SOUND}")) == [IMAGE, SOUND]


@pytest.mark.parametrize("text", [None, memoryview(b"abcd")[::2], memoryview(b"abcd").cast("I")])
def test_a_wrong_type_leaves_the_ledger_alone(turn, text):
    with pytest.raises(TypeError):
        turn.tool_result(text, tool="tts", media=[IMAGE])
    assert sources(turn.final(f"MEDIA:{IMAGE}")) == [IMAGE]


def test_bad_arguments(turn):
    with pytest.raises(TypeError, match="list of strings"):
        turn.tool_result("", tool="tts", media=IMAGE)
    with pytest.raises(TypeError, match="Attachment"):
        turn.failed(IMAGE)
    with pytest.raises(TypeError, match="Policy"):
        Turn("web")


def test_audio_that_waits_in_an_abandoned_stream_is_still_delivered(turn):
    assert turn.stream().feed(f"<think></think>MEDIA:{SOUND}\n") == []
    assert sources(turn.final(f"MEDIA:{SOUND}")) == [SOUND]


def test_audio_that_waits_in_a_stream_is_delivered_once():
    other = SOUND.replace("a.ogg", "b.ogg")
    turn = Turn(Policy(dialect="protocol"))
    stream = turn.stream()
    for source in (SOUND, other, other):
        assert stream.feed(f"MEDIA:{source}\n") == []
    assert sources(turn.final(f"MEDIA:{SOUND}")) == [SOUND]
    assert [item.source for item in stream.feed(f"MEDIA:{IMAGE}\n")] == [other, IMAGE]
    assert sources(stream.reply) == [other, IMAGE]
    assert [item.source for item in stream.reply.duplicates] == [other, SOUND]
    assert sources(turn.final(f"MEDIA:{other}")) == []
