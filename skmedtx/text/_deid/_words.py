"""The names of people and places, a word at a time: propose, check, and decide by the model."""

from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

from skmedtx.text._deid._evidence import follows_initial, is_initial, word_evidence
from skmedtx.text._deid._lexicon import AFTER_NAMES, AFTER_PLACES, BEFORE_NAMES, BEFORE_PLACES, CUES, Usage
from skmedtx.text._deid._medicine import is_country, is_drug_or_germ, is_eponym
from skmedtx.text._deid._model import Decide
from skmedtx.text._deid._note import BREAKS, PLACE_KINDS, Note, Phrase
from skmedtx.text._deid._sources import Frequency

_BETWEEN_CUE_AND_NAME = frozenset('.,:-("=') | BREAKS | {"the", "our"}
_BETWEEN_NAME_AND_CUE = frozenset(",(-'") | {"s"}
_LEADING_CUES = BEFORE_NAMES | BEFORE_PLACES
_TRAILING_CUES = AFTER_NAMES | AFTER_PLACES
_MOST_BETWEEN = 2  # tokens
# These propose any word. The other cues, such as "patient" and "at", mostly stand by ordinary ones.
_STRONG_CUES = CUES - {"patients", "at", "person_verbs", "is_a", "weak_credentials", "name_cues"}

# Evidence that says what kind of name a word is part of.
_OF_A_PERSON = frozenset(
    {"after_titles", "after_relatives", "after_namings", "after_initial", "before_credentials"}
)
_OF_AN_INSTITUTION = frozenset({"leads_to_facilities", "after_saints", "after_dedications"})
_OF_A_PLACE = frozenset(
    {"after_place_cues", "before_streets", "after_leading_streets", "before_areas", "before_state"}
)
_OF_CARE = frozenset({"after_care_cues", "after_at", "leads_to_weak_facilities", "before_another_place_word"})
_OF_A_TOWN = frozenset({"city", "in_state", "opens_place_of_several_words"})

# Evidence that lifts the veto on an eponym or a drug, on a medical word that is a name too, and on any other.
_OVERRULE_MEDICINE = _OF_A_PERSON | {"after_care_cues", "after_staff", "before_person_verbs"}
_SUGGEST_A_NAME = _OVERRULE_MEDICINE | {
    *("after_weak_titles", "after_name_cues", "before_relatives", "before_staff", "capital_in_sentence"),
    *("before_other_half_of_name", "before_phone", "before_initial", "possessive", "signs_off"),
    *("given_name_as_subject", "before_comma_and_given_name"),
}
_SUGGEST_A_PLACE = frozenset(
    {"after_care_cues", "after_place_cues", "opens_place_of_several_words", "leads_to_facilities"}
    | {"after_saints", "before_another_place_word", "before_streets", "before_areas", "before_state"}
    | {"in_state", "in_proper_phrase"}
)
_TOGETHER_A_PLACE = (
    frozenset({"city_and_word", "town_with_cue"}),
    frozenset({"in_place_words", "after_at"}),
    frozenset({"in_place_words", "before_weak_facilities"}),  # "Orchard Care", unlike "mouth care"
    frozenset({"common_surname_and_word", "before_weak_facilities"}),
)


class Candidate(NamedTuple):
    """A word that may be part of a name."""

    token: int
    evidence: list[str]


def hide_words(note: Note, decide: Decide) -> list[Candidate]:
    """Hide the candidates that the model accepts and no check vetoes, and return them."""
    accepted = []
    for candidate in propose(note):
        is_likely = _is_titled(candidate) or decide(model_for(note, candidate.token), *candidate)
        if is_likely and not is_vetoed(note, candidate):
            accepted.append(candidate)
    for i, evidence in accepted:
        if i not in note.kinds:
            _hide(note, i, _kind(note, i, set(evidence)))
    return accepted


