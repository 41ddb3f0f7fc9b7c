"""Ready-made Pipelines, and taking a fitted one to a new source."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

import skmedtx as mt  # its names load on first use, so a Pipeline imports only its own steps
from skmedtx._utils._nested import fit_source, fitted_parts
from skmedtx._utils._tables import as_frame, is_frame
from skmedtx._utils._warning import warn
from skmedtx.base import MatcherMixin, PerSourceMixin, PooledModelMixin
from skmedtx.clinical._codebook import CodebooksLike
from skmedtx.clinical._schema import SOURCE, SchemaLike
from skmedtx.clinical._stored import FilePath
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._doubts import Overrides
from skmedtx.harmonize._events._summaries._parameters import DEFAULT_SUMMARIES, DEFAULT_WINDOW, WindowLike
from skmedtx.harmonize._pipeline import Pipeline as HarmonizingPipeline
from skmedtx.harmonize._pipeline import mark_unit_doubts

# The length and C were chosen by cross-validation, within the record benchmark's training fold.
_LETTERS_IN_A_RUN = 4  # runs of letters link related terms and typos
_TEXT_SVM_C = 0.15
_TEXT_SVM_TOLERANCE = 0.1  # liblinear's own default for this solver; scikit-learn's 1e-4 takes longer


def make_harmonizer(
    schema: SchemaLike | None = None,
    *,
    window: WindowLike = DEFAULT_WINDOW,
    summaries: Sequence[str] = DEFAULT_SUMMARIES,
    mapping: Overrides | FilePath | None = None,
    units: Overrides | FilePath | None = None,
    codebooks: CodebooksLike | None = None,
    review: FilePath | None = None,
    exclude: Sequence[str] | None = None,
    on_ambiguous: str = "auto",
) -> Pipeline:
    """Build the Pipeline from stacked sources to one table.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields to keep. None keeps the union of all sources' columns.
    window, summaries
        Which attached events are seen, and what is kept of them, as in :class:`EventSummarizer`.
    mapping, units : dict or path, default=None
        Decisions that you state, by source, as in :class:`LabelMatcher` and
        :class:`SimilarityUnitConverter`.
    codebooks : dict, default=None
        ``{source: Codebook}``, which says what a source's columns mean. See :func:`read_codebook`.
    review : path, default=None
        An edited sheet from :func:`save_review`. It is read at each ``fit``.
    exclude : list of str, default=None
        Column labels and field names to drop from every source, such as the outcome's.
    on_ambiguous : {"auto", "raise", "missing"}, default="auto"
        What ``fit`` does about a unit or a coding that the data can't settle. ``"auto"`` keeps the column
        as it is, apart from other formats' columns, or raises if there is a schema. ``"missing"`` leaves
        its values empty.

    Returns
    -------
    Pipeline

    Examples
    --------
    >>> list(make_harmonizer(["age", "sex"]).named_steps)
    ['noteparser', 'labelmatcher', 'similarityunitconverter', 'rangecleaner', 'eventsummarizer']
    """
    return _make_harmonizing_pipeline(
        mt.NoteParser(schema, exclude=exclude),
        mt.LabelMatcher(
            schema,
            mapping=mapping,
            codebooks=codebooks,
            review=review,
            exclude=exclude,
            on_ambiguous=on_ambiguous,
        ),
        mt.SimilarityUnitConverter(schema, units=units, review=review, on_ambiguous=on_ambiguous),
        mt.RangeCleaner(schema),
        mt.EventSummarizer(window, summaries),
    )


def make_diagnosis_pipeline(
    schema: SchemaLike | None = None,
    classifier: BaseEstimator | None = None,
    *,
    partial_pooling: bool = True,
    window: WindowLike = DEFAULT_WINDOW,
    summaries: Sequence[str] = DEFAULT_SUMMARIES,
    mapping: Overrides | FilePath | None = None,
    units: Overrides | FilePath | None = None,
    codebooks: CodebooksLike | None = None,
    review: FilePath | None = None,
    exclude: Sequence[str] | None = None,
    on_ambiguous: str = "auto",
) -> Pipeline:
    """Build the Pipeline from stacked sources to a diagnosis.

    After the harmonising steps, an :class:`OutcomeLeakFilter` leaves out any field that is the outcome.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields to keep. None keeps the union of all sources' columns.
    classifier : classifier, default=None
        None means a :class:`RiskClassifier`, which takes the harmonised table as it is. Any other gets the
        paper's steps before it: a :class:`DefaultImputer` and a :class:`VIFFilter`.
    partial_pooling : bool, default=True
        Wrap the model in a :class:`PartialPoolingClassifier`. With False, the imputer, the filter and the
        classifier end one flat Pipeline, and the default classifier is ``TRSVMClassifier(random_state=0)``.
    window, summaries, mapping, units, codebooks, review, exclude, on_ambiguous
        As in :func:`make_harmonizer`, which gives the first steps.

    Returns
    -------
    Pipeline

    Examples
    --------
    >>> list(make_diagnosis_pipeline(["age", "sex"]).named_steps)[-3:]
    ['eventsummarizer', 'outcomeleakfilter', 'partialpoolingclassifier']
    """
    if isinstance(schema, BaseEstimator):
        raise TypeError("The first argument is the schema. Pass a model as classifier=.")
    if isinstance(classifier, str | type):
        raise TypeError(f"classifier must be an estimator, such as TRSVMClassifier(), not {classifier!r}.")
    harmonizer = make_harmonizer(
        schema,
        window=window,
        summaries=summaries,
        mapping=mapping,
        units=units,
        codebooks=codebooks,
        review=review,
        exclude=exclude,
        on_ambiguous=on_ambiguous,
    )
    preparing = [*(step for _, step in harmonizer.steps), mt.OutcomeLeakFilter()]
    if classifier is None:
        if partial_pooling:
            return _make_harmonizing_pipeline(*preparing, mt.PartialPoolingClassifier(mt.RiskClassifier()))
        classifier = mt.TRSVMClassifier(random_state=0)
    modelling = [mt.DefaultImputer(), mt.VIFFilter(), classifier]
    if partial_pooling:
        return _make_harmonizing_pipeline(*preparing, mt.PartialPoolingClassifier(make_pipeline(*modelling)))
    return _make_harmonizing_pipeline(*preparing, *modelling)


def _make_harmonizing_pipeline(*steps: BaseEstimator) -> Pipeline:
    return HarmonizingPipeline(make_pipeline(*steps).steps)


def make_record_classifier(
    language: str = "en",
    classifier: BaseEstimator | None = None,
    *,
    deidentify: bool = False,
    shrink: bool = False,
    min_margin: float = 0.0,
) -> Pipeline:
    """Build the Pipeline from raw texts to labels such as "ultrasound/liver".

    It stems the texts, weighs the stems and their runs of four letters by tf-idf, and gives that sparse
    matrix to a :class:`HierarchicalClassifier`. The fitted Pipeline holds the stems that it saw, less
    those that could be names and are in fewer than five records.

    Parameters
    ----------
    language : {"en", "ka"}, default="en"
        English or Georgian.
    classifier : classifier, default=None
        The classifier of both levels. None means a linear SVM with balanced classes.
    deidentify : bool, default=False
        Start with a :class:`Deidentifier`, so that the identifiers it finds never reach the model.
    shrink : bool, default=False
        Drop the terms that are common in every parent, for the parents' level alone.
    min_margin : float, default=0.0
        Predict just the parent if the best leaf's score leads a sibling's by less than this.

    Returns
    -------
    Pipeline

    Examples
    --------
    >>> texts = ["Echogenic liver.", "Echogenic kidneys.", "Gastric mucosa is pale."]
    >>> model = make_record_classifier().fit(texts, ["ultrasound/liver", "ultrasound/kidney", "endoscopy"])
    >>> model.predict(["The left kidney is small."]).tolist()
    ['ultrasound/kidney']
    """
    from skmedtx.text._rare_names import RareNameFilter  # only a record classifier needs its word lists

    if classifier is None:
        classifier = LinearSVC(
            C=_TEXT_SVM_C, class_weight="balanced", dual=True, tol=_TEXT_SVM_TOLERANCE, random_state=0
        )
    pseudo_stop_words = None
    if shrink:
        # Its output must stay sparse under set_config(transform_output="pandas").
        pseudo_stop_words = mt.PseudoStopWordFilter().set_output(transform="default")

    steps = [
        mt.TextNormalizer(language),
        RareNameFilter(),
        _make_term_weigher(),
        mt.HierarchicalClassifier(classifier, shrink=pseudo_stop_words, min_margin=min_margin),
    ]
    if deidentify:
        return make_pipeline(mt.Deidentifier(), *steps)
    return make_pipeline(*steps)


def _make_term_weigher() -> FeatureUnion:
    """The step from stemmed texts to the tf-idf of their stems and of their runs of letters."""
    stems = TfidfVectorizer(token_pattern=r"\S+", lowercase=False, sublinear_tf=True)
    run_lengths = (_LETTERS_IN_A_RUN, _LETTERS_IN_A_RUN)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=run_lengths, lowercase=False, sublinear_tf=True)
    terms = FeatureUnion([("stems", stems), ("letters", letters)])
    # Its output must stay sparse under set_config(transform_output="pandas"). The union's own
    # `set_output` would call the vectorisers', and they have none.
    TransformerMixin.set_output(terms, transform="default")
    return terms


def add_source(
    model: Pipeline,
    name: str,
    table: Any,
    y: ArrayLike | str | None = None,
    *,
    mapping: Mapping[str, Any] | None = None,
    units: Mapping[str, str] | None = None,
    codebooks: CodebooksLike | None = None,
    review: FilePath | None = None,
) -> Pipeline:
    """Take a fitted Pipeline to a source that it has not seen.

    The harmonising steps learn the source's labels, codings and units from its rows, and a warning names
    the fields that it lacks. The classifier, and every result for the other sources, stay as they are.

    Parameters
    ----------
    model : Pipeline
        Fitted on rows with a ``source`` column. It is not changed.
    name : str
        The new source's name, which its rows then carry in their ``source`` column.
    table : DataFrame or sequence of texts
        The source's rows in its own format, or as :func:`stack_sources` gave them. Leave out their
        outcome, unless ``y`` names it.
    y : array-like or str, default=None
        Their outcomes, or the label of the column that has them, which is read as by
        :func:`stack_sources`. A :class:`PartialPoolingClassifier` fits the source's own part on them. They
        may come in a later call, for a source that is already added.
    mapping : dict, default=None
        ``{column: entry}`` for this source, as in :class:`LabelMatcher`.
    units : dict, default=None
        ``{field: unit}`` for this source, as in :class:`SimilarityUnitConverter`.
    codebooks : Codebook or dict, default=None
        This source's Codebook, or ``{name: Codebook}``.
    review : path, default=None
        An edited sheet from :func:`save_review`. Only this source's rows are used.

    Returns
    -------
    Pipeline
        A copy of the model.
    """
    check_is_fitted(model)
    _check_has_sources(model)
    tables = {name: _without_own_name(table, str(name))}
    if isinstance(y, str):
        X, y = mt.stack_sources(tables, target=y)
    else:
        X = mt.stack_sources(tables)
    moved = copy.deepcopy(model)
    only_outcomes_given = y is not None and all(each is None for each in (mapping, units, codebooks, review))
    if only_outcomes_given and _has_source(model, str(name)):
        reached = fit_source(moved, X, y, _learn_outcomes)
    else:
        reached = fit_source(
            moved,
            X,
            y,
            partial(_learn_source, mapping=mapping, units=units, codebooks=codebooks, review=review),
        )
    mark_unit_doubts(fitted_parts(moved))

    if y is not None and not any(isinstance(step, PooledModelMixin) for step in reached):
        warn(
            "The outcomes are not used, as the model has no PartialPoolingClassifier that can learn them.",
            DataWarning,
        )
    return moved


def _check_has_sources(model: Pipeline) -> None:
    """Refuse a model that was fitted on one plain table, since it keeps nothing by source."""
    labels = getattr(model, "feature_names_in_", None)
    if labels is not None and SOURCE not in labels:
        raise ValueError(
            f"This model was fitted without a {SOURCE!r} column, so it can't take another source. "
            "Fit it on stack_sources({name: table})."
        )


def _without_own_name(table: Any, name: str) -> Any:
    """A table without the `source` column that it has from being stacked under this name."""
    if not is_frame(table) or SOURCE not in table.columns:
        return table
    frame = as_frame(table)
    if frame[SOURCE].astype(str).ne(name).any():
        return table  # the column means something else, which `stack_sources` refuses
    return frame.drop(columns=SOURCE)


def _has_source(model: Pipeline, name: str) -> bool:
    """Whether a fitted model has already learnt this source's labels."""
    matchers = [part for part in fitted_parts(model) if isinstance(part, MatcherMixin)]
    return any(name in matcher.mapping_ for matcher in matchers)


def _learn_source(
    step: PerSourceMixin,
    X: pd.DataFrame,
    y: ArrayLike | None,
    *,
    mapping: Mapping[str, Any] | None,
    units: Mapping[str, str] | None,
    codebooks: CodebooksLike | None,
    review: FilePath | None,
) -> None:
    """Let a step learn a new source, with what the user stated for that kind of step."""
    if isinstance(step, mt.LabelMatcher):
        step.fit_source(X, y, mapping=mapping, codebooks=codebooks, review=review)
    elif isinstance(step, mt.SimilarityUnitConverter):
        step.fit_source(X, y, units=units, review=review)
    else:
        step.fit_source(X, y)


def _learn_outcomes(step: PerSourceMixin, X: pd.DataFrame, y: ArrayLike | None) -> None:
    """Give a known source's outcomes to a step that can use them, and leave any other as it is."""
    if isinstance(step, PooledModelMixin):
        step.fit_source(X, y)
