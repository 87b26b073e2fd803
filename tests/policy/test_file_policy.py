import errno
import gzip
import json
import os
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from old_file_defaults import OLD_FILE_DEFAULTS

from richscan import Attachment, Dialect, FilePolicy, Policy, parse
from richscan._model.extensions import KNOWN

OFFICE = "application/vnd.openxmlformats-officedocument"
REAL_FILES = {
    "i.png": "image/png", "i.jpg": "image/jpeg", "i.gif": "image/gif", "i.webp": "image/webp",
    "i.bmp": "image/bmp", "i.tiff": "image/tiff", "i.ico": "image/x-icon", "i.avif": "image/avif",
    "i.heic": "image/heic", "a.aac": "audio/aac", "a.m4a": "audio/mp4", "a.mp3": "audio/mpeg",
    "low.mp3": "audio/mpeg", "a.opus": "audio/ogg", "a.wav": "audio/wav", "a.flac": "audio/flac",
    "a.aiff": "audio/aiff", "a.caf": "audio/x-caf", "v.mp4": "video/mp4", "v.webm": "video/webm",
    "v.mpg": "video/mpeg", "v.flv": "video/x-flv", "i.pdf": "application/pdf",
    "d.xls": "application/vnd.ms-excel", "w.xlsx": f"{OFFICE}.spreadsheetml.sheet",
    "d.odt": "application/vnd.oasis.opendocument.text",
}  # fmt: skip
SHARED_CONTAINERS = {
    "frag.m4a": "audio/mp4", "a.wma": "audio/x-ms-wma", "v.mov": "video/quicktime",
    "v.mkv": "video/x-matroska", "v.ogv": "video/ogg",
}  # fmt: skip
TABLE = "BMI,café\r\n22,€5\r\n"
PAGE, DRAWING = b"<!DOCTYPE html><p>hi", b'<?xml version="1.0"?>\n<svg width="1"/>'
PROGRAM = b"\x7fELF\x02\x01\x01" + bytes(64)


def check(workspace, source, **options):
    return FilePolicy(workspace, **options).check(Attachment(str(source)))


def verdict(workspace, source, content=None, **options):
    """The MIME type or the reason, after writing `content` or a copy of the file that it names."""
    if content is not None:
        path = workspace / source
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((workspace / content).read_bytes() if type(content) is str else content)
    result = check(workspace, source, **options)
    return result.mime if isinstance(result, Attachment) else result.reason


