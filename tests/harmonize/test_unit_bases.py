"""A D-dimer that names neither FEU nor DDU is never pooled with one that does."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skmedtx as mt

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.DoubtWarning")

VALUES = np.geomspace(200, 3000, 30).round()


def column(unit, values=VALUES):
    return pd.DataFrame({f"D-dimer ({unit})" if unit else "D-dimer": values})


def item(unit, values=VALUES):
    events = pd.DataFrame({"row": range(len(values)), "item": "D-dimer", "value": values, "unit": unit})
    rows = pd.DataFrame(index=pd.RangeIndex(len(values), name="row"))
    return mt.attach_events(rows, events, on="row", time=None, item="item", value="value", unit="unit")


FORMS = [(column, column), (item, item), (column, item), (item, column)]


@pytest.mark.parametrize("unit", ["ng/mL", None])
@pytest.mark.parametrize(("first", "second"), FORMS)
def test_a_bare_unit_is_kept_apart_or_settled_by_the_override(first, second, unit):
    X = mt.stack_sources({"a": first("ng/mL DDU"), "b": second(unit)})
    table = mt.make_harmonizer().fit_transform(X)
    assert_allclose(table["d_dimer"], [*2 * VALUES, *VALUES * np.nan])
    assert_allclose(table.filter(regex="_b$").squeeze()[30:], VALUES)

    steps = mt.make_harmonizer(["d_dimer"])
    with pytest.raises(mt.AmbiguousDataError, match=r"source 'b'.*FEU.*DDU") as error:
        steps.fit(X)
    (name,) = error.value.override["units"]["b"]
    steps.set_params(similarityunitconverter__units={"b": {name: "ng/mL DDU"}})
    assert_allclose(steps.fit_transform(X)["d_dimer"], np.tile(2 * VALUES, 2))


@pytest.mark.parametrize("form", [column, item])
def test_bare_units_pool_with_each_other(form):
    X = mt.stack_sources({"a": form("ng/mL"), "b": form("mg/L", VALUES / 1000)})
    assert_allclose(mt.make_harmonizer().fit_transform(X)["d_dimer"], np.tile(VALUES, 2))


def test_a_sources_bare_rows_are_on_the_basis_of_its_others():
    cells = pd.DataFrame({"D-dimer": ["400 ng/mL DDU", "500 ng/mL", "0.6 mg/L"]})
    readings = item(["ng/mL DDU", "ng/mL", "mg/L"], [400, 500, 0.6])
    for table in (cells, readings):
        assert_allclose(mt.make_harmonizer().fit_transform(table)["d_dimer"], [800, 1000, 1200])


def test_a_schema_that_names_a_basis_asks_for_one():
    with pytest.raises(mt.AmbiguousDataError, match="FEU or in DDU"):
        mt.make_harmonizer({"d_dimer": {"unit": "ng/mL FEU"}}).fit(column("ng/mL"))


def test_a_later_source_must_name_its_basis_too():
    steps = mt.make_harmonizer(["d_dimer"]).fit(mt.stack_sources({"a": column("ng/mL FEU")}))
    with pytest.raises(mt.AmbiguousDataError, match="doesn't know the unit"):
        steps.transform(column("ng/mL").assign(source="new"))
    with pytest.raises(mt.AmbiguousDataError, match="FEU or in DDU"):
        mt.add_source(steps, "new", column("ng/mL"))
    moved = mt.add_source(steps, "new", column("ng/mL"), units={"d_dimer": "ng/mL DDU"})
    assert_allclose(moved.transform(column("ng/mL").assign(source="new"))["d_dimer"], 2 * VALUES)
