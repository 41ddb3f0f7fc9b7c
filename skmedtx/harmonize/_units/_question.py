"""The question of one column's unit, and the odds of its answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import UnitCandidate

DECISIVE_ODDS = 30.0  # of the best unit against the next, from which it is taken


@dataclass(frozen=True, eq=False)
class Question:
    """One source's column, and the units that it could be in.

    A column whose unit is known takes part with one candidate, as evidence for the others.
    """

    field: Field
    candidates: tuple[UnitCandidate, ...]
    n_values: int
    sample: np.ndarray  # unconverted values, from the same rows as in the source's other questions
    similar_median: float | None = None  # its median in the field's unit, going by similar patients

    @property
    def has_choice(self) -> bool:
        return len(self.candidates) > 1


@dataclass(frozen=True, eq=False)
class Odds:
    """How likely each of a question's candidates is, and the evidence that made it so."""

    candidates: tuple[UnitCandidate, ...]
    weights: np.ndarray  # in proportion to the probabilities
    evidence: tuple[str, ...]  # in the words of the report
    is_contradicted: bool = False  # even the likeliest breaks a relation to other columns

    def updated(self, weights: np.ndarray, evidence: str) -> "Odds":
        """The odds after one more piece of evidence."""
        return Odds(self.candidates, weights, (*self.evidence, evidence))

    @cached_property
    def ranked(self) -> list[tuple[UnitCandidate, float]]:
        """Each candidate with its probability, the likeliest first."""
        weights = self.weights.tolist()
        probabilities = [weight / sum(weights) for weight in weights]
        return sorted(zip(self.candidates, probabilities, strict=True), key=lambda pair: -pair[1])

    def winner(self, margin: float = DECISIVE_ODDS) -> UnitCandidate | None:
        """The candidate that is `margin` times likelier than any other, if one is."""
        if self.is_contradicted:
            return None
        (best, probability), *rivals = self.ranked
        runner_up = rivals[0][1] if rivals else 0.0
        return best if probability >= margin * runner_up else None
