"""What must hold of the archive engine for any bytes. The tests and the fuzzer both call this."""

import functools
import json
from tempfile import NamedTemporaryFile
from unittest.mock import patch

from richscan import Policy
from richscan._archive.engine import plan
from richscan._archive.engine.job import Job, Piece
from richscan._archive.inputs.discover import Inputs
from richscan._core import twin as _twin
from richscan._core.program import COLUMNS

try:
    from richscan import _native as native
except ImportError:
    native = None

JOBS = {
    "plain": {"policy": Policy()},
    "images": {"policy": Policy(markdown_images=True)},
    "tools": {"policy": Policy(trusted_tools=["tts"]), "tool_calls": True, "own_dialects": True},
    "texts": {"policy": Policy(), "texts": True},
    "picked": {
        "policy": Policy(),
        "texts": True,
        "replies": True,
        "words": ("[[", "é"),
        "harmless": "[[reply_to_current]]",
    },
    "replies": {"policy": Policy(dialect="openclaw"), "replies": True},
}
# After an entry of a known shape, only the filter decides which lines are read.
HEADER = b'{"type":"session","id":"first"}\n'
_DAMAGE = ("invalid_json", "cr_lines", "unfinished_line", "too_deep")


@functools.cache
def extractor_for(core, job, strict=False, kernel=None):
    with patch.object(plan, "core", core):
        return core.Extractor(plan.plan_for(Job(**JOBS[job], strict=strict), kernel))


def named_rows(columns):
    """Without the numbers of the messages, which skip where rows were taken back."""
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in columns.rows(COLUMNS, 0, len(columns))]
    numbers = {}
    return [row | {"message": numbers.setdefault(row["message"], len(numbers))} for row in rows]


def extract(extractor, data):
    """The records and the events of JSON Lines."""
    records, events, position = [], [], 0
    extractor.start_file("file", False)
    while True:
        position = extractor.lines(data, position, len(data), 0, True, True)
        if position == len(data):
            extractor.end_file()
        records += named_rows(extractor.take_records())
        events += named_rows(extractor.take_events())
        if position == len(data):
            return records, list(map(_without_wording, events))


def _without_wording(event):
    """Each version of Python words its errors a little differently."""
    return event | {"value": None, "value_start": None} if event["kind"] in _DAMAGE else event


def check_engine(data):
    """The filter loses nothing, and every kernel gives what the twin gives."""
    data = HEADER + data
    for job in JOBS:
        records, events = expected = extract(extractor_for(_twin, job), data)
        all_records, all_events = all_expected = extract(extractor_for(_twin, job, True), data)
        if any(event["kind"] == "too_deep" for event in all_events):
            return  # The twin's limit is the interpreter's.
        assert records == all_records
        assert _undamaged(events) == _undamaged(all_events)
        for kernel in native.kernels() if native else ():
            assert extract(extractor_for(native, job, False, kernel), data) == expected
            assert extract(extractor_for(native, job, True, kernel), data) == all_expected
    if native:
        _check_file(data)
        assert native.value_end(data, len(HEADER), len(data)) == _twin.value_end(
            data, len(HEADER), len(data)
        )


def _undamaged(events):
    return [event | {"message": 0} for event in events if event["kind"] not in _DAMAGE]


def _check_file(data):
    extractor = extractor_for(native, "plain")
    expected = extract(extractor, data)
    with NamedTemporaryFile(suffix=".jsonl") as file:
        file.write(data)
        file.flush()
        [listed] = Inputs([file.name]).files
        listed.name = "file"
        was_read = extractor.files([Piece(listed)])
    records, events = named_rows(extractor.take_records()), named_rows(extractor.take_events())
    assert (records, list(map(_without_wording, events))) == (expected if was_read else ([], []))


def check_walker(data):
    """The native walker takes exactly what the standard `json` takes, and reads strings alike."""
    try:
        value, valid = json.loads(data.decode("latin-1"), parse_int=len), True
    except ValueError:
        value, valid = None, False
    except RecursionError:
        return
    if data.startswith(b"\xef\xbb\xbf") or not data.strip(b" \t\r\n"):
        return
    message = b'{"role":"assistant","content":%b}' % data
    for kernel in native.kernels():
        extractor = extractor_for(native, "texts", True, kernel)
        kinds = [event["kind"] for event in _events_of_value(extractor, data)]
        assert "too_deep" in kinds or valid == {"invalid_json", "cr_lines"}.isdisjoint(kinds)
        if isinstance(value, str) and _is_utf8(data):
            assert _events_of_value(extractor, message)[0]["value"] == json.loads(data)


def _events_of_value(extractor, data):
    extractor.start_file("file", True)
    extractor.value(data, 0, len(data), 1, 0)
    return named_rows(extractor.take_events())


def _is_utf8(data):
    return data.decode(errors="replace").encode() == data
