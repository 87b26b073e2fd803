"""The whole `richscan scan` process on transcripts in the page cache: speed and peak memory."""

import functools
from pathlib import Path

import pytest

from bench import archives, own, sessions

COMMAND = ("-m", "richscan", "scan", "--format=jsonl")
# Larger than a processor's caches. An archive repeats this much.
DISTINCT_BYTES = 50_000_000
EXAMPLE = Path(__file__).parents[1] / "examples" / "archive"
# For each kind of work: the density, the command, and the speed to reach and to aim at.
WORK = {
    "a tag in every reply": ("tags", COMMAND, 1, 2),
    "dense": ("dense", COMMAND, 0.7, 1.5),
    "strict": ("real", (*COMMAND, "--strict"), 0.5, 1),
}
_REPLY = b'{"role":"assistant","content":"%b"}\n'
# A file of one line of about so many bytes, and the records in it.
LARGE_LINES = {
    "small_objects": (
        100e6,
        lambda n: (
            b'{"messages":[%b%b]}' % (b"{}," * (n // 3), _REPLY[:-1] % b"[[reply_to:1]]"),
            1,
        ),
    ),
    "empty_parts": (
        100e6,
        lambda n: (b'{"role":"assistant","content":[%b"[[reply_to:1]]"]}' % (b'"",' * (n // 3)), 1),
    ),
    "tags": (20e6, lambda n: (_REPLY % (b"[[reply_to_current]]" * (n // 20)), n // 20)),
    "sources": (
        20e6,
        lambda n: (_REPLY % b"".join(b"MEDIA:/%07d.png\\n" % i for i in range(n // 20)), n // 20),
    ),
    "text_with_an_emoji": (
        200e6,
        lambda n: (_REPLY % ("[[reply_to:1]] 😀".encode() + b"a word. \\n" * (n // 10)), 1),
    ),
}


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


def race(meter, backend, archive, jobs, rivals, rounds, command=COMMAND):
    def run():
        records = backend.python(*command, f"--jobs={jobs}", archive.path)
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
    must = 1.6 if jobs == 1 else 1.3
    meter.at_least(f"richscan scan, {row}", "native", ["ripgrep"], must=must, goal=3)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("work", WORK)
def test_archive_work(work, backend, archive_of, meter, peers):
    density, command, must, goal = WORK[work]
    archive = archive_of(density, "folder")
    speeds = race(meter, backend, archive, 1, peers.ripgrep(archive, 1), 7, command)

    row = f"{archive.size / 1e9:.2g} GB, {work}, 1 thread"
    meter.show("richscan scan, GB/s", row, speeds)
    meter.at_least(f"richscan scan, {row}", "native", ["ripgrep"], must=must, goal=goal)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
def test_archive_attachments(backend, archive_of, meter, peers):
    archive = archive_of("sends", "folder")
    # The archive repeats its conversations, and each send counts once.
    archive = archive._replace(records=archive.records // archive.copies)
    command = ("-m", "richscan", "attachments", "--format=jsonl")
    speeds = race(meter, backend, archive, 1, peers.ripgrep(archive, 1), 7, command)

    row = f"{archive.size / 1e9:.2g} GB, attachments, 1 thread"
    meter.show("richscan scan, GB/s", row, speeds)
    meter.at_least(
        f"richscan attachments, {archive.size / 1e9:.2g} GB", "native", ["ripgrep"], must=1, goal=2
    )


@pytest.mark.parametrize("density", ["none", "real", "dense", "worst"])
def test_archive_density(density, backend, native, archive_of, meter, peers):
    """The pure-Python backend gets a single copy of the transcripts."""
    archive = archive_of(density, "folder", share=0.1 if backend is native else 0)
    rivals = peers.ripgrep(archive, 1) | peers.orjson(archive) if backend is native else {}
    speeds = race(meter, backend, archive, 1, rivals, rounds=3 if backend is native else 1)
    meter.show("richscan scan, GB/s", f"{density}, 1 thread", speeds)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("name", ["chat_lines", "empty_lines"])
def test_archive_of_short_lines(name, backend, meter, peers, quick, tmp_path):
    """Nothing but tagged chat lines is out of ripgrep's reach, and has no target."""
    reply = _REPLY % b"[[reply_to_current]] Here you are."
    lines, size = (
        (reply, 200e6)
        if name == "chat_lines"
        else (b"\n" * (20_000 if quick else 20_000_000) + reply, 0)
    )
    archive = archives.build(tmp_path, [lines], 1, size / 1000 if quick else size, "file")
    speeds = race(meter, backend, archive, 1, peers.ripgrep(archive, 1), rounds=3)
    row = f"{archive.size / 1e9:.2g} GB of {name.replace('_', ' ')}, 1 thread"
    meter.show("richscan scan, GB/s", row, speeds)


def test_archive_start_up(backend, meter):
    def run():
        assert b'"kind":"embed"' in backend.python(*COMMAND, "--quiet", EXAMPLE)

    bare = meter.clock(lambda: backend.python("-c", "pass"))
    seconds = meter.race("richscan scan", run, {"pass": bare}, rounds=7)

    milliseconds = {who: time * 1e3 for who, time in seconds.items()}
    meter.show("Start-up, ms", f"scan, {backend.name}", milliseconds)


def check_memory(meter, backend, archive, label, stall=0):
    peak, records = meter.once(lambda: backend.peak_memory(*COMMAND, archive.path, stall=stall))
    assert records == archive.records
    most = 200 + 4 * archive.longest_line / 1e6
    meter.at_most(f"Peak memory, {label.replace('_', ' ')}", "", peak / 1e6, must=most, unit=" MB")


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("form", ["folder", "file", "gzip", "zstd", "slow_consumer"])
def test_archive_memory(form, backend, archive_of, meter):
    # The slow consumer gets the most records, and stalls for longer than it takes to find them.
    slow = form == "slow_consumer"
    # The speed tests have built the plain forms. The others need only be larger than the bound.
    share = 1 if form in ("folder", "file") else 0.25
    archive = archive_of("dense", "file", share) if slow else archive_of("real", form, share)
    stall = archive.size / 1e9 * 5 if slow else 0
    check_memory(meter, backend, archive, f"{archive.size / 1e9:.2g} GB, {form}", stall)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("name", LARGE_LINES)
def test_archive_memory_of_a_large_line(name, backend, meter, quick, tmp_path):
    size, make = LARGE_LINES[name]
    line, records = make(int(size / 1000 if quick else size))
    archive = archives.build(tmp_path, [line.rstrip() + b"\n"], records, 0, "file")
    check_memory(meter, backend, archive, f"a line of {archive.size / 1e6:.0f} MB, {name}")
