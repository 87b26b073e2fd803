"""What real programs store, each fact in a small file of its own."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from archive_samples import (
    EXPECTED,
    LOOK_ALIKE,
    OPENCLAW,
    SECONDS,
    TEXTS,
    TIME,
    cold,
    compact,
    event,
    header,
    jsonl,
    openclaw_database,
    read_back,
    said,
    scan,
    verdicts,
    write,
)

import richscan
from richscan import Policy
from richscan._archive.inputs.compression import zstd

VERDICTS = [row[:4] for row in EXPECTED]
TRUSTING = Policy(trusted_tools=["tts"])
TAG = "[[reply_to:1]]"
ARCHIVE_NAME = "s1.jsonl.deleted.2026-03-01T10-00-05.000Z.zst"


@pytest.fixture
def values(tmp_path):
    def values(*entries, **options):
        path = write(tmp_path / "a.jsonl", jsonl([header(), *entries, header()]))
        records, problems = scan(path, **options)
        assert (scan(path, strict=True, **options)[0], problems) == (records, [])
        return [record.value for record in records]

    return values


def archived(path, table, blob):
    with closing(openclaw_database(path, [])) as database:
        database.execute(f"CREATE TABLE {table}(session_id, archive_name, archive_blob)")
        database.execute(f"INSERT INTO {table} VALUES ('s1', ?, ?)", (ARCHIVE_NAME, blob))
    return path


@pytest.mark.parametrize(
    ("table", "blob"),
    [
        ("session_transcript_archives", zstd().compress(jsonl(OPENCLAW))),
        ("session_transcript_archives", jsonl(OPENCLAW)),
        ("session_transcript_cold_archives", zstd().compress(jsonl(cold(OPENCLAW)))),
    ],
    ids=["deleted", "uncompressed", "cold"],
)
def test_conversations_in_blobs(table, blob, tmp_path):
    records, problems = scan(archived(tmp_path / "a.sqlite", table, blob))
    assert (verdicts(records), problems) == (VERDICTS, [])
    assert {(r.line, r.byte_start, r.session) for r in records} == {(1, None, "s1")}


@pytest.mark.parametrize("in_database", [True, False])
@pytest.mark.parametrize("order", [None, 1, -1], ids=["folder", "tar", "tar_reversed"])
def test_a_conversation_that_lies_in_a_file_counts_once(order, in_database, tmp_path):
    blob, path = zstd().compress(jsonl(OPENCLAW)), tmp_path / "home"
    write(path / ARCHIVE_NAME, blob)
    archived(
        path / "openclaw-agent.sqlite", "session_transcript_archives", blob if in_database else None
    )
    if order:
        with tarfile.open(tmp_path / "backup.tar", "w") as tar:
            for file in sorted(path.iterdir())[::order]:
                tar.add(file, file.name)
        path = tmp_path / "backup.tar"
    records, problems = scan(path)
    assert (verdicts(records), problems) == (VERDICTS, [])


def test_members_of_one_name_are_each_read(tmp_path):
    with tarfile.open(tmp_path / "backup.tar", "w") as tar:
        for agent in "ab":
            tar.add(write(tmp_path / "1.jsonl.bak", jsonl(OPENCLAW)), f"{agent}/1.jsonl.bak")
    assert verdicts(scan(tmp_path / "backup.tar")[0]) == VERDICTS * 2


@pytest.mark.parametrize(
    ("blob", "reason"), [(None, "not_read"), (zstd().compress(b" " * 99)[:-3], "cut_off")]
)
def test_a_blob_that_cannot_be_read_is_named(blob, reason, tmp_path):
    path = archived(tmp_path / "a.sqlite", "session_transcript_cold_archives", blob)
    assert scan(path) == ([], [(1, reason)])


def test_openclaw_s_database_knows_the_channel(tmp_path):
    with closing(
        openclaw_database(tmp_path / "a.sqlite", [event(TAG, model="own"), event(TAG)])
    ) as database:
        database.execute("CREATE TABLE session_windows(session_id, channel, model)")
        database.execute("INSERT INTO session_windows VALUES ('s1', 'slack', 'last')")
    assert [(r.channel, r.model) for r in scan(tmp_path / "a.sqlite")[0]] == [
        ("slack", "own"),
        ("slack", "last"),
    ]


def test_a_git_backup(tmp_path):
    rows = [
        {"session_id": "s1", "event_json": compact(entry), "event_zstd": None}
        if number % 2
        else {
            "session_id": "s1",
            "event_json": None,
            "event_zstd": {"$hex": zstd().compress(compact(entry).encode()).hex()},
        }
        for number, entry in enumerate(OPENCLAW)
    ]
    broken = {"event_zstd": {"$hex": "xyz"}}
    records, problems = scan(write(tmp_path / "transcript_events.jsonl", jsonl([*rows, broken])))
    assert (verdicts(records), problems) == (VERDICTS, [(len(rows) + 1, "unreadable")])
    assert [record.line for record in records] == [3, 3, 5, 5, 5, 5, 5]


@pytest.mark.parametrize(
    ("media", "expected"),
    [
        ({"mediaUrl": "/shot.png", "outbound": False}, []),
        ({"path": "/a.png", "url": "https://e.com/b.png"}, ["/a.png", "https://e.com/b.png"]),
        (
            {"mediaUrls": ["/a.png"], "attachments": [{"path": "/a.png"}, {"url": "/b.png"}]},
            ["/a.png", "/b.png"],
        ),
    ],
)
@pytest.mark.parametrize(
    "policy", [TRUSTING, Policy(trusted_tool_fields=["tts"])], ids=["tool", "fields"]
)
def test_a_tool_s_media(media, expected, policy, values):
    assert (
        values(event("", "toolResult", toolName="tts", details={"media": media}), policy=policy)
        == expected
    )


def test_trusting_a_tool_s_fields_does_not_trust_its_text(values):
    assert (
        values(
            event("MEDIA:/a.png", "toolResult", toolName="tts"),
            policy=Policy(trusted_tool_fields=["tts"]),
        )
        == []
    )


def test_a_mirror_may_have_only_its_mark(values):
    assert values(event(TAG, openclawDeliveryMirror={"kind": "channel-final"})) == []


@pytest.mark.parametrize(
    ("phase", "expected"), [("commentary", ["/a.png"]), ("final_answer", ["1", "/a.png"])]
)
def test_tags_in_commentary_do_not_count(phase, expected, values):
    signature = json.dumps({"v": 1, "phase": phase})
    assert (
        values(said([{"type": "text", "text": f"{TAG}\nMEDIA:/a.png", "textSignature": signature}]))
        == expected
    )


def test_hermes_counts_a_compacted_message_once(tmp_path):
    with closing(sqlite3.connect(tmp_path / "state.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE sessions(id, source, chat_id, model)")
        database.execute("INSERT INTO sessions VALUES ('s', 'discord', 100, 'm')")
        database.execute(
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, session_id, role, content, tool_name,"
            " timestamp, active, compacted)"
        )
        for name, later, active, compacted in [
            ("once", 0, 0, 1),
            ("once", 0, 0, 1),
            ("once", 0, 1, 0),
            ("once", 9, 1, 0),
            ("undone", 9, 0, 0),
        ]:
            row = (f"MEDIA:/{name}.png", SECONDS + later, active, compacted)
            database.execute(
                "INSERT INTO messages VALUES (NULL, 's', 'assistant', ?, NULL, ?, ?, ?)", row
            )
    records, _ = scan(tmp_path)
    assert [(r.line, r.value) for r in records] == [
        (1, "/once.png"),
        (4, "/once.png"),
        (5, "/undone.png"),
    ]
    assert {(r.channel, r.target, r.model) for r in records} == {("discord", "100", "m")}


def test_hermes_s_speech_is_in_json(values):
    answer = json.dumps({"file_path": "/v.ogg", "media_tag": "[[audio_as_voice]]\nMEDIA:/v.ogg"})
    assert values(said(answer, "tool", tool_name="tts"), policy=TRUSTING) == [None, "/v.ogg"]


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("output_text", {}, []),
        ("text", {"citations": [{}]}, []),
        ("text", {"citations": None}, ["/a.png"]),
    ],
)
def test_which_parts_have_nothing_between_them(kind, fields, expected, values):
    parts = [{"type": kind, "text": "It says "}, {"type": kind, "text": "MEDIA:/a.png", **fields}]
    assert values(said(parts)) == expected


@pytest.mark.parametrize("kind", ["canceled", "expired", "errored"])
def test_a_batch_without_any_answer(kind, tmp_path):
    assert scan(
        write(tmp_path / "a.jsonl", jsonl([{"custom_id": "r", "result": {"type": kind}}]))
    ) == ([], [])


@pytest.mark.parametrize(
    "entries",
    [
        [
            {"type": "custom_tool_call", "call_id": "c", "name": "tts"},
            {"type": "custom_tool_call_output", "call_id": "c", "output": "MEDIA:/v.ogg"},
        ],
        [{"type": "mcp_call", "name": "tts", "output": "MEDIA:/v.ogg"}],
        [
            said(
                [
                    {"type": "mcp_tool_use", "id": "c", "name": "tts"},
                    {"type": "mcp_tool_result", "tool_use_id": "c", "content": "MEDIA:/v.ogg"},
                ]
            )
        ],
        [
            said([{"toolUse": {"toolUseId": "c", "name": "tts"}}]),
            said(
                [{"toolResult": {"toolUseId": "c", "content": [{"text": "MEDIA:/v.ogg"}]}}], "user"
            ),
        ],
        [
            {
                "role": "user",
                "parts": [
                    {"functionResponse": {"name": "tts", "response": {"output": "MEDIA:/v.ogg"}}}
                ],
            }
        ],
    ],
    ids=["custom", "mcp_call", "mcp_tool_result", "bedrock", "gemini"],
)
def test_other_forms_of_a_tool_s_result(entries, values):
    assert (values(*entries), values(*entries, policy=TRUSTING)) == ([], ["/v.ogg"])


def gemini(text, role="model"):
    return {"role": role, "parts": [{"text": LOOK_ALIKE, "thought": True}, {"text": text}]}


NEWER_SHAPES = {
    "sharegpt": lambda text: {
        "conversations": [{"from": "human", "value": LOOK_ALIKE}, {"from": "gpt", "value": text}]
    },
    "gemini_request": lambda text: {"contents": [gemini(LOOK_ALIKE, "user"), gemini(text)]},
    "gemini_response": lambda text: {
        "candidates": [{"content": gemini(text)}, {"finishReason": "SAFETY"}]
    },
    "bedrock": lambda text: {
        "output": {"message": said([{"reasoningContent": {"text": LOOK_ALIKE}}, {"text": text}])}
    },
    "bedrock_batch": lambda text: {"modelInput": {}, "modelOutput": said(text)},
    "codex": lambda text: {
        "type": "response_item",
        "payload": said([{"type": "output_text", "text": text}], type="message"),
    },
    "log": lambda text: {
        "messages": [said(LOOK_ALIKE, "user")],
        "response": {"choices": [{"message": said(text)}]},
    },
    "log_with_text": lambda text: {"messages": [said(LOOK_ALIKE, "user")], "response": text},
    "log_with_request": lambda text: {
        "request": {"messages": [said(LOOK_ALIKE, "user")]},
        "response": said(text),
    },
    "capitals": lambda text: {"messages": [said(LOOK_ALIKE, "USER"), said(text, "Assistant")]},
}


@pytest.mark.parametrize("shape", NEWER_SHAPES)
def test_further_shapes(shape, tmp_path):
    data = jsonl(map(NEWER_SHAPES[shape], TEXTS))
    records, problems = scan(write(tmp_path / "a.jsonl", data))
    assert (verdicts(records), problems) == (VERDICTS, [])
    assert [(r.role, read_back(data, r)) for r in records] == [
        ("assistant", row[4]) for row in EXPECTED
    ]


def test_a_codex_rollout_has_its_session_and_model_in_other_lines(tmp_path):
    entries = [
        {"type": "session_meta", "payload": {"id": "s"}},
        {"type": "turn_context", "payload": {"model": "m"}},
        {"type": "event_msg", "payload": {"type": "agent_message", "message": TAG}},
        NEWER_SHAPES["codex"](TAG) | {"timestamp": TIME},
    ]
    records, problems = scan(write(tmp_path / "rollout-1.jsonl", jsonl(entries)))
    assert ([(r.session, r.model, r.timestamp) for r in records], problems) == (
        [("s", "m", TIME)],
        [],
    )


@pytest.mark.parametrize("dialect", ["protocol", "hermes"])
@pytest.mark.parametrize(
    "content",
    [
        *TEXTS,
        [f"{TAG} hi"],
        [{"text": f"{TAG} hi"}],
        'MEDIA:http://e.com/a.png\nMEDIA:../b.png\n[embed url="javascript:x" /]',
        "[[as_document]] MEDIA:/a.png\n</think>",
    ],
)
def test_normalizing_changes_no_directive(content, dialect, tmp_path):
    def distinct(message):
        records, _ = scan(write(tmp_path / "a.jsonl", jsonl([message])), policy=policy)
        return {
            (r.kind, r.canvas["preview"]["url"] if r.canvas else r.value, r.status, r.reason)
            for r in records
        }

    policy = Policy(dialect=dialect)
    assert distinct(richscan.normalize_message(said(content), policy)) == distinct(said(content))


def test_a_bare_string_that_the_first_release_left_unread(values):
    assert values(said([f"{TAG} hi", {"type": "text", "text": "[[reply_to:2]]"}], richscan=1)) == [
        "1"
    ]
