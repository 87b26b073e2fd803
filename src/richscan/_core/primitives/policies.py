"""The grammars that a policy keeps for the two busiest uses. The extension has a slot for each."""

from richscan._core.grammars import Use, kept_grammar
from richscan._core.reply.grammar import Grammar
from richscan._policy.policy import Policy

_PARSE, _SCAN = Use.PARSE, Use.SCAN


def grammar_for_parse(policy: Policy) -> Grammar:
    return kept_grammar(Grammar, policy, _PARSE)


def grammar_for_scan(policy: Policy) -> Grammar:
    return kept_grammar(Grammar, policy, _SCAN)
