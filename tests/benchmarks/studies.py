"""Every column of little-known study tables, harmonised with no hints: python -m tests.benchmarks.studies

The folder in SKMEDTX_DATA holds studies/, with the tables and studies.json. That gives each column's
model-labelled field, any others that are acceptable, its missing-value codes, and its true median or share.
"""

import json
import os
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import skmedtx as mt

MEDIAN_TOLERANCE = {"rtol": 0.08, "atol": 0.02}  # the labels' medians are rounded, and ignore cleaning
SHARE_TOLERANCE = 0.03


def has_true_values(values, cells, label):
    kept_a_code = cells[values.notna().to_numpy()].isin(label.get("gaps", [])).any()
    if kept_a_code:
        return False
    if "median" in label:
        return np.isclose(values.median(), label["median"], **MEDIAN_TOLERANCE)
    if "share" in label:
        return abs(values.dropna().isin([1, "female"]).mean() - label["share"]) <= SHARE_TOLERANCE
    return True


def outcome(entry, harmonised, cells, label, concepts):
    """What became of one column. A variant such as sodium_min is kept apart, unless the label asks for it."""
    field, wanted = entry.get("field"), label.get("field")
    if field not in harmonised or harmonised[field].isna().all():
        return "dropped"
    if entry.get("as_is"):
        return "kept apart"
    if field == wanted:
        return "right" if has_true_values(harmonised[field], cells, label) else "wrong"
    if field in label.get("accept", ()):
        return "right"
    is_plain_form = wanted is not None and wanted.startswith(f"{field}_")
    return "wrong" if field in concepts and not is_plain_form else "kept apart"


def main():
    folder = Path(os.environ["SKMEDTX_DATA"], "studies")
    labels = json.loads((folder / "studies.json").read_text("utf-8"))
    tables = {}
    for name, spec in labels["tables"].items():
        tables[name] = pd.read_csv(folder / f"{name}.csv", **spec["read_csv"])[list(spec["columns"])]

    harmonizer = mt.make_harmonizer()
    with warnings.catch_warnings(action="ignore", category=mt.SkmedtxWarning):
        harmonised = harmonizer.fit_transform(mt.stack_sources(tables))

    with_concept, without = Counter(), Counter()
    for name, rows in harmonised.groupby("source", observed=True):
        mapping = harmonizer["labelmatcher"].mapping_[name]
        for column, label in labels["tables"][name]["columns"].items():
            counts = with_concept if "field" in label else without
            counts[
                outcome(mapping.get(column, {}), rows, tables[name][column], label, labels["concepts"])
            ] += 1

    both = with_concept + without
    print(f"{len(tables)} tables. Columns with a concept: {dict(with_concept)}. Others: {dict(without)}.")
    print(f"Pooled rightly: {with_concept['right'] / with_concept.total():.1%} of {with_concept.total()}")
    print(f"Wrong: {both['wrong']} of {both['right'] + both['wrong']} pooled")


if __name__ == "__main__":
    main()
