"""`richscan parse`."""

import sys
from argparse import Namespace

import richscan
from richscan._archive.inputs.text import read_message
from richscan._archive.output.writers import write_json
from richscan._cli.arguments import UsageError, policy_from


def run(arguments: Namespace) -> int:
    policy = policy_from(arguments)
    message = read_message(arguments.file)
    if isinstance(message, richscan.Problem):
        raise UsageError(str(message))
    reply = richscan.parse(message, policy)
    rejected = [rejection.to_dict() for rejection in reply.rejected]
    result = reply.to_dict() | {"rejected": rejected}
    if policy.dialect != richscan.Dialect.named("protocol"):
        result |= {"silent": reply.silent, "silenceToken": reply.silence_token}
        if arguments.reasoning or not policy.dialect.auto:
            result["reasoning"] = reply.reasoning
        calls = [call.to_dict() for call in reply.tool_calls]
        result |= {"tags": reply.tags, "markup": reply.markup, "toolCalls": calls}
    write_json(result, sys.stdout.buffer)
    return 0
