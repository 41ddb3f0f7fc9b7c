"""Telling which of the columns that the vocabulary lacks are the same across sources."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skmedtx.clinical._field import FieldType
from skmedtx.clinical._labels._candidates import gist
from skmedtx.clinical._labels._names import SURE, likeness, squash
from skmedtx.clinical._parsing._typos import typo_score
from skmedtx.clinical._resolve import resolve
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._columns._codings import code_text
from skmedtx.harmonize._columns._kinds import type_of_cells
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._quantiles import LEVELS, matching_factors, overlap

# Up to this many small whole numbers, each in several rows, are taken for codes.
_MOST_CODES = 7
_ROWS_A_CODE = 3

_KEPT_DIGITS = 3  # of a quantile, which may be one patient's value

_SAME_LABEL_SCORE = SURE + 0.05  # of a typo in a whole label
_SAME_WORD_SCORE = 0.75

_SIGN = re.compile(r"[<>≤≥]|(?<=[^\W_])[+-](?![^\W_]|\s*[^\W_])")  # as in "CD4+" and "delay >5"
_HAS_AN_ORDER = re.compile(r"/|(?<![a-z])(?:ratio|to|per|over|minus|vs)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Sketch:
    """A summary of a column, to compare others with."""

    words: tuple[str, ...]  # of its description, or else its label
    label_words: tuple[str, ...]
    type: FieldType | None = None  # None for a column that has no rows
    unit: str | None = None
    categories: tuple[str, ...] = ()
    quantiles: tuple[float, ...] = ()
    codes: tuple[float, ...] = ()  # its values, if they are a few small whole numbers

    @property
    def is_kept_apart(self) -> bool:
        """Whether it is of a doubtful column that was kept as it is, which no other may be pooled with."""
        return not self.words

    def to_keep(self, categories: Collection[str]) -> "Sketch":
        """As a fitted matcher keeps it: with no cell but its field's `categories`, and no exact number."""
        quantiles = tuple(float(f"{value:.{_KEPT_DIGITS}g}") for value in self.quantiles)
        return replace(self, categories=tuple(categories) if self.categories else (), quantiles=quantiles)


def sketch_column(column: SourceColumn) -> Sketch:
    profile, about = column.profile, gist(column.description or column.label)
    sketch = Sketch(about.words, gist(column.label).words)
    if not column.has_rows:
        return replace(sketch, unit=about.unit)
    if column.clock and profile.numbers.size:
        quantiles = tuple(profile.numbers.quantiles(LEVELS).tolist())
        return replace(sketch, type="number", unit=profile.unit, quantiles=quantiles)
    if profile.has_dates():
        return replace(sketch, type="date")
    kind = type_of_cells(column.label, profile)
    if kind == "boolean":
        return replace(sketch, type=kind)
    numbers = profile.numbers.without(profile.missing_codes())
    if profile.holds_titres and profile.second_numbers is not None:
        numbers = profile.second_numbers
    if kind == "category" or not len(numbers.values):
        categories = tuple(sorted(map(code_text, profile.codes().counts)))
        return replace(sketch, type="category", categories=categories)

    unit, codes = profile.unit or about.unit, ()
    if not unit and numbers.is_codes(_MOST_CODES) and numbers.size >= _ROWS_A_CODE * len(numbers.values):
        codes = tuple(numbers.values.tolist())
    kind = "boolean" if codes == (0, 1) else "number"
    quantiles = tuple(numbers.quantiles(LEVELS).tolist())
    return replace(sketch, type=kind, unit=unit, quantiles=quantiles, codes=codes)


