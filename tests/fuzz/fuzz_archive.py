"""The archive engine's fuzz targets, and inputs to start from."""

import json
import random

from archive_checks import check_engine, check_walker
from archive_generated import PIECES, random_entry, random_newer_entry, random_spelling
from archive_samples import cold, jsonl


def archive_seeds():
    for seed in range(120):
        rng = random.Random(seed)
        entries = [
            rng.choice([random_entry, random_newer_entry])(rng) for _ in range(rng.randint(1, 2))
        ]
        yield jsonl(cold(entries[:1]) if seed % 8 == 0 else entries, random_spelling(rng))


def walker_seeds():
    yield b' [0, -1.5e+10, 2E-3, true, false, null, NaN, Infinity, -Infinity, {}, [[]], {"": ""}]\n'
    for seed in range(100):
        rng = random.Random(seed)
        yield random_spelling(rng)("".join(rng.choices(PIECES, k=10))).encode()
        yield json.dumps(random_newer_entry(rng), indent=seed % 3 or None).encode()


ARCHIVE_TARGETS = {"archive": (check_engine, archive_seeds), "walker": (check_walker, walker_seeds)}
