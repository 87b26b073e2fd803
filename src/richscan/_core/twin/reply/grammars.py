"""The grammars that a policy keeps."""

from enum import StrEnum, auto

from richscan._core.twin.scan.grammar import Grammar as ScanGrammar
from richscan._core.twin.scan.silence import whole_silence
from richscan._policy.policy import Policy, require_policy


class Use(StrEnum):
    SCAN = auto()
    IMAGES = auto()
    TOOL = auto()
    PARSE = auto()


class Grammar(ScanGrammar):
    """With what the draft asks of it."""

    whole_silence = whole_silence


def grammar_of(policy: Policy, use: Use) -> Grammar:
    kept = (policy if type(policy) is Policy else require_policy(policy))._kept_grammars()
    grammar: Grammar | None = kept.get(use)
    if grammar is None:
        images = use is Use.IMAGES or (use is Use.PARSE and policy.markdown_images)
        local_images = use is not Use.SCAN and policy.local_images
        grammar = kept[use] = Grammar(policy.dialect, images, use is Use.TOOL, local_images)
    return grammar
