"""The rules of docs/architecture.md that the source can be checked against."""

import ast
import graphlib
import re

from support import ROOT

PACKAGE = ROOT / "python/ndpad"
SOURCES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
# From the bottom up. The public functions are above them all.
LAYERS = [
    {"_core"},
    {"_calls", "_caches", "_versions"},
    {"_lowering", "_numpy", "_chunks", "_joins"},
    {"_fronts"},
]


def imports_of(name):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(SOURCES[name].read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                child = f"{node.module}.{each.name}"
                yield child if child in (*SOURCES, "ndpad._core") else node.module


IMPORTS = {name: {each for each in imports_of(name) if each[:5] == "ndpad"} for name in SOURCES}


def layer_of(name):
    part = f"{name}.".split(".")[1]
    return next((i for i, layer in enumerate(LAYERS) if part in layer), len(LAYERS))


def test_no_circle_of_imports():
    assert len(list(graphlib.TopologicalSorter(IMPORTS).static_order())) > len(SOURCES)


def test_imports_point_downwards():
    upwards = [(a, b) for a in IMPORTS for b in IMPORTS[a] if layer_of(b) > layer_of(a)]
    assert upwards == []


def test_pytorchs_private_names_are_in_one_file():
    private = re.compile(r"(?<![.\w])torch(?:\.\w+)*?\._[A-Za-z]\w*")
    found = {
        (name, each) for name, path in SOURCES.items() for each in private.findall(path.read_text())
    }
    # In spite of its name, torch._check is in PyTorch's manual.
    users = {name for name, each in found if each != "torch._check"}
    assert users == {"ndpad._fronts.torch.private"}
