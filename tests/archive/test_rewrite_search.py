"""The engine's two searches: the sieve for known sources, and the leads to unknown ones."""

import json
import random

import pytest
from archive_generated import random_spelling

from richscan._core import twin

UNSURE = -1


def sought_and_data(rng):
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
    return sought, b"".join(rng.choices(pieces, k=150))


@pytest.mark.parametrize("seed", range(60))
def test_the_sieve_finds_what_a_plain_search_finds(seed, native):
    rng = random.Random(seed)
    sought, data = sought_and_data(rng)
    found = set(native.Sieve(sought).places(data, 0, len(data)))
    for index, (text, word, _) in enumerate(sought):
        starts = {at for at in range(len(data)) if data.startswith(text, at)}
        assert {at for at, which in found if which == index} <= starts
        assert all((at, index) in found or (at + word, UNSURE) in found for at in starts)
    for span in [(0, len(data)), sorted(rng.sample(range(len(data)), 2))]:
        theirs, ours = (set(core.Sieve(sought).places(data, *span)) for core in (twin, native))
        assert ours == theirs


@pytest.mark.parametrize("seed", range(30))
def test_no_escape_hides_a_text_from_the_sieve(seed, core):
    rng = random.Random(seed)
    left, right = ("".join(rng.choices('/\\"é😀 a\t<', k=3)) for _ in range(2))
    text = written = f"{left}/word/{right}"
    for _ in range(rng.randint(1, 3)):
        written = random_spelling(rng)([written])
    start = len(left.encode()) + 1
    data = written.encode()
    assert core.Sieve([(text.encode(), start, start + 4)]).places(data, 0, len(data))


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
