"""What `fit` learns from the user's texts: which words are medicine there, and which are names.

How often a word occurs is never by itself a reason to keep it, since names and initials recur.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from skmedtx.text._deid._lexicon import AFTER_PLACES, Lexicon, Usage, Word
from skmedtx.text._deid._note import WORD_KINDS, Note
from skmedtx.text._deid._quantities import is_dose, is_value
from skmedtx.text._deid._sources import Frequency
from skmedtx.text._deid._words import Candidate

MEDICINE = "MEDICINE"
_DIGEST_BYTES = 8

_UNCOMMON = (Usage.ORDINARY_WORD, Usage.RARE_WORD)
_KINDS_OF_PLACE = AFTER_PLACES | {"generic"}  # "Clinic", "Street"
_CUES = {
    "after_care_cues",
    *("after_titles", "after_relatives", "after_staff", "after_namings", "after_initial"),
    *("before_credentials", "before_person_verbs", "after_place_cues", "after_at", "leads_to_facilities"),
    "signs_off",
}

# The least shares of a word's uses.
_SURE_SHARE = 0.01  # so that a slip such as "drs serosang" hides no frequent term
_CUED_SHARE = 0.1  # with a cue that is not sure
_CUED_SHARE_OF_ORDINARY_WORD = 1 / 3  # one Dr. White must not hide every "white sputum"
_MEDICAL_SHARE = 0.15  # one name before a dose must not free it everywhere
_HIDDEN_SHARE_OF_TERM = 1 / 3  # at most
_LEAST_DESCRIBED = 2
_LEAST_VALUES = 2  # different ones: a ward's or a room's number is always the same


@dataclass
class Counts:
    """How some texts use their words. It holds names in clear, so it never outlives `fit`."""

    uses: Counter[str] = field(default_factory=Counter)
    sure: Counter[str] = field(default_factory=Counter)  # uses as a name after a sure cue
    cued: Counter[tuple[str, str]] = field(default_factory=Counter)  # uses as a name of each kind
    hidden: Counter[str] = field(default_factory=Counter)
    doses: Counter[str] = field(default_factory=Counter)
    described: Counter[str] = field(default_factory=Counter)  # uses where only a thing would stand
    values: Counter[tuple[str, str]] = field(default_factory=Counter)  # uses before each value

    def add_note(self, note: Note, accepted: Iterable[Candidate]) -> None:
        """Count a note whose identifiers have been found."""
        self.uses.update(note.norms)
        self.hidden.update(note.norms[i] for i in note.kinds)
        cued: set[int] = set()
        for i, evidence in accepted:
            if _is_sure(note.entries[i], evidence):
                self.sure[note.norms[i]] += 1
            if not _CUES.isdisjoint(evidence):
                cued.update((i, i + 1))  # the next word, if it is hidden, is the surname or the like
        self.cued.update((note.norms[i], note.kinds[i]) for i in cued if note.kinds.get(i) in WORD_KINDS)
        for i in note.where({norm for norm, entry in note.vocabulary.items() if _could_be_term(entry)}):
            self._add_use(note, i)

    def _add_use(self, note: Note, i: int) -> None:
        j = note.skip(i + 1, {":", "=", "@", "at", "of"})
        if note.norms[i + 1] in ("gtt", "drip", "infusion") or is_dose(note, j):
            self.doses[note.norms[i]] += 1
        elif is_value(note, j):
            self.values[note.norms[i], note.norms[j]] += 1
        elif _stands_as_thing(note, i):
            self.described[note.norms[i]] += 1

    def add(self, other: "Counts") -> None:
        """Count another chunk of texts."""
        for name, counter in vars(self).items():
            counter.update(getattr(other, name))


def _is_sure(entry: Word, evidence: list[str]) -> bool:
    """Whether this one use makes the word a name everywhere. A common word has too many other uses."""
    if not entry.is_ordinary:
        is_like_term = "spelt_as_word" in evidence or "medical_suffix" in evidence  # "taken to fluoroscopy"
        return "after_plain_title" in evidence or ("after_care_cues" in evidence and not is_like_term)
    return "after_plain_title" in evidence and entry.usage in _UNCOMMON and "inflected" not in evidence


def _stands_as_thing(note: Note, i: int) -> bool:
    """Whether it stands as in "the X", "no X", "started X" or "X held"."""
    is_at_place = note.norms[i - 2] in ("at", "from", "in", "to")
    if note.norms[i - 1] == "the" and not is_at_place:
        return True
    if note.norms[i - 1] == "a" or note.labels_before(i) & {"modifiers", "drug_cues"}:
        return True
    return "preparations" in note.entries[i + 1].labels


def _could_be_term(entry: Word) -> bool:
    """Whether a corpus may show this word to be medicine. A common name never is."""
    return not entry.is_ordinary and max(entry.given_name, entry.surname) < Frequency.COMMON


def learn(counts: Counts, lexicon: Lexicon) -> dict[str, str]:
    """The words that the texts show to be names, each with its kind, and those that are `MEDICINE`."""
    medical_uses = _medical_uses(counts, lexicon)
    learnt = {word: MEDICINE for word, n in medical_uses.items() if n >= _MEDICAL_SHARE * counts.uses[word]}
    learnt |= dict.fromkeys(_seldom_hidden(counts, lexicon), MEDICINE)
    cued_uses: Counter[str] = Counter()
    kinds = {}
    for (word, kind), n in sorted(counts.cued.items(), key=lambda item: (item[1], item[0])):
        cued_uses[word] += n
        kinds[word] = kind  # the commonest comes last
    for word, n in cued_uses.items():
        entry = lexicon.word(word)
        is_usual = n >= medical_uses[word] and _is_mostly_a_name(entry, kinds[word], n / counts.uses[word])
        if counts.sure[word] > _SURE_SHARE * counts.uses[word] or is_usual:
            learnt[word] = kinds[word]
    return learnt


def _seldom_hidden(counts: Counts, lexicon: Lexicon) -> list[str]:
    """The unlisted words that never have a cue, and look like a name in only a few of their uses."""
    cued = {word for word, _ in counts.cued}
    seldom = [word for word, n in counts.hidden.items() if n <= _HIDDEN_SHARE_OF_TERM * counts.uses[word]]
    return [word for word in seldom if word not in cued and _could_be_term(lexicon.word(word))]


def _medical_uses(counts: Counts, lexicon: Lexicon) -> Counter[str]:
    """How often each word takes a dose or one of several values, or stands where only a thing would."""
    different_values = Counter(word for word, _ in counts.values)
    uses = counts.doses.copy()
    for (word, _), n in counts.values.items():
        if different_values[word] >= _LEAST_VALUES:
            uses[word] += n
    for word, n in counts.described.items():
        if n >= _LEAST_DESCRIBED and not lexicon.word(word).is_name:
            uses[word] += n
    return uses


def _is_mostly_a_name(entry: Word, kind: str, cued_share: float) -> bool:
    if not entry.is_ordinary:
        return cued_share >= _CUED_SHARE
    if entry.usage in (Usage.NOT_A_WORD, Usage.LETTER, Usage.FUNCTION_WORD):
        return False
    if entry.usage is Usage.MEDICAL_WORD and not entry.is_name:
        return False
    is_distinctive = kind == "NAME" or entry.labels.isdisjoint(_KINDS_OF_PLACE)
    return is_distinctive and cued_share >= _CUED_SHARE_OF_ORDINARY_WORD


def salt_of(texts: Iterable[str]) -> bytes:
    """A salt that is the same for the same texts in any order, so that fitting is repeatable."""
    digests = sorted(hashlib.sha256(text.encode(errors="replace")).digest() for text in texts)
    return hashlib.sha256(b"".join(digests)).digest()


def digest(word: str, salt: bytes) -> str:
    """What fitted state holds in place of a word."""
    return hashlib.blake2b(word.encode(errors="replace"), digest_size=_DIGEST_BYTES, key=salt).hexdigest()


class CorpusWords:
    """Looks up the words of new texts among those that were learnt."""

    def __init__(self, by_digest: Mapping[str, str], salt: bytes) -> None:
        self._by_digest = by_digest
        self._salt = salt
        self._seen: set[str] = set()
        self._learnt: dict[str, str] = {}

    def in_note(self, note: Note) -> dict[str, str]:
        """The note's words that were learnt, each with its kind or `MEDICINE`."""
        if not self._by_digest:
            return {}
        for norm in note.vocabulary.keys() - self._seen:
            self._seen.add(norm)
            if kind := self._by_digest.get(digest(norm, self._salt)):
                self._learnt[norm] = kind
        return {norm: self._learnt[norm] for norm in note.vocabulary if norm in self._learnt}
