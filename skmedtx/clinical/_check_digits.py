"""The check digits that end LOINC's codes (Luhn) and SNOMED CT's (Verhoeff)."""

_BASE = 10
_CORNERS = 5  # Verhoeff's digits are the ten symmetries of a pentagon: five turns, and then five flips
_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)
_PERIOD = 8  # times that the permutation is applied before every digit is back


def passes_luhn(code: str) -> bool:
    """Whether a code is all digits, and ends in Luhn's check digit.

    >>> passes_luhn("21600"), passes_luhn("21601")
    (True, False)
    """
    if not (code.isascii() and code.isdecimal()):
        return False
    digits = list(map(int, reversed(code)))
    doubled = [sum(divmod(2 * digit, _BASE)) for digit in digits[1::2]]
    return sum(digits[::2] + doubled) % _BASE == 0


def passes_verhoeff(code: str) -> bool:
    """Whether a code is all digits, and ends in Verhoeff's check digit.

    >>> passes_verhoeff("44054006"), passes_verhoeff("44054060")
    (True, False)
    """
    if not (code.isascii() and code.isdecimal()):
        return False
    product = 0
    for place, digit in enumerate(map(int, reversed(code))):
        for _ in range(place % _PERIOD):
            digit = _PERMUTATION[digit]
        product = _compose(product, digit)
    return product == 0


def _compose(first: int, second: int) -> int:
    """One symmetry after another. After a flip, a turn goes the other way."""
    is_flipped = first >= _CORNERS
    turn = (first - second if is_flipped else first + second) % _CORNERS
    return turn + _CORNERS * (is_flipped != (second >= _CORNERS))
