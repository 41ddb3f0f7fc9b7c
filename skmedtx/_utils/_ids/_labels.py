"""Column labels that name a patient's id."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache

from skmedtx._utils._tables import PATIENT


class IdLabel(IntEnum):
    """How surely a label names the patient. Of several columns that repeat, the lowest is taken."""

    NAMED = 0  # by the user
    SURE = 1  # "patient_id", "MRN"
    LIKELY = 2  # "subject", "record_id", "ID"
    STAY = 3  # "hadm_id": rows of one stay are one patient's, though a patient may have several stays


# Each pattern is matched against a whole label, in lower case and without accents, spaces or punctuation.
_PERSON = (
    "(?:patient|pat|pt|subject|subj|participant|person|individual|respondent|member|beneficiary|bene|client"
    "|child|infant|mother|donor|recipient|volunteer|proband|patienten|paciente|paziente|sujet|sujeto|hasta"
    "|пациент|пациента|患者|病人)"
)
_RECORD = "(?:record|rec|case|study|chart|file|folder|registry|screening|randomi[sz]ation)"
_HOSPITAL_NUMBER = "hosp(?:ital)?(?:no|num|number)"  # a patient's, in Britain
_STAY = "(?:hadm|admission|stay|icustay|patientunitstay|encounter|episode|fall)"
_ID = (
    "(?:id|uid|uuid|guid|identifier|identifiant|no|nr|nbr|num|number|numero|nummer|code|codigo|codice|key"
    "|hash|ref|mrn|name|номер|код|编号|番号)"
)
_OF = "(?:of|de|del|do|du)?"
_QUALIFIER = "(?:unique|uniq|u|anon|anonymous|anonymi[sz]ed|pseudo|hashed|masked|deid|study|local|hospital)?"
_OWN_NAMES = (
    f"(?:mrn|ssn|nhs|empi|uhid|medicalrecord){_ID}?|(?:chi|nhi){_ID}|nationalid|pid|pseudonym|seqn"
    "|住院号|病案号|病历号"
)
_PATTERNS = {
    IdLabel.SURE: f"{_QUALIFIER}(?:{_PERSON}(?:study)?{_ID}|{_ID}{_OF}{_PERSON}|{_OWN_NAMES})",
    # "pt" alone is the prothrombin time.
    IdLabel.LIKELY: f"{_QUALIFIER}(?:(?!pt$){_PERSON}|{_RECORD}{_ID})|{_HOSPITAL_NUMBER}|id{_ID}?|eid|sid",
    IdLabel.STAY: f"{_STAY}(?:id|key|nummer)",
}


@lru_cache(maxsize=32768)
def read_id_label(label: str) -> IdLabel | None:
    """How surely a label names a patient's id, or None if it does not.

    >>> read_id_label("Patient No.").name, read_id_label("ward_id")
    ('SURE', None)
    """
    if label == PATIENT:
        return IdLabel.NAMED
    spelt_out = unicodedata.normalize("NFKD", label.casefold().replace("#", "no"))
    letters = "".join(filter(str.isalnum, spelt_out))
    for reading, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, letters):
            return reading
    return None
