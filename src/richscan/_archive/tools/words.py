"""What lets the engine pass over plain messages, so that Python sees only the rest."""

from dataclasses import replace

from richscan._archive.engine.job import Job
from richscan._grammar.keywords import KEYWORD

# What lint suspects has one of these, or a character that opens a lookalike of markup.
_OPENINGS = ("<", "[", KEYWORD[:-1], *"◁\ue200\ue201\ue202\ue203")


def only_marked(job: Job, *more: str) -> Job:
    """The job, for the texts that may hold a directive, markup or a near miss, or one of `more`."""
    if job.policy.dialect.starts_in_reasoning:
        return replace(job, texts=True)
    return replace(job, texts=True, words=(*_OPENINGS, *more))
