"""The same records as objects, as JSON Lines and as Arrow, and callers' own shapes."""

import json
import pickle
import random
from datetime import datetime

import pytest
from archive_generated import random_entry, random_newer_entry, random_spelling
from archive_samples import (
    EXPECTED,
    LOOK_ALIKE,
    OPENCLAW,
    SECONDS,
    TEXTS,
    TIME,
    jsonl,
    read_back,
    said,
    scan,
    verdicts,
    write,
)

import richscan
from richscan import Shape
from richscan._archive.engine.times import utc
from richscan._cli import main

VALUES = [row[1] for row in EXPECTED]


@pytest.fixture
def varied(tmp_path):
    rng = random.Random(1)
    entries = [make(rng) for make in (random_entry, random_newer_entry) * 150]
    entries = [entry for entry in entries if "event_zstd" not in entry]
    times = (
        "0001-01-01T00:00:00.000Z",
        "1969-12-31T23:59:59.999Z",
        "2024-02-29T10:00:00.001Z",
        "2100-02-29T10:00:00.000Z",
    )
    odd = '[[reply_to:a\x7f"\\é😀]]\nMEDIA:/\udc80\x01.png\n'
    odd += '[embed url="https://e.com/" title="é\'" height="200" /][embed ref="b" title="A b" /]'
    entries += [said(odd, timestamp=time, model="\b\f\n\r\t\v and a longer run") for time in times]
    invalid = b'{"role":"assistant","content":"MEDIA:/\xff\xe2\x82\xed\xa0\x80\xc0\x80.png"}\n'
    return write(tmp_path / "a.jsonl", jsonl(entries, random_spelling(rng)) + invalid)


def test_json_lines_are_what_the_standard_encoder_writes(varied, capfd):
    records, _ = scan(varied, tool_calls=True)
    main(["scan", str(varied), "--tool-calls"])
    assert capfd.readouterr().out.splitlines() == [
        json.dumps(r.to_dict(), separators=(",", ":")) for r in records
    ]


def test_a_canvas_is_the_block_that_parse_gives(varied):
    policy = richscan.Policy(external_embeds=True)
    records, _ = scan(varied, policy=policy)
    embeds = [record for record in records if record.canvas and record.origin == "text"]
    assert len({record.value for record in embeds}) == 4
    assert [r.canvas for r in embeds] == [
        richscan.parse(f"[embed {r.value} /]", policy).canvases[0].to_dict() for r in embeds
    ]


def as_arrow_has_it(name, value):
    if value is None or isinstance(value, int):
        return value
    if name == "timestamp":
        return datetime.fromisoformat(value)
    return (
        json.dumps(value, separators=(",", ":"))
        if name == "canvas"
        else value.encode(errors="backslashreplace").decode()
    )


def test_arrow_has_the_same_records(varied):
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.table(richscan.scan_archive(varied, tool_calls=True, on_problem=id))
    table.validate(full=True)
    assert table.to_pylist() == [
        {name: as_arrow_has_it(name, value) for name, value in record.to_dict().items()}
        for record in scan(varied, tool_calls=True)[0]
    ]


@pytest.fixture
def records(tmp_path):
    pytest.importorskip("pyarrow")
    return richscan.scan_archive(write(tmp_path / "a.jsonl", jsonl(OPENCLAW)))


def test_polars_reads_a_scan(records):
    assert pytest.importorskip("polars").DataFrame(records)["value"].to_list() == VALUES


def test_duckdb_reads_a_scan(records):
    rows = pytest.importorskip("duckdb").sql("SELECT value FROM records").fetchall()
    assert [value for (value,) in rows] == VALUES


def test_arrow_gets_what_iterating_has_left(records):
    first = next(records)
    assert [
        first.value,
        *pytest.importorskip("pyarrow").table(records)["value"].to_pylist(),
    ] == VALUES
    assert list(records) == []


def test_a_closed_scan_gives_no_more(records):
    with records:
        next(records)
    assert list(records) == []


def test_a_problem_reaches_arrow_s_caller(tmp_path):
    with pytest.raises(Exception, match="gone: not_found"):
        pytest.importorskip("pyarrow").table(richscan.scan_archive(tmp_path / "gone"))


def test_a_record_keeps_its_canvas_to_itself(records):
    [record] = [record for record in records if record.canvas]
    fields = record.to_dict()
    again = richscan.Record(*list(fields.values())[:15])
    fields["canvas"]["preview"].clear()
    assert (again, record.canvas["preview"]["viewId"]) == (record, "cv_1")


def turn(text, who="Bot"):
    return {"from": {"kind": who}, "body": text, "at": SECONDS, "n": 7}


TURNS = [turn(LOOK_ALIKE, "customer"), *map(turn, TEXTS)]
FIELDS = {"text": "body", "role": "from.kind", "assistant": ["bot"], "time": "at", "id": "n"}


@pytest.mark.parametrize(
    ("shape", "entries"),
    [
        (Shape(**FIELDS, session="ticket"), [item | {"ticket": "T"} for item in TURNS]),
        (
            Shape(**FIELDS, session="ticket", messages="log.turns"),
            [{"log": {"turns": TURNS}, "ticket": "T"}],
        ),
        (
            Shape(text="body", time="at", id="n", session="ticket"),
            [item | {"ticket": "T"} for item in TURNS[1:]],
        ),
    ],
    ids=["flat", "nested", "no_role"],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_caller_s_shape(shape, entries, seed, tmp_path):
    data = jsonl([said("Known."), *entries, said("Known.")], random_spelling(random.Random(seed)))
    path = write(tmp_path / "a.jsonl", data)
    records, problems = scan(path, shapes=[pickle.loads(pickle.dumps(shape))])
    assert (verdicts(records), problems) == ([row[:4] for row in EXPECTED], [])
    assert [read_back(data, record) for record in records] == [row[4] for row in EXPECTED]
    assert {(r.session, r.message_id, r.timestamp) for r in records} == {("T", "7", TIME)}


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"text": None}, TypeError),
        ({"text": "a..b"}, ValueError),
        ({"text": "a", "role": "x" * 200}, ValueError),
        ({"text": "a", "assistant": "bot"}, TypeError),
        ({"text": "a", "assistant": []}, ValueError),
    ],
)
def test_a_wrong_shape_is_refused(fields, error):
    with pytest.raises(error, match=list(fields)[-1]):
        Shape(**fields)


def test_a_numeric_time_is_the_same_whoever_converts_it(tmp_path):
    rng = random.Random(34)
    fractions = ["", ".", ".5", ".25", ".123", ".0009994", ".0009996", ".9999999", "e0"]
    times = [f"{rng.randrange(10**9, 4 * 10**9)}{rng.choice(fractions)}" for _ in range(300)]
    times += [repr(rng.uniform(1e9, 3e9)) for _ in range(300)]
    times += [str(rng.randrange(10**11, 10**13)) for _ in range(300)]
    times += ["1709164800", "1709251199999", "4107542400000", "0000000001"]
    entries = [said("[[reply_to_current]]", timestamp=time) for time in times]
    records = richscan.scan_archive(write(tmp_path / "a.jsonl", jsonl(entries)))
    assert [record.timestamp for record in records] == list(map(utc, times))
