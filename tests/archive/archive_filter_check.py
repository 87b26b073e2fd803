"""What must hold of the archive filter for any bytes. The tests and the fuzzer both call it."""

from itertools import product
from tempfile import NamedTemporaryFile

from richscan import Policy
from richscan._archive.discover import Inputs
from richscan._archive.scan import record_job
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
    # A file that is JSON at both ends is sifted. Most others go to the general reader.
    for ending in (b"", b"\n" + _HEADER):
        with NamedTemporaryFile(suffix=".jsonl") as file:
            file.write(_HEADER + data + ending)
            file.flush()
            for policy in POLICIES:
                assert _rows(file.name, policy, False) == _rows(file.name, policy, True)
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


def _rows(path, policy, strict):
    batches = record_job(policy, None, strict).read([(Inputs(path).files[0], 0, None)])
    rows = [event for events, _ in batches for event in events if isinstance(event, tuple)]
    # As text, since a stored block may hold NaN, which equals nothing.
    return repr(rows)
