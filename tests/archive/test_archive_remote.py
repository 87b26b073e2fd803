"""URLs, against servers on loopback: rclone for S3, and the standard library's for HTTP."""

import gzip
import json
import os
import shutil
import socket
import subprocess
import time
import zipfile
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from archive_samples import OPENCLAW, jsonl, openclaw_database, said, scan, write

import richscan
from richscan._archive.inputs.discover import Inputs
from richscan._archive.inputs.open import contents
from richscan._cli import main

fsspec = pytest.importorskip("fsspec")

GOOD = jsonl([said("[[reply_to:1]]")])
# More than one piece, and more than one block of a remote file.
LARGE = jsonl(said(f"[[reply_to:{n}]] {'x' * 50_000}") for n in range(200))


def places(records):
    return [(record.line, record.byte_start, record.value) for record in records]


@pytest.fixture(scope="module")
def s3_server(tmp_path_factory):
    """The folder whose subfolders are the buckets."""
    pytest.importorskip("s3fs")
    rclone = os.environ.get("RCLONE") or shutil.which("rclone")
    usage = rclone and subprocess.run([rclone, "serve", "s3", "--help"], capture_output=True).stdout
    if b"--auth-key" not in (usage or b""):
        pytest.skip("needs rclone 1.65 or later, on the path or in RCLONE")
    root = tmp_path_factory.mktemp("s3")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--addr 127.0.0.1:{port} --auth-key dummy,dummy --dir-cache-time 0 -q".split()
    command = [rclone, "serve", "s3", root, "--config", os.devnull, *options]
    with subprocess.Popen(command) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        settings = {"endpoint_url": f"http://127.0.0.1:{port}", "key": "dummy", "secret": "dummy"}
        patch.setitem(fsspec.config.conf, "s3", settings)
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield root
        finally:
            server.kill()


@pytest.fixture
def bucket(s3_server):
    """A new bucket's folder and its URL."""
    folder = s3_server / f"bucket-{len(os.listdir(s3_server))}"
    folder.mkdir()
    return folder, f"s3://{folder.name}"


class Handler(SimpleHTTPRequestHandler):
    """Files, `/status/N` for that status, and ranges only if the query asks for them."""

    def send_head(self):
        if self.path.startswith("/status/"):
            return self.send_error(int(self.path[8:11]))
        if not (self.path.endswith("?ranges") and self.headers["Range"]):
            return super().send_head()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        self.send_response(206)
        self.end_headers()
        self.wfile.write(LARGE[first : last + 1])
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    """The URL of `tmp_path`."""
    pytest.importorskip("aiohttp")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.handle_error = lambda *_: None  # A client may hang up once it has enough.
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_bucket_is_walked_like_a_folder(bucket):
    folder, url = bucket
    for name in ("openclaw.json", "logs/commands.jsonl", "sessions/a[1].jsonl"):
        write(folder / "chats" / name, GOOD)
    records, problems = scan(f"{url}/chats")
    assert ([r.file for r in records], problems) == ([f"{url}/chats/sessions/a[1].jsonl"], [])
    assert scan(records[0].file) == (records, [])


def test_a_second_scan_sees_a_new_object(bucket):
    folder, url = bucket
    write(folder / "a.jsonl", GOOD)
    scan(f"{url}/*.jsonl")
    write(folder / "b.jsonl", GOOD)
    assert len(scan(f"{url}/*.jsonl")[0]) == 2


def test_a_large_object_is_read_in_pieces(bucket):
    folder, url = bucket
    local = write(folder / "a.jsonl", LARGE)
    records, problems = scan(f"{url}/a.jsonl", jobs=2)
    assert (places(records), problems) == (places(scan(local)[0]), [])


def test_an_object_that_was_replaced_since_it_was_listed_is_marked(bucket):
    folder, url = bucket
    write(folder / "a.jsonl", GOOD)
    [file] = Inputs(url).files
    assert [content.replaced for content in contents(file)] == [False]
    write(folder / "a.jsonl", GOOD * 2)
    assert [content.replaced for content in contents(file)] == [True]


