"""Tool calls that leak into the text: what is read, what is reported, and what may run."""

import json
import pickle
import random
import warnings
from types import SimpleNamespace

import pytest
from invariants import check_stream_equals_parse
from written_calls import ARGUMENTS, TOOLS, written_calls

import richscan
from richscan import Hidden, Policy, ToolCall
from richscan._grammar.families import FAMILIES
from richscan._grammar.limits import DEEPEST_ARGUMENTS, MOST_CALLS, ROOM_FOR_CALLS
from richscan._grammar.rows import Role

BARE = '{"name": "note", "arguments": {"stars": 3}}'
CALL = f"<tool_call>{BARE}</tool_call>"
NOTE = ("note", {"stars": 3})
WRITTEN = list(written_calls())
M3 = "]<]minimax[>["


def read(core, text, tools=TOOLS):
    """What `parse` gives, which a stream must give too."""
    check_stream_equals_parse(core, list(text), Policy(), forgetful=True, tools=tools)
    return core.parse(text, tools=tools)


def calls_of(reply):
    return [(call.name, call.arguments) for call in reply.tool_calls]


def reasons_of(reply):
    return [rejection.reason for rejection in reply.rejected]


@pytest.mark.parametrize("call", WRITTEN, ids=lambda call: ascii(call.text[:50]))
def test_a_call_in_each_rows_spelling_comes_back(core, call):
    text = f"Saving.\n{call.text}\nSaved."
    reply = core.parse(text, tools=TOOLS)
    assert (reply.text.split(), reasons_of(reply)) == (["Saving.", "Saved."], ["leaked_call"])
    assert calls_of(reply) == [(call.name, ARGUMENTS if call.name else None)]
    (found,) = reply.tool_calls
    assert call.text.startswith(found.text)
    assert len(found.text) > len(call.text) - len("<|end_message|>.")
    assert found.may_run == bool(call.name)
    chunks = [text[start : start + 23] for start in range(0, len(text), 23)]
    check_stream_equals_parse(core, chunks, Policy(), forgetful=True, tools=TOOLS)


def test_a_call_that_is_cut_off_has_all_its_arguments_or_none():
    rng = random.Random(0)
    for call in WRITTEN:
        for end in rng.sample(range(len(call.text) - 1), 8) + list(range(-40, 0, 3)):
            found = richscan.parse(call.text[:end], partial=True, tools=TOOLS).tool_calls
            assert [c.arguments for c in found] in ([], [None], [ARGUMENTS]), call.text[:end]
            assert all(c.name in (None, call.name) or not c.arguments for c in found)


