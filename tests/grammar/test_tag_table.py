"""Every part that knows of tags knows each row of the table, and each of a caller's tags."""

import json
from dataclasses import replace

import pytest

import richscan
from richscan import Dialect, Kind, Policy
from richscan._grammar.dialect import tags_of

POLICY = Policy(dialect=Dialect(tags=["pin", "React2"]))
FORMS = [
    pytest.param(tag, value, id=f"{tag.name}:{value}")
    for tag in tags_of(POLICY.dialect)
    for value in [None] * tag.bare + ["👍"] * tag.valued
]


def written(tag, value):
    return f"[[ {tag.name.upper()}{f' : {value}' if value else ''} ]]"


def scanned(path, message):
    path.write_text(json.dumps(message) + "\n")
    return [(record.kind, record.value) for record in richscan.scan_archive(path, policy=POLICY)]


@pytest.mark.parametrize(("tag", "value"), FORMS)
def test_every_part_knows_the_tag(tag, value, tmp_path):
    text, found = f"Hi {written(tag, value)} there", [(tag.kind, tag.listed(value))]
    assert [(item.kind, item.value) for item in richscan.scan(text, POLICY)] == found

    reply = richscan.parse(text, POLICY)
    assert reply.text == "Hi there"
    assert reply != richscan.parse("Hi there", POLICY)

    stream = richscan.Stream(POLICY)
    assert "".join(piece for character in text for piece in stream.feed(character)) == "Hi there"
    assert stream.reply == replace(reply, text="", segments=())

    assert richscan.scan(richscan.neutralize(text, POLICY), POLICY) == []
    assert richscan.lint(text, POLICY) == []
    assert [item.reason for item in richscan.lint(text.replace("]]", "]"), POLICY)] == [
        "broken_tag"
    ]

    message = {"role": "assistant", "content": text}
    stored = richscan.normalize_message(message, POLICY)
    assert stored["content"] == [{"type": "text", "text": "Hi there"}]
    assert scanned(tmp_path / "before.jsonl", message) == found
    assert scanned(tmp_path / "after.jsonl", stored) == found


def test_a_callers_tags_come_in_order_under_the_callers_spelling():
    reply = richscan.parse("[[PIN]] a [[react2:👍]] b [[/pin]] [[pin]] [[other]]", POLICY)
    assert reply.tags == (("pin", None), ("React2", "👍"), ("pin", None))
    assert reply.text == "a b [[other]]"
    assert richscan.scan("[[react2: 👍]]", POLICY)[0].kind is Kind.TAG


def test_without_the_policy_they_are_text():
    assert richscan.parse("[[pin]]").text == richscan.neutralize("a [[pin]]")[2:] == "[[pin]]"
    assert richscan.scan("[[pin]]") == []


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("[[pinn]]", ["unknown_tag"]), ("[[raect2:x]]", ["unknown_tag"]), ("[pin]", ["broken_tag"]),
        ("[[react2:]]", ["broken_tag"]), ("[react2:👍]", ["broken_tag"]), ("[[pan]]", []),
        ("[pin the note]", []), ("board[pin]", []), ("`[[pinn]]`", []), ("[pin](a.md)", []),
    ],
)  # fmt: skip
def test_lint_knows_their_near_misses(text, reasons):
    assert [finding.reason for finding in richscan.lint(text, POLICY)] == reasons


def test_lint_names_them():
    assert "[[pin]]" in richscan.lint("[[pinn]]", POLICY)[0].message
