"""When two attachments or canvases are the same, and which a turn has seen."""

from dataclasses import replace
from threading import Lock

from richscan._model.canvas import Canvas
from richscan._model.results import Attachment, Rejection


def keys_of(item: Attachment | Canvas) -> tuple[object, ...]:
    """Two items are the same if they share a key.

    A file has two, for the sake of hard links. Both hold its content's digest, so that a file that
    was rewritten is a new one.
    """
    if isinstance(item, Canvas):
        return (("canvas", item.url),)
    if item._identity is None:
        return (item.source,)
    return ((item.path, item._identity[-1]), item._identity)


class Ledger:
    """What a turn has handed out, and the rejections that it has reported."""

    __slots__ = ("_delivered", "_reported", "_lock")

    def __init__(self) -> None:
        # Each key of an item leads to all of its keys.
        self._delivered: dict[object, tuple[object, ...]] = {}
        self._reported: set[tuple[str, str]] = set()
        # `Stream.aiter` feeds in a thread, while the event loop may use the same turn.
        self._lock = Lock()

    def __contains__(self, item: Attachment | Canvas) -> bool:
        return not self._delivered.keys().isdisjoint(keys_of(item))

    def enter(self, item: Attachment | Canvas) -> bool:
        """False if the item is there already."""
        keys = keys_of(item)
        with self._lock:
            if not self._delivered.keys().isdisjoint(keys):
                return False
            self._delivered |= dict.fromkeys(keys, keys)
        return True

    def remove(self, item: Attachment | Canvas) -> None:
        with self._lock:
            for key in keys_of(item):
                for entry in self._delivered.get(key, ()):
                    del self._delivered[entry]

    def report(self, rejection: Rejection) -> Rejection:
        """The rejection, marked if it is a repeat."""
        key = (rejection.reason, rejection.source)
        with self._lock:
            repeated = key in self._reported
            self._reported.add(key)
        return replace(rejection, repeated=True) if repeated else rejection

    def withdraw(self, items: list[Attachment | Canvas], rejections: list[Rejection]) -> None:
        for item in items:
            self.remove(item)
        self._reported -= {(item.reason, item.source) for item in rejections if not item.repeated}
