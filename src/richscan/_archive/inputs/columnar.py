"""Parquet and Arrow. Only the columns of messages are read, a few rows at a time."""

import io
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from richscan._archive.inputs.header import NoMessages, TableRow, fields_in
from richscan._archive.inputs.open import Content
from richscan._archive.inputs.spool import seekable
from richscan._archive.inputs.streams import MIB
from richscan._archive.problems import BadInput, from_extra
from richscan._model.statuses import ProblemReason

# A row may be a conversation of several megabytes.
_ROWS = 256
_PURPOSE = "A Parquet or Arrow file"


def columnar_rows(content: Content) -> Iterator[TableRow | BadInput]:
    """A row's line is its position, from 1."""
    try:
        pyarrow, _ = (from_extra(name, _PURPOSE) for name in ("pyarrow", "pyarrow.parquet"))
    except ImportError as error:
        reason = ProblemReason.UNSUPPORTED if content.named else ProblemReason.NOT_READ
        raise BadInput(reason, str(error)) from None
    line = 0
    with ExitStack() as stack:
        try:
            fields, batches = _open(pyarrow, content, stack)
            for batch in batches:
                columns = [_cells(pyarrow, batch.column(name)) for name in fields.values()]
                for cells in zip(*columns, strict=True):
                    line += 1
                    yield TableRow(line, dict(zip(fields, cells, strict=True)))
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            message = f"The table cannot be read: {str(error).strip().rstrip('.')}."
            raise BadInput(ProblemReason.UNREADABLE, message, line + 1 if line else None) from None


def _open(pyarrow: Any, content: Content, stack: ExitStack) -> tuple[dict[str, str], Iterator[Any]]:
    """The name of each field's column, and the batches."""
    if content.format == "parquet":
        file = stack.enter_context(seekable(content.stream))
        table = pyarrow.parquet.ParquetFile(file, buffer_size=MIB, pre_buffer=False)
        fields = _fields(table.schema_arrow)
        return fields, table.iter_batches(_ROWS, columns=[*fields.values()], use_threads=False)
    if content.stream.first.startswith(b"ARROW"):
        reader = pyarrow.ipc.open_file(stack.enter_context(seekable(content.stream)))
        whole = map(reader.get_batch, range(reader.num_record_batches))
    else:
        whole = reader = pyarrow.ipc.open_stream(io.BufferedReader(content.stream))
    slices = (batch.slice(at, _ROWS) for batch in whole for at in range(0, len(batch), _ROWS))
    return _fields(reader.schema), slices


def _fields(schema: Any) -> dict[str, str]:
    if not (fields := fields_in(schema.names)):
        raise NoMessages
    return {field: schema.names[at] for field, at in fields.items()}


def _cells(pyarrow: Any, column: Any) -> list[Any]:
    column.validate(full=True)  # A damaged Arrow file could point anywhere in memory.
    if pyarrow.types.is_timestamp(column.type):
        # Python's own times have no nanoseconds, and its zones may need a package.
        column = column.cast(pyarrow.timestamp("us"), safe=False)
    cells: list[Any] = column.to_pylist()
    return cells
