"""How the learnt sources use a label, which stands in for the values of a source that was never learnt."""

from collections import Counter, defaultdict
from dataclasses import replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._languages._translation import translations
from skmedtx.harmonize._columns._codings import meaning
from skmedtx.harmonize._columns._decoding import is_usual_coding
from skmedtx.harmonize._columns._initials import meanings_of_initials
from skmedtx.harmonize._columns._plan import Code, CodingPairs, Meaning, Plan, coding_pairs
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._fitted import Fitted

_PLAIN_LETTERS = "ynmf"  # yes, no, male and female


class Precedents:
    """The plans of the learnt sources' columns that feed a field."""

    def __init__(self, fitted: Fitted) -> None:
        self._by_label: dict[str, list[Plan]] = defaultdict(list)
        self._by_field: dict[str, list[Plan]] = defaultdict(list)
        for own in fitted.plans.values():
            for label, plan in own.items():
                if plan.field is not None:
                    self._by_label[label].append(plan)
                    self._by_field[plan.field].append(plan)

    def with_fields(self, column: SourceColumn) -> SourceColumn:
        """The column, with the fields that its label fed."""
        earlier = self._by_label[column.label]
        names = {str(plan.field) for plan in earlier}
        if column.given or not names:
            return column
        if len(names) == 1 and all(plan.part for plan in earlier):  # then it holds pairs too: "120/80"
            first = earlier[0]
            also = tuple(
                Plan(part.field, part=part.part, as_is=part.as_is) for part in first.also if part.part
            )
            return replace(column, given=Plan(first.field, part=first.part, also=also))
        return replace(column, earlier_fields=tuple(sorted(names)))

    def complete_number(self, plan: Plan, label: str, field: Field) -> Plan:
        """A number's plan, reading "7:30" and missing-value codes as the learnt sources do."""
        clocks = {each.clock for each in self._of(label, field)}
        if len(clocks) == 1 and not plan.clock:
            plan = replace(plan, clock=clocks.pop())
        if plan.missing is None:
            plan = replace(plan, missing=tuple(dict.fromkeys(self._missing_codes(label, field))) or None)
        return plan

    def _missing_codes(self, label: str, field: Field) -> list[Code]:
        """Under another label, a code that is also a usual value, as a pulse of 99 is, is no precedent."""
        if self._of(label, field):
            return [code for plan in self._of(label, field) for code in plan.missing or ()]
        codes = [code for plan in self._by_field[field.name] for code in plan.missing or ()]
        return [code for code in codes if not _is_usual_value(code, field)]

    def have_usual_codes(self, label: str, field: Field) -> bool:
        """Whether the label is known, and its codes always mean what they would by themselves."""
        earlier = self._of(label, field)
        return bool(earlier) and all(not plan.doubtful and is_usual_coding(plan, field) for plan in earlier)

    def letter_coding(self, column: SourceColumn, field: Field) -> CodingPairs | None:
        """Y, N, M and F, but for any that may mean something else under this label."""
        meanings = {letter: self._letter_meaning(letter, column, field) for letter in _PLAIN_LETTERS}
        return (
            coding_pairs({letter: meant for letter, meant in meanings.items() if meant is not None}) or None
        )

    def _letter_meaning(self, letter: str, column: SourceColumn, field: Field) -> Meaning | None:
        """M is a man in English, and under "sexo" it may be a woman."""
        english = meaning(letter, field)
        if english is None:
            return None
        codings = [dict(plan.coding or ()) for plan in self._of(column.label, field)]
        earlier = {coding[letter] for coding in codings if letter in coding}
        if earlier:
            return english if earlier == {english} else None
        languages = frozenset(each.language for each in translations(column.label))
        alone = replace(column.profile, words=Counter([letter]), languages=languages)
        return meanings_of_initials(alone, field, meaning).get(letter, english)

    def _of(self, label: str, field: Field) -> list[Plan]:
        return [plan for plan in self._by_label[label] if plan.field == field.name]


def _is_usual_value(code: Code, field: Field) -> bool:
    return not isinstance(code, str) and bool(
        field.typical and 0 < field.typical[0] <= code <= field.typical[-1]
    )
