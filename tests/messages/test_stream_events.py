"""`Stream.event`, with events as the real clients read them from a server on loopback."""

import asyncio
from enum import Enum
from types import SimpleNamespace as Sdk

import anthropic
import openai
import pytest
from aiohttp import web
from api_events import CALL, THOUGHT, anthropic_events, as_sse, chat_events, responses_events
from chat_mocks import serving

from richscan import (
    Attachment,
    ChunkFilter,
    Hidden,
    Retraction,
    Stream,
    Turn,
    parse,
)

IMAGE = "https://cdn.example.com/a.png"
QUESTION = [{"role": "user", "content": "Hello"}]


def recorded(opening):
    with opening as events:
        return list(events)


CHAT, RESPONSE = {"model": "m", "messages": QUESTION}, {"model": "m", "input": "Hello"}
MESSAGE = CHAT | {"max_tokens": 9}
CLIENTS = {
    "chat": (chat_events, lambda o, a: o.chat.completions.create(**CHAT, stream=True)),
    "chat helper": (chat_events, lambda o, a: o.chat.completions.stream(**CHAT)),
    "responses": (responses_events, lambda o, a: o.responses.create(**RESPONSE, stream=True)),
    "responses helper": (responses_events, lambda o, a: o.responses.stream(**RESPONSE)),
    "anthropic": (anthropic_events, lambda o, a: a.messages.create(**MESSAGE, stream=True)),
    "anthropic helper": (anthropic_events, lambda o, a: a.messages.stream(**MESSAGE)),
}


@pytest.fixture(scope="module")
def server():
    """Its address, and the list of the events with which it answers."""
    script = []

    async def answer(_):
        return web.Response(body=b"".join(map(as_sse, script)), content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    with serving(app) as address:
        yield address, script


@pytest.fixture(scope="module")
def record(server):
    address, script = server

    def record(client, blocks, whole):
        events_of, ask = CLIENTS[client]
        script[:] = events_of(blocks, whole)
        return recorded(ask(*clients))

    clients = [
        make(base_url=address, api_key="k", http_client=sdk.DefaultHttpxClient(trust_env=False))
        for sdk, make in ((openai, openai.OpenAI), (anthropic, anthropic.Anthropic))
    ]
    yield record
    for client in clients:
        client.close()


def read(events, **options):
    stream = Stream(**options)
    return stream, [segment for event in events for segment in stream.event(event)]


def shown(segments):
    while Retraction() in segments:
        segments = segments[segments.index(Retraction()) + 1 :]
    return "".join(segment for segment in segments if isinstance(segment, str))


def outcome(reply, segments):
    media = [segment for segment in segments if isinstance(segment, Attachment)]
    return shown(list(segments)), media, reply.reply_to_id, reply.rejected, reply.silent


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("blocks", "text"),
    [
        ([THOUGHT, f"[[reply_to:7]] Olé.\nMEDIA:{IMAGE}"], f"[[reply_to:7]] Olé.\nMEDIA:{IMAGE}"),
        ([f"MEDIA:{IMAGE}", CALL, "Found it."], f"MEDIA:{IMAGE}\nFound it."),
        (["One.\n", CALL, CALL, "Two.", CALL], "One.\nTwo."),
        ([CALL, "It says ", f"MEDIA:{IMAGE}", " there."], f"It says MEDIA:{IMAGE} there."),
        (["<think>Hm</think>", "NO_REPLY"], "<think>Hm</think>NO_REPLY"),
        (["<think>MEDIA:/a.png\nHm"], "<think>MEDIA:/a.png\nHm"),
    ],
)
def test_the_real_clients_events_equal_parse(record, client, blocks, text):
    objects, whole = record(client, blocks, True), parse(text)
    for events in (objects, [event.model_dump(warnings=False) for event in objects]):
        stream, segments = read(events)
        assert outcome(stream.reply, segments) == outcome(whole, whole.segments)
        assert (stream.finish_reason is not None, stream.cut_off) == (True, False)
        assert segments.count(Hidden("reasoning", THOUGHT[0], True)) == blocks.count(THOUGHT)


@pytest.mark.parametrize("client", CLIENTS)
def test_an_answer_that_ran_out_of_tokens_attaches_no_half_url(record, client):
    stream, segments = read(record(client, [f"Here.\nMEDIA:{IMAGE}?sig=4f"], False))
    assert (shown(segments), stream.reply.media, stream.cut_off) == ("Here.", (), True)


@pytest.mark.parametrize("client", CLIENTS)
def test_aiter_reads_the_async_clients(server, client):
    (address, script), (events_of, ask) = server, CLIENTS[client]
    script[:] = events_of([f"MEDIA:{IMAGE}", CALL, "Found it."])

    def connect(sdk, make):
        direct = sdk.DefaultAsyncHttpxClient(trust_env=False)
        return make(base_url=address, api_key="k", http_client=direct)

    async def segments():
        async with (
            connect(openai, openai.AsyncOpenAI) as first,
            connect(anthropic, anthropic.AsyncAnthropic) as second,
        ):
            opening = ask(first, second)
            async with opening if "helper" in client else await opening as events:
                return [segment async for segment in Stream().aiter(events)]

    *texts, image = asyncio.run(segments())
    assert (shown(texts), image.source) == ("Found it.", IMAGE)


