"""The agent loop, run as a program against a mock server that has no tool parser."""

import os
import subprocess
import sys
from pathlib import Path

from chat_mocks import Mock, serving

import richscan

EXAMPLE = Path(__file__).parents[2] / "examples" / "agent_loop.py"
DID_NOT_RUN = "That did not run. Write a whole call of one of your tools, on its own line."


def test_the_agent_runs_the_calls_that_its_model_wrote_as_text():
    model = Mock()
    # What the model says after each last message: a call in another family's spelling every time.
    model.scripts = {
        "Is 2027 prime?": ['<tool_call>{"name": "is_prime", "arguments": {"num', OverflowError],
        DID_NOT_RUN: ["<|tool_call>call:is_prime{number:10000000000000}<tool_call|>"],
        "Error: the number is too large": [
            "<function=is_prime>\n<parameter=number>\n2027\n</parameter>\n</function>\nIt is not."
        ],
        "true": ["<think>The tool says so.</think>Yes, 2027 is prime."],
    }
    with serving(model.app) as address:
        environment = os.environ | {
            "OPENAI_BASE_URL": f"{address}/v1", "OPENAI_API_KEY": "key", "MODEL": "model",
            "no_proxy": "*", "PYTHONPATH": str(Path(richscan.__file__).parents[1]),
        }  # fmt: skip
        command = [sys.executable, EXAMPLE, "Is 2027 prime?"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("Yes, 2027 is prime.\n", "")
    assert len(model.requests) == 4
    *_, made, result = model.requests[-1]["messages"]
    (call,) = made["tool_calls"]
    assert call["function"] == {"name": "is_prime", "arguments": '{"number": 2027}'}
    assert result == {"role": "tool", "tool_call_id": call["id"], "content": "true"}
    assert "It is not" not in str(model.requests)
