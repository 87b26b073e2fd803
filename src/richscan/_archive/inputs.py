"""From paths, folders, globs and URLs to a list of files, in a fixed order.

A file that is named is always read. A walk goes by names alone, so that it never opens
configuration or credentials.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from typing import Any

from richscan._archive.results import BadInput, Problem, missing_extra, problem_from

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
STDIN = "-"

JSON_LINES = re.compile(
    r"\.(?:jsonl|ndjson)(?:\.(?:deleted|reset|bak)\b[^/\\]*|\.gz|\.zst)?\Z", re.IGNORECASE
)
JSON_DOCUMENT = re.compile(r"\.json(?:\.gz|\.zst)?\Z", re.IGNORECASE)
is_url = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(?:::|://)").match

_DATABASES = ("openclaw-agent.sqlite", "state.db")
_SIDE_FILE = re.compile(r"\.(?:(?:trajectory|checkpoint)\b|(?:lock|tmp)\Z)")
# Patterns that a plain folder of transcripts never needs are left for `re` to compile on use.
_SECRET = r"(?i)(?<![a-z])(?:credentials?|creds|secrets?|tokens?|o?auth|(?:api)?keys?)(?![a-z])"
_SETTINGS = r"(?i)config|settings|cookie|password|account|profile|state|storage"
_CHATS = r"(?i)chat|conversation|transcript|session|message|export|batch|response|completion"
_CLOSED_FOLDERS = frozenset(
    (".git", ".ssh", ".gnupg", ".aws", ".venv", "node_modules", "credentials", "secrets")
)
# Beside its transcripts, an assistant's own folder has logs and state with the same endings.
_HOMES = (".openclaw", ".hermes", ".claude")
_TRANSCRIPT_FOLDERS = ("sessions", "projects")


class Inputs:
    """The files as (name, size, the folder that was walked for it), and what was left out."""

    def __init__(self, paths: Paths) -> None:
        self.files: list[tuple[str, int, str | None]] = []
        self.problems: list[Problem] = []
        self.left_out = 0
        self._seen: set[str] = set()
        for path in path_list(paths):
            try:
                self._add(path)
            except Exception as error:  # Each fsspec file system has errors of its own.
                self.problems.append(problem_from(error, path))
        self._seen.clear()

    def _add(self, path: str) -> None:
        if path == STDIN:
            self._take(path, 0, None)
        elif is_url(path) and not os.path.lexists(path):
            self._add_url(path)
        elif re.search(r"[*?[]", path) and not os.path.lexists(path):
            from glob import glob

            for match in _some(sorted(glob(os.path.expanduser(path), recursive=True))):
                try:
                    self._add_local(match)
                except OSError as error:
                    self.problems.append(problem_from(error, match))
        else:
            self._add_local(path if os.path.lexists(path) else os.path.expanduser(path))

    def _add_local(self, path: str) -> None:
        status = os.stat(path)
        if not stat.S_ISDIR(status.st_mode):
            self._take(path, status.st_size if stat.S_ISREG(status.st_mode) else 0, None)
        elif not self._walk(path, path, (os.path.basename(os.path.abspath(path)),)):
            self._note_empty(path)

    def _walk(self, root: str, folder: str, trail: tuple[str, ...]) -> bool:
        """Take the transcripts below `folder`, and say whether there were any."""
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if "openclaw.json" in entries:
            trail += (_HOMES[0],)
        found, for_transcripts = False, _is_for_transcripts(trail)
        for name in sorted(entries):
            entry = entries[name]
            try:
                if entry.is_dir(follow_symlinks=False) and name not in _CLOSED_FOLDERS:
                    found |= self._walk(root, entry.path, (*trail, name))
                elif _may_be_transcript(name, trail, for_transcripts) and stat.S_ISREG(
                    (status := entry.stat()).st_mode
                ):
                    self._take(entry.path, status.st_size, root)
                    found = True
                else:
                    self.left_out += 1
            except OSError as error:
                self.problems.append(problem_from(error, entry.path))
        return found

    def _add_url(self, url: str) -> None:
        system, path = file_system(url)
        # In a web address, a question mark starts the query.
        is_glob = re.search(r"[*[]" if url.startswith("http") else r"[*?[]", path)
        matches = system.glob(path, detail=True) if is_glob else {path: system.info(path)}
        # In a chain such as `zip://a.jsonl::file://all.zip`, the rest says what holds the file.
        chain = "".join(url.partition("::")[1:])
        for match, details in _some(sorted(matches.items())):
            name = system.unstrip_protocol(match) + chain if is_glob else url
            if details["type"] != "directory":
                self._take(name, details.get("size") or 0, None)
                continue
            found, base = False, match.rstrip("/")
            for below, details in sorted(system.find(match, detail=True).items()):
                *folders, last = below[len(base) :].strip("/").split("/")
                trail = (base.rpartition("/")[2], *folders)
                if _CLOSED_FOLDERS.isdisjoint(folders) and _may_be_transcript(
                    last, trail, _is_for_transcripts(trail)
                ):
                    root = system.unstrip_protocol(base)
                    self._take(system.unstrip_protocol(below) + chain, details["size"] or 0, root)
                    found = True
                else:
                    self.left_out += 1
            if not found:
                self._note_empty(name)

    def _take(self, name: str, size: int, root: str | None) -> None:
        if name not in self._seen:
            self._seen.add(name)
            self.files.append((name, size, root))

    def _note_empty(self, folder: str) -> None:
        message = "Nothing here is named like a transcript. Name the files, or give a glob."
        self.problems.append(Problem(folder, None, "no_transcripts", message))


def path_list(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [os.fsdecode(path) for path in several]


def file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        raise BadInput("unsupported", missing_extra("A URL", "cluster")) from None
    system, path = url_to_fs(url)
    return system, path


def _some(matches: list[Any]) -> list[Any]:
    if not matches:
        raise BadInput("not_found", "Nothing matches this pattern.")
    return matches


def _is_for_transcripts(trail: tuple[str, ...]) -> bool:
    for folder in reversed(trail):
        if folder in _TRANSCRIPT_FOLDERS or folder in _HOMES:
            return folder in _TRANSCRIPT_FOLDERS
    return True


def _may_be_transcript(name: str, trail: tuple[str, ...], for_transcripts: bool) -> bool:
    stem, _, ending = name.partition(".")
    if (stem and ending == "jsonl" and trail[-1] == "sessions") or name in _DATABASES:
        return True
    if not for_transcripts or name.startswith(".") or _SIDE_FILE.search(name):
        return False
    if JSON_LINES.search(name):
        return trail[-1] == "sessions" or not re.search(_SECRET, name)
    # Configuration is JSON too, so a document needs a name or a folder that speaks of chats.
    return bool(
        JSON_DOCUMENT.search(name)
        and re.search(_CHATS, "/".join((*trail, name)))
        and not re.search(_SECRET, "/".join((*trail[1:], name)))
        and not re.search(_SETTINGS, name)
        and not name.startswith("sessions.json")
    )
