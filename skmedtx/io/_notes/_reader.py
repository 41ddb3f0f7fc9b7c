"""Reading a folder of records."""

import os
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from skmedtx._utils._params import check_choice
from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning, DoubtWarning
from skmedtx.io._files import FileText, UnreadableError, check_size, decode_text, with_plain_letters
from skmedtx.io._notes._word import read_word

MAX_BYTES = 100_000_000
_HIDDEN_PREFIXES = (".", "~$")  # Word names its lock files with the second
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_RTF_OR_PDF = ("{\\rtf", "%PDF")


def read_notes(
    path: str | os.PathLike[str], *, encoding: str | None = None, on_unreadable: str = "raise"
) -> pd.Series:
    """Read a folder of .txt and .docx records, with its subfolders.

    Of a Word file it reads the page headers, then paragraphs, tables and text boxes in order, then
    footnotes and page footers. A table's row is one line, with tabs between its cells. Tracked changes
    are read as if accepted, and a cross under Yes or No as that answer.
    Hidden files and Word's lock files are left out.

    Parameters
    ----------
    path : str or path
        A local folder, or one file. A file may hold 100 MB, not counting pictures. Word files need the
        ``word`` extra.
    encoding : str, default=None
        The encoding of the text files. None detects each, and warns of those that are not Unicode.
    on_unreadable : {"raise", "warn"}, default="raise"
        What to do about files that are empty, damaged or of another kind, such as .doc and .pdf. Either
        way, one message names them and the causes. "warn" returns the others.

    Returns
    -------
    Series
        The texts, sorted by the index: each file's name, after any subfolders and a "/".

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "first.txt").write_text("No fever.\\n")
    ...     read_notes(folder).to_dict()
    {'first.txt': 'No fever.'}
    """
    check_choice(on_unreadable, "on_unreadable", ["raise", "warn"])
    root = Path(path).expanduser()
    if not root.exists():
        raise FileNotFoundError(f"There is no folder or file {root}.")
    folder = root if root.is_dir() else root.parent
    notes, faults = _read_files(_walk(root, visited=set()), folder, encoding)

    if faults:
        message = f"Can't read {len(faults)} of the files in {folder}:{_listed(faults)}"
        if not notes:
            raise ValueError(message)
        if on_unreadable == "raise":
            raise ValueError(f'{message}\nPass on_unreadable="warn" to read the others.')
        warn(message, DataWarning)
    if not notes:
        raise ValueError(f"{folder} holds no .txt or .docx file.")
    guesses = {name: note.guessed_encoding for name, note in notes.items() if note.guessed_encoding}
    if guesses:
        warn(
            "These files are not Unicode, so their code page is a guess. Check their accented letters, and "
            f"pass encoding= to confirm or change it:{_listed(guesses)}",
            DoubtWarning,
        )
    texts = {name: note.text for name, note in notes.items()}
    return pd.Series(texts, name="note").rename_axis("file").sort_index()


def _walk(path: Path, visited: set[Path]) -> Iterator[Path]:
    """The visible files under a path, and any folder that can't be opened."""
    if not (path.is_dir() and os.access(path, os.R_OK)):
        yield path
        return
    if path.resolve() in visited:  # links may form a loop
        return
    visited.add(path.resolve())
    for entry in sorted(path.iterdir()):
        if not entry.name.startswith(_HIDDEN_PREFIXES) and entry.name.lower() not in _SYSTEM_FILES:
            yield from _walk(entry, visited)


def _read_files(
    files: Iterator[Path], folder: Path, encoding: str | None
) -> tuple[dict[str, FileText], dict[str, str]]:
    """The notes that can be read, and what is wrong with each other file, by name within the folder."""
    notes, faults = {}, {}
    for file in files:
        name = unicodedata.normalize("NFC", file.relative_to(folder).as_posix())
        if name in notes:
            faults[name] = "another file has this name, with its accents stored otherwise."
            continue
        try:
            notes[name] = _read_note(file, encoding)
        except UnreadableError as error:
            faults[name] = str(error)
        except OSError as error:
            faults[name] = f"{error.strerror}."
    return notes, faults


def _read_note(file: Path, encoding: str | None) -> FileText:
    """One record, without spaces at the ends of its lines or blank lines around it."""
    if not file.is_file():
        raise UnreadableError("it can't be opened.")
    ending = file.suffix.lower()
    if ending == ".txt":
        note = _read_txt(file, encoding)
    elif ending == ".docx":
        note = _read_docx(file)
    elif ending == ".doc":
        raise UnreadableError("it is an old Word file. Save it as .docx.")
    else:
        raise UnreadableError("it is neither .txt nor .docx.")
    lines = map(str.rstrip, with_plain_letters(note.text).split("\n"))
    text = "\n".join(lines).strip("\n")
    if not text:
        raise UnreadableError("it holds no text.")
    return FileText(text, note.guessed_encoding)


def _read_txt(file: Path, encoding: str | None) -> FileText:
    check_size(file.stat().st_size, MAX_BYTES)
    note = decode_text(file.read_bytes(), encoding)
    if note.text.startswith(_RTF_OR_PDF):
        raise UnreadableError("it is RTF or PDF under another name. Save it as .docx or plain text.")
    return note


def _read_docx(file: Path) -> FileText:
    if not zipfile.is_zipfile(file):
        raise UnreadableError("it is damaged, protected by a password, or an old .doc file renamed.")
    return FileText(read_word(file, MAX_BYTES))


def _listed(remarks: dict[str, str]) -> str:
    """An indented line for each file."""
    return "".join(f"\n  {name}: {remark}" for name, remark in remarks.items())
