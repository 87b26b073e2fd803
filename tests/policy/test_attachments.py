"""Names, captions and Markdown images, and what a rejection or a `repr` gives away."""

import pytest

from richscan import Attachment, Canvas, FilePolicy, Policy, Turn, parse, scan
from richscan._policy.verdicts import SOURCE, Fate

IMAGES = Policy(markdown_images=True)


@pytest.fixture
def policy(workspace):
    return Policy(files=FilePolicy(workspace), local_images=True)


@pytest.mark.parametrize(
    ("source", "filename"),
    [
        ("/srv/out/Q3 plan.pdf", "Q3 plan.pdf"),
        ("C:\\out\\a.png", "a.png"),
        ("100%25.png", "100%25.png"),
        ("file:///srv/my%20chart.png", "my chart.png"),
        ("https://example.com/a/my%20chart.png?sig=1/2#x", "my chart.png"),
        ("https://example.com/..%2F..%2Fa%0A%E2%80%AE.png", "a.png"),
        ("https://example.com", None),
        ("https://example.com/a/%2e%2e", None),
        ("data:image/png;base64,AAAA", None),
    ],
)
def test_filename(source, filename):
    assert Attachment(source).filename == filename


def test_a_link_cannot_rename_a_checked_file(workspace, policy):
    (workspace / "run.bat").symlink_to("i.gif")
    assert parse("MEDIA:./run.bat", policy).media[0].filename == "i.gif"


@pytest.mark.parametrize(
    ("alt", "caption"), [(" Q3 sales ", "Q3 sales"), (r"a \[b\] &amp; c", "a [b] & c"), ("", None)]
)
def test_the_alt_text_is_the_caption(alt, caption):
    assert parse(f"![{alt}](https://example.com/a.png)", IMAGES).media[0].caption == caption


@pytest.mark.parametrize("path", ["render?id=1", "a.mp3", "plot.php", "a.pdf"])
def test_a_markdown_image_is_an_image_whatever_its_url(path):
    (item,) = parse(f"[[audio_as_voice]] ![chart](https://cdn.example.com/{path})", IMAGES).media
    assert (item.media_type, item.mime, item.voice) == ("image", None, False)


@pytest.mark.parametrize("written", ["made/an%20owl.png", "<made/an owl.png>", "{uri}", "<{path}>"])
def test_a_local_image_goes_through_the_file_check(workspace, policy, written):
    path = workspace / "made" / "an owl.png"
    path.parent.mkdir()
    (workspace / "i.png").rename(path)
    reply = parse(f"Look: ![owl]({written.format(uri=path.as_uri(), path=path)})", policy)
    (item,) = reply.media
    assert (reply.text, item.path, item.checked, item.caption) == ("Look:", path, True, "owl")


@pytest.mark.parametrize(
    ("written", "reason"),
    [("/srv/a.png", "outside_roots"), ("%2e%2e/a.png", "traversal"), ("no.png", "not_found")],
)
def test_a_refused_local_image_shows_no_path(policy, written, reason):
    reply = parse(f"Look: ![owl]({written})", policy)
    assert (reply.text, [item.reason for item in reply.rejected]) == ("Look:", [reason])


def test_local_and_remote_images_are_separate_options(workspace):
    local, remote = "![a](i.png)", "![b](https://example.com/b.png)"
    files = FilePolicy(workspace)
    assert parse(f"{local} {remote}", Policy(files=files, markdown_images=True)).text == local
    assert parse(f"{local} {remote}", Policy(files=files, local_images=True)).text == remote


def test_a_turn_refuses_a_local_image_without_a_file_policy():
    (rejection,) = Turn(Policy(local_images=True)).final("![a](a.png)").rejected
    assert rejection.reason == "no_file_policy"


def test_checking_later_keeps_the_caption(policy):
    (unchecked,) = parse("![owl](i.png)", Policy(local_images=True, unchecked_files=True)).media
    assert (policy.files.check(unchecked),) == parse("![owl](i.png)", policy).media


def test_two_missing_files_are_told_apart(workspace, policy):
    rejected = parse(f"MEDIA:{workspace}/out/q3_sales.pdf\nMEDIA:./报告 (1).png", policy).rejected
    assert [(item.filename, item.message) for item in rejected] == [
        (name, f'The file "{name}" was not attached because it does not exist.')
        for name in ("q3_sales.pdf", "报告 (1).png")
    ]


@pytest.mark.parametrize(
    "source",
    [
        "./@everyone.png", "./*a*.png", "./__a__.png", "./<b>.png", "./www.example.com a.png",
        "./[[a]].png", "./a\u202e.png.exe", "./out", "./out.d", "./passwords.txt", "./.env.txt",
        "secrets/a.txt", "/srv/a.png", "../a.png", f"./{'a' * 90}.png",
    ],
    ids=ascii,
)  # fmt: skip
def test_a_message_names_only_a_plain_file_under_a_root(policy, source):
    (rejection,) = Turn(policy).final("", media=[source]).rejected
    assert rejection.message.startswith("The file was not attached")


def test_a_folder_a_sensitive_file_and_an_embed_have_no_filename(workspace, policy):
    (workspace / "out.png").mkdir()
    (workspace / "passwords.txt").touch()
    reply = parse('MEDIA:./out.png ./passwords.txt\n[embed url="/srv/a.html" /]', policy)
    assert [item.filename for item in reply.rejected] == [None] * 3


@pytest.mark.parametrize(
    "url",
    [
        "https://ann:hunter2@example.com/a.png", "http://hunter2@example.com/a.png",
        "https://ann:a@hunter2@example.com/a.png", "https://ann:hun/ter#hunter2@example.com/a.png",
        "https:\\\\ann:hunter2@example.com/a.png", "ftp://ann:it's-hunter2@example.com/a.png",
    ],
)  # fmt: skip
def test_no_repr_shows_a_password(url):
    text = f'MEDIA:`{url}`\n[embed url="{url}" /] ![a]({url})\n[[tts:{url}]]\n<think>{url}'
    reply = parse(text, Policy(markdown_images=True, dialect="openclaw"))
    for value in (reply, scan(text), Attachment(url), Canvas(url)):
        assert "hunter2" not in repr(value)
        assert "***@example.com" in repr(value)


@pytest.mark.parametrize(
    "text",
    [
        "https://example.com/@ann", "https://example.com:8443/a@2x.png", "https://[::1]/a@2x.png",
        "https://example.com\nann@example.com",
    ],
)  # fmt: skip
def test_other_at_signs_stay_in_a_repr(text):
    assert repr(text) in repr(parse(text))


def test_a_wrong_host_entry_is_named_without_its_password():
    with pytest.raises(ValueError, match=r"https://\*\*\*@example"):
        Policy(allow_hosts=["https://ann:hunter2@example.com"])


@pytest.mark.parametrize("url", ["/srv/app/a.html", "file:///srv/a.html", "~/a.html", "C:\\a.html"])
@pytest.mark.parametrize("more", ["", ' target="tool"'])
def test_a_refused_embed_with_a_server_path_goes_on_a_chat_channel(url, more):
    reply = parse(f'See [embed url="{url}"{more} /]', Policy.for_channel("slack"))
    assert (reply.text, len(reply.rejected)) == ("See", 1)


def test_a_data_url_is_refused_and_leaves_the_text():
    source, policy = "data:image/png;base64,AAAA", Policy()
    reason = SOURCE.judge(source, policy, None, "")
    assert (reason, SOURCE.refuse(reason, source, policy)[1]) == ("not_https", Fate.GOES)
