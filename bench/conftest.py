"""The suite's options, its inputs and its closing tables."""

import functools
import importlib
import os
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

import richscan
from bench import own, report, traffic
from bench.backends import Backend
from bench.meter import Meter
from bench.peers import Peers, absent

_NOTES = pytest.StashKey[list[dict[str, Any]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("richscan").addoption
    add("--quick", action="store_true", help="check each benchmark once, on tiny inputs")
    add("--transcripts", type=Path, metavar="DIR", help="use these in place of generated traffic")
    add("--archive-gb", type=float, default=2, metavar="GB", help="archive size (default: 2)")
    add("--worst-case-scale", type=float, default=1, metavar="N", help="N times larger inputs")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.transcripts and not config.option.transcripts.is_dir():
        raise pytest.UsageError(f"--transcripts: {config.option.transcripts} is not a folder")
    if config.option.benchmark_disable:
        raise pytest.UsageError("to run each benchmark once, use --quick")
    config.option.benchmark_columns = config.option.benchmark_columns or ["median", "iqr", "rounds"]
    config.stash[_NOTES] = []


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    write = terminalreporter.write_line
    terminalreporter.section("richscan")
    if config.option.quick:
        write("A quick run checks results. Its times mean nothing.")
    for line in report.closing_lines(config.stash[_NOTES]):
        # The tables are still built, so that a quick run checks them too.
        if not config.option.quick or config.option.verbose > 0:
            write(line)
    if names := absent():
        write(f"\nSkipped peers: {', '.join(names)}. See bench/install_peers.py.", yellow=True)


@pytest.fixture(scope="session")
def quick(pytestconfig: pytest.Config) -> bool:
    return pytestconfig.option.quick


@pytest.fixture(scope="session")
def native() -> Backend | None:
    if richscan.BACKEND == "native" or os.environ.get("RICHSCAN_REQUIRE_NATIVE"):
        return Backend("native", importlib.import_module("richscan._native"))
    return None


@pytest.fixture(params=["native", "python"])
def backend(request: pytest.FixtureRequest, native: Backend | None) -> Backend:
    if request.param == "python":
        return Backend("python", importlib.import_module("richscan._core.twin"))
    return native or pytest.skip("the extension is not in use")


@pytest.fixture
def meter(benchmark: BenchmarkFixture, pytestconfig: pytest.Config, quick: bool) -> Meter:
    meter = Meter(benchmark, quick)
    pytestconfig.stash[_NOTES].append(meter.notes)
    return meter


@pytest.fixture
def peers(meter: Meter, pytestconfig: pytest.Config) -> Iterator[Peers]:
    # On real text the parsers differ now and then, on purpose. On generated text they may not.
    with Peers(meter, 0.05 if pytestconfig.option.transcripts else 0) as peers:
        yield peers


@pytest.fixture(scope="session")
def workload(pytestconfig: pytest.Config, quick: bool) -> Callable[[str], list[traffic.Message]]:
    """The messages of a density or a script. Those of a script are always generated."""
    folder, count = pytestconfig.option.transcripts, 60 if quick else 3000
    real = own.messages(folder, count) if folder else traffic.with_tokens(traffic.generate(count))

    @functools.cache
    def messages(name: str) -> list[traffic.Message]:
        if name in traffic.SCRIPTS:
            return traffic.generate(count // 3, name)
        found = traffic.at_density(real, name) or pytest.skip(f"no messages for {name!r}")
        if name in ("none", "real", "code"):
            return found
        # The peers need up to milliseconds for a message with a directive.
        return random.Random(1).sample(found, min(len(found), 400))

    return messages
