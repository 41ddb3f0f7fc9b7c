"""Loading the cells and the dictionary of a SAS, SPSS or Stata file, with pyreadstat."""

import io
import math
from collections.abc import Iterable, Mapping
from string import digits
from typing import Any

import pandas as pd

from skmedtx.clinical._codebook import Code, Codebook
from skmedtx.io._files import File, UnreadableError, check_size
from skmedtx.io._opening import kind_of
from skmedtx.io._table._records import MAX_TYPED_CELLS
from skmedtx.io._table._statistical._sav import check_value_labels

PROGRAMS = {"xport": "SAS", "sas7bdat": "SAS", "sav": "SPSS", "por": "SPSS", "dta": "Stata"}

_XPORT_RECORD = 80  # bytes; a transport file is a whole number of these
_XPORT_MEMBER = b"HEADER RECORD*******MEMB"
_SIGNS_OF_DAMAGE = (UnicodeError, OverflowError, IndexError, TypeError)  # besides pyreadstat's own
_MOST_CODES_IN_A_RANGE = 100  # of missing values that are listed one by one


def load_cells(file: File, encoding: str | None) -> tuple[pd.DataFrame, Codebook]:
    """The stored codes and numbers, with NaN for each declared missing value, and the file's dictionary."""
    metadata = _load_metadata(file, encoding)
    check_size((metadata.number_rows or 0) * metadata.number_columns, MAX_TYPED_CELLS, "cells")
    most_rows = MAX_TYPED_CELLS // max(metadata.number_columns, 1)
    # Not every file states its number of rows.
    row_limit = 0 if metadata.number_rows else most_rows + 1
    frame, _ = _read(file, encoding, dates_as_pandas_datetime=True, row_limit=row_limit)
    check_size(frame.size, MAX_TYPED_CELLS, "cells or more")
    for name, stored_type in metadata.readstat_variable_types.items():
        if stored_type == "float" and frame[name].dtype.kind == "f":
            frame[name] = _as_typed_in(frame[name])
    return frame, _codebook(file, metadata, encoding)


def load_codebook(file: File, encoding: str | None) -> Codebook:
    """The file's dictionary, without reading its rows."""
    return _codebook(file, _load_metadata(file, encoding), encoding)


def _load_metadata(file: File, encoding: str | None) -> Any:
    kind = kind_of(file)
    if kind == "xport":
        _check_transport_file(file.content)
    with_missing: dict[str, Any] = {"user_missing": True} if kind == "sav" else {}
    return _read(file, encoding, metadataonly=True, output_format="dict", **with_missing)[1]


def _check_transport_file(content: bytes) -> None:
    """The format states no number of rows, so either fault would pass in silence."""
    if len(content) % _XPORT_RECORD:
        raise UnreadableError("it is a SAS transport file that is damaged or cut short.")
    n_tables = content.count(_XPORT_MEMBER)
    if n_tables > 1:
        raise UnreadableError(f"it holds {n_tables} tables. Export each to a transport file of its own.")


def _read(file: File, encoding: str | None, *, as_kind: str | None = None, **arguments: Any) -> Any:
    import pyreadstat

    kind = as_kind or kind_of(file)
    if encoding and kind != "por":
        arguments["encoding"] = encoding
    try:
        if kind == "sav" and arguments.get("metadataonly"):  # which is always read first
            check_value_labels(file.content, encoding)
        return getattr(pyreadstat, f"read_{kind}")(io.BytesIO(file.content), **arguments)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, *_SIGNS_OF_DAMAGE) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error) or "character set" in str(error):
            raise UnreadableError(
                'its text is in an encoding that it does not state. Pass it, as in encoding="cp1252".'
            ) from None
        program = PROGRAMS.get(kind, "SAS")
        raise UnreadableError(f"{file.path.name} is a {program} file that is damaged or cut short.") from None


def _as_typed_in(column: pd.Series) -> pd.Series:
    """Stata keeps 5.1 in four bytes, which as eight are 5.0999999."""
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    shortest = distinct.to_numpy("float32").astype(str).astype(float)
    return pd.Series(shortest[codes])


def _codebook(file: File, metadata: Any, encoding: str | None) -> Codebook:
    value_labels = metadata.variable_value_labels or _catalog_labels(file, metadata, encoding)
    entries = {}
    for name, description in metadata.column_names_to_labels.items():
        labels = value_labels.get(name, {})
        if metadata.readstat_variable_types[name] != "string":  # .a to .z label kinds of missing value
            labels = {code: label for code, label in labels.items() if _is_finite_number(code)}
        missing = [code for span in metadata.missing_ranges.get(name, ()) for code in _codes_in(span, labels)]
        entries[name] = {"description": description, "codes": labels, "missing": missing}
    try:
        return Codebook(entries)
    except ValueError as error:
        raise UnreadableError(f"its value labels disagree. {error}") from None


def _is_finite_number(code: object) -> bool:
    return isinstance(code, int | float) and math.isfinite(code)


def _codes_in(span: Mapping[str, Any], labelled: Iterable[Any]) -> list[Code]:
    """The codes in one of SPSS's ranges of missing values. Of a long one, its ends and those with labels."""
    low, high = span["lo"], span["hi"]
    if low == high:
        return [low]
    codes = [code for code in (low, high, *labelled) if _is_finite_number(code) and low <= code <= high]
    if high - low <= _MOST_CODES_IN_A_RANGE:
        codes += range(math.ceil(low), math.floor(high) + 1)
    return sorted(codes)


def _catalog_labels(file: File, metadata: Any, encoding: str | None) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalog beside the table, under its name or as formats.sas7bcat."""
    if kind_of(file) != "sas7bdat":
        return {}
    for path in (file.path.with_suffix(".sas7bcat"), file.path.with_name("formats.sas7bcat")):
        if path.is_file():
            _, catalog = _read(File(path, path.read_bytes()), encoding, as_kind="sas7bcat")
            labels = {_format_name(name): labels for name, labels in catalog.value_labels.items()}
            formats = metadata.variable_to_label
            return {name: labels.get(_format_name(written), {}) for name, written in formats.items()}
    return {}


def _format_name(written: str) -> str:
    """A SAS format without the width that a column may give it: "yesno3." is YESNO."""
    return written.upper().rstrip(digits + ".")
