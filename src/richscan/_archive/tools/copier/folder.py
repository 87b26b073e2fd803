"""The folder that takes the copies. It replaces only the copies that richscan made.

A copy is written under a draft's name and then renamed, and so is the new folder of a store. The
manifest lists the copies of finished runs. Until the manifest is written, each copy is noted in a
journal, so that the run after a killed one still knows its own files.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import IO

from richscan._archive.inputs.discover import STDIN, InputFile, Inputs
from richscan._archive.inputs.selection import LeftOut
from richscan._archive.inputs.spool import remove_abandoned_folders
from richscan._archive.output import files, places
from richscan._archive.output.permissions import Permissions, make_folder
from richscan._archive.problems import problem_from
from richscan._archive.tools.copier.transcripts import Transcript
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_WEB = ("http://", "https://")
# Both give a stamp, which is a size and a time, for a copy's path below the folder. A copy whose
# stamp has changed since is someone's work.
_MANIFEST, _JOURNAL = ".richscan-copies", ".richscan-unfinished"
# A remote journal cannot be appended to, so it names all the copies beforehand, with this stamp.
_ANY = "any"
_DRAFT = ".richscan-copy-"


class CopyFolder:
    """Refuses before anything is written if a copy would take another file's place.

    Workers may share it. Without a path it is a dry run's, and what is written goes nowhere.
    """

    def __init__(self, path: str | None, inputs: Inputs, force: bool) -> None:
        self._folder = os.path.join(path, "") if path else ""
        self._local = places.local_path(self._folder) if path else None
        self._inputs, self._force, self._permissions = inputs, force, Permissions()
        self._listed = self._read_manifest() if path else {}
        self._stamps = dict(self._listed)
        self._was_killed = bool(path) and self._read_journal()
        if self._stamps or self._was_killed:
            self._leave_out_earlier_copies()
        # By the input's name: the path of its copy, or of its store's folder.
        self._targets = _targets_in(self._folder, inputs.files) if path else {}
        # By the store's name: the draft of its folder, if that folder is new.
        self._store_drafts: dict[str, str] = {}
        self._stores: dict[str, InputFile] = {}
        self._unwritten_stores: set[str] = set()
        self._written: set[str] = set()
        self._made_folders: set[str] = set()
        self._journal: IO[bytes] | None = None
        self._lock = Lock()
        self.has_copies = False
        # The name of the first input that got no copy.
        self.refused: str | None = None

    def expect(self, transcripts: list[Transcript]) -> None:
        """Check the places of the copies, and clear away what a killed run left."""
        remove_abandoned_folders()
        if not self._folder:
            return
        targets = list(map(self._target, transcripts))
        if self._local is None or os.path.lexists(self._local):
            places.refuse_inputs(targets, self._inputs)
            self._refuse_others_work(targets)
        self._stores = {each.origin.name: each.origin for each in transcripts if each.member}
        for name in self._stores:
            target = places.local_path(self._targets[name])
            if target is not None and not os.path.lexists(target):
                self._store_drafts[name] = files.draft_beside(target, _DRAFT)
            elif target is not None and not self._force and os.path.islink(target):
                raise _in_the_way(target)
        if self._was_killed and self._local is not None:
            _remove_drafts(self._local)
        elif self._local is None and targets:
            lines = b"".join(_journal_line(self._name(target), _ANY) for target in targets)
            self._write_own(_MANIFEST, self._manifest())
            self._write_own(_JOURNAL, lines)
            self._was_killed = True

    def target_of(self, transcript: Transcript) -> str | None:
        return self._target(transcript) if self._folder else None

    @contextmanager
    def open(self, transcript: Transcript, compression: str | None) -> Iterator[IO[bytes]]:
        if not self._folder:
            with open(os.devnull, "wb") as nowhere:
                yield nowhere
        elif self._local is None:
            with files.whole_file(target := self._target(transcript), (), compression) as copy:
                yield copy
            self._note(self._name(target), _stamp(target))
        else:
            path, name = self._place(transcript), self._name(self._target(transcript))
            mode = self._permissions.mode_for([transcript.origin], os.path.dirname(path))

            def note(draft: str) -> None:
                self._note(name, _stamp(draft))

            with files.whole_copy(path, mode, compression, _DRAFT, note) as copy:
                yield copy
        self.has_copies = True

    def give_up(self, transcript: Transcript, error: Exception) -> Problem:
        """Say why there is no copy. An earlier one goes, since it would pass for this run's."""
        file, target = transcript.file, self.target_of(transcript)
        problem = problem_from(error, file.name)
        if target and isinstance(error, OSError) and error.filename != file.location:
            why = error.strerror or str(error).removeprefix(f"{target}: ")
            cause = f"{target}: {why.rstrip('.')}."
            problem = Problem(file.name, None, ProblemReason.NOT_WRITTEN, cause)
            self._unwritten_stores.add(transcript.origin.name)
        return self._without_copy(problem, [target] if target else [])

    def give_up_input(self, file: InputFile, error: Exception) -> Problem:
        """The same for an input that could not be unpacked."""
        target = self._targets.get(file.name)
        earlier = self._own_copies(target) if target else []
        return self._without_copy(problem_from(error, file.name), earlier)

    def finish_stores(self) -> Iterator[Problem]:
        """Give each new folder its name. From an older one, remove what the store no longer has."""
        for name, store in self._stores.items():
            target = self._targets[name]
            try:
                if name not in self._store_drafts:
                    for copy in self._own_copies(target):
                        if self._name(copy) not in self._written:
                            self._delete(copy)
                elif name in self._unwritten_stores:
                    raise OSError("not all of its transcripts could be written")
                elif os.path.exists(self._store_drafts[name]):
                    os.rename(self._store_drafts[name], places.local_path(target) or target)
                    del self._store_drafts[name]
            except OSError as error:
                yield self.give_up(Transcript(store, store), error)

    def close(self) -> None:
        for name, draft in self._store_drafts.items():
            shutil.rmtree(draft, ignore_errors=True)
            prefix = os.path.join(self._name(self._targets[name]), "")
            self._stamps = {k: v for k, v in self._stamps.items() if not k.startswith(prefix)}
        if self._journal is not None:
            self._journal.close()
        if self._stamps != self._listed:
            self._write_own(_MANIFEST, self._manifest())
        if self._journal is not None or (self._was_killed and self.has_copies):
            places.delete(self._folder + _JOURNAL)

    def _target(self, transcript: Transcript) -> str:
        target = self._targets[transcript.origin.name]
        return os.path.join(target, transcript.member) if transcript.member else target

    def _name(self, target: str) -> str:
        return target.removeprefix(self._folder)

    def _place(self, transcript: Transcript) -> str:
        """The local path to write to, with its folders made."""
        origin = transcript.origin
        root = self._store_drafts.get(origin.name)
        root = os.path.abspath(root or places.local_path(self._targets[origin.name]) or "")
        path = os.path.join(root, transcript.member) if transcript.member else root
        if (folder := os.path.dirname(path)) not in self._made_folders:
            model = os.path.dirname(os.path.abspath(origin.location)) if origin.identity else None
            make_folder(os.path.dirname(root), model)
            self._open_journal()
            # A store's folders are open to those who may read the store.
            readers = self._permissions.mode_for([origin], os.path.dirname(root)) & 0o044
            for depth in range(transcript.member.count("/") + 1 if transcript.member else 0):
                inner = os.path.join(root, *transcript.member.split("/")[:depth])
                with suppress(FileExistsError):
                    os.mkdir(inner, 0o700 | readers | readers >> 2)
            self._made_folders.add(folder)
        return path

    def _open_journal(self) -> None:
        with self._lock:
            if self._journal is None:
                path = os.path.join(self._local or "", _JOURNAL)
                self._journal = open(path, "ab", 0, opener=files.opener(0o600))  # noqa: SIM115

    def _note(self, name: str, stamp: str | None) -> None:
        if self._journal is not None:
            self._journal.write(_journal_line(name, stamp))
        self._stamps[name] = stamp
        self._written.add(name)

    def _refuse_others_work(self, targets: list[str]) -> None:
        for target in () if self._force else targets:
            if _stamp(target) not in (None, self._stamps.get(self._name(target))):
                raise _in_the_way(target)

    def _own_copies(self, target: str) -> list[str]:
        """The copies at or below this path that are still as richscan left them."""
        name = self._name(target)
        below = os.path.join(name, "")
        return [
            self._folder + each
            for each, stamp in list(self._stamps.items())
            if (each == name or each.startswith(below)) and _stamp(self._folder + each) == stamp
        ]

    def _without_copy(self, problem: Problem, earlier: Iterable[str]) -> Problem:
        self.refused, ending = self.refused or problem.file, "."
        for target in earlier:
            try:
                if _stamp(target) is not None:
                    self._delete(target)
                    ending = ", and the earlier one was removed."
            except OSError:
                ending = f", and the earlier one stays: remove {target}."
                break
        message = f"{problem.message} No copy was made{ending}"
        return Problem(problem.file, problem.line, problem.reason, message)

    def _delete(self, target: str) -> None:
        places.delete(target)
        self._stamps.pop(self._name(target), None)

    def _leave_out_earlier_copies(self) -> None:
        """A second run finds them, if this folder lies in a folder of its input."""
        inputs, copies = self._inputs, set[str]()
        for root in {file.root for file in inputs.files if file.root and file.identity}:
            below = os.path.relpath(os.path.realpath(self._folder), os.path.realpath(root))
            copies.update(os.path.join(root, below, name) for name in self._stamps)
        copies.update(file.name for file in inputs.files if file.root and _DRAFT in file.name)
        inputs.left_out += (LeftOut(f.name, "the output") for f in inputs.files if f.name in copies)
        inputs.files = [file for file in inputs.files if file.name not in copies]

    def _manifest(self) -> bytes:
        return json.dumps(dict(self._stamps), indent=0, sort_keys=True).encode()

    def _write_own(self, name: str, content: bytes) -> None:
        if self._local is None:
            writing = files.whole_file(self._folder + name, ())
        else:
            mode = self._permissions.mode_for(self._inputs.files, self._local)
            writing = files.whole_copy(os.path.join(self._local, name), mode, None, _DRAFT)
        with writing as file:
            file.write(content)

    def _read_manifest(self) -> dict[str, str | None]:
        with suppress(ValueError, TypeError):  # A damaged one vouches for nothing.
            if places.size_of(self._folder + _MANIFEST):
                return dict(json.loads(places.read_whole(self._folder + _MANIFEST)))
        return {}

    def _read_journal(self) -> bool:
        """Take over the copies that a killed run finished, and say whether there was such a run."""
        if places.size_of(self._folder + _JOURNAL) is None:
            return False
        for line in places.read_whole(self._folder + _JOURNAL).splitlines():
            with suppress(ValueError, TypeError):  # The last line may be cut off.
                name, stamp = json.loads(line)
                if (now := _stamp(self._folder + name)) is not None and stamp in (now, _ANY):
                    self._stamps[name] = now
        return True


