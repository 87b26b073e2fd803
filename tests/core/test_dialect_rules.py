"""The dialects' rules and corners beyond their examples, each with its right value."""

import pickle
import tracemalloc

import pytest
from generated import LIMIT
from invariants import OPEN, PROTOCOL, check_stream_equals_parse, merged

from richscan import Dialect, Hidden, Policy, Retraction
from richscan._grammar.limits import ROOM_FOR_CALLS

OPENCLAW, HERMES = Policy(dialect="openclaw", **OPEN), Policy(dialect="hermes", **OPEN)
URL = "https://cdn.example.com/a.png"


def changed(**overrides):
    return Policy(dialect=Dialect.named("openclaw", **overrides), **OPEN)


def read(core, text, policy=OPENCLAW):
    check_stream_equals_parse(core, list(text), policy, forgetful=True)
    return core.parse(text, policy)


@pytest.mark.parametrize(
    ("text", "visible", "reasoning"),
    [
        ('<mm:Think effort="high">a</THINKING >b', "b", "a"),
        ("<think>a</think>b\n<thought>c</thought>", "b", "a\nc"),
        ("<think>a\n<final>b</final>", "b", "a\n"),
        ("<think>\n```\n</think>\n[[reply_to:1]] b", "b", "\n```\n"),
        ("<think>`a</think>[[reply_to:1]] `b", "`b", "`a"),
        ("<think>Use <think>…</think> here.</think>b", "b", "Use <think>…</think> here."),
        ("<think>I use <think> tags.\n</think>b", "b", "I use <think> tags.\n"),
        ('<think>Say "</think>" last</think>b', "b", 'Say "</think>" last'),
        ("<think>On `<think>` tags.</think>b", "b", "On `<think>` tags."),
        ("<think>As `<think></think>`.\nNo.</think>b", "b", "As `<think></think>`.\nNo."),
        ("<think>As `<final>{a}</final>`.</think>b", "b", "As `<final>{a}</final>`."),
        ("<think>Run `ls`</think>Run `ls`.", "Run `ls`.", "Run `ls`"),
        ("<think>Run `ls`<final>{`ls`}", "{`ls`}", "Run `ls`"),
        ("Sure. <think>a</think> b", "Sure. b", "a"),
        ("42.<think>a</think>", "42.", "a"),
        ("The <think> tag.\n<think>a</think>b", "The <think> tag.\nb", "a"),
        ("<think>a</think>```\n[[reply_to:1]]\n```", "```\n[[reply_to:1]]\n```", "a"),
        ("a</think>b</think>c</think>", "c", "a\nb"),
        ("a</think>\n\n  - b", "  - b", "a"),
        ("a</think><tool_call>{}", "", "a"),
        ("<final>It is 42 </final>.", "It is 42.", ""),
        ("a</tool_call> b", "a b", ""),
        ("[[tts]]Hi[[/tts]]", "Hi", ""),
        ("a <|" + "字" * 64 + "|>", "a", ""),
    ],
)
def test_elements(core, text, visible, reasoning):
    reply = read(core, text)
    assert (reply.text, reply.reasoning) == (visible, reasoning)


@pytest.mark.parametrize(
    "text",
    [
        "1. <think>\n2. <final>", "<thought experiment>", "    <think>a", "With (</think>) now",
        "Ends at </think>.", "Ends at </think> ещё", "a <|" + "b" * 65 + "|>", "a <||>", "a <|b｜>",
        "a [[/reply_to_current]]", "* NO_REPLY now", "NO_REPLY это", "Done NO_REPLY", "\\NO_REPLY",
        "Done. NO_REPLY.", "Done. NO_REPLY\nMore.", "Hi\nno_reply", "...",
        "~~~\nNO_REPLY\n~~~", "Hi\nNO_REPLY Hello", "no_reply " * 29, "NO_REPLY: nothing new",
        "[SILENT]",
    ],
    ids=lambda text: ascii(text)[:40],
)  # fmt: skip
def test_prose(core, text):
    assert read(core, text) == core.parse(text, PROTOCOL)


