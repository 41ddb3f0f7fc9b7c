"""Read the corpus's text files."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "tables"
DESCRIBED = FOLDER.with_name("described")
CELLS_IN_A_LINE = 6
MEANINGS = {"yes": True, "no": False}


@dataclass(frozen=True)
class Truth:
    """What a column really holds."""

    field: str | None  # None if it matches nothing
    concept: str | None
    variant: str | None
    also: tuple[str | None, ...]  # other acceptable fields; None among them if no match is acceptable too
    unit: str | None
    coding: dict[int | str, bool | str]  # cell to meaning, for boolean and categorical concepts
    missing_codes: tuple[int | str, ...]

    def accepts(self, field: str | None) -> bool:
        """Whether `field` is the true field or an acceptable one."""
        return field == self.field or field in self.also


@dataclass(frozen=True)
class Column:
    """One line of a table: the truth, and how to draw the values."""

    label: str
    truth: Truth
    kind: str
    centiles: tuple[float, ...]
    decimals: int
    shares: dict[int | str, float]
    missing_share: float
    description: str = ""


@dataclass(frozen=True)
class Layout:
    """A table before its rows are drawn."""

    name: str
    language: str
    part: str
    cohort: str
    rows: int
    columns: list[Column]


def read_layouts(described: bool = False) -> list[Layout]:
    """Read every table of every file."""
    layouts = []
    for path in sorted((DESCRIBED if described else FOLDER).glob("*.txt")):
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            heading, *lines = block.splitlines()
            name, language, part, cohort, rows = heading.removeprefix("# ").split(" | ")
            columns = [_read_column(line) for line in lines]
            layouts.append(Layout(name, language, part, cohort, int(rows), columns))
    return layouts


def _read_column(line: str) -> Column:
    cells = [cell.strip() for cell in line.split("|")]
    cells += [""] * (CELLS_IN_A_LINE - len(cells))
    label, fields, unit, values, missing, description = cells
    kind, _, details = values.partition(" ")
    percent, _, missing_code = missing.partition("%")

    centiles, decimals, shares, coding = (), 0, {}, {}
    if kind == "codes":
        shares, coding = _read_codes(details)
    elif details:
        low, median, high = details.split()
        centiles = (float(low), float(median), float(high))
        decimals = len(median.partition(".")[2])

    first, *others = fields.split(" or ")
    concept, _, variant = first.partition("+")
    truth = Truth(
        field=_field_name(first),
        concept=_field_name(concept),
        variant=variant or None,
        also=tuple(_field_name(other) for other in others),
        unit=unit or None,
        coding=coding,
        missing_codes=(_cell(missing_code.removeprefix(" as ")),) if missing_code else (),
    )
    return Column(label, truth, kind, centiles, decimals, shares, float(percent or 0) / 100, description)


def _read_codes(text: str) -> tuple[dict[int | str, float], dict[int | str, bool | str]]:
    shares, coding = {}, {}
    for entry in text.split("; "):
        level, _, share = entry.rpartition(":")
        code, _, meaning = level.partition("=")
        shares[_cell(code)] = float(share)
        if meaning:
            coding[_cell(code)] = MEANINGS.get(meaning, meaning)
    return shares, coding


def _field_name(text: str) -> str | None:
    return None if text == "-" else text.replace("+", "_")


def _cell(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text
