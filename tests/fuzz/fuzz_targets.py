"""The properties that the fuzzers hold, each on arbitrary bytes, and inputs to start from."""

import random
from itertools import product

import generated
from fuzz_archive import ARCHIVE_TARGETS
from fuzz_calls import call_seeds, calls
from invariants import DIALECTS, POLICIES, PRESETS, check_backends_agree, check_stream_equals_parse

from richscan._core import twin as _twin


def _message(data):
    """The first byte chooses the type, and may stretch a part of the text to about the limit."""
    choice, body = data[0], data[1:]
    if choice >= 0xF8 and body.count(b"\x01") >= 2:
        before, filler, after = body.split(b"\x01", 2)
        body = before + filler * ((generated.LIMIT - 24) // max(len(filler), 1)) + after
    return (body, body.decode(errors="ignore"), body.decode("latin-1"))[choice % 3]


def _other_policy(data):
    return random.Random(len(data)).choice([*POLICIES, *DIALECTS[len(PRESETS) :]])


def backends(data):
    from richscan import _native

    if data:
        check_backends_agree(_native, _message(data), [*PRESETS, _other_policy(data)])


def stream(data):
    from richscan import _native

    if data:
        message, rng = _message(data), random.Random(data[0])
        chunks = generated.cut(rng, message) or [message]
        for core, policy in product((_native, _twin), [*PRESETS, _other_policy(data)]):
            check_stream_equals_parse(core, chunks, policy, forgetful=data[0] % 4 > 0)


def message_seeds():
    for seed in range(300):
        rng = random.Random(seed)
        parts = generated.fragments(rng, 12, generated.DIALECT_FAMILIES)
        if seed % 10 == 0:
            parts.insert(rng.randint(0, len(parts)), f"\x01{rng.choice('a `é')}\x01")
        choice = rng.randrange(0xF8, 0x100) if seed % 10 == 0 else rng.randrange(0xF8)
        yield bytes([choice]) + generated.to_bytes("".join(parts))


TARGETS = {
    "backends": (backends, message_seeds),
    "stream": (stream, message_seeds),
    "calls": (calls, call_seeds),
    **ARCHIVE_TARGETS,
}
