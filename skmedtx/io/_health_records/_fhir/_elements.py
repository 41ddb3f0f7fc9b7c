"""FHIR's data types: codeable concepts, times and observed values."""

import calendar
import re
from datetime import date, timedelta
from functools import lru_cache

from skmedtx.io._health_records._fhir._resources import Component, Concept, Observation, Quantity
from skmedtx.io._health_records._items import Coding, best_coding, is_result

_UCUM = "http://unitsofmeasure.org"
_PARTIAL_DATE = re.compile(r"(\d{4})(?:-(\d\d))?")
_DATE_LENGTH = len("2031-05-01")
_DECEMBER = 12
_DAYS_IN = {"d": 1, "day": 1, "days": 1, "wk": 7, "week": 7, "weeks": 7, "mo": 30, "month": 30, "months": 30}


@lru_cache(maxsize=65536)
def read_coding(concept: Concept | None) -> Coding:
    """A concept's most telling coding. Its text, which people type, is only a last resort."""
    if concept is None:
        return Coding()
    codings = [
        Coding(each.display or "", each.system or "", each.code or "") for each in concept.coding or ()
    ]
    best = best_coding(codings)
    return best._replace(label=best.label or concept.text or "")


def read_time(time: str | None) -> str | None:
    """As ISO text. A year or a month counts from its end, so as not to be seen early."""
    if not time or len(time) >= _DATE_LENGTH:
        return time or None
    partial = _PARTIAL_DATE.fullmatch(time)
    if partial is None:
        return time
    year, month = int(partial[1]), int(partial[2] or _DECEMBER)
    return f"{year:04}-{month:02}-{calendar.monthrange(year, month)[1]}"


def _day_of(time: str) -> date:
    """The date of what `read_time` gave."""
    try:
        return date.fromisoformat(time[:_DATE_LENGTH])
    except ValueError:  # its own message quotes the text
        raise ValueError("A resource has a date in a form that FHIR R4 doesn't allow.") from None


def days_after(time: str, days: float) -> str:
    day = _day_of(time)
    return (day + timedelta(min(days, (date.max - day).days))).isoformat()


def read_days(duration: Quantity | None) -> float:
    """A duration's days, or 0 if it states none."""
    if duration is None:
        return 0
    return (duration.value or 0) * _DAYS_IN.get(duration.code or duration.unit or "", 0)


def read_value(part: Observation | Component) -> tuple[float | str | None, str]:
    """A value[x] as a table would hold it, and its unit. Free text is never kept."""
    quantity, answer = part.value_quantity, part.value_codeable_concept
    if quantity is not None:
        unit = quantity.code if quantity.system == _UCUM else quantity.unit
        unit = unit or quantity.unit or quantity.code or ""
        if quantity.comparator and quantity.value is not None:
            return f"{quantity.comparator}{quantity.value!r}", unit
        return quantity.value, unit
    if part.value_integer is not None:
        return part.value_integer, ""
    if part.value_boolean is not None:
        return "yes" if part.value_boolean else "no", ""
    if answer and answer.coding:
        coding = read_coding(answer)
        return coding.label or coding.code, ""
    text = (answer.text if answer else None) or part.value_string
    return text if text and is_result(text) else None, ""
