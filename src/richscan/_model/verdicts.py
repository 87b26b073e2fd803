"""What the core is handed by a policy: pure functions from what is written to an item or a reason.

The last argument of two of them is one message's note of the files that it has had checked.
"""

from collections.abc import Callable
from typing import Any

from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Reason, Rejection

Checked = dict[object, Any]
# A rejection, and whether what was refused may stay in the text.
Refusal = tuple[Rejection, bool]


class Verdicts:
    __slots__ = ("source", "image", "embed", "refuse_source", "refuse_image", "refuse_embed")

    def __init__(
        self,
        source: Callable[[str, Any, Checked], Attachment | Reason],
        image: Callable[[str, Any, str, Checked], Attachment | Reason],
        embed: Callable[[str, Any], Canvas | Reason],
        refuse_source: Callable[[Reason, str, Any, int, int], Refusal],
        refuse_image: Callable[[Reason, str, Any, int, int], Refusal],
        refuse_embed: Callable[[Reason, str, Any, int, int], Refusal],
    ) -> None:
        self.source = source
        self.image = image
        self.embed = embed
        self.refuse_source = refuse_source
        self.refuse_image = refuse_image
        self.refuse_embed = refuse_embed
