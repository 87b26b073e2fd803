"""The twin's grammar for each use of a policy."""

from functools import partial

from richscan._core.grammars import kept_grammar
from richscan._core.twin.scan.grammar import Grammar as ScanGrammar
from richscan._core.twin.scan.silence import whole_silence


class Grammar(ScanGrammar):
    """With what the draft asks of it."""

    whole_silence = whole_silence


grammar_of = partial(kept_grammar, Grammar)
