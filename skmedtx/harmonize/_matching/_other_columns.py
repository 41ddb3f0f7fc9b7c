"""What the rest of a table says of each candidate: related columns, identities, and the patients' age."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._other_words import is_laboratory_test
from skmedtx.clinical._labels._patterns import section_codes
from skmedtx.clinical._labels._words import label_words, stems
from skmedtx.clinical._plausibility import is_plausible
from skmedtx.harmonize._columns._decoding import decode
from skmedtx.harmonize._columns._plan import Plan, plain_codes
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._checking import real_numbers
from skmedtx.harmonize._matching._evidence import Evidence, Pieces, is_ambiguous_acronym

Options = dict[str, list[Evidence]]  # by label
_Claim = tuple[SourceColumn, Evidence]

_MOST_RELATED = 3  # columns that are counted
_MOST_LABORATORY = 7
_FEWEST_NUTRIENTS = 2

# Products of powers that are the same in every row, whatever the units: BMI x height² / weight.
_IDENTITIES: tuple[Mapping[str, int], ...] = (
    {"bmi": 1, "height": 2, "weight": -1},
    {"waist_hip_ratio": 1, "hip": 1, "waist": -1},
    {"waist_height_ratio": 1, "height": 1, "waist": -1},
    {"cholesterol_hdl_ratio": 1, "hdl": 1, "total_cholesterol": -1},
    {"albumin_globulin_ratio": 1, "globulin": 1, "albumin": -1},
    {"fev1_fvc_ratio": 1, "fvc": 1, "fev1": -1},
    {"mch": 1, "rbc": 1, "haemoglobin": -1},
    {"mchc": 1, "haematocrit": 1, "haemoglobin": -1},
    {"mcv": 1, "rbc": 1, "haematocrit": -1},
)
_FEWEST_ROWS = 10  # complete ones, to judge an identity by
_SAMPLE_SIZE = 2000
# The product's spread, as a share of that of its most varied part. Rounding leaves a little.
_AGREES = 0.3
_DISAGREES = 0.7

_YOUNGEST_ADULT = 15  # years, at the 10th centile
_OLDEST_MOTHER = 55  # years, at the 25th centile
_HEAVIEST_NEWBORN = 6  # kg, at the median
_HEAVIEST_IN_GRAMS = 12  # kg, at the median
_YOUNG_END, _LOWER_QUARTILE = 0.1, 0.25
_OF_A_PREGNANCY = ("pregnant", "gestational_age", "fetal_heart_rate", "apgar_1", "apgar_5", "delivery_mode")


def among_other_columns(
    columns: Mapping[str, SourceColumn], options: Options
) -> tuple[Options, dict[str, tuple[Evidence, str]]]:
    """The candidates with the table's evidence added, and by label any that it vetoes, with the cause."""
    anchors = {label: own[0] for label, own in options.items() if _is_anchor(own)}
    claims, table = _claims_by_concept(columns, anchors), _Table(anchors, options)
    weighed: Options = {label: [] for label in options}
    is_about_diet = _is_about_diet(columns, anchors)
    vetoed = {}
    for label, own in options.items():
        for evidence in own:
            agreement = _identity_agreement((columns[label], evidence), claims)
            cause = _veto((columns[label], evidence), claims, agreement)
            if is_about_diet and _could_be_eaten((columns[label], evidence)):
                cause = "the table lists nutrients, and it may be an intake"
            if cause:
                vetoed[label] = (evidence, cause)
            else:
                pieces = table.pieces(label, evidence) | {"identity": float(agreement is True)}
                if columns[label].is_item:  # several items of one measurement are usual
                    pieces.pop("named_elsewhere", None)
                weighed[label].append(evidence.with_pieces(pieces))
    return weighed, vetoed


