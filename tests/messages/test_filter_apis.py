"""`ChunkFilter` in each of the three APIs: as events, as bytes and whole."""

import copy
import json
import os
import random
import tracemalloc

import generated
import pytest
from api_events import (
    CALL,
    EVENTS_OF,
    SEARCH,
    THOUGHT,
    anthropic_events,
    as_sse,
    from_sse,
    outcome_of,
    responses_events,
    streamed_text,
    whole_of,
)

from richscan import ChunkFilter, Dialect, Policy, Retraction, Stream, parse

IMAGE = "https://cdn.example.com/a.png"
ROUNDS = max(int(60 * float(os.environ.get("RICHSCAN_TEST_ROUNDS", "1"))), 1)
APIS = pytest.mark.parametrize("api", EVENTS_OF)
WAYS = pytest.mark.parametrize("way", ["events", "bytes", "whole"])


def through(events, **options):
    before, cleaner = copy.deepcopy(events), ChunkFilter(**options)
    cleaned = [clean for event in events for clean in cleaner.feed(event)] + cleaner.close()
    assert events == before
    return cleaned


def through_sse(pieces, **options):
    cleaner = ChunkFilter(**options)
    return b"".join(map(cleaner.feed_sse, pieces)) + cleaner.close_sse()


def sent(api, way, events, **options):
    """The response that the client has in the end."""
    if way == "whole":
        return ChunkFilter(**options).whole(whole_of(api, events))
    if way == "bytes":
        return whole_of(api, from_sse(through_sse(map(as_sse, events), **options)))
    return whole_of(api, through(events, **options))


def result(api, way, blocks, whole=True, model="m", **options):
    return outcome_of(api, sent(api, way, EVENTS_OF[api](blocks, whole, model), **options))


def reasons(outcome):
    return [rejection["reason"] for rejection in outcome.payload["rejected"]]


def cut_anywhere(rng, data, longest):
    pieces, start = [], 0
    while start < len(data):
        pieces.append(data[start : (start := start + rng.randint(1, longest))])
    return pieces


def message(rng):
    """A text, and whether it needs a hold. All that says `Secret` in it is to be hidden."""
    body = "".join(generated.fragments(rng, 12, generated.DIALECT_FAMILIES))
    start = rng.choice(["", "<think>Secret [[reply_to:1]]</think>", "Secret.\n</think>\n\nSo. "])
    call = rng.choice(["", '<tool_call>{"name": "a", "arguments": {"k": "Secret"}}</tool_call>\n'])
    text = start + call + body.replace("\ud83d", "")
    stream = Stream(hold=10**6)
    segments = [segment for character in text for segment in stream.feed(character)]
    if Retraction() in segments + stream.close() or "Secret" in parse(text).text:
        return message(rng)
    return text, Retraction() in (plain := Stream()).feed(text) + plain.close()


