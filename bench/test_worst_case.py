"""Inputs built to be slow. Time and memory may grow at most 1.5 times as fast as the input."""

import math

import pytest

import richscan
from bench.backends import cut
from bench.meter import peak_allocation

# The smaller input's size, and how many times as large the other is. Below twice the grammar's
# 16 KiB of look-ahead, linear work would not look linear yet.
SIZES = {"native": (100_000, 10), "python": (32_000, 3)}
CHUNK = 64
IMAGES = richscan.Policy(markdown_images=True, unchecked_files=True, max_items=None)
# In the same paragraph, so that no shortcut can skip the Markdown before it.
ENDING = " end [[reply_to:7]]"


def repeat(unit, visible=None, start=""):
    """A case gives its text for a size, and what stays of it: by default, all."""

    def case(size):
        count = size // len(unit)
        return start + unit * count, start + (unit if visible is None else visible) * count

    return case


def words(text):
    return text.replace("\u2060", "").split()


def growing_backticks(size):
    text = "a " + " ".join("`" * length for length in range(1, math.isqrt(2 * size)))
    return text, text


def numbered(line):
    return lambda size: ("".join(map(line.format, range(size // len(line)))), "")


CASES = {
    "brackets": repeat("["),
    "unclosed_tags": repeat("[[reply_to:a ", start="a "),
    "growing_backticks": growing_backticks,
    "tags_in_spans": repeat("`[[reply_to:1]]` "),
    "tags_after_backtick": repeat("a [[reply_to:1]] ", "a ", start="` "),
    "backslashes": repeat("\\\\\\[["),
    "deep_quotes": repeat("> "),
    "deep_lists": repeat("- "),
    "nested_lines": repeat("> - " * 30 + "a [[reply_to:1]]\n", "> - " * 30 + "a\n"),
    "fences": repeat("```\n[[reply_to:1]]\n```\n"),
    "unclosed_embeds": repeat('[embed a="b" '),
    "unclosed_quotes": repeat("[embed a='"),
    "unclosed_images": repeat("![a](b("),
    "unclosed_alt_text": repeat("![a"),
    "endless_media_line": repeat("MEDIA:/a.png ", start="MEDIA:/" + "a" * 16_384 + " "),
    "endless_blanks": repeat(" ", start="a"),
    "endless_empty_lines": repeat("\n", start="a"),
    "distinct_urls": numbered("MEDIA:https://host{0:07}.example.com/a.png\n"),
    "waiting_audio": numbered("MEDIA:/{0:07}.ogg\n"),
    "directives": repeat("a [[reply_to:1]]\n", "a\n"),
    "glued_words": repeat("MEDIA:/" + "a.pdfThe " * 50 + "\n", "The " + "a.pdfThe " * 49 + "\n"),
    "written_breaks": repeat("MEDIA:/a.png" + "\\n" * 500 + "\n", ""),
}
# These are read in a dialect that has every marker.
EVERY_MARKER = richscan.Policy(
    dialect=richscan.Dialect.named("openclaw", loose_media=True),
    deny_hosts=["example.net"],
    unchecked_files=True,
    max_items=None,
)
DIALECT_CASES = {
    "angles": repeat("<", start="a"),
    "unclosed_attributes": repeat("<think a='", start="a "),
    "unclosed_special_tokens": repeat("<|", start="a "),
    "special_tokens": repeat("a. <|eos|> ", "a. "),
    "mentions": repeat("a <think> b </think> "),
    "elements": repeat("a\n<think>b</think>\n", "a\n"),
    "one_element": lambda size: ("<think>" + "<b <think> `" * (size // 12) + "\n</think>", ""),
    "one_block": lambda size: ("[[tts:text]]" + "[[/tts:" * (size // 7) + "[[/tts:text]]", ""),
    "lone_closers": repeat("a.</think>", ""),
    "closers_before_nothing": repeat("</think>\n", ""),
    "wrappers": repeat("\n<final>a</final>", "\na"),
    "doubted_files": numbered("MEDIA:/{0:07}.png\n"),
    "doubtful_closers": repeat("MEDIA:https://e.com/a.png\n用</think>户\n", "用</think>户\n"),
    "token_lines": repeat("a\nNO_REPLY\n", "a\n"),
    "tokens_in_prose": repeat("a. NO_REPLY "),
    "tokens_before_markup": repeat("a. NO_REPLY" + "<|eos|>" * 200 + " ", "a. NO_REPLY "),
    "stars": repeat("* ", start="a. "),
    "punctuation": repeat("."),
    "loose_keywords": repeat("a MEDIA: "),
    "loose_files": repeat("a **MEDIA:/b.png " * 50 + "\n", "a ** " * 50 + "\n"),
    "list_markers": repeat("- **\n"),
    "half_openers": repeat(
        "<|channel <｜DSML <|tool_call [THINK ◁thin <<<BEGIN \ue200cite; ", start="a "
    ),
    "half_words": repeat("Sender (untrusted. functions.a to=functions assistantfina citetur "),
    "unclosed_parameters": repeat('<invoke name="a <function=b ', start="a "),
    "openers_in_doubt": repeat("a <think>b <tool_call>c; [THINK]d "),
    "files_after_mentions": repeat("a <think> b\nMEDIA:/a.png\n", "a <think> b\n"),
    "closers_in_doubt": lambda size: (
        "<think>" + "a </think> b " * 15 + "c.</think>" + "d " * (size // 2),
        "d " * (size // 2),
    ),
    "endless_json": lambda size: ("[TOOL_CALLS][" + "{}," * (size // 3) + "{}]", ""),
    "calls_without_closers": repeat('a\n<|tool_call|>{"b":1}\n', "a\n"),
    "marks_after_a_quote": repeat("<|eos|>", "", start='é "a'),
    "marks_in_strings": repeat('"a<|eos|>" ', start="a "),
    "marks_between_pairs": repeat('**a**<|eos|>**b** "c"<|eos|>"d" ', '**a****b** "c""d" '),
    "quoted_closers": lambda size: ("<think>" + '"a</think>b" ' * (size // 13) + "\n</think>", ""),
    "json_strings": lambda size: ("[" + '"<think>\\"[[", ' * (size // 16) + "0]",) * 2,
    "open_brackets": repeat('{"a":[', start="["),
    "xml": lambda size: ("<a>" * (size // 21) + "<thought></thought>" * (size // 21),) * 2,
    "half_tags": repeat("<a <b", start="<a>"),
    "calls_that_are_none": repeat("a\n<tool_call> No tool "),
    "closers_in_a_call": lambda size: (
        '<tool_call>{"a": "' + "</tool_call>" * (size // 12) + '"}</tool_call>',
        "",
    ),
    "closers_in_code": repeat("MEDIA:/a.png\n```\n</think>\n```\n", "```\n</think>\n```\n"),
    "data_url": lambda size: ("MEDIA:data:image/png;base64," + "A" * size, ""),
    "split_markers": repeat("MEDIA a [[reply_to a [embed b=c ![d "),
    "pictures": repeat("[![a](https://example.com/a.png)](b) "),
}


def test_the_memory_figures_include_a_backends_buffers(backend):
    """tracemalloc sees what the extension takes from `PyMem_Raw*`, but not from `malloc`."""
    unfinished_line = cut("MEDIA:/" + "a" * 12_000, CHUNK)
    stream = backend.new_stream()
    assert peak_allocation(lambda: any(map(stream.feed, unfinished_line))) > 12_000


@pytest.mark.parametrize("mode", ["whole", "streamed"])
@pytest.mark.parametrize("name", CASES | DIALECT_CASES)
def test_worst_case(name, mode, backend, meter, pytestconfig):
    is_native, (size, factor) = backend.name == "native", SIZES[backend.name]
    size *= factor * pytestconfig.option.worst_case_scale
    if name == "directives" and is_native:
        size *= 17  # a million of them
    if meter.quick:
        size = 4000
    policy = IMAGES if name in CASES else EVERY_MARKER
    backend = backend._replace(policy=policy)

    def prepare(size):
        text, visible = (CASES | DIALECT_CASES)[name](int(size))
        text += ENDING
        if mode == "whole":
            reply = backend.core.parse(text, policy)
            assert (words(reply.text), reply.reply_to_id) == ([*visible.split(), "end"], "7")
            return lambda: backend.core.parse(text, policy)
        chunks = cut(text, CHUNK)
        assert words(backend.streamed(chunks)[0]) == [*visible.split(), "end"]
        return lambda: backend.stream(chunks)

    small, large = prepare(size / factor), prepare(size)
    meter.shortest_round /= 4  # There are hundreds of these races.
    seconds = meter.race("large", large, {"small": meter.clock(small)}, 3 if is_native else 1)
    growth = {"time": seconds["large"] / seconds["small"]}
    if is_native:  # Tracing the fallback's allocations would take many times its own run.
        growth["memory"] = peak_allocation(large) / peak_allocation(small)

    table = f"Worst cases, {backend.name}: growth at {factor}× the input"
    cells = {f"{mode} {what} ×": times for what, times in growth.items()}
    meter.show(table, name, cells | {f"{mode} MB/s": size / seconds["large"] / 1e6})
    for what, times in growth.items():
        label = f"Worst growth in {what} at {factor}× the input, {backend.name}"
        meter.at_most(label, f"{name}, {mode}", times, must=1.5 * factor)
