"""Finding the unit of every column that states none."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import (
    UnitCandidate,
    is_plausible,
    to_field_unit,
    unit_candidates,
    usual_units,
)
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._quantiles import LEVELS, MEDIAN
from skmedtx.harmonize._units._comparison import ENOUGH_VALUES, Summary, compare
from skmedtx.harmonize._units._odds import weigh_units
from skmedtx.harmonize._units._plan import SourceFacts
from skmedtx.harmonize._units._pool import Pool
from skmedtx.harmonize._units._question import Odds, Question
from skmedtx.harmonize._units._records import (
    AGREES,
    AS_IT_IS,
    GIVEN,
    ColumnNumbers,
    Finding,
    Findings,
    SourceNumbers,
)
from skmedtx.harmonize._units._rival_scales import check_rival_scale
from skmedtx.harmonize._units._similarity import estimate_factor, evenly

_RELATION_ROWS = 200  # on which relations between columns are checked; enough for a steady median
_UNCONTESTED_ODDS = 1000.0  # under these, similar patients are asked too
_MIN_VALUES_TO_REFUSE = 10  # fewer may be extreme patients, whose median no whole cohort would have
_MIN_CLUSTER = 5  # values in a column's second unit, if all are possible in the first
_MIN_LISTED_PROBABILITY = 0.005  # of a candidate that the report names


@dataclass(frozen=True)
class Settings:
    """What the converter's parameters ask of a search."""

    snap: bool
    n_samples: int
    n_neighbors: int
    keeps_doubts: bool  # a doubt costs nothing, so a factor that only another format suggests is one