@APIS
@pytest.mark.parametrize("seed", range(3))
def test_the_clients_text_equals_parse(api, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        (text, needs_hold), whole = message(rng), rng.random() < 0.8
        options = {"hold": 10**6} if needs_hold or rng.random() < 0.2 else {}
        split = rng.randint(0, len(text))
        blocks = rng.choice([[text], [text[:split], text[split:]]])
        events = EVENTS_OF[api](blocks, whole, cut=lambda block: cut_anywhere(rng, block, 9))
        if rng.random() < 0.5:
            events = [event | {"obfuscation": "x" * rng.randrange(9)} for event in events]
        line_end, escapes = rng.choice(["\n", "\r\n", "\r"]), rng.random() < 0.5
        written = [as_sse(event, line_end, ensure_ascii=escapes) for event in events]
        pieces = cut_anywhere(rng, b"".join(written), rng.choice([40, 400, 4000]))
        cleaned, body = through(events, **options), through_sse(pieces, **options)
        not_streamed = ChunkFilter(**options).whole(whole_of(api, events))
        reply = parse(text, partial=not whole)
        assert body == through_sse(written, **options)
        for events in (cleaned, from_sse(body)):
            assert streamed_text(events) == reply.text, text
        for response in (whole_of(api, cleaned), whole_of(api, from_sse(body)), not_streamed):
            outcome = outcome_of(api, response)
            assert (outcome.text, outcome.payload["text"]) == (reply.text, reply.text), text
            assert sorted(outcome.payload["mediaUrls"]) == sorted(reply.to_dict()["mediaUrls"])
            assert outcome.payload["cutOff"] is not whole
        assert "Secret" not in f"{cleaned}{body}{not_streamed}"


@APIS
@pytest.mark.parametrize("seed", range(3))
def test_blocks_in_any_order_give_the_text_of_a_stream(api, seed):
    rng = random.Random(seed)
    texts = ["One.", " two ", "`a [[", "NO", "<think>Hm</think>", f"\nMEDIA:{IMAGE}", "\n", ""]
    for _ in range(ROUNDS):
        blocks = rng.choices([*texts, CALL, SEARCH, THOUGHT], k=rng.randint(0, 6))
        events, hold = EVENTS_OF[api](blocks), rng.choice([0, 100])
        stream = Stream(hold=hold)
        segments = [segment for event in events for segment in stream.event(event)]
        text = "".join(segment for segment in segments if isinstance(segment, str))
        for way in ("events", "bytes", "whole")[: 2 if api == "chat" else 3]:
            response = sent(api, way, events, hold=hold)
            outcome = outcome_of(api, response)
            assert (outcome.text.rstrip(), outcome.payload["text"]) == (text.rstrip(), outcome.text)
            assert len(outcome.calls) == blocks.count(CALL)
            assert {"type": "text", "text": ""} not in response.get("content", ())


@APIS
def test_a_clean_response_leaves_as_it_came(api):
    events = EVENTS_OF[api]([THOUGHT, "Hello, world.", CALL], cut=lambda text: [text[:6], text[6:]])
    cleaned = through(events)
    (last,) = (event for event in cleaned if "richscan" in event)
    assert last.get("type") in (None, "message_delta", "response.completed")
    assert last.pop("richscan")["text"] == "Hello, world."
    assert cleaned == events


@APIS
@WAYS
def test_the_payload_and_the_reply(api, way):
    call = '<tool_call>{"name": "send", "arguments": {"to": "Secret"}}</tool_call>'
    text = f"[[reply_to:7]] Here.\n{call}\nMEDIA:{IMAGE}\nMEDIA:/srv/Secret.png"
    events, cleaner = EVENTS_OF[api]([text]), ChunkFilter()
    assert cleaner.replies == ()
    if way == "whole":
        cleaner.whole(whole_of(api, events))
    for event in events if way != "whole" else ():
        cleaner.feed(event) if way == "events" else cleaner.feed_sse(as_sse(event))
    (reply,), expected = cleaner.replies, parse(text)
    assert (reply.to_dict(), reply.tool_calls) == (expected.to_dict(), expected.tool_calls)
    assert reply.rejected == expected.rejected
    outcome = result(api, way, [text])
    assert outcome.payload["toolCalls"] == [{"name": "send"}]
    assert (sorted(reasons(outcome)), outcome.calls) == (["leaked_call", "no_file_policy"], [])
    assert "Secret" not in str(outcome)


@APIS
@pytest.mark.parametrize("ending", [[], [{"type": "error", "error": {"message": "overloaded"}}]])
def test_an_upstream_that_stops_early(api, ending):
    events = EVENTS_OF[api]([f"Here [\nMEDIA:{IMAGE}\nMEDIA:{IMAGE}?sig=1"])
    cleaned = through(events[: {"chat": -2, "anthropic": -3, "responses": -4}[api]] + ending)
    (payload,) = (event["richscan"] for event in cleaned if "richscan" in event)
    assert (streamed_text(cleaned), payload["mediaUrls"]) == ("Here [", [IMAGE])
    assert payload["cutOff"]
    if ending:
        assert cleaned[-1]["error"] == ending[0]["error"]
    else:
        assert outcome_of(api, whole_of(api, cleaned)).text == "Here ["


@APIS
def test_a_closer_that_nobody_expected(api):
    cleaned = through(EVENTS_OF[api](["Hm.\n", "</think>It is 42."]))
    outcome = outcome_of(api, whole_of(api, cleaned))
    assert (streamed_text(cleaned), outcome.payload["text"]) == ("Hm.\n\nIt is 42.", "It is 42.")
    assert api != "responses" or outcome.text == "It is 42."
    assert result(api, "whole", ["Hm.\n", "</think>It is 42."]).text == "It is 42."


@WAYS
def test_a_response_that_says_it_was_cancelled(way):
    events = responses_events([f"Here.\nMEDIA:{IMAGE}?sig=4"])
    events[-1]["response"]["status"] = "cancelled"
    payload = sent("responses", way, events)["richscan"]
    assert (payload["mediaUrls"], payload["cutOff"]) == ([], True)


@WAYS
def test_commentary_passes_cleaned_with_its_phase(way):
    events = responses_events(["<think>Secret</think>I will look. [", SEARCH, "Found it."])
    for item in [event.get("item", {}) for event in events] + events[-1]["response"]["output"]:
        item |= {"phase": "commentary"} if item.get("id") == "i0" else {}
    response = sent("responses", way, events)
    first, _, last = response["output"]
    assert (first["phase"], first["content"][0]["text"]) == ("commentary", "I will look. [")
    assert (last["content"][0]["text"], response["richscan"]["text"]) == ("Found it.", "Found it.")


@WAYS
def test_a_fallback_block_ends_no_line(way):
    events = anthropic_events(["Here.\nMEDIA:https://cdn.exa", SEARCH, "mple.com/a.png"])
    events = [event for event in events if "partial_json" not in event.get("delta", ())]
    for event in events:
        if event.get("content_block", {}).get("type") == "server_tool_use":
            event["content_block"] = {"type": "fallback"}
    message = sent("anthropic", way, events)
    assert [block["type"] for block in message["content"]] == ["text", "fallback"]
    assert (message["richscan"]["text"], message["richscan"]["mediaUrls"]) == ("Here.", [IMAGE])


@pytest.mark.parametrize(
    "kept",
    [
        ("response.output_text.done", "response.content_part.done", "response.output_item.done"),
        ("response.output_item.added", "response.output_item.done"),
        ("response.output_text.delta",),
        (),
    ],
)
def test_a_server_that_leaves_events_of_responses_out(kept):
    first, *middle, last = responses_events([f"<think>Secret</think>Here [\nMEDIA:{IMAGE}"])
    cleaned = through([first, *(event for event in middle if event["type"] in kept), last])
    outcome = outcome_of("responses", cleaned[-1]["response"])
    assert (outcome.text, cleaned[-1]["richscan"]["mediaUrls"]) == ("Here [", [IMAGE])
    assert "Secret" not in str(cleaned)
    if "response.output_item.added" in kept:
        assert streamed_text(cleaned) == "", "a client fails on a delta of a part that it lacks"


@WAYS
def test_held_text_whose_only_place_is_an_empty_part(way):
    assert result("responses", way, ["One.", SEARCH, ""], hold=100).text == "One."


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_a_server_that_ends_its_blocks_only_at_the_end(api):
    """As llama.cpp does, which also numbers nothing in Responses."""
    events = EVENTS_OF[api]([THOUGHT, "<think>Secret</think>Look [", CALL])
    ends = [event for event in events if event["type"].endswith((".done", "block_stop"))]
    events = [event for event in events if event not in ends]
    finish = -1 if api == "responses" else -2
    events[finish:finish] = ends
    for event in events:
        for key in ("output_index", "content_index", "sequence_number"):
            event.pop(key, None)
    cleaned = through(events)
    assert (streamed_text(cleaned), cleaned[finish]["richscan"]["text"]) == ("Look [", "Look [")
    assert [e["type"] for e in cleaned[finish - len(ends) : finish]] == [e["type"] for e in ends]
    assert "Secret" not in str(cleaned)


def test_the_log_probabilities_of_responses_leave_only_with_their_text():
    words = ["<think>", "Secret", "</think>", "So", " yes"]
    events = responses_events(["".join(words)], cut=lambda _: words)
    for event in events:
        if "delta" in event:
            event["logprobs"] = [{"token": event["delta"]}]
        elif "text" in event:
            event["logprobs"] = [{"token": word} for word in words]
    cleaned = through(events)
    tokens = [entry["token"] for event in cleaned for entry in event.get("logprobs", ())]
    assert tokens == ["So", " yes"] * 2


@APIS
def test_a_first_event_that_only_keeps_the_connection_alive(api):
    first, *rest = through([{"type": "keepalive"}, *EVENTS_OF[api](["Hi."])])
    assert (first, streamed_text(rest)) == ({"type": "keepalive"}, "Hi.")


def malformed_deltas():
    for delta in ("Hi", ["Hi"], {"content": 3}, {"content": ["Hi"]}, {"reasoning": 3}):
        yield "chat", {"choices": [{"index": 0, "delta": delta}]}
    yield "chat", {"choices": [{"index": 10**9, "delta": {"content": "Hi"}}]}
    yield "chat", {"choices": {"0": {"delta": {"content": "Hi"}}}}
    yield "chat", {"delta": {"content": "Hi"}}
    yield "chat", {"type": "content_block_delta", "index": 0, "delta": {"text": "Hi"}}
    for delta in ("Hi", None, {"text": ["Hi"]}):
        yield "anthropic", {"type": "content_block_delta", "index": 0, "delta": delta}
    yield "anthropic", {"type": "content_block_start", "index": 1, "content_block": "Hi"}
    yield "anthropic", {"type": "message_delta", "delta": {"stop_reason": 3}}
    yield "responses", {"type": "response.output_text.delta", "delta": {"text": "Hi"}}
    yield "responses", {"type": "response.output_text.done", "text": ["Hi"]}
    yield "responses", {"type": "response.output_item.added", "item": "Hi"}
    yield "responses", {"type": "response.completed", "response": {"output": "Hi"}}
    yield "responses", {"type": "response.completed", "response": {"output": ["Hi"]}}


@pytest.mark.parametrize(("api", "malformed"), list(malformed_deltas()))
def test_a_malformed_event_raises_and_lets_no_held_text_go(api, malformed):
    cleaner, events = ChunkFilter(hold=100), EVENTS_OF[api](["Secret plan."], cut=lambda t: [t, t])
    count = {"chat": 3, "anthropic": 5, "responses": 5}[api]
    cleaned = [clean for event in events[:count] for clean in cleaner.feed(event)]
    with pytest.raises((TypeError, ValueError), match="event"):
        cleaner.feed(malformed)
    with pytest.raises(ValueError, match="could not read"):
        cleaner.feed(events[count - 1])
    outcome = outcome_of(api, whole_of(api, cleaned + cleaner.close()))
    assert (outcome.text, outcome.payload["cutOff"], reasons(outcome)) == ("", True, ["no_answer"])


@APIS
def test_any_value_in_any_place_gives_a_result_or_a_clear_error(api):
    rng, events = random.Random(1), EVENTS_OF[api]([THOUGHT, "<think>a</think>b [", CALL])

    def damaged(value):
        if not (value and isinstance(value, dict | list)) or rng.random() < 0.25:
            return rng.choice([None, 0, 3, True, "", "x", [], ["x"], [{}], {}, {"x": 1}, 1.5])
        value, key = value.copy(), rng.choice(list(value) if type(value) is dict else [0, -1])
        value[key] = damaged(value[key])
        return value

    for _ in range(ROUNDS * 10):
        cleaner, stream, at = ChunkFilter(), Stream(), rng.randrange(len(events))
        given = [*events[:at], damaged(events[at]), *events[at + 1 :]]
        for read, each in (
            (cleaner.feed, given),
            (stream.event, given),
            (ChunkFilter().whole, [damaged(whole_of(api, events))]),
        ):
            try:
                json.dumps(list(map(read, each)), default=repr)
            except (TypeError, ValueError) as error:
                words = ("event", "closed", "expected a dict", "whole", "choice", "second message")
                assert any(word in str(error) for word in words), each  # noqa: PT017
        cleaner.close()


@APIS
def test_memory_stays_bounded_while_the_model_reasons(api):
    events = EVENTS_OF[api](["<think>Secret plan. "], cut=lambda text: [text[:7], text[7:]])
    count = {"chat": 3, "anthropic": 5, "responses": 5}[api]
    cleaner, delta = ChunkFilter(reasoning_content=True), events[count - 1]
    for holder in delta.get("choices", ()):
        holder["logprobs"] = {"content": [{"token": "Secret plan. "}]}
    cleaner.feed_sse(b"".join(map(as_sse, events[:count])))

    def held_after(rounds):
        for _ in range(rounds):
            cleaner.feed_sse(as_sse(delta) + b": ping\n\n")
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert -held_after(300) + held_after(1000) < 8000
    finally:
        tracemalloc.stop()


# What the request says.

JSON = '{"a": "</think> NO_REPLY [[reply_to:1]] <think>",\n "b": "MEDIA:/a.png <tool_call>"} '
JSON_REQUESTS = [
    {"response_format": {"type": "json_object"}},
    {"response_format": {"type": "json_schema", "json_schema": {}}},
    {"text": {"format": {"type": "json_schema"}}},
    {"output_format": {"type": "json_schema"}},
    {"output_config": {"format": {"type": "json_schema"}}},
]


@APIS
@WAYS
@pytest.mark.parametrize(
    "json_text", [JSON, f"[[[{JSON}]]]", f"[ {JSON}]", '{"action":"NO_REPLY"}']
)
@pytest.mark.parametrize(
    ("model", "start"),
    [("m", ""), ("qwq", ""), ("m", '<think>{"Secret": 1}</think>\n\n'), ("qwq", "Hm {}.</think>")],
)
def test_structured_output_loses_only_the_reasoning_before_it(api, way, json_text, model, start):
    outcome = result(api, way, [start + json_text], model=model, request=JSON_REQUESTS[0])
    assert (outcome.text, outcome.payload["text"]) == (json_text, json_text)
    assert (outcome.payload["replyToId"], reasons(outcome)) == (None, [])


@pytest.mark.parametrize("body", JSON_REQUESTS)
@pytest.mark.parametrize("text", [JSON, "NO_REPLY", '"NO_REPLY"', "42", "[", "[]"])
def test_each_way_to_ask_for_json(body, text):
    assert result("chat", "events", [text], request=body).text == text


def test_a_format_of_plain_text_is_no_structured_output():
    for body in ({"response_format": {"type": "text"}}, {"text": {"format": {"type": "text"}}}):
        assert result("chat", "events", ["NO_REPLY"], request=body).payload["silent"]


def is_held(model, body):
    return not streamed_text(
        through(EVENTS_OF["chat"](["It is 42."], model=model), request=body)[:-2]
    )


OFF = [
    {"enable_thinking": False},
    {"thinking": False},
    {"chat_template_kwargs": {"enable_thinking": False}},
    {"chat_template_kwargs": {"thinking": False}, "reasoning_effort": "high"},
    {"extra_body": {"chat_template_kwargs": {"enable_thinking": False}}},
    {"reasoning_effort": "none"},
    {"reasoning": {"effort": "none"}},
    {"thinking": {"type": "disabled"}},
]
ON_IN_THE_TEMPLATE = [
    {"chat_template_kwargs": {key: True}} for key in ("thinking", "enable_thinking")
]
ON = [{"enable_thinking": True}, {"reasoning_effort": "low"}, {"thinking": {"type": "enabled"}}]
# By row: whether text is held with no request, a silent one, thinking off, and thinking on.
MODELS = {
    (True, True, True, True): """
        deepseek-ai/DeepSeek-R1-0528 deepseek-r1:14b us.deepseek.r1-v1:0 Qwen/QwQ-32B MiniMax-M2.5
        Qwen3-30B-A3B-Thinking-2507 Olmo-3-7B-Think Phi-4-reasoning kimi_k2_thinking
        Qwen3.5-27B-Claude-4.6-Opus-Reasoning-Distilled
    """,
    (True, True, False, True): """
        Qwen3.5-27B Qwen3_5-9B qwen3p6-plus Qwen4-30B glm-4p7 zai-org/GLM-5 kimi-k2p5 Kimi-K3
        Laguna-S-2 inclusionAI/Ling-3.0-flash LFM3-8B K2-Horizon Spark-2.5 Cohere2MoE step-3.5
        Step-5 NVIDIA-Nemotron-3-Nano Trinity-Mini deepseek-reasoner OpenThinker-7B
    """,
    (True, False, False, True): """
        DeepSeek-V3.1 deepseek-v3p2 deepseek/deepseek-chat-v3.1 deepseek-v4-flash Laguna-XS.2
        MiniCPM5-1B reka-edge Bielik-11B-v3.0-Instruct
    """,
    (False, False, False, False): """
        gpt-4o openai/gpt-5-thinking ft:gpt-4o:acme:reasoning:1 us.anthropic.claude-opus-4-thinking
        gemini-2.0-flash-thinking-exp x-ai/grok-4-fast-reasoning GLM-4.7-nothink gpt-oss-20b
        Llama-3.1-Nemotron-70B-Instruct Qwen3-8B qwen3_8b Qwen-7B Qwen-72B chatglm-6b glm-4-9b
        DeepSeek-V3-0324 MiniMax-M1 lfm-3b Starling-3 llama-3.3
    """,
}


@pytest.mark.parametrize("expected", MODELS)
def test_which_models_are_held(expected):
    for model in MODELS[expected].split():
        held = [is_held(model, body) for body in (None, {}, OFF[0], ON[0])]
        assert tuple(held) == expected, model
        assert is_held(model, ON_IN_THE_TEMPLATE[0]), model


def test_each_way_to_turn_thinking_on_or_off():
    assert not any(is_held("Qwen3.5", body) for body in OFF)
    assert all(is_held("DeepSeek-V3.2", body) for body in ON)
    assert all(is_held("mine", body) for body in ON_IN_THE_TEMPLATE)


def test_the_request_names_a_model_that_the_upstream_does_not():
    assert is_held("model.gguf", {"model": "qwq"})
    assert not is_held("claude-opus-4", {"model": "deep-think"})


@APIS
@WAYS
@pytest.mark.parametrize(
    ("model", "body", "is_reasoning"),
    [
        ("qwq", None, True),
        ("Qwen3.5", ON[0], True),
        ("m", ON_IN_THE_TEMPLATE[0], True),
        ("Qwen3.5", {}, False),
        ("m", ON[0], False),
    ],
)
def test_a_held_reply_that_is_cut_off_before_its_closer(api, way, model, body, is_reasoning):
    text = f"Hm.\nMEDIA:{IMAGE}\nSo"
    outcome = result(api, way, [text], False, model, request=body)
    got = outcome.text, outcome.payload["mediaUrls"], reasons(outcome)
    assert got == (("", [], ["no_answer"]) if is_reasoning else ("Hm.\nSo", [IMAGE], []))
    for blocks in (["Hm.</think>So"], [THOUGHT, "So"]):
        assert result(api, way, blocks, False, model, request=body).text.endswith("So")


@APIS
@WAYS
@pytest.mark.parametrize("text", ["Secret.</think>", "Secret.\n</think>\n\n"])
def test_a_model_that_always_thinks_and_then_says_nothing(api, way, text):
    outcome = result(api, way, [text], model="qwq")
    assert (outcome.text, outcome) == ("", result(api, way, ["<think>" + text]))
    assert result(api, way, ["It is 42."], model="qwq").text == "It is 42."


# Recovering calls.

SCHEMA = {"type": "object", "properties": {"days": {"type": "integer"}}}
TOOLS = {
    "chat": lambda name: {"type": "function", "function": {"name": name, "parameters": SCHEMA}},
    "responses": lambda name: {"type": "function", "name": name, "parameters": SCHEMA},
    "anthropic": lambda name: {"name": name, "input_schema": SCHEMA},
}
WEATHER = '<tool_call>{"name": "weather", "arguments": {"city": "Olé"}}</tool_call>'
TYPED = "<tool_call>\n<function=trip>\n<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>"


def recovering(api, way, blocks, whole=True, **body):
    request = {"tools": list(map(TOOLS[api], ("weather", "trip")))} | body
    return result(api, way, blocks, whole, request=request, recover_calls=True)


@APIS
@WAYS
@pytest.mark.parametrize("prose", ["", "Let me check."])
def test_leaked_calls_become_real_ones(api, way, prose):
    outcome = recovering(api, way, [f"{prose}\n{WEATHER}\n{TYPED}"])
    assert outcome.calls == [("weather", {"city": "Olé"}), ("trip", {"days": 3})]
    assert (outcome.text, reasons(outcome)) == (prose, [])
    assert outcome.finish in ("tool_calls", "tool_use", "completed")
    assert outcome.payload["toolCalls"] == [{"name": "weather"}, {"name": "trip"}]
    bare = recovering(api, way, ['{"name": "trip", "arguments": {}}'])
    assert (bare.text, bare.calls) == ("", [("trip", {})])


@APIS
@WAYS
@pytest.mark.parametrize(
    ("blocks", "whole"),
    [
        ([WEATHER[:-16]], True),
        ([WEATHER], False),
        ([f"The page says:\n{WEATHER} and no more."], True),
        ([f"<think>{WEATHER}</think>No."], True),
        ([f"{WEATHER}\n</think>No."], True),
        ([f"```\n{WEATHER}\n```"], True),
        ([WEATHER.replace("weather", "shell")], True),
        ([WEATHER, CALL], True),
        ([CALL, WEATHER], True),
    ],
)
def test_calls_that_are_never_recovered(api, way, blocks, whole):
    outcome = recovering(api, way, blocks, whole)
    assert outcome.calls == [("look", {})] * blocks.count(CALL)
    assert (outcome.finish in ("tool_calls", "tool_use")) == (CALL in blocks and api != "responses")


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ({"tool_choice": "none"}, []),
        ({"tool_choice": {"type": "none"}}, []),
        ({"tool_choice": "required"}, ["weather", "trip"]),
        ({"tool_choice": {"type": "any"}}, ["weather", "trip"]),
        ({"tool_choice": {"type": "function", "function": {"name": "trip"}}}, ["trip"]),
        ({"tool_choice": {"type": "tool", "name": "trip"}}, ["trip"]),
        ({"tool_choice": {"type": "allowed_tools", "tools": [{"name": "trip"}]}}, ["trip"]),
        ({"tool_choice": {"type": "allowed_tools", "allowed_tools": {"tools": []}}}, []),
        ({"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}, ["weather"]),
        ({"parallel_tool_calls": False}, ["weather"]),
    ],
)
def test_the_request_limits_what_is_recovered(body, names):
    outcome = recovering("chat", "events", [f"Look.\n{WEATHER}\n{TYPED}"], **body)
    assert [name for name, _ in outcome.calls] == names
    assert reasons(outcome) == ["leaked_call"] * (len(names) < 2)


@pytest.mark.parametrize("kind", ["web_search_20250305", "custom"])
def test_a_tool_that_takes_no_function_call_is_not_recovered(kind):
    tools = [{"type": kind, "name": "weather"}]
    assert recovering("responses", "events", [WEATHER], tools=tools).calls == []


def test_calls_are_recovered_only_on_request():
    assert (
        result("chat", "events", [WEATHER], request={"tools": [TOOLS["chat"]("weather")]}).calls
        == []
    )
    with pytest.raises(ValueError, match="needs request"):
        ChunkFilter(recover_calls=True)
    with pytest.raises(TypeError, match="request must be a dict"):
        ChunkFilter(request=b"{}")


def test_a_leaked_call_does_not_move_to_the_reasoning():
    events = EVENTS_OF["chat"]([f"<think>Hm.</think>Look.\n{WEATHER}"])
    for cleaned in (
        through(events, reasoning_content=True),
        from_sse(through_sse(map(as_sse, events), reasoning_content=True)),
    ):
        deltas = [choice["delta"] for event in cleaned for choice in event["choices"]]
        assert "".join(delta.get("reasoning_content", "") for delta in deltas) == "Hm."


@APIS
@WAYS
def test_the_upstreams_reasoning_with_a_dialect_that_starts_in_reasoning(api, way):
    policy = Policy(dialect=Dialect.named("openclaw", starts_in_reasoning=True))
    assert result(api, way, [THOUGHT, "It is 42."], policy=policy).text == "It is 42."
    assert result(api, way, ["Secret.</think>It is 42."], policy=policy).text == "It is 42."
    stream = Stream(policy)
    segments = [each for event in EVENTS_OF[api]([THOUGHT, "42."]) for each in stream.event(event)]
    assert [segment for segment in segments if isinstance(segment, str)] == ["42."]


@APIS
@WAYS
def test_a_cut_that_drops_half_a_directive_says_so(api, way):
    assert reasons(result(api, way, [f"Here.\nMEDIA:{IMAGE}?sig=4"], False)) == ["cut_off"]
    assert reasons(result(api, way, ["Here. It is"], False)) == []


@APIS
@WAYS
def test_reasoning_with_no_opener_before_a_recovered_call(api, way):
    request = {"tools": [TOOLS[api]("weather")]}
    blocks = [f"Secret.\n</think>\n\n{WEATHER}"]
    outcome = result(api, way, blocks, True, "qwen3.5", request=request, recover_calls=True)
    assert (outcome.text, outcome.calls) == ("", [("weather", {"city": "Olé"})])
