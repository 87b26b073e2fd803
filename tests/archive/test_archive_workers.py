"""The output is the same however the work is cut and whoever does it."""

import gzip
import io
import json
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from archive_samples import MESSAGES, OPENCLAW, header, jsonl, said, scan, write

import richscan
from richscan._archive.engine import tasks, workers
from richscan._cli import main
from richscan._core import program as _program

POLICY = richscan.Policy(trusted_tools=["tts"])


@pytest.fixture
def archive(tmp_path):
    """A folder with state that crosses lines, broken lines, and files that cannot be split."""
    data = b""
    for number in range(6):
        call = said(
            None, tool_calls=[{"id": "", "function": {"name": ("tts", "read")[number % 2]}}]
        )
        result = said("MEDIA:/v.ogg", "tool", tool_call_id="")
        data += jsonl([header(f"s{number}"), call, *OPENCLAW[1:], result])
        data += b'\n{"assistant [[reply_to:\n'
    write(tmp_path / "a.jsonl", data + b'{"cut')
    write(tmp_path / "b.jsonl", gzip.compress(data))
    write(tmp_path / "c.jsonl", json.dumps(MESSAGES, indent=1).encode())
    write(tmp_path / "d.jsonl", jsonl(MESSAGES) + b"broken\n")
    return tmp_path


@pytest.fixture
def expected(archive):
    records, problems = scan(archive, policy=POLICY, jobs=1)
    assert (len(records), len(problems)) == (104, 14)
    return records, problems


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("size", [37, 256, 1001, 5000])
def test_any_cut_and_any_number_of_threads(archive, expected, size, jobs, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    assert scan(archive, policy=POLICY, jobs=jobs) == expected


def test_a_cut_at_every_byte(tmp_path, monkeypatch):
    path = write(
        tmp_path / "a.jsonl", jsonl([header(), *[said("[[reply_to:1]]")] * 2]) + b"\n{x}\n"
    )
    whole = scan(path)
    assert (len(whole[0]), whole[1]) == (2, [(5, "invalid_json")])
    for size in range(1, path.stat().st_size):
        monkeypatch.setattr(tasks, "TASK_BYTES", size)
        assert scan(path, jobs=1) == whole


def test_an_executor_with_processes_in_another_folder(archive, monkeypatch):
    monkeypatch.chdir(archive)
    whole = scan(".", policy=POLICY)
    monkeypatch.setattr(tasks, "TASK_BYTES", 1001)
    with ProcessPoolExecutor(1, get_context("fork"), os.chdir, ("/",)) as executor:
        assert scan(".", policy=POLICY, executor=executor) == whole


def test_a_killed_pool_raises_the_documented_error(archive):
    with ProcessPoolExecutor(1, get_context("fork")) as executor:
        executor.submit(os._exit, 1).exception()
        with pytest.raises(ChildProcessError, match="BrokenProcessPool"):
            scan(archive, executor=executor)


def test_what_an_executor_cannot_return_is_read_here(archive, expected, monkeypatch):
    monkeypatch.setattr(_program, "FULL_ROWS", 1)
    monkeypatch.setattr("richscan._archive.engine.cluster._RESULT_BYTES", 1)
    with ThreadPoolExecutor(2) as executor:
        assert scan(archive, policy=POLICY, executor=executor) == expected


def test_workers_wait_for_a_slow_consumer_and_stop_with_it():
    made = []

    def work(task):
        for number in range(10_000):
            made.append(number)
            yield number

    batches = workers.run_locally(lambda: work, "ab", 2)
    assert next(batches) == 0
    batches.close()
    assert len(made) < 20
    assert "richscan" not in [thread.name for thread in threading.enumerate()]


def test_no_worker_waits_because_an_earlier_task_is_long():
    others_are_done = threading.Event()

    def work(task):
        if task == 0:
            assert others_are_done.wait(30)
        yield from ((task, number) for number in range(20))
        if task == 5:
            others_are_done.set()

    batches = workers.run_locally(lambda: work, range(6), 2, lambda _: 0)
    assert list(batches) == [(task, number) for task in range(6) for number in range(20)]


def test_later_tasks_that_take_all_the_room_do_not_block_the_first():
    batches = workers.run_locally(lambda: range, [50, 0, 50, 50], 3, lambda _: 1 << 30)
    assert list(batches) == [*range(50)] * 3


def test_a_dask_cluster_that_loses_a_worker(archive, expected, monkeypatch, capfd):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(tasks, "TASK_BYTES", 256)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )  # fmt: skip
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))
        problems = []
        records = richscan.scan_archive(
            archive,
            policy=POLICY,
            jobs=4,
            executor=client.get_executor(pure=False),
            on_problem=lambda problem: problems.append((problem.line, problem.reason)),
        )
        first = next(records)
        os.kill(victim, signal.SIGKILL)
        assert ([first, *records], problems) == expected

        capfd.readouterr()
        options = ["--trusted-tool=tts", "--scheduler", cluster.scheduler_address]
        assert main(["scan", archive.as_uri(), *options]) == 2
        assert [json.loads(line) for line in capfd.readouterr().out.splitlines()] == [
            record.to_dict() | {"file": f"file://{record.file}"} for record in expected[0]
        ]


@pytest.mark.parametrize("size", [700, 1 << 20])
def test_lint_finds_the_same_in_a_plain_file_as_in_a_stream(size, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "TASK_BYTES", size)
    texts = ["é\n[reply_to_current]", "Fine.", "a ◁odd_token▷", "b \ue203", "See MEDIA:/a.png"] * 9
    data = jsonl([header(), *map(said, texts)])
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", data)

    def found(source):
        return [(each.line, each.column, each.reason) for each in richscan.lint_archive(source)]

    expected = found(io.BytesIO(data))
    assert len(expected) == sum(len(richscan.lint(text)) for text in texts) == 36
    assert found(tmp_path) == expected * 2
