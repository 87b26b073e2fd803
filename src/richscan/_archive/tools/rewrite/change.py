"""What `rewrite_archive` gives."""

from richscan._model.passwords import Masked


class Change(Masked):
    """A source of `file`, first named on `line`, that was replaced in `count` places of `copy`."""

    __slots__ = ("file", "line", "old", "new", "count", "copy")
    file: str
    line: int
    old: str
    new: str
    count: int
    copy: str | None

    def __init__(
        self, file: str, line: int, old: str, new: str, count: int, copy: str | None
    ) -> None:
        self._fill(file, line, old, new, count, copy)
