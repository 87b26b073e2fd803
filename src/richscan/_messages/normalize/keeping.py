"""For `keep_media`: reads a message, but leaves its `MEDIA:` lines in the text."""

from richscan._core.backend import core
from richscan._model.passwords import shows_a_password
from richscan._model.results import Reason, Reply
from richscan._policy.policy import Policy


def keeping_media(text: str, reply: Reply, policy: Policy) -> Reply:
    """A source is removed only if it shows a password or stood in reasoning."""
    thought = {item.start for item in reply.rejected if item.reason is Reason.IN_REASONING}
    draft = core.new_draft(policy)
    draft.keeps = lambda source, start: not (shows_a_password(source) or start in thought)
    return draft.finish(core.BlockReader(draft).read(text, True))
