"""Which files a folder gives, whether it is local, remote, or inside a tar or zip file.

Only names decide, so that a walk never opens configuration or credentials.
"""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

# Patterns that a plain folder of transcripts never needs are left for `re` to compile on use.
COMPRESSED = r"(?:\.(?:gz|zstd?|xz|bz2))?\Z"
# Programs and owners rename transcripts, as to `.jsonl.reset.TIME` or `.jsonl.stale-DATE`.
JSON_LINES = r"(?i)\.(?:jsonl|ndjson)(?:\.[^/\\]*)?\Z"
JSON_DOCUMENT = rf"(?i)\.json{COMPRESSED}"
PACK = rf"(?i)\.(?:tar|tgz|tzst|txz|tbz2?|zip){COMPRESSED}"
_TABLE = rf"(?i)\.(?:csv|tsv|parquet|arrows?|feather){COMPRESSED}"
_SIDE_FILE = (
    r"\.(?:(?:trajectory|acp-stream|codex-app-server)\b|(?:lock|tmp)\Z)"
    r"|\.(?:jsonl|ndjson)\.(?:.*\.)?(?:lock|te?mp|sw[op]|idx|meta|md5|sha\d+|sig|asc)\b"
)
_CHECKPOINT = r"\.checkpoint\b"
_NO_TRANSCRIPTS = ("sessions.json", "sessions-index.json", "request_dump_", "openclaw.json")
_BESIDE_CONVERSATIONS = (
    "manifest.json",
    # ChatGPT's export
    "user.json", "message_feedback.json", "shared_conversations.json", "model_comparisons.json",
    "export_manifest.json", "sora.json",
    # Claude.ai's export
    "users.json", "projects.json", "memories.json",
)  # fmt: skip
_SECRET = r"(?i)(?<![a-z])(?:credentials?|creds|secrets?|tokens?|o?auth|(?:api)?keys?)(?![a-z])"
_SETTINGS = r"(?i)config|settings|cookie|password|account|profile|state|storage"
_CHATS = r"(?i)chat|conversation|transcript|session|message|export|batch|response|completion"
_BACKUP = r"(?i)(?:openclaw|hermes).*backup"
_DATABASES = ("openclaw-agent.sqlite", "state.db")
_CLOSED_FOLDERS = frozenset(
    (".git", ".ssh", ".gnupg", ".aws", ".venv", "node_modules", "credentials", "secrets")
)
# Beside its transcripts, an assistant's own folder has logs and state with the same endings.
_HOMES = (".openclaw", ".hermes", ".claude", ".codex", "codex-home", ".gemini")
_TRANSCRIPT_FOLDERS = ("sessions", "archived_sessions", "projects")
# OpenClaw's git backup has one file for each table of its databases, credentials included.
_TRANSCRIPT_TABLES = (
    "transcript_events.jsonl",
    "session_transcript_archives.jsonl",
    "session_transcript_cold_archives.jsonl",
)

EXCLUDED = "excluded"
NOT_A_FILE = "not a regular file"
_COPY = "a copy, which is read only with --unique"
_UNLIKE = "not named like a transcript"
_PRIVATE = "named like credentials or settings"


class LeftOut(NamedTuple):
    """A file or a whole folder that was not read."""

    name: str
    why: str


@dataclass(slots=True)
class Selection:
    """The caller's part in the rules. `copies` also takes checkpoints and snapshots."""

    exclude: Iterable[str] = ()
    copies: bool = False

    def __post_init__(self) -> None:
        self.exclude = tuple(glob.removeprefix("./").rstrip("/") for glob in self.exclude)

    def excludes(self, path: str) -> bool:
        """A glob is held against the last name, or with a slash in it, against the path's end."""
        if not self.exclude:
            return False
        path = "/" + path.replace(os.sep, "/").rstrip("/")
        return any(
            fnmatchcase(path, "*/" + glob.removeprefix("**/"))
            if "/" in glob.removeprefix("**/")
            else fnmatchcase(path.rpartition("/")[2], glob.removeprefix("**/"))
            for glob in self.exclude
        )


