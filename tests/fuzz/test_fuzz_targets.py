"""Each fuzz target on its seeds and on every input that once broke it."""

from pathlib import Path

import pytest
from fuzz_targets import TARGETS


@pytest.mark.usefixtures("native")
@pytest.mark.parametrize("name", TARGETS)
def test_target_holds(name):
    check, seeds = TARGETS[name]
    findings = sorted((Path(__file__).parent / "findings" / name).glob("*"))
    for data in [*seeds(), *(path.read_bytes() for path in findings)]:
        check(data)
