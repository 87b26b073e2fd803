"""Code regions against two other readers of CommonMark.

markdown-it-py departs from the spec in a few corners, such as a `>` indented by four. There the
port of the spec's reference parser decides.
"""

import random
import re

import commonmark
import generated
from markdown_it import MarkdownIt
from test_properties import ROUNDS

MARKDOWN_IT = MarkdownIt("commonmark", {"html": False, "maxNesting": 200}).disable(
    ["link", "image", "reference", "autolink", "emphasis", "text_join"]
)
TAG = re.compile(r"(?<!\\)(?:\\\\)*\[\[reply_to:(\d+)]]")
MEDIA = re.compile(r"MEDIA:(/\d+\.png)")


def expected(document, code_blocks, code_spans):
    tags = set(TAG.findall(document)) - set(re.findall(r"reply_to:(\d+)", code_blocks + code_spans))
    return tags | (set(MEDIA.findall(document)) - set(MEDIA.findall(code_blocks)))


def by_markdown_it(document):
    tokens = MARKDOWN_IT.parse(document)
    blocks = [
        token.info + token.content for token in tokens if token.type in ("fence", "code_block")
    ]
    spans = [
        child.content
        for token in tokens
        for child in token.children or ()
        if child.type == "code_inline"
    ]
    return expected(document, " ".join(blocks), " ".join(spans))


def by_reference_parser(document):
    nodes = [node for node, _ in commonmark.Parser().parse(document).walker()]
    blocks = [(node.info or "") + node.literal for node in nodes if node.t == "code_block"]
    spans = [node.literal for node in nodes if node.t == "code"]
    return expected(document, " ".join(blocks), " ".join(spans))


def test_code_regions(core):
    count, departures = round(1500 * ROUNDS), 0
    for seed in range(count):
        document = generated.markdown(random.Random(seed))
        found = {directive.value for directive in core.scan(document)}
        if found != by_markdown_it(document):
            departures += 1
            assert found == by_reference_parser(document), repr(document)
    assert departures < count / 50
