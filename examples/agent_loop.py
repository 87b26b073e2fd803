"""An agent that runs its tools although its server has no tool parser for the model.

    pip install openai
    OPENAI_BASE_URL=... OPENAI_API_KEY=... MODEL=... python examples/agent_loop.py "Is 2027 prime?"

Such a server shows the model the tools, and then hands back its calls as text, in the spelling of
the model's family. richscan reads them out of that text.
"""

import json
import math
import os
import sys
from collections.abc import Callable
from typing import Any

import openai

import richscan

MOST_STEPS = 8


def is_prime(number: int) -> bool:
    if number > 10**12:
        raise ValueError("the number is too large")
    return number > 1 and all(number % factor for factor in range(2, math.isqrt(number) + 1))


FUNCTIONS: dict[str | None, Callable[..., object]] = {"is_prime": is_prime}
TOOLS: list[Any] = [
    {
        "type": "function",
        "function": {
            "name": "is_prime",
            "description": "Says whether a whole number is prime.",
            "parameters": {
                "type": "object",
                "properties": {"number": {"type": "integer"}},
                "required": ["number"],
            },
        },
    }
]


def answer(client: openai.OpenAI, question: str) -> str:
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(MOST_STEPS):
        (choice,) = client.chat.completions.create(
            model=os.environ["MODEL"], messages=messages, tools=TOOLS
        ).choices
        text = choice.message.content or ""
        reply = richscan.parse(text, tools=TOOLS, partial=choice.finish_reason == "length")
        if not reply.tool_calls:
            return reply.text or " ".join(rejection.message for rejection in reply.rejected)
        # Any text beside a call is dropped, since the model may have made up the call's result.
        for call in reply.tool_calls:
            messages += run(call, f"call{len(messages):05}")
    return f"The model gave no answer in {MOST_STEPS} steps."


def run(call: richscan.ToolCall, call_id: str) -> list[dict[str, Any]]:
    """The messages that add the call and its result to the conversation."""
    if not call.may_run or call.arguments is None:
        problem = "That did not run. Write a whole call of one of your tools, on its own line."
        return [{"role": "assistant", "content": call.text}, {"role": "user", "content": problem}]
    try:
        result = json.dumps(FUNCTIONS[call.name](**call.arguments))
    except (TypeError, ValueError) as error:  # richscan does not check arguments against a schema.
        result = f"Error: {error}"
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    made = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": "", "tool_calls": [made]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


if __name__ == "__main__":
    if len(sys.argv) != 2 or "MODEL" not in os.environ:
        sys.exit(__doc__)
    print(answer(openai.OpenAI(), sys.argv[1]))
