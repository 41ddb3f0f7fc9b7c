"""The named evidence on whether a word is part of a person's or a place's name.

The lexicon gives what the word itself says. This module adds its capitals and the words next to it.
"""

from skmedtx.text._deid._lexicon import (
    AFTER_NAMES,
    AFTER_PLACES,
    BEFORE_NAMES,
    BEFORE_PLACES,
    CUES,
    Labels,
    Usage,
    Word,
)
from skmedtx.text._deid._lists import LISTS
from skmedtx.text._deid._note import BREAKS, Note
from skmedtx.text._deid._quantities import is_dose
from skmedtx.text._deid._sources import Frequency
from skmedtx.text._deid._surroundings import wider_context

_LABELS_BEFORE = (
    BEFORE_NAMES | BEFORE_PLACES | {"agents", "locatives", "directions", "modifiers", "drug_cues", "measures"}
)
_LABELS_AFTER = AFTER_NAMES | AFTER_PLACES | {"auxiliaries", "heads", "weak_heads", "preparations", "results"}
_AFTER = {label: f"after_{label}" for label in _LABELS_BEFORE}
_BEFORE = {label: f"before_{label}" for label in _LABELS_AFTER}

_WEIGHED_APART = CUES | {"auxiliaries"}  # these neighbours count as cues, and not again as words
_TITLES = frozenset({"titles", "weak_titles"})
_SHORTENED = _TITLES | {"saints"}  # a dot after one of these doesn't end the sentence
_BEFORE_MARK = BEFORE_NAMES | {"drug_cues"}
_VERBS = frozenset({"person_verbs", "auxiliaries"})
_SENTENCE_ENDS = BREAKS | {".", ":"}
_SURE_CUES = frozenset({"titles", "relatives", "namings"})
_BEFORE_TOWNS = BEFORE_PLACES | {"locatives"}
_SET_OFF_BY = frozenset(',:-("=')  # as in "wife, Ann" and "wife (Ann)"
_GRAMMAR = {
    **{word: word for word in LISTS["grammar"]},
    **dict.fromkeys(("a", "an"), "a"),
    **dict.fromkeys(("his", "her", "their", "my", "your"), "owner"),
    **dict.fromkeys(("is", "was", "are", "were"), "be"),
    **dict.fromkeys(BREAKS, "line_break"),
    **{"w": "with", "/": "slash", ".": "dot", ",": "comma", ":": "colon", "(": "opening", ")": "closing"},
}
_LIST_MARKS = (",", "and", "or", "vs", "+")
_LIKE_A_WORD = frozenset({"short_typo", "long_typo", "known_stem"})
_LETTERED = ("vitamin", "vit", "hepatitis", "hep", "type", "group", "factor")  # a letter after one is a kind
_SIDES = ("r", "l")  # "R. groin"
_HEADINGS = ("s", "o", "a", "p")  # of a progress note
_ARTICLES = frozenset({"the", "our"})
_BEFORE_INITIAL = frozenset('.,("-^') | BREAKS  # the marks that may touch an initial
_LONGEST_SYMBOL = 3  # letters, as in "Cr" and "Hgb"


def word_evidence(note: Note, i: int) -> list[str]:
    """All the evidence on token `i`."""
    cues_before = _cues_before(note, i)
    cues_after = _cues_after(note, i)
    return [
        *note.entries[i].evidence,
        case_evidence(note, i),
        *map(_AFTER.__getitem__, cues_before),
        *map(_BEFORE.__getitem__, cues_after),
        *_agreement(note, i, cues_before, cues_after),
        *_token_before(note, i),
        *_token_after(note, i),
        *_grammar(note, i),
        *wider_context(note, i),
    ]


def case_evidence(note: Note, i: int) -> str:
    """What a word's capitals say, given those of its line."""
    word = note.words[i]
    if note.is_capitalised(i):
        if not word[-1].islower():
            return "odd_capitals"
        if len(word) <= _LONGEST_SYMBOL and _could_be_symbol(note, i):
            return "capital_of_symbol"
        is_marked = note.is_marked(i) or follows_initial(note, i)
        return "capital_in_sentence" if is_marked else "capital_opens_sentence"
    if note.is_caseless(i):
        return "caseless"
    if word.isupper():
        return "capitals_in_mixed_line"
    if word.islower():
        return "lower_case_in_mixed_line"
    return "odd_capitals" if word.isascii() else "script_without_case"


def _could_be_symbol(note: Note, i: int) -> bool:
    entry = note.entries[i]
    return not entry.is_name and (entry.usage is Usage.MEDICAL_WORD or note.is_number(i + 1))


