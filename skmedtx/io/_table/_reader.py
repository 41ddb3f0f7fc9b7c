"""Reading a table from a file as people save it."""

import os
from collections.abc import Callable, Sequence

import pandas as pd

from skmedtx._utils._warning import warn
from skmedtx.io._files import File
from skmedtx.io._opening import Kind, kind_of, opened
from skmedtx.io._table._delimited._reader import read_delimited
from skmedtx.io._table._parquet import read_parquet
from skmedtx.io._table._records import MAX_BYTES, Options, Reading
from skmedtx.io._table._statistical._reader import read_statistical
from skmedtx.io._table._workbook._reader import read_workbook

_READERS: dict[Kind, Callable[[File, Options], Reading]] = {
    "text": read_delimited,
    "workbook": read_workbook,
    "parquet": read_parquet,
}


def read_table(
    path: str | os.PathLike[str],
    *,
    names: Sequence[str] | None = None,
    as_text: Sequence[str] = (),
    sheet: str | int | None = None,
    header: int | None = None,
    footer: int | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    short_rows: str = "raise",
) -> pd.DataFrame:
    """Read a text, spreadsheet, SAS, SPSS, Stata or Parquet file as people save it.

    It finds the encoding, the separator, the decimal mark and the header, and leaves out titles and
    blank rows. Where a file can be read in two ways, it raises and names the argument that settles it.

    A column is numeric when each cell is a number or is missing. Any other column stays text, so
    identifiers keep their leading zeros, diagnosis codes such as 250.10 their last ones, "None" stays a
    category, and cells such as "<0.5" reach :class:`LabelMatcher`.

    A SAS, SPSS or Stata file's value labels and declared missing values are applied. Its columns keep their
    short names, and :func:`read_codebook` reads what those stand for.

    Parameters
    ----------
    path : str or path
        A local file of up to 4 GB once unpacked. It may be compressed with gzip, bzip2, xz, Zstandard or
        zip. A sheet may hold 100 million cells, and a SAS, SPSS, Stata or Parquet file 500 million.
        Workbooks (.xlsx, .xlsm, .xlsb, .xls, .ods) need the ``excel`` extra.
    names : list of str, default=None
        The labels of a file with no header. If it has one after all, they replace it.
    as_text : list of str, default=()
        Columns to keep as text although they look like numbers, such as a ward's number.
        They keep their codes, in a file that has value labels.
    sheet : str or int, default=None
        A sheet's name, or its position from 0. None takes the only visible sheet that holds a table.
    header : int, default=None
        The line or sheet row that holds the labels, counted from 1 as an editor shows it.
    footer : int, default=None
        How many filled rows to leave out at the end, such as totals.
    sep : str, default=None
        The separator of a text file: one ASCII character. " " stands for any run of spaces.
    decimal : {".", ","}, default=None
        The decimal mark. The other one is then the thousands separator.
    encoding : str, default=None
        The encoding of a text file. None detects it, and warns if it is not Unicode. A SAS, SPSS or Stata
        file needs it only if it states none, or the wrong one.
    short_rows : {"raise", "pad"}, default="raise"
        With "pad", a row with too few cells is taken to lack its last ones.

    Returns
    -------
    DataFrame

    Raises
    ------
    AmbiguousDataError
        If the file can be read in two ways. Its ``override`` holds the arguments for the likelier one.
    ValueError
        If the file is damaged, too large or not a table.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ward.csv")
    ...     _ = path.write_text("Ward 3\\n\\nid;weight;pain\\n007;81,5;None\\n012;NA;mild\\n")
    ...     read_table(path)
        id  weight  pain
    0  007    81.5  None
    1  012     NaN  mild
    """
    options = Options(
        names=names,
        as_text=as_text,
        sheet=sheet,
        header=header,
        footer=footer,
        sep=sep,
        decimal=decimal,
        encoding=encoding,
        short_rows=short_rows,
    )
    with opened(path, MAX_BYTES) as file:
        reading = _READERS.get(kind_of(file), read_statistical)(file, options)
    for warning in reading.warnings:
        warn(warning)
    return reading.table
