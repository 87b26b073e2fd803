"""The whole `richscan scan` process on transcripts in the page cache: speed and peak memory."""

import functools
from pathlib import Path

import pytest

from bench import archives, own, sessions

COMMAND = ("-m", "richscan", "scan", "--format=jsonl")
# Larger than a processor's caches. An archive repeats this much.
DISTINCT_BYTES = 50_000_000


@pytest.fixture(scope="module")
def archive_of(pytestconfig, quick, tmp_path_factory):
    folder = pytestconfig.option.transcripts
    size = 1_000_000 if quick else int(pytestconfig.option.archive_gb * 1e9)
    home = tmp_path_factory.mktemp("archives") if quick else Path(__file__).with_name(".data")

    @functools.cache
    def transcripts(density):
        if not folder or density != "real":
            return sessions.generate(min(size, DISTINCT_BYTES), density)
        files, records = own.sessions(folder, min(size, 6 * DISTINCT_BYTES))
        return (files, records) if any(files) else pytest.skip("no plain JSON Lines transcripts")

    @functools.cache
    def build(density, form, share=1):
        return archives.build(home, *transcripts(density), size * share, form)

    return build


def race(meter, backend, archive, jobs, rivals, rounds):
    def run():
        records = backend.python(*COMMAND, f"--jobs={jobs}", archive.path)
        assert records.count(b"\n") == archive.records

    seconds = meter.race(backend.name, run, rivals, rounds)
    return {who: archive.size / time / 1e9 for who, time in seconds.items()}


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("jobs", [1, 2], ids="jobs{}".format)
@pytest.mark.parametrize("form", ["folder", "file"])
def test_archive_speed(form, jobs, backend, archive_of, meter, peers):
    archive = archive_of("real", form)
    speeds = race(meter, backend, archive, jobs, peers.ripgrep(archive, jobs), rounds=21)

    row = f"{archive.size / 1e9:.2g} GB {form}, {jobs} thread{'s' * (jobs > 1)}"
    meter.show("richscan scan, GB/s", row, speeds)
    meter.at_least(f"richscan scan, {row}", "native", ["ripgrep"], must=1, goal=2)


@pytest.mark.parametrize("density", ["none", "real", "dense", "worst"])
def test_archive_density(density, backend, native, archive_of, meter, peers):
    archive = archive_of(density, "folder", share=0.1)
    rivals = peers.ripgrep(archive, 1) | peers.orjson(archive) if backend is native else {}
    speeds = race(meter, backend, archive, 1, rivals, rounds=3)
    meter.show("richscan scan, GB/s", f"{archive.size / 1e9:.2g} GB {density}, 1 thread", speeds)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("form", ["folder", "file", "gzip", "zstd", "slow_consumer"])
def test_archive_memory(form, backend, archive_of, meter):
    # The slow consumer gets the most records, and stalls for longer than it takes to find them.
    slow = form == "slow_consumer"
    archive = archive_of("dense", "file") if slow else archive_of("real", form)
    stall = archive.size / 1e9 * 5 if slow else 0
    peak, records = meter.once(lambda: backend.peak_memory(*COMMAND, archive.path, stall=stall))
    assert records == archive.records

    label = f"Peak memory, {archive.size / 1e9:.2g} GB, {form.replace('_', ' ')}"
    meter.at_most(label, "", peak / 1e6, must=200 + 4 * archive.longest_line / 1e6, unit=" MB")
