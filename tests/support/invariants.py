"""What holds for every input. Property tests, saved findings and the fuzzers all use these."""

from dataclasses import replace
from itertools import groupby

from generated import OWN_PAIRS

from richscan import Attachment, Canvas, Dialect, Hidden, Policy, Retraction
from richscan._core import twin as _twin

# What the grammar finds, with no file or embed refused for want of a choice.
OPEN = {"unchecked_files": True, "external_embeds": True}
PROTOCOL = Policy(dialect="protocol", **OPEN)
POLICIES = [PROTOCOL, Policy.for_channel("telegram", dialect="protocol", **OPEN)]
PRESETS = [Policy(), Policy.for_channel("telegram", dialect="hermes", **OPEN)]
DIALECTS = [
    *PRESETS,
    Policy(dialect=Dialect.named("hermes", lone_closers=False), local_images=True, **OPEN),
    Policy(dialect="openclaw", max_items=2, deny_hosts=["example.com"], **OPEN),
    Policy(dialect=Dialect.named("openclaw", starts_in_reasoning=True, loose_media=True)),
    Policy(dialect=Dialect.named("openclaw", **OWN_PAIRS), **OPEN),
]


def check_backends_agree(native, data, policies=POLICIES):
    for policy in policies:
        for options in ((False, False), (True, False), (False, True)):
            expected = _twin.candidates(data, policy, *options)
            assert native.candidates(data, policy, *options) == expected
        assert native.parse(data, policy) == _twin.parse(data, policy)


def read_blocks(core, blocks, policy):
    draft = core.new_draft(policy)
    reader = core.BlockReader(draft)
    return [draft.finish(reader.read(block, False)) for block in blocks]


def merged(segments):
    """The segments with neighbouring strings joined."""
    groups = []
    for segment in segments:
        if isinstance(segment, str) and groups and isinstance(groups[-1], list):
            groups[-1].append(segment)
        else:
            groups.append([segment] if isinstance(segment, str) else segment)
    return ["".join(group) if isinstance(group, list) else group for group in groups]


def check_stream_equals_parse(core, chunks, policy, forgetful=False, tools=None):
    """A `forgetful` stream drops what it has read after every chunk."""
    whole = core.parse(chunks[0][:0].join(chunks), policy, tools=tools)
    reader = core.Reader(policy, tools=tools)
    if forgetful:
        core.forget_every(reader, 0)
    segments = [segment for chunk in chunks for segment in reader.feed(chunk)] + reader.close()
    assert "" not in segments
    streamed, expected = reader.reply, replace(whole, text="", segments=(), reasoning="")
    if whole.audio_as_voice:
        # A voice tag cannot change what has already left.
        assert all(
            late.voice >= early.voice
            for early, late in zip(streamed.media, whole.media, strict=True)
        )
        streamed, expected = (replace(r, media=_plain(r.media)) for r in (streamed, expected))
    assert streamed == expected
    assert [c.may_run for c in streamed.tool_calls] == [c.may_run for c in whole.tool_calls]

    taken_back = max((n + 1 for n, s in enumerate(segments) if s == Retraction()), default=0)
    got, wanted = (_plain(s) if whole.audio_as_voice else s for s in (segments, whole.segments))
    got = got[taken_back:]
    if taken_back:
        # What a stream takes back was handed out as text, and `parse` has it as reasoning.
        assert _hidden(wanted).endswith(_hidden(got))
        got, wanted = ([s for s in side if not isinstance(s, Hidden)] for side in (got, wanted))
    if policy.dialect.reasoning:
        # Attachments wait for the end, so text and the caller's own canvases overtake them.
        got, wanted = (sorted(side, key=_rank) for side in (got, wanted))
    assert _joined(got) == _joined(wanted)


def _joined(segments):
    """The segments with the pieces of a text, or of what an element held, taken together."""
    runs = groupby(segments, lambda s: s if _is_item(s) else getattr(s, "name", ""))
    runs = [(key, list(run)) for key, run in runs]
    return [
        run if _is_item(key) else (key, "".join(getattr(s, "text", s) for s in run))
        for key, run in runs
    ]


def _hidden(segments):
    return "".join(segment.text for segment in segments if isinstance(segment, Hidden))


def _is_item(segment):
    return isinstance(segment, Attachment | Canvas)


def _rank(segment):
    return _is_item(segment), isinstance(segment, Attachment)


def _plain(items):
    return tuple(
        replace(item, voice=False) if isinstance(item, Attachment) else item for item in items
    )
