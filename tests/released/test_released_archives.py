"""The first release wrote normalized.jsonl from before_normalize.jsonl, and archive.pickle from a
scan of the latter under the name transcript.jsonl. The second wrote normalized_in_a_dialect.jsonl,
with --dialect openclaw --keep-media, and its_records.jsonl from a scan of that.
"""

import json
import pickle
from pathlib import Path

import pytest

import richscan
from richscan._cli import main

HERE = Path(__file__).parent
BEFORE, NORMALIZED = HERE / "before_normalize.jsonl", HERE / "normalized.jsonl"


def directives(path):
    return {
        (r.line, r.kind, r.canvas["preview"]["url"] if r.canvas else r.value, r.status, r.reason)
        for r in richscan.scan_archive(path)
    }


def test_a_normalized_transcript_has_every_directive():
    assert len(directives(BEFORE)) == 13
    assert directives(NORMALIZED) == directives(BEFORE)


def test_normalizing_it_again_changes_no_byte(tmp_path):
    assert main(["normalize", str(NORMALIZED), "-o", str(tmp_path)]) == 0
    assert (tmp_path / NORMALIZED.name).read_bytes() == NORMALIZED.read_bytes()


def test_a_transcript_that_was_normalized_in_a_dialect(monkeypatch, tmp_path):
    monkeypatch.chdir(HERE)
    name, lines = "normalized_in_a_dialect.jsonl", Path("its_records.jsonl").read_text()
    today = [record.to_dict() for record in richscan.scan_archive(name)]
    assert today == list(map(json.loads, lines.splitlines())) != []
    assert [copy.changed for copy in richscan.normalize_archive(name, tmp_path)] == [0]


def test_its_secrets_can_be_purged(tmp_path):
    assert main(["rewrite", str(NORMALIZED), "--strip-query", "-o", str(tmp_path)]) == 0
    expected = NORMALIZED.read_bytes().replace(b"u:pw@", b"").replace(b"?sig=1", b"")
    assert (tmp_path / NORMALIZED.name).read_bytes() == expected != NORMALIZED.read_bytes()


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((HERE / "archive.pickle").read_bytes())


def test_pickled_records_equal_todays(stored):
    today = [r.to_dict() | {"file": "transcript.jsonl"} for r in richscan.scan_archive(BEFORE)]
    assert [record.to_dict() for record in stored["records"]] == today


def test_a_pickled_problem_and_error(stored):
    problem = richscan.Problem("typo", None, "not_found", "No such file or folder.")
    assert stored["problem"] == problem
    assert stored["error"].problems == (problem,)
    assert "typo: not_found" in str(stored["error"])
