"""Noticing that rows have changed a unit: a batch since `fit`, or a table part-way through.

Other patients move a column too. So a rival unit must give back the earlier values, and something that
illness doesn't do must have happened besides.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import UsualUnit, bell, is_common, is_real_median, usual_units
from skmedtx.clinical._units import Conversion, conversion
from skmedtx.harmonize._quantiles import MEDIAN, USUAL_FACTORS, matching_factors
from skmedtx.harmonize._units._census import LEAST_FACTOR, Description
from skmedtx.harmonize._units._context import CONTRADICTED
from skmedtx.harmonize._units._records import (
    GIVEN,
    PART_WAY,
    Census,
    Finding,
    PlainUnit,
    SourceCensus,
    to_plain,
)
from skmedtx.harmonize._units._relations import relations
from skmedtx.harmonize._units._shift import OTHER_PATIENTS, SAME_PATIENTS, Shift, are_small

FEWEST_IN_A_BATCH = 10  # values; fewer may all be extreme patients
_FEWEST_TO_MATCH = 30  # values on each side, before five quantiles that agree are believed
_NEAR = 2.0  # the ratio within which a batch's median is that of the training rows
_NARROW = 3.5  # the 95th centile over the 5th, of a measurement that illness does not multiply
_BEYOND_ILLNESS = 15  # a factor by which no illness moves every quantile alike
_FEWEST_TO_BE_EXACT = 50  # values, before it is no coincidence that they agree closely
_FEWEST_WITNESSES = 2  # other measurements, before they show that the patients are as they were
_KEPT, _BROKEN = 0.5, 0.01  # the odds over and under which a relation is that

Units = Mapping[str, PlainUnit]  # by column


def check_batch(
    source: str, batch: Description, trained: SourceCensus, units: Units, fields: Mapping[str, Field]
) -> None:
    """Raise if a column of one source's batch, or of its first or last rows, has changed its unit."""
    changes: dict[str, str] = {}
    for end in batch.ends:
        changes |= _Drift(trained, end, units, fields).changes(may_be_sorted=True)
    in_doubt = {
        column: _most_typical_unit(census, fields[column])
        for column, census in trained.items()
        if column in batch.census and units.get(column, "") is None
    }
    changes |= _Drift(trained, batch.census, {**units, **in_doubt}, fields).changes()
    if changes:
        raise ValueError(
            f"These rows of source {source!r} seem to be in a new unit since fit: "
            f"{'; '.join(changes.values())}. State the unit, new or not, in the cells or in a column such "
            "as 'glucose_unit'. If they state the right one already, or can't, learn the rows under a new "
            "name with add_source."
        )


def _most_typical_unit(census: Census, field: Field) -> str | None:
    """A column whose unit is in doubt is used as it is, so it must not change either."""
    if not field.typical:
        return None
    median, z_score = census.quantiles[MEDIAN], bell(field).z_score
    nearest = min(usual_units(field), key=lambda usual: abs(z_score(usual.convert(median))), default=None)
    return nearest.unit if nearest else None


def changes_part_way(
    ends: list[SourceCensus], findings: Mapping[str, Finding], fields: Mapping[str, Field]
) -> Iterator[tuple[str, Finding]]:
    """A doubt for each column whose first and last rows are in two units, of which one was found."""
    units = {column: to_plain(finding.unit) for column, finding in findings.items()}
    for before, now in zip(ends, reversed(ends), strict=True):
        for column in _Drift(before, now, units, fields).changes(may_be_sorted=True):
            finding = findings.get(column)
            if finding and finding.unit and finding.reason != GIVEN:
                yield column, Finding(None, PART_WAY)


