"""The words by which the engine picks the messages that Python has to see, and skips the rest."""

from dataclasses import replace

from richscan._archive.engine.job import Job
from richscan._grammar.dialect import tags_of
from richscan._grammar.families import LOOKALIKE_PARTS
from richscan._grammar.keywords import EMBED, IMAGE, KEYWORD

# Any text in which `lint` can find a near miss holds a tag's name or one of these words.
_KEYWORDS = [KEYWORD[:-1] + mark for mark in (":", "：", " :", " ：", "*", "_", "`")]
_SUSPICIOUS = ("[[", "[view", EMBED, IMAGE, *_KEYWORDS, *LOOKALIKE_PARTS)


def only_marked(job: Job, *more: str) -> Job:
    """The job, for the texts that may hold a directive, markup or a near miss, or one of `more`."""
    if job.policy.dialect.starts_in_reasoning:
        return replace(job, texts=True)
    policies = (job.policy, *job.policies.values())
    names = sorted({tag.name for policy in policies for tag in tags_of(policy.dialect)})
    return replace(job, texts=True, words=(*_SUSPICIOUS, *names, *more))
