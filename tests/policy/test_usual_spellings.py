"""The short ways to a verdict, compiled and as they are, agree with the general ways."""

import pickle
import random
from enum import StrEnum
from importlib import import_module

import pytest

import richscan
from richscan import Attachment, Canvas, Policy
from richscan._policy.embeds import judge_any_embed
from richscan._policy.sources import judge_any_source

POLICIES = [
    Policy(),
    Policy(embeds=False, deny_hosts=["*.com"], allow_private_hosts=["nas.lan"]),
    Policy(canvas_url="/c/{ref}/", embed_height=None, allow_hosts=["example.com"]),
]


@pytest.fixture(params=["native", "python"])
def usual(request):
    if request.param == "python":
        return import_module("richscan._policy.usual")
    request.getfixturevalue("native")
    return import_module("richscan._policy.native_usual")


def spellings(*parts):
    """Each part is a list of pieces, of which the first is the usual one."""
    rng = random.Random(1)
    for _ in range(6000):
        yield "".join(part[0] if rng.random() < 0.6 else rng.choice(part) for part in parts)


def test_a_url_gets_the_general_verdict(usual):
    odd = ["", "?", "#", "/", "\\", " ", "\x7f", "é", "😀", "\ud800", "~", "!", "@", "x" * 4070]
    schemes = ["https://", "HTTPS://", "https:/", "https:///", "http://", ""]
    hosts = ["example.com", "example.png", "nas.lan", "u:p@example.com", "EXAMPLE.org:8", ""]
    names = ["/a.png", "/a.PNG", "/a.jpeg", "/.gz", "/png", "/", ""]
    accepted = 0
    for url in spellings(schemes, hosts, odd, names, odd, ["", ".ogg", "/b"], odd):
        for policy in POLICIES:
            verdict = usual.judge_source(url, policy)
            assert verdict == judge_any_source(url, policy, None), ascii(url)
            accepted += isinstance(verdict, Attachment)
    assert accepted > 1000


def test_an_embed_gets_the_general_verdict(usual):
    refs = ["cv_1-Z", "", "a b", " a", "é", "..", "a/b", '"']
    titles = ["Status", "", " ", " é ", '"', "a' b", '" height="500']
    ends = ["", " ", '"', ' url="https://example.com/"']
    shown = 0
    for text in spellings(
        ['ref="', "ref='", 'REF="', ""], refs, ['" title="', '"', '" '], titles, ['"', ""], ends
    ):
        for policy in POLICIES:
            verdict = usual.judge_embed(text, policy)
            assert verdict == judge_any_embed(text, policy), text
            shown += isinstance(verdict, Canvas)
    assert shown > 1000


def test_a_source_may_be_a_subclass_of_str():
    logo = StrEnum("Files", {"LOGO": "https://example.com/a.png"}).LOGO
    assert richscan.Turn().final("", media=[logo]).media[0].mime == "image/png"


def test_a_policy_remembers_few_hosts_and_passes_none_on():
    policy = Policy(deny_hosts=["h7.example.com"])
    for number in (*range(2000), 7, 7):
        reply = richscan.parse(f"MEDIA:https://h{number}.example.com/a.png", policy)
        assert bool(reply.rejected) == (number == 7)
    assert 0 < len(policy._host_verdicts) <= 512
    assert pickle.dumps(policy) == pickle.dumps(Policy(deny_hosts=["h7.example.com"]))
