"""The small logistic models that decide on candidates. `tests/deid_corpus/refit.py` fits their weights."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import repeat

from skmedtx.clinical._data import read_toml
from skmedtx.text._deid._lists import DATA

WEIGHTS = DATA / "weights.toml"

# A missed identifier costs more than a hidden word, so a candidate is hidden well short of even odds.
THRESHOLDS = {
    "ordinary_word_in_shorthand": 0.2,
    "unusual_word_in_shorthand": 0.15,
    "ordinary_word_in_prose": 0.2,
    "unusual_word_in_prose": 0.15,
    "ordinary_word_with_capital": 0.2,
    "unusual_word_with_capital": 0.15,
    "name_neighbour": 0.2,
    "place_neighbour": 0.3,
    "month_day": 0.2,
}


# Takes the name of a model, a candidate's token and its evidence, and says whether to hide it.
Decide = Callable[[str, int, list[str]], bool]


@dataclass(frozen=True)
class Model:
    """A weight for each piece of named evidence, and one called "intercept"."""

    weights: Mapping[str, float]
    threshold: float

    def probability(self, evidence: Iterable[str]) -> float:
        """That a candidate with this evidence is an identifier. Evidence with no weight adds nothing."""
        log_odds = sum(map(self.weights.get, evidence, repeat(0.0)), self.weights["intercept"])
        return 1 / (1 + math.exp(-log_odds))

    def accepts(self, evidence: Iterable[str]) -> bool:
        return self.probability(evidence) >= self.threshold


@cache
def model(name: str) -> Model:
    """The shipped model for one of the decisions in `THRESHOLDS`."""
    return Model(read_toml(WEIGHTS)[name], THRESHOLDS[name])


def by_shipped_models(name: str, token: int, evidence: list[str]) -> bool:
    """Decide as the shipped weights do. Refitting decides by its labels instead."""
    return model(name).accepts(evidence)
