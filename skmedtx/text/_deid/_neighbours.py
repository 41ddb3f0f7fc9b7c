"""The rest of a name: whether the word next to a hidden one, or linked to it, is hidden too."""

from collections.abc import Iterable
from typing import NamedTuple

from skmedtx.text._deid._evidence import case_evidence, is_initial, word_evidence
from skmedtx.text._deid._lexicon import AFTER_PLACES, BEFORE_NAMES, Labels, Usage, Word
from skmedtx.text._deid._medicine import is_country, is_drug_or_germ, is_eponym
from skmedtx.text._deid._model import Decide
from skmedtx.text._deid._note import BREAKS, PLACE_KINDS, WORD_KINDS, Note
from skmedtx.text._deid._sources import Frequency

LEFT, RIGHT = -1, 1
_MOST_STEPS = 8  # words that are added on one side of a hidden word
_LONGEST_SHORT_FORM = 4  # letters before a dot that may not end the sentence, as in "Univ."

# What may stand between two words of a name, or between two names, and what the evidence calls it.
_LINKS = {
    (): "space",
    ("-",): "hyphen",
    ("'",): "apostrophe",
    ("'", "s"): "possessive",
    (".",): "dot",
    (",",): "comma",
    (".", ","): "comma",
    ("'", "s", ","): "comma",
    ("\n",): "line_break",
    ("and",): "and",
    (",", "and"): "and",
    ("&",): "and",
    ("/",): "and",
    ("^",): "space",
    ("of",): "of",
    ("of", "the"): "of",
    ("in",): "in",
    ("'", "s", "in"): "in",
    ("to",): "to",
    ("-", "on", "-"): "upon",
    ("-", "upon", "-"): "upon",
}
_LINK_LENGTHS = sorted({len(link) for link in _LINKS}, reverse=True)
_WITHIN_NAME = frozenset({"space", "hyphen", "upon", "apostrophe", "dot", "line_break"})
_PLACES_ONLY = frozenset({"possessive", "of", "in", "to"})
_PARTS_OF_PLACES = AFTER_PLACES | {"saints", "state_code", "particles"}
_WORDS_OF_PLACES = _PARTS_OF_PLACES | {"place_words", "city", "state"}
_ONE_LETTER_WORDS = frozenset("aiwxq")
_UNCOMMON = (Usage.ORDINARY_WORD, Usage.RARE_WORD)


class Neighbour(NamedTuple):
    """A word beside one that is hidden."""

    token: int
    hidden: int  # the token beside which it stands
    side: int  # LEFT or RIGHT of that token
    link: str
    kind: str  # of the hidden token


def hide_neighbours(note: Note, tokens: Iterable[int], decide: Decide) -> None:
    """Extend the name at each of these hidden tokens, on both sides, for as long as `decide` agrees."""
    for i in tokens:
        for side in (LEFT, RIGHT):
            _extend(note, i, side, decide)


def _extend(note: Note, i: int, side: int, decide: Decide) -> None:
    for _ in range(_MOST_STEPS):
        neighbour = _neighbour(note, i, side)
        if neighbour is None:
            return
        if neighbour.token in note.kinds:  # which is extended in its own turn
            if note.kinds[neighbour.token] in WORD_KINDS and _is_one_name(note, neighbour):
                _hide(note, neighbour)
            return
        if _is_vetoed(note, neighbour):
            return
        model = "name_neighbour" if neighbour.kind == "NAME" else "place_neighbour"
        evidence = _evidence(note, neighbour)
        if not _is_sure(note, neighbour, evidence) and not decide(model, neighbour.token, evidence):
            return
        end = _hide(note, neighbour)
        i = neighbour.token if side == LEFT else end - 1


def _is_sure(note: Note, neighbour: Neighbour, evidence: list[str]) -> bool:
    """Whether it is written as the last word of "Askew Hospital", "Salem, OR" or "Stoke-on-Trent" is."""
    is_place = neighbour.kind != "NAME"
    if "closes_with_facilities" in evidence:
        return is_place or note.is_capitalised(neighbour.token)
    if "comma_on_right" in evidence and "state_code" in note.entries[neighbour.token].labels:
        ends_town = note.phrase_end("town", neighbour.hidden - 1) == neighbour.hidden + 1  # "San Antonio"
        return "capitals_in_mixed_line" in evidence and (ends_town or (is_place and not note.is_terse))
    return neighbour.link == "upon"


def _neighbour(note: Note, i: int, side: int) -> Neighbour | None:
    """The word that is linked to token `i` on this side, if there is one."""
    kind = note.kinds[i]
    for length in _LINK_LENGTHS:
        k = i + side * (length + 1)
        first, last = sorted((i, k))
        link = _LINKS.get(tuple(note.norms[first + 1 : last]))
        if link is None or k < 0 or not note.is_word(k):
            continue
        if link == "dot" and _ends_sentence(note, first):
            return None
        has_head = (note.labels_from(last) | note.labels_before(first + 1)) & AFTER_PLACES
        if link in _PLACES_ONLY and kind == "NAME" and not has_head:
            return None
        return Neighbour(k, i, side, link, kind)
    return None


