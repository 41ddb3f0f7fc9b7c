"""The records that pass between the stages of reading a note."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from skmedtx.clinical._field import Field

# How a phrase speaks of a field. The head of prose.toml explains these.
Relation = Literal[
    "name",
    "kind",
    "if_near",
    "sited",
    "denial",
    "former",
    "family",
    "pair",
    "beside",
    "molar",
    "if_unit",
    "value",
]

# The reasons for passing over a mention that more than one stage has to recognise.
A_DATE = "a date"
A_RANGE = "a range"
A_BOUND = "only a bound"
A_CHANGE = "a change"
A_DOSE = "a dose"
A_TARGET = "a target"
A_REFERENCE = "a reference range"
ANOTHER_PERSON = "another person's"

# In a laid-out note, this stands for a line break that may as well have parted two items of a list.
DOUBTFUL_BREAK = "\t"

TIME_UNITS = frozenset(["year", "month", "week", "day", "h", "min"])
YEARS = range(1900, 2100)

_PROPOSED_RANK = 10  # worse than any rank that the vocabulary's mentions have


class Link(NamedTuple):
    """One thing that a phrase can mean for a wanted field."""

    field: Field
    relation: Relation = "name"
    value: str | None = None  # the category, for the relation "value"
    score: float | None = None  # set when a model proposed it, and not the vocabulary


class Quantity(NamedTuple):
    """A number as written, with its unit."""

    values: tuple[float, ...]  # a second one if "1.250" can be read two ways
    units: tuple[str, ...] = ()  # none if not stated; two for a bare multiplier, as in "250K"
    spelling: str = ""  # of the unit, in lower case and without spaces
    second: float | None = None  # the 80 of "120/80"
    flaw: str | None = None  # why it is not one reading: `A_RANGE` or `A_DATE`
    upper: float | None = None  # the 130 of the range "120-130"

    @property
    def unit(self) -> str:
        """The likeliest unit, or "" if none is stated."""
        return self.units[0] if self.units else ""

    @property
    def is_duration(self) -> bool:
        return bool(self.units) and self.units[0] in TIME_UNITS


@dataclass(slots=True)
class Term:
    """A word, a mark, a known phrase or a quantity. All but quantities are shared between notes."""

    text: str  # its tokens' plain forms, with a space between each two; a quantity has only its first
    roles: frozenset[str] = frozenset()  # of cues.toml, or "name", "measure", "finding" and "boolean"
    concepts: frozenset[str] = frozenset()  # all that it names, wanted or not
    links: tuple[Link, ...] = ()
    quantity: Quantity | None = None


NOTHING = Term("")


class Time(NamedTuple):
    """A place in a sentence from which its values are of another time."""

    position: int
    rank: float  # of those values
    is_date: bool = False


@dataclass(slots=True)
class Sentence:
    """A sentence's terms and where each lies in the note.

    The last term is `NOTHING`, so it is safe to look one term past either end.
    """

    text: str  # the whole note, as laid out
    fields: set[str]  # those to read it for
    terms: list[Term]
    starts: list[int]
    ends: list[int]
    context: str = ""  # what its surroundings make of it: "family_history", "specimen", ...
    sections: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()  # of all its terms, which lets most searches be skipped
    sequel: Sequence[Term] = ()  # the first words of the next sentence
    is_of_past: bool = False  # it lies under a heading such as "Previous results"
    times: Sequence[Time] = ()  # worked out when a value first needs them
    first: int = 0  # the terms before this one are the line that introduces its list

    def touches(self, at: int) -> bool:
        """Whether no space parts a term from the one before."""
        return 0 < at < len(self.starts) and self.ends[at - 1] == self.starts[at]

    def term(self, at: int) -> Term:
        """The term at any position, which is `NOTHING` outside the sentence."""
        return self.terms[at] if 0 <= at < len(self.terms) else NOTHING

    def before(self, at: int, count: int) -> list[Term]:
        """Up to `count` terms before a position, in the order of the text."""
        return self.terms[max(at - count, 0) : at]

    def after(self, at: int, count: int) -> list[Term]:
        """Up to `count` terms after a position."""
        return self.terms[at + 1 : at + 1 + count]

    def written(self, at: int) -> str:
        """A term as the note has it."""
        return self.text[self.starts[at] : self.ends[at]]


@dataclass(slots=True)
class Claim:
    """A proposal that the quantity at one term is the value of the name at another."""

    name: int
    at: int
    quantity: Quantity
    objection: str | None = None
    loose: bool = False  # the wording alone does not tie the two, so the quantity has to confirm it

    @property
    def first(self) -> int:
        return self.name if self.name < self.at else self.at

    @property
    def last(self) -> int:
        return self.at if self.name < self.at else self.name


class Mention(NamedTuple):
    """One place where a note speaks of a field."""

    field: str
    value: float | str | None
    start: int
    end: int
    assertion: str = "present"
    objection: str | None = None  # why it can't be the patient's value
    rank: float = 0  # of the mentions with no objection, only those of the lowest rank compete
    note: str = ""  # how it was read, where that is not plain
    unit: str = ""  # that a number was written in, if that is known
    unitless: tuple[float, ...] = ()  # the number as written, while its unit is in doubt
    candidates: tuple[float, ...] = ()  # what it may be, if it is the patient's reading but not one value

    def proposed(self, score: float | None) -> "Mention":
        """The mention, ranked under all of the vocabulary's if a model proposed it with this score."""
        if score is None:
            return self
        rank = self.rank + _PROPOSED_RANK + 1 / (1 + score)
        return self._replace(rank=rank, note=f"proposed by a model, score {score:.2f}")
