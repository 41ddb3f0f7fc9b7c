"""Replace the identifiers in clinical text with placeholders."""

import datetime
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import partial
from itertools import chain
from multiprocessing.reduction import ForkingPickler
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib.externals.loky.backend import reduction as loky_reduction
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.text._deid._chunks import Settings, Survey, find_spans, survey_texts
from skmedtx.text._deid._corpus import MEDICINE, digest, learn, salt_of
from skmedtx.text._deid._date_shift import settled_order, shift_of, shifted_dates
from skmedtx.text._deid._languages import FOREIGN
from skmedtx.text._deid._lexicon import lexicon
from skmedtx.text._deid._note import Span
from skmedtx.text._deid._placeholders import replace
from skmedtx.text._deid._secret import Absent, Secret, bring_back, leave_out, reveal
from skmedtx.text._text_to_text import TextToText, like_input
from skmedtx.text._texts import as_texts, map_chunks

_SECRETS = ("key", "known_names")  # the parameters that no repr or file may show
_KINDS = ("NAME", "PLACE", "INSTITUTION", "DATE", "AGE", "PHONE", "EMAIL", "URL", "ID", FOREIGN)
_NOT_A_COLUMN = (str, bytes, Mapping, Set, pd.DataFrame)  # iterable, but not over one id for each text
_FORM_KINDS = ("HEADER", "SIGNATURE")
_FILE_INDEX = "file"  # as `read_notes` names its index

Shifts = Sequence[datetime.timedelta | None]  # for each text


