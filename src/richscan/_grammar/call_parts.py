"""How the families spell the parts of a tool call. The scanner needs none of this.

`families.py` says where a call starts and ends, and which syntaxes it may be in. The readers in
`_core/calls/` take the rest from here. These are regular expressions, in which NAME stands for the
tool's name and KEY for an argument's.
"""

from typing import NamedTuple

# JSON: the keys of a call's object. Those of the last kind say nothing that is needed.
NAME_KEYS = ("name", "tool_name", "tool", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
LABEL_KEYS = ("id", "tool_call_id", "call_id", "type")

# A name, then JSON: all that stands before the JSON.
HEADERS = (
    # Mistral
    r"\A\[TOOL_CALLS\]\s*+NAME(?:\[CALL_ID\]\w++)?(?:\[ARGS\])?",
    # DeepSeek V3 and V3.1
    r"<｜tool▁call▁begin｜>\s*+(?:function<｜tool▁sep｜>|(?!function\b))NAME(?:\s*+<｜tool▁sep｜>)?",
    # Kimi K2
    r"(?:<\|tool_call_begin\|>\s*+|\A)NAME(?::\w++)?\s*+(?:<\|tool_call_argument_begin\|>|\Z)",
    # Harmony, with its tokens and without
    r"\A(?:<\|(?:start|channel)\|>[^<]{0,160}?)?to=NAME"
    r"(?:(?:[^<{]|<\|(?:channel|constrain)\|>){0,64}+<\|message\|>|\s*+(?:json)?)",
    # PLaMo
    r"<\|plamo:begin_tool_name:plamo\|>NAME(?:\s*+<\|plamo:(?!end_tool_request)[\w:]++\|>(?:json)?)*+",
    # Llama 3.1 and Functionary
    r"<function=NAME>(?=\s*+\{)",
)


class TagSpelling(NamedTuple):
    call: str
    call_end: str
    argument: str
    argument_end: str
    # One line break at each end of a value is no part of the value.
    framed: bool = False


# As in `<minimax:invoke`, `<ifm|arg_key`, `<｜DSML｜invoke` and `<｜｜ invoke`.
_PREFIX = r"(?:\w{1,32}+[:|]|[｜|‖]{1,2}+(?:[A-Z]{4}[｜|‖]{1,2}+)?)? ?"
# As in `<arg_key:opensource>`.
_SUFFIX = r"(?::\w{1,64}+)?"
_ATTRIBUTES = r"[^<>]{0,256}+"


def _named(tag: str, name: str) -> str:
    return rf"""<{_PREFIX}(?:{tag})\s++name\s*+=\s*+["']?{name}["']?{_ATTRIBUTES}>"""


def _tag(name: str, closes: bool = False) -> str:
    return f"<{'/' * closes}{_PREFIX}(?:{name}){_SUFFIX}>"


TAG_SPELLINGS = (
    # Qwen3-Coder, Seed-OSS and Step 3.5
    TagSpelling("<function=NAME>", "</function>", "<parameter=KEY>", _tag("parameter", True), True),
    # Claude-style XML, DSML, MiniCPM, MiniMax, Muse and Step 3
    TagSpelling(
        _named("invoke|function", "NAME"),
        _tag("invoke|function", True),
        _named("parameter|param", "KEY"),
        _tag("parameter|param", True),
    ),
    # GLM, Hunyuan and Poolside
    TagSpelling(
        rf"{_tag(r'(?:[a-z]++_)??tool_call')}\s*+NAME(?=\s*+(?:<|\Z))(?:\s*+{_tag('tool_sep')})?",
        _tag("tool_call", True),
        rf"{_tag('arg_key')}KEY{_tag('arg_key', True)}\s*+"
        rf"(?:{_tag('arg_type')}\w++{_tag('arg_type', True)}\s*+)?{_tag('arg_value')}",
        _tag("arg_value", True),
    ),
    # Kimi K3
    TagSpelling(
        rf'<\|open\|>call tool="NAME"{_ATTRIBUTES}<\|sep\|>',
        r"<\|close\|>call<\|sep\|>",
        rf'<\|open\|>argument key="KEY"{_ATTRIBUTES}<\|sep\|>',
        r"<\|close\|>argument<\|sep\|>",
    ),
)
# MiniMax M3 has these inside an `<invoke>`. The items of a list all have the same key.
KEYED_TAG = r"\]<\]minimax\[>\[<(?P<closes>/)?(?P<key>[^<>\s]{1,256}+)>"
LIST_ITEM = "item"

GEMMA_QUOTES = ('<|"|>', "<escape>")

# Harmony addresses a tool's result as it does a call.
RESULT = r"<\|(?:start|channel)\|>[^<]{0,160}?to=assistant\b"
# A delimiter that the message's end cuts off may be many things. With one of these words, and
# unless it is a closer, it is the start of a call.
SIGN_OF_A_CALL = r"(?is)(?![<\[]\|?/|.*[_▁<]end).*(?:tool|call|func|invoke|action|python|to=)"
# An element with only this in it holds no call.
EMPTY_BODY = r"[\s\[\]]*+"
