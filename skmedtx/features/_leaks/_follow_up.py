"""What only follow-up tells: the time to the outcome or to the last contact, and how a patient died."""

import re

import numpy as np
from scipy.stats import rankdata

from skmedtx.clinical._labels._words import split_label
from skmedtx.features._leaks._names import OutcomeName

# Each pattern is matched against a label's words, in lower case and joined by spaces.
_TIME = "(?:time|days?|weeks?|wks|months?|mos|years?|yrs?|hours?|hrs|date|length|len|duration)"
_FOLLOW_UP = "(?:follow ?up|fu|fup|f u|observation|obs|person|at risk|surv|survival|censor(?:ed|ing)?)"
_ENDPOINT = "(?:os|pfs|dfs|rfs|efs|dss|death|died|event|outcome)"
_SPAN = f"(?:{_FOLLOW_UP}|{_ENDPOINT}|last (?:contact|seen|follow ?up))"
_KIND = "(?:(?:overall|total|\\w+ free) )?"
_LINK = "(?:(?:to|2|until|till|of|in|at|from \\w+ to) ?)?"
_UNIT = f"(?: (?:in )?{_TIME})?"
_NAMES_A_SPAN = re.compile(f"{_KIND}(?:{_TIME} ?{_LINK}{_SPAN}|{_SPAN} ?{_TIME}){_UNIT}")
_OF_A_DEATH = re.compile("(?:age|cause|place|mode|manner) ?(?:(?:at|of) ?)?death|death ?(?:age|cause|place)")
# These may be a span, or else the hour of a visit or the length of a test.
_MAY_BE_A_SPAN = re.compile(f"(?:(?:[a-z] ?)?time|{_KIND}(?:tte|t?stop|pfs|dfs|rfs|{_FOLLOW_UP})){_UNIT}")
# These have a span's words, but tell how long a seizure or a faint lasted, or who is at risk.
_IS_NO_SPAN = re.compile(f"(?:event ?(?:duration|length)|(?:duration|length) ?(?:of )?event){_UNIT}|at risk")
_TIME_TO = re.compile(f"{_TIME} ?(?:to|2|until|till) ?(.+)|time ?(\\w+)")

# How far the AUC must be from 0.5, and by how many standard errors.
_LEAST_Z = 2
_LEAST_GAP_IF_UNSURE, _LEAST_Z_IF_UNSURE = 0.2, 3


def names_follow_up(label: str, outcome: OutcomeName) -> bool | None:
    """Whether a label names such a thing: True, False, or None if it may.

    >>> stroke = OutcomeName.of(["stroke"], [0, 1])
    >>> [names_follow_up(label, stroke) for label in ("days_to_stroke", "time", "years_since_stroke")]
    [True, None, False]
    """
    words = " ".join(split_label(label).words)
    if _IS_NO_SPAN.fullmatch(words):
        return False
    time_to = _TIME_TO.fullmatch(words)
    if _NAMES_A_SPAN.fullmatch(words) or _OF_A_DEATH.fullmatch(words):
        return True
    if time_to and outcome.is_said_by(time_to[1] or time_to[2]):
        return True
    return None if _MAY_BE_A_SPAN.fullmatch(words) else False


def goes_with_outcome(times: np.ndarray, labels: np.ndarray, is_sure: bool) -> bool:
    """Whether some class has clearly other times than the rest, or has them more often."""
    ranks = rankdata(np.nan_to_num(times, nan=np.inf))
    sizes = np.bincount(labels)
    others = len(labels) - sizes
    n_pairs = np.maximum(sizes * others, 1)
    gaps = np.abs(np.bincount(labels, ranks - ranks.mean())) / n_pairs  # each class's AUC, less 0.5
    errors = ranks.std() / np.sqrt(n_pairs * max(len(labels) - 1, 1))
    if is_sure:
        return bool((gaps > _LEAST_Z * errors).any())
    return bool((gaps > np.maximum(_LEAST_GAP_IF_UNSURE, _LEAST_Z_IF_UNSURE * errors)).any())
