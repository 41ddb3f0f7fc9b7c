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
    """Drop from stemmed texts each stem that could be a name or a code, unless many training texts hold it.

    Parameters
    ----------
    min_records : int, default=5
        A stem that could be a name is kept only if so many training texts hold it.

    Attributes
    ----------
    n_common_ : int
        How many stems so many training texts hold.
    """

    def __init__(self, min_records: int = 5) -> None:
        self.min_records = min_records

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which stems are common."""
        check_scalar(self.min_records, "min_records", Integral, min_val=1)
        n_records = Counter(chain.from_iterable(set(text.split()) for text in as_texts(X)))
        # Private, since the HTML repr prints public fitted attributes.
        self._common = sorted(stem for stem, n in n_records.items() if n >= self.min_records)
        self.n_common_ = len(self._common)
        if not self._common and all(map(_could_be_name, n_records)):
            raise ValueError(
                "The texts hold no word to learn from, but for stop words, numbers, and words that could be "
                f"names and are in fewer than {self.min_records} texts."
            )
        return self

    def transform(self, X: Any) -> Any:
        """The texts without those stems."""
        check_is_fitted(self)
        texts = as_texts(X)
        rare = set(chain.from_iterable(map(str.split, texts))).difference(self._common)
        names = set(filter(_could_be_name, rare))
        return like_input([" ".join(filterfalse(names.__contains__, text.split())) for text in texts], X)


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
