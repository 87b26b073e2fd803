"""`ChunkFilter.feed_sse`: the framing of server-sent events, and the short way for plain deltas."""

import json
import random

import pytest
from api_events import EVENTS_OF, as_sse, from_sse, streamed_text

from richscan import BACKEND, ChunkFilter
from richscan._messages.gateway import sse

DONE = b"data: [DONE]\n\n"


def chunk(text=None, finish=None, **fields):
    delta = {} if text is None else {"content": text}
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return as_sse({"model": "m", "choices": [choice]} | fields, ensure_ascii=False)


def through(body, size=None, **options):
    cleaner, size = ChunkFilter(**options), size or len(body)
    pieces = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(map(cleaner.feed_sse, pieces)) + cleaner.close_sse()


@pytest.mark.parametrize("size", [None, 1, 7])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_what_does_not_change_leaves_byte_for_byte(size, line_end):
    start = b"".join(
        [
            sse.BOM + chunk("Olé"),
            b": ping\n\n\n",
            b"data: not JSON\n\ndata: 3\n\nretry: 10\n\n",
            b"id: 4\n: note\nevent: message\n" + chunk(" one"),
            chunk(" two").replace(b"data: ", b"data:"),
            chunk(" three").replace(b', "choices"', b',\ndata:   "choices"'),
            chunk(" four", padding="\U0001f600").replace(b"four", rb"f\u006fur"),
            chunk(" five", padding="?").replace(b"?", b"\xff"),
        ]
    ).replace(b"\n", line_end)
    rest = (b": bye\n\n" + DONE).replace(b"\n", line_end)
    body = through(start + chunk(None, "stop").replace(b"\n", line_end) + rest, size)
    assert (body[: len(start)], body[-len(rest) :]) == (start, rest)
    (last,) = from_sse(body[len(start) :])
    assert last["richscan"]["text"] == "Olé one two three four five"


def test_an_event_that_changes_keeps_its_id_and_its_comment():
    body = through(b"id: 4\n: note\n" + chunk("<think>Secret</think>Hi", "stop"))
    assert (body[:19], streamed_text(from_sse(body))) == (b"id: 4\n: note\ndata: ", "Hi")


@pytest.mark.parametrize("api", ["responses", "anthropic"])
def test_each_event_has_its_name(api):
    body = through(b"".join(map(as_sse, EVENTS_OF[api](["<think>a</think>b ["]))))
    names = [line[7:].decode() for line in body.splitlines() if line.startswith(b"event: ")]
    assert names == [event["type"] for event in from_sse(body)]


def test_a_comment_leaves_at_once():
    assert ChunkFilter().feed_sse(memoryview(b": ping\n")) == b": ping\n"


def test_what_was_held_leaves_before_done():
    body = through(chunk("It is 42.") + DONE, hold=100)
    assert (streamed_text(from_sse(body)), body.endswith(DONE)) == ("It is 42.", True)
    assert from_sse(body)[-1]["richscan"]["cutOff"]


def test_half_an_event_at_the_end_is_dropped():
    events = from_sse(through(chunk("Hi") + chunk("<think>Secret")[:-9]))
    assert (streamed_text(events), events[-1]["richscan"]["cutOff"]) == ("Hi", True)


UNREADABLE = [
    chunk("Secret")[:-9] + b"\n\n",
    chunk("Secret").replace(b'"', b"'"),
    chunk("Secret\t").replace(rb"\t", b"\t"),
    chunk("Secret").replace(b', "choices"', b',\n"choices"'),
    chunk("Secret").replace(b"data: ", b""),
    b"data: %s\n\n" % json.dumps(chunk("Secret").decode()).encode(),
    b"data: [%s]\n\n" % chunk("Secret")[6:-2],
    chunk("Secret", deep=0).replace(b'"deep": 0', b'"deep": ' + b"[" * 50_000 + b"]" * 50_000),
]