class Deidentifier(TextToText, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Replace the HIPAA Safe Harbor identifiers in English and Georgian text with typed placeholders.

    The kinds are ``NAME``, ``PLACE``, ``INSTITUTION``, ``DATE``, ``AGE`` (over 89), ``PHONE``, ``EMAIL``,
    ``URL`` (web and network addresses) and ``ID`` (record, insurance, device and other numbers). Patterns and
    a small model find them, and `fit` learns which words of your own texts are names and which are medicine.
    Some are missed: **review the output before you share it**. Text in another language is replaced whole, as
    ``FOREIGN``. A text may have up to 2,000,000 characters.

    Parameters
    ----------
    known_names : collection of str, default=None
        Names to hide wherever they occur, whole or in part, such as a register of patients and staff.
    key : str or bytes, default=None
        A secret. With it a placeholder carries a pseudonym, which is the same for the same identifier.
        Neither `key` nor `known_names` shows in a repr, an error or a pickle: set them again after loading.
    shift_dates : bool, default=False
        Show each date moved back by its patient's secret number of days, so that intervals survive. It needs
        a `key`, and ``patients`` in `transform`. A date that can't be read for certain is still hidden.
    form_lines : bool, default=False
        The texts are forms: also replace the ``HEADER``, which runs to the last of the labels for age,
        date of birth and date within the first five lines, and the last line, the ``SIGNATURE`` [1]_.
    n_jobs : int, default=None
        Processes to spread the texts over.
    progress : bool, default=True
        Show a progress bar on long runs.

    Attributes
    ----------
    kinds_ : list of str
        The kinds that can be found.
    n_learnt_names_, n_learnt_terms_ : int
        How many words the texts showed to be names of people or places, and how many to be medicine.
        The words themselves are kept only as salted digests.
    date_order_ : {"month first", "day first"} or None
        How the texts write a date such as 3/4, if those that can be read only one way agree.

    References
    ----------
    .. [1] Khachidze, Tsintsadze and Archuadze (2016). Natural Language Processing Based Instrument for
       Classification of Free Text Medical Records.

    Examples
    --------
    >>> notes = ["Mr. Tobin Askew, MRN 4471902, was seen on 3 May 2021 for Crohn's disease."]
    >>> step = Deidentifier().fit(notes)
    >>> step.transform(notes)
    ["Mr. [NAME], MRN [ID], was seen on [DATE] for Crohn's disease."]
    >>> step.find(notes)
       note  start  end  kind
    0     0      4   15  NAME
    1     0     21   28    ID
    2     0     42   52  DATE
    """

    def __init__(
        self,
        known_names: Collection[str] | None = None,
        *,
        key: str | bytes | None = None,
        shift_dates: bool = False,
        form_lines: bool = False,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.known_names = known_names
        self.key = key
        self.shift_dates = shift_dates
        self.form_lines = form_lines
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None, patients: Iterable | None = None) -> Self:
        """Learn the texts' own names and medical words. `patients` is accepted for a Pipeline's sake."""
        self._fit(as_texts(X), keep_readings=False)
        return self

    def transform(self, X: Any, patients: Iterable | None = None) -> Any:
        """The texts with placeholders: a Series with the same index for pandas, or else a list.

        The Series of `read_notes` gives a list, since the file names in its index often hold a name.
        `patients` gives each text's patient, in the same order. Only ``shift_dates=True`` uses it.
        """
        check_is_fitted(self)
        texts = as_texts(X)
        shifts = self._shifts(patients, len(texts))
        return _without_file_names(self._replaced(texts, self._spans(texts), shifts), X)

    def fit_transform(self, X: Any, y: Any = None, patients: Iterable | None = None) -> Any:
        """Fit, and transform the same texts. Only those on which the learnt words bear are read twice."""
        texts = as_texts(X)
        shifts = self._shifts(patients, len(texts))
        standing = self._fit(texts, keep_readings=True)
        again = iter(
            self._spans([text for text, spans in zip(texts, standing, strict=True) if spans is None])
        )
        found = [next(again) if spans is None else spans for spans in standing]
        return _without_file_names(self._replaced(texts, found, shifts), X)

    def find(self, X: Any) -> pd.DataFrame:
        """A row for each identifier: `note` (the text's position), `start`, `end` and `kind`.

        The identifier is ``text[start:end]``. The table itself holds no patient text.
        """
        check_is_fitted(self)
        rows = []
        for note, spans in enumerate(self._spans(as_texts(X))):
            rows += [(note, *span) for span in spans]
        found = pd.DataFrame(rows, columns=["note", *Span._fields])
        return found.astype({"note": np.int64, "start": np.int64, "end": np.int64})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with `key` and `known_names` wrapped so that no repr or log prints them."""
        params = super().get_params(deep)
        for name in _SECRETS:
            if params[name] is not None and not isinstance(params[name], Secret):
                params[name] = Secret(params[name])
        return params

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {name: leave_out(getattr(self, name)) for name in _SECRETS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {name: bring_back(state[name]) for name in _SECRETS})

    def _fit(self, texts: list[str], keep_readings: bool) -> list[list[Span] | None]:
        """Learn from the texts. With `keep_readings`, give the spans of each that need not be read again."""
        check_scalar(self.form_lines, "form_lines", (bool, np.bool_))
        self._checked_key()
        settings = Settings(self._checked_names(), self.form_lines)

        survey = Survey()
        work = partial(survey_texts, settings=settings, keep_readings=keep_readings)
        for of_chunk in map_chunks(work, texts, n_jobs=self.n_jobs, progress=self.progress):
            survey.add(of_chunk)
        learnt = learn(survey.counts, lexicon())

        # These two are private, since the HTML repr prints public fitted attributes.
        self._salt = salt_of(texts)
        self._learnt = dict(sorted((digest(word, self._salt), kind) for word, kind in learnt.items()))
        self.n_learnt_terms_ = list(learnt.values()).count(MEDICINE)
        self.n_learnt_names_ = len(learnt) - self.n_learnt_terms_
        self.date_order_ = settled_order(survey.date_orders)
        self.kinds_ = list(_KINDS)
        if self.form_lines:
            self.kinds_.extend(_FORM_KINDS)
        return survey.spans_that_stand(learnt)

    def _spans(self, texts: list[str]) -> list[list[Span]]:
        """Each text's identifiers."""
        settings = Settings(self._checked_names(), self.form_lines)
        work = partial(find_spans, settings=settings, learnt=self._learnt, salt=self._salt)
        chunks = map_chunks(work, texts, n_jobs=self.n_jobs, progress=self.progress)
        return list(chain.from_iterable(chunks))

    def _replaced(self, texts: list[str], found: list[list[Span]], shifts: Shifts) -> list[str]:
        """The texts with a placeholder for each span that was found in them."""
        key = self._checked_key()
        hidden = []
        for text, spans, shift in zip(texts, found, shifts, strict=True):
            shifted = shifted_dates(text, spans, shift, self.date_order_) if shift else {}
            hidden.append(replace(text, spans, key, shifted))
        _warn_of_other_languages(found)
        return hidden

    def _shifts(self, patients: Iterable | None, n_texts: int) -> Shifts:
        """Each text's offset, or None if its dates are to be hidden."""
        key = self._checked_key()
        if not self.shift_dates or key is None:
            return [None] * n_texts
        if isinstance(patients, _NOT_A_COLUMN) or not isinstance(patients, Iterable):
            raise ValueError("shift_dates=True needs each text's patient: transform(texts, patients=ids).")
        ids = list(map(_patient_id, patients))
        if len(ids) != n_texts:
            raise ValueError(f"patients has {len(ids):,} entries, but there are {n_texts:,} texts.")
        return [shift_of(patient, key) if patient else None for patient in ids]

    def _secret(self, name: str) -> Any:
        secret = reveal(getattr(self, name))
        if isinstance(secret, Absent):
            raise ValueError(
                f"This Deidentifier was saved, or sent to a cluster, without its {name}, which is secret. "
                f"Give it again with set_params({name}=...), or go without by set_params({name}=None)."
            )
        return secret

    def _checked_key(self) -> bytes | None:
        check_scalar(self.shift_dates, "shift_dates", (bool, np.bool_))
        key = self._secret("key")
        if key is None and self.shift_dates:
            raise ValueError("shift_dates=True needs a secret key, from which each patient's offset comes.")
        if key is None:
            return None
        if not isinstance(key, str | bytes) or not key:
            raise ValueError("key must be None, or a str or bytes that is not empty.")
        if isinstance(key, str):
            return key.encode(errors="surrogatepass")
        return key

    def _checked_names(self) -> str:
        """The known names, one a line: a single text is cheap to send to a worker, and can key a cache."""
        names = self._secret("known_names")
        if names is None:
            return ""
        if isinstance(names, str | bytes | Mapping) or not isinstance(names, Collection):
            raise ValueError(f"known_names must be a list of names, not a {type(names).__name__}.")
        if isinstance(names, set | frozenset):  # `as_texts` refuses a set, whose order is arbitrary
            names = list(names)
        return "\n".join(as_texts(names, "known_names"))


def _patient_id(patient: Any) -> str:
    """A patient's id as text, which is empty if it is missing. 7, 7.0 and "7" are the same patient."""
    if not pd.api.types.is_scalar(patient):
        raise ValueError(f"patients must hold one id for each text, not a {type(patient).__name__}.")
    if pd.isna(patient):
        return ""
    if isinstance(patient, Real) and float(patient).is_integer():
        return str(int(patient))  # type: ignore[call-overload]
    return str(patient).strip()


def _without_file_names(texts: list[str], X: Any) -> pd.Series | list[str]:
    """The output. File names often hold a patient's, and any other index would align with no table."""
    if isinstance(X, pd.Series | pd.DataFrame) and _FILE_INDEX in X.index.names:
        return texts
    return like_input(texts, X)


def _warn_of_other_languages(found: list[list[Span]]) -> None:
    foreign = [
        position for position, spans in enumerate(found) if any(span.kind == FOREIGN for span in spans)
    ]
    if foreign:
        warn(
            f"Deidentifier reads only English and Georgian, and replaced other text with [{FOREIGN}] in "
            f"{len(foreign):,} of {len(found):,} texts. The first is at position {foreign[0]}.",
            DataWarning,
        )


def _for_worker(step: Deidentifier) -> tuple:
    """How a step goes to another process of this machine: with its secrets, unlike a pickle on disk."""
    secrets = {name: reveal(getattr(step, name)) for name in _SECRETS}
    return _in_worker, (step.__getstate__(), secrets)


def _in_worker(state: dict[str, Any], secrets: dict[str, Any]) -> Deidentifier:
    step = Deidentifier()
    step.__setstate__(state)
    return step.set_params(**secrets)


ForkingPickler.register(Deidentifier, _for_worker)
loky_reduction.register(Deidentifier, _for_worker)
