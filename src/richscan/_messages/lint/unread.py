"""What the policy's options left unread, or hid: the mend is in the gateway, or in the prompt."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from richscan._core.backend import core
from richscan._grammar.dialect import Dialect
from richscan._grammar.families import THINKING
from richscan._grammar.keywords import IMAGE
from richscan._model.results import Directive, Reason, Reply
from richscan._policy.paths import has_scheme
from richscan._policy.policy import Policy

_REASONING = Policy(dialect=Dialect(reasoning=THINKING, wrappers=["final"], lone_closers=True))
_WORD = re.compile(rb"[\w\x80-\xff]")

Span = tuple[int, int]


def _reasoning_spans(data: bytes) -> list[Span]:
    spans: list[Span] = []
    for role, start, end in core.removed(data, _REASONING):
        if role == "content":
            spans.append((start, end))
        elif role == "lone_closer":
            spans = [(0, start)]
    return spans


def is_within(position: int, spans: list[Span]) -> bool:
    index = bisect_right(spans, position, key=lambda span: span[0])
    return index > 0 and position < spans[index - 1][1]


def unread(
    data: bytes, policy: Policy, reply: Reply, directives: list[Directive]
) -> Iterator[tuple[int, int, str]]:
    """The start, end and reason of each, in bytes."""
    if not policy.dialect.reasoning and b"<" in data:
        spans = _reasoning_spans(data)
        images = policy.markdown_images
        for found in core.candidates(data, policy, images=images, tool=False) if spans else ():
            if is_within(found.start, spans):
                yield found.start, found.end, "directive_in_reasoning"
    answered = reply.text.strip() or reply.media or reply.canvases or reply.silent
    reported = any(item.reason is Reason.NO_ANSWER for item in reply.rejected)
    if reply.reasoning.strip() and not (answered or reported):
        yield 0, len(data), "all_reasoning"
    elif reply.markup and not reported:
        for reason, start, end in core.guesses(data, policy):
            hidden = data[:start] if reason == "lone_closer" else data[end:]
            if _WORD.search(hidden):
                yield start, end, reason
    if policy.files is not None and not policy.local_images and IMAGE.encode() in data:
        read = {directive.start for directive in directives}
        reading_images = _with_local_images(policy.dialect)
        for found in core.candidates(data, reading_images, images=True, tool=False):
            if found.start not in read and not has_scheme(found.value or ""):
                yield found.start, found.end, "local_image"


@lru_cache(maxsize=32)
def _with_local_images(dialect: Dialect) -> Policy:
    return Policy(dialect=dialect, local_images=True)
