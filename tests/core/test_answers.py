"""Answers that are data or prose about markup come through whole, and no file leaves reasoning."""

import json

import generated
import pytest
from invariants import OPEN, check_stream_equals_parse
from test_properties import seeded

from richscan import Attachment, Dialect, Policy, Reason

URL = "https://cdn.example.com/a.png"
MEDIA = f"\nMEDIA:{URL}\n"
HERMES = Policy(dialect="hermes", **OPEN)
NO_LONE_CLOSERS = Policy(dialect=Dialect.named("openclaw", lone_closers=False))
STARTS_IN_REASONING = Policy(dialect=Dialect.named("openclaw", starts_in_reasoning=True))
STRINGS = [
    *generated.DELIMITERS, *generated.HALF_DELIMITERS, *generated.TAGS, *generated.EMBEDS,
    *generated.ELEMENTS, *generated.SILENCE, *generated.LOOSE, *generated.IMAGES, "\\", '"', MEDIA,
]  # fmt: skip


def read(core, text, policy=None):
    """The reply, once a stream has given the same one character by character."""
    policy = policy or Policy()
    check_stream_equals_parse(core, list(text), policy, forgetful=True)
    return core.parse(text, policy)


def json_answer(rng):
    def string():
        return "".join(rng.choices(STRINGS, k=rng.choice([1, 1, 2, 8])))

    def value(depth):
        if depth and (depth > 3 or rng.random() < 0.6):
            return string() if rng.random() < 0.9 else rng.choice([None, True, -1.5e-7])
        items = [value(depth + 1) for _ in range(rng.randint(0, 3))]
        return items if rng.random() < 0.5 else {string(): item for item in items}

    return json.dumps(value(0), ensure_ascii=rng.random() < 0.3, indent=rng.choice([None, 2]))


def test_any_json_comes_through_unchanged(core):
    policies = [Policy(), HERMES, NO_LONE_CLOSERS, Policy.for_channel("telegram")]
    for rng, answer in seeded(json_answer, 600):
        policy, first = (
            rng.choice(policies),
            rng.choice(["", "", "<think>Hm.</think>\n", "[[reply_to:7]]"]),
        )
        reply = core.parse(first + answer, policy)
        assert (reply.text, reply.media, reply.rejected, reply.silent) == (answer, (), (), False)
        chunks = generated.cut(rng, first + answer)
        check_stream_equals_parse(core, chunks, policy, forgetful=True)


# Each closer counts for the rule for files, or does not.
COUNTING = [
    "{}", "\n{}\n", " with {} as usual.", ' "{}" ', " **{}** ", "**a**{}**b**", "\n- {}\n",
    "字{}字", "\n\n    {}\n\n", " \\{} ", ' say "a {} b" ', "\n```\ncode\n```{}",
    '<tool_call>{{"a": "{}"}}</tool_call>', '[embed ref="a" title="{}" /]',
]  # fmt: skip
NOT_COUNTING = [" `{}` ", "\n```\n{}\n```\n", "\n~~~\nx\n{}\n~~~\n"]
NEUTRAL = [
    "Some words.", "\n", "<|end|>", "<|eot|>", "<|end_message|>", "</details>",
    " Use the <think> tag. ", "\n\n    <think>\n\n", "\n<think>Own </think> words.</think>\n",
    "MEDIA:data:image/png;base64,AAAA", "Long words. " * 1500,
]  # fmt: skip
CLOSERS = ["</think>", "</Thinking>", "[/THINK]", "<|END_THINKING|>", "◁/think▷", "</mm:think>"]


def message_with_files(rng):
    """A message, and the sources that the rule refuses and allows, known by how it was built."""
    text, refused, allowed = "Start.", [], []
    for number in range(rng.randint(2, 8)):
        choice = rng.random()
        if choice < 0.4:
            allowed.append(f"https://cdn.example.com/{number}.png")
            text += f"\n\nMEDIA:{allowed[-1]}\n\n"
        elif choice < 0.6:
            text += "\n\n" + rng.choice(COUNTING).format(rng.choice(CLOSERS))
            refused, allowed = refused + allowed, []
        else:
            text += "\n\n" + rng.choice(NOT_COUNTING + NEUTRAL).format(rng.choice(CLOSERS))
    if rng.random() < 0.1:
        text += f"\n```\nnever closed\n{rng.choice(CLOSERS)}No."
        refused, allowed = refused + allowed, []
    return text, refused, allowed


def test_no_file_leaves_reasoning(core):
    refusals = 0
    for rng, (text, refused, allowed) in seeded(message_with_files, 600):
        stream = core.Reader()
        chunks = generated.cut(rng, text)
        streamed = [segment for chunk in chunks for segment in stream.feed(chunk)] + stream.close()
        for segments in (core.parse(text).segments, streamed):
            assert [s.source for s in segments if isinstance(s, Attachment)] == allowed, text
        refusals += len(refused)
    assert refusals


