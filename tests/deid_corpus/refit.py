"""Refit Deidentifier's weights, and write them to skmedtx/text/data/deid/weights.toml.

    python -m tests.deid_corpus.refit

Run it after any change to the evidence, the word lists or the notes in this folder.
"""

import dataclasses
import random
from collections import defaultdict

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from skmedtx.text._deid._finder import hidden_words, hide_by_label, hide_by_shape
from skmedtx.text._deid._lexicon import Lexicon
from skmedtx.text._deid._lists import WARD_LISTS, union
from skmedtx.text._deid._model import THRESHOLDS, WEIGHTS, Model
from skmedtx.text._deid._month_day import hide_month_days
from skmedtx.text._deid._neighbours import hide_neighbours
from skmedtx.text._deid._note import Note
from skmedtx.text._deid._sources import Frequency, load_sources
from skmedtx.text._deid._words import hide_words, is_vetoed, model_for, propose
from tests.deid_corpus.notes import CASINGS, FOLDER, TYPO_RATE, Writer, read_notes

ROUNDS = 10  # times that each note is written in each casing, with other identifiers and typos
INVERSE_PENALTY = 0.3
INVERSE_PENALTY_OF_PARTS = 0.1  # of the word models, whose weights are each the sum of three
# One writer made both the lists and the notes, so the lists know too much of the notes. Without this share of
# the shorthand and the rare words, the model meets unlisted words that are no names, as it will in real
# notes.
WITHHELD = 0.3
# Real notes have far fewer identifiers than these, so each other word counts as several.
OTHER_WORD_WEIGHT = 2
HIGHER_THRESHOLD = 0.5
WORD_MODELS = [name for name in THRESHOLDS if "_word_" in name]
RARE_COUNT = 200  # words that are rarer than this stand in for the medical terms that no dictionary has
# The shares of plain words that give way to a name, where no cue would lead one to expect it.
STRAY_NAMES_IN_PROSE = 0.015
STRAY_NAMES_IN_SHORTHAND = 0.006
FILES = (
    (FOLDER / "shift_notes.txt", TYPO_RATE, STRAY_NAMES_IN_SHORTHAND, CASINGS),
    (FOLDER / "prose.txt", 0.0, STRAY_NAMES_IN_PROSE, ("as written", "as written", "capitals", "lower case")),
    (FOLDER.parent / "benchmarks" / "deidentifier_texts.txt", 0.0, STRAY_NAMES_IN_PROSE, ("as written",)),
)
HEADER = "# The log odds that each piece of evidence adds. Written by `python -m tests.deid_corpus.refit`.\n"


def with_words_withheld(sources, rng):
    rare = {word for word in sources.lemmas if sources.counts.get(word, 0) < RARE_COUNT}
    words = sorted(union(*WARD_LISTS.keys() - {"ward_words"}) | rare)
    withheld = set(rng.sample(words, int(WITHHELD * len(words))))
    lemmas = {word: lemma for word, lemma in sources.lemmas.items() if word not in withheld}
    return dataclasses.replace(
        sources,
        medical=sources.medical - withheld,
        lemmas=lemmas,
        given_names=with_names_withheld(sources.given_names, rng),
        surnames=with_names_withheld(sources.surnames, rng),
    )


def with_names_withheld(names, rng):
    """Names that are not common stand in for those that no list has."""
    uncommon = sorted(name for name in names if names[name] < Frequency.COMMON)
    withheld = set(rng.sample(uncommon, int(WITHHELD * len(uncommon))))
    return {name: frequency for name, frequency in names.items() if name not in withheld}


def written_notes(sources):
    """Each note as the finders see it, and which of its characters are identifiers."""
    whole, rng = Lexicon(sources), random.Random(0)
    # Every other round withholds words, each a draw of its own, so that the weights rest on no single draw.
    lexicons = [Lexicon(with_words_withheld(sources, rng)) if n % 2 else whole for n in range(ROUNDS)]
    writer = Writer(sources, seed=0)
    for path, typo_rate, stray_rate, casings in FILES:
        for template in read_notes(path):
            for number in range(ROUNDS):
                for casing in casings:
                    text, is_identifier = writer.write(template, casing, typo_rate, stray_rate)
                    note = Note(text, lexicons[number])
                    yield note, [is_identifier[start] for start in note.starts[: note.size]]


def fit(examples, inverse_penalty=INVERSE_PENALTY, other_weight=1):
    """The weights of a logistic regression on (evidence, whether it is an identifier) pairs."""
    vectorizer = DictVectorizer()
    X = vectorizer.fit_transform(dict.fromkeys(evidence, 1) for evidence, _ in examples)
    y = [int(label) for _, label in examples]
    regression = LogisticRegression(C=inverse_penalty, class_weight={0: other_weight, 1: 1}, max_iter=1000)
    regression.fit(X, y)
    print(f"{len(y):,} candidates, of which {sum(y):,} are identifiers")
    weights = zip(vectorizer.feature_names_, regression.coef_[0], strict=True)
    return {"intercept": regression.intercept_[0], **dict(weights)}


def fit_words(examples):
    """A word model's weight is the sum of parts: one that all share, its sort of word's, and its style's."""

    def parts(name, piece):
        return [piece, *(f"{group}/{piece}" for group in name.split("_word_"))]

    pooled = [
        (
            [
                part
                for piece in ["intercept", *evidence]
                for part in parts(name, piece)
                if part != "intercept"
            ],
            label,
        )
        for name in WORD_MODELS
        for evidence, label in examples[name]
    ]
    weights = fit(pooled, INVERSE_PENALTY_OF_PARTS, OTHER_WORD_WEIGHT)
    pieces = [piece for piece in weights if "/" not in piece]
    return {
        name: {piece: sum(weights.get(part, 0) for part in parts(name, piece)) for piece in pieces}
        for name in WORD_MODELS
    }


def recorder(gold, examples):
    """A stand-in for the models, which records each candidate and decides by its label."""

    def decide(name, token, evidence):
        examples[name].append((evidence, gold[token]))
        return gold[token]

    return decide


def main():
    notes = list(written_notes(load_sources()))
    examples = defaultdict(list)
    for note, gold in notes:
        record = recorder(gold, examples)
        numbers = hide_by_shape(note)
        hide_month_days(note, numbers, record)
        hide_by_label(note, numbers)
        for candidate in propose(note):
            if not is_vetoed(note, candidate):
                record(model_for(note, candidate.token), *candidate)
    weights = {"month_day": fit(examples["month_day"]), **fit_words(examples)}

    # Neighbours are met beside the words that the word models hide, rightly or not. Those models miss more
    # in new notes than in the ones that they were fitted on, and a higher threshold makes up for that.
    models = {name: Model(weights[name], HIGHER_THRESHOLD) for name in WORD_MODELS}
    for note, gold in notes:
        hide_words(note, lambda name, _, evidence: models[name].accepts(evidence))
        hide_neighbours(note, hidden_words(note), recorder(gold, examples))
    weights |= {name: fit(examples[name]) for name in ("name_neighbour", "place_neighbour")}

    lines = [HEADER]
    for name, of_model in weights.items():
        lines.append(f"\n[{name}]\n")
        lines += [f"{piece} = {weight:.2f}\n" for piece, weight in of_model.items()]
    WEIGHTS.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
