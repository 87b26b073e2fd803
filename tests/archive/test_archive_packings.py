"""Compression, tar and zip, and how a content's format is told."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import tarfile
import threading
import zipfile
from contextlib import closing

import pytest
from archive_samples import OPENCLAW, jsonl, openclaw_database, said, scan, write

from richscan._archive.inputs.compression import zstd
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import contents

GOOD = jsonl([said("[[reply_to:1]]")])
HOME = {
    "home/logs/commands.jsonl": GOOD,
    "home/openclaw.json": GOOD,
    "home/credentials/session.jsonl": GOOD,
    "home/sessions/1.jsonl": GOOD,
    "home/sessions/2.jsonl.gz": gzip.compress(GOOD),
    "home/workspace/notes.md": b"MEDIA:./a.png",
}


def tar(members, mode="w"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as pack:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            pack.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as pack:
        for name, data in members.items():
            pack.writestr(name, data)
    return packed.getvalue()


def long_window(data):
    packer = zstd().ZstdCompressor(options={zstd().CompressionParameter.window_log: 30})
    return packer.compress(data) + packer.flush()


COMPRESSIONS = {
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "long zstd": long_window,
    "skippable frame": lambda data: b"\x5e\x2a\x4d\x18\2\0\0\0ab" + zstd().compress(data),
    "joined": lambda data: lzma.compress(data[:9]) + lzma.compress(data[9:]),
    "padded xz": lambda data: b"".join(lzma.compress(p) + bytes(8) for p in (data[:9], data[9:])),
    "padded gzip": lambda data: gzip.compress(data[:9]) + bytes(70_000) + gzip.compress(data[9:]),
    "twice": lambda data: gzip.compress(bz2.compress(data)),
}
PACKS = {
    "tar": tar,
    "tar.gz": lambda members: tar(members, "w:gz"),
    "tar.xz": lambda members: tar(members, "w:xz"),
    "zip": zipped,
    "bz2.zip": lambda members: zipped(members, zipfile.ZIP_BZIP2),
    "lzma.zip": lambda members: zipped(members, zipfile.ZIP_LZMA),
    "zip.gz": lambda members: gzip.compress(zipped(members)),
}


def places(records):
    return [(record.line, record.byte_start, record.value) for record in records]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_compression_changes_no_record(compression, tmp_path):
    data = jsonl(OPENCLAW)
    records, problems = scan(write(tmp_path / "a", COMPRESSIONS[compression](data)))
    assert (places(records), problems) == (places(scan(write(tmp_path / "b", data))[0]), [])


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, zstd().compress])
@pytest.mark.parametrize("at", [0, 11], ids=["magic", "inside"])
def test_a_damaged_second_stream_says_so(compress, at):
    second = bytearray(compress(GOOD))
    second[at : at + 4] = b"\xff" * 4
    second[-2] ^= 0xFF
    records, problems = scan(io.BytesIO(compress(GOOD) + second))
    assert records[0].value == "1"
    assert problems


@pytest.mark.parametrize("cut", [None, -5000], ids=["whole", "cut off"])
@pytest.mark.parametrize("pack", [b"".join, lambda parts: tar(dict(zip(HOME, parts, strict=True)))])
def test_decompressing_beside_the_scan_changes_nothing(pack, cut, tmp_path, monkeypatch):
    monkeypatch.setattr("richscan._archive.inputs.open._WORTH_A_THREAD", 0)
    monkeypatch.setattr("richscan._archive.inputs.compression._HANDED_CHUNK", 1000)
    lines = jsonl(said(f"[[reply_to:{n * 7919 % 10007}]]") for n in range(500))
    path = write(tmp_path / "a", gzip.compress(pack([lines] * len(HOME)), 0)[:cut])
    alone = scan(path, jobs=1)
    assert (len(alone[0]) >= 1000, bool(alone[1])) == (True, bool(cut))
    assert scan(path, jobs=2) == alone
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("richscan")]


def test_a_sparse_member_is_read_with_its_holes():
    info = tarfile.TarInfo("a.jsonl")
    info.size = 2 * len(GOOD)
    holes = f"0,{len(GOOD)},512,{len(GOOD)}"
    info.pax_headers = {"GNU.sparse.map": holes, "GNU.sparse.size": str(512 + len(GOOD))}
    records, _ = scan(io.BytesIO(info.tobuf() + (GOOD * 2).ljust(2048, b"\0")))
    assert [record.byte_start - GOOD.index(b"[[") for record in records] == [0, 512]


@pytest.mark.parametrize("pack", PACKS)
def test_a_pack_is_read_by_the_folder_rules(pack, tmp_path):
    path = write(tmp_path / f"a.{pack}", PACKS[pack](HOME))
    records, problems = scan(path)
    assert problems == []
    assert [(record.file, record.byte_start) for record in records] == [
        (f"{path}/home/sessions/{name}", GOOD.index(b"[[")) for name in ("1.jsonl", "2.jsonl.gz")
    ]


@pytest.mark.parametrize("pack", PACKS)
def test_a_pack_is_read_from_a_stream_with_exclusions(pack):
    packed = io.BytesIO(PACKS[pack]({"old/a.jsonl": GOOD, "./b.jsonl": GOOD}))
    assert [record.file for record in scan(packed, exclude=["old"])[0]] == ["<stream>/b.jsonl"]


@pytest.mark.parametrize("pack", [tar, zipped])
def test_nothing_is_written_to_the_paths_that_a_pack_names(pack, tmp_path, monkeypatch):
    path = write(tmp_path / "x/a", pack({"../up.jsonl": GOOD, f"{tmp_path}/abs.jsonl": GOOD}))
    monkeypatch.chdir(path.parent)
    assert len(scan(path)[0]) == 2
    assert sorted(tmp_path.rglob("*")) == [path.parent, path]


def test_a_link_in_a_tar_file_is_not_followed(tmp_path):
    os.symlink(write(tmp_path / "outside.jsonl", GOOD), tmp_path / "link.jsonl")
    with tarfile.open(tmp_path / "a.tar", "w") as pack:
        pack.add(tmp_path / "link.jsonl", "link.jsonl")
    assert scan(tmp_path / "a.tar") == ([], [(None, "no_transcripts")])


@pytest.mark.parametrize("pack", [tar, zipped, PACKS["bz2.zip"]])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_packed_database_keeps_the_rows_in_its_log(pack, order, tmp_path):
    names = ["openclaw-agent.sqlite", "openclaw-agent.sqlite-wal"]
    with closing(openclaw_database(tmp_path / names[0], OPENCLAW)):
        members = {name: (tmp_path / name).read_bytes() for name in order(names)}
    records, problems = scan(io.BytesIO(pack(members)))
    assert (len(records), problems) == (7, [])


@pytest.mark.parametrize(
    ("damage", "found", "reasons"),
    [
        (lambda data: data[:1024], 1, {"cut_off"}),
        (lambda data: data[:1550], 1, {"cut_off"}),
        (lambda data: data[:1024] + b"x" * 9 + data[1033:], 1, {"unreadable"}),
        (lambda data: data + data, 2, {"unreadable"}),
        (lambda data: gzip.compress(data)[:-8] + bytes(8), 2, {"unreadable"}),
    ],
    ids=["between members", "in a member", "header", "joined", "checksum"],
)
def test_a_damaged_tar_file_says_so(damage, found, reasons):
    records, problems = scan(io.BytesIO(damage(tar({"a.jsonl": GOOD, "b.jsonl": GOOD}))))
    assert (len(records), {reason for _, reason in problems}) == (found, reasons)


def test_a_cut_off_zip_file_says_so():
    assert scan(io.BytesIO(zipped(HOME)[:-30])) == ([], [(None, "cut_off")])


def test_an_encrypted_member_costs_no_other():
    data = bytearray(zipped({"a.jsonl": GOOD, "b.jsonl": GOOD}))
    data[data.index(b"PK\1\2") + 8] |= 1
    records, problems = scan(io.BytesIO(data))
    assert (len(records), problems) == (1, [(None, "unsupported")])


@pytest.mark.parametrize(
    ("layers", "found", "problems"), [(6, 1, []), (7, 0, [(None, "too_deep")])]
)
def test_nesting_has_a_limit(layers, found, problems):
    data = zipped({"a.jsonl": GOOD})
    for _ in range(layers - 1):
        data = zipped({"chats.zip": data})
    records, reported = scan(io.BytesIO(data))
    assert (len(records), reported) == (found, problems)


def test_expansion_has_a_limit():
    info = tarfile.TarInfo("zeros")
    info.size = 1 << 40
    bomb = zstd().compress(info.tobuf()) + zstd().compress(bytes(1 << 24)) * 100
    assert scan(io.BytesIO(bomb)) == ([], [(None, "too_long")])


@pytest.mark.parametrize(
    "start", [b"\x89PNG\r\n\x1a\n\0\0\0\r", b"%PDF-1.7", random.Random(1).randbytes(3000)], ids=len
)
@pytest.mark.parametrize("name", ["a", "a.txt", "a.csv"])
def test_a_binary_file_is_never_read_as_text(start, name, tmp_path):
    path = write(tmp_path / name, start + b"\n\nMEDIA:https://example.com/a.png\n")
    assert scan(path) == ([], [(None, "unsupported")])


MIXED = [said("MEDIA:./user.png", "user"), said("a\nMEDIA:./a.png"), said("b")]


@pytest.mark.parametrize(
    "data",
    [jsonl(MIXED), b"\xef\xbb\xbf" + jsonl(MIXED), json.dumps(MIXED, indent=1).encode()],
    ids=["lines", "BOM", "document"],
)
def test_json_named_as_text_is_read_as_json(data, tmp_path):
    records, problems = scan(write(tmp_path / "a.txt", data))
    assert ([record.value for record in records], problems) == (["./a.png"], [])


def test_a_reply_that_opens_with_json_is_text(tmp_path):
    records, problems = scan(write(tmp_path / "a.txt", b'{"ok": true}\nMEDIA:./a.png\n'))
    assert ([record.value for record in records], problems) == (["./a.png"], [])


def test_a_pipe_gives_a_line_without_waiting_for_more():
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", 0) as writer:
        writer.write(GOOD)
        opened = contents(InputFile("pipe", stream=pipe))
        content, buffer = next(opened), bytearray(1 << 16)
        assert content.readinto(buffer) == len(GOOD)
        writer.write(b"{")
        assert content.readinto(buffer) == 1


def test_a_piped_transcript_that_starts_in_mid_line_is_no_text(tmp_path):
    data = jsonl([said("x" * 9000), said("[[reply_to:9]]" + "x" * 9000, "user")])[100:] + GOOD
    for source in (write(tmp_path / "a.jsonl", data), io.BytesIO(data)):
        records, problems = scan(source)
        assert ([record.value for record in records], problems) == (["1"], [(1, "invalid_json")])
