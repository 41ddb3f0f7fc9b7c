"""From a note to its mentions: lay it out, propose and check in each sentence, then settle the units."""

import json
from bisect import bisect_left
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any

from skmedtx.clinical._resolve import resolve
from skmedtx.text._notes._age import age_mentions, opens_summary
from skmedtx.text._notes._findings._mentions import finding_mentions
from skmedtx.text._notes._language._data import Lists
from skmedtx.text._notes._language._foreign import foreign_words, is_foreign
from skmedtx.text._notes._language._lexicon import Lexicon
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._layout._sections import spans
from skmedtx.text._notes._note import Note, Span
from skmedtx.text._notes._numbers._customs import (
    NEWBORN_WORDS,
    Customs,
    customary_expectation,
    has_rival_units,
    note_expectation,
    settled,
    witnesses,
)
from skmedtx.text._notes._numbers._mentions import number_mentions
from skmedtx.text._notes._numbers._occasions import RECALLED, is_of_variant, is_presenting
from skmedtx.text._notes._numbers._vitals import SIGNS_OF_VITALS, VITAL_SIGNS
from skmedtx.text._notes._sex import pronoun_mention, sex_mentions
from skmedtx.text._notes._terms import Link, Mention, Sentence

_OPENING = 3  # sentences, which are always read for age and sex, since "45M" has no word to mark it
_NEWBORN_OPENING = 60  # tokens, within which a word for a baby is the patient
_FOREIGN = "foreign"  # the context of a sentence in another language
_END = attrgetter("end")
_IS_NUMERIC = attrgetter("numeric")


