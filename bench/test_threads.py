"""`parse` on two threads of a free-threaded Python. Two processes show what the machine allows."""

import json
import os
import subprocess
from pathlib import Path
from statistics import median

import pytest

from bench.report import Target

# A free-threaded Python that has richscan. `make bench` sets one up if it finds python3.14t.
PYTHON = os.environ.get("RICHSCAN_FREE_THREADED")


@pytest.mark.skipif(not PYTHON, reason="no free-threaded Python: make bench FREE_THREADED=path")
@pytest.mark.parametrize("name", ["real", "tagged", "urls"])
def test_two_threads(name, workload, meter):
    messages = workload(name)
    job = {
        "texts": [message.text for message in messages],
        "seconds": 2 * meter.shortest_round,
        "rounds": 1 if meter.quick else 11,
    }
    command = [PYTHON, Path(__file__).with_name("side_by_side.py")]
    output = meter.once(lambda: subprocess.check_output(command, input=json.dumps(job), text=True))
    result = json.loads(output)
    assert result["state"] == {"backend": "native", "gil": False}
    assert result["visible"] == [message.visible for message in messages]

    gains = {
        way: median(rates[way] / rates["1 thread"] for rates in result["rounds"])
        for way in ("2 threads", "2 processes")
    }
    meter.show("parse, free-threaded, times one thread", name, gains)
    if name == "real":
        target = Target(
            "parse on 2 threads, free-threaded", "1 thread", gains["2 threads"], 1.6, 1.9
        )
        meter.notes["targets"].append(target._asdict())
