"""What threads may share, and what they get for sharing the rest. CI also runs it with no GIL."""

import gc
import json
import os
import subprocess
import sys
import sysconfig
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import richscan
from richscan import FilePolicy, Policy, Stream, Turn

THREADS = 4
IN_USE = "the stream is in use by another thread"
MIXED = (
    "<think>a</think>[[reply_to:7]] Hi.\nMEDIA:https://example.com/a.mp3\n[[audio_as_voice]]\n"
    '[embed ref="cv_1" /]\nMEDIA:../b.png\n![c](https://example.org/c.png)\n'
)


@pytest.fixture(autouse=True)
def _eager_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def at_once(*works):
    barrier = threading.Barrier(len(works))

    def run(work):
        barrier.wait()
        return work()

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(run, works))


def in_each_thread(work):
    return at_once(*[work] * THREADS)


def url(number):
    return f"https://example.com/{number}.png"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
@pytest.mark.usefixtures("native")
def test_the_gil_stays_off(tmp_path):
    (tmp_path / "a.txt").write_text("A file.")
    (tmp_path / "a.jsonl").write_text(json.dumps({"role": "assistant", "content": MIXED}))
    code = f"""if True:
        import sys, richscan
        policy = richscan.Policy(files=richscan.FilePolicy(sys.argv[1]))
        reply = richscan.parse({MIXED!r} + f"MEDIA:{{sys.argv[1]}}/a.txt", policy)
        records = list(richscan.scan_archive([sys.argv[1] + "/a.jsonl"]))
        print(len(reply.media), len(reply.canvases), len(records), sys._is_gil_enabled())
    """
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    environment["RICHSCAN_BACKEND"] = "native"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path], env=environment)
    assert output.split() == [b"2", b"1", b"5", b"False"]


def test_threads_share_a_policy_in_long_scans(core):
    policy = Policy(deny_hosts=["*.example.org"])
    texts = [
        f"{'a ' * 40000}\nMEDIA:https://h{n}.example.{('com', 'org')[n % 2]}/" for n in range(20)
    ]

    def read():
        return [core.parse(text, policy) for text in texts]

    assert in_each_thread(read) == [read()] * THREADS


@pytest.mark.parametrize("dialect", ["protocol", "openclaw"])
def test_threads_are_the_first_to_use_a_policy(core, dialect):
    policies = [Policy(dialect=dialect, markdown_images=True) for _ in range(40)]

    def read():
        return [(core.parse(MIXED, policy), core.scan(MIXED, policy)) for policy in policies]

    assert in_each_thread(read) == [read()] * THREADS


def test_a_shared_policy_is_freed(core):
    class Watched(Policy):
        __slots__ = ("__weakref__",)

    policies = [Watched(dialect="openclaw")]
    watch = weakref.ref(policies[0])
    in_each_thread(lambda: core.parse(MIXED, policies[0]))
    policies.clear()
    gc.collect()
    assert watch() is None


def test_threads_share_a_file_policy(core, tmp_path):
    policy = Policy(files=FilePolicy(tmp_path))
    paths = [tmp_path / f"{number}.txt" for number in range(20)]
    for path in paths:
        path.write_text(path.name)

    def read():
        return [core.parse(f"MEDIA:{path}", policy).media[0].path for path in paths]

    assert in_each_thread(read) == [paths] * THREADS


def test_results_outlive_the_thread_that_made_them(core):
    made = in_each_thread(lambda: [core.parse(MIXED) for _ in range(100)])
    gc.collect()
    assert {reply for replies in made for reply in replies} == {core.parse(MIXED)}


@pytest.mark.parametrize("words", [1, 20000])
def test_threads_on_one_stream_get_whole_chunks_or_an_error(core, words):
    reader, text = core.Reader(), ("word " * words).strip()

    def feed():
        try:
            segments = reader.feed(f"{text}\nMEDIA:/a.png\n")
        except RuntimeError as error:
            return str(error)
        return "".join(segment for segment in segments if isinstance(segment, str)).strip()

    outcomes = in_each_thread(lambda: {feed() for _ in range(25 if words > 1 else 300)})
    assert set().union(*outcomes) - {IN_USE} == {text}


@pytest.mark.parametrize("end", ["close", "abort", "abandon"])
def test_a_stream_is_ended_and_asked_while_it_is_fed(core, end):
    policy = Policy(dialect="openclaw")
    readers = [core.Reader(policy) for _ in range(25)]
    errors = set()

    def on_each(act):
        def work():
            for reader in readers:
                barrier.wait(60)
                try:
                    act(reader)
                except (RuntimeError, ValueError) as error:
                    errors.add(str(error))

        return work

    barrier = threading.Barrier(3)
    at_once(
        on_each(lambda reader: [reader.feed(MIXED) for _ in range(3)]),
        on_each(lambda reader: [reader.reply for _ in range(10)]),
        on_each(core.abandon if end == "abandon" else lambda reader: getattr(reader, end)()),
    )
    assert errors <= {IN_USE, "the stream is closed"}


def test_a_stream_is_started_again_while_it_is_fed(native):
    streams = [native.Reader(Policy(dialect="openclaw")) for _ in range(300)]

    def restart():
        for stream in streams:
            with suppress(RuntimeError):
                stream.__init__(Policy(dialect="openclaw"))

    _, texts = at_once(
        restart, lambda: [s.feed("<think>a</think>Hi.") + s.close() for s in streams]
    )
    assert {segments[-1] for segments in texts} == {"Hi."}


def test_a_buffer_that_changes_during_a_scan_gives_some_result(native):
    one, other = (MIXED * 40).encode(), ("é`" + MIXED * 40).encode()[:-3]
    data, policy = bytearray(one), Policy(dialect="openclaw", markdown_images=True)

    def change():
        for _ in range(5000):
            data[:] = other
            data[:] = one

    _, spans = at_once(
        change, lambda: [(d.start, d.end) for _ in range(50) for d in native.scan(data, policy)]
    )
    assert all(0 <= start <= end <= len(data) for start, end in spans)


def streamed(stream: Stream, text):
    return [item for item in stream.feed(text) + stream.close() if not isinstance(item, str)]


def test_threads_on_one_turn_deliver_each_item_once():
    turn, count = Turn(Policy(trusted_tools=["draw"])), 300

    def delivering(read):
        texts = [f"[[reply_to:{n}]] Hi.\nMEDIA:{url(n)}\nMEDIA:../{n}\n" for n in range(count)]
        return lambda: [item.source for text in texts for item in read(text)]

    delivered = at_once(
        delivering(lambda text: turn.block(text).media),
        delivering(lambda text: turn.block(text).media),
        delivering(lambda text: turn.final(text).media),
        delivering(lambda text: turn.tool_result(text, tool="draw").media),
        delivering(lambda text: streamed(turn.stream(), text)),
    )
    sources = [source for some in delivered for source in some]
    assert sorted(sources) == sorted(map(url, range(count)))


def test_threads_on_one_archive_scan_get_each_record_once(tmp_path):
    count = 3000
    for file in range(3):
        lines = [{"role": "assistant", "content": f"MEDIA:{url(n)}"} for n in range(file, count, 3)]
        (tmp_path / f"{file}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    records = richscan.scan_archive([tmp_path], jobs=2)
    taken = in_each_thread(lambda: [record.value for record in records])
    assert sorted(value for values in taken for value in values) == sorted(map(url, range(count)))
