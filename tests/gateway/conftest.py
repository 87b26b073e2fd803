import shutil
from pathlib import Path

import pytest


@pytest.fixture
def workspace(tmp_path):
    """Under a dot-folder, as real ones are. FFmpeg, Pillow and office libraries wrote its files."""
    folder = tmp_path.resolve() / ".openclaw" / "workspace"
    return shutil.copytree(Path(__file__).with_name("files"), folder)
