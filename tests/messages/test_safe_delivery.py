"""What turns and streams hand out under the default policy."""

from enum import StrEnum

import pytest

from richscan import Attachment, Canvas, FilePolicy, Hidden, Policy, Retraction, Stream, Turn

ONE, TWO, THREE = (f"https://cdn.example.com/{number}.png" for number in (1, 2, 3))
EMBED = '[embed ref="a" /]'


def sources(segments):
    return [item.source for item in segments if isinstance(item, Attachment)]


def reasons(reply):
    return [rejection.reason for rejection in reply.rejected]


def test_a_blocks_attachment_leaves_with_it_and_only_once():
    turn = Turn()
    assert sources(turn.block(f"Hi\nMEDIA:{ONE}").media) == [ONE]
    final = turn.final(f"Hi\nMEDIA:{ONE}")
    assert (final.segments, sources(final.duplicates)) == (("Hi",), [ONE])


def test_a_block_attaches_nothing_from_its_own_reasoning():
    turn = Turn()
    assert turn.block(f"MEDIA:{ONE}\nNo.</think>").media == ()
    assert turn.block(f"Sorry.\n<think>\nMEDIA:{TWO}").media == ()
    assert turn.block(f"MEDIA:{THREE}").media + turn.final("").media == ()


def test_a_stream_holds_an_attachment_while_a_lone_closer_may_come():
    stream = Turn().stream()
    assert stream.feed(f"Here.\nMEDIA:{ONE}\nMore.") == ["Here.\nMore."]
    assert sources(stream.close()) == [ONE]


@pytest.mark.parametrize("dialect", ["auto", "openclaw", "hermes"])
def test_the_callers_own_canvas_keeps_its_place_and_can_be_taken_back(dialect):
    turn = Turn(Policy(dialect=dialect))
    stream = turn.stream()
    assert list(map(type, stream.feed(f"One.\n{EMBED}\nTwo."))) == [str, Canvas, str]
    assert stream.feed("</think>Sure.") == [Retraction(), "Sure."]
    assert stream.reply.canvases == ()
    assert len(turn.final(EMBED).canvases) == 1


def test_a_turns_stream_can_hold():
    turn = Turn()
    stream = turn.stream(hold=100)
    assert stream.feed(f"Secret.\n{EMBED}\n") == []
    assert len(turn.final(EMBED).canvases) == 1
    assert stream.feed("</think>Sure.") == [Hidden("reasoning", "Secret.", True), "Sure."]


def test_the_cap_holds_across_blocks_and_the_final_reply():
    turn, lines = Turn(Policy(max_items=2)), [f"MEDIA:{url}" for url in (ONE, TWO, THREE)]
    replies = [*map(turn.block, lines), turn.final("\n".join(lines))]
    assert [sources(reply.media) for reply in replies] == [[ONE], [TWO], [], []]
    news = [item.reason for reply in replies for item in reply.rejected if not item.repeated]
    assert news == ["too_many_items"]


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize(
    ("blocks", "expected"),
    [
        (["<think>Hm", "more"], ["no_answer"]),
        (["<tool_call>{}</tool_call>"], ["no_answer"]),
        (["<think>Hm", "</think>Hi"], []),
        (["Hi", "<think>Hm"], []),
        ([f"MEDIA:{ONE}", "<think>Hm"], []),
        (["<think>Hm</think>"], []),
        (["<tool_call>{}</tool_call>", "NO_REPLY"], []),
        ([], []),
    ],
)
def test_no_answer_comes_at_the_end(blocks, expected, repeats):
    turn, stream = Turn(), Stream()
    for block in blocks:
        assert reasons(turn.block(block)) == []
        stream.feed(block + "\n")
    assert reasons(stream.reply) == []
    stream.close() if repeats else stream.abort()
    assert reasons(turn.final("\n".join(blocks) * repeats)) == reasons(stream.reply) == expected


@pytest.mark.parametrize("end", [Stream.close, Stream.abort])
def test_a_stream_whose_feed_was_interrupted_shows_nothing_raw(workspace, monkeypatch, end):
    def interrupted(*_):
        raise KeyboardInterrupt

    stream = Stream(Policy(files=FilePolicy(workspace)))
    monkeypatch.setattr(FilePolicy, "_judge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        stream.feed("Hi.\nMEDIA:i.png\n<think>Secret</think>\n")
    assert end(stream) == []


@pytest.mark.parametrize("dialect", ["auto", "openclaw"])
def test_attachments_keep_their_order_round_reasoning(dialect):
    policy, text = Policy(dialect=dialect), f"MEDIA:{ONE}\n<think>x</think>\nMEDIA:{TWO}\nDone."
    stream, turn = Stream(policy), Turn(policy)
    assert sources(stream.feed(text) + stream.close()) == [ONE, TWO]
    assert sources(turn.block(text).media + turn.final(text).media) == [ONE, TWO]
    turn = Turn(policy)
    replies = [*map(turn.block, text.split("\n")), turn.final("")]
    assert [source for reply in replies for source in sources(reply.media)] == [ONE, TWO]


def test_a_source_may_be_a_member_of_a_string_enum():
    member = StrEnum("Pictures", {"ONE": ONE}).ONE
    assert sources(Turn().final("", media=[member]).media) == [ONE]


def test_only_a_file_policy_lets_a_turn_send_a_file(workspace):
    assert reasons(Turn(Policy(unchecked_files=True)).final("MEDIA:i.png")) == ["no_file_policy"]
    policy = Policy(unchecked_files=True, files=FilePolicy(workspace))
    stream = Stream(policy)
    (item,) = stream.feed("MEDIA:i.png\nMEDIA:/etc/hosts") + stream.close()
    assert (item.checked, reasons(stream.reply)) == (True, ["outside_roots"])


@pytest.mark.parametrize("tool", ["tts", "other"])
@pytest.mark.parametrize("text", ["NO_REPLY", "<think>Hm", "a</think>b", "<tool_call>{}"])
def test_a_tools_text_is_no_models_reply(tool, text):
    reply = Turn(Policy(trusted_tools=["tts"])).tool_result(text, tool=tool)
    assert (reply.segments, reply.rejected, reply.silent) == ((text,), (), False)
