"""Deciding which field each of a table's columns is, or abstaining."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._schema import NOTE
from skmedtx.harmonize._columns._profile import Profile
from skmedtx.harmonize._matching._checking import DIASTOLIC, SYSTOLIC, UNUSUAL_FIT, check
from skmedtx.harmonize._matching._evidence import Evidence, gather, with_probabilities
from skmedtx.harmonize._matching._merging import are_one_measurement
from skmedtx.harmonize._matching._other_columns import Options, among_other_columns
from skmedtx.harmonize._matching._proposing import Proposals
from skmedtx.harmonize._matching._records import Explanation, Match
from skmedtx.harmonize._matching._targets import Targets

THRESHOLD = 0.85  # the probability from which a column is pooled
_WORTH_A_LOOK = 0.25  # and from which one that is not pooled is reported as doubtful
_WORTH_SUGGESTING = 0.1  # under this, hardly any suggestion is right
_SERIOUS_RIVAL = 0.5
_MOST_RUNNERS_UP = 3
_MOST_CODES = 30
_CODES_OF_A_FLAG = 2
_ROWS_TO_SHOW_A_FLAG = 10

_Holders = dict[str, list[Match]]  # the columns that feed each field, by its name


def weigh(
    matches: Sequence[Match], proposals: Proposals, targets: Targets, languages: Collection[str]
) -> tuple[Options, dict[str, Explanation]]:
    """By label, the evidence for each candidate that nothing vetoes; and why a likely one was vetoed."""
    columns = {match.column.label: match.column for match in matches}
    options, vetoes = {}, {}
    for label, proposed in proposals.items():
        survivors = check(columns[label], proposed, targets)
        options[label] = gather(columns[label], survivors, bool(languages))
        sure = [candidate.field for candidate in proposed if candidate.score >= SURE]
        if sure and not any(checked.candidate.score >= SURE for checked in survivors):
            vetoes[label] = _vetoed_by_values(sure, columns[label].profile)
    options, vetoed = among_other_columns(columns, options)
    for label, (evidence, cause) in vetoed.items():
        vetoes[label] = _vetoed(evidence.field.name, cause)
    return options, vetoes


def _vetoed_by_values(fields: Sequence[Field], profile: Profile) -> Explanation:
    """An odd unit or coding is worth a look. Measurements are no flag, though, however they are read."""
    cause = "the values can't be that"
    is_measured = len(profile.numbers.values) > _MOST_CODES
    is_flag = profile.n_distinct == _CODES_OF_A_FLAG and profile.size >= _ROWS_TO_SHOW_A_FLAG
    for field in fields:
        if not (is_flag if field.type == "number" else is_measured):
            return _vetoed(field.name, cause)
    return Explanation(f"the label says {fields[0].name}, but {cause}")


def _vetoed(name: str, cause: str) -> Explanation:
    return Explanation(f"the label says {name}, but {cause}", score=0.0, unsure=True, suggestion=name)


def decide(
    matches: Sequence[Match], proposals: Proposals, targets: Targets, languages: Collection[str]
) -> list[Match]:
    """A table's matches, once each column that has proposals is given its field or left undecided."""
    options, vetoes = weigh(matches, proposals, targets, languages)
    options = {label: with_probabilities(own) for label, own in options.items() if own}
    decided = {match.column.label: match for match in matches}
    for label, proposed in proposals.items():
        if proposed or label in options:
            explanation = _in_doubt(options.get(label, ()), vetoes.get(label))
            decided[label] = replace(decided[label], proposed=tuple(proposed), explanation=explanation)

    holders = _holders(matches)
    best = {label: own[0] for label, own in options.items()}
    contested = _contested(best, decided)
    sure = sorted(label for label in best if best[label].probability >= THRESHOLD)
    for label in sorted(sure, key=lambda label: _priority(best[label], decided[label]), reverse=True):
        if label in contested:
            decided[label] = _refused(decided[label], "so could another column")
        else:
            decided[label] = _claim(decided[label], options[label], holders)
    # Only now, so that a diastolic column of its own comes before the 80 of "120/80".
    for label in options:
        decided[label] = _with_second_of_pair(decided[label], holders, targets)
    return list(decided.values())


