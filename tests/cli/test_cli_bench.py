import pytest

import richscan
from richscan._cli.commands import bench


def test_the_table_has_a_row_for_each_job(cli, example):
    status, output, errors = cli("bench", example)
    assert status == 0
    assert [line.partition(",")[0] for line in output.splitlines()[2:]] == [
        "scan", "parse", "Stream", "scan_archive"
    ]  # fmt: skip
    compared = richscan.BACKEND == "native"
    assert ("speed-up" in output, "nothing to compare" in errors) == (compared, not compared)


def test_without_paths_it_uses_examples(cli):
    status, output, _ = cli("bench")
    assert (status, "example messages" in output) == (0, True)


@pytest.mark.skipif(richscan.BACKEND != "native", reason="needs two backends")
def test_backends_that_disagree_get_no_table(cli, monkeypatch):
    measure = bench._measure

    def with_another_third_message(backend, texts):
        return measure(backend, [*texts[:2], f"[[reply_to:{backend}]]"])

    monkeypatch.setattr(bench, "_measure", with_another_third_message)
    status, output, errors = cli("bench")
    assert (status, output, "disagree on input 3 of scan," in errors) == (1, "", True)


def test_unreadable_input_is_named(cli, transcript):
    status, output, errors = cli("bench", transcript("a.jsonl", "Hello"), "typo\x1b[2J")
    assert (status, "1 message" in output, "typo\\x1b[2J: not_found" in errors) == (2, True, True)
    status, _, errors = cli("bench", transcript("b.jsonl", "Hello", role="user"))
    assert (status, "no assistant messages" in errors) == (2, True)