@pytest.mark.parametrize("unreadable", UNREADABLE, ids=range(len(UNREADABLE)))
@pytest.mark.parametrize("hold", [0, 100])
def test_an_event_that_may_hold_text_and_cannot_be_read(unreadable, hold):
    cleaner = ChunkFilter(hold=hold)
    with pytest.raises(ValueError, match="may hold text"):
        cleaner.feed_sse(chunk("One") + chunk(" two") + unreadable)
    with pytest.raises(ValueError, match="could not read"):
        cleaner.feed_sse(chunk(" three"))
    events = from_sse(cleaner.close_sse())
    assert streamed_text(events) == events[-1]["richscan"]["text"] == ("" if hold else "One two")


@pytest.mark.parametrize("size", [None, 100])
def test_an_event_that_is_too_long(monkeypatch, size):
    monkeypatch.setattr(sse, "LONGEST_EVENT", 1 << 10)
    with pytest.raises(ValueError, match="longer than"):
        through(chunk("x" * 2000), size)


@pytest.mark.parametrize(
    "body", [b'{"choices": [{"message": {"content": "<think>Secret"}}]}', b"<p>502 Bad Gateway\n"]
)
def test_a_body_that_was_not_streamed(body):
    cleaner = ChunkFilter()
    assert cleaner.feed_sse(body) == b""
    with pytest.raises(ValueError, match="streamed"):
        cleaner.close_sse()
    assert cleaner.close_sse() == b""


@pytest.mark.parametrize("body", [b"da", b": pi", b"event: ping\n", chunk("Hi")[:-9]])
def test_a_body_that_ends_in_its_first_event(body):
    assert through(body) == b""


def test_a_last_event_that_only_the_end_completes_and_that_cannot_be_read():
    cleaner = ChunkFilter(hold=100)
    cleaner.feed_sse(chunk("Secret") + b'data: {"content": "</think>\r\r')
    with pytest.raises(ValueError, match="may hold text"):
        cleaner.close_sse()
    assert from_sse(cleaner.close_sse())[-1]["richscan"]["text"] == ""


def test_text_is_no_bytes_and_bytes_are_no_event():
    with pytest.raises(TypeError, match="expected bytes"):
        ChunkFilter().feed_sse("data: {}\n\n")
    with pytest.raises(TypeError, match="feed_sse"):
        ChunkFilter().feed(b"data: {}\n\n")


@pytest.mark.parametrize("api", EVENTS_OF)
def test_plain_deltas_are_not_decoded(api, monkeypatch):
    body, decoded = b"".join(map(as_sse, EVENTS_OF[api](['a "b" é\n' * 100]))), []
    monkeypatch.setattr(sse, "decoded", lambda data: decoded.append(data) or json.loads(data))
    assert streamed_text(from_sse(through(body))) == 'a "b" é\n' * 100
    assert len(decoded) < 15 or (api == "responses" and BACKEND == "python")


@pytest.mark.parametrize("api", EVENTS_OF)
def test_the_short_way_reads_a_damaged_delta_as_the_general_way_does(api):
    rng, events = random.Random(1), EVENTS_OF[api](["One", " two"], cut=lambda text: [text] * 3)
    count = {"chat": 3, "anthropic": 5, "responses": 5}[api]
    start, delta = b"".join(map(as_sse, events[:count])), as_sse(events[count])
    parts = [
        b"", b'"', b"\\", b"\\u00e9", b"\\ud83d", b"\n", b"\r", b" ", b"\xff", b"1", b"}", b"[[",
        b'"x": [1, {}], ', b'"error": 1, ', b'"text": "b", ', b'"content": "b", ', b'"delta": 1, ',
        b'"finish_reason": "stop", ', b'"c\\u006fntent": "b", ', b', "content": "<think>"',
    ]  # fmt: skip

    def read(*pieces):
        cleaner = ChunkFilter()
        try:
            body = b"".join(map(cleaner.feed_sse, pieces)) + cleaner.close_sse()
        except (TypeError, ValueError) as error:
            return type(error)
        return [(reply.text, reply.rejected) for reply in cleaner.replies], body.count(b"data:")

    for _ in range(1000):
        at = rng.choice([rng.randrange(len(delta)), delta.rindex(b"{") + 1, delta.index(b"}")])
        damaged = delta[:at] + rng.choice(parts) + delta[at + rng.randrange(2) :]
        # After an event that is no plain delta, the next one is decoded.
        short, general = (
            read(start + b"data: x\n\n", damaged),
            read(start + b"data: {}\n\n", damaged),
        )
        assert short == general, damaged
