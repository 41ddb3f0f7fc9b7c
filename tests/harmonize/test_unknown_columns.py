"""Which columns that the vocabulary lacks are pooled across sources."""

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher, stack_sources

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VALUES = np.linspace(20, 60, 50)


@pytest.mark.parametrize(
    ("first", "second", "are_pooled"),
    [
        ("Q1_2", "Q2_1", False),
        ("Q1_2", "Q12", False),
        ("zeta4+", "zeta4-", False),
        ("zeta >5", "zeta <5", False),
        ("kappa/lambda", "lambda/kappa", False),
        ("zeta omega ratio", "ratio zeta omega", True),
        ("zeta_index 2", "Index-zeta-2", True),
        ("zeta - omega", "zeta omega", True),
    ],
)
def test_unknown_columns_are_pooled_only_if_their_numbers_signs_and_terms_agree(first, second, are_pooled):
    tables = {name: pd.DataFrame({label: VALUES}) for name, label in (("a", first), ("b", second))}
    mapping = LabelMatcher().fit(stack_sources(tables)).mapping_
    assert (mapping["a"][first]["field"] == mapping["b"][second]["field"]) == are_pooled


def test_a_column_joins_the_field_with_its_own_label_before_a_like_one():
    table = pd.DataFrame({"zeta omega": VALUES, "omega zeta": VALUES})
    mapping = LabelMatcher().fit(stack_sources({"a": table, "b": table.iloc[:, ::-1].assign(x=1.5)})).mapping_
    assert mapping["b"]["omega zeta"]["field"] == "omega zeta"
