"""Keep the rare stems that could be someone's name out of a model of stemmed texts."""

from collections import Counter
from functools import cache
from itertools import chain, filterfalse
from numbers import Integral
from typing import Any, Self

import Stemmer
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx.text._deid._georgian_words import Sort, sort_of
from skmedtx.text._deid._lexicon import lexicon
from skmedtx.text._deid._sources import Frequency
from skmedtx.text._georgian import is_georgian
from skmedtx.text._text_to_text import TextToText, like_input
from skmedtx.text._texts import as_texts

_GEORGIAN_ENDINGS = ("", "ი", "ა", "ე")  # of the dictionary forms that a stem may come from
_GEORGIAN_NAMES = (Sort.GIVEN_NAME, Sort.SURNAME, Sort.POSSIBLE_SURNAME, Sort.CITY)
_MOST_DIGITS_OF_TERM = 3  # as in "p53" and "CA125"
_LIKE_A_TERM = frozenset({"spelt_as_word", "medical_suffix", "no_vowel", "2_letters", "3_letters"})


class RareNameFilter(TextToText, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Drop from stemmed training texts each rare stem that could be a name or a code.

    Only `fit_transform` drops them, so that the steps after it never learn them. Nothing is kept of new
    texts, so `transform` leaves those whole: a misspelt term still shares its letters with the right one.

    Parameters
    ----------
    min_records : int, default=5
        A stem that could be a name is kept only if so many training texts hold it.

    Attributes
    ----------
    n_dropped_ : int
        How many different stems were dropped.
    """

    def __init__(self, min_records: int = 5) -> None:
        self.min_records = min_records

    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the stems that would be dropped."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The training texts, without their rare names."""
        check_scalar(self.min_records, "min_records", Integral, min_val=1)
        texts = as_texts(X)
        n_records = Counter(chain.from_iterable(set(text.split()) for text in texts))
        names = {stem for stem, n in n_records.items() if n < self.min_records and _could_be_name(stem)}
        if len(names) == len(n_records):
            raise ValueError(
                "The texts hold no word to learn from, but for stop words, numbers, and words that could be "
                f"names and are in fewer than {self.min_records} texts."
            )
        self.n_dropped_ = len(names)
        return like_input([" ".join(filterfalse(names.__contains__, text.split())) for text in texts], X)

    def transform(self, X: Any) -> Any:
        """New texts, as they are."""
        check_is_fitted(self)
        return like_input(as_texts(X), X)


def _could_be_name(stem: str) -> bool:
    """Whether a stem is that of a name, or of no word that the dictionaries or its spelling vouch for."""
    if is_georgian(stem):
        return any(sort_of(stem + ending) in _GEORGIAN_NAMES for ending in _GEORGIAN_ENDINGS)
    of_words, of_names = _english_stems()
    if stem in of_words:
        return False
    if not stem.isalpha():
        return sum(map(str.isdigit, stem)) > _MOST_DIGITS_OF_TERM
    if stem in of_names:
        return True
    return _LIKE_A_TERM.isdisjoint(lexicon().word(stem).evidence)


@cache
def _english_stems() -> tuple[frozenset[str], frozenset[str]]:
    """The stems of words that are seldom names, and those of the names of people and towns."""
    sources = lexicon().sources
    stems = Stemmer.Stemmer("english", maxCacheSize=0).stemWords
    people = (sources.given_names, sources.surnames)
    usual_names = {name for names in people for name in names if names[name] > Frequency.RARE}
    words = {word for word in sources.counts if sources.lemmas.get(word, "").islower()}
    # "Kidney" and "Lung" are surnames too, but in a record they are far more often the organs.
    common_names = {name for names in people for name in names if names[name] is Frequency.COMMON}
    terms = sources.medical - common_names - (usual_names - words)
    of_words = set(stems(words)) - set(stems(usual_names)) | set(stems(terms))
    return frozenset(of_words), frozenset(stems([*chain(*people), *sources.towns]))
