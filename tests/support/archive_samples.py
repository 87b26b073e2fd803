"""One conversation in every format and spelling, and small tools for the archive tests."""

import json
import re
import sqlite3
from contextlib import closing

import richscan
from richscan._archive.inputs.compression import zstd

TIME = "2026-03-01T10:00:05.000Z"
SECONDS = 1772359205
ROUTE = {"action": "send", "channel": "telegram", "target": "100"}
LOOK_ALIKE = "[[reply_to_current]]\nMEDIA:./never.png"
TEXTS = [
    "[[reply_to_current]] Voilà 📈\tso\\far\nMEDIA:https://cdn.example.com/a.png",
    "Nothing\u2028here\x85, but `[[audio_as_voice]]` in code.",
    '好 [[ reply_to : 𝄞7 ]]\r\nMEDIA:"./é b.mp3", ../x.pdf\n'
    '[embed ref="cv_1" /] [[audio_as_voice]]',
]
# (kind, value, status, reason, the directive as written)
EXPECTED = [
    ("reply_to_current", None, "accepted", None, "[[reply_to_current]]"),
    ("media", "https://cdn.example.com/a.png", "accepted", None, "MEDIA:https://cdn.example.com/a.png"),
    ("reply_to", "𝄞7", "accepted", None, "[[ reply_to : 𝄞7 ]]"),
    ("media", "./é b.mp3", "unchecked", None, 'MEDIA:"./é b.mp3"'),
    ("media", "../x.pdf", "rejected", "traversal", "../x.pdf"),
    ("embed", 'ref="cv_1"', "accepted", None, '[embed ref="cv_1" /]'),
    ("audio_as_voice", None, "accepted", None, "[[audio_as_voice]]"),
]  # fmt: skip


def parts(text, kind="text"):
    return [{"type": "thinking", "thinking": LOOK_ALIKE}, {"type": kind, "text": text}]


def header(session="s1"):
    return {"type": "session", "version": 3, "id": session}


def event(text, role="assistant", id="m", **fields):
    message = {"content": parts(text), "role": role, **fields}
    return {"type": "message", "id": id, "timestamp": TIME, "message": message}


def said(text, role="assistant", **fields):
    return {"role": role, "content": text, **fields}


def call(id, entry="m", name="message", **arguments):
    part = {"type": "toolCall", "id": id, "name": name, "arguments": ROUTE | arguments}
    return event("", id=entry, content=[part], model="model-a")


def result(id, details, text="", **fields):
    return event(text, "toolResult", toolCallId=id, toolName="message", details=details, **fields)


def completion(text):
    return {"id": "m", "created": SECONDS, "choices": [{"index": 0, "message": said(text)}]}


def response(text):
    item = said(parts(text, "output_text"), type="message", id="m")
    return {"object": "response", "created_at": SECONDS, "output": [{"type": "reasoning"}, item]}


OPENCLAW = [
    header(),
    event(LOOK_ALIKE, "user"),
    *map(event, TEXTS),
    event(LOOK_ALIKE, "toolResult", toolName="read"),
    event(LOOK_ALIKE, model="delivery-mirror"),
    {"type": "branch_summary", "summary": LOOK_ALIKE},
    {"type": "novel", "text": "Nothing to find."},
]
MESSAGES = [said(LOOK_ALIKE, "user"), *map(said, TEXTS), said(LOOK_ALIKE, "tool"), said(None)]
SHAPES = {
    "openclaw": OPENCLAW,
    "messages": MESSAGES,
    "conversation": [{"messages": MESSAGES}],
    "completions": [completion(text) for text in TEXTS],
    "responses": [response(text) for text in TEXTS],
    "openai_batch": [
        {"custom_id": "r", "response": None, "error": {"code": "expired"}},
        *({"response": {"status_code": 200, "body": completion(text)}} for text in TEXTS),
    ],
    "anthropic_batch": [
        {"result": {"type": "succeeded", "message": said(parts(t))}} for t in TEXTS
    ],
    "claude_code": [
        {"type": "summary", "summary": LOOK_ALIKE},
        {"type": "user", "message": said([{"type": "tool_result", "content": LOOK_ALIKE}], "user")},
        *({"type": "assistant", "uuid": "m", "message": said(parts(text))} for text in TEXTS),
    ],
}


def compact(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def escape(character):
    units = character.encode("utf-16-be", "surrogatepass").hex().upper()
    return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))


def respell(value, spell):
    """JSON in which `spell` writes each character of each string."""
    return re.sub(
        r'"(?:[^"\\]|\\.)*"',
        lambda string: '"' + "".join(map(spell, json.loads(string[0]))) + '"',
        json.dumps(value),
    )


SPELLINGS = {
    "compact": compact,
    "python": json.dumps,
    "sorted": lambda value: json.dumps(value, sort_keys=True, separators=(" , ", " : ")),
    "slashes": lambda value: json.dumps(value).replace("/", "\\/"),
    "all_escaped": lambda value: respell(value, escape),
    "nan_and_surrogate": lambda value: json.dumps({"n": float("nan"), "s": "\ud83d"} | value),
}


def jsonl(entries, spell=compact, ending="\n"):
    return "".join(spell(entry) + ending for entry in entries).encode()


def cold(entries, spell=compact):
    rows = [{"kind": "event", "row": {"event_json": spell(entry)}} for entry in entries]
    return [{"kind": "header", "sessionId": "s1"}, *rows, {"kind": "fts", "text": TEXTS[0]}]


def openclaw_database(path, entries, packed=True):
    """Rows go in backwards, every other one compressed. The connection is left open."""
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA journal_mode=WAL")
    extra = ", event_zstd" if packed else ""
    database.execute(
        f"CREATE TABLE transcript_events(session_id, seq, created_at, event_json{extra})"
    )
    for seq, entry in reversed(list(enumerate(entries))):
        row = ["s1", seq, SECONDS * 1000, compact(entry)]
        if packed:
            row[3:] = (row[3], None) if seq % 2 else (None, zstd().compress(row[3].encode()))
        database.execute(f"INSERT INTO transcript_events VALUES ({','.join('?' * len(row))})", row)
    return database


def hermes_database(path, messages):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, session_id, role, content, tool_name,"
            " timestamp)"
        )
        for index, message in enumerate(messages):
            content = message["content"]
            if content and index % 2:
                content = "\0json:" + json.dumps(parts(content))
            row = (message["role"], content, message.get("name"), SECONDS)
            database.execute("INSERT INTO messages VALUES (NULL, 's1', ?, ?, ?, ?)", row)


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def scan(paths, **options):
    """The records, and each problem as (line, reason)."""
    problems = []
    records = list(richscan.scan_archive(paths, on_problem=problems.append, **options))
    return records, [(problem.line, problem.reason) for problem in problems]


def verdicts(records):
    return [(record.kind, record.value, record.status, record.reason) for record in records]


def read_back(data, record):
    assert record.line == data.count(b"\n", 0, record.byte_start) + 1
    return json.loads(b'"%b"' % data[record.byte_start : record.byte_end])
