"""From several hospitals' raw tables and notes to a validated diagnosis model.

    python examples/merge_to_diagnosis.py                                  # synthetic sites and letters
    python examples/merge_to_diagnosis.py clinic.csv CVD survey.xlsx event  # each file, then its outcome

It prints how the columns were matched and converted, and cross-validated scores within each source.
"""

import argparse
from pathlib import Path

import pandas as pd

import skmedtx as mt

CLASSIFIERS = {"trsvm": mt.TRSVMClassifier, "twnfi": mt.TWNFIClassifier}


def read_sources(arguments: list[str]) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    paths, outcomes = [Path(path) for path in arguments[::2]], arguments[1::2]
    stems = [path.stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else [str(path) for path in paths]
    if len(set(names)) < len(names):
        raise ValueError("A file is given twice.")
    tables = {name: mt.read_table(path) for name, path in zip(names, paths, strict=True)}
    return tables, dict(zip(names, outcomes, strict=True))


def show(title: str, table: pd.DataFrame) -> None:
    text = table.to_string(index=False, na_rep="-", max_colwidth=70, float_format="{:.4g}".format)
    print(f"\n{title}\n{'-' * len(title)}\n{text if len(table) else 'None.'}")


def run(args: argparse.Namespace) -> None:
    X, y = mt.stack_sources(*(read_sources(args.sources) if args.sources else mt.make_cohorts()))
    classifier = CLASSIFIERS[args.classifier](random_state=0) if args.classifier else None
    model = mt.make_diagnosis_pipeline(
        classifier=classifier, mapping=args.mapping, units=args.units, on_ambiguous=args.on_ambiguous
    )
    model.fit(X, y)

    matches = model["labelmatcher"].report()
    matches = matches[~matches["column"].str.endswith("__note_unit")]
    show("Matches, doubtful ones first", matches[["source", "column", "field", "suggestion", "reason"]])
    units = model["similarityunitconverter"].report()
    changed = units[units["doubtful"] | (units["factor"] != 1)]
    show("Conversions", changed[["source", "field", "unit", "to_unit", "factor", "offset", "reason"]])
    print(f"\n{mt.evaluate(model, X, y)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="*", metavar="FILE OUTCOME")
    parser.add_argument(
        "--classifier", choices=CLASSIFIERS, help="the paper's, in place of the default model"
    )
    parser.add_argument("--mapping", type=Path, help="a JSON file of LabelMatcher's mapping")
    parser.add_argument("--units", type=Path, help="a JSON file of SimilarityUnitConverter's units")
    parser.add_argument("--on-ambiguous", choices=["auto", "raise", "missing"], default="auto")
    args = parser.parse_args()
    if len(args.sources) % 2:
        parser.error("give each file's outcome column after it")
    try:
        run(args)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
