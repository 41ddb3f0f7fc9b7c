"""What one source's column holds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._answers import means_undetected, tidy, yes_or_no
from skmedtx.clinical._parsing._dates import is_date
from skmedtx.clinical._parsing._missing import (
    MISSING_CODES,
    REFUSAL_CODES,
    is_missing_marker,
    missing_categories,
)
from skmedtx.clinical._parsing._numbers import EITHER_MARK, NumberCell, read_age_and_sex, read_number
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._columns._raw import Cell, CodedColumn, Column

MOSTLY_NUMBERS = 0.8  # the share of cells from which a column that nothing else explains is one of numbers
MOST_GRADES = 12  # among this few distinct cells, one such as "2+" or "3/4" may be a category of its own

_MOST_CELLS = 5000  # distinct cells that are read to describe a column, the commonest first
_NEARLY_ALL = 0.95  # of the words, that must be yes or no
_MOST_NUMBERS_AMONG_ANSWERS = 3  # 0, 1 and a missing-value code
_MOST_FLAG_CODES = 8  # two answers, and the ways to give none
_PLUS_GRADES = frozenset(["+", "++", "+++", "1+", "2+", "3+"])  # beside which "-" is a result
_FLAGS = ({0, 1}, {1, 2})


class Codes(NamedTuple):
    """A column read as categories."""

    counts: Counter[Cell]  # how many rows hold each code
    missing: list[float]  # the codes for a missing value, which `counts` leaves out


@dataclass(frozen=True)
class Profile:
    """A summary of a column's cells, for the stages to judge it by."""

    numbers: Distribution  # those in `unit`; of a pair such as 120/80, the first
    n_numbers: int  # cells that hold a number, in any unit
    second_numbers: Distribution | None = None  # the second of each pair, if most cells are pairs
    unit: str | None = None  # that most cells state
    decimal: str | None = None  # the decimal mark, if it matters; EITHER_MARK if no cell tells
    has_unsure_dots: bool = False  # its only marks are like that of 1.234, which could separate thousands
    words: Counter[str] = field(default_factory=Counter)  # the other cells, tidied, but no missing value
    grades: Counter[str] = field(default_factory=Counter)  # numbers with more to them: "2+", "<40", "3/4"
    bare_numbers: Distribution | None = None  # the numbers that are no `grades`, if there are any of those
    sexes: frozenset[str] = frozenset()  # the initials of those in cells such as "55M", if most are such
    languages: frozenset[str] = frozenset()  # those of its table's labels, if it holds single letters
    shared_codes: tuple[float, ...] = ()  # missing-value codes that the rest of its table gave away
    expected_codes: tuple[float, ...] = ()  # those of its table's that later rows could hold only as codes

    @property
    def size(self) -> int:
        """The number of cells that hold a value."""
        return self.n_numbers + self.words.total()

    @property
    def number_share(self) -> float:
        """The share of cells that give a number, as "negative" does among many measurements."""
        n_undetected = 0
        if self.words and len(self.numbers.values) > MOST_GRADES:
            n_undetected = sum(count for word, count in self.words.items() if means_undetected(word))
        return (self.n_numbers + n_undetected) / max(self.size, 1)

    @property
    def n_distinct(self) -> int:
        return len(self._bare_numbers.values) + len(self.grades) + len(self.words)

    @property
    def _bare_numbers(self) -> Distribution:
        return self.numbers if self.bare_numbers is None else self.bare_numbers

    @property
    def holds_age_and_sex(self) -> bool:
        """Whether the cells are such as "55M" and "48F". With no F among them, M may be months."""
        return "f" in self.sexes

    @property
    def holds_titres(self) -> bool:
        """Whether the numbers are dilutions, such as "1:160"."""
        return self.second_numbers is not None and self.numbers.values.tolist() == [1]

    def has_dates(self) -> bool:
        """Whether most cells are dates."""
        return sum(count for word, count in self.words.items() if is_date(word)) > self.size / 2

    def is_yes_or_no(self) -> bool:
        """Whether the words are yes and no, a stray cell apart."""
        answers = [word for word in self.words if word == "-" or yes_or_no(word) is not None]
        if not answers or len(self.numbers.values) > _MOST_NUMBERS_AMONG_ANSWERS:
            return False
        n_answers = sum(self.words[word] for word in answers)
        return n_answers >= _NEARLY_ALL * (self.words.total() + self.grades.total())

    def missing_codes(self, field: Field | None = None) -> list[float]:
        """The numbers that stand for a missing measurement of a field, or of anything."""
        if field is None or field.range is None:
            return sorted({*self._own_missing_codes, *self.shared_codes})
        return sorted({*self.numbers.missing_codes(field), *self.shared_codes})

    @cached_property
    def _own_missing_codes(self) -> list[float]:
        """In what is otherwise a flag, 9 is no measurement either."""
        codes = self.numbers.missing_codes()
        if 2 < len(self.numbers.values) <= _MOST_FLAG_CODES:
            as_categories = missing_categories(*self.numbers)
            if set(self.numbers.without(as_categories).values.tolist()) in _FLAGS:
                return [code for code in as_categories if code > 0 or code in codes]
        return codes

    def codes(self) -> Codes:
        return self._codes

    @cached_property
    def _codes(self) -> Codes:
        missing = sorted(
            {*missing_categories(*self._bare_numbers), *self._codes_among_words(), *self.shared_codes}
        )
        values, counts = self._bare_numbers.without(missing)
        found: Counter[Cell] = Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))
        found.update(self.words + self.grades)
        return Codes(found, missing)

    def _codes_among_words(self) -> list[float]:
        """The numbers in a column of words, if all are usual codes for a missing value."""
        if self.words.total() <= self.n_numbers:
            return []
        numbers = self._bare_numbers.values.tolist()
        usual = (*MISSING_CODES, *REFUSAL_CODES) if self.is_yes_or_no() else MISSING_CODES
        return numbers if all(number in usual for number in numbers) else []


