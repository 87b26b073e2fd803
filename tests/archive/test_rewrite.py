import bz2
import gzip
import io
import json
import lzma
import os
import stat
import threading

import pytest
from archive_samples import event, said

import richscan
from richscan import Change, Policy
from richscan._archive.inputs.compression import zstd

SIGNED, BARE = "https://cdn.example.com/a.png?sig=abc&e=1", "https://cdn.example.com/a.png"
IMAGES = Policy(markdown_images=True, local_images=True)


def lines(*entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries).encode()


def send(**arguments):
    return said([{"type": "toolCall", "id": "c", "name": "message", "arguments": arguments}])


@pytest.fixture
def problems():
    return []


@pytest.fixture
def rewrite(tmp_path, problems):
    """Gives the copy's bytes, or `None` if none was made."""

    def run(data, changes, name="a.jsonl", **options):
        (tmp_path / name).write_bytes(data)
        richscan.rewrite_archive(
            tmp_path / name,
            tmp_path / "out",
            lambda record: changes.get(record.value),
            on_problem=problems.append,
            **options,
        )
        copy = tmp_path / "out" / name
        return copy.read_bytes() if copy.exists() else None

    return run


def reasons(problems):
    return [problem.reason for problem in problems]


@pytest.mark.parametrize(
    "entry",
    [
        lambda url: said(f"MEDIA:{url}"),
        lambda url: said(f'[embed url="{url}" /]'),
        lambda url: said("", openclawDelivery={"mediaUrls": [url]}),
        lambda url: said([richscan.Canvas(url).to_dict()]),
        lambda url: said("", richscanRejected=[{"reason": "private_host", "source": url}]),
        lambda url: said(
            "", richscanRejected=[{"reason": "embed_surface", "source": f'url="{url}"'}]
        ),
        lambda url: send(media=url),
        lambda url: send(attachments=[{"path": url}]),
        lambda url: send(message=f"Here.\nMEDIA:{url}"),
        lambda url: said(
            None,
            tool_calls=[{"function": {"name": "message", "arguments": json.dumps({"media": url})}}],
        ),
        lambda url: {"kind": "event", "row": {"event_json": json.dumps(event(f"MEDIA:{url}"))}},
    ],
)
def test_each_place_that_names_a_source(entry, rewrite):
    assert rewrite(lines(entry(SIGNED)), {SIGNED: BARE}) == lines(entry(BARE))


@pytest.mark.parametrize(
    "repeat",
    [
        lambda source: said(f"Please send {source}.", "user"),
        lambda source: said([{"type": "thinking", "thinking": f"({source}), or `{source}`"}]),
        lambda source: said(f"**{source}**\n{source}\n已发送{source}给你", "user"),
        lambda source: said(f"\x1b[1;32m{source}\x1b[0m", "tool"),
        lambda source: said(f"[it]({source}) <a href='{source}'>", "user"),
        lambda source: said(json.dumps({"sent": [source, source]}, indent=1), "tool"),
        lambda source: said(json.dumps({"log": f"sent\n{source}\nok"}), "tool"),
        lambda source: said("Got " + json.dumps({"a": json.dumps({"b": source})})[:-3], "tool"),
    ],
)
@pytest.mark.parametrize("old", [SIGNED, "/srv/报告 1.pdf", "C:\\out\\new.png"])
@pytest.mark.parametrize("new", ["/b.png", 'D:\\"q"\\t.png'])
def test_repeats_before_and_after(repeat, old, new, rewrite):
    def transcript(source):
        return lines(repeat(source), send(media=source), repeat(source))

    assert rewrite(transcript(old), {old: new}) == transcript(new)


@pytest.mark.parametrize(
    ("old", "longer"),
    [
        ("/srv/a.png", "/srv/a.png.bak"),
        ("/srv/a.png", "/srv/a.pngx"),
        ("/srv/a.png", "/mnt/srv/a.png"),
        ("/a.png", "/报告/a.png"),
        ("./a.png", "../a.png"),
        ("a.png", "my-a.png"),
        ("/srv/报告", "/srv/报告二"),
        ("C:\\out", "C:\\out\\new.png"),
        (BARE, SIGNED),
        ("https://example.com/a", "https://example.com/a/b"),
    ],
)
@pytest.mark.parametrize("spell", [str, lambda text: json.dumps([text]).replace("/", "\\/")])
def test_a_longer_name_stays(old, longer, spell, rewrite):
    other = said(spell(longer), "user")
    copy = rewrite(lines(send(media=old), other), {old: "/new.png"})
    assert copy == lines(send(media="/new.png"), other)