@pytest.mark.parametrize(
    ("text", "visible", "token"),
    [
        ("“no_reply” …", "", "NO_REPLY"),
        ('{ "action": "HEARTBEAT_OK" }', "", "HEARTBEAT_OK"),
        ("    HEARTBEAT_OK", "", "HEARTBEAT_OK"),
        ("NO_REPLY .", "", "NO_REPLY"),
        ("HEARTBEAT_OK\nNO_REPLY", "", "HEARTBEAT_OK"),
        ("[[reply_to_current]] NO_REPLY", "", "NO_REPLY"),
        ("<final>NO_REPLY</final>", "", "NO_REPLY"),
        ("HEARTBEAT_OK All fine.", "All fine.", "HEARTBEAT_OK"),
        ("NO_REPLY MEDIA:/a.png", "M\u2060EDIA:/a.png", "NO_REPLY"),
        ("**Done.**NO_REPLY", "**Done.**", "NO_REPLY"),
        ("Done (twice) **NO_REPLY**<|eos|>\n", "Done (twice)\n", "NO_REPLY"),
        (f"Done. NO_REPLY\nMEDIA:{URL}\n<think>a", "Done.", "NO_REPLY"),
        ("NO_REPLY\n</think>Hi", "Hi", None),
    ],
)
def test_silence(core, text, visible, token):
    reply = read(core, text)
    assert (reply.text, reply.silence_token, reply.silent) == (visible, token, not visible)


@pytest.mark.parametrize(
    ("text", "visible", "sources"),
    [
        ("Here: MEDIA:/s/Q3 plan.pdf is it", "Here: is it", ["/s/Q3 plan.pdf"]),
        ("See MEDIA:/s/Makefile, then build", "See then build", ["/s/Makefile"]),
        ("See MEDIA:/s/a<1> now", "See now", ["/s/a<1>"]),
        ("See _MEDIA:/s/a_b_ now", "See now", ["/s/a_b"]),
        ("**MEDIA:** /s/a.png", "", ["/s/a.png"]),
        ("A\n12. **MEDIA:/s/a.png**\nB", "A\nB", ["/s/a.png"]),
        ("- MEDIA:/s/a.png the chart", "- the chart", ["/s/a.png"]),
        (f"图片MEDIA：{URL}。", "图片", [URL]),
        ("Here: MEDIA:/s/a.png. <think>Or MEDIA:/s/b.png?</think>", "Here:", ["/s/a.png"]),
        ("Here: MEDIA:a.png", None, []),
        ("Here: Media:/s/a.png", None, []),
        ("Here: \\MEDIA:/s/a.png", None, []),
        ("> `a\n> b MEDIA:/s/a.png MEDIA:/s/b.png\n\nc", None, []),
        ("- `MEDIA:/s/a.png`", None, []),
    ],
)
def test_loose_media(core, text, visible, sources):
    reply = read(core, text, HERMES)
    assert reply.text == (text if visible is None else visible)
    assert [item.source for item in reply.media] == sources


@pytest.mark.parametrize(
    ("text", "visible", "sources"),
    [
        (r"MEDIA:my song.mp3\r\n\r\nEnjoy", "Enjoy", ["my song.mp3"]),
        (rf"MEDIA:{URL}\n\nEnjoy", "Enjoy", [URL]),
        (r"MEDIA:/s/a.qqq\nb", "", [r"/s/a.qqq\nb"]),
        ("MEDIA:/s/a.PNGThe end", "The end", ["/s/a.PNG"]),
        ("MEDIA:/s/a.docxI made it", "I made it", ["/s/a.docx"]),
        ("MEDIA:/s/a.pdfOpenAI has /s/b", "OpenAI has /s/b", ["/s/a.pdf"]),
        ("MEDIA:/s/a.jsonSchema  \n", "", ["/s/a.jsonSchema"]),
        ("MEDIA:/s/notes.CD copy", "", ["/s/notes.CD copy"]),
        ("MEDIA:/s/a b <｜end｜> c", "<｜end｜> c", ["/s/a b"]),
    ],
)
def test_what_ends_a_path_in_every_dialect(core, text, visible, sources):
    reply = read(core, text, PROTOCOL)
    assert (reply.text, [item.source for item in reply.media]) == (visible, sources)


def test_what_went_is_in_hidden_segments(core):
    reply = core.parse("a</think>Hi <tool_call>{}</tool_call>[[tts:text]]b", OPENCLAW)
    assert reply.segments == (
        Hidden("think", "a", True), "Hi", Hidden("tool_call", "{}"), Hidden("tts:text", "b")
    )  # fmt: skip