@pytest.mark.parametrize(("name", "mime"), (REAL_FILES | SHARED_CONTAINERS).items())
def test_real_files(workspace, name, mime):
    assert verdict(workspace, name) == mime
    assert verdict(workspace, "disguised.txt", name) == "type_mismatch"
    assert verdict(workspace, f"fake-{name}", b"only words\n") == "type_mismatch"
    assert verdict(workspace, f"fake-{name}", PROGRAM) == "type_mismatch"
    if name in REAL_FILES:
        assert verdict(workspace, "nameless", name) == mime


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"])
def test_text_as_people_save_it(workspace, encoding):
    assert verdict(workspace, "t.CSV", TABLE.encode(encoding)) == "text/csv"
    assert verdict(workspace, "t.bmp", TABLE.encode(encoding)) == "type_mismatch"
    assert verdict(workspace, "t.txt", PAGE.decode().encode(encoding)) == "type_mismatch"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("empty.txt", b"", "text/plain"),
        ("empty.png", b"", "type_mismatch"),
        ("run.log", b"\x1b[31mfailed\x1b[0m\x08\n", "text/plain"),
        ("ids.csv", b"ID3,GIF89a\n", "text/csv"),
        ("readme.md", b"<!-- top -->\n<h1>Title</h1>", "text/markdown"),
        ("late.txt", b"a" * 5000 + PROGRAM, "type_mismatch"),
        ("words.gif", b"GIF89a is a format", "type_mismatch"),
        ("short.bmp", b"BM" + bytes(60), "type_mismatch"),
        ("jpeg.png", "i.jpg", "image/jpeg"),
        ("opus.mp3", "a.opus", "audio/ogg"),
        ("sound.webp", "a.wav", "type_mismatch"),
        ("photo.mp4", "i.heic", "type_mismatch"),
        ("sheet.docx", "w.xlsx", "type_mismatch"),
        ("sheet.doc", "d.xls", "type_mismatch"),
        ("rich.doc", b"{\\rtf1 hi}", "application/rtf"),
        ("cut.xlsx", b"PK\x03\x04\0\0", "type_mismatch"),
        ("drawing.png", DRAWING, "type_mismatch"),
        ("drawing.svg", DRAWING, "type_not_allowed"),
        ("drawing", DRAWING, "type_not_allowed"),
        ("page.html", PAGE, "type_not_allowed"),
        ("data.json", b"{}", "type_not_allowed"),
        ("meeting.ics", b"BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n", "text/calendar"),
        ("card.vcf", b"BEGIN:VCARD\r\nEND:VCARD\r\n", "text/vcard"),
        ("page.ics", PAGE, "type_mismatch"),
        ("drawing.vcf", DRAWING, "type_mismatch"),
        ("run.sh", b"ls", "type_not_allowed"),
        ("notes", b"words", "type_not_allowed"),
        ("program", PROGRAM, "type_not_allowed"),
        ("picture.bat", "i.gif", "type_not_allowed"),
        ("download.bin", "i.gif", "image/gif"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_name_and_content_must_agree(workspace, name, content, expected):
    assert verdict(workspace, name, content) == expected


def test_an_archive_is_no_office_file(workspace):
    with zipfile.ZipFile(workspace / "a.zip", "w") as archive:
        archive.writestr("word/document.xml", "")
    assert verdict(workspace, "a.zip") == "type_not_allowed"
    assert verdict(workspace, "a.zip", allowed_types=["application/zip"]) == "application/zip"
    assert verdict(workspace, "a.docx", "a.zip") == "type_mismatch"
    assert verdict(workspace, "a.epub", "a.zip") == "type_mismatch"
    with zipfile.ZipFile(workspace / "a.epub", "a") as archive:
        archive.writestr("mimetype", "application/epub+zip")
    assert verdict(workspace, "a.epub") == "application/epub+zip"
    with zipfile.ZipFile(workspace / "a.docx", "a") as archive:
        archive.writestr("[Content_Types].xml", "")
    assert verdict(workspace, "a.docx") == f"{OFFICE}.wordprocessingml.document"


def test_allowed_types(workspace):
    more = {"allowed_types": FilePolicy.DEFAULT_TYPES | {"image/svg+xml", "application/json"}}
    assert verdict(workspace, "a.svg", DRAWING, **more) == "image/svg+xml"
    assert verdict(workspace, "a.json", b"[1]", **more) == "application/json"
    assert verdict(workspace, "a.json", PROGRAM, **more) == "type_mismatch"
    assert verdict(workspace, "a.html", PAGE, allowed_types=["text/*"]) == "type_not_allowed"
    assert verdict(workspace, "j.png", "i.jpg", allowed_types=["image/png"]) == "type_not_allowed"
    unknown = "application/octet-stream"
    assert verdict(workspace, "part.stl", PROGRAM, allowed_types=[unknown]) == unknown


@pytest.mark.parametrize(
    ("allowed", "name", "content", "expected"),
    [
        (".JSON", "a.json", b"[1]", "application/json"),
        (".json", "a.json", PROGRAM, "type_mismatch"),
        (".jpg", "a.jpeg", "i.jpg", "image/jpeg"),
        (".png", "a.png", "i.jpg", "type_not_allowed"),
        (".svg", "a.svg", DRAWING, "image/svg+xml"),
        (".tar.gz", "a.tar.gz", gzip.compress(b"a"), "application/gzip"),
        (".go", "a.go", b"package a", "text/x-source"),
        (".go", "a.go", PROGRAM, "type_mismatch"),
        (".go", "a.ps1", b"ls", "type_not_allowed"),
        (".stl", "a.STL", PROGRAM, "application/octet-stream"),
        (".stl", "a.exe", PROGRAM, "type_not_allowed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_extension_allows_its_own_kind_only(workspace, allowed, name, content, expected):
    assert verdict(workspace, name, content, allowed_types=[allowed]) == expected


@pytest.mark.parametrize(
    ("name", "kind", "mebibytes"),
    [("i.png", "image", 6), ("a.mp3", "audio", 16), ("v.mp4", "video", 16)],
)
def test_large_media_is_sent_as_a_document(workspace, name, kind, mebibytes):
    size, option = mebibytes << 20, f"max_{kind}_bytes"
    os.truncate(workspace / name, size)
    assert check(workspace, name, max_document_bytes=1).media_type == kind
    os.truncate(workspace / name, size + 1)
    (item,) = parse(f"[[audio_as_voice]]\nMEDIA:{name}", Policy(files=FilePolicy(workspace))).media
    assert (item.media_type, item.mime, item.voice) == ("document", REAL_FILES[name], False)
    assert check(workspace, name, **{option: size + 1}).media_type == kind
    assert verdict(workspace, name, **{option: size}) == "too_large"
    assert verdict(workspace, name, max_document_bytes=size) == "too_large"


def test_no_file_is_over_a_hundred_mebibytes(workspace):
    os.truncate(workspace / "i.pdf", 100 << 20)
    assert check(workspace, "i.pdf").size == 100 << 20
    for name in ("i.pdf", "v.mp4"):
        os.truncate(workspace / name, (100 << 20) + 1)
        assert verdict(workspace, name) == "too_large"


def test_a_sandbox_url_is_its_path(workspace):
    assert verdict(workspace, "a b.png", "i.png") == "image/png"
    assert check(workspace, f"sandbox:{workspace}/a%20b.png").path == workspace / "a b.png"
    mounted = check(workspace, "Sandbox:///mnt/data/i.png", mounts={"/mnt/data": workspace})
    assert mounted.path == workspace / "i.png"
    assert verdict(workspace, "sandbox:/srv/a.png") == "outside_roots"
    assert verdict(workspace, f"sandbox:{workspace}/%2e%2e/i.png") == "traversal"


def test_a_repr_shows_only_what_differs_from_the_default():
    assert repr(Policy()) == "Policy()"
    policy = Policy(dialect="hermes", max_items=None, files=FilePolicy("/", max_files=3))
    assert repr(policy) == (
        "Policy(files=FilePolicy('/', max_files=3), dialect='hermes', max_items=None)"
    )
    assert "tags=frozenset({'mine'})" in repr(Policy(dialect=Dialect(tags=["mine"])))


def test_a_cap_holds_for_a_file_without_an_extension(workspace):
    assert verdict(workspace, "nameless", "i.png", max_image_bytes=10) == "too_large"


@pytest.mark.parametrize(
    "name",
    [
        ".env", ".git/a.txt", "id_rsa", "id_ed25519.txt", "site.pem", "site.key.txt", "prod.env",
        "credentials.csv", "admin_accessKeys.csv", "Passwords (1).xlsx", "github-token.txt",
        "client_secret_12.json", "secrets/a.txt", "secrets.yaml.txt", "openclaw.json",
        "deploy_key.txt", "secrets_prod.txt", "sshKey-old.txt", "key.txt", "token_github.txt",
        "OpenAI key.txt", "passwords for work.xlsx", "password.staging.txt", "design-api-token.md",
    ],
)  # fmt: skip
def test_sensitive_names(workspace, name):
    assert verdict(workspace, name, b"words") == "sensitive_file"
    (workspace / "link.txt").symlink_to(name)
    assert verdict(workspace, "link.txt") == "sensitive_file"


@pytest.mark.parametrize(
    "name",
    [
        "token_usage.txt", "secretary.txt", "keynote.txt", "monkey.txt", "design-tokens.md",
        "colorTokens.csv", "answer_key.txt", "key_findings.md", "public_key.txt",
        "Secrets of the Deep.txt", "secret_santa.csv", "password-policy.md",
    ],
)  # fmt: skip
def test_harmless_names(workspace, name):
    assert verdict(workspace, name, b"words").startswith("text/")


def armoured(kind, body="A" * 64):
    return f"-----BEGIN {kind}-----\n{body}\n-----END {kind}-----\n"


KEYS = {
    "pkcs8": armoured("PRIVATE KEY"),
    "short": "\n" + armoured("OPENSSH PRIVATE KEY", "abc"),
    "pgp": "Mine:\n" + armoured("PGP PRIVATE KEY BLOCK", "Version: 2\n\nabc"),
    "encrypted": "Mine:\n" + armoured("RSA PRIVATE KEY", "Proc-Type: 4,ENCRYPTED"),
    "after a certificate": armoured("CERTIFICATE") + armoured("EC PRIVATE KEY"),
    "in json": json.dumps({"key": armoured("PRIVATE KEY")}),
    "between two reads": "x" * ((1 << 20) - 20) + armoured("PRIVATE KEY"),
    "putty": "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n",
    "age": "# created today\nAGE-SECRET-KEY-1" + "Q" * 58,
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", KEYS)
def test_a_private_key_under_an_ordinary_name(workspace, kind, encoding):
    content = KEYS[kind].replace("\n", "\r\n").encode(encoding)
    assert verdict(workspace, "notes.txt", content) == "sensitive_file"


BODY = "MC4CAQAw+/" * 6 + "abcd"
LISTED_KEYS = {
    "pkcs8": armoured("PRIVATE KEY", BODY),
    "pgp": armoured("PGP PRIVATE KEY BLOCK", f"\n{BODY}"),
    **{kind: KEYS[kind] for kind in ("encrypted", "putty", "age")},
}
LISTINGS = {
    "cat -n": "{number:6}\t{line}\n",
    "cat -A": "{line}^M$\n",
    "diff": "-{line}\n",
    "diff, added": "+{line}\n",
    "old diff": "< {line}\n",
    "side by side": "{line}   |   {line}\n",
    "grep -rn": "deploy/" + "a-long-folder/" * 12 + "notes.txt:{number}:{line}\n",
    "git blame": "^1a2b3c4 (root 2026-01-02 03:04:05 +0000 {number}) {line}\n",
    "a log": "2026-01-02T03:04:{number:02}Z app[7] INFO {line}\n",
    "a comment": "// {line}\n",
    "source code": '    "{line}\\n" +\n',
    "a table": "| {number} | {line} |\n",
    "cat -n in JSON": "{number:6}\\t{line}\\n",
}


@pytest.mark.parametrize("listing", LISTINGS)
def test_a_private_key_whose_lines_have_a_prefix(workspace, listing):
    for kind, key in LISTED_KEYS.items():
        lines = enumerate(["Found:", *key.splitlines()], 1)
        text = "".join(LISTINGS[listing].format(number=n, line=line) for n, line in lines)
        assert verdict(workspace, "notes.txt", text.encode()) == "sensitive_file", kind


def test_a_private_key_that_grep_has_coloured(workspace):
    text = "1:" + LISTED_KEYS["pkcs8"].replace("PRIVATE", "\x1b[01;31m\x1b[KPRIVATE\x1b[m\x1b[K")
    assert verdict(workspace, "notes.txt", text.encode()) == "sensitive_file"


@pytest.mark.parametrize(
    "text",
    [
        armoured("PUBLIC KEY"),
        armoured("CERTIFICATE"),
        "It reads:\n" + armoured("PRIVATE KEY", "…"),
        "It reads:\n" + armoured("PRIVATE KEY", "…") + armoured("CERTIFICATE", BODY),
        f"It opens with -----BEGIN PRIVATE KEY-----.\nIts SHA-256 is {'0a' * 32}.",
    ],
)
def test_what_is_no_private_key(workspace, text):
    assert verdict(workspace, "notes.txt", text.encode()) == "text/plain"


def test_mounts_lead_to_the_hosts_folders(workspace, tmp_path):
    outer, inner = tmp_path.resolve() / "outer", tmp_path.resolve() / "inner"
    for folder in (outer, inner):
        assert verdict(workspace, folder / "a.png", "i.png") == "outside_roots"
    options = {"mounts": {"/box/": outer, "/box/in": inner}, "home": "/box"}
    for source in ("/box/a.png", "file:///box/a.png", "/box//./a.png", "~/a.png", outer / "a.png"):
        assert check(workspace, source, **options).path == outer / "a.png"
    assert check(workspace, "/box/in/a.png", **options).path == inner / "a.png"
    assert check(workspace, "i.png", **options).path == workspace / "i.png"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("/box/../a.png", "traversal"),
        ("/box/out.png", "outside_roots"),
        ("/boxes/a.png", "outside_roots"),
        ("/box/.hidden.png", "sensitive_file"),
        ("/box/no.png", "not_found"),
        ("/box", "not_a_file"),
    ],
)
def test_a_mount_is_under_the_same_checks(workspace, tmp_path, source, reason):
    verdict(workspace, tmp_path / "a.png", "i.png")
    verdict(workspace, tmp_path / "box" / ".hidden.png", "i.png")
    (tmp_path / "box" / "out.png").symlink_to(tmp_path / "a.png")
    assert verdict(workspace, source, mounts={"/box": tmp_path / "box"}) == reason


def test_roots(workspace):
    sibling = workspace.with_name("workspace-old")
    assert verdict(workspace, sibling / "a.png", "i.png") == "outside_roots"
    (workspace / "out.png").symlink_to(sibling / "a.png")
    (workspace / "out").symlink_to(sibling)
    for source in ("out.png", "out/a.png", "out/missing.png", sibling / "no.png", "C:/a.png"):
        assert verdict(workspace, source) == "outside_roots"
    assert check(workspace, "out.png", roots=[workspace / "out"]).path == sibling / "a.png"
    assert verdict(workspace, ".cache/a.png", "i.png") == "sensitive_file"
    assert verdict(workspace, ".cache/a.png", roots=[workspace / ".cache"]) == "image/png"


def test_home_and_the_current_directory(workspace, monkeypatch):
    home = workspace.parents[1]
    monkeypatch.setenv("HOME", str(home))
    assert check("~/.openclaw/workspace", "~/.openclaw/workspace/i.png").path == workspace / "i.png"
    assert verdict(workspace, home / "mine.png", "i.png") == "outside_roots"
    assert verdict(workspace, "~/mine.png") == "outside_roots"
    assert verdict(workspace, "~/i.png", home=workspace) == "image/png"
    monkeypatch.chdir(home)
    assert verdict(workspace, "mine.png") == "not_found"


def test_what_is_no_file(workspace):
    os.mkfifo(workspace / "pipe.png")
    (workspace / "folder.png").mkdir()
    (workspace / "loop.png").symlink_to("loop.png")
    for source in ("pipe.png", "folder.png", "loop.png", "./"):
        assert verdict(workspace, source) == "not_a_file"
    for source in ("missing.png", "i.png/a.png", "a" * 300 + ".png"):
        assert verdict(workspace, source) == "not_found"


def test_unreadable(workspace, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:  # File modes do not stop root.
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "supports_dir_fd", {refuse})
        assert verdict(workspace, "i.png") == "unreadable"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("../workspace/i.png", "traversal"),
        ("file:///%2e%2e/i.png", "traversal"),
        ("i\0.png", "unsupported_path"),
        ("\ud800.png", "unsupported_path"),
        ("", "unsupported_path"),
        ("/srv/private/a.png", "outside_roots"),
    ],
    ids=ascii,
)
def test_a_hand_built_attachment_is_not_believed(workspace, source, reason):
    forged = Attachment(source, True, "image", "image/png", False, True, workspace / "i.png", 80)
    assert FilePolicy(workspace).check(forged).reason == reason


def test_checked_attachment(workspace):
    files = FilePolicy(workspace)
    (workspace / "sound").write_bytes((workspace / "a.opus").read_bytes())
    text = "[[audio_as_voice]]\nMEDIA:./sound\nMEDIA:i.png\nMEDIA:https://example.com/a.png"
    sound, image, remote = media = parse(text, Policy(files=files)).media
    assert tuple(map(files.check, parse(text, Policy(unchecked_files=True)).media)) == media
    assert (sound.media_type, sound.voice, image.voice) == ("audio", True, False)
    assert (image.checked, image.path, image.size) == (True, workspace / "i.png", 80)
    assert not files.check(Attachment("i.png", voice=True)).voice
    assert files.check(remote) is remote
    with pickle.loads(pickle.dumps(image)).open() as file:
        assert file.read() == image.path.read_bytes()


def test_only_a_checked_file_opens():
    text = "MEDIA:./a.png https://example.com/a.png"
    unchecked, remote = parse(text, Policy(unchecked_files=True)).media
    for item in (unchecked, Attachment("a.png", checked=True, path=Path(__file__))):
        with pytest.raises(ValueError, match="FilePolicy"):
            item.open()
    with pytest.raises(ValueError, match="remote"):
        remote.open()


@pytest.mark.parametrize("swap", ["link", "folder", "fifo", "new file", "rewrite"])
def test_a_swap_after_the_check_fails(workspace, tmp_path, swap):
    path, other = workspace / "sub" / "a.txt", tmp_path / "a.txt"
    assert verdict(workspace, path, b"public") == "text/plain"
    other.write_bytes(b"secret")
    checked, before = check(workspace, path), path.stat()
    if swap != "rewrite":
        path.unlink()
    if swap == "link":
        path.symlink_to(other)
    elif swap == "folder":
        path.parent.rmdir()
        path.parent.symlink_to(tmp_path)
    elif swap == "fifo":
        os.mkfifo(path)
    else:
        path.write_bytes(b"secret")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(OSError, match=r"regular file|Not a directory|changed or replaced"):
        checked.open()


def test_no_descriptor_stays_open(workspace):
    before = len(os.listdir("/dev/fd"))
    results = [check(workspace, name) for name in ("i.png", "w.xlsx", "no/a.png", "./")]
    results[0].open().close()
    assert len(os.listdir("/dev/fd")) <= before


def test_the_policy_is_a_value(workspace):
    files = FilePolicy(workspace, roots=[workspace.parent], mounts={"/box": workspace})
    assert {pickle.loads(pickle.dumps(files))} == {files}
    with pytest.raises(AttributeError):
        files.roots = ()
    items = list(map(Attachment, REAL_FILES))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(files.check, items)) == list(map(files.check, items))


