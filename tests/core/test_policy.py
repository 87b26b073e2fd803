"""The URL, path and embed rules. Every URL here is a string to classify."""

import random
from ipaddress import ip_address

import pytest

from richscan import Policy, is_public_address, parse
from richscan._policy.hosts import judge_authority

UNCHECKED = Policy(unchecked_files=True)


def reason(source, **options):
    reply = parse(f"MEDIA:`{source}`", Policy(unchecked_files=True, **options))
    assert len(reply.media) + len(reply.rejected) == 1
    return reply.rejected[0].reason if reply.rejected else None


@pytest.mark.parametrize(
    "host",
    [
        "0.1.2.3", "100.127.255.255", "192.0.0.9", "192.0.2.1", "192.88.99.1", "198.19.0.1",
        "198.51.100.1", "203.0.113.1", "255.255.255.255", "127.1", "0177.0.0.1", "%31%30.0.0.1",
        "[2001::1]", "[2001:1ff::1]", "[2001:db8::1]", "[2002:808:808::]", "[3fff::1]", "[4000::1]",
        "[2606:4700::5efe:10.0.0.1]", "[2606:4700::200:5efe:a00:1]", "[::ffff:8.8.8.8]", "com.",
        "a.localdomain", "a.corp", "a.private", "a.ns.svc", "a.test", "a.invalid", "a.onion",
        "a.alt", "A.LOCAL.", "a。local", "/localhost",
    ],
)  # fmt: skip
def test_private_hosts(host):
    assert reason(f"https://{host}/a.png") == "private_host"


@pytest.mark.parametrize(
    "host",
    [
        "100.128.0.1", "172.32.0.1", "198.20.0.1", "8.8.8.8:8443", "[2001:200::1]",
        "[2606:4700::5efe:8.8.8.8]", "local.example.com", "a_b.example.com", "@example.com",
    ],
)  # fmt: skip
def test_public_hosts(host):
    assert reason(f"https://{host}/a.png") is None


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("https://", "invalid_url"),
        ("https://8.8.8.8./", "invalid_url"),
        ("https://0x8.8.8.8/", "invalid_url"),
        ("https://example.com../", "invalid_url"),
        ("https://example.com/a b", "invalid_url"),
        ("https://example.com/a\u2028", "invalid_url"),
        ("https://example.com/\ud83d", "invalid_url"),
        ("https://u@localhost/", "credentials"),
        ("https://example.com/" + "a" * 4076, None),
        ("https://example.com/" + "a" * 4077, "too_long"),
        ("C:\\a\\..\\b.png", "traversal"),
        ("/a/..", "traversal"),
        ("/a/..b/c...png", None),
        ("~$lock.docx", None),
        ("//host/a.png", "unsupported_path"),
        ("file:////host/a.png", "unsupported_path"),
        ("file:///a%2Fb.png", "unsupported_path"),
        ("file:///a%0a.png", "unsupported_path"),
        ("file:/a.png", None),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_reasons(source, expected):
    assert reason(source) == expected


def test_host_lists():
    allow = ["NAS.lan.", "*.corp", "10.0.0.1", "fd00::1"]
    for host in ("nas.lan", "a.b.corp", "10.0.0.1:444", "[fd00:0::1]"):
        assert reason(f"https://{host}/", allow_private_hosts=allow) is None
    for host in ("x.nas.lan", "corp", "012.0.0.1"):
        assert reason(f"https://{host}/", allow_private_hosts=allow) == "private_host"
    deny = ["*.bücher.example", "nas.lan"]
    assert reason("https://a.BÜCHER.example./", deny_hosts=deny) == "denied_host"
    assert reason("https://abücher.example/", deny_hosts=deny) is None
    assert reason("https://nas.lan/", deny_hosts=deny, allow_private_hosts=allow) == "denied_host"


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("cdn.example.com", None),
        ("CDN.example.com.:8443", None),
        ("a.b.example.org", None),
        ("nas.lan", None),
        ("example.org", "denied_host"),
        ("x.cdn.example.com", "denied_host"),
        ("cdn.example.com.example.net", "denied_host"),
        ("example.net/cdn.example.com", "denied_host"),
        ("bücher.example", "denied_host"),
        ("bad.example.org", "denied_host"),
        ("printer.lan", "denied_host"),
        ("wiki.corp", "private_host"),
    ],
)
def test_allow_hosts_admits_only_those(host, expected):
    lists = {
        "allow_hosts": ["cdn.example.com", "*.example.org", "nas.lan", "wiki.corp"],
        "allow_private_hosts": ["*.lan"],
        "deny_hosts": ["bad.example.org"],
    }
    assert reason(f"https://{host}/a.png", **lists) == expected