class UnitSearch:
    """Finds the units of some sources: all those of `fit`, or one that is added later.

    The stages go from the surest to the least sure, and each column that is settled becomes evidence for
    the rest. `earlier` has each field's quantiles in the sources that were fitted before. `peers` has the
    sources of each one's format: only they are evidence for it, so that adding another changes nothing.
    """

    def __init__(
        self,
        fields: Mapping[str, Field],
        sources: Mapping[str, SourceNumbers],
        earlier: Mapping[str, list[float]],
        settings: Settings,
        peers: Mapping[str, Collection[str]],
    ) -> None:
        self._peers = peers
        self._concepts = {column for column, field in fields.items() if field.concept}
        self._fields = {column: field for column, field in fields.items() if field.type == "number"}
        self._sources = sources
        self._earlier = earlier
        self._settings = settings
        self._pool = Pool(sources)
        self._findings: dict[str, dict[str, Finding]] = {source: {} for source in sources}
        self._set_aside: list[tuple[str, str]] = []  # the source and column of each raw estimate to come

    def run(self, facts: Mapping[str, SourceFacts]) -> Findings:
        """A finding for each source's column that has values with no stated unit."""
        self._settle_by_facts(facts)
        if not self._settings.snap:
            self._set_aside_for_raw_estimates()
        self._settle_by_odds()
        self._settle_by_comparison()
        self._settle_by_raw_estimates()
        return self._findings

    def quantiles(self) -> dict[str, list[float]]:
        """Each field's converted values in summary: the `earlier` of a later search."""
        return self._pool.quantiles(self._fields)

    def _record(self, source: str, column: str, finding: Finding) -> None:
        if finding.reason != GIVEN and self._settings.snap:
            finding = check_rival_scale(finding, self._sources[source].columns[column])
        self._findings[source][column] = finding
        if finding.unit is not None:
            self._pool.add(source, column, finding.unit)

    def _is_open(self, source: str, column: str) -> bool:
        """Whether the column needs a unit, and no stage has dealt with it."""
        numbers = self._sources[source].columns.get(column)
        if numbers is None or not numbers.needs_unit:
            return False
        return column not in self._findings[source] and (source, column) not in self._set_aside

    def _open_sources(self, column: str) -> list[str]:
        return [source for source in self._pool.holders[column] if self._is_open(source, column)]

    def _n_rows(self, source: str) -> int:
        return self._sources[source].n_rows

    # Stage 1: what holds whatever the values are.

    def _settle_by_facts(self, facts: Mapping[str, SourceFacts]) -> None:
        for column, field in self._fields.items():
            for source in self._open_sources(column):
                finding = facts[source].finding(column, field)
                if finding is not None:
                    self._record(source, column, finding)

    # Stage 2: fields with typical values, by the odds of each unit.

    def _settle_by_odds(self) -> None:
        questions = {source: self._questions(source) for source in self._sources}
        # The clear cases of all sources go first, so that the contested ones can be compared with them.
        for source, own in questions.items():
            for column, odds in weigh_units(own).items():
                if self._is_open(source, column) and odds.winner(_UNCONTESTED_ODDS):
                    self._record(source, column, _conclude(odds))
        contested = {source: self._weigh_contested(source, own) for source, own in questions.items()}
        for source, findings in contested.items():
            for column, finding in findings.items():
                self._record(source, column, finding)

    def _questions(self, source: str) -> dict[str, Question]:
        """A question for each of the source's columns. One that no unit suits is a doubt at once."""
        questions = {}
        for column, numbers in self._sources[source].columns.items():
            if not _has_typical_values(numbers.field):
                continue
            if self._is_unstated(source, column):
                question = _question_of_unstated(numbers)
            else:
                question = self._question_of_known(source, column)
            if self._is_open(source, column) and not (question and _suits_some_unit(question)):
                self._record(
                    source, column, Finding.doubt(usual.unit for usual in usual_units(numbers.field))
                )
            elif question is not None:
                questions[column] = question
        return questions

    def _is_unstated(self, source: str, column: str) -> bool:
        """Whether the column has values whose unit neither they nor the user stated."""
        finding = self._findings[source].get(column)
        return self._is_open(source, column) or (finding is not None and finding.reason != GIVEN)

    def _question_of_known(self, source: str, column: str) -> Question | None:
        """A column whose unit is stated or given, as evidence for the source's other columns."""
        numbers, finding = self._sources[source].columns[column], self._findings[source].get(column)
        known_unit = finding.unit if finding else numbers.commonest_stated
        unit = known_unit if isinstance(known_unit, str) else str(numbers.field.unit)
        convert = conversion(unit, numbers.field)
        assert convert is not None
        values = convert.inverse()(self._pool.values(source, column))
        distinct = Distribution.of(values).values
        candidates = unit_candidates(distinct, numbers.field, unit)
        if not candidates:
            return None
        return Question(numbers.field, tuple(candidates), len(distinct), _relation_rows(values))

    def _weigh_contested(self, source: str, questions: Mapping[str, Question]) -> dict[str, Finding]:
        """The findings for a source's open questions, with similar patients as further evidence."""
        estimates = {}
        informed = dict(questions)
        for column, question in questions.items():
            if self._is_open(source, column):
                estimate = estimates[column] = self._estimate(source, column, robust=True)
                if estimate is not None:
                    median = self._sources[source].columns[column].median
                    informed[column] = replace(question, similar_median=estimate * median)
        if not estimates:
            return {}
        odds = weigh_units(informed)
        return {column: replace(_conclude(odds[column]), estimate=estimates[column]) for column in estimates}

    def _estimate(self, source: str, column: str, robust: bool) -> float | None:
        """The factor by similar patients in the other sources, or else by the earlier sources' median."""
        peers = {other for other in self._sources if other != source}
        if robust:
            peers.intersection_update(self._peers[source])
        if peers:
            others = self._columns_to_compare(source, column, robust)
            reference = self._pool.reference(column, others, peers)
            if len(reference.values):
                own = self._pool.unconverted(source, column, others)
                n_samples, n_neighbors = self._settings.n_samples, self._settings.n_neighbors
                return estimate_factor(own, reference, n_samples, n_neighbors, robust)
        median = self._sources[source].columns[column].median
        if column in self._earlier and median != 0:
            return self._earlier[column][MEDIAN] / median
        return None

    def _columns_to_compare(self, source: str, column: str, robust: bool) -> list[str]:
        """Those by which patients are similar. By default, one of unknown meaning must not move another."""
        others = [other for other in self._pool.columns_of(source) if other != column]
        return [other for other in others if other in self._concepts or not robust]

    # Stage 3: other fields, by comparison with the sources that are settled, or else with the largest.

    def _settle_by_comparison(self) -> None:
        for column, field in self._fields.items():
            waiting = sorted(self._open_sources(column), key=self._n_rows, reverse=True)
            if not waiting:
                continue
            reference = self._settled_summary(column)
            for source in waiting:
                values = self._sources[source].columns[column].unstated
                own = Summary(values.quantiles(LEVELS), values.size)
                finding = compare(field, own, reference)
                is_alone = len(self._peers[source]) == 1
                if finding.reason == AGREES and finding.unit and self._settings.keeps_doubts and is_alone:
                    finding = Finding.doubt([finding.unit, field.unit or AS_IT_IS])
                self._record(source, column, finding)
                if reference is None and finding.unit is not None:
                    reference = Summary(to_field_unit(own.quantiles, finding.unit, field), own.n_values)

    def _settled_summary(self, column: str) -> Summary | None:
        values = self._pool.reference_values(column)
        if len(values):
            return Summary(Distribution.of(values).quantiles(LEVELS), len(values))
        if column in self._earlier:
            return Summary(np.array(self._earlier[column]), ENOUGH_VALUES)
        return None

    # With snap=False, the paper's raw estimate takes the place of stages 2 and 3.

    def _set_aside_for_raw_estimates(self) -> None:
        """The estimate needs a reference. If no source is settled, the largest goes through the stages."""
        for column in self._fields:
            waiting = self._open_sources(column)
            if waiting and self._settled_summary(column) is None:
                waiting.remove(max(waiting, key=self._n_rows))
            self._set_aside += [(source, column) for source in waiting]

    def _settle_by_raw_estimates(self) -> None:
        for source, column in self._set_aside:
            factor = self._estimate(source, column, robust=False)
            if factor:
                finding = Finding(factor, "the raw estimate from similar patients", estimate=factor)
            else:
                finding = Finding.doubt(usual.unit for usual in usual_units(self._fields[column]))
            self._record(source, column, finding)


