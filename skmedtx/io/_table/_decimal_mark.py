"""Settling whether a file's numbers have a decimal point or a decimal comma."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skmedtx.clinical._parsing._digits import MARKS, is_well_formed
from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._table._cells import Cell, Shown, is_code, is_missing_number, number_in
from skmedtx.io._table._plain import PlainNumbers

SAMPLE_CELLS = 50  # a column's first distinct cells, which say whether it holds quantities
# Of a column's distinct cells. With fewer quantities it is text, in which "1,2" must stay as it is.
_MIN_SHARE_OF_QUANTITIES = 1 / 3
_THOUSANDS_SEPARATOR = {".": ",", ",": "."}  # under each decimal mark


class Quantities(NamedTuple):
    """The numbers that are written as text in a column, with or without a unit."""

    numbers: Mapping[int, str]  # as written, by position among the column's distinct cells
    possible_marks: tuple[str, ...]  # the decimal marks under which every one of them can be read
    written_marks: tuple[str, ...]  # which of the point and the comma occur in them

    @property
    def proven_mark(self) -> str | None:
        """The decimal mark that they prove, as 2.5 and 1,234.5 do, and 1.234 does not."""
        if len(self.possible_marks) == 1:
            return self.possible_marks[0]
        return None

    @property
    def has_two_readings(self) -> bool:
        """Whether they are all like 1.234, which is near 1 under one mark and over 1,000 under the other."""
        return bool(self.written_marks) and self.possible_marks == MARKS


_NO_QUANTITIES = Quantities({}, (), ())


def find_quantities(cells: Sequence[Cell], plain: PlainNumbers) -> Quantities:
    """The quantities among a column's distinct, tidy cells, and what they and its plain numbers allow."""
    by_position = {}
    for position, cell in enumerate(cells):
        number = number_in(cell) if isinstance(cell, str) else None
        if number is not None:
            by_position[position] = number
    numbers = list(by_position.values())
    if any(map(is_code, numbers)):
        return _NO_QUANTITIES
    characters = "".join(numbers)
    written_marks = tuple(mark for mark in MARKS if mark in characters or mark == plain.mark)
    marks = [mark for mark in MARKS if mark == plain.mark or not plain.is_proven]
    possible_marks = tuple(mark for mark in marks if _all_well_formed(numbers, mark))
    return Quantities(by_position, possible_marks, written_marks)


def _all_well_formed(numbers: list[str], mark: str) -> bool:
    return all(is_well_formed(number, mark) for number in numbers)


def holds_quantities(cells: Sequence[Cell]) -> bool:
    """Whether a good share of the cells are quantities, and none is a code."""
    present = [cell for cell in cells if not is_missing_number(cell)]
    texts = [cell for cell in present if isinstance(cell, str)]
    written = list(filter(None, map(number_in, texts)))
    n_stored = sum(
        isinstance(cell, int | float | Shown) for cell in present
    )  # as a spreadsheet stores numbers
    has_enough = len(written) + n_stored >= _MIN_SHARE_OF_QUANTITIES * len(present)
    return has_enough and not any(map(is_code, written))


def choose_decimal_mark(columns: Mapping[str, Quantities], usual: str | None) -> str:
    """The mark that most columns prove. Raises if that leaves a column in doubt.

    `usual` is the one that the file's format implies. A column in the rarer mark will stay text: among
    decimal points, "1,2" may be a list of codes.
    """
    proofs = [column.proven_mark for column in columns.values()]
    votes = Counter(filter(None, proofs))
    mark = usual or "."
    if votes:
        mark = max(MARKS, key=votes.__getitem__)

    doubtful = [
        label
        for label, column in columns.items()
        if column.has_two_readings and not _is_settled(column, mark, set(votes), usual)
    ]
    if doubtful:
        raise AmbiguousDataError(
            f"numbers in {doubtful} are written like 1.234 or 1,234, where the mark could be a decimal or "
            'a thousands separator. Pass decimal="." or decimal=",".',
            {"decimal": mark},
        )
    return mark


def _is_settled(column: Quantities, mark: str, proven_marks: set[str], usual: str | None) -> bool:
    """Whether a column with two readings can safely be read under `mark`."""
    if len(proven_marks) > 1:
        return False
    is_proven = mark in proven_marks
    is_usual = mark == usual
    if _THOUSANDS_SEPARATOR[mark] in column.written_marks:
        # Few clinical values are in the thousands, so reading 1,020 as one takes both kinds of evidence.
        return is_proven and is_usual
    return is_proven or is_usual
