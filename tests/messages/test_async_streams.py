"""`Stream.abort` and `Stream.aiter`."""

import asyncio
import threading
from contextlib import aclosing

import pytest

from richscan import Attachment, FilePolicy, Hidden, Policy, Retraction, Stream, Turn, parse

IMAGE = "https://cdn.example.com/a.png"
OPENCLAW = Policy(dialect="openclaw")


def joined(segments):
    return "".join(segment for segment in segments if isinstance(segment, str))


def sources(segments):
    return [segment.source for segment in segments if isinstance(segment, Attachment)]


def aborted(text, step, **options):
    stream = Stream(Policy(**options))
    chunks = [text[start : start + step] for start in range(0, len(text), step)]
    return [segment for chunk in chunks for segment in stream.feed(chunk)] + stream.abort()


async def arriving(chunks, then=None):
    for chunk in chunks:
        await asyncio.sleep(0)
        yield chunk
    if then is not None:
        raise then


def collect(stream, chunks, into=None):
    segments = [] if into is None else into

    async def run():
        async for segment in stream.aiter(chunks):
            segments.append(segment)

    asyncio.run(run())
    return segments


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    "rest",
    [
        f"\nMEDIA:{IMAGE}?sig=12", "\n\nMEDIA:", "\nMEDIA:/srv/a.p", '\nMEDIA:"/srv/a b',
        " [[reply_to:4", " [[audio_as", " [[reply_to_current]", ' [embed ref="cv',
        "\n![chart](https://cdn.example.com/a.png?si",
    ],
)  # fmt: skip
def test_abort_drops_half_a_directive_and_the_space_before_it(rest, step):
    segments = aborted(f"Here.{rest}", step, markdown_images=True)
    assert (joined(segments), sources(segments)) == ("Here.", [])


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    "text", ["One, two", "Use `code", "Wow!", "A list:\n-", "```\nMEDIA:/a.png", "See a[1", "No"]
)
@pytest.mark.parametrize("dialect", ["protocol", "openclaw"])
def test_abort_gives_the_prose_that_was_held(text, step, dialect):
    assert joined(aborted(text, step, dialect=dialect)) == text


@pytest.mark.parametrize("text", ["NO_REP", "NO_REPLY", "<thi", "<think>\nMEDIA:/a.png\nHm"])
def test_abort_shows_no_machine_token(text):
    assert [s for s in aborted(text, 1, dialect="openclaw") if not isinstance(s, Hidden)] == []


@pytest.mark.parametrize("dialect", ["protocol", "openclaw"])
def test_abort_delivers_what_was_whole(dialect):
    sound = "https://cdn.example.com/a.ogg"
    assert sources(aborted(f"MEDIA:{sound}\nMEDIA:{IMAGE}", 1, dialect=dialect)) == [sound]


def test_abort_drops_half_a_character():
    assert joined(aborted("Olé".encode()[:-1], 1)) == "Ol"


def test_an_aborted_stream_is_closed():
    stream = Stream()
    stream.feed(f"MEDIA:{IMAGE}")
    assert stream.abort() + stream.close() + stream.abort() == []
    with pytest.raises(ValueError, match="closed"):
        stream.feed("more")


@pytest.mark.parametrize("source", [arriving, list, iter])
def test_aiter_gives_what_parse_gives_and_closes_the_stream(source):
    text = f"[[reply_to:7]] Here.\nMEDIA:{IMAGE}"
    stream = Stream()
    segments = collect(stream, source(text))
    assert (joined(segments), segments[-1]) == parse(text).segments
    assert stream.reply.reply_to_id == "7"
    with pytest.raises(ValueError, match="closed"):
        stream.feed("more")


def test_aiter_hands_out_reasoning_and_retractions():
    segments = collect(Stream(OPENCLAW), ["Hm.\nMEDIA:/a.png\n", "</think>", "No.\n<think>x"])
    assert [type(segment) for segment in segments] == [str, Retraction, str, Hidden]


def test_aiter_aborts_when_its_source_raises():
    error, segments = ConnectionError("cut"), []
    with pytest.raises(ConnectionError) as raised:
        collect(Stream(), arriving(["Use `a`.\n", f"MEDIA:{IMAGE}?sig=1"], error), segments)
    assert raised.value is error
    assert (joined(segments), sources(segments)) == ("Use `a`.", [])


def test_aiter_names_a_wrong_chunk():
    with pytest.raises(TypeError, match="NoneType"):
        collect(Stream(), ["a", None])


class SlowFiles(FilePolicy):
    """Its check ends only when the event loop has run meanwhile."""

    started, may_end = threading.Event(), threading.Event()

    def _judge(self, path, checked):
        self.started.set()
        assert self.may_end.wait(10)
        return super()._judge(path, checked)


@pytest.mark.parametrize("cancel", [False, True])
def test_aiter_checks_files_off_the_loop_and_loses_none_when_cancelled(workspace, cancel):
    SlowFiles.started.clear()
    SlowFiles.may_end.clear()
    turn, segments = Turn(Policy(files=SlowFiles(workspace))), []

    async def read():
        async for segment in turn.stream().aiter(["MEDIA:i.png\n"]):
            segments.append(segment)

    async def run():
        reading = asyncio.create_task(read())
        await asyncio.to_thread(SlowFiles.started.wait, 10)
        if cancel:
            reading.cancel()
        asyncio.get_running_loop().call_soon(SlowFiles.may_end.set)
        await asyncio.wait([reading])
        return reading.cancelled()

    assert asyncio.run(run()) == cancel
    later = sources(turn.final("MEDIA:i.png").media)
    assert (sources(segments), later) == (([], ["i.png"]) if cancel else (["i.png"], []))


@pytest.mark.parametrize("as_events", [False, True])
@pytest.mark.parametrize(
    ("line", "threads"), [(f"MEDIA:{IMAGE}", 0), ("`MEDIA:i.png`", 0), ("MEDIA:i.png", 1)]
)
def test_aiter_takes_a_thread_only_for_a_file(workspace, monkeypatch, as_events, line, threads):
    policy, calls, to_thread = Policy(files=FilePolicy(workspace)), [], asyncio.to_thread
    monkeypatch.setattr(asyncio, "to_thread", lambda call: calls.append(call) or to_thread(call))
    chunks = text = f"One.\n{line}\nTwo."
    if as_events:
        deltas = [{"content": f"One.\n{line}", "tool_calls": [{}]}, {"content": "Two."}]
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        chunks[-1]["choices"][0]["finish_reason"] = "stop"
    segments, whole = collect(Stream(policy), chunks), parse(text, policy)
    assert (joined(segments), sources(segments)) == (whole.text, sources(whole.media))
    assert len(calls) == threads


def test_what_a_caller_left_behind_is_still_delivered():
    turn, text = Turn(), f"MEDIA:{IMAGE}\nMEDIA:{IMAGE}?b\nMEDIA:{IMAGE}?c"

    async def take_one():
        async with aclosing(turn.stream().aiter([text])) as segments:
            return await anext(segments)

    assert asyncio.run(take_one()).source == IMAGE
    assert sources(turn.final(text).media) == [f"{IMAGE}?b", f"{IMAGE}?c"]