def test_scan_lists_only_directives_that_count(core):
    text = f"[[reply_to:1]]</think><final>[[tts:a=1]] NO_REPLY\n<think>\nMEDIA:{URL}"
    assert [(d.kind, d.value) for d in core.scan(text, OPENCLAW)] == [("tag", "tts:a=1")]


@pytest.mark.parametrize("opener", ["", "<think>"])
def test_a_message_may_start_in_reasoning(core, opener):
    policy = changed(starts_in_reasoning=True)
    reply = read(core, f"{opener}MEDIA:{URL}\n</think>Hi", policy)
    assert (reply.text, reply.media, reply.reasoning) == ("Hi", (), f"MEDIA:{URL}\n")


def test_without_lone_closers_a_stray_one_just_goes(core):
    assert read(core, "a.</think>b", changed(lone_closers=False)).text == "a. b"


def test_a_retraction_resets_the_stream(core):
    reader = core.Reader(OPENCLAW)
    assert reader.feed(f"[[reply_to:1]] [[tts]] Send\nMEDIA:{URL} ../b.png\n") == ["Send"]
    assert reader.feed("</think>[[audio_as_voice]]\n") == []
    assert reader.feed("Hi")[-2:] == [Retraction(), "Hi"]
    assert reader.close() == []
    assert reader.reply == core.parse("[[audio_as_voice]]")


@pytest.mark.parametrize(
    ("policy", "before", "waits"),
    [
        (OPENCLAW, "", True),
        (OPENCLAW, "<think>a</think>", True),
        (changed(lone_closers=False), "", False),
        (changed(starts_in_reasoning=True), "a</think>", True),
        (changed(starts_in_reasoning=True, lone_closers=False), "a</think>", False),
    ],
)
def test_a_file_waits_while_a_closer_could_refuse_it(core, policy, before, waits):
    reader = core.Reader(policy)
    early, late = reader.feed(f"{before}MEDIA:{URL}\nHi"), reader.close()
    assert "Hi" in early
    assert core.parse(f"MEDIA:{URL}").media[0] in (late if waits else early)


@pytest.mark.parametrize(
    ("policy", "text", "held"),
    [
        (OPENCLAW, "NO_REPLY", "NO_REPLY"), (OPENCLAW, "No", "No"), (OPENCLAW, "No ", " "),
        (OPENCLAW, "No,", ""), (OPENCLAW, "Say NO_RE", ""), (OPENCLAW, "Done. **NO", " **NO"),
        (OPENCLAW, "Done. Now", ""), (OPENCLAW, "a **", ""), (OPENCLAW, "a <thi", " <thi"),
        (OPENCLAW, "a < b", ""), (OPENCLAW, "a <b>", ""), (OPENCLAW, "`a`\n```\nNO", ""),
        (HERMES, "a\n- **MED", "\n- **MED"), (HERMES, "a\n- b", ""), (HERMES, "a MEDIA: b d", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)  # fmt: skip
def test_only_what_could_still_go_waits(core, policy, text, held):
    for chunks in ([text], text):
        reader = core.Reader(policy)
        assert "".join(s for chunk in chunks for s in reader.feed(chunk)) + held == text


@pytest.mark.parametrize("opening", ["<think>", "No<tool_call>{", "Done. NO_REPLY\n<think>", ""])
def test_a_stream_keeps_none_of_a_hundred_megabytes(core, opening):
    reader, chunk = core.Reader(OPENCLAW), "Let me see: `a` is [[b]], so MEDIA:/c.png.\n" * 25
    # The twin shows the same in far less.
    count = (10**8 if core.kernel() != "none" else 3 * 10**5) // len(chunk)
    # A tool call is kept as far as there is room for it, which this fills.
    reader.feed(opening + "x" * ROOM_FOR_CALLS * opening.endswith("{"))
    tracemalloc.start()
    try:
        assert sum(len(reader.feed(chunk)) for _ in range(count)) >= count - LIMIT // len(chunk) - 1
        assert tracemalloc.get_traced_memory()[1] < 8 * LIMIT
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Hi <thi", "Hi"), ("Hi <", "Hi <"), ("NO_RE", ""), ("NO", "NO"), ("Hi <|im_e", "Hi"),
        ("Hi\n- MEDIA:https://e.com/a?si", "Hi\n-"), ("Hi MEDIA: is", "Hi"), ("Hi [[as_doc", "Hi"),
    ],
)  # fmt: skip
def test_an_abort_drops_half_a_marker(core, text, visible):
    reader = core.Reader(HERMES)
    assert "".join(merged(reader.feed(text) + reader.abort())) == visible


