"""All that a saved model may hold, each under a name that outlives its class's name and place.

``layout.json`` lists each record's fields in the current format. To change one, see `_migrations`.
"""

import json
from functools import cache
from importlib.resources import files

from sklearn.pipeline import Pipeline as PlainPipeline

from skmedtx._utils._record import FieldRecord
from skmedtx._utils._scaling import Scaling
from skmedtx.classifiers._partial_pooling._classifier import PartialPoolingClassifier
from skmedtx.classifiers._partial_pooling._corrections import Corrections, SourcePart
from skmedtx.classifiers._partial_pooling._design import Design, Indicators
from skmedtx.classifiers._partial_pooling._solver import SharedPart
from skmedtx.classifiers._risk._classifier import RiskClassifier
from skmedtx.classifiers._risk._coding import FieldCoding
from skmedtx.classifiers._risk._model import RiskModel
from skmedtx.classifiers._risk._trees import Trees
from skmedtx.clinical._codebook import Codebook, CodebookEntry
from skmedtx.clinical._schema import Schema
from skmedtx.features._leaks._filter import OutcomeLeakFilter
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._events._converting import ItemUnits
from skmedtx.harmonize._events._items._fitted import FittedItems
from skmedtx.harmonize._events._summaries._outputs import Output
from skmedtx.harmonize._events._summaries._parameters import Window as TimeWindow
from skmedtx.harmonize._events._summaries._summarizer import EventSummarizer
from skmedtx.harmonize._matching._fitted import Fitted
from skmedtx.harmonize._matching._formats import Format
from skmedtx.harmonize._matching._matcher import LabelMatcher
from skmedtx.harmonize._matching._report import ReportRow as MatchRow
from skmedtx.harmonize._matching._settings import Settings as MatchSettings
from skmedtx.harmonize._matching._sketches import Sketch
from skmedtx.harmonize._pipeline import Pipeline
from skmedtx.harmonize._ranges._cleaner import RangeCleaner
from skmedtx.harmonize._ranges._cross_checks import FormatChecks
from skmedtx.harmonize._ranges._strays import Window as ValueWindow
from skmedtx.harmonize._units._apart import KeptColumn
from skmedtx.harmonize._units._converter import SimilarityUnitConverter
from skmedtx.harmonize._units._fitted import Learnt
from skmedtx.harmonize._units._formats import FormatColumn
from skmedtx.harmonize._units._records import Census, Finding
from skmedtx.harmonize._units._report import ReportRow as UnitRow
from skmedtx.harmonize._units._search import Settings as UnitSettings
from skmedtx.harmonize._units._survey import Survey
from skmedtx.text._notes._parser import NoteParser

RECORDS: dict[str, type] = {
    "pipeline": Pipeline,
    "schema": Schema,
    "codebook": Codebook,
    "codebook entry": CodebookEntry,
    "field": FieldRecord,
    "note parser": NoteParser,
    "label matcher": LabelMatcher,
    "matches": Fitted,
    "match settings": MatchSettings,
    "match report row": MatchRow,
    "item matches": FittedItems,
    "column plan": Plan,
    "column sketch": Sketch,
    "format": Format,
    "unit converter": SimilarityUnitConverter,
    "units": Learnt,
    "unit settings": UnitSettings,
    "unit report row": UnitRow,
    "unit survey": Survey,
    "unit finding": Finding,
    "item units": ItemUnits,
    "column census": Census,
    "format column": FormatColumn,
    "kept column": KeptColumn,
    "range cleaner": RangeCleaner,
    "format checks": FormatChecks,
    "value window": ValueWindow,
    "event summarizer": EventSummarizer,
    "time window": TimeWindow,
    "summary column": Output,
    "outcome leak filter": OutcomeLeakFilter,
    "partial pooling": PartialPoolingClassifier,
    "corrections": Corrections,
    "shared part": SharedPart,
    "source part": SourcePart,
    "design": Design,
    "indicators": Indicators,
    "scaling": Scaling,
    "risk classifier": RiskClassifier,
    "field coding": FieldCoding,
    "risk model": RiskModel,
    "trees": Trees,
}
NAMES = {kind: name for name, kind in RECORDS.items()} | {PlainPipeline: "pipeline"}


@cache
def layout() -> dict[str, frozenset[str]]:
    """Each record's fields in the current format."""
    stored = json.loads(files(__package__).joinpath("layout.json").read_bytes())
    return {name: frozenset(fields) for name, fields in stored.items()}