class _Drift:
    """A source's columns in two sets of rows. `units` are those of the earlier rows that state none."""

    def __init__(
        self, before: SourceCensus, now: SourceCensus, units: Units, fields: Mapping[str, Field]
    ) -> None:
        self._fields = fields
        self._shifts: dict[str, Shift] = {}
        self._units: dict[str, PlainUnit] = {}
        for column, census in now.items():
            if column not in before or census.sole_unit != before[column].sole_unit:
                continue  # a unit that the rows newly state is obeyed
            shift = Shift(before[column], census)
            if shift.n_values >= FEWEST_IN_A_BATCH:
                self._shifts[column] = shift
                self._units[column] = census.sole_unit or units.get(column)

    def changes(self, may_be_sorted: bool = False) -> dict[str, str]:
        """Each change of unit in words, by column. An end of a sorted table has its extreme patients."""
        changes = {}
        for column, shift in self._shifts.items():
            before, now = float(shift.before.quantiles[MEDIAN]), float(shift.now.quantiles[MEDIAN])
            if not before or not now or _size(now / before) < LEAST_FACTOR:
                continue
            if self._conversion(column):
                change = self._to_rival_unit(column, may_be_sorted)
            else:
                change = None if may_be_sorted else self._by_large_factor(column)
            if change:
                changes[column] = f"{column!r} (median {now:.3g}, from {before:.3g}) {change}"
        return changes

    def _conversion(self, column: str) -> Conversion | None:
        """From the earlier unit, for a concept that had one."""
        unit, field = self._units[column], self._fields[column]
        return conversion(unit, field) if isinstance(unit, str) and field.concept else None

    def _by_large_factor(self, column: str) -> str | None:
        """The change of a column that has no units on record."""
        shift = self._shifts[column]
        if isinstance(self._units[column], list) or shift.n_values < _FEWEST_TO_MATCH:
            return None
        large = [factor for factor in USUAL_FACTORS if _size(factor) >= _BEYOND_ILLNESS]
        factors = matching_factors(shift.now.quantiles, shift.before.quantiles, large)
        return f"is {1 / factors[0]:g} times what it was" if factors else None

    def _to_rival_unit(self, column: str, may_be_sorted: bool) -> str | None:
        shift, old = self._shifts[column], self._conversion(column)
        assert old is not None
        for rival in self._rivals(column):
            is_plain = not may_be_sorted and _is_past_illness(shift, old, rival, self._fields[column])
            if is_plain or self._has_other_signs(column, old, rival):
                return f"looks like {rival.unit}, if it was in {self._units[column]}"
        return None

    def _rivals(self, column: str) -> list[UsualUnit]:
        """The units that bring the median near to the earlier one, and clearly nearer than its own does."""
        shift, old = self._shifts[column], self._conversion(column)
        if old is None:
            return []
        expected, median = old(shift.before.quantiles[MEDIAN]), shift.now.quantiles[MEDIAN]
        if expected <= 0 or old(median) <= 0:
            return []
        farthest = min(_NEAR, _size(old(median) / expected) / LEAST_FACTOR)
        units = usual_units(self._fields[column])
        return [rival for rival in units if _size(rival.convert(median) / expected) < farthest]

    def _has_other_signs(self, column: str, old: Conversion, rival: UsualUnit) -> bool:
        """Whether more than the values' size speaks for a unit, whose factor illness could explain."""
        shift = self._shifts[column]
        if shift.n_values < _FEWEST_TO_MATCH or not shift.is_undone(old, rival.convert, OTHER_PATIENTS):
            return False
        if is_common(rival) and shift.is_rounded_otherwise():
            return True
        if self._mends_a_relation(column, rival):
            return True
        if shift.now.sole_unit or shift.n_values < _FEWEST_TO_BE_EXACT:
            return False  # the last sign is the weakest, and doesn't outweigh a stated unit
        return shift.is_undone(old, rival.convert, SAME_PATIENTS) and self._has_same_patients

    @cached_property
    def _has_same_patients(self) -> bool:
        """Whether the measurements that are in their earlier units have stayed as they were."""
        moves = []
        for column, shift in self._shifts.items():
            old = self._conversion(column)
            if old is None or not self._fields[column].typical:
                continue
            if not any(shift.is_undone(old, rival.convert, SAME_PATIENTS) for rival in self._rivals(column)):
                moves.append(shift.move())
        return len(moves) >= _FEWEST_WITNESSES and are_small(moves)

    def _mends_a_relation(self, column: str, rival: UsualUnit) -> bool:
        """Whether the medians now break what holds in every cohort, and keep it in the rival unit."""
        fields, before, now = {}, {}, {}  # by concept
        for name, shift in self._shifts.items():
            old, field = self._conversion(name), self._fields[name]
            is_taken = field.concept in fields and name != column  # by another item of the same field
            if old and field.concept and not field.variant and not is_taken:
                fields[field.concept] = field
                before[field.concept] = old(shift.before.quantiles[MEDIAN])
                now[field.concept] = old(shift.now.quantiles[MEDIAN])
        concept = str(self._fields[column].concept)
        if fields.get(concept) is not self._fields[column]:
            return False
        mended = now | {concept: rival.convert(self._shifts[column].now.quantiles[MEDIAN])}
        for relation in relations():
            if relation.odds_if_broken == CONTRADICTED and fields.keys() >= relation.units.keys():
                was, as_learnt, as_rival = (
                    relation.odds_of_medians(own, fields) for own in (before, now, mended)
                )
                if as_learnt < _BROKEN and min(was, as_rival) > _KEPT:
                    return True
        return False


def _is_past_illness(shift: Shift, old: Conversion, rival: UsualUnit, field: Field) -> bool:
    """Whether no cohort has the values, or no illness takes every patient to them by the rival's factor."""
    expected, as_learnt = old(shift.before.quantiles), old(shift.now.quantiles[MEDIAN])
    if is_real_median(expected[MEDIAN], field) and not is_real_median(as_learnt, field, slack=0):
        # A rare unit is likelier than a record-breaking cohort only if the values are far past the record.
        if is_common(rival) or not is_real_median(as_learnt, field):
            return True
    as_rival = rival.convert(shift.now.quantiles)
    if shift.n_values < _FEWEST_TO_MATCH or not is_common(rival):
        return False
    is_narrow = field.typical is not None and field.typical[2] < _NARROW * field.typical[0]
    is_too_far = is_narrow or _size(as_learnt / as_rival[MEDIAN]) >= _BEYOND_ILLNESS
    return is_too_far and bool(matching_factors(as_rival, expected, [1.0]))


def _size(ratio: float) -> float:
    """A ratio or its inverse, whichever is over 1."""
    return max(ratio, 1 / ratio) if ratio > 0 else np.inf
