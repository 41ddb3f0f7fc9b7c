"""Units that are written apart from their number: in its label, after its range, or once for two."""

from skmedtx.text._notes._context import after_brackets
from skmedtx.text._notes._numbers._written_units import read_unit
from skmedtx.text._notes._terms import A_RANGE, Quantity, Sentence

UNITS_GIVEN = ("U", "mEq", "mL", "L")  # of what a patient is given
_LONGEST_RANGE = 7  # terms of a reference range in brackets


def unit_in_label(sentence: Sentence, name: int) -> tuple[tuple[str, ...], int]:
    """The unit of "Weight (kg): 70", and the position after it. With none, the position after the name."""
    terms = sentence.terms
    position = name + 1
    if terms[position].text not in ("(", "[", ",", "in") or not terms[position + 1].text:
        return (), position
    opening = terms[position + 1]
    unit = read_unit(sentence.text, sentence.starts[position + 1])
    is_number = opening.quantity and not unit.spelling.startswith("10")
    if not unit.units or is_number or "name" in opening.roles:
        return (), position
    while terms[position].text and sentence.starts[position] < unit.end:
        position += 1
    if terms[position].text in (")", "]", ":", "=") or terms[position].quantity:
        return unit.units, position
    return (), name + 1


def with_distant_unit(sentence: Sentence, at: int, quantity: Quantity, in_label: tuple[str, ...]) -> Quantity:
    """A quantity that has no unit of its own, with any that is written for it elsewhere."""
    following = sentence.terms[at + 1].text
    other = sentence.term(at + 2).quantity
    if other and following in ("to", "and", "→", "- >"):
        is_treatment = following != "to" and other.unit in UNITS_GIVEN  # "Hct 24 -> 2 units"
        if other.units and not (other.is_duration or is_treatment):
            return quantity._replace(units=other.units)
    elif following in ("(", "[", "|"):
        set_apart = quantity._replace(units=_unit_set_apart(sentence, at + 1))
        if set_apart.units and not set_apart.is_duration:
            return set_apart
    return quantity._replace(units=in_label) if in_label else quantity


def _unit_set_apart(sentence: Sentence, opening: int) -> tuple[str, ...]:
    """The unit of "70 (kg)", of a table's "70 | kg |", or in or after a range: "1.2 (0.6-1.1) mg/dL"."""
    inside = read_unit(sentence.text, sentence.ends[opening])
    closes = sentence.text[inside.end : inside.end + 2].strip(" ")[:1] in (")", "]", "|", "\n", "")
    if inside.units and len(inside.spelling) > 1 and closes:  # a single letter is a flag
        return inside.units
    closed = after_brackets(sentence, opening)
    if closed > opening + 1:
        after = read_unit(sentence.text, sentence.ends[closed - 1])
        if "/" in after.spelling:
            return after.units
    for term in sentence.terms[opening:closed][:_LONGEST_RANGE]:
        if term.quantity and term.quantity.flaw == A_RANGE:
            return term.quantity.units
    return ()


def has_flag_for_unit(sentence: Sentence, at: int, name: int) -> bool:
    """Whether a result ends in the flag of "Sodium 128 L" or "Glucose 164 H", and not in litres or hours."""
    quantity, following = sentence.terms[at].quantity, sentence.terms[at + 1]
    if quantity is None or quantity.spelling not in ("h", "l") or not sentence.written(at)[-1].isupper():
        return False
    if following.text not in ("", ",", ";") and "measure" not in following.roles:
        return False
    return any((link.field.unit or "").endswith(("/L", "/dL")) for link in sentence.terms[name].links)