def is_initial(note: Note, i: int) -> bool:
    """Whether it is a letter that stands alone, unlike those of "s/p", "T4" and "pt's"."""
    if note.entries[i].usage is not Usage.LETTER:
        return False
    if note.touches(i) and note.norms[i - 1] not in _BEFORE_INITIAL:
        return False
    if note.norms[i - 1] in _LETTERED:
        return False
    joined = note.norms[i + 1] in ("/", "-", "+", "&") or note.is_number(i + 1)
    return not (joined and note.touches(i + 1))


def follows_initial(note: Note, i: int) -> bool:
    return note.norms[i - 1] == "." and is_initial(note, i - 2)


def _cues_before(note: Note, i: int) -> Labels:
    """The lists that have what leads up to a word, read across an initial, a mark or an article."""
    if follows_initial(note, i):
        i -= 2
    before = note.norms[i - 1]
    if before in BREAKS and note.norms[i - 2] == ",":  # "Kind regards," and the name below it
        return note.labels_before(i - 2) & {"namings"}
    if before == "." or before in BREAKS:
        k = note.skip_back(note.skip_back(i - 1, {"\n"}), {"."}) + 1
        labels = note.labels_before(k) & _SHORTENED
        if note.norms[k] == "\n" and not note.is_capitalised(k - 1):
            labels &= {"titles"}
    elif before in _SET_OFF_BY:
        k = note.skip_back(i - 2, _SET_OFF_BY) + 1
        labels = note.labels_before(k) & _BEFORE_MARK
    elif before in _ARTICLES:
        k = i - 1
        labels = note.labels_before(k) & _BEFORE_TOWNS
    else:
        k = i
        labels = note.labels_before(k) & _LABELS_BEFORE
    if labels & _SHORTENED and _is_abbreviation(note, k - 1):
        return labels - _SHORTENED
    return labels


def _is_abbreviation(note: Note, i: int) -> bool:
    """Whether what looks like a title is a term or a unit: "severe MR", "MS: alert", "90 ms", "1st"."""
    if note.is_number(i - 1):
        return note.norms[i] in ("ms", "st", "ft", "fr")
    if note.is_capitalised(i) or note.norms[i] not in ("mr", "ms", "dr"):
        return False
    if note.norms[i + 1] == ":" and note.norms[i] != "dr":
        return True
    return "modifiers" in note.entries[i - 1].labels and note.norms[i - 1] != "an"


def _cues_after(note: Note, i: int) -> Labels:
    """The lists that have what follows a word, read across a possessive or a mark."""
    j = note.past_possessive(i + 1)
    labels = note.labels_from(j) & _LABELS_AFTER
    if note.norms[j] in _SET_OFF_BY:
        labels |= note.labels_from(j + 1) & AFTER_NAMES
    if j > i + 1 and note.norms[j] in LISTS["belongings"]:  # "Kelly's pump" is her own
        labels -= {"weak_heads"}
    if note.norms[j] != "(":  # "Ann (sister)", but not "called sister"
        labels -= {"relatives"}
    return labels


def _agreement(note: Note, i: int, cues_before: Labels, cues_after: Labels) -> list[str]:
    """A cue counts for more when the word is of the sort that it calls for."""
    entry = note.entries[i]
    found = []
    if cues_before & _TITLES:
        found += _title_evidence(note, i)
    if cues_before & BEFORE_NAMES or cues_after & AFTER_NAMES:
        found += _person_evidence(entry, cues_before, cues_after)
    if cues_after & _VERBS and note.norms[i - 1] in _SENTENCE_ENDS:
        found += _subject_evidence(entry, cues_after)
    if cues_before & _BEFORE_TOWNS:
        if "town" in entry.labels:
            found.append("town_with_cue")
        if not entry.is_ordinary:
            found.append("unusual_word_with_place_cue")
    return found


def _subject_evidence(entry: Word, cues_after: Labels) -> list[str]:
    if entry.given_name > Frequency.RARE:
        return ["given_name_as_subject"]
    if "person_verbs" in cues_after and not entry.is_ordinary:
        return ["unusual_word_as_subject"]
    return []


def _person_evidence(entry: Word, cues_before: Labels, cues_after: Labels) -> list[str]:
    found = []
    if entry.given_name >= Frequency.OCCASIONAL:
        found.append("given_name_with_cue")
        if "relatives" in cues_before:
            found.append("given_name_after_relative")
    elif entry.is_name or not entry.is_ordinary:
        found.append("name_with_cue")
    is_sure = cues_before & _SURE_CUES or "credentials" in cues_after
    if is_sure and not entry.is_ordinary and _LIKE_A_WORD.isdisjoint(entry.evidence):
        found.append("no_word_with_sure_cue")
    return found


