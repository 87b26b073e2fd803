import importlib
import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("invariants")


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
    return importlib.import_module("richscan._twin")
