"""The mentions of numbers in a sentence: each proposed value, checked."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from skmedtx.clinical._field import Field
from skmedtx.text._notes._language._abbreviations import fits_context
from skmedtx.text._notes._numbers._nameless import nameless_links
from skmedtx.text._notes._numbers._objections import objection_to
from skmedtx.text._notes._numbers._occasions import EARLIER, occasion_rank
from skmedtx.text._notes._numbers._pairing import claims, stands_before_its_name
from skmedtx.text._notes._numbers._parts import pair_objection, units_of, values_of
from skmedtx.text._notes._numbers._search_ahead import objection_of
from skmedtx.text._notes._numbers._values import IMPOSSIBLE, WRONG_UNIT, Reading, convert, is_stated
from skmedtx.text._notes._numbers._vitals import PRESSURES, unnamed_vitals
from skmedtx.text._notes._terms import A_BOUND, A_RANGE, ANOTHER_PERSON, Claim, Link, Mention, Sentence

_COUNTED = ("cigarettes", "steps", "drinks")  # names that are their own unit
_QUALIFIER = 3  # terms before a nameless quantity that may make it a dose, a target or a change
_FURTHEST_EXTREME = 10  # times a field's ceiling, up to which a value may be real and not a typo


def number_mentions(sentence: Sentence, nameless: Sequence[Field]) -> list[Mention]:
    """Each value that the sentence gives a wanted number. `nameless` are the fields that need no name."""
    terms = sentence.terms
    quantities = [at for at in range(sentence.first, len(terms)) if terms[at].quantity]
    if not quantities:
        return []
    held: set[int] = set()  # the quantities that are explained so far
    mentions = list(_named(sentence, quantities, held))
    if nameless and len(quantities) > max(len(held), 1) and _has_pair(sentence, quantities):
        mentions += _in_run_of_vitals(sentence, nameless, held)
    if nameless:
        for at in quantities:
            if at not in held:
                mentions += _known_by_unit(sentence, at, nameless)
    mentions.sort(key=attrgetter("end"))
    return mentions


def _has_pair(sentence: Sentence, positions: list[int]) -> bool:
    quantities = (sentence.terms[at].quantity for at in positions)
    return any(quantity and quantity.second is not None for quantity in quantities)


def _named(sentence: Sentence, quantities: list[int], held: set[int]) -> Iterator[Mention]:
    for claim in claims(sentence, quantities):
        name = sentence.terms[claim.name]
        if claim.loose and not _confirms_itself(sentence, claim):
            continue
        # A finding only lends its name: in "hypotension, 130 bpm" the value is not a pressure.
        if "boolean" not in name.roles or claim.quantity.second is not None:
            held.add(claim.at)
        for link in name.links:
            if link.field.name not in sentence.fields or not _is_readable(sentence, claim, link):
                continue
            mention = _mention(sentence, claim, link)
            if mention is None:
                continue
            if mention.objection != WRONG_UNIT:
                held.add(claim.at)
            yield mention


def _is_readable(sentence: Sentence, claim: Claim, link: Link) -> bool:
    field = link.field
    if field.type != "number" or field.concept == "age":
        return False
    return link.relation != "beside" and fits_context(sentence, claim.name, field)


def _confirms_itself(sentence: Sentence, claim: Claim) -> bool:
    """Whether a quantity that is only loosely tied to a name is plainly that name's."""
    name = sentence.terms[claim.name]
    if claim.quantity.units or (claim.at == claim.name - 1 and name.text.startswith(_COUNTED)):
        return True
    is_apposed = claim.at == claim.name + 2 and sentence.terms[claim.at - 1].text == ","  # "afebrile, 97.9"
    if claim.quantity.second is not None:
        return (is_apposed or "boolean" not in name.roles) and PRESSURES[0] in name.concepts
    if not (is_apposed or stands_before_its_name(sentence, claim)):
        return False
    return any(_is_ordinary(claim, link.field) for link in name.links if link.field.type == "number")


def _is_ordinary(claim: Claim, field: Field) -> bool:
    value = convert(claim.quantity.values, (), field).value
    return value is not None and field.cohorts is not None and field.cohorts[0] <= value <= field.cohorts[1]