def _is_titled(candidate: Candidate) -> bool:
    """Whether it is written as in "Dr. Do" or "D. Short", where even such words are names."""
    evidence = candidate.evidence
    if "common_surname_after_initial" in evidence and "initial_may_be_side_or_heading" not in evidence:
        return "capital_in_sentence" in evidence or "title_and_word_capitalised" in evidence
    return "title_and_word_capitalised" in evidence and (
        "after_titles" in evidence or "in_no_dictionary" in evidence
    )


def model_for(note: Note, i: int) -> str:
    """The same context says less of an ordinary word, and a capital or an odd word less in a shift note."""
    word = "ordinary_word" if note.entries[i].is_ordinary else "unusual_word"
    if note.is_terse:
        return f"{word}_in_shorthand"
    return f"{word}_with_capital" if note.is_marked(i) else f"{word}_in_prose"


def propose(note: Note) -> Iterator[Candidate]:
    """Each word that a list, a capital or a cue gives any reason to look at, with its evidence."""
    listed = note.where({norm for norm, entry in note.vocabulary.items() if entry.is_candidate})
    tokens = {i for i in listed if not _is_plainly_a_word(note, i)}
    tokens.update(i for i in compress(count(), map(str.istitle, note.words)) if _has_telling_capital(note, i))
    tokens.update(phrase.start for phrase in note.phrases if phrase.labels & {"town", "state"})
    cue_words = note.where({norm for norm, entry in note.vocabulary.items() if entry.is_cue})
    for cue in [Phrase(i, i + 1, note.entries[i].labels) for i in cue_words] + note.phrases:
        tokens.update(i for i in _beside_cue(note, cue) if _is_worth_weighing(note, i, cue))
    for i in sorted(tokens):
        if i >= 0 and i not in note.kinds and _could_be_name(note, i):
            yield Candidate(i, word_evidence(note, i))


def is_vetoed(note: Note, candidate: Candidate) -> bool:
    """Whether the word is known to be medicine, a kind of place or a country here."""
    i, evidence = candidate
    if "after_titles" in evidence:
        return False
    if note.touches(i) and note.is_number(i - 1) and i - 1 not in note.kinds:  # "c.1521del"
        return True
    if "in_generic" in evidence and not note.entries[i].is_name:  # "nursing home", "Cardiology Clinic"
        return True
    if "before_facilities" in evidence:  # "Huntington Hospital", "French Hospital"
        return False
    is_cued = not _OVERRULE_MEDICINE.isdisjoint(evidence)
    return _keeps_its_meaning(note, candidate) or _is_term_or_country(note, i, is_cued)


def _is_term_or_country(note: Note, i: int, is_cued: bool) -> bool:
    if is_drug_or_germ(note, i) and not is_cued:
        return True
    return is_eponym(note, i, is_cued) or is_country(note, i)


def _keeps_its_meaning(note: Note, candidate: Candidate) -> bool:
    """Whether an ordinary or a medical word has nothing beside it that a name would have.

    Such words are so frequent that being listed as a name too, as "hall" and "MAE" are, is never enough.
    """
    i, evidence = candidate
    entry = note.entries[i]
    if not entry.is_ordinary or not _SUGGEST_A_PLACE.isdisjoint(evidence):
        return False
    if entry.usage is Usage.MEDICAL_WORD:
        describes_next = "before_medical_word" in evidence and not note.is_marked(i)  # "white sputum"
        return not entry.is_name or (_OVERRULE_MEDICINE if describes_next else _SUGGEST_A_NAME).isdisjoint(
            evidence
        )
    if entry.given_name is Frequency.COMMON or any(pair.issubset(evidence) for pair in _TOGETHER_A_PLACE):
        return False
    return _SUGGEST_A_NAME.isdisjoint(evidence)


