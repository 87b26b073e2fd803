"""The peers, called as black boxes. Each is timed at its job and has its answer checked."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bench.archives import MARKERS, Archive
from bench.install_peers import PEERS
from bench.meter import Clock, Meter
from bench.traffic import Message
from richscan._grammar.compile import markup_of
from richscan._grammar.dialect import AUTO
from richscan._grammar.patterns import example_of

OLD_OPENCLAW, NEW_OPENCLAW = "OpenClaw 2026.5.3", "OpenClaw 2026.9.6"

# Last, so that what the peers depend on never replaces what richscan depends on.
sys.path.append(str(PEERS / "python"))

_JIT_WARM_UP = 1
_ORJSON_LOOP = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
import orjson
lines = 0
for path in pathlib.Path(sys.argv[2]).rglob("*.jsonl"):
    with path.open("rb", buffering=1 << 20) as file:
        for line in file:
            orjson.loads(line)
            lines += 1
print(lines)
"""


def _dialects_markers() -> list[bytes]:
    """How the default dialect's markers start, without those that a shorter one finds."""
    markup = markup_of(AUTO)
    starts = {*AUTO.silent, *(f"<{s}{e.name}" for e in markup.elements for s in ("", "/"))}
    starts |= {each.behind + example_of(each.pattern)[:12] for each in markup.delimiters}
    starts = {start for start in starts if not start.startswith(("\n", "<|", "<｜"))} | {
        "<|",
        "<｜",
    }
    shortest = (s for s in starts if not any(s.startswith(other) for other in starts - {s}))
    return sorted(start.encode() for start in shortest)


def absent() -> list[str]:
    present = {
        OLD_OPENCLAW: shutil.which("node") and (PEERS / "openclaw-2026.5.3/package").exists(),
        NEW_OPENCLAW: shutil.which("node") and (PEERS / "openclaw-2026.9.6/package").exists(),
        "Hermes": (PEERS / "python/gateway").exists(),
        "Hyperscan": (PEERS / "python/hyperscan").exists(),
        "orjson": (PEERS / "python/orjson").exists(),
        "ripgrep": shutil.which("rg"),
    }
    return [name for name, found in present.items() if not found]


class Peers(ExitStack):
    """Each method gives a clock under the peer's name, or nothing if the peer is absent."""

    def __init__(self, meter: Meter, tolerance: float) -> None:
        """`tolerance` is the share of its directives on which a parser may disagree."""
        super().__init__()
        self._meter = meter
        self._tolerance = tolerance

    def openclaw(
        self, name: str, messages: Sequence[Message], chunks: list[list[str]] | None = None
    ) -> dict[str, Clock]:
        """Its reply parser, or its stream if `chunks` are given."""
        if name in absent():
            return {}
        version = name.split()[1]
        command = ["node", Path(__file__).with_name("openclaw.mjs"), PEERS / f"openclaw-{version}"]
        command += [version, "stream" if chunks else "parse"]
        pipe = subprocess.PIPE
        node = self.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
        print(json.dumps(chunks or [message.text for message in messages]), file=node.stdin)

        def run(seconds: float) -> float:
            print(seconds, file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            self._check(name, answer["found"]["tagged"], sum(item.tagged for item in messages))
            if not chunks:
                sources = sum(len(item.sources) for item in messages)
                self._check(name, answer["found"]["sources"], sources)
            return answer["seconds"]

        if not self._meter.quick:
            run(_JIT_WARM_UP)
        return {name: lambda: run(self._meter.shortest_round)}

    def hermes(self, messages: Sequence[Message]) -> dict[str, Clock]:
        if "Hermes" in absent():
            return {}
        from gateway.platforms.base import BasePlatformAdapter

        extract, texts = BasePlatformAdapter.extract_media, [item.text for item in messages]
        paths = sum("://" not in source for item in messages for source in item.sources)
        self._check("Hermes", sum(len(extract(text)[0]) for text in texts), paths)

        def run() -> None:
            for text in texts:
                extract(text)

        return {"Hermes": self._meter.clock(run)}

    def hyperscan(self, block: bytes, data: bytes) -> dict[str, Clock]:
        """`data` is `block` repeated, which makes the right count cheap to find."""
        if "Hyperscan" in absent():
            return {}
        import hyperscan

        flags = dict.fromkeys(_dialects_markers(), 0)
        flags |= {marker.encode(): hyperscan.HS_FLAG_CASELESS for marker in MARKERS}
        database = hyperscan.Database()
        ids = list(range(len(flags)))
        database.compile(list(flags), ids=ids, flags=list(flags.values()), literal=True)
        in_block = sum(
            len(re.findall(b"(?=%b)" % re.escape(marker), block, re.IGNORECASE * bool(any_case)))
            for marker, any_case in flags.items()
        )

        def run() -> None:
            ends: list[int] = []
            database.scan(data, lambda _id, _start, end, _flags, _context: ends.append(end))
            assert len(ends) == in_block * (len(data) // len(block))

        return {"Hyperscan": self._meter.clock(run)}

    def memchr(self, data: bytes) -> dict[str, Clock]:
        def run() -> None:
            # For one byte, `find` is the C library's memchr. UTF-8 never has this one.
            assert data.find(0xFF) == -1

        return {"memchr": self._meter.clock(run)}

    def ripgrep(self, archive: Archive, threads: int) -> dict[str, Clock]:
        if "ripgrep" in absent():
            return {}
        command = ["rg", "--no-config", "--no-ignore", "--no-unicode", "--no-filename", "-ciF"]
        command += [f"--threads={threads}", *(f"--regexp={marker}" for marker in MARKERS)]

        def run() -> None:
            counts = subprocess.check_output([*command, archive.path]).split()
            assert sum(map(int, counts)) == archive.marked_lines

        return {"ripgrep": self._meter.clock(run)}

    def orjson(self, archive: Archive) -> dict[str, Clock]:
        if "orjson" in absent():
            return {}
        command = [sys.executable, "-c", _ORJSON_LOOP, PEERS / "python", archive.path]

        def run() -> None:
            assert int(subprocess.check_output(command)) == archive.lines

        return {"orjson": self._meter.clock(run)}

    def _check(self, name: str, found: int, right: int) -> None:
        allowed = self._tolerance and max(self._tolerance * right, 5)
        assert abs(found - right) <= allowed, f"{name} found {found} directives, not {right}"