APIS = pytest.mark.parametrize("events_of", [chat_events, responses_events, anthropic_events])


@APIS
def test_a_reply_that_ends_in_a_real_call_is_no_no_answer(events_of):
    assert read(events_of(["<think>I will look.", CALL]))[0].reply.rejected == ()


@APIS
@pytest.mark.parametrize("hold", [0, 100])
def test_reasoning_with_no_opener_is_not_the_text_before_a_call(events_of, hold):
    stream, segments = read(events_of([f"Hm.\nMEDIA:{IMAGE}\n</think>\n", CALL]), hold=hold)
    assert (shown(segments), stream.reply.media) == ("", ())


@APIS
@pytest.mark.parametrize(
    ("blocks", "whole", "reasons"),
    [([THOUGHT], False, ["no_answer"]), ([THOUGHT], True, []), ([THOUGHT, "So"], False, [])],
)
def test_a_cut_in_the_upstreams_reasoning_is_no_answer(events_of, blocks, whole, reasons):
    assert [item.reason for item in read(events_of(blocks, whole))[0].reply.rejected] == reasons


@pytest.mark.parametrize(
    ("blocks", "reasons"),
    [
        (["reasoning"], ["no_answer"]),
        (["thinking"], ["no_answer"]),
        (["redacted_thinking"], ["no_answer"]),
        (["web_search_call", "reasoning"], ["no_answer"]),
        (["server_tool_use", "thinking"], ["no_answer"]),
        (["reasoning", "function_call"], []),
    ],
)
def test_a_cut_in_reasoning_whose_words_were_not_sent(blocks, reasons):
    for kind, key in (
        ("response.output_item.added", "item"),
        ("content_block_start", "content_block"),
    ):
        stream, segments = read({"type": kind, key: {"type": block}} for block in blocks)
        assert segments + stream.abort() == []
        assert [item.reason for item in stream.reply.rejected] == reasons


@APIS
def test_the_upstreams_reasoning_ends_a_hold(events_of):
    assert shown(read(events_of([THOUGHT, "It is 42."])[:-2], hold=100)[1]) == "It is 42."
    assert shown(read(events_of(["It is 42."])[:-2], hold=100)[1]) == ""


@APIS
@pytest.mark.parametrize(("kept", "media"), [(None, [IMAGE]), (-2, [])])
def test_aiter_takes_events_and_a_missing_finish_for_a_cut(events_of, kept, media):
    stream = Turn().stream()

    async def sources():
        events = events_of([f"MEDIA:{IMAGE}"])[:kept]
        return [segment.source async for segment in stream.aiter(events)]

    assert (asyncio.run(sources()), stream.cut_off) == (media, not media)


def chunk(**choice):
    return {"choices": [{"index": 0} | choice]}


@pytest.mark.parametrize(
    "ending",
    [
        chunk(finish_reason="content_filter"),
        chunk(finish_reason="a reason of next year"),
        {"error": {"message": "overloaded"}},
        {"type": "error", "error": {"type": "overloaded_error"}},
        {"type": "response.failed"},
        {"type": "response.completed", "response": {"incomplete_details": {"reason": "max"}}},
        {"type": "message_delta", "delta": {"stop_reason": "refusal"}},
    ],
)
def test_other_endings_are_cuts(ending):
    stream, segments = read([chunk(delta={"content": f"MEDIA:{IMAGE}?s"}), ending, ending])
    assert (segments, stream.cut_off) == ([], True)


def test_what_servers_send_beside_the_text():
    events = [
        {"choices": [], "prompt_filter_results": []},
        chunk(delta={"content": [{"type": "thinking"}, {"type": "text", "text": "One,"}]}),
        chunk(content_filter_results={}, finish_reason=""),
        {"id": "", "choices": None},
        {"type": "an event of next year", "text": "no"},
        chunk(delta={"refusal": " two."}, message={"content": "One, two."}),
        {"type": "response.refusal.delta", "delta": " No."},
    ]
    assert shown(read(events)[1]) == "One, two. No."


@pytest.mark.parametrize(
    ("event", "error", "words"),
    [
        ("text", TypeError, "str with no type"),
        ({"outputs": []}, ValueError, "not an event"),
        ({"type": "message", "content": []}, ValueError, "type 'message'"),
        (chunk(message={"content": "Hi"}), ValueError, "parse"),
        ({"choices": 3}, TypeError, "choices must be a list"),
        (chunk(delta="Hi"), TypeError, "delta"),
        (chunk(delta={"content": 3}), TypeError, "content"),
        ({"choices": [{"index": 0}, {"index": 1}]}, ValueError, "one choice"),
    ],
)
def test_what_is_no_event_is_named_and_harms_nothing(event, error, words):
    stream = Stream()
    with pytest.raises(error, match=words):
        stream.event(event)
    assert stream.event(chunk(delta={"content": "Hi."}, finish_reason="stop")) == ["Hi."]


