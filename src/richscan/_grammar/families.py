"""Every model family's markup, and what hosts inject and models echo.

To add a family, add its rows here and a case to `tests/data/markup.jsonl`. Of two delimiters that
start alike, the one with the longer plain start is tried first, and then the earlier one.
"""

from typing import Any

from richscan._grammar.rows import CallSyntax, Counts, Role, Row

REASONING, CALL, HIDDEN, WRAPPER, MARK = Role
GUARDED, LINE_START, ANYWHERE = Counts.GUARDED, Counts.LINE_START, Counts.ANYWHERE
JSON, NAMED_JSON, TAGS, GEMMA, PYTHON, PART = CallSyntax
ANY = CallSyntax.ANY


def pair(role: Role, opener: str, *closers: str, **options: Any) -> Row:
    return Row(role, (opener,), closers, **options)


def call(syntaxes: CallSyntax, opener: str, *closers: str, **options: Any) -> Row:
    return Row(CALL, (opener,), closers, calls=syntaxes, **options)


def elements(role: Role, *names: str, counts: Counts = GUARDED, **options: Any) -> list[Row]:
    return [Row(role, element=name, counts=counts, **options) for name in names]


def marks(*templates: str, counts: Counts = ANYWHERE) -> Row:
    return Row(MARK, templates, counts=counts)


def turn_marks(*templates: str) -> Row:
    return Row(MARK, templates, counts=ANYWHERE, turn=True)


def turn_headers(*templates: str) -> Row:
    return Row(MARK, templates, counts=ANYWHERE, turn=True, header=True)


def _sections(role: Role, template: str, *names: str, **options: Any) -> list[Row]:
    """Each is spelled with `begin` and with `end`."""
    return [pair(role, template % (n, "begin"), template % (n, "end"), **options) for n in names]


def _tagged(calls: CallSyntax, prefix: str, *names: str) -> Row:
    """XML that an element's name cannot spell. Its opener may lack the `>` at a line's end."""
    openers = [f"<{prefix}{name}{rest}" for name in names for rest in ("{attributes}>", "‸{gap}<")]
    return Row(CALL, tuple(openers), tuple(f"</{prefix}{name}>" for name in names), calls=calls)


_DSML = "{bar}«{bar}»DSML¦{bar}«{bar}»« »"
_DSML_BLOCKS = ("function_calls", "tool_calls", "tool_call", "tool_use_error", "calls", "tool")
_BARS = "{bar}{bar}"
_K3 = "<|open|>%s{attributes}<|sep|>", "<|close|>%s<|sep|>"
_NAMESPACE = "«{word}:»"
_PARAMETER_END = f"</{_NAMESPACE}parameter>"
_FENCE, _FENCE_END = "{gap}```", ("\n{blanks}```",)
_CONTEXT = "⟦openclaw:ctx⟧"
_LABELS = {
    "metadata": ("Conversation info", "Sender", "Forwarded message context"),
    "context": (
        "Thread starter", "Replied message", "Reply target of current user message",
        "Chat history since last reply",
    ),
}  # fmt: skip
_OLD_HEADERS = [
    *(f"{label} (untrusted¦ metadata):" for label in _LABELS["metadata"]),
    *(f"{label} (untrusted¦, for context):" for label in _LABELS["context"]),
]
_NEW_HEADERS = [f"{label}: ⟦¦{_CONTEXT[1:]}" for group in _LABELS.values() for label in group]
_TURN_ENDS = ("<|end|>", "<|return|>", "<|call|>")
_JSON_CALL: dict[str, Any] = {"ends": _TURN_ENDS, "counts": ANYWHERE, "json": True}
_HEADER_END = "{header}«<|constrain|>{blanks}{junk}{blanks}»<|message|>"
_STRIPPED_HEADERS = ("assistantfinal", "assistantcommentary")
_LLAMA_ENDS = ("<|eom_id|>", "<|eot_id|>")
_INKLING_END = "<|end_message|>"
_PLAMO = "<|plamo:begin_%s:plamo|>", "<|plamo:end_%s:plamo|>"
_ROLES = ("assistant", "user", "system", "tool")
# A role is one only if its line or another token follows: `<|im_start|>users like it` has none.
_ROLE_END = "‸{blanks}{header end}"


