"""One call with awkward values, as each row of the table of families would spell it."""

import json
from typing import NamedTuple

from richscan._grammar.families import CALL_ELEMENTS, FAMILIES
from richscan._grammar.patterns import example_of, pattern_of
from richscan._grammar.rows import CallSyntax, Role, Row

ARGUMENTS = {
    "body": "She said \"a < b\" & 'c' > d.\n\n  字 😀 {x] \\d to=ada <b>7</b>\n",
    "zip": "007",
    "stars": -3,
    "ratio": 0.5,
    "pin": True,
    "owner": None,
    "tags": [["a", "}"], [], {"k": [1, 2]}],
}
SCHEMA = {
    "type": "object",
    "properties": {
        "body": {"type": "string"},
        "zip": {"type": "string"},
        "stars": {"type": "integer"},
        "ratio": {"type": "number"},
        "pin": {"type": "boolean"},
        "owner": {"type": ["string", "null"]},
        "tags": {"type": "array"},
    },
}
# These are the names in the examples of the openers.
TOOLS = [{"name": name, "input_schema": SCHEMA} for name in ("save_note", "Jupiter", "note", "n")]
NAME, AS_JSON = "save_note", json.dumps(ARGUMENTS, ensure_ascii=False)


def tags(template):
    """The template is filled with each key, its value as text, and whether that is a string."""
    return "".join(
        template.format(key, value if is_text else json.dumps(value), str(is_text).lower())
        for key, value in ARGUMENTS.items()
        for is_text in [isinstance(value, str)]
    )


def gemma(value, quote='<|"|>'):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(item, quote)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(item, quote) for item in value) + "]"
    return quote + value + quote if isinstance(value, str) else json.dumps(value)


def parameters(prefix=""):
    return tags(f'\n<{prefix}parameter name="{{0}}" string="{{2}}">{{1}}</{prefix}parameter>')


def invoke(prefix=""):
    return f'\n<{prefix}invoke name="{NAME}">{parameters(prefix)}\n</{prefix}invoke>\n'


JSON_CALL = f'{{"name": "{NAME}", "arguments": {AS_JSON}}}'
QWEN = tags("\n<parameter={0}>\n{1}\n</parameter>") + "\n"
K3 = tags('<|open|>argument key="{0}"<|sep|>{1}<|close|>argument<|sep|>')
DEEPSEEK = f"function<｜tool▁sep｜>{NAME}\n```json\n{AS_JSON}\n```"
KIMI = f"functions.{NAME}:0<|tool_call_argument_begin|>{AS_JSON}"
HARMONY = f"functions.{NAME} <|constrain|>json<|message|>{AS_JSON}"
STEP = f"function<｜tool_sep｜>{invoke('steptml:')}"
PLAMO = (
    f"<|plamo:begin_tool_name:plamo|>{NAME}<|plamo:end_tool_name:plamo|>"
    f"<|plamo:begin_tool_arguments:plamo|><|plamo:constrain|>json<|plamo:msg|>{AS_JSON}"
    "<|plamo:end_tool_arguments:plamo|>"
)
PYTHON_CALL = f"{NAME}({', '.join(f'{key}={value!r}' for key, value in ARGUMENTS.items())})"