def test_a_longer_source_with_a_space_stays(rewrite):
    rest = (send(media="/a.png copy.png"), said("See /a.png copy.png", "user"))
    copy = rewrite(lines(send(media="/a.png"), *rest), {"/a.png": "/b.png"})
    assert copy == lines(send(media="/b.png"), *rest)


def test_a_secret_inside_a_longer_url_is_reported(rewrite, problems):
    rewrite(lines(send(media=SIGNED), said(f"{SIGNED}&w=9", "user")), {SIGNED: BARE})
    assert reasons(problems) == ["left_in"]


def test_a_source_that_is_a_plain_word_is_reported_and_breaks_no_key(rewrite, problems):
    data = lines(send(media="role"))
    assert rewrite(data, {"role": "/a.png"}) == data
    assert reasons(problems) == ["left_in"]


def test_two_sources_can_swap(rewrite):
    copy = rewrite(lines(said("MEDIA:/a.png /b.png")), {"/a.png": "/b.png", "/b.png": "/a.png"})
    assert copy == lines(said("MEDIA:/b.png /a.png"))


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("MEDIA:/a.png", "/b c.png", "MEDIA:/b c.png"),
        ("MEDIA:/a.png Enjoy", "/b", 'MEDIA:"/b" Enjoy'),
        ("MEDIA:/a.png", "/b.xlsx - 1.csv", 'MEDIA:"/b.xlsx - 1.csv"'),
        ("MEDIA:/z.png /a.png", "b.png", 'MEDIA:/z.png "b.png"'),
        ("MEDIA:/a.png", "https://example.com/b c", 'MEDIA:"https://example.com/b c"'),
        ('MEDIA:"/a.png"', '/b" c.png', "MEDIA:'/b\" c.png'"),
        ('MEDIA:"/z.png", "/a.png"', "C:\\new.png", 'MEDIA:"/z.png", "C:\\new.png"'),
        ("MEDIA:/a.pngThe end", "/b.pdf", "MEDIA:/b.pdfThe end"),
        ("MEDIA:[/a.png](/a.png)", "/b.png", "MEDIA:[/b.png](/b.png)"),
        ("![x](/a.png)", "/b (1.png", "![x](/b%20%281.png)"),
        ("![x](/a.png)", "https://example.com/b c", "![x](<https://example.com/b c>)"),
        ('[embed url="/a.png" /]', '/b".png', "[embed url='/b\".png' /]"),
    ],
)
def test_a_directive_still_reads(before, new, after, rewrite):
    def transcript(text):
        return lines(said(text), said(text, model="delivery-mirror"))

    assert rewrite(transcript(before), {"/a.png": new}, policy=IMAGES) == transcript(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [("![x](/a.png) ", "![x](/b%20c) "), ("MEDIA:/a.png Hi ", 'MEDIA:"/b c" Hi ')],
)
def test_each_of_many_directives_on_a_line_still_reads(before, after, rewrite):
    copy = rewrite(lines(said(before * 12)), {"/a.png": "/b c"}, policy=IMAGES)
    assert copy == lines(said(after * 12))


def test_quotes_inside_a_calls_arguments_are_escaped_twice(rewrite):
    def call(text):
        function = {"name": "message", "arguments": json.dumps({"message": text})}
        return lines(said(None, tool_calls=[{"function": function}]))

    assert rewrite(call("MEDIA:/a.png Hi"), {"/a.png": "/b"}) == call('MEDIA:"/b" Hi')


@pytest.mark.parametrize("new", ["word", "/a\nb.png", ""])
def test_a_source_that_no_directive_can_have_makes_no_copy(new, rewrite, problems):
    assert rewrite(lines(said("MEDIA:/a.png")), {"/a.png": new}) is None
    assert reasons(problems)[0] == "not_rewritten"


