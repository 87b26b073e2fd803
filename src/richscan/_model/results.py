"""What `scan` and `parse` return. Both backends build these same classes."""

import re
from dataclasses import field
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import unquote

from richscan._model.canvas import Canvas
from richscan._model.extensions import MediaType, type_by_name
from richscan._model.frozen import frozen
from richscan._model.opening import reopen
from richscan._model.payload import Result

_URL = r"(?i)(?!file:)[a-z][a-z0-9+.-]+:(?://[^/?#]*)?([^?#]*)"
# The name of `Hidden` reasoning that stood in no element.
UNNAMED_REASONING = "reasoning"


class Kind(StrEnum):
    """What a directive asks for.

    Attributes:
        MEDIA: Attach a file or a URL: `MEDIA:a.png`.
        AUDIO_AS_VOICE: Send audio as a voice note: `[[audio_as_voice]]`.
        REPLY_TO_CURRENT: Quote the message that is being answered: `[[reply_to_current]]`.
        REPLY_TO: Quote the message with an ID: `[[reply_to:7]]`.
        EMBED: Show a web page: `[embed ref="chart" /]`.
        TAG: A tag that the dialect adds, such as `[[tts]]`.
    """

    __module__ = "richscan"

    MEDIA = "media"
    AUDIO_AS_VOICE = "audio_as_voice"
    REPLY_TO_CURRENT = "reply_to_current"
    REPLY_TO = "reply_to"
    EMBED = "embed"
    TAG = "tag"


class Reason(StrEnum):
    """Why a source or an embed was refused, or what else of a reply was lost."""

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
    IN_REASONING = "in_reasoning"
    TOO_MANY_FILES = "too_many_files"
    TOO_MANY_ITEMS = "too_many_items"
    NO_ANSWER = "no_answer"
    LEAKED_CALL = "leaked_call"
    CUT_OFF = "cut_off"


@frozen
class Directive(Result):
    """An instruction that a model wrote into its text, such as a `MEDIA:` line, and its place.

    Attributes:
        kind: What it asks for.
        value: The source as it was written, the ID to reply to, an embed's attributes, or a tag's
            `name` or `name:value`. It is `None` for the other kinds.
        start: Where it starts, as an index into the `str` or the bytes that were scanned.
        end: Where it ends, likewise.
        byte_start: Where it starts in UTF-8.
        byte_end: Where it ends in UTF-8.
    """

    kind: Kind
    value: str | None
    start: int
    end: int
    byte_start: int
    byte_end: int


@frozen
class Attachment(Result):
    """A file or URL to send.

    Attributes:
        source: The URL or the path that the model named.
        remote: Whether it is a URL. richscan never fetches it.
        media_type: How to send it: `"image"`, `"audio"`, `"video"` or `"document"`, or `None` if
            that is not known.
        mime: Its MIME type, or `None`. Until a file has been checked, this goes by its name.
        voice: Whether to send it as a voice note.
        checked: Whether the policy has passed it. A local file needs a `FilePolicy` for that.
        path: A checked file's path, with links resolved. Upload from `open()`, not from this.
        size: A checked file's size in bytes.
        caption: The alt text, if it was written as a Markdown image.
    """

    source: str
    remote: bool = False
    media_type: MediaType | None = None
    mime: str | None = None
    voice: bool = False
    checked: bool = False
    path: Path | None = None
    size: int | None = None
    _identity: tuple[int, ...] | None = None
    caption: str | None = None

    _TYPE = "attachment"
    _DERIVED = ("filename",)

    @property
    def filename(self) -> str | None:
        """The name to upload it under. A checked file goes by its own name, not by a link's."""
        return _last_part(self.source if self.path is None else str(self.path))

    def open(self) -> BinaryIO:
        """Open the very file that was checked, or raise."""
        if self.remote:
            raise ValueError("a remote attachment has no file to open; richscan fetches nothing")
        if not self.checked or self.path is None or self._identity is None:
            raise ValueError("the attachment cannot be opened before a FilePolicy has checked it")
        return reopen(self.path, self.size, self._identity)


@frozen
class Rejection(Result):
    """Something that was refused or lost.

    Attributes:
        reason: Why.
        source: The path, URL or embed as it was written, which may not be safe to show. It is
            empty for `no_answer` and `leaked_call`.
        message: A sentence that is safe to show in a chat.
        start: Where it starts in what was read. It is 0 if it has no place there.
        end: Where it ends.
        repeated: Whether its turn has reported the same before.
    """

    reason: Reason
    source: str
    message: str
    start: int
    end: int
    repeated: bool = False

    _DERIVED = ("filename",)

    @property
    def filename(self) -> str | None:
        """The last part of the source. A folder, a sensitive file and an embed have none."""
        nameless = self.reason in (Reason.NOT_A_FILE, Reason.SENSITIVE_FILE)
        return None if nameless or self.reason.startswith("embed_") else _last_part(self.source)