class SketchIndex:
    """The sketch of each field that the vocabulary lacks, and a way to find a column's field among them."""

    def __init__(self, sketches: Mapping[str, Sketch]) -> None:
        self.sketches: dict[str, Sketch] = {}
        self._by_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_outline: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, sketch in sketches.items():
            self.add(name, sketch)

    def add(self, name: str, sketch: Sketch) -> None:
        self.sketches[name] = sketch
        self._by_words[_in_any_order(sketch.words)].append(name)
        for outline in {_outline(sketch.words), _outline(sketch.label_words)}:
            self._by_outline[outline].append(name)

    def find(
        self, label: str, sketch: Sketch, taken: Sequence[Collection[str]], any_words: bool = False
    ) -> str | None:
        """The first field with a like label and like values. With no values, the only one with the label.

        `taken` are the fields that each of the column's sources has filled. With `any_words`, categories
        need not overlap, as the wards of one export's hospitals don't.
        """
        names = self._with_words(sketch.words) or self._with_words(sketch.label_words)
        names = [name for name in names if not self._is_the_opposite(name, label, sketch)]
        names.sort(key=lambda name: name != label)
        if sketch.type is None:
            return names[0] if len(names) == 1 else None
        for name in names:
            if any(name in filled for filled in taken):
                continue
            other = self.sketches[name]
            are_any_words = any_words and other.type == sketch.type == "category"
            if are_any_words or could_be_the_same(other, sketch):
                return name
        return None

    def _is_the_opposite(self, name: str, label: str, sketch: Sketch) -> bool:
        """Whether like words mean another thing, as "CD4+" and "CD4-" do, or a ratio and its inverse."""
        if set(_SIGN.findall(name)) != set(_SIGN.findall(label)):
            return True
        words = self.sketches[name].words
        is_reordered = words != sketch.words and sorted(words) == sorted(sketch.words)
        if not is_reordered or not _HAS_AN_ORDER.search(f"{name} {label}"):
            return False
        return _terms(words) != _terms(sketch.words)

    def _with_words(self, words: Sequence[str]) -> list[str]:
        exact = self._by_words.get(_in_any_order(words))
        if exact:
            return exact
        near = self._by_outline.get(_outline(words), [])
        return [name for name in near if _same_words(words, self.sketches[name].words)]


def _in_any_order(words: Sequence[str]) -> tuple[str, ...]:
    """What two wordings of a label share. Its numbers keep their order, as "Q1_2" is not "Q2_1" or "Q12"."""
    return (squash(sorted(word for word in words if not word.isdigit())), *filter(str.isdigit, words))


def _terms(words: Sequence[str]) -> list[str]:
    return [word for word in words if not _HAS_AN_ORDER.fullmatch(word)]


def _outline(words: Sequence[str]) -> tuple[str, ...]:
    """What two spellings of a label must share: the first two letters, and every number."""
    return (squash(words)[:2], *(word for word in words if word.isdigit()))


def _same_words(first: Sequence[str], second: Sequence[str]) -> bool:
    # Word by word if they can be, as one letter may be all that tells "protein c" from "protein s".
    if len(first) == len(second):
        return all(map(_same_word, first, second))
    first_text, second_text = squash(first), squash(second)
    return first_text == second_text or typo_score(first_text, second_text) > _SAME_LABEL_SCORE


def _same_word(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    return likeness(shorter, longer) > _SAME_WORD_SCORE


def could_be_the_same(first: Sketch, second: Sketch) -> bool:
    """Whether two columns could hold the same thing, perhaps in other units or codes."""
    types = (first.type, second.type)
    if "date" in types:
        return first.type == second.type
    if "category" in types:
        n_shared = len(set(first.categories) & set(second.categories))
        n_fewest = min(len(set(first.categories)), len(set(second.categories)))
        return 2 * n_shared >= n_fewest > 0
    if "boolean" in types:
        return could_be_a_flag(first) and could_be_a_flag(second)
    first_quantiles, second_quantiles = np.array(first.quantiles), np.array(second.quantiles)
    if first.unit and second.unit:
        convert = conversion(second.unit, resolve("first", {"concept": None, "unit": first.unit}))
        return convert is not None and overlap(first_quantiles, convert(second_quantiles))
    if first.codes and second.codes:
        return True
    return overlap(first_quantiles, second_quantiles) or bool(
        matching_factors(second_quantiles, first_quantiles)
    )


def could_be_a_flag(sketch: Sketch) -> bool:
    return sketch.type == "boolean" or 0 < len(sketch.codes) <= 2
