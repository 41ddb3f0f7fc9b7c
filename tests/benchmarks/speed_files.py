"""The inputs as files. Each function takes a reader, and gives what prepares a `Call` of it."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.health_records import START


def files(read):
    def prepare(inputs):
        folder = tempfile.TemporaryDirectory()
        paths = [Path(folder.name, f"{i}.csv") for i in range(len(inputs.csv))]
        for path, text in zip(paths, inputs.csv, strict=True):
            path.write_text(text, encoding="utf-8")
        return lambda folder=folder: [read(path) for path in paths]

    return prepare


def exports(read):
    """The tables as a German laboratory exports them: a title, decimal commas, and columns of text."""

    def prepare(inputs):
        folder, rng, paths = tempfile.TemporaryDirectory(), np.random.default_rng(0), []
        for name, table in inputs.cohorts[0].items():
            n = len(table)
            crp = pd.Series(rng.gamma(2, 20, n).round(1), table.index).astype(str).str.replace(".", ",")
            table = table.assign(
                Fall=[f"{i:07d}" for i in range(n)],
                CRP=crp.mask(rng.random(n) < 0.1, "<0,5"),
                Station=rng.choice(["Süd", "Nord"], n),
                Bemerkung=[f"Gesehen von Müller; Bett {i}" for i in rng.integers(0, n, n)],
            )
            paths.append(Path(folder.name, f"{name}.csv"))
            paths[-1].write_text("Export\n\n" + table.to_csv(index=False, sep=";", decimal=","), "utf-8")
        return lambda folder=folder: [read(path) for path in paths]

    return prepare


def write_sheet(table, path):
    """The first 250,000 cells, since writing a workbook is slow."""
    with path.open("wb") as file:
        table.head(250_000 // table.shape[1]).to_excel(file, index=False)


def saved_as(write, read):
    def prepare(inputs):
        folder = tempfile.TemporaryDirectory()
        path = Path(folder.name, "table")
        write(inputs.numbers.rename(columns=lambda label: f"v{inputs.numbers.columns.get_loc(label)}"), path)
        return lambda folder=folder: read(path)

    return prepare


def notes_folder(read):
    def prepare(inputs):
        folder = tempfile.TemporaryDirectory()
        for i, text in enumerate(inputs.texts):
            Path(folder.name, f"{i}.txt").write_text(text, encoding="utf-8")
        return lambda: read(Path(folder.name))

    return prepare


def dictionary(read):
    """A plain data dictionary, with a column for every hundred rows of the input, and at least fifty."""

    def prepare(inputs):
        folder = tempfile.TemporaryDirectory()
        names = [f"item_{i}" for i in range(max(inputs.rows // 100, 50))]
        sheet = pd.DataFrame({"name": names, "description": [f"Answer to {name}" for name in names]})
        path = Path(folder.name, "dictionary.csv")
        sheet.assign(codes="1=never; 2=sometimes; 3=often", missing="9").to_csv(path, index=False)
        return lambda folder=folder: read(path)

    return prepare


def export(write, read, rows_a_reading=1):
    """An OMOP or FHIR export. `read` gets its folder, the index times and its file of readings."""

    def prepare(inputs):
        folder = tempfile.TemporaryDirectory()
        ids, path = write(Path(folder.name), max(inputs.rows // rows_a_reading, 400))
        return lambda: read(folder.name, pd.Series(START, ids), path)

    return prepare