@pytest.mark.parametrize(
    ("before", "old", "after"),
    [
        ("![a](https://e.com/a\\_b.png?s=1&#38;t)", "https://e.com/a_b.png?s=1&t", "![a](/n.png)"),
        ("![a](/my%20%61.png)", "/my a.png", "![a](/n.png)"),
        (f"MEDIA:{SIGNED}\n{SIGNED.replace('&', '&amp;')}", SIGNED, "MEDIA:/n.png\n/n.png"),
        ("MEDIA:/a b.png\nfile:///a%20b.png", "/a b.png", "MEDIA:/n.png\nfile:///n.png"),
        ("MEDIA:file:///a%20b.png\n/a b.png", "file:///a%20b.png", "MEDIA:/n.png\n/n.png"),
    ],
)
def test_other_spellings(before, old, after, rewrite):
    assert rewrite(lines(said(before)), {old: "/n.png"}, policy=IMAGES) == lines(said(after))


def test_what_stays_of_a_source_keeps_its_escapes(rewrite):
    line = b'{"role":"assistant","content":"MEDIA:\\/%b\\/\\u0061\\u00e9.png"}\n'
    copy = rewrite(line % b"old", {"/old/aé.png": "/x/ü/aé.png"})
    assert copy == line % b"x\\/\\u00fc"


def test_hermes_sends_from_mid_line(rewrite):
    def export(source):
        messages = [said(f"Here: MEDIA:{source} for you")]
        return lines({"source": "slack", "started_at": 1, "messages": messages})

    assert rewrite(export("/a.png"), {"/a.png": "/b.png"}) == export("/b.png")


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd()], ids=lambda module: module.__name__)
def test_the_compression_stays(module, rewrite):
    data = module.compress(lines(send(media=SIGNED)))
    assert module.decompress(rewrite(data, {SIGNED: BARE})) == lines(send(media=BARE))
    assert rewrite(data, {}) == data


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.json", lambda url: json.dumps([event(f"MEDIA:{url}")], indent=2).encode()),
        ("b.json", lambda url: json.dumps([event(f'"\\\nMEDIA:{url}')] * 3000).encode()),
        ("a.md", lambda url: f"\ufeffSee {url}\r\n\r\nMEDIA:{url}".encode()),
        ("a.jsonl", lambda url: b"\xef\xbb\xbf" + lines(send(media=url)).replace(b"\n", b"\r\n\n")),
        ("b.jsonl", lambda url: lines(send(media=url, x="é")).replace(b"\xc3", b"\xff")),
        ("c.jsonl", lambda url: lines(said(f"{'x ' * 400_000}\nMEDIA:{url}"), said(url))),
    ],
)
def test_formats(name, form, rewrite, problems):
    assert rewrite(form(SIGNED), {SIGNED: BARE}, name) == form(BARE)
    assert not problems


def test_a_broken_line_is_reported_and_loses_the_known_sources(rewrite, problems):
    def transcript(url):
        return lines(send(media=url)) + b'{"content":"MEDIA:%b\n' % url.encode() + lines(said("a"))

    assert rewrite(transcript(SIGNED), {SIGNED: BARE}) == transcript(BARE)
    assert reasons(problems) == ["invalid_json"]


def split_in_parts():
    parts = [{"type": "output_text", "text": text} for text in (f"MEDIA:{SIGNED[:9]}", SIGNED[9:])]
    return lines(said(parts), said(SIGNED, "user"))


