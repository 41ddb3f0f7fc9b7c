"""The work on one chunk of texts, which may run in another process."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skmedtx.text._deid._corpus import MEDICINE, CorpusWords, Counts
from skmedtx.text._deid._date_shift import count_orders
from skmedtx.text._deid._finder import hide_all, merge
from skmedtx.text._deid._forms import form_lines
from skmedtx.text._deid._languages import hide_other_languages
from skmedtx.text._deid._lexicon import lexicon
from skmedtx.text._deid._mentions import known_names
from skmedtx.text._deid._note import Note, Span


class Settings(NamedTuple):
    """The step's parameters that bear on what is found."""

    names: str  # the known ones, one a line
    is_form: bool


class Reading(NamedTuple):
    """What was found in a text before anything was learnt."""

    spans: list[Span]
    hidden: tuple[str, ...]  # the words that are hidden somewhere in it
    shown: tuple[str, ...]  # and those that are not, somewhere


@dataclass
class Survey:
    """How some texts use their words, and in which order they write day and month."""

    counts: Counts = field(default_factory=Counts)
    date_orders: Counter[str] = field(default_factory=Counter)
    readings: list[Reading] = field(default_factory=list)

    def add(self, other: "Survey") -> None:
        """Add the next chunk of texts."""
        self.counts.add(other.counts)
        self.date_orders.update(other.date_orders)
        self.readings += other.readings

    def spans_that_stand(self, learnt: Mapping[str, str]) -> list[list[Span] | None]:
        """Each reading's spans, or None if it hides a word that is medicine or shows one that is a name."""
        medicine = {word for word, kind in learnt.items() if kind == MEDICINE}
        names = learnt.keys() - medicine
        return [
            spans if medicine.isdisjoint(hidden) and names.isdisjoint(shown) else None
            for spans, hidden, shown in self.readings
        ]


def survey_texts(texts: Sequence[str], settings: Settings, keep_readings: bool) -> Survey:
    """Read the texts with nothing learnt."""
    survey = Survey()
    for text in texts:
        note = Note(text, lexicon())
        survey.counts.add_note(note, hide_all(note, learnt={}))
        survey.date_orders.update(count_orders(text, note.spans))
        if keep_readings:
            hidden, shown = _hidden_and_shown(note)
            survey.readings.append(Reading(_final_spans(note, text, settings), hidden, shown))
    return survey


def find_spans(
    texts: Sequence[str], settings: Settings, learnt: Mapping[str, str], salt: bytes
) -> list[list[Span]]:
    """Each text's identifiers. `learnt` has the fitted words, by their digests with this `salt`."""
    corpus_words = CorpusWords(learnt, salt)
    found = []
    for text in texts:
        note = Note(text, lexicon())
        hide_all(note, corpus_words.in_note(note))
        found.append(_final_spans(note, text, settings))
    return found


def _hidden_and_shown(note: Note) -> tuple[tuple[str, ...], tuple[str, ...]]:
    shown = note.norms.copy()
    for i in note.kinds:
        shown[i] = ""
    return tuple({note.norms[i] for i in note.kinds}), tuple(set(shown))


def _final_spans(note: Note, text: str, settings: Settings) -> list[Span]:
    """The note's spans, with those from which nothing is learnt."""
    known_names(settings.names).hide(note)
    hide_other_languages(note)
    lines = form_lines(text) if settings.is_form else []
    return merge(note.text, lines + note.spans)
