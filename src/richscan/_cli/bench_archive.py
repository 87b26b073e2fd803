"""The archive row of `richscan bench`. A process has one backend, so each is timed in its own."""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from richscan._archive.scan import scan_archive

# Fewer would time the opening of the file, and little else.
_FEWEST_ENTRIES = 2000
_ROUNDS = 3


def time_archive(texts: list[str], backends: list[str]) -> list[tuple[float, str]]:
    """For each backend: the seconds for one message of a transcript, and the records' digest."""
    texts = texts * -(-_FEWEST_ENTRIES // len(texts))
    entries = (json.dumps({"role": "assistant", "content": text}) + "\n" for text in texts)
    with TemporaryDirectory() as folder:
        path = Path(folder, "messages.jsonl")
        path.write_text("".join(entries), encoding="ascii")
        answers = [
            subprocess.check_output(
                [sys.executable, "-P", "-m", __name__, path],
                env=os.environ | {"RICHSCAN_BACKEND": backend},
                text=True,
            ).split()
            for backend in backends
        ]
    return [(float(seconds) / len(texts), digest) for seconds, digest in answers]


def _measure(path: str) -> None:
    def seconds() -> float:
        start = time.perf_counter()
        list(scan_archive(path, jobs=1))
        return time.perf_counter() - start

    records = json.dumps([record.to_dict() for record in scan_archive(path, jobs=1)])
    digest = hashlib.sha256(records.encode()).hexdigest()
    print(statistics.median(seconds() for _ in range(_ROUNDS)), digest)


if __name__ == "__main__":
    _measure(sys.argv[1])
