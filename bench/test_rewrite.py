"""The whole `richscan rewrite` process against `cp -r`, and worst cases, of `normalize` too."""

import json
import shutil
import subprocess
import time

import pytest

import richscan
from bench.test_archive import archive_of  # noqa: F401

COMMAND = ("-m", "richscan", "rewrite")
STRIP_QUERY = richscan.RewriteRules(strip_query=True)


@pytest.fixture
def output(tmp_path):
    yield tmp_path / "out"
    shutil.rmtree(tmp_path / "out", ignore_errors=True)


def copying(archive, output):
    """A clock for `cp -r`. Emptying the output folder is timed neither for it nor for its rival."""

    def copy():
        shutil.rmtree(output)
        output.mkdir()
        start = time.perf_counter()
        subprocess.run(["cp", "-r", archive.path, output], check=True)
        seconds = time.perf_counter() - start
        shutil.rmtree(output)
        return seconds

    return copy


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize(
    ("option", "form", "must"),
    [("--strip-query", "folder", 0.15), ("--redact", "folder", 0.12), ("--redact", "file", 0.06)],
)
def test_rewrite_speed(option, form, must, backend, archive_of, meter, output):  # noqa: F811
    """One worker copies a whole file, so a single file has half the target."""
    archive = archive_of("real", form)

    def rewrite():
        return backend.python(*COMMAND, option, archive.path, "--output", output)

    rewrite()
    before, after = (list(richscan.scan_archive(path)) for path in (archive.path, output))
    assert [record.kind for record in after] == [record.kind for record in before]
    sources = [record.value for record in after if record.kind == "media"]
    if option == "--redact":
        assert all("redacted" in source for source in sources)
    else:
        assert not any("://" in source and "?" in source for source in sources)
        assert richscan.rewrite_archive(output, None, STRIP_QUERY, dry_run=True) == []
    shutil.rmtree(output)

    seconds = meter.race("native", rewrite, {"cp -r": copying(archive, output)}, rounds=5)
    row = f"{option}, {archive.size / 1e9:.2g} GB {form}"
    speeds = {who: archive.size / taken / 1e9 for who, taken in seconds.items()}
    meter.show("richscan rewrite, GB/s", row, speeds)
    meter.at_least(f"richscan rewrite {row}", "native", ["cp -r"], must=must, goal=0.5)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("form", ["folder", "file", "zstd"])
def test_rewrite_memory(form, backend, archive_of, meter, output):  # noqa: F811
    archive = archive_of("real", form)
    command = (*COMMAND, "--redact", archive.path, "--output", output)
    peak, _ = meter.once(lambda: backend.peak_memory(*command))
    assert any(output.iterdir())

    label = f"Peak memory of rewrite, {archive.size / 1e9:.2g} GB, {form}"
    meter.at_most(label, "", peak / 1e6, must=200 + 8 * archive.longest_line / 1e6, unit=" MB")


def growth(meter, label, small, large):
    seconds = meter.race("large", large, {"small": meter.clock(small)}, rounds=3)
    factor = seconds["large"] / seconds["small"]
    meter.show("Worst cases of copies: growth at 10× the input", label, {"time ×": factor})
    meter.at_most("Worst growth in time at 10× the input, copies", label, factor, must=15)


WORST_TEXTS = {
    "distinct_sources": lambda count: "".join(f"MEDIA:/{n}/chart.png\n" for n in range(count)),
    "repeats_on_one_line": lambda count: "MEDIA:/1/chart.png\n" + "/1/chart.png " * count,
    "repeats_in_json": lambda count: "MEDIA:/1/chart.png\n" + json.dumps(["/1/chart.png"] * count),
    "backslashes": lambda count: "MEDIA:/1/chart.png\n" + "\\" * 10 * count + '"',
    "directives_on_one_line": lambda count: "See MEDIA:/1/chart.png " * (count // 10),
    "glued_urls": lambda count: "MEDIA:/1/chart.png\n" + "https://e.com/a/" * count,
}


@pytest.mark.parametrize("name", WORST_TEXTS)
def test_rewrite_worst_case(name, meter, tmp_path):
    def prepare(count):
        path, text = tmp_path / f"{count}.jsonl", WORST_TEXTS[name](count)
        path.write_text(json.dumps({"role": "assistant", "content": text}) + "\n")

        def work():
            changes = richscan.rewrite_archive(path, None, lambda r: f"/x{r.value}", dry_run=True)
            assert sum(change.count for change in changes) == text.count("chart.png")

        return work

    count = 100 if meter.quick else 50_000
    growth(meter, f"rewrite, {name}", prepare(count // 10), prepare(count))


@pytest.mark.parametrize("blank", [" ", "\n"], ids=["spaces", "line_breaks"])
def test_normalize_worst_case(blank, meter):
    def prepare(count):
        texts = ["[[reply_to:1]] a", *[blank * 20] * count, "b"]
        message = {"role": "assistant", "content": [{"type": "text", "text": t} for t in texts]}

        def work():
            blocks = richscan.normalize_message(message)["content"]
            assert "\n".join(block["text"] for block in blocks).split() == ["a", "b"]

        return work

    count = 100 if meter.quick else 100_000
    growth(meter, f"normalize, parts of {blank!r}", prepare(count // 10), prepare(count))