class Reader:
    """Reads notes for one set of fields. It holds nothing of any note."""

    def __init__(
        self,
        fields: Mapping[str, Mapping[str, Any]],
        cues: Lists,
        sections: Lists,
        excluded: Sequence[str],
        neighbours: Mapping[str, Mapping[str, float]],
    ) -> None:
        self.fields = {name: resolve(name, spec) for name, spec in fields.items()}
        self.surveyed = {name for name, field in self.fields.items() if has_rival_units(field)}
        self._known = witnesses() | self.fields
        known = list(self._known.values())
        self.lexicon = Lexicon(known, cues, sections, self._neighbours(neighbours))
        self._excluded = frozenset(excluded)
        self._ages = [field for field in known if field.concept == "age" and field.type == "number"]
        self._sexes = [field for field in known if field.concept == "sex"]
        self._nameless = [field for field in known if prose(field).keys() & {"units", "beside"}]
        self._vitals = {field.name for field in known if field.concept in VITAL_SIGNS}
        self._personal = {field.name for field in self._ages + self._sexes}
        self._quantities = {field.name for field in known if field.type == "number"}
        self._numbers = self._quantities - self._personal

    def _neighbours(self, neighbours: Mapping[str, Mapping[str, float]]) -> Iterator[tuple[str, Link]]:
        for name in neighbours.keys() & self.fields.keys():
            for word, score in neighbours[name].items():
                yield word, Link(self.fields[name], score=score)

    def mentions(self, note: Note, customs: Customs, *, only_first: bool = False) -> list[Mention]:
        """The mentions of the fields, in the order of the text.

        With `only_first`, a field is not looked for once it has a mention that nothing later can outweigh.
        """
        sentences = self._sentences(note)
        found = self._search(note, sentences, set(self.fields), customs, self.fields if only_first else ())
        return self._completed(note, sentences, found, customs)

    def survey(self, note: Note) -> list[Mention]:
        """All mentions of the fields that have rival units, each read on its own, with no customs."""
        return self._search(note, self._sentences(note), set(self.surveyed), {})

    def survey_and_read(self, note: Note, *, only_first: bool) -> tuple[list[Mention], list[Mention]]:
        """What `survey` gives, and what `mentions` gives with no customs, from one reading."""
        sentences = self._sentences(note)
        once = self.fields.keys() - self.surveyed if only_first else ()
        found = self._search(note, sentences, set(self.fields), {}, once)
        surveyed = [mention for mention in found if mention.field in self.surveyed]
        return surveyed, self._completed(note, sentences, found, {})

    def _completed(
        self, note: Note, sentences: Sequence[Span], found: list[Mention], customs: Customs
    ) -> list[Mention]:
        """The mentions that were found, with what only the whole note tells: sex and doubtful units."""
        for field in self._sexes:
            if not any(mention.field == field.name and _is_decisive(mention) for mention in found):
                included = [span for span in sentences if not self._objection_to_place(span)]
                found += filter(None, [pronoun_mention(note, field, included)])
        if any(map(_is_in_doubt, found)):
            found = self._settled_by_note(note, sentences, found, customs)
        return sorted(found, key=_END)

    def _sentences(self, note: Note) -> list[Span]:
        """The note's sentences, each with all the fields that it may speak of."""
        sentences = list(spans(note))
        _mark_foreign(note, sentences)
        for span in sentences[:_OPENING]:
            span.fields = span.fields | self._personal
        for span in sentences[_OPENING:]:
            opens_with_number = span.start < span.end and note.words[span.start].numeric
            if opens_with_number and opens_summary(note.text, note.starts[span.start]):
                span.fields = span.fields | self._personal
        ends = list(map(_END, sentences))
        for match in chain.from_iterable(sign.finditer(note.text) for sign in SIGNS_OF_VITALS):
            position = bisect_left(ends, bisect_left(note.starts, match.start()))
            if position < len(sentences):
                sentences[position].fields = sentences[position].fields | self._vitals
        proposed = {link.field.name for _, links in note.proposals.values() for link in links}
        for span in sentences if proposed else ():
            span.fields = span.fields | proposed
        return sentences

    def _search(
        self,
        note: Note,
        sentences: Sequence[Span],
        wanted: set[str],
        customs: Customs,
        once: Container[str] = (),
    ) -> list[Mention]:
        """The mentions of the wanted fields. Those of `once` are looked for until one decides them."""
        found = []
        recalled: set[str] = set()  # the fields that have a value which was only told of
        in_doubt: set[str] = set()  # and those that have one whose unit the rest of the note may settle
        for span in sentences:
            if wanted.isdisjoint(span.fields):
                continue
            fields = span.fields & wanted
            if not self._may_give_values(note, span, fields):
                continue
            sentence = note.sentence(span, fields)
            for mention in self._propose(sentence):
                mention = self._in_context(mention, sentence, customs, recalled)
                found.append(mention)
                if _is_in_doubt(mention):
                    in_doubt.add(mention.field)
                elif mention.field in once and _is_decisive(mention) and mention.field not in in_doubt:
                    wanted.discard(mention.field)
        return found

    def _may_give_values(self, note: Note, span: Span, fields: set[str]) -> bool:
        if fields <= self._quantities:
            return any(map(_IS_NUMERIC, note.words[span.start : span.end]))
        return span.start < span.end

    def _propose(self, sentence: Sentence) -> list[Mention]:
        fields = sentence.fields
        mentions = []
        if not fields.isdisjoint(self._numbers):
            mentions += number_mentions(sentence, [field for field in self._nameless if field.name in fields])
        if not fields <= self._quantities:
            mentions += finding_mentions(sentence)
        for field in self._ages:
            if field.name in fields:
                mentions += age_mentions(sentence, field)
        for field in self._sexes:
            if field.name in fields:
                mentions += sex_mentions(sentence, field)
        return mentions

    def _in_context(
        self, mention: Mention, sentence: Sentence, customs: Customs, recalled: set[str]
    ) -> Mention:
        """A mention, checked against its section, its source's customs and the mentions before it."""
        field = self._known[mention.field]
        if objection := self._objection_to_place(sentence):
            return _vetoed(mention, objection)
        if mention.unitless and mention.field in customs:
            mention = settled(mention, field, customary_expectation(field, customs[mention.field]))
        if mention.objection and not mention.candidates:
            return mention
        if field.variant and not is_of_variant(sentence, mention, field):
            return _vetoed(mention, f"not said to be the {field.variant!r} reading")
        if mention.rank == RECALLED and not mention.objection:
            recalled.add(field.name)
        elif field.name in recalled and not mention.rank and not is_presenting(sentence):
            return mention._replace(rank=RECALLED)
        return mention

    def _objection_to_place(self, sentence: Sentence | Span) -> str | None:
        """Why nothing in a sentence counts, if nothing does."""
        if excluded := sentence.sections & self._excluded:
            return f"in the section {min(excluded)!r}"
        return "not in English" if sentence.context == _FOREIGN else None

    def _settled_by_note(
        self, note: Note, sentences: Sequence[Span], found: list[Mention], customs: Customs
    ) -> list[Mention]:
        """The mentions, with each unit that is in doubt read again in the light of the whole note."""
        witnessed = self._search(note, sentences, set(witnesses()), {})
        is_newborn = not NEWBORN_WORDS.isdisjoint(note.norms[:_NEWBORN_OPENING])
        expectations = {}
        for name in {mention.field for mention in found if _is_in_doubt(mention)}:
            field = self.fields[name]
            stated = {mention.unit for mention in found if mention.field == name and not mention.objection}
            customary = customary_expectation(field, customs.get(name, {}))
            expectations[name] = note_expectation(field, customary, witnessed, stated, is_newborn)
        return [
            settled(mention, self.fields[mention.field], expectations[mention.field])
            if _is_in_doubt(mention)
            else mention
            for mention in found
        ]


def _mark_foreign(note: Note, sentences: Sequence[Span]) -> None:
    """Mark all the sentences of a note in another language, or else those that are in one themselves."""
    foreign = foreign_words(note.text, note.written, note.norms)
    if not foreign:
        return
    is_all_foreign = is_foreign(note.norms, foreign)
    for span in sentences:
        if is_all_foreign or is_foreign(note.norms[span.start : span.end], foreign):
            span.context = _FOREIGN


def _is_decisive(mention: Mention) -> bool:
    return not mention.objection and not mention.rank


def _is_in_doubt(mention: Mention) -> bool:
    """Whether it has no unit, and more than one is plausible."""
    return bool(mention.unitless) and len(mention.candidates) > 1


def _vetoed(mention: Mention, objection: str) -> Mention:
    return mention._replace(objection=objection, unitless=(), candidates=())


@lru_cache(maxsize=16)
def reader(rules: str) -> Reader:
    """The reader for a Reader's arguments as JSON. It is kept here, so that estimators hold plain data."""
    return Reader(**json.loads(rules))
