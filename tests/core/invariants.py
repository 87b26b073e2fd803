"""What holds for every input. Property tests, saved findings and the fuzzers all use these."""

from richscan import Attachment, Policy, _twin

POLICIES = [Policy(), Policy.for_channel("telegram")]


def check_backends_agree(native, data):
    for images, tool in ((False, False), (True, False), (False, True)):
        assert native.candidates(data, images, tool) == _twin.candidates(data, images, tool)
    for policy in POLICIES:
        assert native.parse(data, policy) == _twin.parse(data, policy)


def open_stream(core, policy=POLICIES[0]):
    """What `Stream` is made of, on the backend given."""
    reader = core.Reader(policy)
    return reader, reader._judge


def merged(segments):
    """The segments with neighbouring strings joined."""
    groups = []
    for segment in segments:
        if isinstance(segment, str) and groups and isinstance(groups[-1], list):
            groups[-1].append(segment)
        else:
            groups.append([segment] if isinstance(segment, str) else segment)
    return ["".join(group) if isinstance(group, list) else group for group in groups]


def check_stream_equals_parse(core, chunks, policy, forgetful=False):
    """A `forgetful` stream drops what it has read after every chunk."""
    whole = core.parse(chunks[0][:0].join(chunks), policy)
    reader, judge = open_stream(core, policy)
    if forgetful:
        reader._forget_every = 0
    segments = [segment for chunk in chunks for segment in reader.feed(chunk)] + reader.close()
    assert "" not in segments
    streamed = judge.reply(merged(segments))
    if whole.audio_as_voice:
        # The one exception: a voice tag cannot change what has already left.
        assert all(
            late.voice >= early.voice
            for early, late in zip(streamed.media, whole.media, strict=True)
        )
        streamed, whole = _without_voice(streamed), _without_voice(whole)
    assert streamed == whole


def _without_voice(reply):
    def plain(items):
        return tuple(
            item._replace(voice=False) if isinstance(item, Attachment) else item for item in items
        )

    return reply._replace(segments=plain(reply.segments), media=plain(reply.media))
