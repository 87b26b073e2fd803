"""Where results go, and what is said of files that are left out."""

import csv
import gzip
import json
import lzma
import os
import signal
import stat
import subprocess
import tarfile

import pytest
from pages import Page

TAG = "[[reply_to:1]]"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("permissions", [0o600, 0o640, 0o644, 0o400], ids=oct)
def test_a_copy_is_as_open_as_its_source(cli, transcript, tmp_path, permissions, earlier):
    transcript("a.jsonl", TAG).chmod(permissions)
    if earlier:
        transcript("out/a.jsonl", "old").chmod(0o666)
    cli("normalize", "a.jsonl", "-o", "out", "--force")
    assert mode(tmp_path / "out/a.jsonl") == permissions


def test_a_closed_folder_is_copied_as_one(cli, transcript, tmp_path):
    transcript("in/private/a.jsonl", TAG).parent.chmod(0o700)
    cli("normalize", "in", "-o", "out")
    assert (mode(tmp_path / "out"), mode(tmp_path / "out/private")) == (0o755, 0o700)


def test_a_copy_of_standard_input_is_private(spawn, transcript, tmp_path):
    spawn("normalize", "-", "-o", "out").communicate(transcript("a.jsonl", TAG).read_bytes())
    assert mode(tmp_path / "out/stdin.jsonl") == 0o600


def test_a_copy_keeps_its_compression(cli, transcript, tmp_path):
    (tmp_path / "a.jsonl.xz").write_bytes(lzma.compress(transcript("a", TAG).read_bytes()))
    cli("normalize", "a.jsonl.xz", "-o", "out")
    assert b"replyToId" in lzma.decompress((tmp_path / "out/a.jsonl.xz").read_bytes())


@pytest.mark.parametrize("command", ["scan", "stats"])
@pytest.mark.parametrize("path", ["typo.jsonl", "empty"])
def test_no_input_leaves_the_earlier_result(cli, transcript, tmp_path, command, path):
    (tmp_path / "empty").mkdir()
    cli(command, transcript("a.jsonl", TAG), "-o", "result")
    earlier = (tmp_path / "result").read_text()
    status, _, errors = cli(command, path, "-o", "result")
    assert (status, "result is left as it was" in errors) == (2, True)
    assert (tmp_path / "result").read_text() == earlier != ""
    assert sorted(os.listdir(tmp_path)) == ["a.jsonl", "empty", "result"]


def test_a_true_zero_replaces_the_earlier_result(cli, transcript, tmp_path):
    cli("scan", transcript("a.jsonl", TAG), "-o", "result")
    cli("scan", transcript("a.jsonl", "no directive"), "-o", "result")
    assert (tmp_path / "result").read_text() == ""


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"scan -o r.{ending}" for ending in ("jsonl", "csv", "csv.gz", "parquet")),
        *(f"stats -o r.{ending}" for ending in ("json", "html", "txt")),
        "scan --rejected -o r.jsonl.zst",
        "scan -f table -o r",
        "attachments -f table -o r",
        "stats --by day,kind -o r",
    ],
)
def test_only_an_own_result_is_replaced(cli, transcript, tmp_path, arguments):
    if "parquet" in arguments:
        pytest.importorskip("pyarrow")
    command = [*arguments.split(), transcript("a.jsonl", "MEDIA:/a.png")]
    theirs = transcript(arguments.split()[-1], "Their work.")
    status, _, errors = cli(*command)
    assert (status, "--force" in errors, "Their work." in theirs.read_text()) == (2, True, True)
    assert (cli(*command, "--force")[0], cli(*command)[0]) == (0, 0)
    assert b"Their work." not in theirs.read_bytes()


@pytest.mark.parametrize("command", [["normalize"], ["rewrite", "--redact"]])
def test_only_an_own_copy_is_replaced(cli, transcript, tmp_path, command):
    transcript("in/a.jsonl", "MEDIA:/a.png")
    theirs = transcript("in/sub/a.jsonl", "Their work.")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a.jsonl").symlink_to(theirs)
    run = [*command, "in", "--exclude", "sub", "-o"]
    assert [cli(*run, folder)[0] for folder in ("in/sub", "links", "out", "out")] == [2, 2, 0, 0]
    assert cli(*run, "links", "--force")[0] == 0
    assert "Their work." in theirs.read_text()
    with (tmp_path / "out/a.jsonl").open("a") as copy:
        copy.write(theirs.read_text())
    assert "not a copy as richscan left it" in cli(*run, "out")[2]


