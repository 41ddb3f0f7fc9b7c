"""From a hospital's raw event files to a validated model of death, from the first day's data.

python examples/icu_mortality.py          # synthetic files
python examples/icu_mortality.py FOLDER   # your stays.csv, chart.csv, labs.csv and diagnoses.csv
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import skmedtx as mt


def validate(folder: Path) -> None:
    names = ("stays", "chart", "labs", "diagnoses")
    stays, chart, labs, diagnoses = (mt.read_table(folder / f"{name}.csv") for name in names)

    when = {"on": "stay_id", "index_time": "admitted", "time": "time"}
    icu = mt.attach_events(stays, chart, **when, item="item", value="value", unit="unit")
    icu = mt.attach_events(icu, labs, **when, item="item", value="value", unit="unit", specimen="specimen")
    icu = mt.attach_events(icu, diagnoses, **when, code="code", system="icd10")

    X, y = mt.stack_sources({"icu": icu}, target="died")
    model = mt.make_diagnosis_pipeline(window=("0h", "24h")).fit(X, y)
    print(model["labelmatcher"].report()[["column", "field", "n_cells"]].to_string(index=False))
    print(mt.evaluate(model, X, y))


def write_synthetic_files(folder: Path) -> Path:
    tables, _, events = mt.make_cohorts(n_sources=1, notes=False, events="raw")
    for name, table in {"stays": tables["hospital"], **events}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        validate(Path(sys.argv[1]) if sys.argv[1:] else write_synthetic_files(Path(scratch)))