@pytest.mark.parametrize(
    ("text", "visible", "sources"),
    [
        ("See MEDIA:/s/a.png and the re", "See and the re", ["/s/a.png"]),
        ("See **MEDIA:/s/a.png** and MEDIA:/s/b.p", "See and", ["/s/a.png"]),
        ("MEDIA:/s/a.png is the cha", "is the cha", ["/s/a.png"]),
        ("MEDIA:/s/a.png /s/b.p", "", []),
        ("MEDIA:/s/my first pl", "", []),
        ("Hm\nMEDIA:/s/a.png\nNo.", "Hm\nNo.", ["/s/a.png"]),
        ("Hm\nMEDIA:/s/a.png\nNo.</thi", "Hm\nNo.", []),
        ("<final>MEDIA:/s/a.png\nHere.</fin", "Here.", ["/s/a.png"]),
    ],
)
def test_an_abort_keeps_the_sources_that_are_sure(core, text, visible, sources):
    reader = core.Reader(HERMES)
    segments = reader.feed(text) + reader.abort()
    assert "".join(item for item in segments if isinstance(item, str)) == visible
    assert [item.source for item in reader.reply.media] == sources


def test_a_callers_own_dialect(core):
    dialect = Dialect(reasoning=["Plan"], hidden=["note:x"], wrappers=["a"], silent=["Skip-it"])
    text = "<plan>p</plan><A>Hi [[note:x]]n[[/note:x]]</a>\nSkip-it\n<think>t</think>"
    reply = read(core, text, Policy(dialect=dialect))
    assert (reply.text, reply.silence_token) == ("Hi\n<think>t</think>", "Skip-it")
    assert reply.segments[0] == Hidden("Plan", "p", True)
    assert pickle.loads(pickle.dumps(dialect)) == dialect


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"tags": ["a b"]}, ValueError, "no name"),
        ({"tags": [""]}, ValueError, "no name"),
        ({"silent": ["[a"]}, ValueError, "no name"),
        ({"wrappers": ["a:b"]}, ValueError, "no name"),
        ({"tags": ["a" * 65]}, ValueError, "over 64"),
        ({"hidden": [f"a{n}" for n in range(65)]}, ValueError, "at most 64"),
        ({"tags": ["Reply_To"]}, ValueError, "clashes"),
        ({"tags": ["pin", "PIN"]}, ValueError, "clashes"),
        ({"hidden": ["reply_to:x"]}, ValueError, "clashes"),
        ({"reasoning": ["a"], "hidden": ["A"]}, ValueError, "clashes"),
        ({"starts_in_reasoning": True}, ValueError, "never end"),
        ({"tags": "pin"}, TypeError, "list of strings"),
        ({"loose_media": 1}, TypeError, "True or False"),
    ],
)
def test_a_bad_dialect_is_refused(options, error, cause):
    with pytest.raises(error, match=cause):
        Dialect(**options)


def test_an_unknown_dialect_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'claw'.*openclaw, hermes"):
        Policy(dialect="claw")


@pytest.mark.parametrize(
    "rest",
    [
        "用户想要这个文件</think>答案是四十二。",
        "So I will answer\n</think> the sum is 42.",
        "So I will answer\nassistantfinal the sum is 42.",
        "结束标记是</think>。之后是答案。",
        "The tag </think> ends it.",
        "用<think>开始，以</think>结束",
    ],
)
def test_a_closer_in_prose_keeps_the_words_and_not_the_file(core, rest):
    later = URL.replace("a.png", "b.png")
    reply = read(core, f"MEDIA:{URL}\n{rest}\nMEDIA:{later}", Policy())
    assert (reply.text, reply.reasoning) == (rest, "")
    assert [(item.source, item.reason) for item in reply.rejected] == [(URL, "in_reasoning")]
    assert [item.source for item in reply.media] == [later]


def test_a_token_gives_the_same_reply_each_time_and_under_each_policy(core):
    for policy in (Policy(), Policy(), Policy(embeds=False)):
        reply = core.parse("HEARTBEAT_OK", policy)
        assert (reply.text, reply.silent, reply.silence_token) == ("", True, "HEARTBEAT_OK")
    assert core.parse("HEARTBEAT_OK", HERMES).text == "HEARTBEAT_OK"