def _has_typical_values(field: Field) -> bool:
    return bool(field.typical and field.unit)


def _relation_rows(sample: np.ndarray) -> np.ndarray:
    return sample[evenly(len(sample), _RELATION_ROWS)]


def _question_of_unstated(numbers: ColumnNumbers) -> Question | None:
    """The question of a column's unit, or None if its values are impossible in every one."""
    candidates = unit_candidates(numbers.unstated.quantiles(), numbers.field)
    if any(len(each.units) == 1 and each.possible_share == 1 for each in candidates):
        candidates = [each for each in candidates if len(each.units) == 1 or _has_two_clusters(each, numbers)]
    # Values in two clear clusters are not in either unit alone.
    mixed = {unit for candidate in candidates if len(candidate.units) > 1 for unit in candidate.units}
    kept = tuple(candidate for candidate in candidates if candidate.unit not in mixed)
    if not kept:
        return None
    return Question(numbers.field, kept, numbers.unstated.size, _relation_rows(numbers.sample))


def _has_two_clusters(mixture: UnitCandidate, numbers: ColumnNumbers) -> bool:
    """Whether each of two units has too many values for them to be a few extreme patients."""
    values, counts = numbers.unstated
    converted = to_field_unit(values, mixture.unit, numbers.field)
    sizes = [counts[converted == to_field_unit(values, unit, numbers.field)].sum() for unit in mixture.units]
    return min(sizes) >= _MIN_CLUSTER


def _suits_some_unit(question: Question) -> bool:
    if question.n_values < _MIN_VALUES_TO_REFUSE:
        return True
    return any(is_plausible(candidate, question.field) for candidate in question.candidates)


def _conclude(odds: Odds) -> Finding:
    """Take the likeliest unit if it is far ahead of the next. Otherwise the column is a doubt."""
    ranked = odds.ranked
    listed = tuple(candidate.unit for candidate, chance in ranked if chance > _MIN_LISTED_PROBABILITY)
    _, probability = ranked[0]
    winner = odds.winner()
    if winner is None:
        return replace(Finding.doubt(listed), probability=probability)
    reason = "no other unit is possible" if len(ranked) == 1 else "; ".join(odds.evidence)
    return Finding(winner.unit, reason, listed, probability)