def test_a_response_that_says_it_was_cancelled():
    events = responses_events([f"MEDIA:{IMAGE}?sig=4"])
    events[-1]["response"]["status"] = "cancelled"
    stream, segments = read(events)
    assert (segments, stream.cut_off, stream.finish_reason) == ([], True, "cancelled")


def test_the_finish_reason_end_is_a_whole_reply():
    stream, (image,) = read([chunk(delta={"content": f"MEDIA:{IMAGE}?s"}, finish_reason="end")])
    assert (image.source, stream.cut_off) == (f"{IMAGE}?s", False)


def test_commentary_is_hidden():
    events = responses_events(["I will look.", CALL, "Found it."], cut=lambda text: [text] * 2)
    events[1]["item"]["phase"] = "commentary"
    assert read(events)[1] == [Hidden("commentary", "I will look.")] * 2 + ["Found it."] * 2


def test_a_fallback_block_ends_no_line():
    events = anthropic_events(["It goes", CALL, " on."])
    events[7]["content_block"] = {"type": "fallback"}
    assert shown(read(events)[1]) == "It goes on."


@pytest.mark.parametrize(
    "delta",
    [
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
        {"content": [{"type": "thinking", "thinking": "Hm."}]},
        {"reasoning_details": [{"text": "H"}, {"data": "encrypted"}, {"summary": "m."}]},
        {"reasoning": "Hm.", "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}]},
    ],
)
def test_the_words_of_reasoning_that_comes_in_parts(delta):
    assert read([chunk(delta=delta)])[1] == [Hidden("reasoning", "Hm.", True)]


class Unset:
    def __bool__(self):
        return False


def test_mistrals_events_and_their_unset_fields():
    def event(content, finish=Unset()):  # noqa: B008
        delta = Sdk(role=Unset(), content=content, tool_calls=Unset())
        return Sdk(data=Sdk(choices=[Sdk(index=0, delta=delta, finish_reason=finish)]))

    assert read([event(Unset()), event("Hi."), event(Unset(), "stop")])[1] == ["Hi."]


@pytest.mark.parametrize(
    "logprobs",
    [
        3,
        "Secret",
        ["Secret"],
        {"content": "Secret"},
        {"content": [3, None, {"token": 3}]},
        {"tokens": ["Secret"]},
    ],
)
def test_a_first_keepalive_and_malformed_log_probabilities(logprobs):
    text = chunk(delta={"content": "<think>Secret</think>Hi."}, logprobs=logprobs)
    assert shown(read([{"type": "keepalive"}, text])[1]) == "Hi."
    (clean,) = ChunkFilter().feed(text)
    assert (clean["choices"][0]["delta"], "Secret" in str(clean)) == ({"content": "Hi."}, False)


def ollama_events(text, call, reason):
    messages = [{"thinking": "Hm.", "content": ""}, {"content": text}]
    messages += [{"content": "", "tool_calls": [{"function": CALL}]}] * call
    events = [{"message": message, "done": False} for message in messages]
    return [*events, {"message": {"content": ""}, "done": True, "done_reason": reason.lower()}]


def gemini_events(text, call, reason):
    parts = [{"text": "Hm.", "thought": True}, {"text": text}, *[{"functionCall": CALL}] * call]
    events = [{"candidates": [{"content": {"parts": [part]}}]} for part in parts]
    return [{"usageMetadata": {}}, *events, {"candidates": [{"finishReason": reason}]}]


def gemini_objects(text, call, reason):
    parts = [Sdk(text="Hm.", thought=True), Sdk(text=text), *[Sdk(function_call=CALL)] * call]
    finish = Enum("FinishReason", {reason: reason})[reason]
    return [Sdk(candidates=[Sdk(content=Sdk(parts=parts), finish_reason=finish, index=None)])]


@pytest.mark.parametrize("events_of", [ollama_events, gemini_events, gemini_objects])
def test_ollamas_and_geminis_own_events(events_of):
    text = f"Here.\nMEDIA:{IMAGE}?s"
    stream, (thought, *segments) = read(events_of(text, False, "STOP"))
    assert (thought, shown(segments)) == (Hidden("reasoning", "Hm.", True), "Here.")
    assert (len(stream.reply.media), stream.finish_reason.lower()) == (1, "stop")
    stream = read(events_of(text, False, "LENGTH"))[0]
    assert (stream.reply.media, stream.cut_off) == ((), True)
    assert read(events_of("<think>I will look.", True, "STOP"))[0].reply.rejected == ()

    async def from_aiter():
        return [segment async for segment in Stream().aiter(events_of(text, False, "STOP"))]

    assert asyncio.run(from_aiter()) == [thought, *segments]


def test_a_prompt_that_gemini_blocks_is_a_cut():
    stream = read([{"promptFeedback": {"blockReason": "SAFETY"}}])[0]
    assert (stream.cut_off, stream.finish_reason) == (True, "SAFETY")


def test_a_plain_delta_of_another_choice_is_refused():
    stream = read([chunk(delta={"content": "One"})])[0]
    with pytest.raises(ValueError, match="one choice"):
        stream.event(chunk(delta={"content": "Two"}, index=1))
