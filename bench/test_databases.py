"""The whole `attachments` and `replies` processes on OpenClaw's and Hermes's databases."""

import functools
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from bench import stores
from bench.test_replies import in_other_years
from bench.test_stores import BYTES, fetching_loop, transcripts  # noqa: F401

OPENCLAW, HERMES = "OpenClaw's database", "Hermes's database"
OPTIONS = ("--format=jsonl", "--jobs=2", "--quiet")


def printing_query(path, files, copies):
    """SQLite's own program prints the assistant's rows as JSON."""
    if not shutil.which("sqlite3"):
        return None
    query = """SELECT id, session_id, timestamp, content FROM messages
        WHERE role = 'assistant' AND content != ''"""
    right = copies * sum(
        message["role"] == "assistant" and message["content"] != ""
        for data in files
        for message in stores.hermes_messages(data)
    )

    def run():
        printed = subprocess.check_output(["sqlite3", "-readonly", "-json", path, query])
        assert printed.count(b"\n") == right

    return run


def session_with_sends():
    """Transcripts may have no attachment at all, which would leave nothing to check."""
    messages = []
    for number in range(20):
        # Long enough to be compressed.
        arguments = {"media": f"/{number}.pdf", "caption": "A caption. " * 100}
        call = {"type": "toolCall", "id": f"c{number}", "name": "message", "arguments": arguments}
        details = {"ok": number % 2 == 0, "log": "A line. " * 150}
        result = {"toolCallId": call["id"], "toolName": "message", "details": details}
        messages.append({"role": "assistant", "content": [call]})
        messages.append({"role": "toolResult", "content": [], **result})
    entries = (
        {"type": "message", "id": f"send-{at}", "timestamp": "2026-03-01T10:00:00Z", "message": one}
        for at, one in enumerate(messages)
    )
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries).encode()


# For each command and store: its peer, and the speed to reach and to aim at.
RACES = {
    "attachments-openclaw": ("attachments", OPENCLAW, "a fetching loop", fetching_loop, 1.5, 4),
    "replies-openclaw": ("replies", OPENCLAW, "a fetching loop", fetching_loop, 1.5, 4),
    "replies-hermes": ("replies", HERMES, "sqlite3 -json", printing_query, 0.3, 1),
}


@pytest.fixture(scope="module")
def files(transcripts):  # noqa: F811
    return [*transcripts[0], session_with_sends()]


@pytest.fixture(scope="module")
def database(files, quick, tmp_path_factory):
    home = tmp_path_factory.mktemp("databases") if quick else Path(__file__).with_name(".data")

    @functools.cache
    def build(form, is_whole):
        """The path, and the number of repeats in it. The fallback gets a single one."""
        repeats = (
            1 if not is_whole else 2 if quick else min(round(BYTES / sum(map(len, files))), 80)
        )
        return stores.build(home, in_other_years(files, repeats), 1, form), repeats

    return build


@pytest.fixture(scope="module")
def as_json_lines(files, tmp_path_factory):
    """For each store, a folder with the same messages, whose reader shares no SQL with it."""
    folders = {form: tmp_path_factory.mktemp("sessions") for form in (OPENCLAW, HERMES)}
    for index, data in enumerate(files):
        messages = list(stores.hermes_messages(data))
        export = {"id": index, "source": "cli", "started_at": 0, "messages": messages}
        (folders[OPENCLAW] / f"{index:05}.jsonl").write_bytes(data)
        (folders[HERMES] / f"{index:05}.jsonl").write_text(json.dumps(export))
    return folders


def results(backend, command, path, *options):
    """Without their places."""
    output = backend.python("-m", "richscan", command, path, *OPTIONS, *options)
    fields = ("value", "status", "outcome", "text", "media", "rejected", "leaked")
    return [[row.get(field) for field in fields] for row in map(json.loads, output.splitlines())]


@pytest.mark.parametrize("name", RACES)
def test_database_speed(name, backend, files, database, as_json_lines, meter):
    command, form, peer, prepare, must, goal = RACES[name]
    is_native = backend.name == "native"
    path, repeats = database(form, is_native)
    # In Hermes's database, each message has a time of its own, and so is no copy.
    options = ["--no-unique"] * (form == HERMES)
    right = results(backend, command, as_json_lines[form], *options) * repeats
    assert right
    assert results(backend, command, path) == right

    def run():
        assert backend.python("-m", "richscan", command, path, *OPTIONS).count(b"\n") == len(right)

    rival = prepare(path, files, repeats) if is_native else None
    rivals = {peer: meter.clock(rival)} if rival else {}
    seconds = meter.race(backend.name, run, rivals, rounds=5 if is_native else 1)

    size, label = repeats * sum(map(len, files)), f"richscan {command}, {form}"
    speeds = {"peer" if who == peer else who: size / time / 1e9 for who, time in seconds.items()}
    meter.show("Commands on a database, two threads, GB/s", label, speeds)
    if is_native:
        meter.at_least(label, "native", [peer], must=must, goal=goal)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("name", RACES)
def test_database_memory(name, backend, database, meter):
    command, form, *_ = RACES[name]
    path, _ = database(form, True)
    peak, _ = meter.once(lambda: backend.peak_memory("-m", "richscan", command, path, *OPTIONS))
    meter.at_most(f"Peak memory, {command}, {form}", "", peak / 1e6, must=200, unit=" MB")
