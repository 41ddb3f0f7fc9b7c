"""Fetching some rows of a CDM table, from a folder of files or from a database."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from skmedtx._utils._extras import import_extra
from skmedtx.io._health_records._omop._rows import Rows, whole_numbers

_ENDINGS = (".parquet", ".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")
_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 65_536  # bytes; the widest CDM table has under a thousand
_LONGEST_ROW = 4_194_304  # bytes. Files are read in blocks of this size.
_IDS_IN_A_QUERY = 900  # Oracle takes 1,000 in a list, and older SQLite 999


class Tables(Protocol):
    """The tables of one CDM. Names are in lower case, whatever case the source has."""

    def fetch(self, table: str, columns: Sequence[str], key: str, ids: Sequence[int]) -> Rows | None:
        """Those of the `columns` that it has, in the rows whose `key` is in `ids`. None if it is absent."""


@contextmanager
def open_tables(source: Any, db_schema: str | None) -> Iterator[Tables]:
    """The tables in a folder, or behind a SQLAlchemy URL, engine or connection."""
    if isinstance(source, Path) or (isinstance(source, str) and "://" not in source):
        yield _Folder(Path(source).expanduser())
        return
    sqlalchemy = import_extra("sqlalchemy", "sql", "Reading a database needs")
    with ExitStack() as stack:
        if isinstance(source, str | sqlalchemy.URL):
            source = sqlalchemy.create_engine(source)
            stack.callback(source.dispose)
        if isinstance(source, sqlalchemy.Engine):
            source = stack.enter_context(source.connect())
        if not isinstance(source, sqlalchemy.Connection):
            raise TypeError(
                "source must be a folder, or a SQLAlchemy URL, engine or connection, "
                f"not a {type(source).__name__}."
            )
        try:
            yield _Database(sqlalchemy, source, db_schema)
        except sqlalchemy.exc.DBAPIError as error:  # its own message lists the people's ids
            raise ValueError(f"The database refused a query: {str(error.orig).splitlines()[0]}") from None


def _spellings(names: Sequence[str], wanted: Sequence[str], key: str, where: str) -> dict[str, str]:
    """The source's own spelling of each wanted column that it has -> the CDM's."""
    found = {name: name.strip().lower() for name in names if name.strip().lower() in wanted}
    if key not in found.values():
        raise ValueError(f"{where} has no column {key}. Its first line must be the CDM's column names.")
    return found


class _Folder:
    """A file for each table, or a folder of the table's parts."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise ValueError(f"{folder} is no folder. For a database, give a URL such as 'sqlite:///cdm.db'.")
        self._folder = folder

    def fetch(self, table: str, columns: Sequence[str], key: str, ids: Sequence[int]) -> Rows | None:
        wanted = pa.array(ids, pa.int64())
        parts = []
        for path in self._files(table):
            try:
                parts.append(_rows_of_file(path, columns, key, wanted))
            except (pa.ArrowException, OSError, UnicodeError):
                # Not chained, as Arrow's message quotes the row.
                raise ValueError(
                    f"Can't read {path}. It must be Parquet or UTF-8 text, with whole numbers in {key}, "
                    f"and rows of equal length and under {_LONGEST_ROW:,} bytes."
                ) from None
        return Rows(table, _joined(parts)) if parts else None

    def _files(self, table: str) -> list[Path]:
        names = {table, *(table + ending for ending in _ENDINGS)}
        found = [path for path in self._folder.iterdir() if path.name.lower() in names]
        if len(found) > 1:
            raise ValueError(f"{self._folder} has {table} twice: {sorted(path.name for path in found)}.")
        if found and found[0].is_dir():
            parts = (path for path in found[0].rglob("[!._]*") if path.name.lower().endswith(_ENDINGS))
            return sorted(parts)
        return found


