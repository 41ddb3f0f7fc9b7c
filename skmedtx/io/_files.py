"""What the readers share: their error, size limits, and turning bytes into text."""

import io
import re
import unicodedata
import zipfile
from pathlib import Path
from typing import NamedTuple

import chardet

from skmedtx.exceptions import DoubtWarning

# Tables shrink 5 to 50 times. One that is large and has shrunk far more is a fault, or a trap.
MAX_RATIO = 250
BYTES_AT_ANY_RATIO = 100_000_000

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Offered more code pages than these, the detector misreads Western text such as "µmol", "°C" and "m²".
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]
_FULL_WIDTH = re.compile("[\uff01-\uff5e]+")


class UnreadableError(ValueError):
    """What is wrong with a file, as a clause such as "it is empty." The reader adds the file's name."""


class File(NamedTuple):
    """A file's bytes, once unpacked, and where they came from."""

    path: Path
    content: bytes


class FileText(NamedTuple):
    """What a file says, and how sure that is."""

    text: str
    guessed_encoding: str | None = None  # the code page, if it had to be guessed

    def doubts(self, file_name: str) -> tuple[DoubtWarning, ...]:
        """A warning, if the encoding is a guess."""
        if self.guessed_encoding is None:
            return ()
        warning = DoubtWarning(
            f"{file_name} is not Unicode, and was read as {self.guessed_encoding}. Check its accented "
            "letters, and pass encoding= to confirm or change that."
        )
        return (warning,)


def with_plain_letters(text: str) -> str:
    """A text with composed accents, and with plain letters and spaces for full-width and no-break ones."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", _FULL_WIDTH.sub(_plain_if_letters, text))
    return text.replace("\xa0", " ").replace("\u202f", " ")


def _plain_if_letters(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", run[0]) if any(map(str.isalnum, run[0])) else run[0]


def check_size(size: int, limit: int, what: str = "bytes") -> None:
    """Refuse a file that holds more than `limit` of something."""
    if size > limit:
        raise UnreadableError(f"it holds {size:,} {what}, and the limit is {limit:,}.")


def check_unpacked_size(archive: zipfile.ZipFile, limit: int) -> None:
    """Refuse an Office file that unpacks to more than `limit` bytes, not counting its pictures."""
    parts = [part for part in archive.infolist() if not is_picture(part)]
    size = sum(part.file_size for part in parts)
    check_size(size, limit, "bytes once unpacked")
    check_ratio(size, sum(part.compress_size for part in parts))


def is_picture(part: zipfile.ZipInfo) -> bool:
    """Whether a part of an Office file is a picture, a sound or a film."""
    return "/media/" in part.filename


def check_ratio(size: int, packed_size: int, advice: str = "") -> None:
    """Refuse a large file that has shrunk too far to be sound."""
    if size > max(BYTES_AT_ANY_RATIO, MAX_RATIO * packed_size):
        raise UnreadableError(f"it unpacks to more than the limit of {MAX_RATIO} times its size.{advice}")


def decode_text(content: bytes, encoding: str | None) -> FileText:
    """A file's text, with plain line ends. With no encoding, it is detected."""
    used = encoding or _detect_encoding(content)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), used).read()
    except UnicodeDecodeError as error:
        raise UnreadableError(f"byte {error.start:,} is not {used}. Pass the right encoding=.") from None
    if encoding or used in _UNICODE:
        return FileText(text)
    return FileText(text, guessed_encoding=used)


def _detect_encoding(content: bytes) -> str:
    encoding = chardet.detect(
        content,
        max_bytes=len(content) + 1,  # the only accented letter may be in the last row
        include_encodings=_UNICODE + _CODE_PAGES,
        no_match_encoding=None,
        compat_names=False,
    ).get("encoding")
    if encoding is None:
        raise UnreadableError("it is not text in a common encoding. If it is text, pass encoding=.")
    return encoding
