"""Sifting and the shortcut for the usual entry give what decoding every line gives."""

import random

import pytest
from archive_samples import compact, event, header, jsonl, scan, write
from test_archive_filter import CANVAS, random_entry, random_spelling

from richscan._archive import scan as scanning
from richscan._archive import sifting
from richscan._archive.usual import usual_rows, usual_session

TEXT = "[[reply_to:é]] 好 `[[audio_as_voice]]`\n[[audio_as_voice]]"
FIELDS = [
    "id", "uuid", "timestamp", "sessionId", "session_id", "type", "role", "model", "content",
    "openclawDelivery", "richscan", "text", "message", "messages",
]  # fmt: skip
VALUES = [
    None, "", "x", 7, True, "delivery-mirror", "output_text", "2026-03-01T12:00:00+02:00", [],
    {"replyToId": "9"}, [CANVAS], [TEXT], [{"type": "text", "text": TEXT}] * 2, TEXT,
]  # fmt: skip


def test_the_usual_entry_takes_the_shortcut():
    rows = usual_rows("a", (2, 100, bytearray(compact(event(TEXT)).encode())), "s")
    assert [row[4:6] for row in rows] == [("reply_to", "é"), ("audio_as_voice", None)]


def test_no_field_changes_what_the_shortcut_gives(tmp_path):
    entries = [header()]
    for field in FIELDS:
        for value in VALUES:
            for depth in range(4):
                entry = event(TEXT)
                holders = (entry, entry["message"], *entry["message"]["content"])
                holders[depth][field] = value
                entries.append(entry)
    path = write(tmp_path / "a.jsonl", jsonl(entries))
    assert scan(path) == scan(path, strict=True)
    assert scan(path, kinds=["reply_to"]) == scan(path, kinds=["reply_to"], strict=True)


def test_no_field_changes_what_a_header_gives(tmp_path):
    assert usual_session(bytearray(compact(header("s")).encode())) == "s"
    reply = {"role": "assistant", "content": TEXT}
    changes = [{field: value} for field in FIELDS for value in [*VALUES, reply, [reply]]]
    joined = [header()]
    for number, change in enumerate([*changes, reply]):
        rest = [event(TEXT if number % 3 else "Done.")]
        write(tmp_path / f"{number}.jsonl", jsonl([header() | change, *rest]))
        joined += [header(f"s{number}") | change, *rest]
    write(tmp_path / "joined.jsonl", jsonl(joined))
    assert scan(tmp_path) == scan(tmp_path, strict=True)


@pytest.mark.parametrize("seed", range(20))
def test_any_step_piece_and_room(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    for name in "abc":
        entries = [header(name), *(random_entry(rng) for _ in range(40)), event(TEXT)]
        write(
            tmp_path / f"{name}.jsonl", jsonl(entries, random_spelling(rng))[: -(seed % 2) or None]
        )
    for path in tmp_path.iterdir():
        assert sifting.Sifter(bytearray(1 << 20), False, False).sift(
            str(path), 0, path.stat().st_size, path.stat().st_size
        )
    expected = scan(tmp_path, strict=True)
    monkeypatch.setattr(sifting, "STEP", rng.choice([300, 1000, 4096]))
    monkeypatch.setattr(sifting, "OVERSHOOT", rng.choice([1, 500]))
    monkeypatch.setattr(sifting, "_ROOM", rng.choice([3000, 1 << 20]))
    monkeypatch.setattr(scanning, "TASK_BYTES", rng.choice([700, 5000, 1 << 20]))
    assert scan(tmp_path, jobs=1) == expected


@pytest.mark.parametrize(
    ("ending", "problem"),
    [(b"{x}\n", "invalid_json"), (b"{x}\n\n \n", "invalid_json"), (b'{"a', "unfinished_line")],
)
def test_a_broken_last_line_is_still_reported(ending, problem, tmp_path):
    path = write(tmp_path / "a.jsonl", jsonl([header(), event(TEXT)]) + ending)
    records, problems = scan(path)
    assert (len(records), problems) == (2, [(3, problem)])
