"""Where in the body a finding is, for names that need a site or have a wrong one."""

from skmedtx.clinical._field import Field
from skmedtx.text._notes._context import phrase_edge, phrase_words, words_between
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._terms import Link, Sentence

_LOCATING = ("in", "of", "on", "over", "across", "to", "at", "around", "within", "of his", "of her")
_NO_SITE = ("for", "after", "before", "during", "following", "from", "or", "by", "radiating", "radiates")


def has_right_site(sentence: Sentence, at: int, link: Link) -> bool:
    """Whether the words around a name complete it, if it is partial, and don't put it elsewhere."""
    entry = prose(link.field)
    if link.relation == "if_near":  # "an infarct", and somewhere in its phrase "the pons"
        words = phrase_words(sentence, at)
        return not words.isdisjoint(entry["near"]) and words.isdisjoint(entry.get("not_near", ()))
    if link.relation == "sited":  # "pain in the chest"
        words = _site_words(sentence, at)
        return not words.isdisjoint(entry["sites"]) and words.isdisjoint(entry.get("elsewhere", ()))
    return not _is_elsewhere(sentence, at, link.field)


def _is_elsewhere(sentence: Sentence, at: int, field: Field) -> bool:
    """Whether a name is like the "oedema" of "laryngeal oedema"."""
    entry = prose(field)
    if "elsewhere" not in entry or " " in sentence.terms[at].text:
        return False
    words = phrase_words(sentence, at)
    if sentence.terms[1].text == ":":  # the line's label: "Lungs: congestion and oedema"
        words.add(sentence.terms[0].text)
    if "no" in words:  # "lungs clear no oedema" is two remarks
        words = _site_words(sentence, at)
    is_imaged = "imaging" in sentence.roles and field.concept == "oedema"  # so it lies deep inside
    return (is_imaged or not words.isdisjoint(entry["elsewhere"])) and words.isdisjoint(entry["sites"])


def _site_words(sentence: Sentence, at: int) -> set[str]:
    """The word before a name, and those of a phrase after it that says where it is."""
    terms = sentence.terms
    last = at
    start = at + 1
    if terms[start].text in ("noted", "present", "located", "is", "was"):
        start += 1
    if terms[start].text in _LOCATING:
        edge = phrase_edge(sentence, start, 1)
        last = next(
            (position - 1 for position in range(start, edge) if terms[position].text in _NO_SITE), edge
        )
    is_predicate = terms[at - 1].text in ("is", "are", "was", "were")  # "her legs are swollen"
    return words_between(sentence, max(at - 1 - is_predicate, 0), last)
