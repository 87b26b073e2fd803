"""Install the peers from npm and PyPI into bench/.peers: `python bench/install_peers.py`.

Only their parsers are called, so each gets just the dependencies that those import, and no
install script runs. ripgrep is taken from PATH.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PEERS = Path(__file__).resolve().parent / ".peers"
HERMES_NEEDS = ["pyyaml", "requests"]
OPENCLAW_NEEDS = {
    "2026.5.3": ["ipaddr.js"],
    "2026.9.6": ["@openclaw/fs-safe@0.18.1", "entities"],
}


def install_openclaw(npm: str, version: str) -> None:
    folder = PEERS / f"openclaw-{version}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    needs = OPENCLAW_NEEDS[version]
    subprocess.run([npm, "install", "--ignore-scripts", "--prefix", folder, *needs], check=True)
    with tempfile.TemporaryDirectory() as download:
        subprocess.run([npm, "pack", "--silent", f"openclaw@{version}"], cwd=download, check=True)
        with tarfile.open(Path(download, f"openclaw-{version}.tgz")) as package:
            package.extractall(folder, filter="data")


def main() -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade"]
    pip += ["--target", str(PEERS / "python")]
    subprocess.run([*pip, "--no-deps", "hermes-agent==0.19.0"], check=True)
    subprocess.run([*pip, *HERMES_NEEDS, "hyperscan", "orjson"], check=True)
    if npm := shutil.which("npm"):
        for version in OPENCLAW_NEEDS:
            install_openclaw(npm, version)
    else:
        print("OpenClaw is left out: it needs Node.js 20 or later, with npm.")
    if not shutil.which("rg"):
        print("ripgrep is not on PATH: install it with your system's package manager.")


if __name__ == "__main__":
    main()