def _ends_sentence(note: Note, i: int) -> bool:
    """Whether the dot after token `i` ends a sentence, unlike that of "J.", "St." or "Univ."."""
    entry = note.entries[i]
    if entry.usage is Usage.EVERYDAY_WORD or len(note.norms[i]) > _LONGEST_SHORT_FORM:
        return True
    if entry.usage is Usage.LETTER or entry.labels & _PARTS_OF_PLACES:
        return False
    return entry.is_name or note.kinds.get(i) == "NAME"


def _is_vetoed(note: Note, neighbour: Neighbour) -> bool:
    """Whether the word can't be part of a name here, or is known to be medicine or a country."""
    k = neighbour.token
    entry = note.entries[k]
    if _is_title_or_label(note, k):
        return True
    if entry.usage is Usage.FUNCTION_WORD:
        return not _could_be_proper(note, neighbour)
    if entry.usage is Usage.LETTER:
        return not is_initial(note, k) or _is_one_letter_word(note, neighbour)
    if _is_plain_word(note, neighbour):
        return True
    if neighbour.link in _WITHIN_NAME:
        return is_eponym(note, k, cued=True)
    return _is_vetoed_in_list(note, neighbour)


def _is_one_letter_word(note: Note, neighbour: Neighbour) -> bool:
    """Whether a letter with no dot is "a", "I" or the "x" of "x 2", and so no initial."""
    k = neighbour.token
    if note.norms[k + 1] in (".", "'"):
        return False
    return neighbour.link not in ("space", "hyphen", "comma") or (
        note.norms[k] in _ONE_LETTER_WORDS
        and (note.is_word(k + 1) or note.is_number(k + 1))
        and k + 1 not in note.kinds
    )


def _is_title_or_label(note: Note, k: int) -> bool:
    """Whether it is a word such as "Dr" or "nephew", or the label of the next field."""
    entry, after = note.entries[k], note.norms[k + 1]
    if after == ":":
        return entry.is_ordinary
    if entry.labels & BEFORE_NAMES and not entry.is_name:
        return not note.labels_before(k) & {"at", "care_cues"}  # where it opens an institution's name
    return "titles" in entry.labels or ("weak_titles" in entry.labels and after == ".")


def _is_plain_word(note: Note, neighbour: Neighbour) -> bool:
    """Whether it is an ordinary word with no capital, which no list has as a name or as part of a place's."""
    k = neighbour.token
    entry = note.entries[k]
    is_form = "form_of_another_word" in entry.evidence and entry.usage not in _UNCOMMON  # "fell"
    is_mostly_a_word = is_form or (entry.usage is Usage.MEDICAL_WORD and entry.given_name < Frequency.COMMON)
    is_name = entry.surname is Frequency.COMMON if is_mostly_a_word else entry.is_name
    if not entry.is_ordinary or is_name or note.is_capitalised(k) or neighbour.link in ("hyphen", "upon"):
        return False
    of_places = note.labels_from(k) & _WORDS_OF_PLACES
    follows_person = neighbour.kind == "NAME" and neighbour.link == "space"
    if of_places and not (follows_person and _is_only_state_code(of_places)):  # "Dr Hill ok with it"
        return False
    could_be_rare_surname = neighbour.link == "space" and entry.usage in _UNCOMMON
    return not could_be_rare_surname or "inflected" in entry.evidence


def _is_only_state_code(labels: Labels) -> bool:
    """Unlike those of "de la Cruz"."""
    return "state_code" in labels and "particles" not in labels


def _is_vetoed_in_list(note: Note, neighbour: Neighbour) -> bool:
    """A word beyond a comma or an "and" is a name of its own, so it meets the checks that any name does."""
    k = neighbour.token
    entry = note.entries[k]
    if entry.usage is Usage.MEDICAL_WORD or "generic" in entry.labels:
        if not entry.is_name and (neighbour.kind == "NAME" or not entry.labels & _PARTS_OF_PLACES):
            return True
    return is_eponym(note, k) or is_country(note, k) or is_drug_or_germ(note, k)


def _could_be_proper(note: Note, neighbour: Neighbour) -> bool:
    """Whether a function word could be a name, as in "Will Smith" and "Salem, OR" but not "Ann will"."""
    k = neighbour.token
    if "state_code" in note.entries[k].labels:
        return neighbour.link == "comma" and not note.is_word(k + 1)
    is_second = neighbour.side == RIGHT and neighbour.link == "space"
    return note.entries[k].given_name is Frequency.COMMON and (note.is_capitalised(k) or not is_second)