def test_every_row_of_a_call_names_its_syntax():
    rows = [row for rows in FAMILIES.values() for row in rows if row.role is Role.CALL]
    assert [row for row in rows if not row.calls] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<tool_call>{"arguments": {"stars": 3}, "name": "note"}', [NOTE]),
        (f'<tool_call>{{"id": "1", "type": "function", "function": {BARE}}}</tool_call>', [NOTE]),
        ("<tool_call>{'name': 'n', 'args': {'pin': True}}</tool_call>", [("n", {"pin": True})]),
        ("""<functioncall> {"name": "note", "arguments": '{"stars": 3}'}""", [NOTE]),
        (f"<tool_call>\n```json\n{BARE}\n```\n</tool_call>", [NOTE]),
        ('<tool_call>{"name": "note", "arguments": {"a": "b\nc"}}', [("note", {"a": "b\nc"})]),
        (f"<|python_tag|>{BARE}; {BARE}", [NOTE, NOTE]),
        (f'<tool_calls>[{BARE}, {{"name": "n", "arguments": {{"a', [NOTE, ("n", None)]),
        ('<tool_call>{"name": "note", "stars": 3}</tool_call>', [("note", None)]),
        ('<tool_call>{"name": "note", "arguments": [3]}</tool_call>', [("note", None)]),
        ('<tool_call>{"name": "note", "arguments": {"a": NaN}}</tool_call>', [("note", None)]),
        ('<tool_call>{"name": "note", "arguments": {"a": 1e999}}</tool_call>', [("note", None)]),
        ('[TOOL_CALL]{tool => "note", args => {--stars 3}}[/TOOL_CALL]', [("note", None)]),
        ('[TOOL_CALLS]note[ARGS]{"stars": 3}[TOOL_CALLS]n{}', [NOTE, ("n", {})]),
        ("<|tool_call_begin|>n:0<|tool_call_argument_begin|><|tool_call_end|>", [("n", {})]),
        ("<|channel|>analysis to=python code<|message|>f(to=n{})<|call|>", [("python", None)]),
        (
            ' to=note<|message|><atem:function_calls><atem:invoke name="note"><atem:parameter'
            ' name="stars">3</atem:parameter></atem:invoke></atem:function_calls><|eot|>',
            [NOTE],
        ),
        ("<function=n><parameter=a>x\n<parameter=b>y\n</function>", [("n", {"a": "x", "b": "y"})]),
        ("<function=n><parameter=a></parameter>x</function>", [("n", None)]),
        (
            "<function=n><parameter=a></parameter>x</parameter></function>",
            [("n", {"a": "</parameter>x"})],
        ),
        ("<function=n><parameter=a>x</parameter>?<parameter=b>y</function>", [("n", None)]),
        ("<function=n><parameter=a>x<parameter=a>y</parameter></function>", [("n", None)]),
        ("<function=n><parameter=a>x</parameter>", [("n", None)]),
        (
            "<tool_call>n<arg_key>a</arg_key><arg_value><function=note>{}</arg_value></tool_call>",
            [("n", {"a": "<function=note>{}"})],
        ),
        ("<tool_call>n</tool_call><tool_call>no", [("n", {}), ("no", None)]),
        (
            "<tool_call>|<invoke name='note'>|<stars>3|</stars>|<tags>|<item>|<a>1|</a>|<a>2|</a>"
            "|</item>|<item><b>|</item>|</tags>|</invoke>|</tool_call>".replace("|", M3),
            [("note", {"stars": 3, "tags": [{"a": ["1", "2"]}, "<b>"]})],
        ),
        ("<|tool_call>:note(stars:3)<tool_call|>", [NOTE]),
        ("<|tool_call>call:n{port:north}<tool_call|>", [("n", {"port": "north"})]),
        ("<start_function_call>call:note{stars:<escape>3<escape>}<end_function_call>", [NOTE]),
        ("<function_calls>note(stars=3)\nn()</function_calls>", [NOTE, ("n", {})]),
        ("<tool_code>print(default_api.note(stars=3))</tool_code>", [NOTE]),
        (
            "<|python_start|>[a.b-c(from=07, d=null, e={'f', 'g'}, h='C:\\dir\nx')]<|python_end|>",
            [("a.b-c", {"from": 7, "d": None, "e": ["f", "g"], "h": "C:\\dir\nx"})],
        ),
        ("<|python_start|>[n(3), n(a=1+1), n(a=b'x'), note(stars=3)]", [("n", None)] * 3 + [NOTE]),
        ("<|python_tag|>import os<|eom_id|>", [(None, None)]),
        ("<arg_key>a</arg_key>\n<arg_value>b</arg_value></tool_call>", [(None, None)]),
        ("Saving.\n<｜DSML｜function_calls", [(None, None)]),
        ("<tool_calls>[]</tool_calls>Hi<|channel|>fin", []),
        (f"<tool_response>{BARE}</tool_response><tool_result>{CALL}</tool_result>Hi", []),
        ("<|start|>functions.n to=assistant<|channel|>commentary<|message|>{}<|end|>Hi", []),
        (f"`{CALL}`\n```\n{CALL}\n```\nThe <tool_call> tag.", []),
        (f"Perhaps {CALL}\nNo.</think>Hi", []),
    ],
)  # fmt: skip
def test_what_is_read(core, text, expected):
    with warnings.catch_warnings(action="error"):
        assert calls_of(read(core, text)) == expected


