"""`ChunkFilter`."""

import copy
import json
import random

import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from richscan import ChunkFilter, parse

IMAGE = "https://cdn.example.com/a.png"
CALL = {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "look"}}]}
TEXTS = [
    f"<think>\nMEDIA:{IMAGE}?secret\n</think>[[reply_to:7]] Here it is. \nMEDIA:{IMAGE}\n\nDone.",
    'Look: [embed ref="a" /] and `[[reply_to:1]]`\n',
    "NO_REPLY",
    "<think>Hm",
    "Olé 😀 [",
]


def chunk(delta=None, finish=None, index=0, model="m", **fields):
    delta = {"content": delta} if isinstance(delta, str) else delta or {}
    choice = {"index": index, "delta": delta, "finish_reason": finish} | fields
    return {"id": "c", "model": model, "extra": 1, "choices": [choice]}


def cleaned(chunks, **options):
    before, cleaner = copy.deepcopy(chunks), ChunkFilter(**options)
    result = [clean for each in chunks for clean in cleaner.feed(each)] + cleaner.close()
    assert chunks == before
    return json.loads(json.dumps(result))


def joined(chunks, field="content", index=0):
    choices = [choice for each in chunks for choice in each.get("choices", ())]
    return "".join(c.get("delta", {}).get(field) or "" for c in choices if c["index"] == index)


@pytest.mark.parametrize("seed", range(20))
def test_choices_stay_apart_and_each_equals_parse(seed):
    rng, rests, chunks = random.Random(seed), dict(enumerate(TEXTS)), []
    while rests:
        choices = []
        for index in rng.sample(sorted(rests), rng.randint(1, min(2, len(rests)))):
            size = rng.randint(0, 9)
            piece, rests[index] = rests[index][:size], rests[index][size:]
            ends = not rests[index] and rng.random() < 0.5 and rests.pop(index) == ""
            choices += chunk(piece, "stop" if ends else None, index)["choices"]
        chunks.append(chunk() | {"choices": choices, "usage": {"total_tokens": 1}})
    result = cleaned(chunks)
    assert sum("usage" in each for each in result) == len(chunks)
    for index, text in enumerate(TEXTS):
        *earlier, last = (each for each in result if each["choices"][0]["index"] == index)
        reply = parse(text)
        assert joined(result, index=index) == reply.text
        assert last["richscan"].items() >= reply.to_dict().items()
        assert last["richscan"]["silent"] == reply.silent
        assert not any("richscan" in each for each in earlier)


def test_all_but_the_text_passes_through():
    chunks = [
        {"choices": [], "prompt_filter_results": [{}]},
        chunk({"role": "assistant", "content": None, "reasoning_content": "<think>MEDIA:/a"}),
        chunk({"content": "Fine.", "novel": 1}, novel=2),
        {"choices": [{"index": 0, "content_filter_results": {}}]},
        chunk({"refusal": "No."}, logprobs={"refusal": [{"token": "No."}]}),
        chunk(CALL) | {"type": "novel"},
        chunk(None, "tool_calls"),
        {"novel": 3},
        chunk("", "tool_calls") | {"usage": {"total_tokens": 3}},
        {"choices": [], "usage": {"total_tokens": 3}},
    ]
    result = cleaned(chunks)
    assert result[6].pop("richscan")["text"] == "Fine."
    assert result == chunks


def test_the_sdks_objects_give_the_same():
    chunks = [chunk(TEXTS[0]), chunk(CALL), chunk(None, "tool_calls")]
    assert cleaned([ChatCompletionChunk.construct(**each) for each in chunks]) == cleaned(chunks)


@pytest.mark.parametrize("hold", [0, 100])
@pytest.mark.parametrize("text", ["Let me look [", "No", f"Look.\nMEDIA:{IMAGE}", "Look.\n\n"])
def test_held_text_leaves_before_a_tool_call(text, hold):
    result = cleaned([chunk(text), chunk(CALL), chunk(None, "tool_calls")], hold=hold)
    call = result.index(chunk(CALL))
    assert (joined(result[:call]), joined(result[call:])) == (parse(text).text.strip(), "")
    assert result[-1]["richscan"]["mediaUrls"] == parse(text).to_dict()["mediaUrls"]


