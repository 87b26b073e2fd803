"""Imports run one way. Those inside a function or for types count too, as do the extension's."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "src").rglob("*.py*")
    if path.suffix in (".py", ".pyi")
}
# From the bottom up, as in docs/architecture.md.
LAYERS = ["_model", "_grammar", "_policy", "_core", "_messages", "_archive", "_cli"]


def layer_of(module):
    folder = module.removeprefix("richscan.").partition(".")[0]
    return "_core" if folder == "_native" else folder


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
    for path in (ROOT / "ext").rglob("*.p[xy]?"):
        graph["richscan._native"] |= set(re.findall(r"from (richscan\S*) import", path.read_text()))
    compiled = "richscan._core.native_draft"
    graph["richscan._native"] ^= {compiled, compiled.replace("native_", "")}
    return graph


def test_no_module_imports_another_in_a_circle(graph):
    assert "richscan._policy.policy" in graph["richscan._native"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_none_above_it(graph, layer):
    above = LAYERS[LAYERS.index(layer) + 1 :]
    modules = [name for name in graph if layer_of(name) == layer]
    assert modules
    imported = [(name, target) for name in modules for target in graph[name]]
    assert [pair for pair in imported if layer_of(pair[1]) in above] == []


def test_every_module_has_a_layer(graph):
    loose = {name for name in graph if layer_of(name) not in LAYERS}
    assert loose == {"richscan", "richscan.__main__", "richscan._version"}