class _Table:
    """What a table's plainest matches, its `anchors`, show of the kind of table that it is."""

    def __init__(self, anchors: Mapping[str, Evidence], options: Options) -> None:
        self._anchors = anchors
        self._n_in_panel = Counter(panel for each in anchors.values() for panel in _panels(each.field))
        self._n_laboratory = sum(is_laboratory_test(evidence.field) for evidence in anchors.values())
        self._named = {evidence.field for evidence in anchors.values() if evidence.is_named}
        self._n_of_concept = Counter(evidence.field.concept for evidence in anchors.values())
        # If a section repeats what the table has anyway, it is about someone else, or another time.
        codes = section_codes([label for label, own in options.items() if own])
        repeating = {code for label, code in codes.items() if self._repeats(options[label][0])}
        self._of_another = {label for label, code in codes.items() if code in repeating}
        # A lone letter is as often a person: the donor, the mother.
        self._with_code = {label for label, code in codes.items() if len(code) > 1} - self._of_another

    def _repeats(self, evidence: Evidence) -> bool:
        return not evidence.is_named and evidence.field in self._named

    def pieces(self, label: str, evidence: Evidence) -> Pieces:
        """The evidence of the other columns. A name needs little."""
        own = self._anchors.get(label)
        own_panels = _panels(own.field) if own else ()
        n_related = max(self._n_in_panel[panel] - (panel in own_panels) for panel in _panels(evidence.field))
        related = math.log2(1 + min(n_related, _MOST_RELATED))
        if evidence.is_named:
            is_numbered = (evidence.field.variant or "").isdecimal()
            return {
                "lone_repeat": is_numbered and self._n_of_concept[evidence.field.concept] <= 1,
                "related_to_acronym": related * is_ambiguous_acronym(evidence.candidate),
            }
        # Beside other diagnoses, an "optic neuropathy" is no likelier to be the plain one.
        is_narrowed = "word_before" in evidence.candidate.unknown
        pieces = {"related": 0 if is_narrowed else related}
        if evidence.field in self._named or label in self._of_another:
            pieces = {"named_elsewhere": 1}
        if label in self._with_code and len(evidence.candidate.unknown) == 1:
            pieces["section_code"] = 1
        if is_laboratory_test(evidence.field):
            n_others = self._n_laboratory - bool(own and is_laboratory_test(own.field))
            pieces["laboratory_table"] = math.log2(1 + min(n_others, _MOST_LABORATORY))
            pieces["laboratory_test"] = 1
        return pieces


def _is_anchor(options: Sequence[Evidence]) -> bool:
    """Whether a column's match is plain enough for others to be judged by."""
    return bool(options) and options[0].speaks_for_others


@lru_cache(maxsize=4096)
def _panels(field: Field) -> tuple[str, ...]:
    """The field's group, and the panels that it is in. A field of the user's own is related to no other."""
    panels = (name for name, concepts in label_words().panels.items() if field.concept in concepts)
    return (field.group or field.name, *panels)


def _is_about_diet(labels: Iterable[str], anchors: Mapping[str, Evidence]) -> bool:
    """Whether a table lists nutrients, and no test that only blood is given."""
    lists = label_words()
    nutrients = lists.nutrient.intersection(word for label in labels for word in stems(label))
    tests = {evidence.field.concept for evidence in anchors.values() if is_laboratory_test(evidence.field)}
    return len(nutrients) >= _FEWEST_NUTRIENTS and tests <= lists.in_food


def _could_be_eaten(claim: _Claim) -> bool:
    """Whether nothing says that a column, such as "iron", was measured in blood."""
    column, evidence = claim
    if evidence.field.concept not in label_words().in_food or evidence.candidate.is_stated:
        return False
    words = stems(column.label) + stems(column.description or "")
    has_unit = evidence.candidate.unit or column.profile.unit
    return not (has_unit or column.specimen) and label_words().specimens["blood"].isdisjoint(words)


def _claims_by_concept(
    columns: Mapping[str, SourceColumn], anchors: Mapping[str, Evidence]
) -> dict[str, _Claim]:
    """The column that most plainly is each number."""
    claims = {}
    for label in sorted(anchors, key=lambda label: (anchors[label].candidate.score, label)):
        field = anchors[label].field
        if field.concept and field.type == "number" and not field.variant and _has_patients(columns[label]):
            claims[field.concept] = (columns[label], anchors[label])
    return claims


