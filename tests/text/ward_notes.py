"""The invented ward notes, and the one scorer of notes with complete labels.

The notes were written and labelled by a model. Each follows a line that opens with ``===``, and its labels
follow ``-->``: ``+fever`` is present, ``-fever`` is denied and ``sodium=131|134`` lists the acceptable
values. With ``?``, a missing value is right too. A value for any other field is wrong.
"""

import re
from pathlib import Path

import pandas as pd

TEST_NOTES = Path(__file__).with_suffix(".txt")
TOLERANCE = 0.02
TOLERANCE_IN_DEGREES = 0.2

UNITS = {
    "age": "year",
    "weight": "kg",
    "systolic_bp": "mmHg",
    "diastolic_bp": "mmHg",
    "heart_rate": "1/min",
    "respiratory_rate": "1/min",
    "temperature": "degC",
    "spo2": "%",
    "sodium": "mmol/L",
    "potassium": "mmol/L",
    "creatinine": "mg/dL",
    "bun": "mg/dL",
    "glucose": "mg/dL",
    "haemoglobin": "g/dL",
    "haematocrit": "%",
    "wbc": "10^9/L",
    "platelets": "10^9/L",
    "ejection_fraction": "%",
}
FINDINGS = """
    hypertension diabetes heart_failure coronary_disease myocardial_infarction atrial_fibrillation stroke copd
    cancer fever chest_pain dyspnoea cough nausea vomiting abdominal_pain oedema current_smoker alcohol_use
    aspirin beta_blocker statin anticoagulant
"""
SCHEMA = {
    **{name: {"type": "number", "unit": unit} for name, unit in UNITS.items()},
    "sex": {"type": "category", "values": ["female", "male"]},
    **{name: {"type": "boolean"} for name in FINDINGS.split()},
}


def _read_label(label):
    """The field and its acceptable values, with None for a missing one."""
    if "=" not in label:
        value = float(label.startswith("+"))
        return label.strip("+-?"), [value, None] if label.endswith("?") else [value]
    field, values = label.split("=")
    read = str if field == "sex" else float
    return field, [None if value == "?" else read(value) for value in values.split("|")]


def read_labels(line):
    """Each field's acceptable values."""
    return dict(map(_read_label, line.split()))


def ward_notes(path=TEST_NOTES):
    """Each note of a file, and the acceptable values of each field that it labels."""
    blocks = re.split(r"^===(?: .*)?\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]
    parts = (block.split("\n-->") for block in blocks)
    return [(note, read_labels(labels)) for note, labels in parts]


def agrees(field, got, wanted, strictness=1):
    if pd.isna(got) or wanted is None:
        return pd.isna(got) and wanted is None
    if isinstance(wanted, str):
        return got == wanted
    tolerance = TOLERANCE_IN_DEGREES if field == "temperature" else TOLERANCE * abs(wanted)
    return abs(got - wanted) <= tolerance / strictness + 1e-9


def misses(row, labels, strictness=4):
    """The fields of a parsed row that its labels do not accept, with their values."""
    return {
        field: got
        for field, got in row.items()
        if not any(agrees(field, got, wanted, strictness) for wanted in labels.get(field, [None]))
    }


def print_scores(title, parser, notes):
    """Print the parser's misses on labelled notes, and its precision and recall for each type of field."""
    rows = parser.fit_transform([text for text, _ in notes]).to_dict("records")
    cells = []
    for number, (row, (_, labels)) in enumerate(zip(rows, notes, strict=True), start=1):
        missed = misses(row, labels, strictness=1)
        for field, got in row.items():
            acceptable = labels.get(field, [None])
            kind = parser.fields_[field]["type"]
            cells.append((kind, pd.notna(got), None not in acceptable, field not in missed))
            if field in missed:
                print(f"  note {number}, {field}: got {got}, labelled {acceptable}")
    for kind, own in pd.DataFrame(cells, columns=["kind", "given", "wanted", "right"]).groupby("kind"):
        given, wanted = own["right"][own["given"]], own["right"][own["wanted"]]
        precision, recall = f"{given.mean():.3f} of {len(given)}", f"{wanted.mean():.3f} of {len(wanted)}"
        print(f"{title}, {len(notes)} notes, {kind}: precision {precision}, recall {recall}")
