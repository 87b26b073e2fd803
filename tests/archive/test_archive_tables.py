"""CSV, TSV, Parquet and Arrow, with a message or a conversation in each row."""

import csv
import gzip
import io
import json
import random
import sys
from datetime import UTC, datetime

import pytest
from archive_samples import (
    EXPECTED,
    LOOK_ALIKE,
    MESSAGES,
    SECONDS,
    TIME,
    parts,
    said,
    scan,
    verdicts,
    write,
)

VERDICTS = [row[:4] for row in EXPECTED]
ROWS = [(message["role"], message["content"]) for message in MESSAGES]
IN_PARTS = [(role, text and json.dumps(parts(text))) for role, text in ROWS]


def delimited(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue().encode()


def values(path):
    records, problems = scan(path)
    return [(record.line, record.value) for record in records], problems


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", delimited(["role", "content"], ROWS)),
        ("a.tsv", delimited(["role", "content"], ROWS, delimiter="\t")),
        ("a.csv", b"\xef\xbb\xbf" + delimited(["Role", " CONTENT "], ROWS, delimiter=";")),
        ("a.csv", b"sep=;\r\n" + delimited(["role", "content"], ROWS, delimiter=";")),
        ("a.csv", b"Messages,\n,\n" + delimited(["role", "content"], ROWS) + b"\nThe end\n"),
        ("a.csv", delimited(["role", "content"], ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL)),
        ("a.csv.gz", gzip.compress(delimited(["role", "content"], ROWS))),
        ("a.txt", delimited(["note", "role", "content"], [(LOOK_ALIKE, *row) for row in ROWS])),
        ("unnamed", delimited(["content", "role"], [row[::-1] for row in ROWS])),
        ("a.csv", delimited(["role", "content"], IN_PARTS)),
        ("a.csv", delimited(["messages"], [[json.dumps(MESSAGES)]])),
        ("a.csv", delimited(["", "Conversation"], [[0, repr(MESSAGES)]])),
        ("a.csv", delimited(["messages"], [["[" + "\n ".join(map(repr, MESSAGES)) + "]"]])),
    ],
    ids=[
        "plain", "tabs", "spreadsheet", "sep", "title", "CR", "gzip", "txt", "unnamed", "parts",
        "conversation", "pandas", "NumPy",
    ],
)  # fmt: skip
def test_only_the_assistants_cells_count(name, data, tmp_path):
    records, problems = scan(write(tmp_path / name, data))
    assert (verdicts(records), problems) == (VERDICTS, [])


def test_a_record_has_the_line_that_its_row_starts_on(tmp_path):
    data = b'role,content\nuser,"a\nb"\n\nassistant,"c\n[[reply_to:1]]"\n'
    [record], _ = scan(write(tmp_path / "a.csv", data))
    assert (record.line, record.byte_start) == (5, None)


@pytest.mark.parametrize("time", [TIME, SECONDS, SECONDS * 1000, "2026-03-01 11:00:05+01:00"])
def test_other_columns_fill_the_record(time, tmp_path):
    header = ["Session ID", "id", "created_at", "role", "content"]
    data = delimited(header, [["s1", "007", time, "assistant", "[[reply_to:1]]"]])
    [record], _ = scan(write(tmp_path / "a.csv", data))
    assert (record.session, record.message_id, record.timestamp) == ("s1", "007", TIME)


@pytest.mark.parametrize(
    "time",
    [
        *("14.03.2026 15:30", "14/03/2026 15:30:00", "3/14/26 3:30 PM", "2026/03/14 15:30"),
        *("14-Mar-2026 15:30", "March 14, 2026 15:30", "46095.645833", "46095,645833"),
    ],
)
def test_a_time_as_a_spreadsheet_writes_it(time, tmp_path):
    data = delimited(["time", "role", "content"], [[time, "assistant", "[[reply_to:1]]"]])
    records, problems = scan(write(tmp_path / "a.csv", data))
    assert ([record.timestamp for record in records], problems) == (
        ["2026-03-14T15:30:00.000Z"],
        [],
    )