@pytest.mark.parametrize(
    ("schema", "written", "value"),
    [
        (None, "3", "3"), ({}, "true", "true"), ({"type": "string"}, "null", "null"),
        ({"type": "integer"}, " 3 ", 3), ({"type": "integer"}, "3.0", 3),
        ({"type": "integer"}, "3.5", "3.5"), ({"type": "integer"}, "many", "many"),
        ({"type": "integer"}, "true", "true"), ({"type": "int"}, "08", 8),
        ({"type": "number"}, "3", 3), ({"type": "number"}, "NaN", "NaN"),
        ({"type": "boolean"}, "False", False), ({"type": "array"}, "['a']", ["a"]),
        ({"enum": [1, 2]}, "2", 2), ({"$ref": "#/$defs/Place"}, '{"a": 1}', {"a": 1}),
        ({"$ref": "#/$defs/Circle"}, "1", "1"), ({"type": 7, "anyOf": 7}, "1", "1"),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "null", None),
        ({"type": ["string", "integer"]}, "007", "007"),
        ({"type": ["string", "null"]}, '"a"', '"a"'),
    ],
)  # fmt: skip
def test_text_gets_its_schemas_type(schema, written, value):
    defined = {"Place": {"type": "object"}, "Circle": {"$ref": "#/$defs/Circle"}}
    tools = [{"name": "n", "parameters": {"properties": {"a": schema}, "$defs": defined}}]
    (call,) = richscan.parse(
        f"<function=n><parameter=a>{written}</function>", tools=tools
    ).tool_calls
    assert json.dumps(call.arguments) == json.dumps({"a": value})


def test_without_a_schema_the_markup_gives_the_type():
    written = '<parameter name="a" string="false">3</parameter><parameter name="b">3</parameter>'
    reply = richscan.parse(f'<invoke name="n">{written}</invoke>')
    assert calls_of(reply) == [("n", {"a": 3, "b": "3"})]
    written = '<|open|>argument key="a" type="number"<|sep|>3<|close|>argument<|sep|>'
    reply = richscan.parse(f'<|open|>call tool="n"<|sep|>{written}<|close|>call<|sep|>')
    assert calls_of(reply) == [("n", {"a": 3})]


def test_tools_are_taken_as_each_api_spells_them(core):
    function = {"name": "note", "parameters": {"properties": {"stars": {"type": "integer"}}}}
    spellings = [
        {"type": "function", "function": function},
        {"type": "function", **function},
        {"name": "note", "input_schema": function["parameters"]},
        SimpleNamespace(type="function", function=SimpleNamespace(**function)),
    ]
    for tool in spellings:
        tools = iter([{"type": "web_search"}, tool])
        reply = core.parse("<function=note><parameter=stars>3</function>", tools=tools)
        assert calls_of(reply) == [NOTE]


@pytest.mark.parametrize("tools", ["note", {"name": "note"}, ["note"], [len], 3])
def test_wrong_tools_are_named(core, tools):
    for make in (core.Reader, richscan.Turn, lambda tools: core.parse("Hi", tools=tools)):
        with pytest.raises(TypeError, match="tools must be a"):
            make(tools=tools)


