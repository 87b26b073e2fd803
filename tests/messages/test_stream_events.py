"""`Stream.event`, with events as the real clients read them from a server on loopback."""

import asyncio
import json

import anthropic
import openai
import pytest
from aiohttp import web
from chat_mocks import serving

from richscan import Attachment, Hidden, Retraction, Stream, Turn, parse

IMAGE = "https://cdn.example.com/a.png"
QUESTION = [{"role": "user", "content": "Hello"}]
# A reply is a list of blocks: a text, a tool call, or the upstream's own reasoning.
CALL, THOUGHT = {"name": "look"}, ["Let me see."]


def tokens(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def chat_events(blocks, whole=True):
    deltas = [{"role": "assistant", "content": ""}]
    for block in blocks:
        if block is CALL:
            function = CALL | {"arguments": "{}"}
            call = {"index": 0, "id": "c", "type": "function", "function": function}
            deltas.append({"content": None, "tool_calls": [call]})
        elif block is THOUGHT:
            deltas.append({"reasoning_content": block[0], "reasoning": block[0]})
        else:
            deltas += [{"content": token} for token in tokens(block)]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    ending = "length" if not whole else "tool_calls" if CALL in blocks else "stop"
    choices.append({"index": 0, "delta": {}, "finish_reason": ending})
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunks = [envelope | {"choices": [choice]} for choice in choices]
    return [*chunks, envelope | {"choices": [], "usage": usage}]


def responses_events(blocks, whole=True):
    events, output = [{"type": "response.created", "response": {"id": "r", "output": []}}], []

    def add(kind, **fields):
        events.append({"type": f"response.{kind}", "output_index": len(output) - 1} | fields)

    def start(kind, **fields):
        output.append({"type": kind, "id": "i"} | fields)
        add("output_item.added", item=json.loads(json.dumps(output[-1])))

    for block in blocks:
        if block is CALL:
            start("function_call", call_id="c", arguments="", **CALL)
            add("function_call_arguments.delta", delta="{}")
        elif block is THOUGHT:
            start("reasoning", summary=[])
            add("reasoning_summary_text.delta", delta=block[0])
            add("reasoning_summary_text.done", text=block[0])
        else:
            if not output or output[-1]["type"] != "message":
                start("message", role="assistant", content=[])
            place = {"content_index": len(output[-1]["content"]), "item_id": "i", "logprobs": []}
            part = {"type": "output_text", "text": block, "annotations": []}
            output[-1]["content"].append(part)
            add("content_part.added", part=part | {"text": ""}, **place)
            for token in tokens(block):
                add("output_text.delta", delta=token, **place)
            add("output_text.done", text=block, **place)
            add("content_part.done", part=part, **place)
    add("completed" if whole else "incomplete", response={"id": "r", "output": output})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic_events(blocks, whole=True):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []}
    events = [{"type": "message_start", "message": message | {"usage": usage}}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        if block is CALL:
            start = {"type": "tool_use", "id": "c", "input": {}} | CALL
            deltas = [{"type": "input_json_delta", "partial_json": "{}"}]
        elif block is THOUGHT:
            start = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": block[0]}]
        else:
            start = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": token} for token in tokens(block)]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = "max_tokens" if not whole else "tool_use" if CALL in blocks else "end_turn"
    events.append({"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage})
    return [*events, {"type": "message_stop"}]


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
        lines = [
            ("event: {type}\n".format_map(event) if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in script
        ]
        return web.Response(text="".join(lines), content_type="text/event-stream")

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
        ({"candidates": []}, ValueError, "not an event"),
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
