"""Which grammar a policy has for each use. It keeps them, and policies that agree share one."""

from collections.abc import Callable
from enum import StrEnum, auto
from functools import lru_cache
from typing import Any, TypeVar

from richscan._policy.policy import Policy, require_policy

Grammar = TypeVar("Grammar")


class Use(StrEnum):
    SCAN = auto()
    IMAGES = auto()
    TOOL = auto()
    PARSE = auto()


def kept_grammar(build: Callable[..., Grammar], policy: Policy, use: Use) -> Grammar:
    kept = (policy if type(policy) is Policy else require_policy(policy))._kept_grammars()
    grammar: Grammar | None = kept.get((build, use))
    if grammar is None:
        images = use is Use.IMAGES or (use is Use.PARSE and policy.markdown_images)
        local_images = use is not Use.SCAN and policy.local_images
        guards = use is Use.PARSE and policy._lists_hosts
        grammar = _shared(build, policy.dialect, images, use is Use.TOOL, local_images, guards)
        kept[build, use] = grammar
    return grammar


@lru_cache(maxsize=64)
def _shared(build: Callable[..., Any], *options: object) -> Any:
    return build(*options)