def test_an_ambiguous_time_is_not_guessed(tmp_path):
    data = b"time,role,content\n" + b"01/02/2026,assistant,[[reply_to:1]]\n" * 2
    records, problems = scan(write(tmp_path / "a.csv", data))
    assert ([record.timestamp for record in records], problems) == ([None] * 2, [(2, "not_read")])


@pytest.mark.parametrize(
    ("dates", "days", "problems"),
    [
        (["01/03/2026", "14/03/2026"], ["03-01", "03-14"], []),
        (["01-03-2026", "14-03-2026 10:00"], ["03-01", "03-14"], []),
        (["3/14/26", "01/03/2026", "2026-03-02"], ["03-14", "01-03", "03-02"], []),
        (["01/03/2026", "14/03/2026", "03/14/2026"], [None, "03-14", "03-14"], [(2, "not_read")]),
        (["01/03/2026"] * 999 + ["14/03/2026"], ["03-01"] * 999 + ["03-14"], []),
        (["01/03/2026"] * 1000 + ["14/03/2026"], [None] * 1000 + ["03-14"], [(2, "not_read")]),
        (["14/03/2026"] * 1000 + ["01/03/2026"], ["03-14"] * 1000 + ["03-01"], []),
    ],
    ids=["day first", "dashes", "month first", "both", "row 1,000", "row 1,001", "decided"],
)
def test_the_first_rows_decide_between_day_and_month(dates, days, problems):
    rows = [[date, "assistant", "[[reply_to:1]]"] for date in dates]
    records, found = scan(io.BytesIO(delimited(["time", "role", "content"], rows)))
    assert ([r.timestamp and r.timestamp[5:10] for r in records], found) == (days, problems)


def test_rows_that_wait_for_the_order_count_when_the_file_breaks_off():
    data = gzip.compress(b"time,role,content\n01/03/2026,assistant,[[reply_to:1]]\n")[:-4]
    records, problems = scan(io.BytesIO(data))
    assert (len(records), problems[-1]) == (1, (None, "cut_off"))


class Trickle(io.BytesIO):
    """A pipe that gives a few bytes at a time."""

    def read(self, size):
        return super().read(min(size, 61))


def random_table(rng):
    messages = rng.choices(MESSAGES, k=rng.randrange(1, 5)) + MESSAGES[1:2]
    if rng.random() < 0.5:
        name, spell = rng.choice(["messages", "Conversation"]), rng.choice([json.dumps, repr])
        columns = {name: [spell([message]) for message in messages]}
    else:
        as_parts = rng.choice([str, lambda text: json.dumps(parts(text), indent=0)])
        columns = {
            rng.choice(["role", " Role"]): [message["role"] for message in messages],
            "content": [as_parts(message["content"] or "") for message in messages],
        }
    for name in rng.sample(["id", "Session ID", "note", "", "x" * 5000], rng.randrange(4)):
        columns[name] = [rng.choice(["7", LOOK_ALIKE]) for _ in messages]
    names, ending = rng.sample(list(columns), len(columns)), rng.choice(["\n", "\r\n", "\r"])
    above = rng.choice(["", "\ufeff"]) + rng.choice(
        ["", "A title\n\n", "```csv\n", ("note " * 99 + "\n") * 15]
    )
    return above.encode() + delimited(
        names,
        zip(*map(columns.get, names), strict=True),
        delimiter=rng.choice(",;\t|"),
        lineterminator=ending,
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]) if "\n" in ending else csv.QUOTE_ALL,
    )


def test_a_pipe_equals_the_file(tmp_path):
    def found(source):
        records, problems = scan(source)
        return [record.to_dict() | {"file": None} for record in records], problems

    for seed in range(100):
        data = random_table(random.Random(seed))
        named = found(write(tmp_path / "a.csv", data))
        assert named[0], seed
        assert found(Trickle(data)) == named, seed


@pytest.mark.parametrize(
    "text",
    ["| role | content |\n|---|---|\n| a | b |", "So:\n```\nrole,content\n```", "Messages\nHi"],
)
def test_a_reply_that_shows_a_table_is_text(text):
    records, problems = scan(io.BytesIO(f"{text}\n\n[[reply_to:1]]".encode()))
    assert ([record.value for record in records], problems) == (["1"], [])


