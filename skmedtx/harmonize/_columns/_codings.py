"""What the codes of a flag or a category mean, by their own words and what their label states."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._labels._other_words import category_named
from skmedtx.clinical._languages._cells import foreign_spellings
from skmedtx.clinical._languages._language import fold
from skmedtx.clinical._parsing._answers import means_healthy, tidy, without_code, yes_or_no
from skmedtx.clinical._parsing._spelling import common_spelling
from skmedtx.clinical._parsing._typos import typo_score
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._disclosure import is_stock_code
from skmedtx.harmonize._columns._initials import meanings_of_initials
from skmedtx.harmonize._columns._plan import Meaning
from skmedtx.harmonize._columns._profile import Profile
from skmedtx.harmonize._columns._raw import Cell
from skmedtx.harmonize._columns._source_column import StatedCodes

Meanings = dict[Cell, Meaning | None]

_STRAY_SHARE = 0.05  # of the rows, up to which unknown codes are typing errors, and no other coding
_SHORTEST_WITH_TYPO = 4  # letters of a category
_LONGEST_ANSWER = 60  # characters of a cell that are searched for a flag's name, which bounds the time
_DENIAL = re.compile(r"(?:non|not|no|without|never)[ _-]?(.*)")
_SEPARATORS = re.compile(r"(?<=\w)[\s_./'-]+(?=\w)|\.$")
# Two levels, as in "I/II" and "1-2", which without their separator would be a third.
_TWO_LEVELS = re.compile(
    r"""(\d[a-d]?|\b[ivx]+[a-d]?)[\s_./'-]+(?=\d|[ivx]+[a-d]?\b)    # but not "III-B"
      | \b([a-do])[\s_./'-]+(?=[a-do]\b)                            # "A/B"
    """,
    re.VERBOSE,
)
_DIGITS = re.compile(r"\d+")
_USUAL_CODES = {0, 1, 2}  # of two answers; any other may stand for a missing value
_NEGATIVE_GRADES = ("-", 0)  # beside "+" or "2+"
_GRADE_LETTERS = "ivabcd"  # "stage ii" is no typo for "stage iii", nor "type a" for "type b"


@dataclass(frozen=True)
class Coding:
    """As much of a column's coding as is evident."""

    meanings: Meanings
    missing: list[float]  # the codes for a missing value
    unknown: list[Cell]  # codes with no evident meaning, in too many rows to be left out
    known_share: float  # of the rows, that have a meaning
    has_strays: bool = False  # a rare number was left out


def code_text(cell: Cell) -> str:
    """A cell in the form in which codes are compared, so that 1, 1.0 and "1" are one."""
    if isinstance(cell, str):
        return tidy(cell)
    return f"{cell:.15g}"


def category_name(code: Cell) -> str:
    """The name of the category that one of a profile's codes stands for by itself."""
    return code if isinstance(code, str) else code_text(code)


def is_bare(code: Cell) -> bool:
    """Whether a code is a number or one Latin letter, which means different things in different sources."""
    return not isinstance(code, str) or (len(code) == 1 and code.isascii())


@lru_cache(maxsize=65536)
def meaning(cell: Cell, field: Field) -> Meaning | None:
    """What a cell says by itself, if anything: a category's name, or 1 or 0."""
    if field.type == "boolean":
        return _answer(cell, field)
    text = code_text(cell)
    for form in (text, without_code(text)):
        category = _exact_spellings(field).get(form) or _spellings(field).get(_key(form))
        if category:
            return category
    key = _key(text)
    if _is_concepts_category(key, field):
        return None
    near = {category for spelling, category in _spellings(field).items() if _is_typo(key, spelling)}
    return near.pop() if len(near) == 1 else None


def _key(cell: Cell) -> str:
    """A cell without the accents and punctuation that vary between spellings of one category."""
    text = _TWO_LEVELS.sub(r"\1\2|", fold(code_text(cell)))
    return common_spelling(_SEPARATORS.sub("", text))


@lru_cache(maxsize=4096)
def _exact_spellings(field: Field) -> dict[str, str]:
    """The category that each spelling stands for. A category's own name comes before others' spellings."""
    found: dict[str, str] = {}
    for category, spellings in field.values.items():
        for name in (category.lower(), *spellings) if field.concept else ():
            found |= dict.fromkeys(foreign_spellings(str(field.concept), name), category)
    for category, spellings in field.values.items():
        found |= dict.fromkeys(map(tidy, spellings), category)
    n_named = Counter(map(tidy, field.values))  # "Aa" and "AA" are read only by a coding that lists them
    return found | {tidy(category): category for category in field.values if n_named[tidy(category)] == 1}


@lru_cache(maxsize=4096)
def _spellings(field: Field) -> dict[str, str | None]:
    """The same by `_key`, with None for a key that two categories share."""
    found: dict[str, str | None] = {}
    for spelling, category in _exact_spellings(field).items():
        key = _key(spelling)
        found[key] = category if found.get(key, category) == category else None
    return found


def _is_typo(key: str, spelling: str) -> bool:
    """A field has few categories, so even a short one is safely known in the plural or jumbled."""
    if len(spelling) < _SHORTEST_WITH_TYPO or key[:1] != spelling[:1]:
        return False
    if key.rstrip(_GRADE_LETTERS) == spelling.rstrip(_GRADE_LETTERS) or key.count("|") != spelling.count("|"):
        return False
    if _DIGITS.findall(key) != _DIGITS.findall(spelling):
        return False
    if key in (f"{spelling}s", f"{spelling}e") or sorted(key) == sorted(spelling):
        return True
    return typo_score(key, spelling) > 0


def _is_concepts_category(key: str, field: Field) -> bool:
    """Whether the vocabulary knows a cell as a category, which the user's field may leave out."""
    return field.concept is not None and key in _spellings(vocabulary()[field.concept])


def _answer(cell: Cell, field: Field) -> int | None:
    """1 or 0 for a cell that says yes or no, or that names the flag: "smoker" and "non-smoker"."""
    if not isinstance(cell, str):
        return int(cell) if cell in (0, 1) else None
    answer = yes_or_no(cell)
    if answer is not None:
        return int(answer)
    text = without_code(tidy(cell)[:_LONGEST_ANSWER])
    # "Raucher" and "Nichtraucher" are a yes and a no. With "former" too, the column is no flag.
    category, yes_categories = _category_behind(text, field)
    if category and "current" in yes_categories and category != "former":
        return int(category in yes_categories)
    denial = _DENIAL.fullmatch(text)
    if denial is None:
        return 1 if _names_flag(text, field) else None
    denied = denial[1]
    return 0 if not denied or _names_flag(denied, field) else None


def implied_answer(cell: Cell, flag: Field) -> int | None:
    """1 or 0 for a category that settles a flag, as "ex-smoker" does current_smoker."""
    category, yes_categories = _category_behind(cell, flag)
    return None if category is None else int(category in yes_categories)


def _category_behind(cell: Cell, flag: Field) -> tuple[Meaning | None, Collection[str]]:
    """A cell as a category of the concept that settles a flag, and the categories under which it is yes."""
    concept = _concepts_by_flag().get(flag.concept or "")
    if concept is None:
        return None, ()
    return meaning(cell, concept), concept.flags[str(flag.concept)]


@cache
def _concepts_by_flag() -> dict[str, Field]:
    return {flag: concept for concept in vocabulary().values() for flag in concept.flags}


def _names_flag(text: str, field: Field) -> bool:
    if text in ("current", "currently"):
        return True
    for best in label_candidates(text, (field,))[:1]:
        return best.score >= SURE and not best.value and best.field.name in (field.name, field.concept)
    return False


def flag_categories(category: str, field: Field) -> Meanings:
    """The categories that 1 and 0 mean in a column that is a flag for one of two, such as "male"."""
    concept = vocabulary().get(field.concept or "", field)
    other = next((name for name in concept.values if name not in (category, "other")), "")
    return {1: meaning(category, field), 0: meaning(other, field)}


def _stated_meanings(codes: StatedCodes, field: Field) -> Meanings:
    return _known({float(code): meaning(text, field) for code, text in codes})


def _known(meanings: Meanings) -> Meanings:
    return {code: meant for code, meant in meanings.items() if meant is not None}


def label_coding(field: Field, stated: StatedCodes, category: str | None) -> Meanings:
    """The coding that a label gives by itself: "sex (1=male, 2=female)", or "male"."""
    meanings = _stated_meanings(stated, field)
    if category and not meanings:
        return flag_categories(category, field)
    return meanings


def find_coding(
    profile: Profile, field: Field, stated: StatedCodes = (), category: str | None = None
) -> Coding:
    """The meaning of each code, from the label's `stated` codes and the cells' own words.

    `category` is what a yes means, in a column with a label such as "male".
    """
    given = _stated_meanings(stated, field)
    if category and not given and (profile.is_yes_or_no() or not profile.words):
        return _category_flag_coding(profile, field, category)
    counts, missing = profile.codes()
    missing = sorted(code for code in missing if code not in given)
    if len(stated) == 1:
        given |= _other_of_two(given, counts, field)
    meanings = _evident_meanings(counts, field, given)
    if profile.languages:
        meanings = _known(meanings | meanings_of_initials(profile, field, meaning))
    unknown = _unknown_codes(counts, meanings, field)

    # 1 means yes only beside a 0, and M male only beside an F, however rare the other code is.
    has_bare_unknown = not given and any(map(is_bare, unknown))
    is_confirmed = not has_bare_unknown or len(set(meanings.values())) > 1
    coding = Coding(meanings, missing, unknown, _share(meanings, counts))
    if is_confirmed and _share(unknown, counts) <= _STRAY_SHARE:
        return replace(coding, unknown=[]) if given else _without_strays(coding, field)
    if has_bare_unknown:
        return _trusting_only_words(coding, counts)
    return coding


def _other_of_two(given: Meanings, codes: Collection[Cell], field: Field) -> Meanings:
    """A label such as "diabetes (1=yes)" leaves one meaning for the only other code."""
    others = [code for code in codes if code not in given]
    if len(given) != 1 or len(others) != 1 or len(codes) != 2 or not {*codes} <= _USUAL_CODES:
        return {}
    (meant,) = given.values()
    if field.type == "boolean":
        return {others[0]: int(not meant)}
    is_one_of_two = category_named(field, str(meant)) is not None
    return _known({others[0]: flag_categories(str(meant), field)[0]}) if is_one_of_two else {}


def _unknown_codes(codes: Collection[Cell], meanings: Meanings, field: Field) -> list[Cell]:
    """The codes with no meaning, other than categories that the user's field leaves out on purpose."""
    unknown = [code for code in codes if code not in meanings]
    left_out = {
        code for code in unknown if _is_concepts_category(_key(code), field) and not meaning(code, field)
    }
    return sorted((code for code in unknown if code not in left_out), key=str)


def _without_strays(coding: Coding, field: Field) -> Coding:
    """The coding, with its rare unknown codes left out. In a flag, such a number is a missing-value code."""
    strays = [code for code in coding.unknown if isinstance(code, float)]
    missing = coding.missing
    if field.type == "boolean":
        missing = sorted(missing + [code for code in strays if is_stock_code(code)])
    return replace(coding, missing=missing, unknown=[], has_strays=bool(strays))


def _trusting_only_words(coding: Coding, counts: Counter[Cell]) -> Coding:
    """The coding of a column that has its own bare codes, so that not even 1 or M can be trusted."""
    meanings = {code: meant for code, meant in coding.meanings.items() if not is_bare(code)}
    unknown = sorted((code for code in counts if code not in meanings), key=str)
    return Coding(meanings, coding.missing, unknown, _share(meanings, counts))


def _category_flag_coding(profile: Profile, field: Field, category: str) -> Coding:
    flag = find_coding(profile, Field(field.name, "boolean"))
    categories = flag_categories(category, field)
    return replace(flag, meanings={code: categories[answer or 0] for code, answer in flag.meanings.items()})


def _evident_meanings(
    codes: Collection[Cell], field: Field, given: Mapping[Cell, Meaning | None]
) -> Meanings:
    """What each code says by itself. A label that states any code alone speaks for the numbers."""
    words = [code for code in codes if isinstance(code, str)]
    meanings = {code: meaning(code, field) for code in (words if given else codes)}
    if field.type == "boolean":
        meanings |= _implied_noes(words, meanings)
    elif any(meanings[word] for word in words if "+" in word):
        meanings |= {code: meaning("negative", field) for code in codes if code in _NEGATIVE_GRADES}
    return _known({**meanings, **given})


def _implied_noes(words: Collection[str], meanings: Meanings) -> Meanings:
    """Words that mean no only in company: "-" beside "+", and "normal" beside "diabetic"."""
    has_yes = any(meanings[word] == 1 for word in words)
    return {word: 0 for word in words if word == "-" or (has_yes and means_healthy(word))}


def _share(codes: Collection[Cell], counts: Counter[Cell]) -> float:
    return sum(counts[code] for code in codes) / max(counts.total(), 1)
