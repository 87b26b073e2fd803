"""The archive kernels in plain C, here and on an emulated Arm processor."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("compiler", "runner", "best"),
    [("cc", [], ""), ("aarch64-linux-gnu-gcc", ["qemu-aarch64"], "neon")],
    ids=["host", "aarch64"],
)
def test_kernels_equal_the_portable_one(tmp_path, compiler, runner, best):
    if missing := [tool for tool in (compiler, *runner) if not shutil.which(tool)]:
        pytest.skip(f"needs {' and '.join(missing)}")
    program = tmp_path / "compare"
    flags = ["-O2", "-Wall", "-Werror", f"-I{HERE.parents[1] / 'ext'}", *["-static"] * len(runner)]
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    source = HERE / "compare_json_kernels.c"
    subprocess.run([compiler, *flags, source, "-o", program], check=True, env=environment)
    done = subprocess.run([*runner, program], capture_output=True, text=True, env=environment)
    assert (done.returncode, f"{best} agrees" in done.stdout) == (0, True), done.stdout
