"""`scan_column` against Polars, which only says which rows have a marker."""

import pytest

import richscan
from bench.archives import MARKERS

polars = pytest.importorskip("polars")
pytest.importorskip("pyarrow")

SIZE = 90_000_000


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("density", ["none", "real", "dense"])
def test_column(density, backend, workload, meter):
    messages = workload(density)
    texts = [message.text.encode(errors="replace").decode() for message in messages]
    size = sum(len(text.encode()) for text in texts)
    copies = 2 if meter.quick else SIZE // size // (10 if density == "dense" else 1) + 1
    column = polars.Series(texts * copies)
    directives = sum(message.directives for message in messages) * copies
    marked = sum(any(marker in text.lower() for marker in MARKERS) for text in texts) * copies

    def run():
        assert richscan.scan_column(column).num_rows == directives

    def rival(markers, **options):
        def search():
            assert column.str.contains_any(markers, **options).sum() == found

        found = marked if options else sum(any(m in t for m in markers) for t in texts) * copies
        return meter.clock(search)

    rivals = {
        "Polars": rival(list(MARKERS), ascii_case_insensitive=True),
        # It misses `Media:` and `[EMBED`, but lets Polars use its vector search.
        "Polars, exact case": rival(["[[", "[embed", "MEDIA:"]),
    }
    seconds = meter.race(backend.name, run, rivals, rounds=11 if density == "real" else 3)
    speeds = {who: size * copies / time / 1e9 for who, time in seconds.items()}
    meter.show("scan_column, GB/s", density, speeds)
    if density == "real":
        meter.at_least("scan_column, real messages", "native", ["Polars"], must=1, goal=2)
