"""Cuts the input files into tasks."""

from richscan._archive.engine.job import Piece, Task
from richscan._archive.inputs.discover import InputFile

# Large enough to outweigh a task's overhead, small enough to keep workers evenly busy. It does not
# depend on the number of workers, so neither does the output.
TASK_BYTES = 8 << 20
# Opening a file costs about as much as reading this many bytes.
_FILE_COST = 32 << 10
# A file that cannot be split is mostly compressed, and this many times the work.
_EXPANSION = 4


def plan_tasks(files: list[InputFile], for_other_processes: bool) -> list[Task]:
    tasks: list[Task] = []
    room = 0
    for file in files:
        size = file.size
        if for_other_processes and size:
            file = file.for_another_process()
        if size > TASK_BYTES and file.may_split:
            for start in range(0, size, TASK_BYTES):
                stop = start + TASK_BYTES
                tasks.append([Piece(file, start, stop if stop < size else None)])
            room = 0
            continue
        if room <= 0 or (for_other_processes and bool(size) == reads_stream(tasks[-1])):
            tasks.append([])
            room = TASK_BYTES
        tasks[-1].append(Piece(file))
        room -= size * (1 if file.may_split else _EXPANSION) + _FILE_COST
    return tasks


def reads_stream(task: Task) -> bool:
    """Standard input and pipes, which have no size, belong to this process."""
    return task[0].file.size == 0
