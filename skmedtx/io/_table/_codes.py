"""Telling diagnosis and procedure codes from the numbers that they look like: 250.10 is not 250.1."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skmedtx.io._table._arrays import objects_of
from skmedtx.io._table._plain import PlainNumbers

# ICD-9 has up to three digits before the point, and two after it. Exports often drop leading zeros.
_CODE = r"^\d{1,3}(\.\d\d?)?$"
_LEAST_PROCEDURE = 10
_LEAST_DIAGNOSIS, _PAST_LAST_DIAGNOSIS = 100, 1000
_LENGTH_WITH_ONE_DECIMAL = len("250.1")
_NAMES_ICD9 = re.compile(r"(?<![a-z])(?:icd|ci[dem])[ _-]?9", re.I)
_NAMES_CODES = re.compile(r"(?:icd|ci[dem]|dx|diag(?:nos\w+)?|proc(?:edures?)?)(?:codes?)?")
_GOES_WITH_CODES = re.compile(
    r"codes?|cd|primary|principal|main|secondary|other|additional|first|second|third|final"
    r"|adm(?:ission|itting|it)?|discharge"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def holds_codes(label: str, numbers: PlainNumbers) -> bool:
    """Whether a column's numbers are codes, by its label or by how they are written."""
    if numbers.mark != ".":
        return False
    if _NAMES_ICD9.search(label) or (_names_codes(label) and np.nanmax(numbers.values) >= _LEAST_PROCEDURE):
        is_shaped = pc.all(pc.match_substring_regex(numbers.texts, _CODE)).as_py()
        # A program that has no missing value for integers writes the category 12 as 12.0.
        return is_shaped and not pc.all(pc.match_substring_regex(numbers.texts, r"^\d+(\.0)?$")).as_py()
    return _keeps_last_zeros(numbers) and not _names_a_measurement(label)


def _names_codes(label: str) -> bool:
    """Whether a label is like "ICD9 code" or "diag_1", and says nothing more, as "Age at diagnosis" does."""
    words = [word.lower() for word in _WORD.findall(label)]
    names = [word for word in words if not _GOES_WITH_CODES.fullmatch(word)]
    return bool(names) and all(map(_NAMES_CODES.fullmatch, names))


def _keeps_last_zeros(numbers: PlainNumbers) -> bool:
    """Whether all have three digits, and there are both like 250.10 and like 401.9. No program rounds so."""
    values = numbers.values
    if (values < _LEAST_DIAGNOSIS).any() or (values >= _PAST_LAST_DIAGNOSIS).any():
        return False
    lengths = objects_of(pc.binary_length(numbers.texts))
    has_two_decimals = lengths == _LENGTH_WITH_ONE_DECIMAL + 1
    if np.nanmax(lengths) != _LENGTH_WITH_ONE_DECIMAL + 1 or _LENGTH_WITH_ONE_DECIMAL not in lengths:
        return False
    return pc.any(pc.ends_with(numbers.texts.filter(pa.array(has_two_decimals)), "0")).as_py()


def _names_a_measurement(label: str) -> bool:
    """People type heights as 170.5 and 170.50 too."""
    from skmedtx.clinical._labels._candidates import label_candidates  # which loads the vocabulary

    return bool(label_candidates(label))
