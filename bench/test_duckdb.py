"""The whole `richscan scan` process against DuckDB, which only counts the lines with a marker."""

import subprocess
import sys

import pytest

from bench import archives, own, sessions

pytest.importorskip("duckdb")

# Its quickest way to lines: the CSV reader, with no quotes and a delimiter that JSON cannot hold.
_COUNT = r"""
import sys, duckdb
threads, longest, files, *markers = sys.argv[1:]
lines = f'''read_csv(?, columns={{'line': 'VARCHAR'}}, delim=e'\x01', quote='', escape='',
    header=false, auto_detect=false, max_line_size={max(2 * int(longest), 2_000_000)})'''
query = f"SELECT count(*) FROM {lines} WHERE regexp_matches(line, ?, 'i')"
pattern = "|".join(marker.replace("[", r"\[") for marker in markers)
print(duckdb.connect(config={"threads": threads}).execute(query, [files, pattern]).fetchone()[0])
"""


@pytest.fixture(scope="module")
def archive(pytestconfig, quick, tmp_path_factory):
    folder = pytestconfig.option.transcripts
    size = 1_000_000 if quick else int(pytestconfig.option.archive_gb * 1e9 / 4)
    distinct = min(size, 50_000_000)
    files, records = (
        own.sessions(folder, distinct) if folder else sessions.generate(distinct, "real")
    )
    if not any(files):
        pytest.skip("no plain JSON Lines transcripts")
    return archives.build(tmp_path_factory.mktemp("duckdb"), files, records, size, "folder")


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("jobs", [1, 2], ids="jobs{}".format)
def test_archive_against_duckdb(jobs, backend, archive, meter):
    def run():
        records = backend.python("-m", "richscan", "scan", "-q", f"--jobs={jobs}", archive.path)
        assert records.count(b"\n") == archive.records

    def count():
        arguments = [str(jobs), str(archive.longest_line), f"{archive.path}/**/*.jsonl"]
        arguments += archives.MARKERS
        counted = subprocess.check_output([sys.executable, "-c", _COUNT, *arguments])
        assert int(counted.split()[-1]) == archive.marked_lines

    seconds = meter.race(backend.name, run, {"DuckDB": meter.clock(count)}, rounds=5)
    row = f"{archive.size / 1e9:.2g} GB folder, {jobs} thread{'s' * (jobs > 1)}"
    speeds = {who: archive.size / time / 1e9 for who, time in seconds.items()}
    meter.show("richscan scan and DuckDB, GB/s", row, speeds)
