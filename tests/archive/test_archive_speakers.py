"""A shape whose `assistant` is nobody in the store."""

import json

import pytest

from richscan import Shape, read_replies, scan_archive


@pytest.fixture
def tickets(tmp_path):
    turns = [("customer", "Hello"), ("Bot", "Hi"), ("customer", "Thanks"), ("Bot", "Bye")]
    path = tmp_path / "tickets.jsonl"
    path.write_text("".join(json.dumps({"by": by, "body": body}) + "\n" for by, body in turns))
    return path


@pytest.mark.parametrize("read", [scan_archive, read_replies])
def test_a_name_that_never_speaks_is_reported(read, tickets):
    problems, shape = [], Shape(text="body", role="by", assistant=["agent"])
    assert list(read(tickets, shapes=[shape], on_problem=problems.append)) == []
    [problem] = problems
    assert (problem.file, problem.warning) == (str(tickets), True)
    assert "No message is by 'agent', and some are by 'bot', 'customer'." in problem.message


@pytest.mark.parametrize(("read", "rows"), [(scan_archive, 0), (read_replies, 2)])
def test_a_name_that_speaks_without_a_directive_is_not(read, rows, tickets):
    problems, shape = [], Shape(text="body", role="by", assistant=["bot"])
    assert len(list(read(tickets, shapes=[shape], on_problem=problems.append))) == rows
    assert problems == []