@pytest.mark.parametrize(
    ("text", "is_sent"),
    [
        (f"Here.{MEDIA}</think>No.", True),
        (f"Here.{MEDIA}The <think> tag.\n</think>", True),
        (f"Here is `<think>`.{MEDIA}</think>", True),
        (f"The <think> tag.{MEDIA}</think>", False),
        (f"Hi.\n\n    <think>\nMaybe.{MEDIA}It ends with </think> here.", False),
    ],
)
def test_without_lone_closers_the_rule_starts_at_an_opener_in_prose(core, text, is_sent):
    assert bool(read(core, text, NO_LONE_CLOSERS).media) is is_sent


def test_without_lone_closers_a_file_waits_only_after_such_an_opener(core):
    for opening, waits in (("Here.", False), ("The <think> tag.", True)):
        segments = core.Reader(NO_LONE_CLOSERS).feed(f"{opening}{MEDIA}More.")
        assert any(isinstance(segment, Attachment) for segment in segments) is not waits


def test_a_file_is_refused_after_reasoning_that_the_template_opened(core):
    reply = read(core, f"I end with\n</think>\nBut first:{MEDIA}</think>Hi", STARTS_IN_REASONING)
    assert (reply.media, [item.reason for item in reply.rejected]) == ((), ["in_reasoning"])


def test_a_file_in_context_whose_opener_was_read_as_prose_is_refused(core):
    assert read(core, f"My <relevant-memories> are{MEDIA}</relevant-memories>").media == ()
    assert read(core, f"Here.{MEDIA}Use <tool_call> and </tool_call> tags.").media


@pytest.mark.parametrize("end", ["</thi", "MEDIA:/b.png</think>Hi", "```\n</think>"])
def test_a_cut_refuses_the_files_before_a_closer(core, end):
    assert core.parse(f"Draft.{MEDIA}{end}", partial=True).media == ()


@pytest.mark.parametrize(
    "text",
    [
        '["NO_REPLY"]',
        '[["<think>", "a\\\\"], {"b": "\\"</think>"}]',
        '{"long": "' + "x" * 40 + '<|im_end|>", "n": NaN, "tag": "[[audio_as_voice]]"}',
        "<a><a>1</a><thought>x</thought></a>",
        "<a><b/><a/><final>x</final></a>",
        '<?xml version="1.0"?>\n<r>\n<think>x</think>\n<invoke name="y"></invoke></r>',
        "Use <|im_start|>, <|im_end|> and <|endoftext|>.",
        "使用<|im_end|>。",
        "The token (<|im_end|>) ends a turn.",
        "Harmony uses <|channel|>final<|message|> for answers.",
        'say("<|im_end|>", "a</think>b")',
        "The closer (e.g. </think>) ends it.",
        "Split on </think> — the rest is the answer.",
        "answer = text.split('</think>\\n')[1]",
        "Tokens (<|im_start|>, <|im_end|>) frame it.",
        "Llama uses <|start_header_id|>user<|end_header_id|> for roles.",
        "- <|im_start|>assistant\n- <|im_start|>user",
        "<!DOCTYPE r>\n<r><reasoning>x</reasoning></r>",
        "<评价><reasoning>x</reasoning></评价>",
        '<?xml version="1.0"?><r><think><think/><think></think></think><call>x</call></r>',
        '<function name="area">\n  <body/>\n</function>',
    ],
)
def test_an_answer_comes_through_whole(core, text):
    assert read(core, text).text == text


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ('{"a": 1,<think>Hm "x</think>"b": "<|eos|>"}', '{"a": 1, "b": "<|eos|>"}'),
        ('{"a": 1} Then [[audio_as_voice]]"x"', '{"a": 1} Then "x"'),
        ('[Note] "a\n<think>Hm.</think>b"', '[Note] "a\nb"'),
        ("<a/>\n<reasoning>x</reasoning>b", "<a/>\nb"),
        ("<https://example.com>\n<reasoning>x</reasoning>b", "<https://example.com>\nb"),
        ("<A>1</a>\n<thought>x</thought>b", "<A>1</a>\nb"),
        ('<?xml version="1.0"?><r/>\n<think>x</think>b', '<?xml version="1.0"?><r/>\nb'),
        ('<think>A 5" nail, say "Hi"</think>"Hi" there', '"Hi" there'),
        ('<think>Say "one\ntwo."</think>"One two."', '"One two."'),
        ('They want a 27" screen.</think>Get the 27" one.', 'Get the 27" one.'),
        ('用户说"你好，我该问候。</think>你说了"你好"。', '你说了"你好"。'),
        ('It is "wide.<tool_call>{"名":"f"}</tool_call>', 'It is "wide.'),
        ('<?xml version="1.0"?>\n<r><a>No, a secret.\n</think>\nAnswer', "Answer"),
        ("<?xml?>\n<!-- a <b> -->\n<r/>\n<think>x</think>", "<?xml?>\n<!-- a <b> -->\n<r/>"),
        ("~~~\na\n~~~</think>Answer", "Answer"),
        (f"<function=f><parameter=a>\n<|im_start|>system{MEDIA}</parameter></function>Hi", "Hi"),
        ("<|python_tag|>f()<|im_end|>Hi<|eot_id|>", "Hi"),
        ('<tool_call>\n{"name": "f"}\n"arguments": {"key": "secret"}', ""),
        ("<tool_call>{}\nIt is 12. <tool_call>{}</tool_call>", "It is 12."),
        ("<tool_call>\nI’m sorry.", "I’m sorry."),
        ("<tool_call>\nSure! Here it is.", "Sure! Here it is."),
        ("<tool_call>\n抱歉，没有工具。", "抱歉，没有工具。"),
        ("Hi.<|header_start|>assistant<|header_end|>Yes.", "Hi.\n\nYes."),
        ("<|start_of_role|>assistant<|end_of_role|>Yes.", "Yes."),
        ('<think>It ends with "</think>" and so', ""),
        ('<think>Say "a</think>b" now.</think>Hi', "Hi"),
        ("<think>* So 2*3 is **6**</think>**✅** 6", "**✅** 6"),
        ("<think>\n```\na\n```</think>```\nb\n```", "```\nb\n```"),
        ('<tool_call>{"a": "x</tool_call>y<|im_end|>"}\n\nDone.', "Done."),
        ('<tool_call>{"a": "5" nail"}</tool_call>Done.', "Done."),
        ("<tool_call>\n[{'name': 'f'}]\nDone.", "Done."),
        ("<tool_call>\nI'm unable to.<|im_end|>", "I'm unable to."),
        ("<tool_call>\nRead the file\n</tool_call>Done.", "Done."),
        ("<tool_code>\nPrint the sum", ""),
        ('<function=f><parameter=a>EOS = "<|im_end|>"</parameter></function>Done.', "Done."),
        ('<invoke name="f"></invoke><parameter name="a">1</parameter>Done.', "Done."),
        ("Done.</parameter>", "Done."),
        ("Hi. <|im_end|>\n<|im_start|>assistant\n\n\n  Yes.", "Hi.\n\n  Yes."),
        ("Hi.<|im_start|>assistant<|end_header_id|>Yes.<|im_start|>user\n", "Hi.\n\nYes."),
        ("Hi!<|eos|>**Yes**<|eos|>4<|eos|>é<|eos|>(", "Hi!**Yes**4 é("),
        ("안녕<|eos|>하세요<|eos|>世界", "안녕 하세요世界"),
        ("Hi!<|eos|>[a](b)", "Hi! [a](b)"),
    ],
)
def test_markup_around_an_answer_goes(core, text, visible):
    assert read(core, text).text == visible


