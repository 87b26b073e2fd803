"""Seeded text for property tests: dense in everything that the grammar gives a meaning to."""

from richscan import Dialect
from richscan._grammar.compile import markup_of
from richscan._grammar.patterns import example_of

LIMIT = 16 * 1024

TAGS = [
    "[[reply_to_current]]", "[[audio_as_voice]]", "[[reply_to:7]]", "[[ Reply_To : é 1 ]]",
    "[[reply_to_current]", "[[reply_to_current", "[[reply_to:9]", "[[reply_to:", "[[", "]]",
    "[", "]",
]  # fmt: skip
EMBEDS = [
    '[embed ref="a" /]', "[EMBED url='https://example.com/b'/]", '[embed ref="b"][/embed]',
    "[embed ", ' title="t `"', 'ref="c"', "/]", "[/embed]", '[embed title="x" /]',
    '[embed ref="d"\n title="', "=",
]  # fmt: skip
IMAGES = [
    "![a](https://example.com/i.png)", "![b](https://10.0.0.1/i.png)", "![", "](", ")", "(", "!",
    "[![c](https://example.com/j.png)", '![d](<https://example.com/k> "t")', "![e](/l.png)",
]  # fmt: skip
SOURCES = [
    "MEDIA:", "media:", "Media: ", "MED", "/s/a.png", "/s/v.ogg", "b.pdf", "out/m.stl", "~/x",
    "~bo/",
    "../", "C:\\", "https://example.com/a.png", "http://example.com/", "https://u:p@example.com/",
    "file:///s/%41.mp3", ".png", ".bak", '"', "'", "“", "”", "<", ">", "**", "</final>", '\\"',
    '"}]', ",", ", ", ";", "，", "、", "。", "（", ".", ":", "{", "}", "/", "[r](/s/r (1).pdf)",
]  # fmt: skip
MARKDOWN = [
    "`", "`", "``", "```", "````", "~~~", "\\", "> ", ">", "- ", "* ", "1. ", "2) ", "# ", "---",
    "===", "    ", "  ", "\t",
]  # fmt: skip
PLAIN = [
    "a", "word", "two words", "é", "字", "😀", "\x00", "\x85", "\r", "\ufeff", "\ud83d", "_", "7",
    "a sentence that is long enough for the native scanner to hop over it",
]  # fmt: skip
SPACE = [" ", " ", "\xa0", "\u3000", "\n", "\n", "\n", "\n\n", "\r\n", "\r\n\r\n"]
LINES = ["\nMEDIA:/s/a.png\n", "\nMEDIA:", "\nMEDIA:/s/v.ogg", "\n```\n", "\n\n    "]
ELEMENTS = [
    "<think>", "</think>", "</think>", "\n<think>", "<THINKING a='b'>", "</mm:thought >",
    "<final>", "\n<final>", "</final>", "<tool_call>", "</tool_call>", "<tool_call>{", "<thi", "</",
    "[[tts:text]]", "[[/tts:text]]", "[[tts]]", "[[tts:a=1]]", "[[/tts]]", "[[as_document]]",
    "<think />", "<|eos|>", "<｜a▁b｜>", "<|", "|>", ". ", "1. ", "。", "?", ")", "'", "字", " a",
]  # fmt: skip
SILENCE = [
    "NO_REPLY", "NO_REPLY", "\nNO_REPLY\n", "HEARTBEAT_OK", "no_reply", "NO", "_REPLY", "[SILENT]",
    "[silent", '{"action":', '"', "}", "*", "**", ".", "Done. ", " ", "\n", " Hi", " is",
]  # fmt: skip
LOOSE = [
    " MEDIA:/s/a.png", "MEDIA：/s/b", "\n- ", "\n12) ", "**", "_", "`", "MEDIA:", "/s/c d", "\n> ",
    "\\n", "\\r\\n", ".pdfThe ", ".CD ", " https://example.com/v.ogg", "\n", " ", "x",
]  # fmt: skip
OWN_PAIRS = {"reasoning": ["think", ("⟪plan⟫", "⟪/plan⟫")], "hidden": [("@@call", "🛑end")]}
_TABLE = markup_of(Dialect.named("openclaw", **OWN_PAIRS))
DELIMITERS = sorted(
    {delimiter.behind + example_of(delimiter.pattern) for delimiter in _TABLE.delimiters}
    | {f"<{slash}{element.name}>" for element in _TABLE.elements for slash in ("", "/")}
)
HALF_DELIMITERS = sorted({text[: len(text) * n // 3] for text in DELIMITERS for n in (1, 2)} - {""})
AROUND_MARKUP = [
    '{"a":', '{"', '"', "}", "}", "]", "[{", ",", '\\"', ": ", "：", "\n- ", "\n1. ", "|", " | ",
    "x", "Word ", " and ", ". ", "\n", "\n\n", "\n```", "`", "(", "<img", "assistant", "final",
    "<|v|>", "\nMEDIA:/s/a.png\n", "(MEDIA:/s/a.png)", "[l](MEDIA:/s/a.png)", "字",
]  # fmt: skip
DATA = [
    '{"a": "', '["', '", "', '"}', '"]', '"', '\\"', "[", "<r>", "</r>", "<r/>", '<r a="', "<br>",
    "<?xml?>", "<reasoning>", "</reasoning>", "<function>", "'", "**", "* ", "`", ", ",
    " Some words", "\nMEDIA:data:a/b,", "sandbox:/", "<|im_start|>user\n", "[静默]", "NO REPLY",
]  # fmt: skip
FAMILIES = [TAGS, EMBEDS, IMAGES, SOURCES, MARKDOWN, PLAIN, SPACE, LINES]
DIALECT_FAMILIES = [*FAMILIES, *[ELEMENTS, SILENCE, LOOSE] * 2, DELIMITERS, AROUND_MARKUP, DATA]
INVALID_UTF8 = [b"\xff", b"\x80", b"\xc2", b"\xe3\x80", b"\xf0\x9f", b"\xed\xa0\x80", b"\xc0\xa0"]


def fragments(rng, most=40, families=FAMILIES):
    """Each text has its own mix, so that some are all Markdown and some all sources."""
    weights = [rng.random() ** 3 for _ in families]
    families = rng.choices(families, weights, k=rng.randint(1, most))
    return [rng.choice(family) for family in families]


def message(rng, families=FAMILIES):
    """A `str` of any width, or bytes that may be invalid."""
    parts = fragments(rng, rng.choice([6, 40, 150]), families)
    if rng.random() < 0.3:
        return b"".join(
            rng.choice(INVALID_UTF8) if rng.random() < 0.05 else to_bytes(part) for part in parts
        )
    widest = rng.choice(["\x7f", "\xff", "\uffff", "\U0010ffff"])
    return "".join(part for part in parts if max(part) <= widest)


def dialect_message(rng):
    if rng.random() < 0.5:
        return message(rng, DIALECT_FAMILIES)
    return "".join(fragments(rng, 8, [ELEMENTS, SILENCE, LOOSE, SPACE, TAGS]))


def markup_message(rng):
    """A few of the table's delimiters, so that openers meet their closers."""
    some = [rng.choice(DELIMITERS) for _ in range(3)]
    kin = [text for text in DELIMITERS if some[0].strip("</|[")[:4] in text]
    families = [some, kin, kin, AROUND_MARKUP, AROUND_MARKUP, HALF_DELIMITERS, ELEMENTS, TAGS]
    return message(rng, families) if rng.random() < 0.3 else "".join(fragments(rng, 10, families))


def data_message(rng):
    """It starts as JSON or XML does, and may break off anywhere."""
    start = rng.choice(['{"', "[", '["a", ', "<r>", "<r", "<?xml?>", 'x "', ""])
    return start + "".join(fragments(rng, 14, [DATA, DATA, ELEMENTS, DELIMITERS, LINES, TAGS]))


def dialect_message_near_the_limit(rng):
    before, after = rng.choice(
        [
            ("NO_REPLY", "Hi"), ("Done. NO_REPLY", ""), ("No<tool_call>{", "</tool_call>_REPLY"),
            ("\n<think a='", "'>"), ("a</think>", "b"), ("a</think>\n", "b"), ("a.", "<think>"),
            ("x MEDIA:", "/a.png"), ("\n<think>", "</think>"), ("no_reply<tool_call>{", ""),
            ("So <think>x", "</think>"), ("The <think> a\nMEDIA:/a.png\n", "</think>"),
            ('{"a": "', '</think>"}'), ('x "<|eos|>', '"'),
            ("<tool_call>\nNo tool", "</tool_call>"),
            ("<think>a </think> b", "</think>c"), ('<|tool_call|>{"a":1}', "<|/tool_call|>b"),
        ]
    )  # fmt: skip
    return _stretched(rng, fragments(rng, 4, [ELEMENTS, SILENCE, SPACE]), before, after)


def message_near_the_limit(rng):
    """One fragment is repeated until the text around it is about 16 KiB of UTF-8."""
    parts = fragments(rng, 8)
    before, after = rng.choice(
        [
            ("", ""), ("`", "[[audio_as_voice]]`"), ("a `[[audio_as_voice]]", "`"),
            ("[[", TAGS[0][2:]),
            ('[embed ref="', '" /]'), ("\nMEDIA:/", ".png\r\n"), ("\n```", "`\nMEDIA:/a.png"),
            ("![", "](https://example.com/a.png)"), ("a", TAGS[1]), ("\n", "\nMEDIA:/a.png\n"),
        ]
    )  # fmt: skip
    return _stretched(rng, parts, before, after)


def _stretched(rng, parts, before, after):
    filler = rng.choice(["a", "é", "字", "😀", " ", "\u3000", "\n", "\r\n", " \n", "`", "\\", "-"])
    size = LIMIT - rng.choice([0, len(before), len(before + after)]) + rng.randint(-4, 4)
    parts.insert(
        rng.randint(0, len(parts)), before + filler * (size // len(filler.encode())) + after
    )
    return "".join(parts)


def markdown(rng):
    """A document of nested blocks. Its tags and `MEDIA:` lines are numbered."""
    prefixes = ["> ", ">", "- ", "-", "1. ", "10) ", "+\t", "*    ", " ", "  ", "   ", "    ", "\t"]
    leaves = ["```", "````", "~~~", "``` py", "---", "===", "* * *", "# ", "####### ", "", "", ""]
    inlines = ["`", "`", "``", "```", "\\", " ", "word", "a rather long stretch of plain words"]
    lines = ["Start.", ""]
    for number in range(rng.randint(1, 25)):
        line = "".join(rng.choices(prefixes, k=rng.choice([0, 0, 0, 1, 1, 2, 3])))
        choice = rng.random()
        if choice < 0.4:
            line += rng.choice(leaves)
        elif choice < 0.5:
            line = " " * rng.randint(0, 7) + f"MEDIA:/{number}.png"
        else:
            words = rng.choices(inlines, k=rng.randint(0, 4))
            if rng.random() < 0.5:
                words.insert(rng.randint(0, len(words)), f"[[reply_to:{number}]]")
            line += rng.choice(["", "", "", "# "]) + "".join(words)
        lines.append(line)
    return rng.choice(["\n", "\n", "\r\n"]).join(lines)


def cut(rng, data):
    """`data` in chunks, some of them empty."""
    longest = rng.choice([1, 4, 30, 400]) if len(data) < 2000 else rng.choice([150, 3000])
    chunks, start = [], 0
    while start < len(data):
        end = start + rng.randint(0, longest)
        chunks.append(data[start:end])
        start = end
    return chunks


def to_bytes(text):
    return text.encode("utf-8", "surrogatepass")
