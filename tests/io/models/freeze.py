"""Write the layout of the current model format, and the test file of that format.

Run ``python -m tests.io.models.freeze`` after adding a migration. It rewrites the files of the current format
alone. Never commit a rewritten file of a format that has been released.
"""

import ast
import dataclasses
import gzip
import inspect
import json
import tempfile
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

import skmedtx as mt
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.io._models import _records
from skmedtx.io._models._migrations import current_format

HERE = Path(__file__).parent
# Set on an estimator from outside its class: by `validate_data`, `take_table` and `set_output`.
COMMON_ATTRIBUTES = {"feature_names_in_", "n_features_in_", "_known_sources", "_sklearn_output_config"}
ROWS, ROWS_KEPT = 40, 4


def fields_in_code(kind):
    """The fields that a stored class has today."""
    if issubclass(kind, Pipeline):
        return ["steps"]
    if kind in (mt.Schema, mt.Codebook):
        return ["entries"]
    if dataclasses.is_dataclass(kind):
        return sorted(field.name for field in dataclasses.fields(kind))
    if not issubclass(kind, BaseEstimator):
        return sorted(kind._fields)
    assigned = set()
    for own in kind.__mro__:
        if own.__module__.startswith("skmedtx"):
            for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(own)))):
                is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
                if is_assigned and getattr(node.value, "id", None) == "self":
                    assigned.add(node.attr)
    return sorted(assigned | COMMON_ATTRIBUTES)


def draw(seed, n=ROWS):
    """Four sources and their outcomes, as plain data: with a codebook, doubts, notes and events."""
    rng = np.random.default_rng(seed)

    def normal(mean, spread, size=n):
        return rng.normal(mean, spread, size).round(1).tolist()

    ages = rng.integers(30, 90, (4, n))
    clinic = {
        "Age": ages[0].tolist(),
        "Sex": rng.choice(["F", "M"], n).tolist(),
        "Weight (lb)": normal(170, 25),
        "Creatinine (umol/L)": rng.lognormal(4.5, 0.5, n).round().tolist(),
        "ward_score": normal(12, 3),
    }
    trial = {"q1": ages[1].tolist(), "q2": rng.integers(1, 3, n).tolist(), "weight": normal(112, 8)}
    letters = {"note": [f"A {age}-year-old woman, {age + 10} kg. No diabetes." for age in ages[2]]}
    labs = {"stay": list(range(n)) * 2, "hour": [2] * n + [9] * n, "value": normal(1.2, 0.2, 2 * n)}
    tables = {"clinic": clinic, "trial": trial, "letters": letters}
    tables["icu"] = {"stay": list(range(n)), "age": ages[3].tolist()}
    return {"tables": tables, "labs": labs}, (ages + rng.normal(0, 10, ages.shape) > 60).ravel()


def stacked(rows):
    tables = {name: pd.DataFrame(columns) for name, columns in rows["tables"].items()}
    labs = pd.DataFrame(rows["labs"]).assign(item="Creatinine", unit="mg/dL")
    columns = {"item": "item", "value": "value", "unit": "unit"}
    tables["icu"] = mt.attach_events(tables["icu"], labs, on="stay", time="hour", time_unit="h", **columns)
    return mt.stack_sources(tables)


def fit():
    rows, y = draw(0)
    codebook = mt.Codebook(
        {"q1": "Age in years", "q2": {"description": "Sex", "codes": {1: "male", 2: "female"}}}
    )
    model = mt.make_diagnosis_pipeline(
        window=("0h", "24h"), summaries=["last", "max"], codebooks={"trial": codebook}
    )
    model.set_params(labelmatcher__concepts=mt.Schema({"ward_score": {"concept": None, "range": [0, 40]}}))
    with warnings.catch_warnings(action="ignore", category=mt.SkmedtxWarning):
        return model.fit(stacked(rows), y)


def write_layout():
    layout = {name: fields_in_code(kind) for name, kind in _records.RECORDS.items()}
    lines = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(fields)}" for name, fields in sorted(layout.items())
    )
    Path(_records.__file__).with_name("layout.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
    _records.layout.cache_clear()
    return layout


def main():
    layout, model = write_layout(), fit()
    stem = HERE / f"format_{current_format()}"
    with tempfile.TemporaryDirectory() as folder:
        saved = mt.save_model(model, Path(folder, "model.skmedtx")).read_bytes()
    stem.with_suffix(".skmedtx.gz").write_bytes(gzip.compress(saved, mtime=0))
    rows, _ = draw(1, ROWS_KEPT)
    risks = model.predict_proba(stacked(rows))[:, 1].tolist()
    expected = {"rows": rows, "risks": risks, "layout": layout, "concepts": sorted(vocabulary())}
    stem.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    main()
