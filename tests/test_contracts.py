"""What scikit-learn's checks leave out, on every estimator and on several sources and their notes."""

import copy
import dataclasses
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

import skmedtx as mt
from skmedtx.base import TableTransformerMixin
from tests.estimators import ESTIMATORS

MODELS = {**ESTIMATORS, "diagnosis": mt.make_diagnosis_pipeline, "records": mt.make_record_classifier}
# What each one takes. Any other takes the vector.
TAKES = {
    "texts": ["Deidentifier", "TextNormalizer", "records"],
    "stack": ["NoteParser", "diagnosis"],
    "parsed": ["LabelMatcher"],
    "matched": ["SimilarityUnitConverter"],
    "converted": ["RangeCleaner", "RangeSampler"],
    "cleaned": [
        "CFSSelector",
        "CaseBasedClassifier",
        "DefaultImputer",
        "DerivedTraitImputer",
        "PartialPoolingClassifier",
        "VIFFilter",
    ],
}
STAGE = dict.fromkeys(MODELS, "vector") | {name: stage for stage, names in TAKES.items() for name in names}
ON_TABLES = [name for name in MODELS if STAGE[name] != "texts"]
PREDICTING = [name for name in MODELS if name != "RangeSampler"]  # a sampler acts in fit alone
TABLE_TRANSFORMERS = [
    name for name in ON_TABLES if issubclass(ESTIMATORS.get(name, object), TableTransformerMixin)
]
HARMONISING = [
    name
    for name, estimator in ESTIMATORS.items()
    if estimator.__module__.split(".")[1] in ("harmonize", "impute", "text")
]

every_model = pytest.mark.parametrize("name", MODELS)


@cache
def stages(n_patients=160):
    X, y = mt.stack_sources(*mt.make_cohorts(n_patients, notes=20))
    found = {"stack": X}
    for stage, step in {
        "parsed": mt.NoteParser(),
        "matched": mt.LabelMatcher(),
        "converted": mt.SimilarityUnitConverter(),
        "cleaned": mt.RangeCleaner(),
        "vector": mt.DefaultImputer(),
    }.items():
        found[stage] = X = step.fit_transform(X)
    found["vector"] = ((X - X.mean()) / X.std()).dropna(axis=1).iloc[:, :6]
    notes = found["stack"]["note"].dropna()
    return {stage: (table, y) for stage, table in found.items()} | {"texts": (notes, y[notes.index].map(str))}


def build(name):
    model = MODELS[name]()
    return model.set_params(**{key: 0 for key in model.get_params() if key.endswith("random_state")})


def data(name):
    return stages()[STAGE[name]]


def output(model, X):
    if hasattr(model, "fit_resample"):
        return clone(model).fit_resample(X)[0]
    method = next(
        m for m in ("predict_proba", "decision_function", "transform", "predict") if hasattr(model, m)
    )
    return getattr(model, method)(X)


@cache
def fitted(name):
    X, y = data(name)
    model = build(name).fit(X, y)
    return model, output(model, X)


def assert_same(found, expected):
    """The same cells in the same order, whatever holds them."""
    found, expected = (pd.DataFrame(table) for table in (found, expected))
    assert found.shape == expected.shape
    for (label, one), (_, other) in zip(found.items(), expected.items(), strict=True):
        assert one.isna().tolist() == other.isna().tolist(), label
        one, other = one.dropna(), other.dropna()
        if other.dtype.kind in "biuf":
            np.testing.assert_allclose(one.astype(float), other.astype(float), 1e-6, 1e-9, err_msg=str(label))
        else:
            assert list(map(str, one)) == list(map(str, other)), label


def is_record(value):
    """Whether it is one of skmedtx's frozen dataclasses or named tuples."""
    frozen = dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen
    return (frozen or isinstance(value, tuple)) and type(value).__module__.startswith("skmedtx.")


