"""The whole `richscan scan` process on compressed files, a backup and databases, on two cores."""

import functools
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bench import own, sessions, stores
from bench.archives import MARKERS, zstd
from bench.peers import absent

COMMAND = ("-m", "richscan", "scan", "--format=jsonl", "--jobs=2")
# Of transcripts, before they are stored. The pure-Python backend gets a single copy.
BYTES, DISTINCT_BYTES = 380_000_000, 38_000_000
TABLE = "richscan scan, stored transcripts, GB/s"


def ripgrep(program, path, files, copies):
    """It has another program decompress each file."""
    if "ripgrep" in absent() or not shutil.which(program):
        return None
    command = ["rg", "--no-config", "--no-ignore", "--no-unicode", "--no-filename", "-zaciF"]
    command += ["--threads=2", *(f"--regexp={marker}" for marker in MARKERS), path]
    marked = re.compile(f"(?:{'|'.join(map(re.escape, MARKERS))}).*".lower().encode())
    lines = copies * sum(len(marked.findall(data.lower())) for data in files)

    def run():
        assert sum(map(int, subprocess.check_output(command).split())) == lines

    return run


def fetching_loop(path, files, copies):
    """Only fetches and decompresses the rows."""
    right = copies * sum(len(data) - data.count(b"\n") for data in files)

    def run():
        with closing(sqlite3.connect(path)) as database:
            database.text_factory = bytes
            rows = database.execute("SELECT event_json, event_zstd FROM transcript_events")
            assert sum(len(plain or zstd.decompress(frame)) for plain, frame in rows) == right

    return run


def like_query(path, files, copies):
    """Counts the rows that hold a marker."""
    marked = " OR ".join(["content LIKE ?"] * len(MARKERS))
    right = copies * sum(
        any(marker.lower() in text for marker in MARKERS)
        for data in files
        for message in stores.hermes_messages(data)
        # To LIKE, a text ends at its first NUL.
        for text in [message["content"].partition("\0")[0].lower()]
    )

    def run():
        with closing(sqlite3.connect(path)) as database:
            patterns = [f"%{marker}%" for marker in MARKERS]
            counted = database.execute(f"SELECT count(*) FROM messages WHERE {marked}", patterns)
            assert counted.fetchone() == (right,)

    return run


# For each form: its peer, and the speed to reach and to aim at.
RACES = {
    "gzip files": ("ripgrep", functools.partial(ripgrep, "gzip"), 2.5, 4),
    "zstd files": ("ripgrep", functools.partial(ripgrep, "zstd"), 2, 4),
    "a .tar.gz backup": ("ripgrep", functools.partial(ripgrep, "gzip"), 2.5, 5),
    "OpenClaw's database": ("a fetching loop", fetching_loop, 1.5, 4),
    "Hermes's database": ("sqlite3 LIKE", like_query, 0.8, 2),
}


@pytest.fixture(scope="module")
def transcripts(pytestconfig, quick):
    """The files, and the number of records in them."""
    folder, size = pytestconfig.option.transcripts, 500_000 if quick else DISTINCT_BYTES
    files, records = own.sessions(folder, size) if folder else sessions.generate(size, "real")
    return (files, records) if any(files) else pytest.skip("no plain JSON Lines transcripts")


@pytest.fixture(scope="module")
def stored(transcripts, quick, tmp_path_factory):
    home = tmp_path_factory.mktemp("stores") if quick else Path(__file__).with_name(".data")
    files, records = transcripts

    @functools.cache
    def build(form, is_whole):
        """The path, the number of copies in it, and that of its records."""
        copies = 1 if not is_whole else 2 if quick else round(BYTES / sum(map(len, files)))
        in_one = stores.hermes_records(files) if form == "Hermes's database" else records
        return stores.build(home, files, copies, form), copies, in_one * copies

    return build


@pytest.mark.parametrize("form", RACES)
def test_stored_speed(form, backend, transcripts, stored, meter):
    is_native, (files, _) = backend.name == "native", transcripts
    path, copies, records = stored(form, is_native)
    peer, prepare, must, goal = RACES[form]

    def run():
        assert backend.python(*COMMAND, path).count(b"\n") == records

    rival = prepare(path, files, copies) if is_native else None
    rivals = {peer: meter.clock(rival)} if rival else {}
    seconds = meter.race(backend.name, run, rivals, rounds=5 if is_native else 1)

    size = copies * sum(map(len, files))
    speeds = {"peer" if who == peer else who: size / time / 1e9 for who, time in seconds.items()}
    meter.show(TABLE, form, speeds)
    if is_native:
        meter.at_least(f"richscan scan, {form}", "native", [peer], must=must, goal=goal)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("form", RACES)
def test_stored_memory(form, backend, stored, meter):
    path, _, records = stored(form, True)
    peak, lines = meter.once(lambda: backend.peak_memory(*COMMAND, path))
    assert lines == records
    meter.at_most(f"Peak memory, {form}", "", peak / 1e6, must=200, unit=" MB")