def _in_doubt(options: Sequence[Evidence], veto: Explanation | None) -> Explanation:
    """What the report says of a column unless it gets its field."""
    is_worth_a_look = bool(options) and options[0].probability >= _WORTH_A_LOOK
    if veto and not is_worth_a_look:
        return replace(veto, runners_up=_runners_up(options))
    if not options or not _is_worth_suggesting(options[0]):
        return Explanation()
    best, name = options[0], options[0].field.name
    reason = f"it could be {name}, but that is not sure enough: {best.reason}"
    return Explanation(reason, _rounded(best), _runners_up(options[1:]), is_worth_a_look, suggestion=name)


def _is_worth_suggesting(evidence: Evidence) -> bool:
    """The weights know no descriptions, and a name in one is right more often than they say."""
    return evidence.probability >= _WORTH_SUGGESTING or evidence.candidate.origin == "mention"


def _holders(matches: Sequence[Match]) -> _Holders:
    """The columns that already feed each field. Those from notes only fill in, and so hold none."""
    holders = defaultdict(list)
    for match in matches:
        if not match.column.label.endswith(NOTE):
            for name in match.field_names:
                holders[name].append(match)
    return holders


def _contested(best: Mapping[str, Evidence], matches: Mapping[str, Match]) -> set[str]:
    """The labels that only suggest a field that another suggests about as well, as "x age" and "y age" do."""
    guesses = defaultdict(list)
    for label, evidence in best.items():
        if _is_a_guess(evidence) and not matches[label].column.is_item:
            guesses[evidence.field].append(label)
    contested = set()
    for labels in guesses.values():
        labels.sort(key=lambda label: -best[label].probability)
        is_clear = len(labels) == 1 or best[labels[1]].probability < _SERIOUS_RIVAL
        contested.update(labels[1:] if is_clear else labels)
    return contested


def _priority(evidence: Evidence, match: Match) -> tuple[float, ...]:
    """Which of two columns claims a field first. The order of the columns never matters."""
    candidate = evidence.candidate
    is_usual = "unknown_codes" not in evidence.pieces and evidence.fit >= UNUSUAL_FIT
    strength = candidate.score if evidence.is_named else evidence.probability
    is_plain = not candidate.has_letter_unit
    return evidence.is_named, is_usual, is_plain, round(strength, 2), match.column.profile.size


def _is_a_guess(evidence: Evidence) -> bool:
    candidate = evidence.candidate
    is_usual = candidate.explained and candidate.spelling in ("exact", "misspelt", "hint")
    return not (is_usual or candidate.is_stated)


def _claim(match: Match, options: Sequence[Evidence], holders: _Holders) -> Match:
    """Give a column the field of its best candidate, unless another column has that to itself."""
    best = options[0]
    for holder in holders[best.field.name]:
        if not _may_share(holder, match, best):
            return _refused(match, f"{holder.column.label!r} is that, and the two differ")
    explanation = Explanation(best.reason, _rounded(best), _runners_up(options[1:]))
    match = replace(match, field=best.field, chosen=best.candidate, explanation=explanation)
    holders[best.field.name].append(match)
    return match


def _refused(match: Match, cause: str) -> Match:
    """A column that was sure enough by itself, left without its field because of another."""
    reason = f"it could be {match.explanation.suggestion}, but {cause}"
    return replace(match, explanation=replace(match.explanation, reason=reason))


def _may_share(holder: Match, match: Match, evidence: Evidence) -> bool:
    if match.column.is_item or holder.column.is_item or _are_of_other_sources(holder, match):
        return True
    if holder.chosen is None or not evidence.candidate.explained:
        return False
    return are_one_measurement((holder.column, holder.chosen), (match.column, evidence.candidate))


def _are_of_other_sources(first: Match, second: Match) -> bool:
    return set(first.column.sources).isdisjoint(second.column.sources)


def _with_second_of_pair(match: Match, holders: _Holders, targets: Targets) -> Match:
    """A column of "120/80" feeds the diastolic pressure too, unless that has a column of its own."""
    field = match.field
    if field is None or field.concept != SYSTOLIC or match.column.profile.second_numbers is None:
        return match
    diastolic = targets.of_concept(DIASTOLIC, field.variant)
    if match.column.is_item or all(_are_of_other_sources(each, match) for each in holders[diastolic.name]):
        return replace(match, is_pair=True, further_fields=(diastolic,))
    return replace(match, is_pair=True)


def _rounded(evidence: Evidence) -> float:
    return round(evidence.probability, 3)


def _runners_up(rivals: Sequence[Evidence]) -> tuple[str, ...]:
    return tuple(f"{rival.field.name} ({rival.probability:.2f})" for rival in rivals[:_MOST_RUNNERS_UP])
