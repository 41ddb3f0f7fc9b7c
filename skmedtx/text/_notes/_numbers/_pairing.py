"""Proposing which name each quantity of a sentence belongs to."""

from skmedtx.text._notes._context import has_text
from skmedtx.text._notes._numbers._lists import listed_claims
from skmedtx.text._notes._numbers._search_ahead import SETTING, SearchAhead, is_aside, objection_of
from skmedtx.text._notes._numbers._written_units import read_unit
from skmedtx.text._notes._terms import Claim, Sentence


def claims(sentence: Sentence, quantities: list[int]) -> list[Claim]:
    """Pair each name of a number, wanted or not, with its values among the quantities at these positions."""
    terms = sentence.terms
    names = [at for at in range(sentence.first, len(terms)) if "measure" in terms[at].roles]
    found: list[Claim] = []
    if len(names) > 1 or (names and has_text(terms, ("respectively",))):
        found += listed_claims(sentence, quantities)
    listed = {claim.name for claim in found}
    taken = {claim.at for claim in found}
    for name in names:
        if name in listed:
            continue
        own = SearchAhead(sentence, name, quantities[-1] + 1, taken).run()
        behind = _value_behind(sentence, name, taken)
        # A value before the name yields to one after it, unless a comma or a bracket sets that apart.
        if behind and (not own or has_text(terms[name : own[0].at], (",", "("))):
            own = [behind]
        for claim in own:
            found.append(claim)
            taken.add(claim.at)
    return found


def _value_behind(sentence: Sentence, name: int, taken: set[int]) -> Claim | None:
    """The value of "170 cm in height" or "45% neutrophils"."""
    at = name - 1
    if sentence.terms[at].text in ("in", "of", "for"):
        at -= 1
    if sentence.terms[at].text in ("serum", "plasma", "blood", "total"):
        at -= 1
    quantity = sentence.terms[at].quantity
    if quantity is None or at in taken:
        return None
    previous, following = sentence.terms[at - 1], sentence.terms[name + 1]
    if previous.text in ("-", "/", "+") or (is_aside(sentence, at, name) and previous.text not in SETTING):
        return None
    objection = objection_of(previous.roles | following.roles)
    if objection is None and following.text.isalpha() and not following.roles:
        return None  # the name is only part of a longer one
    if not quantity.units and following.text in ("/", "per"):  # "9,000 leukocytes/mm3"
        quantity = quantity._replace(units=read_unit(sentence.text, sentence.ends[name]).units)
    return Claim(name, at, quantity, objection, loose=True)


def stands_before_its_name(sentence: Sentence, claim: Claim) -> bool:
    """Whether a number with no unit is set off with its name, as in "notable for 128 sodium, ..."."""
    terms = sentence.terms
    if claim.at != claim.name - 1 or not sentence.roles.isdisjoint(["dose", "giving"]):
        return False
    previous, following = terms[claim.at - 1], terms[claim.name + 1]
    opens = (
        previous.text in ("", ":", "a", "with")
        or previous.text.endswith("for")
        or "separator" in previous.roles
    )
    closes = not following.text or not following.roles.isdisjoint(["separator", "preposition"])
    return opens and closes and len(terms[claim.name].text) > 1
