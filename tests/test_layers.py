"""Imports point one way, so nothing that serves every task can depend on one."""

import ast

from tests.support import ROOT

# Each may import only those before it.
LAYERS = """core tasks config dsp terminal audio video pipeline learn simulate assemble store outputs alerts batch river
station web bore emotion face estimators demo api cli __init__ __main__""".split()  # noqa: SIM905


def imported_layers(node):
    """Those imported below this node when the program runs."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom) and node.module == "monitor":
        yield from (alias.name for alias in node.names if alias.name != "__version__")
    elif isinstance(node, ast.ImportFrom) and node.module.startswith("monitor."):
        yield node.module.split(".")[1]
    for child in ast.iter_child_nodes(node):
        yield from imported_layers(child)


def test_no_module_imports_a_later_layer():
    wrong = []
    for path in sorted((ROOT / "monitor").rglob("*.py")):
        own = path.relative_to(ROOT / "monitor").with_suffix("").parts[0]
        for layer in imported_layers(ast.parse(path.read_text(encoding="utf-8"))):
            if LAYERS.index(layer) > LAYERS.index(own):
                wrong.append((str(path), layer))
    assert wrong == []
