"""`richscan stream`."""

import sys
from argparse import Namespace

from richscan._cli.arguments import UsageError, policy_from
from richscan._cli.process import say
from richscan._messages.gateway.lines import serve_streams


def run(arguments: Namespace) -> int:
    policy = policy_from(arguments)
    if sys.stdin is None:
        raise UsageError("standard input is closed")
    unended = serve_streams(sys.stdin.buffer, sys.stdout.buffer, policy, hold=arguments.hold or 0)
    if unended:
        say(f"richscan: the input ended with {unended} stream{'s' * (unended > 1)} still open")
    return 0
