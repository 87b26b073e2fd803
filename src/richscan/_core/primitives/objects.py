"""The boundary with Python's objects: viewing the caller's text, and making strings of it."""

from contextlib import nullcontext
from dataclasses import dataclass
from threading import Lock

from richscan._core.primitives.text import Text, count_characters
from richscan._model.buffer import Buffer
from richscan._model.results import Reply, Segment

# In the extension, `with nogil:` lets other threads run.
nogil = nullcontext()


@dataclass(slots=True)
class View:
    """The caller's `str` or buffer as a final text. Whoever makes one ends with `release_view`."""

    text: Text


class Guard:
    """Keeps a second thread out of a stream."""

    __slots__ = ("lock",)

    def __init__(self) -> None:
        self.lock = Lock()


def view_of(data: str | Buffer) -> View:
    if isinstance(data, str):
        utf8 = data.encode("utf-8", "surrogatepass")
        return View(Text(utf8, len(utf8), True, True, len(utf8) > len(data)))
    if type(data) is bytes:
        return View(Text(data, len(data), True))
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"expected str or a bytes-like object, not {type(data).__name__}") from None
    if view.itemsize != 1 or not view.c_contiguous:
        raise TypeError("expected a contiguous buffer of single bytes")
    return View(Text(view.cast("B") if view.nbytes else b"", view.nbytes, True))


def release_view(view: View) -> None:
    view.text.data = b""


def substring(text: Text, start: int, end: int) -> str:
    return str(text.data[start:end], "utf-8", "surrogatepass" if text.from_str else "replace")


def caller_length(text: Text, start: int, end: int) -> int:
    """The length of a stretch in the object that the caller passed."""
    return count_characters(text, start, end) if text.encoded and end > start else end - start


def short_reply(text: str, voice: bool, current: bool, to: str | None) -> Reply:
    """A reply that has a text and what the built-in tags say, and nothing else."""
    segments = (text,) if text else ()
    return Reply(text, segments, audio_as_voice=voice, reply_to_current=current, reply_to_id=to)


def only_segment(string: str) -> list[Segment]:
    return [string]


def respaced(string: str, adds_first: bool, drops_last: bool) -> str:
    """With a space before it, without its last character, or both."""
    return " " * adds_first + string[: len(string) - drops_last]


def lacks_items(items: object) -> bool:
    """Whether memory ran out as a list grew. Python raises, but C cannot without the GIL."""
    return False


def enter(guard: Guard) -> None:
    if not guard.lock.acquire(blocking=False):
        raise RuntimeError("the stream is in use by another thread")


def leave(guard: Guard) -> None:
    guard.lock.release()


def is_entered(guard: Guard) -> bool:
    return guard.lock.locked()