def _journal_line(name: str, stamp: str | None) -> bytes:
    """The line break comes first, to end a line that was cut off."""
    return b"\n" + json.dumps([name, stamp]).encode()


def _in_the_way(target: str) -> FileExistsError:
    return FileExistsError(
        f"{target} exists and is not a copy as richscan left it; "
        "choose another folder, or add --force"
    )


def _remove_drafts(folder: str) -> None:
    for parent, folders, names in os.walk(folder):
        for name in (name for name in names if name.startswith(_DRAFT)):
            os.unlink(os.path.join(parent, name))
        for name in (name for name in folders if name.startswith(_DRAFT)):
            shutil.rmtree(os.path.join(parent, name))


def _stamp(target: str) -> str | None:
    if (path := places.local_path(target)) is None:
        return None if (size := places.size_of(target)) is None else str(size)
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


def _targets_in(folder: str, inputs: list[InputFile]) -> dict[str, str]:
    """By the name of each input file. A folder's files keep their paths below it."""
    sources: dict[str, str] = {}
    for file in inputs:
        target = os.path.join(folder, _path_below(file))
        if target in sources:
            raise FileExistsError(
                f"{sources[target]} and {file.name} would both be copied to {target}; "
                "name a folder that holds both"
            )
        sources[target] = file.name
    return {name: target for target, name in sources.items()}


def _path_below(file: InputFile) -> str:
    name, root = file.name, file.root
    if root:
        plain = name.startswith(root := os.path.join(root, ""))
        return name.removeprefix(root) if plain else os.path.relpath(name, root)
    if name in (STDIN, "<stream>"):
        return "stdin.jsonl"
    # A web address's query may be a secret.
    return os.path.basename(name.partition("?")[0] if name.startswith(_WEB) else name)
