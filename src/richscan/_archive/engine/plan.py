"""From the table of shapes and a job's options to the plan that the core runs.

The plan's filter passes over each line that holds no needle. A needle is a marker, which is the
start of a directive such as `MEDIA:`, or a cue: a key or a value by which a rule knows its lines.
"""

import re
from collections.abc import Iterator

from richscan._archive.engine.job import Job
from richscan._archive.shapes import table
from richscan._archive.shapes.words import CUED, FACT
from richscan._core.backend import core
from richscan._core.grammars import Use, kept_grammar
from richscan._core.program import (
    JOINED,
    PICKY,
    WITH_ROWS,
    Groups,
    Needle,
    Program,
    ShapeRule,
    ShapeStep,
    Test,
    Verb,
)
from richscan._grammar.keywords import EMBED, IMAGE, KEYWORD

# Through these verbs a line can matter although it holds no marker. So can a line with parts that
# are joined, since a marker may run over two of them.
_MARKERLESS = (Verb.REMEMBER, Verb.SOURCE, Verb.FACT, Verb.EVENT, Verb.GLUE)
_WORD = KEYWORD[:-1].lower().encode()
# What may stand between a needle's parts.
_GAP = b'": \\\t\r\n'


def plan_for(job: Job, kernel: str | None = None) -> core.Plan:
    markers, groups = markers_for(job), groups_for(job)
    cues = list(dict.fromkeys(_cues(groups, "entry", set()))) if job.filtered else []
    cues += [Needle(word.encode().lower()) for word in job.words]
    # A message in no known shape may be a reply, with or without a marker.
    cues += [Needle(b'"role', b'"', is_marker=True)] * job.replies
    needles = [*markers, *_escapes(markers + cues, _is_loose(job)), *cues]
    program = Program(groups, needles, _grammars(job), job.filtered, job.harmless.encode())
    return core.Plan(program, kernel)


def markers_for(job: Job) -> list[Needle]:
    """A text without any of these gives a filtered job nothing."""
    initials = {tag.name[0].lower() for reply, _ in _grammars(job).values() for tag in reply.tags}
    images = job.policy.markdown_images or job.policy.local_images or job.policy._lists_hosts
    return list(_markers("".join(sorted(initials)).encode(), images, _is_loose(job)))


def _grammars(job: Job) -> dict[str, tuple[core.Grammar, core.Grammar]]:
    tools = kept_grammar(core.Grammar, job.policy, Use.TOOL)
    return {
        store: (kept_grammar(core.Grammar, policy, Use.PARSE), tools)
        for store, policy in ({"": job.policy} | job.policies).items()
    }


def _is_loose(job: Job) -> bool:
    return any(each.dialect.loose_media for each in (job.policy, *job.policies.values()))


def groups_for(job: Job) -> Groups:
    trusted, fields = job.policy.trusted_tools, job.policy.trusted_tool_fields
    if not job.wants_records:
        trusted = fields = frozenset()
    groups = table(trusted, fields, job.counted_tools, job.tool_calls, job.replies)
    for number, shape in enumerate(job.shapes):
        shape._add_to(groups, f"shape {number}")
    for rules in groups.values():
        for rule in rules:
            rule.steps = [each for step in rule.steps for each in _fitted(step, groups, job)]
    return groups


def _fitted(step: ShapeStep, groups: Groups, job: Job) -> list[ShapeStep]:
    """The steps that do this step's work in this job. There may be none."""
    if step.verb is Verb.SCAN and not job.wants_records:
        flags = PICKY if job.words else 0
        show = ShapeStep(Verb.SHOW, flags=flags)
        keep = ShapeStep(Verb.KEEP, label="reply", group="without text", flags=flags)
        return [show] * job.texts + [keep] * job.replies
    unused = step.label.startswith(FACT) and job.texts and not job.replies
    return [] if unused or (step.group and step.group not in groups) else [step]


def _markers(initials: bytes, images: bool, loose: bool) -> Iterator[Needle]:
    """A blank in a tag may be written as an escape, or lie beyond ASCII."""
    yield Needle(b"[[", initials + b"\t\xc2\xe3", is_marker=True)
    yield Needle(b"[[", b"\\")
    yield Needle(_WORD, b":\xef" if loose else b":", anchor=2, is_marker=True)
    yield Needle(EMBED.encode(), is_marker=True)
    if images:
        yield Needle(IMAGE.encode(), is_marker=True)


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
    yield Needle(_WORD + b"\\u003a", anchor=len(_WORD), is_marker=True)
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


def _needs_cue(groups: Groups, rule: ShapeRule, seen: set[str]) -> bool:
    """A rule without tests has no cue of its own, so the rule that leads to it needs one."""
    for step in rule.steps:
        if (step.verb in _MARKERLESS and not step.flags & WITH_ROWS) or step.flags & JOINED:
            return True
        if step.group and step.group not in seen:
            seen.add(step.group)
            for inner in groups[step.group]:
                if not inner.tests and _needs_cue(groups, inner, seen):
                    return True
    return False


def _needles_for(test: Test) -> Iterator[Needle]:
    key = test.path[-1]
    for word in test.words or [key]:
        spelled = b'"' + word
        # The bytes where two words of a name meet are rarer than its start.
        joint = re.search(rb"[a-z][A-Z_]", spelled)
        # Each of OpenClaw's lines has a `parentId`.
        anchor = joint.start() if joint else 2 * word.startswith(b"par")
        capital = not test.any_case and spelled[anchor + 1 : anchor + 2].isupper()
        named = key.lower() if test.words else b""
        yield Needle(spelled.lower(), b'"\\', named, anchor, capital=capital)
