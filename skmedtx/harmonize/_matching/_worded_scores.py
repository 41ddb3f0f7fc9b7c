"""A scale's column that is charted in words, as the numbers that the stages can judge."""

from dataclasses import replace

import numpy as np

from skmedtx.clinical._labels._candidates import label_candidates
from skmedtx.clinical._parsing._worded_scores import has_worded_scores, worded_score
from skmedtx.clinical._standard_codes import narrowest_concept
from skmedtx.harmonize._columns._profile import read_profile
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._columns._source_column import SourceColumn

_MOST_WORDINGS = 30  # a scale has a few steps, each spelt in a few ways
_LEAST_SHARE_READ = 0.5  # of the words; the rest may be of patients who could not be tested


def with_scores(column: SourceColumn) -> SourceColumn:
    """The column as scores, if it is named as a scale and its words are mostly that scale's."""
    words = column.profile.words
    if column.given or column.as_stored or not 0 < len(words) <= _MOST_WORDINGS:
        return column
    concept = _named_scale(column)
    n_read = sum(count for word, count in words.items() if worded_score(word, concept) is not None)
    if n_read < _LEAST_SHARE_READ * words.total():
        return column
    coded = column.values.coded()
    scores = [worded_score(cell, concept) if isinstance(cell, str) else cell for cell in coded.cells]
    values = Column(coded.numbers([np.nan if score is None else score for score in scores]))
    return replace(column, values=values, profile=read_profile(values))


def _named_scale(column: SourceColumn) -> str | None:
    concepts = [narrowest_concept(*column.code)] if column.code else []
    for text in filter(None, (column.description, column.wording or column.label)):
        candidates = [each for each in label_candidates(text) if each.spelling in ("exact", "hint")]
        concepts += [each.field.concept for each in candidates if each.explained]
    return next(filter(has_worded_scores, concepts), None)
