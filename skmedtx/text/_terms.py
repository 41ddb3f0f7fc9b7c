"""From stemmed texts to the tf-idf of their terms, without the rare stems that could be someone's name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, count
from numbers import Integral
from typing import Any, Self

import numpy as np
import Stemmer
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx.text._deid._georgian_words import Sort, sort_of
from skmedtx.text._deid._lexicon import lexicon
from skmedtx.text._deid._sources import Frequency
from skmedtx.text._georgian import is_georgian
from skmedtx.text._texts import as_texts, text_tags

_GEORGIAN_ENDINGS = ("", "ი", "ა", "ე")  # of the dictionary forms that a stem may come from
_GEORGIAN_NAMES = (Sort.GIVEN_NAME, Sort.SURNAME, Sort.POSSIBLE_SURNAME, Sort.CITY)
_MOST_DIGITS_OF_TERM = 3  # as in "p53" and "CA125"
_LIKE_A_TERM = frozenset({"spelt_as_word", "medical_suffix", "no_vowel", "2_letters", "3_letters"})


class TermWeigher(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weigh the stems of texts, or their runs of letters, as ``TfidfVectorizer(sublinear_tf=True)`` does.

    Parameters
    ----------
    run_length : int, default=None
        The terms are the runs of so many letters in each stem, padded with spaces. None means whole stems.
    min_records : int, default=5
        A stem that could be a name is kept only if so many training texts hold it.

    Attributes
    ----------
    terms_ : list of str
        The term of each column.
    """

    def __init__(self, run_length: int | None = None, *, min_records: int = 5) -> None:
        self.run_length = run_length
        self.min_records = min_records

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the terms and their weights."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> sparse.csr_matrix:
        """Learn the terms, and weigh them in the same texts."""
        check_scalar(self.min_records, "min_records", Integral, min_val=1)
        stems, stem_counts = _count(map(str.split, as_texts(X)))
        n_records = stem_counts.getnnz(axis=0)
        kept = [
            stem
            for stem, n in zip(stems, n_records, strict=True)
            if n >= self.min_records or not _could_be_name(stem)
        ]
        self.terms_ = sorted(set(chain.from_iterable(map(self._terms_of, kept))))
        if not self.terms_:
            raise ValueError(
                "The texts hold no word to learn from, but for stop words, numbers, and words that could be "
                f"names and are in fewer than {self.min_records} texts."
            )
        self._columns = {term: column for column, term in enumerate(self.terms_)}
        counts = self._term_counts(stems, stem_counts)
        self._tf_idf = TfidfTransformer(sublinear_tf=True).fit(counts)
        return self._tf_idf.transform(counts, copy=False)

    def transform(self, X: Any) -> sparse.csr_matrix:
        """A row of unit length for each text."""
        check_is_fitted(self)
        counts = self._term_counts(*_count(map(str.split, as_texts(X))))
        return self._tf_idf.transform(counts, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The term of each column."""
        check_is_fitted(self)
        return np.array(self.terms_, object)

    def __sklearn_tags__(self) -> Tags:
        return text_tags(super().__sklearn_tags__())

    def _terms_of(self, stem: str) -> list[str]:
        if self.run_length is None:
            return [stem]
        padded = f" {stem} "
        return [padded[at : at + self.run_length] for at in range(max(len(padded) - self.run_length, 0) + 1)]

    def _term_counts(self, stems: Sequence[str], stem_counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Texts by terms. Each different stem is cut up once, which is far quicker than each use of it."""
        columns = [
            [self._columns[term] for term in self._terms_of(stem) if term in self._columns] for stem in stems
        ]
        counts = stem_counts @ _matrix(columns, len(self.terms_))
        counts.sort_indices()
        return counts


def _count(texts: Iterable[list[str]]) -> tuple[list[str], sparse.csr_matrix]:
    """The different stems of some texts, and how often each text has each."""
    column_of: dict[str, int] = defaultdict(count().__next__)
    columns = [list(map(column_of.__getitem__, stems)) for stems in texts]
    return list(column_of), _matrix(columns, len(column_of))


def _matrix(columns: list[list[int]], n_columns: int) -> sparse.csr_matrix:
    """How often each row's list has each column."""
    ends = np.cumsum([0, *map(len, columns)])
    indices = np.fromiter(chain.from_iterable(columns), np.int32, ends[-1])
    matrix = sparse.csr_matrix((np.ones(len(indices)), indices, ends), (len(columns), n_columns))
    matrix.sum_duplicates()
    return matrix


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
    of_words = set(stems(words)) - set(stems(usual_names)) | set(stems(sources.medical - usual_names))
    return frozenset(of_words), frozenset(stems([*chain(*people), *sources.towns]))
