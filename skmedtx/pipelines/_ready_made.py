"""Ready-made Pipelines."""

from collections.abc import Sequence

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.svm import LinearSVC

import skmedtx as mt  # its names load on first use, so a Pipeline imports only its own steps
from skmedtx.clinical._codebook import CodebooksLike
from skmedtx.clinical._schema import SchemaLike
from skmedtx.clinical._stored import FilePath
from skmedtx.harmonize._doubts import Overrides
from skmedtx.harmonize._events._summaries._parameters import DEFAULT_SUMMARIES, DEFAULT_WINDOW, WindowLike
from skmedtx.harmonize._pipeline import Pipeline as HarmonizingPipeline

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
