"""The directives in a dataframe's column, read where its strings lie."""

from collections.abc import Iterator
from typing import Any

from richscan._archive.engine.job import Job
from richscan._archive.engine.judge import Judge
from richscan._archive.engine.plan import plan_for
from richscan._archive.output.arrow import stream_of
from richscan._archive.output.writers import Slice
from richscan._archive.problems import from_extra
from richscan._core.backend import core
from richscan._policy.policy import DEFAULT_POLICY, Policy, require_policy

_FIELDS = ("line", "kind", "value", "byte_start", "byte_end", "status", "reason")
# The bytes that each layout has for a row's place: an offset, or a view.
_WIDTHS = {
    **dict.fromkeys(("string", "binary"), 4),
    **dict.fromkeys(("large_string", "large_binary"), 8),
    **dict.fromkeys(("string_view", "binary_view"), 16),
}
# So that a dictionary is never all written out at once.
_DECODED_ROWS = 4096


def scan_column(column: object, policy: Policy = DEFAULT_POLICY) -> Any:
    """Every directive in an Arrow, Polars or pandas column of replies, as a `pyarrow.Table`.

    The table has `row` (from 0), `kind`, `value`, `byte_start`, `byte_end`, `status` and `reason`.

    Args:
        column: The strings, each of which is one assistant message. A list will do too.
        policy: Decides each directive's status.
    """
    require_policy(policy)
    pyarrow = from_extra("pyarrow", "scan_column")
    found = stream_of(_settled(_chunks(pyarrow, column), policy), fields=_FIELDS).read_all()
    return found.rename_columns(["row", *_FIELDS[1:]])


def _chunks(pyarrow: Any, column: Any) -> Iterator[Any]:
    """Arrays of strings or of nothing but nulls. A wrong type raises at once."""
    if isinstance(column, str | bytes | dict) or len(getattr(column, "shape", [0])) != 1:
        raise TypeError(f"column must be one column of strings, not {type(column).__name__}")
    if not isinstance(column, pyarrow.Array | pyarrow.ChunkedArray):
        if hasattr(column, "__arrow_c_stream__"):
            column = pyarrow.chunked_array(column)
        else:
            column = pyarrow.array(column, from_pandas=True)
    chunks = getattr(column, "chunks", [column])
    held = column.type.value_type if pyarrow.types.is_dictionary(column.type) else column.type
    # pandas makes floats of a column that holds nothing.
    if str(held) not in _WIDTHS and column.null_count < len(column):
        raise TypeError(f"column must hold strings, not {column.type}")
    if str(held) not in _WIDTHS:
        return iter(())
    return iter(chunks) if held == column.type else _decoded(pyarrow, chunks)


def _decoded(pyarrow: Any, chunks: list[Any]) -> Iterator[Any]:
    for chunk in chunks:
        strings = chunk.dictionary.cast(pyarrow.large_binary())
        for start in range(0, len(chunk), _DECODED_ROWS):
            yield strings.take(chunk.indices.slice(start, _DECODED_ROWS))


def _settled(chunks: Iterator[Any], policy: Policy) -> Iterator[Slice]:
    job = Job(policy)
    extractor, judge = core.Extractor(plan_for(job)), Judge(job.policy)

    def take() -> Slice:
        records = extractor.take_records()
        judge.settle(records)
        records.compact()
        return Slice(records, 0, len(records))

    rows = 0
    for chunk in chunks:
        buffers, width = chunk.buffers(), _WIDTHS[str(chunk.type)]
        index, stop = chunk.offset, chunk.offset + len(chunk)
        while index < stop:
            index = extractor.strings(buffers, width, index, stop, rows - chunk.offset)
            if extractor.full:
                yield take()
        rows += len(chunk)
    yield take()
