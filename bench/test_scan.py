"""`scan` on one large text."""

import pytest

from bench.own import OPENING, SEPARATOR
from bench.traffic import SCRIPTS

SIZES = {"native": 90_000_000, "python": 1_000_000}


@pytest.mark.parametrize(
    ("name", "form"),
    [(name, "bytes") for name in ("none", "real", "dense", "code", *SCRIPTS)]
    + [(name, "str") for name in SCRIPTS],
)
def test_scan(name, form, backend, native, workload, meter, peers):
    messages = workload(name)
    text = OPENING + "".join(SEPARATOR + message.text for message in messages)
    block = text.encode(errors="surrogatepass")
    copies = 2 if meter.quick else SIZES[backend.name] // len(block) + 1
    data = (text if form == "str" else block) * copies
    directives = sum(message.directives for message in messages) * copies

    def scan_with(core):
        def run():
            assert len(core.scan(data)) == directives

        return run

    rivals = {}
    if backend is native and form == "bytes":
        rivals = peers.hyperscan(block, data) | peers.memchr(data)
    elif native and backend is not native:
        assert native.core.scan(data) == backend.core.scan(data)
        rivals = {"native": meter.clock(scan_with(native.core))}
    rounds = 21 if backend is native and name in ("real", "dense") else 3
    seconds = meter.race(backend.name, scan_with(backend.core), rivals, rounds)

    speeds = {who: len(block) * copies / time / 1e9 for who, time in seconds.items()}
    meter.show("scan, GB/s", f"{name}, {form}", speeds)
    if name == "real" and backend is native:
        meter.at_least("scan, real text", "native", ["Hyperscan"], must=1.5, goal=3)
    elif name == "dense" and backend is native:
        meter.at_least("scan, a directive in every message", "native", ["Hyperscan"], 1, goal=2)
    elif name == "real" and native:
        meter.at_least("scan, native against the fallback", "native", ["python"], must=10)
