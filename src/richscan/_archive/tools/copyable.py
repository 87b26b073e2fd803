"""Opens an input of which a changed copy is to be made, or says why none can be."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from richscan._archive.engine.tasks import TASK_BYTES
from richscan._archive.inputs.discover import InputFile
from richscan._archive.inputs.open import Content, contents
from richscan._archive.problems import BadInput
from richscan._model.records import Problem
from richscan._model.statuses import ProblemReason

_ADVICE = {
    "database": "This is a database. Export its conversations as JSON Lines first.",
    "document": "This is a JSON document. Save it as JSON Lines first.",
    "text": "This is plain text, and no JSON Lines transcript.",
    "packed": "This is a tar or zip file. Unpack it first.",
}
_TASK_FILES = 32
_OTHER = "This is a table. Save it as JSON Lines first."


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
