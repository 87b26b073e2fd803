"""Each way to install, in a new environment outside the checkout. `make package-check` runs it.

These tests need a package index and take minutes, so the file is named to stay out of `make test`.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLEAN = {
    name: value for name, value in os.environ.items() if not name.startswith(("RICHSCAN", "PYTHON"))
}


def run(*command, cwd, **environment):
    return subprocess.run(
        command, cwd=cwd, env=CLEAN | environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def tracked(folder):
    return set(run("git", "ls-files", "-z", cwd=ROOT / folder).split("\0")) - {""}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # The wheel is built from the sdist.
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=ROOT, RICHSCAN_REQUIRE_NATIVE="1")
    wheel = next(folder.glob("*.whl"))
    if sys.platform == "linux":
        run(sys.executable, "-m", "auditwheel", "repair", "-w", "repaired", wheel, cwd=folder)
        (wheel,) = folder.glob("repaired/*.whl")
    return {
        "sdist": next(folder.glob("*.tar.gz")),
        "wheel": wheel,
        "git": f"git+{ROOT.as_uri()}",
    }


def install(folder, source, **environment):
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    run(programs / "pip", "install", "-q", "--no-cache-dir", source, cwd=folder, **environment)
    return programs / "richscan"


@pytest.mark.parametrize(
    ("source", "environment", "backend"),
    [
        ("sdist", {}, "native"),
        ("wheel", {}, "native"),
        ("git", {}, "native"),
        ("sdist", {"CC": "/no/compiler"}, "python"),
    ],
)
def test_install(tmp_path, sources, source, environment, backend):
    richscan = install(tmp_path, sources[source], **environment)
    (tmp_path / "reply.md").write_text("[[reply_to:7]] Hi.")
    assert json.loads(run(richscan, "scan", "reply.md", cwd=tmp_path))["value"] == "7"
    assert json.loads(run(richscan, "parse", "reply.md", cwd=tmp_path))["replyToId"] == "7"
    assert backend in run(richscan, "--version", cwd=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="auditwheel is for Linux")
def test_the_wheel_is_for_any_linux(sources):
    assert "manylinux" in sources["wheel"].name


def test_the_wheel_holds_the_package_and_the_extensions(sources):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        held = {name for name in wheel.namelist() if not name.endswith("/")}
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    modules = ("_native", "_core/native_draft", "_messages/native_deltas", "_policy/native_usual")
    extensions = {f"richscan/{module}{suffix}" for module in modules}
    assert {name for name in held if ".dist-info/" not in name} == tracked("src") | extensions


def test_the_sdist_holds_what_git_tracks(sources):
    with tarfile.open(sources["sdist"]) as sdist:
        held = {member.name.partition("/")[2] for member in sdist if not member.isdir()}
    assert held == tracked(".") | {"PKG-INFO"}


def test_packagers_see_a_failed_compile(tmp_path, sources):
    with pytest.raises(subprocess.CalledProcessError):
        install(tmp_path, sources["sdist"], CC="/no/compiler", RICHSCAN_REQUIRE_NATIVE="1")
