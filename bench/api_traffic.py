"""A reply as the events of each API, written as its maker's servers write them."""

import json
import random
import re

# About a token: a word with the space before it, or a few other characters.
TOKEN = re.compile(r" ?\w{1,8}|\s+|\W{1,2}")


def chat(text: str) -> list[dict]:
    envelope = {"id": "chatcmpl-" + "x" * 29, "object": "chat.completion.chunk"}
    envelope |= {"created": 1760000000, "model": "gpt-4o-mini", "system_fingerprint": "fp_01234567"}
    deltas = [{"role": "assistant", "content": ""}, *({"content": t} for t in TOKEN.findall(text))]
    return [
        envelope
        | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": end}]}
        for delta, end in [*((delta, None) for delta in deltas), ({}, "stop")]
    ]


def padded_chat(text: str) -> list[dict]:
    """OpenAI pads each chunk at random, so that its size does not give the token away."""
    rng = random.Random(1)
    return [chunk | {"obfuscation": rng.randbytes(rng.randrange(8)).hex()} for chunk in chat(text)]


def anthropic(text: str) -> list[dict]:
    usage = {"input_tokens": 25, "output_tokens": 1}
    message = {"id": "msg_" + "x" * 24, "model": "claude-haiku-4-5", "content": [], "usage": usage}
    deltas = [{"type": "text_delta", "text": token} for token in TOKEN.findall(text)]
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(text: str) -> list[dict]:
    response = {"id": "resp_" + "x" * 48, "model": "gpt-4o-mini", "output": []}
    part = {"type": "output_text", "annotations": [], "text": text}
    item = {"id": "msg_" + "x" * 48, "type": "message", "content": [part], "role": "assistant"}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    events = [
        ("created", {"response": response}),
        ("output_item.added", {"output_index": 0, "item": item | {"content": []}}),
        ("content_part.added", place | {"part": part | {"text": ""}}),
        *(("output_text.delta", place | {"delta": t, "logprobs": []}) for t in TOKEN.findall(text)),
        ("output_text.done", place | {"text": text, "logprobs": []}),
        ("content_part.done", place | {"part": part}),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": response | {"output": [item]}}),
    ]
    return [
        {"type": f"response.{kind}", "sequence_number": number} | fields
        for number, (kind, fields) in enumerate(events)
    ]


def as_json(event: dict) -> str:
    return json.dumps(event, separators=(",", ":"), ensure_ascii=False)


def as_sse(event: dict) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {as_json(event)}\n\n".encode()


def from_sse(body: bytes) -> list[dict]:
    return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data: {")]


def text_of(event: dict) -> str:
    if event.get("type") == "response.output_text.delta":
        return event["delta"]
    delta = event["choices"][0]["delta"] if "choices" in event else event.get("delta", {})
    return delta.get("content") or delta.get("text") or ""
