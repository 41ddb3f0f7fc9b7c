"""Every public step and function, and the fastest peer that does the nearest job."""

import io
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pyreadstat import write_sav
from sklearn.cluster import MiniBatchKMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2, mutual_info_classif
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import LinearSVC

import skmedtx as mt
from tests.benchmarks.health_records import write_fhir, write_omop
from tests.benchmarks.speed_files import (
    dictionary,
    export,
    exports,
    files,
    notes_folder,
    saved_as,
    write_sheet,
)


@dataclass
class Step:
    """An estimator, timed in fit, on a batch, and on one row."""

    make: Callable
    X: str  # the attribute of Inputs that it takes
    y: str = "y"
    peer: Callable | None = None
    peer_X: str | None = None
    batch: int | None = None  # rows to transform or predict, if not all
    most_cells: int | None = None  # that the peer is run on


@dataclass
class Call:
    """A function. Each of these takes Inputs, prepares, and gives what is to be timed."""

    ours: Callable
    peer: Callable | None = None


def plain_pipeline():
    """What a user would write for one clean table."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    categories = OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")
    return make_pipeline(make_column_transformer(numbers, categories), LogisticRegression())


def diagnosis_pipeline(**options):
    lenient = {f"{step}__on_ambiguous": "missing" for step in ("labelmatcher", "similarityunitconverter")}
    return mt.make_diagnosis_pipeline(**options).set_params(**lenient)


def flat_twnfi():
    return diagnosis_pipeline(classifier=mt.TWNFIClassifier(random_state=0), partial_pooling=False)


def harmonising():
    return make_pipeline(*diagnosis_pipeline()[1:-1].named_steps.values(), mt.DefaultImputer())


def stock_tokenizer():
    import spacy

    tokenizer = spacy.blank("en").tokenizer
    return FunctionTransformer(lambda texts: [len(tokenizer(text)) for text in texts])


def spacy_pipeline(*, reads_notes):
    """A blank spaCy pipeline over the texts, with NoteComponent or with only its tokenizer."""

    def prepare(inputs):
        import spacy

        nlp = spacy.blank("en")
        if reads_notes:
            mt.NoteParser(progress=False).fit(head(inputs.texts, 200)).add_to(nlp)
        return lambda: sum(map(len, nlp.pipe(inputs.texts)))

    return prepare


def statsmodels_vif(inputs):
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    X = inputs.vectors
    return (lambda: [variance_inflation_factor(X, i) for i in range(X.shape[1])]) if X.size < 4e6 else None


def flat_json(path):
    return pd.json_normalize(list(map(json.loads, path.read_text().splitlines())))


def adding(inputs):
    model, tables, target = diagnosis_pipeline().fit(inputs.raw, inputs.y), *inputs.cohorts
    return lambda: mt.add_source(model, "new", tables["survey"].drop(columns=target["survey"]))


def with_model(work):
    """Time `work(model, inputs, folder)` for the fitted default Pipeline, which is also saved there."""

    def prepare(inputs):
        model, folder = diagnosis_pipeline().fit(inputs.raw, inputs.y), tempfile.TemporaryDirectory()
        mt.save_model(model, Path(folder.name, "model.skmedtx"))
        return lambda: work(model, inputs, Path(folder.name))

    return prepare


def reporting_validation(inputs):
    model, folder = diagnosis_pipeline().fit(inputs.raw, inputs.y), tempfile.TemporaryDirectory()
    result = mt.evaluate(model, inputs.raw, inputs.y, cv=2, progress=False)
    return lambda: mt.write_report(Path(folder.name, "report.html"), model, inputs.raw, evaluation=result)


def reviewed(inputs):
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "review.csv")
    mt.save_review(diagnosis_pipeline()[:-1].fit(inputs.raw), path)
    return lambda folder=folder: diagnosis_pipeline(review=path)[:-1].fit_transform(inputs.raw)


def searching(inputs):
    grid = {"viffilter__threshold": [5, 10]}
    search = GridSearchCV(diagnosis_pipeline(partial_pooling=False), grid, cv=mt.SourceStratifiedKFold(2))
    return lambda: search.fit(inputs.raw, inputs.y)


def cross_validating(inputs):
    folds = mt.SourceStratifiedKFold(2)
    return lambda: cross_val_predict(
        diagnosis_pipeline(), inputs.raw, inputs.y, cv=folds, method="predict_proba"
    )


def comparing(inputs):
    models, steps = [LogisticRegression(), mt.ELMClassifier(random_state=0)], harmonising()
    return lambda: mt.compare(models, inputs.raw, inputs.y, preprocess=steps, cv=2, progress=False)


QUIET = {"progress": False}
SEEDED = {"random_state": 0}


def hospital(i):
    """A hospital's stays and its chart, which has about as many lines as the input has rows."""
    tables, _, events = mt.make_cohorts(max(i.rows // 20, 20), n_sources=1, notes=False, events="raw")
    call = {name: name for name in ("time", "item", "value", "unit")}
    return lambda: mt.attach_events(
        tables["hospital"], events["chart"], on="stay_id", index_time="admitted", **call
    )


def summarising(i):
    cleaned = mt.make_harmonizer()[:-1].fit_transform(hospital(i)())
    return lambda: mt.EventSummarizer().fit_transform(cleaned)


CASES = {
    "harmonising": Call(
        lambda i: lambda: harmonising().fit_transform(i.raw),
        lambda i: lambda: [pd.read_csv(io.StringIO(text)) for text in i.csv],
    ),
    "Pipeline": Step(diagnosis_pipeline, "raw", peer=plain_pipeline, peer_X="harmonised"),
    "Pipeline, TWNFI": Step(flat_twnfi, "raw", peer=plain_pipeline, peer_X="harmonised", batch=2000),
    "Pipeline, events": Step(lambda: diagnosis_pipeline(window=("0h", "24h")), "with_events", "deaths"),
    "GridSearchCV": Call(searching),
    "add_source": Call(adding),
    "stack_sources": Call(
        lambda i: lambda: mt.stack_sources(*i.cohorts), lambda i: lambda: pd.concat(i.cohorts[0])
    ),
    "read_table": Call(files(mt.read_table), files(pd.read_csv)),
    "read_table, messy": Call(
        exports(mt.read_table), exports(lambda path: pd.read_csv(path, sep=";", decimal=",", skiprows=2))
    ),
    "read_table, workbook": Call(
        saved_as(write_sheet, mt.read_table),
        saved_as(write_sheet, lambda path: pd.read_excel(path, engine="calamine")),
    ),
    "read_table, SPSS": Call(saved_as(write_sav, mt.read_table), saved_as(write_sav, pd.read_spss)),
    "read_table, Parquet": Call(
        saved_as(pd.DataFrame.to_parquet, mt.read_table), saved_as(pd.DataFrame.to_parquet, pd.read_parquet)
    ),
    "read_codebook": Call(saved_as(write_sav, mt.read_codebook)),
    "read_codebook, CSV": Call(dictionary(mt.read_codebook), dictionary(pd.read_csv)),
    "read_omop": Call(
        export(write_omop, lambda folder, times, _: mt.read_omop(folder, index_time=times)),
        export(write_omop, lambda _, times, path: pd.read_csv(path, parse_dates=["measurement_datetime"])),
    ),
    "read_fhir": Call(
        export(write_fhir, lambda folder, times, _: mt.read_fhir(folder, index_time=times), 10),
        export(write_fhir, lambda _, times, path: flat_json(path), 10),
    ),
    "read_notes": Call(
        notes_folder(mt.read_notes), notes_folder(lambda folder: [p.read_text() for p in folder.iterdir()])
    ),
    "make_cohorts": Call(lambda i: lambda: mt.make_cohorts(i.rows, n_sources=i.sources)),
    "LabelMatcher": Step(lambda: mt.LabelMatcher(on_ambiguous="missing"), "raw"),
    "SimilarityUnitConverter": Step(lambda: mt.SimilarityUnitConverter(on_ambiguous="missing"), "matched"),
    "make_harmonizer": Step(lambda: diagnosis_pipeline()[:-1], "raw"),
    "RangeCleaner": Step(mt.RangeCleaner, "harmonised"),
    "attach_events": Call(hospital),
    "EventSummarizer": Call(summarising),
    "RangeSampler": Call(lambda i: lambda: mt.RangeSampler().fit_resample(i.harmonised, i.y)),
    "DefaultImputer": Step(mt.DefaultImputer, "numbers", peer=SimpleImputer),
    "DerivedTraitImputer": Step(
        mt.DerivedTraitImputer, "numbers", peer=lambda: IterativeImputer(max_iter=2), most_cells=2_000_000
    ),
    "OutcomeLeakFilter": Step(mt.OutcomeLeakFilter, "numbers"),
    "VIFFilter": Call(lambda i: lambda: mt.VIFFilter().fit_transform(i.vectors), statsmodels_vif),
    "CFSSelector": Step(
        mt.CFSSelector, "vectors", peer=lambda: SelectKBest(mutual_info_classif), most_cells=2_000_000
    ),
    "GraphFeatures": Step(lambda: mt.GraphFeatures(**SEEDED), "vectors", batch=20_000),
    "TRSVMClassifier": Step(
        lambda: mt.TRSVMClassifier(**SEEDED), "vectors", peer=lambda: HistGradientBoostingClassifier(**SEEDED)
    ),
    "TWNFIClassifier": Step(
        lambda: mt.TWNFIClassifier(**SEEDED, **QUIET),
        "vectors",
        peer=lambda: KNeighborsClassifier(300),
        batch=1000,
    ),
    "CaseBasedClassifier": Step(
        lambda: mt.CaseBasedClassifier(14, **QUIET),
        "vectors",
        peer=lambda: KNeighborsClassifier(14, p=1, algorithm="brute"),
        batch=500,
    ),
    "gower_distances": Call(
        lambda i: lambda: mt.gower_distances(i.vectors[:100], i.vectors),
        lambda i: lambda: pairwise_distances(i.vectors[:100], i.vectors, metric="manhattan"),
    ),
    "ELMClassifier": Step(
        lambda: mt.ELMClassifier(**SEEDED),
        "vectors",
        peer=lambda: MLPClassifier(256, early_stopping=True, **SEEDED),
        most_cells=2_500_000,
    ),
    "SelfLabelledEnsemble": Step(
        lambda: mt.SelfLabelledEnsemble(**SEEDED),
        "vectors",
        "few_labels",
        peer=lambda: SelfTrainingClassifier(LogisticRegression()),
    ),
    "RiskClassifier": Step(
        mt.RiskClassifier, "vectors", peer=lambda: HistGradientBoostingClassifier(**SEEDED)
    ),
    "PartialPoolingClassifier": Step(mt.PartialPoolingClassifier, "harmonised", peer=plain_pipeline),
    "EvolvingClustering": Step(
        lambda: mt.EvolvingClustering(max_clusters=50), "vectors", peer=lambda: MiniBatchKMeans(50, **SEEDED)
    ),
    "evaluate": Call(
        lambda i: lambda: mt.evaluate(diagnosis_pipeline(), i.raw, i.y, cv=2, **QUIET), cross_validating
    ),
    "compare": Call(comparing),
    "SourceStratifiedKFold": Call(
        lambda i: lambda: list(mt.SourceStratifiedKFold().split(i.raw, i.y)),
        lambda i: lambda: list(StratifiedKFold().split(i.raw, pd.factorize(i.raw["source"])[0] * 2 + i.y)),
    ),
    "find_shared_patients": Call(lambda i: lambda: mt.find_shared_patients(i.harmonised)),
    "write_report": Call(with_model(lambda model, i, to: mt.write_report(to / "report.html", model, i.raw))),
    "write_report, validated": Call(reporting_validation),
    "explain": Call(with_model(lambda model, i, _: mt.explain(model, head(i.raw, 2000)))),
    "explain, one row": Call(with_model(lambda model, i, _: mt.explain(model, i.raw[:1]))),
    "save_model": Call(with_model(lambda model, _, folder: mt.save_model(model, folder / "model.skmedtx"))),
    "load_model": Call(with_model(lambda model, _, folder: mt.load_model(folder / "model.skmedtx"))),
    "save_review": Call(with_model(lambda model, _, folder: mt.save_review(model, folder / "review.xlsx"))),
    "harmonising, reviewed": Call(reviewed),
    "NoteParser": Step(lambda: mt.NoteParser(**QUIET), "texts", "classes", peer=stock_tokenizer),
    "NoteComponent": Call(spacy_pipeline(reads_notes=True), spacy_pipeline(reads_notes=False)),
    "Deidentifier": Step(lambda: mt.Deidentifier(**QUIET), "texts", "classes", peer=stock_tokenizer),
    "TextNormalizer": Step(lambda: mt.TextNormalizer(**QUIET), "texts", "classes", peer=CountVectorizer),
    "PseudoStopWordFilter": Step(mt.PseudoStopWordFilter, "terms", "classes", peer=lambda: SelectKBest(chi2)),
    "HierarchicalClassifier": Step(mt.HierarchicalClassifier, "terms", "classes", peer=LinearSVC),
    "make_record_classifier": Step(
        mt.make_record_classifier,
        "texts",
        "classes",
        peer=lambda: make_pipeline(TfidfVectorizer(), LinearSVC()),
    ),
}


def head(X, n):
    """Up to n rows, from all over the input."""
    size = X.shape[0] if hasattr(X, "shape") else len(X)
    if n is None or n >= size:
        return X
    rows = np.arange(n) * size // n
    return X.iloc[rows] if hasattr(X, "iloc") else [X[i] for i in rows] if isinstance(X, list) else X[rows]
