"""`scan_column` on each layout of Arrow's, and on Polars' and pandas' columns."""

import random
import struct
import sys

import pytest
from archive_samples import EXPECTED, TEXTS

import richscan
from richscan import Policy, scan_column

pyarrow = pytest.importorskip("pyarrow")

LAYOUTS = ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]
PIECES = [
    "[",
    "[[",
    "reply_to:1]]",
    "[[reply_to:2]]",
    "\n",
    "MEDIA",
    ":./a.png",
    "`",
    "é",
    "x" * 30,
]


def places(table):
    names = ["row", "kind", "value", "byte_start", "byte_end"]
    return list(zip(*table.select(names).to_pydict().values(), strict=True))


def scanned(texts):
    return [
        (row, found.kind, found.value, found.byte_start, found.byte_end)
        for row, text in enumerate(texts)
        for found in richscan.scan(text or "")
    ]


def test_each_directive_has_its_row_its_place_and_its_verdict():
    texts = [None, *TEXTS]
    found = scan_column(pyarrow.array(texts)).to_pylist()
    assert [row["row"] for row in found] == [1, 1, 3, 3, 3, 3, 3]
    assert [
        (
            *(row[name] for name in ("kind", "value", "status", "reason")),
            texts[row["row"]].encode()[row["byte_start"] : row["byte_end"]].decode(),
        )
        for row in found
    ] == EXPECTED


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_a_column_gives_what_scan_gives_for_each_row(layout, seed):
    rng = random.Random(seed)
    texts = [
        "".join(rng.choices(PIECES, k=rng.randrange(6))) if rng.random() < 0.9 else None
        for _ in range(600)
    ]
    array = pyarrow.array(texts).cast(getattr(pyarrow, layout)())
    column = pyarrow.chunked_array([array[3:301], array[:0], array[301:]])
    assert places(scan_column(column)) == scanned(texts[3:])


@pytest.mark.parametrize(
    "make",
    [
        lambda polars, texts: polars.Series(texts),
        lambda polars, texts: polars.Series(texts, dtype=polars.Categorical),
        lambda polars, texts: polars.Series(texts[::-1]).reverse(),
    ],
    ids=["string", "categorical", "reversed"],
)
def test_polars(make):
    texts = [None, *TEXTS, "MEDIA:./a.b"] * 3
    assert places(scan_column(make(pytest.importorskip("polars"), texts))) == scanned(texts)


@pytest.mark.parametrize("dtype", [None, object, "string", "category"])
def test_pandas_rows_are_positions(dtype):
    texts = [None, *TEXTS]
    column = pytest.importorskip("pandas").Series(texts, index=[9, 8, 7, 6], dtype=dtype)
    assert places(scan_column(column)) == scanned(texts)


def test_a_repeat_is_a_duplicate_only_within_its_row():
    line = "MEDIA:./a.png\n"
    found = scan_column([line * 2, line])
    assert found["status"].to_pylist() == ["unchecked", "duplicate", "unchecked"]


@pytest.mark.parametrize(
    ("policy", "text", "verdict"),
    [
        (Policy(deny_hosts=["a.example.com"]), "MEDIA:https://a.example.com/a.png", "rejected"),
        (Policy(markdown_images=True), "![a](https://example.com/a.png)", "accepted"),
        (Policy(dialect="hermes"), "Here: MEDIA：/tmp/a.png", "unchecked"),
    ],
)
def test_the_policy_counts(policy, text, verdict):
    assert scan_column(["a", text], policy)["status"].to_pylist() == [verdict]


def test_more_directives_than_one_batch_holds():
    assert scan_column(["[[reply_to:1]]"] * 20_000)["row"].to_pylist() == list(range(20_000))


@pytest.mark.parametrize("column", [[], [None], ["plain"], [float("nan")]])
def test_no_directive_gives_the_same_columns(column):
    found = scan_column(column)
    assert (found.num_rows, found.schema) == (0, scan_column(TEXTS).schema)


@pytest.mark.parametrize(
    "column", ["text", 3, [1], [["a"]], ["a", 1], pyarrow.table({"a": ["b"]})], ids=repr
)
def test_what_is_no_column_of_strings_is_refused(column):
    with pytest.raises(TypeError):
        scan_column(column)


def test_a_row_outside_its_buffer_is_refused():
    buffers = [None, pyarrow.py_buffer(struct.pack("=3i", 0, 99, 2)), pyarrow.py_buffer(b"ab")]
    with pytest.raises(ValueError, match="outside its buffer"):
        scan_column(pyarrow.Array.from_buffers(pyarrow.string(), 2, buffers))


def test_without_pyarrow_the_install_command_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match=r"pip install '\.\[parquet\]'"):
        scan_column(["a"])


@pytest.mark.parametrize("dialect", ["auto", "hermes"])
def test_the_filter_passes_every_spelling_that_scan_finds(dialect):
    blanks = ["", " ", "\t", " \t", "\xa0", "\u3000"]
    texts = [f"a [[{blank}Reply_To:1]]" for blank in blanks]
    texts += [f'[EMBED{blank}ref="a" /]' for blank in [*blanks, "\n"]]
    texts += ["Media:/a.png", "a MEDIA：/a.png", "[a](MEDIA:/a.png)", "[[TTS]]", "[[as_document]]"]
    policy = Policy(dialect=dialect)
    found = richscan.scan_column(pyarrow.array(texts), policy)["row"].to_pylist()
    assert found == [row for row, text in enumerate(texts) if richscan.scan(text, policy)]
    assert len(found) > 12
