import array
import copy
import inspect
import mmap
import os
import pickle
import subprocess
import sys

import pytest

import richscan

EVERYTHING = """[[reply_to:1]] Hi
[embed ref="c" /]
MEDIA:/a.ogg /a.ogg ../b.png"""


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def results(core):
    reply = core.parse(EVERYTHING)
    policy = richscan.Policy(deny_hosts=["example.com"])
    return [reply, *reply.media, *reply.canvases, *reply.rejected, *core.scan(EVERYTHING), policy]


def test_parse_shows_its_signature_and_can_go_to_another_process(core):
    assert list(inspect.signature(core.parse).parameters) == ["text", "policy", "partial", "tools"]
    assert core.parse.__doc__.startswith("Read one message")
    assert pickle.loads(pickle.dumps(core.parse)) is core.parse


def test_results_are_values(core):
    for result, again in zip(results(core), results(core), strict=True):
        assert result == again == copy.deepcopy(result)
        assert hash(result) == hash(again)
        assert type(result) is getattr(richscan, type(result).__name__)
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            stored = pickle.dumps(result, protocol)
            assert pickle.loads(stored) == result
            assert b"richscan._" not in stored
        with pytest.raises(AttributeError):
            setattr(result, result.__slots__[0], None)


def test_repr(core):
    assert repr(core.scan("é[[reply_to:1]]")) == (
        "[Directive(kind=<Kind.REPLY_TO: 'reply_to'>, value='1', start=1, end=15, "
        "byte_start=2, byte_end=16)]"
    )


def test_any_contiguous_buffer(core):
    data = EVERYTHING.encode()
    with mmap.mmap(-1, len(data)) as mapped:
        mapped.write(data)
        for buffer in (
            bytearray(data),
            memoryview(b"x" + data)[1:],
            array.array("b", data),
            mapped,
        ):
            assert core.scan(buffer) == core.scan(data)
            assert core.parse(buffer) == core.parse(data)
    assert core.scan(bytearray()) == []


@pytest.mark.parametrize("wrong", [None, 1, ["a"], memoryview(b"abcd")[::2], array.array("H", [1])])
def test_a_wrong_type_is_a_type_error(core, wrong):
    for function in (core.scan, core.parse):
        with pytest.raises(TypeError, match="expected"):
            function(wrong)
    with pytest.raises(TypeError, match="must be a Policy"):
        core.parse("a", wrong)


def test_a_str_keeps_its_size(core):
    text = "字" * 1000 + EVERYTHING
    size = sys.getsizeof(text)
    core.parse(text)
    assert sys.getsizeof(text) == size


@pytest.mark.parametrize("backend", ["native", "python"])
def test_the_backend_can_be_forced(native, backend):
    done = run_python("import richscan; print(richscan.BACKEND)", RICHSCAN_BACKEND=backend)
    assert done.stdout.split() == [backend]


def test_a_missing_extension():
    code = "import sys; sys.modules['richscan._native'] = None\n"
    code += "import richscan; print(richscan.BACKEND)"
    assert run_python(code, RICHSCAN_BACKEND="").stdout.split() == ["python"]
    assert "did not load" in run_python(code, RICHSCAN_BACKEND="native").stderr
    assert "must be 'native' or 'python'" in run_python(code, RICHSCAN_BACKEND="c").stderr


def test_import_loads_nothing_heavy(native):
    code = "import sys, richscan; richscan.parse('[[reply_to:1]] a'); print(*sys.modules)"
    loaded = set(run_python(code, RICHSCAN_BACKEND="native").stdout.split())
    assert "richscan._native" in loaded
    assert not loaded & {
        "ada_url",
        "msgspec",
        "puremagic",
        "rich",
        "richscan._core.twin",
    }


def test_every_public_name_resolves():
    assert all(hasattr(richscan, name) for name in richscan.__all__)
    assert not hasattr(richscan, "missing")
