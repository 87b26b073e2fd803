"""What must hold of the archive filter for any bytes. The tests and the fuzzer both call it."""

import io
from itertools import product

from richscan import Policy
from richscan._archive.lines import LineReader
from richscan._archive.messages import Message
from richscan._archive.records import Recorder
from richscan._archive.shapes import Transcript
from richscan._archive.window import Window
from richscan._twin import archive_filter as twin

try:
    from richscan import _native as native
except ImportError:
    native = None

POLICIES = (Policy(), Policy(markdown_images=True), Policy(trusted_tools=["tts"]))
# After an entry of a known shape, only the filter decides which lines are decoded.
_HEADER = b'{"type":"session","id":"first"}\n'
_PATHS = ((), ("message", "content", 0, "text"), ("content",), ("messages", 1), (0, "role"))


def check_filter(data: bytes) -> None:
    for policy in POLICIES:
        assert _rows(data, policy, every_line=False) == _rows(data, policy, every_line=True)
    if native is None:
        return
    end, chosen = len(data), native.kernel()
    for images, tools in product((False, True), repeat=2):
        expected = twin.candidate_lines(data, 0, end, images, tools)
        try:
            for kernel in native.kernels():
                native.use_kernel(kernel)
                assert native.candidate_lines(data, 0, end, images, tools) == expected
        finally:
            native.use_kernel(chosen)
    assert native.value_end(data, 0, end) == twin.value_end(data, 0, end)
    for path in _PATHS:
        assert _outcome(native.value_start, data, path) == _outcome(twin.value_start, data, path)


def _outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, RecursionError):
        return "no JSON"


def _rows(data, policy, every_line):
    window, record = Window(), Recorder(policy, None, False)
    window.open(io.BytesIO(_HEADER + data))
    reader = LineReader(Transcript(policy.trusted_tools), policy.markdown_images, every_line)
    found = [item for items in reader.read(window, 0, None) for item in items]
    window.close()
    rows = [row for item in found if isinstance(item, Message) for row in record("file", item)]
    # As text, since a stored block may hold NaN, which equals nothing.
    return repr(rows), reader.lines