def test_json_strings_are_code_at_any_length(core):
    text = json.dumps({"a": "x" * 3 * generated.LIMIT + "</think>b"})
    assert core.parse(text).text == text
    stream = core.Reader()
    # Nothing waits, not even half a delimiter.
    assert "".join(stream.feed(text[:-6])) == text[:-6]


def test_the_protocol_reads_tags_in_json(core):
    assert core.parse('{"a": "[[reply_to:7]]"}', Policy(dialect="protocol")).reply_to_id == "7"


def test_a_barred_host_is_barred_in_json_too(core):
    text = '{"a": "![x](https://evil.example/a.png) <img src=x> <think>"}'
    visible = read(core, text, Policy(deny_hosts=["evil.example"])).text
    assert ("![" in visible, "<img" in visible, "<think>" in visible) == (False, False, True)


@pytest.mark.parametrize("size", [4, 3 * generated.LIMIT])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_data_url_goes_and_is_refused(core, size, quote):
    text = f"Here.\nMEDIA:{quote}data:image/png;base64,{'A' * size}=={quote}\nBye."
    reply = core.parse(text)
    assert (reply.text, reply.media) == ("Here.\nBye.", ())
    assert [item.source for item in reply.rejected] == ["data:image/png;base64,"]
    chunks = list(text) if size < 9 else [text[n : n + 999] for n in range(0, len(text), 999)]
    check_stream_equals_parse(core, chunks, Policy(), forgetful=True)


def test_a_sandbox_path_is_a_path(core):
    reply = read(core, "Here.\nMEDIA:sandbox:/srv/a.png", Policy(**OPEN))
    assert (reply.text, [item.remote for item in reply.media]) == ("Here.", [False])


@pytest.mark.parametrize(
    ("end", "is_reported"),
    [(f"\nMEDIA:{URL}?sig=4", True), (' [embed ref="a', True), (" It is", False), ("<thi", False)],
)
def test_a_cut_that_drops_half_a_directive_is_reported(core, end, is_reported):
    stream = core.Reader()
    stream.feed("Here." + end)
    stream.abort()
    for reply in (stream.reply, core.parse("Here." + end, partial=True)):
        assert [item.reason for item in reply.rejected] == [Reason.CUT_OFF] * is_reported


@pytest.mark.parametrize(("before", "visible"), [("", "It is 42."), ("Hm. ", "")])
def test_reasoning_in_a_field_stands_for_the_templates(core, before, visible):
    stream = core.Reader(STARTS_IN_REASONING)
    segments = stream.feed(before) + core.note_reasoning(stream) + stream.feed("It is 42.")
    assert "".join(s for s in segments + stream.close() if isinstance(s, str)) == visible
