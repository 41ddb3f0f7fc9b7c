"""Fit the weights of the matcher's evidence on the corpus's "fit" part, and score either part.

python -m tests.corpus.refit           # rewrites skmedtx/clinical/data/evidence.toml
python -m tests.corpus.refit --score   # prints the figures of the "test" part
"""

import sys
import warnings
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.metrics import brier_score_loss

from skmedtx import LabelMatcher
from skmedtx.clinical._languages._translation import table_languages
from skmedtx.harmonize._columns._source_column import read_columns
from skmedtx.harmonize._columns._unit_columns import attach_unit_columns
from skmedtx.harmonize._matching._deciding import THRESHOLD, weigh
from skmedtx.harmonize._matching._evidence import WEIGHTS_FILE, with_probabilities
from skmedtx.harmonize._matching._exempt import screen
from skmedtx.harmonize._matching._proposing import propose
from skmedtx.harmonize._matching._stacked import Stacked

from . import load

FOR, AGAINST, EITHER = (0, None), (None, 0), (None, None)
# Each piece of evidence, the sign that its weight may take, and what it is.
PIECES = {
    "exact": (EITHER, "the label has a name, letter for letter"),
    "misspelt": (EITHER, "with a typo or another ending"),
    "hint": (EITHER, "a short form that several concepts share"),
    "shortened": (EITHER, "a name cut short"),
    "contracted": (EITHER, "a name with letters or words left out"),
    "acronym": (AGAINST, "an exact name of 3 letters (1), or of 2 (2)"),
    "hint_length": (FOR, "log2 of a hint's letters over 3"),
    "short_form_length": (FOR, "the same for a shortened or contracted name"),
    "common_name": (FOR, "a name of one of the commonest concepts"),
    "common_concept": (FOR, "any weaker label for one of them"),
    "run_together": (AGAINST, "the name was split off from other letters"),
    "foreign_abbreviation": (AGAINST, "in a table of its language"),
    "lone_foreign_name": (AGAINST, "in an English table"),
    "english_guess_in_foreign_table": (AGAINST, "anything but an exact English name"),
    "unexplained": (AGAINST, "the label has words that nothing explains"),
    "unknown_letter": (AGAINST, "each such word of one letter"),
    "unknown_abbreviation": (AGAINST, "each of up to 4 that is not English"),
    "unknown_word": (AGAINST, "each other one"),
    "unknown_word_after": (AGAINST, "and an English one follows the name"),
    "variant": (AGAINST, "a repeat, a maximum and so on"),
    "stated_unit": (FOR, "the label or the cells state a unit of the concept"),
    "lone_repeat": (AGAINST, "a numbered repeat, with no other column of its concept"),
    "another_fits_better": (AGAINST, "the share by which the values fit it less than another"),
    "misfit_of_acronym": (AGAINST, "misfit beyond 1, under an ambiguous acronym"),
    "misfit": (AGAINST, "minus the log of the values' fit, under a label that is no plain name"),
    "measurements": (FOR, "under a weaker label, possible values that are more than small counts"),
    "narrow_fit": (FOR, "and fit a concept whose usual values lie close together"),
    "spelt_out": (FOR, "the cells are the concept's own words, or pairs such as 120/80"),
    "unknown_codes": (AGAINST, "codes whose meaning is not evident"),
    "related": (FOR, "log2 of 1 + the other columns of its panel, up to 3"),
    "named_elsewhere": (AGAINST, "another column has the concept's name"),
    "section_code": (FOR, "the one unknown word begins several labels"),
    "laboratory_test": (EITHER, "the concept is one"),
    "laboratory_table": (FOR, "and log2 of 1 + the table's other such tests, up to 7"),
    "flag_word": (FOR, "a weaker label has a word that goes only with flags"),
    "related_to_acronym": (FOR, "the same as related, for an ambiguous acronym"),
    "identity": (FOR, "its rows agree with other columns', as a BMI does with height and weight"),
}
PRIOR_SD = 4  # of each weight; it only keeps those of rare pieces finite
HEADING = """# The weight of each piece of evidence for a match, in log-odds.
# They are fitted on the model-labelled corpus by `python -m tests.corpus.refit`.

"""


def is_right(truth, field):
    """A variant's name is only one way to spell it, so any variant of the right concept will do."""
    if truth.variant and field.variant:
        return field.concept == truth.concept
    return truth.accepts(field.name)


def is_needless_variant(truth, field):
    """A variant where the plain field would do is neither pooled wrongly, nor right."""
    return bool(field.variant) and field.concept == truth.concept and not is_right(truth, field)


