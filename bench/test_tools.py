"""The whole `lint`, `replies` and `normalize` processes on a folder, with two threads."""

import json
import shutil
import subprocess
import time

import pytest

import richscan
from bench.backends import Backend
from bench.test_archive import archive_of  # noqa: F401
from bench.test_replies import distinct_replies, is_reply  # noqa: F401
from bench.test_rewrite import copying, output  # noqa: F401
from richscan._core import twin

# Of the archive's size. The fallback reads only the first files, up to so many bytes.
SHARE, FALLBACK_BYTES = 0.19, 3_000_000
FALLBACK = Backend("python", twin)
pytestmark = pytest.mark.parametrize("backend", ["native"], indirect=True)


@pytest.fixture(scope="module")
def archive(archive_of):  # noqa: F811
    return archive_of("real", "folder", share=SHARE)


@pytest.fixture(scope="module")
def one_copy(archive):
    return archive.path / "agents" / "agent0"


@pytest.fixture(scope="module")
def few(one_copy, tmp_path_factory):
    folder, size = tmp_path_factory.mktemp("few"), 0
    for path in sorted(one_copy.rglob("*.jsonl")):
        if size < FALLBACK_BYTES:
            size += (folder / path.name).write_bytes(path.read_bytes())
    return folder, size


def command(backend, *arguments):
    try:
        return backend.python("-m", "richscan", *arguments, "--jobs=2", "--quiet")
    except subprocess.CalledProcessError as error:
        if (arguments[0], error.returncode) != ("lint", 1):
            raise
        return error.output


def assistants_texts(folder):
    """By a loader of its own."""
    for path in sorted(folder.rglob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            message = json.loads(line).get("message", {})
            if is_reply(message):
                texts = [part["text"] for part in message["content"] if part["type"] == "text"]
                if "".join(texts).strip():
                    yield "\n".join(texts)


def race(meter, name, archive, work, rivals, few, result_of):
    """`result_of` a backend and a folder must be the same for the fallback."""
    folder, size = few
    start = time.perf_counter()
    fallback = result_of(FALLBACK, folder)
    speeds = {"python": size / (time.perf_counter() - start) / 1e6}
    assert fallback == result_of(None, folder)
    seconds = meter.race("native", work, rivals, rounds=5)
    speeds |= {who: archive.size / taken / 1e6 for who, taken in seconds.items()}
    meter.show("Commands on a folder, two threads, MB/s", name, speeds)


def test_lint(backend, archive, one_copy, few, meter, peers):
    policy = richscan.Policy(unchecked_files=True, max_items=None)
    findings = sum(len(richscan.lint(text, policy)) for text in assistants_texts(one_copy))

    def lint(chosen, folder):
        return command(chosen or backend, "lint", folder)

    def work():
        assert lint(backend, archive.path).count(b"\n") == findings * archive.copies

    race(meter, "lint", archive, work, peers.ripgrep(archive, 2), few, lint)
    meter.at_least("richscan lint, folder", "native", ["ripgrep"], must=0.4, goal=1)


def test_replies(backend, distinct_replies, one_copy, few, meter, peers):  # noqa: F811
    def replies(chosen, folder, *options):
        return command(chosen or backend, "replies", folder, "--format=jsonl", *options)

    rows = replies(backend, one_copy, "--no-unique").splitlines()
    policy = richscan.Policy(unchecked_files=True, max_items=None)
    parsed = [richscan.parse(text, policy).text for text in assistants_texts(one_copy)]
    assert [json.loads(row)["text"] for row in rows] == parsed
    archive = distinct_replies

    def work():
        assert replies(backend, archive.path).count(b"\n") == archive.records

    race(meter, "replies", archive, work, peers.ripgrep(archive, 2), few, replies)
    meter.at_least("richscan replies, folder", "native", ["ripgrep"], must=0.25, goal=1)


def test_normalize(backend, archive, one_copy, few, meter, output):  # noqa: F811
    def copies(chosen, folder):
        command(chosen or backend, "normalize", folder, "--output", output)
        made = [path.read_bytes() for path in sorted(output.rglob("*.jsonl"))]
        shutil.rmtree(output)
        return made

    def directives(folder):
        records = richscan.scan_archive(folder)
        return {(r.message_id, r.kind, r.status) for r in records if r.status != "duplicate"}

    def work():
        command(backend, "normalize", archive.path, "--output", output)

    work()
    assert directives(output / "agents" / "agent0") == directives(one_copy)
    assert any(record.origin == "stored" for record in richscan.scan_archive(output))
    shutil.rmtree(output)

    race(meter, "normalize", archive, work, {"cp -r": copying(archive, output)}, few, copies)
    meter.at_least("richscan normalize, folder", "native", ["cp -r"], must=0.15, goal=0.5)
