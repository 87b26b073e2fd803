"""The engine's two searches: the sieve for known sources, and the leads to unknown ones."""

import json
import random

import pytest
from archive_generated import random_spelling
from archive_samples import jsonl, said

import richscan
from richscan._archive.tools.rewrite import search
from richscan._core import twin
from richscan._core.sought import Sought

SECRET = "0123456789abcdefXYZ"
SOURCES = ["/srv/a.png", "a.png", "https://e.com/a", f"https://e.com/b.pdf?sig={SECRET}"]
SECRETS = [SECRET, "?token=abc", "/bot1:abc"]
PLAIN = ["MEDIA:{}", "{1}\nMEDIA:{0}\n{1}", "{1}![a]({0})", "![a]({}){}"]
BETWEEN = [
    *' ()[]<>`\'",.=/\\x-é\t:;|*{}', " ", " ", "\n", "\n", "\r\n", "\nMEDIA:", "**Media**：",
    "![a](", "![", '[embed url="', "&b", "\\n",
]  # fmt: skip


def sought_and_pieces(rng):
    shortest = rng.choice([1, 2, 3, 4, 5, 7, 9, 12, 19, 24, 32])
    sizes = [rng.choice([shortest, rng.randint(shortest, 32)]) for _ in range(rng.choice([8, 60]))]
    words = [bytes(rng.choices(b"abA0\xe9", k=size)) for size in sizes]
    words += [words[0][:shortest], *[words[1]] * rng.choice([2, 40])]
    edges = [b"", b"/", b"x/", b"\\", b"a b"]
    sought = []
    for word in words:
        before, after = rng.choices(edges, k=2)
        sought.append((before + word + after, len(before), len(before + word)))
    pieces = [*words, *(text for text, _, _ in sought), *edges, b"\\u00", b"\\u0061", b"\\u00e9"]
    pieces += [b"x" * 250, words[1][:-1], b"\\U0061", b"\\u002F", words[2].swapcase()]
    return sought, pieces


def unsure_places(core, sought, data):
    return core.Sieve([Sought(*each) for each in sought]).find(data, len(data), True)[0]


@pytest.mark.parametrize("seed", range(60))
def test_the_sieve_finds_what_a_plain_search_finds(seed, core):
    sought, pieces = sought_and_pieces(rng := random.Random(seed))
    lines = [b"".join(rng.choices(pieces, k=rng.randrange(4))) for _ in range(100)]
    data = b"\n".join(lines)
    found = {data.count(b"\n", 0, place) for place in unsure_places(core, sought, data)}
    for number, line in enumerate(lines):
        if any(text in line for text, _, _ in sought):
            assert number in found
        elif b"\\u00" not in line and not any(text[a:b] in line for text, a, b in sought):
            assert number not in found


@pytest.mark.parametrize("seed", range(60))
def test_no_escape_hides_a_text_from_the_sieve(seed, core):
    rng = random.Random(seed)
    left, right = ("".join(rng.choices('/\\"é😀 a\t<&', k=3)) for _ in range(2))
    text = written = f"{left}word{right}"
    for _ in range(rng.randint(1, 3)):
        written = random_spelling(rng)([written])
    start = len(left.encode())
    assert unsure_places(core, [(text.encode(), start, start + 4)], written.encode())


def test_nor_does_an_escape_whose_backslash_is_escaped_in_hexadecimal(core):
    assert unsure_places(core, [(b"word", 0, 4)], rb"wo\u005Cu0072d") == [2]


@pytest.mark.parametrize("data", [rb"\"word\"", rb"a\nword=1", rb"?word\\\"", rb"C:\\word\\x"])
def test_an_escape_of_something_else_makes_the_sieve_no_less_sure(data, core):
    assert unsure_places(core, [(b"?word=1", 1, 5)], data) == []


@pytest.mark.parametrize("seed", range(40))
def test_the_engines_swaps_are_those_that_decoding_makes(seed, tmp_path, monkeypatch, native):
    """The fallback's sieve makes no swaps, so with it every string is decoded."""
    rng, path = random.Random(seed), tmp_path / ("a.jsonl" if seed % 4 else "a.md")
    texts = ["".join(rng.choices([*SOURCES * 3, *SECRETS, *BETWEEN], k=8)) for _ in range(30)]
    texts += [rng.choice(PLAIN).format(rng.choice(SOURCES), text) for text in texts]
    texts = [rng.choice([text, json.dumps({"a": text})]) for text in texts]
    first = "".join(f"MEDIA:{source}\n" for source in SOURCES)
    if path.suffix == ".md":
        path.write_text(first + "\n".join(texts), "utf-8")
    else:
        path.write_bytes(jsonl([said(first), *(said(text, "user") for text in texts)]))
    copies = []
    for core in (native, twin):
        monkeypatch.setattr(search, "core", core)
        rules, problems = richscan.RewriteRules(redact=True), []
        [*changes] = richscan.rewrite_archive(
            path, tmp_path / "out", rules, on_problem=problems.append
        )
        copy = tmp_path / "out" / path.name
        counts = sorted((change.old, change.line, change.count) for change in changes)
        copies.append((copy.exists() and copy.read_bytes().splitlines(), counts, problems))
    assert copies[0] == copies[1]


def leads(core):
    return core.Leads([(b"![", b""), (b"/bot", b"12")], [b"sig", b"token"], [b"png", b"pdf"])


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("a?b=1&X-Sig=2 token=3", "="),
        ("?a=eyJ &b=" + "x" * 32 + " &c=" + "x" * 31, "=="),
        ("to%3Ftoken%3d1", "%"),
        ("ftp://ann:a/b@c http://e.com/@ann", ":"),
        ("[a](b(1).PNG) [a](b.html) c.png", "]"),
        ("![a /bot1 /both", "!/"),
    ],
)
def test_leads(text, marks, core):
    data = json.dumps(text).encode()
    assert bytes(data[at] for at in leads(core).places(data, 0, len(data))) == marks.encode()


@pytest.mark.parametrize("seed", range(40))
def test_both_backends_find_the_same_leads(seed, native):
    rng = random.Random(seed)
    pieces = [
        *b'= = ? & # %3D %3d :// :\\/ :\\\\ / @ : ]( ( ) .png .pdfx . ![ /bot 1 " \\ [0]'.split(),
        *b"SIG token eyJ \\u0026 \\u003C \\u00e9 \\u002 \\U0041 _ -".split(),
        *(b" ", b"\n", b"a" * 15, b"b" * 250, b"\xe9"),
    ]
    data = b"".join(rng.choices(pieces, k=600))
    for span in [(0, len(data)), sorted(rng.sample(range(len(data)), 2))]:
        assert leads(native).places(data, *span) == leads(twin).places(data, *span)
