"""Every phrase that means something in a note, arranged for longest-match lookup."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._typos import TypoCorrector
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._language._data import Key, Lists, builtin, key_of, word_key
from skmedtx.text._notes._language._prose import lookalikes, phrases, prose
from skmedtx.text._notes._numbers._quantities import NUMBER_WORDS
from skmedtx.text._notes._terms import NOTHING, Link, Term
from skmedtx.text._phrases import Trie
from skmedtx.text._tokens import plain_form

BREAKS = frozenset([".", "!", ":", "\n", "\n\n"])  # the tokens at which a sentence may end
# Most words share these, which keeps them small.
_NO_FIELDS: set[str] = set()
_NO_PHRASES: Trie[Term] = Trie()

_MOST_WORDS = 80_000  # that are remembered at once
_PLURAL_ABBREVIATIONS = ("tia", "dvt", "cva", "wbc", "rbc", "uti")
_REGULAR_PLURAL = re.compile("[^aiosu]s$")

# Lengths, in letters.
_SHORTEST_WITH_PLURAL = 4
_SHORTEST_SURE_PLURAL = 8  # a shorter word in -s, such as "measles" or "rickets", may have no singular
_SHORTEST_DISTINCTIVE = 8  # for a category to count with no name beside it
_SHORTEST_CORRECTED_VERB = 9  # a shorter form in -ing or -ed is too often one edit from another


@dataclass(slots=True)
class Word:
    """What is known of one token, whatever surrounds it."""

    norm: str  # its plain form
    key: str  # and that in its usual spelling
    term: Term
    next: dict[str, Trie[Term]]  # the phrases that start with it, by their second word
    fields: set[str]  # those that it may speak of, whatever follows
    fields_by_next: dict[str, set[str]]  # and those that it may speak of before certain words
    marked: bool  # it may end a sentence, or make one worth reading
    numeric: bool
    cased: bool  # it means something else when written with certain capitals
    is_special: bool  # its term depends on how it is written, or on the text that follows


class Lexicon(dict[str, Word]):
    """Written tokens' meanings for one set of wanted fields, worked out when each is first met."""

    def __init__(
        self, fields: Sequence[Field], cues: Lists, sections: Lists, proposed: Iterable[tuple[str, Link]] = ()
    ) -> None:
        self.root: Trie[Term] = Trie()
        self.cased: dict[str, Term] = {}  # the names that must be written with just their capitals
        self.measure_ends: set[str] = set()  # the last words of the names of numbers
        self.headings: dict[Key, set[str]] = defaultdict(set)  # a heading -> the sections that it opens
        self._fields: dict[str, set[str]] = defaultdict(set)
        self._fields_by_next: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._name_words: set[str] = set()
        self._known: set[str] = set()
        self._by_norm: dict[str, Word] = {}
        self._terms: dict[Key, Term] = {}

        for lists in (builtin("cues"), cues):
            self._add_cues(lists)
        for lists in (builtin("sections"), sections):
            self._add_headings(lists)
        self.heading_starts = {key[0] for key in self.headings if key}
        self._add_vocabulary()
        for field in fields:
            self._add_wanted(field)
        self._lend_measures()
        self._add_short_forms()
        for phrase, link in proposed:
            if not self._known.issuperset(key_of(phrase)):
                self._add_name(phrase, link, wanted=True)
        self._corrector = TypoCorrector(word for word in self._name_words if not _is_short_verb(word))

    def term_of(self, phrase: str) -> Term:
        """What a whole phrase means, which is `NOTHING` if it is not known."""
        return self.cased.get(phrase) or self._terms.get(key_of(phrase), NOTHING)

    def __missing__(self, written: str) -> Word:
        if len(self) > _MOST_WORDS:
            self.clear()
            self._by_norm.clear()
        norm = plain_form(written)
        word = self._by_norm.get(norm) or self._word(norm)
        self[written] = self._by_norm[norm] = word
        return word

    def _word(self, norm: str) -> Word:
        key = word_key(norm)
        if key not in self._known:
            key = self._corrector.correct(key)
        node = self.root.next.get(key) or _NO_PHRASES
        term = node.value or Term(key)
        numeric = key[0].isdecimal() or key in NUMBER_WORDS
        cased = any(form in self.cased for form in (key.upper(), key.title(), key[:-1].upper() + "s"))
        return Word(
            norm,
            key,
            term,
            node.next,
            fields=self._fields.get(key, _NO_FIELDS),
            fields_by_next=self._fields_by_next.get(key, {}),
            marked=key in BREAKS or key in self._fields or key in self._fields_by_next,
            numeric=numeric,
            cased=cased,
            is_special=numeric or cased or bool(term.links),
        )

    def _add_cues(self, cues: Lists) -> None:
        for role, listed in cues.items():
            for phrase in listed:
                self._term(key_of(phrase)).roles |= {role}
                if "n't" in phrase:  # which is often typed with no apostrophe
                    self._term(key_of(phrase.replace("n't", "nt"))).roles |= {role}

    def _add_headings(self, sections: Lists) -> None:
        for section, headings in sections.items():
            for heading in headings:
                self.headings[key_of(heading)].add(section)

    def _add_short_forms(self) -> None:
        """Let "w/" be the very term that "with" is."""
        for short, full in builtin("abbreviations")["short_forms"].items():
            self._known.update(key_of(short))
            self.root.add(key_of(short)).value = self._term(key_of(full))

    def _add_vocabulary(self) -> None:
        """Add the names of all concepts, so that a longer one can hide a wanted one inside it."""
        for concept in vocabulary().values():
            if not concept.family_of:
                for phrase, link in phrases(concept):
                    self._add_name(phrase, link, wanted=False)
        for phrase in lookalikes():
            for key in _inflections(key_of(phrase)):
                self._term(key).roles |= {"name"}

    def _add_wanted(self, field: Field) -> None:
        for phrase, link in phrases(field):
            self._add_name(phrase, link, wanted=True)
        for word in prose(field).get("signs", ()):
            self._fields[word_key(word)].add(field.name)
        if field.type == "category" and not field.concept and not field.ordered:
            self._add_distinctive_values(field)

    def _add_distinctive_values(self, field: Field) -> None:
        """Let a category such as "adenocarcinoma" count alone, as one such as "moderate" can't."""
        for value, others in field.values.items():
            for spelling in (value, *others):
                key = key_of(spelling.replace("_", " "))
                is_common = all(self._term((word,)).roles - {"name", "finding", "boolean"} for word in key)
                if len(spelling) >= _SHORTEST_DISTINCTIVE and not is_common:
                    self._add_name(" ".join(key), Link(field, "value", value), wanted=True)

    def _lend_measures(self) -> None:
        """Let "high blood pressure", the name of a finding, still name the measure in "... of 180/100"."""
        for key, term in self._terms.items():
            if "finding" not in term.roles or "measure" in term.roles:
                continue
            first = self._terms.get(key[:1], NOTHING)
            rest = self._terms.get(key[1:], NOTHING)
            if "link" in first.roles and "measure" in rest.roles:
                lent = [link for link in rest.links if link.field.type != "boolean"]
                term.roles |= {"measure"}
                term.concepts |= rest.concepts
                term.links = tuple(dict.fromkeys([*term.links, *lent]))

    def _add_name(self, phrase: str, link: Link, *, wanted: bool) -> None:
        key = key_of(phrase)
        if not key:
            return
        if phrase != phrase.lower():
            terms = [self.cased.setdefault(phrase, Term(key[0]))]
        else:
            terms = [self._term(form) for form in _inflections(key)]
        self._name_words.update(key)
        if link.field.type == "number" and link.relation != "beside":
            self.measure_ends.add(key[-1])
        for term in terms:
            if link.relation not in ("beside", "value", "sited"):
                self._mark_as_name(term, key, link.field)
            if wanted:
                self._link(term, link)

    def _mark_as_name(self, term: Term, key: Key, field: Field) -> None:
        term.roles |= {"name", "measure" if field.type == "number" else "finding"}
        if field.type == "boolean":
            term.roles |= {"boolean"}
        term.concepts |= {field.concept or field.name}
        if len(key) > 1 and "pseudo" not in term.roles:  # "urine sodium" also says what the specimen is
            term.roles |= self._terms.get(key[:1], NOTHING).roles & {"specimen", "blood"}

    def _link(self, term: Term, link: Link) -> None:
        if link not in term.links:
            # "former smoker" is both a name of smoking and its past, and the second says more.
            weaker = Link(link.field) if link.relation in ("former", "denial", "kind") else None
            term.links = (*(other for other in term.links if other != weaker), link)
        if link.relation == "beside":
            return
        # A sentence is worth reading if it has a name's first two words. "History of" is in too many.
        first, *rest = term.text.removeprefix("history of ").split()
        fields = self._fields_by_next[first][rest[0]] if rest else self._fields[first]
        fields.add(link.field.name)

    def _term(self, key: Key) -> Term:
        """A phrase's term, which is made if it is new."""
        if key not in self._terms:
            self._known.update(key)
            self._terms[key] = Term(" ".join(key))
            self.root.add(key).value = self._terms[key]
        return self._terms[key]


def _inflections(key: Key) -> list[Key]:
    """A name, and its plural or singular."""
    *head, last = key
    forms = [key]
    if not last.isalpha():
        return forms
    if len(last) >= _SHORTEST_WITH_PLURAL or last in _PLURAL_ABBREVIATIONS:
        forms.append((*head, _plural(last)))
    if len(last) >= _SHORTEST_SURE_PLURAL and _REGULAR_PLURAL.search(last):
        forms.append((*head, last[:-1]))
    return forms


def _plural(word: str) -> str:
    if word.endswith("y"):
        return word[:-1] + "ies"
    if word.endswith(("s", "sh")):
        return word + "es"
    return word + "s"


def _is_short_verb(word: str) -> bool:
    return len(word) < _SHORTEST_CORRECTED_VERB and word.endswith(("ing", "ed"))
