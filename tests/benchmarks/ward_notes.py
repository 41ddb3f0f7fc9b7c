"""NoteParser on model-written ward notes: ``python -m tests.benchmarks.ward_notes``."""

from pathlib import Path

from skmedtx import NoteParser
from tests.text.ward_notes import SCHEMA, print_scores, ward_notes

if __name__ == "__main__":
    parser = NoteParser({field: spec for field, spec in SCHEMA.items() if field != "sex"})
    for path in sorted(Path(__file__).parent.glob("ward_notes_*.txt")):
        print_scores(path.name, parser, ward_notes(path))
