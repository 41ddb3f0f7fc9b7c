"""Reading a study's data dictionary."""

import os
from collections.abc import Iterable

from skmedtx._utils._warning import warn
from skmedtx.clinical._codebook import Codebook, CodebookEntry
from skmedtx.exceptions import DataWarning, SkmedtxWarning
from skmedtx.io._codebook._redcap import is_redcap_header, redcap_entries
from skmedtx.io._codebook._rows import Grid, read_grids
from skmedtx.io._codebook._sheet import Entries, is_sheet_header, sheet_entries
from skmedtx.io._files import File, UnreadableError
from skmedtx.io._opening import kind_of, opened
from skmedtx.io._table._records import MAX_BYTES
from skmedtx.io._table._statistical._loading import PROGRAMS, load_codebook

FilePath = str | os.PathLike[str]

_MOST_TITLE_ROWS = 30
_NAMES_IN_MESSAGE = 10


def read_codebook(
    path: FilePath | Iterable[FilePath], *, sheet: str | int | None = None, encoding: str | None = None
) -> Codebook:
    """Read what a study's columns mean, from its data files or from its data dictionary.

    It takes the labels inside SAS, SPSS and Stata files, a REDCap data dictionary, and a plain sheet with a
    row for each column. That sheet's header has "name" or "variable", and any of "description", "unit",
    "codes" and "missing". Codes are written as ``1=male; 2=female``, or each in a row of its own.

    Parameters
    ----------
    path : str, path or list of them
        Local files, which may be compressed. A dictionary may hold 20 MB. Of several files, each adds to
        what the others say. If they contradict each other about a column, it is left out, with a warning.
    sheet : str or int, default=None
        A workbook's sheet, by name or by position from 0. None takes every visible one that is a dictionary.
    encoding : str, default=None
        As in :func:`read_table`.

    Returns
    -------
    Codebook

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "dictionary.csv")
    ...     _ = path.write_text("name,description,unit,codes\\nv1,Weight,lb,\\nv2,Sex,,1=male; 2=female\\n")
    ...     read_codebook(path).to_dict()
    {'v1': {'description': 'Weight', 'unit': 'lb'},
     'v2': {'description': 'Sex', 'codes': [[1, 'male'], [2, 'female']]}}
    """
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths:
        raise ValueError("read_codebook needs at least one file.")
    codebooks: list[Codebook] = []
    remarks: list[SkmedtxWarning] = []
    for each in paths:
        with opened(each, MAX_BYTES) as file:
            codebooks += _read_file(file, sheet, encoding, remarks)
    codebook = _combined(codebooks, remarks)
    for remark in remarks:
        warn(remark)
    return codebook


def _read_file(
    file: File, sheet: str | int | None, encoding: str | None, remarks: list[SkmedtxWarning]
) -> list[Codebook]:
    """A codebook for the file, or for each of its sheets that is one."""
    if kind_of(file) in PROGRAMS:
        return [load_codebook(file, encoding)]
    grids, doubts = read_grids(file, sheet, encoding)
    remarks += doubts
    found = list(filter(None, map(_entries, grids)))
    if not found:
        raise UnreadableError(
            'it is no data dictionary. That has a header with "name" or "variable", and any of '
            '"description", "unit", "codes" and "missing", and then a row for each column of the data.'
        )
    try:
        return list(map(Codebook, found))
    except ValueError as error:
        raise UnreadableError(f"it contradicts itself. {error}") from None


def _entries(grid: Grid) -> Entries | None:
    """What a sheet says below its header, if it has a dictionary's header."""
    for position, (_, cells) in enumerate(grid[:_MOST_TITLE_ROWS]):
        is_redcap = is_redcap_header(cells)
        if is_redcap or is_sheet_header(cells):
            below = [row for row in grid[position + 1 :] if row.cells != cells]  # joined exports repeat it
            return redcap_entries(cells, below) if is_redcap else sheet_entries(cells, below)
    return None


def _combined(codebooks: list[Codebook], remarks: list[SkmedtxWarning]) -> Codebook:
    if len(codebooks) == 1:
        return codebooks[0]
    entries: dict[str, CodebookEntry | None] = {}  # None marks a contradiction
    for codebook in codebooks:
        for name, entry in codebook.items():
            earlier = entries.get(name, entry)
            entries[name] = earlier and _merged(earlier, entry)
    disputed = [name for name, entry in entries.items() if entry is None]
    if disputed:
        remarks.append(
            DataWarning(
                f"Left {len(disputed)} columns out of the codebook, as its files or sheets give them "
                f"different descriptions, units or codes: {disputed[:_NAMES_IN_MESSAGE]}. Read one alone."
            )
        )
    return Codebook({name: entry for name, entry in entries.items() if entry})


def _merged(first: CodebookEntry, second: CodebookEntry) -> CodebookEntry | None:
    """All that two entries say, or None if they disagree."""
    codes = dict(first.codes)
    pairs = [(first.description, second.description), (first.unit, second.unit)]
    pairs += [(codes.get(code), label) for code, label in second.codes]
    if any(one and other and _letters(one) != _letters(other) for one, other in pairs):
        return None
    return CodebookEntry(
        description=first.description or second.description,
        unit=first.unit or second.unit,
        codes=tuple((dict(second.codes) | codes).items()),
        missing=tuple(dict.fromkeys(first.missing + second.missing)),
    )


def _letters(text: str) -> str:
    return text.casefold().rstrip(". ")