def _evidence(note: Note, neighbour: Neighbour) -> list[str]:
    k, i, side, link, kind = neighbour
    place = f"{link}_on_{'left' if side == LEFT else 'right'}"
    found = [*word_evidence(note, k), place]
    if note.is_terse:
        found.append("in_shorthand")
    elif note.is_marked(k) and link == "space":
        found.append("capitals_run_on")
    if case_evidence(note, k) == "lower_case_in_mixed_line" and note.words[i][0].isupper():
        found.append("lacks_its_neighbours_capital")
    if side == RIGHT and link in ("space", "possessive", "dot", "line_break"):
        found += [f"closes_with_{label}" for label in note.labels_from(k) & AFTER_PLACES]
    if kind == "NAME":
        return found + _name_evidence(note, neighbour)
    found += [f"is_in_{label}_{place}" for label in note.entries[k].labels & {"saints", "state_code"}]
    if link not in _WITHIN_NAME and note.labels_from(k) & {"town", "state"}:
        found.append("linked_town")
    if link == "of" and note.labels_from(min(i, k)) & AFTER_PLACES:
        found.append("head_and_of")  # "University of Leeds"
    return found


def _name_evidence(note: Note, neighbour: Neighbour) -> list[str]:
    """What the link says of two words of a person's name."""
    k, i, _, link, _ = neighbour
    first, second = sorted((i, k))
    found = []
    if note.entries[k].usage is Usage.LETTER:
        found.append("initial_with_dot" if note.norms[k + 1] == "." else "initial_without_dot")
    if link == "comma" and note.entries[second].given_name:
        found.append("surname_comma_given_name")
        if note.entries[first].surname is Frequency.COMMON and "patients" in note.labels_before(first):
            found.append("patient_surname_first")
    if link == "dot" and note.entries[first].usage is not Usage.LETTER:
        found.append("dot_ends_sentence")
    elif link in _WITHIN_NAME:
        found += _parts_of_name(note, neighbour)
    return found


def _parts_of_name(note: Note, neighbour: Neighbour) -> list[str]:
    """Whether two words side by side are what a person's name is made of."""
    k, i, side, _, _ = neighbour
    first, second = note.entries[min(i, k)], note.entries[max(i, k)]
    found = []
    if side == LEFT and note.labels_before(k) & BEFORE_NAMES and not first.is_ordinary:
        found.append("between_cue_and_name")
    if side == LEFT and _is_unusual(first) and second.given_name < Frequency.COMMON:
        found.append("unusual_word_before_surname")
    if "particles" in first.labels and "inflected" not in second.evidence:
        found.append("particle_first")
    if note.kinds.get(i - side) == "NAME" and note.entries[i].usage is not Usage.LETTER:
        found.append("name_has_two_words_already")
    elif first.given_name >= Frequency.OCCASIONAL or first.usage is Usage.LETTER:
        found.append("given_name_first")
        if second.is_name or not second.is_ordinary:
            found.append("given_name_then_surname")
    return found


def _is_unusual(entry: Word) -> bool:
    return not entry.is_ordinary or (entry.usage is Usage.RARE_WORD and "inflected" not in entry.evidence)


def _is_one_name(note: Note, neighbour: Neighbour) -> bool:
    """Whether the link belongs to the name, so that one placeholder stands for both words."""
    first, second = sorted((neighbour.token, neighbour.hidden))
    if neighbour.link == "dot":
        return note.entries[first].usage is Usage.LETTER or bool(
            note.entries[first].labels & _PARTS_OF_PLACES
        )
    if neighbour.link in _WITHIN_NAME or neighbour.link == "possessive":
        return True
    has_head = bool(note.labels_before(first + 1) & AFTER_PLACES)
    if has_head or note.kinds.get(first, neighbour.kind) in PLACE_KINDS:
        return neighbour.link != "to"
    is_surname_alone = note.kinds.get(first - 1) != "NAME" or note.norms[first - 1] in ("'", "-", *BREAKS)
    return neighbour.link == "comma" and is_surname_alone and bool(note.entries[second].given_name)


def _hide(note: Note, neighbour: Neighbour) -> int:
    """Hide a neighbour, with the rest of any listed phrase that it opens, and give the end of that."""
    k, kind = neighbour.token, neighbour.kind
    end = k + 1
    if neighbour.side == RIGHT:
        if kind == "NAME" and note.labels_from(k) & {"facilities"}:
            kind = "INSTITUTION"
        if kind != "NAME":
            end = max(end, *(note.phrase_end(label, k) for label in ("town", "state", "facilities")))
    elif kind == "NAME" and "place_cues" in note.labels_before(k):
        kind = "PLACE"
    if _is_one_name(note, neighbour):
        note.hide(min(k, neighbour.hidden), max(end, neighbour.hidden + 1), kind)
    else:
        note.hide(k, end, kind)
    return end
