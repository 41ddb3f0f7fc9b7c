"""Model-written notes with planted identifiers, on which Deidentifier's weights are fitted.

A note is one line of a text file. `{slot}` is filled with an identifier of that sort, `<slot>` with something
that only looks like one, `<Slot>` with the same capitalised, and any
other text in braces is an identifier as it stands.
"""

import random
import re
import string
import tomllib
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skmedtx.text._deid._lexicon import CUES
from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._sources import Frequency

FOLDER = Path(__file__).parent
SLOT = re.compile(r"\{([^{}]*)\}|<([A-Za-z]+)>")
PLANTED = {
    label: [entry.replace("_", " ") for entry in entries.split()]
    for label, entries in tomllib.loads((FOLDER / "planted.toml").read_text(encoding="utf-8")).items()
}
MONTHS = ("January", "February", "June", "July", "September", "October", "November", "December")

TYPO_RATE = 0.04  # of the words of four letters or more, in a shift note
MEDICAL_SLOTS = ("drug", "brand", "jargon")
MEDICAL_TYPOS = 5  # times as often as other words
LOOK_ALIKE_DATES = 0.14  # the share of dates that are written as a usual setting, score or fraction is
SWAP_RATE = 0.2  # of the same words, in any note, that give way to a word from the dictionary
WORD_NAME_SHARE = 0.12
ABBREVIATION_SHARE = 0.15  # of the swapped words
LONGEST_SHORTHAND = 4  # letters
LETTERS = "aaabbcccddeeffghhiiilllmmnnooppprrrssstttuvvx"  # about as often as abbreviations have them
LEAST_COUNT_OF_WORD = 5_000  # a common surname that is rarer than this as a word is always the name
CUE_WORDS = {
    word
    for label in CUES | {"function", "settings", "scores", "portions", "id_labels"}
    for entry in LISTS[label]
    for word in entry.split("_")
}
TITLE = re.compile(r"\b(?:dr|drs|mrs)\.? $", re.I)
PLACE_CUE = re.compile(r"\b(?:at|from|[a-z]+ed to) $", re.I)
CASINGS = ("as written", "capitals", "lower case", "careless")


class Written(NamedTuple):
    """A text, and whether each of its characters is part of an identifier."""

    text: str
    is_identifier: np.ndarray


def read_notes(path):
    return [line.replace("\\n", "\n") for line in path.read_text(encoding="utf-8").splitlines()]


