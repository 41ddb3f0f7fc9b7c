"""Checking an SPSS file's value labels, which crash ReadStat if their codes are text that it can't decode.

The records' numbers and layouts are those of the System File Format, as GNU PSPP documents it.
"""

import codecs
import io
import struct
from contextlib import suppress

_HEADER_BYTES, _LAYOUT_CODE_AT = 176, 64
_VARIABLE, _VALUE_LABELS, _DOCUMENT, _EXTENSION = 2, 3, 6, 7
_MACHINE_INFO, _ENCODING = 3, 20  # kinds of extension; the first ends with the code page
_CODE_PAGES = {2: "cp1252", 3: "cp1252", 20127: "ascii", 65001: "utf-8"}  # that Python doesn't call cpN
_INTEGER_BYTES, _VALUE_BYTES, _LINE_BYTES = 4, 8, 80


class _Dictionary:
    """The records between a file's header and its rows."""

    def __init__(self, content: bytes) -> None:
        self._stream = io.BytesIO(content)
        self._stream.seek(_HEADER_BYTES)
        self._byte_order = "<" if content[_LAYOUT_CODE_AT] else ">"
        self._text_widths: list[int] = []  # of each variable, and 0 for numbers
        self.text_codes: list[bytes] = []
        self.code_page = 0
        self.encoding = ""  # which outranks the code page

    def read(self) -> None:
        readers = {
            _VARIABLE: self._read_variable,
            _VALUE_LABELS: self._read_value_labels,
            _DOCUMENT: self._read_document,
            _EXTENSION: self._read_extension,
        }
        while reader := readers.get(self._integers(1)[0]):
            reader()

    def _integers(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{self._byte_order}{count}i", self._bytes(count * _INTEGER_BYTES))

    def _bytes(self, count: int) -> bytes:
        if count < 0:
            raise IndexError
        return self._stream.read(count)

    def _read_variable(self) -> None:
        width, has_label, n_missing, *_ = self._integers(7)  # the rest are its formats and its name
        self._text_widths.append(width)
        if has_label:
            (length,) = self._integers(1)
            self._bytes(length + -length % _INTEGER_BYTES)
        self._bytes(abs(n_missing) * _VALUE_BYTES)

    def _read_value_labels(self) -> None:
        codes = []
        for _ in range(self._integers(1)[0]):
            codes.append(self._bytes(_VALUE_BYTES))
            length = self._bytes(1)[0]
            self._bytes(length + -(length + 1) % _VALUE_BYTES)
        _, n_variables = self._integers(2)
        known = [place for place in self._integers(n_variables) if 0 < place <= len(self._text_widths)]
        if not known or self._text_widths[known[-1] - 1]:  # with no variable, they are taken for text
            self.text_codes += codes

    def _read_document(self) -> None:
        self._bytes(self._integers(1)[0] * _LINE_BYTES)

    def _read_extension(self) -> None:
        kind, size, count = self._integers(3)
        if kind == _MACHINE_INFO:
            self.code_page = self._integers(count)[-1]
        elif kind == _ENCODING:
            self.encoding = self._bytes(size * count).decode("ascii", "ignore").strip("\0 ")
        else:
            self._bytes(size * count)


def check_value_labels(content: bytes, encoding: str | None) -> None:
    """Raise a UnicodeError for a code that is not in the file's encoding."""
    dictionary = _Dictionary(content)
    with suppress(IndexError, struct.error):  # ReadStat names other damage itself
        dictionary.read()
    code_page = _CODE_PAGES.get(dictionary.code_page, f"cp{dictionary.code_page}")
    with suppress(LookupError):  # Python has no name for some rare code pages
        decoder = codecs.getincrementaldecoder(encoding or dictionary.encoding or code_page)
        for code in dictionary.text_codes:
            decoder().decode(code.rstrip(b" "))  # it may end in half a letter