class _TypedNumber(NamedTuple):
    """A cell that is a number with more than plain digits: "5,4", "<0.5" or "72 kg"."""

    text: str
    number: NumberCell
    n_rows: int


def read_profile(column: Column, decimal: str | None = None) -> Profile:
    """Describe a column. Unless a `decimal` mark is given, the cells say which theirs is."""
    if column.cells is None:
        numbers = Distribution.of(column.data)
        return Profile(numbers, numbers.size)
    plain, texts = _commonest_cells(column.coded())
    ages, sexes = _ages_and_sexes(texts, n_others=sum(n_rows for _, n_rows in plain))
    if "f" in sexes:
        numbers = Distribution.of(np.array(list(ages)), np.array(list(ages.values())))
        return Profile(numbers, numbers.size, sexes=sexes)
    typed, words = _read_texts(texts, decimal or ".")
    marks = _marks_shown(plain, typed)
    if decimal is None:
        decimal = _decimal_mark(marks, has_commas=any("," in each.text for each in typed))
        if decimal == ",":
            return read_profile(column, decimal)

    unit, distributions = _numbers_in_commonest_form(plain, typed)
    grades, bare_numbers = _grades(plain, typed)
    return Profile(
        numbers=distributions[0],
        n_numbers=sum(n_rows for _, n_rows in plain) + sum(each.n_rows for each in typed),
        second_numbers=distributions[1] if len(distributions) == 2 else None,
        unit=unit,
        decimal=decimal,
        has_unsure_dots=decimal is None and marks == {EITHER_MARK},
        words=words,
        grades=grades,
        bare_numbers=bare_numbers,
        sexes=sexes,
    )


def _commonest_cells(column: CodedColumn) -> tuple[list[tuple[float, int]], Counter[str]]:
    """The plain numbers and the texts, each with its number of rows."""
    counts = column.counts()
    plain: list[tuple[float, int]] = []
    texts: Counter[str] = Counter()
    for index in np.argsort(-counts, kind="stable")[:_MOST_CELLS].tolist():
        cell, n_rows = column.cells[index], int(counts[index])
        if isinstance(cell, float):
            plain.append((cell, n_rows))
        else:
            texts[cell] += n_rows
    return plain, texts