def _has_patients(column: SourceColumn) -> bool:
    """Whether its rows can be compared with those of the table's other columns."""
    return column.has_rows and not column.is_item


def _veto(claim: _Claim, claims: Mapping[str, _Claim], agreement: bool | None) -> str | None:
    _, evidence = claim
    if evidence.candidate.is_stated:
        return None
    # A name outweighs an identity, since a table may have its parts from different visits.
    if agreement is False and not evidence.is_named:
        return "its rows disagree with the other columns"
    concept = evidence.field.concept
    if concept in _OF_A_PREGNANCY and not evidence.is_named:
        if _age_in_years(claims, _LOWER_QUARTILE) > _OLDEST_MOTHER:
            return "the patients are too old for that"
    if concept == "weight":
        return _veto_weight(claim, are_adults=_age_in_years(claims, _YOUNG_END) >= _YOUNGEST_ADULT)
    return None


def _age_in_years(claims: Mapping[str, _Claim], level: float) -> float:
    """A quantile of the patients' ages, or NaN unless they can be in years."""
    if "age" not in claims:
        return math.nan
    column, evidence = claims["age"]
    numbers = real_numbers(column.profile, evidence.field)
    is_in_years = evidence.field.unit == "year" and (column.profile.unit or evidence.candidate.unit) in (
        None,
        "year",
    )
    if not numbers.size or not is_in_years or not evidence.field.range:
        return math.nan
    return numbers.quantile(level) if numbers.values[-1] <= evidence.field.range[1] else math.nan


def _veto_weight(claim: _Claim, are_adults: bool) -> str | None:
    """A baby's weight in its mother's row, and a survey's sampling weight, both pass for grams."""
    column, evidence = claim
    numbers = real_numbers(column.profile, evidence.field)
    if not numbers.size or evidence.field.unit != "kg":
        return None
    unit = column.profile.unit or evidence.candidate.unit
    in_each_unit = numbers.in_each_unit(evidence.field, unit)
    readings = [each for each in in_each_unit if is_plausible(each, evidence.field)]
    if not readings:
        return None
    if are_adults and all(each.median < _HEAVIEST_NEWBORN for each in readings):
        return "the values are newborns', and the patients are adults"
    if not unit and all(each.unit == "g" and each.median > _HEAVIEST_IN_GRAMS for each in readings):
        return "only infants are weighed in grams, and the values are too high for those"
    return None


def _identity_agreement(claim: _Claim, claims: Mapping[str, _Claim]) -> bool | None:
    """Whether the rows bear out an identity that the candidate is part of. None if nothing tells."""
    column, evidence = claim
    concept = evidence.field.concept
    if evidence.is_named or evidence.field.variant or concept is None:
        return None
    for powers in _IDENTITIES:
        others = [name for name in powers if name != concept]
        if concept in powers and all(name in claims and claims[name][0] is not column for name in others):
            parts = {**claims, concept: claim}
            return _is_constant([power * _logarithms(parts[name]) for name, power in powers.items()])
    return None


def _logarithms(claim: _Claim) -> np.ndarray:
    column, evidence = claim
    field, profile = evidence.field, column.profile
    sample = column.values.take(slice(None, None, len(column.values.data) // _SAMPLE_SIZE + 1))
    plan = Plan(field.name, decimal=profile.decimal, missing=plain_codes(profile.missing_codes(field)))
    values = decode(sample, plan, field).values
    return np.log(np.where(values > 0, values, np.nan))


def _is_constant(terms: Sequence[np.ndarray]) -> bool | None:
    """Whether the terms have the same sum in nearly every row."""
    if len({len(term) for term in terms}) > 1:
        return None
    total = np.sum(terms, axis=0)
    complete = ~np.isnan(total)
    if complete.sum() < _FEWEST_ROWS:
        return None
    spread, widest = _spread(total[complete]), max(_spread(term[complete]) for term in terms)
    if spread < _AGREES * widest:
        return True
    return False if spread > _DISAGREES * widest else None


def _spread(values: np.ndarray) -> float:
    lower, upper = np.quantile(values, [_LOWER_QUARTILE, 1 - _LOWER_QUARTILE])
    return float(upper - lower)
