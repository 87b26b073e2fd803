"""What `scan` and `parse` return. Both backends build these same classes."""

from __future__ import annotations

from enum import StrEnum

from richscan._frozen import Frozen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, BinaryIO

    from richscan._canvas import Canvas


class Kind(StrEnum):
    """What a directive asks for."""

    __module__ = "richscan"

    MEDIA = "media"
    AUDIO_AS_VOICE = "audio_as_voice"
    REPLY_TO_CURRENT = "reply_to_current"
    REPLY_TO = "reply_to"
    EMBED = "embed"


class Reason(StrEnum):
    """Why a source or an embed was refused."""

    __module__ = "richscan"

    NOT_HTTPS = "not_https"
    INVALID_URL = "invalid_url"
    CREDENTIALS = "credentials"
    PRIVATE_HOST = "private_host"
    DENIED_HOST = "denied_host"
    TRAVERSAL = "traversal"
    UNSUPPORTED_PATH = "unsupported_path"
    TOO_LONG = "too_long"
    OUTSIDE_ROOTS = "outside_roots"
    NOT_FOUND = "not_found"
    NOT_A_FILE = "not_a_file"
    UNREADABLE = "unreadable"
    SENSITIVE_FILE = "sensitive_file"
    TOO_LARGE = "too_large"
    TYPE_NOT_ALLOWED = "type_not_allowed"
    TYPE_MISMATCH = "type_mismatch"
    NO_FILE_POLICY = "no_file_policy"
    UNTRUSTED_TOOL = "untrusted_tool"
    EMBED_NO_URL = "embed_no_url"
    EMBED_TARGET = "embed_target"
    EMBED_UNSAFE_URL = "embed_unsafe_url"
    EMBED_SURFACE = "embed_surface"


class Directive(Frozen):
    """One directive. `start` and `end` index what was scanned; `byte_*` are UTF-8 offsets."""

    __slots__ = ("kind", "value", "start", "end", "byte_start", "byte_end")
    kind: Kind
    value: str | None
    start: int
    end: int
    byte_start: int
    byte_end: int

    def __init__(
        self, kind: Kind, value: str | None, start: int, end: int, byte_start: int, byte_end: int
    ) -> None:
        self._fill(kind, value, start, end, byte_start, byte_end)


class Attachment(Frozen):
    """A file or URL to send. A local one is `checked` only once a `FilePolicy` has passed it."""

    __slots__ = (
        "source", "remote", "media_type", "mime", "voice", "checked", "path", "size", "_identity"
    )  # fmt: skip
    source: str
    remote: bool
    media_type: str | None
    mime: str | None
    voice: bool
    checked: bool
    path: Path | None
    size: int | None
    _identity: tuple[int, ...] | None

    def __init__(
        self,
        source: str,
        remote: bool = False,
        media_type: str | None = None,
        mime: str | None = None,
        voice: bool = False,
        checked: bool = False,
        path: Path | None = None,
        size: int | None = None,
        _identity: tuple[int, ...] | None = None,
    ) -> None:
        self._fill(source, remote, media_type, mime, voice, checked, path, size, _identity)

    def open(self) -> BinaryIO:
        """Open the very file that was checked, or raise."""
        from richscan._policy.files import open_checked

        return open_checked(self)


class Rejection(Frozen):
    """Something that was refused. `message` is safe to show in a chat; `source` may not be."""

    __slots__ = ("reason", "source", "message", "start", "end")
    reason: Reason
    source: str
    message: str
    start: int
    end: int

    def __init__(self, reason: Reason, source: str, message: str, start: int, end: int) -> None:
        self._fill(reason, source, message, start, end)


class Reply(Frozen):
    """A message with its directives read: the text to show and what to send with it."""

    __slots__ = (
        "text", "segments", "media", "canvases", "audio_as_voice", "reply_to_current",
        "reply_to_id", "rejected", "duplicates",
    )  # fmt: skip
    text: str
    segments: tuple[str | Attachment | Canvas, ...]
    media: tuple[Attachment, ...]
    canvases: tuple[Canvas, ...]
    audio_as_voice: bool
    reply_to_current: bool
    reply_to_id: str | None
    rejected: tuple[Rejection, ...]
    duplicates: tuple[Attachment | Canvas, ...]

    def __init__(
        self,
        text: str,
        segments: tuple[str | Attachment | Canvas, ...] = (),
        media: tuple[Attachment, ...] = (),
        canvases: tuple[Canvas, ...] = (),
        audio_as_voice: bool = False,
        reply_to_current: bool = False,
        reply_to_id: str | None = None,
        rejected: tuple[Rejection, ...] = (),
        duplicates: tuple[Attachment | Canvas, ...] = (),
    ) -> None:
        self._fill(
            text, segments, media, canvases, audio_as_voice, reply_to_current, reply_to_id,
            rejected, duplicates,
        )  # fmt: skip

    def to_dict(self) -> dict[str, Any]:
        """The payload to send on, in OpenClaw's names. A checked file goes by its real path."""
        return {
            "text": self.text,
            "mediaUrls": [str(item.path or item.source) for item in self.media],
            "audioAsVoice": self.audio_as_voice,
            "replyToId": self.reply_to_id,
            "replyToCurrent": self.reply_to_current,
            "canvases": [canvas.to_dict() for canvas in self.canvases],
        }