def _title_evidence(note: Note, i: int) -> list[str]:
    title = note.skip_back(note.skip_back(i - 1, BREAKS), {"."})
    found = []
    if note.norms[title] in ("dr", "drs", "mrs"):  # unlike "mr" and "ms", these are seldom anything else
        found.append("after_plain_title")
    if note.is_capitalised(title) and not note.words[i][0].islower():
        found.append("title_and_word_capitalised")
    if note.entries[i].is_name or is_initial(note, i):
        found.append("name_after_title")
    return found


def _grammar(note: Note, i: int) -> list[str]:
    """The small words and marks on either side, each by name, and whether a verb may follow."""
    found = []
    if before := _GRAMMAR.get(note.norms[i - 1]):
        found.append(f"follows_{before}")
    if after := _GRAMMAR.get(note.norms[i + 1]):
        found.append(f"precedes_{after}")
    elif "form_of_another_word" in note.entries[i + 1].evidence and not note.norms[i + 1].endswith("ing"):
        found.append("precedes_plural_or_verb" if note.norms[i + 1].endswith("s") else "precedes_past_tense")
    return found


def _token_before(note: Note, i: int) -> list[str]:
    before = note.norms[i - 1]
    if follows_initial(note, i):
        return _after_initial(note, i)
    if note.is_number(i - 1):
        return ["touches_number" if note.touches(i) else "after_number"]
    if before in ("/", "-", "'", "+") and note.touches(i) and note.touches(i - 1):
        return ["joined_to_last_token"]
    if before in _LIST_MARKS and note.entries[i - 2].usage is Usage.MEDICAL_WORD:
        if note.entries[i - 2].labels.isdisjoint(CUES):
            return ["listed_after_medical_word"]
    if not note.is_content_word(i - 1):
        return []
    return [f"after_{sort}" for sort in _sorts_of_neighbour(note, i - 1, i)]


def _after_initial(note: Note, i: int) -> list[str]:
    found = ["after_initial"]
    letter = i - 2
    if note.norms[letter] in _SIDES or (note.norms[letter] in _HEADINGS and note.norms[letter - 1] in BREAKS):
        found.append("initial_may_be_side_or_heading")
    if note.entries[i].surname is Frequency.COMMON:
        found.append("common_surname_after_initial")
    return found


def _token_after(note: Note, i: int) -> list[str]:
    after = note.norms[i + 1]
    if note.is_number(i + 1):
        return [_number_after(note, i + 1)]
    if after == ":":
        return ["before_colon"]
    if after == "'":
        return ["possessive" if note.past_possessive(i + 1) > i + 1 else "before_apostrophe"]
    if after == "/" and note.touches(i + 1):
        return ["before_slash"]
    if is_initial(note, i + 1) and note.norms[i + 2] in (".", ","):
        return ["before_initial"]
    if after == "," and _is_surname_first(note.entries[i], note.entries[i + 2]):
        return ["before_comma_and_given_name"]
    j = i + 1 + (after == "-" and note.touches(i + 1))
    if not note.is_content_word(j):
        return []
    return [f"before_{sort}" for sort in _sorts_of_neighbour(note, j, i)]


def _is_surname_first(first: Word, second: Word) -> bool:
    return first.surname is Frequency.COMMON and second.given_name is Frequency.COMMON


def _number_after(note: Note, j: int) -> str:
    if note.kinds.get(j) == "PHONE":
        return "before_phone"
    if j in note.kinds:
        return "before_identifier"
    if is_dose(note, j):
        return "before_dose"
    if note.touches(j):
        return "touches_number"
    return "before_digit" if len(note.norms[j]) == 1 else "before_number"


def _sorts_of_neighbour(note: Note, k: int, i: int) -> list[str]:
    """What the word at `k` is, as far as that bears on its neighbour at `i`."""
    neighbour, entry = note.entries[k], note.entries[i]
    first, second = (neighbour, entry) if k < i else (entry, neighbour)
    found = []
    is_pair = first.given_name >= Frequency.OCCASIONAL and (second.is_name or not second.is_ordinary)
    if is_pair and neighbour.labels.isdisjoint(BEFORE_NAMES):
        found.append("other_half_of_name")
        if second.surname is Frequency.COMMON:
            found.append("half_of_usual_name")
    # An ordinary word beside a possible name is left to the model of neighbours, once that name is decided.
    if neighbour.labels.isdisjoint(_WEIGHED_APART) and (neighbour.is_ordinary or not entry.is_ordinary):
        found.append(_sort_of(neighbour))
    if "place_words" in neighbour.labels and "place_words" in entry.labels:
        found.append("another_place_word")
    if note.is_capitalised(k) and note.is_capitalised(i):
        found.append("another_capital")
    return found


def _sort_of(entry: Word) -> str:
    if not entry.is_ordinary:
        return "name" if entry.is_name else "unlisted_word"
    return "medical_word" if entry.usage is Usage.MEDICAL_WORD else "ordinary_word"
