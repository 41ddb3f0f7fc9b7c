"""The fields that columns may be matched to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate, find_candidate, label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._resolve import Spec, pinned, resolve
from skmedtx.clinical._vocabulary import vocabulary

_EXTREMES = ("min", "max")
_OWN_NAME_BONUS = 0.03  # lets a name or synonym that the user gave outrank the vocabulary's


class Targets:
    """The user's own fields, and behind them the vocabulary.

    If `closed`, there is a schema, and only the user's fields are wanted. The vocabulary still competes
    for each column, so that an HDL is not taken for the schema's cholesterol. `mapping_only` are fields
    that a mapping made up, which no label is matched to.
    """

    def __init__(
        self, specs: Mapping[str, Spec], closed: bool, mapping_only: Mapping[str, Spec] | None = None
    ) -> None:
        self.closed = closed
        self.specs = {**specs, **(mapping_only or {})}
        self.own_fields = {name: resolve(name, spec) for name, spec in self.specs.items()}
        searched = [self.own_fields[name] for name in specs if self.own_fields[name].type != "date"]
        self._searched = tuple(_with_own_names_only(field) for field in searched)
        self._by_concept = {(field.concept, field.variant): field for field in reversed(searched)}
        self._candidates: dict[tuple[str, bool], list[LabelCandidate]] = {}  # many sources share a label

    def of_concept(self, concept: str, variant: str | None = None) -> Field:
        """The user's field for a concept, or else the vocabulary's."""
        if (concept, variant) in self._by_concept:
            return self._by_concept[concept, variant]
        name = f"{concept}_{variant}" if variant else concept
        while name in self.own_fields:  # the user gave that name to something else
            name += "_"
        return _concept_field(name, concept, variant)

    def label_candidates(self, text: str, prose: bool = False) -> list[LabelCandidate]:
        """What a label could mean, each with the field that it would fill."""
        if (text, prose) not in self._candidates:
            self._candidates[text, prose] = self._find_candidates(text, prose)
        return list(self._candidates[text, prose])

    def _find_candidates(self, text: str, prose: bool) -> list[LabelCandidate]:
        found = []
        for candidate in label_candidates(text, self._searched, prose):
            field = candidate.field
            is_concept = vocabulary().get(field.name) is field
            if is_concept or (candidate.variant and field.concept):
                filled = self.of_concept(str(field.concept), candidate.variant)
                found.append(candidate._replace(field=filled))
            elif not candidate.variant:
                score = candidate.score + _OWN_NAME_BONUS
                is_own_name = candidate.spelling == "exact" and candidate.explained and not field.concept
                found.append(
                    candidate._replace(field=self.own_fields[field.name], score=score, is_stated=is_own_name)
                )
        return best_of_each(found)

    def named(self, name: str, exact: bool) -> Field | None:
        """The field that a mapping means by a name, or None if nothing is known by it.

        With `exact`, a synonym or a misspelling doesn't count.
        """
        if name in self.own_fields:
            return self.own_fields[name]
        if name in vocabulary():
            return self.of_concept(name)
        concept, _, variant = name.rpartition("_")
        if variant in _EXTREMES and concept in vocabulary() and vocabulary()[concept].type == "number":
            return self.of_concept(concept, variant)  # so "heart_rate_max" is no exercise test's
        candidate = find_candidate(name)
        if candidate is None:
            return None
        concept = candidate.field.name
        is_variant_name = candidate.variant and name.startswith(f"{concept}_")
        if exact and not is_variant_name:
            return None
        field = self.of_concept(concept, candidate.variant)
        if field.name in self.own_fields:
            return field
        return _concept_field(name, concept, candidate.variant)

    def spec(self, field: Field) -> Spec:
        """A field's description, as plain data."""
        return self.specs.get(field.name) or _concept_spec(str(field.concept), field.variant)

    def wants(self, field: Field) -> bool:
        """Whether the field may be in the output."""
        return not self.closed or field.name in self.specs


def has_sure(candidates: Iterable[LabelCandidate]) -> bool:
    """Whether the label surely names any of the candidates."""
    return any(candidate.score >= SURE for candidate in candidates)


def best_of_each(candidates: Iterable[LabelCandidate]) -> list[LabelCandidate]:
    """Each field's likeliest candidate, the likeliest first."""
    best: dict[str, LabelCandidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        best.setdefault(candidate.field.name, candidate)
    return list(best.values())


@lru_cache(maxsize=4096)
def _with_own_names_only(field: Field) -> Field:
    """The field with only the names that the user gave it. The vocabulary answers for the rest."""
    if field.concept is None:
        return field
    concept = vocabulary()[field.concept]
    return replace(
        field,
        synonyms=tuple(name for name in field.synonyms if name not in concept.synonyms),
        labels=tuple(name for name in field.labels if name not in concept.labels),
        hints=tuple(name for name in field.hints if name not in concept.hints),
    )


@lru_cache(maxsize=4096)
def _concept_spec(concept: str, variant: str | None) -> Spec:
    if variant:
        return pinned(concept, {"concept": concept, "variant": variant})
    return pinned(concept, {"concept": concept})


@lru_cache(maxsize=4096)
def _concept_field(name: str, concept: str, variant: str | None) -> Field:
    return resolve(name, _concept_spec(concept, variant))
