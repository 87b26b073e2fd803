"""The policy under which a message keeps its attachments' lines."""

from richscan._model.results import Reason, Rejection
from richscan._model.verdicts import Refusal, Verdicts
from richscan._policy.policy import Policy
from richscan._policy.urls import has_credentials


def keeping_media(policy: Policy, thought: set[int]) -> Policy:
    """`thought` has the places of the directives in reasoning, which are not to be found again."""
    keeping = object.__new__(_KeepingMedia)
    keeping.__setstate__(policy.__getstate__() | {"_thought": thought})
    return keeping


class _KeepingMedia(Policy):
    """It refuses every source in such a way that the line stays, unless that shows a password."""

    __slots__ = ("_thought",)
    _thought: set[int]

    def _verdicts(self) -> Verdicts:
        def refuse(*_: object) -> Reason:
            return Reason.UNSUPPORTED_PATH

        def keep(reason: Reason, source: str, policy: Policy, start: int, end: int) -> Refusal:
            stays = not (has_credentials(source) or start in self._thought)
            return Rejection(reason, source, "", start, end), stays

        usual = super()._verdicts()
        return Verdicts(refuse, refuse, usual.embed, keep, keep, usual.refuse_embed)