def contents(value):
    """The value and all that it holds, down to the estimators of other libraries."""
    yield value
    if isinstance(value, Pipeline) or type(value) in ESTIMATORS.values():
        value = vars(value)
    elif is_record(value) and not isinstance(value, tuple):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, np.ndarray) and value.dtype == object:
        value = value.tolist()
    if isinstance(value, dict):
        value = [*value, *value.values()]
    for part in value if isinstance(value, list | tuple) else ():
        yield from contents(part)


@every_model
def test_parameters_round_trip(name):
    model, fresh = fitted(name)[0], build(name)
    assert repr(model) == repr(clone(model)) == repr(fresh)
    assert not [key for key in vars(clone(model)) if key.endswith("_")]
    if name in ESTIMATORS:
        marks = {key: object() for key in fresh.get_params(deep=False)}
        assert fresh.set_params(**marks).get_params(deep=False) == marks
        assert vars(ESTIMATORS[name](**marks)) == marks


@pytest.mark.parametrize("name", PREDICTING)
def test_an_unfitted_model_says_so(name):
    with pytest.raises(NotFittedError):
        output(build(name), data(name)[0])


@every_model
def test_neither_the_input_nor_the_fitted_state_changes(name):
    X, y = data(name)
    own, outcomes = copy.deepcopy((X, y))
    model = build(name).fit(own, outcomes)
    state = joblib.hash(model)
    assert_same(result := output(model, own), fitted(name)[1])
    assert joblib.hash(model) == state
    if isinstance(result, pd.DataFrame):
        result.iloc[:, 0] = np.nan
        result.index.name = "row"
    pd.testing.assert_frame_equal(pd.DataFrame(own), pd.DataFrame(X))
    assert own.attrs == X.attrs
    assert outcomes.equals(y)


@every_model
def test_fitted_state_is_plain(name):
    plain = (dict, list, tuple, str, bytes, int, float, bool, type(None))
    odd = {
        type(part)
        for part in contents(fitted(name)[0])
        if type(part) not in plain
        and not isinstance(part, np.ndarray | np.generic | BaseEstimator)
        and not is_record(part)
    }
    assert not odd


@pytest.mark.parametrize("name", HARMONISING)
def test_harmonising_steps_keep_no_rows(name):
    X, y = stages(2_000)[STAGE[name]]
    model = build(name).fit(X, y)
    saved = pickle.dumps(model)
    assert not [note for note in stages(2_000)["texts"][0] if note[:40].encode() in saved]
    identifiers = stages(2_000)["stack"][0].select_dtypes(exclude="number").drop(columns="note")
    for _, column in identifiers.loc[:, identifiers.nunique() == identifiers.count()].items():
        assert not [cell for cell in column.dropna() if str(cell).encode() in saved]
    vars(model).pop("sample_indices_", None)  # positions, as every imbalanced-learn sampler keeps
    sizes = [
        np.size(part) if isinstance(part, np.ndarray) else len(part)
        for part in contents(model)
        if isinstance(part, np.ndarray | list | tuple | dict)
    ]
    assert max(sizes) < 400  # each table has more rows


@every_model
def test_skops(name):
    model, expected = fitted(name)
    saved = skops.io.dumps(model)
    unknown = skops.io.get_untrusted_types(data=saved)
    assert all(kind.startswith(("skmedtx.", "sklearn.", "numpy.")) for kind in unknown), unknown
    assert_same(output(skops.io.loads(saved, trusted=unknown), data(name)[0]), expected)


def test_pickle_in_a_new_process():
    script = """if True:
        import pickle, sys
        methods = "predict_proba", "decision_function", "transform", "predict"
        jobs = pickle.load(sys.stdin.buffer)
        results = [next(getattr(model, m) for m in methods if hasattr(model, m))(X) for model, X in jobs]
        pickle.dump(results, sys.stdout.buffer)
    """
    jobs = pickle.dumps([(fitted(name)[0], data(name)[0]) for name in PREDICTING])
    done = subprocess.run([sys.executable, "-c", script], input=jobs, stdout=subprocess.PIPE, check=True)
    for name, result in zip(PREDICTING, pickle.loads(done.stdout), strict=True):
        assert_same(result, fitted(name)[1])


