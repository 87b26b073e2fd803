"""The readers of tool calls, on arbitrary text. This target needs no extension."""

import json
import random
import warnings

import generated
from invariants import check_stream_equals_parse
from written_calls import BODIES, TOOLS, written_calls

from richscan import Policy
from richscan._core.backend import core

_POLICY = Policy()
_NAMES = {tool["name"] for tool in TOOLS}


def calls(data):
    """Nothing raises or warns, arguments are JSON, and a stream finds what `parse` finds."""
    text = data.decode(errors="ignore")
    with warnings.catch_warnings(action="error"):
        found = core.parse(text, tools=TOOLS).tool_calls
        for call in found:
            assert json.loads(json.dumps(call.arguments, allow_nan=False)) == call.arguments
            assert call.arguments is None or isinstance(call.arguments, dict)
            assert not call.may_run or (call.name in _NAMES and call.arguments is not None)
        chunks = generated.cut(random.Random(len(data)), text) or [text]
        check_stream_equals_parse(core, chunks, _POLICY, forgetful=True, tools=TOOLS)


def call_seeds():
    """A third of the spellings, and the bodies with no delimiters around them."""
    by_start = {call.text[:40]: call.text for call in written_calls()}
    bare = [body for bodies in BODIES.values() for body in bodies]
    for text in (*list(by_start.values())[::3], *bare, f"```json\n{bare[0]}\n```\nSaved."):
        yield text.encode()