@frozen
class Hidden(Result):
    """What an element such as `<think>` held. A stream hands it out in pieces.

    Attributes:
        name: The name of the element, or of the model family whose markup it is.
        text: The content as it was written. It is not meant for the user.
        is_reasoning: Whether it is the model's reasoning, rather than a tool call or other context.
    """

    name: str
    text: str
    is_reasoning: bool = False

    _TYPE = "hidden"


@frozen
class Retraction(Result):
    """All that a stream, or a turn's blocks, handed out before this was reasoning."""

    _TYPE = "retraction"


@frozen
class ToolCall(Result):
    """A tool call that the model wrote into its text, where the API should have carried it.

    Attributes:
        name: The tool's name, or `None` if the text does not show it.
        arguments: The arguments as JSON's values, or `None` if they are cut off or unreadable.
        text: The call as it was written. It is empty if the call is past the limit on size.
        may_run: Whether the model evidently meant to make this call: it is whole, its tool is
            among the `tools` that were given, no prose follows on its line, no reasoning closer
            follows it, and the API made no call of its own. A stream knows this once it has ended.
    """

    name: str | None
    arguments: dict[str, Any] | None = field(hash=False)
    text: str
    # It tells what stood around the call, so the same call is equal without it.
    may_run: bool = field(default=False, compare=False)


Segment = str | Attachment | Canvas | Hidden | Retraction


@frozen
class Reply(Result):
    """A message with its directives read: the text to show and what to send with it.

    Attributes:
        text: The text to show, without directives and markup.
        segments: The text, the attachments, the canvases and what was hidden, in written order.
        media: The files and URLs to send.
        canvases: The embeds to show.
        audio_as_voice: Whether audio is to be sent as a voice note.
        reply_to_current: Whether the reply is to quote the message that it answers.
        reply_to_id: The ID of another message to quote, or `None`.
        rejected: What was refused or lost, each with a sentence for the user.
        duplicates: Attachments and canvases that are left out because they came before.
        silent: Whether the model asked to say nothing, and no text is left.
        reasoning: What the model's reasoning held, its blocks joined by line breaks.
        tags: The name and the value, or `None`, of each of the dialect's own tags.
        silence_token: The first silence token that was removed, such as `NO_REPLY`, or `None`.
        markup: The names of the markup that was removed.
        tool_calls: The tool calls that the model wrote into its text, in order.
    """

    text: str
    segments: tuple[Segment, ...] = ()
    media: tuple[Attachment, ...] = ()
    canvases: tuple[Canvas, ...] = ()
    audio_as_voice: bool = False
    reply_to_current: bool = False
    reply_to_id: str | None = None
    rejected: tuple[Rejection, ...] = ()
    duplicates: tuple[Attachment | Canvas, ...] = ()
    silent: bool = False
    reasoning: str = ""
    tags: tuple[tuple[str, str | None], ...] = ()
    silence_token: str | None = None
    # It tells how the message was written, so replies that say the same are equal without it.
    markup: tuple[str, ...] = field(default=(), compare=False)
    tool_calls: tuple[ToolCall, ...] = ()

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

    @classmethod
    def _dict_types(cls) -> dict[str, Any]:
        return {
            "text": str,
            "mediaUrls": list[str],
            "audioAsVoice": bool,
            "replyToId": str | None,
            "replyToCurrent": bool,
            "canvases": list[Canvas],
        }

    @classmethod
    def _from_dict(cls, fields: dict[str, Any]) -> Self:
        """No policy has seen a payload's sources, so none is `checked`."""
        text, voice, canvases = fields["text"], fields["audioAsVoice"], tuple(fields["canvases"])
        media = tuple(_unchecked(source, voice) for source in fields["mediaUrls"])
        segments = (*[text] * bool(text), *media, *canvases)
        current, reply_to_id = fields["replyToCurrent"], fields["replyToId"]
        return cls(text, segments, media, canvases, voice, current, reply_to_id)


def _unchecked(source: str, voice: bool) -> Attachment:
    url = re.match(_URL, source)
    media_type, mime = type_by_name(url[1] if url else source)
    return Attachment(source, bool(url), media_type, mime, voice and media_type in ("audio", None))


def _last_part(source: str) -> str | None:
    """A file's name, with no folder, query or control character."""
    if url := re.match(_URL, source):
        # What follows `data:` or `mailto:` is no path.
        source = unquote(url[1]) if url[1].startswith("/") else ""
    elif source[:5].lower() == "file:":
        source = unquote(source[5:])
    name = "".join(filter(str.isprintable, re.split(r"[/\\]", source)[-1]))
    return name if name.strip(". ") else None
