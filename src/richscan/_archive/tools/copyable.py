"""What is the same for every changed copy: opening its input, and going from file to file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager

from richscan._archive.engine.job import Batch
from richscan._archive.engine.tasks import TASK_BYTES
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content, contents
from richscan._archive.inputs.window import Window
from richscan._archive.problems import BadInput
from richscan._archive.tools.folder import CopyFolder
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_ADVICE = {
    "database": "This is a database. Export its conversations as JSON Lines first.",
    "document": "This is a JSON document. Save it as JSON Lines first.",
    "text": "This is plain text, and no JSON Lines transcript.",
    "packed": "This is a tar or zip file. Unpack it first.",
}
_OTHER = "This is a table. Save it as JSON Lines first."
_TASK_FILES = 32
_BATCH_BYTES = 16 << 20


class Copier(ABC):
    """One worker."""

    def __init__(self, folder: CopyFolder) -> None:
        self.folder, self.window, self.batch = folder, Window(), Batch()

    @abstractmethod
    def copy(self, file: InputFile) -> Iterator[int]:
        """With pauses that say how far it has read."""

    def copy_all(self, files: list[InputFile]) -> Iterator[Batch]:
        for file in files:
            reported = 0
            try:
                for consumed in self.copy(file):
                    if consumed - reported >= _BATCH_BYTES or self.batch.problems:
                        self.batch.size += consumed - reported
                        yield self.batch
                        self.batch, reported = Batch(), consumed
            except (BadInput, MemoryError, UnicodeError, OSError) as error:
                self.batch.problems.append(self.folder.give_up(file, error))
            self.batch.size += max(file.size - reported, 0)
        yield self.batch
        self.batch = Batch()


@contextmanager
def open_copyable(file: InputFile, formats: tuple[str, ...]) -> Iterator[Content]:
    with closing(contents(file)) as opened:
        content = next(opened, None)
        if isinstance(content, Problem) and content.file == file.name and not content.warning:
            raise BadInput(content.reason, content.message)
        if isinstance(content, Content) and not content.packed:
            if content.format in formats:
                yield content
                return
            format = content.format
        else:
            format = "database" if getattr(content, "name", None) == file.name else "packed"
        raise BadInput(
            ProblemReason.NOT_COPIED if file.root else ProblemReason.UNSUPPORTED,
            _ADVICE.get(format, _OTHER),
        )


def in_tasks(files: list[InputFile]) -> list[list[InputFile]]:
    """A copy is written from start to end, so no file is cut into pieces."""
    tasks: list[list[InputFile]] = []
    room = 0
    for file in files:
        if room <= 0 or len(tasks[-1]) == _TASK_FILES:
            tasks.append([])
            room = TASK_BYTES
        tasks[-1].append(file)
        room -= file.size
    return tasks