# What follows an opener that has no spelling of its own below.
BODIES = {
    CallSyntax.JSON: [JSON_CALL, f"[{JSON_CALL}]"],
    CallSyntax.NAMED_JSON: [f"{NAME}\n{AS_JSON}"],
    CallSyntax.TAGS: [
        invoke(),
        f"\n<function={NAME}>{QWEN}</function>\n",
    ],
    CallSyntax.GEMMA: [f"call:{NAME}{gemma(ARGUMENTS, q)}" for q in ('<|"|>', "<escape>")],
    CallSyntax.PYTHON: [f"[{PYTHON_CALL}]", f"\n{PYTHON_CALL}\n"],
}
# By the start of the opener: the tool's name, and what follows the opener.
OWN_BODIES = {
    "<tool_call>[{": (NAME, [f"[{JSON_CALL}]"]),
    "functools": (NAME, [f"[{JSON_CALL}]"]),
    "<｜tool▁calls▁": (NAME, [f"<｜tool▁call▁begin｜>{DEEPSEEK}<｜tool▁call▁end｜>"]),
    "<｜tool▁call▁": (NAME, [DEEPSEEK, f"{NAME}<｜tool▁sep｜>{AS_JSON}"]),
    '<｜DSML｜invoke name="n">': ("n", [parameters("｜DSML｜")]),
    '<｜｜invoke name="n">': ("n", [parameters("｜｜")]),
    # Without its attributes, the tag has lost the tool's name.
    "<｜DSML｜invoke": (None, [parameters("｜DSML｜")]),
    "<｜｜invoke": (None, [parameters("｜｜")]),
    "<｜DSML｜": (NAME, [invoke("｜DSML｜"), invoke("｜｜DSML｜｜ ")]),
    "<｜GCML｜": (NAME, [invoke("｜GCML｜")]),
    "<call>": ("note", [f"note{gemma(ARGUMENTS)}"]),
    "<|channel|>": (NAME, [HARMONY]),
    "<|start|>": (NAME, [HARMONY, f"{NAME}<|channel|>commentary json<|message|>{AS_JSON}"]),
    "to=functions.": (NAME, [f"{NAME} {AS_JSON}", f"{NAME} json{AS_JSON}"]),
    "<invoke": ("Jupiter", [parameters()]),
    "<|tool_calls_section": (NAME, [f"<|tool_call_begin|> {KIMI} <|tool_call_end|>"]),
    "<|tool_call_begin|>": (NAME, [KIMI]),
    "functions.": (NAME, [AS_JSON]),
    "<|tool_call_argument_begin|>": (None, [AS_JSON]),
    "<|open|>tools": (NAME, [f'<|open|>call tool="{NAME}" i="1"<|sep|>{K3}<|close|>call<|sep|>']),
    "<|open|>call": (NAME, [K3]),
    '<function name="': ("Jupiter", [tags('<param name="{0}"><![CDATA[{1}]]></param>')]),
    "[TOOL_CALLS] [": (NAME, [f"[{JSON_CALL}]"]),
    "[TOOL_CALLS]": (NAME, [f"{NAME}{mark}{AS_JSON}" for mark in ("", "[CALL_ID]a1[ARGS]")]),
    "<|plamo:": (NAME, [PLAMO]),
    "<function=": (NAME, [QWEN, AS_JSON]),
    "<｜tool_calls_": (NAME, [f"<｜tool_call_begin｜>{STEP}<｜tool_call_end｜>"]),
    "<｜tool_call_": (NAME, [STEP]),
}  # fmt: skip
GLM = NAME + tags("\n<arg_key>{0}</arg_key>\n<arg_value>{1}</arg_value>")
HUNYUAN = tags("<arg_key:hy>{0}</arg_key:hy><arg_value:hy>{1}</arg_value:hy>")
# Spellings that go with a single element.
FURTHER_BODIES = {
    "<tool_call>": [GLM],
    "<tool_calls>": [f"\n<tool_call:hy>{NAME}<tool_sep:hy>\n{HUNYUAN}</tool_call:hy>\n"],
    "<|tools_prefix|>": [f'[{{"{NAME}": {AS_JSON}}}]'],
}


class WrittenCall(NamedTuple):
    text: str
    name: str | None


def written_calls():
    shared = [Row(Role.CALL, element=name, calls=CallSyntax.ANY) for name in CALL_ELEMENTS]
    for row in (*shared, *(row for rows in FAMILIES.values() for row in rows)):
        if row.calls and row.calls is not CallSyntax.PART:
            for template in row.openers or [f"<{row.element}>"]:
                yield from _written(row, template)


def _written(row, template):
    ends = (*row.closers, *row.ends, f"</{row.element}>" if row.element else "")
    opener, shown, closer = map(_example, (template.partition("‸")[0], template, ends[0]))
    opener = opener.replace('<|open|>call name="n"', f'<|open|>call tool="{NAME}"')
    usual = [body for syntax in row.calls for body in BODIES[syntax]]
    name, bodies = next(
        (own for start, own in OWN_BODIES.items() if shown.startswith(start)), (NAME, usual)
    )
    for body in (*bodies, *FURTHER_BODIES.get(shown, ())):
        yield WrittenCall(opener + body + closer, name)


def _example(template):
    return template and example_of(pattern_of(template))