def test_a_zip_file_in_a_bucket(bucket):
    folder, url = bucket
    with zipfile.ZipFile(folder / "b.zip", "w") as pack:
        pack.writestr("a.jsonl", GOOD)
    records, problems = scan([f"{url}/b.zip", f"zip://a.jsonl::{url}/b.zip"])
    assert (len(records), problems) == (2, [])


def test_a_missing_object(bucket):
    assert scan(f"{bucket[1]}/none.jsonl") == ([], [(None, "not_found")])


def test_a_database_in_a_bucket_keeps_the_rows_in_its_log(bucket):
    folder, url = bucket
    with closing(openclaw_database(folder / "openclaw-agent.sqlite", OPENCLAW)):
        records, problems = scan(url)
    assert (len(records), problems) == (7, [])


def test_output_to_a_bucket(bucket, tmp_path, monkeypatch):
    folder, url = bucket
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.jsonl", GOOD)
    assert main(["scan", "a.jsonl", "-o", f"{url}/r.jsonl.gz"]) == 0
    assert main(["scan", "typo.jsonl", "-o", f"{url}/r.jsonl.gz"]) == 2
    assert json.loads(gzip.decompress((folder / "r.jsonl.gz").read_bytes()))["value"] == "1"
    assert os.listdir() == ["a.jsonl"]


def test_copies_in_a_bucket(bucket):
    folder, url = bucket
    write(folder / "in/x/a.jsonl", GOOD)
    assert main(["normalize", f"{url}/in", "-o", f"{url}/out"]) == 0
    assert [record.origin for record in scan(folder / "out/x/a.jsonl")[0]] == ["stored"]


def test_no_output_takes_an_objects_place(bucket, capsys):
    folder, url = bucket
    write(folder / "a.jsonl", GOOD)
    assert main(["scan", url, "-o", f"{url}/a.jsonl"]) == 2
    assert "is an input" in capsys.readouterr().err


@pytest.mark.parametrize("url", ["zip://a.jsonl::{}", "zip://*.jsonl::{}", "zip://::file://{}"])
def test_a_chain_of_file_systems(url, tmp_path):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as pack:
        pack.writestr("a.jsonl", LARGE)
    records, problems = scan(url.format(tmp_path / "b.zip"))
    assert (len(records), problems) == (200, [])


def test_a_live_database_named_by_a_file_url(tmp_path):
    with closing(openclaw_database(tmp_path / "a.sqlite", OPENCLAW)):
        assert len(scan((tmp_path / "a.sqlite").as_uri())[0]) == 7


@pytest.mark.parametrize(
    ("status", "reason", "cause"),
    [(403, "unreadable", "403 Forbidden"), (500, "unreadable", "500"), (404, "not_found", "such")],
)
def test_a_servers_refusal_is_named(site, status, reason, cause):
    problems = []
    list(richscan.scan_archive(f"{site}/status/{status}.jsonl", on_problem=problems.append))
    assert [(problem.reason, cause in problem.message) for problem in problems] == [(reason, True)]


@pytest.mark.parametrize("query", ["", "?ranges", "?ids[]=1&sign=*"])
def test_a_large_file_on_the_web(site, query, tmp_path):
    local = write(tmp_path / "a.jsonl", LARGE)
    records, problems = scan(f"{site}/a.jsonl{query}", jobs=2)
    assert (places(records), problems) == (places(scan(local)[0]), [])


def test_a_query_does_not_hide_a_files_ending(site, tmp_path):
    write(tmp_path / "a.jsonl", b"{oops\n" + GOOD)
    assert scan(f"{site}/a.jsonl?sign=1")[1] == [(1, "invalid_json")]


@pytest.mark.parametrize("folder", ["x", "x/"])
def test_a_folder_on_the_web_is_never_a_quiet_zero(site, folder, tmp_path):
    write(tmp_path / "x/a.jsonl", GOOD)
    assert scan(f"{site}/{folder}") == ([], [(None, "unsupported")])


def test_a_glob_on_the_web(site, tmp_path):
    write(tmp_path / "x/a.jsonl", GOOD)
    records, problems = scan(f"{site}/x/*.jsonl")
    assert ([record.file for record in records], problems) == ([f"{site}/x/a.jsonl"], [])