def _muse(recipient: str, then: str = "") -> tuple[str, ...]:
    """A message's header. The template writes the start of the first."""
    header = f"to={recipient}<|¦message|>{then}"
    return f"<|start|>assistant {header}", header


_MUSE_CALL_HEADERS = _muse("{name}", "‸{gap}<atem:")


def _context_headers(
    headers: list[str], counts: Counts, otherwise: str, **options: Any
) -> list[Row]:
    """A header hides the fenced block after it, or what `otherwise` follows."""
    return [
        Row(HIDDEN, tuple(header + _FENCE for header in headers), ends=_FENCE_END, counts=counts),
        Row(HIDDEN, tuple(header + otherwise for header in headers), counts=counts, **options),
    ]


_UNTIL_AN_EMPTY_LINE: dict[str, Any] = {
    "otherwise": "‸{blanks}«\r»\n",
    "ends": ("‸\n{blanks}«\r»\n",),
}

FAMILIES: dict[str, list[Row]] = {
    "aider": [pair(REASONING, "<thinking-¦content-{digest}>", "</thinking-¦content-{digest}>")],
    "apertus": [
        pair(REASONING, "<|inner_prefix|>", "<|inner_suffix|>"),
        call(JSON, "<|tools_prefix|>", "<|tools_suffix|>"),
    ],
    # The answer's opener is the only sign that reasoning came before, as a lone closer is.
    "apriel": [
        Row(REASONING, closers=("[BEGIN F¦INAL RESPONSE]",)),
        marks("[END F¦INAL RESPONSE]"),
    ],
    "cohere": [
        pair(REASONING, "<|START_THINKING|>", "<|END_THINKING|>"),
        call(JSON, "<|START_ACTION|>", "<|END_ACTION|>"),
        pair(HIDDEN, "<|START_TOOL_RESULT|>", "<|END_TOOL_RESULT|>"),
        pair(WRAPPER, "<|START_RESPONSE|>", "<|END_RESPONSE|>"),
        pair(WRAPPER, "<|START_TEXT|>", "<|END_TEXT|>"),
        turn_marks("<|END_OF_TURN_TOKEN|>"),
        marks("<co>‸{visible}", "</co:¦{attributes}>", counts=Counts.ALWAYS),
    ],
    "deepseek": [
        *_sections(CALL, "<｜tool▁%s▁%s｜>", "calls", "call", calls=NAMED_JSON),
        *_sections(HIDDEN, "<｜tool▁%s▁%s｜>", "outputs", "output"),
        marks("<｜tool▁sep｜>"),
        turn_marks("<｜end▁of▁sentence｜>"),
    ],
    "dsml": [
        _tagged(TAGS, _DSML, *_DSML_BLOCKS),
        _tagged(TAGS, _DSML, "invoke"),
        _tagged(PART, _DSML, "parameter"),
        _tagged(TAGS, _BARS, "invoke"),
        _tagged(PART, _BARS, "parameter"),
        call(TAGS, "< calls>", "</ calls>"),
        _tagged(TAGS, "{bar}GCML¦{bar}", "tool_calls"),
    ],
    "ernie": elements(WRAPPER, "response", counts=Counts.AFTER_REASONING),
    "gemini": [
        *elements(CALL, "tool_code", calls=ANY, code=True),
        *elements(CALL, "tool_use", calls=ANY),
    ],
    "gemma": [
        pair(REASONING, "<|channel>«thought»", "<channel|>", ends=("<turn|>",)),
        call(GEMMA | JSON, "<|tool_call>", "<tool_call|>", ends=("<turn|>",)),
        pair(HIDDEN, "<|tool_response>", "<tool_response|>"),
        call(GEMMA, "<start_function_call>", "<end_function_call>"),
        call(GEMMA, "<call>‸{word}{brace}", "</call>", json=True),
        marks('<|"|>'),
        turn_headers(*(f"<start_of_turn>{role}{_ROLE_END}" for role in ("model", "user"))),
        turn_headers("<|turn>model", f"<|turn>user{_ROLE_END}"),
        turn_marks("<start_of_turn>", "<end_of_turn>", "<|turn>"),
        turn_marks("<turn|>"),
    ],
    "gigachat": [
        Row(
            CALL,
            ("<|function_call|>", "<|message_sep|>{gap}function c¦all<|role_sep|>"),
            json=True,
            calls=JSON,
        )
    ],
    "glm": elements(CALL, "arg_key", "arg_value", calls=PART),
    "gpt": [
        marks(
            '\ue200entity\ue202¦["{string}",{blanks}"⟨{string}⟩"{ids}\ue201',
            "\ue200entity\ue202¦⟨{label}⟩\ue201",
            "\ue200url\ue202¦⟨{label}⟩\ue202{ids}\ue201",
            "\ue200ci¦te\ue202{ids}\ue201",
            "\ue200{word}\ue202¦{ids}\ue201",
            "citeturn{word}",
            "【{digits}«:{digits}»†¦{cited}】",
            ":contentR¦eference[oaicite:{digits}]«{brace}index={digits}}»",
            counts=Counts.ALWAYS,
        )
    ],
    "granite": [
        call(JSON, "<|tool_call|>", "<|/tool_call|>", json=True),
        call(JSON, "<tool_call>‸[{brace}", ends=("</tool_call>",), json=True),
        call(JSON, '<function_call>‸{blanks}{brace}"', ends=("</function_call>",), json=True),
        call(JSON, 'functools‸[{gap}{brace}', counts=ANYWHERE, json=True),
    ],
    "harmony": [
        marks("<|channel|>commentary to=assistant‸<|channel|>"),
        Row(
            CALL,
            ("<|channel|>{blanks}{junk}{blanks}to=", "<|start|>{blanks}{name}{blanks}to¦="),
            ends=_TURN_ENDS,
            counts=ANYWHERE,
            calls=NAMED_JSON,
        ),
        call(NAMED_JSON, 'to=functions.‸{name}{blanks}«json»{brace}"', **_JSON_CALL),
        call(NAMED_JSON, "to=functions.", **_JSON_CALL | {"counts": LINE_START}),
        Row(
            WRAPPER,
            (
                f"<|channel|>{{blanks}}final{_HEADER_END}",
                "<|channel|>{blanks}commentary{blanks}<|message|>",
            ),
            counts=ANYWHERE,
        ),
        pair(REASONING, f"<|channel|>{_HEADER_END}", *_STRIPPED_HEADERS, ends=_TURN_ENDS),
        turn_marks("<|start|>{blanks}assistant", "<|start|>"),
        turn_marks("<|return|>", "<|call|>"),
    ],
    "hermes": elements(HIDDEN, "memory-context"),
    "hunyuan": [
        *elements(WRAPPER, "answer", counts=Counts.AFTER_REASONING),
        marks("<tool_sep«:{word}»>"),
    ],
    "inkling": [
        pair(REASONING, "<|content_thinking|>", ends=(_INKLING_END,)),
        pair(WRAPPER, "<|content_text|>", counts=ANYWHERE),
        Row(
            CALL,
            (
                "<|content_invoke_tool_json|>",
                "<|message_model|>{name}<|content_i¦nvoke_tool_json|>",
            ),
            ends=(_INKLING_END,),
            json=True,
            calls=JSON,
        ),
        turn_marks(_INKLING_END, "<|message_model|>", "<|content_model_end_sampling|>"),
    ],
    "internlm": [call(JSON, "<|action_start|>«{blanks}<|plugin|>»", "<|action_end|>")],
    "invoke": [
        call(TAGS, f'<{_NAMESPACE}invoke name="¦{{string}}">', f"</{_NAMESPACE}invoke>"),
        # Configuration files have it too.
        call(
            PART,
            f'<{_NAMESPACE}parameter name="¦{{string}}">',
            _PARAMETER_END,
            counts=Counts.AFTER_A_CALL,
        ),
    ],
    "kimi": [
        pair(REASONING, "◁th¦ink▷", "◁/th¦ink▷", counts=GUARDED),
        call(
            NAMED_JSON,
            "<|tool_calls_section_begin|>",
            "<|tool_calls_section_end|>",
            "<|tool_call_section_end|>",
        ),
        Row(
            CALL,
            (
                "<|tool_call_begin|>",
                "functions.{name}:{word}{blanks}<|¦tool_call_argument_begin|>",
                "<|tool_call_argument_begin|>",
            ),
            ("<|tool_call_end|>",),
            calls=NAMED_JSON,
        ),
    ],
    "kimi-k3": [
        # The answer's opener closes reasoning, also where nothing has opened that.
        pair(REASONING, _K3[0] % "think", _K3[1] % "think", _K3[0] % "response"),
        *(call(TAGS, *(template % name for template in _K3)) for name in ("tools", "call")),
        call(PART, *(template % "argument" for template in _K3)),
        marks(*(template % "{word}" for template in _K3), "<|sep|>"),
    ],
    "lfm": [call(PYTHON | JSON, "<|tool_call_start|>", ends=("<|tool_call_end|>",))],
    "llama": [
        call(PYTHON | JSON, "<|python_tag|>", ends=_LLAMA_ENDS, code=True),
        call(PYTHON | JSON, "<|python_start|>", "<|python_end|>", code=True),
        turn_marks(*_LLAMA_ENDS),
    ],
    "minicpm": [
        Row(
            CALL,
            tuple('<function name="¦{string}">‸{gap}' + tag for tag in ("<param", "</function")),
            ("</function>",),
            counts=GUARDED,
            calls=TAGS,
        )
    ],
    "minimax": [
        call(JSON, "[TOOL_CALL]", "[/TOOL_CALL]", counts=GUARDED),
        marks("]<]minimax[>["),
        turn_marks("]~b]«ai»", "[e~["),
    ],
    "mistral": [
        pair(REASONING, "[THINK]", "[/THINK]", counts=GUARDED),
        Row(
            CALL,
            ("[TOOL_CALLS] ‸[{brace}", "[TOOL_CALLS]"),
            counts=GUARDED,
            json=True,
            calls=JSON | NAMED_JSON,
        ),
        call(PART, "[ARGS]‸{brace}", counts=ANYWHERE, json=True),
        marks("[CALL_ID]‸{word}[ARGS]"),
    ],
    "muse": [
        Row(
            REASONING,
            _muse("self"),
            ends=("<|eom|>", "<|eot|>", _MUSE_CALL_HEADERS[0]),
            counts=ANYWHERE,
        ),
        Row(WRAPPER, (*_muse("user"), *_muse("commentary")), counts=ANYWHERE),
        # The call itself is in the elements `function_calls` and `invoke`.
        turn_marks(*_MUSE_CALL_HEADERS),
    ],
    "nemotron": elements(CALL, "toolcall", "functioncall", "function-call", calls=ANY),
    "openclaw": [
        *_context_headers(_OLD_HEADERS, LINE_START, "‸{gap}{brace}", json=True),
        pair(HIDDEN, f"Context: ⟦¦{_CONTEXT[1:]}", counts=LINE_START),
        *_context_headers(_NEW_HEADERS, LINE_START, **_UNTIL_AN_EMPTY_LINE),
        *_context_headers([_CONTEXT], Counts.ALWAYS, **_UNTIL_AN_EMPTY_LINE),
        *(
            pair(HIDDEN, f"<<<BEGIN_{name}>>>", f"<<<END_{name}>>>")
            for name in ("OPENCLAW_INTERNAL_CONTEXT", "UNTRUSTED_CHILD_RESULT")
        ),
        *elements(
            HIDDEN, "relevant-memories", "active_memory_plugin", "system-reminder",
            "previous_response",
        ),
    ],
    "openthoughts": [
        pair(REASONING, "<|begin_of_thought|>", "<|end_of_thought|>"),
        pair(WRAPPER, "<|begin_of_solution|>", "<|end_of_solution|>"),
    ],
    "openwebui": [
        pair(REASONING, '<details type="reas¦oning"{attributes}>', ends=("</details>¦",)),
        # It ends ordinary elements too, and stays there.
        marks("</details>¦", counts=Counts.NOWHERE),
    ],
    "plamo": [
        pair(REASONING, *(template % "think" for template in _PLAMO)),
        call(NAMED_JSON, *(template % "tool_requests" for template in _PLAMO)),
        call(NAMED_JSON, *(template % "tool_request" for template in _PLAMO)),
    ],
    "qwen": [
        call(
            TAGS | NAMED_JSON, "<function={name}>", "</function>", ends=("</tool_call>",),
            counts=GUARDED,
        ),
        call(PART, "<parameter={name}>", ends=(_PARAMETER_END,), counts=GUARDED),
        # Ordinary XML, whose closer has to stay with it.
        Row(HIDDEN, ("<function« {attributes}»>¦",), ends=("</function>",), counts=Counts.NOWHERE),
    ],
    # It stands inside reasoning, and must not end that.
    "seed": elements(HIDDEN, "cot_budget_reflect"),
    "step": [
        *_sections(CALL, "<｜tool_%s_%s｜>", "calls", "call", calls=TAGS),
        marks("<｜tool_sep｜>"),
    ],
    "vendors": [
        *elements(
            CALL, "longcat_tool_call", "dots_function_call", "iquest_tool_call", "zyphra_tool_call",
            calls=ANY,
        ),
        pair(REASONING, "<ifm|think>", "</ifm|think>"),
        call(ANY, "<ifm|tool_calls>", "</ifm|tool_calls>"),
    ],
}  # fmt: skip

