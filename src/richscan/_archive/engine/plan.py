"""From the table of shapes and a job's options to the plan that the core runs."""

from __future__ import annotations

from collections.abc import Iterator

from richscan._archive.engine.job import Job
from richscan._archive.shapes import table
from richscan._archive.shapes.words import CUED, Groups
from richscan._core.backend import core
from richscan._core.program import WITH_ROWS, Needle, Rule, Step, Test
from richscan._grammar.dialect import Dialect

# A line can matter through these although it holds no marker.
_MARKERLESS = ("remember", "source", "fact", "event")
_STORES_DIALECTS = ("openclaw", "hermes")
# What may stand between a needle's parts.
_GAP = b'": \\\t\r\n'


def plan_for(job: Job, kernel: str | None = None) -> core.Plan:
    policy = job.policy
    dialects = {"": policy.dialect}
    if job.own_dialects:
        for name in _STORES_DIALECTS:
            tags = {tag.lower(): tag for tag in (*policy.dialect.tags, *Dialect.named(name).tags)}
            dialects[name] = Dialect.named(name, tags=tags.values())
    images = policy.markdown_images or policy.local_images
    grammars = {
        name: (
            core.Grammar(dialect, policy.markdown_images, False, policy.local_images),
            core.Grammar(dialect, False, True),
        )
        for name, dialect in dialects.items()
    }
    groups = groups_for(job)
    initials = {tag.name[0] for reply, _ in grammars.values() for tag in reply.tags}
    loose = any(dialect.loose_media for dialect in dialects.values())
    markers = list(_markers("".join(sorted(initials)).encode(), images, loose))
    cues = {(cue.word, cue.key): cue for cue in _cues(groups, "entry", set())}
    needles = [*markers, *cues.values()]
    needles[len(markers) : len(markers)] = _escapes(needles, loose)
    return core.Plan(groups, needles, grammars, not (job.strict or job.texts), kernel)


def groups_for(job: Job) -> Groups:
    policy = job.policy
    trusted = (
        (frozenset[str](),) * 2 if job.texts else (policy.trusted_tools, policy.trusted_tool_fields)
    )
    groups = table(*trusted, job.tool_calls)
    for number, shape in enumerate(job.shapes):
        shape._add_to(groups, f"shape {number}")
    return {name: [_fitted(rule, groups, job) for rule in rules] for name, rules in groups.items()}


def _fitted(rule: Rule, groups: Groups, job: Job) -> Rule:
    """Without the steps that this job has no use for."""
    steps = []
    for step in rule.steps:
        if step.verb == "scan" and job.texts:
            steps.append(Step("show"))
        elif not (
            (step.verb == "grammar" and not job.own_dialects)
            or (step.verb == "fact" and job.texts)
            or (step.group and step.group not in groups)
        ):
            steps.append(step)
    rule.steps = steps
    return rule


def _markers(initials: bytes, images: bool, loose: bool) -> Iterator[Needle]:
    """A blank in a tag may be written as an escape, or lie beyond ASCII."""
    yield Needle(b"[[", initials + b"\xc2\xe3", is_marker=True)
    yield Needle(b"[[", b"\\")
    yield Needle(b"media", b":\xef" if loose else b":", anchor=2, is_marker=True)
    yield Needle(b"[embed", is_marker=True)
    if images:
        yield Needle(b"![", is_marker=True)


def _escapes(needles: list[Needle], loose: bool) -> Iterator[Needle]:
    """JSON can disguise a needle in one way only, so a line that escapes a byte of one is read."""
    written = _GAP + b"".join(needle.word + needle.key + needle.then for needle in needles)
    by_first_digit: dict[int, bytes] = {}
    for byte in sorted(set(written + written.upper())):
        if byte < 0x80:
            by_first_digit[byte >> 4] = by_first_digit.get(byte >> 4, b"") + b"%x" % (byte & 15)
    for digit, second_digits in by_first_digit.items():
        yield Needle(b"\\u00%x" % digit, second_digits)
    # A writer that escapes a marker at all escapes its bracket or its colon.
    for escape in (b"\\u005b", b"\\u0041\\u003a", b"\\u0061\\u003a"):
        yield Needle(escape, is_marker=True)
    yield Needle(b"media\\u003a", anchor=5, is_marker=True)
    if loose:
        yield Needle(b"\\uff1a", is_marker=True)


def _cues(groups: Groups, name: str, seen: set[str]) -> Iterator[Needle]:
    """The needles that find each line on which a rule makes something without a marker."""
    seen.add(name)
    for rule in groups[name]:
        if rule.tests and _needs_cue(groups, rule, set()):
            yield from _needles_for(rule.tests[0])
        for step in rule.steps:
            if step.group and step.group not in seen and step.group not in CUED:
                yield from _cues(groups, step.group, seen)


def _needs_cue(groups: Groups, rule: Rule, seen: set[str]) -> bool:
    """A rule without tests has nothing to be found by, and relies on the one that leads to it."""
    for step in rule.steps:
        if step.verb in _MARKERLESS and not step.flags & WITH_ROWS:
            return True
        if step.group and step.group not in seen:
            seen.add(step.group)
            for inner in groups[step.group]:
                if not inner.tests and _needs_cue(groups, inner, seen):
                    return True
    return False


def _needles_for(test: Test) -> Iterator[Needle]:
    key = test.path[-1].encode()
    for word in [word.encode() for word in test.words] or [key]:
        # The bytes where two words of a name meet are rarer than its start.
        joints = (at for at, byte in enumerate(word) if byte == ord("_") or chr(byte).isupper())
        anchor = max(next(joints, 0) - 1, 0)
        yield Needle(b'"' + word, b'"\\', key if test.words else b"", anchor)