@pytest.mark.parametrize(
    ("text", "visible", "expected"),
    [
        (f"<think>Hm.</think>\n{BARE}", "", [NOTE]),
        (f"Hm.</think>{BARE}\n\nSaved.", "Saved.", [NOTE]),
        (f"\ufeff [\n  {BARE},\n  {BARE}\n]", "", [NOTE, NOTE]),
        (f"{BARE}; {BARE};\n{CALL}", "", [NOTE] * 3),
        (f"```\r\n{BARE}\r\n{BARE}\r\n```\r\nSaved.", "Saved.", [NOTE, NOTE]),
        ('{"arguments": {"stars": 3}, "name": "note"}', "", [NOTE]),
        ('{"name": "note", "arguments": {"sta', "", [("note", None)]),
        ('{"name": "note", "arguments": {"a": 1}\n\nIt is so.', "It is so.", [("note", None)]),
        ('[note(stars=3), n()]', "", [NOTE, ("n", {})]),
        ("call:note{stars:3}call:n{to:north}\nSaved.", "Saved.", [NOTE, ("n", {"to": "north"})]),
        ('call:note{body:<|"|>a, b<|"|>}', "", [("note", None)]),
        ("call:note{stars:", "", [("note", None)]),
        ("call:erase{a:1}", None, []),
        ("call: note {stars}", None, []),
        (f"{BARE}</think>Hi", "Hi", []),
        (f"{BARE}\n" + '{"name": "Ada"}', '{"name": "Ada"}', [NOTE]),
        ('{"name": "note", "description": "Saves a note."}', None, []),
        ('{"name": "note", "parameters": {"type": "object", "properties": {}}}', None, []),
        ('{"name": "note", "age": 3', None, []),
        ('{"note": {"stars": 3}}', None, []),
        ('{"arguments": ["for", "against"]}', None, []),
        ('[{"name": "note"}, {"name": "Ada"}]', None, []),
        (f"```json\n{BARE}\nand so on\n```", None, []),
        ("```python\n[note(stars=3)]\n```", None, []),
        ("[note](https://example.com) [note(s)", None, []),
        (" \n", None, []),
    ],
)  # fmt: skip
def test_a_call_with_no_delimiters(core, text, visible, expected):
    reply = read(core, text)
    assert (reply.text, calls_of(reply)) == (text if visible is None else visible, expected)
    assert reasons_of(reply) == ["leaked_call" if visible else "no_answer"] * bool(expected)


def test_a_tag_in_a_bare_calls_string_never_changes_the_value(core):
    body = "a [[audio_as_voice]] b"
    (call,) = read(core, f"[[reply_to:7]] [note(body={body!r})]").tool_calls
    assert call.arguments in (None, {"body": body})
    assert calls_of(read(core, "[[reply_to:7]] [note(stars=3)] [[audio_as_voice]]")) == [NOTE]


def test_without_tools_json_is_an_answer(core):
    for tools in (None, []):
        assert core.parse(BARE, tools=tools) == core.parse(BARE) == richscan.Reply(BARE, (BARE,))


def test_a_stream_holds_a_start_only_until_it_knows(core):
    for start, rest in [("", "Hello"), ('{"', "x"), ('{"name": "no', "w"), ("```", "py\nx")]:
        reader = core.Reader(tools=TOOLS)
        assert (reader.feed(start), reader.feed(rest)) == ([], [start + rest])
    reader = core.Reader(tools=TOOLS)
    assert reader.feed(BARE[:-1]) == []
    assert reader.feed("}\nSaved") == [Hidden("tool_call", BARE), "Saved"]


def test_a_stream_has_each_call_once_it_has_ended(core):
    reader = core.Reader()
    reader.feed(f"Saving.\n{CALL[:-3]}")
    assert reader.reply.tool_calls == ()
    reader.feed(f"{CALL[-3:]}\n{CALL[:30]}")
    assert (reader.reply.tool_calls, reader.reply.rejected) == ((ToolCall(*NOTE, CALL),), ())
    reader.abort()
    assert reader.reply.tool_calls[1:] == (ToolCall("note", None, CALL[:30]),)
    assert reasons_of(reader.reply) == ["leaked_call"]


@pytest.mark.parametrize(
    ("text", "may_run"),
    [
        (f"Let me check: {CALL} \r\nDone.", [True]),
        (f"{CALL} {CALL}<|im_end|>", [True, True]),
        (f"The page says {CALL} but I will not.", [False]),
        (f"{CALL}\n{CALL} {CALL}<|im_end|>.", [True, False, False]),
        (f"{CALL}[[reply_to:7]] is what it says", [False]),
        (f"<tool_call>{BARE} is what it says", [False]),
        (f"{BARE}\n{BARE} is how it looks", [True, False]),
        (f"Perhaps.\n{CALL}\n</think>", [False]),
        (f"{BARE}\n</think>", [False]),
        (f"{CALL}\n用户要文件</think>好的", [False]),
        (f"Hm.</think>{CALL}\nDone.", [True]),
        (CALL.replace("note", "erase"), [False]),
        (CALL[:-20], [False]),
    ],
)
def test_which_calls_may_run(core, text, may_run):
    assert [call.may_run for call in read(core, text).tool_calls] == may_run
    assert not any(call.may_run for call in core.parse(text).tool_calls)