@pytest.mark.parametrize("name", PREDICTING)
def test_threads_with_a_batch_each_agree_with_one_call(name):
    (model, expected), X = fitted(name), data(name)[0]
    batches = np.array_split(np.random.default_rng(0).permutation(len(X)), [1, 5, 12, 18])
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(batches)) as pool:
            results = list(pool.map(lambda rows: output(model, X.iloc[rows]), batches))
    finally:
        sys.setswitchinterval(interval)
    for rows, result in zip(batches, results, strict=True):
        assert_same(result, pd.DataFrame(expected).iloc[rows])


def as_polars(X):
    if isinstance(X, pd.Series):
        return pl.Series(X.tolist())
    table = pl.from_pandas(X)
    table.attrs = X.attrs  # as set_output leaves them
    return table


def as_categories(X):
    return X.astype(
        "category" if X.ndim == 1 else dict.fromkeys(X.select_dtypes(exclude="number"), "category")
    )


FORMS = {
    "nullable": lambda X: X.convert_dtypes(),
    "arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": as_categories,
    "polars": as_polars,
    "duplicate index": lambda X: X.set_axis(np.arange(len(X))[::-1] // 3),
    "two-level index": lambda X: X.set_axis(pd.MultiIndex.from_product([["ward"], map(str, range(len(X)))])),
}


@every_model
@pytest.mark.parametrize("form", FORMS)
def test_any_container_gives_the_same_result(name, form):
    (model, expected), (X, y) = fitted(name), data(name)
    X = FORMS[form](X)
    refitted = build(name).fit(X, FORMS[form](y))
    assert_same(result := output(refitted, X), expected)
    assert_same(output(model, X), expected)
    if "index" in form and isinstance(result, pd.DataFrame) and name != "RangeSampler":
        assert result.index.equals(X.index)


@pytest.mark.parametrize("name", TABLE_TRANSFORMERS)
def test_no_rows_give_no_rows_under_the_same_columns(name):
    model, expected = fitted(name)
    found = model.transform(data(name)[0].head(0))
    assert found.shape == (0, expected.shape[1])
    assert found.dtypes.map(str).equals(expected.dtypes.map(str))


@pytest.mark.parametrize("name", TABLE_TRANSFORMERS)
def test_polars_output_keeps_the_recorded_fields(name):
    (model, expected), (X, y) = fitted(name), data(name)
    step = clone(model).set_output(transform="polars")
    assert step.fit_transform(as_polars(X), y).attrs == step.transform(as_polars(X)).attrs == expected.attrs


@pytest.mark.parametrize(
    "name",
    [name for name in PREDICTING if STAGE[name] not in ("vector", "texts") and name != "CaseBasedClassifier"],
)
def test_a_row_needs_only_its_own_sources_columns(name):
    (model, expected), X = fitted(name), data(name)[0]
    rows = np.flatnonzero(X["source"] == "survey")
    own = X.iloc[rows].dropna(axis=1, how="all").iloc[:1, ::-1]
    found, expected = pd.DataFrame(output(model, own)), pd.DataFrame(expected).iloc[rows[:1]]
    assert_same(found.reindex(columns=expected.columns), expected)


# Each in the order that LabelMatcher gives them.
LABELS = {"numbers": [0, 2.5, 7], "non-Latin": ["ضغط", "წნევა", "血圧"], "mixed": [1, "a", "b"]}


@pytest.mark.parametrize("name", ON_TABLES)
@pytest.mark.parametrize("labels", LABELS.values(), ids=list(LABELS))
def test_any_labels_work(name, labels):
    X = pd.DataFrame(np.random.default_rng(0).normal(5, size=(60, 3)), columns=["u", "v", "w"])
    y = np.where(X["u"] + X["v"] > 10, "ავად", "健康")
    expected = output(build(name).fit(X, y), X)
    X = X.set_axis(pd.Index(labels, dtype=object), axis=1)
    assert_same(output(build(name).fit(X, y), X), expected)