def test_a_choice_that_ends_in_a_real_call_is_no_no_answer():
    def reasons(*rest):
        return [
            r["reason"] for r in cleaned([chunk("<think>Hm"), *rest])[-1]["richscan"]["rejected"]
        ]

    assert reasons(chunk(None, "stop")) == ["no_answer"]
    assert reasons(chunk(CALL), chunk(None, "tool_calls")) == []


@pytest.mark.parametrize("moves", [False, True])
@pytest.mark.parametrize(("model", "opener"), [("m", "<think>"), ("deepseek-ai/DeepSeek-R1", "")])
def test_hidden_text_is_dropped_or_moved(moves, model, opener):
    chunks = [chunk(piece, model=model) for piece in f"{opener}Secret.</think>Hi"]
    result = cleaned([*chunks, chunk(None, "stop")], reasoning_content=moves)
    assert (joined(result), joined(result, "reasoning_content")) == ("Hi", "Secret." * moves)


@pytest.mark.parametrize(
    ("model", "options", "waits"),
    [
        ("deepseek-r1:14b", {}, True),
        ("Qwen/QwQ-32B", {}, True),
        ("Qwen3-30B-A3B-Thinking-2507", {}, True),
        ("deepseek-r1", {"hold": 0}, False),
        ("grok-4-fast-non-reasoning", {}, False),
        ("gpt-4o", {}, False),
        (None, {"hold": 50}, True),
    ],
)
def test_the_model_decides_whether_text_waits(model, options, waits):
    result = cleaned([chunk("It is 42.", model=model), chunk(None, "stop")], **options)
    assert (joined(result[:1]) == "", joined(result)) == (waits, "It is 42.")


def test_a_first_chunk_that_names_no_model_decides_nothing():
    chunks = [chunk(model="", content_filter_results={}), chunk({"role": "assistant"}, model="")]
    chunks += [chunk("Secret.", model="DeepSeek-R1"), chunk("</think>Hi", "stop")]
    assert (cleaned(chunks)[:2], joined(cleaned(chunks))) == (chunks[:2], "Hi")


def test_the_upstreams_reasoning_lets_the_answer_flow():
    chunks = [chunk({"reasoning": "Hm."}, model="deepseek-r1"), chunk("It is 42.")]
    assert cleaned(chunks)[:2] == chunks


def test_a_closer_that_nobody_expected_sets_the_answer_apart():
    result = cleaned([chunk("Hm."), chunk("</think>It is 42.", "stop")])
    assert (joined(result), result[-1]["richscan"]["text"]) == ("Hm.\n\nIt is 42.", "It is 42.")


def logged(tokens, size, **options):
    groups = [list(enumerate(tokens))[at : at + size] for at in range(0, len(tokens), size)]
    chunks = [
        chunk(
            "".join(token for _, token in group),
            logprobs={"content": [{"token": token, "logprob": -at} for at, token in group]},
        )
        for group in groups
    ]
    choices = [each["choices"][0] for each in cleaned([*chunks, chunk(None, "stop")], **options)]
    return [-e["logprob"] for c in choices for e in c.get("logprobs", {}).get("content", ())]


@pytest.mark.parametrize("size", [1, 2, 100])
def test_log_probabilities_leave_only_with_their_text(size):
    plain = ["No", ",", " it", "\n\n", "is", " ", "[", "4", "]", ".\n"]
    assert logged(plain, size) == list(range(len(plain)))
    tokens = ["<think>", "So", " pin", "</think>", "\n\n", "So", " yes", "\n", "MEDIA:", "/etc/a"]
    assert logged(tokens, size) == [5, 6]
    assert logged(tokens[1:], size, hold=100) == [4, 5]


def test_the_halves_of_a_character_keep_their_log_probabilities():
    halves = [chunk(text, logprobs={"content": [{"token": "\\xf0"}]}) for text in ("", "😀")]
    assert len(cleaned(halves)[1]["choices"][0]["logprobs"]["content"]) == 2


