"""The evidence on a word that lies further off: what its sentence is about, and the phrase that it opens."""

from skmedtx.text._deid._lexicon import CUES, Usage
from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._note import BREAKS, Note

_SOCIAL = union("social", "relatives")
_SENTENCE_ENDS = BREAKS | {".", ";"}
_MEDICAL = (Usage.MEDICAL_WORD, Usage.EPONYM)
_BEFORE_BUILDING = frozenset({"to", "from", "on", "for"})
_FLOORS = frozenset(map(str, range(1, 16)))
_AFTER_QUANTITY = LISTS["units"] | set("/-%:x")
_TOPIC_REACH = 6  # tokens on either side
_FACILITY_REACH = 3  # words from the first of a name to a head such as "Hospital"
_SIGNATURE_REACH = 5  # tokens from the end of the text
_MOST_COUNTED = 3


def wider_context(note: Note, i: int) -> list[str]:
    """The evidence on token `i` that lies beyond the tokens next to it."""
    found = _company(note, i)
    if head := _facility_ahead(note, i):
        found.append(f"leads_to_{head}")
    if _is_in_proper_phrase(note, i):
        found.append("in_proper_phrase")
    if _ends_noun_phrase(note, i):
        found.append("after_article_and_word")
    if _precedes_floor(note, i):
        found.append("before_floor")
    if _opens_listed_place(note, i):
        found.append("opens_place_of_several_words")
    if note.norms[i + 1] == "," and _precedes_state(note, i):
        found.append("before_state")
    if note.size - i <= _SIGNATURE_REACH and _opens_short_sentence(note, i):
        found.append("signs_off")
    return found


def _is_in_proper_phrase(note: Note, i: int) -> bool:
    """Whether it is in a run of capitalised words within a sentence, which name no service or treatment."""
    if not note.is_capitalised(i):
        return False
    start, end = i, i + 1
    while i - start < _FACILITY_REACH and note.is_capitalised(start - 1) and note.is_content_word(start - 1):
        start -= 1
    while end - i <= _FACILITY_REACH and note.is_capitalised(end):
        end += 1
    if not note.is_marked(start) or note.norms[end] == ":":
        return False
    entries = note.entries[start:end]
    if entries[-1].labels & {"heads", "weak_heads"}:  # "Framingham Risk Score"
        return False
    return not all("generic" in entry.labels or entry.usage in _MEDICAL for entry in entries)


def _ends_noun_phrase(note: Note, i: int) -> bool:
    """Whether it stands as in "a small burr", where no name would."""
    before = note.entries[i - 1]
    is_described = note.is_content_word(i - 1) and before.is_ordinary and before.labels.isdisjoint(CUES)
    return is_described and note.norms[i - 2] in ("a", "an", "the", "with")


def _precedes_floor(note: Note, i: int) -> bool:
    """Whether it stands as a building does in "moved to Askew 6"."""
    if note.norms[i - 1] not in _BEFORE_BUILDING or note.norms[i + 1] not in _FLOORS:
        return False
    return not note.touches(i + 1) and note.norms[i + 2] not in _AFTER_QUANTITY


def _opens_listed_place(note: Note, i: int) -> bool:
    """Small towns have names such as "Left Hand", so one made of ordinary words needs a capital or a cue."""
    end = max(note.phrase_end("town", i), note.phrase_end("state", i))
    if end <= i + 1:
        return False
    if note.labels_from(i) & {"city", "state"} or note.is_marked(end - 1):
        return True
    return "place_cues" in note.labels_before(i) or not all(e.is_ordinary for e in note.entries[i:end])


def _precedes_state(note: Note, i: int) -> bool:
    """Many states' codes are medical too, as in "CAD, MI", so only a town or a capital may come first."""
    labels = note.labels_from(i + 2)
    is_town = "town" in note.entries[i].labels and not note.entries[i].is_ordinary
    return "state" in labels or ("state_code" in labels and (is_town or note.is_marked(i)))


def _facility_ahead(note: Note, i: int) -> str:
    """The list that has a head such as "Hospital", if only words of a name stand before it."""
    j = i
    for _ in range(_FACILITY_REACH):
        j = note.skip(note.past_possessive(j + 1), {"-"})
        if not note.is_word(j):
            break
        labels = note.labels_from(j)
        for head in ("facilities", "weak_facilities"):
            if head in labels and note.is_capitalised(j) >= note.is_capitalised(i):
                return head
        if not _could_be_in_name(note, j):
            break
    return ""


def _could_be_in_name(note: Note, j: int) -> bool:
    entry = note.entries[j]
    if not note.is_content_word(j):
        return False
    is_listed = entry.is_name or bool(entry.labels & {"place_words", "town", "generic"})
    return is_listed or not entry.is_ordinary or note.is_capitalised(j)


def _opens_short_sentence(note: Note, i: int) -> bool:
    before = note.norms[i - 1]
    return i > _SIGNATURE_REACH and (before in BREAKS or before in (".", "-"))


def _company(note: Note, i: int) -> list[str]:
    """Whether the words around it, in its sentence, are about people or about medicine."""
    near = _up_to_sentence_end(note.norms[max(i - _TOPIC_REACH, 0) : i][::-1])
    near += _up_to_sentence_end(note.norms[i + 1 : i + 1 + _TOPIC_REACH])
    n_medical = sum(map(note.lexicon.sources.medical.__contains__, near))
    found = [f"among_{min(n_medical, _MOST_COUNTED)}_medical_words"]
    if not _SOCIAL.isdisjoint(near):
        found.append("among_social_words")
    return found


def _up_to_sentence_end(norms: list[str]) -> list[str]:
    for n, norm in enumerate(norms):
        if norm in _SENTENCE_ENDS:
            return norms[:n]
    return norms
