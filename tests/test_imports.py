"""Imports run one way. Those inside a function or for types count too, as do the extension's."""

import ast
import re
from graphlib import TopologicalSorter
from itertools import combinations
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src").rglob("*.py")
}
# From the bottom up.
LAYERS = re.findall(r"^\| `(_\w+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
# The same within a layer.
INNER_LAYERS = [
    ["_core.scan", "_core.reply", "_core.twin"],
    ["_archive.shapes", "_archive.engine", "_archive.output", "_archive.tools"],
    ["_archive.inputs", "_archive.output", "_archive.tools"],
]
EXTENSION_IMPORT = re.compile(r"^ *((?:from|import) richscan\.(?:[^(\n]*\([^)]*\)|.*))", re.M)


def is_in(module, layer):
    return f"{module}.".replace("._native.", "._core.").startswith(f"richscan.{layer}.")


def imports_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield module if module in FILES else node.module


@pytest.fixture(scope="module")
def graph():
    graph = {name: set(imports_in(path.read_bytes())) & set(FILES) for name, path in FILES.items()}
    # The backend loads the extension by its name.
    graph["richscan._core.backend"].add("richscan._native")
    graph["richscan._native"] = set()
    for path in (ROOT / "ext").rglob("*.p[xy]?"):
        statements = "\n".join(EXTENSION_IMPORT.findall(path.read_text("utf-8")))
        # The compiled draft has the source of the plain one.
        source = statements.replace("cimport", "import").replace("native_draft", "draft")
        graph["richscan._native"] |= set(imports_in(source))
    return graph


def test_no_module_imports_another_in_a_circle(graph):
    assert {"richscan._core.draft", "richscan._core.program"} < graph["richscan._native"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES) + 1


@pytest.mark.parametrize(
    ("lower", "upper"),
    sorted({pair for layers in (LAYERS, *INNER_LAYERS) for pair in combinations(layers, 2)}),
)
def test_a_layer_imports_none_above_it(graph, lower, upper):
    below, above = ({name for name in graph if is_in(name, layer)} for layer in (lower, upper))
    assert below
    assert above
    assert [(name, target) for name in below for target in graph[name] & above] == []


def test_every_module_has_a_layer(graph):
    loose = {name for name in graph if not any(is_in(name, layer) for layer in LAYERS)}
    assert loose == {"richscan", "richscan.__main__", "richscan._version"}