@pytest.mark.parametrize(
    "command", ["scan . -o r.jsonl", "normalize . -o out", "rewrite in --redact -o ./in/a/b/"]
)
def test_an_output_among_the_inputs_is_none_of_them(cli, transcript, tmp_path, command):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*.jsonl")}

    transcript("in/a/a.jsonl", "MEDIA:/a.png")
    assert cli(*command.split())[0] == 0
    first = files()
    status, _, errors = cli(*command.split(), "--verbose")
    assert (status, "in 1 file" in errors, ": the output" in errors) == (0, True, True)
    assert files() == first


def test_a_folder_of_copies_is_not_its_own_output(cli, transcript):
    cli("normalize", transcript("a.jsonl", "MEDIA:/a.png"), "-o", "out")
    assert "is an input" in cli("normalize", "out", "-o", "out")[2]


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize(
    ("file", "folder", "result"),
    [(0o600, 0o755, 0o600), (0o644, 0o700, 0o600), (0o644, 0o750, 0o640), (0o644, 0o755, 0o644)],
)
def test_no_output_is_more_open_than_an_input(
    cli, transcript, tmp_path, file, folder, result, earlier
):
    (tmp_path / "out/b").mkdir(parents=True)
    transcript("in/a.jsonl", TAG)
    path = transcript("in/b/c.jsonl", TAG)
    for changed in [False, True] if earlier else [True]:
        if changed:
            path.chmod(file)
            path.parent.chmod(folder)
        cli("scan", "in", "-o", "found.csv")
        cli("normalize", "in", "-o", "out")
    assert (mode(tmp_path / "found.csv"), mode(tmp_path / "out/b/c.jsonl")) == (result, result)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_holds_no_formula_whatever_splits_it(cli, transcript, delimiter):
    path = transcript("a.jsonl", TAG, id='a;=1+1;b; @c;"-2\t=3,=4')
    rows = csv.reader(cli("scan", path, "-f", "csv")[1].splitlines(), delimiter=delimiter)
    cells = [cell.lstrip(' "') for row in rows for cell in row]
    assert "=1+1" in "".join(cells)
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize(
    ("name", "stream"),
    [("/dev/stdout", "stdout"), ("/dev/fd/1", "stdout"), ("/dev/stderr", "stderr")],
)
def test_a_standard_stream_by_name_is_appended_to(spawn, transcript, tmp_path, name, stream):
    (tmp_path / "log").write_text("old\n")
    with (tmp_path / "log").open("ab") as log:
        spawn("scan", transcript("a.jsonl", TAG), "-q", "-o", name, **{stream: log}).communicate()
    old, new = (tmp_path / "log").read_text().splitlines()
    assert (old, json.loads(new)["value"]) == ("old", "1")


@pytest.mark.parametrize(
    ("name", "unpack", "start"),
    [("r.jsonl.gz", gzip.decompress, b'{"file"'), ("r.CSV.xz", lzma.decompress, b"file,")],
)
def test_a_name_asks_for_compression(cli, transcript, tmp_path, name, unpack, start):
    cli("scan", transcript("a.jsonl", TAG), "-o", name)
    assert unpack((tmp_path / name).read_bytes()).startswith(start)


@pytest.mark.parametrize(
    ("command", "name"), [("scan", "r.xlsx"), ("scan", "r.tar.gz"), ("stats", "r.parquet")]
)
def test_a_name_that_promises_another_format_is_refused(cli, transcript, tmp_path, command, name):
    status, _, errors = cli(command, transcript("a.jsonl", TAG), "-o", name)
    assert (status, "--format" in errors, (tmp_path / name).exists()) == (2, True, False)


def test_format_overrides_the_name(cli, transcript, tmp_path):
    cli("scan", transcript("a.jsonl", TAG), "-o", "r.xlsx", "--format", "csv")
    assert (tmp_path / "r.xlsx").read_text().startswith("file,line,")