def test_an_empty_allow_hosts_leaves_only_what_has_no_host():
    text = (
        "MEDIA:https://example.com/a.png /a.png\n![b](https://example.com/b.png)\n"
        '[embed url="https://example.com/" /] [embed ref="a" /]'
    )
    reply = parse(text, Policy(allow_hosts=[], markdown_images=True, unchecked_files=True))
    assert [item.reason for item in reply.rejected] == ["denied_host"] * 2 + ["embed_unsafe_url"]
    assert (len(reply.media), len(reply.canvases)) == (1, 1)


@pytest.mark.parametrize(
    ("address", "public"),
    [
        ("8.8.8.8", True),
        ("2606:4700::1111", True),
        ("127.0.0.1", False),
        ("100.64.0.1", False),
        ("fe80::1%eth0", False),
        ("::ffff:10.0.0.1", False),
        ("64:ff9b::a00:1", False),
    ],
)
def test_a_resolved_address(address, public):
    assert is_public_address(address) is public
    assert is_public_address(ip_address(address)) is public


@pytest.mark.parametrize(
    ("address", "error"), [("example.com", ValueError), ("010.0.0.1", ValueError), (1, TypeError)]
)
def test_what_is_no_address(address, error):
    with pytest.raises(error, match="address"):
        is_public_address(address)


def test_credentials_are_hidden_whatever_the_reason():
    reply = parse("MEDIA:http://user:secret@example.com/a.png")
    assert (reply.text, reply.rejected[0].reason) == ("", "not_https")
    assert "secret" not in reply.rejected[0].message


@pytest.mark.parametrize(
    ("source", "media_type", "mime"),
    [
        ("https://example.com/a.JPG?b=c.mp3#d.pdf", "image", "image/jpeg"),
        ("https://example.zip", None, None),
        ("/a/b.opus", "audio", "audio/ogg"),
        ("/a.png/b", None, None),
        ("/a/b.pdf", "document", "application/pdf"),
    ],
)
def test_type_by_name(source, media_type, mime):
    (item,) = parse(f"MEDIA:{source}", UNCHECKED).media
    assert (item.media_type, item.mime, item.checked) == (media_type, mime, item.remote)


def test_voice_marks_audio_and_unknown_types_only():
    reply = parse("MEDIA:/a.ogg /b.png /c\n\ntext [[audio_as_voice]]", UNCHECKED)
    assert [item.voice for item in reply.media] == [True, False, True]
    assert reply.segments == (*reply.media, "text")


@pytest.mark.parametrize(
    "attributes",
    [
        'url="/__openclaw__/canvas/%2E%2e/x"', 'url="/__openclaw__/canvas/..%2fx"',
        'url="/__openclaw__/canvas/.\t./x"', 'url="/__openclaw__/a2ui/a\\b"', 'ref="."',
        'url="/__openclaw__/canvas/a/..?b"', 'url="//example.com/"', 'url="https:example.com"',
        'ref="\ud83d"',
    ],
    ids=ascii,
)  # fmt: skip
def test_unsafe_embeds(attributes):
    text = f"[embed {attributes} /]"
    reply = parse(text, Policy(embeds=False))
    assert (reply.text, [item.reason for item in reply.rejected]) == (text, ["embed_unsafe_url"])


@pytest.mark.parametrize(
    ("written", "height"),
    [
        ("160", 160),
        ("159.9", 320),
        (" 500 ", 500),
        ("9" * 5000, 1200),
        ("1e3", 320),
        ("５００", 320),
    ],
    ids=lambda value: ascii(value)[:10],
)
def test_embed_height(written, height):
    assert parse(f'[embed ref="a" height="{written}" /]').canvases[0].preferred_height == height


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"deny_hosts": "example.com"}, TypeError),
        ({"deny_hosts": ["https://example.com"]}, ValueError),
        ({"allow_private_hosts": ["*"]}, ValueError),
        ({"allow_hosts": "example.com"}, TypeError),
        ({"trusted_tool_fields": "browser"}, TypeError),
        ({"trusted_tools": [1]}, TypeError),
        ({"embeds": "no"}, TypeError),
        ({"embed_height": 0}, ValueError),
        ({"files": "/srv"}, TypeError),
    ],
)
def test_a_wrong_option_is_named(options, error):
    with pytest.raises(error, match=next(iter(options))):
        Policy(**options)


def test_a_plain_host_gets_the_verdict_that_the_url_parser_gives():
    """With a port, the same host goes through the parser."""
    pieces = ["a", "x", "n", "-", "xn--", ".", ".", "0", "0x", "1", "f", "com", "lan", "_", "A"]
    choose = random.Random(1).choices
    hosts = {"".join(choose(pieces, k=1 + number % 7)) for number in range(5000)}
    verdicts = {host: judge_authority(host) for host in hosts}
    assert verdicts == {host: judge_authority(f"{host}:443") for host in hosts}
    assert {reason for _, reason in verdicts.values()} == {None, "private_host", "invalid_url"}