# The elements that many families share. The presets name them, so a caller can replace them.
THINKING = ("think", "thinking", "thought", "reasoning", "antthinking", "reasoning_scratchpad")
CALL_ELEMENTS = ("tool_call", "tool_calls", "function_call", "function_calls")
TOOL_CALLS = (*CALL_ELEMENTS, "tool_result", "tool_response")
# Ordinary XML has these names too. They are text in an answer that starts with another element.
EVERYDAY_ELEMENTS = ("reasoning", "thought", "final", "parameter")
# HTML's elements that have no closer, so that no answer lies inside them.
VOID_ELEMENTS = (
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
)  # fmt: skip

_TURN_STARTS = ("<|im_start|>", "<|start_header_id|>")
SPECIAL_TOKENS = [
    turn_headers(
        *(
            start + "{blanks}" + role + end
            for start in _TURN_STARTS
            for role in _ROLES
            for end in ("<|end_header_id|>", "<|im_sep|>", _ROLE_END)
        ),
        "<|start_header_id|>ipython<|end_header_id|>",
        # Llama 4 and Granite.
        "<|header_start|>{word}<|header_end|>",
        "<|start_of_role|>{word}<|end_of_role|>",
    ),
    turn_marks(
        *_TURN_STARTS,
        *(f"<|{name}|>" for name in ("im_end", "endoftext", "end_of_text", "assistant", "system")),
    ),
    turn_marks(*(f"<|{name}|>" for name in ("eos", "bos", "eot", "eom", "end", "user"))),
    marks("<|pad|>", "<|unk|>"),
    # Another short word between bars is mostly mathematics.
    marks("<|{letter or two}|>", counts=Counts.NOWHERE),
    marks("<|{short token}|>", counts=Counts.GLUED),
    marks("<|{token}|>", "<｜{token}｜>"),
]

# What `lint` takes for the markup of a family that has no rows yet.
LOOKALIKE = (
    r"<[|｜][\w▁/]{3,64}+[^\s<>]{0,64}+>?|<[a-z_]{3,64}+[|｜]>|◁/?\w{3,64}+▷|<<<[A-Z_]{5,64}+>>>"
    r"|\[/[A-Z_]{3,64}+\]|[\ue200-\ue203]"
    r"|</(?=[\w:|-]{0,64}?(?:think|thought|reason|scratchpad|tool_|function_call))[\w:|-]{1,64}+>"
)
# Each of those holds one of these, which are quicker to find.
LOOKALIKE_PARTS = ("<|", "<｜", "|>", "｜>", "<<<", "</", "[/", *"◁\ue200\ue201\ue202\ue203")