def _in_run_of_vitals(sentence: Sentence, fields: Sequence[Field], held: set[int]) -> Iterator[Mention]:
    for at, concept in unnamed_vitals(sentence):
        quantity = sentence.terms[at].quantity
        if at in held or quantity is None:
            continue
        held.add(at)
        is_pressure = concept in PRESSURES
        concepts = PRESSURES if is_pressure else (concept,)
        links = [
            Link(field, "pair" if is_pressure else "name") for field in fields if field.concept in concepts
        ]
        for link in links:
            mention = _mention(sentence, Claim(at, at, quantity), link)
            if mention:
                yield mention._replace(note="known by its place in a run of vital signs")


def _known_by_unit(sentence: Sentence, at: int, fields: Sequence[Field]) -> Iterator[Mention]:
    quantity = sentence.terms[at].quantity
    if not quantity or not quantity.units or quantity.is_duration:
        return
    for link in nameless_links(sentence, at, quantity, fields):
        roles = frozenset(role for term in sentence.before(at, _QUALIFIER) for role in term.roles)
        mention = _mention(sentence, Claim(at, at, quantity, objection_of(roles)), link)
        if mention and mention.objection != WRONG_UNIT:
            yield mention._replace(note="known by its unit")


def _mention(sentence: Sentence, claim: Claim, link: Link) -> Mention | None:
    """What a claim says of one field, or None if it does not speak of that field after all."""
    field = link.field
    values = values_of(sentence, claim, link)
    units = units_of(sentence, claim, field)
    if not values or not _has_needed_unit(claim, link, units):
        return None
    reading = convert(values, units, field)
    is_only_lent = link.relation == "if_unit" or "boolean" in sentence.terms[claim.name].roles
    if reading.objection == WRONG_UNIT and is_only_lent:
        return None

    start, end = sentence.starts[claim.first], sentence.ends[claim.last]
    mention = Mention(field.name, reading.value, start, end, note=reading.note, unit=reading.unit)
    veto = _veto(sentence, claim, link, reading)
    if veto:
        assertion = "relative" if veto == ANOTHER_PERSON else "present"
        return mention._replace(assertion=assertion, objection=veto)

    return _as_patients(mention, sentence, claim, field, reading, values, units).proposed(link.score)


def _as_patients(
    mention: Mention,
    sentence: Sentence,
    claim: Claim,
    field: Field,
    reading: Reading,
    values: tuple[float, ...],
    units: tuple[str, ...],
) -> Mention:
    """The mention of a reading that is the patient's, though perhaps not one that gives a value."""
    inexact = claim.quantity.flaw or claim.objection
    if inexact or reading.objection:
        candidates = _candidates(claim, units, field, reading)
        mention = mention._replace(objection=inexact or reading.objection, candidates=candidates)
    if not inexact and not is_stated(units, field):
        mention = mention._replace(unitless=values)
    rank = occasion_rank(sentence, claim, field)
    if rank == EARLIER:
        return mention._replace(rank=rank, note="an earlier value, and the only one")
    return mention._replace(rank=rank) if rank else mention


def _has_needed_unit(claim: Claim, link: Link, units: tuple[str, ...]) -> bool:
    if link.relation == "molar":
        return bool(units) and "mol/" in units[0]
    if link.relation == "if_unit":
        is_score = link.field.unit == "1"
        return claim.quantity.second is not None if is_score else bool(units)
    return True


def _veto(sentence: Sentence, claim: Claim, link: Link, reading: Reading) -> str | None:
    """Why the quantity is not a reading of the patient's at all, if it is not."""
    for objection in (claim.quantity.flaw, claim.objection):
        if objection not in (None, A_RANGE, A_BOUND):
            return objection
    if objection := pair_objection(claim.quantity, link):
        return objection
    if reading.objection == WRONG_UNIT:
        return WRONG_UNIT
    return objection_to(sentence, claim, link.field)


def _candidates(claim: Claim, units: tuple[str, ...], field: Field, reading: Reading) -> tuple[float, ...]:
    """What a reading that gives no value may have been: each unit's value, or a range's ends."""
    if reading.value is None:
        return reading.candidates
    if reading.objection == IMPOSSIBLE:
        ceiling = field.range[1] if field.range else 0
        is_extreme = ceiling < reading.value <= _FURTHEST_EXTREME * ceiling
        return (reading.value,) if is_extreme and field.group not in ("vitals", "body") else ()
    if claim.quantity.upper is not None:
        upper = convert((claim.quantity.upper,), units, field)
        if upper.objection or upper.value is None:
            return ()
        return reading.value, upper.value
    if claim.quantity.flaw or claim.objection:
        return (reading.value,)
    return reading.candidates
