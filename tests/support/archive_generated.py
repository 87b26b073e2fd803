"""Random transcripts, in random spellings."""

import json

from archive_samples import SECONDS, compact, completion, escape, event, header, respell, said

import richscan

PIECES = [
    "[[reply_to_current]]", "[[\tREPLY_TO:7]]", "[[\xa0audio_as_voice]]", "[[\u3000 reply_to:é]]",
    "[[   Audio_As_Voice]]", "\nMEDIA:./a.png", "\n\xa0media: /b.mp3", "\nMeDiA:https://e.com/c",
    '[EMBED ref="x" /]', '[embed\nurl="https://e.com/" /]', "![a](https://e.com/i.png)", "[[wiki]]",
    "[[ -f x ]]", "word ", "\n", "\n\n", "`", "😀", "\\", '"', "\ud83d ", "\\u005b",
]  # fmt: skip
CANVAS = richscan.Canvas("/__openclaw__/canvas/a.html").to_dict()
MARKUP = [
    "<think>", "</think>", "\n</think>\n", "<think>Why?</think>", "<tool_call>{}</tool_call>",
    "NO_REPLY", "<final>", "\nMEDIA:http://e.com/d\n", "\nMEDIA:../e.png\n", "```\n",
]  # fmt: skip


def random_text(rng):
    return "".join(rng.choices(PIECES + MARKUP, k=rng.randrange(7)))


def random_entry(rng):
    text = "".join(rng.choices(PIECES, k=rng.randrange(4)))
    call, tool = rng.choice("ab"), rng.choice(["tts", "read"])
    return rng.choice([
        event(text), event(text), said(text), event(text, "user"), header(call),
        {"kind": "header", "sessionId": call},
        event(text, openclawDelivery={"replyToId": call}),
        said([CANVAS]),
        event(text, "toolResult", toolName=tool),
        event("", "toolResult", toolName=tool, details={"media": {"mediaUrls": ["/v.ogg"]}}),
        event("", "toolResult", toolName=tool, details={"media": {"audioAsVoice": True}}),
        said(None, tool_calls=[{"id": call, "function": {"name": tool}}]),
        said([{"type": "tool_use", "id": call, "name": tool}]),
        {"type": "function_call", "call_id": call, "name": tool},
        said(text, "tool", tool_call_id=call),
        completion(text), {"messages": [said(text, "user"), said(text, id=7, timestamp=SECONDS)]},
    ])  # fmt: skip


def random_newer_entry(rng):
    """Of the shapes that the first release did not read, or read otherwise."""
    text, other = ("".join(rng.choices(PIECES, k=rng.randrange(4))) for _ in range(2))
    call, tool = rng.choice("ab"), rng.choice(["message", "send_message", "tts"])
    arguments = {
        rng.choice(["media", "filePath"]): other,
        "attachments": [{"path": "/a"}, "/é"],
        "message": text,
    }
    details = rng.choice([{"status": "error", "error": other}, {"channel": "c", "to": 7}, None])
    function = {"name": tool, "arguments": json.dumps(arguments)}
    failure = {"type": "tool_result", "tool_use_id": call, "is_error": True, "content": text}
    rejected = [{"reason": "traversal", "source": "../a"}]
    node = {"author": {"role": "assistant"}, "content": {"parts": [other]}}
    deltas = [{"delta": {"text": each}} for each in ("", text[:3], "", text[3:], "")]
    results = {"details": {"results": [{"to": "1", "ok": True}]}}
    nested = {"toolName": tool, "input": arguments | {"targets": [1]}, "result": results}
    signature = json.dumps({"phase": rng.choice(["commentary", "final_answer"])})
    return rng.choice([
        said([{"type": "toolCall", "id": call, "name": tool, "arguments": arguments}], model="m"),
        said(None, tool_calls=[{"id": call, "function": function}]),
        said([{"toolUse": {"toolUseId": call, "name": tool, "input": arguments}}]),
        event(text, "toolResult", toolName=tool, toolCallId=call, details=details),
        said(json.dumps(details or {"media_tag": text}), "tool", tool_call_id=call),
        said([failure], "user"),
        said([{"type": "output_text", "text": text}, {"type": "output_text", "text": other}]),
        said([{"type": "text", "text": text, "textSignature": signature}, other]),
        said([{"type": "text", "text": text, "citations": []}, {"text": other}], richscan=1),
        said(text, richscanRejected=rejected, richscanTags=[["tts", None]]),
        said([text, "", "", {"type": "output_text", "text": ""}, "", "", other, "", ""]),
        {"conversations": [{"from": "gpt", "value": text}, {"from": "human", "value": other}]},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]},
        {"type": "response_item", "payload": said(text, "Assistant")},
        {"type": "turn_context", "payload": {"model": call}},
        {"source": "slack", "started_at": 1, "messages": [said(f"Here: {text}"), {"odd": other}]},
        {"session_id": call, "event_json": None, "event_zstd": {"$hex": "28b5"}},
        {"type": "novel", "text": text},
        {"mapping": {text: {"message": None}, call: {"message": node}}},
        {"chat_messages": [{"sender": "assistant", "text": text, "content": [other] * len(call)}]},
        {"output": {"outputBodyJson": [*deltas, {"content_block": {}}, *deltas]}},
        {"role": "model", "parts": [{"text": each} for each in (text[:3], "", "", text[3:], "")]},
        said("Error" + text, "tool", tool_call_id=call),
        event("", "custom", customType="openclaw.nested-tool.v1", details=nested),
        event(text, model="delivery-mirror"),
    ])  # fmt: skip


def random_spelling(rng):
    share = rng.choice([0, 0, 0.01, 0.05, 0.5])

    def spell(character):
        if rng.random() < share or "\ud800" <= character <= "\udfff":
            return escape(character)
        return compact(character)[1:-1]

    return lambda value: respell(value, spell)