def test_a_released_pickle_of_a_policy_still_checks_files(workspace):
    stored = Path(__file__).parents[1] / "released" / "file_policy.pickle"
    policy = pickle.loads(stored.read_bytes())  # Its workspace is the root folder.
    assert policy.files == FilePolicy("/", home="/", **OLD_FILE_DEFAULTS)
    assert parse(f"MEDIA:{workspace}/no.png", policy).rejected[0].reason == "not_found"


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"workspace": "missing"}, FileNotFoundError, "workspace 'missing' does not exist"),
        ({"workspace": "i.png"}, NotADirectoryError, "not a folder"),
        ({"workspace": ""}, ValueError, "empty"),
        ({"workspace": None}, TypeError, "workspace"),
        ({"roots": "/srv"}, TypeError, "list of folders"),
        ({"roots": ["missing"]}, FileNotFoundError, "root 'missing'"),
        ({"max_image_bytes": -1}, ValueError, "max_image_bytes"),
        ({"max_audio_bytes": "1"}, TypeError, "max_audio_bytes"),
        ({"max_files": None}, TypeError, "max_files"),
        ({"mounts": ["/box"]}, TypeError, "mounts must map"),
        ({"mounts": {"box": "."}}, ValueError, "must start with '/'"),
        ({"mounts": {"/box": ".", "/box/": "."}}, ValueError, "twice"),
        ({"mounts": {"/box": "missing"}}, FileNotFoundError, "mounted folder 'missing'"),
        ({"allowed_types": ["*.json"]}, ValueError, "extension such as '.json'"),
        ({"allowed_types": ["image/jpg"]}, ValueError, "neither a MIME type"),
    ],
)
def test_bad_options(workspace, monkeypatch, options, error, cause):
    monkeypatch.chdir(workspace)
    with pytest.raises(error, match=cause):
        FilePolicy(**{"workspace": workspace} | options)


def test_the_manual_lists_the_default_types(workspace):
    page = (Path(__file__).parents[2] / "docs" / "security.md").read_text(encoding="utf-8")
    table = page.partition("| Allowed by default")[2].partition("\n\n")[0]
    allowed = {
        extension
        for extension in KNOWN
        if verdict(workspace, f"empty.{extension}", b"") != "type_not_allowed"
    }
    assert set(re.findall(r"`\.(\w+)`", table)) == allowed
