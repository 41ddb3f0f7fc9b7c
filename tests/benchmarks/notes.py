"""NoteParser's accuracy and speed on public notes: `python -m tests.benchmarks.notes`."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import spacy

from skmedtx import NoteParser
from tests.benchmarks.timing import seconds
from tests.text.ward_notes import agrees, print_scores


def records(path):
    return pd.read_json(path, lines=True).to_dict("records")


def judged(notes, schema):
    """A row for each gold value. The gold's False also stands for not mentioned."""
    table = NoteParser(schema, progress=False).fit_transform([note["text"] for note in notes])
    for position, note in enumerate(notes):
        for field, gold in note["gold"].items():
            value = table.at[position, field]
            if pd.isna(value):
                outcome = "right" if gold is False else "missed"
            else:
                outcome = "right" if agrees(field, value, gold) else "wrong"
            yield {"outcome": outcome, "present": gold is True}


def ward_figures(data):
    notes = [(note["text"], note["gold"]) for note in records(data / "ward_notes.jsonl")]
    parser = NoteParser(json.loads((data / "ward_schema.json").read_text()))
    print_scores("Ward notes (developed on)", parser, notes)


def main():
    data = Path(os.environ["SKMEDTX_DATA"])
    ward_figures(data)
    notes, schema = records(data / "notes.jsonl"), json.loads((data / "note_schema.json").read_text())
    values = pd.DataFrame(judged(notes, schema))
    shares = values["outcome"].value_counts(normalize=True).round(3).to_dict()
    found = (values.loc[values["present"], "outcome"] == "right").mean()
    print(
        f"Case reports (developed on): {len(values)} values, {shares}, present conditions found {found:.3f}"
    )

    sentences = pd.DataFrame(records(data / "negation.jsonl"))
    read = NoteParser(["splenomegaly"], progress=False).fit_transform(sentences["text"]).iloc[:, 0]
    denied, negated = read == 0, sentences["negated"]
    plain = ~sentences[["negated", "hypothetical", "family"]].any(axis=1)
    f1 = 2 * (denied & negated).sum() / (denied.sum() + negated.sum())
    print(
        f"Negation F1 {f1:.3f}; read as present: {np.mean(read[plain] == 1):.3f} of affirmed findings", end=""
    )
    print(f" and {np.mean(read[~plain] == 1):.3f} of the others")

    texts, tokenizer = [note["text"] for note in notes], spacy.blank("en").tokenizer
    parser = NoteParser(schema, progress=False).fit(texts)
    ours = seconds(lambda: parser.transform(texts), repeats=4)
    stock = seconds(lambda: [tokenizer(text) for text in texts], repeats=4)
    print(
        f"{len(texts) / ours:.0f} notes a CPU second, {ours / stock:.2f} times spaCy's blank tokenizer's time"
    )
    parser = NoteParser(progress=False).fit(texts)
    rate = len(texts) / seconds(lambda: parser.transform(texts), repeats=4)
    print(f"With no schema: {len(parser.fields_)} fields, {rate:.0f} notes a CPU second")


if __name__ == "__main__":
    main()