def _rows_of_file(path: Path, columns: Sequence[str], key: str, ids: pa.Array) -> pa.Table:
    """Read a file a block at a time, so that only the wanted rows are ever held."""
    open_file = _open_parquet if path.suffix.lower() == ".parquet" else _open_text
    names, batches = open_file(path, columns, key)
    kept = []
    for batch in batches:
        batch = batch.rename_columns([names[name] for name in batch.schema.names])
        keys = whole_numbers(batch[key])
        batch, is_wanted = batch.drop_columns(key).append_column(key, keys), pc.is_in(keys, ids)
        kept.append(batch if is_wanted.true_count == len(batch) else batch.filter(is_wanted))
    return pa.Table.from_batches(kept) if kept else pa.table({name: [] for name in names.values()})


def _joined(parts: Sequence[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(parts, promote_options="permissive")
    except pa.ArrowException:  # a column has numbers in one part and text in another
        schemas = (pa.schema(dict.fromkeys(part.column_names, pa.string())) for part in parts)
        return pa.concat_tables(map(pa.Table.cast, parts, schemas), promote_options="permissive")


def _open_parquet(
    path: Path, columns: Sequence[str], key: str
) -> tuple[dict[str, str], Iterator[pa.RecordBatch]]:
    file = pyarrow.parquet.ParquetFile(path)
    names = _spellings(file.schema_arrow.names, columns, key, str(path))
    return names, file.iter_batches(columns=list(names))


def _open_text(
    path: Path, columns: Sequence[str], key: str
) -> tuple[dict[str, str], Iterator[pa.RecordBatch]]:
    with pa.input_stream(path) as stream:
        header = io.BytesIO(stream.read(_LONGEST_HEADER)).readline().decode("utf-8-sig").rstrip("\r\n")
    separator = max(_SEPARATORS, key=header.count)
    labels = next(csv.reader(header.splitlines(), delimiter=separator), [])
    names = _spellings(labels, columns, key, str(path))
    # OHDSI ships its vocabulary with tabs and no quoting, and names such as 5" needle.
    is_quoted = separator != "\t" or '"' in header
    return names, pyarrow.csv.open_csv(
        path,
        read_options=pyarrow.csv.ReadOptions(block_size=_LONGEST_ROW),
        parse_options=pyarrow.csv.ParseOptions(
            delimiter=separator, quote_char=is_quoted and '"', newlines_in_values=is_quoted
        ),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=list(names),
            null_values=["", "NULL", "\\N", "NaN"],
            strings_can_be_null=True,
        ),
    )


class _Database:
    """Tables or views behind a SQLAlchemy connection. It only ever selects."""

    def __init__(self, sqlalchemy: Any, connection: Any, db_schema: str | None) -> None:
        self._sql, self._connection, self._schema = sqlalchemy, connection, db_schema
        inspector = sqlalchemy.inspect(connection)
        names = [*inspector.get_table_names(db_schema), *inspector.get_view_names(db_schema)]
        self._names = {name.lower(): name for name in names}

    def fetch(self, table: str, columns: Sequence[str], key: str, ids: Sequence[int]) -> Rows | None:
        if table not in self._names:
            return None
        sql = self._sql
        source = sql.table(self._names[table], schema=self._schema)
        no_rows = self._connection.execute(sql.select(sql.text("*")).select_from(source).where(sql.false()))
        names = _spellings(list(no_rows.keys()), columns, key, f"The table {table}")
        no_rows.close()
        selected = {name: sql.column(spelling) for spelling, name in names.items()}
        query = sql.select(*selected.values()).select_from(source)
        rows = []
        for start in range(0, len(ids), _IDS_IN_A_QUERY):
            some = ids[start : start + _IDS_IN_A_QUERY]
            rows += self._connection.execute(query.where(selected[key].in_(some))).all()
        cells = zip(*rows, strict=True) if rows else [()] * len(selected)
        return Rows(table, pa.table(list(map(_as_array, cells)), list(selected)))


def _as_array(cells: Sequence[object]) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # SQLite lets a column hold numbers and text
        return pa.array([None if cell is None else str(cell) for cell in cells])
