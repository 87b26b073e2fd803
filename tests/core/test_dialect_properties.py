"""In a dialect too there is one answer: native or pure Python, whole or streamed."""

import re

import generated
import pytest
from invariants import (
    DIALECTS,
    OPEN,
    PROTOCOL,
    check_backends_agree,
    check_stream_equals_parse,
    merged,
    read_blocks,
)
from test_properties import seeded

from richscan import Hidden, Policy
from richscan._core import twin as _twin

MAY_BE_JSON = re.compile(r'[{\[][^a-z]*"')
SOURCES = pytest.mark.parametrize(
    ("make", "count"),
    [
        (generated.dialect_message, 1000),
        (generated.markup_message, 1000),
        (generated.data_message, 1000),
        (generated.dialect_message_near_the_limit, 60),
    ],
    ids=["fragments", "markup", "data", "limits"],
)


@SOURCES
def test_native_equals_twin(native, make, count):
    for rng, data in seeded(make, count):
        check_backends_agree(native, data, [rng.choice([*DIALECTS, PROTOCOL])])


@SOURCES
def test_stream_equals_parse(core, make, count):
    for rng, data in seeded(make, count):
        if isinstance(data, str) and rng.random() < 0.3:
            data = generated.to_bytes(data)
        chunks, policy = generated.cut(rng, data) or [data], rng.choice(DIALECTS)
        check_stream_equals_parse(core, chunks, policy, forgetful=rng.random() < 0.7)


def test_blocks_agree(native):
    for rng, data in seeded(generated.dialect_message, 500):
        blocks, policy = generated.cut(rng, data)[:20], rng.choice(DIALECTS)
        assert read_blocks(native, blocks, policy) == read_blocks(_twin, blocks, policy)


def test_aborts_agree(native):
    for rng, data in seeded(generated.dialect_message, 2000):
        policy, outcomes = rng.choice([*DIALECTS, PROTOCOL]), []
        data = data[: rng.randint(0, len(data))]
        for core in (native, _twin):
            reader = core.Reader(policy)
            segments = [s for s in reader.feed(data) + reader.abort() if not isinstance(s, Hidden)]
            outcomes.append((merged(segments), reader.reply))
        assert outcomes[0] == outcomes[1], data


def test_a_message_with_no_new_marker_reads_as_in_the_protocol(core):
    for _, data in seeded(generated.message, 1000):
        if isinstance(data, str) and "</final>" not in data and not MAY_BE_JSON.search(data):
            assert core.parse(data, Policy(**OPEN)) == core.parse(data, PROTOCOL)