def with_a_compressed_row():
    packed = zstd().compress(lines(event(SIGNED, "user"))).hex()
    return lines(event(f"MEDIA:{SIGNED}"), {"session_id": "s", "event_zstd": {"$hex": packed}})


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (split_in_parts(), "not_rewritten"),
        (with_a_compressed_row(), "not_rewritten"),
        (gzip.compress(lines(send(media=SIGNED), said("a")))[:-9], "cut_off"),
        (lines({"novel": SIGNED}), "unknown_shape"),
        (lines(send(media=SIGNED)).decode().encode("utf-16"), "not_utf8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_copy_is_made_in_which_a_source_could_hide(data, reason, rewrite, problems):
    assert rewrite(data, {SIGNED: BARE}) is None
    assert reasons(problems)[0] == reason


@pytest.mark.parametrize("dry_run", [False, True])
def test_the_changes_are_returned(dry_run, tmp_path):
    path, copy = tmp_path / "a.jsonl", tmp_path / "out" / "a.jsonl"
    path.write_bytes(lines(said(SIGNED, "user"), send(media=SIGNED), send(media=SIGNED)))
    changes = richscan.rewrite_archive(path, copy.parent, lambda _: BARE, dry_run=dry_run)
    assert changes == [Change(str(path), 2, SIGNED, BARE, 3, None if dry_run else str(copy))]
    assert copy.exists() != dry_run


def test_the_function_is_called_in_order_and_in_the_callers_thread(tmp_path):
    (folder := tmp_path / "in").mkdir()
    for number in range(300):
        text = f'[[reply_to:1]] [embed ref="a" /]\nMEDIA:/{number}.png'
        (folder / f"{number:03}.jsonl").write_bytes(lines(said(text)))
    calls = []
    richscan.rewrite_archive(
        folder, tmp_path / "out", lambda r: calls.append((r.value, threading.get_ident())), jobs=3
    )
    assert calls == [(f"/{number}.png", threading.get_ident()) for number in range(300)]


def test_many_sources_in_one_file(rewrite):
    def transcript(folder):
        return lines(*(said(f"MEDIA:/{number:03}{folder}/a.png") for number in range(500)))

    changes = {f"/{number:03}x/a.png": f"/{number:03}y/a.png" for number in range(500)}
    assert rewrite(transcript("x"), changes) == transcript("y")


@pytest.mark.parametrize("new", [None, BARE])
@pytest.mark.parametrize("ending", [b"\n", b""])
def test_what_a_live_writer_adds_is_not_copied(new, ending, tmp_path, problems):
    path, copy = tmp_path / "a.jsonl", tmp_path / "out" / "a.jsonl"
    path.write_bytes(lines(send(media=SIGNED))[:-1] + ending)

    def append(record):
        with path.open("ab") as file:
            file.write(lines(send(media="https://example.com/?secret")))
        return new

    richscan.rewrite_archive(path, copy.parent, append, on_problem=problems.append)
    if ending:
        assert copy.read_bytes() == lines(send(media=new or SIGNED))
    else:
        assert (reasons(problems)[0], copy.exists()) == ("changed", False)


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
@pytest.mark.parametrize("new", [None, BARE])
def test_a_copy_is_no_more_open_than_its_source(new, tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(lines(send(media=SIGNED)))
    path.chmod(0o600)
    richscan.rewrite_archive(path, tmp_path / "out", lambda _: new)
    assert stat.S_IMODE((tmp_path / "out" / "a.jsonl").stat().st_mode) == 0o600


def test_an_open_file(tmp_path):
    richscan.rewrite_archive(io.BytesIO(lines(send(media=SIGNED))), tmp_path, lambda _: BARE)
    assert (tmp_path / "stdin.jsonl").read_bytes() == lines(send(media=BARE))


@pytest.mark.parametrize("new", [None, BARE])
def test_from_and_to_fsspec(new, tmp_path):
    system, home = pytest.importorskip("fsspec").filesystem("memory"), f"/{tmp_path.name}"
    system.pipe(f"{home}/in/x/a.jsonl", lines(send(media=SIGNED)))
    richscan.rewrite_archive(f"memory://{home}/in", f"memory://{home}/out", lambda _: new)
    assert system.cat(f"{home}/out/x/a.jsonl") == lines(send(media=new or SIGNED))


def test_wrong_arguments(tmp_path):
    (path := tmp_path / "a.jsonl").write_bytes(lines(send(media=SIGNED)))
    with pytest.raises(TypeError, match="callable"):
        richscan.rewrite_archive(path, tmp_path / "out", {})
    with pytest.raises(TypeError, match="str or None, not int"):
        richscan.rewrite_archive(path, tmp_path / "out", lambda _: 1)
    with pytest.raises(ValueError, match="dry run"):
        richscan.rewrite_archive(path, None, lambda _: BARE)
    with pytest.raises(FileExistsError, match="is an input"):
        richscan.rewrite_archive(path, tmp_path, lambda _: BARE)
