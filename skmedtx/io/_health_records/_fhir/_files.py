"""The resources in FHIR's JSON files, one at a time."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, cast

from msgspec import DecodeError, Raw, ValidationError
from msgspec.json import Decoder

from skmedtx.io._files import UnreadableError, check_size
from skmedtx.io._health_records._fhir._resources import Head

# A resource's head, its JSON, and the URL by which others in its bundle refer to it.
Entry = tuple[Head, Raw, str | None]

_ENDINGS = (".json", ".ndjson", ".jsonl")
_LONGEST_LINE = 100_000_000  # bytes; a resource with a scanned document inside has a few million
_LARGEST_BUNDLE = 1_000_000_000  # bytes; one patient's whole record has up to a hundred million
_DEEPEST_BUNDLE = 10  # bundles inside one another, each of which is scanned again
# An object of FHIR takes 30 bytes or more. Millions of far smaller ones would fill the memory.
_OBJECTS_AT_ANY_SIZE = 1_000_000
_FEWEST_BYTES_AN_OBJECT = 15
_BLOCK = 1_048_576  # bytes


@cache
def decoder(kind: object) -> Decoder[Any]:
    """It also takes a number that is written in quotes."""
    return Decoder(kind, strict=False)


def find_files(path: Path) -> list[Path]:
    """The file itself, or the JSON and NDJSON files in a folder and beneath it, gzipped or not."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise FileNotFoundError(f"{path} is no file or folder.")
    files = sorted(file for file in path.rglob("[!.]*") if _ending(file) in _ENDINGS and file.is_file())
    if not files:
        raise ValueError(f"{path} holds no .json or .ndjson file. FHIR's XML form is not read.")
    return files


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def why_unreadable(error: Exception) -> str:
    """What one of `PARSING_ERRORS` says of a file. It quotes none of it."""
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, ValidationError):  # it names only types and elements
        return f"it has an element of a type that FHIR R4 doesn't allow there. {error}."
    if isinstance(error, DecodeError | UnicodeError):
        return "it is not valid JSON in UTF-8. It may have been cut short."
    if isinstance(error, RecursionError):
        return "its JSON is nested too deeply."
    if isinstance(error, ValueError | OverflowError):
        return "it has a date in a form that FHIR R4 doesn't allow."
    return "it is not a whole gzip file."


PARSING_ERRORS = (
    DecodeError,
    ValueError,
    OverflowError,
    RecursionError,
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
)


def entries(path: Path) -> Iterator[Entry]:
    """A file's resources, from inside any bundles too."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with cast(IO[bytes], opener(path, "rb")) as file:
        for block in _blocks(file, path):
            _check_objects(block)
            heads = decoder(Head).decode_lines(block)
            for head, resource in zip(heads, decoder(Raw).decode_lines(block), strict=True):
                if head.resource_type == "Bundle":
                    yield from _unbundled(head, depth=1)
                else:
                    yield head, resource, None


def _blocks(file: IO[bytes], path: Path) -> Iterator[bytes | bytearray]:
    """Some whole lines of NDJSON at a time, whatever the file is called, or else all of it."""
    block = file.read(_BLOCK).removeprefix(codecs.BOM_UTF8)
    first_line, newline, _ = block.partition(b"\n")
    if _ending(path) == ".json" and not (newline and first_line.rstrip().endswith(b"}")):
        check_size(path.stat().st_size, _LARGEST_BUNDLE)
        yield _with_the_rest(block, file)
        return
    while block:
        rest_of_line = file.readline(_LONGEST_LINE)
        if len(block.rpartition(b"\n")[-1]) + len(rest_of_line) >= _LONGEST_LINE:
            raise UnreadableError(f"it has a line past the limit of {_LONGEST_LINE:,} bytes.")
        yield block + rest_of_line
        block = file.read(_BLOCK)


def _check_objects(block: bytes | bytearray) -> None:
    if len(block) > len(b"{}") * _OBJECTS_AT_ANY_SIZE:
        limit = max(_OBJECTS_AT_ANY_SIZE, len(block) // _FEWEST_BYTES_AN_OBJECT)
        check_size(block.count(b"{"), limit, f"JSON objects in {len(block):,} bytes")


def _with_the_rest(start: bytes, file: IO[bytes]) -> bytearray:
    content = bytearray(start)
    while block := file.read(_BLOCK):
        content += block
        if len(content) > _LARGEST_BUNDLE:
            raise UnreadableError(f"it unpacks to more than the limit of {_LARGEST_BUNDLE:,} bytes.")
    return content


def _unbundled(bundle: Head, depth: int) -> Iterator[Entry]:
    if depth > _DEEPEST_BUNDLE:
        raise UnreadableError(f"its bundles are nested past the limit of {_DEEPEST_BUNDLE} levels.")
    for entry in bundle.entry or ():
        if not entry.resource:  # such as a request to delete one
            continue
        head = decoder(Head).decode(entry.resource)
        if head.resource_type == "Bundle":
            yield from _unbundled(head, depth + 1)
        else:
            yield head, entry.resource, entry.full_url