def _ages_and_sexes(texts: Counter[str], n_others: int) -> tuple[Counter[float], frozenset[str]]:
    """If nearly all cells are such as "55M": the rows of each age, and the sexes' initials."""
    ages: Counter[float] = Counter()
    sexes = set()
    most_others = (1 - MOSTLY_NUMBERS) * (texts.total() + n_others)
    for text, n_rows in texts.items():
        both = read_age_and_sex(text)
        if both:
            ages[both[0]] += n_rows
            sexes.add("m" if both[1].startswith("m") else "f")
        elif not is_missing_marker(text):
            n_others += n_rows
        if n_others > most_others:
            return Counter(), frozenset()
    # With no M, F is degrees Fahrenheit or French gauge. And "1 male" and "2 female" are codes.
    if sexes == {"f"} or len(ages) <= len(sexes):
        return Counter(), frozenset()
    return ages, frozenset(sexes)


def _read_texts(texts: Mapping[str, int], decimal: str) -> tuple[list[_TypedNumber], Counter[str]]:
    """The texts that are numbers, and the count of each other one that is no missing value."""
    has_plus = len(texts) <= MOST_GRADES and any(text.strip() in _PLUS_GRADES for text in texts)
    has_alleles = _has_alleles(texts)
    typed = []
    words: Counter[str] = Counter()
    for text, n_rows in texts.items():
        number = read_number(text, decimal)
        is_negative_result = has_plus and text.strip() == "-"
        if number:
            typed.append(_TypedNumber(text, number, n_rows))
        elif is_negative_result or not is_missing_marker(text):
            words[text.strip() if has_alleles else tidy(text)] += n_rows
    return typed, words


def _has_alleles(texts: Collection[str]) -> bool:
    """Whether the cells are genotypes such as "AA", "Aa" and "aa", in which case is all that matters."""
    if len(texts) > MOST_GRADES:
        return False
    cells = {text.strip() for text in texts if not is_missing_marker(text)}
    letter = min(cells, default="")[:1]
    mixed = letter.upper() + letter.lower()
    return mixed in cells and len(cells) > 1 and all(cell.lower() == mixed.lower() for cell in cells)


def _marks_shown(plain: list[tuple[float, int]], typed: list[_TypedNumber]) -> set[str | None]:
    """The decimal marks that a column's cells show."""
    marks = {each.number.decimal for each in typed} - {None}
    if any(value % 1 for value, _ in plain):
        marks.add(".")
    return marks


def _decimal_mark(marks: set[str | None], has_commas: bool) -> str | None:
    """The column's decimal mark, from those that its cells show. None if no one mark needs stating."""
    if "," in marks:
        return None if "." in marks else ","
    if has_commas:
        return "." if "." in marks else EITHER_MARK
    return None


def _numbers_in_commonest_form(
    plain: list[tuple[float, int]], typed: list[_TypedNumber]
) -> tuple[str | None, list[Distribution]]:
    """The unit that most rows state, and those rows' numbers: one distribution, or two for pairs."""
    forms: dict[tuple[str | None, int], Counter[tuple[float, ...]]] = defaultdict(Counter)
    bare = forms[None, 1]
    for value, n_rows in plain:
        bare[value,] += n_rows
    for _, number, n_rows in typed:
        forms[number.unit, len(number.values)][number.values] += n_rows
    unit, width = max(forms, key=lambda form: (forms[form].total(), str(form)))
    commonest = forms[unit, width]
    values = np.array(list(commonest)).reshape(-1, width)
    counts = np.array(list(commonest.values()))
    return unit, [Distribution.of(part, counts) for part in values.T]


def _grades(
    plain: list[tuple[float, int]], typed: list[_TypedNumber]
) -> tuple[Counter[str], Distribution | None]:
    """The cells that are more than a number and, if there are any, the numbers of the others."""
    grades: Counter[str] = Counter()
    bare = list(plain)
    for text, number, n_rows in typed:
        if number.is_bare:
            bare.append((number.values[0], n_rows))
        else:
            grades[tidy(text)] += n_rows
    if not grades:
        return grades, None
    values, counts = np.array(bare).reshape(-1, 2).T
    return grades, Distribution.of(values, counts)
