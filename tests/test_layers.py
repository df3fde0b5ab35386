"""Imports point one way."""

import ast

from tests.support import ROOT

# Each may import only those before it.
LAYERS = """core tasks config dsp terminal audio pipeline learn simulate assemble store outputs alerts batch station
bore emotion estimators demo api cli __init__ __main__""".split()  # noqa: SIM905
TASKS = ("bore", "emotion")


def test_no_module_imports_a_later_layer():
    wrong = []
    for path in sorted((ROOT / "monitor").rglob("*.py")):
        own = path.relative_to(ROOT / "monitor").with_suffix("").parts[0]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "monitor":
                layers = node.module.split(".")[1:2] or [one.name for one in node.names if one.name != "__version__"]
                wrong += [(path.name, layer) for layer in layers if LAYERS.index(layer) > LAYERS.index(own)]
    assert [(name, layer) for name, layer in wrong if layer not in TASKS] == []
