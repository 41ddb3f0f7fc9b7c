"""Opening a user's table or dictionary: unpacking it within limits, and telling what kind of file it is."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import pyarrow as pa

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._files import File, UnreadableError, check_ratio, check_size

Kind = Literal["text", "workbook", "parquet", "xport", "sas7bdat", "sav", "por", "dta"]

# By a file's first bytes, since its ending is often wrong.
_SIGNATURES: dict[Kind, re.Pattern[bytes]] = {
    "workbook": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "parquet": re.compile(rb"PAR1\x15"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
    "sas7bdat": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
    "sav": re.compile(rb"\$FL[23]"),
    "por": re.compile(rb".{40}ASCII SPSS PORT FILE", re.S),
    "dta": re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01"),
}
_SAS_CPORT = b"**COMPRESSED**"

_CHUNK_BYTES = 2**22
_UNPACKERS: dict[re.Pattern[bytes], Callable[[io.BytesIO], Any]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"BZh[1-9]1AY"): bz2.open,
    re.compile(rb"\xfd7zXZ\0"): lzma.open,
    re.compile(rb"\x28\xb5\x2f\xfd"): lambda packed: pa.CompressedInputStream(packed, "zstd"),
}
_ZIP = b"PK\x03\x04"
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "content.xml"}
# zipfile raises RuntimeError for a password, and for a method of compression that it lacks.
_SIGNS_OF_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    RuntimeError,
    UnicodeError,
)


@contextmanager
def opened(path: str | os.PathLike[str], max_bytes: int) -> Iterator[File]:
    """A file, unpacked in memory. Any error about its content that is raised meanwhile gets its name."""
    path = Path(path).expanduser()
    try:
        check_size(path.stat().st_size, max_bytes)
        yield File(path, _unpacked(path.read_bytes(), max_bytes))
    except AmbiguousDataError as error:
        raise AmbiguousDataError(f"Can't read {path}: {error}", error.override) from None
    except UnreadableError as error:
        raise ValueError(f"Can't read {path}: {error}") from None


def kind_of(file: File) -> Kind:
    """What a file is. Any that has no known signature is taken for text."""
    if file.content.startswith(_SAS_CPORT):
        raise UnreadableError("it is a CPORT file, which only SAS reads. Export it with the XPORT engine.")
    for kind, signature in _SIGNATURES.items():
        if signature.match(file.content):
            return kind
    return "text"


def _unpacked(content: bytes, max_bytes: int) -> bytes:
    packed = io.BytesIO(content)
    try:
        if content.startswith(_ZIP):
            return _only_member(packed, max_bytes) or content
        for signature, unpacker in _UNPACKERS.items():
            if signature.match(content):
                return _read_within_limits(unpacker(packed), packed, max_bytes)
    except _SIGNS_OF_DAMAGE:
        raise UnreadableError("it is damaged, cut short, or protected by a password.") from None
    return content


def _only_member(packed: io.BytesIO, max_bytes: int) -> bytes | None:
    """The one file in a zip archive, or None if the archive is itself a workbook."""
    with zipfile.ZipFile(packed) as archive:
        if not _PARTS_OF_WORKBOOKS.isdisjoint(archive.namelist()):
            return None
        members = [each for each in archive.infolist() if not each.is_dir() and not _is_hidden(each.filename)]
        if len(members) != 1:
            raise UnreadableError(f"it is an archive of {len(members)} files. Unpack it, and pass one.")
        check_size(members[0].file_size, max_bytes, "bytes once unpacked")
        if not members[0].file_size:
            raise UnreadableError("it is empty.")
        return _read_within_limits(archive.open(members[0]), packed, max_bytes)


def _is_hidden(name: str) -> bool:
    return PurePosixPath(name).name.startswith(".")


def _read_within_limits(stream: Any, packed: io.BytesIO, max_bytes: int) -> bytes:
    """All of a stream, checked as it grows, since most formats don't state their size."""
    unpacked = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        unpacked.write(chunk)
        if unpacked.tell() > max_bytes:
            raise UnreadableError(f"it unpacks to more than the limit of {max_bytes:,} bytes.")
        check_ratio(unpacked.tell(), packed.tell(), " If it is sound, unpack it first.")
    return unpacked.getvalue()
