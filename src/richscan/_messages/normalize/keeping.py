"""A message read so that it keeps its attachments' lines."""

from richscan._core.backend import core
from richscan._model.passwords import shows_a_password
from richscan._model.results import Reason, Reply
from richscan._policy.policy import Policy


def keeping_media(text: str, reply: Reply, policy: Policy) -> Reply:
    """A source goes only if it shows a password, or stood in reasoning and must not be found."""
    thought = {item.start for item in reply.rejected if item.reason is Reason.IN_REASONING}
    draft = core.new_draft(policy)
    draft.keeps = lambda source, start: not (shows_a_password(source) or start in thought)
    return draft.finish(core.BlockReader(draft).read(text, True))