def _is_plainly_a_word(note: Note, i: int) -> bool:
    """Whether it is in lower case on a line with capitals, and ordinary or, in prose, seldom a name.

    Only a cue proposes such a word.
    """
    entry = note.entries[i]
    if not note.words[i].islower():
        return False
    is_in_dictionary = entry.usage is Usage.RARE_WORD and entry.given_name < Frequency.COMMON  # "staples"
    is_word_in_prose = (is_in_dictionary or not entry.is_name) and not note.is_terse
    return (entry.is_ordinary or is_word_in_prose) and not note.is_caseless(i)


def _has_telling_capital(note: Note, i: int) -> bool:
    """Whether it has a capital within a sentence. A drug's says nothing, unless the next word has one too."""
    entry = note.entries[i]
    if note.norms[i - 1] == ".":
        return entry.is_name and follows_initial(note, i)
    is_term = entry.usage is Usage.MEDICAL_WORD and not entry.is_name
    return note.is_marked(i) and (not is_term or note.is_capitalised(i + 1) or note.is_capitalised(i - 1))


def _is_worth_weighing(note: Note, i: int, cue: Phrase) -> bool:
    """Whether a word beside this cue stands a chance. Most don't, and leaving them out saves time."""
    entry = note.entries[i]
    if not entry.is_ordinary or entry.is_candidate or "titles" in cue.labels:
        return True
    if _is_plainly_a_word(note, i):
        if entry.usage is Usage.FUNCTION_WORD:
            return False
        return entry.is_name and not cue.labels.isdisjoint(_STRONG_CUES)
    return entry.is_name or not cue.labels.isdisjoint(_STRONG_CUES)


def _beside_cue(note: Note, cue: Phrase) -> Iterator[int]:
    """The words that a cue points to."""
    if not cue.labels.isdisjoint(_LEADING_CUES):
        j = cue.end
        for _ in range(_MOST_BETWEEN):
            j = note.skip(j, _BETWEEN_CUE_AND_NAME)
        yield j
    if not cue.labels.isdisjoint(_TRAILING_CUES):
        i = cue.start - 1
        for _ in range(_MOST_BETWEEN):
            i = note.skip_back(i, _BETWEEN_NAME_AND_CUE)
        yield i


def _could_be_name(note: Note, i: int) -> bool:
    entry = note.entries[i]
    if entry.usage is Usage.LETTER:  # "Dr. K" and "Mr. O'Neill"
        cues = note.labels_before(note.skip_back(i - 1, {"."}) + 1)
        return bool(cues & {"titles", "weak_titles"}) and is_initial(note, i)
    if entry.usage is Usage.FUNCTION_WORD:  # "Will" and "May"
        return entry.is_name
    return entry.usage is not Usage.NOT_A_WORD and "titles" not in entry.labels


def _kind(note: Note, i: int, evidence: set[str]) -> str:
    """What a word is the name of. Cues outrank lists."""
    if evidence & _OF_A_PERSON:
        return "NAME"
    if evidence & _OF_AN_INSTITUTION and not note.phrase_end("town", i - 1) > i:
        return "INSTITUTION"
    if evidence & _OF_A_PLACE:
        return "PLACE"
    return _kind_by_weak_evidence(note, i, evidence)


def _kind_by_weak_evidence(note: Note, i: int, evidence: set[str]) -> str:
    entry = note.entries[i]
    is_town = bool(evidence & _OF_A_TOWN)
    if evidence & _OF_CARE:
        return "PLACE" if is_town and "leads_to_weak_facilities" not in evidence else "INSTITUTION"
    if "after_directions" in evidence and note.kinds.get(i - 2) in PLACE_KINDS:  # "from A to B"
        return note.kinds[i - 2]
    if "after_locatives" in evidence:
        is_place = is_town or not entry.given_name
    else:
        is_place = (is_town or "town" in evidence) and not entry.is_name
    return "PLACE" if is_place else "NAME"


def _hide(note: Note, i: int, kind: str) -> None:
    """Hide a word, with the rest of the listed place that it opens."""
    end = i + 1
    if kind != "NAME":
        end = max(end, note.phrase_end("town", i), note.phrase_end("state", i))
    note.hide(i, end, kind)
