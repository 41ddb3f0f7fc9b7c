"""Names and values that a sentence lists apart from each other."""

import re
from collections.abc import Iterator

from skmedtx.text._notes._context import (
    CLOSING_BRACKETS,
    OPENING_BRACKETS,
    after_brackets,
    has_role,
    has_text,
)
from skmedtx.text._notes._numbers._distant_units import UNITS_GIVEN
from skmedtx.text._notes._numbers._written_units import read_unit
from skmedtx.text._notes._terms import Claim, Quantity, Sentence, Term

Listed = list[tuple[int, Quantity]]  # each quantity of a list, with its position

_COLON_PAIR = re.compile(r"(\d+(?:\.\d+)?):(\d+(?:\.\d+)?)")
_SLASHED = re.compile(r"\d+(?:\.\d+)?(?:/\d+(?:\.\d+)?){2,}")
_JOINERS = (",", "and", "/", "|")

# Distances, in terms.
_LONGEST_ITEM = 15
_LONGEST_ASIDE = 8
_SLASHED_NAMES = 6
_RESPECTIVELY = 4


def listed_claims(sentence: Sentence, quantities: list[int]) -> Iterator[Claim]:
    """The claims of "AST and ALT were 30 and 41 U/L" or "AST/ALT 30/41"."""
    listed_until = 0
    for position in quantities:
        if position < listed_until:
            continue
        values, end = _listed_values(sentence, position)
        if len(values) > 1 and not _is_reading_and_remark(sentence, values):
            yield from _lined_up(sentence, values, end)
            listed_until = end


def _is_reading_and_remark(sentence: Sentence, values: Listed) -> bool:
    """Whether two quantities are like those of "afebrile, pulse 80, 2 PVCs" or "Resp: sats 95, 2L"."""
    terms = sentence.terms
    (first, _), (second, quantity), *rest = values
    if rest or terms[second - 1].text != "," or "measure" not in terms[first - 1].roles:
        return False
    following = terms[second + 1]
    has_own_noun = following.text[:1].isalpha() and following.text not in ("and", "respectively")
    return has_own_noun or quantity.unit in UNITS_GIVEN


def _lined_up(sentence: Sentence, values: Listed, end: int) -> Iterator[Claim]:
    start = values[0][0]
    if has_role(sentence.before(start, _RESPECTIVELY), "two_names"):
        return  # "H&H of 9 and 27" is one name with two values
    around = sentence.before(start, 2) + sentence.after(end - 1, _RESPECTIVELY)
    names = _listed_names(sentence, start, len(values), has_text(around, ("respectively",)))
    if names and _is_remark(sentence, names[0], around):
        return
    objection = None if len(names) == len(values) else "in a list that does not line up"
    last_units = values[-1][1].units
    for name, (at, quantity) in zip(names, values, strict=False):
        if name is not None:
            yield Claim(name, at, quantity._replace(units=quantity.units or last_units), objection)


def _is_remark(sentence: Sentence, name: int | None, around: list[Term]) -> bool:
    """Whether a list's first name is only a finding, as in "afebrile, pulse 80, 120/60"."""
    is_finding = name is not None and "boolean" in sentence.terms[name].roles
    return is_finding and not has_text(around, ("were", "are", "respectively"))


def _listed_values(sentence: Sentence, position: int) -> tuple[Listed, int]:
    """The quantities listed from a position on, and the position after them."""
    terms = sentence.terms
    values = []
    end = position
    while quantity := terms[position].quantity:
        values.append((position, quantity))
        end = position + 1
        if terms[end].text in OPENING_BRACKETS:
            end = after_brackets(sentence, end)
        position = end
        while terms[position].text in _JOINERS and position < end + 2:  # ", and" is two
            position += 1
    at, first = values[0]
    if len(values) == 1 and (first.flaw or first.second is not None):
        values = [(at, part) for part in _parts(sentence, at, first)]
    return values, end