@cache
def default_settings():
    return LabelMatcher().fit(pd.DataFrame({"age": [50, 60]}))._fitted.settings


def weigh_table(table):
    """Each label's candidates, with their evidence."""
    stacked = Stacked(table.frame)
    ((source, n_cells),) = stacked.count_cells().items()
    settings = default_settings()
    values = {label: stacked.read(label, (source,)) for label in n_cells}
    columns = attach_unit_columns(settings.annotate(read_columns(values, dict.fromkeys(values, (source,)))))
    columns = [replace(column, description=table.descriptions.get(column.label)) for column in columns]
    context, languages = settings.context(set(values)), table_languages(values)
    matches = screen(columns, context)
    options, _ = weigh(matches, propose(matches, context.targets, languages), context.targets, languages)
    return {label: own for label, own in options.items() if own}


def make_loss(tables):
    """The loss of a conditional logistic regression: each column chooses a right candidate, or else none."""
    rows, column_of_row, right, none_is_right = [], [], [], []
    for table in tables:
        for label, options in weigh_table(table).items():
            truth = table.truth[label]
            if any(each.candidate.is_stated or is_needless_variant(truth, each.field) for each in options):
                continue
            verdicts = [is_right(truth, each.field) for each in options]
            rows += [[each.pieces.get(name, 0) for name in PIECES] for each in options]
            column_of_row += [len(none_is_right)] * len(options)
            right += verdicts
            none_is_right.append(not any(verdicts) or truth.field is None)
    X, column, right = np.array(rows, float), np.array(column_of_row), np.array(right)

    def loss(weights):
        odds = np.exp(X @ weights)
        total = 1 + np.bincount(column, odds)
        chosen = np.array(none_is_right) + np.bincount(column, odds * right)
        gradient = X.T @ (odds / total[column] - odds * right / chosen[column]) + weights / PRIOR_SD**2
        return np.log(total / chosen).sum() + weights @ weights / (2 * PRIOR_SD**2), gradient

    return loss


def fit_weights(loss):
    bounds = [sign for sign, _ in PIECES.values()]
    result = minimize(loss, np.zeros(len(PIECES)), jac=True, bounds=bounds, method="L-BFGS-B")
    return dict(zip(PIECES, result.x.round(2) + 0.0, strict=True))


@dataclass(frozen=True)
class Figures:
    """How the matcher does on some tables."""

    n_wanted: int  # columns that have a concept
    recall: float  # the share of those that are given it
    precision: float  # of the columns that are given any
    brier: float  # of each column's likeliest candidate
    calibration_error: float  # the mean distance of a tenth's probability from its share that is right


def matched_fields(table):
    """The field that each column is matched to, whether or not its coding is evident."""
    with warnings.catch_warnings(action="ignore"):
        matcher = LabelMatcher(on_ambiguous="missing", descriptions=table.descriptions).fit(table.frame)
    fields = matcher._fitted.fields()
    matched = {}
    for row in matcher.report().itertuples():
        field = fields.get(row.field)
        if field and field.concept:
            matched[row.column] = field
        elif row.score >= THRESHOLD and row.reason.startswith("probably"):
            matched[row.column] = default_settings().context(()).field_named(row.suggestion)
    return matched


def score(tables):
    n_wanted = n_found = n_right = n_matched = 0
    probabilities, outcomes = [], []
    for table in tables:
        n_wanted += sum(truth.field is not None for truth in table.truth.values())
        for label, field in matched_fields(table).items():
            truth = table.truth[label]
            n_matched += not is_needless_variant(truth, field)
            n_right += is_right(truth, field)
            n_found += is_right(truth, field) and truth.field is not None
        for label, options in weigh_table(table).items():
            best = with_probabilities(options)[0]
            if is_needless_variant(table.truth[label], best.field):
                continue
            probabilities.append(best.probability)
            outcomes.append(is_right(table.truth[label], best.field))
    tenths = np.minimum(np.array(probabilities) * 10, 9).astype(int)
    error = np.abs(np.bincount(tenths, np.subtract(probabilities, outcomes))).sum() / len(outcomes)
    brier = brier_score_loss(outcomes, probabilities)
    return Figures(n_wanted, n_found / n_wanted, n_right / n_matched, brier, float(error))


if __name__ == "__main__":
    if "--score" in sys.argv:
        print("By label:", score(load("test")))
        print("By description:", score(load("test", described=True)))
    else:
        weights = fit_weights(make_loss(load("fit")))
        lines = [f"{name} = {weight}  # {PIECES[name][1]}\n" for name, weight in weights.items()]
        WEIGHTS_FILE.write_text(HEADING + "".join(lines), encoding="utf-8")
