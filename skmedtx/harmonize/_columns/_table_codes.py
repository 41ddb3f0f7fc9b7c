"""The missing-value codes that a whole table uses, which then need less evidence in each of its columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from skmedtx.clinical._labels._words import split_label
from skmedtx.clinical._parsing._missing import REFUSAL_CODES, SHORT_CODES
from skmedtx.clinical._parsing._spikes import is_zero_cut_off, shared_codes, unreachable_codes
from skmedtx.harmonize._columns._profile import MOST_GRADES, Profile

# A table uses a missing-value code everywhere if this many of its columns show it by themselves.
_COLUMNS_TO_SHARE = 2
_COLUMNS_TO_SHARE_A_DIGIT = 3  # 0, 7, 8 and 9 are also counts and scores
_ONE_DIGIT = range(10)

# Under these words, a 0 that stands apart is the amount of those who had none.
_AMOUNT = re.compile(
    r"doses?|dosage|dosis|gy|amount|intake|duration|time|minutes|mins|hours|hrs|days|costs?|charges?|packs?"
)


def with_tables_codes(profiles: Mapping[str, Profile]) -> dict[str, Profile]:
    """The profiles of a table's columns, by label, each with what the others show about its codes."""
    n_columns = Counter(code for label, own in profiles.items() for code in _codes_shown(label, own))
    codes = []
    for code, count in n_columns.items():
        if count >= (_COLUMNS_TO_SHARE_A_DIGIT if code in _ONE_DIGIT else _COLUMNS_TO_SHARE):
            codes.append(code)
    if not codes:
        return dict(profiles)
    widespread = [code for code in SHORT_CODES if n_columns[code] > _COLUMNS_TO_SHARE]
    return {label: _with_codes(label, own, codes, widespread) for label, own in profiles.items()}


def _codes_shown(label: str, profile: Profile) -> Collection[float]:
    """What a column by itself suggests are missing-value codes."""
    values = profile.numbers.values
    if not len(values) or (len(values) <= MOST_GRADES and 0 <= values[0] <= values[-1] < REFUSAL_CODES[0]):
        return ()
    if len(values) <= MOST_GRADES:
        return {*profile.missing_codes(), *(code for code in profile.codes().missing if code > 0)}
    if is_zero_cut_off(values) and not _is_an_amount(label):
        return [*profile.missing_codes(), 0.0]
    return profile.missing_codes()


def _is_an_amount(label: str) -> bool:
    return any(_AMOUNT.fullmatch(word.lower()) for word in split_label(label).words)


def _with_codes(label: str, profile: Profile, codes: Sequence[float], widespread: Sequence[float]) -> Profile:
    """The `widespread` codes hold wherever they stand out, even if they would suit the column's field."""
    others = profile.numbers.without(profile.missing_codes())
    if not others.size:
        return profile
    if 0 in codes and _is_an_amount(label):
        codes = [code for code in codes if code != 0]
    found = shared_codes(others.values, others.counts, codes)
    found += [code for code in profile.missing_codes() if code in widespread]
    absent = unreachable_codes(others.without(found).values, codes)
    if not found and not absent:
        return profile
    return replace(profile, shared_codes=tuple(found), expected_codes=tuple(absent))