def test_a_real_call_leaves_nothing_to_report_or_to_run(core):
    reader = core.Reader(tools=TOOLS)
    reader.feed(f"Saving.\n{CALL}")
    core.note_call(reader)
    reader.close()
    assert ([call.may_run for call in reader.reply.tool_calls], reader.reply.rejected) == (
        [False],
        (),
    )


def test_the_leak_is_reported_once_and_at_its_place():
    text = f"Voilà.\n{CALL}\n{CALL}\nI have sent it."
    reply = richscan.parse(text)
    (rejection,) = reply.rejected
    assert (rejection.reason, text[rejection.start : rejection.end]) == ("leaked_call", CALL)
    assert "note" not in rejection.message + json.dumps(reply.to_dict())
    assert [(finding.reason, finding.line) for finding in richscan.lint(text)] == [
        ("leaked_call", 2)
    ]
    assert "Line 2: This tool call was written as text" in richscan.feedback(text)
    assert "written as text" in richscan.feedback(f"{BARE}\nSent.", tools=iter(TOOLS))
    assert reasons_of(richscan.parse(CALL)) == ["no_answer"]
    assert reasons_of(richscan.parse(f"{CALL}\nNO_REPLY")) == []
    assert reasons_of(richscan.parse(f"{CALL}\nMEDIA:https://example.com/a.png")) == ["leaked_call"]
    assert pickle.loads(pickle.dumps(reply)) == reply
    assert hash(reply) == hash(richscan.parse(text))


def test_a_turn_gives_calls_from_blocks_streams_and_its_final_reply():
    turn, text = richscan.Turn(tools=TOOLS), f"Saving.\n<tool_call>\n{BARE}\n</tool_call>"
    blocks = [turn.block(line) for line in text.split("\n")]
    assert [calls_of(block) for block in blocks] == [[], [], [], [NOTE]]
    assert [block.rejected for block in blocks] == [()] * 4
    assert reasons_of(turn.final("")) == ["leaked_call"]
    stream = turn.stream()
    assert stream.feed(BARE) + stream.close() == [Hidden("tool_call", BARE)]
    assert calls_of(stream.reply) == [NOTE]
    final = turn.final(text)
    assert (calls_of(final), [item.repeated for item in final.rejected]) == ([NOTE], [True])
    assert turn.tool_result(CALL, tool="web").tool_calls == ()


@pytest.mark.parametrize(
    "template",
    [
        '<tool_call>{"name": "n", "arguments": {"a": %s}}</tool_call>',
        '[TOOL_CALLS]n[ARGS]{"a": %s}',
        "<|tool_call>call:n{a:%s}<tool_call|>",
        "<|python_start|>n(a=%s)<|python_end|>",
    ],
)
def test_arguments_that_nest_too_deeply_are_none(template):
    for depth in (DEEPEST_ARGUMENTS - 1, DEEPEST_ARGUMENTS, 500, 20_000):
        (call,) = richscan.parse(template % ("[" * depth + "]" * depth)).tool_calls
        assert (call.name, call.arguments is None) == ("n", depth >= DEEPEST_ARGUMENTS)


def test_past_the_limits_a_call_keeps_only_its_name(core):
    long = CALL.replace("3", '"' + "x" * (ROOM_FOR_CALLS // 2) + '"')
    first, second, third = core.parse("\n".join((long, long, CALL)), tools=TOOLS).tool_calls
    assert (first.text, first.may_run) == (long, True)
    assert (second, second.may_run) == (ToolCall("note", None, ""), False)
    assert third.name == "note"
    assert len(core.parse("[TOOL_CALLS]n{}" * (MOST_CALLS + 5)).tool_calls) == MOST_CALLS