def test_a_cell_may_be_long(tmp_path):
    data = delimited(["role", "content"], [["assistant", "x" * 200_000 + " [[reply_to:1]]"]])
    assert values(write(tmp_path / "a.csv", data)) == ([(2, "1")], [])
    assert csv.field_size_limit() == 128 << 10


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b"assistant,a, b", "invalid_row"),
        (b'assistant,"a "b" c"', "invalid_row"),
        (b"assistant,caf\xe9", "not_utf8"),
    ],
)
def test_a_broken_row_costs_no_other(row, reason, tmp_path):
    data = b"role,content\n%b\nassistant,[[reply_to:1]]\n" % row
    assert values(write(tmp_path / "a.csv", data)) == ([(3, "1")], [(2, reason)])


@pytest.mark.parametrize(
    ("data", "problems"),
    [
        (b"", []),
        (b"role,content\n", []),
        (b'role,content\nassistant,"a\n', [(2, "cut_off")]),
        (b"who,text\nuser,MEDIA:./a.png\n", [(None, "unknown_shape")]),
        (b"role,content,Content\n", [(None, "unknown_shape")]),
        (b"messages\nhello\n", [(2, "invalid_json")]),
    ],
)
def test_a_table_that_gives_nothing(data, problems, tmp_path):
    assert scan(write(tmp_path / "a.csv", data)) == ([], problems)


def test_a_folder_may_hold_other_tables(tmp_path):
    write(tmp_path / "chats/found.csv", b"file,line,value\na,1,MEDIA:./a.png\n")
    assert scan(tmp_path) == ([], [])


@pytest.fixture
def pyarrow():
    return pytest.importorskip("pyarrow")


@pytest.fixture(params=["parquet", "arrow file", "arrow stream"])
def saved(request, pyarrow):
    from pyarrow import ipc, parquet

    def save(table):
        file = io.BytesIO()
        if request.param == "parquet":
            parquet.write_table(table, file, row_group_size=100)
        else:
            new = ipc.new_file if request.param == "arrow file" else ipc.new_stream
            with new(file, table.schema) as writer:
                writer.write_table(table, 300)
        return file.getvalue()

    return save


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    "rows", [MESSAGES, [{"Messages": MESSAGES}]], ids=["message", "conversation"]
)
def test_columnar_files(rows, pack, saved, pyarrow, tmp_path):
    data = pack(saved(pyarrow.Table.from_pylist(rows)))
    records, problems = scan(write(tmp_path / "a", data))
    assert (verdicts(records), problems) == (VERDICTS, [])


def test_a_columnar_row_has_its_position_id_and_time(saved, pyarrow, tmp_path):
    time = datetime.fromtimestamp(SECONDS, UTC)
    table = pyarrow.table(
        {
            "id": [None] * 999 + [7.0],
            "role": pyarrow.array(["assistant"] * 1000).dictionary_encode(),
            "content": pyarrow.array([None] * 999 + [b"[[reply_to:1]]"]),
            "timestamp": pyarrow.array([time] * 1000, pyarrow.timestamp("ns", "Asia/Tokyo")),
        }
    )
    [record], _ = scan(write(tmp_path / "a", saved(table)))
    assert (record.line, record.message_id, record.timestamp) == (1000, "7", TIME)


def test_a_columnar_file_without_messages_invents_nothing(saved, pyarrow, tmp_path):
    data = saved(pyarrow.table({"text": ["\nMEDIA:https://example.com/a", "b"]}))
    assert scan(write(tmp_path / "a", data)) == ([], [(None, "unknown_shape")])


def test_a_cut_off_columnar_file(saved, pyarrow, tmp_path):
    data = saved(pyarrow.Table.from_pylist([said("[[reply_to:1]]")]))
    assert scan(write(tmp_path / "a", data[:-30])) == ([], [(None, "unreadable")])


@pytest.mark.parametrize(("path", "reason"), [("chats.parquet", "unsupported"), ("", "not_read")])
def test_without_pyarrow_only_a_named_file_is_an_error(path, reason, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    write(tmp_path / "chats.parquet", b"PAR1\x15")
    assert scan(tmp_path / path) == ([], [(None, reason)])
