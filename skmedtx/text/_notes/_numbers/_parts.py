"""Which part of a claimed quantity is one field's: its half of a pair, its sign and its unit."""

from skmedtx.clinical._field import Field
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._numbers._vitals import PRESSURES
from skmedtx.text._notes._terms import Claim, Link, Quantity, Sentence

_LOWEST_BARE_SYSTOLIC = 30  # a smaller pair with no unit is a date or a score
_USUAL_SCALES = (5, 10, 30, 100)  # what a score with no known range may be out of
_HIGHEST_DEGREES = 300  # above it, a last zero is a misprinted degree sign: "370C"
_TEN = 10
_USUALLY_PER_DECILITRE = 0.25  # the share of that unit from which a bare "mg" stands for "mg/dL"


def values_of(sentence: Sentence, claim: Claim, link: Link) -> tuple[float, ...]:
    """The ways to read the field's part of the quantity; none if it has no part in it."""
    quantity = claim.quantity
    if quantity.second is not None and _takes_half(link) and prose(link.field)["half"]:
        return (quantity.second,)
    if (
        quantity.second is None
        and link.relation == "pair"
        and not _is_lone_pressure(sentence, claim, link.field)
    ):
        return ()
    value = quantity.values[0]
    if quantity.spelling in ("c", "f") and value > _HIGHEST_DEGREES and not value % _TEN:
        return (value / _TEN,)
    if _is_negative(sentence, claim.at, link.field):
        return tuple(-value for value in quantity.values)
    return quantity.values


def _takes_half(link: Link) -> bool:
    return link.relation == "pair" or link.field.concept in PRESSURES


def _is_lone_pressure(sentence: Sentence, claim: Claim, field: Field) -> bool:
    """Whether one number after "blood pressure" is this field: the systolic, unless the text says not."""
    terms = sentence.terms
    beside = terms[claim.name - 1].text, terms[claim.at + 1].text
    is_only_lent = "boolean" in terms[claim.name].roles and not claim.quantity.units
    if is_only_lent or "mean" in beside:
        return False
    return field.concept == ("diastolic_bp" if "diastolic" in beside else "systolic_bp")


def _is_negative(sentence: Sentence, at: int, field: Field) -> bool:
    dash = at - 1
    if sentence.terms[dash].text != "-" or (field.range is not None and field.range[0] >= 0):
        return False
    before_dash = sentence.terms[dash - 1].text
    if before_dash in ("of", "was", "is", "="):  # so the dash is no separator, however it is spaced
        return True
    is_hyphen = sentence.touches(dash) and before_dash.isalnum()
    return sentence.touches(at) and not is_hyphen


def pair_objection(quantity: Quantity, link: Link) -> str | None:
    """Two numbers are a known pair, or a score out of its highest, or else not one reading."""
    if quantity.second is None:
        return None
    field, first = link.field, quantity.values[0]
    if field.concept in PRESSURES:
        is_plausible = quantity.second < first and (bool(quantity.units) or first >= _LOWEST_BARE_SYSTOLIC)
        return None if is_plausible else "not a blood pressure"
    if link.relation == "pair":
        return None if first < quantity.second else "not a haemoglobin and a haematocrit"
    if field.range:
        is_score = quantity.second == field.range[1]
    else:
        is_score = not field.unit and quantity.second in _USUAL_SCALES
    return None if is_score else "one of two numbers"


def units_of(sentence: Sentence, claim: Claim, field: Field) -> tuple[str, ...]:
    """The quantity's units, completed where "sodium was 138 mEq" leaves out the litre."""
    quantity = claim.quantity
    if not quantity.units:
        return (prose(field)["assumed"],) if "assumed" in prose(field) else ()
    if quantity.spelling == "mm3":  # a count that has lost its slash
        return (*quantity.units, "1/uL")
    is_no_dose = field.group == "blood_count" or sentence.terms[claim.at - 1].text in ("was", "is", "of")
    if quantity.unit == "umol" or (is_no_dose and quantity.unit in ("mEq", "mmol")):
        return (*quantity.units, f"{quantity.unit}/L")
    if is_no_dose and field.units.get(f"{quantity.unit}/dL", 0) > _USUALLY_PER_DECILITRE:
        return (*quantity.units, f"{quantity.unit}/dL")
    return quantity.units