def _parts(sentence: Sentence, at: int, quantity: Quantity) -> list[Quantity]:
    """The numbers of one expression that is itself a list: "30/41", "140/4.1/102" or "30:41 U/L"."""
    written = sentence.written(at)
    if pair := _COLON_PAIR.fullmatch(written):
        unit = read_unit(sentence.text, sentence.ends[at])
        if "/" in unit.spelling:  # with no unit it is a ratio or a time of day
            return [Quantity((float(half),), unit.units, unit.spelling) for half in pair.groups()]
    if not _follows_slashed_names(sentence, at):
        return [quantity]
    if _SLASHED.fullmatch(written) and "." in written:  # with no decimals it may be a date
        return [Quantity((float(part),)) for part in written.split("/")]
    if quantity.second is None:
        return [quantity]
    return [quantity._replace(second=None), quantity._replace(values=(quantity.second,), second=None)]


def _follows_slashed_names(sentence: Sentence, at: int) -> bool:
    """Whether names that are joined as in "BUN/Cr" come before a quantity, and the last is not a pair's."""
    before = sentence.before(at, _SLASHED_NAMES)
    names = [term for term in before if "measure" in term.roles]
    if not names or "two_names" in names[-1].roles:
        return False
    is_pressure = "systolic_bp" in names[-1].concepts
    is_pair_of_tests = len(names) > 1 and not any("boolean" in name.roles for name in names)
    return not is_pressure and (has_text(before, ("/",)) or (is_pair_of_tests and has_text(before, ("and",))))


def _listed_names(sentence: Sentence, start: int, count: int, respectively: bool) -> list[int | None]:
    """The name in each item of the list before a position, or None for an item that has none."""
    items = _items_before(sentence, start, count, respectively)
    names = [item[0] if item else None for item in items]
    if not respectively and None in names:
        names = names[: names.index(None)]
    return names[:count][::-1] if len(names) > 1 else []


def _items_before(sentence: Sentence, start: int, count: int, respectively: bool) -> list[list[int]]:
    """The positions of the names in each item of the list before a position, the nearest first."""
    terms = sentence.terms
    items: list[list[int]] = [[]]
    for at in _outside_brackets(sentence, start, _LONGEST_ITEM * count):
        term = terms[at]
        if term.quantity or term.text == ";":
            return items if items[-1] else items[:-1]
        if _parts_items(sentence, at, start):
            if terms[at + 1].text not in ("and", "respectively") and at < start - 1:
                items.append([])
        elif "measure" in term.roles:
            _add_name(sentence, at, items)
        elif not (respectively or items[-1] or _may_precede_values(sentence, at, start, len(items))):
            break
    return items


def _outside_brackets(sentence: Sentence, start: int, reach: int) -> Iterator[int]:
    depth = 0
    for at in range(start - 1, max(start - reach, sentence.first) - 1, -1):
        text = sentence.terms[at].text
        if text in CLOSING_BRACKETS:
            depth += 1
        elif text in OPENING_BRACKETS:
            depth -= 1
        elif depth <= 0:
            yield at


def _parts_items(sentence: Sentence, at: int, start: int) -> bool:
    """Whether a mark parts two names. A colon does so only before values such as "30:41", at `start`."""
    terms = sentence.terms
    if terms[at].text == ":":
        is_ratio = any(mark in sentence.written(start) for mark in ":/")
        return is_ratio and "measure" in terms[at - 1].roles & terms[at + 1].roles
    return "separator" in terms[at].roles or terms[at].text == "|"


def _add_name(sentence: Sentence, at: int, items: list[list[int]]) -> None:
    terms = sentence.terms
    adjoins_another = at + 1 in items[-1] and not terms[at].concepts & terms[at + 1].concepts
    if adjoins_another:  # a header, with only spaces between its names
        items.append([])
    items[-1].append(at)


def _may_precede_values(sentence: Sentence, at: int, start: int, n_items: int) -> bool:
    """Whether a word only links, or says when or where: "AST and ALT at the clinic were 30 and 41"."""
    if "link" in sentence.terms[at].roles:
        return True
    is_predicate = sentence.terms[start - 1].text in ("were", "are", "as")
    return n_items == 1 and is_predicate and at >= start - _LONGEST_ASIDE
