"""The four UCI heart hospitals, from their raw files to an HTML report.

    python examples/uci_heart.py DATA_DIR

It finds processed.cleveland.data, processed.hungarian.data, processed.switzerland.data and
processed.va.data anywhere under DATA_DIR. They are the Heart Disease set of the UCI Machine Learning
Repository (number 45), collected by Andras Janosi, William Steinbrunn, Matthias Pfisterer and Robert
Detrano. The report needs the `plot` extra.
"""

import argparse
from pathlib import Path

import pandas as pd
from public_files import find_files

import skmedtx as mt

FILES = {
    "Cleveland": "processed.cleveland.data",
    "Hungary": "processed.hungarian.data",
    "Switzerland": "processed.switzerland.data",
    "Long Beach": "processed.va.data",
}
# The files have no header. The labels, codes and units are those of the codebook, heart-disease.names.
COLUMNS = [
    *("age", "sex", "cp", "trestbps", "chol", "fbs", "restecg"),
    *("thalach", "exang", "oldpeak", "slope", "ca", "thal", "num"),
]
CODEBOOK = {
    "sex": {"field": "sex", "coding": [[0, "female"], [1, "male"]]},
    "cp": {
        "field": "chest_pain_type",
        "coding": [
            [1, "typical angina"],
            [2, "atypical angina"],
            [3, "non-anginal pain"],
            [4, "asymptomatic"],
        ],
    },
    "restecg": {
        "field": "resting_ecg",
        "coding": [[0, "normal"], [1, "st-t abnormality"], [2, "left ventricular hypertrophy"]],
    },
    "slope": {"field": "st_slope", "coding": [[1, "upsloping"], [2, "flat"], [3, "downsloping"]]},
    "thal": {
        "field": "thallium_scan",
        "coding": [[3, "normal"], [6, "fixed defect"], [7, "reversible defect"]],
    },
    "ca": {"field": "diseased_vessels"},
    # The codebook leaves out that 0 is missing here, as it is in every Swiss row.
    "chol": {"field": "total_cholesterol", "unit": "mg/dL", "missing": [0]},
}


def read_hospitals(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    paths = find_files(folder, FILES.values())
    if missing := [name for name in FILES.values() if name not in paths]:
        lines = [f"{name} is not under {folder}." for name in missing]
        raise ValueError(
            "\n".join([*lines, "Get the Heart Disease set from the UCI Repository (number 45)."])
        )
    tables = {source: mt.read_table(paths[name], names=COLUMNS) for source, name in FILES.items()}
    # Hungary codes disease as 0 or 1, and the others grade it from 0 to 4.
    return mt.stack_sources(tables, target=dict.fromkeys(tables, ("num", lambda grade: grade > 0)))


def run(folder: Path, report: Path) -> None:
    X, y = read_hospitals(folder)
    model = mt.make_diagnosis_pipeline(mapping={"*": CODEBOOK}).fit(X, y)

    within = mt.evaluate(model, X, y)
    print(f"New patients at these hospitals\n===============================\n{within}")

    # Each hospital in turn is scored by a model that has seen none of its outcomes.
    across = mt.evaluate(model, X, y, cv="leave-one-source-out")
    print(f"\nA new hospital\n==============\n{across}")
    both = {"new patients": within, "a new hospital": across}
    mt.write_report(report, model, X, y, evaluation=both, title="Coronary disease at four hospitals")
    print(f"\nWrote {report}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DATA_DIR")
    parser.add_argument("--report", type=Path, default=Path("uci_heart.html"), help="default: %(default)s")
    args = parser.parse_args()
    try:
        run(args.folder, args.report)
    except (ImportError, OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