def test_output_to_a_file_url(cli, transcript, tmp_path):
    pytest.importorskip("fsspec")
    cli("stats", transcript("a.jsonl", TAG), "-o", (tmp_path / "r.json").as_uri())
    assert json.loads((tmp_path / "r.json").read_text())["total"] == 1


def test_the_report_has_a_bar_for_each_count(cli, transcript, tmp_path):
    cli("stats", transcript("a.jsonl", *[TAG] * 4, "[[audio_as_voice]]"), "-o", "r.html")
    assert Page(tmp_path / "r.html").bars == ["width:100.0%", "width:25.0%"]


def test_transcript_text_stays_text_in_the_report(cli, transcript, tmp_path):
    odd = '</td><script src="x"></script>&amp;'
    path = transcript("a.jsonl", TAG, session_id=f"{odd}\ud83d")
    cli("stats", path, "--by", "session", "-o", "r.html")
    page = Page(tmp_path / "r.html")
    assert f"{odd}\\ud83d" in page.texts
    assert page.tags.isdisjoint({"script", "link", "img", "a"})


def test_the_report_owns_up_to_errors(cli, transcript, tmp_path):
    cli("stats", transcript("a.jsonl", TAG), "typo", "-o", "r.html")
    assert "What could not be read is not counted: 1 error." in Page(tmp_path / "r.html").texts


@pytest.mark.parametrize(
    ("closed", "arguments", "status", "said"),
    [
        (0, ["scan", "-", "-q"], 2, b"Standard input is closed"),
        (0, ["parse"], 2, b"Standard input is closed"),
        (1, ["scan", "a.jsonl"], 2, b"standard output is closed"),
        (1, ["scan", "a.jsonl", "-o", "/dev/stdout"], 2, b"standard output is closed"),
        (1, ["parse", "a.jsonl"], 2, b"standard output is closed"),
        (1, ["scan", "a.jsonl", "-o", "r.csv"], 0, b"1 directive"),
    ],
)
def test_a_closed_stream(spawn, transcript, closed, arguments, status, said):
    transcript("a.jsonl", TAG)
    process = spawn(*arguments, preexec_fn=lambda: os.close(closed))
    [line] = process.communicate()[1].splitlines()
    assert (process.returncode, said in line) == (status, True)


def test_problems_stay_out_of_the_data_if_standard_error_is_closed(spawn, transcript):
    process = spawn("scan", "typo", transcript("a.jsonl", TAG), preexec_fn=lambda: os.close(2))
    assert json.loads(process.communicate()[0])["value"] == "1"


def test_the_result_is_written_although_no_one_reads_the_problems(spawn, transcript, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    process = spawn("scan", "typo", transcript("a.jsonl", TAG), "-o", "r", stderr=writing)
    os.close(writing)
    process.communicate()
    assert (process.returncode, json.loads((tmp_path / "r").read_text())["value"]) == (2, "1")


@pytest.mark.parametrize(
    ("handler", "status", "left"), [(signal.SIG_DFL, 130, []), (signal.SIG_IGN, 0, ["r.csv"])]
)
def test_a_hangup_leaves_no_draft_unless_it_is_ignored(spawn, tmp_path, handler, status, left):
    options = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, handler)}
    process = spawn("scan", "-", "-o", "r.csv", stderr=subprocess.DEVNULL, **options)
    # More than a pipe holds, so the command is reading once this returns.
    process.stdin.write(b'{"role":"assistant","content":"[[reply_to:1]]"}\n' * 3000)
    process.send_signal(signal.SIGHUP)
    process.communicate()
    assert (process.returncode, os.listdir(tmp_path)) == (status, left)


def test_verbose_names_each_file_that_is_left_out(cli, transcript, tmp_path):
    for name in ("in/a.jsonl", "in/old.jsonl", "in/notes.md"):
        transcript(name, TAG)
    with tarfile.open(tmp_path / "b.tar", "w") as pack:
        pack.add("in", "x")
    assert cli("scan", "in", "b.tar", "--exclude", "old.*", "-qv")[2].splitlines() == [
        "left out: in/notes.md: not named like a transcript",
        "left out: in/old.jsonl: excluded",
        "left out: b.tar/x/notes.md: not named like a transcript",
        "left out: b.tar/x/old.jsonl: excluded",
    ]
