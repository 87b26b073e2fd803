"""What one reply can cost in reading."""

import hashlib
import os
import zipfile

import pytest

from richscan import FilePolicy, Policy, Stream, Turn, parse


@pytest.fixture
def hashed(monkeypatch):
    """The names of the files that were read for their digest."""
    names, file_digest = [], hashlib.file_digest

    def noting(file, digest):
        names.append(os.path.basename(file.name))
        return file_digest(file, digest)

    monkeypatch.setattr(hashlib, "file_digest", noting)
    return names


def notes(workspace, count):
    for number in range(count):
        (workspace / f"{number}.txt").write_text(str(number))
    return [f"MEDIA:{number}.txt\n" for number in range(count)]


def streamed(text, policy):
    stream = Stream(policy)
    for line in text.splitlines(keepends=True):
        stream.feed(line)
    stream.close()
    return stream.reply


WAYS = [parse, streamed, lambda text, policy: Turn(policy).block(text)]


@pytest.mark.parametrize("way", WAYS)
def test_a_file_is_read_once_however_it_is_named(workspace, hashed, way):
    (workspace / "big.txt").write_text("words")
    (workspace / "soft.txt").symlink_to("big.txt")
    os.link(workspace / "big.txt", workspace / "hard.csv")
    names = ["big.txt", "./big.txt", ".//big.txt", "soft.txt", "hard.csv", "/box/big.txt"]
    text = "".join(f"MEDIA:{name}\n![a]({name})\n" for name in names) * 5
    files = FilePolicy(workspace, mounts={"/box": workspace})
    reply = way(text, Policy(files=files, local_images=True))
    assert (len(reply.media), len(reply.duplicates), hashed) == (1, 59, ["big.txt"])


def test_each_name_of_one_file_is_judged_for_itself(workspace, hashed):
    for name in ("fake.txt", ".hidden.png"):
        os.link(workspace / "i.png", workspace / name)
    reply = parse("MEDIA:fake.txt, i.png, ./.hidden.png", Policy(files=FilePolicy(workspace)))
    assert [item.source for item in reply.media] == ["i.png"]
    assert [item.reason for item in reply.rejected] == ["type_mismatch", "sensitive_file"]
    assert hashed == ["fake.txt"]


def test_a_file_rewritten_during_a_stream_is_seen(workspace):
    # In the bare protocol no file waits for the stream's end.
    policy = Policy(dialect="protocol", files=FilePolicy(workspace))
    stream, path = Stream(policy), workspace / "a.txt"
    for number in range(5):
        path.write_text(str(number))
        os.utime(path, (1, 1))
        (item,) = stream.feed("MEDIA:a.txt\n")
        with item.open() as file:
            assert file.read() == b"%d" % number


@pytest.mark.parametrize("way", WAYS)
def test_a_reply_has_a_hundred_files_read(workspace, hashed, way):
    text = "".join(notes(workspace, 102)) + "MEDIA:0.txt\nMEDIA:https://example.com/a.png"
    reply = way(text, Policy(files=FilePolicy(workspace), max_items=None))
    assert (len(hashed), len(reply.media), len(reply.duplicates)) == (100, 101, 1)
    assert [item.reason for item in reply.rejected] == ["too_many_files"] * 2


def test_files_that_are_not_read_do_not_count(workspace):
    (workspace / "a.json").write_text("{}")
    policy = Policy(files=FilePolicy(workspace, max_files=1))
    reply = parse("MEDIA:no.png, a.json, i.png, i.jpg", policy)
    reasons = [item.reason for item in reply.rejected]
    assert reasons == ["not_found", "type_not_allowed", "too_many_files"]


@pytest.mark.parametrize("read", [Turn.block, Turn.final])
def test_each_call_of_a_turn_has_its_own_limit(workspace, read):
    turn = Turn(Policy(files=FilePolicy(workspace, max_files=1)))
    assert [len(read(turn, line).media) for line in notes(workspace, 3)] == [1, 1, 1]


@pytest.mark.parametrize(("parts", "verdict"), [(500, None), (1100, "too_large")])
def test_an_office_file_with_a_vast_directory_is_not_listed(workspace, parts, verdict):
    with zipfile.ZipFile(workspace / "a.docx", "w") as archive:
        archive.writestr("[Content_Types].xml", "")
        for number in range(parts):
            archive.writestr(f"word/{number:0950}", "")
    os.link(workspace / "a.docx", workspace / "a.zip")
    files = FilePolicy(workspace, allowed_types=FilePolicy.DEFAULT_TYPES | {"application/zip"})
    rejected = parse("MEDIA:a.docx", Policy(files=files)).rejected
    assert (rejected[0].reason if rejected else None) == verdict
    assert parse("MEDIA:a.zip", Policy(files=files)).media[0].mime == "application/zip"
