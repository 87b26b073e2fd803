"""Run by a free-threaded Python: messages per second in one thread, two threads and two processes.

It reads a job as JSON and writes the rates of each round.
"""

import json
import multiprocessing
import sys
import threading
import time
from queue import SimpleQueue
from typing import Any

import richscan


def read_for(seconds: float, job: str, ready: Any, spans: Any) -> None:
    # A gateway's threads share a policy, and each has messages of its own.
    texts, parse, count = json.loads(job)["texts"], richscan.parse, 0
    ready.wait()
    start = time.perf_counter()
    while True:
        for text in texts:
            parse(text)
        count += len(texts)
        if (end := time.perf_counter()) - start >= seconds:
            return spans.put((count, start, end))


def main() -> None:
    written = sys.stdin.read()
    job = json.loads(written)
    replies = [richscan.parse(text) for text in job["texts"]]
    forks = multiprocessing.get_context("fork")

    def rate(count: int, worker: Any, barrier: Any, queue: Any) -> float:
        arguments = (job["seconds"], written, barrier(count), spans := queue())
        workers = [worker(target=read_for, args=arguments) for _ in range(count)]
        for each in workers:
            each.start()
        for each in workers:
            each.join()
        # Over the whole span: workers that merely took turns have gained nothing.
        counts, starts, ends = zip(*(spans.get(timeout=10) for _ in workers), strict=True)
        return sum(counts) / (max(ends) - min(starts))

    rounds = [
        {
            "1 thread": rate(1, threading.Thread, threading.Barrier, SimpleQueue),
            "2 threads": rate(2, threading.Thread, threading.Barrier, SimpleQueue),
            "2 processes": rate(2, forks.Process, forks.Barrier, forks.Queue),
        }
        for _ in range(job["rounds"])
    ]
    visible = [reply.text for reply in replies]
    state = {"backend": richscan.BACKEND, "gil": sys._is_gil_enabled()}
    json.dump({"rounds": rounds, "visible": visible, "state": state}, sys.stdout)


if __name__ == "__main__":
    main()
