"""A bare month and day, such as "3/14". It is a date unless its context makes it something else.

Ward notes write ventilator settings, scores and fractions in the same way, so a model weighs the evidence.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skmedtx.text._deid._dates import LAST_DAY, LAST_MONTH, follows_date_cue, is_day_and_month
from skmedtx.text._deid._lists import LISTS
from skmedtx.text._deid._model import Decide
from skmedtx.text._deid._note import BREAKS, Note
from skmedtx.text._deid._quantities import CLAUSE_ENDS, has_unit, is_measured

_PAIR = re.compile(r"(\d\d?)([/-])(\d\d?)(?![\d%]|\.\d|/\d(?!\d?/)|'?s\b)", re.I)
_PAIR_TOKENS = 3
_REACH_BEFORE, _REACH_AFTER = 6, 4  # tokens in which a word can say what a pair is
_TOPIC_REACH = 25
_SCALE_REACH = 7  # tokens from one score to the next, with a word or two between
_COUNTERS = frozenset({"day", "cycle", "fraction"})
# After these, "day" is a day of the calendar.
_ORDINALS = frozenset(
    {"first", "last", "next", "same", "that", "previous", "following", "birth", "discharge"}
)
_CONTEXTS = ("settings", "scores", "tests", "portions", "measures")
_FILLERS = frozenset(":=(#,@") | {"of", "to", "at", "is", "was", "now", "a", "as"}
_BEFORE_OXYGEN = ("/", ",", "and", "at", "@", "x", "&")
_RANGE_LINKS = ("-", "to", "and", "&", ",", "through", "thru", "until")
_TIME = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d|am|pm|@")

# A pair that its own label names is no date: "PSV 12/6", "10/5 40%", "D5 1/2", "pain 3/10".
_VETOES = (
    frozenset({"settings_just_before", "could_be_settings"}),
    frozenset({"before_percentage", "usual_settings"}),
    frozenset({"after_number", "usual_fraction"}),
    frozenset({"tests_just_before", "could_be_tests"}),
    frozenset({"scores_just_before", "could_be_scores"}),
)

_FRACTIONS = frozenset({(1, 2), (1, 3), (2, 3), (1, 4), (3, 4)})
_SCALES = frozenset({4, 5, 6, 10})  # twitches, strength, murmurs and pain
_USUAL_PEEPS = frozenset({5, 8, 10})
_USUAL_SUPPORTS = frozenset({5, 8, 10, 12, 14, 15, 16, 18, 20, 22, 25})
_HIGHEST_PEEP = 15
_MOST_PARTS = 4
_ROUND = 5
_NARROW_RANGE = 4


class Pair(NamedTuple):
    """Two numbers that could be a month with its day or year."""

    token: int
    evidence: list[str]


class Score(NamedTuple):
    """A pair that is read as so many out of a scale."""

    token: int
    scale: str


def hide_month_days(note: Note, numbers: list[int], decide: Decide) -> None:
    """Hide the pairs that the model takes for dates. `numbers` are the tokens to examine."""
    for i, evidence in propose_pairs(note, numbers):
        if decide("month_day", i, evidence):
            note.hide(i, _end_of_days(note, i + _PAIR_TOKENS), "DATE")


def propose_pairs(note: Note, numbers: list[int]) -> Iterator[Pair]:
    """Each pair that is a valid date and that no unit or label vetoes, with its evidence."""
    last_score: Score | None = None
    for i in numbers:
        if note.norms[i + 1] not in ("/", "-") or i in note.kinds or _continues_a_value(note, i):
            continue
        pair = _PAIR.match(note.text, note.starts[i])
        if not pair or has_unit(note, pair.end()) or not _is_valid(note, i, pair):
            continue
        numbers_say = _number_evidence(pair)
        context = _evidence_before(note, i) + _evidence_after(note, i) + _topic(note, i, numbers_say)
        evidence = numbers_say + context + _agreement(pair, context)
        if note.is_terse and "no_usual_meaning" not in evidence:  # a shift note is full of these
            evidence.append("usual_in_shorthand")
        if (
            _is_count(note, i, pair)
            or _gives_cause(note, i, pair, evidence)
            or any(veto.issubset(evidence) for veto in _VETOES)
        ):
            last_score = Score(i, pair[3]) if "usual_score" in evidence else None
        elif not _repeats_scale(note, Score(i, pair[3]), last_score, evidence):
            yield Pair(i, evidence)


def _is_count(note: Note, i: int, pair: re.Match[str]) -> bool:
    """Whether it counts through a course, as in "day 7/14". In "last day 7/14" it is a date."""
    is_counted = note.norms[i - 1] in _COUNTERS and note.norms[i - 2] not in _ORDINALS
    return is_counted and int(pair[1]) <= int(pair[3])


def _gives_cause(note: Note, i: int, pair: re.Match[str], evidence: list[str]) -> bool:
    """Whether it is the shorthand for "secondary to", between two words: "anemia 2/2 bleed"."""
    is_between_words = note.is_content_word(i - 1) and note.is_content_word(i + _PAIR_TOKENS)
    return pair[0] == "2/2" and is_between_words and "after_date_cue" not in evidence


def _repeats_scale(note: Note, score: Score, last: Score | None, evidence: list[str]) -> bool:
    """Whether it follows a score in its clause, on the same scale: "strength 5/5 right, 3/5 left"."""
    if last is None or score.scale != last.scale or score.token - last.token > _SCALE_REACH:
        return False
    has_date_cue = "after_date_cue" in evidence or "after_on" in evidence
    is_one_clause = CLAUSE_ENDS.isdisjoint(note.norms[last.token : score.token])
    return "usual_score" in evidence and is_one_clause and not has_date_cue


def _continues_a_value(note: Note, i: int) -> bool:
    """Whether it is in the middle of something such as "600/12/5" or "120-130/8"."""
    if not note.touches(i) or i - 2 in note.kinds:
        return False
    if note.norms[i - 1] == ".":  # ".5/5", but not "extubated.5/5"
        return not (note.touches(i - 1) and note.is_word(i - 2))
    return note.norms[i - 1] in ("/", "-", "x") and note.touches(i - 1) and note.is_number(i - 2)


def _is_valid(note: Note, i: int, pair: re.Match[str]) -> bool:
    first, second = int(pair[1]), int(pair[3])
    if pair[2] == "-":  # nearly always a range, so it needs a cue, or must be unlike one
        before = note.norms[i - 1]
        is_placed = follows_date_cue(note, i) or before in BREAKS or before in LISTS["events"]
        is_no_range = pair[1][0] == "0" or first > second
        is_possible = first <= LAST_MONTH and is_day_and_month(first, second)
        return is_possible and (is_placed or is_no_range or _counts_nothing(note, i))
    is_month_and_year = 1 <= first <= LAST_MONTH and len(pair[3]) == 2
    return is_month_and_year or is_day_and_month(first, second)


def _counts_nothing(note: Note, i: int) -> bool:
    """Whether a pair stands in prose with no word before or after it that it could be a range of."""
    if note.is_terse or note.touches(i) or note.is_content_word(i + _PAIR_TOKENS):
        return False
    return not is_measured(note, i)


def _number_evidence(pair: re.Match[str]) -> list[str]:
    first, second = int(pair[1]), int(pair[3])
    is_year = second > LAST_DAY or second == 0
    facts = {
        "hyphen": pair[2] == "-",
        "usual_range": pair[2] == "-" and first < second and _is_narrow_or_round(first, second),
        "leading_zero": "0" in (pair[1][0], pair[3][0]),
        "day_first": first > LAST_MONTH,
        "year": is_year,
        "round_year": is_year and second % _ROUND == 0,
        "second_past_twelve": LAST_MONTH < second <= LAST_DAY,
        "equal": first == second,
        "usual_fraction": (first, second) in _FRACTIONS,
        "usual_score": first <= second and second in _SCALES,
        "usual_settings": first >= second and first in _USUAL_SUPPORTS and second in _USUAL_PEEPS,
    }
    found = [name for name, holds in facts.items() if holds]
    if not facts["usual_fraction"] and not facts["usual_score"] and not facts["usual_settings"]:
        found.append("no_usual_meaning")
    return found


def _is_narrow_or_round(low: int, high: int) -> bool:
    return high - low <= _NARROW_RANGE or high in (2 * low, LAST_MONTH) or high % _ROUND == 0


def _agreement(pair: re.Match[str], context: list[str]) -> list[str]:
    """A word for a setting, a score or a part counts for more if the numbers could be one."""
    first, second = int(pair[1]), int(pair[3])
    could_be = {
        "settings": second <= min(first, _HIGHEST_PEEP) or second in _USUAL_PEEPS or second > LAST_DAY,
        "scores": first <= second <= max(_SCALES),
        "tests": first <= second and second % _ROUND == 0,
        "portions": first <= second <= _MOST_PARTS,
        "measures": True,
    }
    named = {name.partition("_")[0] for name in context} & could_be.keys()
    if "before_percentage" in context:  # the oxygen, as in "10/5 40%"
        named.add("settings")
    if not named and "before_counted" not in context:
        return ["nothing_says_otherwise"]
    return [f"could_be_{name}" for name in sorted(named) if could_be[name]]


def _evidence_before(note: Note, i: int) -> list[str]:
    before = note.norms[i - 1]
    facts = {
        "after_date_cue": follows_date_cue(note, i) and before != "on",
        "after_on": before == "on",  # "on 10/5" is as often a setting
        "after_to": before in ("to", "at"),
        "after_event": before in LISTS["events"],
        "opens_line": before in BREAKS,
        "after_number": note.is_number(i - 1) and len(before) <= 2,
        "after_percentage": "%" in (before, note.norms[i - 2]),
        "after_date": before in _RANGE_LINKS and note.kinds.get(i - 2) == "DATE",
        "touches_word": note.touches(i) and before.isalpha(),
    }
    found = [name for name, holds in facts.items() if holds]
    return found + _context(note, range(i - 1, i - 1 - _REACH_BEFORE, -1), "before")


def _evidence_after(note: Note, i: int) -> list[str]:
    j = i + _PAIR_TOKENS
    after = note.norms[j]
    facts = {
        "before_counted": after in LISTS["counted"],
        "before_time": bool(_TIME.fullmatch(note.norms[note.skip(j, {"at"})])),
        "before_percentage": note.norms[note.skip(j, _BEFORE_OXYGEN) + 1] == "%",
        "before_date": after in _RANGE_LINKS and note.kinds.get(j + 1) == "DATE",
        "before_sign": after in ("+", '"'),
    }
    found = [name for name, holds in facts.items() if holds]
    return found + _context(note, range(j, j + _REACH_AFTER), "after")


def _topic(note: Note, i: int, numbers_say: list[str]) -> list[str]:
    """Whether the last sentence or two spoke of what the numbers usually mean: "Has pain. Now 2/10."."""
    earlier = note.norms[max(i - _TOPIC_REACH, 0) : i]
    usual = {"settings": "usual_settings", "scores": "usual_score"}
    return [
        f"{topic}_spoken_of"
        for topic, meaning in usual.items()
        if meaning in numbers_say and not LISTS[topic].isdisjoint(earlier)
    ]


def _context(note: Note, tokens: range, side: str) -> list[str]:
    """The nearest word in the clause that says what a pair is, and whether it is next to the pair."""
    distance = "just"
    for k in tokens:
        norm = note.norms[k]
        if norm in CLAUSE_ENDS or (norm == "," and side == "after"):
            break
        for context in _CONTEXTS:
            if norm in LISTS[context]:
                return [f"{context}_{distance}_{side}"]
        if norm not in _FILLERS:
            distance = "further"
    return []


def _end_of_days(note: Note, j: int) -> int:
    """The end of a pair that may go on to a last day, as "3/14-16" does."""
    has_last_day = note.norms[j] == "-" and note.touches(j + 1) and note.norms[j + 1].isdecimal()
    if has_last_day and len(note.norms[j + 1]) <= 2 and note.norms[j + 2] not in ("/", ":"):
        return j + 2
    return j
