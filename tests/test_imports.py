"""Who may import whom."""

import ast
import importlib
import os
import subprocess
import sys
from pathlib import Path

from sklearn.base import BaseEstimator

import skmedtx
from tests.estimators import ESTIMATORS

ROOT = Path(skmedtx.__file__).parent
STEPS = ("harmonize", "text", "impute", "features", "classifiers")


def imports(path):
    """The full name of everything that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): list(imports(path))
    for path in ROOT.rglob("*.py")
    if path.name != "__init__.py"
}


def layer(name):
    """A module may import from its own folder and from lower layers. The public names are at the top."""
    part = f"{name}.".split(".")[1]
    if part in ("clinical", "exceptions"):
        return 0
    if part == "base" or part.startswith("_"):
        return 1
    return 2 if part in STEPS else 3


def test_imports_run_one_way():
    wrong = [
        (module, name)
        for module, names in MODULES.items()
        for name in names
        if name.split(".")[0] == "skmedtx"
        and name.split(".")[:2] != module.split(".")[:2]
        and (layer(name) > layer(module) or layer(name) == layer(module) == 2)
    ]
    assert not wrong


def test_columns_know_nothing_of_matching():
    columns = [module for module in MODULES if module.startswith("skmedtx.harmonize._columns.")]
    assert columns
    used = {name for module in columns for name in MODULES[module] if name.startswith("skmedtx.harmonize.")}
    assert all(name.startswith("skmedtx.harmonize._columns.") for name in used)


def test_clinical_knows_nothing_of_scikit_learn():
    used = {name.split(".")[0] for module, names in MODULES.items() if layer(module) == 0 for name in names}
    assert "pint" in used
    assert not used & {"sklearn", "imblearn"}


def test_nothing_private_comes_from_scikit_learn():
    names = {name for names in MODULES.values() for name in names if name.startswith(("sklearn", "imblearn"))}
    assert names
    assert not [name for name in names if "._" in name]


def test_every_estimator_is_exported():
    found = {
        value
        for module in MODULES
        for value in vars(importlib.import_module(module)).values()
        if isinstance(value, type) and issubclass(value, BaseEstimator) and value.__module__ == module
    }
    covered = {base for estimator in ESTIMATORS.values() for base in estimator.__mro__}
    inner_parts = {"CalibratedMargins", "ShrunkenLogistic"}  # of classifiers; nobody builds them alone
    made_by_functions = {"Pipeline", "RareNameFilter"}  # by make_harmonizer and the other make_ functions
    assert {estimator.__name__ for estimator in found - covered} <= inner_parts | made_by_functions
    assert found >= set(ESTIMATORS.values())


def test_heavy_libraries_load_only_when_needed():
    script = """if True:
        import sys
        import skmedtx as mt
        assert "sklearn" not in sys.modules
        mt.stack_sources, mt.LabelMatcher, mt.SimilarityUnitConverter, mt.RangeCleaner, mt.DefaultImputer
        mt.VIFFilter, mt.read_table
        print(sorted({"spacy", "numba", "matplotlib"} & set(sys.modules)))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_every_name_loads_where_numba_has_nowhere_to_cache():
    # As in a read-only install with no home folder. File modes would not stop a test that runs as root.
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    script = """if True:
        from skmedtx import *
        print(EvolvingClustering().fit([[0.0], [9.0]]).predict([[8.9]]))
    """
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | nowhere).strip() == b"[1]"
