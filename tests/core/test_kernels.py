"""Every search kernel, with markers at every alignment and at the edges of readable memory."""

import ctypes
import mmap
import os
import platform
import random
import shutil
import subprocess
from pathlib import Path

import generated
import pytest
from invariants import POLICIES, check_backends_agree

from richscan._core import twin as _twin

ROOT = Path(__file__).parents[2]
IMAGES = (POLICIES[0], True, False)
DIRECTIVES = [
    "[[audio_as_voice]]", '[embed ref="a" /]', "\nMEDIA:/a", "\nmedia:/a", "![a](https://a)",
    "`[[audio_as_voice]]`", "\n```\n\na\n\n[[audio_as_voice]]", "\n~~~\n~~~\n[[audio_as_voice]]",
]  # fmt: skip


@pytest.fixture(params=["portable", "sse2", "avx2", "avx512", "neon"])
def kernel(request, native):
    if request.param not in native.kernels():
        pytest.skip(f"this processor has no {request.param}")
    best = native.kernel()
    native.use_kernel(request.param)
    assert native.kernel() == request.param
    yield native
    native.use_kernel(best)


def test_the_best_kernel_is_chosen(native):
    assert native.kernel() == native.kernels()[-1]
    if platform.machine() in ("x86_64", "aarch64", "arm64"):
        assert native.kernel() != "portable"


# The low bytes of the last two look like a bracket and a colon.
@pytest.mark.parametrize("filler", ["x", "é", "\u5b5b", "\U0001f33a"])
def test_every_alignment(kernel, filler):
    for directive in DIRECTIVES:
        for before in range(140):
            for after in ("", "\n" + filler * 70):
                text = filler * before + directive + after
                assert kernel.candidates(text, *IMAGES) == _twin.candidates(text, *IMAGES)


def test_generated_text(kernel):
    for seed in range(200):
        check_backends_agree(kernel, generated.message(random.Random(seed)))


@pytest.fixture
def guarded_page():
    """One page of memory between two that cannot be read."""
    size = mmap.PAGESIZE
    pages = mmap.mmap(-1, 3 * size)
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    for guard in (address, address + 2 * size):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(guard), ctypes.c_size_t(size), 0) == 0
    return memoryview(pages)[size : 2 * size]


def test_no_read_past_either_end(kernel, guarded_page):
    endings = {d.encode()[:length] for d in DIRECTIVES for length in range(len(d) + 1)}
    for ending in sorted(endings | set(generated.INVALID_UTF8)):
        for padding in (*range(36), 63, 64, 65, 130):
            data = b"x" * padding + ending
            expected = kernel.parse(data, POLICIES[1])
            for start in (0, len(guarded_page) - len(data)):
                view = guarded_page[start : start + len(data)]
                view[:] = data
                assert kernel.parse(view, POLICIES[1]) == expected


@pytest.mark.parametrize(
    ("compiler", "runner", "best"),
    [("cc", [], None), ("aarch64-linux-gnu-gcc", ["qemu-aarch64"], "neon")],
    ids=["host", "aarch64"],
)
def test_kernels_equal_the_portable_one(tmp_path, compiler, runner, best):
    missing = [tool for tool in (compiler, *runner) if not shutil.which(tool)]
    if missing:
        pytest.skip(f"needs {' and '.join(missing)}")
    program = tmp_path / "compare_kernels"
    flags = ["-O2", "-Wall", "-Werror", *(["-static"] if runner else [])]
    source = Path(__file__).with_name("compare_kernels.c")
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(
        [compiler, *flags, f"-I{ROOT / 'ext'}", source, "-o", program], check=True, env=environment
    )
    done = subprocess.run([*runner, program], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout
    assert f"{best or ''} agrees" in done.stdout


WITHOUT_BUILTINS = """
#include <stdint.h>
#include <string.h>
#undef __GNUC__
#include "simd/vectors.h"
int main(void) {
    for (int low = 0; low < 64; low++)
        for (int high = low; high < 64; high++) {
            uint64_t mask = (uint64_t)1 << low | (uint64_t)1 << high;
            if (rs_lowest_bit(mask) != low || rs_highest_bit(mask) != high) return 1;
            if (rs_count_bits(mask) != 1 + (low < high)) return 1;
        }
    return 0;
}
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
def test_bits_are_found_by_a_compiler_without_builtins(tmp_path):
    source, program = tmp_path / "bits.c", tmp_path / "bits"
    source.write_text(WITHOUT_BUILTINS)
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run(["cc", f"-I{ROOT / 'ext'}", source, "-o", program], check=True, env=environment)
    assert subprocess.run([program], env=environment).returncode == 0
