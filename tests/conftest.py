import importlib
import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("api_events", "invariants", "proxy_checks")


@pytest.fixture(scope="session")
def native():
    """The extension. Its absence skips a test, unless the build was told to require it."""
    if os.environ.get("RICHSCAN_REQUIRE_NATIVE"):
        return importlib.import_module("richscan._native")
    return pytest.importorskip("richscan._native")


@pytest.fixture(scope="session", params=["native", "python"])
def core(request):
    """Each backend's module in turn."""
    if request.param == "native":
        return request.getfixturevalue("native")
    return importlib.import_module("richscan._core.twin")


@pytest.fixture
def workspace(tmp_path):
    """Under a dot-folder, as real ones are. FFmpeg, Pillow and office libraries wrote its files."""
    folder = tmp_path.resolve() / ".openclaw" / "workspace"
    return shutil.copytree(Path(__file__).with_name("data") / "files", folder)
