import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import richscan
from richscan._cli import main

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(richscan.__file__).parent.parent)}


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def spawn(tmp_path):
    """Starts a command as a process of its own, with pipes unless told otherwise."""

    def run(*arguments, env=None, start=("-m", "richscan"), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = ENVIRONMENT | (env or {})
        return subprocess.Popen(
            [sys.executable, *start, *arguments], cwd=tmp_path, env=environment, **pipes | options
        )

    return run


@pytest.fixture
def transcript(tmp_path):
    """Writes one assistant message a line."""

    def write(name, *texts, **fields):
        lines = [json.dumps({"role": "assistant", "content": text, **fields}) for text in texts]
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
        return path

    return write


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[2] / "examples" / "archive"
