"""A model's reply as each API sends it, and a strict client that puts the events together again.

A reply is a list of blocks: a text, `CALL`, `THOUGHT` (the upstream's own reasoning) or `SEARCH`
(a tool that the server runs).
"""

import copy
import json
from dataclasses import dataclass, field

CALL, THOUGHT, SEARCH = {"name": "look"}, ["Let me see."], {"name": "web_search"}


def tokens(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def chat_events(blocks, whole=True, model="m", cut=tokens):
    deltas = [{"role": "assistant", "content": ""}]
    for block in blocks:
        if block is CALL:
            function = CALL | {"arguments": "{}"}
            index = sum("tool_calls" in delta for delta in deltas)
            call = {"index": index, "id": "c", "type": "function", "function": function}
            deltas.append({"content": None, "tool_calls": [call]})
        elif block is THOUGHT:
            deltas.append({"reasoning_content": block[0], "reasoning": block[0]})
        elif block is not SEARCH:
            deltas += [{"content": token} for token in cut(block)]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    ending = "length" if not whole else "tool_calls" if CALL in blocks else "stop"
    choices.append({"index": 0, "delta": {}, "finish_reason": ending})
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunks = [envelope | {"choices": [choice]} for choice in choices]
    return [*chunks, envelope | {"choices": [], "usage": usage}]


def responses_events(blocks, whole=True, model="m", cut=tokens):
    response = {"id": "r", "object": "response", "created_at": 1, "model": model, "output": []}
    events, output = [{"type": "response.created", "response": response}], []

    def add(kind, **fields):
        event = {"type": f"response.{kind}", "output_index": len(output) - 1} | fields
        events.append(copy.deepcopy(event))

    def start(kind, **fields):
        if output:
            add("output_item.done", item=output[-1])
        output.append({"type": kind, "id": f"i{len(output)}"} | fields)
        add("output_item.added", item=output[-1])

    for block in blocks:
        if block is CALL:
            start("function_call", call_id=f"c{len(output)}", arguments="", **CALL)
            add("function_call_arguments.delta", delta="{}", item_id=output[-1]["id"])
            output[-1]["arguments"] = "{}"
        elif block is THOUGHT:
            start("reasoning", summary=[])
            add("reasoning_summary_text.delta", delta=block[0], summary_index=0)
            add("reasoning_summary_text.done", text=block[0], summary_index=0)
        elif block is SEARCH:
            start("web_search_call")
        else:
            if not output or output[-1]["type"] != "message":
                start("message", role="assistant", content=[])
            place = {"content_index": len(output[-1]["content"]), "item_id": output[-1]["id"]}
            part = {"type": "output_text", "text": block, "annotations": []}
            output[-1]["content"].append(part)
            add("content_part.added", part=part | {"text": ""}, **place)
            for token in cut(block):
                add("output_text.delta", delta=token, logprobs=[], **place)
            add("output_text.done", text=block, logprobs=[], **place)
            add("content_part.done", part=part, **place)
    if output:
        add("output_item.done", item=output[-1])
    status = "completed" if whole else "incomplete"
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    ending = response | {"status": status, "output": output, "usage": usage}
    events.append({"type": f"response.{status}", "response": ending})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic_events(blocks, whole=True, model="m", cut=tokens):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": []}
    events = [{"type": "message_start", "message": message | {"usage": usage}}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        if block is CALL or block is SEARCH:
            kind = "tool_use" if block is CALL else "server_tool_use"
            start = {"type": kind, "id": "c", "input": {}} | block
            deltas = [{"type": "input_json_delta", "partial_json": "{}"}]
        elif block is THOUGHT:
            start = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": block[0]}]
        else:
            start = {"type": "text", "text": ""}
            deltas = [{"type": "text_delta", "text": token} for token in cut(block)]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = "max_tokens" if not whole else "tool_use" if CALL in blocks else "end_turn"
    delta = {"stop_reason": ending, "stop_sequence": None}
    events.append({"type": "message_delta", "delta": delta, "usage": usage})
    return [*events, {"type": "message_stop"}]


EVENTS_OF = {"chat": chat_events, "responses": responses_events, "anthropic": anthropic_events}


def as_sse(event, line_end="\n", **options):
    name = f"event: {event['type']}{line_end}" if "type" in event else ""
    return f"{name}data: {json.dumps(event, **options)}{line_end * 2}".encode()


def from_sse(body):
    lines = [line[5:].strip() for line in body.splitlines() if line.startswith(b"data:")]
    return [json.loads(line) for line in lines if line != b"[DONE]"]


@dataclass
class Outcome:
    """What a client has in the end. `calls` has each call's name and arguments."""

    text: str = ""
    calls: list = field(default_factory=list)
    finish: str | None = None
    payload: dict | None = None


def whole_of(api, events):
    """The response that these events add up to. It fails on any that a client would stumble on."""
    return {"chat": _completion, "responses": _response, "anthropic": _message}[api](events)


def outcome_of(api, response):
    if api == "chat":
        (choice,) = response["choices"]
        functions = [call["function"] for call in choice["message"].get("tool_calls", ())]
        calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
        text = choice["message"]["content"]
        return Outcome(text, calls, choice["finish_reason"], choice.get("richscan"))
    if api == "anthropic":
        blocks, finish = response["content"], response["stop_reason"]
        calls = [(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
    else:
        items, finish = response["output"], response["status"]
        blocks = [part for item in items if item["type"] == "message" for part in item["content"]]
        calls = [(item["name"], json.loads(item["arguments"])) for item in items if "name" in item]
    text = "".join(block.get("text", "") for block in blocks)
    return Outcome(text, calls, finish, response.get("richscan"))


def streamed_text(events):
    """The text of the deltas alone."""
    deltas = [choice["delta"] for event in events for choice in event.get("choices", ())]
    deltas += [event["delta"] for event in events if event.get("type") == "content_block_delta"]
    texts = [delta.get("content") or delta.get("text") or "" for delta in deltas]
    texts += [e["delta"] for e in events if e.get("type") == "response.output_text.delta"]
    return "".join(texts)


def _completion(events):
    message = {"role": "assistant", "content": streamed_text(events)}
    choice = {"index": 0, "message": message, "finish_reason": None}
    for event in events:
        for each in event.get("choices", ()):
            assert "richscan" not in choice
            for call in each["delta"].get("tool_calls", ()):
                assert call["index"] == len(message.setdefault("tool_calls", []))
                message["tool_calls"].append(call)
            if "reasoning_content" in each["delta"]:
                message["reasoning_content"] = each["delta"]["reasoning_content"]
            choice["finish_reason"] = each["finish_reason"]
        choice |= {key: event[key] for key in event.keys() & {"richscan"}}
    return events[0] | {"object": "chat.completion", "choices": [choice]}


def _message(events):
    message, open_blocks = copy.deepcopy(events[0]["message"]), set()
    blocks = message["content"]
    for event in events[1:]:
        if event["type"] == "content_block_start":
            assert (event["index"], open_blocks) == (len(blocks), set())
            blocks.append(dict(event["content_block"]))
            open_blocks.add(event["index"])
        elif event["type"] == "content_block_delta":
            assert event["index"] in open_blocks
            block, delta = blocks[event["index"]], event["delta"]
            if "partial_json" in delta:
                block["input"] = json.loads(delta["partial_json"])
            else:
                block[block["type"]] += delta[block["type"]]
        elif event["type"] == "content_block_stop":
            open_blocks.remove(event["index"])
        elif event["type"] == "message_delta":
            assert not open_blocks
            assert "output_tokens" in event["usage"]
            message |= event["delta"] | {key: event[key] for key in event.keys() & {"richscan"}}
    return message


def _response(events):
    numbers = [event["sequence_number"] for event in events]
    assert numbers == list(range(len(events)))
    items, texts, ended = [], {}, set()
    for event in events:
        kind = event["type"].removeprefix("response.")
        place = event.get("output_index"), event.get("content_index")
        if kind == "output_item.added":
            assert event["output_index"] == len(items)
            items.append(event["item"])
        elif kind == "content_part.added":
            texts[place] = event["part"]["text"]
        elif kind == "output_text.delta":
            assert place not in ended
            assert event["item_id"] == items[place[0]]["id"]
            texts[place] += event["delta"]
        elif kind in ("output_text.done", "content_part.done"):
            # After a closing tag that nobody expected, these have only the answer.
            assert texts[place].endswith(event.get("part", event)["text"])
            ended.add(place)
        elif kind == "output_item.done":
            assert event["item"]["id"] == items[place[0]]["id"]
            for index, part in enumerate(event["item"].get("content", ())):
                assert texts[place[0], index].endswith(part["text"])
    last = events[-1]
    if last["type"] == "response.completed":
        assert [item["id"] for item in last["response"]["output"]] == [item["id"] for item in items]
    return last["response"] | {key: last[key] for key in last.keys() & {"richscan"}}