class Writer:
    """Fills the slots of a note. Each public method but `write` is a slot."""

    def __init__(self, sources, seed):
        self._random = random.Random(seed)
        self._pick = self._random.choice
        self._given_names = _by_frequency(sources.given_names)
        self._surnames = _by_frequency(sources.surnames)
        self._cities = sorted(sources.cities - sources.countries)
        self._words = sorted(word for word in sources.counts if _is_plain_word(sources, word))
        self._word_weights = list(accumulate(sources.counts[word] ** 0.5 for word in self._words))
        self._towns = sorted(sources.towns - sources.cities - set(self._words))
        self._supplies = sorted(union("supplies", "equipment"))
        self._drugs = sorted(union("drugs", "brand_drugs", "generic_drugs"))
        self._eponyms = sorted(name for name in union("eponyms", "shared_eponyms") if name.isalpha())
        self._jargon = sorted(
            word for word in union("shorthand", "terms", "clippings") if len(word) > LONGEST_SHORTHAND
        )
        self._prefixes = sorted(LISTS["prefixes"])
        self._suffixes = sorted(LISTS["suffixes"])
        self._states = sorted(sources.states)
        self._state_codes = sorted(sources.state_codes)

    def write(self, note, casing, typo_rate, stray_rate):
        """The note with its slots filled, in one of `CASINGS`."""
        note = re.sub(
            r"(?<=[a-z.,] )[a-z]{4,}(?=[ .,])(?![^{]*})", partial(self._stray_name, stray_rate), note
        )
        pieces = []
        done = 0
        for slot in SLOT.finditer(note):
            pieces.append((self._varied(note[done : slot.start()], typo_rate), False))
            filling = self._filling(slot)
            if slot[2] in MEDICAL_SLOTS:
                filling = self._varied(filling, MEDICAL_TYPOS * typo_rate, swap_rate=0)
            pieces.append((filling, bool(slot[1])))
            done = slot.end()
        pieces.append((self._varied(note[done:], typo_rate), False))
        texts = [self._recased(text, casing, is_identifier) for text, is_identifier in pieces]
        marks = np.repeat([is_identifier for _, is_identifier in pieces], list(map(len, texts)))
        return Written("".join(texts), marks)

    def _filling(self, slot):
        if slot[2]:
            filling = getattr(self, slot[2].lower())()
            return filling.title() if slot[2].istitle() else filling
        return getattr(self, slot[1])() if slot[1] in vars(Writer) else slot[1]

    def _stray_name(self, rate, word):
        """Now and then a name takes a word's place, since real notes name people where no cue would."""
        if self._random.random() < rate:
            return self._pick(["{first}", "{last}", "{last}", "{full}", "{town}"])
        return word[0]

    def _recased(self, text, casing, is_identifier):
        if casing == "capitals":
            return text.upper()
        if casing == "lower case":
            return text.lower()
        if casing == "as written":
            return text
        if is_identifier:
            return self._pick([str, str, str.lower, str.lower, str.upper])(text)
        recasings = [str] * 30 + [str.lower] * 8 + [str.capitalize, str.upper]
        return re.sub(r"\w+", lambda word: self._pick(recasings)(word[0]), text)

    def _varied(self, text, rate, swap_rate=SWAP_RATE):
        """The text with some words mistyped, and some swapped so that no weight rests on a few."""

        def vary(match):
            word = match[0]
            if _can_be_swapped(match) and self._random.random() < swap_rate:
                if self._random.random() < ABBREVIATION_SHARE and not PLACE_CUE.search(
                    text, 0, match.start()
                ):
                    return self._abbreviation()
                other = self._dictionary_word()
                return other.title() if word.istitle() else other
            if self._random.random() >= rate:
                return word
            return self._mistyped(word)

        return re.sub(r"[A-Za-z]{4,}", vary, text)

    def _mistyped(self, word):
        """The word with a slip of the finger, spelt by ear, or cut short."""
        at = self._random.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = self._pick("aeiounrst")
        edits = [tail, tail[0] + letter + tail[1:], letter * 2 + tail, other + tail, tail[1:]]
        by_ear = re.sub(r"(?<=..)[aeiou]", lambda vowel: self._pick([vowel[0], self._pick("aeio")]), word)
        return self._pick(
            [*(head + edit for edit in edits), by_ear, by_ear, word[: max(at, LONGEST_SHORTHAND)]]
        )

    def _dictionary_word(self):
        return self._random.choices(self._words, cum_weights=self._word_weights)[0]

    def _name(self, by_frequency, invented, weights):
        pools = [
            by_frequency[Frequency.COMMON],
            by_frequency[Frequency.OCCASIONAL],
            by_frequency[Frequency.RARE],
        ]
        [pool] = self._random.choices([*pools, invented], weights)
        name = self._pick(pool)
        return name if pool is invented else name.title()

    def _abbreviation(self):
        """Letters that stand for some medical term which no list has."""
        letters = "".join(self._random.choices(LETTERS, k=self._pick([2, 3, 3, 3, 4, 4])))
        return self._pick([str.upper, str.upper, str.upper, str.lower, str.title])(letters)

    def _digits(self, shape):
        return re.sub("#", lambda _: self._pick("23456789"), shape)

    def first(self):
        if self._random.random() < WORD_NAME_SHARE:
            return self._pick(PLANTED["word_given_names"])
        return self._name(self._given_names, PLANTED["given_names"], (62, 18, 5, 15))

    def last(self):
        if self._random.random() < WORD_NAME_SHARE:
            return self._pick(PLANTED["word_surnames"])
        return self._name(self._surnames, PLANTED["surnames"], (42, 28, 22, 8))

    def initial(self):
        return self._pick("ABCDEFGHJKLMNPRSTW")

    def full(self):
        forms = ["{first} {last}"] * 8 + ["{first} {initial}. {last}", "{initial}. {last}"]
        return self._pick(forms).format(first=self.first(), last=self.last(), initial=self.initial())

    def signature(self):
        return self._pick([self.full(), self.first(), f"{self.initial()}.{self.last()}"])

    def town(self):
        return _place(self._pick(self._pick([self._towns, self._towns, self._cities])))

    def city(self):
        return _place(self._pick(self._cities))

    def state(self):
        return _place(self._pick(self._states))

    def state_code(self):
        return self._pick(self._state_codes).upper()

    def street(self):
        return f"{self._pick([self.last(), 'Quarry', 'Elm', 'Main'])} {self._pick(PLANTED['street_types'])}"

    def saint(self):
        return self._pick(["St. {}'s", "St {}s", "St. {}", "Saint {}'s"]).format(
            self._pick(PLANTED["saints"])
        )

    def hospital(self):
        listed = self._pick(PLANTED["hospital_names"])
        name = self._pick([listed, listed, listed, self.last(), self.town(), self.city(), self.saint()])
        head = self._pick(PLANTED["hospital_heads"])
        return self._pick([name, f"{name} {head}", f"{name} {head}"])

    def initials(self):
        letters = self._random.choices(string.ascii_uppercase[:23], k=self._pick([1, 2, 2]))
        return "".join(letters) + self._pick(["H"] * 8 + ["MC"] * 4 + ["HC", "U", "S"])

    def acronym(self):
        return "".join(self._random.choices(string.ascii_uppercase[:23], k=self._pick([3, 3, 4, 4])))

    def word(self):
        """An ordinary word, such as wards and homes are named for."""
        return self._pick([*self._random.sample(PLANTED["name_words"], 2), self.last()])

    def org(self):
        forms = ["{word} {head}"] * 3 + ["{word} {other}", "{word} {other} {head}", "{word}", "{hospital}"]
        head = self._pick(PLANTED["other_heads"])
        return self._pick(forms).format(
            word=self.word(), other=self._pick(PLANTED["name_words"]), head=head, hospital=self.hospital()
        )

    def shop(self):
        return self._pick([self._pick(PLANTED["shops"]), f"{self.last()}'s", self.company()])

    def floor(self):
        return str(self._random.randint(2, 11))

    def house(self):
        return str(self._random.randint(1, 240))

    def dash_day(self):
        return self._pick([self.day(), f"{self._random.randint(1, 12)}-{self._random.randint(1, 30)}"])

    def brand(self):
        return self._pick([str.lower, str.title])(self._pick(self._supplies))

    def eponym(self):
        unlisted = self._pick(self._surnames[Frequency.RARE])
        return self._pick([unlisted, *self._random.sample(self._eponyms, 2)]).title()

    def plain(self):
        return self._dictionary_word()

    def head(self):
        """A word that ends the name of a facility only now and then."""
        return self._pick(PLANTED["plain_heads"])

    def jargon(self):
        """A medical term, which may be put together from parts, as many that no list has are."""
        built = self._pick(self._prefixes) + self._pick(self._jargon)[: self._pick([0, 3, 4, 5])]
        return self._pick([*self._random.sample(self._jargon, 2), built + self._pick(self._suffixes)])

    def ward(self):
        return self.last()

    def company(self):
        return f"{self.last()} {self._pick(PLANTED['company_heads'])}"

    def day(self):
        if self._random.random() < LOOK_ALIKE_DATES:
            return self._pick([self.score(), self.part(), "5/5", "10/5", "12/5", "10/8", "2/2", "4/5", "3/6"])
        shape = self._pick(["{0}/{1}"] * 18 + ["{0:02}/{1:02}", "{0}-{1}", "{1}/{0}"])
        return shape.format(self._random.randint(1, 12), self._random.randint(1, 30))

    def month(self):
        return self._pick(MONTHS)

    def month_year(self):
        return f"{self._random.randint(1, 12)}/{self._random.randint(75, 109) % 100:02}"

    def date(self):
        return f"{self.month()} {self._random.randint(1, 28)}, {self._random.randint(1990, 2024)}"

    def phone(self):
        return self._digits("###-###-####")

    def pager(self):
        return self._digits("#####")

    def vent(self):
        peep = self._pick([5, 5, 5, 5, 5, 8, 8, 10, 6, 4, 7, 12])
        return f"{self._pick([5, 5, 8, 10, 10, 10, 12, 12, 14, 15, 18, 20])}/{peep}"

    def score(self):
        return f"{self._random.randint(1, 10)}/10"

    def part(self):
        return self._pick(["1/2", "1/3", "1/4", "2/3", "3/4"])

    def drug(self):
        listed = self._pick(self._drugs)
        return self._pick([self._pick(PLANTED["drugs"]), listed, listed.title()])

    def term(self):
        listed = self._pick(PLANTED["terms"])
        return self._pick([listed, listed, listed.upper(), self._abbreviation()])


def _is_plain_word(sources, word):
    """Whether a dictionary word could stand in a note and name nobody."""
    is_common_name = sources.given_names.get(word, 0) > Frequency.RARE or (
        sources.surnames.get(word) is Frequency.COMMON and sources.counts[word] < LEAST_COUNT_OF_WORD
    )
    return word.isalpha() and len(word) > 2 and sources.lemmas.get(word, "").islower() and not is_common_name


def _can_be_swapped(match):
    """Cues must stay, and any word after a title, or with a capital inside a sentence, would be a name."""
    if match[0].istitle() and match.string[: match.start()].rstrip(" ")[-1:].isalpha():
        return False
    return match[0].lower() not in CUE_WORDS and not TITLE.search(match.string, 0, match.start())


def _by_frequency(names):
    plain = sorted(name for name in names if name.isascii())
    return {frequency: [name for name in plain if names[name] is frequency] for frequency in Frequency}


def _place(folded):
    return folded.replace("_", " ").title()
