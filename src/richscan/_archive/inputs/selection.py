"""Which files a folder gives, whether it is local, remote, or inside a tar or zip file.

Only names decide, so that a walk never opens configuration or credentials.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

# Patterns that a plain folder of transcripts never needs are left for `re` to compile on use.
COMPRESSED = r"(?:\.(?:gz|zstd?|xz|bz2))?\Z"
JSON_LINES = rf"(?i)\.(?:jsonl|ndjson)(?:\.(?:deleted|reset|bak|backup)\b[^/\\]*)?{COMPRESSED}"
JSON_DOCUMENT = rf"(?i)\.json{COMPRESSED}"
PACK = rf"(?i)\.(?:tar|tgz|tzst|txz|tbz2?|zip){COMPRESSED}"
_TABLE = rf"(?i)\.(?:csv|tsv|parquet|arrows?|feather){COMPRESSED}"
_SIDE_FILE = r"\.(?:(?:trajectory|acp-stream)\b|(?:lock|tmp)\Z)"
_CHECKPOINT = r"\.checkpoint\b"
_NO_TRANSCRIPTS = ("sessions.json", "sessions-index.json", "request_dump_", "openclaw.json")
_SECRET = r"(?i)(?<![a-z])(?:credentials?|creds|secrets?|tokens?|o?auth|(?:api)?keys?)(?![a-z])"
_SETTINGS = r"(?i)config|settings|cookie|password|account|profile|state|storage"
_CHATS = r"(?i)chat|conversation|transcript|session|message|export|batch|response|completion"
_BACKUP = r"(?i)(?:openclaw|hermes).*backup"
_DATABASES = ("openclaw-agent.sqlite", "state.db")
_CLOSED_FOLDERS = frozenset(
    (".git", ".ssh", ".gnupg", ".aws", ".venv", "node_modules", "credentials", "secrets")
)
# Beside its transcripts, an assistant's own folder has logs and state with the same endings.
_HOMES = (".openclaw", ".hermes", ".claude", ".codex", "codex-home")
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


class LeftOut:
    """A file or a whole folder that was not read."""

    __slots__ = ("name", "why")

    def __init__(self, name: str, why: str) -> None:
        self.name = name
        self.why = why


class Selection:
    """The caller's part in the rules. `copies` also takes checkpoints and snapshots."""

    __slots__ = ("exclude", "copies")

    def __init__(self, exclude: Iterable[str] = (), copies: bool = False) -> None:
        self.exclude = tuple(glob.removeprefix("./").rstrip("/") for glob in exclude)
        self.copies = copies

    def excludes(self, path: str) -> bool:
        """A glob is held against the last name, or with a slash in it, against the path's end."""
        if not self.exclude:
            return False
        from fnmatch import fnmatchcase

        path = "/" + path.replace(os.sep, "/").rstrip("/")
        return any(
            fnmatchcase(path, "*/" + glob.removeprefix("**/"))
            if "/" in glob.removeprefix("**/")
            else fnmatchcase(path.rpartition("/")[2], glob.removeprefix("**/"))
            for glob in self.exclude
        )


class Folder:
    """A folder on a walk. `holds` says whether it has a file of some name.

    That is asked only when it decides something, since a tar file must be read through to answer.
    """

    __slots__ = ("_selection", "_name", "_holds", "_parent", "_trail")

    def __init__(
        self,
        selection: Selection,
        name: str,
        holds: Callable[[str], bool],
        parent: Folder | None = None,
    ) -> None:
        self._selection = selection
        self._name = name
        self._holds = holds
        self._parent = parent
        self._trail: tuple[str, ...] = (*parent._trail, name) if parent else (name,)

    def why_not_enter(self, name: str, path: str) -> str | None:
        if self._selection.excludes(path):
            return EXCLUDED
        if name in _CLOSED_FOLDERS:
            return "a folder of credentials or of a tool's own files"
        return _COPY if name == "state-snapshots" and not self._selection.copies else None

    def why_not_read(self, name: str, path: str) -> str | None:
        if self._selection.exclude and self._selection.excludes(path):
            return EXCLUDED
        stem, _, ending = name.partition(".")
        # Nearly all of a large archive is decided here, with no pattern.
        if stem and self._name == "sessions" and (ending == "jsonl" or _is_retired(ending)):
            return None
        if name in _DATABASES or (name == "database.sqlite" and self._holds("manifest.json")):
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
        if name == "manifest.json":
            return "a backup's list of contents"
        return self._why_not_here()

    def _why_not_lines(self, name: str) -> str | None:
        if self._name == "tables":
            if name in _TRANSCRIPT_TABLES:
                return None
            beside_schema = self._parent is not None and self._parent._holds("schema.sql")
            if beside_schema or self._holds(_TRANSCRIPT_TABLES[0]):
                return "a backup's table without transcripts"
        if self._name != "sessions" and re.search(_SECRET, name):
            return _PRIVATE
        if re.search(_CHECKPOINT, name) and not self._selection.copies:
            return _COPY
        return self._why_not_here()

    def _why_not_pack(self, name: str) -> str | None:
        if re.search(_BACKUP, name):
            return _COPY if not self._selection.copies and self._why_not_here() else None
        if re.search(_SECRET, name):
            return _PRIVATE
        return self._why_not_here() if re.search(_CHATS, name) else _UNLIKE

    def _why_not_here(self) -> str | None:
        folder: Folder | None = self
        while folder is not None and folder._name != "sessions":
            if folder._name in _HOMES or folder._holds("openclaw.json"):
                return "in an assistant's own folder, outside its transcripts"
            folder = None if folder._name in _TRANSCRIPT_FOLDERS else folder._parent
        return None


class Listing:
    """The same rules for files that come as whole paths below one root, joined by slashes."""

    def __init__(self, selection: Selection, root: str, has: Callable[[str], bool]) -> None:
        self._selection = selection
        self._root = root.rstrip("/")
        self._has = has

    def why_not_read(self, below: str) -> str | None:
        *names, last = below.split("/")
        folder, prefix = self._folder(self._root.rpartition("/")[2], "", None), ""
        for name in names:
            if why := folder.why_not_enter(name, f"{self._root}/{prefix}{name}"):
                return why
            prefix += f"{name}/"
            folder = self._folder(name, prefix, folder)
        return folder.why_not_read(last, f"{self._root}/{below}")

    def _folder(self, name: str, prefix: str, parent: Folder | None) -> Folder:
        return Folder(self._selection, name, lambda held: self._has(prefix + held), parent)


def _is_retired(ending: str) -> bool:
    """OpenClaw adds the time to a conversation that was deleted or reset."""
    return ending.endswith("Z") and ending.startswith(("jsonl.deleted.", "jsonl.reset."))


def names_lines(name: str) -> bool:
    if name.endswith(".jsonl") or _is_retired(name[name.rfind(".jsonl.") + 1 :]):
        return True
    return re.search(JSON_LINES, name[-96:]) is not None
