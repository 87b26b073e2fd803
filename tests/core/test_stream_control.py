"""`boundary`, `hold`, `partial` and the pause before a file, on each backend."""

import random

import pytest

from richscan import Attachment, Canvas, FilePolicy, Hidden, Policy, Retraction

IMAGE = "https://cdn.example.com/a.png"
PIECES = [
    "Word", "olé 😀", " ", "\n", "\n", "\r", "\n\n", "`", "```", "[", "[[reply_to:7", "]]", "![a](",
    ")", f"MEDIA:{IMAGE}", "MEDIA:i.png", "MEDIA:a.mp3", "[[audio_as_voice]]", '[embed ref="a" /]',
    "<think>", "</think>", "</thi", "<tool_call>", "</tool_call>", "NO_REP", "LY", "<|im_end|>",
    ".",
]  # fmt: skip
POLICIES = [
    Policy(unchecked_files=True),
    Policy(dialect="protocol", markdown_images=True),
    Policy(dialect="hermes"),
]


def cases(count):
    rng = random.Random(3)
    for _ in range(count):
        yield rng, rng.choices(PIECES, k=rng.randint(1, 8)), rng.choice(POLICIES)


def standing(segments):
    while Retraction() in segments:
        segments = segments[segments.index(Retraction()) + 1 :]
    return segments


def text_of(segments):
    return "".join(segment for segment in standing(segments) if isinstance(segment, str))


def outcome(reply, segments):
    items = {getattr(item, "source", None) or item.url for item in reply.media + reply.canvases}
    reasons = sorted(rejection.reason for rejection in reply.rejected)
    return text_of(list(segments)), items, reasons, reply.reply_to_id, reply.silent


def test_a_boundary_is_a_line_break_between_texts(core):
    for rng, pieces, policy in cases(1500):
        stream, segments, text, ended = core.Reader(policy), [], "", False
        core.forget_every(stream, rng.choice([1, 384]))
        for piece in pieces:
            text += "\n" * (ended and not text.endswith("\n")) + piece
            segments += stream.feed(piece)
            if ended := rng.random() < 0.4 and piece != "\r":
                segments += stream.boundary() + stream.boundary()
        segments += stream.close()
        whole = core.parse(text, policy)
        assert outcome(stream.reply, segments) == outcome(whole, whole.segments), text


def test_a_boundary_lets_a_whole_line_go_before_a_cut(core):
    stream = core.Reader()
    segments = stream.boundary() + stream.feed(f"MEDIA:{IMAGE}".encode()) + stream.boundary()
    assert [item.source for item in segments + stream.abort() + stream.boundary()] == [IMAGE]
    assert (stream.close(), stream.cut_off) == ([], True)


def test_partial_gives_what_feed_and_abort_give(core):
    for rng, pieces, policy in cases(2500):
        text = "".join(pieces)
        text = text.encode() if rng.random() < 0.3 else text
        text = text[: len(text) - rng.randint(0, 3)]
        stream, reply = core.Reader(policy), core.parse(text, policy, partial=True)
        segments = stream.feed(text) + stream.abort()
        assert outcome(reply, reply.segments) == outcome(stream.reply, segments), text


def test_a_hold_changes_only_when_text_leaves(core):
    for rng, pieces, policy in cases(1500):
        text = "".join(pieces)
        stream = core.Reader(policy, hold=rng.choice([1, 6, 1000]))
        segments = [segment for piece in pieces for segment in stream.feed(piece)] + stream.close()
        whole = core.parse(text, policy)
        assert outcome(stream.reply, segments) == outcome(whole, whole.segments), text


@pytest.mark.parametrize("step", [1, 100])
def test_held_reasoning_is_never_shown(core, step):
    stream, text = core.Reader(hold=100), 'Secret.\n[embed ref="a" /]\n</think>Hi!'
    segments = [s for at in range(0, len(text), step) for s in stream.feed(text[at : at + step])]
    assert segments[0] == Hidden("reasoning", "Secret.", True)
    assert "".join(segments[1:]) == "Hi!"
    assert stream.reply.canvases == ()


@pytest.mark.parametrize(
    ("options", "more", "shown"),
    [
        ({}, "", ""),
        ({}, " Or 43.", "It is 42. Or 43."),
        ({}, "\n<think></think>", "It is 42."),
        ({"dialect": "protocol"}, "", "It is 42."),
    ],
)
def test_what_settles_a_hold(core, options, more, shown):
    stream = core.Reader(Policy(**options), hold=16)
    assert text_of(stream.feed("It is 42.") + stream.feed(more)) == shown


def test_a_held_canvas_keeps_its_place(core):
    stream = core.Reader(hold=100)
    assert stream.feed('One.\n[embed ref="a" /]\nTwo.') == []
    assert [type(segment) for segment in stream.abort()] == [str, Canvas, str]


@pytest.mark.parametrize(("hold", "error"), [(-1, ValueError), (True, TypeError), ("9", TypeError)])
def test_a_wrong_hold(core, hold, error):
    with pytest.raises(error, match="hold"):
        core.Reader(hold=hold)


def test_a_pause_changes_nothing_and_comes_before_each_file(core, workspace, monkeypatch):
    policy, judge, allowed = Policy(files=FilePolicy(workspace)), FilePolicy._judge, [True]

    def judge_if_allowed(*arguments):
        assert allowed[0]
        return judge(*arguments)

    monkeypatch.setattr(FilePolicy, "_judge", judge_if_allowed)
    files = 0
    for _, pieces, _ in cases(600):
        stream, segments = core.Reader(policy), []
        core.pause_at_files(stream)
        for piece in [*pieces, None]:
            allowed[0] = False
            segments += stream.close() if piece is None else stream.feed(piece)
            allowed[0] = True
            if core.is_paused(stream):
                segments += core.resume(stream)
        whole = core.parse("".join(pieces), policy)
        assert outcome(stream.reply, segments) == outcome(whole, whole.segments), pieces
        files += any(isinstance(item, Attachment) and item.path for item in segments)
    assert files