@pytest.mark.parametrize("ending", [[], [chunk(None, "length")], [{"error": {"message": "x"}}]])
def test_a_choice_that_is_cut_off(ending):
    result = cleaned([chunk(f"Here.\nMEDIA:{IMAGE}\nMEDIA:{IMAGE}?sig=1"), *ending])
    last = result[1]
    assert (last["id"], joined(result), result[2:]) == (
        "c",
        "Here.",
        ending * ("error" in str(ending)),
    )
    assert (last["richscan"]["mediaUrls"], last["richscan"]["cutOff"]) == ([IMAGE], True)


def test_an_error_beside_a_choice_comes_last():
    error = {"error": {"message": "overloaded"}}
    *result, last = cleaned([chunk("Look ["), chunk("", "error") | error])
    assert (joined(result), result[-1]["richscan"]["cutOff"], last) == ("Look [", True, error)


def test_no_other_field_shows_the_text_or_a_refused_source():
    text = "<think>Secret</think>Hi.\nMEDIA:/srv/Secret/a.png\n"
    parts = [{"type": "text", "text": text}]
    for chunks in (
        [chunk(text, message={"content": text})] * 2,
        [chunk(text, text=text)] * 2,
        [chunk({"content": [*parts, {"type": "text"}]})],
        [chunk(None, "stop"), chunk(text)],
    ):
        result = cleaned(chunks)
        assert "Secret" not in str(result)
        assert result[-1]["richscan"]["rejected"][0]["reason"] == "no_file_policy"


@pytest.mark.parametrize(
    ("wrong", "error", "words"),
    [
        ("data: {}", TypeError, "not str"),
        ({"candidates": []}, ValueError, "Chat Completions"),
        ({"choices": [{"message": {"content": "Hi"}}]}, ValueError, "parse"),
        ({"id": "r", "object": "response", "output": []}, ValueError, "Chat Completions"),
        ({"choices": ["Hi"]}, TypeError, "choice"),
        (chunk("Hi", 3), TypeError, "finish_reason"),
    ],
)
def test_what_is_no_chunk_is_named(wrong, error, words):
    with pytest.raises(error, match=words):
        ChunkFilter().feed(wrong)


def completion(*texts, finish="stop", **fields):
    messages = [{"role": "assistant", "content": text} | fields for text in texts]
    choices = [{"index": n, "message": m, "finish_reason": finish} for n, m in enumerate(messages)]
    return {"id": "c", "choices": choices, "usage": {"total_tokens": 3}}


@pytest.mark.parametrize("finish", ["stop", None, "length", "content_filter"])
def test_a_whole_response_equals_parse(finish):
    texts = [*TEXTS, "Secret.</think>Hi", f"Here.\nMEDIA:{IMAGE}?sig=1", ""]
    given = completion(*texts, finish=finish)
    result = ChunkFilter().whole(given)
    assert given == completion(*texts, finish=finish)
    assert ChunkFilter().whole(ChatCompletion.construct(**given)) == result
    replies = [parse(text, partial=finish not in ("stop", None)) for text in texts]
    payloads = [choice.pop("richscan") for choice in result["choices"]]
    assert result == completion(*(reply.text for reply in replies), finish=finish or "stop")
    for payload, reply in zip(payloads, replies, strict=True):
        assert payload.items() >= reply.to_dict().items()
        assert [r["reason"] for r in payload["rejected"]] == [r.reason for r in reply.rejected]


@pytest.mark.parametrize("text", [None, "<think>Secret."])
def test_a_whole_response_with_a_call(text):
    given = completion(text, finish="tool_calls", **CALL)
    given["choices"][0]["logprobs"] = text and {"content": [{"token": text}]}
    (choice,) = ChunkFilter().whole(given)["choices"]
    assert choice["message"] == {"role": "assistant", "content": text and ""} | CALL
    assert (choice["richscan"]["rejected"], "Secret" in str(choice)) == ([], False)


@pytest.mark.parametrize("wrong", [chunk("Hi"), {"outputs": []}])
def test_what_is_no_whole_response(wrong):
    with pytest.raises(ValueError, match="not a whole"):
        ChunkFilter().whole(wrong)


def test_a_closed_filter_takes_no_more():
    cleaner = ChunkFilter()
    cleaner.feed(chunk("Hi"))
    assert (len(cleaner.close()), cleaner.close()) == (1, [])
    with pytest.raises(ValueError, match="closed"):
        cleaner.feed(chunk("more"))
