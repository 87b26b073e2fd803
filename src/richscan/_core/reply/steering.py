"""Steering a stream on behalf of a turn, an event loop or an API's events.

These are no methods, because the public `Stream` inherits every method of `Reader`.
"""

from richscan._core.draft import Draft
from richscan._core.primitives.objects import enter, is_entered, leave
from richscan._core.primitives.store import size_of
from richscan._core.reply.stream import Reader
from richscan._core.scan.doubt import begin_doubt
from richscan._core.scan.hits import NO_ROW
from richscan._core.scan.state import note_retraction
from richscan._model.results import Segment


def draft_into(reader: Reader, draft: Draft) -> None:
    """Have a new reader write into a turn's draft."""
    draft.hold = 0 if reader._draft is None else reader._draft.hold
    reader._draft = draft
    if draft.follows_calls:
        begin_doubt(reader._scanner)


def forget_every(reader: Reader, size: int) -> None:
    """Tests lower the size, so that short texts are forgotten too."""
    reader._forget_every = size


def note_reasoning(reader: Reader) -> list[Segment]:
    """The API has sent reasoning apart from the text, so no lone closer is to be expected."""
    reader._drafted().reasoned_apart = True
    # If no text has come, the server has taken the reasoning that the template opened.
    if not (reader._started and (reader._closed or size_of(reader._input))):
        reader._scanner.element = NO_ROW
    return _end_hold(reader)


def note_call(reader: Reader) -> list[Segment]:
    """The model calls a tool. That ends a hold, and shows that a lone closer ended reasoning."""
    reader._drafted().made_call = True
    return trust_lone_closer(reader) + _end_hold(reader)


def trust_lone_closer(reader: Reader) -> list[Segment]:
    """A lone closer that nothing has followed did end reasoning, and is no stray tag."""
    segments: list[Segment] = []
    if reader._is_open() and reader._scanner.closed_alone:
        enter(reader._guard)
        try:
            note_retraction(reader._scanner, 0)
            reader._show_input(False)
            segments = reader._hand_out()
        finally:
            leave(reader._guard)
    return segments


def _end_hold(reader: Reader) -> list[Segment]:
    reader._drafted().hold = 0
    return [] if reader._closed or reader._failed else reader._feed_own("")


def pause_at_files(reader: Reader) -> None:
    """From now on, a call that would check a file hands out nothing; `resume` must come next."""
    reader._pauses = reader._policy.files is not None


def is_paused(reader: Reader) -> bool:
    return reader._paused


def resume(reader: Reader) -> list[Segment]:
    if not reader._paused:
        return []
    enter(reader._guard)
    reader._paused, reader._failed = False, True
    try:
        segments = reader._hand_out()
        reader._failed = False
        return segments
    finally:
        if reader._closed:
            reader._release_memory()
        leave(reader._guard)


def abandon(reader: Reader) -> None:
    """Close a reader and hand out nothing more, so that a turn still delivers what it held."""
    reader._closed, reader._paused = True, False
    if not is_entered(reader._guard):
        reader._release_memory()
