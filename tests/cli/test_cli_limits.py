"""The sizes of batches and pieces change no command's result, and no reading loop spins."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from archive_samples import call, event, header, jsonl, openclaw_database, result, said, write

import richscan
from richscan._archive.engine import cluster, reader, tasks
from richscan._archive.engine.job import Job
from richscan._archive.engine.plan import plan_for
from richscan._archive.inputs.jsonl import read_lines
from richscan._archive.inputs.window import Window
from richscan._core import program
from richscan._core.backend import core

COMMANDS = [
    ["scan", "--tool-calls"],
    ["attachments"],
    ["stats", "--format=json"],
    ["replies", "--reasoning"],
    ["lint"],
    ["report", "--output=out/report.html"],
    ["rewrite", "--redact", "--output=out"],
    ["normalize", "--output=out"],
]


def conversation(rng, density):
    yield header()
    for number in range(40):
        id, source = f"m{number}", rng.choice(["/a.png", "../b.png", "https://e.com/c.png?d=1"])
        if rng.random() > density:
            yield event("Plain. " * rng.randrange(40), rng.choice(["user", "assistant"]), id)
        elif rng.random() < 0.4:
            yield call(f"c{number}", id, media=source)
            yield result(f"c{number}", {"ok": rng.random() < 0.5})
        else:
            text = rng.choice([f"<think>Plan.</think>Answer.\nMEDIA:{source}", "<think>Cut off"])
            yield event(text, id=id)
            yield rng.choice([event(text, model="delivery-mirror"), {"odd": "MEDIA:/e.png"}])


@pytest.mark.parametrize("density", [0.15, 1])
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_tiny_limits_change_no_result(command, density, cli, monkeypatch):
    rng = random.Random(28)
    for name in ("a", "b"):
        write(Path(f"in/{name}.jsonl"), jsonl(conversation(rng, density)))
    write(Path("in/small.jsonl"), jsonl([said("MEDIA:../small.png")] * 30))
    openclaw_database("in/openclaw-agent.sqlite", list(conversation(rng, density))).close()

    def run():
        Path("out").mkdir()
        status, output, errors = cli(*command, "in", "--quiet")
        paths = [path for path in Path("out").rglob("[!.]*") if path.is_file()]
        files = {path: path.read_bytes() for path in paths}
        shutil.rmtree("out")
        return status, output, sorted(errors.splitlines()), files

    usual = run()
    assert usual[0] < 2
    assert usual[1] or usual[3]
    for rows, text, piece in [(1, 1 << 20, 1 << 20), (4096, 64, 4000), (3, 900, 700)]:
        monkeypatch.setattr(program, "FULL_ROWS", rows)
        monkeypatch.setattr(program, "FULL_BYTES", text)
        monkeypatch.setattr(tasks, "TASK_BYTES", piece)
        monkeypatch.setattr(reader, "_BATCH_EVENTS", rows)
        assert run() == usual


def test_a_loop_that_never_empties_the_tables_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "FULL_ROWS", 2)
    extractor, window = core.Extractor(plan_for(Job(richscan.Policy()))), Window()
    with write(tmp_path / "a.jsonl", jsonl([said("MEDIA:/a.png")] * 5)).open("rb") as file:
        window.open(file.readinto)
        with pytest.raises(RuntimeError, match="no progress"):
            list(read_lines(window, extractor))


def test_an_executor_s_worker_may_cut_its_batches_elsewhere(tmp_path, monkeypatch):
    class Workers(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            with monkeypatch.context() as there:
                there.setattr(program, "FULL_ROWS", 7)
                future = super().submit(function, *arguments)
                future.result()
            return future

    monkeypatch.setattr(cluster, "_RESULT_BYTES", 1000)
    monkeypatch.setattr(program, "FULL_ROWS", 10)
    path = write(tmp_path / "a.jsonl", jsonl(said(f"MEDIA:/{n}.png") for n in range(200)))
    with Workers(1) as executor:
        records = richscan.scan_archive(path, executor=executor)
        assert [record.line for record in records] == list(range(1, 201))
