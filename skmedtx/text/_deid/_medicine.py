"""The checks that a name is not medicine or a country: "Wilson disease", "Braden 14", "born in Jordan"."""

import re

from skmedtx.text._deid._lexicon import Usage
from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._note import Note
from skmedtx.text._deid._quantities import is_dose
from skmedtx.text._deid._sources import Frequency

_LONGEST_EPONYM = 6  # tokens
_WORDS_BEFORE_HEAD = 2  # as in "Ottawa ankle rules" and "Glasgow Coma Scale"
_LONGEST_LIST = 8  # drugs
_GENUS = re.compile(r".{3,}(?:a|us|um|er|as|es|on|ix)")
_SPECIES = re.compile(r"[a-z]{3,}(?:a|ae|i|is|ns|um|us|es)")
_HEADS = union("heads", "weak_heads")
_VERBS = union("person_verbs", "auxiliaries")
_SCORE = re.compile(r"[12]?\d(?:\.\d)?|(?:ii|iii|iv)[a-f]?")
_AFTER_AGE = frozenset({"y", "yo", "yr", "yrs", "year", "years", "m", "f", "male", "female", "months"})


def is_eponym(note: Note, i: int, cued: bool = False) -> bool:
    """Whether token `i` is part of a listed eponym. With a cue, as in "Dr. Foley", one word alone is not."""
    for start in range(i, max(i - _LONGEST_EPONYM, -1), -1):
        end = note.phrase_end("eponyms", start)
        if end > i and (not cued or end - start > 1 or _has_head(note, end)):
            return True
        end = note.phrase_end("shared_eponyms", start)
        if end > i and _follows_given_name(note, start):  # "John Smith's disease"
            continue
        if end > i and _has_head(note, end):
            return True
        if end > i and not cued and (_has_score(note, start, end) or _shares_head(note, end)):
            return True
    return False


def is_drug_or_germ(note: Note, i: int) -> bool:
    """Whether a word that no list has stands as only a drug or a germ would."""
    if note.norms[i] in note.medicine:
        return True
    if note.entries[i].is_name or note.entries[i].is_ordinary:
        return False
    is_dosed = is_dose(note, i + 1) or note.norms[i + 1] == "®"
    return is_dosed or _is_in_drug_list(note, i) or _is_genus(note, i)


def _is_in_drug_list(note: Note, i: int) -> bool:
    """Whether a cue such as "started" or "Meds:" comes before it, or before a list that leads to it."""
    for _ in range(_LONGEST_LIST):
        if "drug_cues" in note.labels_before(note.skip_back(i - 1, {":"}) + 1):
            return True
        if note.norms[i - 1] not in (",", "and", "or"):
            break
        i = note.skip_back(i - 2, {","})
        if note.entries[i].is_ordinary and note.entries[i].usage is not Usage.MEDICAL_WORD:
            break
    return False


def _is_genus(note: Note, i: int) -> bool:
    """Whether it opens a Latin name, whose second word has no capital: "Eikenella corrodens"."""
    species = note.entries[i + 1]
    is_latin = species.usage in (Usage.IN_NO_DICTIONARY, Usage.MEDICAL_WORD) and not species.is_name
    if not (is_latin and note.is_capitalised(i)):
        return False
    return bool(_GENUS.fullmatch(note.norms[i]) and _SPECIES.fullmatch(note.words[i + 1]))


def is_country(note: Note, i: int) -> bool:
    """Whether token `i` is part of a country's name, and not a person's or a state's that is spelt alike."""
    entry = note.entries[i]
    if "state" in entry.labels:
        return False
    if note.phrase_end("country", i) > i + 1 or note.phrase_end("country", i - 1) > i:
        return True
    if "country" not in entry.labels:
        return False
    return not entry.is_name or bool(note.labels_before(i) & {"locatives", "directions"})


def _follows_given_name(note: Note, i: int) -> bool:
    before = note.entries[i - 1]
    return before.given_name is Frequency.COMMON and not before.is_ordinary


def _has_head(note: Note, j: int) -> bool:
    """Whether a noun such as "syndrome" closes the phrase that a name opens."""
    k = note.past_possessive(j)
    is_given_name = bool(note.entries[j - 1].given_name)
    if is_given_name and k > j and note.norms[k] in LISTS["belongings"]:  # "Kelly's pump"
        return False
    if note.norms[j] in LISTS["results"]:  # "Murphy negative", but not "Murphy negative for flu"
        return note.norms[j + 1] not in ("for", "from", "about")
    verb_endings = ("ed", "s") if is_given_name else ("ed",)
    for _ in range(_WORDS_BEFORE_HEAD + 1):
        k = note.skip(k, {"-"})
        norm = note.norms[k]
        if norm in _HEADS:
            return True
        is_verb = norm in _VERBS or (norm.endswith(verb_endings) and not note.is_capitalised(k))
        if is_verb or not note.is_content_word(k):
            break
        k += 1
    return False


def _has_score(note: Note, i: int, j: int) -> bool:
    """Whether a score follows, as in "Braden 14", and not an age or a date."""
    if note.norms[i - 1] in ("in", "from", "at", "to") or j in note.kinds:
        return False
    return bool(_SCORE.fullmatch(note.norms[j])) and note.norms[j + 1] not in _AFTER_AGE


def _shares_head(note: Note, j: int) -> bool:
    """Whether another eponym and a head follow, as in "Hawkins and Neer signs"."""
    if note.norms[j] not in (",", "and", "or", "/"):
        return False
    k = note.skip(j + 1, {"and"})
    end = note.phrase_end("shared_eponyms", k) or note.phrase_end("eponyms", k)
    return end > 0 and _has_head(note, end)
