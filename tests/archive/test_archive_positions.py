"""From an index in a decoded string back to its place in the JSON."""

import random
import tracemalloc
from itertools import accumulate

import pytest

from richscan._archive.entries import decode, positions_in_string

# Each is one character once decoded.
SPELLINGS = [
    b"a", b"u", b"\\n", b'\\"', b"\\\\", b"\\u00e9", b"\\ud83d\\uDE00", b"\\uDC00", b"\xff",
    b"\x80", "é".encode(), "字".encode(), "😀".encode(),
]  # fmt: skip


@pytest.mark.parametrize("seed", range(20))
def test_positions_in_a_long_string(seed):
    rng = random.Random(seed)
    weights = [rng.random() ** 8 for _ in SPELLINGS]
    characters = rng.choices(SPELLINGS, weights, k=rng.choice([300, 70_000]))
    raw = b' "%b" ' % b"".join(characters)
    assert len(decode(raw)) == len(characters)
    places = list(accumulate(map(len, characters), initial=2))
    for indices in (range(len(places)), sorted(rng.choices(range(len(places)), k=3))):
        assert positions_in_string(raw, 1, indices) == [places[index] for index in indices]


def test_a_huge_string_is_not_copied():
    raw = b'"%b"' % ("😀 and some words on a line\\n".encode() * 100_000)
    tracemalloc.start()
    try:
        assert positions_in_string(raw, 0, [27 * 100_000]) == [len(raw) - 1]
        assert tracemalloc.get_traced_memory()[1] < len(raw) / 4
    finally:
        tracemalloc.stop()
