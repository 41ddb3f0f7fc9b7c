from ._add_source import add_source as add_source
from ._ready_made import make_diagnosis_pipeline as make_diagnosis_pipeline
from ._ready_made import make_harmonizer as make_harmonizer
from ._ready_made import make_record_classifier as make_record_classifier