@dataclass(slots=True)
class Folder:
    """A folder on a walk. `holds` says whether it has a file of some name.

    That is asked only when it decides something, since a tar file must be read through to answer.
    """

    selection: Selection
    name: str
    holds: Callable[[str], bool]
    parent: "Folder | None" = None

    @property
    def _trail(self) -> tuple[str, ...]:
        return (*self.parent._trail, self.name) if self.parent else (self.name,)

    def why_not_enter(self, name: str, path: str) -> str | None:
        if self.selection.excludes(path):
            return EXCLUDED
        if name in _CLOSED_FOLDERS:
            return "a folder of credentials or of a tool's own files"
        return _COPY if name == "state-snapshots" and not self.selection.copies else None

    def why_not_read(self, name: str, path: str) -> str | None:
        if self.selection.excludes(path):
            return EXCLUDED
        stem, _, ending = name.partition(".")
        # Nearly all of a large archive is decided here, with no pattern.
        if stem and self.name == "sessions" and (ending == "jsonl" or _is_retired(ending)):
            return None
        # Gemini CLI names the folder above its chats after the user's project.
        if stem.startswith("session-") and ending in ("json", "jsonl") and self.name == "chats":
            return None
        if name in _DATABASES or (name == "database.sqlite" and self.holds("manifest.json")):
            return None
        if not stem or name.startswith(_NO_TRANSCRIPTS) or re.search(_SIDE_FILE, name):
            return _UNLIKE
        if re.search(JSON_LINES, name):
            return self._why_not_lines(name)
        if re.search(PACK, name):
            return self._why_not_pack(name)
        # Configuration is JSON too, so a document needs a name or a folder that speaks of chats.
        if not (re.search(JSON_DOCUMENT, name) or re.search(_TABLE, name)):
            return _UNLIKE
        if re.search(_SECRET, "/".join((*self._trail[1:], name))) or re.search(_SETTINGS, name):
            return _PRIVATE
        if not re.search(_CHATS, "/".join((*self._trail, name))):
            return _UNLIKE
        if name in _BESIDE_CONVERSATIONS:
            return "a part of a backup or an export that holds no conversations"
        return self._why_not_here()

    def _why_not_lines(self, name: str) -> str | None:
        if self.name == "tables":
            if name in _TRANSCRIPT_TABLES:
                return None
            beside_schema = self.parent is not None and self.parent.holds("schema.sql")
            if beside_schema or self.holds(_TRANSCRIPT_TABLES[0]):
                return "a backup's table without transcripts"
        if self.name != "sessions" and re.search(_SECRET, name):
            return _PRIVATE
        if re.search(_CHECKPOINT, name) and not self.selection.copies:
            return _COPY
        return self._why_not_here()

    def _why_not_pack(self, name: str) -> str | None:
        if re.search(_BACKUP, name):
            return _COPY if not self.selection.copies and self._why_not_here() else None
        if re.search(_SECRET, name):
            return _PRIVATE
        return self._why_not_here() if re.search(_CHATS, name) else _UNLIKE

    def _why_not_here(self) -> str | None:
        above: list[Folder] = []
        folder: Folder | None = self
        while folder is not None and folder.name != "sessions" and not folder._is_gemini_chats():
            above.append(folder)
            folder = None if folder.name in _TRANSCRIPT_FOLDERS else folder.parent
        if any(f.name in _HOMES for f in above) or any(f.holds("openclaw.json") for f in above):
            return "in an assistant's own folder, outside its transcripts"
        return None

    def _is_gemini_chats(self) -> bool:
        return self.name == "chats" and ".gemini" in self._trail


@dataclass(slots=True)
class Listing:
    """The same rules for files that come as whole paths below one root, joined by slashes."""

    selection: Selection
    root: str
    has: Callable[[str], bool]

    def why_not_read(self, below: str) -> str | None:
        *names, last = below.split("/")
        root = self.root.rstrip("/")
        folder, prefix = self._folder(root.rpartition("/")[2], "", None), ""
        for name in names:
            if why := folder.why_not_enter(name, f"{root}/{prefix}{name}"):
                return why
            prefix += f"{name}/"
            folder = self._folder(name, prefix, folder)
        return folder.why_not_read(last, f"{root}/{below}")

    def _folder(self, name: str, prefix: str, parent: Folder | None) -> Folder:
        return Folder(self.selection, name, lambda held: self.has(prefix + held), parent)


def _is_retired(ending: str) -> bool:
    """OpenClaw adds the time to a conversation that was deleted or reset."""
    return ending.endswith("Z") and ending.startswith(("jsonl.deleted.", "jsonl.reset."))


def names_lines(name: str) -> bool:
    if name.endswith(".jsonl") or _is_retired(name[name.rfind(".jsonl.") + 1 :]):
        return True
    return re.search(JSON_LINES, name[-96:]) is not None
